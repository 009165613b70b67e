//! Wikilinks: where things are, and what they are linked to.

use std::collections::HashMap;

use serde_json::Value;

use super::note::{Added, Note};
use super::secrets::is_secret_key;
use super::{exported, prose};
use crate::exchange::draft::{Draft, file_stem};
use crate::exchange::fields::{squeezed, texts_of};
use crate::model::{Attribute, Id, Kind, Link, Scalar, limits, text};

const MENTIONS: &str = "mentions";
/// Besides any key that starts with "parent".
const PLACE_KEYS: &str = "location locations locatedin currentlocation in at partof within up place region continent country \
    settlement city town district home residence ort";
const HOLDER_KEYS: [&str; 4] = ["holder", "heldby", "carriedby", "owner"];

/// Finds notes as Obsidian does: by path, by file name, then by name or alias.
pub struct Targets(HashMap<String, Id>);

impl Targets {
    fn new(draft: &Draft, notes: &[Note], added: &[Added]) -> Self {
        let mut targets = HashMap::new();
        let paths = notes.iter().zip(added).map(|(note, added)| (without_extension(&note.source).to_owned(), added.id));
        let stems = notes.iter().zip(added).map(|(note, added)| (file_stem(&note.source), added.id));
        let names =
            draft.contents.entities.iter().flat_map(|entity| entity.names().map(|name| (name.to_owned(), entity.id)));
        for (key, id) in paths.chain(stems).chain(names) {
            targets.entry(text::lower(&key)).or_insert(id);
        }
        Self(targets)
    }

    /// `from` is the note that has the link. Of namesakes, the one beside it wins.
    pub fn find(&self, target: &str, from: &Note) -> Option<Id> {
        let target = without_extension(target.trim());
        let beside = from.source.rsplit_once('/').map(|(folder, _)| format!("{folder}/{target}"));
        let tails = std::iter::once(target).chain(target.match_indices('/').map(|(at, _)| &target[at + 1..]));
        beside.as_deref().into_iter().chain(tails).find_map(|key| self.0.get(&text::lower(key)).copied())
    }
}

fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').filter(|_| super::is_note(path.as_ref())).map_or(path, |(stem, _)| stem)
}

/// A place or holder that the front matter offers, under which key.
type Offers = Vec<(Id, String)>;

pub fn connect(draft: &mut Draft, notes: &[Note], added: &[Added]) -> Targets {
    let targets = Targets::new(draft, notes, added);
    let mut offers: Vec<Offers> = Vec::new();
    for (note, added) in notes.iter().zip(added) {
        let (from, mut dangling, mut linked) = (added.id, Vec::new(), Vec::new());
        let mut find = |target: String| {
            let found = targets.find(&target, note);
            dangling.extend(found.is_none().then(|| format!("[[{target}]]")));
            found.filter(|&to| to != from)
        };
        let mut offered = Offers::new();
        for (key, value) in note.front_matter() {
            let (name, own_kind) = (squeezed(key), draft.entity(from).kind);
            let is_place = !is_secret_key(key)
                && (name.starts_with("parent") || PLACE_KEYS.split_whitespace().any(|known| known == name));
            let is_holder = own_kind == Kind::Item && HOLDER_KEYS.contains(&name.as_str());
            let plain = texts_of(value).into_iter().filter(|text| (is_place || is_holder) && !text.contains("[["));
            let plain: Vec<Id> = plain.filter_map(|name| targets.find(&name, note)).filter(|&to| to != from).collect();
            let wikilinks =
                if ["name", "aliases", "attributes"].contains(&name.as_str()) { Vec::new() } else { links_in(value) };
            let unresolved = wikilinks.iter().filter(|target| targets.find(target, note).is_none());
            let unresolved = text::distinct(unresolved.filter_map(|target| target.rsplit('/').next())).join(", ");
            if !unresolved.is_empty() && !is_secret_key(key) && name != "knownby" {
                draft.entity(from).attributes.push(Attribute::new(key.clone(), Scalar::Text(unresolved)));
            }
            for to in wikilinks.into_iter().filter_map(&mut find).chain(plain) {
                linked.push(to);
                match draft.entity(to).kind {
                    Kind::Location if is_place => offered.push((to, key.clone())),
                    Kind::Character | Kind::Item if is_holder => offered.insert(0, (to, key.clone())),
                    Kind::Character if name == "knownby" => draft.entity(from).known_by.push(to),
                    _ => draft.link(Link {
                        from,
                        to,
                        relation: key.clone(),
                        secret: is_secret_key(key),
                        ..Link::default()
                    }),
                }
            }
        }
        exported::links(note, from, &targets).into_iter().for_each(|link| draft.link(link));
        for (text, secret) in added.texts.iter().zip([false, true]) {
            for to in prose::wikilinks(text).filter_map(&mut find).filter(|to| !linked.contains(to)) {
                draft.link(Link { from, to, relation: MENTIONS.into(), secret, ..Link::default() });
            }
        }
        if !dangling.is_empty() {
            draft.report.remark(
                "Kept as text",
                &note.source,
                format_args!("links that lead to no note: {}", text::distinct(dangling).join(", ")),
            );
        }
        offers.push(offered);
    }
    place(draft, notes, &offers);
    targets
}

