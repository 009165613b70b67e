//! Witnesses, a character's mind, and the words that are kept.

use crate::support::pages::view;
use crate::support::*;

/// Ada (pinned) and Ben are in the hall's scene. Cleo is in the hall but not in the scene, and Dirk is in the yard.
fn manor() -> Client {
    let mut client = world();
    let changes = json!([
        create("location", "Hall", json!({"description": "Draughty."})),
        create("location", "Yard", json!({})),
        create("character", "Ada", json!({"locationRef": "@Hall", "pinned": true})),
        create("character", "Ben", json!({"locationRef": "@Hall", "gmNotes": "Play him nervous."})),
        create("character", "Cleo", json!({"locationRef": "@Hall"})),
        create(
            "character",
            "Dirk",
            json!({"locationRef": "@Yard", "aliases": ["the Fox"], "role": "Groom", "description": "A limp.", "attributes": {"hp": 3}})
        ),
    ]);
    client
        .write(json!({"changes": changes, "scene": scene("Supper", "@Hall", &["@Ada", "@Ben"]), "now": "day 3 20:00"}));
    client
}

fn scene(title: &str, place: &str, cast: &[&str]) -> Value {
    json!({"title": title, "summary": "Candles.", "locationRef": place, "participants": cast})
}

fn witnesses(client: &mut Client, batch: Value) -> String {
    let mut names: Vec<String> = serde_json::from_value(client.write(batch)["witnesses"].take()).unwrap();
    names.sort();
    names.join(" ")
}

fn mind(client: &mut Client, who: &str, text: &str) -> Value {
    client.ask("recall", json!({"speakAs": who, "text": text}))
}

