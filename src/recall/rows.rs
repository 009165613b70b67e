//! Each record as a row, at a level of detail.

use serde_json::Value;

use super::answer::{Believed, CheckpointRow, EntityRow, EventRow, PassageRow, SceneRow, TimerRow, WorldRow};
use super::cast::Pick;
use super::detail::Detail;
use super::excerpt::Focus;
use super::past::Passage;
use super::values::{ConditionRow, Repeats, RollFacts, TurnRow};
use crate::base::error::Result;
use crate::campaign::{Filter, List, Reader, Reminder, SceneView, WorldInfo};
use crate::model::{
    Account, Attribute, Checkpoint, Clock, Entity, Event, Face, Fact, Kind, Span, Topic, Words, limits, text,
};
use crate::recall::values::{Beliefs, Numbers, TimerAt};

/// Shortens a row's parts, and notes whether it had to.
struct Cutter<'a> {
    focus: &'a Focus,
    has_cut: bool,
}

impl<'a> Cutter<'a> {
    fn new(focus: &'a Focus) -> Self {
        Self { focus, has_cut: false }
    }

    fn text(&mut self, text: &str, bytes: usize) -> String {
        self.has_cut |= text.len() > bytes;
        if bytes == 0 { String::new() } else { self.focus.excerpt(text, bytes).into_owned() }
    }

    fn list<T>(&mut self, mut items: Vec<T>, most: usize) -> Vec<T> {
        self.has_cut |= items.len() > most;
        items.truncate(most);
        items
    }

    /// It starts with a whole roll, so that no reason stands without its result.
    fn rolls(&mut self, event: &Event, detail: Detail) -> (String, Vec<RollFacts>) {
        let summary = event.summary();
        let lines: Vec<&str> = summary.lines().collect();
        let is_cut = summary.len() > detail.event_bytes();
        self.has_cut |= is_cut;
        let first = lines.iter().position(|line| is_cut && self.focus.finds_in(line)).unwrap_or(0);
        let shown = Focus::default().excerpt(&lines[first..].join("\n"), detail.event_bytes()).into_owned();
        let rolls = event.rolls().iter().skip(first).take(shown.lines().count());
        // The summary has the reasons and results.
        (shown, rolls.map(|roll| RollFacts { reason: String::new(), result: None, ..RollFacts::of(roll) }).collect())
    }

    /// Those that fit, in their order.
    fn attributes<'e>(&mut self, attributes: &'e [Attribute], mut bytes: usize) -> Vec<&'e Attribute> {
        let mut kept = Vec::new();
        for attribute in attributes {
            match bytes.checked_sub(attribute.text_bytes()) {
                Some(rest) => {
                    bytes = rest;
                    kept.push(attribute);
                }
                None => self.has_cut = true,
            }
        }
        kept
    }
}

fn marked(text: String, secret: bool) -> String {
    if secret { text + " (secret)" } else { text }
}

/// An entity's name where it stands in another row.
pub fn name(entity: &Entity) -> String {
    marked(text::clip(&entity.name, limits::NAME).into(), entity.secret)
}

fn names(entities: &[Entity]) -> Vec<String> {
    entities.iter().map(name).collect()
}

