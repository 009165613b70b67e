//! Foundry VTT's journals, actors and items, exported or from a pack's sources.

use std::collections::HashMap;

use serde_json::Value;

use super::sink::Sink;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::exchange::decode::{Json, Object};
use crate::exchange::document::{Audience, Document};
use crate::exchange::fields::{field, flag, squeezed, text_of, texts_of};
use crate::exchange::report::Action;
use crate::exchange::words;
use crate::model::text::{self, one_line};
use crate::model::{Attribute, Kind, Scalar};

/// The level of ownership from which a player can read a document.
const OBSERVER: f64 = 2.0;
const MARKDOWN: &str = "2";
/// The lists in an adventure that are read, and those that are not.
const CONTENTS: [&str; 4] = ["journal", "actors", "items", "tables"];
const STAGING: [&str; 5] = ["scenes", "combats", "macros", "cards", "playlists"];

pub fn is_document(file: &Object) -> bool {
    let is_foundrys = || file.has(&["id", "flags", "ownership", "permission", "img", "stats"]);
    file.has(&["name"])
        && (file.get(&["pages", "journal"]).is_some_and(Json::is_list)
            || file.has(&["formula"]) && file.has(&["results"])
            || file.has(&["type"])
                && (file.get(&["system"]).is_some_and(Json::is_object)
                    || file.get(&["data"]).is_some_and(Json::is_object)
                        && file.has(&["token", "permission", "effects"]))
            || file.has(&["content"])
                && file.has(&["permission", "folder", "flags"])
                && is_foundrys()
                && !file.has(&["keys", "key"]))
}

/// Whether all players may read it. `None` if it does not say, or follows its journal.
fn is_shared(document: &Value) -> Option<bool> {
    let level: f64 = text_of(field(field(document, &["ownership", "permission"]), &["default"])).parse().ok()?;
    (level >= 0.0).then_some(level >= OBSERVER)
}

/// With the ID that links name, the notes that modules keep beside it, and who may read it.
fn hand_over(mut document: Document, records: &[&Value], shared: Option<bool>, sink: &mut dyn Sink) -> Result<()> {
    for record in records {
        let source = [field(record, &["stats"]), field(record, &["flags"])]
            .map(|own| text_of(field(field(own, &["exportsource"]), &["uuid"])));
        let ids = [text_of(field(record, &["id"]))].into_iter().chain(source);
        document.ids.extend(ids.filter_map(|id| Some(id.rsplit('.').next()?.to_owned())).filter(|id| !id.is_empty()));
        add_texts(field(record, &["flags"]), Reach::Notes, &mut document);
    }
    match shared {
        Some(true) => document.audience = Audience::Everyone,
        Some(false) => document.secret = Some("its ownership in Foundry".into()),
        None => document.secret = Some("its export not saying that players may see it".into()),
    }
    sink.document(document)
}

/// With Foundry's links as wikilinks, and its inline rolls as text.
fn prose(html: &str) -> String {
    let rolls = pattern!(r"\[\[(?:/\w+\s*)?([^\]]*)\]\](?:\{([^}]*)\})?");
    let plain = rolls
        .replace_all(html, |roll: &regex::Captures| roll.get(2).map_or(&roll[1], |label| label.as_str()).to_owned());
    let links = pattern!(r"(?:@|&amp;|&)(\w+)\[([^\]]*)\](?:\{([^}]*)\})?");
    let link = |found: &regex::Captures| {
        let is_pointer =
            ["UUID", "Compendium", "Embed", "JournalEntry", "Actor", "Item", "RollTable"].contains(&&found[1]);
        let id = found[2].split(['#', ' ']).next().and_then(|uuid| uuid.rsplit('.').next()).unwrap_or_default();
        // Older versions also link by a name.
        let is_id = found[2].contains('.') || pattern!(r"^\w{16}$").is_match(&found[2]);
        match found.get(3).map(|label| label.as_str()) {
            Some(label) if is_pointer && is_id => format!("[[{label} @{id}|{label}]]"),
            Some(label) if is_pointer => format!("[[{}|{label}]]", &found[2]),
            Some(label) => label.to_owned(),
            None if is_pointer && is_id => format!("[[@{id}]]"),
            None if is_pointer => format!("[[{}]]", &found[2]),
            None => found[2].to_owned(),
        }
    };
    links.replace_all(&plain, link).into()
}