/// Those of the cast whose minds hold these words.
fn knowers(client: &mut Client, words: &str) -> String {
    let cast = column(&client.ask("search_entities", json!({"kind": "character"})), "name");
    let cast = cast.as_array().unwrap().iter().filter_map(Value::as_str);
    cast.filter(|who| mind(client, who, words).to_string().contains(words)).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_scene_and_the_summary_give_the_witnesses() {
    let mut client = manor();
    for (batch, expected) in [
        (json!({"summary": "A glass broke."}), "Ada Ben"),
        (json!({"summary": "Ben spoke of Cleo and Dirk."}), "Ada Ben Cleo"),
        (json!({"summary": "A cut.", "changes": [update("Cleo", json!({"status": "Cut"}))]}), "Ada Ben Cleo"),
        (json!({"summary": "A whisper.", "witnesses": ["@Dirk"]}), "Dirk"),
        (json!({"summary": "A swap.", "scene": {"join": ["@Cleo"], "leave": ["@Ben"]}}), "Ada Ben Cleo"),
        (json!({"summary": "A sigh."}), "Ada Cleo"),
        (json!({"summary": "A walk.", "scene": scene("Night", "@Yard", &["@Ada", "@Dirk"])}), "Ada"),
    ] {
        assert_eq!(witnesses(&mut client, batch.clone()), expected, "{batch}");
    }
    let refusal = client.refusal("apply_world_changes", json!({"summary": "A", "witnesses": ["everyone", "@Ada"]}));
    assert_has(refusal, &["stand alone"]);
}

#[test]
fn a_secret_is_known_only_to_those_listed_even_once_it_is_revealed() {
    let mut client = manor();
    client.write(json!({"gmSummary": "The will was forged.", "eventKnownBy": ["@Dirk"]}));
    client.apply(json!([{"action": "update", "eventId": 1, "reveal": ["self"]}]));
    assert_eq!(knowers(&mut client, "will was forged"), "Dirk");
    client.record("The lamp fell.");
    client.apply(json!([{"action": "update", "eventId": 2, "secret": true}]));
    assert_eq!(knowers(&mut client, "lamp fell"), "");
}

#[test]
fn a_rumour_spreads_and_recall_marks_who_has_not_heard() {
    let mut client = manor();
    client.write(json!({"events": [
        {"summary": "The safe was opened.", "witnesses": ["@Ada"]},
        {"summary": "The king died.", "witnesses": ["everyone"], "when": "day 1"},
    ]}));
    let unknown_to = |client: &mut Client| {
        client.ask("recall", json!({"text": "Who opened the safe?"}))["events"][0]["unknownTo"].take()
    };
    assert_eq!(unknown_to(&mut client), json!(["Ben"]));
    assert_lacks(client.ask("recall", json!({"text": "safe", "includeSecrets": false})), &["unknownTo", "witnesses"]);
    client.apply(json!([{"action": "update", "eventId": 1, "tell": ["@Ben"]}]));
    assert_eq!(unknown_to(&mut client), Value::Null);
    assert_eq!(knowers(&mut client, "safe was opened"), "Ada Ben");
    assert_eq!(knowers(&mut client, "king died"), "Ada Ben Cleo Dirk");
    let future = json!({"events": [{"summary": "Dawn.", "when": "day 9"}]});
    assert_has(client.refusal("apply_world_changes", future), &["when"]);
}

#[test]
fn a_mind_holds_little_of_a_stranger() {
    let mut client = manor();
    client.ask("create_checkpoint", json!({"title": "One", "playerRecap": "The Fox robbed us."}));
    let own = mind(&mut client, "Ben", "Do you know the Fox?");
    assert_eq!(own["entities"][0]["gmNotes"], "Play him nervous.");
    assert_has(&own, &["the Fox", "Groom", "\"met\":false", "Supper"]);
    assert_lacks(own, &["Dirk", "A limp", "Yard", "hp", "robbed"]);
    assert_eq!(mind(&mut client, "Dirk", "Well?")["scene"], Value::Null);
    assert_has(client.refusal("recall", json!({"speakAs": "Ben", "asCharacter": "Ada"})), &["speakAs"]);
    assert_has(client.save.serve_with(&["--player"]).refusal("recall", json!({"speakAs": "Ben"})), &["speakAs"]);
}

#[test]
fn a_mind_is_filtered_before_the_best_are_taken() {
    let mut client = manor();
    client.write(json!({"summary": "Long ago, over a dull dinner, somebody mentioned a key.", "witnesses": ["@Dirk"]}));
    for _ in 0..20 {
        let events = [
            json!({"summary": "A key, a key.", "witnesses": ["@Ada"]}),
            json!({"summary": "Hay.", "witnesses": ["@Dirk"]}),
        ];
        client.write(json!({"events": events.iter().cycle().take(20).collect::<Vec<_>>()}));
    }
    assert_eq!(mind(&mut client, "Dirk", "Where is the key?")["events"][0]["id"], 1);
}

#[test]
fn witnesses_follow_rewinds_merges_deletions_forks_and_exports() {
    let mut client = manor();
    client.write(json!({"summary": "The vase broke.", "witnesses": ["@Cleo"], "said": [{"speaker": "@Ben", "text": "I owe nine crowns"}]}));
    client.write(json!({"summary": "The bell tolled.", "witnesses": ["everyone"]}));
    client.apply(json!([merge("Cleo", "Dirk")]));
    assert_eq!(knowers(&mut client, "vase broke"), "Dirk");
    assert_eq!(knowers(&mut client, "nine crowns"), "Ben Dirk");
    client.apply(json!([delete("Dirk"), create("character", "Dirk", json!({}))]));
    assert_eq!(knowers(&mut client, "vase broke"), "");
    client.ask("rewind_world", json!({"steps": 2}));

    let fork = client.ask("fork_world", json!({"name": "Fork"}))["id"].take();
    for (who, knows) in [("Cleo", true), ("Ada", false)] {
        let own = client.call("recall", json!({"worldId": fork, "speakAs": who, "text": "vase"}));
        assert_eq!(own.to_string().contains("vase broke"), knows);
    }
    for format in ["json", "markdown"] {
        let (out, other) = (format!("out.{format}"), Save::new());
        client.save.run(&["export", "1", "--out", &out, "--format", format]);
        other.run(&["import", client.save.scratch().join(out).to_str().unwrap()]);
        let mut copy = other.serve();
        assert_eq!(knowers(&mut copy, "vase broke"), "Cleo", "{format}");
        assert_eq!(knowers(&mut copy, "bell tolled"), "Ada Ben Cleo Dirk", "{format}");
    }
    assert_lacks(players_export(&client.save), &["witnesses"]);
    assert_has(client.save.run(&["check"]), &["is sound"]);
}

#[test]
fn an_event_without_recorded_witnesses_is_known_to_those_it_names() {
    let save = Save::new();
    let people = ["Ada", "Ben"].iter().zip(1..).map(|(name, id)| json!({"id": id, "kind": "character", "name": name}));
    let old = json!({
        "format": "rpg-worldstate", "version": 2, "world": {"name": "Old"}, "entities": people.collect::<Value>(),
        "events": [{"id": 1, "summary": "Ada lost a glove."}],
    });
    save.put("old.json", old.to_string());
    save.run(&["import", "old.json"]);
    let mut client = save.serve();
    client.write(json!({"scene": {"title": "Now", "summary": "Here.", "participants": ["@Ada", "@Ben"]}}));
    assert_eq!(knowers(&mut client, "lost a glove"), "Ada");
    assert_lacks(client.ask("recall", json!({"text": "glove"})), &["unknownTo"]);
}

#[test]
fn players_read_a_speaker_they_cannot_see_as_someone() {
    let mut client = manor();
    client.apply(json!([create("character", "Vex", json!({"secret": true}))]));
    client.write(json!({"said": [{"speaker": "Vex", "text": "Seven ravens, seven keys"}]}));
    let heard = client.ask("recall", json!({"text": "ravens", "includeSecrets": false}));
    assert_has(&heard, &["Someone", "Seven ravens, seven keys"]);
    assert_lacks(format!("{heard} {} {}", players_export(&client.save), mind(&mut client, "Ben", "ravens")), &["Vex"]);
    assert_eq!(knowers(&mut client, "Seven ravens"), "Ada Ben");
}

#[test]
fn the_users_words_are_held_until_a_write_keeps_them_as_a_secret() {
    let mut client = manor();
    let turn = |client: &mut Client, text: &str| {
        client.ask("recall", json!({"text": text, "newTurn": true}))["unsaved"].take()
    };
    assert_eq!(turn(&mut client, "I pocket the spoon"), Value::Null);
    turn(&mut client, "I pocket the spoon");
    assert_eq!(turn(&mut client, "I whistle"), json!(["I pocket the spoon"]));
    client.record("Ada idled.");
    assert_has(client.ask("recall", json!({"text": "spoon"}))["passages"].take(), &["Player", "I pocket the spoon"]);
    assert_lacks(players_export(&client.save), &["spoon"]);
    assert_eq!(knowers(&mut client, "pocket the spoon"), "");

    assert_eq!(turn(&mut client, "I burn the house"), Value::Null);
    client.ask("rewind_world", json!({"steps": 1}));
    client.record("Ada sat.");
    assert_lacks(client.ask("recall", json!({"text": "house"})), &["burn"]);
}

#[test]
fn the_desk_shows_and_corrects_witnesses_and_words() {
    let mut client = manor();
    client.write(json!({"summary": "The vase broke.", "said": [{"speaker": "@Ben", "text": "I owe nine crowns"}]}));
    let desk = view(&client.save, &[]);
    assert_has(desk.main("entities/4"), &["What Ben knows", "The vase broke."]);
    desk.form("desk/events/1", "Save").with(&[("witnesses", "Dirk")]).save();
    desk.form("desk/chat/1", "Save").with(&[("text", "I owe ten crowns"), ("witnesses", "Ben\nCleo")]).save();
    assert_eq!(knowers(&mut client, "vase broke"), "Dirk");
    assert_eq!(knowers(&mut client, "ten crowns"), "Ben Cleo");
    assert_has(desk.main("timeline"), &["witnessed by", "Dirk"]);
    assert_lacks(view(&client.save, &["--player"]).main("timeline"), &["witnessed", "Dirk"]);
}
