//! Importing notes, and the command itself.

use crate::import_formats::GRAPH;
use crate::support::*;

const MARA: &str = "---
Type: NPC
Aliases: [Red Mara]
tags: [\"#harbour\"]
location:
  - \"[[Port]]\"
  - \"[[Places/The Eel|the inn]]\"
employer: \"[[Osric]]\"
age: 41
art: mara.png
---
# Mara
> [!infobox]
> **Age** | `VIEW[{age}]` |
![[mara.png]]
Keeps the café, and fears [[Osric|her landlord]] and [[Nobody]]. %%hush 1, see [[Port]]%%
```dataview
LIST FROM #npc
```
> [!secret]- The truth
> hush 2
hush 3

- Goods: ale
- Secrets: hush 4
- Mood: grim
## Goals
## GM Notes
hush 5
### Deeper
hush 6
## History
Came by sea.
";

fn vault(save: &Save, encode: fn(&str) -> Vec<u8>) {
    let notes = [
        ("People/Mara.md", MARA),
        ("People/Osric.md", "---\nlocation: [[Port]]\nsecret: yes\nbroken: [\n---\nA landlord."),
        ("Places/Port.md", "Salt."),
        ("Places/The Eel.md", "---\nparent: \"[[Port]]\"\n---\nAn inn."),
        ("Places/Old/Port.md", "---\nparent: \"[[Places/Old/Port]]\"\n---\nSilted up."),
        ("Templates/Person.md", "<% tp.file.title %>"),
        (".obsidian/app.json", "{}"),
    ];
    notes.iter().for_each(|(name, text)| save.put(&format!("Harbour/{name}"), encode(text)));
}

#[test]
fn a_vault_reads_alike_however_it_was_saved() {
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}\n{text}").replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.chars().map(|c| c as u8).collect(),
    ];
    for encode in encodings {
        let save = Save::new();
        vault(&save, encode);
        let report = save.run(&["import", "Harbour", "--public"]);
        assert_has(
            &report,
            &[
                "Entities: 5 (character 2, location 3)",
                "People/Mara.md: links that lead to no note: [[Nobody]]",
                "Person.md: it is in a folder of templates",
            ],
        );
        assert_has(
            &report,
            &[
                "Renamed: Places/Port.md",
                "People/Osric.md: its front matter is not valid YAML",
                "players can read them: 4 entities",
            ],
        );
        let mut client = save.serve();
        let (page, osric) = (client.page("Red Mara"), client.entity("Osric"));
        let description = "Keeps the café, and fears her landlord and Nobody.\n\n- Goods: ale\n- Mood: grim\n\n## History\nCame by sea.";
        assert_eq!(
            (&page["entity"]["description"], &page["entity"]["attributes"]),
            (&json!(description), &json!({"age": 41}))
        );
        assert_has(&page["entity"]["gmNotes"], &["hush 1", "hush 2", "hush 3", "hush 4", "hush 5", "hush 6"]);
        assert_eq!(column(&page["path"], "name"), json!(["Port (2)", "The Eel"]));
        assert_has(column(&page["links"], "relation"), &["employer"]);
        assert_eq!((&osric["secret"], &osric["description"]), (&json!(1), &json!("A landlord.")));
        assert_lacks(client.ask("recall", json!({"text": "Mara", "includeSecrets": false})), &["hush", "Osric"]);
    }
}

#[test]
fn prose_is_never_lost_and_a_doubt_is_reported() {
    let save = Save::new();
    let note = "---\nguild: \"[[Old/Ashen Vanguard]]\"\nplans:\n - {what: flee, when: dawn}\n---\n```dataview\nLIST\n\n\
        If a<b and c>d, run.\n\n[Tom]: dead\n\n## The Secret Garden\nRoses.\n## Secret Cove\nOak.";
    save.put("Kraya.md", note);
    assert_has(
        save.run(&["import", "Kraya.md", "--public"]),
        &["public: Kraya.md: \"The Secret Garden\": it was read as a title", "hidden: Kraya.md: \"Secret Cove\""],
    );
    let entity = save.serve().entity("Kraya");
    assert_eq!(entity["description"], "If a<b and c>d, run.\n\n[Tom]: dead\n\n## The Secret Garden\nRoses.");
    assert_eq!(entity["attributes"], json!({"plans": "what: flee, when: dawn", "guild": "Ashen Vanguard"}));
}

