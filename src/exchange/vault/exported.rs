//! The vault that we write, and the parts of it that only we can read back.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::linking::Targets;
use super::note::Note;
use super::off_stage::{self, Wikilinks};
use super::prose::{self, Line};
use super::secrets::{names_a_secret, split_hidden};
use crate::campaign::Contents;
use crate::exchange::draft::Draft;
use crate::exchange::fields::{field, text_of};
use crate::exchange::forms::Form;
use crate::model::{Checkpoint, Entity, Event, Face, Id, Kind, Link, RecordedRoll, Scene, Timestamp, text};
use crate::pattern::pattern;

/// The front matter key, squeezed, that says which of our pages a note is.
pub const MARK: &str = "rpgworldstate";
const PAGES: [&str; 3] = ["World", "Timeline", "Recaps"];
const NOTES_TITLE: &str = "GM notes";
const PRESENT: &str = "Present: ";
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
        () if super::is_note(cut.as_ref()) || cut.ends_with(".excalidraw") => format!("{cut}_"),
        () => cut.into(),
    }
}

/// Unique across the vault, even where case and accents are not told apart, so that a wikilink
/// needs no folder.
fn file_names(entities: &[Entity]) -> HashMap<Id, String> {
    let mut taken: HashSet<String> = PAGES.iter().map(|page| text::fold(page)).collect();
    let mut unique = |entity: &Entity| {
        let base = file_name(&entity.name);
        let mut candidates =
            std::iter::once(base.clone()).chain((entity.id..).map(|number| format!("{base} ({number})")));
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

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// So that Obsidian hides no text as a comment.
fn escaped(text: &str) -> String {
    pattern!("%{2,}").replace_all(text, |run: &regex::Captures| "\\%".repeat(run[0].len())).replace("<!--", "<\\!--")
}

fn unescaped(text: &str) -> String {
    pattern!(r"(\\%){2,}")
        .replace_all(text, |run: &regex::Captures| "%".repeat(run[0].len() / 2))
        .replace("<\\!--", "<!--")
}

fn callout(page: &mut String, kind: &str, title: &str, body: &str) {
    let _ = writeln!(page, "\n> [!{kind}] {}", escaped(&one_line(title)));
    escaped(body).split(['\n', '\r']).for_each(|line| _ = writeln!(page, "> {line}"));
}

pub fn write(contents: &Contents) -> Vec<(PathBuf, String)> {
    let names = file_names(&contents.entities);
    let wikilink = |id: &Id| Wikilinks(&names).to(*id);
    let mut links = HashMap::<Id, Vec<String>>::new();
    for link in &contents.links {
        let knowers: Vec<String> = link.known_by.iter().map(wikilink).collect();
        let known = if knowers.is_empty() { String::new() } else { format!(", known by {}", knowers.join(", ")) };
        let secret = if link.secret { format!(" (secret{known})") } else { String::new() };
        links.entry(link.from).or_default().push(format!(
            "- {} → {}{secret}",
            one_line(&link.relation),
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
            "attributes": entity.attributes.write(), "timers": entity.timers.write(),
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
            })
        ),
        escaped(&world.description)
    );
    if let Some(scene) = scene {
        let present: Vec<String> = scene.location.iter().chain(&scene.participants).map(wikilink).collect();
        let body = format!("{}\n\n{PRESENT}{}", scene.summary, present.join(", "));
        callout(&mut front, "scene", &scene.title, &body);
    }
    callout(&mut front, "links", "Pages", "[[Timeline]], [[Recaps]]");
    let [mut timeline, mut recaps] = ["timeline", "recaps"].map(|page| front_matter(page, &Value::Null));
    for event in &contents.events {
        let kind = match (event.secret, event.rolls.is_empty()) {
            (false, true) => "event",
            (true, true) => "secret",
            (false, false) => "roll",
            (true, false) => "secret_roll",
        };
        let when = event.when.map(|when| format!("({when}) ")).unwrap_or_default();
        callout(&mut timeline, kind, &format!("{} {when}{}", event.created_at, event.time), &event.summary);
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
    files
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
    found.map(walkdir::DirEntry::into_path).find(|path| super::is_note(path) && !new.contains(path) && is_ours(path))
}

fn callout_pattern() -> &'static regex::Regex {
    pattern!(r"(?m)^> \[!(\w+)\] ?(.*)((?:\n>.*)*)")
}

/// The kind, title and text of each callout.
fn callouts(body: &str) -> impl Iterator<Item = (&str, String, String)> {
    callout_pattern().captures_iter(body).map(|found| {
        let (_, [kind, title, quoted]) = found.extract();
        let lines: Vec<&str> =
            quoted.lines().skip(1).map(|line| line.strip_prefix("> ").unwrap_or(&line[1..])).collect();
        (kind, unescaped(title), unescaped(&lines.join("\n")))
    })
}

/// Without the callouts that we add for a reader to click on.
pub fn without_links(body: &str) -> String {
    pattern!(r"\n\n> \[!(links|scene)\] .*(\n>.*)*").replace_all(body, "").into()
}

/// The text as it was exported.
pub fn verbatim<'a>(lines: impl Iterator<Item = &'a Line>, secret: bool) -> String {
    let is_our_title = |line: &&Line| matches!(line.role, prose::Role::Callout(1)) && line.text == NOTES_TITLE;
    let shown = |line: &'a Line| {
        line.raw.strip_prefix("> ").or(line.raw.strip_prefix('>')).filter(|_| secret).unwrap_or(&line.raw)
    };
    unescaped(lines.filter(|line| !is_our_title(line)).map(shown).collect::<Vec<_>>().join("\n").trim_matches('\n'))
}

