//! Finding secrets in a text that is meant for players. A secret in other words is not found.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::mentions::Mentions;
use super::reader::Reader;
use crate::base::error::Result;
use crate::model::text::{self, Shape};
use crate::model::{Attribute, Checkpoint, Entity, EntityId, Event, Face, Id, Link, Message, Provenance, Topic};
use crate::search::{Hit, Searcher, Source, content_words};
use crate::store::Index;

/// So many words in a row are a quotation.
const RUN: usize = 6;
/// The best matches of the texts that are read for secrets.
const SUSPECTS: usize = 40;
const SEARCHED_WORDS: usize = 150;
/// The records with all of a run's words that are read for a public source.
const WITNESSES: usize = 20;

/// A text in which no secret was found.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Cleared(pub(super) String);

impl Cleared {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub struct Leak {
    /// The text without the sentences that leak.
    pub rest: String,
    pub causes: Vec<String>,
}

/// Judges by the world after a ruling. What that ruling made public does not vouch for itself.
pub struct Sieve<'a> {
    before: &'a Reader<'a>,
    after: &'a Reader<'a>,
    searcher: &'a Searcher<'a>,
    /// The runs of the texts to judge that only secret text has so far, each with its source.
    suspect_runs: HashMap<Vec<String>, String>,
    /// The records that the writer has read or written.
    known: BTreeSet<(Source, u64)>,
}

#[derive(Default)]
struct Sides {
    source: String,
    secret: Vec<String>,
    public: Vec<String>,
}

/// A text's words, each with its place.
fn words_of(whole: &str) -> (Vec<String>, Vec<Range<usize>>) {
    let pieces = text::pieces(whole).filter(|piece| piece.shape != Shape::Symbol);
    pieces
        .flat_map(|piece| text::words(piece.text).into_iter().map(move |word| (word, piece.start..piece.end())))
        .unzip()
}

impl<'a> Sieve<'a> {
    /// `known` are records that the writer of `texts` has read or written.
    pub(in crate::campaign) fn new(
        [before, after]: [&'a Reader<'a>; 2],
        searcher: &'a Searcher<'a>,
        texts: &[&str],
        mut known: BTreeSet<(Source, u64)>,
    ) -> Result<Self> {
        let mut sieve = Self { before, after, searcher, suspect_runs: HashMap::new(), known: known.clone() };
        let words: Vec<Vec<String>> = texts.iter().map(|own| words_of(own).0).collect();
        let runs: HashSet<&[String]> = words.iter().flat_map(|own| own.windows(RUN)).collect();
        if runs.is_empty() {
            return Ok(sieve);
        }
        for part in content_words(&texts.join("\n")).chunks(SEARCHED_WORDS) {
            let mut hits = searcher.any_whole_word(part)?;
            Hit::keep_best(&mut hits, SUSPECTS);
            known.extend(hits.iter().map(|hit| (hit.source, hit.id)));
        }
        for (source, id) in known {
            let sides = sieve.sides(source, id)?;
            for secret in sides.secret.iter().map(|own| text::words(own)) {
                let found = secret.windows(RUN).filter(|run| runs.contains(run));
                sieve.suspect_runs.extend(found.map(|run| (run.to_vec(), sides.source.clone())));
            }
        }
        Ok(sieve)
    }

    fn sides(&self, source: Source, id: u64) -> Result<Sides> {
        let one = |what: &str, told: Option<(bool, String)>, was_there: bool| match told {
            Some((true, told)) => Sides { source: format!("a secret {what}"), secret: vec![told], public: Vec::new() },
            Some((false, told)) if was_there => Sides { public: vec![told], ..Sides::default() },
            _ => Sides::default(),
        };
        Ok(match source {
            Source::Entity => {
                let [before, after] = [self.before, self.after].map(|reader| reader.entity(Id::from_raw(id)));
                entity_sides(&before?.unwrap_or_default(), &after?.unwrap_or_default())
            }
            Source::Event => {
                let told = self.after.event(Id::from_raw(id))?.map(|own| (own.secret, own.summary().into()));
                one("event", told, self.before.data.get::<Event>(Id::from_raw(id))?.is_some())
            }
            Source::Message => {
                let told = self.after.message(Id::from_raw(id))?.map(|own| (own.secret, own.text));
                one("message", told, self.before.data.get::<Message>(Id::from_raw(id))?.is_some())
            }
            Source::Checkpoint => {
                let own: Checkpoint = self.after.checkpoint(Id::from_raw(id))?.unwrap_or_default();
                Sides {
                    source: "a checkpoint's gmNotes".into(),
                    secret: vec![own.gm_notes],
                    public: vec![own.player_recap],
                }
            }
            Source::Scene => one("scene", self.before.scene(Id::from_raw(id))?.map(|own| (false, own.summary)), true),
            Source::Link => {
                let link = self.after.data.get::<Link>(Id::from_raw(id))?.unwrap_or_default();
                let [from, to] = [link.from, link.to].map(|end| self.after.name_of(Some(end)));
                let told = format!("{} {} {}", from?.unwrap_or_default(), link.relation, to?.unwrap_or_default());
                one("link", Some((link.secret, told)), self.before.data.get::<Link>(link.id)?.is_some())
            }
        })
    }

