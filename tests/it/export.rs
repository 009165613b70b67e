//! Exports, and reading them back.

use crate::support::*;

fn awkward() -> Client {
    let mut client = furnished();
    let names =
        ["../up", "CON", "mara", "Timeline", "a/b", "a\\b", "x: \"y\" & [[z]]\nnext", "true", &"龙".repeat(300)];
    let fields = json!({"description": "---\n100%% sure <!-- shown -->\n\n  # Title\n> quote", "gmNotes": "hush\n\n> deep", "tags": ["two words"], "attributes": {"code": "007"}});
    client.apply(
        names
            .iter()
            .map(|name| create("note", name, fields.clone()))
            .chain(
                names
                    .map(|name| link(name, "sees", "Port", json!({})))
                    .into_iter()
                    .filter(|link| link["entityRef"] != "@mara"),
            )
            .collect(),
    );
    client
}

#[test]
fn json_comes_back_the_same() {
    let save = awkward().save.clone();
    save.run(&["export", "harbour", "--out", "first.json"]);
    save.run(&["import", "first.json", "--world", "Copy"]);
    save.run(&["export", "2", "--out", "second.json"]);
    assert_eq!(save.get("second.json").replace("\"Copy\"", "\"Harbour\""), save.get("first.json"));
    assert_has(save.fail(&["export", "1", "--out", "second.json"]), &["already exists", "--force"]);

    let mut client = save.serve();
    assert_eq!(client.call("debug_gameState", json!({"worldId": 2})), client.ask("debug_gameState", json!({})));
    for (from, to, cause) in [
        ("\"version\": 3", "\"version\": 4", "Upgrade"),
        ("\"secret\"", "\"isSecret\"", "issecret"),
        ("\"id\": 2", "\"id\": 1", "ID 1"),
    ] {
        save.put("edited.json", save.get("first.json").replace(from, to));
        assert_has(save.fail(&["import", "edited.json", "--world", "Edited"]), &[cause]);
    }
    save.put("edited.json", save.get("first.json").replace("\"gmNotes\"", "\"GM_NOTES\""));
    assert_has(save.run(&["import", "edited.json", "--world", "Edited"]), &["gmNotes of 10 entities"]);
}

#[test]
fn a_vault_comes_back_with_its_entities_links_and_story() {
    let mut client = awkward();
    let save = client.save.clone();
    save.run(&["export", "1", "--out", "out/vault", "--format", "markdown"]);
    assert_eq!(std::fs::read_dir(save.scratch().join("out")).unwrap().count(), 1);
    expect_test::expect_file!["snapshots/Mara.md"].assert_eq(&save.get("out/vault/Characters/Mara.md"));
    assert_has(save.fail(&["export", "1", "--out", "out/vault", "--format", "markdown"]), &["already exists"]);
    save.run(&["import", "out/vault", "--world", "Copy"]);

    let mut read = |world: u64, tool: &str, arguments: Value| {
        client.call(tool, merged(arguments, json!({"worldId": world, "includeSecrets": true})))
    };
    let [original, copy] = [1, 2].map(|world| read(world, "search_entities", json!({})));
    for field in [
        "kind",
        "name",
        "description",
        "gmNotes",
        "status",
        "role",
        "aliases",
        "tags",
        "attributes",
        "secret",
        "active",
        "pinned",
        "location_name",
        "parent_name",
        "holder_name",
    ] {
        assert_eq!(column(&copy, field), column(&original, field), "{field}");
    }
    for (tool, list, fields) in [
        ("get_recent_events", "events", ["summary", "secret", "time"]),
        ("list_checkpoints", "checkpoints", ["title", "playerRecap", "gmNotes"]),
    ] {
        let [original, copy] = [1, 2].map(|world| read(world, tool, json!({}))[list].take());
        assert_eq!(fields.map(|field| column(&copy, field)), fields.map(|field| column(&original, field)));
    }
    assert_eq!(read(2, "get_entity", json!({"ref": "Port"}))["links"].as_array().unwrap().len(), 8);
    assert_eq!(client.names(json!({"worldId": 2, "name": "spy", "asCharacter": "Red Mara"})), json!(["Hush Spy"]));
    let mut relations = |view: Value| {
        column(&client.call("get_entity", merged(json!({"worldId": 2, "ref": "Osric"}), view))["links"], "relation")
    };
    assert_eq!(
        (relations(json!({})), relations(json!({"asCharacter": "Osric"}))),
        (json!(["owes money to"]), json!(["owes money to", "hush loves"]))
    );
}

#[test]
fn a_player_export_has_no_secret_and_none_has_what_was_undone() {
    let mut client = awkward();
    client.record("Taken back");
    client.ask("rewind_world", json!({"steps": 1}));
    for format in ["json", "markdown"] {
        client.save.run(&["export", "1", "--out", &format!("player/{format}"), "--format", format, "--player"]);
        client.save.run(&["export", "1", "--out", &format!("master/{format}"), "--format", format]);
    }
    assert_has(client.save.all_bytes("player"), &["Keeps the inn."]);
    assert_lacks(client.save.all_bytes("player").to_lowercase(), &["hush"]);
    assert_lacks(client.save.all_bytes("master"), &["Taken back"]);
}

#[test]
fn what_people_add_to_an_exported_vault_imports_and_stays_secret() {
    let mut client = furnished();
    client.apply(json!([update(
        "Mara",
        json!({"description": "Before.\n\n~~~\n\nAfter.", "attributes": {"location": "left"}})
    )]));
    let save = client.save.clone();
    save.run(&["export", "1", "--out", "vault", "--format", "markdown"]);
    for (page, added) in [("World", "%% hush one %%"), ("Timeline", "hush two"), ("Recaps", "## GM Notes\nhush three")]
    {
        let name = format!("vault/{page}.md");
        save.put(&name, format!("{}\n{added}\n", save.get(&name)));
    }
    save.run(&["import", "vault", "--world", "Copy"]);
    save.run(&["export", "2", "--out", "player.json", "--player"]);
    assert_lacks(save.get("player.json").to_lowercase(), &["hush"]);
    save.run(&["export", "2", "--out", "master.json"]);
    assert_has(save.get("master.json"), &["hush one", "hush two", "hush three", "\"location\": \"left\""]);
    let [original, copy] = [1, 2].map(|world| client.call("recall", json!({"worldId": world}))["scene"].take());
    assert_eq!((&copy, &copy["time"]), (&original, &json!("dusk")));
}

#[test]
fn force_neither_harms_a_save_nor_leaves_secrets_among_a_players_notes() {
    let save = furnished().save.clone();
    assert_has(save.fail(&["export", "1", "--out", "save/save.redb", "--force"]), &["is a save"]);
    let export = ["export", "1", "--out", "vault", "--format", "markdown", "--force", "--player"];
    save.run(&export);
    save.run(&export);
    save.run(&export[..7]);
    assert_has(save.fail(&export), &["Hush", "may be secret"]);
}

#[test]
fn whole_numbers_may_have_a_point() {
    let save = Save::new();
    save.put("w.json", r#"{"format": "rpg-worldstate", "version": 1.0, "world": {"name": "W"}, "entities": [{"id": 1.0, "name": "A"}]}"#);
    assert_has(save.run(&["import", "w.json"]), &["Entities: 1"]);
}
