//! What an import hides, and what it must not.

use crate::support::*;

#[test]
fn a_secret_survives_any_way_of_writing_it() {
    let save = Save::new();
    let notes = [
        "---\nSECRET: \"True\"\n---\nhush",
        "---\nsecret: true\nnever closed\n\nhush",
        "---\nsecret: true\nsecret: false\n---\nhush",
        "---\n\tsecret:true\n---\nhush",
        "---\nsecret: hush\n---\n",
        "---\ngm_notes: hush\nsecretIdentity: hush\n---\nOpen.",
        "Open. %% hush, never closed\n\nhush",
        "Open. <!-- hush -->",
        "> [!note] For the DM\n> hush",
        "> [!info] Open\n>> [!GM]\n>> hush",
        "Open.\n\nSecrets\n-------\nhush",
        "## 🔥 **Secrets** and Clues\n```\n# hush\n```\nhush",
        "```ad-secret\nhush\n```",
        "**Secret:**\n- hush\n- hush",
        "---\na: &a [x, x]\nb: [*a, *a]\nsecret: true\n---\nhush",
        "Open.\n\n~~~\n\nLater.\n\n> [!secret]\n> hush\n\n~~~\n",
        "```\nOpen.\n## G.M. notes\nhush",
        "Use `%%` so.\n\n%% hush %% and `%%`",
        "100%% sure.\n\n%% hush %%",
        "---\ndescription: Open %% hush %%\nstats: {hp: 3, secret: hush}\nplans:\n - {what: hush, secret: true}\n---\n",
        "1. > [!secret] The truth\n   > hush",
        "secret:: true\nhush",
        "The duke did hush. #GM-notes",
        "Open [secret:: [[Port]] hush].",
        "```ad-note\ntitle: GM Notes\nhush\n```",
        "<h2>Secrets</h2>\nhush",
        ":::secret\nhush\n:::\nOpen.",
        "!!! secret\n    hush\n\n    hush\n\nOpen.",
        "<div class=\"secret\"><div>hush</div>hush</div>Open.",
        "<details>\n<summary><b>GM only</b></summary>hush</details>",
        "---\nvisibility: GM\n---\nhush",
        "+++\nprivate = true\n+++\nhush",
        "## Secret: hush\n\n## Looks\nOpen.",
        "<!-- gm-only -->\nhush\n<!-- spoiler -->\nhush\n<!-- /spoiler -->\nhush\n<!-- /gm-only -->",
        "%% begin secret %%\n## Looks\nhush\n%% end secret %%",
        "<!-- Keeper only -->\nhush, never closed",
        "Open.\n\nGM NOTES\n\nhush\n\n**Motive**\nhush\n\n---\nhush",
        "## Notes\n**GM only**\nhush\n### Plan\nhush",
        "## Secrets\nhush\n\nTitle\n---\nhush",
        "- ### Secrets\n- hush\n- hush",
        "- **Secrets**\n\t- hush",
        "> [!secret]\n\nhush",
        "> [!keeper]\n> hush",
        "> [!note] Open\n> <h3>Secret</h3>hush<br>hush",
        "Open. **Secret:** hush. And hush.",
        "Open (GM: hush [hush]) and open.",
        "- hush (secret)\n- Open",
        "Open ||hush|| and >!hush!< and [spoiler]hush[/spoiler].",
        "[//]: # (hush)",
        "Open[^1].\n\n## Secrets\nSee[^2].\n\n## Sources\n[^1]: Open\n[^2]: hush",
        "| Name | Secret | Job |\n|--|--|\n| [[A|a]] | hush | Open |\n| B | hush | hush | Open |",
        "Name | Hidden\n--|--\nhush | yes\nOpen | no",
        "| Age | 3 |\n|--|--|\n| **GM note** | hush |",
        "<table><tr><th>Who</th><th>Secrets</th></tr>\n<tr><td>A</td>\n<td><p>hush</p></td></tr></table>",
        "```dataview\nLIST\n## Secrets\n```js\nx\n```\nhush",
        "    ## Secrets\n    hush",
        "---\ndg-publish: false\n---\nhush",
        "---\ndraft: true\n---\nhush",
        "---\ntags: npc, status/secret\n---\nhush",
        "---\ndescription: \"Open. Secret: hush\"\n---",
        "**Visibility:** GM\n\nhush",
        "Open (secret:: hush) and [gm note:: hush].",
        "- #[[GM only]] hush",
        "## 秘密\nhush",
        "ＧＭ用メモ：hush",
        "## Notes du maître du jeu\nhush",
        "#+BEGIN_COMMENT\nhush\n#+END_COMMENT",
        "<span style=\"display: none\">hush</span>",
        "---\nname: DM Notes\n---\n# DM Notes\nhush",
        "---\nHidden from players: He did hush\n---\nOpen.",
        "**Apparent Role**: Open\n**True Affiliation**: hush",
        "- **What Actually Happened**:\n\n    > hush",
        "Open.\n# Soluzione\nhush",
    ];
    notes.iter().enumerate().for_each(|(at, text)| save.put(&format!("notes/{at}.md"), text));
    let files = [
        "DM Stuff/Villain.md",
        "Vorbereitung/Woche.md",
        "Vex (GM only).md",
        "Session 4 plan.md",
        "Kanda Quest Ideas.md",
        "Segreti/Vex.txt",
    ];
    files.iter().for_each(|name| save.put(&format!("notes/{name}"), "hush"));
    save.put("notes/GM Secrets/chat.jsonl", crate::import_formats::tavern_chat(&["hush"]));
    save.put(
        "notes/book.json",
        r#"{"entries": {"0": {"comment": "Plan", "key": ["a"], "content": "hush", "access": "gm"}}}"#,
    );
    save.run(&["import", "notes", "--public"]);
    let mut client = save.serve();
    assert_eq!(client.names(json!({"query": "hush"})), json!([]));
    assert_lacks(players_export(&save), &["hush"]);
    assert_eq!(
        client.names(json!({"query": "hush", "includeSecrets": true, "limit": 200})).as_array().unwrap().len(),
        notes.len() + files.len() + 1
    );
}

