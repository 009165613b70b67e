//! Foundry VTT's journals, actors and items, exported or from a pack's sources.

use serde_json::Value;

use super::sink::Sink;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::exchange::decode::{Json, Object};
use crate::exchange::document::Document;
use crate::exchange::fields::{field, squeezed, text_of};
use crate::exchange::words;
use crate::model::text::one_line;
use crate::model::{Attribute, Kind, Scalar};

/// The level of ownership from which a player can read a document.
const OBSERVER: f64 = 2.0;
const MARKDOWN: &str = "2";

pub fn is_document(file: &Object) -> bool {
    let is_foundrys = || file.has(&["id", "flags", "ownership", "permission", "img", "stats"]);
    file.has(&["name"])
        && (file.get(&["pages"]).is_some_and(Json::is_list)
            || file.has(&["type"])
                && (file.get(&["system"]).is_some_and(Json::is_object) || file.has(&["token"]) && file.has(&["data"]))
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

fn with_access(mut document: Document, shared: Option<bool>) -> Document {
    match shared {
        Some(false) => document.secret = Some("its ownership in Foundry".into()),
        None => document.doubt = Some("its export does not say who may see it"),
        Some(true) => {}
    }
    document
}

/// With Foundry's links as wikilinks, and its inline rolls as text.
fn prose(html: &str) -> String {
    let rolls = pattern!(r"\[\[(?:/\w+\s*)?([^\]]*)\]\](?:\{([^}]*)\})?");
    let plain = rolls
        .replace_all(html, |roll: &regex::Captures| roll.get(2).map_or(&roll[1], |label| label.as_str()).to_owned());
    let links = pattern!(r"(?:@|&amp;|&)(\w+)\[([^\]]*)\](?:\{([^}]*)\})?");
    let link = |found: &regex::Captures| match found.get(3) {
        Some(label) => format!("[[{}]]", label.as_str()),
        None if ["UUID", "Compendium", "Embed"].contains(&&found[1]) => String::new(),
        None => found[2].to_owned(),
    };
    links.replace_all(&plain, link).into()
}

pub fn read(documents: &[Json], sink: &mut dyn Sink) -> Result<&'static str> {
    for (number, document) in (1..).zip(documents) {
        if !is_document(&document.object()) {
            sink.skipped(&format!("record {number}"), "it is neither a journal, an actor nor an item");
            continue;
        }
        let document = document.value()?;
        if field(&document, &["system", "data"]).is_object() {
            sink.document(actor(&document))?;
        } else {
            read_journal(&document, sink)?;
        }
    }
    Ok("Foundry documents")
}

fn read_journal(journal: &Value, sink: &mut dyn Sink) -> Result<()> {
    let name = text_of(field(journal, &["name"]));
    let pages = field(journal, &["pages"]).as_array().map_or(std::slice::from_ref(journal), Vec::as_slice);
    for page in pages {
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
        sink.document(with_access(document, shared))?;
    }
    Ok(())
}

fn actor(actor: &Value) -> Document {
    let (system, label) = (field(actor, &["system", "data"]), text_of(field(actor, &["type"])));
    let is_actor = !field(actor, &["prototypetoken", "token", "items"]).is_null();
    let named = words::meaning(&label).kind();
    let kind = named.unwrap_or(if is_actor { Kind::Character } else { Kind::Item });
    let mut document = Document { kind: Some(kind), ..Document::named(&text_of(field(actor, &["name"]))) };
    add_texts(system, 0, &mut document);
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
    let items = field(actor, &["items"]).as_array().into_iter().flatten().map(|item| text_of(field(item, &["name"])));
    let items = crate::model::text::distinct(items).join(", ");
    document.entity.attributes.extend((!items.is_empty()).then(|| Attribute::new("items".into(), Scalar::Text(items))));
    with_access(document, is_shared(actor))
}

/// Each game system has its own places for prose.
fn add_texts(value: &Value, depth: usize, document: &mut Document) {
    const PUBLIC: [&str; 8] =
        ["biography", "description", "publicnotes", "blurb", "appearance", "backstory", "notes", "public"];
    let hide = |document: &mut Document, html: &str| {
        document.texts.push(format!("<secret>{}</secret>", prose(&one_line(html))))
    };
    for (key, inner) in value.as_object().into_iter().flatten() {
        let own = text_of(if inner.is_object() { field(inner, &["value"]) } else { inner });
        let is_private = words::Labels::default().is_secret_key(key) || squeezed(key).starts_with("private");
        let is_prose = inner.is_string() || field(inner, &["value"]).is_string();
        if is_prose && (is_private || PUBLIC.contains(&squeezed(key).as_str())) && !own.is_empty() {
            // Where there is a text for the public, the other is not.
            if is_private || !field(inner, &["public"]).is_null() {
                hide(document, &own);
            } else {
                document.texts.push(prose(&one_line(&own)));
            }
        }
        if depth < 3 && !is_private {
            add_texts(inner, depth + 1, document);
        }
    }
}
