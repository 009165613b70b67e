//! The desk publishes and drops nothing by accident, and its pages leave nothing out.

use crate::support::*;

#[test]
fn a_form_that_is_sent_again_after_a_restart_is_saved_once() {
    let mut client = harbour();
    let first = pages::view(&client.save, &[]);
    let form = first.form("desk/checkpoint", "Save").with(&[("title", "Dawn"), ("playerRecap", "Fog.")]);
    form.save();
    let second = pages::view(&client.save, &[]);
    let mut again = second.form("desk/checkpoint", "Save");
    again.values = form.values;
    assert_has(again.save(), &["saved already"]);
    assert_eq!(column(&client.ask("list_checkpoints", json!({}))["checkpoints"], "title"), json!(["Dawn"]));
}

#[test]
fn a_form_publishes_and_drops_nothing_by_itself() {
    let mut client = harbour();
    client.write(json!({"changes": [link("Bram", "robs", "Ilse", json!({"secret": true})), update("Bram", json!({"description": "Same.\n\nSame."}))]}));
    client.record("A bell rang.");
    let desk = pages::view(&client.save, &[]);
    desk.form("desk/entities/4/link", "Save").with(&[("relation", "robs"), ("to", "Ilse")]).save();
    assert_lacks(players_export(&client.save), &["robs"]);
    assert_has(
        pages::words(&desk.form("desk/events/1", "Save").with(&[("summary", " ")]).send(&[]).body),
        &["What happened: It is empty."],
    );
    assert_has(
        desk.form("desk/entities/5", "Save").with(&[("value of hp", "lots")]).send(&[]).body,
        &["must be a number"],
    );

    let form = desk.form("desk/entities/4/paragraphs", "Move");
    let first = form.values.keys().find(|name| name.starts_with("hide")).unwrap().clone();
    form.with(&[(&first, "yes")]).save();
    assert_eq!(client.seen("Bram")["description"], "Same.");
    desk.form("desk/scenes/1", "Save").with(&[("location", "Cellar"), ("unseen", "Bram")]).save();
    assert_has(client.ask("recall", json!({}))["scene"].take(), &["Cellar", "\"unseen\":[\"Bram\"]"]);
}

#[test]
fn pages_and_recall_agree_on_whom_an_event_names() {
    let mut client = world();
    client.apply(json!(["Shaun Gilmore", "Guard Captain Hale", "Will Turner"].map(|name| create(
        "character",
        name,
        json!({})
    ))));
    for summary in
        ["Gilmore sold a ring.", "Guard duty passed quietly.", "Hale slept.", "Will the bridge hold?", "Will jumped."]
    {
        client.write(json!({"summary": summary, "witnesses": ["nobody"]}));
    }
    let desk = pages::view(&client.save, &[]);
    for (id, only) in [(1, "Gilmore sold a ring."), (2, "Hale slept."), (3, "Will jumped.")] {
        assert_eq!(column(&client.ask("recall", json!({"about": id}))["story"], "summary"), json!([only]));
        assert_eq!(desk.main(&format!("timeline?about={id}")).matches("class=\"event").count(), 1);
        assert_eq!(desk.main("timeline").matches(&format!("/entities/{id}\"")).count(), 1);
    }
}

#[test]
fn nothing_is_beyond_reach_and_history_tells_how_it_was() {
    let mut client = harbour();
    let timers: Vec<Value> =
        (1..=60).map(|hour| json!({"name": format!("Bell {hour}"), "in": format!("{hour}h")})).collect();
    client.apply(json!([
        update("The ritual", json!({"timers": timers})),
        off_stage("The ritual", json!({"active": false}))
    ]));
    client.apply(
        (0..60)
            .map(|at| create("note", &format!("Rumour {at}"), json!({"secret": true, "knownBy": ["@Ilse"]})))
            .collect(),
    );
    client.apply(json!([
        link("Bram", "robs", "Sack", json!({"secret": true, "knownBy": ["@Ilse"]})),
        update("Ilse", json!({"locationRef": "@Cellar"}))
    ]));
    client.apply(json!([update("Cellar", json!({"name": "Crypt"}))]));
    client.ask("dungeon_master", json!({"action": "I jump", "nextCheckDifficulty": 12}));
    let desk = pages::view(&client.save, &[]);
    assert_has(desk.read(""), &["All timers", "The ritual off stage", "needs a roll of 12"]);
    assert_has(desk.read("timers?page=2"), &["Bell 60"]);
    assert_has(desk.read("entities/5/knows?page=2"), &["Rumour 59", "Bram robs Sack"]);
    assert_has(desk.read("entities/5"), &["Quay → Cellar", "Day 1, 08:00"]);
    assert_has(desk.get("entities/999").body, &["Not found", "Chronicle"]);
}
