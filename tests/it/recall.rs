//! `recall`.

use crate::support::*;

fn because(recalled: &Value, why: &str) -> Value {
    recalled["entities"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|row| row["why"] == why)
        .map(|row| row["name"].clone())
        .collect()
}

#[test]
fn each_entity_has_the_first_reason_that_applies() {
    let mut client = furnished();
    client.apply(json!([
        create("plot", "The flood", json!({})),
        create("character", "Tamsin", json!({})),
        create("note", "Customs", json!({"description": "Smuggling brandy is a hanging matter."})),
        create("note", "Weather", json!({"description": "Mostly fog."})),
        link("Tamsin", "is the sister of", "Osric", json!({})),
    ]));
    let recalled = client.ask("recall", json!({"text": "Does Osric smuggle brandy?"}));
    let reasons = ["pinned", "mentioned", "present", "plot", "linked", "match"].map(|why| because(&recalled, why));
    assert_eq!(
        json!(reasons),
        json!([["The debt"], ["Osric"], ["Hush Spy", "Mara", "The Eel"], ["The flood"], ["Tamsin"], ["Customs"]])
    );
    assert_has(
        &recalled,
        &["\"at\":\"Hush Cellar (secret)\"", "\"Osric hush loves Mara (secret)\"", "\"carries\":[\"Silver dagger\"]"],
    );
    assert_has(client.ask("recall", json!({"text": "I draw the dagger."})), &["\"heldBy\":\"Mara\""]);
}

#[test]
fn a_mention_may_be_partial_inflected_or_misspelt() {
    let mut client = world();
    let names = [
        "Osric Vell",
        "Anna Vell",
        "Old Mill",
        "Black Tower",
        "Silver dagger",
        "Mara",
        "Маша",
        "Иван",
        "Анна",
        "巨龙之王",
        "Königin Änne",
    ];
    client.apply(
        names
            .iter()
            .map(|name| create(if name.contains(" Vell") { "character" } else { "location" }, name, json!({})))
            .collect(),
    );
    let cases = [
        ("I greet Osric Vell.", json!(["Osric Vell"])),
        ("where is osrik", json!(["Osric Vell"])),
        ("We walk to the mill.", json!(["Old Mill"])),
        ("I draw both silver daggers", json!(["Silver dagger"])),
        ("Is this Mara's?", json!(["Mara"])),
        ("Я вижу Машу", json!(["Маша"])),
        ("Я иду с Иваном и с Анной", json!(["Иван", "Анна"])),
        ("我去找巨龙之王。", json!(["巨龙之王"])),
        ("Ich suche Aenne", json!(["Königin Änne"])),
        ("An old man and a black cat mark the mare.", json!([])),
    ];
    for (text, expected) in cases {
        assert_eq!(because(&client.ask("recall", json!({"text": text})), "mentioned"), expected, "{text}");
    }
}

#[test]
fn without_text_it_resumes_from_the_checkpoint() {
    let mut client = furnished();
    client.record("The tide turned.");
    let recalled = client.ask("recall", json!({}));
    assert_eq!(
        (&recalled["world"]["name"], &recalled["checkpoint"]["gmNotes"]),
        (&json!("Harbour"), &json!("hush: it is hers"))
    );
    assert_eq!(column(&recalled["recent"], "summary"), json!(["The tide turned."]));
    assert_eq!(column(&recalled["passages"], "text"), json!(["I jump", "I climb the mast\nGulls scatter."]));
}

#[test]
fn passages_come_from_checkpoints_scenes_and_turns() {
    let mut client = furnished();
    client.ask("set_current_scene", json!({"title": "Morning", "summary": "Sun."}));
    for (text, source) in [
        ("Who turned up with a royal coin?", "checkpoint"),
        ("the rain", "scene"),
        ("Why did the gulls scatter?", "turn"),
    ] {
        assert_eq!(client.ask("recall", json!({"text": text}))["passages"][0]["source"], source);
    }
}

#[test]
fn the_budget_always_wins_and_breadth_beats_depth() {
    let mut client = furnished();
    let long = "Zöllner \"龙\" 😀 keep\nthe gate. ".repeat(400) + "The password is heron.";
    client.apply(
        (0..12)
            .map(|number| {
                create("note", &format!("Rule {number}"), json!({"pinned": true, "description": long, "gmNotes": long}))
            })
            .collect(),
    );
    client.ask(
        "apply_world_changes",
        json!({"summary": long, "scene": {"title": long, "summary": long, "participants": ["@Mara"]}}),
    );
    for tokens in (200..700).step_by(23).chain([2_000, 15_000]) {
        for text in [json!("Osric, what is the password?"), Value::Null] {
            let recalled = client.ask("recall", json!({"text": text, "maxTokens": tokens}));
            assert!(recalled.to_string().len() <= 3 * tokens, "{tokens}: {recalled}");
            if because(&recalled, "pinned").as_array().unwrap().len() < 13 {
                assert!(recalled["omitted"]["names"][0].is_string(), "{recalled}");
                assert_lacks(&recalled["entities"], &["description"]);
            }
            assert!(text.is_null() || because(&recalled, "mentioned") == json!(["Osric"]), "{recalled}");
        }
    }
    let rule = client.ask("recall", json!({"text": "What is the password?"}))["entities"][0].take();
    assert_has(&rule, &["password is heron", "\"cut\":true"]);
}

#[test]
fn what_is_relevant_is_shown_if_there_is_room_and_counted_if_not() {
    let mut client = world();
    let mut changes = vec![create("character", "Hub", json!({}))];
    for number in 0..100 {
        changes.push(create("character", &format!("C{number}"), json!({"description": "A cultist."})));
        changes.push(create("item", &format!("L{number}"), json!({})));
        changes.push(link("Hub", "owns", &format!("L{number}"), json!({})));
        client.record(&format!("The dragon burned village {number}."));
    }
    client.apply(json!(changes));
    for (text, list, total) in [("cultist", "entities", 100), ("Hub", "entities", 101), ("dragon", "events", 100)] {
        let [small, large] =
            [300, 15_000].map(|tokens| client.ask("recall", json!({"text": text, "maxTokens": tokens})));
        let shown = |answer: &Value| {
            answer[list].as_array().unwrap().len()
                + answer["recent"].as_array().filter(|_| list == "events").map_or(0, Vec::len)
        };
        assert_eq!((shown(&large), &large["omitted"]), (total, &Value::Null), "{text}");
        assert_eq!(small["omitted"][list], total - shown(&small), "{text}");
    }
    assert!(client.ask("recall", json!({"text": "dragon"}))["events"][0]["id"].as_u64() > Some(90));
}

#[test]
fn a_mention_brings_the_events_that_do_not_have_its_words() {
    let mut client = world();
    client.apply(json!([
        create("character", "Mara", json!({"aliases": ["the Widow"]})),
        create("location", "Eel", json!({}))
    ]));
    let fall = json!({"changes": [update("Mara", json!({"status": "hurt"}))], "summary": "She fell from the roof."});
    client.ask("apply_world_changes", fall);
    ["The Widow hid the coin.", "The widower wept."]
        .into_iter()
        .chain(["Rain."; 5])
        .for_each(|summary| _ = client.record(summary));
    let recalled = client.ask("recall", json!({"text": "How does Mara feel?"}));
    assert_eq!(column(&recalled["events"], "summary"), json!(["The Widow hid the coin.", "She fell from the roof."]));
    assert_eq!(column(&recalled["entities"], "name"), json!(["Mara"]));
}
