//! The knowledge graphs of MCP memory servers.

use std::collections::HashMap;

use super::sink::{Record, Sink};
use crate::base::error::Result;
use crate::exchange::decode::Object;
use crate::exchange::document::{Document, Relation, Shape};
use crate::exchange::fields::{SECRECY_KEYS, field, text_of, texts_of};
use crate::exchange::prose::hides;
use crate::exchange::report::Action;
use crate::exchange::words::Labels;
use crate::model::{Digest, text};

pub fn is_record(record: &Object) -> bool {
    ["entity", "relation"].contains(&record.text(&["type"]).to_lowercase().as_str())
}

/// As `read_graph` answers.
pub fn is_graph(file: &Object) -> bool {
    file.items(&["entities"]).iter().take(50).any(|entity| entity.object().has(&["observations", "entitytype"]))
}

fn key(name: &str) -> Digest {
    Digest::of(&text::lower(name))
}

fn is_marked(record: &Object) -> bool {
    SECRECY_KEYS.iter().any(|key| hides(key, &record.text(&[key]), &Labels::default()))
}

pub fn read(records: &[Record], sink: &mut dyn Sink) -> Result<&'static str> {
    // A name is an entity's identity there. Each group has its repeats, and then its relations.
    let (mut groups, mut by_name, mut relations) = (Vec::<Vec<&Record>>::new(), HashMap::new(), Vec::new());
    for record in records {
        let object = record.json.object();
        let (name, kind) = (object.text(&["name"]), object.text(&["type"]).to_lowercase());
        if kind == "relation" || kind.is_empty() && object.has(&["relationtype"]) {
            relations.push(record);
        } else if kind != "entity" && !object.has(&["observations", "entitytype"]) {
            sink.skipped(&record.place(), "it is neither an entity nor a relation");
        } else if let Some(&at) = by_name.get(&key(&name)).filter(|_| !name.is_empty()) {
            let source = format!("{}, {}", sink.path(), record.place());
            sink.report().remark(
                Action::Merged,
                source,
                format_args!("\"{name}\" is repeated, and its observations join the first"),
            );
            Vec::push(&mut groups[at], record);
        } else {
            by_name.insert(key(&name), groups.len());
            groups.push(vec![record]);
        }
    }
    for record in relations {
        let object = record.json.object();
        let ends = ["from", "to"].map(|end| object.text(&[end]));
        match ends.iter().find(|name| name.is_empty() || !by_name.contains_key(&key(name))) {
            None => groups[by_name[&key(&ends[0])]].push(record),
            Some(missing) => {
                let relation = object.text(&["relationtype"]);
                sink.skipped(
                    &record.place(),
                    &format!("the relation \"{relation}\" needs \"{missing}\", which is not in the file"),
                );
            }
        }
    }
    for group in groups {
        sink.document(document(&group)?)?;
    }
    Ok("a memory server's graph")
}

fn document(group: &[&Record]) -> Result<Document> {
    let name = group.first().map(|first| first.json.object().text(&["name"])).unwrap_or_default();
    let mut document = Document { shape: Shape::Observations, ..Document::named(&name) };
    for record in group {
        let (object, value) = (record.json.object(), record.json.value()?);
        if object.has(&["from"]) && !object.has(&["name"]) {
            let name =
                Some(object.text(&["relationtype"])).filter(|name| !name.is_empty()).unwrap_or("is related to".into());
            let secret = is_marked(&object)
                || Labels::default().is_secret_key(&name)
                || name.to_lowercase().contains("secretly");
            document.relations.push(Relation { name, target: object.text(&["to"]), secret, known_by: Vec::new() });
            continue;
        }
        let label = text_of(field(&value, &["entitytype"]));
        document.entity.tags = text::distinct(document.entity.tags.iter().chain([&label]));
        document.groups.push(label);
        document.texts.extend(texts_of(field(&value, &["observations"])));
        if is_marked(&object) {
            document.secret = Some("its record".into());
        }
    }
    document.texts = text::distinct(&document.texts);
    Ok(document)
}
