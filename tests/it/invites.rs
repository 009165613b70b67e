//! Invites: one world, one character's view, and dice.

use crate::support::pages::view;
use crate::support::seats::listen;
use crate::support::*;

#[test]
fn an_invite_opens_one_world_as_one_character_until_it_ends() {
    let mut client = furnished();
    client.call("create_world", json!({"name": "Second table"}));
    let save = client.save.clone();
    let (mara, guest) = (save.invite(&["--as", "Mara", "--label", "for Jo"]), save.invite(&[]));
    let (server, viewer) = (listen(&save, "http", &[]), view(&save, &["--player"]));

    let names = |token: &str| server.tool(token, "search_entities", json!({})).unwrap();
    assert_has(names(&mara), &["Hush Spy"]);
    assert_lacks(names(&mara), &["Hush Cellar", "the queen"]);
    assert_lacks(names(&guest), &["Hush"]);
    assert_lacks(server.tool(&mara, "list_worlds", json!({})).unwrap(), &["Second table"]);
    let [other, unknown] = [2, 3].map(|world| {
        let refusal = server.tool(&mara, "recall", json!({"worldId": world})).unwrap_err();
        (refusal.replace(&world.to_string(), ""), viewer.get(&format!("/{mara}/worlds/{world}")).body)
    });
    assert_eq!(other, unknown);
    for wider in [json!({"includeSecrets": true}), json!({"asCharacter": "Osric"})] {
        assert_has(server.tool(&mara, "recall", wider).unwrap_err(), &["for players"]);
    }
    assert!(server.tool(&mara, "apply_world_changes", json!({"summary": "Mine."})).is_err());
    assert_has(viewer.read(&format!("/{mara}/")), &["Keeps the inn.", "Secrets that you know", "Mara hid the coin"]);
    for closed in ["worlds/1/desk", "worlds/1/desk/history", "as/5/worlds/1", "worlds/1/entities/3"] {
        assert_eq!(viewer.get(&format!("/{mara}/{closed}")).status, 404, "{closed}");
    }

    assert_has(save.run(&["invites"]), &["as Mara", "for Jo", "player view"]);
    save.run(&["export", "1", "--out", "world.json"]);
    assert_lacks(save.run(&["invites"]) + &save.all_bytes("."), &[&mara, &guest]);
    assert_lacks(save.get("world.json"), &["for Jo"]);
    save.run(&["uninvite", "1"]);
    assert_eq!((server.rpc(&mara, "ping", json!({})).0, viewer.get(&format!("/{mara}/")).status), (401, 403));
    assert_eq!(server.rpc(&guest, "ping", json!({})).0, 200);
    assert_has(save.fail(&["uninvite", "1"]), &["No invite 1"]);
}

#[test]
fn an_invite_falls_back_to_the_player_view_when_its_character_is_no_longer_the_same() {
    let fates = [
        ("apply_world_changes", json!({"changes": [delete("Wen")]})),
        ("apply_world_changes", json!({"changes": [merge("Wen", "Mara")]})),
        ("apply_world_changes", json!({"changes": [merge("Mara", "Wen")]})),
        ("rewind_world", json!({"steps": 1})),
    ];
    for (tool, arguments) in fates {
        let mut client = furnished();
        client.apply(json!([
            create("character", "Wen", json!({})),
            create("note", "Hush diary", json!({"secret": true, "knownBy": ["@Wen"]}))
        ]));
        let (token, server) = (client.save.invite(&["--as", "Wen"]), listen(&client.save, "http", &[]));
        let names = |token: &str| server.tool(token, "search_entities", json!({})).unwrap();
        assert_has(names(&token), &["Hush diary"]);
        client.ask(tool, arguments.clone());
        client.apply(json!([
            create("character", "Newcomer", json!({})),
            update("Hush Spy", json!({"tell": ["@Newcomer"]}))
        ]));
        assert_eq!(names(&token), names("player-token"), "{arguments}");
        assert_has(client.save.run(&["invites"]), &["gone or merged"]);
    }
}

