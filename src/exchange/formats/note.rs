//! Markdown as Obsidian, Notion and Logseq write it, and plain text.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::front_matter;
use super::sink::Sink;
use crate::base::error::{Result, refuse};
use crate::base::pattern::pattern;
use crate::exchange::document::{Document, Shape, file_stem, is_index, without_extension, without_id};
use crate::exchange::fields::{field, flag, plain_text};
use crate::exchange::report::Action;
use crate::exchange::vault;

const NOTE_BYTES: usize = 16 << 20;

pub fn read(text: &str, sink: &mut dyn Sink) -> Result<()> {
    if text.len() > NOTE_BYTES {
        refuse!("It is larger than the limit of 16 MiB for a note. Split it into several files.");
    }
    let path = sink.path().to_owned();
    let front_matter::Split { fields, body, is_broken } = front_matter::split(text);
    if is_broken {
        sink.report().remark(Action::Note, &path, "its front matter is not valid YAML, and was read line by line");
    }
    if !field(&fields, &["excalidrawplugin"]).is_null() || path.ends_with(".excalidraw.md") {
        sink.skipped("", "it is a drawing");
        return Ok(());
    }
    let is_exported = !field(&fields, &[vault::MARK]).is_null();
    let mut document = Document { part: String::new(), shape: Shape::Note, ..Document::named(&name_of(&path)) };
    // Anything but a plain "no" hides the note: the other mistake would publish a secret.
    let is_set =
        |key: &&str| !plain_text(field(&fields, &[key])).is_empty() && flag(field(&fields, &[key])) != Some(false);
    document.secret = ["secret", "password"].into_iter().find(is_set).map(|key| format!("its key \"{key}\""));
    if let Value::Object(fields) = fields {
        document.fields = fields;
    }
    let stem = without_extension(&path);
    if is_exported {
        vault::prepare(&mut document, body);
    } else if without_id(stem) != stem {
        document.texts.push(without_properties(body, &mut document.fields));
    } else {
        // Logseq's namespaces count as folders.
        let mut namespaces: Vec<String> = decoded(file_stem(&path)).split('/').map(Into::into).collect();
        namespaces.pop();
        (document.groups, document.texts) = (namespaces, vec![body.into()]);
    }
    sink.document(document)
}

fn decoded(stem: &str) -> String {
    percent_decode_str(&stem.replace("___", "/")).decode_utf8().map_or_else(|_| stem.into(), Into::into)
}

fn name_of(path: &str) -> String {
    let stem = file_stem(path);
    match path.rsplit('/').nth(1).filter(|_| is_index(path)) {
        Some(folder) => without_id(folder).into(),
        None => decoded(stem).rsplit('/').next().unwrap_or_default().into(),
    }
}

/// Notion writes a page's title, and then its properties a line each.
fn without_properties(body: &str, fields: &mut Map<String, Value>) -> String {
    let Some(head) = pattern!(r"\A\s*# (.*)\n+((?:[^\n:#>*\[|-][^\n:]{0,50}: .*(?:\n|\z))*)").captures(body) else {
        return body.into();
    };
    fields.insert("name".into(), head[1].into());
    for (key, value) in head[2].lines().filter_map(|line| line.split_once(": ")) {
        let repeat = if fields.contains_key(key) { " (2)" } else { "" };
        fields.insert(format!("{key}{repeat}"), with_wikilinks(value).into());
    }
    body[head[0].len()..].into()
}

/// Notion's `Salt Gate (../Places/Salt%20Gate.md)`, or the same with a web address.
pub fn with_wikilinks(value: &str) -> String {
    let relation = pattern!(r"(^|, )([^,()\[\]]+) \((?:(https://(?:www\.)?notion\.\S+?)|(\S+?\.(?:md|csv)))\)");
    let link = |found: &regex::Captures| match found.get(4) {
        Some(path) => {
            format!("{}[[{}|{}]]", &found[1], percent_decode_str(path.as_str()).decode_utf8_lossy(), &found[2])
        }
        None => format!("{}[[{}]]", &found[1], &found[2]),
    };
    relation.replace_all(value, link).into()
}
