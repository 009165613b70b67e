//! The entities that are worth recalling, each for the first reason that applies.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::answer::Why;
use super::past::ON_TOPIC;
use crate::base::error::Result;
use crate::campaign::{Filter, List, Reader, SceneView};
use crate::model::{Entity, EntityId, EventId, Kind};
use crate::search::{Embedded, Hit};

const PINNED: usize = 1_000;
/// The links of mentioned entities that are followed.
const LINKS: usize = 500;
/// The active plots among which those under way are looked for.
const PLOTS_READ: usize = 100;
/// A plot that one of this many last events changed is under way.
pub const FRESH_EVENTS: usize = 20;

// How many entities of each sort a turn needs. More would crowd out what it is about, so those are spare.
const AT_PLACE: usize = 60;
const PLOTS: usize = 6;
/// Plots that nobody has started only fill up to this many.
const FEW_PLOTS: usize = 3;
const LINKED: usize = 24;
const MATCHES: usize = 5;

pub struct Pick {
    pub entity: Entity,
    pub why: Why,
    /// A participant of the scene, or its place.
    pub on_stage: bool,
    /// The character whose view it is.
    pub is_own: bool,
    /// Also if it is pinned.
    pub is_mentioned: bool,
    /// Whether its texts are cut to what the message asks about, or just to their start.
    pub is_asked_about: bool,
    /// The part that is nearest in meaning.
    pub gist: Option<String>,
    /// Shown only if the others leave room.
    pub is_spare: bool,
    /// One of many plots, which nobody has started. It gets a line at most.
    pub is_dormant: bool,
}

impl Pick {
    pub fn takes_part(&self) -> bool {
        self.on_stage && self.entity.kind == Kind::Character
    }
}

/// What a message points to.
#[derive(Default)]
pub struct Leads {
    pub mentions: Vec<Entity>,
    pub hits: Vec<Hit>,
    /// The best score of any hit.
    pub best: f32,
}

pub struct Setting<'a> {
    pub scene: Option<&'a SceneView>,
    /// The oldest of the last [`FRESH_EVENTS`].
    pub fresh_from: EventId,
    /// How many spare rows each sort has.
    pub spare: usize,
    pub wants_every_plot: bool,
}

#[derive(Default)]
pub struct Cast {
    pub picks: Vec<Pick>,
    /// Beyond what any budget would hold.
    pub more: usize,
    picked: HashSet<EntityId>,
}

impl Cast {
    pub fn choose(reader: &Reader, setting: &Setting, Leads { mentions, mut hits, best }: Leads) -> Result<Self> {
        let (mut cast, spare) = (Self::default(), setting.spare);
        let is_plot = |hit: &Hit| hit.class.kind == Kind::Plot && hit.class.active;
        let is_on_topic = |hit: &Hit, plot: bool| hit.score >= ON_TOPIC * best && is_plot(hit) == plot;
        let mut plot_hits: Vec<Hit> = hits.iter().filter(|hit| is_on_topic(hit, true)).copied().collect();
        let on_topic = hits.iter().filter(|hit| is_on_topic(hit, false)).count();
        Hit::keep_best(&mut plot_hits, FEW_PLOTS);
        Hit::keep_best(&mut hits, 200 + spare);
        if reader.is_mind() {
            cast.add(Why::Own, reader.entities(reader.character())?, usize::MAX);
            // A match in a text that it does not have would tell it of that text.
            let described: HashSet<EntityId> = reader
                .entities(hits.iter().map(Hit::id))?
                .into_iter()
                .filter(|own| !own.description.is_empty())
                .map(|own| own.id)
                .collect();
            [&mut hits, &mut plot_hits].into_iter().for_each(|list| list.retain(|hit| described.contains(&hit.id())));
        }
        let by_id: HashMap<EntityId, &Hit> = hits.iter().map(|hit| (hit.id(), hit)).collect();
        let score = |id: &EntityId| by_id.get(id).map_or(0.0, |hit| hit.score);
        let by_score = |a: &EntityId, b: &EntityId| score(b).total_cmp(&score(a));

        let pinned = cast.up_to(reader, &[List::Pinned], Filter::ANY, PINNED)?;
        cast.add(Why::Pinned, pinned, usize::MAX);
        let mentioned: HashSet<EntityId> = mentions.iter().map(|entity| entity.id).collect();
        let mut linked = linked_to(reader, &mentions)?;
        cast.add(Why::Mentioned, mentions, usize::MAX);
        let mut present = HashSet::new();
        if let Some(view) = setting.scene {
            let place: Vec<List> = view.scene.location.map(List::At).into_iter().collect();
            let mut around = cast.up_to(reader, &place, Filter { kind: None, active: Some(true) }, AT_PLACE + spare)?;
            present.extend(view.participants.iter().chain(&around).map(|holder| holder.id));
            around.sort_by(|a, b| by_score(&a.id, &b.id));
            cast.add(Why::Present, view.participants.iter().chain(&view.location).cloned(), usize::MAX);
            cast.add(Why::Present, around, AT_PLACE);
        }
        cast.add(Why::Plot, reader.entities(plot_hits.iter().map(|hit| hit.id()))?, usize::MAX);
        cast.add_plots(reader, setting)?;
        linked.sort_by(by_score);
        cast.add_first(reader, Why::Linked, linked.iter().copied(), LINKED, spare)?;
        let new_hits: Vec<&Hit> = hits.iter().filter(|hit| !cast.picked.contains(&hit.id())).collect();
        let matches = new_hits.iter().enumerate().filter(|(rank, hit)| *rank < MATCHES || hit.score >= ON_TOPIC * best);
        cast.add_first(reader, Why::Match, matches.map(|(_, hit)| hit.id()), MATCHES, spare)?;

        cast.add(Why::Own, reader.entities(reader.character())?, usize::MAX);
        for pick in &mut cast.picks {
            pick.is_own = reader.character() == Some(pick.entity.id);
            pick.is_spare &= !pick.is_own;
            let (id, hit) = (pick.entity.id, by_id.get(&pick.entity.id));
            pick.is_mentioned = mentioned.contains(&id);
            pick.is_asked_about = pick.is_mentioned || hit.is_some();
            pick.is_dormant &= score(&id) < ON_TOPIC * best || hit.is_none();
            pick.gist = hit.and_then(|hit| pick.entity.passages().find(hit.passage?));
            pick.on_stage = setting
                .scene
                .is_some_and(|view| view.scene.location == Some(id) || view.scene.participants.contains(&id));
            // What is carried is in its holder's row, and has its own only when the message leads to it.
            if matches!(pick.why, Why::Linked | Why::Match)
                && pick.entity.holder.is_some_and(|holder| present.contains(&holder))
            {
                pick.why = Why::Present;
            }
        }
        let picked_plots =
            cast.picks.iter().filter(|pick| pick.entity.kind == Kind::Plot && pick.entity.active).count();
        let picked_hits = hits.iter().filter(|hit| is_on_topic(hit, false) && cast.picked.contains(&hit.id())).count();
        let more_linked = linked.iter().filter(|id| !cast.picked.contains(id)).count();
        let plots = reader.count(&[List::All], Filter::active(Kind::Plot))?;
        cast.more += plots.saturating_sub(picked_plots) + (on_topic - picked_hits) + more_linked;
        // Those counts are of what the players know.
        if reader.is_mind() {
            cast.more = 0;
        }
        Ok(cast)
    }

