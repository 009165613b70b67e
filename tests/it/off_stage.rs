//! What is true, and what players believe.

use crate::support::*;

fn murdered() -> Client {
    let mut client = harbour();
    let deed = json!({"status": "Drowned", "active": false, "locationRef": "@Cellar", "attributes": {"wounds": 3}, "timers": {"Found": "2 days"}});
    let answer = client.write(json!({"changes": [off_stage("Bram", deed)], "gmSummary": "The Choir drowns Bram."}));
    assert_eq!(answer["warnings"], json!([]));
    client
}

#[test]
fn players_keep_the_earlier_values_until_they_are_revealed() {
    let mut client = murdered();
    let believed = json!({
        "status": "Rowing", "active": 1, "location_id": 1, "attributes": {"wounds": null}, "timers": [{"name": "Found", "at": null}],
    });
    assert_eq!(client.entity("Bram")["playersSee"], believed);
    let for_players = [
        ("recall", json!({"text": "Bram drowned wounds"})),
        ("search_entities", json!({})),
        ("get_current_context", json!({})),
    ];
    for (tool, arguments) in for_players {
        assert_lacks(
            client.ask(tool, merged(arguments, json!({"includeSecrets": false}))),
            &["Drowned", "wounds", "Found", "playersSee"],
        );
    }
    assert_eq!(client.names(json!({"within": "Quay", "active": true})), json!(["Bram", "Ilse", "Pearl", "Sack"]));
    assert_eq!(client.names(json!({"within": "Cellar", "includeSecrets": true})), json!(["Bram", "Pearl", "Sack"]));
    assert_eq!(
        [client.names(json!({"query": "drowned"})), client.names(json!({"query": "rowing"}))],
        [json!([]), json!(["Bram"])]
    );

    client.write(json!({"changes": [update("Bram", json!({"reveal": ["Whereabouts", "WOUNDS"]}))], "summary": "Blood in the cellar."}));
    let seen = client.seen("Bram");
    assert_eq!(
        [&seen["status"], &seen["location_id"], &seen["attributes"]["wounds"]],
        [&json!("Rowing"), &json!(2), &json!(3)]
    );
    assert_has(
        client.refuse_changes(json!([update("Bram", json!({"reveal": ["pulse"]}))])),
        &["changes[0].reveal[0]", "status"],
    );
    client.apply(json!([update("Bram", json!({"reveal": true}))]));
    assert_eq!(client.seen("Bram"), client.entity("Bram"));
}

#[test]
fn recall_never_shows_a_hidden_value_without_what_players_see() {
    let mut client = murdered();
    for tokens in (200..700).step_by(20) {
        let recalled = client.ask("recall", json!({"text": "Bram and the Pearl", "maxTokens": tokens}));
        assert_eq!(recalled["upcoming"][0]["secret"], true);
        for row in recalled["entities"].as_array().unwrap().iter().filter(|row| row["name"] != "Cellar") {
            assert!(row["active"].is_null() || row["playersSee"]["active"] == true, "{row}");
            assert!(row["status"] != "Drowned" || row["playersSee"]["status"] == "Rowing", "{row}");
            assert!(row["at"] != "Cellar" || row["playersSee"]["at"] == "Quay", "{row}");
        }
    }
}

#[test]
fn a_plain_write_to_a_hidden_timer_stays_hidden_and_warns() {
    let mut client = murdered();
    let before = client.seen("Bram");
    assert_has(
        &client.apply(json!([update("Bram", json!({"timers": {"Found": "9h"}}))]))["warnings"],
        &["Found", "reveal"],
    );
    assert_eq!(client.seen("Bram"), before);
}

#[test]
fn off_stage_is_refused_where_it_could_hide_nothing() {
    let mut client = harbour();
    for change in [
        create("note", "Plan", json!({"offStage": true})),
        merged(delete("Bram"), json!({"offStage": true})),
        link("Bram", "loves", "Ilse", json!({"offStage": true})),
        off_stage("Bram", json!({"append": "He is dead."})),
    ] {
        assert_has(client.refuse_changes(json!([change])), &["changes[0].offStage", "secret", "gmNotes"]);
    }
    let told = |fields: Value| json!({"changes": [off_stage("Bram", fields)], "summary": "A quiet night."});
    assert_has(client.refusal("apply_world_changes", told(json!({"role": "Spy"}))), &["gmSummary"]);
    client.write(told(json!({"attributes": {"silver": 30}})));
    assert_eq!(client.ask("get_recent_events", json!({"entityRef": "Bram"}))["events"], json!([]));
}

#[test]
fn a_character_keeps_the_value_that_it_was_told() {
    let mut client = murdered();
    let status = |client: &mut Client, who: &str| {
        client.ask("get_entity", json!({"ref": "Bram", "asCharacter": who}))["entity"]["status"].take()
    };
    client.apply(json!([update("Bram", json!({"tell": ["@Ilse"]})), off_stage("Bram", json!({"status": "Risen"}))]));
    assert_eq!([status(&mut client, "Ilse"), status(&mut client, "Bram")], ["Drowned", "Rowing"]);
    assert_eq!(client.entity("Bram")["told"][0]["sees"]["status"], "Drowned");
    assert_eq!(
        client.names(json!({"query": "drowned", "locationId": 2, "active": false, "asCharacter": "Ilse"})),
        json!(["Bram"])
    );
    client.apply(json!([update("Bram", json!({"reveal": ["status"]}))]));
    assert_eq!(status(&mut client, "Ilse"), "Risen");
}

