//! Writing a world as a vault.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::layout::{CHAT, NOTES_TITLE, PAGES, PRESENT, callout, escaped, inert};
use super::off_stage::{self, Wikilinks};
use super::witnesses;
use crate::base::pattern::pattern;
use crate::campaign::Contents;
use crate::exchange::document::is_markdown;
use crate::exchange::forms::Form;
use crate::exchange::rolls::WrittenRoll;
use crate::model::{Entity, EntityId, Event, Face, Kind, Message, text};

/// Bytes of a file name. Most file systems allow 255, and Windows little more for a whole path.
const FILE_NAME_BYTES: usize = 100;

/// Safe on Linux, macOS and Windows, and inside a wikilink.
fn file_name(name: &str) -> String {
    let replaced = pattern!(r#"[<>:"/\\|?*#^\[\]%\p{Cc}\p{Cf}\p{Zl}\p{Zp}]"#).replace_all(name, "_");
    let cut =
        replaced[..replaced.floor_char_boundary(FILE_NAME_BYTES)].trim_matches(|c: char| c == '.' || c.is_whitespace());
    let is_device = pattern!(r"(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³])\s*(\.|$)").is_match(cut);
    match () {
        () if cut.is_empty() || is_device => format!("_{cut}"),
        () if is_markdown(cut) || cut.ends_with(".excalidraw") => format!("{cut}_"),
        () => cut.into(),
    }
}

/// Unique across the vault, even where case and accents are not told apart, so that a wikilink
/// needs no folder.
fn file_names(Contents { entities, messages, .. }: &Contents) -> HashMap<EntityId, String> {
    let chat = messages.iter().find(|message| message.turn().is_none());
    let mut taken: HashSet<String> = PAGES.into_iter().chain(chat.map(|_| CHAT)).map(text::fold).collect();
    let mut unique = |entity: &Entity| {
        let base = file_name(&entity.name);
        let mut candidates =
            std::iter::once(base.clone()).chain((entity.id.0..).map(|number| format!("{base} ({number})")));
        candidates.find(|name| taken.insert(text::fold(name))).unwrap_or_default()
    };
    entities.iter().map(|entity| (entity.id, unique(entity))).collect()
}

/// JSON is YAML, once the characters that YAML reads as line ends are escaped too.
fn front_matter(page: &str, fields: &Value) -> String {
    let mut yaml = format!("---\nrpg-worldstate: {page}\n");
    for (key, value) in fields
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| ![Value::Null, json!(""), json!([]), json!({})].contains(value))
    {
        let escape =
            |found: &regex::Captures| found[0].chars().map(|c| format!("\\u{:04x}", c as u32)).collect::<String>();
        let _ = writeln!(
            yaml,
            "{key}: {}",
            pattern!(r"[\x7f-\x9f\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}&]").replace_all(&value.to_string(), escape)
        );
    }
    yaml + "---\n"
}

