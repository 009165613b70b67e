//! The desk's forms, without a browser.

use crate::import_formats::{chat_of, tavern_chat};
use crate::support::pages::{view, words};
use crate::support::*;

#[test]
fn entities_and_links_are_made_edited_merged_and_deleted() {
    let mut client = harbour();
    let desk = view(&client.save, &[]);
    let typed = [
        ("name", "Wen"),
        ("description", "Mends nets.\r\n\r\nIs the heir."),
        ("where", "Quay"),
        ("attribute 1", "luck"),
        ("attribute 1 value", "9"),
        ("attribute 1 max", "6"),
        ("timer 1", "tide"),
        ("timer 1 moment", "2 hours"),
    ];
    assert_has(desk.form("desk/new", "Save").with(&typed).save(), &["Wen", "6 of 6", "in 2 hours", "Quay"]);

    let page = desk.main("desk/entities/8/paragraphs");
    let last = page.rsplit("name=\"hide ").next().unwrap().split('"').next().unwrap();
    desk.form("desk/entities/8/paragraphs", "Move").with(&[(&format!("hide {last}"), "yes")]).save();
    let wen = client.entity("Wen");
    assert_eq!([&wen["description"], &wen["gmNotes"]], ["Mends nets.", "Is the heir."]);

    let link = [("relation", "loves"), ("to", "Ilse"), ("secret", "yes"), ("knownBy", "Wen")];
    assert_has(
        desk.form("desk/entities/8/link", "Save").with(&link).save(),
        &["Wen loves Ilse secret link known by Wen"],
    );
    assert_has(
        desk.form("desk/links/1", "Save").with(&[("relation", "fears")]).save(),
        &["Wen fears Ilse secret link"],
    );
    desk.form("desk/entities/8", "Save").with(&[("status", "fled"), ("offStage", "yes")]).save();
    assert_lacks(client.seen("Wen"), &["fled"]);
    assert_has(desk.read("entities/8"), &["The truthPlayers see", "flednothing"]);

    assert_has(desk.form("desk/entities/8/merge", "Merge").with(&[("into", "Bram")]).save(), &["Bram fears Ilse"]);
    desk.form("desk/entities/4/delete", "Delete").save();
    assert_eq!(client.names(json!({"kind": "character"})), json!(["Ilse"]));
    assert_eq!(column(&client.ask("get_history", json!({"limit": 1}))["revisions"], "by"), json!(["desk"]));
}

#[test]
fn the_story_and_the_clock_are_corrected() {
    let mut client = harbour();
    client.record("Ilse drownd.");
    client.record("The queen lives.");
    client.ask("create_checkpoint", json!({"title": "One", "playerRecap": "A spoiler."}));
    let desk = view(&client.save, &[]);
    desk.form("desk/events/1", "Save").with(&[("summary", "Ilse swam.")]).save();
    desk.form("desk/events/2", "Save").with(&[("secret", "yes")]).save();
    desk.form("desk/scenes/1", "Save").with(&[("summary", "Sun.")]).save();
    desk.form("desk/recaps/1", "Save").with(&[("playerRecap", "A calm day.")]).save();
    desk.form("desk/clock", "Save").with(&[("advance", "1 day")]).save();
    let told = json!([client.ask("recall", json!({"includeSecrets": false})), client.all_events()]);
    assert_has(&told, &["Ilse swam.", "Sun.", "A calm day.", "ay 2"]);
    assert_lacks(&told, &["drownd", "queen lives", "Fog.", "A spoiler"]);
    for path in ["desk/events/1", "desk/scenes/1", "desk/recaps/1"] {
        desk.form(path, "Save").with(&[("delete", "yes")]).save();
    }
    assert_lacks(desk.read("timeline"), &["Ilse swam.", "Sun.", "A calm day."]);
    assert_has(client.save.run(&["check"]), &["sound"]);
}

#[test]
fn many_rows_are_hidden_and_told_at_once_and_it_is_undone_and_redone() {
    let mut client = harbour();
    client.ask("create_checkpoint", json!({"title": "Start", "playerRecap": "Calm."}));
    let desk = view(&client.save, &[]);
    let typed = [("all", "yes"), ("deed", "only"), ("characters", "Bram")];
    desk.form("desk/rows?kind=item", "Apply").with(&typed).save();
    let items = json!({"kind": "item"});
    assert_eq!(client.names(items.clone()), json!([]));
    assert_has(desk.read(&format!("{}as/4/worlds/1/items", desk.path)), &["Sack a secret you know"]);
    assert_lacks(desk.read(&format!("{}as/players/worlds/1/items", desk.path)), &["Sack"]);
    for (button, count) in [("Undo", 2), ("Redo", 0), ("Load: Start", 2)] {
        desk.form("desk/history", button).save();
        assert_eq!(client.names(items.clone()).as_array().unwrap().len(), count, "{button}");
    }
    assert_has(desk.read("desk/history"), &["by the model", "by the desk", "undone"]);

    let stale = desk.form("desk/history", "Undo");
    client.record("The model's turn.");
    stale.save();
    assert_eq!(client.all_events(), ["The model's turn."]);
}

