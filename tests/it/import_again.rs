//! `import --into`: what changed in the source comes over, and what changed in play stays.

use crate::import_formats::{chat_of, tavern_chat};
use crate::support::*;

fn again(save: &Save, files: &[(&str, &str)]) -> String {
    files.iter().for_each(|(name, text)| save.put(&format!("notes/{name}"), text));
    save.run(&["import", "notes", "--into", "notes"])
}

fn whole(save: &Save) -> String {
    save.run(&["export", "1", "--out", "whole.json", "--force"]);
    save.get("whole.json")
}

#[test]
fn the_source_and_play_each_keep_their_changes() {
    let save = Save::new();
    let notes = [
        ("Places/Quay.md", "Wet."),
        ("Places/Inn.md", "Warm."),
        ("NPCs/Bram.md", "---\nhp: 7\ngold: 1\nlocation: Quay\n---\nRows. Knows [[Ilse]]."),
        ("NPCs/Ilse.md", "---\nlocation: Quay\n---\nSings."),
        ("NPCs/Gone.md", "Dead."),
        ("NPCs/Twin.md", "Again."),
    ];
    let mut client = imported(&save, &notes, &[]);
    client.apply(json!([
        update("Bram", json!({"name": "Bram Tull", "attributes": {"hp": 3}})),
        json!({"action": "unlink", "entityRef": "@Bram Tull", "toRef": "@Ilse", "relation": "mentions"}),
        delete("Gone"),
        merge("Twin", "Ilse"),
        create("character", "Pell", json!({"status": "Made in play"})),
    ]));
    let played = whole(&save);
    assert_has(again(&save, &[]), &["0 new entities, 0 changed"]);
    std::fs::remove_file(save.scratch().join("notes/Places/Quay.md")).unwrap();
    let changed = [
        ("NPCs/Bram.md", "---\nhp: 9\ngold: 2\nlocation: Inn\n---\nRows well. Knows [[Ilse]] and [[Pell]]."),
        ("NPCs/Gone.md", "Back."),
        ("NPCs/Pell.md", "---\nstatus: Idle\n---\nOld."),
        ("NPCs/New.md", "---\nlocation: Quay\n---\nFresh."),
    ];
    assert_has(
        again(&save, &changed),
        &["Play wins: NPCs/Bram.md: its attribute \"hp\" changed in both", "1 new entities"],
    );
    let page = client.page("Bram Tull");
    assert_eq!(
        (&page["entity"]["attributes"], &page["path"][0]["name"]),
        (&json!({"hp": 3, "gold": 2}), &json!("Inn"))
    );
    assert_has(&page["entity"]["description"], &["Rows well."]);
    assert_eq!(page["links"].as_array().unwrap().len(), 1);
    assert_eq!(client.names(json!({})), json!(["Bram Tull", "Ilse", "New", "Pell", "Inn", "Quay"]));
    assert_eq!(
        json!(["status", "description"].map(|key| client.entity("Pell")[key].take())),
        json!(["Made in play", "Old."])
    );
    assert_eq!(client.page("New")["path"][0]["name"], "Quay");
    assert_lacks(whole(&save), &["NPCs/"]);
    save.run(&["check"]);

    client.ask("rewind_world", json!({"steps": 2}));
    assert_eq!(whole(&save), played);
    client.ask("fork_world", json!({"name": "Copy"}));
    assert_has(save.run(&["import", "notes", "--into", "Copy", "--dry-run"]), &["Would bring", "1 new entities"]);
    assert_has(again(&save, &[]), &["1 new entities"]);
}

#[test]
fn a_new_mark_always_wins_and_nothing_hidden_becomes_public() {
    let save = Save::new();
    let notes = [
        ("A.md", "Open.\n\nHe forged the hush will."),
        ("B.md", "Open, hush."),
        ("C.md", "Open.\n## Secrets\nShe keeps a hush knife."),
        ("GM/D.md", "hush"),
        ("E.md", "---\nfear: hush owls\n---\nOpen."),
        ("F.md", "The hush twin."),
        ("G.md", "Open."),
        ("H.md", "Open."),
    ];
    let mut client = imported(&save, &notes, &["--hide", "Later"]);
    client.apply(json!([
        update(
            "A",
            json!({"description": "Open.\n\nHe forged the old hush will!\n\nMet in play.", "gmNotes": "Mine."})
        ),
        update("B", json!({"append": "Met in play."})),
        merge("F", "G"),
        update("H", json!({"secret": true})),
    ]));
    std::fs::remove_dir_all(save.scratch().join("notes/GM")).unwrap();
    let changed = [
        ("A.md", "Open. See [[H|hush's friend]].\n\n> [!secret]\n> He forged the hush will."),
        ("B.md", "---\nsecret: true\n---\nOpen, hush."),
        ("C.md", "Open, and more.\n\nShe keeps a long hush knife."),
        ("Town/D.md", "hush"),
        ("E.md", "---\nsecret fear: hush owls\n---\nOpen."),
        ("F.md", "#secret\nThe hush twin."),
        ("H.md", "hush"),
        ("Later/I.md", "hush"),
    ];
    for report in [again(&save, &changed), again(&save, &[])] {
        assert_lacks(players_export(&save), &["hush"]);
        assert_has(players_export(&save), &["Met in play.", "Open, and more."]);
        assert_has(report, &["Brought into"]);
    }
    assert_has(&client.entity("A")["gmNotes"], &["Mine.", "forged"]);
    assert_has(&client.entity("C")["gmNotes"], &["long hush knife"]);
}

#[test]
fn a_source_is_known_under_another_name_and_in_part() {
    let save = Save::new();
    let log = tavern_chat(&["One.", "Two.", "One."]);
    let mut client = imported(
        &save,
        &[("GM/A.md", "hush"), ("Foes/B.md", "hush"), ("C.md", "Old."), ("log.jsonl", &log)],
        &["--hide", "Foes"],
    );
    save.put("notes/Foes/D.md", "hush, see [[C]]");
    save.run(&["import", "notes/Foes/D.md", "--into", "1"]);
    assert_eq!(client.page("D")["links"][0]["to"]["name"], "C");
    std::fs::rename(save.scratch().join("notes"), save.scratch().join("moved")).unwrap();
    save.put("moved/C.md", "New.");
    save.put("moved/Foes/E.md", "hush");
    assert_has(save.run(&["import", "moved", "--into", "1"]), &["1 new entities, 1 changed", "0 new chat"]);
    save.put("longer.jsonl", tavern_chat(&["One.", "Two.", "One.", "One.", "Three."]));
    save.run(&["import", "longer.jsonl", "--into", "1"]);
    assert_eq!(chat_of(&save), json!(["One.", "Two.", "One.", "One.", "Three."]));
    assert_lacks(players_export(&save), &["hush"]);
    save.run(&["import", "longer.jsonl", "--into", "1", "--secret"]);
    assert_eq!(chat_of(&save), json!([]));
}