pub fn links(note: &Note, from: Id, targets: &Targets) -> Vec<Link> {
    let lists = callouts(note.exported_body.as_deref().unwrap_or_default()).filter(|(kind, ..)| *kind == "links");
    let link = |line: &str| {
        let found = pattern!(r"^- (.+) → \[\[([^\]]+)\]\]( \(secret.*\))?\s*$").captures(line)?;
        let known_by = prose::wikilinks(found.get(3).map_or("", |known| known.as_str()))
            .filter_map(|name| targets.find(&name, note))
            .collect();
        Some(Link {
            id: 0,
            from,
            to: targets.find(&found[2], note)?,
            relation: found[1].into(),
            secret: found.get(3).is_some(),
            known_by,
        })
    };
    lists.flat_map(|(.., list)| list.lines().filter_map(link).collect::<Vec<_>>()).collect()
}

fn page_kind(note: &Note) -> String {
    text_of(field(&note.fields, &[MARK]))
}

/// Whether a note is the front page, the timeline or the recaps.
pub fn is_page(note: &Note) -> bool {
    PAGES.iter().any(|page| page.eq_ignore_ascii_case(&page_kind(note)))
}

/// What a person added to a page and has no place there is kept as a secret note.
pub fn read_page(draft: &mut Draft, note: &Note, targets: &Targets) {
    let (body, comments) = split_hidden(note.exported_body.as_deref().unwrap_or_default());
    let mut added = comments.join("\n\n");
    match page_kind(note).to_lowercase().as_str() {
        "world" => {
            text::push_paragraph(&mut added, &read_front_page(&mut draft.contents, note, &body, targets));
            match Form::read(field(&note.fields, &["clock"])) {
                Ok(clock) => draft.contents.world.clock = clock,
                Err(cause) => draft.report.skipped(&note.source, format_args!("its clock ({cause})")),
            }
        }
        kind => {
            text::push_paragraph(&mut added, callout_pattern().replace_all(&body, "").trim());
            read_story(&mut draft.contents, &body, kind == "timeline", &mut added);
        }
    }
    if !added.is_empty() {
        let kept = draft.add(&note.source, Kind::Note, &format!("Notes on {}", note.source));
        (kept.secret, kept.gm_notes) = (true, added);
    }
}

