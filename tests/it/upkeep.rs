//! Snapshots, `restore`, and the commands that must leave a save as it is.

use std::fs;
use std::time::{Duration, SystemTime};

use crate::support::*;

/// Makes a closed save, and each of its snapshots, a few days older.
fn let_days_pass(save: &Save) {
    let earlier = SystemTime::now() - Duration::from_secs(3 * 24 * 3_600);
    fs::File::options().write(true).open(save.file()).unwrap().set_modified(earlier).unwrap();
    for name in save.names_in("save/snapshots") {
        let (year, rest) = name.split_at(4);
        let path = |name: &str| save.path.join("snapshots").join(name);
        fs::rename(path(&name), path(&format!("{}{rest}", year.parse::<u32>().unwrap() - 1))).unwrap();
    }
}

fn play_an_evening(save: &Save, summary: &str) {
    let_days_pass(save);
    let mut client = save.serve();
    client.record(summary);
    client.record("Good night");
}

fn without_snapshots() -> Save {
    let save = Save::new();
    let mut command = save.command(&[]);
    command.env("RPG_WORLDSTATE_SNAPSHOTS", "0");
    drop(Client::spawn(&save, command).initialized(json!({})).with_world());
    save
}

#[test]
fn a_days_first_write_takes_a_snapshot_and_three_are_kept() {
    let save = world().save.clone();
    let first = save.names_in("save/snapshots");
    save.serve().record("The first day");
    assert_eq!((first.len(), save.names_in("save/snapshots")), (1, first.clone()));
    let_days_pass(&save);
    save.serve().all_events();
    assert_eq!(save.names_in("save/snapshots").len(), 1);
    for evening in 1..=4 {
        play_an_evening(&save, &format!("Evening {evening}"));
        save.serve().record("One more thing");
        assert_eq!(save.names_in("save/snapshots").len(), (evening + 1).min(3));
    }
    assert_has(save.run(&["restore"]), &["World 1, \"Harbour\", is restored up to 20"]);
    assert_eq!(save.serve().all_events()[2], "Evening 3");
}

#[test]
fn a_save_that_is_damaged_on_its_first_day_can_be_restored() {
    let save = furnished().save.clone();
    save.put("save/save.redb", "scribble");
    save.run(&["restore"]);
    assert_eq!(save.serve().entity("Mara")["id"], 4);
}

#[test]
fn the_variable_says_how_many_snapshots_and_a_failed_one_stops_no_write() {
    let save = without_snapshots();
    let import_with = |kept: &str, name: &str| {
        let_days_pass(&save);
        save.put("note.md", "# A note");
        save.command(&["import", "note.md", "--world", name]).env("RPG_WORLDSTATE_SNAPSHOTS", kept).output().unwrap()
    };
    assert_has(String::from_utf8_lossy(&import_with("many", "A").stderr), &["RPG_WORLDSTATE_SNAPSHOTS", "many"]);
    assert!(import_with("0", "B").status.success());
    assert_eq!(save.names_in("save"), ["save.redb"]);

    save.put("save/snapshots", "in the way");
    let output = import_with("", "C");
    assert!(output.status.success());
    assert_has(String::from_utf8_lossy(&output.stderr), &["no snapshot was taken"]);
    fs::remove_file(save.path.join("snapshots")).unwrap();
    assert!(import_with("1", "D").status.success() && import_with("1", "E").status.success());
    assert_eq!(save.names_in("save/snapshots").len(), 1);
}

#[test]
fn restore_works_under_a_running_server_and_can_be_taken_back() {
    let mut client = furnished();
    let save = client.save.clone();
    save.run(&["backup", "copy"]);
    let later = client.apply(json!([create("note", "Regret", json!({}))]));
    assert_eq!(client.names(json!({"query": "regret"})), json!(["Regret"]));

    let report = save.run(&["restore", "copy"]);
    assert_eq!(client.names(json!({"query": "regret"})), json!([]));
    let next = client.apply(json!([create("note", "Relief", json!({}))]));
    assert!(next["results"][0]["id"].as_u64() > later["results"][0]["id"].as_u64());
    assert!(next["revision"].as_u64() > later["revision"].as_u64());
    client.ask("rewind_world", json!({"checkpointId": 1}));
    assert_has(save.run(&["check"]), &["is sound"]);

    let kept = report.split("kept as ").nth(1).unwrap().split(". Restore").next().unwrap();
    save.run(&["restore", kept]);
    assert_eq!(client.names(json!({"kind": "note", "active": true})), json!(["Regret"]));
}

