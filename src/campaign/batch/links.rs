//! Linking and unlinking.

use super::input::{Action, Change};
use super::{Outcome, Run, ids};
use crate::campaign::Reader;
use crate::campaign::worlds::not_blank;
use crate::error::{At, Error, Result, refusal};
use crate::model::{Entity, Id, Link};
use crate::store::{Index, RecordKind, link_key};

impl Run<'_, '_, '_> {
    pub(super) fn link(&mut self, change: &Change) -> Result<Outcome> {
        let from = self.target(change)?;
        let to = self.pointed_at("to", None, change.to_ref.as_ref(), &[])?;
        let to = to.ok_or_else(|| refusal!("toRef: A link needs it, as \"@Name\" or \"#ID\"."))?;
        let relation = not_blank(change.relation.as_deref().unwrap_or_default()).at("relation")?;
        let data = self.edit.data();
        let id = data
            .ids_under(Index::LinkByEnds.of(from.id), &link_key(to.id, &relation), 0..=Id::MAX)?
            .next()
            .transpose()?;
        let before: Option<Link> = id.map(|id| data.require(id)).transpose()?;

        let removed = change.action == Action::Unlink;
        let mut link = match before.clone() {
            Some(link) => link,
            None if removed => return Err(self.no_such_link(&from, &to, &relation)?),
            None => {
                Link { id: self.edit.next_id(RecordKind::Link)?, from: from.id, to: to.id, relation, ..Link::default() }
            }
        };
        if removed {
            self.edit.remove::<Link>(link.id)?;
        } else {
            link.secret = change.secret.unwrap_or(link.secret);
            if let Some(references) = &change.known_by {
                link.known_by = ids(&self.characters("knownBy", references)?);
            }
            self.edit.put(&link)?;
        }

        if link.secret || from.secret || to.secret || before.as_ref().is_some_and(|before| before.secret) {
            self.touch_secret(|| format!("a secret link between {} and {}", from.label(), to.label()));
        } else if !removed && change.known_by.as_ref().is_some_and(|knowers| !knowers.is_empty()) {
            self.warnings.expose(|| {
                format!("The link \"{}\" is public: knownBy hides nothing without secret: true.", link.relation)
            });
        }
        let player = Reader::player(self.edit.data());
        let is_public =
            |link: Option<Link>| Ok::<_, Error>(link.map_or(Ok(None), |link| player.show_link(link))?.is_some());
        if is_public(before)? != is_public((!removed).then(|| link.clone()))? {
            self.publicly_changed.extend([from.id, to.id]);
        }
        self.touched.extend([from.id, to.id]);
        Ok(Outcome::Linked { link, from: from.name, to: to.name, removed })
    }

    fn no_such_link(&self, from: &Entity, to: &Entity, relation: &str) -> Result<Error> {
        let mut existing = Vec::new();
        for link in self.reader().links(from.id)? {
            let link = link?;
            let ends = [(from, to), (to, from)].into_iter().find(|(a, b)| (a.id, b.id) == (link.from, link.to));
            existing.extend(ends.map(|(a, b)| format!("{} \"{}\" {}", a.name, link.relation, b.name)));
        }
        existing.truncate(10);
        let hint = if existing.is_empty() {
            "They are not linked.".into()
        } else {
            format!("Between them: {}.", existing.join("; "))
        };
        Ok(refusal!("relation: No link \"{relation}\" from {} to {}. {hint}", from.label(), to.label()))
    }
}
