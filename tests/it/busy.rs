//! A server while another process holds the save's write lock.

use crate::support::*;

fn begin_write(client: &mut Client, summary: &str) -> u64 {
    client.begin("tools/call", json!({"name": "apply_world_changes", "arguments": {"worldId": 1, "summary": summary}}))
}

#[test]
fn only_a_write_waits_and_a_cancelled_one_is_neither_stored_nor_answered() {
    let mut early = furnished();
    let database = early.save.database();
    let lock = database.begin_write().unwrap();
    let mut late = early.save.serve();
    for client in [&mut early, &mut late] {
        assert_eq!(client.names(json!({"query": "innkeeper"})), json!(["Mara"]));
        let (running, queued) = (begin_write(client, "Running"), begin_write(client, "Queued"));
        assert_eq!(client.request("ping", json!({}))["result"], json!({}));
        assert!(client.request("tools/list", json!({}))["result"]["tools"].is_array());
        for id in [queued, running] {
            client.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
        }
        assert_eq!(client.all_events(), ["The bell rang."]);
    }
    let patient = begin_write(&mut late, "Patient");
    drop(lock);
    assert_eq!(late.receive()["id"], patient);
    assert_eq!(early.all_events(), ["Patient", "The bell rang."]);
}

#[test]
fn a_write_gives_up_and_says_why() {
    let mut client = world();
    let database = client.save.database();
    let lock = database.begin_write().unwrap();
    let backup = client.save.clone();
    let backup = std::thread::spawn(move || backup.fail(&["backup", "copy"]));
    let refusal = client.refusal("apply_world_changes", json!({"summary": "Late"}));
    assert_has(refusal, &["busy", "10 seconds", "Nothing was stored"]);
    assert_has(backup.join().unwrap(), &["busy"]);
    assert_eq!(client.save.names_in("copy"), [""; 0]);
    drop(lock);
    client.record("Again");
    assert_eq!(client.all_events(), ["Again"]);
}

#[test]
fn the_handshake_does_not_wait_for_an_upgrade() {
    let save = Save::of_fixture("format-1.redb");
    let database = save.database();
    let lock = database.begin_write().unwrap();
    let mut client = save.serve();
    assert!(client.request("tools/list", json!({}))["result"]["tools"].is_array());
    drop((lock, database));
    assert_eq!(client.entity("Mara")["id"], 4);
}
