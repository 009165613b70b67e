//! The clock, the calendar and timers.

use crate::support::*;

fn timer(name: &str, after: &str) -> Value {
    json!({"timers": [{"name": name, "in": after}]})
}

#[test]
fn a_world_without_a_clock_shows_none() {
    let mut client = furnished();
    let answers = [client.record("Rain."), client.ask("recall", json!({})), client.ask("get_recent_events", json!({}))];
    assert_lacks(json!(answers), &["\"now\"", "\"when\"", "\"due\""]);
    let unused = json!({"summary": "Hail.", "now": "", "advance": null, "scene": {"move": false, "keep": false}});
    assert_eq!(client.write(unused)["now"], Value::Null);
    assert_eq!(client.write(json!({"advance": "07:00"}))["now"], "Day 1, 07:00");
}

#[test]
fn the_clock_moves_before_the_changes_and_a_rewind_turns_it_back() {
    let mut client = harbour();
    let changes = [update("Ilse", timer("Poison ends", "2h"))];
    let answer = client.write(json!({"advance": "1 day 30 min", "changes": changes, "summary": "A sting."}));
    assert_eq!(answer["results"][0]["timers"], json!([{"name": "Poison ends", "at": "Day 2, 10:30"}]));
    assert_eq!(client.ask("get_recent_events", json!({}))["events"][0]["when"], "Day 2, 08:30");
    assert_eq!(client.write(json!({"advance": "07:00"}))["now"], "Day 3, 07:00");
    assert_eq!(client.ask("rewind_world", json!({"steps": 2}))["now"], "Day 1, 08:00");
    assert_has(&client.write(json!({"now": "day 1 07:00"}))["warnings"], &["Day 1, 08:00"]);
}

#[test]
fn what_is_not_understood_is_refused_by_name() {
    let mut client = harbour();
    let cases = [
        (json!({"advance": "-2h"}), ["advance", "negative"]),
        (json!({"advance": "99999999999999999999 days"}), ["advance", "overflow"]),
        (json!({"advance": "a while"}), ["advance", "a while"]),
        (json!({"advance": "1h", "now": "day 2"}), ["advance", "now"]),
        (json!({"now": "3 Thaw 1492"}), ["now", "calendar"]),
        (json!({"changes": [update("Ilse", timer("Soon", "soon"))]}), ["changes[0].timers[0].in", "soon"]),
        (
            json!({"changes": [update("Ilse", json!({"timers": [{"name": "Soon"}]}))]}),
            ["changes[0].timers[0]", "remove"],
        ),
    ];
    for (batch, parts) in cases {
        assert_has(client.refusal("apply_world_changes", batch), &parts);
    }
    assert_eq!(client.ask("recall", json!({}))["now"], "Day 1, 08:00");
}

#[test]
fn a_calendar_names_the_days() {
    let mut client = harbour();
    let calendar = json!({"months": [{"name": "Thaw", "days": 31}, {"name": "Frostfall", "days": "30"}], "firstDay": "3 Frostfall 1492"});
    assert_eq!(client.ask("update_world", json!({"calendar": calendar}))["now"], "Day 1, 08:00 (3 Frostfall 1492)");
    assert_eq!(client.write(json!({"now": "1 Thaw 1493 14:00"}))["now"], "Day 29, 14:00 (1 Thaw 1493)");
    assert_has(
        client.refusal("apply_world_changes", json!({"now": "31 Frostfall 1493"})),
        &["Frostfall has no day 31"],
    );
    assert_has(client.refusal("update_world", json!({"calendar": {"firstDay": "1 Smarch 3"}})), &["calendar.firstDay"]);
    let unused = json!({"calendar": {"months": [], "firstDay": ""}});
    assert_eq!(client.ask("update_world", unused)["calendar"]["firstDay"], "3 Frostfall 1492");
}

#[test]
fn a_timer_is_due_until_it_is_removed_or_set_anew() {
    let mut client = harbour();
    client
        .apply(json!([update("The ritual", timer("Full moon", "9 days")), update("Ilse", timer("Poison ends", "2h"))]));
    let poison = json!({"id": 5, "entity": "Ilse", "name": "Poison ends", "at": "Day 1, 10:00"});
    assert_eq!(client.write(json!({"advance": "119 min"}))["due"], json!([]));
    assert_eq!(client.write(json!({"advance": "1 min"}))["due"], json!([poison]));
    assert_eq!(client.write(json!({"advance": "2 days 12h"}))["due"], json!([]));
    let recalled = client.ask("recall", json!({"text": "We wait.", "maxTokens": 200}));
    assert_eq!((&recalled["due"], &recalled["upcoming"][0]["in"]), (&json!([poison]), &json!("6 days 10 hours")));

    client.apply(json!([update("Ilse", timer("poison ENDS", "1h"))]));
    assert_eq!(column(&client.ask("recall", json!({}))["upcoming"], "entity"), json!(["Ilse", "The ritual"]));
    client.apply(json!([
        update("Ilse", json!({"timers": [{"name": "Poison ends", "remove": true}]})),
        delete("The ritual")
    ]));
    assert_lacks(client.ask("recall", json!({})), &["due", "upcoming"]);
}

#[test]
fn many_timers_are_counted_in_each_view_and_keep_to_the_budget() {
    let mut client = harbour();
    let note = |number: usize| {
        let secret = json!({"secret": number.is_multiple_of(3), "knownBy": ["@Ilse"]});
        create("note", &format!("Fuse {number}"), merged(timer("Bang", &format!("{} min", 997 * number + 1)), secret))
    };
    client.apply((0..600).map(note).collect());
    let answer = client.write(json!({"advance": format!("{} min", 997 * 300)}));
    assert_eq!((answer["due"].as_array().unwrap().len(), &answer["omitted"]["due"]), (200, &json!(100)));
    for (view, due) in
        [(json!({}), 300), (json!({"includeSecrets": false}), 200), (json!({"asCharacter": "Ilse"}), 300)]
    {
        for tokens in [200, 450, 2_000] {
            let recalled = client.ask("recall", merged(view.clone(), json!({"maxTokens": tokens})));
            let shown = recalled["due"].as_array().unwrap().len();
            assert!(recalled.to_string().len() <= 3 * tokens && (shown == 20) == (tokens == 2_000), "{recalled}");
            assert_eq!(recalled["omitted"]["due"], due - shown);
            assert_eq!(recalled["due"][0]["entity"], if due == 300 { "Fuse 0" } else { "Fuse 1" });
        }
    }
}
