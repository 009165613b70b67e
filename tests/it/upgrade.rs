//! A save of each released format opens, whole. A released fixture is never written again.

use std::fs;
use std::process::Stdio;

use crate::support::oauth::{Hosted, PUBLIC};
use crate::support::pages::view;
use crate::support::seats::listen;
use crate::support::*;

/// Every key of `old` is in `new`, with the same value.
#[track_caller]
fn assert_still_has(new: &Value, old: &Value, path: &str) {
    match (new, old) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(key, old)| assert_still_has(&new[key], old, &format!("{path}.{key}")));
        }
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            new.iter().zip(old).for_each(|(new, old)| assert_still_has(new, old, &format!("{path}[]")));
        }
        _ => assert_eq!(new, old, "{path}"),
    }
}

fn contents(save: &Save) -> Value {
    let mut client = save.serve();
    let mut seen = json!({"history": client.ask("get_history", json!({"ref": "Mara"})), "roll": client.ask("roll_d20", json!({}))});
    for world in ["1", "2"] {
        save.run(&["export", world, "--out", world, "--force"]);
        seen[world] = serde_json::from_str(&save.get(world)).unwrap();
    }
    seen
}

fn recorded(name: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture(name)).unwrap()).unwrap()
}

fn assert_whole(save: &Save) {
    assert_has(save.run(&["check"]), &["is sound"]);
    assert_still_has(&contents(save), &recorded("format-1.json"), "");
}

/// The fixture has every kind of record, an abandoned line, receipts, an import's triggers and a summary.
#[test]
fn format_1_opens_whole() {
    let save = Save::of_fixture("format-1.redb");
    assert_whole(&save);
    assert!(fs::read(save.path.join("save.format-1.redb")).unwrap() == fs::read(fixture("format-1.redb")).unwrap());

    let mut client = save.serve();
    assert_eq!(client.ask("rewind_world", json!({"steps": 1, "requestId": "undo"}))["previousRevision"], 6);
    client.ask("rewind_world", json!({"revision": 6}));
    assert_eq!(client.names(json!({"query": "abandoned"})), json!(["Mara"]));
    assert_eq!(client.ask("rewind_world", json!({"checkpointId": 1}))["revision"], 3);
    assert_has(
        client.call("recall", json!({"worldId": 2, "text": "the wharf"})),
        &["\"name\":\"Port\",\"why\":\"mentioned\""],
    );
    assert_eq!(client.apply(json!([create("note", "New", json!({}))]))["results"][0]["id"], 19);
    client.ask("rewind_world", json!({"revision": 1}));
    assert_eq!(client.names(json!({"includeSecrets": true})), json!([]));
}

#[test]
fn a_request_from_format_1_is_still_recognised() {
    let mut client = Save::of_fixture("format-1.redb").serve();
    let again = client.ask("apply_world_changes", first_batch());
    assert_eq!((&again["revision"], &again["results"][3]["gmNotes"]), (&json!(2), &json!("hush: the queen")));
    let other = merged(first_batch(), json!({"summary": "The bell was silent."}));
    assert_has(client.refusal("apply_world_changes", other), &["already used with other content"]);
    assert_has(client.refusal("rewind_world", json!({"steps": 2, "requestId": "undo"})), &["already used"]);
}

