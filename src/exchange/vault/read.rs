//! Reading our own vault back, with whatever a person has changed in it.

use super::layout::{CHAT, Finder, NOTES_TITLE, PAGES, PRESENT, callout_pattern, callouts, get, names_in, unescaped};
use super::{off_stage, witnesses};
use crate::base::pattern::pattern;
use crate::campaign::Contents;
use crate::exchange::document::{Document, Relation, Shape};
use crate::exchange::fields::{plain_text, text_of};
use crate::exchange::forms::Form;
use crate::exchange::prose::{self, Block, Findings, Reading, Texts};
use crate::exchange::rolls::WrittenRoll;
use crate::exchange::words::Labels;
use crate::model::{
    Account, Checkpoint, CheckpointId, EntityId, Event, EventId, Kind, Message, Roll, Scene, SceneId, Timestamp, text,
};

/// The front matter key, squeezed, that says which of our pages a note is.
pub const MARK: &str = "rpgworldstate";

const UNSEEN: &str = "secretunseen";
const FIGHT: &str = "secretfight";

/// Whether a squeezed key is one that only our export writes.
pub fn is_own_key(key: &str) -> bool {
    [MARK, UNSEEN, FIGHT, "cue"].contains(&key) || off_stage::KEYS.contains(&key)
}

/// Whether a note is the front page, the timeline, the recaps or the chat.
pub fn is_page(note: &Document) -> bool {
    PAGES.iter().chain([&CHAT]).any(|page| page.eq_ignore_ascii_case(&text_of(get(note, MARK))))
}

/// Takes the callouts that we wrote out of a note's body.
pub fn prepare(note: &mut Document, body: &str) {
    note.shape = Shape::Exported;
    if let Some(name) = get(note, "name").as_str().filter(|name| !name.trim().is_empty()) {
        note.entity.name = name.trim().into();
    }
    if is_page(note) {
        return note.texts.push(body.into());
    }
    note.entity.cue = serde_json::from_value(get(note, "cue").clone()).unwrap_or_default();
    let link = |line: &str| {
        let found = pattern!(r"^- (.+) → \[\[([^\]]+)\]\]( \(secret.*\))?\s*$").captures(line)?;
        let known_by = names_in(found.get(3).map_or("", |known| known.as_str())).collect();
        Some(Relation { name: found[1].into(), target: found[2].into(), secret: found.get(3).is_some(), known_by })
    };
    for (.., list) in callouts(body).filter(|(kind, ..)| *kind == "links") {
        note.relations.extend(list.lines().filter_map(link));
    }
    let rest = pattern!(r"\n\n> \[!secret\] (.*)((?:\n.+)*)")
        .replace_all(&without_links(body), |found: &regex::Captures| {
            if &found[1] != NOTES_TITLE {
                return found[0].to_owned();
            }
            let lines =
                found[2].lines().skip(1).map(|line| line.strip_prefix("> ").or(line.strip_prefix('>')).unwrap_or(line));
            text::push_paragraph(&mut note.entity.gm_notes, &unescaped(&lines.collect::<Vec<_>>().join("\n")));
            String::new()
        })
        .into_owned();
    note.texts.push(rest);
}

/// Without the callouts that we add for a reader to click on.
fn without_links(body: &str) -> String {
    pattern!(r"\n\n> \[!(links|scene)\] .*(\n>.*)*").replace_all(body, "").into()
}

/// The text as it was exported, unless someone has marked a part of it since.
pub fn texts(note: &Document, blocks: &[Block]) -> Texts {
    as_exported(&note.texts.concat(), blocks)
}

fn as_exported(written: &str, blocks: &[Block]) -> Texts {
    let marked = prose::render(blocks);
    let public = if marked.hidden.is_empty() { written.trim_matches('\n') } else { &marked.public };
    Texts { public: unescaped(public), hidden: unescaped(&marked.hidden) }
}

#[derive(Default)]
pub struct PageRead {
    /// What a person added, and has no place there.
    pub added: String,
    pub chat: Vec<Message>,
    pub fault: Option<String>,
}

pub fn read_page(contents: &mut Contents, note: &Document, find: Finder) -> PageRead {
    let (whole, mut read) = (note.texts.concat(), PageRead::default());
    let Texts { public: body, hidden } = prose::without_spans(&whole);
    read.added = hidden;
    let page = text_of(get(note, MARK)).to_lowercase();
    if page == "world" {
        text::push_paragraph(&mut read.added, &read_front_page(contents, note, &whole, find));
        match Form::read(get(note, "clock")) {
            Ok(clock) => contents.world.clock = clock,
            Err(cause) => read.fault = Some(format!("its clock ({cause})")),
        }
        return read;
    }
    text::push_paragraph(&mut read.added, callout_pattern().replace_all(&body, "").trim());
    if page == "chat" {
        for (kind, mut heading, text) in callouts(&body) {
            let (witnesses, voice) = witnesses::take(&mut heading, find);
            let (created_at, speaker) = dated(&heading, contents.updated_at);
            let unseen = contents.entities.iter().find(|own| speaker == Message::SOMEONE && Some(own.id) == voice);
            let (speaker, secret) = (unseen.map_or(speaker, |own| own.name.clone()), is_secret(kind, &heading));
            read.chat.push(Message {
                speaker,
                text,
                secret,
                witnesses,
                voice,
                is_masked: unseen.is_some(),
                created_at,
                ..Message::default()
            });
        }
    } else {
        read_story(contents, &body, page == "timeline", find, &mut read.added);
    }
    read
}