fn links_in(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => prose::wikilinks(text).collect(),
        Value::Array(items) => items.iter().flat_map(links_in).collect(),
        _ => Vec::new(),
    }
}

/// Notes often list every place around them. Each goes into the innermost, and the others become
/// links unless they are around that one anyway. `offers` is by ID.
fn place(draft: &mut Draft, notes: &[Note], offers: &[Offers]) {
    let at = |id: Id| id as usize - 1;
    let mut depths = vec![0_usize; offers.len()];
    for _ in 0..limits::NESTING {
        let next: Vec<usize> = offers
            .iter()
            .map(|offered| offered.iter().map(|(outer, _)| depths[at(*outer)] + 1).max().unwrap_or(0))
            .collect();
        if std::mem::replace(&mut depths, next) == depths {
            break;
        }
    }
    let around = |draft: &Draft, id: Id| -> Vec<Id> {
        std::iter::successors(Some(id), |&id| draft.contents.entities[at(id)].container())
            .take(limits::NESTING + 1)
            .collect()
    };
    // Outermost first, so that each knows how deep it is.
    let mut order: Vec<Id> = (1..=offers.len() as Id).collect();
    order.sort_by_key(|&id| depths[at(id)]);
    for &id in &order {
        let mut offered: Vec<Id> = offers[at(id)].iter().map(|(outer, _)| *outer).collect();
        offered.sort_by_key(|&outer| {
            (draft.contents.entities[at(outer)].kind == Kind::Location, std::cmp::Reverse(depths[at(outer)]))
        });
        let kind = draft.entity(id).kind;
        let has_room = |outer: &Id| {
            let chain = around(draft, *outer);
            !chain.contains(&id)
                && chain.iter().filter(|&&outer| draft.contents.entities[at(outer)].kind == kind).count()
                    < limits::NESTING
        };
        let Some(outer) = offered.iter().copied().find(has_room) else {
            if !offered.is_empty() {
                draft.report.skipped(
                    &notes[at(id)].source,
                    "its place would be inside itself, or too deep, and is kept as a link",
                );
            }
            continue;
        };
        match (kind, draft.entity(outer).kind) {
            (Kind::Location, _) => draft.entity(id).parent = Some(outer),
            (_, Kind::Location) => draft.entity(id).location = Some(outer),
            _ => draft.entity(id).holder = Some(outer),
        }
    }
    for (from, offered) in (1..).zip(offers) {
        let chain = around(draft, from);
        for (to, key) in offered.iter().filter(|(to, _)| !chain.contains(to)) {
            draft.link(Link { from, to: *to, relation: key.clone(), ..Link::default() });
        }
        // A place given as plain text is no longer an attribute.
        if notes[at(from)].exported_body.is_none() {
            draft.entity(from).attributes.retain(|attribute| offered.iter().all(|(_, key)| *key != attribute.name));
        }
    }
}
