//! Refs, holders, attributes, links, retries and warnings.

use crate::support::*;

#[test]
fn refs_are_exact_and_never_ambiguous() {
    let mut client = furnished();
    assert_eq!(client.apply(json!([update("RED MARA", json!({"status": "awake"}))]))["results"][0]["id"], 4);
    client.apply(json!([create("item", "Port", json!({})), create("item", "Cask", json!({"locationRef": "@Port"}))]));
    assert_has(
        client.refuse_changes(json!([delete("Port")])),
        &["ambiguous", "location \"Port\" (#1)", "item \"Port\" (#10)"],
    );
    let own_ref_wins = client.apply(json!([
        create("location", "Loft", json!({"ref": "@Port"})),
        update("Cask", json!({"locationRef": "@Port"}))
    ]));
    assert_eq!(own_ref_wins["results"][1]["location_id"], 12);
    assert_has(client.refuse_changes(json!([update("Marra", json!({}))])), &["Did you mean \"Mara\" (#4)?"]);
}

#[test]
fn what_a_deleted_holder_carried_stays_where_it_was() {
    let mut client = furnished();
    client.apply(json!([
        create("item", "Bag", json!({"holderRef": "@Mara"})),
        create("item", "Coin", json!({"holderRef": "@Bag"}))
    ]));
    assert_eq!(column(&client.page("Coin")["path"], "name"), json!(["Port", "The Eel", "Mara", "Bag"]));
    assert_eq!(client.names(json!({"within": "Port", "kind": "item"})), json!(["Bag", "Coin", "Silver dagger"]));
    assert_has(client.refuse_changes(json!([update("Bag", json!({"holderRef": "@Coin"}))])), &["inside itself"]);
    client.apply(json!([delete("Bag")]));
    assert_eq!(client.entity("Coin")["holder_id"], 4);
    client.apply(json!([delete("Mara")]));
    assert_eq!(
        (client.entity("Coin")["location_id"].take(), client.entity("Coin")["holder_id"].take()),
        (json!(2), Value::Null)
    );
    assert_eq!(
        (client.page("Osric")["links"].take(), client.entity("Hush Spy")["knownBy"].take()),
        (json!([]), Value::Null)
    );
    assert_has(client.save.run(&["check"]), &["is sound"]);
}

#[test]
fn the_server_does_the_sums() {
    let mut client = furnished();
    let change = |attributes: Value| json!([update("Mara", json!({"attributes": attributes}))]);
    let sums = json!([{"name": "HP", "add": "-3"}, {"name": "silver", "add": 0.1}, {"name": "silver", "add": 0.2}, {"name": "gold", "remove": true}]);
    let answer = client.ask("apply_world_changes", json!({"changes": change(sums), "brief": true}));
    assert_eq!(
        answer["results"],
        json!([{"id": 4, "name": "Mara", "attributes": {"hp": 4, "silver": 0.3, "gold": null}}])
    );
    assert_eq!(client.entity("Mara")["attributes"], json!({"hp": 4, "mood": "grim", "silver": 0.3}));
    assert_has(
        client.refuse_changes(change(json!([{"name": "mood", "add": 1}]))),
        &["changes[0].attributes[0].add", "\"mood\"", "not a number"],
    );
    assert_has(client.refuse_changes(change(json!([{"name": "hp", "add": i64::MAX}]))), &["\"hp\" overflows"]);
    assert_has(client.refuse_changes(change(json!([{"name": "hp"}]))), &["exactly one"]);
}

#[test]
fn linking_twice_updates_and_keeps_the_secret() {
    let mut client = furnished();
    client.apply(json!([link("Osric", "HUSH LOVES", "Mara", json!({"knownBy": ["@Osric", "@Mara"]}))]));
    assert_eq!(client.page("Mara")["links"][1]["knownBy"], json!([5, 4]));
    let mut relations =
        |view: Value| column(&client.ask("get_entity", merged(json!({"ref": "Osric"}), view))["links"], "relation");
    assert_eq!(relations(json!({})), json!(["owes money to"]));
    assert_eq!(relations(json!({"asCharacter": "Mara"})), json!(["owes money to", "hush loves"]));
    assert_eq!(relations(json!({"asCharacter": "Hush Spy"})), json!(["owes money to"]));
    let unlink = json!([link("Mara", "owes money to", "Osric", json!({"action": "unlink"}))]);
    client.apply(unlink.clone());
    assert_has(client.refuse_changes(unlink), &["No link", "hush loves"]);
}

#[test]
fn a_public_summary_cannot_ride_on_a_secret_alone() {
    let mut client = furnished();
    let reveal = update("Hush Spy", json!({"secret": false}));
    for change in [
        reveal.clone(),
        update("Mara", json!({"gmNotes": "x"})),
        link("Mara", "hunts", "Osric", json!({"secret": true})),
        delete("Hush Spy"),
    ] {
        assert_has(
            client.refusal("apply_world_changes", json!({"changes": [change], "summary": "Oops"})),
            &["eventSecret", "gmSummary"],
        );
    }
    let changes = json!([reveal, update("Osric", json!({"gmNotes": "saw it"}))]);
    client.ask("apply_world_changes", json!({"changes": changes, "summary": "Unmasked.", "gmSummary": "Osric saw."}));
    let mut about = |name: &str| {
        column(&client.ask("get_recent_events", json!({"entityRef": name, "includeSecrets": true}))["events"], "id")
    };
    assert_eq!((about("Hush Spy"), about("Osric")), (json!([4, 3, 2]), json!([4, 2, 1])));
    assert_eq!(client.ask("get_recent_events", json!({}))["events"][0]["time"], "dusk");
    assert_eq!(
        column(&client.ask("get_recent_events", json!({"asCharacter": "Mara"}))["events"], "id"),
        json!([3, 2, 1])
    );
}