#[test]
fn restore_verifies_first_and_replaces_even_an_unreadable_file() {
    let save = without_snapshots();
    assert_has(save.fail(&["restore"]), &["no sound snapshot"]);
    assert_has(save.fail(&["restore", "nowhere"]), &["no save at nowhere"]);
    assert_has(save.fail(&["restore", "save"]), &["the save itself"]);
    ["One", "Two", "Three"].into_iter().for_each(|summary| play_an_evening(&save, summary));
    let newest = format!("save/snapshots/{}", save.names_in("save/snapshots")[2]);
    save.put(&newest, &fs::read(save.scratch().join(&newest)).unwrap()[..9_000]);
    let bytes = save.bytes();
    assert_has(save.fail(&["restore", &newest]), &["damaged", "Nothing was restored"]);
    assert!(save.bytes() == bytes);

    save.put("save/save.redb", "scribble");
    save.run(&["restore"]);
    assert_eq!(save.serve().all_events(), ["Good night", "One"]);
    let kept = save.names_in("save").into_iter().find(|name| name.starts_with("save.replaced-")).unwrap();
    assert_eq!(save.get(&format!("save/{kept}")), "scribble");
}

#[test]
fn a_backup_of_format_1_is_restored_and_stays_as_it_is() {
    let (old, save) = (Save::of_fixture("format-1.redb"), Save::new());
    let bytes = old.bytes();
    assert_has(save.run(&["restore", old.path.to_str().unwrap()]), &["Harbour", "Kopie für Zoë"]);
    assert!(old.bytes() == bytes);
    assert_eq!(save.serve().entity("Mara")["id"], 4);
}

#[test]
fn compact_rewrites_just_the_copies_that_hold_a_deleted_world() {
    let save = Save::of_fixture("format-1.redb");
    save.run(&["worlds"]);
    play_an_evening(&save, "Before");
    save.serve().call("create_world", json!({"name": "Doomed", "description": "ephemeral"}));
    play_an_evening(&save, "During");
    save.run(&["backup", "copy"]);
    save.run(&["restore", "copy"]);
    assert_lacks(save.run(&["compact"]), &["Rewrote"]);

    save.serve().call("delete_world", json!({"worldId": 3, "confirmation": "DELETE: Doomed"}));
    play_an_evening(&save, "After");
    let names = || [save.names_in("save"), save.names_in("save/snapshots")];
    let before = names();
    assert_eq!(save.run(&["compact"]).matches("Rewrote").count(), 3);
    assert_eq!(names(), before);
    assert_lacks(save.all_bytes("save"), &["ephemeral"]);

    save.serve().call("delete_world", json!({"worldId": 2, "confirmation": "DELETE: Kopie für Zoë"}));
    save.run(&["compact"]);
    assert_lacks(save.all_bytes("save"), &["Kopie"]);
}

#[test]
fn compact_keeps_the_only_copy_of_another_worlds_last_session() {
    let mut client = world();
    let save = client.save.clone();
    client.call("create_world", json!({"name": "Doomed", "description": "ephemeral"}));
    save.run(&["backup", "copy"]);
    client.record("The last session.");
    save.run(&["restore", "copy"]);
    client.call("delete_world", json!({"worldId": 2, "confirmation": "DELETE: Doomed"}));
    save.run(&["compact"]);
    assert_lacks(save.all_bytes("save"), &["ephemeral"]);

    let kept = save.names_in("save").into_iter().find(|name| name.starts_with("save.replaced-")).unwrap();
    save.run(&["restore", &format!("save/{kept}")]);
    assert_eq!(client.all_events(), ["The last session."]);
}

const READING_COMMANDS: [&[&str]; 4] =
    [&["worlds"], &["check"], &["export", "1", "--out", "out/world.json"], &["backup", "out/copy"]];