/// Returns the page's secret text.
fn read_front_page(contents: &mut Contents, note: &Note, body: &str, targets: &Targets) -> String {
    let get = |key: &str| text_of(field(&note.fields, &[key]));
    let [description, secret] =
        [false, true].map(|secret| verbatim(note.lines.iter().filter(|line| line.secret == secret), secret));
    (contents.world.name, contents.world.summary, contents.world.description) =
        (note.name.clone(), get("summary"), description);
    if let Some((_, title, text)) = callouts(body).find(|(kind, ..)| *kind == "scene") {
        let (summary, present) = text.rsplit_once(PRESENT.trim_end()).unwrap_or((&text, ""));
        let present: Vec<Id> = prose::wikilinks(present).filter_map(|name| targets.find(&name, note)).collect();
        let of_kind =
            |kind: Kind| contents.entities.iter().filter(move |entity| entity.kind == kind).map(|entity| entity.id);
        let scene = Scene {
            id: 1,
            title,
            summary: summary.trim_end().into(),
            location: of_kind(Kind::Location).find(|id| present.contains(id)),
            participants: of_kind(Kind::Character).filter(|id| present.contains(id)).collect(),
            time: get("time"),
            when: Form::read(field(&note.fields, &["when"])).unwrap_or_default(),
            created_at: contents.updated_at,
            updated_at: contents.updated_at,
        };
        (contents.world.current_scene, contents.scenes) = (Some(scene.id), vec![scene]);
    }
    secret
}

/// Reads the timeline's events, or the recaps.
fn read_story(contents: &mut Contents, body: &str, is_timeline: bool, added: &mut String) {
    for (kind, heading, text) in callouts(body) {
        let (time, rest) = heading.split_once(' ').unwrap_or((&heading, ""));
        let (created_at, title) =
            Timestamp::parse(time).map_or((contents.updated_at, heading.clone()), |time| (time, rest.into()));
        // Our own titles are story text, and only a kind of ours says that they are public.
        let secret = names_a_secret(kind) || !["event", "roll", "recap"].contains(&kind) && names_a_secret(&heading);
        if is_timeline {
            let id = contents.events.len() as Id + 1;
            let dated = pattern!(r"^\((Day [0-9]+, [0-9:]+)\) ?(.*)").captures(&title);
            let when = dated.as_ref().and_then(|found| Form::read(&found[1].into()).ok().flatten());
            let time = dated.filter(|_| when.is_some()).map_or_else(|| title.clone(), |found| found[2].into());
            let rolls = if kind.ends_with("roll") { read_rolls(&text) } else { Vec::new() };
            contents.events.push(Event {
                id,
                summary: text,
                secret,
                rolls,
                time,
                when,
                created_at,
                ..Event::default()
            });
        } else if secret {
            text::push_paragraph(contents.checkpoints.last_mut().map_or(added, |last| &mut last.gm_notes), &text);
        } else {
            let id = contents.checkpoints.len() as Id + 1;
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

/// None, if any line is not as we wrote it.
fn read_rolls(summary: &str) -> Vec<RecordedRoll> {
    let roll = |line: &str| {
        let found = pattern!(r"^Rolled (.+?)(?: for (.*))?: ([^:]*)$").captures(line)?;
        let reason = found.get(2).map_or("", |reason| reason.as_str()).into();
        Some(RecordedRoll { notation: found[1].into(), reason, outcome: found[3].into() })
    };
    summary.lines().map(roll).collect::<Option<_>>().unwrap_or_default()
}

#[test]
fn any_name_gives_a_safe_file_name() {
    let names = ["../../etc/passwd", "C:\\x", "CON", "nul.txt", "...", "a\nb?", "Mara. ", "[[x|y]]#^", "notes.md"];
    let safe = ["_.._etc_passwd", "C__x", "_CON", "_nul.txt", "_", "a_b_", "Mara", "__x_y____", "notes.md_"];
    assert_eq!(names.map(file_name), safe);
    assert_eq!(file_name(&"龙".repeat(300)).len(), 99);
}
