//! What a turn needs to know, within a budget.

mod answer;
mod budget;
mod detail;
mod excerpt;
mod mention;
mod plan;
mod rows;
mod select;
mod story;

pub use self::answer::{PassageSource, Recalled};

use self::budget::Page;
use self::select::Selection;
use crate::campaign::{Audience, Campaign, Reader};
use crate::error::Result;
use crate::model::Id;
use crate::search::Searcher;

pub const BYTES_PER_TOKEN: usize = 3;

/// At most `bytes` long as compact JSON. Without `text`, it resumes the campaign.
pub fn recall(
    campaign: &Campaign,
    world: Id,
    audience: &Audience,
    text: Option<&str>,
    bytes: usize,
) -> Result<Recalled> {
    match text {
        Some(text) => campaign.search(world, audience, |reader, searcher| recall_for(reader, searcher, text, bytes)),
        None => campaign.read(world, audience, |reader| fit(reader, &Selection::to_resume(reader, bytes)?, bytes)),
    }
}

/// What a message needs.
pub fn recall_for(reader: &Reader, searcher: &Searcher, text: &str, bytes: usize) -> Result<Recalled> {
    fit(reader, &Selection::to_answer(reader, searcher, text, bytes)?, bytes)
}

fn fit(reader: &Reader, selection: &Selection, bytes: usize) -> Result<Recalled> {
    let mut page = Page::new(reader, selection, bytes)?;
    plan::fill(&mut page, selection)?;
    Ok(page.finish())
}
