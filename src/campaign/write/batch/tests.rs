//! What no tool call can reach: a writer with a narrow view.

use serde_json::{Value, json};

use crate::base::error::Error;
use crate::base::refusal::{Ground, Refusal, Step};
use crate::campaign::grant::{Grant, Power};
use crate::campaign::{Campaign, IfMissing, Outcome, WorldFields};
use crate::model::{Viewer, WorldId};

const WORLD: WorldId = WorldId(1);

fn apply(campaign: &Campaign, batch: Value) -> Result<String, Refusal> {
    let told = campaign.apply(WORLD, &serde_json::from_value(batch).unwrap(), None, |_, written| {
        let entities = written.value.results.iter().filter_map(|outcome| match outcome {
            Outcome::Saved { entity, .. } => Some(entity),
            _ => None,
        });
        Ok(format!("{:?} {:?}", entities.collect::<Vec<_>>(), written.warnings))
    });
    told.map_err(|error| if let Error::Refused(refusal) = error { *refusal } else { panic!("{error}") })
}

fn delegating(campaign: &Campaign, powers: &'static [Power]) -> Campaign {
    Campaign { grant: Grant::scribe(powers), ..campaign.clone() }
}

fn mystery() -> (tempfile::TempDir, Campaign) {
    let directory = tempfile::tempdir().unwrap();
    let campaign = Campaign::new(directory.path(), IfMissing::Create, 0);
    campaign.create_world(WorldFields::named("Fen")).unwrap();
    let changes = json!([
        {"action": "create", "kind": "character", "name": "Wick", "status": "Drinking", "gmNotes": "A spy."},
        {"action": "create", "kind": "character", "name": "Ilse"},
        {"action": "create", "kind": "character", "name": "Sable", "secret": true},
        {"action": "link", "entityRef": "@Wick", "toRef": "@Ilse", "relation": "betrays", "secret": true},
        {"action": "update", "entityRef": "@Wick", "status": "Murdered", "offStage": true},
    ]);
    apply(&campaign, json!({"changes": changes, "summary": "The bell rang.", "gmSummary": "A bell was stolen.", "eventKnownBy": ["@Ilse"]})).unwrap();
    (directory, campaign)
}

#[test]
fn a_narrow_writer_learns_no_secret_and_loses_none() {
    let (_directory, campaign) = mystery();
    let scribe = delegating(&campaign, &[Power::Add, Power::Play]);
    let changes = json!([
        {"action": "update", "entityRef": "@Sabel", "role": "Guard"},
        {"action": "create", "kind": "item", "name": "Sable", "ref": "fur"},
        {"action": "update", "entityRef": "fur", "status": "Wet"},
        {"action": "link", "entityRef": "@Wick", "toRef": "@Ilse", "relation": "betrays"},
        {"action": "unlink", "entityRef": "@Wick", "toRef": "@Ilse", "relation": "loves"},
        {"action": "delete", "entityRef": "@Ilse"},
        {"action": "update", "entityRef": "@Wick", "gmNotes": ""},
        {"action": "update", "entityRef": "@Ilse", "role": "Guard"},
    ]);
    let refusal = apply(&scribe, json!({"changes": changes})).unwrap_err();
    let all: Vec<_> = [&refusal]
        .into_iter()
        .chain(&refusal.others)
        .map(|own| (if let Step::Item(_, at) = own.path[0] { at } else { panic!("{own}") }, own.ground))
        .collect();
    assert_eq!(
        all,
        [
            (0, Ground::NotFound),
            (1, Ground::Unseen),
            (3, Ground::Unseen),
            (4, Ground::Rule),
            (5, Ground::Rule),
            (6, Ground::Rule)
        ]
    );
    assert!(!refusal.to_string().contains("Sable") && !refusal.to_string().contains("betrays"), "{refusal}");

    let missing = json!({"changes": [{"action": "update", "entityRef": "@Wick", "status": "Missing"}], "summary": "Sable sings."});
    assert!(apply(&delegating(&campaign, &[Power::Add]), missing.clone()).is_err());
    let told = apply(&scribe, missing).unwrap();
    assert!(
        told.contains("Missing") && !["Murdered", "spy", "Sable"].iter().any(|secret| told.contains(secret)),
        "{told}"
    );
    let wick = campaign.read(WORLD, &Viewer::GameMaster, |reader| reader.find("Wick", &[])).unwrap();
    assert_eq!((&*wick.status, &*wick.gm_notes), ("Murdered", "A spy."));
}
