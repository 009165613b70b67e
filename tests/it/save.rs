//! The save: its place, several processes on it, and its size.

use std::fs;

use crate::support::*;

#[test]
fn the_place_comes_from_the_flag_the_variable_the_folder_or_the_user() {
    let save = Save::new();
    let home = save.scratch().canonicalize().unwrap();
    let used = |arguments: &[&str], variable: &str| {
        let output = save
            .command(arguments)
            .env("RPG_WORLDSTATE_DB", variable)
            .env("HOME", &home)
            .env_remove("XDG_DATA_HOME")
            .output()
            .unwrap();
        assert!(output.status.success() && output.stdout.is_empty());
        String::from_utf8(output.stderr).unwrap().replace(home.to_str().unwrap(), "HOME").replace('\\', "/")
    };
    assert_has(used(&["--db", "flag"], "variable"), &["rpg-worldstate is using", "/flag\n"]);
    assert_has(used(&["dist/index.js"], "new.sqlite"), &["ignoring the argument dist/index.js", "/new.save\n"]);
    assert_has(used(&["--db", "flag/save.redb"], ""), &["/flag\n"]);
    if cfg!(target_os = "linux") {
        assert_eq!(used(&[], "~/deep/er"), "rpg-worldstate is using HOME/deep/er\n");
        assert_has(used(&[], " "), &["HOME/.local/share/rpg-worldstate/rpg-worldstate.save"]);
        fs::create_dir(home.join("rpg-worldstate.save")).unwrap();
        assert_has(used(&[], ""), &["HOME/rpg-worldstate.save"]);
    }
    save.put("file", "in the way");
    assert_has(save.fail(&["--db", "file/save"]), &["--db", "RPG_WORLDSTATE_DB"]);
}

/// Runs `disturb` while another process writes, and checks that no acknowledged write is lost.
/// `disturb` returns its own.
fn beside_a_writer(save: &Save, disturb: impl FnOnce() -> Vec<String> + Send) {
    let mut steady = save.serve();
    let acknowledged = std::thread::scope(|scope| {
        let (other, mut own) = (scope.spawn(disturb), Vec::new());
        while !other.is_finished() {
            own.push(format!("steady {}", own.len()));
            steady.record(own.last().unwrap());
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        [own, other.join().unwrap()].concat()
    });
    let stored = save.serve().all_events();
    assert_eq!(acknowledged.iter().find(|summary| !stored.contains(summary)), None);
    assert_has(save.run(&["check"]), &["is sound"]);
}

#[test]
fn killing_a_writer_loses_nothing_that_it_acknowledged() {
    let save = world().save.clone();
    beside_a_writer(&save, || {
        let mut acknowledged = Vec::new();
        for round in 0..10 {
            let mut doomed = save.serve();
            let begin = |number| {
                doomed.begin("tools/call", json!({"name": "apply_world_changes", "arguments": {"worldId": 1, "summary": format!("doomed {round} {number}")}}))
            };
            let ids: Vec<u64> = (0..30).map(begin).collect();
            for _ in 0..=round {
                let reply = doomed.receive();
                answer(&reply["result"]).unwrap();
                acknowledged.push(format!("doomed {round} {}", ids.iter().position(|&id| reply["id"] == id).unwrap()));
            }
            doomed.process.kill().unwrap();
        }
        acknowledged
    });
}

#[test]
fn backup_and_compact_are_safe_beside_a_writer() {
    let save = furnished().save.clone();
    beside_a_writer(&save, || {
        for round in 0..3 {
            let copy = format!("copy {round}");
            save.run(&["backup", &copy]);
            assert_has(save.run(&["check", "--db", &copy]), &["World 1: 0 faults", "is sound"]);
            save.run(&["compact"]);
        }
        Vec::new()
    });
    assert_has(save.fail(&["backup", "copy 0"]), &["already holds a save"]);
}

#[test]
fn processes_that_start_at_once_share_one_new_save() {
    let save = Save::new();
    std::thread::scope(|scope| {
        for number in 0..4 {
            let save = &save;
            scope.spawn(move || save.serve().call("create_world", json!({"name": format!("World {number}")})));
        }
    });
    assert_eq!(save.serve().call("list_worlds", json!({})).as_array().unwrap().len(), 4);
}

#[test]
fn compact_erases_a_deleted_world() {
    let mut client = furnished();
    client.apply(
        (0..300)
            .map(|number| create("note", &format!("hush {number}"), json!({"description": "hush ".repeat(number)})))
            .collect(),
    );
    client.names(json!({"query": "hush"}));
    client.call("create_world", json!({"name": "Survivor"}));
    client.ask("delete_world", json!({"confirmation": "DELETE: Harbour"}));
    client.save.run(&["compact"]);
    assert_lacks(client.save.all_bytes("save").to_lowercase(), &["hush", "hsuh", "harbour"]);
    assert_eq!(column(&client.call("list_worlds", json!({})), "name"), json!(["Survivor"]));
}

/// A limit on file size fails writes as a full disk does.
#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_refuses_the_write_and_the_server_recovers() {
    use std::process::Command;
    let save = world().save.clone();
    let mut shell = Command::new("sh");
    shell.args(["-c", "trap '' XFSZ; exec \"$0\" --db \"$1\"", env!("CARGO_BIN_EXE_rpg-worldstate")]).arg(&save.path);
    let mut client = Client::spawn(&save, shell).initialized(json!({}));
    let pid = client.process.id().to_string();
    let limit = |bytes: &str| {
        assert!(Command::new("prlimit").args(["--pid", &pid, &format!("--fsize={bytes}:")]).status().unwrap().success())
    };
    limit(&fs::metadata(save.file()).unwrap().len().to_string());
    let write = json!({"worldId": 1, "summary": "x".repeat(90_000)});
    let (stored, refusal) =
        (0..100).find_map(|count| Some((count, client.attempt("apply_world_changes", write.clone()).err()?))).unwrap();
    assert_has(refusal, &["save.redb", "make room"]);
    assert_eq!(client.all_events().len(), stored);
    limit("unlimited");
    client.call("apply_world_changes", write);
    assert_eq!(client.all_events().len(), stored + 1);
}

