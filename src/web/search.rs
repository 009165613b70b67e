//! A search of everything that can be read.

use std::collections::HashSet;

use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::chronicle;
use super::page::Page;
use super::pager::{PAGE_SIZE, Pager};
use super::pieces::{byline, off_stage_mark, shown_name};
use super::snippet::{self, Marker};
use super::visit::Visit;
use crate::base::error::{Error, Result};
use crate::campaign::{EntityQuery, Happening, Strand};
use crate::meaning::Probe;
use crate::model::{Entity, Roll, text};
use crate::recall;
use crate::search::{Hit, Searcher, Source};

const STORY_HITS: usize = 20;
const NEAR_HITS: usize = 5;

/// A hit, ready to show.
struct Row {
    url: String,
    title: String,
    aside: Markup,
    secret: bool,
    /// Each with whether it is the game master's alone.
    texts: Vec<(String, bool)>,
    /// An excerpt of one could leave its result out.
    rolls: Vec<Roll>,
}

impl Row {
    fn of_entity(page: &Page, entity: &Entity) -> Self {
        let attributes = entity.attributes.iter().map(|attribute| format!("{}: {}", attribute.name, attribute.text()));
        let short = [&entity.role, &entity.status].into_iter().filter(|own| !own.is_empty());
        let facts: Vec<String> =
            entity.aliases.iter().chain(&entity.tags).chain(short).cloned().chain(attributes).collect();
        Self {
            url: page.entity_url(entity.id),
            title: shown_name(&entity.name),
            aside: html! { (text::clip(&byline(entity, true), 120)) (off_stage_mark(entity)) },
            secret: entity.secret,
            texts: vec![
                (entity.description.clone(), false),
                (facts.join(" · "), !entity.hidden.is_empty()),
                (entity.gm_notes.clone(), true),
            ],
            rolls: Vec::new(),
        }
    }

    fn of_entry(page: &Page, entry: &Happening) -> Result<Self> {
        let (title, secret, texts) = match entry {
            Happening::Message(message) => {
                let title =
                    message.turn().map_or_else(|| format!("Chat: {}", message.speaker), |turn| format!("Turn {turn}"));
                (title, message.secret, vec![(message.text.clone(), false)])
            }
            Happening::Scene(scene) => (format!("Scene: {}", scene.title), false, vec![(scene.summary.clone(), false)]),

            Happening::Event(event) => ("Event".into(), event.secret, vec![(event.summary().into(), false)]),
            Happening::Checkpoint(own) => (
                format!("Recap: {}", own.title),
                false,
                vec![(own.player_recap.clone(), false), (own.gm_notes.clone(), true)],
            ),
        };
        Ok(Self {
            url: chronicle::url_at(page, entry),
            title: shown_name(&title),
            aside: chronicle::when(page, entry)?,
            secret,
            texts,
            rolls: if let Happening::Event(event) = entry { event.rolls().into() } else { Vec::new() },
        })
    }

    fn of_hit(page: &Page, hit: &Hit) -> Result<Option<Self>> {
        let strand = match hit.source {
            Source::Entity => return Ok(page.reader.entity(hit.id())?.map(|entity| Self::of_entity(page, &entity))),
            Source::Link => return Ok(None),
            Source::Scene => Strand::Scene,
            Source::Event => Strand::Event,
            Source::Checkpoint => Strand::Checkpoint,

            Source::Message => Strand::Message,
        };
        page.reader.entry(strand, hit.id)?.map(|entry| Self::of_entry(page, &entry)).transpose()
    }

    fn show(&self, page: &Page, marker: &Marker) -> Markup {
        let mut texts = self
            .texts
            .iter()
            .filter(|(own, _)| !own.is_empty())
            .map(|(own, is_notes)| (snippet::plain(own, true), *is_notes));
        let shown = texts.clone().find(|(own, _)| marker.finds_in(own)).or_else(|| texts.next());
        let roll = self.rolls.iter().find(|roll| marker.finds_in(&roll.to_string())).or(self.rolls.first());
        html! { li {
            p.name { a href=(self.url) dir="auto" { (marker.marked(&self.title)) } (page.secret_mark(self.secret)) " " span.aside { (self.aside) } }
                @if let Some(roll) = roll {
                p.gist dir="auto" { (marker.marked(&text::clip(&roll.to_string(), 400))) }
            } @else if let Some((own, is_notes)) = shown { p.gist dir="auto" { (marker.excerpt(&own)) (page.secret_mark(is_notes)) } }
            }
        }
    }
}

