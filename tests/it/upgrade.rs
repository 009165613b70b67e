//! A save of each released format opens, whole. A released fixture is never written again.

use std::fs;
use std::process::Stdio;

use redb::{ReadableDatabase, ReadableTable};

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

fn assert_whole(save: &Save, format: &str) {
    assert_has(save.run(&["check"]), &["is sound"]);
    let mut recorded = recorded(&format!("{format}.json"));
    recorded.as_object_mut().unwrap().remove("invite");
    // An export has the version of the release that wrote it.
    for world in ["1", "2"] {
        recorded[world].as_object_mut().unwrap().remove("version");
        // A roll's sentence is made from its data, which is compared instead.
        for event in
            recorded[world]["events"].as_array_mut().unwrap().iter_mut().filter(|event| event["rolls"].is_array())
        {
            event.as_object_mut().unwrap().remove("summary");
        }
    }
    assert_still_has(&contents(save), &recorded, "");
}

/// The fixture has every kind of record, an abandoned line, receipts, an import's triggers and a summary.
#[test]
fn format_1_opens_whole() {
    let save = Save::of_fixture("format-1.redb");
    assert_whole(&save, "format-1");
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
fn a_request_from_format_1_is_recognised_by_its_id() {
    let mut client = Save::of_fixture("format-1.redb").serve();
    let again = client.ask("apply_world_changes", first_batch());
    assert_eq!((&again["revision"], &again["results"][3]["gmNotes"]), (&json!(2), &json!("hush: the queen")));
}

#[test]
fn an_upgrade_survives_a_kill_at_any_moment() {
    for format in ["format-1", "format-2"] {
        let file = format!("{format}.redb");
        let mut kills_in_the_middle = 0;
        for delay in [0, 0, 0, 1, 2, 4, 8, 16, 32, 64] {
            let save = Save::of_fixture(&file);
            let has_draft = || save.names_in("save").iter().any(|name| name.contains("draft"));
            let mut doomed = save.command(&["worlds"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            while !has_draft() && doomed.try_wait().unwrap().is_none() {}
            std::thread::sleep(std::time::Duration::from_millis(delay));
            doomed.kill().unwrap();
            doomed.wait().unwrap();
            kills_in_the_middle += usize::from(has_draft() && save.bytes() == fs::read(fixture(&file)).unwrap());

            assert_whole(&save, format);
            save.serve();
            assert_eq!(save.names_in("save"), [&format!("save.{file}"), "save.redb", "snapshots"]);
        }
        assert!(kills_in_the_middle > 0, "no kill met the upgrade of {format} half done");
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

fn last_write() -> Value {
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

    client.ask("apply_world_changes", last_write());
    let seen = merged(contents(&save), json!({"invite": invite}));
    save.run(&["backup", "copy"]);
    let mut file = fs::File::create_new(fixture("format-3.redb")).unwrap();
    std::io::copy(&mut fs::File::open(save.scratch().join("copy/save.redb")).unwrap(), &mut file).unwrap();
    fs::write(fixture("format-3.json"), format!("{seen:#}\n")).unwrap();
}

/// Its last write was still in format 2's ledger.
#[test]
fn format_2_opens_whole() {
    opens_whole("format-2");
}

#[test]
fn format_3_opens_whole() {
    opens_whole("format-3");
}

fn opens_whole(format: &str) {
    let save = Save::of_fixture(&format!("{format}.redb"));
    let old_bytes = save.bytes();
    let recorded = recorded(&format!("{format}.json"));
    assert_whole(&save, format);

    // Their tokens have expired since, so the rows themselves are compared, without their retired tokens and the checksum.
    let connections = redb::TableDefinition::<(u64, u64), &[u8]>::new("connections");
    let is_as_it_was = |row: &[u8]| memchr::memmem::find(&old_bytes, &row[..row.len() - 5]).is_some();
    let database = save.database();
    let rows = database.begin_read().unwrap().open_table(connections).unwrap();
    assert_eq!(rows.iter().unwrap().filter(|row| is_as_it_was(row.as_ref().unwrap().1.value())).count(), 3);
    drop(rows);
    drop(database);

    let server = listen(&save, "http", &PUBLIC);
    let hosted = Hosted::register(&server);
    assert_has(hosted.sees(&hosted.connect(recorded["invite"].as_str().unwrap())), &["Hush Spy"]);
    assert_has(view(&save, &[]).read("entities/4"), &["by the desk"]);
    let mut client = imported(&save, &[("NPCs/Hob.md", "Sells nets."), ("Drafts/Eel.md", "No.")], &["--into", "2"]);
    assert_eq!(client.names(json!({"worldId": 2, "query": "nets"})), json!(["Hob"]));
    assert_eq!(client.names(json!({"worldId": 2, "name": "Eel"})), json!([]));
    assert_has(client.ask("rewind_world", json!({"steps": 1, "requestId": "undo"})), &["previousRevision"]);
    let events = client.all_events();
    client.ask("apply_world_changes", last_write());
    assert_eq!(client.all_events(), events);
    assert_eq!(client.entity("Mara")["role"], "host");
    client.ask("rewind_world", json!({"revision": 1}));
    assert_has(save.run(&["check"]), &["is sound"]);
}
