//! Telling a file's format, and reading it as documents.

mod book;
mod card;
mod chat;
mod foundry;
mod front_matter;
mod memory;
mod note;
mod numbers;
mod sheet;
mod sink;
pub mod unread;

use self::sink::Record;
pub use self::sink::Sink;
use super::decode::{self, Json, Object};
use super::document::{extension, is_markdown};
use super::json;
use crate::base::error::{Error, Result, refusal, refuse};

const FORMATS: &str = "Markdown and text, CSV and TSV, character cards, lorebooks, story cards, Foundry journals and \
    actors, chat logs, memory-server JSONL, a SQLite save of the Node server, and rpg-worldstate's own JSON";

/// Whether a file among others is worth opening.
pub fn may_be_known(path: &str) -> bool {
    const KNOWN: &str = "txt text csv tsv tab json jsonl ndjson db yml yaml png lorebook scenario story";
    is_markdown(path) || KNOWN.split(' ').any(|known| known == extension(path))
}

fn unknown(cause: &str) -> Error {
    refusal!(UnknownFormat, "{cause}", hint = "The formats that can be imported are {FORMATS}.")
}

/// Goes by the content, and where that is plain text, by the name. Returns the format's name.
pub fn read(bytes: Vec<u8>, sink: &mut dyn Sink) -> Result<&'static str> {
    let ending = extension(sink.path());
    if bytes.starts_with(b"\x89PNG") {
        let text = card::text_in_png(&bytes)?;
        let card = Json::parse(&text).map_err(|cause| refusal!("The card in this PNG is not JSON: {cause}."))?;
        return card::read(&card.object(), sink);
    }
    if let Some(format) = unread::by_content(&bytes).or_else(|| unread::by_name(sink.path())) {
        refuse!("{format}");
    }
    let text = decode::text(bytes).ok_or_else(|| unknown("Its format is unknown: it is not text."))?;
    let (start, is_note) = (text.trim_start(), is_markdown(sink.path()));
    if start.is_empty() && !is_note {
        return Err(unknown("It is empty."));
    }
    let parsed = Json::parse(start);
    if let Ok(file) = parsed
        && let Some(format) = read_json(file, sink)?
    {
        return Ok(format);
    }
    let is_plain = ["txt", "text"].contains(&ending.as_str());
    if !is_note && let Some(format) = read_lines(start, &text, sink)? {
        return Ok(format);
    }
    match parsed {
        _ if ["yml", "yaml"].contains(&ending.as_str()) => {
            let converted = front_matter::yaml(&text).map(|value| value.to_string()).unwrap_or_default();
            let file = Json::parse(&converted).map_err(|_| unknown("It is not valid YAML."))?;
            read_json(file, sink)?.ok_or_else(|| unknown("Its format is unknown."))
        }
        _ if ["csv", "tsv", "tab"].contains(&ending.as_str()) || !is_note && sheet::looks_like_one(start) => {
            sheet::read(&text, sink)
        }
        Ok(file) if !is_note && (file.is_list() || file.is_object()) => match unread::in_json(&file.object()) {
            Some(format) => refuse!("{format}"),
            None => Err(unknown("Its format is unknown.")),
        },
        Err(_)
            if !is_note
                && !is_plain
                && start.lines().take(2).all(|line| Json::parse(line).is_ok_and(Json::is_object)) =>
        {
            Err(unknown("It is JSON Lines of an unknown format."))
        }
        Err(cause) if !is_note && !is_plain && start.starts_with(['{', '[']) => {
            refuse!("It is not valid JSON: {cause}.")
        }
        _ if is_note || start.starts_with("---\n") || start.starts_with("# ") => {
            note::read(&text, sink).map(|()| "Markdown notes")
        }
        _ if is_plain => note::read(&text, sink).map(|()| "plain text"),
        _ => Err(unknown("Its format is unknown. If it is plain text, end its name in .txt.")),
    }
}

/// `None` if it is JSON of no known format.
fn read_json(file: Json, sink: &mut dyn Sink) -> Result<Option<&'static str>> {
    let (object, items) = (file.object(), file.items());
    let records = if file.is_list() { &items[..] } else { std::slice::from_ref(&file) };
    let firsts: Vec<Object> = items.iter().take(5).map(|item| item.object()).collect();
    let any = |is_one: fn(&Object) -> bool| is_one(&object) || firsts.iter().any(is_one);
    Ok(Some(match () {
        () if json::reading::is_ours(&object) => {
            let path = sink.path().to_owned();
            let contents = json::reading::read(&object, &path, sink.report())?;
            sink.world(contents)?;
            "rpg-worldstate JSON"
        }
        () if any(chat::is_conversation) => chat::read_export(records, sink)?,
        () if object.items(&["conversations"]).first().is_some_and(|first| chat::is_conversation(&first.object())) => {
            chat::read_export(&object.items(&["conversations"]), sink)?
        }
        () if any(chat::is_tavern) => chat::read_tavern(&numbered("record", records), sink)?,
        () if any(foundry::is_document) => foundry::read(records, sink)?,
        () if card::is_card(&object) => card::read(&object, sink)?,
        () if book::is_book(&object) => book::read(&object, sink)?,
        () if firsts.iter().any(book::is_entry) => book::read_entries(&items, sink)?,
        () if any(memory::is_record) => memory::read(&numbered("record", records), sink)?,
        () if memory::is_graph(&object) => {
            let records = [object.items(&["entities"]), object.items(&["relations"])].concat();
            memory::read(&numbered("record", &records), sink)?
        }
        () if firsts.iter().any(card::is_card) => {
            items.iter().try_fold("", |_, card| card::read(&card.object(), sink))?
        }
        () => return Ok(None),
    }))
}

fn numbered<'a>(unit: &'static str, records: &[Json<'a>]) -> Vec<Record<'a>> {
    (1..).zip(records).map(|(number, &json)| Record { unit, number, json }).collect()
}

/// `None` if it is not JSON Lines of a known format.
fn read_lines(start: &str, text: &str, sink: &mut dyn Sink) -> Result<Option<&'static str>> {
    let firsts: Vec<Object> =
        start.lines().take(50).flat_map(Json::each_in).flatten().take(50).map(Json::object).collect();
    let any = |is_one: fn(&Object) -> bool| firsts.iter().any(is_one);
    if ![chat::is_tavern, chat::is_conversation, memory::is_record, foundry::is_document].into_iter().any(any) {
        return Ok(None);
    }
    let mut records = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        for parsed in Json::each_in(line) {
            match parsed {
                Ok(json) => records.push(Record { unit: "line", number, json }),
                Err(cause) => sink
                    .skipped(&format!("line {number}"), &format!("it is not valid JSON, at column {}", cause.column())),
            }
        }
    }
    let plain = || Vec::from_iter(records.iter().map(|record| record.json));
    Ok(Some(match () {
        () if any(chat::is_tavern) => chat::read_tavern(&records, sink)?,
        () if any(chat::is_conversation) => chat::read_export(&plain(), sink)?,
        () if any(memory::is_record) => memory::read(&records, sink)?,
        () => foundry::read(&plain(), sink)?,
    }))
}
