//! What a message leads to: whom it mentions, and the records that answer it.

use std::collections::{HashMap, HashSet};

use super::cast::Leads;
use super::demand::{Demand, RELEVANT};
use super::excerpt::Focus;
use super::fusion;
use super::mention::mentioned;
use super::past::{self, Passage, RECENT, Ranked, Rivals};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::campaign::{Campaign, Reader};
use crate::meaning::{Probe, TextKey};
use crate::model::{Event, EventId, SceneId};
use crate::search::{Hit, Searcher, Source, Word, common_words, content_words};

/// The words of a message that are searched for. A longer one is searched by its end.
const WORDS: usize = 96;
/// It may have been a question after all.
const SMALL_TALK_HITS: usize = 3;
/// A question has one matching event for this much, and an action, which needs the present more, for this.
const BYTES_PER_ANSWER: usize = 240;
const BYTES_PER_REMINDER: usize = 1_000;

/// One way to put a message.
struct Phrasing<'a> {
    text: &'a str,
    probe: Option<Probe>,
}

/// A player's message.
pub struct Utterance<'a> {
    own: Phrasing<'a>,
    /// They find, and mention nobody.
    rewordings: Vec<Phrasing<'a>>,
}

impl<'a> Utterance<'a> {
    /// Runs the model, so it comes before the read that it is for.
    pub fn new(campaign: &Campaign, text: &'a str, also: &'a [String]) -> Self {
        let wording = |text: &'a str| Phrasing { text, probe: probe(campaign, text) };
        std::thread::scope(|scope| {
            let others: Vec<_> = also.iter().map(|text| scope.spawn(move || wording(text))).collect();
            let own = wording(text);
            Self { own, rewordings: others.into_iter().filter_map(|other| other.join().ok()).collect() }
        })
    }

    fn is_question(&self) -> bool {
        self.own.text.contains(['?', '？', '؟']) || !self.rewordings.is_empty()
    }
}

impl Phrasing<'_> {
    fn words(&self) -> Vec<Word> {
        let mut words = content_words(self.text);
        words.drain(..words.len().saturating_sub(WORDS));
        words
    }

    fn hits(&self, searcher: &Searcher, words: &[Word], wants_rolls: bool) -> Result<Vec<Hit>> {
        let is_wanted = |hit: &Hit| wants_rolls || !hit.is_roll;
        let mut by_words = searcher.any_word(words)?;
        by_words.retain(is_wanted);
        let Some(probe) = &self.probe else { return Ok(by_words) };
        let mut similar = searcher.similar_to(probe)?;
        similar.hits.retain(is_wanted);

        Ok(fusion::fuse(by_words, similar, probe))
    }
}

/// Runs the model, so it comes before the read that it is for.
pub fn probe(campaign: &Campaign, message: &str) -> Option<Probe> {
    campaign.meaning().probe(message, || common_words(message))
}

/// In the languages that most tables play in.
fn asks_about_rolls(message: &str) -> bool {
    pattern!(
        r"(?ix) \b( (re)?roll(s|ed|ing)? | dice | crit(s|ted|ical)? | fumbled? | nat(ural)?\ ?\d+ | \d*d\d+
          | saving\ throws? | initiative
          | \w*w[üu]e?rfel\w* | dés? | jets? | tiradas? | dad[oi]s? | rolage\w+ | брос[ок]к?\w* | кубик\w* )\b
          | 骰 | ダイス | サイコロ | 주사위"
    )
    .is_match(message)
}

/// The past that answers a message, and what leads to entities.
#[derive(Default)]
pub struct Found {
    pub focus: Focus,
    pub events: Ranked<Event>,
    pub gists: HashMap<EventId, TextKey>,
    pub passages: Ranked<Passage>,
    pub recent: Vec<Event>,
    pub leads: Leads,
}

impl Found {
    /// The `current` scene is no passage.
    pub fn of(
        reader: &Reader,
        searcher: &Searcher,
        message: &Utterance,
        current: Option<SceneId>,
        bytes: usize,
    ) -> Result<Self> {
        let (mut words, wants_rolls) = (message.own.words(), asks_about_rolls(message.own.text));
        let mentions = mentioned(reader, searcher, message.own.text, &words)?;
        let mut rankings = vec![message.own.hits(searcher, &words, wants_rolls)?];
        for rewording in &message.rewordings {
            let more = rewording.words();
            rankings.push(rewording.hits(searcher, &more, wants_rolls)?);
            words.extend(more);
        }
        let is_small_talk = message.own.probe.as_ref().is_some_and(|probe| probe.measure.is_small_talk);
        if is_small_talk && mentions.is_empty() {
            Hit::keep_best(&mut rankings[0], SMALL_TALK_HITS);
        }
        let mut found = Self { focus: Focus::new(&words), ..Self::default() };

        let mut hits = fusion::agree(rankings);
        let best = Hit::best_score(&hits);
        let mut take = |source: Source| hits.extract_if(.., |hit| hit.source == source).collect::<Vec<_>>();
        let [mut entities, events, messages] = [Source::Entity, Source::Event, Source::Message].map(&mut take);
        entities.retain(|hit| hit.score >= RELEVANT * best);

        hits.retain(|hit| hit.source != Source::Scene || Some(hit.id()) != current);

        let each = if message.is_question() { BYTES_PER_ANSWER } else { BYTES_PER_REMINDER };
        let demand = Demand::of((bytes / each).max(5), bytes);
        let rivals = Rivals { best, events: &events, focus: &found.focus };
        found.passages = past::best_passages(reader, hits, &rivals, demand.spare)?;
        let (messages, core) = (past::best_messages(reader, searcher, messages, &rivals, demand)?, found.passages.core);
        found.passages.core += messages.len();
        found.passages.rows.splice(core..core, messages);

        found.gists = events.iter().filter_map(|hit| Some((hit.id(), hit.passage?))).collect();
        found.events = past::best_events(reader, searcher, events, demand)?;
        found.add_latest(
            past::recent(reader, None, RECENT)?,
            past::latest_about(reader, searcher, &mentions, wants_rolls)?,
        );
        Ok(Self { leads: Leads { mentions, hits: entities, best }, ..found })
    }

    /// Those `about` whom the message mentions follow the best matches. No event is in two places.
    fn add_latest(&mut self, mut recent: Vec<Event>, mut about: Vec<Event>) {
        let events = &mut self.events;
        let spare = events.rows.split_off(events.core);
        recent.retain(|event| events.rows.iter().all(|shown| shown.id != event.id));
        about.retain(|event| events.rows.iter().chain(&recent).all(|other| other.id != event.id));
        let placed: HashSet<EventId> = recent.iter().chain(&about).map(|event| event.id).collect();
        events.core += about.len();
        events.rows.extend(about.into_iter().chain(spare.into_iter().filter(|event| !placed.contains(&event.id))));
        self.recent = recent;
    }
}

#[test]
fn tells_a_question_about_dice() {
    for text in [
        "What did I roll?",
        "Any nat 20s or crits?",
        "my 2d6",
        "Was habe ich gewürfelt?",
        "Какой был бросок?",
        "掷骰子",
    ] {
        assert!(asks_about_rolls(text), "{text}");
    }
    for text in ["Who has lied to us?", "I read the scroll.", "Did the troll die?"] {
        assert!(!asks_about_rolls(text), "{text}");
    }
}
