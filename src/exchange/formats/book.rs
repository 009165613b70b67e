//! Lorebooks of SillyTavern, the card specifications, NovelAI, Agnai and RisuAI, and AI Dungeon's story cards.
//! They differ in their keys' names, and real files mix them.

use std::collections::HashMap;

use regex::Captures;
use serde_json::Value;

use super::sink::Sink;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::exchange::decode::{Json, Object};
use crate::exchange::document::{Audience, Document, Shape};
use crate::exchange::fields::{SECRECY_KEYS, field, flag, plain_text, squeezed, text_of, texts_of};
use crate::exchange::report::Action;
use crate::model::{Cue, Entity, Needs, Requirement, limits, text};

const TEXT: [&str; 4] = ["content", "text", "entry", "value"];
const KEYS: [&str; 4] = ["key", "keys", "keywords", "triggers"];

pub struct Macros {
    pub speaker: String,
}

impl Macros {
    /// What a chat would not show goes to `hidden`.
    pub fn filled(&self, prose: &str, hidden: &mut String) -> String {
        let name = |found: &Captures| {
            if found.get(1).or(found.get(2)).is_some() {
                text::prefix(&self.speaker, limits::NAME)
            } else {
                "the player"
            }
            .to_owned()
        };
        let named = pattern!(r"(?i)\{\{\s*(?:(char)|user)\s*\}\}|<(?:(bot|char)|user)>").replace_all(prose, name);
        let comments = pattern!(r"(?is)\{\{\s*(?://|comment:|hidden_key:)(.*?)(?:\}\}|\z)|(?m:^@@+\w[^\n]*\n?)");
        for comment in comments.captures_iter(&named).filter_map(|found| found.get(1)) {
            text::push_paragraph(hidden, comment.as_str().trim());
        }
        comments.replace_all(&named, "").trim().into()
    }
}

/// Where the entries are: a card's book under `data`, a NovelAI scenario's or story's further in.
fn inner<'a>(file: &Object<'a>) -> Option<Object<'a>> {
    let places = [file.object(&["data"]), file.object(&["lorebook"]), file.object(&["content"]).object(&["lorebook"])];
    places.into_iter().find(|book| book.has(&["entries"]))
}

fn entries<'a>(book: &Object<'a>) -> Option<Json<'a>> {
    let is_risu = book.text(&["type"]).eq_ignore_ascii_case("risu");
    let listed =
        book.get(&["entries", "storycards", "worldinfo", "lorebook"]).or(book.get(&["data"]).filter(|_| is_risu));
    listed.filter(|entries| entries.is_list() || entries.is_object())
}

pub fn is_book(file: &Object) -> bool {
    inner(file).is_some() || entries(file).is_some()
}

pub fn is_entry(entry: &Object) -> bool {
    entry.has(&KEYS) && entry.has(&TEXT)
}

pub fn read(file: &Object, sink: &mut dyn Sink) -> Result<&'static str> {
    let inner = inner(file);
    sink.introduce(&file.text(&["name", "title"]), "");
    read_with(inner.as_ref().unwrap_or(file), &Macros { speaker: "Narrator".into() }, sink)?;
    for key in ["prompt", "context", "content"].into_iter().filter(|key| file.has(&[key])) {
        sink.skipped("", &format!("its {key} sets up a story, and only its lorebook is read"));
    }
    Ok("a lorebook")
}

pub fn read_entries(entries: &[Json], sink: &mut dyn Sink) -> Result<&'static str> {
    let macros = Macros { speaker: "Narrator".into() };
    for (at, entry) in entries.iter().enumerate() {
        read_entry(&format!("entry {at}"), &entry.value()?, &HashMap::new(), &macros, sink)?;
    }
    Ok("story cards")
}

