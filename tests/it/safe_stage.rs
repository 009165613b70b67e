//! What players believe and whom they see, where the plain way to write would lose the truth or show it.

use crate::support::*;

fn seems(name: &str, fields: Value) -> Value {
    update(name, merged(json!({"seems": true}), fields))
}

fn scene(fields: Value) -> Value {
    merged(json!({"title": "Later", "summary": "Rain."}), fields)
}

fn shown_cast(client: &mut Client) -> Value {
    column(&client.ask("show", json!({}))["scene"]["participants"], "name")
}

#[test]
fn a_plain_write_never_overwrites_a_hidden_truth() {
    let mut client = harbour();
    let truth = json!({"status": "Murdered", "role": "Corpse", "active": false, "locationRef": "@Cellar"});
    client.apply(json!([off_stage("Bram", truth)]));
    for plain in [
        json!({"status": "Missing"}),
        json!({"clear": ["role"]}),
        json!({"active": true}),
        json!({"locationRef": "@Quay"}),
    ] {
        assert_has(client.refuse_changes(json!([update("Bram", plain)])), &["offStage", "seems", "reveal"]);
    }
    let missing = seems("Bram", json!({"status": "Missing", "clear": ["location"]}));
    let answer = client.write(json!({"changes": [missing], "summary": "Bram is gone."}));
    assert_eq!(answer["warnings"], json!([]));
    let faces = [client.seen("Bram"), client.entity("Bram")];
    assert_eq!(
        faces.map(|row| json!([row["status"], row["location_id"]])),
        [json!(["Missing", null]), json!(["Murdered", 2])]
    );
    assert_eq!(client.ask("get_entity", json!({"ref": "Bram"}))["events"][0]["summary"], "Bram is gone.");
}

#[test]
fn seems_hides_a_truth_that_was_public_and_refuses_what_it_cannot_hide() {
    let mut client = harbour();
    client.apply(json!([seems("Ilse", json!({"attributes": [{"name": "hp", "add": -25}], "tell": ["@Bram"]}))]));
    let as_bram = client.ask("get_entity", json!({"ref": "Ilse", "asCharacter": "Bram"}))["entity"].take();
    let faces = [client.seen("Ilse"), client.entity("Ilse"), as_bram];
    assert_eq!(faces.map(|row| row["attributes"]["hp"].clone()), [0, 20, 20]);
    for (fields, cause) in [
        (json!({"description": "Another."}), "cannot hide"),
        (json!({"offStage": true}), "offStage is given too"),
        (json!({"status": "Ill", "reveal": ["status"]}), "seems hides"),
    ] {
        assert_has(client.refuse_changes(json!([seems("Ilse", fields)])), &[cause]);
    }
    assert_has(client.refuse_changes(json!([create("item", "Cup", json!({"seems": true}))])), &["seems", "update"]);
}

#[test]
fn an_open_sum_moves_every_belief_within_its_own_bounds() {
    let mut client = harbour();
    let add = |name: &str, amount: i64| json!({"attributes": [{"name": name, "add": amount}]});
    client.apply(json!([
        off_stage("Ilse", merged(add("hp", -5), json!({"tell": ["@Bram"]}))),
        off_stage("Ilse", add("hp", -12))
    ]));
    let answer = client.write(json!({"changes": [update("Ilse", add("hp", -6))], "summary": "A cut."}));
    assert_lacks(&answer["warnings"], &["do not see"]);
    let as_bram = client.ask("get_entity", json!({"ref": "Ilse", "asCharacter": "Bram"}))["entity"].take();
    assert_eq!(
        [client.seen("Ilse"), as_bram, client.entity("Ilse")].map(|row| row["attributes"]["hp"].clone()),
        [14, 9, 0]
    );

    client.apply(json!([off_stage("Ilse", add("poison", 1))]));
    assert_has(&client.apply(json!([update("Ilse", add("poison", 1))]))["warnings"], &["do not see"]);
    assert_eq!(
        [client.seen("Ilse"), client.entity("Ilse")].map(|row| row["attributes"]["poison"].clone()),
        [json!(null), json!(2)]
    );
}

