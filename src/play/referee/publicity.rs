//! Which texts of a ruling players can read, and keeping secrets out of them.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::base::error::Result;
use crate::campaign::{Asked, Cleared, Reader, Trial};
use crate::model::Entity;
use crate::search::Source;

type Known = BTreeSet<(Source, u64)>;

const ADVICE: &str = "Players would read that. Reveal it properly, or leave it out.";
/// The keys, at any depth of a change, whose texts are stored.
const STORED: [&str; 10] =
    ["name", "description", "append", "status", "role", "aliases", "tags", "relation", "value", "attribute"];

/// Drops the sentences that leak. Returns `seen` if there were none.
pub fn clear_ruling(
    trial: &Trial,
    (arguments, seen): (&mut Value, &mut String),
    known: &Known,
    leaks: &mut Vec<String>,
) -> Result<Option<Cleared>> {
    let places = public_places(arguments, trial.after)?;
    let texts: Vec<String> = places
        .iter()
        .map(|place| arguments.pointer(place).and_then(Value::as_str).unwrap_or_default().into())
        .collect();
    let sieve = trial.sieve(&Vec::from_iter(texts.iter().chain([&*seen]).map(String::as_str)), known)?;
    let found_before = leaks.len();
    for (place, text) in places.iter().zip(&texts) {
        if let (Err(leak), Some(value)) = (sieve.clear(text)?, arguments.pointer_mut(place)) {
            leaks.extend(leak.causes.iter().map(|cause| format!("{cause} {ADVICE}")));
            *value = Some(leak.rest).filter(|rest| !rest.is_empty()).into();
        }
    }
    match sieve.clear(seen)? {
        Ok(cleared) => Ok((leaks.len() == found_before).then_some(cleared)),
        Err(leak) => {
            leaks.extend(leak.causes.iter().map(|cause| format!("{cause} {ADVICE}")));
            *seen = leak.rest;
            Ok(None)
        }
    }
}

/// Takes away the reasons of public rolls that leak, and returns why.
pub fn clear_reasons(trial: &Trial, rolls: &mut [Asked], known: &Known) -> Result<Vec<String>> {
    let reasons: Vec<&str> = rolls.iter().filter_map(|asked| asked.roll.reason.as_deref()).collect();
    let sieve = trial.sieve(&reasons, known)?;
    let mut leaks = Vec::new();
    for asked in rolls.iter_mut().filter(|asked| !asked.secret) {
        if let Err(leak) = sieve.clear(asked.roll.reason.as_deref().unwrap_or_default())? {
            leaks.extend(
                leak.causes
                    .iter()
                    .map(|cause| format!("{cause} Players read a roll's reason. Reword it, or roll in secret.")),
            );
            asked.roll.reason = None;
        }
    }
    Ok(leaks)
}

/// As JSON pointers. `after` is the world with the ruling in it.
fn public_places(arguments: &Value, after: &Reader) -> Result<Vec<String>> {
    let items = |list: &str| arguments[list].as_array().into_iter().flatten().enumerate();
    let mut places = Vec::new();
    if arguments["eventSecret"] != true {
        places.push("/summary".to_owned());
    }
    places.extend(["title", "summary", "time"].map(|field| format!("/scene/{field}")));
    places.extend(
        items("events").filter(|(_, event)| event["secret"] != true).map(|(at, _)| format!("/events/{at}/summary")),
    );
    // Words are as secret as the first event.
    let first_is_secret = match (&arguments["summary"], &arguments["gmSummary"]) {
        (Value::String(_), _) => arguments["eventSecret"] == true,
        (_, Value::String(_)) => true,
        _ => arguments["events"][0]["secret"] == true,
    };
    for (at, said) in items("said").filter(|_| !first_is_secret) {
        places.push(format!("/said/{at}/text"));
        // An entity that players cannot see speaks as "Someone". Any other speaker is a text.
        if after.find(said["speaker"].as_str().unwrap_or_default(), &[]).is_err() {
            places.push(format!("/said/{at}/speaker"));
        }
    }
    for (at, change) in items("changes") {
        if is_public(change, arguments, after)? {
            collect(change, &format!("/changes/{at}"), false, &mut places);
        }
    }
    places.retain(|place| arguments.pointer(place).is_some_and(Value::is_string));
    Ok(places)
}

fn is_public(change: &Value, arguments: &Value, after: &Reader) -> Result<bool> {
    let subject = |own: &Value| {
        let by_id = own["entityId"].as_u64().map(|id| format!("#{id}"));
        after.find(own["entityRef"].as_str().or(by_id.as_deref())?, &[]).ok().map(|entity| entity.id)
    };
    let mut all = arguments["changes"].as_array().into_iter().flatten();
    let mut is_revealed = || all.any(|own| !own["reveal"].is_null() && subject(own) == subject(change));
    if change["offStage"] == true && !is_revealed() || change["action"] == "unlink" || change["secret"] == true {
        return Ok(false);
    }
    let by_id = change["entityId"].as_u64().map(|id| format!("#{id}"));
    let by_name = change["name"].as_str().filter(|_| change["action"] == "create");
    let ends = [change["entityRef"].as_str(), change["toRef"].as_str(), by_id.as_deref(), by_name];
    for reference in ends.into_iter().flatten() {
        let created = arguments["changes"].as_array().into_iter().flatten().find(|own| own["ref"] == reference);
        let reference = created.and_then(|own| own["name"].as_str()).unwrap_or(reference);
        match after.find(reference, &[]) {
            Ok(Entity { secret: true, .. }) => return Ok(false),
            Err(failure) if !failure.is_refusal() => return Err(failure),
            _ => {}
        }
    }
    Ok(true)
}

fn collect(value: &Value, place: &str, is_stored: bool, places: &mut Vec<String>) {
    match value {
        Value::String(_) if is_stored => places.push(place.into()),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| collect(item, &format!("{place}/{at}"), is_stored, places))
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| {
                collect(field, &format!("{place}/{key}"), STORED.contains(&key.as_str()), places)
            });
        }
        _ => {}
    }
}