#[test]
fn an_invite_ends_with_its_world_and_a_restore_brings_none_back() {
    let mut client = furnished();
    let save = client.save.clone();
    let (ended, kept) = (save.invite(&[]), save.invite(&[]));
    save.run(&["backup", "copy"]);
    save.run(&["uninvite", "1"]);
    drop(client);
    save.run(&["restore", "copy"]);
    let server = listen(&save, "http", &[]);
    assert_eq!([&ended, &kept].map(|token| server.rpc(token, "ping", json!({})).0), [401, 200]);
    client = save.serve();
    client.ask("delete_world", json!({"confirmation": "DELETE: Harbour"}));
    client.call("create_world", json!({"name": "Another"}));
    assert_eq!(server.rpc(&kept, "ping", json!({})).0, 401);
}

#[test]
fn a_seat_rolls_for_the_table_within_limits_and_undo_passes_over_its_rolls() {
    let mut client = furnished();
    let save = client.save.clone();
    let [mara, spy, guest] = [&["--as", "Mara"][..], &["--as", "Hush Spy"], &[]].map(|more| save.invite(more));
    let server = listen(&save, "http", &[]);
    let roll = |token: &str, more: Value| server.tool(token, "roll_dice", merged(json!({"notation": "1d6"}), more));
    client.record("The mistake.");
    assert_eq!(roll(&mara, json!({"reason": "to duck the Hush Spy"})).unwrap()["warnings"], json!([]));
    roll(&spy, json!({"reason": "to listen"})).unwrap();
    let events = client.all_events();
    assert_has(&events[1], &["Mara", "to duck"]);
    assert_has(&events[0], &["to listen"]);
    assert_lacks(&events[0], &["Hush"]);
    assert!(roll(&guest, json!({})).is_err() && roll(&mara, json!({"secret": true})).is_err());
    assert_has(roll(&mara, json!({"reason": "x".repeat(301)})).unwrap_err(), &["300"]);
    assert_eq!(client.all_events(), events);

    client.ask("rewind_world", json!({"steps": 1}));
    assert!(!client.all_events().contains(&"The mistake.".into()));

    let refusal = (0..300).find_map(|_| roll(&mara, json!({})).err()).expect("a limit");
    assert_has(refusal, &["hour"]);
    roll(&spy, json!({})).unwrap();
}

#[test]
fn world_beside_player_limits_a_server_and_a_viewer_with_their_invites() {
    let mut client = furnished();
    client.call("create_world", json!({"name": "Second table"}));
    let save = client.save.clone();
    let (token, flags) = (save.invite(&[]), ["--player", "--world", "Second table"]);
    assert_lacks(save.serve_with(&flags).call("list_worlds", json!({})), &["Harbour"]);
    let viewer = view(&save, &flags);
    assert_lacks(viewer.read("/"), &["Harbour"]);
    let statuses = ["/worlds/2", "/worlds/1", &format!("/{token}/")].map(|path| viewer.get(path).status);
    assert_eq!(statuses, [200, 404, 403]);
    assert_has(save.fail(&["view", "--world", "1"]), &["--player"]);
}

#[test]
fn a_seat_is_not_told_whose_notes_a_witnessed_event_changed() {
    let mut client = furnished();
    let changes = json!([update("Osric", json!({"gmNotes": "the thief"}))]);
    client.write(json!({"changes": changes, "gmSummary": "A purse went missing.", "eventKnownBy": ["@Mara"]}));
    let (token, server) = (client.save.invite(&["--as", "Mara"]), listen(&client.save, "http", &[]));
    let events = |arguments: Value| server.tool(&token, "get_recent_events", arguments).unwrap();
    assert_has(events(json!({})), &["A purse went missing."]);
    assert_lacks(events(json!({"entityRef": "Osric"})), &["purse"]);
    assert_has(client.ask("get_recent_events", json!({"entityRef": "Osric", "asCharacter": "Mara"})), &["purse"]);
}