#[test]
fn the_unseen_are_in_a_scene_for_the_game_master_alone() {
    let mut client = harbour();
    let lurking =
        scene(json!({"locationRef": "@Cellar", "participants": ["@Ilse"], "unseen": ["@Bram"], "move": true}));
    assert_has(client.refusal("apply_world_changes", json!({"scene": lurking, "summary": "Down."})), &["gmSummary"]);
    assert_eq!(client.write(json!({"scene": lurking}))["scene"]["unseen"], json!(["Bram"]));
    assert_eq!([client.seen("Bram"), client.entity("Bram")].map(|row| row["location_id"].clone()), [1, 2]);
    client.write(json!({"scene": scene(json!({"keep": true}))}));
    assert_eq!(shown_cast(&mut client), json!(["Ilse"]));
    assert_eq!(client.ask("recall", json!({}))["scene"]["unseen"], json!(["Bram"]));

    client.save.run(&["export", "1", "--format", "markdown", "--out", "vault"]);
    client.save.run(&["import", "vault", "--world", "Copy"]);
    assert_eq!(client.call("recall", json!({"worldId": 2}))["scene"]["unseen"], json!(["Bram"]));

    let both = scene(json!({"participants": ["@Ilse", "@Bram"]}));
    assert_has(client.refusal("apply_world_changes", json!({"scene": both})), &["participants", "unseen", "reveal"]);
    assert_has(client.refusal("set_current_scene", scene(json!({"participantIds": [4]}))), &["unseen"]);
    client.write(json!({"changes": [update("Bram", json!({"reveal": ["whereabouts"]}))], "scene": both}));
    assert_eq!(shown_cast(&mut client), json!(["Bram", "Ilse"]));
}

#[test]
fn one_who_slipped_away_unnoticed_is_still_kept_and_moved_in_sight() {
    let mut client = harbour();
    client.apply(json!([create("location", "Loft", json!({})), off_stage("Ilse", json!({"locationRef": "@Loft"}))]));
    let answer = client.write(json!({"scene": scene(json!({"locationRef": "@Cellar", "keep": true, "move": true}))}));
    assert_has(&answer["warnings"], &["had gone to Loft"]);
    assert_eq!((shown_cast(&mut client), client.seen("Ilse")["location_id"].take()), (json!(["Ilse"]), json!(2)));
    assert_eq!(client.entity("Ilse")["location_id"], client.entity("Loft")["id"]);
}

#[test]
fn coming_on_stage_shows_neither_hidden_values_nor_earlier_scenes() {
    let mut client = harbour();
    let casts = |client: &Client| {
        let export: Value = serde_json::from_str(&players_export(&client.save)).unwrap();
        Vec::from_iter(
            export["scenes"].as_array().unwrap().iter().map(|own| own["participants"].as_array().unwrap().len()),
        )
    };
    client.apply(json!([
        create("character", "Sable", json!({"secret": true})),
        link("Sable", "serves", "Bram", json!({}))
    ]));
    client.apply(json!([off_stage("Sable", json!({"timers": {"Poisons the king": "2 days"}}))]));
    client.write(json!({"scene": scene(json!({"participants": ["@Ilse", "@Sable"]}))}));
    client.write(json!({"scene": scene(json!({"keep": true}))}));
    let entrance = update("Sable", json!({"reveal": ["self"]}));
    let answer =
        client.write(json!({"changes": [entrance], "scene": scene(json!({"keep": true})), "summary": "Sable enters."}));
    assert_eq!(answer["revealed"], json!(["Sable", "Sable serves Bram"]));
    assert_eq!(casts(&client), [1, 1, 1, 2]);
    assert_lacks(players_export(&client.save), &["Poisons"]);

    // The scene in which players saw her stays as it was.
    client.apply(json!([update("Sable", json!({"secret": true}))]));
    (0..2).for_each(|_| drop(client.write(json!({"scene": scene(json!({"keep": true}))}))));
    let answer =
        client.apply(json!([update("Sable", json!({"status": "Back"})), update("Sable", json!({"reveal": ["all"]}))]));
    assert_has(&answer["revealed"], &["Sable: Poisons the king"]);
    assert_eq!(casts(&client), [1, 1, 1, 2, 1, 2]);
}

#[test]
fn a_write_names_the_links_and_events_that_it_reveals() {
    let mut client = furnished();
    let changes = json!([link("Osric", "hush loves", "Mara", json!({"reveal": ["self"]})), {"action": "update", "eventId": 2, "reveal": ["self"]}]);
    assert_eq!(
        client.apply(changes.clone())["revealed"],
        json!(["Osric hush loves Mara", "event 2: hush: Mara hid the coin."])
    );
    assert_eq!(client.apply(changes)["revealed"], Value::Null);
}