pub fn entity(reader: &Reader, pick: &Pick, focus: &Focus, detail: Detail) -> Result<EntityRow> {
    let (entity, bytes, items) = (&pick.entity, detail.entity_bytes(), detail.list_items());
    let focus =
        if pick.is_asked_about { focus.around(pick.gist.clone()).without(&entity.name) } else { Focus::default() };
    let mut cutter = Cutter::new(&focus);
    let beyond_a_line = if detail > Detail::Line { bytes } else { 0 };
    let carried = reader.first(&[List::Held(entity.id)], Filter::ANY, items + 1)?;
    let carried = carried.iter().map(|item| {
        let is_unseen = item.secret || item.whereabouts(Face::Players).holder != item.holder;
        marked(text::clip(&item.name, limits::NAME).into(), is_unseen)
    });
    // A turn is played by the numbers of those who are there.
    let state_bytes =
        if pick.takes_part() && detail > Detail::Glance { bytes.max(Detail::Fair.entity_bytes()) } else { bytes };
    let (attributes, clock) = (cutter.attributes(&entity.attributes, state_bytes), reader.clock()?);
    let mut row = EntityRow {
        id: entity.id,
        kind: Some(entity.kind),
        name: text::clip(&entity.name, limits::NAME).into(),
        why: Some(pick.why),
        secret: entity.secret,
        active: (!entity.active).then_some(false),
        role: cutter.text(&entity.role, beyond_a_line),
        status: cutter.text(&entity.status, state_bytes),
        description: cutter.text(&entity.description, if entity.status.is_empty() { bytes } else { beyond_a_line }),
        carries: cutter.list(carried.collect(), items),
        numbers: Numbers::of(attributes),
        conditions: cutter.list(
            ConditionRow::all(entity, clock),
            if state_bytes > bytes { Detail::Fair.list_items() } else { items },
        ),
        timers: cutter.list(entity.timers.iter().map(|timer| TimerAt::of(timer, clock)).collect(), items),
        links: cutter.list(links(reader, entity, items + 1)?, items),
        gm_notes: cutter.text(
            &entity.gm_notes,
            if entity.status.is_empty() && entity.description.is_empty() { bytes } else { beyond_a_line },
        ),
        ..EntityRow::default()
    };
    if detail > Detail::Line {
        [row.at, row.held_by] = whereabouts(reader, entity)?;
        row.told = cutter.list(names(&reader.entities(entity.told_characters())?), items);
        row.aliases = cutter.list(entity.aliases.clone(), items);
        if entity.secret {
            row.known_by =
                cutter.list(names(&reader.entities(entity.known_by.iter().copied().take(items + 1))?), items);
        }
    }
    if reader.is_mind() && entity.kind == Kind::Character && !pick.is_own {
        row.met = Some(reader.last_meeting(entity.id)?.map_or(false.into(), |title| text::clip(&title, 80).into()));
    }
    // Of a secret entity, players see nothing at all.
    if reader.is_game_master() && !entity.secret {
        row.players_see = players_see(reader, entity, &row, detail, &mut cutter)?;
    }
    Ok(EntityRow { cut: cutter.has_cut, ..row })
}

/// Its place and its holder.
fn whereabouts(reader: &Reader, entity: &Entity) -> Result<[String; 2]> {
    let path = reader.path(entity)?;
    let (place, holder) = (path.iter().rfind(|outer| outer.kind == Kind::Location), entity.holder.and(path.last()));
    Ok([place, holder].map(|outer| outer.map(name).unwrap_or_default()))
}

/// However short a row is, no hidden value in it goes without this warning.
fn players_see(
    reader: &Reader,
    entity: &Entity,
    row: &EntityRow,
    detail: Detail,
    cutter: &mut Cutter,
) -> Result<Believed> {
    let (mut facts, mut spare) = (Vec::new(), detail.list_items());
    for fact in entity.players_see_instead() {
        let is_in_row = match fact {
            Fact::Active(_) => true,
            Fact::Attribute(Attribute { name, .. }) => {
                row.numbers.attributes.keys().chain(row.numbers.bounds.keys()).any(|shown| text::same(shown, name))
            }
            Fact::Timer(name, _) => entity.timers[..row.timers.len()].iter().any(|shown| text::same(&shown.name, name)),
            Fact::Condition(name, _) => row.conditions.iter().any(|shown| text::same(&shown.name, name)),
            Fact::Words(Words::Aliases, _) => !row.aliases.is_empty(),
            Fact::Words(..) => continue,
            _ => detail > Detail::Glance,
        };
        match (is_in_row, spare) {
            (false, 0) => cutter.has_cut = true,
            _ => {
                spare -= usize::from(!is_in_row);
                facts.push(fact);
            }
        }
    }
    let mut believed = Believed { values: Beliefs::of(entity, &facts, reader.clock()?), ..Believed::default() };
    let Beliefs { status, role, numbers, .. } = &mut believed.values;
    let texts = numbers
        .attributes
        .values_mut()
        .filter_map(|value| if let Value::String(text) = value { Some(text) } else { None });
    for text in status.iter_mut().chain(role).flatten().chain(texts) {
        *text = cutter.text(text, detail.entity_bytes());
    }
    believed.active = entity.hidden_on(&Topic::Active).map(|_| entity.is_active(Face::Players));
    // It also moves with whatever carries it.
    let is_moved = facts.iter().any(|fact| matches!(fact, Fact::Whereabouts(_)));
    if detail > Detail::Line && (is_moved || entity.holder.is_some() && !entity.secret) {
        let [at, held_by] = whereabouts(&reader.as_player(), &entity.clone().into_face(Face::Players))?;
        let or_null = |name: String| Some(name).filter(|name| !name.is_empty());
        believed.at = (is_moved || at != row.at).then(|| or_null(at));
        believed.held_by = (is_moved && entity.kind == Kind::Item).then(|| or_null(held_by));
    }
    Ok(believed)
}

pub fn timer(reminder: &Reminder, clock: &Clock) -> TimerRow {
    let (at, now) = (reminder.at, clock.now.unwrap_or_default());
    TimerRow {
        id: reminder.entity,
        entity: text::clip(&reminder.entity_name, limits::NAME).into(),
        name: reminder.name.clone(),
        repeat: Repeats::of(reminder.repeat.as_ref()),
        at: clock.show(at),
        after: (Some(at) > clock.now).then(|| Span::between(now, at).to_string()),
        secret: reminder.secret,
    }
}

