//! What an import tells its user: on one screen, and in full.

mod action;
mod remarks;
mod screen;

pub use self::action::Action;
pub use self::remarks::Report;

use std::fmt::{Display, Write};

use self::remarks::Remark;
use super::prose::Dropped;
use crate::campaign::Contents;
use crate::model::{Kind, text};

impl Report {
    #[cfg(feature = "sqlite-import")]
    pub fn new(format: &'static str) -> Self {
        Self { formats: vec![format], ..Self::default() }
    }

    pub fn read_as(&mut self, format: &'static str) {
        self.formats.extend((!self.formats.contains(&format)).then_some(format));
    }

    pub fn format(&self) -> String {
        let formats: Vec<String> = self.formats.iter().map(|&format| format.into()).collect();
        if formats.is_empty() { "a folder".into() } else { text::listed(&formats) }
    }

    pub fn absorb(&mut self, other: Self) {
        other.formats.into_iter().for_each(|format| self.read_as(format));
        self.remarks.extend(other.remarks);
    }

    pub fn take_remarks(&mut self, other: &mut Self) {
        self.warnings.append(&mut other.warnings);
        self.remarks.append(&mut other.remarks);
    }

    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    pub fn skipped(&mut self, source: impl Display, reason: impl Display) {
        self.remark(Action::Skipped, source, reason);
    }

    pub fn remark(&mut self, action: Action, source: impl Display, reason: impl Display) {
        self.remarks.push(Remark { action, source: source.to_string(), reason: reason.to_string() });
    }

    pub(super) fn secret(&mut self, source: &str, sign: &str) {
        self.remark(Action::Secret, source, format_args!("by {sign}"));
    }

    pub(super) fn dropped(&mut self, source: &str, dropped: &Dropped) {
        for (is_dropped, what) in
            [(dropped.plugin_code, "plugin code"), (dropped.embedded_files, "embedded pictures or files")]
        {
            if is_dropped {
                self.remark(Action::Dropped, source, what);
            }
        }
    }

    /// Why an import may be empty. A format that has a name says most.
    pub(super) fn first_cause(&self) -> String {
        let named = self.remarks.iter().find(|remark| remark.reason.contains("cannot be imported."));
        named
            .or(self.remarks.first())
            .map(|remark| format!(" {}.", remark.to_string().trim_end_matches('.')))
            .unwrap_or_default()
    }

    /// Drops the pointers that lead to nothing in their world, and says so.
    pub fn drop_dangling(&mut self, source: &str, contents: &mut Contents) -> crate::base::error::Result<()> {
        let before = contents.pointer_count();
        contents.renumber(|_, id| Ok(id))?;
        let dropped = before - contents.pointer_count();
        if dropped > 0 {
            self.skipped(
                source,
                format_args!("{dropped} links in \"{}\" point to entities that it does not have", contents.world.name),
            );
        }
        Ok(())
    }

    /// What a world holds, and what of it players will see.
    pub fn describe(contents: &Contents) -> String {
        let (entities, events) = (&contents.entities, &contents.events);
        let kinds = Kind::ALL.map(|kind| (kind, entities.iter().filter(|entity| entity.kind == kind).count()));
        let kinds: Vec<String> =
            kinds.iter().filter(|(_, count)| *count > 0).map(|(kind, count)| format!("{kind} {count}")).collect();
        let mut text = format!("  Entities: {}", entities.len());
        if !kinds.is_empty() {
            let _ = write!(text, " ({})", kinds.join(", "));
        }
        let (chat, played): (Vec<_>, Vec<_>) = contents.messages.iter().partition(|message| message.turn().is_none());
        let others = [
            ("Links", contents.links.len()),
            ("Scenes", contents.scenes.len()),
            ("Events", events.len()),
            ("Checkpoints", contents.checkpoints.len()),
            ("Turns", played.chunk_by(|a, b| a.turn() == b.turn()).count()),
            ("Chat messages", chat.len()),
        ];
        for (what, count) in others.into_iter().filter(|(_, count)| *count > 0) {
            let _ = write!(text, "\n  {what}: {count}");
        }
        let secret = entities.iter().filter(|entity| entity.secret).count();
        let secret_events = events.iter().filter(|event| event.secret).count();
        let with_notes = entities.iter().filter(|entity| !entity.gm_notes.is_empty()).count();
        let _ = write!(
            text,
            "\n  Public, so players can read them: {} entities, {} events",
            entities.len() - secret,
            events.len() - secret_events
        );
        let messages = chat.iter().filter(|message| !message.secret).count();
        if !chat.is_empty() {
            let _ = write!(text, ", {messages} chat messages");
        }
        if !contents.scenes.is_empty() || !contents.checkpoints.is_empty() {
            text.push_str(", and every scene and player recap");
        }
        let _ = write!(text, "\n  Secret: {secret} entities, {secret_events} events, ");
        if messages < chat.len() {
            let _ = write!(text, "{} chat messages, ", chat.len() - messages);
        }
        let _ = write!(text, "and the gmNotes of {with_notes} entities");
        text
    }
}
