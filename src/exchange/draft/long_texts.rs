//! A text that passes the limit is split at its headings.

use super::state::Draft;
use super::ties::unlinked;
use crate::base::error::Result;
use crate::exchange::draft::state::place_of;
use crate::exchange::report::Action;
use crate::model::{Entity, EntityId, Kind, Link, Timestamp, limits, text};

/// Characters in a part, so that a list can show several.
const PART: usize = 20_000;

/// Pieces of at most `most` characters, which end before a heading, or else with a paragraph, a line or a word.
pub fn parts(whole: &str, most: usize) -> Vec<&str> {
    let (mut parts, mut rest) = (Vec::new(), whole);
    while !rest.is_empty() {
        let window = text::prefix(rest, most);
        let last = |sign: &str, least: usize| window.rfind(sign).filter(|&at| at > window.len() / least);
        let end = match window.len() == rest.len() {
            true => rest.len(),
            false => last("\n#", 50)
                .or_else(|| last("\n\n", 4))
                .or_else(|| last("\n", 4))
                .or_else(|| last(" ", 2))
                .unwrap_or(window.len()),
        };
        parts.push(&rest[..end]);
        rest = rest[end..].trim_start();
    }
    parts
}

impl Draft {
    pub(super) fn split_long_texts(&mut self) -> Result<()> {
        for id in self.ids() {
            if !self.pending[place_of(id)].is_foreign {
                continue;
            }
            for is_hidden in [false, true] {
                let entity = self.entity(id);
                let own = if is_hidden { &mut entity.gm_notes } else { &mut entity.description };
                if own.len() <= limits::TEXT || own.chars().count() <= limits::TEXT {
                    continue;
                }
                let whole = std::mem::take(own);
                let parts = parts(&whole, PART);
                *own = parts[0].into();
                self.report.remark(
                    Action::Split,
                    self.path(id),
                    format_args!("a text of it is too long for one entity, and is now {}", parts.len()),
                );
                for (number, part) in (2..).zip(&parts[1..]) {
                    self.add_part(id, part, number, is_hidden)?;
                }
            }
        }
        Ok(())
    }

    fn add_part(&mut self, of: EntityId, part: &str, number: usize, is_hidden: bool) -> Result<()> {
        let heading = part
            .lines()
            .next()
            .filter(|line| line.starts_with('#'))
            .map(|line| unlinked(line.trim_start_matches(['#', ' '])));
        let title = heading.map_or_else(|| format!("part {number}"), |heading| text::clip(&heading, 80).into());
        let title = if is_hidden { format!("{title} (GM notes)") } else { title };
        let name = format!("{}: {title}", text::clip(&self.get(of).name, 150));
        let mut note = Entity {
            secret: is_hidden || self.get(of).secret,
            ..Entity::new(EntityId::default(), Kind::Note, name, Timestamp::default())
        };
        *if is_hidden { &mut note.gm_notes } else { &mut note.description } = part.into();
        let root = self.provenance(of).map_or(0, |provenance| provenance.root);
        let from = self.insert(root, &format!("{}#{title}", self.path(of)), note, Vec::new())?;
        self.link(Link { from, to: of, relation: "continues".into(), ..Link::default() });
        Ok(())
    }
}