#[test]
fn a_rewind_warns_of_what_it_makes_public_again() {
    let mut client = furnished();
    let mut warnings_after = |changes: Value| {
        client.apply(changes);
        client.ask("rewind_world", json!({"steps": 1}))["warnings"].to_string()
    };
    for (change, again) in [
        (update("Mara", json!({"description": "", "gmNotes": "Keeps the inn."})), "Keeps the inn."),
        (update("Mara", json!({"clear": ["aliases"]})), "Red Mara"),
        (update("Osric", json!({"secret": true})), "Osric"),
        (update("Mara", json!({"clear": ["role"]})), "innkeeper"),
        (
            json!({"action": "unlink", "entityRef": "@Mara", "toRef": "@Osric", "relation": "owes money to"}),
            "owes money to",
        ),
        (seems("Mara", json!({"status": "fresh"})), "Mara: status"),
        (link("Mara", "owes money to", "Osric", json!({"secret": true})), "owes money to"),
        (json!({"action": "update", "eventId": 1, "secret": true}), "The bell rang."),
        (json!({"action": "update", "eventId": 1, "summary": "Quiet."}), "The bell rang."),
        (json!({"action": "delete", "eventId": 1}), "The bell rang."),
    ] {
        assert_has(warnings_after(json!([change])), &["Public again", again]);
    }
    let a_turn = json!([
        update("Mara", json!({"append": "Wet.", "status": "cold"})),
        off_stage("Osric", json!({"status": "Dead"})),
        create("item", "Cup", json!({}))
    ]);
    assert_eq!(warnings_after(a_turn), "[]");

    client.apply(json!([update("Mara", json!({"clear": ["description"]}))]));
    let viewer = pages::view(&client.save, &[]);
    assert_has(viewer.form("desk/history", "Load").save(), &["Public again", "Keeps the inn."]);
}

#[test]
fn a_removed_hidden_timer_leaves_no_trace() {
    let mut client = harbour();
    client.apply(json!([off_stage("Bram", json!({"timers": {"Ambush": "1h"}, "attributes": {"plan": 1}}))]));
    let removal =
        json!({"timers": [{"name": "Ambush", "remove": true}], "attributes": [{"name": "plan", "remove": true}]});
    let answer = client.apply(json!([update("Bram", removal)]));
    assert_eq!(
        [&answer["results"][0]["playersSee"], &answer["warnings"], &answer["revealed"]],
        [&Value::Null, &json!([]), &Value::Null]
    );
}

#[test]
fn a_character_always_recalls_itself() {
    let mut client = harbour();
    client.apply((0..60).map(|number| create("note", &format!("Rule {number}"), json!({"pinned": true}))).collect());
    let first = client.ask("recall", json!({"asCharacter": "Bram", "text": "Hm.", "maxTokens": 200}));
    let again = json!({"asCharacter": "Bram", "text": "Hm.", "sinceRevision": first["revision"]});
    for answer in [first, client.ask("recall", again)] {
        assert_has(column(&answer["entities"], "name"), &["Bram"]);
    }
}

#[test]
fn no_search_matches_the_hidden_target_of_a_link() {
    let mut client = harbour();
    let text = "Owes [[Sable Vane|a stranger]].";
    let changes = [update("Bram", json!({"append": text})), create("character", "Sable Vane", json!({"secret": true}))];
    let answer = client.write(json!({"changes": changes, "summary": text, "gmSummary": "A debt."}));
    assert_has(
        &answer["warnings"],
        &["The description of \\\"Bram\\\" (#4) is public, and names the secret character", "summary is public"],
    );
    assert_eq!(
        [client.names(json!({"query": "Sable"})), client.names(json!({"query": "stranger"}))],
        [json!([]), json!(["Bram"])]
    );
    assert_eq!(client.ask("get_recent_events", json!({"query": "Vane"}))["events"], json!([]));
    assert_eq!(client.names(json!({"query": "Sable", "includeSecrets": true})), json!(["Sable Vane", "Bram"]));
}

#[test]
fn a_lurker_is_kept_beside_new_participants() {
    let mut client = harbour();
    client.write(json!({"scene": scene(json!({"participants": ["@Ilse"], "unseen": ["@Bram"]}))}));
    let next = client.write(json!({"scene": scene(json!({"participants": ["@Ilse"], "keep": true}))}));
    assert_eq!(next["scene"]["unseen"], json!(["Bram"]));
}

#[test]
fn a_sum_in_the_open_invents_no_true_number() {
    let mut client = harbour();
    client.apply(json!([seems("Bram", json!({"attributes": {"gold": 5}}))]));
    client.apply(json!([update("Bram", json!({"attributes": {"gold": {"add": -2}}}))]));
    assert_eq!(
        [client.seen("Bram"), client.entity("Bram")].map(|row| row["attributes"]["gold"].clone()),
        [json!(3), json!(null)]
    );
}

#[test]
fn a_secret_name_in_an_attribute_warns_and_a_world_tells_its_time_once() {
    let mut client = harbour();
    client.apply(json!([create("character", "Sable", json!({"secret": true}))]));
    assert_has(
        &client.apply(json!([update("Bram", json!({"attributes": {"lover": "Sable"}}))]))["warnings"],
        &["Sable"],
    );
    assert_eq!(
        client.result("update_world", json!({"worldId": 1, "summary": "Fog."})).to_string().matches("now").count(),
        1
    );
}
