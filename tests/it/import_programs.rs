//! The files of other programs, in the shapes in which they really come.

use crate::support::*;

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn journal(id: &str, name: &str, level: i64, html: &str) -> Value {
    json!({"_id": id, "name": name, "ownership": {"default": level}, "pages": [{"name": name, "text": {"content": html}}]})
}

#[test]
fn foundry_is_read_as_foundry_reads_it() {
    let journals = lines(&[
        journal("a", "Mill", 2, "hush old"),
        journal("a", "Mill", 0, "hush new"),
        journal("gone", "Gone", 2, "deleted"),
        json!({"$$deleted": true, "_id": "gone"}),
        merged(
            journal("b", "Ferry", 2, "Ask @UUID[Item.i1]{the point}."),
            json!({"flags": {"gm-notes": {"notes": "hush module"}}}),
        ),
        json!({"name": "Tale", "journal": [journal("c", "Belfry", 0, "hush rope")], "scenes": [{}],
            "tables": [{"name": "Loot", "formula": "1d2", "results": [{"range": [1, 2], "text": "hush coin"}]}]}),
    ]);
    let items = lines(&[
        json!({"_id": "i1", "name": "Spear", "type": "loot", "permission": {"default": 2}, "data": {"description": {"value": "Barbed.", "keeper": "hush keeper"}}}),
        json!({"name": "Hush Axe", "type": "weapon", "ownership": {"default": 2},
            "system": {"identified": false, "description": {"value": "hush curse"}, "unidentified": {"name": "Worn Axe"}, "lore": "<p>hush lore</p>"}}),
        json!({"name": "Hush Oar", "type": "weapon", "system": {}}),
    ]);
    let save = Save::new();
    let mut client = imported(&save, &[("journal.db", &journals), ("items.db", &items)], &[]);
    assert_eq!(client.names(json!({})), json!(["Spear", "Worn Axe", "Ferry"]));
    assert_eq!(client.seen("Ferry")["description"], "Ask [[Spear|the point]].");
    assert_lacks(players_export(&save).to_lowercase(), &["hush"]);
    let all = client.ask("search_entities", json!({"includeSecrets": true}));
    assert_has(
        &all,
        &[
            "hush new",
            "hush module",
            "hush rope",
            "| 1-2 | hush coin |",
            "hush keeper",
            "hush curse",
            "hush lore",
            "Hush Axe",
        ],
    );
    assert_lacks(&all, &["hush old", "deleted"]);
}

#[test]
fn of_a_chat_export_only_the_chosen_conversation_is_read() {
    let shard = |text: &str| {
        json!([{"title": "Game", "mapping": {"a": {"message": {"author": {"role": "user"}, "content": {"parts": [text]}}}}}]).to_string()
    };
    let (first, second) = (shard("other"), shard("Meet \u{e200}entity\u{e202}[\"people\",\"Odo\",0]\u{e201} here."));
    let files =
        [("conversations-000.json", &*first), ("conversations-001.json", &second), ("file-1-upload.md", "upload")];
    let save = Save::new();
    imported(&save, &files, &["--conversation", "Game (2)"]);
    assert_has(players_export(&save), &["Meet Odo here."]);
    assert_lacks(players_export(&save), &["other", "upload"]);
}

#[test]
fn chats_keep_what_was_hidden_pasted_or_saved_as_a_sheet() {
    let tavern = lines(&[
        json!({"name": "Una", "is_user": false, "is_system": true, "send_date": "2024-7-12@01h31m37s", "mes": "hush elm"}),
    ]);
    let claude = json!([{"name": "C", "chat_messages": [{"sender": "human", "text": "See:", "attachments": [{"extracted_content": "Nine reeves."}]}]}]).to_string();
    let discord = "AuthorID,Author,Date,Content\n1,anna,2024-03-05T18:20:00+01:00,The gate opens.";
    let save = Save::new();
    let mut client = imported_closed(&save, &[("a.jsonl", &tavern), ("b.json", &claude), ("c.csv", discord)], &[]);
    assert_has(players_export(&save), &["Nine reeves.", "anna", "The gate opens."]);
    assert_lacks(players_export(&save), &["hush"]);
    save.run(&["export", "1", "--out", "all.json"]);
    assert_has(save.get("all.json"), &["hush elm", "2024-07-12T01:31:37"]);
    assert_eq!(client.names(json!({"includeSecrets": true})), json!([]));
}

#[test]
fn a_sheets_numbers_follow_its_own_convention() {
    for (sheet, gold, warns) in [
        ("Name;Gold\nUna;1.200", json!(1200), false),
        ("Name;Gold\nUna;1.200\nOdo;0.5", json!(1.2), false),
        ("Name,Gold\nUna,\"1,200.50\"", json!(1200.5), false),
        ("Name\tGold\nUna\t1.200\nOdo\t3,5", json!(1200), false),
        ("Name\tGold\nUna\t1.200", json!(1.2), true),
    ] {
        let save = Save::new();
        save.put("a.csv", sheet);
        assert_eq!(save.run(&["import", "a.csv"]).contains("decimals"), warns, "{sheet}");
        assert_eq!(save.serve().entity("Una")["attributes"]["Gold"], gold, "{sheet}");
    }
}

#[test]
fn every_pattern_key_fires_and_none_is_a_name() {
    let entry = |at: usize| json!({"key": format!("/zq{at}x{{1,2}}/i"), "comment": format!("/zq{at}x/i"), "content": "Lore.", "caseSensitive": true});
    let save = Save::new();
    save.put("book.json", json!({"entries": Vec::from_iter((0..250).map(entry))}).to_string());
    assert_has(save.run(&["import", "book.json"]), &["caseSensitive"]);
    assert_eq!(
        save.serve().ask("recall", json!({"text": "a zq249xish thing"}))["entities"][0]["name"],
        "Lore: entry 249"
    );
}

#[test]
fn kinds_and_places_are_not_made_up() {
    let files = [
        ("Act II - The Sunken Village/Summary.md", "A flood."),
        ("Tack.md", "---\nancestry:\ngender:\nfullname: ???\n---\nBiscuit."),
        ("Sessions/Session 4.md", "---\nlocation: Anna's flat\n---\nWe met."),
        ("Places/Smithy.md", "**Location:** Beside [[Bakery]]"),
        ("Places/Bakery.md", "# Dataviews for POIs\n## Items\n| Item | Cost |\n|---|---|\n| | |\n## Bread\nRye."),
    ];
    let rows = imported(&Save::new(), &files, &[]).ask("search_entities", json!({}));
    assert_eq!(column(&rows, "name"), json!(["Bakery", "Smithy", "Session 4", "Summary", "Tack"]));
    assert_eq!((&rows[0]["description"], &rows[1]["parent_id"]), (&json!("## Bread\nRye."), &json!(null)));
}