#[test]
fn a_retry_wounds_once_even_after_a_restart() {
    let mut client = furnished();
    let wound = |amount: i32| json!({"changes": [update("Mara", json!({"attributes": [{"name": "hp", "add": amount}]}))], "requestId": "t1"});
    let first = client.ask("apply_world_changes", wound(-3));
    let mut client = client.save.serve();
    assert_eq!(client.ask("apply_world_changes", wound(-3)), first);
    assert_has(client.refusal("apply_world_changes", wound(-4)), &["requestId", "other content"]);
    assert_eq!(client.entity("Mara")["attributes"]["hp"], 4);
}

#[test]
fn warnings_tell_and_do_not_block() {
    let mut client = furnished();
    assert_has(&client.record("They found the HUSH cellar's door.")["warnings"], &["summary is public", "Hush Cellar"]);
    assert_has(
        &client.ask("create_checkpoint", json!({"title": "T", "playerRecap": "The Hush Spy fled."}))["warnings"],
        &["playerRecap", "Hush Spy"],
    );
    let secret = json!({"secret": true});
    client
        .apply(json!([create("character", "The Black Queen", secret.clone()), create("location", "The Pit", secret)]));
    for summary in ["Two Black Queen cards lay by a pit.", "The Black Queen came."] {
        assert_eq!(client.record(summary)["warnings"].as_array().unwrap().len(), 1, "{summary}");
    }
    for near in ["Osrik", "Asric", "Silver daggers", "Eel"] {
        let warnings = client.apply(json!([create("character", near, json!({})), delete(near)]))["warnings"].take();
        assert_eq!(warnings.as_array().unwrap().len(), 1, "{near}");
    }
    assert_eq!(
        client.apply(json!([create("character", "Guard 1", json!({})), create("character", "Guard 2", json!({}))]))["warnings"],
        json!([])
    );
    let scene =
        json!({"title": "Wake", "summary": "A hush falls.", "participants": ["@Osric"], "keep": true, "move": true});
    let answer = client
        .ask("apply_world_changes", json!({"changes": [update("Osric", json!({"active": false}))], "scene": scene}));
    assert_eq!(answer["warnings"], json!(["\"Osric\" (#5) is inactive, and joins the scene."]));
}

#[test]
fn a_change_that_would_do_other_than_it_seems_is_refused_or_warned_of() {
    let mut client = furnished();
    let part = merged(delete("Mara"), json!({"attributes": [{"name": "hp", "remove": true}]}));
    assert_has(client.refuse_changes(json!([part])), &["changes[0].attributes"]);
    assert_has(
        client.refuse_changes(json!([link("Mara", "likes", "Osric", json!({"active": false}))])),
        &["changes[0].active"],
    );
    client
        .apply(json!([create("character", "Golem", json!({})), create("item", "Bag", json!({"holderRef": "@Golem"}))]));
    assert_has(
        client.refuse_changes(json!([update("Golem", json!({"kind": "item", "holderRef": "@Bag"}))])),
        &["inside itself"],
    );

    let known = json!({"knownBy": ["@Osric"]});
    for change in [create("note", "Mara is the queen", known.clone()), link("Mara", "poisoned", "Golem", known)] {
        assert_has(&client.apply(json!([change]))["warnings"], &["is public"]);
    }
    let answer = client.apply(json!([update("Bag", json!({"holderRef": "@Hush Spy"})), delete("Hush Spy")]));
    assert_has(&answer["warnings"], &["can now see where", "Bag"]);
}

#[test]
fn an_entity_has_a_bound_and_its_copies_in_an_answer_turn_brief() {
    let mut client = world();
    client.apply(json!([create("note", "Big", json!({"description": "x".repeat(90_000)}))]));
    let grow = |batch: usize| {
        update("Big", json!({"attributes": (0..200).map(|at| (format!("{batch}.{at}"), at)).collect::<Value>()}))
    };
    let results = client.apply((0..5).map(grow).collect())["results"].take();
    assert_lacks(&results, &["description"]);
    assert_eq!((&results[4]["attributes"]["4.199"], &results[4]["attributes"]["3.199"]), (&json!(199), &Value::Null));
    assert_has(client.refuse_changes(json!([grow(5)])), &["changes[0].attributes", "1000"]);
}

#[test]
fn a_summary_is_checked_against_the_secret_names_of_the_moment() {
    let mut client = world();
    let secret = |name: &str, aliases: Value| create("note", name, json!({"secret": true, "aliases": aliases}));
    client.apply(json!([
        secret("Grey Fox", json!(["The Ferryman"])),
        secret("Grey Owl", json!([])),
        secret("巨龙", json!([]))
    ]));
    let warns = |client: &mut Client, summary: &str| client.record(summary)["warnings"] != json!([]);
    for summary in ["A grey owl.", "Pay the ferryman", "他们看到巨龙了"] {
        assert!(warns(&mut client, summary), "{summary}");
    }
    assert!(!warns(&mut client, "The grey ferryman saw the"));

    let revision = client.apply(json!([update("Grey Fox", json!({"name": "Red Fox"}))]))["revision"].clone();
    assert!(
        warns(&mut client, "A red fox.") && warns(&mut client, "A grey owl.") && !warns(&mut client, "A grey fox.")
    );
    client.apply(json!([update("Red Fox", json!({"reveal": ["all"]}))]));
    assert!(!warns(&mut client, "A red fox."));
    client.ask("rewind_world", json!({"revision": revision}));
    assert!(warns(&mut client, "A red fox."));
}
