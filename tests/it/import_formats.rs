//! Cards, books, sheets, archives and chat logs.

use std::io::Write;

use base64::Engine;

use crate::support::*;

#[test]
fn json_formats_keep_their_secrets_too() {
    let save = Save::new();
    save.put("book", r#"{"entries": [{"name": "A\nB", "content": "@@depth 4\nOpen \ud83d {{// hush}}"}, {"name": "C", "content": "hush", "secret": true}]}"#);
    save.put("graph", r#"{"type": "entity", "name": "D", "entityType": "Secret", "observations": ["hush"]}"#);
    save.run(&["import", "book"]);
    save.run(&["import", "graph"]);
    let mut client = save.serve();
    assert_eq!(column(&client.ask("search_entities", json!({})), "description"), json!(["Open \u{fffd}"]));
    assert_eq!(client.entity("A B")["gmNotes"], "hush");
    assert_eq!(client.names(json!({"worldId": 2})), json!([]));
}

#[test]
fn lorebook_keys_trigger_recall_without_being_names() {
    let save = Save::new();
    let entries = json!({
        "0": {"comment": "Eldwood", "content": "{{user}} fears it.", "key": ["forest", "/tree+/i", "/(?<=a)b/"], "keysecondary": null},
        "1": {"Comment": "", "Content": "No magic.", "Key": ["rules"], "Constant": true},
        "2": {"comment": "eldwood", "content": "Old.", "key": ["forest"], "disable": true, "constant": true},
        "3": {"comment": "Empty", "content": null},
    });
    save.put("book.txt", json!({"entries": entries}).to_string());
    assert_has(
        save.run(&["import", "book.txt"]),
        &["entry 0: the key /(?<=a)b/", "\"eldwood (2)\"", "entry 3: it has no content"],
    );
    let mut client = save.serve();
    let entities = client.ask("recall", json!({"text": "Into the forest"}))["entities"].take();
    assert_eq!(
        json!(["name", "why", "description"].map(|key| column(&entities, key))),
        json!([["Lore: rules", "Eldwood"], ["pinned", "mentioned"], ["No magic.", "the player fears it."]])
    );
    assert_has(client.ask("recall", json!({"text": "I like forests"})), &["Eldwood"]);
    assert_has(client.ask("recall", json!({"text": "Treeee!"})), &["Eldwood"]);
    assert_has(client.refuse_changes(json!([delete("forest")])), &["No entity"]);
    assert_eq!(client.names(json!({"active": false})), json!(["eldwood (2)"]));
}

#[test]
fn a_card_reads_from_json_and_from_png() {
    let book =
        json!({"entries": [{"name": "Glade", "content": "{{Char}} lives here.", "keys": ["glade"], "enabled": true}]});
    let card = json!({"spec": "chara_card_v3", "data": {"name": "Sylvië", "nickname": "Syl", "description": "A warden.", "personality": "calm", "scenario": null, "tags": ["elf"], "character_book": book}});
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, 1, 1);
    encoder.add_text_chunk("chara".into(), "b2xkZXI=".into()).unwrap();
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(&[0]).unwrap();
    writer
        .write_text_chunk(&png::text_metadata::TEXtChunk::new(
            "ccv3",
            base64::prelude::BASE64_STANDARD.encode(card.to_string()),
        ))
        .unwrap();
    writer.finish().unwrap();
    for bytes in [card.to_string().into_bytes(), png] {
        let save = Save::new();
        save.put("card", bytes);
        save.run(&["import", "card"]);
        let rows = save.serve().ask("search_entities", json!({}));
        assert_eq!(
            json!(["name", "description"].map(|key| column(&rows, key))),
            json!([["Sylvië", "Glade"], ["A warden.\n\nPersonality: calm", "Syl lives here."]])
        );
    }
}

pub const GRAPH: &str = r#"{"type":"_header"}
{"type":"relation","from":"Ilsa","to":"Quay","relationType":"works at"}

{"Type":"Entity","Name":"Ilsa","entity_type":"person","observations":["Rows."]}
{"type":"entity","name":"Quay","entityType":"place"}{"type":"entity","name":"Oar","entityType":"item"}
{"type":"entity","name":"ilsa","entityType":"person","observations":["Sings."]}
{"type":"relation","from":"Ilsa","to":"Gone","relationType":"misses"}
{"type":"entity","na"#;

#[test]
fn a_memory_graph_reports_each_line_that_it_skips() {
    let save = Save::new();
    save.put("memory.json", GRAPH);
    assert_has(
        save.run(&["import", "memory.json", "--public"]),
        &[
            "line 1: it is neither",
            "Merged: memory.json, line 6",
            "line 7: the relation \"misses\" needs \"Gone\"",
            "line 8: it is not valid JSON",
        ],
    );
    assert_eq!(save.serve().entity("Oar")["kind"], "item");
    let page = save.serve().page("Ilsa");
    assert_eq!(
        (&page["entity"]["kind"], &page["entity"]["description"], &page["links"][0]["to"]["name"]),
        (&json!("character"), &json!("Rows.\nSings."), &json!("Quay"))
    );
}

fn mentions(client: &mut Client, text: &str) -> Vec<String> {
    let rows = client.ask("recall", json!({"text": text}))["entities"].take();
    let mentioned = rows.as_array().into_iter().flatten().filter(|row| row["why"] == "mentioned");
    mentioned.map(|row| row["name"].as_str().unwrap().into()).collect()
}

#[test]
fn secondary_keys_and_decorators_are_conditions() {
    let entry = |name: &str, more: Value| {
        merged(json!({"name": name, "content": "Lore.", "keys": [name.replace('Q', "")]}), more)
    };
    let logic = |logic: u8| json!({"selective": true, "secondary_keys": ["rain", "night"], "extensions": {"selectiveLogic": logic}, "use_regex": true});
    let entries = [
        entry("Qany", logic(0)),
        entry("Qpart", logic(1)),
        entry("Qnone", logic(2)),
        entry("Qboth", logic(3)),
        entry("Qloose", json!({"selective": false, "secondary_keys": ["rain"]})),
        entry("Qbarred", json!({"content": "@@exclude_keys rain,snow\n@@depth 4\n<char> knows."})),
        entry(
            "Qwyrm",
            json!({"keys": ["drag(on|ons)\\b"], "use_regex": true, "constant": true, "selective": true, "secondary_keys": ["x"]}),
        ),
        entry("Qoff", json!({"content": "@@dont_activate\nLore."})),
        entry("Qon", json!({"content": "@@activate\n@@dont_activate\nLore."})),
    ];
    let save = Save::new();
    let book = json!({"spec": "lorebook_v3", "data": {"entries": entries}}).to_string();
    let mut client = imported(&save, &[("book.json", &book)], &[]);
    let keys = "any; part; none; both; loose; barred; off";
    let cases = [
        ("", "Qpart Qnone Qloose Qbarred"),
        ("rain", "Qany Qpart Qloose"),
        ("night rain dragons", "Qany Qboth Qloose Qwyrm"),
    ];
    for (more, expected) in cases {
        assert_eq!(mentions(&mut client, &format!("{keys}; {more}")).join(" "), expected);
    }
    assert_eq!(client.entity("Qbarred")["description"], "Narrator knows.");
    assert_eq!((&client.entity("Qon")["pinned"], &client.entity("Qwyrm")["pinned"]), (&json!(true), &Value::Null));
    for format in ["json", "markdown"] {
        save.run(&["export", "1", "--format", format, "--out", format]);
        let copy = Save::new();
        copy.run(&["import", save.scratch().join(format).to_str().unwrap()]);
        assert_eq!(mentions(&mut copy.serve(), "any; none; rain; a dragon"), ["Qany", "Qwyrm"]);
    }
}

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn any_mix_of_formats_becomes_one_world() {
    let page = |name: &str, level: i8, html: &str| json!({"name": name, "ownership": {"default": level}, "text": {"content": html}});
    let files = [
        ("v1.json", json!({"name": "Old", "description": "Open.", "personality": ""})),
        (
            "novel.lorebook",
            json!({"lorebookVersion": 5, "categories": [{"id": "c", "name": "Places"}], "entries": [{"displayName": "Gate", "text": "Open.", "keys": [], "category": "c"}]}),
        ),
        (
            "agnai.json",
            json!({"kind": "memory", "entries": [{"name": "Tide", "entry": "Open.", "keywords": ["tide"]}]}),
        ),
        (
            "risu.json",
            json!({"type": "risu", "data": [{"comment": "Moon", "content": "Open.", "key": "moon, night", "alwaysActive": true}]}),
        ),
        (
            "cards.json",
            json!([{"title": "Club", "value": "Open.", "keys": "club", "type": "weapon", "description": "hush"}]),
        ),
        (
            "journal.json",
            json!({"name": "Log", "ownership": {"default": 2}, "pages": [
            page("Quay", -1, "<p>Open. See @UUID[Actor.x]{Bram} &amp; run.</p><section class=\"secret\"><p>hush</p></section>"), page("Plan", 0, "hush")]}),
        ),
        (
            "actor.json",
            json!({"name": "Bram", "type": "npc", "ownership": {"default": 2}, "system": {
            "attributes": {"hp": {"value": 3, "max": 7}}, "details": {"biography": {"value": "<p>hush</p>", "public": "<p>Open.</p>"}}}}),
        ),
    ];
    let save = Save::new();
    files.iter().for_each(|(name, json)| save.put(&format!("books/{name}"), json.to_string()));
    let card = json!({"spec": "chara_card_v3", "data": {"name": "Syl", "description": "Open."}}).to_string();
    save.put("syl.charx", zipped(&[("card.json", card.as_bytes()), ("assets/x.txt", b"asset")]));
    let inner = zipped(&[
        ("Export-1/Städte/Köln.md", b"Open."),
        ("Export-1/../../evil.md", b"Open."),
        ("__MACOSX/._x.md", b"\0"),
    ]);
    save.put("notion.zip", zipped(&[("Export-1-Part-1.zip", &inner)]));
    save.run(&["import", "books", "syl.charx", "notion.zip", "--world", "Mix", "--public"]);
    let mut client = save.serve();
    let rows = client.ask("search_entities", json!({"query": "Open"}));
    assert_eq!(column(&rows, "name").as_array().unwrap().len(), 10, "{rows}");
    assert_eq!(client.names(json!({"kind": "location"})), json!(["Gate", "Köln"]));
    assert_eq!(client.seen("Quay")["description"], "Open. See [[Bram]] & run.");
    assert_eq!(client.seen("Bram")["bounds"], json!({"hp": {"max": 7}}));
    assert_lacks(players_export(&save), &["hush", "asset", "Plan"]);
    assert_eq!(client.names(json!({"query": "hush", "includeSecrets": true})).as_array().unwrap().len(), 4);
}

#[test]
fn an_archive_has_limits_and_known_formats_are_refused_by_name() {
    let save = Save::new();
    let mut bomb = zipped(&[("a.md", &[b'x'; 100_000])]);
    let sizes: Vec<usize> = (0..bomb.len() - 4).filter(|&at| bomb[at..at + 4] == 100_000_u32.to_le_bytes()).collect();
    for (size, cause) in [(2_u32 << 30, "1 GiB"), (10, "a.md")] {
        sizes.iter().for_each(|&at| bomb[at..at + 4].copy_from_slice(&size.to_le_bytes()));
        save.put("bomb.zip", &bomb);
        assert_has(save.fail(&["import", "bomb.zip"]), &[cause]);
    }
    // Each is within the limit. Had the first been unpacked, the refusal would name it.
    let mut pair = zipped(&[("a.md", &[b'x'; 100_000]), ("b.md", &[b'x'; 100_000])]);
    for at in memchr::memmem::find_iter(&pair.clone(), &100_000_u32.to_le_bytes()) {
        pair[at..at + 4].copy_from_slice(&(600_u32 << 20).to_le_bytes());
    }
    save.put("pair.zip", pair);
    assert_has(save.fail(&["import", "pair.zip"]), &["pair.zip: It is over the limit"]);
    for (inside, name) in
        [("word/document.xml", "Word document"), ("xl/workbook.xml", "Excel workbook"), ("Page.html", "HTML page")]
    {
        save.put("file", zipped(&[(inside, b"<x/>")]));
        assert_has(save.fail(&["import", "file"]), &[name]);
    }
    assert!(!save.path.exists());
}

#[test]
fn a_sheet_reads_alike_however_it_was_saved() {
    let clean = "Name,Location,Description,GM Notes,Hidden,hp\nBjörn,Quay,\"Rows,\nand sings\",hush,no,7\nVex,Crypt,hush,,yes,\n";
    let with = |separator: &str| clean.replace("Rows,", "Rows\0").replace(',', separator).replace('\0', ",");
    let utf16 = |text: String| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let files = [
        ("npcs.csv", clean.as_bytes().to_vec()),
        ("npcs.csv", format!("sep=;\r\n{}", with(";")).into()),
        (
            "NPCS.TSV",
            with("\t")
                .replacen("Name\tLocation\tDescription\tGM Notes", "NAME\tLOCATION\tdescription\tgm_notes", 1)
                .into(),
        ),
        ("npcs.txt", utf16(with("\t"))),
        ("npcs.csv", format!("```csv\n{clean}```\n").into()),
        ("npcs.csv", format!("{}Total,,,,,7\n", clean.replacen('\n', "\n,,,,-,(points)\n", 1)).into()),
        (
            "npcs.csv",
            format!("Our campaign,,,,,\nSaved today\n,,,,,\n{clean},,,,,\n").chars().map(|c| c as u8).collect(),
        ),
    ];
    for (name, bytes) in files {
        let save = Save::new();
        save.put(name, bytes);
        save.run(&["import", name, "--public"]);
        let rows = save.serve().ask("search_entities", json!({}));
        assert_eq!(
            json!(["name", "kind", "description", "location_name", "attributes"].map(|key| column(&rows, key))),
            json!([["Björn", "Quay"], ["character", "location"], ["Rows,\nand sings", ""], ["Quay", null], [{"hp": 7}, null]]),
            "{name}"
        );
        assert_eq!(save.serve().entity("Björn")["gmNotes"], "hush");
    }
}

pub fn tavern_chat(messages: &[&str]) -> String {
    let lines = messages.iter().map(|text| json!({"name": "Bram", "is_user": false, "mes": text}).to_string() + "\n");
    lines.fold("{\"chat_metadata\": {}}\n".into(), |log: String, line| log + &line)
}

pub fn chat_of(save: &Save) -> Value {
    column(&serde_json::from_str::<Value>(&players_export(save)).unwrap()["chat"], "text")
}

#[test]
fn a_chat_keeps_what_its_user_saw() {
    let node = |parent: &str, role: &str, text: &str| json!({"parent": parent, "message": {"author": {"role": role}, "content": {"content_type": "text", "parts": [text]}}});
    let mapping = json!({"s": node("", "system", "unseen"), "a": node("s", "user", "What is the *fare*?"), "t": node("a", "tool", "unseen"),
        "kept": node("t", "assistant", "A penny."), "old": node("a", "assistant", "unseen")});
    let chatgpt = json!([{"title": "Taxes", "mapping": {"a": node("", "user", "unseen")}}, {"title": "Ferry", "mapping": mapping, "current_node": "kept"}]);
    let said = |id: &str, parent: &str, text: &str| {
        json!({"uuid": id, "parent_message_uuid": parent, "sender": "human", "text": "unseen",
        "content": [{"type": "thinking", "thinking": "unseen"}, {"type": "text", "text": text}]})
    };
    let claude = json!([{"name": "Taxes", "chat_messages": []},
        {"name": "Ferry", "chat_messages": [said("a", "0", "What is the *fare*?"), said("b", "a", "unseen"), said("c", "a", "A penny.")]}]);
    let tavern = tavern_chat(&["What is the *fare*?"])
        + &json!({"name": "System", "is_system": true, "mes": "unseen"}).to_string()
        + &json!({"name": "Bram", "mes": "<think>unseen</think>A penny.", "swipe_id": 1, "swipes": ["unseen", "A penny!"], "extra": {"reasoning": "unseen"}}).to_string();
    for (log, choice) in [(chatgpt.to_string(), true), (claude.to_string(), true), (tavern, false)] {
        let save = Save::new();
        save.put(
            "export.zip",
            zipped(&[("conversations.json", log.as_bytes()), ("users.json", b"[{\"email\": \"unseen\"}]")]),
        );
        let mut arguments = vec!["import", "export.zip"];
        if choice {
            assert_has(save.fail(&arguments), &["--conversation", "Taxes", "Ferry"]);
            assert_has(save.fail(&["import", "export.zip", "--conversation", "Fery"]), &["\"Fery\"", "Ferry"]);
            arguments.extend(["--conversation", "ferry"]);
        }
        save.run(&arguments);
        assert_eq!(chat_of(&save), json!(["What is the *fare*?", "A penny."]));
        let passage =
            save.serve().ask("recall", json!({"text": "Who has a penny?", "includeSecrets": false}))["passages"][0]
                .take();
        assert_has(passage, &["\"source\":\"chat\"", "A penny."]);
        for format in ["json", "markdown"] {
            save.run(&["export", "1", "--format", format, "--out", format]);
            assert_lacks(save.all_bytes(format), &["unseen"]);
            let copy = Save::new();
            copy.run(&["import", save.scratch().join(format).to_str().unwrap()]);
            assert_eq!(chat_of(&copy), chat_of(&save));
        }
    }
}

#[test]
fn a_secret_chat_is_the_game_masters() {
    let save = Save::new();
    let mut client = imported(&save, &[("log.jsonl", &tavern_chat(&["The ferry costs hush."]))], &["--secret"]);
    assert_has(client.ask("recall", json!({"text": "ferry"})), &["hush", "\"secret\":true"]);
    for text in ["ferry", ""] {
        assert_lacks(client.ask("recall", json!({"text": text, "includeSecrets": false})), &["hush", "passages"]);
    }
    assert_eq!(chat_of(&save), json!([]));
}
