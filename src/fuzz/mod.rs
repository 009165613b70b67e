//! What must hold for any input to the parsers that we wrote. Only built for tests and `cargo fuzz`.

use std::path::Path;

use clap::{Args, FromArgMatches};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::base::error::Result;
use crate::campaign::{Campaign, IfMissing, Memory};
use crate::dice::{Chance, Throw};
use crate::exchange::{self, Import, Request};
use crate::mcp::{Context, tools};
use crate::model::{Advance, Calendar, Clock, Flags, Moment, Viewer};
use crate::play::adventure::Settings;

#[derive(Clone, Copy)]
pub struct Parser {
    pub name: &'static str,
    pub check: fn(&[u8]),
}

pub const PARSERS: [Parser; 13] = [
    Parser { name: "dice", check: notation },
    Parser { name: "time", check: time },
    Parser { name: "table", check: table },
    Parser { name: "arguments", check: arguments },
    Parser { name: "query", check: query },
    Parser { name: "vault", check: vault },
    Parser { name: "json", check: |bytes| file("file", bytes) },
    Parser { name: "png", check: |bytes| file("file", &[b"\x89PNG", bytes].concat()) },
    Parser { name: "sqlite", check: |bytes| file("file", &[b"SQLite format 3\0", bytes].concat()) },
    Parser { name: "sheet", check: |bytes| file("npcs.csv", bytes) },
    Parser { name: "zip", check: |bytes| file("file.zip", bytes) },
    Parser { name: "yaml", check: |bytes| file("file.yml", bytes) },
    Parser { name: "prose", check: prose },
];

thread_local! {
    static SAVE: (Context, TempDir) = {
        let directory = tempfile::tempdir().unwrap();
        let defaults = Settings::augment_args(clap::Command::new("fuzz")).get_matches_from(["fuzz"]);
        let campaign = Campaign::new(directory.path(), IfMissing::Create, 0);
        (Context::new(campaign, Settings::from_arg_matches(&defaults).unwrap(), crate::mcp::Listing::All), directory)
    };
}

/// A refusal is a fine answer to bad input. A storage failure is not.
fn unless_refused<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| assert!(error.is_refusal(), "{error}")).ok()
}

fn call(tool: &str, arguments: Value) -> Option<Value> {
    let tool = tools::ALL.iter().find(|entry| entry.about.name == tool)?;
    let answer = SAVE.with(|(context, _)| unless_refused(tool.run(context, arguments)))?;
    Some(serde_json::from_str(&answer.json).unwrap())
}

/// Puts world 1 in the state of the demo's first write.
fn reset() {
    if call("rewind_world", json!({"worldId": 1, "revision": 2})).is_none() {
        let mut demo: Value = serde_json::from_str(include_str!("../cli/demo.json")).unwrap();
        demo["setup"][0]["arguments"]["worldId"] = 1.into();
        call("create_world", json!({"name": "Fuzz"})).unwrap();
        call("apply_world_changes", demo["setup"][0]["arguments"].take()).unwrap();
    }
}

fn notation(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (notation, against) =
        text.split_once('\n').map_or((&*text, None), |(notation, against)| (notation, Some(against)));
    let Some(throw) = unless_refused(Throw::new(notation, "", against)) else { return };
    assert!(throw.warnings().len() <= 5);
    let roll = throw.roll(&mut Chance::derived(&[0; 32], "fuzz", 0));
    assert!(
        unless_refused(roll)
            .is_none_or(|roll| roll.dice.len() <= 1_000 && roll.total.is_some_and(|total| total.abs() < 1 << 53))
    );
}

/// A duration or a moment, and on further lines a calendar. Whatever moment comes of it reads back.
fn time(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (given, calendar) = text.split_once('\n').unwrap_or((&text, ""));
    let calendar = serde_json::from_str(calendar).ok().and_then(|written| unless_refused(Calendar::new(written, None)));
    let clock = Clock { now: Some(Moment::from_seconds(1 << 24)), calendar };
    let later = Advance::parse(given, |_| Ok(3)).and_then(|advance| clock.after(advance));
    for moment in [later, clock.read(given)].into_iter().filter_map(unless_refused) {
        assert_eq!(clock.read(&clock.show(moment)), Ok(moment));
    }
}