#[test]
fn a_mark_ends_where_its_writer_meant_it_to() {
    let notes = [
        "<!-- gm-only -->\nhush\n<!-- /gm-only -->\nOpen.",
        "**GM Notes**\n\nhush\n\n## Habits\nOpen.",
        "**Looks**\nTall.\n\n**Secrets**\nhush\n\n**Habits**\nOpen.",
        "Job: clerk\nSecret: hush\nMood: Open.",
        "- Job: clerk\n- Secret:\n- Mood: Open.",
        "Secret: hush\n- hush\n\nOpen.",
        "- ### Secrets\n\t- hush\n- ### Looks\n\t- Open.",
        "Hidden: no\nOpen.",
        "## Hall of Lost Secrets\nOpen.",
        "## Keeper\nOpen.",
        "| a || b || c |\n|-|-|-|-|-|\n| x || Open. || z |",
        "---\npublish: true\nstatus: The DM is unsure\n---\nOpen.",
        "---\nsecret_door_dc: 10\n---\nOpen.",
        "A comment starts with `<!--`. Open.",
    ];
    let save = Save::new();
    notes.iter().enumerate().for_each(|(at, text)| save.put(&format!("notes/n{at}.md"), text));
    let mut client = imported(&save, &[], &[]);
    for (at, note) in notes.iter().enumerate() {
        let seen = client.seen(&format!("n{at}")).to_string();
        assert!(seen.contains("Open.") && !seen.contains("hush"), "{note}: {seen}");
    }
}

#[test]
fn a_link_to_a_secret_reads_like_a_link_to_nothing() {
    let public = (
        "NPCs/Ilse.md",
        "---\nfears: \"[[Vex]] at night\"\n---\nOwes [[Vex|her landlord]], [him](../GM/Vex.md) and ![[Vex#Plan|more]].",
    );
    let [with, without] = [&[public, ("GM/Vex.md", "hush")][..], &[public]].map(|files| {
        let save = Save::new();
        let seen = imported(&save, files, &[]).seen("Ilse");
        seen["description"].clone()
    });
    assert_eq!((&with, &without), (&json!("fears: Vex at night\n\nOwes her landlord, him and more."), &with));
}

#[test]
fn where_notes_opt_in_to_publishing_the_others_are_hidden() {
    let flagged = "---\ndg-publish: true\n---\nOpen.";
    let save = Save::new();
    let mut client = imported(
        &save,
        &[("A.md", flagged), ("B.md", flagged), ("C.md", flagged), ("D.md", "hush"), ("E.md", "Open.")],
        &["--show", "E.md"],
    );
    assert_eq!(client.names(json!({})), json!(["A", "B", "C", "E"]));
}

#[test]
fn a_mark_in_a_public_chat_is_warned_of() {
    let report = |message: &str| {
        let save = Save::new();
        save.put("chat.jsonl", crate::import_formats::tavern_chat(&["The ferry comes.", message]));
        save.run(&["import", "chat.jsonl"])
    };
    assert_has(
        report("She waves.\n<details><summary>GM notes</summary>A spy.</details>"),
        &["word for word", "A spy."],
    );
    assert_lacks(report("She keeps a secret, and so do you."), &["word for word"]);
}
