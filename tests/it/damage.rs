//! Files that are damaged, or overwritten under a server.

use std::fs;

use rand::prelude::*;

use crate::support::*;

#[test]
fn a_bad_file_is_named_and_left_as_it_is() {
    let save = furnished().save.clone();
    let sound = fs::read(save.file()).unwrap();
    drop(redb::Database::create(save.scratch().join("other.redb")).unwrap());
    let foreign = fs::read(save.scratch().join("other.redb")).unwrap();
    let scribbled: Vec<u8> =
        sound.iter().enumerate().map(|(at, &byte)| if at > 4_096 { byte.wrapping_add(1) } else { byte }).collect();
    for (fault, bytes) in [
        ("empty", Vec::new()),
        ("text", b"not a save".repeat(999)),
        ("foreign", foreign),
        ("cut", sound[..sound.len() / 2].into()),
        ("stub", sound[..100].into()),
        ("scribbled", scribbled),
    ] {
        fs::write(save.file(), &bytes).unwrap();
        for arguments in [&[][..], &["check"]] {
            assert_has(save.fail(arguments), &["save.redb", "backup"]);
        }
        assert!(fs::read(save.file()).unwrap() == bytes, "the {fault} file was changed");
    }
}

/// Returns how the save took the flip.
fn flip(save: &Save, sound: &[u8], at: usize, bit: u8) -> &'static str {
    let mut bytes = sound.to_vec();
    bytes[at] ^= 1 << bit;
    fs::write(save.file(), &bytes).unwrap();
    let run = |arguments: &[&str]| {
        let output = save.command(arguments).output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(!complaint.contains("panicked"), "byte {at}, bit {bit}: {complaint}");
        if !output.status.success() {
            assert_has(format!("byte {at}, bit {bit}: {complaint}"), &["save.redb is damaged"]);
            assert!(save.bytes() == bytes, "byte {at}, bit {bit}: {arguments:?} changed the file");
        }
        output.status.success()
    };
    let (passes_check, takes_a_write) = (run(&["check"]), run(&["import", "note.md"]));
    assert!(takes_a_write || !passes_check, "byte {at}, bit {bit}: it passed the check");
    if !takes_a_write {
        return "refused";
    }
    assert!(run(&["check"]) && run(&["export", "1", "--out", "read.json", "--force"]), "byte {at}, bit {bit}");
    assert_eq!(save.get("read.json"), save.get("sound.json"), "byte {at}, bit {bit}");
    if passes_check { "harmless" } else { "repaired" }
}

/// `FLIPS=5000 cargo test --release flipped -- --nocapture` is the long sweep.
#[test]
fn a_flipped_bit_is_refused_repaired_or_harmless() {
    let flips: usize = std::env::var("FLIPS").map_or(60, |flips| flips.parse().unwrap());
    let (mut rng, mut outcomes) = (StdRng::seed_from_u64(1), std::collections::BTreeMap::<&str, usize>::new());
    for is_compacted in [true, false] {
        let save = furnished().save.clone();
        if is_compacted {
            save.run(&["compact"]);
        }
        save.put("note.md", "# A note");
        save.run(&["export", "1", "--out", "sound.json"]);
        let sound = save.bytes();
        let used: Vec<usize> = (0..sound.len()).filter(|&at| sound[at] != 0).collect();
        for round in 0..flips / 2 {
            // redb's header is small, and everything hangs on it.
            let at = if round % 5 == 0 { rng.random_range(8..320) } else { *used.choose(&mut rng).unwrap() };
            *outcomes.entry(flip(&save, &sound, at, rng.random_range(0..8))).or_default() += 1;
        }
    }
    println!("{outcomes:?}");
    assert!(outcomes["refused"] > 0 && outcomes["harmless"] > 0);
}

