//! One world, put together from the documents of any format, within our rules.

mod addition;

mod kinds;
mod linking;
mod long_texts;
mod places;
mod secrecy;
mod state;
mod subjects;
mod targets;
mod template_lines;
mod ties;
mod values;
mod withholding;

pub use self::state::{Draft, Source};
pub use self::subjects::Splitting;

use self::state::Pending;
use self::targets::Targets;
use super::document::Chat;
use super::import::Import;
use super::prose::Findings;
use super::report::Action;
use super::vault;
use crate::base::error::{Result, refuse};
use crate::campaign::{Contents, Memory};
use crate::exchange::draft::state::id_after;
use crate::exchange::prose::{self, Reading};
use crate::exchange::words::Labels;
use crate::model::{
    Baseline, Digest, Entity, EntityId, Event, Kind, Link, Message, Outcome, Timestamp, Turn, limits, text,
};

impl Draft {
    pub fn add_chat(&mut self, source: Source, chat: Chat) {
        let ruling = source.rules.ruling(source.path, &chat.title);
        if ruling.is_skipped {
            return self.report.skipped(format_args!("{}#{}", source.path, chat.title), "--skip says so");
        }
        let path = format!("{}#{}", source.path, chat.title);
        let reason = match ruling.secret {
            Some((secret, flag)) => secret.then_some(flag),
            None => secrecy::by_folder(source, source.folders(), &mut Findings::default()),
        };
        match &reason {
            Some(reason) => self.report.secret(&path, reason),
            None => self.doubt_chat(&path, &chat.messages, &source.rules.labels),
        }
        self.push_chat(source.root, &path, chat.messages, reason.is_some());
    }

    /// A chat is kept word for word, so a mark in it hides nothing.
    fn doubt_chat(&mut self, path: &str, messages: &[Message], labels: &Labels) {
        let reading = Reading { labels, subject: "", only_sections: false };
        let marked_part = |message: &Message| {
            let may_be_marked =
                ["||", "%%", ">!"].iter().any(|sign| message.text.contains(sign)) || labels.may_be_in(&message.text);
            let hidden =
                may_be_marked.then(|| prose::split_value(&message.text, reading, &mut Findings::default()).hidden)?;
            Some(hidden).filter(|hidden| !hidden.is_empty())
        };
        if let Some(first) = messages.iter().filter(|message| !message.secret).find_map(marked_part) {
            self.report.warn(format!(
            "{path} is public word for word, and has what a note would hide, such as \"{}\". --hide GLOB hides the chat, \
             and the desk deletes single messages.",
            text::clip(&text::one_line(&first), 80)
        ));
        }
    }

    fn push_chat(&mut self, root: usize, path: &str, messages: Vec<Message>, secret: bool) {
        let (first, mut time) = (self.contents.messages.len(), self.contents.updated_at);
        time =
            messages.iter().map(|message| message.created_at).find(|own| *own != Timestamp::default()).unwrap_or(time);
        for mut message in messages {
            time = if message.created_at == Timestamp::default() { time } else { message.created_at };
            let whole = std::mem::take(&mut message.text);
            if secret && !message.secret {
                message.witnesses = Default::default();
            }
            for part in long_texts::parts(&whole, limits::TEXT) {
                let id = id_after(self.contents.messages.len());
                let speaker = text::prefix(&message.speaker, limits::NAME).into();
                self.contents.messages.push(Message {
                    id,
                    speaker,
                    text: part.into(),
                    secret: secret || message.secret,
                    created_at: time,
                    ..message.clone()
                });
            }
        }
        if first < self.contents.messages.len() {
            let (at, messages) =
                (self.add_provenance(root, path, Outcome::Chat, Vec::new()), &self.contents.messages[first..]);
            self.contents.provenances[at].baseline =
                Baseline { secret, messages: messages.iter().map(Message::digest).collect(), ..Baseline::default() };
        }
    }