#[test]
fn an_upgrade_survives_a_kill_at_any_moment() {
    let start = std::time::Instant::now();
    Save::of_fixture("format-1.redb").run(&["worlds"]);
    let whole_run = start.elapsed();
    for twelfth in 0..12 {
        let save = Save::of_fixture("format-1.redb");
        let mut doomed = save.command(&["worlds"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_run * twelfth / 12);
        doomed.kill().unwrap();
        doomed.wait().unwrap();
        assert_whole(&save);
        assert_eq!(save.names_in("save"), ["save.format-1.redb", "save.redb"]);
    }
}

#[test]
fn processes_that_start_at_once_upgrade_once() {
    let save = Save::of_fixture("format-1.redb");
    std::thread::scope(|scope| {
        for number in 0..4 {
            let save = &save;
            scope.spawn(move || save.serve().call("create_world", json!({"name": format!("World {number}")})));
        }
    });
    assert_eq!(save.serve().call("list_worlds", json!({})).as_array().unwrap().len(), 6);
    assert_eq!(save.names_in("save").iter().filter(|name| name.starts_with("save.")).count(), 2);
}

#[test]
fn a_newer_save_is_refused_untouched_also_by_a_running_server() {
    let mut client = world();
    let save = client.save.clone();
    save.set_header("rpg-worldstate format", 99);
    assert_has(client.refusal("apply_world_changes", json!({"summary": "Late"})), &["format 99, from a newer"]);
    assert_has(client.refusal("recall", json!({})), &["newer"]);
    drop(client);
    save.set_header("rpg-worldstate format", 99);
    let bytes = save.bytes();
    for arguments in [&[][..], &["worlds"], &["compact"], &["demo"]] {
        assert_has(save.fail(arguments), &["format 99, from a newer"]);
    }
    assert!(save.bytes() == bytes);
}

const SOURCES: [(&str, &str); 3] = [
    ("NPCs/Hob.md", "Sells rope.\n\n## The Secret Garden\nRoses."),
    (
        "book.json",
        r#"{"entries": {"0": {"comment": "Port", "content": "Tar.", "key": ["wharf", "/quays?/"], "keysecondary": ["tide"], "selective": true}}}"#,
    ),
    (
        "chat.jsonl",
        "{\"name\": \"Ada\", \"is_user\": true, \"mes\": \"I row.\"}\n{\"name\": \"Narrator\", \"is_user\": false, \"mes\": \"Fog.\"}",
    ),
];

fn in_the_ledger() -> Value {
    json!({"changes": [update("Mara", json!({"status": "wet"}))], "summary": "Rain.", "requestId": "last"})
}

#[test]
#[ignore = "writes the current format's fixture, if that is not there"]
fn make_the_fixture() {
    let mut client = furnished();
    let save = client.save.clone();
    client.apply(json!([update("Mara", json!({"status": "abandoned"}))]));
    client.ask("rewind_world", json!({"steps": 1, "requestId": "undo"}));
    client.ask("update_world", json!({"calendar": {"months": [{"name": "Thaw", "days": 30}]}}));
    let bounded = json!({"attributes": [{"name": "luck", "value": 2, "min": 0, "max": 3}], "timers": {"rent": "2h"}});
    let changes = [update("Mara", bounded), off_stage("Osric", json!({"status": "dead", "tell": ["@Mara"]}))];
    client.write(json!({"changes": changes, "now": "day 2 08:00", "gmSummary": "A splash."}));
    let (invite, server) = (save.invite(&["--as", "Mara", "--label", "Jo"]), listen(&save, "http", &PUBLIC));
    server.tool(&invite, "roll_dice", json!({"notation": "1d20", "reason": "to swim", "against": 10})).unwrap();
    for token in ["master-token", "player-token", &invite] {
        Hosted::register(&server).connect(token);
    }
    view(&save, &[]).form("desk/entities/4", "Save").with(&[("role", "host")]).save();
    drop(imported(&save, &SOURCES, &["--skip", "Drafts"]));
    // The last write stays in the ledger, with a row of each sort.
    client.ask("apply_world_changes", in_the_ledger());
    let seen = merged(contents(&save), json!({"invite": invite}));
    save.run(&["backup", "copy"]);
    let mut file = fs::File::create_new(fixture("format-2.redb")).unwrap();
    std::io::copy(&mut fs::File::open(save.scratch().join("copy/save.redb")).unwrap(), &mut file).unwrap();
    fs::write(fixture("format-2.json"), format!("{seen:#}\n")).unwrap();
}

#[test]
fn format_2_opens_whole() {
    let (save, recorded) = (Save::of_fixture("format-2.redb"), recorded("format-2.json"));
    assert_has(save.run(&["check"]), &["is sound"]);
    assert_still_has(&merged(contents(&save), json!({"invite": recorded["invite"]})), &recorded, "");

    let server = listen(&save, "http", &PUBLIC);
    let hosted = Hosted::register(&server);
    assert_has(hosted.sees(&hosted.connect(recorded["invite"].as_str().unwrap())), &["Hush Spy"]);
    assert_has(view(&save, &[]).read("entities/4"), &["by the desk"]);
    let mut client = imported(&save, &[("NPCs/Hob.md", "Sells nets."), ("Drafts/Eel.md", "No.")], &["--into", "2"]);
    assert_eq!(client.names(json!({"worldId": 2, "query": "nets"})), json!(["Hob"]));
    assert_eq!(client.names(json!({"worldId": 2, "name": "Eel"})), json!([]));
    assert_has(client.ask("rewind_world", json!({"steps": 1, "requestId": "undo"})), &["previousRevision"]);
    let events = client.all_events();
    client.ask("apply_world_changes", in_the_ledger());
    assert_eq!(client.all_events(), events);
    assert_eq!(client.entity("Mara")["role"], "host");
    client.ask("rewind_world", json!({"revision": 1}));
    assert_has(save.run(&["check"]), &["is sound"]);
}