    /// Those under way first, the last changed leading.
    fn add_plots(&mut self, reader: &Reader, setting: &Setting) -> Result<()> {
        let (plots, total) = reader.active_plots(if setting.wants_every_plot {
            PLOTS_READ.max(3 * setting.spare)
        } else {
            PLOTS_READ
        })?;
        let (mut under_way, mut dormant) = (Vec::new(), Vec::new());
        for plot in plots.into_iter().filter(|plot| !self.picked.contains(&plot.id)) {
            let events: Vec<EventId> =
                reader.events_of(plot.id)?.take(2).map(|event| Ok(event?.id)).collect::<Result<_>>()?;
            let latest = events.first().copied();
            if total <= FEW_PLOTS || !plot.timers.is_empty() || events.len() > 1 || latest >= Some(setting.fresh_from) {
                under_way.push((Reverse(latest), plot));
            } else {
                dormant.push(plot);
            }
        }
        under_way.sort_by_key(|(latest, _)| *latest);
        let (core, lines) = if setting.wants_every_plot {
            (usize::MAX, usize::MAX)
        } else {
            (PLOTS, FEW_PLOTS.saturating_sub(under_way.len()))
        };
        self.add(Why::Plot, under_way.into_iter().map(|(_, plot)| plot), core);
        let first_dormant = self.picks.len();
        self.add(Why::Plot, dormant.into_iter().take(lines), usize::MAX);
        self.picks[first_dormant..].iter_mut().for_each(|pick| pick.is_dormant = true);
        Ok(())
    }

    /// Of those that are not picked yet, all after the first `core` are spare.
    fn add(&mut self, why: Why, entities: impl IntoIterator<Item = Entity>, core: usize) {
        for (at, entity) in entities.into_iter().filter(|entity| self.picked.insert(entity.id)).enumerate() {
            let is_spare = at >= core;
            self.picks.push(Pick {
                entity,
                why,
                on_stage: false,
                is_own: false,
                is_mentioned: false,
                is_asked_about: false,
                gist: None,
                is_spare,
                is_dormant: false,
            });
        }
    }

    /// Reads the first of `ids` that are not picked yet.
    fn add_first(
        &mut self,
        reader: &Reader,
        why: Why,
        ids: impl Iterator<Item = EntityId>,
        core: usize,
        spare: usize,
    ) -> Result<()> {
        let entities = reader.entities(ids.filter(|id| !self.picked.contains(id)).take(core + spare))?;
        self.add(why, entities, core);
        Ok(())
    }

    fn up_to(&mut self, reader: &Reader, lists: &[List], filter: Filter, most: usize) -> Result<Vec<Entity>> {
        self.more += reader.count(lists, filter)?.saturating_sub(most);
        reader.first(lists, filter, most)
    }
}

/// The other ends of the entities' links, each once.
fn linked_to(reader: &Reader, entities: &[Entity]) -> Result<Vec<EntityId>> {
    let (mut ends, mut seen) = (Vec::new(), HashSet::new());
    for entity in entities {
        for link in reader.links(entity.id)?.take(LINKS / entities.len()) {
            ends.extend(link.map(|link| [link.from, link.to])?.into_iter().filter(|&end| seen.insert(end)));
        }
    }
    Ok(ends)
}
