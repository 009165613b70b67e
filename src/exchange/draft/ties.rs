//! What a document says of other entities, before those are known.

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Parser, Tag};
use serde_json::Value;

use crate::base::pattern::pattern;
use crate::exchange::document::{Relation, file_stem, is_markdown, without_id};
use crate::exchange::fields::{squeezed, texts_of};
use crate::exchange::words::{self, Sense};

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
    pub secret: bool,
    pub known_by: Vec<String>,
}

impl Tie {
    pub fn all_in(key: &str, value: &Value) -> Vec<Self> {
        let tie = |target: String, role: Role, is_link: bool| Self {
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
            let is_near = words::has(written.split("[[").next().unwrap_or_default(), Sense::Near);
            let role = Some(Role::of(key))
                .filter(|role| !is_near || !matches!(role, Role::Place { .. }))
                .unwrap_or(Role::Other);
            if written.contains("[[") {
                ties.extend(wikilinks(&written).map(|target| tie(target, role, true)));
            } else if role != Role::Other {
                ties.push(tie(written.trim_matches(['*', '_', '.']).into(), role, false));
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
pub fn wikilink() -> &'static regex::Regex {
    pattern!(r"!?\[\[([^\[\]|#^\n]*?)(?:[#^]([^\[\]|\n]*?))?(?:\\?\|([^\[\]\n]*))?\]\]")
}

pub fn wikilinks(text: &str) -> impl Iterator<Item = String> {
    wikilink().captures_iter(text).map(|link| link[1].trim().to_owned()).filter(|target| !target.is_empty())
}

/// The words that a reader sees.
pub fn label_of(link: &regex::Captures) -> String {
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
pub fn with_wikilinks(text: &str) -> std::borrow::Cow<'_, str> {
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
