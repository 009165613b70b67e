//! What a turn needs to know, within a budget.

mod answer;
mod budget;
mod cast;
mod detail;
mod excerpt;
mod fusion;
mod mention;
mod past;
mod plan;
mod rows;
mod select;
mod standing;
mod story;
pub mod values;

pub use self::answer::{PassageSource, Recalled};
pub use self::select::{Thread, Utterance};
pub use self::story::latest as latest_events_about;

use self::budget::Page;
use self::select::Selection;
use self::standing::Standing;
use crate::base::error::{At, Result};
use crate::campaign::{Campaign, Reader};
use crate::meaning::Probe;
use crate::model::{Kind, Ref, RevisionId, Viewer, WorldId, text};
use crate::search::{Searcher, common_words};

pub const BYTES_PER_TOKEN: usize = 3;
pub const FEWEST_TOKENS: usize = 200;
pub const DEFAULT_TOKENS: usize = 2_000;
pub const MOST_TOKENS: usize = 15_000;
const UNSAVED: usize = 5;
const UNSAVED_CHARACTERS: usize = 300;

#[derive(Default, Clone, Copy)]
pub struct Question<'a> {
    /// Without one, the campaign is resumed.
    pub text: Option<&'a str>,
    pub thread: Thread<'a>,
    /// Of the caller's last answer.
    pub since_revision: Option<RevisionId>,
    /// `text` is the user's new message, for the next write to keep.
    pub is_new_turn: bool,
    /// The most that the answer takes as compact JSON.
    pub bytes: usize,
}

pub fn recall(campaign: &Campaign, world: WorldId, audience: &Viewer<Ref>, question: &Question) -> Result<Recalled> {
    let Some(message) = question.text.filter(|_| question.is_new_turn) else {
        return answer(campaign, world, audience, question);
    };
    let earlier = campaign.hold(world, message).at("newTurn")?;
    let mut unsaved: Vec<String> =
        earlier.iter().rev().take(UNSAVED).map(|own| text::prefix(own, UNSAVED_CHARACTERS).into()).collect();
    let size = |unsaved: &[String]| {
        if unsaved.is_empty() { 0 } else { serde_json::json!({"unsaved": unsaved}).to_string().len() }
    };
    while size(&unsaved) > question.bytes * 3 / 4 {
        unsaved.pop();
    }
    unsaved.reverse();
    let recalled =
        answer(campaign, world, audience, &Question { bytes: question.bytes - size(&unsaved), ..*question })?;
    Ok(Recalled { unsaved, ..recalled })
}

fn answer(campaign: &Campaign, world: WorldId, audience: &Viewer<Ref>, question: &Question) -> Result<Recalled> {
    let &Question { text, thread, since_revision, bytes, .. } = question;
    let probe = text.and_then(|text| probe(campaign, text));
    let message = text.map(|text| Utterance { text, probe: probe.as_ref() });
    let select = |reader: &Reader, searcher: &Searcher| Selection::to_answer(reader, searcher, message, thread, bytes);
    match audience {
        Viewer::Mind(character) => campaign.search(world, &Viewer::GameMaster, |reader, searcher| {
            let character = reader.find(character, &[Kind::Character]).at("speakAs")?;
            let mind = reader.mind_of(searcher, &character, text.unwrap_or_default())?;
            mind.beside(searcher, |mind, searcher| fit(mind, &select(mind, searcher)?, bytes, None))
        }),
        _ if text.is_none() && !thread.is_given() => campaign
            .read(world, audience, |reader| fit(reader, &Selection::to_resume(reader, bytes)?, bytes, since_revision)),
        _ => campaign
            .search(world, audience, |reader, searcher| fit(reader, &select(reader, searcher)?, bytes, since_revision)),
    }
}

/// Runs the model, so it comes before the read that it is for.
pub fn probe(campaign: &Campaign, message: &str) -> Option<Probe> {
    campaign.meaning().probe(message, || common_words(message))
}

/// What a message needs, for a caller that is already reading.
pub fn recall_for(reader: &Reader, searcher: &Searcher, message: Utterance, bytes: usize) -> Result<Recalled> {
    fit(reader, &Selection::to_answer(reader, searcher, Some(message), Thread::default(), bytes)?, bytes, None)
}

fn fit(reader: &Reader, selection: &Selection, bytes: usize, since_revision: Option<RevisionId>) -> Result<Recalled> {
    let (standing, mut page) = (Standing::of(reader, bytes)?, Page::new(reader, selection, bytes)?);
    standing.show_on(&mut page, selection)?;
    plan::fill(&mut page, selection)?;
    // Only now, so that other rows do not take up the room that this saves.
    if let Some(revision) = since_revision {
        page.leave_out(&standing.unchanged_since(revision, reader, selection)?);
    }
    Ok(page.finish())
}
