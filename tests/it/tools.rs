//! The Node server's tools, and the faults that it had.

use crate::support::*;

#[test]
fn a_secret_location_is_named_nowhere() {
    let mut client = furnished();
    client.apply(json!([create("location", "Nook", json!({"parentRef": "@Hush Cellar"}))]));
    client.ask(
        "set_current_scene",
        json!({"title": "Below", "summary": "", "locationId": 3, "participantIds": [5, 6, 5]}),
    );
    for tool in [
        "search_entities",
        "get_world_overview",
        "get_current_context",
        "get_recent_events",
        "list_checkpoints",
        "recall",
    ] {
        assert_lacks(client.ask(tool, json!({"includeSecrets": false})).to_string().to_lowercase(), &["hush"]);
        assert_has(client.ask(tool, json!({"includeSecrets": true})).to_string().to_lowercase(), &["hush"]);
    }
    assert_eq!(client.names(json!({"locationId": 3})), json!([]));
    assert_eq!(client.names(json!({"within": "Port", "kind": "character"})), json!(["Mara"]));
    assert_eq!(client.call("list_worlds", json!({}))[0]["entity_count"], 8);
    assert_eq!(client.ask("get_world_overview", json!({}))["checkpoint"]["eventCursorId"], 1);
}

#[test]
fn ids_are_never_reused_and_a_refusal_uses_none() {
    let mut client = world();
    client.apply(json!([create("item", "Lamp", json!({})), delete("Lamp")]));
    client.refuse_changes(json!([create("item", "Rope", json!({})), create("item", " ROPE ", json!({}))]));
    assert_eq!(client.apply(json!([create("item", "Rope", json!({}))]))["results"][0]["id"], 2);
    client.ask("delete_world", json!({"confirmation": "DELETE: Harbour"}));
    assert_eq!(client.call("create_world", json!({"name": "Harbour"}))["id"], 2);
    assert_has(client.refusal("search_entities", json!({"query": "rope"})), &["No world 1"]);
}

#[test]
fn refusals_name_the_argument_and_the_way_out() {
    let mut client = furnished();
    client.call("create_world", json!({"name": "Other"}));
    let cases: [(Value, &[&str]); _] = [
        (create("item", " \t", json!({})), &["changes[0].name", "blank"]),
        (
            create("item", "Cup", json!({"locationRef": "@The Eal"})),
            &["changes[0].locationRef: No location \"The Eal\". Did you mean \"The Eel\" (#2)?"],
        ),
        (create("item", "Cup", json!({"locationRef": "@Xort"})), &["\"Port\" (#1)"]),
        (create("item", "Cup", json!({"locationRef": "Port"})), &["write \"@Port\""]),
        (create("item", "Cup", json!({"locationId": 1, "locationRef": "@Port"})), &["locationId is given too"]),
        (create("item", "Cup", json!({"locationId": 4})), &["changes[0].locationId", "is a character, not a location"]),
        (create("item", "Cup", json!({"parentId": 1})), &["Only a location has a parent"]),
        (create("location", "Loop", json!({"ref": "a", "parentRef": "a"})), &["circular"]),
        (update("The Eel", json!({"kind": "item"})), &["changes[0].kind", "other entities are in it"]),
        (update("Port", json!({"parentRef": "@The Eel"})), &["inside itself"]),
        (update("Osric", json!({"name": "mara"})), &["already a character \"Mara\" (#4)"]),
        (delete("Port"), &["child locations"]),
        (link("Mara", "fears", "Osric", json!({"description": "why"})), &["changes[0].description"]),
    ];
    for (change, parts) in cases {
        assert_has(client.refuse_changes(json!([change])), parts);
    }
    let across = json!({"worldId": 2, "changes": [create("item", "Cup", json!({"locationId": 1}))]});
    assert_has(client.refusal("apply_world_changes", across), &["No location #1 in this world"]);
    assert_has(client.refusal("create_checkpoint", json!({"title": "T", "summary": "S"})), &["playerRecap", "gmNotes"]);
    assert_has(client.refusal("delete_world", json!({"confirmation": "delete: Harbour"})), &["\"DELETE: Harbour\""]);
    assert_has(client.refusal("update_world", json!({"name": "OTHER"})), &["taken"]);
}

#[test]
fn a_create_moves_up_to_the_change_that_needs_it() {
    let answer = world().apply(json!([
        create("character", "Ilsa", json!({"locationRef": "quay"})),
        create("note", "Tides", json!({})),
        create("location", "Quay", json!({"ref": "quay"})),
    ]));
    assert_eq!(column(&answer["results"], "id"), json!([2, 3, 1]));
    assert_eq!(answer["createdRefs"], json!({"quay": 1}));
}

#[test]
fn plots_left_out_are_counted_and_pinned_ones_come_first() {
    let mut client = world();
    client.apply((0..30).map(|number| create("plot", &format!("Errand {number}"), json!({}))).collect());
    client.apply(json!([create("plot", "The main quest", json!({"pinned": true}))]));
    for (tool, left_out) in [("get_world_overview", 21), ("get_current_context", 6)] {
        let answer = client.ask(tool, json!({}));
        assert_eq!(answer["activePlots"][0]["name"], "The main quest");
        assert_eq!(answer["omitted"], json!({"activePlots": left_out}));
    }
}