fn links(reader: &Reader, entity: &Entity, most: usize) -> Result<Vec<String>> {
    let mut sentences = Vec::new();
    for link in reader.links(entity.id)?.take(most) {
        let link = link?;
        if let [from, to] = &reader.entities([link.from, link.to])?[..] {
            let sentence = format!("{} {} {}", from.name, link.relation, to.name);
            sentences.push(marked(sentence, link.secret || from.secret || to.secret));
        }
    }
    Ok(sentences)
}

pub fn event(reader: &Reader, event: &Event, focus: &Focus, detail: Detail) -> Result<EventRow> {
    let (mut cutter, most) = (Cutter::new(focus), detail.participants());
    let witnesses = names(&reader.entities(event.known_by().iter().copied().take(most + 1))?);
    let (summary, rolls) = match &event.account {
        Account::Told(summary) => (cutter.text(summary, detail.event_bytes()), Vec::new()),
        Account::Rolled(_) => cutter.rolls(event, detail),
    };
    Ok(EventRow {
        id: event.id,
        summary,
        rolls,
        time: cutter.text(&event.time, Detail::Glance.summary_bytes()),
        when: reader.when(event.when)?,
        secret: event.secret,
        known_by: cutter.list(witnesses, most),
        unknown_to: Vec::new(),
        cut: cutter.has_cut,
    })
}

pub fn passage(passage: &Passage, focus: &Focus, detail: Detail) -> PassageRow {
    let focus = focus.around(passage.gist.clone());
    let mut cutter = Cutter::new(&focus);
    PassageRow {
        source: Some(passage.source),
        id: Some(passage.id),
        text: cutter.text(&passage.text, detail.event_bytes()),
        secret: passage.secret,
        outdated: passage.outdated,
        unknown_to: Vec::new(),
        cut: cutter.has_cut,
    }
}

pub fn scene(view: &SceneView, clock: &Clock, focus: &Focus, detail: Detail) -> SceneRow {
    let (mut cutter, bytes) = (Cutter::new(focus), detail.summary_bytes());
    SceneRow {
        title: cutter.text(&view.scene.title, bytes),
        summary: cutter.text(&view.scene.summary, bytes),
        location: view.location.as_ref().map(name).unwrap_or_default(),
        participants: cutter.list(names(&view.participants), detail.participants()),
        // Whoever is listed above must be here too, or would seem to be in sight.
        unseen: view.unseen().take(detail.participants()).map(name).collect(),
        turn: TurnRow::of(view, name)
            .map(|turn| TurnRow { order: cutter.list(turn.order, detail.participants()), ..turn }),
        time: cutter.text(&view.scene.time, bytes),
        when: view.scene.when.map(|when| clock.show(when)),
        cut: cutter.has_cut,
    }
}

/// For a text that a glance leaves out.
fn beyond_a_glance(detail: Detail) -> usize {
    if detail == Detail::Glance { 0 } else { detail.summary_bytes() }
}

pub fn world(info: &WorldInfo, focus: &Focus, detail: Detail) -> WorldRow {
    let (mut cutter, bytes) = (Cutter::new(focus), detail.summary_bytes());
    WorldRow {
        name: cutter.text(&info.world.name, bytes),
        summary: cutter.text(&info.world.summary, bytes),
        description: cutter.text(&info.world.description, beyond_a_glance(detail)),
        cut: cutter.has_cut,
    }
}

pub fn checkpoint(checkpoint: &Checkpoint, focus: &Focus, detail: Detail) -> CheckpointRow {
    let (mut cutter, bytes) = (Cutter::new(focus), detail.summary_bytes());
    CheckpointRow {
        id: checkpoint.id,
        title: cutter.text(&checkpoint.title, bytes),
        player_recap: cutter.text(&checkpoint.player_recap, bytes),
        gm_notes: cutter.text(&checkpoint.gm_notes, beyond_a_glance(detail)),
        cut: cutter.has_cut,
    }
}

/// An earlier checkpoint, without the plans of its day.
pub fn chapter(checkpoint: &Checkpoint, focus: &Focus, detail: Detail) -> CheckpointRow {
    let mut cutter = Cutter::new(focus);
    CheckpointRow {
        id: checkpoint.id,
        title: cutter.text(&checkpoint.title, detail.summary_bytes()),
        player_recap: cutter.text(&checkpoint.player_recap, beyond_a_glance(detail)),
        gm_notes: String::new(),
        cut: cutter.has_cut,
    }
}