#[cfg(unix)]
#[test]
fn compact_follows_a_link_and_leaves_other_files_alone() {
    let mut real = world();
    let linked = Save::new();
    linked.put("save/index/mine.md", "Chapter one");
    std::os::unix::fs::symlink(real.save.file(), linked.file()).unwrap();
    linked.run(&["compact"]);
    linked.serve().record("After");
    assert_has(real.ask("get_recent_events", json!({})), &["After"]);
    assert_eq!(linked.get("save/index/mine.md"), "Chapter one");
}

fn journal_bytes(save: &Save) -> usize {
    let report = save.run(&["check"]);
    report.split(" bytes of journal").next().unwrap().rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn a_turn_costs_what_it_changed() {
    let mut client = world();
    let description: String = (0..900).map(|number| format!("Scar number {number} has its own story. ")).collect();
    client.apply(json!([create("character", "Mara", json!({"description": description}))]));
    client.ask("create_checkpoint", json!({"title": "Start", "playerRecap": "Whole."}));
    let turn = |number: usize| {
        let change = update("Mara", json!({"attributes": [{"name": "hp", "add": 1}], "append": "Another cut."}));
        json!({"changes": [change], "requestId": number.to_string()})
    };
    let first = client.ask("apply_world_changes", turn(0));
    for number in 1..100 {
        client.ask("apply_world_changes", turn(number));
    }
    client.ask("rewind_world", json!({"steps": 50}));
    let before = journal_bytes(&client.save);
    assert!(before < 100 * 200, "{before}");
    assert_eq!(client.ask("apply_world_changes", turn(0)), first);

    client.ask("fork_world", json!({"name": "Then", "checkpointId": 1}));
    assert_eq!(journal_bytes(&client.save), before);
    // Each of the 100 stored answers has the description too.
    client.save.run(&["compact"]);
    assert!(fs::metadata(client.save.file()).unwrap().len() < 500_000);
}