pub fn read(records: &[Json], sink: &mut dyn Sink) -> Result<&'static str> {
    // A .db file gets a new line for every change, and the last one counts.
    let id_of = |record: &Json| record.object().text(&["id"]);
    let last: HashMap<String, usize> = records.iter().map(id_of).zip(1..).collect();
    for (number, record) in (1..).zip(records) {
        let (object, id, place) = (record.object(), id_of(record), format!("record {number}"));
        if !id.is_empty() && last[&id] != number || object.has(&["deleted"]) {
            sink.skipped(&place, "a later line replaces or deletes it");
        } else if !is_document(&object) {
            sink.skipped(&place, "it is neither a journal, an actor, an item nor a table");
        } else if object.has(&["journal"]) {
            read_adventure(&object, sink)?;
        } else {
            read_document(&record.value()?, sink)?;
        }
    }
    Ok("Foundry documents")
}

fn read_adventure(adventure: &Object, sink: &mut dyn Sink) -> Result<()> {
    let name = adventure.text(&["name"]);
    for list in STAGING.into_iter().filter(|list| !adventure.items(&[list]).is_empty()) {
        sink.skipped(&name, &format!("its {list}"));
    }
    let description = adventure.text(&["description"]);
    if !description.is_empty() {
        hand_over(Document { texts: vec![prose(&one_line(&description))], ..Document::named(&name) }, &[], None, sink)?;
    }
    CONTENTS
        .iter()
        .flat_map(|list| adventure.items(&[list]))
        .try_for_each(|record| read_document(&record.value()?, sink))
}

fn read_document(record: &Value, sink: &mut dyn Sink) -> Result<()> {
    let document = match field(record, &["results"]).as_array() {
        Some(results) => table(record, results),
        None if field(record, &["system", "data"]).is_object() => {
            let source = format!("{}, {}", sink.path(), text_of(field(record, &["name"])));
            sink.report().remark(
                Action::Dropped,
                source,
                "game data other than its texts, main numbers and the names of its items",
            );
            actor(record)
        }
        None => return read_journal(record, sink),
    };
    hand_over(document, &[record], is_shared(record), sink)
}

fn table(table: &Value, results: &[Value]) -> Document {
    let mut rows = format!("| {} | Result |\n|---|---|", text_of(field(table, &["formula"])));
    for result in results {
        let mut range = texts_of(field(result, &["range"]));
        range.dedup();
        rows += &format!(
            "\n| {} | {} |",
            range.join("-"),
            prose(&one_line(&text_of(field(result, &["text", "description", "name"]))))
        );
    }
    let texts = vec![prose(&one_line(&text_of(field(table, &["description"])))), rows];
    Document { kind: Some(Kind::Note), texts, ..Document::named(&text_of(field(table, &["name"]))) }
}

/// What players know of an item that is not identified: its name, and its description.
fn disguise(item: &Value) -> Option<(String, String)> {
    let system = field(item, &["system", "data"]);
    let state = field(system, &["identification"]);
    if flag(field(system, &["identified"])) != Some(false) && text_of(field(state, &["status"])) != "unidentified" {
        return None;
    }
    let seen = field(if state.is_object() { state } else { system }, &["unidentified"]);
    let name = Some(text_of(field(seen, &["name"]))).filter(|name| !name.is_empty());
    let texts =
        [field(seen, &["description"]), &seen["data"]["description"]["value"], &system["description"]["unidentified"]];
    Some((
        name.unwrap_or_else(|| format!("Unidentified {}", text_of(field(item, &["type"])))),
        texts.map(text_of).concat(),
    ))
}

fn read_journal(journal: &Value, sink: &mut dyn Sink) -> Result<()> {
    let name = text_of(field(journal, &["name"]));
    let pages = field(journal, &["pages"]).as_array().map_or(std::slice::from_ref(journal), Vec::as_slice);
    for (at, page) in pages.iter().enumerate() {
        let (title, text) = (text_of(field(page, &["name"])), field(page, &["text"]));
        let markdown = Some(text_of(field(text, &["markdown"])))
            .filter(|own| !own.is_empty() && text_of(field(text, &["format"])) == MARKDOWN);
        let body = markdown
            .unwrap_or_else(|| one_line(&text_of(field(if text.is_object() { text } else { page }, &["content"]))));
        if body.is_empty() {
            sink.skipped(&format!("{name}, {title}"), "the page has no text");
            continue;
        }
        // A lone page goes by its journal's name. Either name can mark it.
        let (own, group) = if pages.len() == 1 { (&name, &title) } else { (&title, &name) };
        let groups = Vec::from_iter((group != own).then(|| group.clone()));
        let document =
            Document { part: format!("{name}/{title}"), texts: vec![prose(&body)], groups, ..Document::named(own) };
        let shared = match (is_shared(journal), is_shared(page)) {
            (Some(false), _) => Some(false),
            (journal, page) => page.or(journal),
        };
        // A link to the journal leads to its first page.
        let records = if at == 0 && !std::ptr::eq(page, journal) { vec![page, journal] } else { vec![page] };
        hand_over(document, &records, shared, sink)?;
    }
    Ok(())
}