pub fn write(contents: &Contents) -> Vec<(PathBuf, String)> {
    let names = file_names(contents);
    let wikilink = |id: &EntityId| Wikilinks(&names).to(*id);
    let mut links = HashMap::<EntityId, Vec<String>>::new();
    for link in &contents.links {
        let knowers: Vec<String> = link.known_by.iter().map(wikilink).collect();
        let known = if knowers.is_empty() { String::new() } else { format!(", known by {}", knowers.join(", ")) };
        let secret = if link.secret { format!(" (secret{known})") } else { String::new() };
        links.entry(link.from).or_default().push(format!(
            "- {} → {}{secret}",
            text::one_line(&link.relation),
            wikilink(&link.to)
        ));
    }

    let mut files = Vec::new();
    for truth in &contents.entities {
        let entity = &truth.clone().into_face(Face::Players);
        let mut fields = json!({
            "name": entity.name, "kind": entity.kind, "aliases": entity.aliases, "tags": entity.tags, "triggers": entity.triggers,
            "status": entity.status, "role": entity.role,
            "active": (!entity.active).then_some(false), "secret": entity.secret.then_some(true), "pinned": entity.pinned.then_some(true),
            "location": entity.location.as_ref().map(wikilink), "parent": entity.parent.as_ref().map(wikilink),
            "holder": entity.holder.as_ref().map(wikilink), "knownBy": entity.known_by.iter().map(wikilink).collect::<Value>(),
            "attributes": entity.attributes.write(), "timers": entity.timers.write(), "conditions": entity.conditions.write(),
            "cue": Some(&entity.cue).filter(|cue| **cue != Default::default()),
        });
        for (key, value) in off_stage::write(truth, &Wikilinks(&names)) {
            fields[key] = value;
        }
        let mut page = format!("{}{}\n", front_matter("entity", &fields), escaped(&entity.description));
        if !entity.gm_notes.is_empty() {
            callout(&mut page, "secret", NOTES_TITLE, &entity.gm_notes);
        }
        if let Some(lines) = links.get(&entity.id) {
            callout(&mut page, "links", "Links", &lines.join("\n"));
        }
        let folder = ["Characters", "Items", "Locations", "Notes", "Plots"]
            [Kind::ALL.partition_point(|kind| *kind < entity.kind)];
        files.push((PathBuf::from(folder).join(format!("{}.md", names[&entity.id])), page));
    }

    let world = &contents.world;
    let scene = contents.scenes.iter().find(|scene| Some(scene.id) == world.current_scene);
    let mut front = format!(
        "{}{}\n",
        front_matter(
            "world",
            &json!({
                "name": world.name, "summary": world.summary, "time": scene.map(|scene| &scene.time),
                "when": scene.and_then(|scene| scene.when).write(), "clock": world.clock.write(),
                "secretFight": scene.and_then(|scene| Some(off_stage::write_fight(scene.fight.as_ref()?, &Wikilinks(&names)))),
                "secretUnseen": scene.iter().flat_map(|scene| &scene.unseen).map(wikilink).collect::<Value>(),
            })
        ),
        escaped(&world.description)
    );
    if let Some(scene) = scene {
        let seen = scene.participants.iter().filter(|id| !scene.unseen.contains(id));
        let present: Vec<String> = scene.location.iter().chain(seen).map(wikilink).collect();
        let body = format!("{}\n\n{PRESENT}{}", scene.summary, present.join(", "));
        callout(&mut front, "scene", &scene.title, &body);
    }
    callout(&mut front, "links", "Pages", "[[Timeline]], [[Recaps]]");
    let [mut timeline, mut recaps] = ["timeline", "recaps"].map(|page| front_matter(page, &Value::Null));
    for event in &contents.events {
        let kind = match (event.secret, event.rolls().is_empty()) {
            (false, true) => "event",
            (true, true) => "secret",
            (false, false) => "roll",
            (true, false) => "secret_roll",
        };
        let when = event.when.map(|when| format!("({when}) ")).unwrap_or_default();
        let known = witnesses::write(&event.witnesses, None, &Wikilinks(&names));
        callout(&mut timeline, kind, &format!("{} {when}{}{known}", event.created_at, event.time), &account(event));
    }
    for checkpoint in &contents.checkpoints {
        callout(
            &mut recaps,
            "recap",
            &format!("{} {}", checkpoint.created_at, checkpoint.title),
            &checkpoint.player_recap,
        );
        if !checkpoint.gm_notes.is_empty() {
            callout(&mut recaps, "secret", NOTES_TITLE, &checkpoint.gm_notes);
        }
    }
    files.extend(PAGES.iter().map(|page| PathBuf::from(format!("{page}.md"))).zip([front, timeline, recaps]));
    let messages: Vec<&Message> = contents.messages.iter().filter(|message| message.turn().is_none()).collect();
    if !messages.is_empty() {
        let mut chat = front_matter("chat", &Value::Null);
        for message in messages {
            let kind = if message.secret { "secret" } else { "chat" };
            let speaker = if message.is_masked { Message::SOMEONE } else { &message.speaker };
            let known = witnesses::write(&message.witnesses, message.voice, &Wikilinks(&names));
            callout(&mut chat, kind, &format!("{} {speaker}{known}", message.created_at), &message.text);
        }
        files.push((format!("{CHAT}.md").into(), chat));
    }
    files
}

/// Each roll is a sentence for people, and a line of data that is read back.
fn account(event: &Event) -> String {
    let mut lines = Vec::new();
    for roll in event.rolls() {
        lines.push(plain(&roll.to_string()));
        lines.push(inert(&json!(WrittenRoll::from(roll)).to_string()));
    }
    if lines.is_empty() { event.summary().into() } else { lines.join("\n") }
}

/// Without what could be markup: a player writes the reason of a roll.
fn plain(sentence: &str) -> String {
    let unmarked = pattern!(r"<([^=\d-])").replace_all(sentence, "‹$1");
    pattern!(r"[`\[\]\p{Cc}]|://").replace_all(&unmarked, " ").into()
}

/// A note of an earlier export in `folder` that is not among `files`.
pub fn leftover(folder: &Path, files: &[(PathBuf, String)]) -> Option<PathBuf> {
    let is_ours = |path: &Path| {
        let mut start = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(4_096).read_to_end(&mut start));
        read.is_ok() && String::from_utf8_lossy(&start).contains("\nrpg-worldstate:")
    };
    let new: HashSet<&PathBuf> = files.iter().map(|(path, _)| path).collect();
    let found = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    found
        .map(walkdir::DirEntry::into_path)
        .find(|path| is_markdown(&path.to_string_lossy()) && !new.contains(path) && is_ours(path))
}

#[test]
fn any_name_gives_a_safe_file_name() {
    let names = ["../../etc/passwd", "C:\\x", "CON", "nul.txt", "...", "a\nb?", "Mara. ", "[[x|y]]#^", "notes.md"];
    let safe = ["_.._etc_passwd", "C__x", "_CON", "_nul.txt", "_", "a_b_", "Mara", "__x_y____", "notes.md_"];
    assert_eq!(names.map(file_name), safe);
    assert_eq!(file_name(&"龙".repeat(300)).len(), 99);
}