#[test]
fn a_form_is_saved_once_never_over_a_turn_and_never_for_another_site() {
    let mut client = harbour();
    let desk = view(&client.save, &[]);
    let form = desk.form("desk/entities/5", "Save").with(&[("description", "Typed by hand.")]);
    for header in ["Origin: http://other.example", "Origin: null", "Sec-Fetch-Site: same-site"] {
        assert_eq!(form.send(&[header]).status, 403, "{header}");
    }
    client.apply(json!([update("Ilse", json!({"description": "Written by the model."}))]));
    let conflict = form.send(&["Origin: http://localhost"]);
    assert_eq!(conflict.status, 409);
    assert_has(words(&conflict.body), &["Typed by hand.", "You both changed this"]);
    assert_eq!(client.entity("Ilse")["description"], "Written by the model.");

    let refused =
        desk.form("desk/entities/5", "Save").with(&[("description", "Kept."), ("where", "Atlantis")]).send(&[]);
    assert_eq!(refused.status, 422);
    assert_has(words(&refused.body), &["Nothing was saved", "Atlantis", "Kept."]);

    assert_eq!(desk.form("desk/entities/5", "Save").with(&[("timer 1", "no moment")]).send(&[]).status, 422);

    let later = desk.form("desk/clock", "Save").with(&[("advance", "1 hour")]);
    assert_eq!([later.save(), later.save()].map(|page| page.contains("09:00")), [true; 2]);

    let reader = view(&client.save, &["--read-only"]);
    assert_eq!(reader.get("desk").status, 404);
    assert_eq!(reader.request(&format!("POST {}", later.action), &[], "").status, 405);
}

#[test]
fn the_desk_shows_doubts_and_recall_and_makes_invites() {
    let note = "Sells rope.\n\n## The Secret Garden\nRoses.";
    let mut client = imported(&Save::new(), &[("NPCs/Hob.md", note), ("NPCs/Ada.md", "Sings.")], &[]);
    let desk = view(&client.save, &[]);
    assert_has(desk.read("desk/doubts"), &["Hob", "The Secret Garden"]);
    assert_has(desk.form("desk/doubts", "Mark as checked").save(), &["There are none to check."]);
    assert_has(desk.read("desk/history"), &["by an import"]);
    assert_has(desk.read("desk/recall?text=who+sells+rope"), &["Sells rope."]);

    let made = desk.form("desk/invites", "Make").with(&[("character", "Ada"), ("label", "Jo")]).save();
    let token = &regex::Regex::new("[0-9a-f]{32}").unwrap().find(&made).unwrap().as_str();
    let seat = format!("/{token}/");
    assert_has(desk.form(&seat, "Roll").with(&[("notation", "1d1+4")]).save(), &["Sings.", "5"]);
    assert_has(&client.all_events()[0], &["Ada", "1d1+4"]);
    desk.form("desk/invites", "End invite 1").save();
    assert_eq!(desk.get(&seat).status, 403);
}

#[test]
fn a_chat_is_deleted_by_the_message_or_whole() {
    let save = Save::new();
    save.put("chat.jsonl", tavern_chat(&["One.", "Two.", "Three."]));
    save.run(&["import", "chat.jsonl"]);
    let desk = view(&save, &[]);
    desk.form("desk/chat/2", "Save").with(&[("delete", "yes")]).save();
    assert_eq!(chat_of(&save), json!(["One.", "Three."]));
    desk.form("desk/chat/1", "Save").with(&[("delete", "yes"), ("all", "yes")]).save();
    assert_lacks(players_export(&save), &["One.", "Three."]);
}

#[test]
fn telling_of_many_rows_tells_no_hidden_value() {
    let mut client = harbour();
    client.apply(json!([
        off_stage("Ilse", json!({"status": "hush"})),
        create("character", "Vex", json!({"secret": true}))
    ]));
    let desk = view(&client.save, &[]);
    desk.form("desk/rows", "Apply").with(&[("all", "yes"), ("deed", "tell"), ("characters", "Bram")]).save();
    let known = client.ask("search_entities", json!({"asCharacter": "Bram"}));
    assert_has(&known, &["Vex", "Ilse"]);
    assert_lacks(known, &["hush"]);
}