/// A table that may link to itself as "Fuzz".
fn table(bytes: &[u8]) {
    reset();
    let note =
        json!({"action": "create", "kind": "note", "name": "Fuzz", "description": String::from_utf8_lossy(bytes)});
    if call("apply_world_changes", json!({"worldId": 1, "changes": [note]})).is_some() {
        for table in ["@Fuzz", "@Fuzz#A"] {
            let rolled = call("roll_dice", json!({"worldId": 1, "table": table}));
            assert!(rolled.is_none_or(|rolled| rolled["result"].as_str().unwrap().chars().count() <= 10_000));
        }
    }
}

/// A tool's name, a space, and its arguments.
fn arguments(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let Some((tool, Ok(arguments))) = text.split_once(' ').map(|(tool, json)| (tool, serde_json::from_str(json)))
    else {
        return;
    };
    // These would change which worlds there are, and `reset` could not undo it.
    if !["create_world", "delete_world", "fork_world"].contains(&tool) {
        reset();
        call(tool, arguments);
        SAVE.with(|(context, _)| assert_sound(&context.campaign));
    }
}

/// A stored text is found by its second half, and `recall` of it keeps to its budget.
fn query(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let part = &text[text.floor_char_boundary(text.len() / 2)..];
    reset();
    let note = json!({"action": "create", "kind": "note", "name": "Fuzz", "description": text});
    if call("apply_world_changes", json!({"worldId": 1, "changes": [note]})).is_some() {
        let found = call("search_entities", json!({"worldId": 1, "query": part, "name": "Fuzz"}));
        assert!(found.is_none_or(|found| found[0]["name"] == "Fuzz"), "{part:?} does not find {text:?}");
        let recalled = call("recall", json!({"worldId": 1, "text": text, "maxTokens": 200}));
        assert!(recalled.is_none_or(|recalled| recalled.to_string().len() <= 600));
    }
}

/// Up to four notes, with a form feed between them.
fn vault(bytes: &[u8]) {
    let directory = tempfile::tempdir().unwrap();
    for (name, note) in ["A.md", "B.md", "Timeline.md", "D.md"].into_iter().zip(bytes.split(|&byte| byte == b'\x0c')) {
        std::fs::write(directory.path().join(name), note).unwrap();
    }
    store(directory.path());
}

fn file(name: &str, bytes: &[u8]) {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join(name), bytes).unwrap();
    store(&directory.path().join(name));
}

/// Whatever comes before it, a secret callout is not public.
fn prose(bytes: &[u8]) {
    let (directory, before) = (tempfile::tempdir().unwrap(), String::from_utf8_lossy(bytes).to_lowercase());
    let path = directory.path().join("note.md");
    std::fs::write(&path, format!("Open.\n\n{before}\n\n> [!secret]\n> HUSH\n")).unwrap();
    for (_, world) in unless_refused(read(&path, None)).into_iter().flat_map(|import| import.worlds) {
        assert!(world.entities.iter().all(|entity| entity.secret || !entity.description.contains("HUSH")));
    }
}

fn read(path: &Path, memory: Option<&Memory>) -> Result<Import> {
    exchange::read(&Request { paths: &[path.into()], flags: &Flags::default(), memory }, &mut |_| {})
}

/// Whatever reads must store with sound indexes, and add nothing when it is imported again.
fn store(path: &Path) {
    let Some(import) = unless_refused(read(path, None)) else { return };
    let directory = tempfile::tempdir().unwrap();
    let campaign = Campaign::new(directory.path(), IfMissing::Create, 0);
    if let Some(&[world]) = unless_refused(campaign.import(import.into_arrival())).as_deref() {
        let memory = campaign.read(world, &Viewer::GameMaster, |reader| reader.import_memory()).unwrap();
        if let Some(again) = unless_refused(read(path, Some(&memory))).filter(|_| !memory.paths.is_empty()) {
            let refreshed = campaign.import_into(world, again.into_refresh()).unwrap();
            assert_eq!((refreshed.added, refreshed.messages), (0, 0));
        }
    }
    assert_sound(&campaign);
}

fn assert_sound(campaign: &Campaign) {
    campaign.check().unwrap().iter().for_each(|world| assert_eq!(world.faults, [""; 0]));
}

/// `tests/seeds/<parser>/` has the starting inputs, and every input that once failed.
#[test]
fn every_seed_passes() {
    let seeds = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/seeds");
    for Parser { name, check } in PARSERS {
        std::fs::read_dir(seeds.join(name))
            .unwrap()
            .for_each(|seed| check(&std::fs::read(seed.unwrap().path()).unwrap()));
    }
}