fn actor(actor: &Value) -> Document {
    let (system, label) = (field(actor, &["system", "data"]), text_of(field(actor, &["type"])));
    let is_actor = !field(actor, &["prototypetoken", "token", "items"]).is_null();
    let named = words::meaning(&label).kind();
    let kind = named.unwrap_or(if is_actor { Kind::Character } else { Kind::Item });
    let name = text_of(field(actor, &["name"]));
    let mut document = Document { kind: Some(kind), ..Document::named(&name) };
    add_texts(system, Reach::Unknown, &mut document);
    if let Some((seen, description)) = disguise(actor) {
        (document.entity.name, document.entity.gm_notes) = (seen, format!("Its true name is {name}."));
        document.texts.iter_mut().for_each(|own| *own = format!("<secret>{own}</secret>"));
        document.texts.push(prose(&one_line(&description)));
    }
    let (details, attributes) = (field(system, &["details"]), field(system, &["attributes"]));
    let number = |value: &Value| value.is_number().then(|| Scalar::parse(&value.to_string()));
    let hp = [field(attributes, &["hp"]), field(system, &["hp", "health"])].into_iter().find(|hp| hp.is_object());
    if let Some((value, hp)) = hp.and_then(|hp| Some((number(field(hp, &["value"]))?, hp))) {
        let max = number(field(hp, &["max"])).filter(|max| max.compare(&value).is_some_and(std::cmp::Ordering::is_ge));
        document.entity.attributes.push(Attribute { max, ..Attribute::new("hp".into(), value) });
    }
    let abilities =
        field(system, &["abilities"]).as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value));
    let facts = ["cr", "level", "alignment", "race"].map(|name| (name, field(details, &[name])));
    for (name, value) in abilities.chain(facts).chain([("ac", field(attributes, &["ac"]))]) {
        let value = text_of(if value.is_object() { field(value, &["value", "flat", "mod"]) } else { value });
        document
            .entity
            .attributes
            .extend((!value.is_empty()).then(|| Attribute::new(name.into(), Scalar::parse(&value))));
    }
    let mut items = Vec::new();
    for item in field(actor, &["items"]).as_array().into_iter().flatten() {
        let (name, seen) = (text_of(field(item, &["name"])), disguise(item).map(|(seen, _)| seen));
        seen.iter()
            .for_each(|seen| text::push_paragraph(&mut document.entity.gm_notes, &format!("{seen} is really {name}.")));
        items.push(seen.unwrap_or(name));
    }
    let items = text::distinct(items).join(", ");
    document.entity.attributes.extend((!items.is_empty()).then(|| Attribute::new("items".into(), Scalar::Text(items))));
    document
}

/// What the keys so far say of the texts below them.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// Prose here is kept, and hidden.
    Unknown,
    Public,
    Hidden,
    /// A module's settings, of which only notes are kept.
    Notes,
}

/// Each game system has its own places for prose.
fn add_texts(value: &Value, reach: Reach, document: &mut Document) {
    const PUBLIC: [&str; 9] = [
        "biography",
        "description",
        "publicnotes",
        "blurb",
        "appearance",
        "backstory",
        "background",
        "notes",
        "public",
    ];
    let labels = words::Labels::default();
    for (key, inner) in value.as_object().into_iter().flatten().filter(|(key, _)| *key != "unidentified") {
        let name = squeezed(key);
        let is_private = labels.is_secret_key(key) || labels.is_marker(key) || name.starts_with("private");
        let is_public = PUBLIC.iter().any(|known| name.ends_with(known));
        let own = match reach {
            // Where there is a text for the public, the other is not.
            _ if is_private || name == "value" && value.get("public").is_some() => Reach::Hidden,
            Reach::Notes if name.ends_with("notes") => Reach::Hidden,
            Reach::Unknown if is_public => Reach::Public,
            Reach::Public if inner.is_string() && !is_public && name != "value" => Reach::Unknown,
            other => other,
        };
        let Some(html) = inner.as_str().filter(|html| !html.trim().is_empty()) else {
            add_texts(inner, own, document);
            continue;
        };
        let is_prose = html.contains("</") || html.split_whitespace().count() > 5;
        match own {
            Reach::Public => document.texts.push(prose(&one_line(html))),
            Reach::Hidden | Reach::Unknown if is_prose || own == Reach::Hidden => {
                document.texts.push(format!("<secret>{}</secret>", prose(&one_line(html))));
            }
            _ => {}
        }
    }
}