pub fn read_with(book: &Object, macros: &Macros, sink: &mut dyn Sink) -> Result<()> {
    sink.introduce(&book.text(&["name"]), &macros.filled(&book.text(&["description"]), &mut String::new()));
    let Some(listed) = entries(book) else { return Ok(()) };
    let by_place = listed.items().into_iter().enumerate().map(|(at, entry)| (at.to_string(), entry));
    let entries: Vec<(String, Json)> = listed.object().0.into_iter().chain(by_place).collect();
    let mut categories = HashMap::new();
    for category in book.items(&["categories"]).into_iter().map(Json::object) {
        categories.insert(category.text(&["id"]), category.text(&["name"]));
    }
    for folder in listed.items().into_iter().map(Json::object).filter(|entry| entry.text(&["mode"]) == "folder") {
        categories.insert(folder.text(&["key"]), folder.text(&["comment"]));
    }
    for (uid, entry) in entries {
        read_entry(&format!("entry {uid}"), &entry.value()?, &categories, macros, sink)?;
    }
    Ok(())
}

fn read_entry(
    place: &str,
    entry: &Value,
    categories: &HashMap<String, String>,
    macros: &Macros,
    sink: &mut dyn Sink,
) -> Result<()> {
    let content = text_of(field(entry, &TEXT));
    if content.is_empty() {
        sink.skipped(place, "it has no content");
        return Ok(());
    }
    let title = macros.filled(&text_of(field(entry, &["name", "displayname", "title", "comment"])), &mut String::new());
    // SillyTavern fills an empty title with the first key.
    let title = if pattern!(r"(?s)^/.+/[a-z]*$|\\[bwds]|\(\?").is_match(&title) { String::new() } else { title };
    let mut document = Document { shape: Shape::Lore, audience: Audience::Everyone, ..Document::named(&title) };
    let unread = unread_settings(entry);
    if !unread.is_empty() {
        let source = format!("{}, {place}", sink.path());
        sink.report().remark(Action::Dropped, source, format_args!("settings that recall does not follow: {unread}"));
    }
    for pattern in set_cue(&mut document.entity, entry, &content) {
        sink.skipped(place, &format!("the key {pattern} is a regular expression that cannot be read"));
    }
    document.texts.push(macros.filled(&content, &mut document.entity.gm_notes));
    if title.is_empty() {
        // A key must not become a name, so an entry without a title only cites its first. Its text may be secret.
        let title =
            format!("Lore: {}", document.entity.triggers.first().map_or(place.into(), |key| text::clip(key, 60)));
        let source = format!("{}, {place}", sink.path());
        sink.report().remark(Action::Renamed, source, format_args!("it is now \"{title}\", because it has no title"));
        (document.part, document.entity.name) = (title.clone(), title);
    }
    // AI Dungeon shows a card's notes to neither the model nor the players.
    text::push_paragraph(&mut document.entity.gm_notes, &text_of(field(entry, &["description", "notes"])));
    let category = categories.get(&text_of(field(entry, &["category", "folder"]))).cloned();
    document
        .groups
        .extend(category.into_iter().chain([text_of(field(entry, &["type"]))]).filter(|group| !group.is_empty()));
    for key in SECRECY_KEYS {
        document.fields.extend(
            Some(field(entry, &[key])).filter(|value| !value.is_null()).map(|value| (key.to_owned(), value.clone())),
        );
    }
    sink.document(document)
}

/// Those that narrow when the entry comes up in its own program.
fn unread_settings(entry: &Value) -> String {
    let is_set = |key: &&str| {
        let name = squeezed(key);
        [entry, field(entry, &["extensions"])].into_iter().map(|holder| field(holder, &[&name])).any(
            |value| match value {
                Value::Object(_) => {
                    !plain_text(field(value, &["names"])).is_empty() || !plain_text(field(value, &["tags"])).is_empty()
                }
                Value::Number(number) => number.as_f64() != Some(if name == "probability" { 100.0 } else { 0.0 }),
                other => flag(other) == Some(true),
            },
        )
    };
    Vec::from_iter(["caseSensitive", "characterFilter", "probability", "cooldown", "delay"].into_iter().filter(is_set))
        .join(", ")
}

#[derive(Default)]
struct Keys {
    words: Vec<String>,
    patterns: Vec<String>,
    unreadable: Vec<String>,
}