#[test]
fn options_and_refusals() {
    let save = Save::new();
    save.put("graph.jsonl", GRAPH);
    assert_has(save.run(&["import", "graph.jsonl", "--dry-run"]), &["Would make", "Nothing was stored"]);
    assert!(!save.path.exists());
    save.run(&["import", "graph.jsonl", "--world", "Hidden", "--secret"]);
    assert_eq!(save.serve().names(json!({})), json!([]));
    for more in [&[][..], &["--dry-run"]] {
        assert_has(save.fail(&[&["import", "graph.jsonl", "--world", "hidden"], more].concat()), &["taken", "--world"]);
    }
    let bad: [(&[u8], &str); _] = [
        (b"", "empty"),
        (b"a,b\n1,2", "unknown"),
        (b"{\"entries\": {", "not valid JSON"),
        (b"\x89PNG\r\n", "PNG"),
        (b"PK\x03\x04\0\0\0\0zipped", "broken ZIP"),
        (b"%PDF-1.7", "It is a PDF"),
        (b"{\"entries\": []}", "nothing to import"),
    ];
    for (bytes, cause) in bad {
        save.put("bad", bytes);
        assert_has(save.fail(&["import", "bad"]), &["bad", cause]);
    }
    std::fs::File::create(save.scratch().join("huge")).unwrap().set_len(2 << 30).unwrap();
    assert_has(save.fail(&["import", "huge"]), &["1 GiB"]);
    assert_has(save.fail(&["import", "save"]), &["It is a save"]);
    assert_eq!(save.run(&["worlds"]).lines().count(), 2);
}

#[test]
fn kinds_places_and_links_come_from_any_note_taker() {
    let save = Save::new();
    let notes = [
        (
            "Characters/River Towns/oddny-grey.md",
            "# Oddny Grey\n**Location:** [the gate](../../Orte/Marsh/Salt%20Gate.md)\n\nFears [[../../Orte/Hills/Inn|that inn]].",
        ),
        ("Orte/Marsh/Marsh.md", "Flat."),
        ("Orte/Marsh/Salt Gate.md", "Guarded.\n![[Inn]]"),
        ("Orte/Marsh/Inn.md", "Wet."),
        ("Orte/Hills/Inn.md", "Dry."),
        ("pages/Bram.md", "type:: Character (NPC)\nlocation:: [[Quay]]\nalias:: Oars\n\n- Rows.\n  collapsed:: true"),
        ("任务/Goat.md", "---\nstatus: 已完成\n---\nHome."),
        ("Quests/Bell.md", "---\ntags: [incomplete]\n---\nCracked."),
        (
            "Misc/Pell 0123456789abcdef0123456789abcdef.md",
            "# Pell\n\nType: NPC\nLocation: Marsh (../Orte/Marsh/Marsh.md)\n\nOld.",
        ),
    ];
    let mut client = imported(&save, &notes, &[]);
    for (name, path) in
        [("Oddny Grey", json!(["Marsh", "Salt Gate"])), ("Oars", json!(["Quay"])), ("Pell", json!(["Marsh"]))]
    {
        let page = client.page(name);
        assert_eq!((&page["entity"]["kind"], column(&page["path"], "name")), (&json!("character"), path));
    }
    assert_eq!(
        client.entity("Oddny Grey")["description"],
        "**Location:** [[Salt Gate|the gate]]\n\nFears [[Inn|that inn]]."
    );
    assert_eq!(client.entity("Salt Gate")["description"], "Guarded.\n[[Inn (2)|Inn]]");
    assert_eq!(client.entity("Bram")["description"], "- Rows.");
    assert_eq!(client.names(json!({"kind": "plot", "active": true})), json!(["Bell"]));
}

