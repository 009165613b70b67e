//! `demo`, `config`, and the conventions of a command line.

use crate::support::*;

#[test]
fn the_demo_spoils_nothing_and_can_run_twice() {
    let save = Save::new();
    for name in ["\"The Lantern Ferry\"", "\"The Lantern Ferry 2\""] {
        let output = save.run(&["demo"]);
        assert_has(&output, &[name, "Wren had 6 hp, and now has 9", "config claude-desktop", " view"]);
        let (master, player) = output.split_once("3. A player").unwrap();
        assert_has(master, &["A key is baked"]);
        assert_has(player, &["Still warm", "< [\"Pim told Wren that a heron", "< [\"Pim slipped", "< []"]);
        assert_lacks(player, &["A key"]);
        assert_lacks(&output, &["chapel", "Chapel", "Anselm", "buyer", "lantern", "knew what it meant"]);
    }
    assert_eq!(save.run(&["worlds"]).matches("Lantern Ferry").count(), 2);
    assert_lacks(save.serve().ask("recall", json!({"text": "honey cake"})), &["cake"]);
}

#[test]
fn each_configuration_starts_a_server_on_this_save() {
    let save = Save::named("a \"quoted\" save".replace('"', if cfg!(windows) { "'" } else { "\"" }).as_str())
        .serve()
        .with_world()
        .save
        .clone();
    for (client, key) in [
        ("claude-desktop", "mcpServers"),
        ("claude-code", "mcpServers"),
        ("cursor", "mcpServers"),
        ("vscode", "servers"),
        ("oterm", "mcpServers"),
    ] {
        let configuration: Value = serde_json::from_str(&save.run(&["config", client])).unwrap();
        let entry = &configuration[key]["rpg-worldstate"];
        let mut command = std::process::Command::new(entry["command"].as_str().unwrap());
        command.env("RPG_WORLDSTATE_DB", entry["env"]["RPG_WORLDSTATE_DB"].as_str().unwrap());
        assert_eq!(
            Client::spawn(&save, command).initialized(json!({})).call("list_worlds", json!({}))[0]["name"],
            "Harbour"
        );
    }
    let codex: toml_edit::DocumentMut = save.run(&["config", "codex", "--player"]).parse().unwrap();
    let entry = &codex["mcp_servers"]["rpg-worldstate"];
    assert_eq!(
        [entry["args"][0].as_str(), entry["env"]["RPG_WORLDSTATE_DB"].as_str()],
        [Some("--player"), save.path.to_str()]
    );
    assert_has(save.fail(&["config", "emacs"]), &["claude-desktop"]);
}

#[test]
fn help_version_and_exit_codes_follow_convention() {
    let save = Save::new();
    assert_has(save.run(&["--help"]), &["Usage:", "import", "--player"]);
    assert_eq!(save.run(&["--version"]), concat!("rpg-worldstate ", env!("CARGO_PKG_VERSION"), "\n"));
    let code = |arguments: &[&str]| save.command(arguments).output().unwrap().status.code();
    assert_eq!([code(&["--nonsense"]), code(&["check"])], [Some(2), Some(1)]);
    assert!(!save.path.exists());
}

#[test]
fn writing_a_configuration_keeps_all_else_and_a_copy() {
    let save = Save::new();
    let old = "\u{feff}{\r\n  // mine\r\n  \"servers\": {\"other\": {}, \"rpg-worldstate\": {\"command\": \"node\", \"args\": [\"--player\"], \"env\": {\"A\": \"b\"}},},\r\n}\r\n";
    save.put(".vscode/mcp.json", old);
    for _ in 0..2 {
        save.run(&["config", "vscode", "--write"]);
    }
    assert_has(
        save.get(".vscode/mcp.json"),
        &["// mine\r\n", "[\"--player\"]", "\"other\": {}", "\"A\": \"b\"", "RPG_WORLDSTATE_DB"],
    );
    assert_lacks(save.get(".vscode/mcp.json"), &["\"node\""]);
    assert_eq!(save.names_in(".vscode"), ["mcp.json", "mcp.json.1.bak"]);
    assert_eq!(save.get(".vscode/mcp.json.1.bak"), old);

    save.put("codex/config.toml", "# mine\nmodel = 'a'\n\n[mcp_servers.other]\ncommand = 'b'\n[mcp_servers.rpg-worldstate]\n# old\ncommand = 'c' # too\n");
    let mut codex = save.command(&["config", "codex", "--write"]);
    assert!(codex.env("CODEX_HOME", "codex").output().unwrap().status.success());
    assert_has(
        save.get("codex/config.toml"),
        &["# mine\nmodel = 'a'", "command = 'b'", "# old", "# too", "[mcp_servers.rpg-worldstate.env]"],
    );

    save.run(&["config", "claude-code", "--write"]);
    assert_eq!(save.get(".mcp.json"), save.run(&["config", "claude-code"]));
    for broken in ["{\"mcpServers\": ", "{\"mcpServers\": []}", r#"{"mcpServers": {"rpg-worldstate": {"url": "a"}}}"#] {
        save.put(".mcp.json", broken);
        assert_has(save.fail(&["config", "claude-code", "--write"]), &[".mcp.json", "left as it is"]);
        assert_eq!(save.get(".mcp.json"), broken);
    }
}

#[test]
fn writing_a_configuration_again_keeps_its_save_unless_another_is_given() {
    let save = Save::new();
    for (client, file) in [("claude-code", ".mcp.json"), ("codex", "codex/config.toml")] {
        let write = |more: &[&str]| {
            let mut command = save.command(&[&["config", client, "--write"], more].concat());
            assert!(
                command.env_remove("RPG_WORLDSTATE_DB").env("CODEX_HOME", "codex").output().unwrap().status.success()
            );
            save.get(file)
        };
        write(&["--db", "first.save"]);
        assert_has(write(&[]), &["first.save"]);
        assert_has(write(&["--db", "second.save"]), &["second.save"]);
    }
}

#[cfg(unix)]
#[test]
fn a_configuration_goes_where_its_client_looks() {
    let save = Save::new();
    let mut oterm = save.command(&["config", "oterm", "--write"]);
    assert!(
        oterm
            .env_remove("OTERM_DATA_DIR")
            .env("XDG_DATA_HOME", save.scratch().join("data"))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_has(save.get("data/oterm/config.json"), &["mcpServers"]);
    let advice = save.command(&["config", "claude-desktop"]).output().unwrap().stderr;
    assert!(advice.starts_with(b"Run this with --write"));
}
