//! The scribe's records and recaps.

use std::sync::mpsc;

use crate::referee::inn;
use crate::support::endpoint::{Endpoint, Say};
use crate::support::*;

fn import_chat(client: &Client, count: usize) {
    let head = json!({"user_name": "Ilse", "character_name": "Narrator", "chat_metadata": {}});
    let lines = (0..count)
        .map(|number| json!({"name": "Narrator", "is_user": false, "mes": format!("Line {number} is told.")}));
    client.save.put("chat.jsonl", [head].into_iter().chain(lines).map(|line| format!("{line}\n")).collect::<String>());
    client.save.run(&["import", "chat.jsonl", "--into", "1"]);
}

fn scribe(endpoint: &Endpoint, client: &Client, more: &[&str]) -> String {
    let output = endpoint.command(&client.save, &[&["scribe", "1"], more].concat()).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn after_a_ruling_it_only_adds() {
    let mut client = inn();
    client.apply(json!([update("Mara", json!({"aliases": ["Red"]}))]));
    let changes = json!([
        update("Mara", json!({"description": "Has a scar.", "aliases": ["Mam"]})),
        update("Ilse", json!({"attributes": [{"name": "hp", "add": -3}]})),
    ]);
    let endpoint =
        Endpoint::answering(&[], &["Rain."], &[json!({"changes": changes, "summary": "Again.", "advance": "1h"})]);
    import_chat(&client, 1);
    endpoint.play(&client.save, &["I wait."]);
    let mara = client.entity("Mara");
    assert_eq!(
        (&mara["description"], &mara["aliases"]),
        (&json!("Keeps the inn.\n\nHas a scar."), &json!(["Red", "Mam"]))
    );
    assert_eq!((client.entity("Ilse")["attributes"]["hp"].take(), client.all_events().len()), (json!(20), 0));
    assert_eq!(endpoint.asked("record").len(), 2);
    assert_lacks(endpoint.asked("record").concat(), &["Line 0"]);
    assert_eq!(client.ask("get_history", json!({}))["revisions"][0]["by"], "scribe");
}

#[test]
fn it_is_not_told_that_it_ran_into_a_secret() {
    let mut client = inn();
    import_chat(&client, 2);
    let changes = json!([
        create("character", "Hush Varn", json!({})),
        link("Hush Varn", "knows", "Mara", json!({})),
        update("Wick", json!({"status": "Missing"})),
    ]);
    let endpoint = Endpoint::answering(
        &[],
        &[],
        &[json!({"changes": changes, "scene": {"join": ["@Hush Varn"]}, "summary": "Wick is missed."})],
    );
    scribe(&endpoint, &client, &[]);
    assert_eq!(endpoint.asked("record").len(), 1);
    assert_eq!(
        [client.entity("Wick"), client.seen("Wick")].map(|row| row["status"].clone()),
        ["Drowned by hush", "Missing"]
    );
    assert_eq!((client.all_events().len(), client.page("Mara")["links"].take()), (1, json!([])));
}

#[test]
fn a_killed_reading_goes_on_without_doubling_anything() {
    let mut client = inn();
    import_chat(&client, 200);
    let record = |text: &str| {
        let first = text.split("Line ").nth(1).unwrap().split(' ').next().unwrap();
        json!({"summary": format!("From {first}.")}).into()
    };
    let (stuck, is_stuck) = mpsc::channel();
    let hanging = Endpoint::new(move |asked| {
        while asked.text.contains("Line 80 ") {
            stuck.send(()).unwrap();
            std::thread::park();
        }
        record(&asked.text)
    });
    assert_has(scribe(&hanging, &client, &["--dry-run"]), &["200 messages", "5 requests"]);
    let mut process = hanging.command(&client.save, &["scribe", "1"]).spawn().unwrap();
    is_stuck.recv().unwrap();
    process.kill().unwrap();
    process.wait().unwrap();
    assert_has(scribe(&Endpoint::new(|_| Say::error(400, "No.")), &client, &[]), &["Stopped after 0 of 120"]);
    assert_has(scribe(&Endpoint::new(move |asked| record(&asked.text)), &client, &[]), &["Read 120 messages"]);
    assert_eq!(client.all_events(), [160, 120, 80, 40, 0].map(|first| format!("From {first}.")));
    client.save.run(&["export", "1", "--format", "json", "--out", "world.json"]);
    client.save.run(&["import", "world.json", "--world", "Harbour", "--rename", "Copy"]);
    assert_has(
        String::from_utf8(hanging.command(&client.save, &["scribe", "Copy", "--dry-run"]).output().unwrap().stdout)
            .unwrap(),
        &["0 messages"],
    );
}

#[test]
fn it_writes_a_recap_again_when_an_event_changes_and_never_anothers() {
    let mut client = inn();
    let endpoint =
        Endpoint::new(|asked| Say::Text(format!("A chapter\n{}", asked.text.split("<events>").nth(1).unwrap())));
    let happen = |client: &mut Client, word: &str| {
        client.write(json!({"events": Value::from_iter((0..30).map(|number| json!({"summary": format!("{word} {number}.")}))), "gmSummary": "Hush."}));
    };
    happen(&mut client, "Old");
    client.ask("create_checkpoint", json!({"title": "Mine", "playerRecap": "Old 3.", "gmNotes": "Hush plans."}));
    happen(&mut client, "New");
    scribe(&endpoint, &client, &[]);
    let recaps = |client: &mut Client| column(&client.ask("list_checkpoints", json!({}))["checkpoints"], "playerRecap");
    assert_has(&recaps(&mut client)[0], &["New 0.", "New 29."]);
    for query in ["Old 3.", "New 7."] {
        let events = client.ask("get_recent_events", json!({"limit": 100}))["events"].take();
        let id = &events.as_array().unwrap().iter().find(|event| event["summary"] == query).unwrap()["id"];
        client.apply(json!([{"action": "update", "eventId": id, "secret": true}]));
    }
    assert_lacks(recaps(&mut client), &["New 7."]);
    scribe(&endpoint, &client, &[]);
    let now = recaps(&mut client);
    assert_has(&now[0], &["New 6.", "New 8."]);
    assert_lacks(&now[0], &["New 7.", "Old", "Hush"]);
    assert_eq!((&now[1], endpoint.asked("prose").len()), (&json!("Old 3."), 2));
}
