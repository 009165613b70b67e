//! Rewinds, forks and history. `model` checks that every revision comes back whole.

use crate::support::*;

fn wound(client: &mut Client, request: &str) -> Value {
    let change = update("Mara", json!({"attributes": [{"name": "hp", "add": -1}]}));
    client.ask(
        "apply_world_changes",
        json!({"changes": [change], "summary": format!("Wound {request}"), "requestId": request}),
    )
}

#[test]
fn nothing_is_destroyed_by_a_rewind() {
    let mut client = furnished();
    wound(&mut client, "alpha");
    let checkpoint = client.ask("create_checkpoint", json!({"title": "Hurt", "playerRecap": "Blood."}))["id"].take();
    let back = json!({"steps": 2, "requestId": "undo"});
    let rewound = client.ask("rewind_world", back.clone());
    assert_eq!(
        rewound,
        json!({"revision": 5, "previousRevision": 7, "undone": ["Checkpoint: Hurt", "Wound alpha"], "warnings": []})
    );
    assert_eq!(client.ask("rewind_world", back), rewound);
    assert_lacks(client.ask("recall", json!({"text": "wound alpha blood"})), &["alpha", "Blood"]);

    assert_eq!(wound(&mut client, "alpha")["revision"], 8);
    assert_eq!(client.ask("get_recent_events", json!({"query": "alpha"}))["events"][0]["id"], 4);
    wound(&mut client, "beta");
    client.ask("rewind_world", json!({"checkpointId": checkpoint}));
    assert_eq!(client.entity("Mara")["attributes"]["hp"], 6);
    assert_eq!(column(&client.ask("list_checkpoints", json!({}))["checkpoints"], "id"), json!([2, 1]));
    assert_eq!(wound(&mut client, "alpha")["revision"], 6);

    let history = client.ask("get_history", json!({"limit": 3}));
    assert_eq!(
        json!(["revision", "abandoned", "checkpointId"].map(|key| column(&history["revisions"], key))),
        json!([[9, 8, 7], [true, true, null], [null, null, 2]])
    );
    assert_eq!(history["nextBeforeRevision"], 7);
}

#[test]
fn an_entitys_history_has_its_old_values_even_once_it_is_gone() {
    let mut client = furnished();
    client.apply(json!([update("Osric", json!({"description": "First"}))]));
    client.apply(json!([update("Osric", json!({"description": "Undone"}))]));
    client.ask("rewind_world", json!({"steps": 1}));
    client.apply(json!([update("Osric", json!({"description": "Second"}))]));
    client.apply(json!([delete("Osric")]));
    let changes =
        column(&column(&client.ask("get_history", json!({"ref": "#5"}))["revisions"], "changes"), "description");
    let pairs = json!([column(&changes, "from"), column(&changes, "to")]);
    assert_eq!(pairs, json!([["Second", "First", "First", "", null], [null, "Second", "Undone", "First", null]]));
}

#[test]
fn impossible_rewinds_change_nothing() {
    let mut client = furnished();
    let fork = client.ask("fork_world", json!({"name": "Fork"}))["id"].take();
    client.ask("update_world", json!({"name": "Renamed"}));
    client.call("create_world", json!({"name": "HARBOUR"}));
    let cases = [
        (json!({}), "exactly one"),
        (json!({"steps": 1, "revision": 2}), "exactly one"),
        (json!({"steps": 6}), "can go back 5"),
        (json!({"revision": 99}), "no revision 99"),
        (json!({"checkpointId": 2}), "No checkpoint 2"),
        (json!({"worldId": fork, "checkpointId": 2}), "without its state"),
        (json!({"steps": 1}), "now taken"),
    ];
    for (arguments, cause) in cases {
        assert_has(client.refusal("rewind_world", arguments), &[cause]);
    }
    assert_eq!(client.ask("recall", json!({}))["revision"], 6);
}

#[test]
fn a_fork_is_a_whole_world_of_its_own() {
    let mut client = furnished();
    let export = |client: &Client, world: &str| {
        client.save.run(&["export", world, "--out", "world.json", "--force"]);
        let mut file: Value = serde_json::from_str(&client.save.get("world.json")).unwrap();
        (file["updatedAt"], file["world"]["name"], file["world"]["createdAt"]) = Default::default();
        file
    };
    let (roll, now, order) =
        (client.ask("roll_d20", json!({})), export(&client, "1"), client.call("list_worlds", json!({})));
    client.ask("fork_world", json!({"name": "Then", "checkpointId": 1}));
    assert_eq!(client.call("list_worlds", json!({}))[1], order[0]);
    client.ask("fork_world", json!({"name": "Now"}));
    assert_eq!(export(&client, "1"), now);
    client.ask("rewind_world", json!({"checkpointId": 1}));
    let then = export(&client, "1");
    client.ask("delete_world", json!({"confirmation": "DELETE: Harbour"}));

    assert_eq!((export(&client, "Then"), export(&client, "Now")), (then, now));
    let forked_roll = client.ask("roll_d20", json!({"worldId": 3}));
    assert!(forked_roll["encryptedData"] != "" && forked_roll["encryptedData"] != roll["encryptedData"]);
    assert_has(client.save.run(&["check"]), &["is sound"]);
}
