//! Rewordings, marks, chapters, rolls, large budgets and the lean list of tools.

use crate::support::*;

fn recall(client: &mut Client, arguments: Value) -> Value {
    client.ask("recall", arguments)
}

fn chronicle() -> Client {
    let mut client = harbour();
    for summary in
        ["Bram impaled the priest on a pike.", "Rain fell.", "Gulls cried.", "The tide turned.", "Night came."]
    {
        client.record(summary);
    }
    client
}

#[test]
fn rewordings_find_and_mention_nobody() {
    let mut client = chronicle();
    let text = "how did the big guy skewer our cleric";
    assert_lacks(recall(&mut client, json!({"text": text})), &["impaled"]);
    let found = recall(&mut client, json!({"text": text, "also": ["Bram impaled someone", "a priest was hurt"]}));
    assert_eq!(found["events"][0]["id"], 1);
    assert_lacks(found, &["mentioned"]);
    assert_has(client.refusal("recall", json!({"text": text, "also": ["a", "b", "c", "d", "e"]})), &["also"]);
    assert_has(client.refusal("recall", json!({"also": ["a"]})), &["text"]);
}

#[test]
fn a_mark_leaves_out_what_ten_answers_held_unchanged() {
    let mut client = chronicle();
    let again = |client: &mut Client, last: &Value| recall(client, json!({"text": "The pike?", "since": last["mark"]}));
    let first = again(&mut client, &Value::Null);
    let mut last = first.clone();
    for _ in 0..10 {
        last = again(&mut client, &last);
        assert!(last["repeated"].as_array().unwrap().contains(&json!(1)) && last["events"].is_null(), "{last}");
        assert_has(&last["unchanged"], &["Ilse"]);
    }
    last = again(&mut client, &last);
    assert_has(&last["events"], &["impaled"]);

    client.apply(json!([
        {"action": "update", "eventId": 1, "summary": "Bram dropped a pike."},
        update("Ilse", json!({"attributes": [{"name": "hp", "add": -1}]}))
    ]));
    last = again(&mut client, &last);
    assert_has(&last, &["dropped a pike", "\"hp\":19"]);
    assert!(first.to_string().contains("bounds"));
    assert_lacks(again(&mut client, &first), &["bounds"]);

    client.write(json!({"changes": [create("character", "Cai", json!({}))], "scene": {"join": ["@Cai"]}}));
    assert_eq!(again(&mut client, &last)["events"][0]["unknownTo"], json!(["Cai"]));
}

#[test]
fn an_unknown_mark_a_rewind_or_another_view_gives_a_whole_answer() {
    let mut client = chronicle();
    let mark = recall(&mut client, json!({"text": "pike"}))["mark"].take();
    let players = recall(&mut client, json!({"text": "pike", "since": mark, "includeSecrets": false}));
    assert_has(&players, &["impaled"]);
    assert_lacks(players, &["mark"]);
    let fork = client.ask("fork_world", json!({"name": "Fork"}))["id"].take();
    assert_has(client.call("recall", json!({"worldId": fork, "text": "pike", "since": mark})), &["impaled"]);
    assert_has(recall(&mut client, json!({"text": "pike", "since": "nonsense"})), &["impaled"]);
    client.record("A slip.");
    client.save.serve().ask("rewind_world", json!({"steps": 1}));
    assert_lacks(recall(&mut client, json!({"text": "pike", "since": mark})), &["repeated", "unchanged"]);
}

#[test]
fn two_checkpoints_frame_a_chapter() {
    let mut client = world();
    for (at, summary) in ["Before.", "First.", "Second."].into_iter().enumerate() {
        client.ask("create_checkpoint", json!({"title": at.to_string(), "playerRecap": "So far."}));
        client.record(summary);
    }
    let mut story = |span: Value| column(&recall(&mut client, span)["story"], "summary");
    assert_eq!(story(json!({"sinceCheckpointId": 2, "untilCheckpointId": 3})), json!(["First."]));
    assert_eq!(story(json!({"untilCheckpointId": 3})), json!(["Before.", "First."]));
    assert_eq!(story(json!({"untilCheckpointId": 1})), json!([]));
    for until in [1, 9] {
        assert_has(
            client.refusal("recall", json!({"sinceCheckpointId": 2, "untilCheckpointId": until})),
            &["untilCheckpointId"],
        );
    }
}

