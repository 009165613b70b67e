//! Recall by meaning, and the model's life.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

use crate::support::*;

fn with_events() -> Client {
    let mut client = world();
    client.save.install_tiny_model();
    for summary in ["Her daughter ran off.", "Osric rots in prison.", "Bernd leaves."] {
        client.record(summary);
    }
    client
}

fn best(client: &mut Client, text: &str) -> Value {
    client.ask("recall", json!({"text": text}))["events"][0]["summary"].clone()
}

fn wait_for(client: &mut Client, text: &str, summary: &str) {
    let is_found = |_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        best(client, text) == summary
    };
    assert!((0..600).any(is_found), "{text} never found {summary}");
}

fn vectors(save: &Save) -> std::path::PathBuf {
    let name = save.names_in("save/index").into_iter().find(|name| name.ends_with(".bin"));
    save.path.join("index").join(name.unwrap())
}

#[test]
fn the_model_reads_the_end_of_a_long_message_and_all_of_a_passage() {
    // The model reads 64 tokens at once, and each word is one.
    let (mut client, long) = (with_events(), "coin ".repeat(64) + "wyrm ".repeat(60).trim_end());
    client.record(&long);
    wait_for(&mut client, &("kid ".repeat(70) + &"jail ".repeat(64)), "Osric rots in prison.");
    wait_for(&mut client, "dragons?", &long);
}

#[test]
fn a_running_server_takes_up_a_model_and_follows_every_change() {
    let mut client = with_events();
    wait_for(&mut client, "Who is in jail?", "Osric rots in prison.");
    assert_eq!(client.ask("get_recent_events", json!({"query": "jail"}))["events"], json!([]));
    assert_eq!(best(&mut client, "I sit down"), Value::Null);
    client.apply(json!([{"action": "update", "eventId": 2, "summary": "A wyrm wakes."}]));
    wait_for(&mut client, "Any dragons?", "A wyrm wakes.");
    std::fs::remove_dir_all(client.save.path.join("index")).unwrap();
    wait_for(&mut client, "Who quit?", "Bernd leaves.");
    client.save.run(&["embeddings", "remove"]);
    assert_eq!([best(&mut client, "Who quit?"), best(&mut client, "Bernd")], [Value::Null, json!("Bernd leaves.")]);
    assert_eq!(client.save.names_in("models"), [""; 0]);
}

#[test]
fn a_text_is_embedded_once_and_compact_forgets_the_unused() {
    let save = with_events().save.clone();
    let off = || {
        Client::spawn(&save, {
            let mut command = save.command(&[]);
            command.env("RPG_WORLDSTATE_EMBEDDINGS", "off");
            command
        })
        .initialized(json!({}))
    };
    off().apply(json!([create("character", "Mara", json!({"description": "A child.", "gmNotes": "The queen."}))]));
    assert_has(save.run(&["embeddings", "build"]), &["Harbour", "5 of 5 texts"]);
    let size = || std::fs::metadata(vectors(&save)).unwrap().len();
    let (built, mut client) = (size(), off());
    assert_eq!(best(&mut client, "Who quit?"), Value::Null);
    client.apply(json!([update("Mara", json!({"attributes": {"hp": 3}}))]));
    client.ask("fork_world", json!({"name": "Fork"}));
    assert_eq!(save.run(&["embeddings", "status"]).matches("100%").count(), 2);
    client.call("delete_world", json!({"worldId": 2, "confirmation": "DELETE: Fork"}));
    client.apply(json!([delete("Mara")]));
    save.run(&["compact"]);
    assert!(size() < built);
    assert_eq!(best(&mut save.serve(), "Who quit?"), "Bernd leaves.");
}

#[test]
fn a_long_text_is_shown_at_the_part_that_was_meant() {
    let mut client = with_events();
    let filler = "The road goes on and on. ".repeat(200);
    client.apply(json!([create(
        "note",
        "Lore",
        json!({"description": format!("{filler}A wyrm. {}", &filler[..250])})
    )]));
    client.save.run(&["embeddings", "build"]);
    let description =
        client.ask("recall", json!({"text": "dragon", "maxTokens": 700}))["entities"][0]["description"].take();
    assert_has(description, &["A wyrm."]);
}

#[test]
fn a_damaged_model_is_named_and_words_still_work() {
    let save = with_events().save.clone();
    save.run(&["embeddings", "build"]);
    let folder = save.names_in("models").into_iter().find(|name| name.contains("-model-")).unwrap();
    save.put(&format!("models/{folder}/model.safetensors"), "oops");
    for command in ["status", "build"] {
        assert_has(save.fail(&["embeddings", command]), &["damaged", "model.safetensors"]);
    }
    assert_eq!(best(&mut save.serve(), "prison"), "Osric rots in prison.");
}

#[test]
fn a_model_that_cannot_work_is_refused_and_the_earlier_one_stays() {
    let save = Save::new();
    assert_has(save.run(&["embeddings", "status"]), &["No model"]);
    save.install_tiny_model();
    let (before, config) = (save.names_in("models"), save.get("tiny/config.json"));
    let edits = [
        ("\"bert\"", "\"gpt2\"", "unsupported"),
        ("heads\":2", "heads\":0", "heads"),
        ("layers\":1", "layers\":2", "no tensor"),
        ("{", "", "JSON"),
    ];
    for (from, to, cause) in edits {
        save.put("tiny/config.json", config.replace(from, to));
        assert_has(save.fail(&["embeddings", "install", "tiny"]), &[cause]);
    }
    assert_has(save.fail(&["embeddings", "install", "./nowhere"]), &["neither"]);
    assert_eq!(save.names_in("models"), before);
}