impl Keys {
    /// With `are_patterns`, a key needs no slashes to be one.
    fn read(listed: &Value, are_patterns: bool) -> Self {
        let written = match listed.as_str() {
            // A comma inside a pattern parts nothing.
            Some(all) if !are_patterns => text::distinct(
                pattern!(r"\s*/(?:\\.|[^/\\])+/[a-z]*\s*(?:,|$)|[^,]+")
                    .find_iter(all)
                    .map(|key| key.as_str().trim_end_matches(',')),
            ),
            _ => text::distinct(texts_of(listed)),
        };
        let mut keys = Self::default();
        for key in written {
            let pattern = match pattern!(r"(?s)^/(.+)/([a-z]*)$").captures(&key) {
                Some(found) if found[2].contains('i') => format!("(?i){}", found[1].replace("\\/", "/")),
                Some(found) => found[1].replace("\\/", "/"),
                None if are_patterns && key.contains(|c| r"\.+*?()|[]{}^$".contains(c)) => format!("(?i){key}"),
                None => {
                    keys.words.push(text::prefix(&key, limits::NAME).into());
                    continue;
                }
            };
            match Cue::compile(&pattern).filter(|_| pattern.len() <= limits::NAME && keys.patterns.len() < limits::LIST)
            {
                Some(_) => keys.patterns.push(pattern),
                None => keys.unreadable.push(key),
            }
        }
        keys
    }

    fn condition(self, needs: Needs) -> Option<Requirement> {
        (!self.words.is_empty() || !self.patterns.is_empty()).then_some(Requirement {
            needs,
            words: self.words,
            patterns: self.patterns,
        })
    }
}

/// Returns the patterns that cannot be read.
fn set_cue(entity: &mut Entity, entry: &Value, content: &str) -> Vec<String> {
    let (is_set, extensions) = (|keys: &[&str]| flag(field(entry, keys)), field(entry, &["extensions"]));
    // SillyTavern sets `use_regex` on every entry that it exports, and does not mean it.
    let is_from_tavern = !field(extensions, &["selectivelogic", "displayindex"]).is_null();
    let uses_regex = is_set(&["useregex"]) == Some(true) && !is_from_tavern;
    let mut keys = Keys::read(field(entry, &KEYS), uses_regex);
    let is_selective = is_set(&["selective"]).unwrap_or(!field(entry, &["keysecondary"]).is_null());
    if is_selective && !uses_regex {
        let logic = [entry, extensions].map(|holder| text_of(field(holder, &["selectivelogic"])));
        let needs = match logic.iter().find_map(|logic| logic.parse::<f32>().ok()).unwrap_or(0.0) as u8 {
            1 => Needs::NotAll,
            2 => Needs::None,
            3 => Needs::All,
            _ => Needs::Any,
        };
        let mut secondary = Keys::read(field(entry, &["keysecondary", "secondarykeys", "secondkey"]), false);
        keys.unreadable.append(&mut secondary.unreadable);
        entity.cue.conditions.extend(secondary.condition(needs));
    }
    entity.active = is_set(&["disable", "disabled"]) != Some(true) && is_set(&["enabled"]) != Some(false);
    let mut is_always_on = is_set(&["constant"]) == Some(true) && !uses_regex
        || is_set(&["forceactivation", "alwaysactive"]) == Some(true);
    let (mut is_forced, mut is_barred) = (false, false);
    for found in pattern!(r"(?m)^@@(\w+)[ \t]*(.*)").captures_iter(content) {
        let mut listed = Keys::read(&found[2].split(',').collect(), uses_regex);
        match &found[1] {
            "activate" => is_forced = true,
            "dont_activate" => is_barred = true,
            "additional_keys" if uses_regex => {
                keys.words.append(&mut listed.words);
                keys.patterns.append(&mut listed.patterns);
            }
            "additional_keys" => entity.cue.conditions.extend(listed.condition(Needs::Any)),
            "exclude_keys" if !uses_regex => entity.cue.conditions.extend(listed.condition(Needs::None)),
            _ => {}
        }
    }
    entity.active &= is_forced || !is_barred;
    is_always_on |= is_forced;
    entity.pinned = entity.active && is_always_on;
    (entity.triggers, entity.cue.patterns) = (text::distinct(keys.words), keys.patterns);
    keys.unreadable
}
