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
        let definition = redb::TableDefinition::<(u64, u8, u64, u8, &[u8], u64), ()>::new("index");
        let mut index = transaction.open_table(definition).unwrap();
        index.remove((1, 8, 0, 0, &b"mara"[..], 4)).unwrap().unwrap();
        index.insert((1, 8, 0, 0, &b"ghost"[..], 999), ()).unwrap();
        let definition = redb::TableDefinition::<(u64, u8, u64, u8), u64>::new("counts");
        transaction.open_table(definition).unwrap().insert((1, 5, 0, 0), 3).unwrap();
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
fn a_file_with_sound_pages_but_no_ledger_is_left_as_it_is_and_can_be_restored_over() {
    let save = furnished().save.clone();
    save.run(&["backup", "copy"]);
    save.set_header("index version", 0);
    let transaction = save.database().begin_write().unwrap();
    assert!(transaction.delete_table(redb::TableDefinition::<(), &[u8]>::new("ledger")).unwrap());
    transaction.commit().unwrap();
    let bytes = save.bytes();
    for arguments in [&[][..], &["worlds"], &["check"], &["compact"]] {
        assert_has(save.fail(arguments), &["save.redb", "damaged", "ledger"]);
        assert!(save.bytes() == bytes, "{arguments:?} changed the file");
    }
    save.run(&["restore", "copy"]);
    assert_eq!(save.serve().entity("Mara")["id"], 4);
}
