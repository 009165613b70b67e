//! Links between documents: in their fields, and in their texts.

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Parser, Tag};
use serde_json::Value;

use super::Draft;
use super::places::Offer;
use super::targets::Targets;
use crate::error::Result;
use crate::exchange::document::{Relation, file_stem, is_markdown, without_id};
use crate::exchange::fields::{squeezed, texts_of};
use crate::exchange::report::Action;
use crate::exchange::words::{self, Sense};
use crate::model::{Attribute, Id, Kind, Link, Scalar, text};
use crate::pattern::pattern;

const MENTIONS: &str = "mentions";

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// With `is_needed`, a place that has no note is made.
    Place {
        is_needed: bool,
    },
    Holder,
    Knower,
    Other,
}

impl Role {
    pub fn of(key: &str) -> Self {
        let (meaning, name) = (words::meaning(key), squeezed(key));
        match () {
            () if meaning.has(Sense::PlaceKey) => Self::Place { is_needed: true },
            () if meaning.has(Sense::AroundKey) || name.starts_with("parent") => Self::Place { is_needed: false },
            () if meaning.has(Sense::HolderKey) => Self::Holder,
            () if name == "knownby" => Self::Knower,
            () => Self::Other,
        }
    }
}

/// A field's pointer to another document.
pub struct Tie {
    pub key: String,
    pub target: String,
    pub role: Role,
    /// Written as a link, and not as a plain name.
    pub is_link: bool,
    /// It comes from running text, and counts only as a place or holder.
    pub is_hint: bool,
    secret: bool,
    known_by: Vec<String>,
}

impl Tie {
    pub fn all_in(key: &str, value: &Value) -> Vec<Self> {
        let role = Role::of(key);
        let tie = |target: String, is_link: bool| Self {
            key: key.into(),
            target,
            role,
            is_link,
            is_hint: false,
            secret: false,
            known_by: Vec::new(),
        };
        let mut ties = Vec::new();
        for written in texts_of(value) {
            let written = with_wikilinks(&written);
            if written.contains("[[") {
                ties.extend(wikilinks(&written).map(|target| tie(target, true)));
            } else if role != Role::Other {
                ties.push(tie(written.trim_matches(['*', '_', '.']).into(), false));
            }
        }
        ties
    }

    pub fn into_hint(self) -> Self {
        Self { is_hint: true, ..self }
    }

    pub fn into_secret(self) -> Self {
        Self { secret: true, role: Role::Other, ..self }
    }
}

impl From<Relation> for Tie {
    fn from(Relation { name, target, secret, known_by }: Relation) -> Self {
        Self { key: name, target, role: Role::Other, is_link: true, is_hint: false, secret, known_by }
    }
}

/// Its target, the heading or block that it points to, and its label.
fn wikilink() -> &'static regex::Regex {
    pattern!(r"!?\[\[([^\[\]|#^\n]*?)(?:[#^]([^\[\]|\n]*?))?(?:\\?\|([^\[\]\n]*))?\]\]")
}

pub fn wikilinks(text: &str) -> impl Iterator<Item = String> {
    wikilink().captures_iter(text).map(|link| link[1].trim().to_owned()).filter(|target| !target.is_empty())
}

/// The words that a reader sees.
fn label_of(link: &regex::Captures) -> String {
    let own = || {
        let last = link[1].rsplit('/').next().unwrap_or_default();
        if is_markdown(last) { file_stem(last) } else { without_id(last) }
    };
    let parts =
        [link.get(3).map_or("", |label| label.as_str()), own(), link.get(2).map_or("", |heading| heading.as_str())];
    parts.into_iter().map(str::trim).find(|part| !part.is_empty()).unwrap_or_default().into()
}

pub fn unlinked(text: &str) -> String {
    wikilink().replace_all(&with_wikilinks(text), label_of).into()
}

pub fn without_links(text: &str) -> String {
    wikilink().replace_all(text, "").into()
}

/// With ordinary links to other files as wikilinks.
fn with_wikilinks(text: &str) -> std::borrow::Cow<'_, str> {
    if !text.contains("](") {
        return text.into();
    }
    // Obsidian takes spaces in an address, which Markdown does not.
    let text = pattern!(r"\]\(([^()<>\n:]* [^()<>\n]*\.md(?:#[^()<>\n]*)?)\)").replace_all(text, "](<$1>)");
    let (mut changed, mut at) = (String::new(), 0);
    for (event, range) in Parser::new(&text).into_offset_iter() {
        let Event::Start(Tag::Link { link_type: LinkType::Inline, dest_url, .. }) = event else { continue };
        let label = text[range.clone()].get(1..).and_then(|rest| rest.rsplit_once("](")).map_or("", |(label, _)| label);
        if range.start >= at && !pattern!(r"^[a-zA-Z][\w+.-]+:|^//").is_match(&dest_url) {
            let target =
                percent_decode_str(dest_url.trim_matches(['[', ']'])).decode_utf8_lossy().replace(['[', ']', '|'], "");
            changed.extend([&text[at..range.start], "[[", &target, "|", &label.replace(['[', ']', '\n'], " "), "]]"]);
            at = range.end;
        }
    }
    (changed + &text[at..]).into()
}

/// What one entity's links came to.
#[derive(Default)]
struct Found {
    linked: Vec<Id>,
    dangling: Vec<String>,
    offers: Vec<Offer>,
}