#[test]
fn rolls_stay_out_of_the_way_unless_they_are_asked_about() {
    let mut client = harbour();
    client.record("Bram lied about the cargo.");
    (0..40).for_each(|_| _ = client.ask("roll_dice", json!({"notation": "1d20", "reason": "Has Bram lied?"})));
    let rolls = |rows: &Value| column(rows, "rolls").as_array().unwrap().iter().filter(|own| !own.is_null()).count();
    let plain = recall(&mut client, json!({"text": "Has Bram lied to us?"}));
    assert_eq!((column(&plain["events"], "id"), rolls(&plain["recent"])), (json!([1]), 1));
    assert_eq!(column(&recall(&mut client, json!({"about": "Bram"}))["story"], "id"), json!([1]));
    assert_eq!(column(&recall(&mut client, json!({}))["recent"], "id"), json!([41, 1]));
    assert!(rolls(&recall(&mut client, json!({"text": "What did we roll to see if Bram lied?"}))["events"]) > 3);
}

#[test]
fn fighters_keep_their_numbers_before_any_match() {
    let mut client = world();
    let sheet: Value = (0..12).map(|number| json!({"name": format!("stat{number}"), "value": number})).collect();
    let names: Vec<String> = (0..6).map(|number| format!("Goblin {number}")).collect();
    let fighters =
        names.iter().map(|name| create("character", name, json!({"status": "Snarling", "attributes": sheet})));
    let lore = create("note", "Lore", json!({"description": "On swinging."}));
    let scene = json!({"title": "Fight", "summary": "Mud.", "participants": [1, 2, 3, 4, 5, 6]});
    client.write(json!({"changes": fighters.chain([lore]).collect::<Value>(), "scene": scene}));
    let mut with_match = 0;
    for tokens in (200..1_000).step_by(40) {
        let answer = recall(&mut client, json!({"text": "I keep swinging", "maxTokens": tokens})).to_string();
        with_match += usize::from(answer.contains("Lore"));
        assert!(
            answer.len() <= 3 * tokens && (!answer.contains("Lore") || answer.matches("stat11").count() == 6),
            "{answer}"
        );
    }
    assert!((1..20).contains(&with_match));
}

#[test]
fn a_large_budget_is_filled_with_answers() {
    let mut client = world();
    for _ in 0..8 {
        client.write(
            json!({"events": vec![json!({"summary": format!("The miller paid. {}", "So it went. ".repeat(15))}); 20]}),
        );
    }
    let mut count = |tokens: u64| {
        recall(&mut client, json!({"text": "Miller?", "maxTokens": tokens}))["events"].as_array().unwrap().len()
    };
    assert!(count(2_000) < 30 && count(6_000) > 60 && count(15_000) > 150);
}

#[test]
fn every_short_word_of_a_long_query_must_match() {
    let mut client = world();
    let pairs: Vec<String> = ('a'..='j').flat_map(|a| ('k'..='y').map(move |b| format!("{a}{b}"))).collect();
    let note = |name: &str, pairs: &[String]| create("note", name, json!({"description": pairs.join("0 ")}));
    client.apply(json!([
        note("1", &pairs),
        note("2", &pairs[..149]),
        note("3", &[&pairs[..70], &pairs[71..]].concat())
    ]));
    assert_eq!(client.names(json!({"query": pairs.join(" ")})), json!(["1"]));
}

#[test]
fn the_lean_list_is_small_and_hides_no_ability() {
    let mut client = harbour().save.serve_with(&["--tools", "lean"]);
    let tools = client.request("tools/list", json!({}))["result"]["tools"].take();
    assert_eq!(tools.as_array().unwrap().len(), 8);
    assert!(tools.to_string().len() < 10_500, "{}", tools.to_string().len());
    assert!(column(&tools, "inputSchema").as_array().unwrap().iter().all(|own| own.to_string().len() <= 5_000));
    assert_has(&tools, &["offStage", "unseen", "speakAs"]);
    client.apply(json!([update("Ilse", json!({"tags": ["crew"]}))]));
    assert_eq!(client.names(json!({"tag": "crew"})), json!(["Ilse"]));
    assert_has(client.save.fail(&["--tools", "few"]), &["all or lean"]);
}