#[test]
fn a_file_with_many_subjects_or_too_much_text_is_split() {
    let save = Save::new();
    let campaign = "# Marsh\nA wet land.\n## NPCs\n### Merchants\n#### Oddny\nMayor. %%hush 1%%\n##### Secrets\nhush 2\n\
        ### Vex (secret)\nhush 3\n## Locations\n### Gate\nOak.\n## GM notes\nhush 4";
    let log: String = (1..=300).map(|day| format!("## Day {day}\n{}\n", "The party mends nets. ".repeat(40))).collect();
    let mut client =
        imported(&save, &[("campaign.md", campaign), ("saga.txt", &log), ("wall.md", &"x".repeat(250_000))], &[]);
    assert_eq!(client.names(json!({"kind": "character"})), json!(["Oddny"]));
    assert_has(&client.entity("Oddny")["gmNotes"], &["hush 1", "hush 2"]);
    assert_eq!(client.entity("Gate")["description"], "Oak.");
    assert_lacks(players_export(&save), &["hush", "Vex"]);
    let world: Value = serde_json::from_str(&players_export(&save)).unwrap();
    let texts = column(&world["entities"], "description");
    assert!(texts.as_array().unwrap().iter().all(|text| text.as_str().unwrap().len() <= 20_000));
    assert_eq!(texts.to_string().matches("mends nets").count(), 12_000);
    assert_has(client.names(json!({"query": "Day 300"})), &["saga: Day"]);
}

#[test]
fn flags_overrule_every_guess_and_the_report_fits_a_screen() {
    let save = Save::new();
    for at in 0..300 {
        save.put(&format!("notes/Set {}/Note {at}.md", at % 40), format!("Vex knows number {at}, see [[Lost {at}]]."));
    }
    let notes = [
        ("GM/Bram.md", "Rows.\n## Secrets\nhush"),
        ("GM/Vex.md", "hush"),
        ("Town/Ilse.md", "Sings.\n## Backstage\nhush"),
        ("Town/Old/Draft.md", "gone"),
        ("Foes/Wolf.md", "hush"),
    ];
    notes.iter().for_each(|(name, text)| save.put(&format!("notes/{name}"), text));
    let flags = "--public --show notes/GM/Bram.md --hide foes --skip **/Old/** --kind Town/*=Character --secret-label backstage --hide Typo --report all.txt";
    let screen = save.run(&Vec::from_iter(["import", "notes"].into_iter().chain(flags.split(' '))));
    assert!(screen.lines().count() <= 45, "{screen}");
    assert_has(&screen, &["\"Typo\" matches no file", "Check 300 doubtful", "by its folder \"GM\": 1", "--show GLOB"]);
    assert_has(
        save.get("all.txt"),
        &[
            "knows number 299",
            "[[Lost 299]]",
            "Town/Ilse.md: character \"Ilse\", public with gmNotes",
            "Draft.md: --skip",
        ],
    );
    assert_has(players_export(&save), &["Rows.", "Sings."]);
    assert_lacks(players_export(&save), &["hush", "gone", "Town/", "backstage"]);
    assert_has(save.fail(&["import", "notes", "--hide", "a[", "--world", "B"]), &["--hide a["]);
    assert_has(save.fail(&["import", "notes", "--report", "save/save.redb", "--world", "B"]), &["never overwritten"]);
}

#[test]
fn a_folders_own_note_and_a_name_that_ends_like_a_list_are_not_split() {
    let files = [
        ("Places/README.md", "## Quay\nSee its note.\n## Adding more\nCopy the template."),
        ("Places/Quay.md", "Wet."),
        ("veiled-gods.md", "# The Veiled Gods\n## Origin\nOld.\n## Rites\nSecretive."),
        ("Items/README.md", "## Rope\nLong.\n## Lamp\nBright."),
    ];
    let names = imported(&Save::new(), &files, &[]).names(json!({}));
    assert_has(&names, &["Quay", "The Veiled Gods", "Rope", "Lamp"]);
    assert_lacks(names, &["Quay (2)", "Adding more", "Origin"]);
}