#[test]
fn no_face_may_hold_a_cycle() {
    let mut client = harbour();
    client.apply(json!([off_stage("Pearl", json!({"locationRef": "@Cellar"}))]));
    assert_has(
        client.refuse_changes(json!([update("Sack", json!({"holderRef": "@Pearl"}))])),
        &["holderRef", "layers"],
    );
    client.apply(json!([off_stage("Sack", json!({"holderRef": "@Pearl"}))]));
    assert_has(client.refuse_changes(json!([update("Sack", json!({"reveal": ["whereabouts"]}))])), &["reveal"]);
    client.apply(json!([update("Pearl", json!({"reveal": ["all"]})), update("Sack", json!({"reveal": ["all"]}))]));
    assert_eq!(column(&client.ask("get_entity", json!({"ref": "Sack"}))["path"], "name"), json!(["Cellar", "Pearl"]));
}

#[test]
fn deleting_what_a_hidden_value_points_to_clears_each_face_by_itself() {
    let mut client = murdered();
    client.apply(json!([delete("Cellar")]));
    assert_eq!([&client.seen("Bram")["location_id"], &client.entity("Bram")["location_id"]], [&json!(1), &Value::Null]);
    client.apply(json!([delete("Bram")]));
    assert_eq!([&client.seen("Sack")["location_id"], &client.entity("Sack")["location_id"]], [&json!(1), &Value::Null]);
    assert_has(client.save.run(&["check"]), &["is sound"]);
}

#[test]
fn everything_new_survives_a_fork_and_both_exports() {
    let mut client = murdered();
    client.ask("update_world", json!({"calendar": {"months": [{"name": "Thaw", "days": 9}], "firstDay": "2 Thaw 7"}}));
    let loss = json!({"attributes": [{"name": "hp", "remove": true}, {"name": "rage", "max": 4.5}], "timers": {"status": "1h"}});
    client.apply(json!([
        update("Bram", json!({"tell": ["@Ilse"]})),
        off_stage("Ilse", loss),
        off_stage("Pearl", json!({"holderRef": "@Ilse"}))
    ]));
    client.ask("roll_dice", json!({"notation": "1d1+2", "reason": "luck: for once"}));
    client.ask("fork_world", json!({"name": "Fork"}));
    for (format, out) in [("json", "w.json"), ("markdown", "vault")] {
        client.save.run(&["export", "1", "--format", format, "--out", out]);
        client.save.run(&["import", out, "--world", format]);
        client.save.run(&["export", "1", "--format", format, "--player", "--out", &format!("players/{out}")]);
    }
    assert_lacks(client.save.all_bytes("players"), &["Drowned", "wounds", "Found", "rage", "Choir", "playersSee"]);

    let ids = regex::Regex::new(r#""(id|\w+_id|revision)":\d+|\d{4}-[\d-]+T[\d:.]+Z"#).unwrap();
    for view in [json!({"includeSecrets": true}), json!({"includeSecrets": false}), json!({"asCharacter": "Ilse"})] {
        let mut read = |world: u64| {
            let mut call = |tool: &str, arguments: Value| {
                client.call(tool, merged(merged(json!({"worldId": world}), view.clone()), arguments))
            };
            let recalled = call("recall", json!({}));
            let answers = json!([
                call("search_entities", json!({})),
                call("get_recent_events", json!({})),
                recalled["now"],
                recalled["upcoming"],
                recalled["scene"],
            ]);
            serde_json::from_str::<Value>(&ids.replace_all(&answers.to_string(), |found: &regex::Captures| {
                found.get(1).map_or(String::new(), |key| format!("\"{}\":0", key.as_str()))
            }))
            .unwrap()
        };
        for world in 2..=4 {
            assert_eq!(read(world), read(1), "world {world} in {view}");
        }
    }
    let roll = client.call("get_recent_events", json!({"worldId": 4}))["events"][0]["id"].take();
    let removal = json!({"worldId": 4, "changes": [{"action": "delete", "eventId": roll}]});
    assert_has(client.attempt("apply_world_changes", removal).unwrap_err(), &["is a roll"]);
    assert_has(client.save.run(&["check"]), &["is sound"]);
}

#[test]
fn a_hidden_value_that_an_edit_broke_stays_the_game_masters() {
    let mut client = murdered();
    client.save.run(&["export", "1", "--format", "markdown", "--out", "vault"]);
    client
        .save
        .put("vault/Characters/Bram.md", client.save.get("vault/Characters/Bram.md").replace("Day 3", "Doomsday"));
    assert_has(client.save.run(&["import", "vault", "--world", "Edited"]), &["Bram.md", "gmNotes"]);
    assert_lacks(client.call("search_entities", json!({"worldId": 2})), &["Drowned"]);
    assert_has(client.call("search_entities", json!({"worldId": 2, "includeSecrets": true})), &["Drowned"]);
}

#[test]
fn history_shows_a_hidden_change() {
    let changes = murdered().ask("get_history", json!({"ref": "Bram"}))["revisions"][0]["changes"].take();
    assert_eq!(
        (&changes["status"]["to"], &changes["playersSee"]["to"]["status"]),
        (&json!("Drowned"), &json!("Rowing"))
    );
}
