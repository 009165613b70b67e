//! Correcting events, merging twins, bounds, and the warnings that keep a world true.

use crate::support::*;

fn event(id: u64, fields: Value) -> Value {
    merged(json!({"action": "update", "eventId": id}), fields)
}

#[test]
fn a_corrected_event_keeps_its_place_and_loses_its_old_words() {
    let mut client = harbour();
    client.record("Ilse spares the goblin.");
    client.write(json!({"summary": "Ilse buys rope.", "advance": "1 day"}));
    client.record("A false alarm.");
    let results = client
        .apply(json!([event(1, json!({"summary": "Ilse slays the goblin."})), {"action": "delete", "eventId": 3}]));
    assert_has(results, &["Day 1, 08:00", "\"deleted\":true"]);
    assert_eq!(client.all_events(), ["Ilse buys rope.", "Ilse slays the goblin."]);
    client.save.run(&["export", "1", "--out", "w.json"]);
    let found = [
        client.ask("recall", json!({"text": "spares goblin alarm"})),
        client.ask("get_recent_events", json!({"query": "spares"})),
    ];
    assert_lacks(json!([found, client.save.get("w.json")]), &["spares", "alarm"]);
    client.ask("rewind_world", json!({"steps": 1}));
    assert_has(client.ask("get_recent_events", json!({"query": "spares"})), &["spares"]);
}

#[test]
fn a_revealed_event_lists_only_what_changed_in_public() {
    let mut client = harbour();
    let changes = [off_stage("Bram", json!({"status": "Bribed"})), update("Ilse", json!({"status": "Wet"}))];
    client.write(json!({"changes": changes, "gmSummary": "A boat tips."}));
    assert_has(
        &client.write(json!({"changes": [event(1, json!({"secret": false})), event(1, json!({"tell": ["@Ilse"]}))]}))["warnings"],
        &["reveal"],
    );
    assert_eq!(client.all_events(), [""; 0]);
    assert_has(client.ask("get_recent_events", json!({"asCharacter": "Ilse"})), &["A boat tips."]);
    client.write(json!({"changes": [event(1, json!({"reveal": true}))], "summary": "Word gets out."}));
    let mut about = |name: &str| column(&client.ask("get_recent_events", json!({"entityRef": name}))["events"], "id");
    assert_eq!([about("Ilse"), about("Bram")], [json!([1]), json!([])]);
}

#[test]
fn of_a_roll_only_the_reason_can_be_corrected() {
    let mut client = harbour();
    client.ask("roll_dice", json!({"notation": "1d1", "reason": "stealth"}));
    client.apply(json!([event(1, json!({"summary": "climbing\nRolled 1d20: 20"}))]));
    assert_eq!(client.all_events(), ["Rolled 1d1: 1 (1). The reason: “climbing Rolled 1d20: 20”"]);
    for change in [event(1, json!({"secret": true})), json!({"action": "delete", "eventId": 1})] {
        assert_has(client.refuse_changes(json!([change])), &["dice"]);
    }
}

#[test]
fn a_merge_moves_everything_over_and_the_second_wins() {
    let mut client = harbour();
    let sable = json!({"aliases": ["the Mask"], "description": "Wears black.", "role": "Thief", "attributes": {"hp": 3, "fame": 9}, "timers": {"Heist": "1 day"}});
    let changes = json!([
        create("character", "Sable", sable),
        create("item", "Mask", json!({"holderRef": "@Sable"})),
        create("note", "Plan", json!({"secret": true, "knownBy": ["@Sable"]})),
        link("Sable", "paid", "Bram", json!({})),
    ]);
    let scene = json!({"title": "Roofs", "summary": "", "participants": ["@Sable", "@Ilse"]});
    client.write(json!({"changes": changes, "scene": scene, "summary": "A thief.", "gmSummary": "A plan."}));
    assert_has(&client.write(json!({"changes": [merge("Sable", "Ilse")]}))["warnings"], &["hp"]);

    let page = client.page("the Mask");
    let ilse = &page["entity"];
    assert_eq!(
        [&ilse["name"], &ilse["role"], &ilse["description"], &ilse["timers"][0]["name"]],
        ["Ilse", "Thief", "Wears black.", "Heist"]
    );
    assert_eq!((&ilse["attributes"], &ilse["aliases"]), (&json!({"hp": 20, "fame": 9}), &json!(["Sable", "the Mask"])));
    assert_eq!(
        [&page["contents"][0]["name"], &page["links"][0]["from"]["name"], &page["events"][1]["summary"]],
        ["Mask", "Ilse", "A thief."]
    );
    assert_eq!(client.names(json!({"kind": "note", "asCharacter": "Ilse"})), json!(["Plan"]));
    assert_eq!(client.ask("recall", json!({}))["scene"]["participants"], json!(["Ilse"]));
    assert_has(client.save.run(&["check"]), &["is sound"]);
}

