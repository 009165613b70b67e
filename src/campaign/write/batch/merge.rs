//! Folding one entity into another. Each face merges by itself, so that nothing hidden shows by it.

use std::collections::BTreeSet;

use super::change::Change;
use super::nesting;
use super::run::{Outcome, Run};
use crate::base::error::{At, Result, refusal, refuse};
use crate::campaign::write::warnings::Concern;
use crate::model::{
    Cue, Entity, EntityId, Face, Fact, Kind, Link, Topic, Whereabouts, Words, distinct_ids, limits, text,
};
use crate::store::{Index, WorldData};

impl Run<'_, '_, '_> {
    pub(super) fn merge(&mut self, change: &Change) -> Result<Outcome> {
        let first = self.target(change)?;
        let second = self.pointed_at("to", None, change.to_ref.as_ref(), &[])?;
        let second = second
            .ok_or_else(|| refusal!(at = "toRef", "A merge needs the entity that stays, as \"@Name\" or \"#ID\"."))?;
        check_alike(&first, &second).at("toRef")?;
        if second.secret {
            self.touch_secret(|| format!("the secret {} {}", second.kind, second.label()));
        }
        let pair = Pair { data: self.edit.data(), first: &first, second: &second };
        let mut merged = pair.merged().at("toRef")?;
        let mut dropped = pair.dropped(&merged)?;
        self.save_subject(Some(&second), &mut merged)?;

        self.note_inheritance(&first, &second)?;
        let heir = |id: EntityId| Some(if id == first.id { second.id } else { id });
        for before in self.contents_in_any_face(first.id)?.iter().filter(|inner| inner.id != first.id) {
            let mut inner = before.clone();
            inner.repoint(heir);
            self.save(Some(before), &mut inner)?;
        }
        dropped.extend(self.move_links(&first, &second)?);
        self.retire(first.id, Some(second.id))?;
        self.refs.values_mut().filter(|id| **id == first.id).for_each(|id| *id = second.id);

        let merged: Entity = self.edit.data().require(second.id)?;
        nesting::check_in_place(self.edit.data(), &merged).at("toRef")?;
        if !dropped.is_empty() {
            let message =
                format!("Merging {} into {} dropped {}.", first.label(), second.label(), text::listed(&dropped));
            self.warnings.add(Concern::Merge, text::clip(&message, 2_000).into());
        }
        Ok(Outcome::Merged { entity: self.as_result(merged, &[])?, from: first.id })
    }

    /// The seats of `second` must not get to know what only `first` did.
    fn note_inheritance(&mut self, first: &Entity, second: &Entity) -> Result<()> {
        let data = self.edit.data();
        let mut knows_more =
            first.secret && !first.known_by.contains(&second.id) || data.has_any(Index::ToldTo.of(first.id))?;
        for index in [Index::KnownEntities, Index::KnownLinks, Index::KnownEvents, Index::KnownMessages] {
            let own: BTreeSet<u64> = data.ids(index.of(second.id))?.into_iter().collect();
            knows_more |= data.ids::<u64>(index.of(first.id))?.iter().any(|id| !own.contains(id));
        }
        if !knows_more || second.kind != Kind::Character {
            return Ok(());
        }
        let mut game = data.game()?;
        for invite in data.save().invites()?.iter().filter(|invite| !invite.has_ended && invite.world == data.id) {
            if invite.character == Some(second.id) {
                let message = format!(
                    "Invite {} now has the player view, since {} knows more. Make a new one.",
                    invite.id,
                    second.label()
                );
                self.warnings.add(Concern::Knowledge, message);
            }
        }
        game.inherited.insert(second.id, self.edit.revision());
        self.edit.put(&game)
    }

    /// Returns those that it dropped.
    fn move_links(&mut self, first: &Entity, second: &Entity) -> Result<Vec<String>> {
        let mut dropped = Vec::new();
        for id in self.edit.data().ids(Index::LinksOf.of(first.id))? {
            let old: Link = self.edit.data().require(id)?;
            let [from, to] = [old.from, old.to].map(|end| if end == first.id { second.id } else { end });
            let mut link = Link { from, to, ..old.clone() };
            if from == to && old.from != old.to {
                dropped.push(format!("their link \"{}\"", old.relation));
                self.edit.remove::<Link>(id)?;
                continue;
            }
            if let Some(rival) = self.edit.data().link_between(from, to, &link.relation)? {
                dropped.push(format!("a second link \"{}\"", old.relation));
                // If a secret link beat a public one, players would see that one vanish.
                let (mut winner, loser) = if rival.secret && !link.secret { (link, rival) } else { (rival, link) };
                if winner.secret {
                    winner.known_by = distinct_ids([winner.known_by, loser.known_by].concat());
                }
                self.edit.remove::<Link>(loser.id)?;
                link = winner;
            }
            self.edit.put(&link)?;
        }
        Ok(dropped)
    }
}

