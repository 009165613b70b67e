//! An import is the game master's unless it says otherwise, and what becomes of that in play.

use crate::support::*;

const VAULT: [(&str, &str); 7] = [
    (
        "NPCs/Sella.md",
        "---\nstatus: hush guilty\nrole: hush heir\naliases: [Hushwolf]\ntags: [hushcult]\nloyalty: hush\nserves: \"[[Reeve]]\"\nlocation: Weir\n---\n\
         ## Appearance\nTar on her cuffs, like [[Reeve|a sailor]].\n\n## Running her\nShe opened the hush sluice for [[Reeve]].\n\n## GM notes\nmarked",
    ),
    ("NPCs/Reeve.md", "**Appearance:** Stooped.\n\nHe drowned, hush.\n\n> [!read-aloud]\n> A wet cough."),
    ("NPCs/Spy.md", "---\nsecret: true\n---\nmarked"),
    ("Items/Key.md", "---\nholder: \"[[Sella]]\"\n---\nhush"),
    ("Handouts/Notice.md", "Ferryman wanted.\n\n## Secret\nmarked"),
    ("Quay.md", "---\nvisibility: players\n---\nGulls."),
    ("Public Baths/Rules.md", "hush"),
];

fn reveal(client: &mut Client, what: &str, names: &[&str]) {
    client.apply(names.iter().map(|name| update(name, json!({"reveal": [what]}))).collect());
}

#[test]
fn a_reveal_shows_a_name_a_place_and_a_face() {
    let save = Save::new();
    let mut client = imported_closed(&save, &VAULT, &[]);
    assert_eq!(client.names(json!({})), json!(["Notice", "Quay"]));
    assert_has(client.ask("recall", json!({"text": "Where is Hushwolf?"})), &["sluice", "hush guilty"]);

    reveal(&mut client, "self", &["Sella", "Reeve", "Key", "Weir"]);
    let seen = players_export(&save);
    assert_has(&seen, &["Tar on her cuffs, like a sailor.", "Stooped.", "A wet cough.", "Weir"]);
    assert_lacks(seen.to_lowercase(), &["hush", "marked", "serves", "mentions"]);
    assert_eq!(client.seen("Key")["holder_id"], json!(null));
    for hidden in [json!({"query": "hushwolf"}), json!({"tag": "hushcult"})] {
        assert_eq!(client.names(hidden.clone()), json!([]));
        assert_eq!(client.names(merged(hidden, json!({"includeSecrets": true}))), json!(["Sella"]));
    }
    assert_lacks(client.refusal("get_entity", json!({"ref": "Hushwolf"})), &["Sella"]);
    assert_lacks(client.ask("recall", json!({"text": "Hushwolf", "includeSecrets": false})), &["Sella"]);

    // Copies and merges keep the lists hidden.
    for (format, world) in [("json", "2"), ("markdown", "3")] {
        save.run(&["export", "1", "--format", format, "--out", format]);
        save.run(&["import", format, "--world", format]);
        save.run(&["export", world, "--player", "--out", "copy.json", "--force"]);
        assert_lacks(save.get("copy.json").to_lowercase(), &["hush"]);
        assert_eq!(
            client.call("get_entity", json!({"worldId": world, "ref": "Hushwolf", "includeSecrets": true}))["entity"]["name"],
            "Sella"
        );
    }
    client.apply(json!([merge("Sella", "Reeve")]));
    assert_eq!(client.seen("Reeve")["aliases"], json!(["Sella"]));
    reveal(&mut client, "all", &["Reeve"]);
    assert_eq!(client.seen("Reeve")["aliases"], json!(["Sella", "Hushwolf"]));
}

#[test]
fn a_folder_opens_alike_by_flag_later_and_at_the_desk() {
    for way in ["flag", "later", "desk"] {
        let save = Save::new();
        let mut client = imported_closed(&save, &VAULT, if way == "flag" { &["--show", "NPCs"] } else { &[] });
        match way {
            "later" => {
                assert_has(save.run(&["import", "notes", "--into", "1", "--show", "NPCs"]), &["opened to the players"])
            }
            "desk" => {
                let desk = pages::view(&save, &[]);
                assert_has(
                    desk.form("desk/folders", "Open to players").with(&[("folder", "NPCs")]).save(),
                    &["2 more notes"],
                );
            }
            _ => {}
        }
        for _ in 0..2 {
            assert_eq!(client.names(json!({})), json!(["Reeve", "Sella", "Weir", "Notice", "Quay"]), "{way}");
            assert_has(players_export(&save), &["hush sluice", "hush guilty", "Hushwolf", "serves"]);
            assert_lacks(players_export(&save), &["marked"]);
            assert_lacks(save.run(&["import", "notes", "--into", "1"]), &["Play wins", "Now hidden"]);
        }
    }
}

