//! The Node server's saves.

use rusqlite::Connection;

use crate::support::*;

const TIME: &str = "2024-03-01T10:00:00.120Z";

/// With its last write only in the log for as long as the connection is kept.
fn node_save(path: &std::path::Path, schema: u32) -> Connection {
    let times = format!("created_at DEFAULT '{TIME}', updated_at DEFAULT '{TIME}'");
    let connection = Connection::open(path).unwrap();
    let mut script = format!(
        "CREATE TABLE worlds (id INTEGER PRIMARY KEY, name, description, summary, current_scene_id, {times});
         CREATE TABLE entities (id INTEGER PRIMARY KEY, world_id, kind, name, description, location_id, parent_id, secret, {times});
         CREATE TABLE scenes (id INTEGER PRIMARY KEY, world_id, title, summary, location_id, {times});
         CREATE TABLE scene_participants (scene_id, character_id);
         CREATE TABLE events (id INTEGER PRIMARY KEY, world_id, summary, created_at);
         CREATE TABLE checkpoints (id INTEGER PRIMARY KEY, world_id, title, summary, scene_id, created_at);
         INSERT INTO worlds (id, name, current_scene_id) VALUES (4, 'Ärger', 6), (7, 'ärger', NULL);
         INSERT INTO entities (id, world_id, kind, name, description, location_id, parent_id, secret) VALUES
           (10, 4, 'item', 'Once a place', hex(zeroblob(60000)), NULL, NULL, 0), (12, 4, 'character', 'Änne', '', 10, NULL, 0),
           (13, 4, 'character', 'änne', '', NULL, NULL, 1), (15, 4, 'location', ' ', '', 16, NULL, 0), (16, 4, 'location', 'Loop', '', 15, NULL, 0);
         INSERT INTO scenes (id, world_id, title, summary, location_id) VALUES (6, 4, 'Snow', '', 10);
         INSERT INTO scene_participants VALUES (6, 12);
         INSERT INTO events VALUES (20, 4, 'Before', '2024-01-01T00:00:00.000Z');
         INSERT INTO checkpoints VALUES (3, 4, 'Old', 'hush', 6, '2024-02-01T00:00:00.000Z');
         PRAGMA user_version = {schema};"
    );
    if schema >= 2 {
        script += "ALTER TABLE events ADD secret DEFAULT 0; ALTER TABLE checkpoints ADD event_cursor_id;";
    }
    if schema >= 3 {
        script += "ALTER TABLE checkpoints ADD player_recap DEFAULT 'No reviewed recap'; ALTER TABLE checkpoints ADD gm_notes;";
    }
    script += &format!(
        "PRAGMA journal_mode = WAL; INSERT INTO events (id, world_id, summary, created_at) VALUES (21, 4, 'In the log', '{TIME}');"
    );
    connection.execute_batch(&script).unwrap();
    connection
}

#[test]
fn pointing_at_a_node_save_just_works() {
    for schema in 0..=3 {
        let save = Save::named("old.sqlite");
        let node = node_save(&save.path, schema);
        let bytes = || ["old.sqlite", "old.sqlite-wal"].map(|name| std::fs::read(save.scratch().join(name)).unwrap());
        let original = bytes();
        let (mut client, mut twin) = std::thread::scope(|scope| {
            let twin = scope.spawn(|| save.serve());
            (save.serve(), twin.join().unwrap())
        });
        assert_eq!(column(&twin.call("list_worlds", json!({})), "id"), json!([7, 4]));
        let rows = client.call("search_entities", json!({"worldId": 4, "includeSecrets": true, "kind": "character"}));
        assert_eq!(
            json!(["id", "location_id", "updated_at"].map(|key| column(&rows, key))),
            json!([[12, 13], [10, null], [TIME, TIME]])
        );
        assert_eq!(
            client.call("get_entity", json!({"worldId": 4, "ref": 10}))["entity"]["description"]
                .as_str()
                .unwrap()
                .len(),
            120_000
        );
        assert_eq!(column(&client.call("get_entity", json!({"worldId": 4, "ref": "Loop"}))["path"], "id"), json!([15]));
        let since = client.call("get_recent_events", json!({"worldId": 4, "sinceCheckpointId": 3}));
        assert_eq!(column(&since["events"], "summary"), json!(["In the log"]));
        assert_lacks(client.call("get_world_overview", json!({"worldId": 4})), &["hush"]);
        assert_has(
            client.call("list_checkpoints", json!({"worldId": 4, "includeSecrets": true})),
            &["\"gmNotes\":\"hush\"", "No reviewed"],
        );
        let changes = json!([{"action": "update", "entityId": 12, "name": "Änne", "status": "well"}, create("note", "New", json!({}))]);
        assert_eq!(twin.call("apply_world_changes", json!({"worldId": 4, "changes": changes}))["results"][1]["id"], 17);
        assert!(bytes() == original && save.scratch().join("old.save/save.redb").exists());

        let log = || String::from_utf8(save.command(&[]).output().unwrap().stderr).unwrap();
        assert_lacks(log(), &["has changed"]);
        node.execute("DELETE FROM events", []).unwrap();
        assert_has(log(), &["old.sqlite has changed since it was imported"]);
    }
}

#[test]
fn into_a_save_with_worlds_ids_are_new() {
    let mut client = furnished();
    node_save(&client.save.scratch().join("old.db"), 3);
    client.save.run(&["import", "old.db"]);
    let scene = client.call("get_world_overview", json!({"worldId": 2}))["currentScene"].take();
    assert_eq!(
        (&scene["id"], &scene["location_id"], &scene["participants"][0]["id"]),
        (&json!(2), &json!(10), &json!(11))
    );
    assert_has(client.save.fail(&["import", "old.db"]), &["taken"]);
    assert_has(client.save.run(&["import", "old.db", "--world", "ärger", "--rename", "Again"]), &["\"Again\" (ID 4)"]);
    assert_has(client.save.run(&["check"]), &["is sound"]);
}

#[test]
fn an_unreadable_one_leaves_no_save_behind() {
    let save = Save::named("old.sqlite");
    node_save(&save.path, 4);
    assert_has(save.fail(&[]), &["old.sqlite", "schema 4"]);
    save.put("old.sqlite", "not a database ".repeat(99));
    assert_has(save.fail(&[]), &["old.sqlite", "not a readable save"]);
    assert_eq!(save.all_bytes("old.save"), "");
}

#[test]
fn the_save_stays_in_use_once_the_old_file_is_gone() {
    let save = Save::named("old.db");
    node_save(&save.path, 3);
    let worlds = save.run(&["worlds"]);
    std::fs::remove_file(&save.path).unwrap();
    assert_eq!(save.run(&["worlds"]), worlds);
}

#[test]
fn a_flag_that_does_nothing_to_a_save_is_not_passed_over() {
    let save = Save::new();
    node_save(&save.scratch().join("old.db"), 3);
    assert_has(save.fail(&["import", "old.db", "--skip", "Loop"]), &["--skip"]);
    assert_has(save.run(&["import", "old.db", "--hide", "Lopo"]), &["\"Lopo\" matches no file"]);
}