    /// A world of our own is kept as it is, whatever rule it breaks.
    pub fn add_world(&mut self, source: Source, mut saved: Contents) -> Result<()> {
        if std::mem::replace(&mut self.has_saved_world, true) {
            refuse!("It is a second whole world, and two cannot become one.", hint = "Import it by itself.");
        }
        saved.renumber_after(self.contents.entities.len() as u64)?;
        let is_hidden = |part: &str| source.rules.ruling(source.path, part).secret.is_some_and(|(secret, _)| secret);
        for mut entity in saved.entities {
            entity.secret |= is_hidden(&entity.name);
            self.uses.insert(Digest::of(&(&entity.kind, text::lower(&entity.name))), 1);
            let path = format!("{}#{}", source.path, text::prefix(&entity.name, limits::NAME));
            let at = self.add_provenance(source.root, &path, Outcome::Entity(entity.id), Vec::new());
            self.contents.provenances[at].source = Digest::of(&entity);
            self.push(entity, Pending { provenance: Some(at), ..Pending::default() })?;
        }
        for link in saved.links {
            self.links.insert(Digest::of(&(link.from, link.to, text::lower(&link.relation))));
            self.contents.links.push(Link { id: id_after(self.contents.links.len()), ..link });
        }
        if is_hidden("") {
            saved.events.iter_mut().for_each(Event::hide);
        }
        let (chat, turns) = saved.messages.into_iter().partition(|message| message.turn().is_none());
        self.push_chat(source.root, source.path, chat, is_hidden(""));
        self.turns = turns;
        let own = &mut self.contents;
        (own.world, own.updated_at, own.scenes, own.events) =
            (saved.world, saved.updated_at, saved.scenes, saved.events);
        (own.checkpoints, own.game) = (saved.checkpoints, saved.game);
        Ok(())
    }

    pub fn has_saved_world(&self) -> bool {
        self.has_saved_world
    }

    /// With `memory`, for a world that is in play.
    pub fn finish(mut self, memory: Option<&Memory>) -> Result<Import> {
        self.drop_template_lines();
        self.hide_unpublished();
        let stand_ins = memory.map_or(Ok(Vec::new()), |memory| self.add_stand_ins(memory))?;
        let mut targets = Targets::new(&self);
        for (known, (own, _)) in memory.iter().flat_map(|memory| &memory.entities).zip(&stand_ins) {
            targets.add_known(known, *own);
        }
        self.connect(&mut targets)?;
        self.read_exported(&targets)?;
        self.withhold();
        self.split_long_texts()?;
        let Contents { entities, events, messages: chat, .. } = &self.contents;
        if entities.len() == stand_ins.len() && events.is_empty() && chat.is_empty() && !self.has_saved_world {
            refuse!("It reads as {}, but holds nothing to import.{}", self.report.format(), self.report.first_cause());
        }
        if memory.is_some() {
            let Contents { scenes, events, checkpoints, .. } = &self.contents;
            let story =
                scenes.len() + events.len() + checkpoints.len() + Turn::all_in(std::mem::take(&mut self.turns)).len();
            if story > 0 {
                self.report.skipped(
                    "--into",
                    format_args!("{story} scenes, events, recaps and turns, since the world has a story of its own"),
                );
            }
        }
        for message in self.turns {
            self.contents.messages.push(Message { id: id_after(self.contents.messages.len()), ..message });
        }
        Ok(Import { worlds: vec![(None, self.contents)], stand_ins, missing: Default::default(), report: self.report })
    }

    /// One for each entity of the world, so that a new note can link to it.
    fn add_stand_ins(&mut self, memory: &Memory) -> Result<Vec<(EntityId, EntityId)>> {
        let mut pairs = Vec::new();
        for known in &memory.entities {
            let id = id_after(self.contents.entities.len());
            let name = known.names.first().cloned().unwrap_or_default();
            let entity = Entity { secret: known.secret, ..Entity::new(id, known.kind, name, Timestamp::default()) };
            pairs.push((self.push(entity, Pending::default())?, known.id));
        }
        Ok(pairs)
    }

    fn read_exported(&mut self, targets: &Targets) -> Result<()> {
        for (id, note) in std::mem::take(&mut self.exported) {
            let path = self.path(id);
            if let Err(cause) = vault::read_off_stage(self.entity(id), &note, &|name| targets.find(name, &path)) {
                self.report.remark(
                    Action::Note,
                    &path,
                    format_args!("its timers and hidden values are in gmNotes ({cause})"),
                );
            }
        }
        for (root, path, page) in std::mem::take(&mut self.pages) {
            let read = vault::read_page(&mut self.contents, &page, &|name| targets.find(name, &path));
            if let Some(fault) = read.fault {
                self.report.skipped(&path, fault);
            }
            if page.secret.is_some() {
                self.contents.events.iter_mut().for_each(Event::hide);
            }
            self.push_chat(root, &path, read.chat, page.secret.is_some());
            // What a person added to a page and has no place there is kept as a secret note.
            if !read.added.is_empty() {
                let note =
                    Entity::new(EntityId::default(), Kind::Note, format!("Notes on {path}"), Timestamp::default());
                self.insert(
                    root,
                    &format!("{path}#notes"),
                    Entity { secret: true, gm_notes: read.added, ..note },
                    Vec::new(),
                )?;
            }
        }
        Ok(())
    }
}
