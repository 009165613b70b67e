//! Slips that a write points out.

use crate::support::*;

#[test]
fn a_public_text_that_names_both_ends_of_a_secret_link() {
    let mut client = furnished();
    assert_has(&client.record("Mara kisses Osric.")["warnings"], &["both ends", "Osric hush loves Mara"]);
    assert_eq!(client.record("Mara leaves Port.")["warnings"], json!([]));
}

#[test]
fn timers_that_outlive_their_entity() {
    let mut client = harbour();
    client.apply(json!([update("Bram", json!({"timers": {"Rows home": "1h"}}))]));
    assert_has(&client.apply(json!([update("Bram", json!({"active": false}))]))["warnings"], &["timers", "Rows home"]);
}

#[test]
fn a_new_name_that_holds_an_old_one() {
    let mut client = harbour();
    let mut warnings = |kind: &str, name: &str| client.apply(json!([create(kind, name, json!({}))]))["warnings"].take();
    assert_has(warnings("character", "Corrupted Warden Ilse"), &["\\\"Ilse\\\" (#5)", "merge"]);
    for (kind, name) in [("character", "Ilse's sister"), ("character", "Bram 2"), ("item", "Lantern of Bram")] {
        assert_eq!(warnings(kind, name), json!([]), "{name}");
    }
}

#[test]
fn the_nearest_twin_of_an_attribute_is_named() {
    let mut client = harbour();
    let mut warnings =
        |name: &str| client.apply(json!([update("Ilse", json!({"attributes": {name: 1}}))]))["warnings"].take();
    assert_eq!(warnings("healing potion"), json!([]));
    assert_has(warnings("healing potions"), &["beside \\\"healing potion\\\""]);
    assert_has(warnings("Hit Points"), &["beside \\\"hp\\\""]);
}

#[test]
fn a_ref_of_the_batch_takes_no_at_sign() {
    let changes =
        json!([update("Bram", json!({"locationRef": "@cis"})), create("location", "Cistern", json!({"ref": "cis"}))]);
    assert_has(harbour().refuse_changes(changes), &["Drop the @"]);
}

#[test]
fn an_unmasking_says_which_status_stayed() {
    let mut client = harbour();
    let answer = client
        .apply(json!([create("character", "The Mask", json!({"status": "Arrested"})), merge("The Mask", "Bram")]));
    assert_has(&answer["warnings"], &["Arrested", "keeps \\\"Rowing\\\"", "update its status"]);
}

#[test]
fn a_new_entitys_notes_need_no_secret_event() {
    let mut client = harbour();
    client.write(
        json!({"changes": [create("character", "Wick", json!({"gmNotes": "A spy."}))], "summary": "Wick arrives."}),
    );
    let noted = json!({"changes": [update("Wick", json!({"gmNotes": "A double spy."}))], "summary": "Wick smiles."});
    assert_has(client.refusal("apply_world_changes", noted), &["gmSummary"]);
}