#[test]
fn damage_to_the_record_of_free_pages_is_found_and_repaired() {
    let save = furnished().save.clone();
    save.run(&["compact"]);
    save.put("note.md", "# A note");
    save.run(&["export", "1", "--out", "sound.json"]);
    let sound = save.bytes();
    let places = memchr::memmem::find_iter(&sound, "allocator_state");
    let outcomes: Vec<&str> = places.map(|at| flip(&save, &sound, at, 0)).collect();
    assert!(outcomes.contains(&"repaired") && !outcomes.contains(&"refused"), "{outcomes:?}");
}

#[test]
fn a_backup_copied_over_an_open_save_is_noticed() {
    // With some number of writes, the copy has the very commit number that the server knows.
    for writes in 0..7 {
        let mut client = world();
        let save = client.save.clone();
        let mut reader = save.serve_with(&["--player"]);
        client.record("Kept");
        save.run(&["backup", "copy"]);
        for _ in 0..writes {
            client.record("Discarded");
        }
        assert_eq!(reader.all_events().len(), 1 + writes);
        fs::write(save.file(), fs::read(save.scratch().join("copy/save.redb")).unwrap()).unwrap();
        if writes % 2 == 0 {
            assert_eq!(reader.all_events(), ["Kept"]);
        }
        client.record("After");
        assert_eq!(reader.all_events(), ["After", "Kept"]);
        assert_eq!(client.ask("get_recent_events", json!({"query": "discarded"}))["events"], json!([]));
        drop(client);
        assert_has(save.run(&["check"]), &["is sound"]);
    }
}

#[test]
fn a_server_that_closes_does_not_write_into_a_copy_made_over_its_save() {
    for writes in 2..6 {
        let mut client = world();
        let save = client.save.clone();
        save.run(&["backup", "copy"]);
        (0..writes).for_each(|_| drop(client.record("Discarded")));
        fs::write(save.file(), fs::read(save.scratch().join("copy/save.redb")).unwrap()).unwrap();
        drop(client);
        assert_has(save.run(&["check"]), &["is sound"]);
        assert_eq!(save.serve().all_events(), [""; 0]);
    }
}