fn check_alike(first: &Entity, second: &Entity) -> Result<()> {
    let knowers = |entity: &Entity| entity.known_by.iter().copied().collect::<BTreeSet<EntityId>>();
    let a = first.label();
    let b = second.label();
    if first.id == second.id {
        refuse!("{a} cannot be merged into itself.");
    }
    if first.kind != second.kind {
        refuse!(
            "{a} is {} and {b} is {}. Only two of one kind merge.",
            first.kind.with_article(),
            second.kind.with_article()
        );
    }
    if first.secret != second.secret {
        refuse!(
            "One of {a} and {b} is secret, and the other is not.",
            hint = "For an unmasking, first give the secret one reveal: [\"self\"]."
        );
    }
    if first.secret && knowers(first) != knowers(second) {
        refuse!("Different characters know {a} and {b}.", hint = "Give both the same knownBy first.");
    }
    Ok(())
}

struct Pair<'a> {
    data: WorldData<'a>,
    first: &'a Entity,
    second: &'a Entity,
}

impl Pair<'_> {
    fn merged(&self) -> Result<Entity> {
        let first = self.first;
        let mut merged = self.second.clone();

        if merged.triggers.is_empty() && merged.cue == Cue::default() {
            merged.cue.conditions.clone_from(&first.cue.conditions);
        }

        merged
            .cue
            .patterns
            .extend(first.cue.patterns.iter().filter(|own| !self.second.cue.patterns.contains(own)).cloned());
        merged.pinned |= first.pinned;
        for (field, own, other) in [
            ("description", &mut merged.description, &first.description),
            ("gmNotes", &mut merged.gm_notes, &first.gm_notes),
        ] {
            if own != other && !other.trim().is_empty() {
                text::push_paragraph(own, other);
                if own.chars().count() > limits::TEXT {
                    refuse!("The merged {field} would pass {} characters.", limits::TEXT, hint = "Shorten one first.");
                }
            }
        }
        merged.parent = self.outer(Face::Players, self.second.parent, first.parent, |parent| parent)?;
        let mut topics = first.topics();
        topics.retain(|topic| !matches!(topic, Topic::Words(_)));
        for topic in topics.into_iter().chain(Words::ALL.map(Topic::Words)) {
            merged.combine(first, &topic, |_, face| self.fact(&topic, face))?;
        }
        self.order_attributes(&mut merged);
        if merged.attributes.len().max(merged.timers.len()).max(merged.conditions.len()) > limits::ATTRIBUTES {
            refuse!(
                "Together they have more than {} attributes, conditions or timers, the limit.",
                limits::ATTRIBUTES,
                hint = "Remove some."
            );
        }
        Ok(merged)
    }

    fn fact(&self, topic: &Topic, face: Face) -> Result<Fact> {
        if *topic == Topic::Whereabouts {
            let [own, other] = [self.second, self.first].map(|entity| entity.whereabouts(face));
            return self.outer(face, own, other, Whereabouts::container).map(Fact::Whereabouts);
        }
        if let Topic::Words(list) = *topic {
            let name = Some(&self.first.name).filter(|_| list == Words::Aliases);
            let words = self.second.words(list, face).iter().chain(name).chain(self.first.words(list, face));
            let words = words.filter(|word| list != Words::Aliases || !text::same(word, &self.second.name));
            return Ok(Fact::Words(list, text::distinct(words)));
        }
        let own = self.second.fact(topic, face);
        Ok(if own.is_unset() { self.first.fact(topic, face) } else { own })
    }

    /// The second's place, else the first's. One that would be inside the merged entity does not count,
    /// and outside the truth neither does a secret one, which players read as none.
    fn outer<T: Copy + Default>(
        &self,
        face: Face,
        own: T,
        other: T,
        container: impl Fn(T) -> Option<EntityId>,
    ) -> Result<T> {
        let mut unseen = None;
        for place in [own, other] {
            let Some(id) = container(place) else { continue };
            let is_inside = |entity: &Entity| nesting::is_within(self.data, face, id, entity.id);
            if is_inside(self.first)? || is_inside(self.second)? {
                continue;
            }
            let outer: Entity = self.data.require(id)?;
            let is_known = |character: EntityId| outer.id == character || outer.known_by.contains(&character);
            match face {
                Face::Players if outer.secret => _ = unseen.get_or_insert(place),
                Face::Character(character) if outer.secret && !is_known(character) => _ = unseen.get_or_insert(place),
                _ => return Ok(place),
            }
        }
        Ok(unseen.unwrap_or_default())
    }

    /// As players would find them without the hidden ones.
    fn order_attributes(&self, merged: &mut Entity) {
        let seen_on =
            |entity: &Entity, name: &str| !entity.fact(&Topic::Attribute(name.into()), Face::Players).is_unset();
        let place_in = |entity: &Entity, name: &str| {
            entity.attributes.iter().position(|attribute| text::same(&attribute.name, name))
        };
        merged.attributes.sort_by_cached_key(|attribute| {
            let owner =
                [self.second, self.first].into_iter().enumerate().find(|(_, entity)| seen_on(entity, &attribute.name));
            owner.map_or((2, None), |(rank, entity)| (rank, place_in(entity, &attribute.name)))
        });
    }

    /// The true values that the merged entity does not have.
    fn dropped(&self, merged: &Entity) -> Result<Vec<String>> {
        let place = |id: Option<EntityId>| {
            Result::<_>::Ok(
                self.data.get::<Entity>(id.unwrap_or_default())?.map(|place| place.label()).unwrap_or_default(),
            )
        };
        let mut dropped = Vec::new();
        for topic in self.first.topics() {
            let fact = self.first.fact(&topic, Face::Truth);
            if fact.is_unset() || fact == merged.fact(&topic, Face::Truth) {
                continue;
            }
            dropped.push(match fact {
                Fact::Status(text) | Fact::Role(text) => {
                    let kept = if topic == Topic::Status { &merged.status } else { &merged.role };
                    format!(
                        "the {topic} \"{}\" (it keeps \"{}\": update its {topic} if that was only a cover)",
                        text::clip(&text, 60),
                        text::clip(kept, 60)
                    )
                }
                Fact::Active(active) => format!("active: {active}"),
                Fact::Whereabouts(whereabouts) => format!("the whereabouts {}", place(whereabouts.container())?),
                Fact::Attribute(attribute) => {
                    format!("the attribute \"{topic}\" of {}", text::clip(&attribute.text(), 60))
                }
                Fact::Timer(_, schedule) => {
                    format!("the timer \"{topic}\" at {}", schedule.map(|own| own.at).unwrap_or_default())
                }
                Fact::Condition(..) => format!("the end of the condition \"{topic}\""),
                Fact::Words(..) => continue,
            });
        }
        for parent in [self.first.parent, self.second.parent] {
            if parent.is_some_and(|id| parent != merged.parent && ![self.first.id, self.second.id].contains(&id)) {
                dropped.push(format!("the parent {}", place(parent)?));
            }
        }
        Ok(dropped)
    }
}