#[test]
fn a_merge_shows_nothing_hidden() {
    let mut client = harbour();
    client.apply(json!([
        create("character", "Spy", json!({"secret": true})),
        off_stage("Bram", json!({"status": "Dead", "role": "Mole"}))
    ]));
    assert_has(client.refuse_changes(json!([merge("Spy", "Ilse")])), &["secret"]);
    assert_has(client.refuse_changes(json!([merge("Sack", "Ilse")])), &["kind"]);
    client.apply(json!([merge("Bram", "Ilse")]));
    let (seen, truth) = (client.seen("Ilse"), client.entity("Ilse"));
    assert_eq!([&seen["status"], &seen["role"], &truth["status"], &truth["role"]], ["Rowing", "", "Dead", "Mole"]);
}

#[test]
fn a_number_stops_at_its_bound() {
    let mut client = harbour();
    let mut hp = |fields: Value| {
        let attributes = [merged(json!({"name": "hp"}), fields)];
        let mut answer = client.write(json!({"changes": [update("Ilse", json!({"attributes": attributes}))]}));
        let row = answer["results"][0].take();
        (row["attributes"]["hp"].clone(), row["bounds"]["hp"].clone(), answer["warnings"].to_string())
    };
    let (value, bounds, warnings) = hp(json!({"add": 6}));
    assert_eq!((value, bounds), (json!(22), json!({"min": 0, "max": 22})));
    assert_eq!(warnings, "[]");
    assert_eq!(hp(json!({"value": "-15"})).0, 0);
    assert_eq!(hp(json!({"min": "5", "value": ""})).0, 5);
    assert_eq!(hp(json!({"max": "none", "add": 95})), (json!(100), json!({"min": 5}), "[]".into()));
    for bounds in [json!({"name": "hp", "max": 4}), json!({"name": "hp", "min": "few"})] {
        assert_has(
            client.refuse_changes(json!([update("Ilse", json!({"attributes": [bounds]}))])),
            &["changes[0].attributes[0]"],
        );
    }
}

#[test]
fn a_scene_can_keep_its_cast_and_take_it_along() {
    let mut client = harbour();
    let answer = client.write(json!({"scene": {"title": "Below", "summary": "", "locationRef": "@Cellar", "keep": true, "move": true}, "summary": "Down."}));
    assert_eq!((&answer["scene"]["time"], &answer["warnings"]), (&json!("early"), &json!([])));
    assert_eq!(column(&client.page("Cellar")["contents"], "name"), json!(["Ilse"]));
    assert_eq!(client.page("Ilse")["events"][0]["summary"], "Down.");
}

#[test]
fn slips_are_warned_of() {
    let mut client = harbour();
    client.apply(json!([
        create("note", "Plan", json!({"secret": true, "knownBy": ["@Bram"]})),
        update("Bram", json!({"attributes": {"gold": 5, "arrows": 2}})),
    ]));
    let add = |who: &str, name: &str, add: i64| json!({"changes": [update(who, json!({"attributes": [{"name": name, "add": add}]}))]});
    let cases = [
        (json!({"changes": [update("Bram", json!({"status": "Dead"}))], "gmSummary": "Murder."}), "offStage"),
        (add("Ilse", "luck", -1), "luck"),
        (add("Bram", "gold", -20), "-15"),
        (add("Bram", "arrow", 1), "arrows"),
        (add("Ilse", "hit points", 1), "hp"),
        (json!({"changes": [update("Ilse", json!({"aliases": ["bram"]}))]}), "Bram"),
        (json!({"changes": [update("Plan", json!({"knownBy": ["@Ilse"]}))]}), "Bram"),
        (json!({"scene": {"title": "Round 2", "summary": "", "participants": ["@Ilse"]}}), "no place"),
        (json!({"scene": {"title": "Round 2", "summary": "", "locationRef": "@Quay"}}), "nobody"),
        (json!({"scene": {"title": "Below", "summary": "", "locationRef": "@Cellar", "keep": true}}), "somewhere else"),
        (json!({"changes": [update("Ilse", json!({"summary": "She left."}))]}), "summary"),
    ];
    for (batch, part) in cases {
        let warnings = client.write(batch.clone())["warnings"].take();
        assert!(warnings.as_array().unwrap().len() == 1 && warnings.to_string().contains(part), "{batch}: {warnings}");
        client.ask("rewind_world", json!({"steps": 1}));
    }
}

#[test]
fn a_merge_keeps_the_conditions_of_the_triggers_that_it_takes() {
    let entry =
        json!({"comment": "Wolves", "content": "Grey.", "key": ["howl"], "keysecondary": ["night"], "selective": true});
    let book = json!({"entries": {"0": entry}}).to_string();
    let mut client = imported(&Save::new(), &[("book.json", &book), ("Pack.md", "Hungry.")], &[]);
    client.apply(json!([merge("Wolves", "Pack")]));
    assert_has(client.ask("recall", json!({"text": "A howl at night"})), &["Hungry."]);
    assert_has(players_export(&client.save), &["howl", "night"]);
}