#[test]
fn check_names_what_is_wrong_with_an_index_and_a_new_version_rebuilds_it() {
    let save = furnished().save.clone();
    let mut client = save.serve();
    client.apply((0..200).map(|number| create("item", &format!("Lamp {number}"), json!({}))).collect());
    drop(client);
    let transaction = save.database().begin_write().unwrap();
    {
        fn sealed<K: redb::Key>(key: &K::SelfType<'_>, value: &[u8]) -> Vec<u8> {
            [value, &crc32fast::hash(&[K::as_bytes(key).as_ref(), value].concat()).to_le_bytes()].concat()
        }
        type Entry = (u64, u8, u64, u8, &'static [u8], u64);
        let mut index = transaction.open_table(redb::TableDefinition::<Entry, &[u8]>::new("index")).unwrap();
        index.remove((1, 8, 0, 0, &b"mara"[..], 4)).unwrap().unwrap();
        let ghost = (1, 8, 0, 0, &b"ghost"[..], 999);
        index.insert(ghost, &*sealed::<Entry>(&ghost, &[])).unwrap();
        type Count = (u64, u8, u64, u8);
        let mut counts = transaction.open_table(redb::TableDefinition::<Count, &[u8]>::new("counts")).unwrap();
        counts.insert((1, 5, 0, 0), &*sealed::<Count>(&(1, 5, 0, 0), &[3])).unwrap();
    }
    transaction.commit().unwrap();
    let report = save.command(&["check"]).output().unwrap();
    let faults = ["Entity 4 is missing from the Named index", "1 index entries belong to no record", "counts differ"];
    assert_has(String::from_utf8_lossy(&report.stdout), &faults);
    assert!(!report.status.success());

    save.set_header("index version", 0);
    assert_has(save.run(&["check"]), &["is sound"]);
    assert_eq!(save.serve().entity("Mara")["id"], 4);
}

#[test]
fn a_file_with_sound_pages_but_no_register_is_left_as_it_is_and_can_be_restored_over() {
    let save = furnished().save.clone();
    save.run(&["backup", "copy"]);
    save.set_header("index version", 0);
    let transaction = save.database().begin_write().unwrap();
    assert!(transaction.delete_table(redb::TableDefinition::<(u64, u64), &[u8]>::new("register")).unwrap());
    transaction.commit().unwrap();
    let bytes = save.bytes();
    for arguments in [&[][..], &["worlds"], &["check"], &["compact"]] {
        assert_has(save.fail(arguments), &["save.redb", "damaged", "register"]);
        assert!(save.bytes() == bytes, "{arguments:?} changed the file");
    }
    save.run(&["restore", "copy"]);
    assert_eq!(save.serve().entity("Mara")["id"], 4);
}

/// Flips a bit in place, under the servers that have the file open.
fn flip_in_place(save: &Save, at: usize, bit: u8) {
    use std::io::{Seek, SeekFrom, Write};
    let byte = save.bytes()[at] ^ 1 << bit;
    let mut file = fs::File::options().write(true).open(save.file()).unwrap();
    file.seek(SeekFrom::Start(at as u64)).unwrap();
    file.write_all(&[byte]).unwrap();
}

/// A server that has read nothing since another wrote, and so has no page in its cache.
fn two_servers() -> (Client, Client) {
    let mut writer = furnished();
    let reader = writer.save.serve();
    writer.apply(json!([update("Osric", json!({"description": "He owes 100 crowns."}))]));
    (writer, reader)
}

#[test]
fn a_running_server_that_meets_damage_refuses_the_call_and_further_writes() {
    let (writer, mut client) = two_servers();
    let save = client.save.clone();
    save.run(&["backup", "copy"]);
    drop(writer);
    for at in memchr::memmem::find_iter(&save.bytes(), "100 crowns") {
        flip_in_place(&save, at, 3);
    }
    assert_has(client.refusal("get_entity", json!({"ref": "Osric"})), &["is damaged", "rpg-worldstate restore"]);
    assert_has(client.refusal("apply_world_changes", json!({"summary": "Rain."})), &["is damaged"]);
    save.run(&["restore", "copy"]);
    client.record("Rain.");
    assert_eq!(client.entity("Osric")["description"], "He owes 100 crowns.");
}

#[test]
fn a_bit_that_flips_under_a_running_server_never_changes_an_answer() {
    let flips: usize = std::env::var("FLIPS").map_or(150, |flips| flips.parse().unwrap());
    let mut rng = StdRng::seed_from_u64(2);
    let (mut writer, mut reader) = two_servers();
    writer.call("create_world", json!({"name": "Elsewhere"}));
    let answers = |client: &mut Client| {
        let pages = (1..=9).map(|id| ("get_entity", json!({"ref": id})));
        let lists =
            ["search_entities", "get_recent_events", "get_world_overview", "get_history"].map(|tool| (tool, json!({})));
        pages.chain(lists).map(|(tool, arguments)| client.attempt(tool, in_world(arguments))).collect::<Vec<_>>()
    };
    let sound = answers(&mut reader);
    let mut refused = 0;
    let mut made = 0;
    // Few bytes are in use, so it may take more flips to hit one.
    while made < flips || refused == 0 && made < 10 * flips {
        made += 1;
        // Another's write makes the reader go back to the file.
        writer.call("update_world", json!({"worldId": 2, "summary": rng.random::<u8>()}));
        let bytes = writer.save.bytes();
        let at = (4_096..bytes.len()).filter(|&at| bytes[at] != 0).choose(&mut rng).unwrap();
        let bit = rng.random_range(0..8);
        flip_in_place(&writer.save, at, bit);
        let changed: Vec<_> =
            answers(&mut reader).into_iter().zip(&sound).filter(|(now, before)| now != *before).collect();
        for (now, before) in &changed {
            assert!(
                now.as_ref().is_err_and(|refusal| refusal.contains("is damaged")),
                "byte {at}: {now:?}, not {before:?}"
            );
        }
        refused += usize::from(!changed.is_empty());
        flip_in_place(&writer.save, at, bit);
        assert_eq!(answers(&mut reader), sound);
    }
    println!("{refused} of {made} were refused");
    assert!(refused > 0);
}
