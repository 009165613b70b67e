//! What a turn needs to know, within a budget.

mod answer;
mod budget;
mod cast;
mod demand;
mod detail;
mod excerpt;
mod finding;
mod fusion;
mod marks;
mod mention;
mod past;
mod plan;
mod repeats;
mod rows;
mod select;
mod standing;
mod story;
pub mod values;

pub use self::answer::{Knowledge, PassageSource, Recalled, Why};
pub use self::demand::{BYTES_PER_TOKEN, DEFAULT_TOKENS, FEWEST_TOKENS, MOST_TOKENS};
pub use self::finding::{Utterance, probe};
pub use self::marks::Marks;
pub use self::story::Thread;
pub use self::story::latest as latest_events_about;

use self::budget::Page;
use self::select::Selection;
use self::standing::Standing;
use crate::base::error::{At, Result};
use crate::campaign::{Campaign, Reader};
use crate::model::{Kind, Ref, RevisionId, Viewer, WorldId, text};
use crate::recall::marks::{MARK_BYTES, Mark};
use crate::search::Searcher;

const UNSAVED: usize = 5;
const UNSAVED_CHARACTERS: usize = 300;

#[derive(Default, Clone, Copy)]
pub struct Question<'a> {
    /// Without one, the campaign is resumed.
    pub text: Option<&'a str>,
    /// Rewordings of `text`.
    pub also: &'a [String],
    pub thread: Thread<'a>,
    /// Where the game master's answer leaves a mark.
    pub marks: Option<&'a Marks>,
    /// The mark of the caller's last answer.
    pub since: Option<&'a str>,
    /// Of the caller's last answer.
    pub since_revision: Option<RevisionId>,
    /// `text` is the user's new message, for the next write to keep.
    pub is_new_turn: bool,
    /// The most that the answer takes as compact JSON.
    pub bytes: usize,
}

impl Question<'_> {
    fn of(bytes: usize) -> Self {
        Self { bytes, ..Self::default() }
    }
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
    let &Question { text, also, thread, .. } = question;
    let marks = question.marks.filter(|_| matches!(audience, Viewer::GameMaster));
    let bytes = question.bytes - marks.map_or(0, |_| MARK_BYTES);
    let question = &Question { marks, bytes, ..*question };
    let message = text.map(|text| Utterance::new(campaign, text, also));
    let select =
        |reader: &Reader, searcher: &Searcher| Selection::to_answer(reader, searcher, message.as_ref(), thread, bytes);
    match audience {
        Viewer::Mind(character) => campaign.search(world, &Viewer::GameMaster, |reader, searcher| {
            let character = reader.find(character, &[Kind::Character]).at("speakAs")?;
            let mind = reader.mind_of(searcher, &character, text.unwrap_or_default())?;
            mind.beside(searcher, |mind, searcher| fit(mind, &select(mind, searcher)?, &Question::of(bytes)))
        }),
        _ if text.is_none() && !thread.is_given() => {
            campaign.read(world, audience, |reader| fit(reader, &Selection::to_resume(reader, bytes)?, question))
        }
        _ => campaign.search(world, audience, |reader, searcher| fit(reader, &select(reader, searcher)?, question)),
    }
}

/// What a message needs, for a caller that is already reading.
pub fn recall_for(reader: &Reader, searcher: &Searcher, message: &Utterance, bytes: usize) -> Result<Recalled> {
    fit(reader, &Selection::to_answer(reader, searcher, Some(message), Thread::default(), bytes)?, &Question::of(bytes))
}

fn fit(reader: &Reader, selection: &Selection, question: &Question) -> Result<Recalled> {
    let (world, bytes) = (reader.world()?.id, question.bytes);
    let mut page = Page::new(reader, selection, bytes)?;
    Standing::of(reader, bytes)?.show_on(&mut page, selection)?;
    plan::fill(&mut page, selection)?;

    // Only now, so that other rows do not take up the room that this saves.
    let mut mark = question.marks.zip(question.since).and_then(|(marks, token)| marks.get(token));
    if let Some(own) = &mark
        && (own.world != world || reader.was_rewound_since(own.position)?)
    {
        mark = None;
    }
    let earlier = mark.as_ref().map(|mark| (mark.position.revision, mark.bytes));
    if let Some((revision, bytes)) = earlier.or(question.since_revision.map(|revision| (revision, bytes))) {
        page.leave_out(&Standing::unchanged_since(revision, bytes, reader, selection)?);
    }
    let Some(marks) = question.marks else { return Ok(page.finish()) };
    let sent = page.leave_out_repeats(mark.as_ref())?;
    let mark = marks.keep(Mark::after(mark.as_ref(), world, reader.position()?, bytes, sent));
    Ok(Recalled { mark, ..page.finish() })
}
