//! Linking and unlinking.

use super::change::Change;
use super::run::{Outcome, Run};
use crate::base::error::{At, Error, Result, refusal};
use crate::campaign::read::reader::Reader;
use crate::campaign::write::exposure;
use crate::campaign::write::warnings::Concern;
use crate::campaign::write::worlds::not_blank;
use crate::model::{Entity, Link};

/// What a change says about a link.
struct Ends {
    from: Entity,
    to: Entity,
    relation: String,
    existing: Option<Link>,
}

impl Ends {
    fn has_a_secret_one(&self) -> bool {
        self.from.secret || self.to.secret
    }
}

impl Run<'_, '_, '_> {
    pub(super) fn link(&mut self, change: &Change) -> Result<Outcome> {
        let ends = self.ends(change)?;
        let reveals = change.reveals_whole()?;
        let mut link = match &ends.existing {
            Some(link) => link.clone(),
            // A slip in the relation must not make a public twin of the secret link that was meant.
            None if change.tell.is_some() && change.secret != Some(true) => return Err(self.no_such_link(&ends)?),
            None => {
                let id = self.edit.next_id::<Link>()?;
                Link { id, from: ends.from.id, to: ends.to.id, relation: ends.relation.clone(), ..Link::default() }
            }
        };
        let was_secret = link.secret;
        let what = format!("the link \"{}\"", link.relation);
        link.secret = change.secret.unwrap_or(was_secret) && !reveals;
        self.share(&mut link.known_by, link.secret, change, &what)?;
        self.edit.put(&link)?;

        if reveals && ends.has_a_secret_one() {
            self.warnings
                .add(Concern::StaysHidden, format!("Players do not see {what} while one of its ends is secret."));
        } else if !reveals && (link.secret || was_secret || ends.has_a_secret_one()) {
            self.touch_secret_link(&ends);
        } else if !reveals && change.known_by.as_ref().is_some_and(|knowers| !knowers.is_empty()) {
            let message =
                format!("The link \"{}\" is public: knownBy hides nothing without secret: true.", link.relation);
            self.warnings.add(Concern::Exposure, message);
        }
        self.note_link(&ends, Some(&link))?;
        let link = self.writer().show_link(link)?.unwrap_or_default();
        Ok(Outcome::Linked { link, from: ends.from.name, to: ends.to.name, removed: false })
    }

    pub(super) fn unlink(&mut self, change: &Change) -> Result<Outcome> {
        let ends = self.ends(change)?;
        let Some(link) = ends.existing.clone() else { return Err(self.no_such_link(&ends)?) };
        self.edit.remove::<Link>(link.id)?;
        if link.secret || ends.has_a_secret_one() {
            self.touch_secret_link(&ends);
        }
        self.note_link(&ends, None)?;
        let link = self.writer().show_link(link)?.unwrap_or_default();
        Ok(Outcome::Linked { link, from: ends.from.name, to: ends.to.name, removed: true })
    }

    fn ends(&self, change: &Change) -> Result<Ends> {
        let from = self.target(change)?;
        let to = self.pointed_at("to", None, change.to_ref.as_ref(), &[])?;
        let to = to.ok_or_else(|| refusal!(at = "toRef", "A link needs it, as \"@Name\" or \"#ID\"."))?;
        let relation = not_blank(change.relation.as_deref().unwrap_or_default()).at("relation")?;
        Ok(Ends { existing: self.edit.data().link_between(from.id, to.id, &relation)?, from, to, relation })
    }

    fn touch_secret_link(&mut self, ends: &Ends) {
        self.touch_secret(|| format!("a secret link between {} and {}", ends.from.label(), ends.to.label()));
    }

    /// Lets the batch's events list the ends.
    fn note_link(&mut self, ends: &Ends, after: Option<&Link>) -> Result<()> {
        let player = Reader::player(self.edit.data());
        let is_public = |link: Option<&Link>| {
            Result::<_>::Ok(link.map_or(Ok(None), |link| player.show_link(link.clone()))?.is_some())
        };
        let was_public = is_public(ends.existing.as_ref())?;
        let is_now_public = is_public(after)?;
        if let Some(link) = ends.existing.as_ref().filter(|_| is_now_public && !was_public) {
            self.revealed.push(exposure::of_link(self.edit.data(), link)?);
        }
        if was_public != is_now_public {
            self.publicly_changed.extend([ends.from.id, ends.to.id]);
            self.change_in_public(|| format!("the link \"{}\" of {}", ends.relation, ends.from.label()));
        }
        self.touched.extend([ends.from.id, ends.to.id]);
        Ok(())
    }

    fn no_such_link(&self, Ends { from, to, relation, .. }: &Ends) -> Result<Error> {
        let mut existing = Vec::new();
        for link in self.writer().links(from.id)? {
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
        Ok(refusal!(
            at = "relation",
            "No link \"{relation}\" from {} to {}.",
            from.label(),
            to.label(),
            hint = "{hint}"
        ))
    }
}
