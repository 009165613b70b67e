//! What a person should check after an import with `--public`, as the world is now.

use std::collections::{HashMap, HashSet};

use aho_corasick::{AhoCorasick, MatchKind};

use crate::base::error::{Result, refusal};
use crate::campaign::handle::Campaign;
use crate::campaign::read::contents::Contents;
use crate::campaign::read::reader::Reader;
use crate::campaign::write::worlds::Written;
use crate::model::{Digest, Doubt, Entity, EntityId, Face, Link, Provenance, ProvenanceId, WorldId, text};
use crate::store::Revised;

/// A shorter name is too often an ordinary word.
const TELLING_NAME: usize = 3;

pub struct Doubtful<'a> {
    pub provenance: &'a Provenance,
    pub entity: &'a Entity,
    pub doubts: Vec<Doubt>,
}

/// The names that only secret entities have.
struct SecretNames<'a> {
    names: Vec<&'a str>,
    finder: Option<AhoCorasick>,
}

impl<'a> SecretNames<'a> {
    fn of(entities: &'a [Entity]) -> Self {
        let with = |secret: bool| entities.iter().filter(move |entity| entity.secret == secret).flat_map(Entity::names);
        let public: HashSet<String> = with(false).map(text::lower).collect();
        let names = with(true).filter(|name| name.len() >= TELLING_NAME && !public.contains(&text::lower(name)));
        let names: Vec<&str> =
            names.map(|name| name.strip_prefix("The ").filter(|rest| rest.contains(' ')).unwrap_or(name)).collect();
        let finder =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).ascii_case_insensitive(true).build(&names);
        Self { finder: finder.ok(), names }
    }

    /// A name of one word counts only with its capital.
    fn are_in(&self, passage: &str) -> bool {
        let is_letter = |c: char| c.is_ascii_alphanumeric();
        self.finder.iter().flat_map(|finder| finder.find_iter(passage)).any(|at| {
            let name = self.names[at.pattern()];
            let is_whole = !passage[..at.start()].ends_with(is_letter) && !passage[at.end()..].starts_with(is_letter);
            is_whole && (name.contains(' ') || passage[at.range()] == *name)
        })
    }
}

/// All that players can read of an entity, piece by piece.
fn public_passages(entity: &Entity, links: &[&Link]) -> Vec<String> {
    let seen = entity.clone().into_face(Face::Players);
    let sentences =
        text::sentences(&seen.description, 400).into_iter().map(|span| seen.description[span].trim().to_owned());
    let mut passages: Vec<String> = sentences.collect();
    passages.extend(seen.attributes.iter().map(|attribute| format!("{}: {}", attribute.name, attribute.text())));
    passages.extend(links.iter().filter(|link| !link.secret).map(|link| link.relation.clone()));
    passages.extend([seen.status, seen.role].into_iter().chain(seen.aliases).chain(seen.tags));
    passages
}

impl Contents {
    /// The notes that have doubts which nobody has checked.
    pub fn doubtful(&self) -> Vec<Doubtful<'_>> {
        let is_public =
            |provenance: &&Provenance| self.imports.roots.get(provenance.root).is_some_and(|root| root.flags.public);
        let secrets = SecretNames::of(&self.entities);
        let links = super::baseline::by_source(&self.links);
        let entities: HashMap<EntityId, &Entity> = self.entities.iter().map(|entity| (entity.id, entity)).collect();
        let mut found = Vec::new();
        for provenance in self.provenances.iter().filter(is_public) {
            let Some(&entity) = provenance.outcome.entity().and_then(|id| entities.get(&id)) else { continue };
            let mut doubts = provenance.doubts.clone();
            doubts.retain(|doubt| !doubt.is_public || !entity.secret);
            if !entity.secret {
                let passages = public_passages(entity, links.get(&entity.id).map_or(&[], Vec::as_slice));
                let naming = passages.into_iter().filter(|passage| secrets.are_in(passage));
                doubts.extend(naming.map(|passage| Doubt {
                    is_public: true,
                    passage,
                    reason: "it names something that is secret".into(),
                }));
            }
            doubts.retain(|doubt| !provenance.checked.contains(&Digest::of(&doubt.passage)));
            found.extend((!doubts.is_empty()).then_some(Doubtful { provenance, entity, doubts }));
        }
        found
    }
}

impl Reader<'_> {
    /// The records that [`Contents::doubtful`] needs.
    pub fn imported(&self) -> Result<Contents> {
        self.require_game_master()?;
        let data = self.data;
        Ok(Contents {
            entities: data.all()?.collect::<Result<_>>()?,
            links: data.all()?.collect::<Result<_>>()?,
            imports: data.get(0)?.unwrap_or_default(),
            provenances: data.all()?.collect::<Result<_>>()?,
            ..Contents::default()
        })
    }
}

impl Campaign {
    /// Lets a note's doubtful passages stand, for as long as they read the same.
    pub fn settle_doubts(&self, world: WorldId, id: ProvenanceId) -> Result<Written<()>> {
        self.revise(world, |edit, _| {
            let mut provenance: Provenance =
                edit.data().get(id)?.ok_or_else(|| refusal!(NotFound, "No such import."))?;
            let contents =
                Contents { provenances: vec![provenance.clone()], ..Reader::game_master(edit.data()).imported()? };
            let doubts = contents.doubtful().into_iter().flat_map(|note| note.doubts);
            provenance.checked.extend(doubts.map(|doubt| Digest::of(&doubt.passage)));
            edit.put(&provenance)?;
            Ok(Revised { value: (), summary: format!("Checked {}", text::clip(&provenance.path, 120)) })
        })
    }
}