fn rows(page: &Page, hits: &[Hit]) -> Result<Vec<Row>> {
    hits.iter().filter_map(|hit| Row::of_hit(page, hit).transpose()).collect()
}

pub fn page(visit: &Visit) -> Result<Markup> {
    let words = visit.text("q");
    let probe = Some(words).filter(|words| !words.is_empty()).and_then(|words| recall::probe(&visit.campaign, words));
    visit.search(|page, searcher| {
        let results = match results(page, searcher, words, probe.as_ref()) {
            Err(Error::Refused(_)) => html! { p { "That is too many words to search for." } },
            results => results?,
        };
        page.frame("Search", None, html! { h1 { "Search" } (results) })
    })
}

fn close_in_meaning(searcher: &Searcher, probe: Option<&Probe>, found: &[Hit]) -> Result<Vec<Hit>> {
    let Some(probe) = probe else { return Ok(Vec::new()) };
    let (similar, found) =
        (searcher.similar_to(probe)?, HashSet::<_>::from_iter(found.iter().map(|hit| (hit.source, hit.id))));
    let mut hits = if similar.is_unreadable { Vec::new() } else { similar.hits };
    hits.retain(|hit| !found.contains(&(hit.source, hit.id)));
    Hit::keep_best(&mut hits, NEAR_HITS);
    // With nothing else to show, the nearest few are worth a look however far they are.
    let free = if found.is_empty() && !probe.measure.is_small_talk { 3 } else { 0 };
    Ok(hits
        .into_iter()
        .enumerate()
        .filter(|(rank, hit)| *rank < free || hit.score > probe.measure.bar)
        .map(|(_, hit)| hit)
        .collect())
}

fn results(page: &Page, searcher: &Searcher, words: &str, probe: Option<&Probe>) -> Result<Markup> {
    let hits = searcher.everywhere(words)?;
    let near = close_in_meaning(searcher, probe, &hits)?;
    let (entities, mut story): (Vec<Hit>, Vec<Hit>) = hits.into_iter().partition(|hit| hit.source == Source::Entity);
    let (entity_count, story_count) = (entities.len(), story.len());
    let pager = Pager::new(page.visit, entity_count.max(story_count.div_ceil(STORY_HITS) * PAGE_SIZE), PAGE_SIZE);
    let query = EntityQuery { offset: pager.offset(), limit: PAGE_SIZE, ..EntityQuery::default() };
    let entities = page.reader.rank_entities(entities, words, &query)?.entities;
    let entities: Vec<Row> = entities.iter().map(|entity| Row::of_entity(page, entity)).collect();
    let skipped = pager.offset() / PAGE_SIZE * STORY_HITS;
    Hit::keep_best(&mut story, skipped + STORY_HITS);
    let (story, near) = (rows(page, story.get(skipped..).unwrap_or_default())?, rows(page, &near)?);

    let mut marker = Marker::new(words);
    let texts = entities.iter().take(5).chain(story.iter().take(5));
    let texts: Vec<&str> =
        texts.flat_map(|row| row.texts.iter().map(|(own, _)| own.as_str()).chain([row.title.as_str()])).collect();
    let corrections = marker.correct(&texts);
    let list = |rows: &[Row]| html! { ul.cards { @for row in rows { (row.show(page, &marker)) } } };
    Ok(html! {
        @if entity_count + story_count == 0 && !words.is_empty() { p { "Nothing matches “" (words) "”." } }
        @for (slip, meant) in &corrections { p.corrected { "“" (slip) "” was read as “" (meant) "”." } }
        @if !entities.is_empty() { h2 { "People, places and things " span.aside { (entity_count) } } (list(&entities)) }
        @if !story.is_empty() { h2 { "In the chronicle " span.aside { (story_count) } } (list(&story)) }
        @if !near.is_empty() && pager.is_first() { h2 { "Close in meaning" } (list(&near)) }
        (pager.links(&format!("q={}&", utf8_percent_encode(words, NON_ALPHANUMERIC))))
    })
}
