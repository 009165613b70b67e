//! Tools that read entities.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::{ViewArguments, unless_blank};
use crate::base::error::{At, Error, Result};
use crate::campaign::{EntityQuery, Filter, Reader, Wording};
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::schema::unset_when_empty;
use crate::model::{Id, Kind, limits};
use crate::recall::{BYTES_PER_TOKEN, DEFAULT_TOKENS, FEWEST_TOKENS, MOST_TOKENS, Question, Thread, recall};
use crate::wire::room::{Omitted, Room};
use crate::wire::rows;

const LATEST_EVENTS: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Recall {
    world_id: Id,
    /// The player's last message or a question, plus the names you think it means.
    text: Option<String>,
    /// Default 2000.
    #[schemars(range(min = FEWEST_TOKENS, max = MOST_TOKENS))]
    max_tokens: Option<usize>,
    /// A name or ref: adds story, that entity's events from first to last.
    #[schemars(transform = unset_when_empty)]
    about: Option<String>,
    /// Adds story: what happened after that checkpoint.
    #[schemars(transform = unset_when_empty)]
    since_checkpoint_id: Option<Id>,
    /// The revision of your last recall with the same view and maxTokens, if you still have its answer. Leaves out what is unchanged.
    #[schemars(transform = unset_when_empty)]
    since_revision: Option<u64>,
    #[serde(flatten)]
    view: ViewArguments,
}

impl Tool for Recall {
    const ABOUT: About = About {
        name: "recall",
        title: "Recall for this turn",
        description: "The one read a turn needs: call it with the player's message before you narrate. Gives the scene, \
            the clock, due and upcoming timers, the pinned, mentioned, present and matching entities, and the past events \
            that fit best. Without text it resumes a campaign: latest checkpoint and what happened since. For a row with \
            cut: true, get_entity has all of it.",
        effect: Effect::Reads,
        for_players: true,
    };
    const ON_SECRETS: &str = "It shows you secrets unless includeSecrets is false. Never repeat or hint at one to \
        players: gmNotes, whatever is marked secret, and the true values of a row with playersSee, which holds what \
        they believe instead. Play out a due timer, then remove it.";