#[test]
fn importing_again_leaves_what_play_did() {
    let save = Save::new();
    let mut client = imported_closed(&save, &VAULT, &[]);
    reveal(&mut client, "self", &["Sella"]);
    client.apply(json!([update("Sella", json!({"append": "She limps."}))]));
    assert_has(save.run(&["import", "notes", "--into", "1"]), &["0 new entities, 0 changed"]);
    save.put(
        "notes/NPCs/Sella.md",
        VAULT[0].1.replace("hush guilty", "hush fled\nage: hush 40").replace("sluice", "gate"),
    );
    assert_lacks(save.run(&["import", "notes", "--into", "1"]), &["Play wins"]);
    assert_has(client.entity("Sella"), &["hush fled", "hush 40", "hush gate", "She limps."]);
    assert_lacks(players_export(&save), &["hush"]);
}

#[test]
fn a_renamed_note_makes_no_public_twin() {
    let save = Save::new();
    let (open, plot) = ("The inn stands by the weir.", "Its cellar holds the stolen bell.");
    let mut client = imported(&save, &[("Inn.md", &format!("{open}\n\n{plot}")), ("Mill.md", "It grinds.")], &[]);
    client.apply(json!([update("Inn", json!({"description": open, "gmNotes": plot}))]));
    std::fs::remove_file(save.scratch().join("notes/Inn.md")).unwrap();
    save.put("notes/The Eel.md", format!("{open}\n\n{plot}\n\nIt has six beds."));
    save.put(
        "notes/Rumours.md",
        format!("The ferry is late again this week, as ever.\n\nThe price of salt has doubled.\n\n{plot}"),
    );
    assert_has(save.run(&["import", "notes", "--into", "1"]), &["1 new entities"]);
    assert_eq!(client.names(json!({})), json!(["Mill", "Rumours", "The Eel"]));
    assert_lacks(players_export(&save), &["stolen bell"]);
}

#[test]
fn the_review_ends_only_when_nothing_public_names_a_secret() {
    let save = Save::new();
    let ilse = "---\npatron: The Black Hand\n---\nShe serves the black hand.\n\nShe fears Vex, and loves [[Bram]].\n\nBlack Handkerchiefs.";
    let files = [
        ("Secrets/The Black Hand.md", "hush"),
        ("Secrets/Vex.md", "hush"),
        ("Ilse.md", ilse),
        ("Bram.md", "It would vex him."),
    ];
    let mut client = imported(&save, &files, &[]);
    let desk = pages::view(&save, &[]);
    assert_has(desk.read("desk/doubts"), &["serves the black hand", "fears Vex", "patron: The Black Hand"]);
    assert_lacks(desk.read("desk/doubts"), &["Handkerchiefs", "vex him"]);

    client.apply(json!([update(
        "Ilse",
        json!({"description": "She serves the black hand.", "gmNotes": "She fears Vex, and loves [[Bram]]."})
    )]));
    assert_lacks(desk.read("desk/doubts"), &["Vex"]);
    assert_lacks(players_export(&save), &["mentions"]);
    assert_has(desk.form("desk/doubts", "Mark as checked").save(), &["There are none"]);
    assert_lacks(save.run(&["import", "notes", "--into", "1"]), &["doubtful", "Play wins"]);
}

#[test]
fn more_marks_are_known_and_fewer_titles_taken_for_one() {
    let files = [
        ("A.md", "open a\n\n*GM Note* hush\n\nhush too\n\n*Trade.* open a2"),
        ("B.md", "---\npassword: hush\n---\nhush"),
        ("C.md", "---\ntags: [lore, #gm-only]\n---\nhush"),
        ("hush-is-the-thief.md", "# Rell (GM only)\n\nhush"),
        ("SessionPrep/D.md", "hush"),
        ("dmeyesonly/E.md", "hush"),
        ("F.md", "# F\nopen f\n## Lore\n### What the players know\nopen f2\n### More\nhush\n## Plans\nhush"),
        ("G.md", "## Working With Your DM\nopen g\n\n| God | Sign |\n|---|---|\n| Orrel, nets and secrets | open g2 |"),
        ("Lies and Secrets.md", "open h"),
        ("Private & Shared/I.md", "{{note\n##### DM Note\nhush\n}}\nopen i\n\\page\n{{pageNumber,auto}}"),
    ];
    let save = Save::new();
    imported(&save, &files, &[]);
    assert_has(players_export(&save), &["open a2", "open f2", "open f\\n", "open g2", "open g\\n", "open h", "open i"]);
    assert_lacks(players_export(&save), &["hush", "page"]);
}