#[test]
fn reading_commands_change_no_byte_and_make_no_save() {
    let (save, missing) = (furnished().save.clone(), Save::new());
    let before = save.all_bytes("save");
    for arguments in READING_COMMANDS {
        save.run(arguments);
        assert_has(missing.fail(arguments), &["There is no save"]);
    }
    assert!(save.all_bytes("save") == before);

    let viewer = web::Listener::start(missing.command(&["view", "--player"]), true);
    assert_has(viewer.request("GET /", &[], "").body, &["There are none yet"]);
    assert!(!missing.path.exists());
    missing.serve().with_world();
    assert_has(viewer.request("GET /", &[], "").body, &["Harbour"]);
}

#[test]
fn the_drafts_of_killed_commands_are_removed() {
    let save = world().save.clone();
    let leave_drafts = |folder: &str| {
        ["rpg-worldstate-draft-abc123", ".save.redb-draft-abc123"]
            .map(|name| save.put(&format!("{folder}/{name}"), "hush"))
    };
    leave_drafts("copy");
    save.run(&["backup", "copy"]);
    assert_eq!(save.names_in("copy"), ["save.redb"]);
    for arguments in [&[][..], &["compact"]] {
        leave_drafts("save");
        leave_drafts("save/snapshots");
        save.run(arguments);
        assert_lacks(save.all_bytes("save"), &["hush"]);
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::*;

    const NOBODY: u32 = 65_534;

    fn is_root(save: &Save) -> bool {
        fs::metadata(save.scratch()).unwrap().uid() == 0
    }

    fn set_mode(path: &std::path::Path, mode: u32) {
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn reading_commands_work_on_a_write_protected_save_even_after_a_kill() {
        for is_killed in [false, true] {
            let mut client = furnished();
            let save = client.save.clone();
            if is_killed {
                client.process.kill().unwrap();
            }
            drop(client);
            // Root may write anything, and another user may not reach the build's folder.
            let program = save.scratch().join("program");
            assert!(
                Command::new("cp").arg(env!("CARGO_BIN_EXE_rpg-worldstate")).arg(&program).status().unwrap().success()
            );
            for (path, mode) in [(save.scratch(), 0o777), (&save.file(), 0o444), (&save.path, 0o555)] {
                set_mode(path, mode);
            }
            let bytes = save.bytes();
            for arguments in READING_COMMANDS {
                let mut command = Command::new(&program);
                if is_root(&save) {
                    command.uid(NOBODY);
                }
                let output =
                    command.args(arguments).args(["--db", "save"]).current_dir(save.scratch()).output().unwrap();
                assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
            }
            assert!(save.bytes() == bytes);
            assert_has(save.run(&["worlds", "--db", "out/copy"]), &["Harbour"]);
            set_mode(&save.path, 0o755);
        }
    }

    #[test]
    fn whatever_is_made_in_a_save_has_its_owner_and_permissions() {
        let save = Save::of_fixture("format-1.redb");
        if is_root(&save) {
            [&save.path, &save.file()].iter().for_each(|path| chown(path, Some(NOBODY), Some(NOBODY)).unwrap());
        }
        set_mode(&save.file(), 0o640);
        let owner = fs::metadata(save.file()).unwrap().uid();
        save.run(&["compact"]);
        play_an_evening(&save, "Rain");
        save.run(&["restore"]);
        save.serve().names(json!({"query": "inn"}));
        let entries: Vec<_> = walkdir::WalkDir::new(&save.path).into_iter().map(Result::unwrap).collect();
        assert_eq!(entries.len(), 8);
        for entry in entries {
            let metadata = fs::metadata(entry.path()).unwrap();
            assert!(metadata.uid() == owner && (metadata.is_dir() || metadata.mode() & 0o777 == 0o640), "{entry:?}");
        }
    }

    #[test]
    fn an_interrupted_backup_leaves_no_draft() {
        let save = world().save.clone();
        let database = save.database();
        let _lock = database.begin_write().unwrap();
        let mut backup = save.command(&["backup", "copy"]).stderr(Stdio::null()).spawn().unwrap();
        while save.names_in("copy").is_empty() && backup.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(5));
        }
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", backup.id())]).status().unwrap().success());
        assert_eq!(backup.wait().unwrap().code(), Some(1));
        assert_eq!(save.names_in("copy"), [""; 0]);
    }
}