/// Our own titles are story text, and only a kind of ours says that they are public.
fn is_secret(kind: &str, title: &str) -> bool {
    let labels = Labels::default();
    labels.is_secret_key(kind) || !["event", "roll", "recap", "chat"].contains(&kind) && labels.is_secret_key(title)
}

/// A callout's title starts with its time.
fn dated(heading: &str, otherwise: Timestamp) -> (Timestamp, String) {
    let (time, rest) = heading.split_once(' ').unwrap_or((heading, ""));
    Timestamp::parse(time).map_or((otherwise, heading.into()), |time| (time, rest.into()))
}

/// Returns the page's secret sections.
fn read_front_page(contents: &mut Contents, note: &Document, whole: &str, find: Finder) -> String {
    let (body, labels) = (prose::without_spans(whole).public, Labels::default());
    let (own, reading) =
        (without_links(&body), Reading { labels: &labels, subject: &note.entity.name, only_sections: true });
    let Texts { public, hidden } = as_exported(&own, &prose::read(&own, reading, &mut Findings::default()));
    (contents.world.name, contents.world.summary, contents.world.description) =
        (note.entity.name.clone(), text_of(get(note, "summary")), public);
    if let Some((_, title, text)) = callouts(&body).find(|(kind, ..)| *kind == "scene") {
        let (summary, present) = text.rsplit_once(PRESENT.trim_end()).unwrap_or((&text, ""));
        let present: Vec<EntityId> = names_in(present).filter_map(|name| find(&name)).collect();
        let unseen: Vec<EntityId> = names_in(&plain_text(get(note, UNSEEN))).filter_map(|name| find(&name)).collect();
        let of_kind =
            |kind: Kind| contents.entities.iter().filter(move |entity| entity.kind == kind).map(|entity| entity.id);
        let mut scene = Scene {
            id: SceneId(contents.scenes.len() as u64 + 1),
            title,
            summary: summary.trim_end().into(),
            location: of_kind(Kind::Location).find(|id| present.contains(id)),
            participants: of_kind(Kind::Character).filter(|id| present.contains(id) || unseen.contains(id)).collect(),
            unseen: of_kind(Kind::Character).filter(|id| unseen.contains(id)).collect(),
            left: Vec::new(),
            fight: off_stage::read_fight(get(note, FIGHT), find),
            time: text_of(get(note, "time")),
            when: Form::read(get(note, "when")).unwrap_or_default(),
            created_at: contents.updated_at,
            updated_at: contents.updated_at,
        };
        scene.drop_absent_fighters();
        contents.world.current_scene = Some(scene.id);
        contents.scenes.push(scene);
    }
    hidden
}

/// Reads the timeline's events, or the recaps.
fn read_story(contents: &mut Contents, body: &str, is_timeline: bool, find: Finder, added: &mut String) {
    for (kind, mut heading, text) in callouts(body) {
        let (witnesses, _) = witnesses::take(&mut heading, find);
        let (created_at, title) = dated(&heading, contents.updated_at);
        let secret = is_secret(kind, &heading);
        if is_timeline {
            let id = EventId(contents.events.len() as u64 + 1);
            let day = pattern!(r"^\((Day [0-9]+, [0-9:]+)\) ?(.*)").captures(&title);
            let when = day.as_ref().and_then(|found| Form::read(&found[1].into()).ok().flatten());
            let time = day.filter(|_| when.is_some()).map_or_else(|| title.clone(), |found| found[2].into());
            let rolls = if kind.ends_with("roll") { read_rolls(&text, secret) } else { Vec::new() };
            contents.events.push(Event {
                id,
                account: Account::of(rolls, text),
                secret,
                witnesses,
                time,
                when,
                created_at,
                ..Event::default()
            });
        } else if secret {
            text::push_paragraph(contents.checkpoints.last_mut().map_or(added, |last| &mut last.gm_notes), &text);
        } else {
            let id = CheckpointId(contents.checkpoints.len() as u64 + 1);
            contents.checkpoints.push(Checkpoint {
                id,
                title,
                player_recap: text,
                created_at,
                ..Checkpoint::default()
            });
        }
    }
}

/// From their lines of data. An older export has only sentences.
fn read_rolls(text: &str, secret: bool) -> Vec<Option<Roll>> {
    let data = text.lines().filter_map(|line| line.strip_prefix('`')?.strip_suffix('`'));
    let rolls: Vec<_> = data.map(|json| serde_json::from_str::<WrittenRoll>(json).ok()?.read(secret)).collect();
    let from_sentence = |line: &str| {
        let found = pattern!(r"^(?:Rolled|(.+?) rolled) (.+?)(?: for (.*))?: ([^:]*)$").captures(line)?;
        let [by, reason] = [1, 3].map(|at| found.get(at).map_or("", |part| part.as_str()));
        Some(Roll { is_secret: secret, ..Roll::from_words(&found[2], reason, &found[4], by)? })
    };
    if rolls.is_empty() { text.lines().map(from_sentence).collect() } else { rolls }
}