#[test]
fn names_sort_without_case_or_accents() {
    let mut client = world();
    client.apply(["zed", "Ärger", "Bob", "anna"].iter().map(|name| create("character", name, json!({}))).collect());
    assert_eq!(client.names(json!({})), json!(["anna", "Ärger", "Bob", "zed"]));
    assert_eq!(client.names(json!({"name": "ARG"})), json!(["Ärger"]));
    assert_has(client.refuse_changes(json!([create("character", "a\u{308}rger", json!({}))])), &["already"]);
}

#[test]
fn long_lists_stop_at_a_row_and_say_how_to_go_on() {
    let mut client = world();
    let long = "x".repeat(25_000);
    let created = client
        .apply((0..5).map(|number| create("plot", &format!("Saga {number}"), json!({"description": long}))).collect());
    assert_eq!(created["results"][4], json!({"id": 5, "name": "Saga 4"}));
    let found = client.result("search_entities", json!({"worldId": 1}));
    assert_eq!(column(&answer(&found).unwrap(), "id"), json!([1, 2]));
    assert_has(&found["content"][1]["text"], &["3 more", "offset: 2"]);
    assert_eq!(client.names(json!({"offset": 4})), json!(["Saga 4"]));
    assert_eq!(client.ask("get_current_context", json!({}))["omitted"], json!({"activePlots": 3}));

    for summary in [&long, &long, &long, &"y".repeat(100_000)] {
        client.record(summary);
    }
    let pages = [0, 4, 2].map(|before| client.ask("get_recent_events", json!({"beforeId": before})));
    assert_eq!(
        pages.map(|page| json!([column(&page["events"], "id"), page["nextBeforeId"]])),
        [json!([[4], 4]), json!([[3, 2], 2]), json!([[1], null])]
    );
}

#[test]
fn each_limit_holds_exactly() {
    let mut client = world();
    let notes =
        |count: usize| (0..count).map(|number| create("note", &format!("n{number}"), json!({}))).collect::<Value>();
    let tags = |count: usize| (0..count).map(|number| format!("t{number}")).collect::<Value>();
    client.apply(json!([create(
        "note",
        &"é".repeat(300),
        json!({"description": "é".repeat(100_000), "tags": tags(200)})
    )]));
    assert_has(
        client.refuse_changes(json!([create("note", &"é".repeat(301), json!({}))])),
        &["changes[0].name", "300"],
    );
    assert_has(
        client.refuse_changes(json!([create("note", "A", json!({"status": "é".repeat(100_001)}))])),
        &["changes[0].status", "100000"],
    );
    assert_has(
        client.refuse_changes(json!([create("note", "A", json!({"tags": tags(201)}))])),
        &["changes[0].tags", "200"],
    );
    assert_has(
        client.refuse_changes(json!([update(&"é".repeat(300), json!({"append": "more"}))])),
        &["changes[0].append", "100000"],
    );
    assert_has(client.refuse_changes(notes(1_001)), &["changes", "1000"]);
    client.apply(notes(1_000));

    for (kind, field) in [("location", "parentRef"), ("item", "holderRef")] {
        let chain = |prefix: &str, depth: usize| -> Value {
            let outer = |level: usize| (level > 0).then(|| format!("@{prefix}{}", level - 1));
            (0..depth).map(|level| create(kind, &format!("{prefix}{level}"), json!({field: outer(level)}))).collect()
        };
        let (a, b) = (format!("{kind} a"), format!("{kind} b"));
        assert_has(client.refuse_changes(chain(&a, 101)), &["changes[100]", "100 deep"]);
        client.apply(chain(&a, 100));
        client.apply(chain(&b, 2));
        assert_has(
            client.refuse_changes(json!([update(&format!("{b}0"), json!({field: format!("@{a}98")}))])),
            &["100 deep"],
        );
        client.apply(json!([update(&format!("{b}0"), json!({field: format!("@{a}97")}))]));
    }
}

#[test]
fn a_player_server_offers_and_shows_only_what_is_public() {
    let master = furnished();
    let mut player = master.save.serve_with(&["--player"]);
    let offered = json!([
        "list_worlds",
        "recall",
        "search_entities",
        "get_entity",
        "show",
        "get_world_overview",
        "get_current_context",
        "get_recent_events",
        "list_checkpoints",
        "random_numbers",
        "roll_dice",
    ]);
    let listed = player.request("tools/list", json!({}))["result"]["tools"].take();
    assert_eq!(column(&listed, "name"), offered);
    assert_lacks(column(&listed, "description"), &["includeSecrets", "gmNotes"]);
    for tool in ["recall", "get_current_context"] {
        assert_lacks(player.ask(tool, json!({})).to_string().to_lowercase(), &["hush"]);
        assert_has(player.refusal(tool, json!({"includeSecrets": true})), &["includeSecrets", "players"]);
        assert_has(player.refusal(tool, json!({"asCharacter": "Mara"})), &["asCharacter", "players"]);
    }
    for tool in ["get_history", "apply_world_changes", "debug_gameState"] {
        assert_has(player.refusal(tool, json!({})), &["game master's"]);
    }
    assert_has(player.refusal("roll_dice", json!({"notation": "d6"})), &["worldId"]);
    assert_eq!(player.call("roll_dice", json!({"notation": "2d1+1"}))["total"], 3);
}