/// Serves the tiny model under any name, as a hub or as a SOCKS proxy before one. Some names have a fault.
fn hub() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            std::thread::spawn(move || serve_file(stream));
        }
    });
    address
}

fn serve_file(mut stream: TcpStream) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream.try_clone()?);
    if reader.fill_buf()?.starts_with(&[5]) {
        for answer in [&[5, 0][..], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]] {
            let asked = reader.fill_buf()?.len();
            reader.consume(asked);
            stream.write_all(answer)?;
        }
    }
    let head = reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    let file = tiny_model::files().into_iter().find(|(name, _)| head.contains(&format!("/main/{name} ")));
    let from = head.split_once("range: bytes=").map(|(_, rest)| rest.split('-').next().unwrap().parse().unwrap());
    let (status, body) = match (file, from.filter(|_| !head.contains("cut/off"))) {
        _ if head.contains("gated/") && !head.contains("Bearer hf_key") => (403, Vec::new()),
        (None, _) => (404, Vec::new()),
        (Some((_, content)), Some(from)) => (206, content[from..].to_vec()),
        (Some((_, content)), None) => (200, content),
    };
    let breaks =
        status == 200 && head.contains("safetensors") && ["cut/", "stalls/"].iter().any(|own| head.contains(own));
    write!(stream, "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len())?;
    stream.write_all(if breaks { &body[..100] } else { &body })?;
    if breaks && head.contains("stalls/") {
        std::io::copy(&mut stream, &mut std::io::sink())?;
    }
    Ok(())
}

/// Whether it worked, and what it said.
fn download(save: &Save, model: &[&str], variables: &[(&str, &str)]) -> (bool, String) {
    let mut command = save.command(&[&["embeddings", "install"], model].concat());
    command.env_remove("HF_TOKEN").env("HF_ENDPOINT", format!("http://{}", hub())).envs(variables.iter().copied());
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_download_goes_on_after_a_break_or_a_stall() {
    let save = Save::new();
    for model in ["cut/once", "stalls/once"] {
        assert!(download(&save, &[model], &[("HF_HUB_DOWNLOAD_TIMEOUT", "1")]).0, "{model}");
    }
}

#[test]
fn a_download_follows_the_hubs_variables_and_a_socks_proxy() {
    let save = Save::new();
    assert_has(download(&save, &["gated/model"], &[]).1, &["403", "HF_TOKEN"]);
    assert_has(download(&save, &["some/model"], &[("HF_HUB_OFFLINE", "1")]).1, &["HF_HUB_OFFLINE is set"]);
    assert!(download(&save, &["gated/model"], &[("HF_TOKEN", "hf_key")]).0);
    let proxied = [("HF_ENDPOINT", "http://hub.invalid"), ("ALL_PROXY", &*format!("socks5h://{}", hub()))];
    assert!(download(&save, &["some/model"], &proxied).0);
}

#[test]
fn a_download_is_whole_or_leaves_nothing() {
    let save = Save::new();
    let install = |model: &[&str]| download(&save, model, &[]);
    for (model, cause) in [(&["cut/off"][..], "model.safetensors"), (&[], "known hashes")] {
        let (installed, said) = install(model);
        assert!(!installed && said.lines().last().unwrap().contains(cause), "{said}");
        assert_eq!(save.names_in("models"), ["rpg-worldstate.lock"]);
    }
    assert_has(install(&["some/model"]).1, &["model.safetensors: 100%"]);
    assert_has(save.run(&["embeddings", "status"]), &["some/model is installed"]);
}

#[test]
#[ignore = "downloads the default model"]
fn the_default_model_agrees_with_the_reference() {
    let mut client = world();
    client.save.run(&["embeddings", "install"]);
    let reference: Value = std::fs::read_to_string(fixture("reference-vectors.json")).unwrap().parse().unwrap();
    for case in reference.as_array().unwrap() {
        client.save.put("text", case["text"].as_str().unwrap());
        let mut command = client.save.command(&["embeddings", "vectors"]);
        command
            .args((case["role"] == "query").then_some("--query"))
            .stdin(std::fs::File::open(client.save.scratch().join("text")).unwrap());
        let ours: Vec<f64> = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
        let cosine: f64 = ours
            .iter()
            .zip(case["vector"].as_array().unwrap())
            .map(|(ours, theirs)| ours * theirs.as_f64().unwrap())
            .sum();
        println!("{cosine:.4} {:.40}", case["text"].as_str().unwrap());
        assert!(cosine > 0.995, "{cosine}: {}", case["text"]);
    }

    let cases = [
        ("Who has a kid?", "Mara's daughter ran away from home."),
        ("Who is in jail?", "Osric was thrown into prison."),
        ("Who quit?", "Bernd leaves the party for good."),
    ];
    cases.iter().for_each(|(_, event)| drop(client.record(event)));
    client.save.run(&["embeddings", "build"]);
    cases.into_iter().for_each(|(question, event)| assert_eq!(best(&mut client, question), event));
    for idle_or_foreign in ["I sit down.", "Wer sitzt denn nun im Kerker?", "谁在监狱里？"] {
        assert_eq!(best(&mut client, idle_or_foreign), Value::Null, "{idle_or_foreign}");
    }
}