impl Draft {
    pub(super) fn connect(&mut self, targets: &mut Targets) -> Result<()> {
        self.add_missing_places(targets)?;
        let mut offers = Vec::new();
        for id in 1..=self.pending.len() as Id {
            let (path, mut found) = (self.path(id), Found::default());
            for tie in std::mem::take(&mut self.pending[id as usize - 1].ties) {
                self.follow(id, tie, (targets, &path), &mut found);
            }
            if self.pending[id as usize - 1].is_foreign {
                self.link_texts(id, (targets, &path), &mut found);
                if found.offers.is_empty() {
                    found.offers.extend(self.place_by_folder(id, targets, &path));
                }
            }
            if !found.dangling.is_empty() {
                let dangling = text::distinct(found.dangling.iter().map(|target| format!("[[{target}]]"))).join(", ");
                self.report.remark(Action::KeptAsText, &path, format_args!("links that lead to no note: {dangling}"));
            }
            offers.extend((!found.offers.is_empty()).then_some((id, found.offers)));
        }
        self.place(offers);
        Ok(())
    }

    fn follow(&mut self, from: Id, tie: Tie, (targets, path): (&Targets, &str), found: &mut Found) {
        // "The Eel, Port" names the innermost first.
        let first_part = || targets.find(tie.target.split([',', '(', ';']).next()?, path).filter(|_| !tie.is_link);
        let whole = targets.find(&tie.target, path);
        let Some(to) = whole.or_else(first_part) else {
            if tie.is_link && !tie.is_hint {
                self.keep_as_attribute(from, &tie);
                found.dangling.push(tie.target);
            }
            return;
        };
        let (is_item, kind) = (self.get(from).kind == Kind::Item, self.get(to).kind);
        let is_whole = tie.is_link || whole.is_some();
        let offer = Offer { outer: to, key: tie.key.clone(), is_hint: tie.is_hint, is_link: tie.is_link, is_whole };
        match (tie.role, kind) {
            _ if to == from => {}
            (Role::Place { .. }, Kind::Location) => found.offers.push(offer),
            (Role::Holder, Kind::Character | Kind::Item) if is_item => found.offers.insert(0, offer),
            _ if tie.is_hint => return,
            (Role::Knower, Kind::Character) => self.entity(from).known_by.push(to),
            _ => {
                let known_by = tie.known_by.iter().filter_map(|name| targets.find(name, path)).collect();
                self.link(Link { id: 0, from, to, relation: tie.key, secret: tie.secret, known_by });
            }
        }
        found.linked.push(to);
    }

    fn keep_as_attribute(&mut self, id: Id, tie: &Tie) {
        if tie.secret || tie.role == Role::Knower {
            return;
        }
        let (name, attributes) = (unlinked(&format!("[[{}]]", tie.target)), &mut self.entity(id).attributes);
        let has_room = attributes.len() < crate::model::limits::ATTRIBUTES;
        match attributes.iter_mut().find(|attribute| text::same(&attribute.name, &tie.key)) {
            Some(Attribute { value: Some(Scalar::Text(names)), .. }) if names.len() < 10_000 => {
                names.extend([", ", &name])
            }
            None if has_room => attributes.push(Attribute::new(tie.key.clone(), Scalar::Text(name))),
            _ => {}
        }
    }

    /// A link stays one, under its target's name. In public text, one to a secret reads like one to nothing.
    fn link_texts(&mut self, from: Id, (targets, path): (&Targets, &str), found: &mut Found) {
        for secret in [false, true] {
            let (entity, mut mentioned) = (self.get(from), Vec::new());
            let own = with_wikilinks(if secret { &entity.gm_notes } else { &entity.description });
            if !own.contains("[[") {
                continue;
            }
            let rewritten = wikilink().replace_all(&own, |link: &regex::Captures| {
                let (target, label) = (link[1].trim(), label_of(link));
                let Some(to) = targets.find(target, path).filter(|_| !target.is_empty()) else {
                    found.dangling.extend((!target.is_empty()).then(|| target.to_owned()));
                    return label;
                };
                mentioned.push(to);
                let name = &self.get(to).name;
                let is_secret =
                    self.get(to).secret || targets.is_secret_in_play(name) || targets.is_secret_in_play(&self.path(to));
                if to == from || is_secret && !secret && !entity.secret || name.contains(['[', ']', '|', '#', '^']) {
                    return label;
                }
                let is_in_table = own[..link.get_match().start()]
                    .rsplit('\n')
                    .next()
                    .is_some_and(|line| line.trim_start_matches([' ', '>']).starts_with('|'));
                match () {
                    () if label == *name
                        || link.get(3).is_none() && text::words(&label).concat() == text::words(name).concat() =>
                    {
                        format!("[[{name}]]")
                    }
                    () => format!("[[{name}{}|{label}]]", if is_in_table { "\\" } else { "" }),
                }
            });
            let rewritten = rewritten.into_owned();
            *if secret { &mut self.entity(from).gm_notes } else { &mut self.entity(from).description } = rewritten;
            for to in mentioned.into_iter().filter(|to| *to != from && !found.linked.contains(to)) {
                self.link(Link { from, to, relation: MENTIONS.into(), secret, ..Link::default() });
            }
        }
    }
}