    /// Whether players could already read these words in a row.
    fn is_public(&self, words: &[String]) -> Result<bool> {
        let phrase = words.join(" ");
        let mut hits = self.before.as_player().beside(self.searcher, |_, searcher| searcher.everywhere(&phrase))?;
        Hit::keep_best(&mut hits, WITNESSES);
        for hit in hits {
            if self.sides(hit.source, hit.id)?.public.iter().any(|own| text::has_phrase(&text::phrase(own), &phrase)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `whole` is one of the texts that this was made for.
    pub fn clear(&self, whole: &str) -> Result<Result<Cleared, Leak>> {
        let (words, places) = words_of(whole);
        let place = |within: &Range<usize>| places[within.start].start..places[within.end - 1].end;
        let mut leaks: Vec<(Range<usize>, String)> = Vec::new();
        let named = self.after.spot_names(&words)?.into_iter().chain(self.after.spot_for_secrets(&words, false)?);
        let mut named: Vec<_> = named.map(|found| (place(&found.words), found.entity)).collect();
        let mentions = Mentions::new(self.after).in_text(whole)?.into_iter().filter(|own| own.is_written_as_name);
        named.extend(mentions.map(|own| (own.span, own.entity)));
        for (span, id) in &named {
            if let Some(entity) = self.after.entity(*id)?
                && !self.is_known_name(&whole[span.clone()], &entity)?
                && !self.is_mere_word(&whole[span.clone()], &entity)?
            {
                leaks.push((span.clone(), format!("It names the secret {} {}.", entity.kind, entity.label())));
            }
        }
        for found in self.after.spot(&[(Index::HiddenStatus.whole(), false)], "", &words)? {
            // "Dead" is a common word, until it stands beside the name of the one who is.
            let is_about_it = named.iter().any(|(_, id)| *id == found.entity);
            if is_about_it || !self.is_public(&words[found.words.clone()])? {
                let owner = self.after.name_of(Some(found.entity))?.unwrap_or_default();
                leaks.push((place(&found.words), format!("It repeats the hidden status of {owner}.")));
            }
        }
        for (at, run) in words.windows(RUN).enumerate() {
            if let Some(source) = self.suspect_runs.get(run)
                && !self.is_public(run)?
            {
                leaks.push((place(&(at..at + RUN)), format!("It repeats words of {source}.")));
            }
        }
        if leaks.is_empty() {
            return Ok(Ok(Cleared(whole.trim().into())));
        }
        let mut rest = String::new();
        let mut causes = Vec::new();
        for sentence in text::sentences(whole, whole.len()) {
            match leaks.iter().find(|(span, _)| span.start < sentence.end && sentence.start < span.end) {
                Some((_, cause)) => causes.push(format!("“{}” {cause}", whole[sentence].trim())),
                None => rest += &whole[sentence],
            }
        }
        Ok(Err(Leak { rest: rest.trim().into(), causes }))
    }

    /// Whether `written`, which stands for `entity`, is a name that players know or now learn.
    fn is_known_name(&self, written: &str, entity: &Entity) -> Result<bool> {
        let phrase = text::phrase(written);
        let is_called_so = |own: &Entity| own.names().any(|name| text::has_phrase(&text::phrase(name), &phrase));
        let is_hidden_alias = is_called_so(entity) && !is_called_so(&entity.clone().into_face(Face::Players));
        if !entity.secret && !is_hidden_alias {
            return Ok(true);
        }
        let players = self.before.as_player();
        let mentions = Mentions::new(&players).in_text(written)?;
        let is_namesake = |id: EntityId| id != entity.id;
        Ok(mentions.iter().any(|own| own.span == (0..written.len()) && is_namesake(own.entity)))
    }

    /// An imported rulebook has hidden notes called "Midnight" and "Merchant". Such a word in lower case is no name,
    /// unless the writer has met it among the secrets.
    fn is_mere_word(&self, written: &str, entity: &Entity) -> Result<bool> {
        let is_lower_case = written.chars().all(char::is_lowercase);
        if !is_lower_case || !text::same(written, &entity.name) || self.known.contains(&(Source::Entity, entity.id.0)) {
            return Ok(false);
        }
        for &(source, id) in &self.known {
            if self
                .sides(source, id)?
                .secret
                .iter()
                .any(|own| text::has_phrase(&text::phrase(own), &text::phrase(written)))
            {
                return Ok(false);
            }
        }
        for provenance in self.before.data.scan::<Provenance>(Id::ALL)? {
            if provenance?.outcome.entity() == Some(entity.id) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn entity_sides(before: &Entity, after: &Entity) -> Sides {
    let texts = |own: &Entity| {
        let values = own.attributes.iter().map(Attribute::text);
        let names =
            own.timers.iter().map(|timer| &timer.name).chain(own.conditions.iter().map(|condition| &condition.name));
        [&own.description, &own.status, &own.role].into_iter().chain(names).cloned().chain(values).collect::<Vec<_>>()
    };
    let mut sides = Sides {
        source: format!("what is hidden of {}", after.label()),
        secret: vec![before.gm_notes.clone(), after.gm_notes.clone()],
        public: Vec::new(),
    };
    if after.secret {
        sides.secret.extend(texts(after));
        return sides;
    }
    let seen = texts(&after.clone().into_face(Face::Players));
    sides.secret.extend(texts(after).into_iter().filter(|own| !seen.contains(own)));
    sides.public = texts(before).into_iter().filter(|own| seen.iter().any(|now| now.starts_with(own))).collect();
    if before.hidden_on(&Topic::Status).is_some() {
        sides.public.push(before.clone().into_face(Face::Players).status);
    }
    sides
}