    fn run(self, context: &Context) -> Result<Answer> {
        let question = Question {
            text: self.text.as_deref(),
            thread: Thread { about: self.about.as_deref(), since_checkpoint: self.since_checkpoint_id },
            since_revision: self.since_revision,
            bytes: self.max_tokens.unwrap_or(DEFAULT_TOKENS) * BYTES_PER_TOKEN,
        };
        let recalled =
            recall(&context.campaign, self.world_id, &self.view.widest_audience(&context.campaign)?, &question)?;
        Ok(serde_json::to_string(&recalled).map_err(Error::internal)?.into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchEntities {
    world_id: Id,
    /// Words that must all match, in any field. Forgives case, accents, inflections and typos.
    query: Option<String>,
    kind: Option<Kind>,
    /// Part of the name.
    name: Option<String>,
    tag: Option<String>,
    /// Directly at this location.
    location_id: Option<Id>,
    /// A location's name or ref: anything in it at any depth, carried items too.
    within: Option<String>,
    active: Option<bool>,
    /// Default 50.
    #[schemars(range(min = 1, max = 200))]
    limit: Option<usize>,
    offset: Option<usize>,
    #[serde(flatten)]
    view: ViewArguments,
}

impl Tool for SearchEntities {
    const ABOUT: About = About {
        name: "search_entities",
        title: "Search entities",
        description: "Lists the entities that pass every filter given: best first with query, else by kind and name.",
        effect: Effect::Reads,
        for_players: true,
    };
    const ON_SECRETS: &str = "No secrets unless includeSecrets.";

    fn run(self, context: &Context) -> Result<Answer> {
        let query = EntityQuery {
            filter: Filter { kind: self.kind, active: self.active },
            location: self.location_id,
            tag: self.tag,
            within: self.within,
            offset: self.offset.unwrap_or(0),
            limit: self.limit.unwrap_or(50),
        };
        let name = unless_blank(self.name).map(|name| name.trim().to_owned());
        let wording = match unless_blank(self.query) {
            Some(words) => Some(Wording::Text { words, name }),
            None => name.map(Wording::Name),
        };
        context.campaign.find_entities(
            self.world_id,
            &self.view.audience()?,
            (&query, wording.as_ref()),
            |reader, found| {
                let (shown, _) =
                    Room::new().fill(found.entities.iter().map(|entity| rows::search_row(reader, entity)))?;
                let next = query.offset + shown.len();
                let note = (found.total > next).then(|| {
                    format!(
                        "{} more entities match. Call again with offset: {next}, or narrow the search.",
                        found.total - next
                    )
                });
                Ok(Answer { json: Value::from(shown).to_string(), note, structured: None })
            },
        )
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetEntity {
    world_id: Id,
    /// Its name or alias, or "#12".
    #[serde(rename = "ref")]
    reference: String,
    /// Skips that many contents and links.
    offset: Option<usize>,
    #[serde(flatten)]
    view: ViewArguments,
}

impl Tool for GetEntity {
    const ABOUT: About = About {
        name: "get_entity",
        title: "Get an entity",
        description: "One entity in full: where it is, what it holds or contains, its links and its latest events.",
        effect: Effect::Reads,
        for_players: true,
    };
    const ON_SECRETS: &str = "No secrets unless includeSecrets.";

    fn run(self, context: &Context) -> Result<Answer> {
        let read = |reader: &Reader| entity_page(reader, &self.reference, self.offset.unwrap_or(0));
        Ok(context.campaign.read(self.world_id, &self.view.audience()?, read)?.into())
    }
}

pub fn entity_page(reader: &Reader, reference: &str, offset: usize) -> Result<Value> {
    let entity = reader.find(reference, &[]).at("ref")?;
    let path: Value = reader.path(&entity)?.iter().map(|outer| json!({"id": outer.id, "name": outer.name})).collect();
    let mut answer = json!({"entity": rows::search_row(reader, &entity)?, "path": path});

    let inside = Reader::inside(entity.id);
    let contents = reader.list(&inside, Filter::ANY)?.skip(offset).take(limits::LIST);
    let contents =
        contents.map(|inner| inner.map(|inner| json!({"id": inner.id, "kind": inner.kind, "name": inner.name})));
    let name = |id: Id| reader.name_of(Some(id)).map(Option::unwrap_or_default);
    let links = reader.links(entity.id)?.skip(offset).take(limits::LIST);
    let links = links.map(|link| link.and_then(|link| Ok(rows::link(&link, &name(link.from)?, &name(link.to)?))));
    let events: Vec<_> = reader.events_of(entity.id)?.take(LATEST_EVENTS + 1).collect::<Result<_>>()?;
    let latest = events.iter().take(LATEST_EVENTS).map(|event| rows::event(reader, event));
    let [contents, links, latest] =
        Room::beside(&answer).share([Box::new(contents), Box::new(links), Box::new(latest)])?;

    let mut omitted = Omitted::default();
    for (key, shown, total) in [
        ("contents", contents, reader.count(&inside, Filter::ANY)?),
        ("links", links, reader.links(entity.id)?.count()),
    ] {
        let next = offset.saturating_add(shown.len());
        omitted.note(key, total, next, format_args!("call again with offset {next}"));
        answer[key] = shown.into();
    }
    // Where get_recent_events with this entityRef goes on.
    let next_before = events
        .get(latest.len())
        .map(|left_out| latest.last().map_or(json!(left_out.id + 1), |last| last["id"].clone()));
    answer["events"] = latest.into();
    Ok(omitted.add_to(rows::with_optional(answer, [("nextBeforeId", next_before.into())])))
}
