//! Tools that read entities.

use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::ViewArguments;
use crate::base::error::{Result, refuse};
use crate::campaign::{EntityQuery, Filter, Reader, Wording};
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::schema::unset_when_empty;
use crate::model::{CheckpointId, EntityId, Kind, Name, Ref, RevisionId, Viewer, WorldId};
use crate::recall::{BYTES_PER_TOKEN, DEFAULT_TOKENS, FEWEST_TOKENS, MOST_TOKENS, Question, Thread, recall};
use crate::wire::room::Room;
use crate::wire::{pages, rows};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Recall {
    world_id: WorldId,
    /// The player's last message, or a question.
    text: Option<String>,
    /// Rewordings of text, as a chronicle would state it: with names, and other verbs.
    #[schemars(length(max = 4), transform = unset_when_empty)]
    also: Option<Vec<String>>,
    /// The mark of your last recall, if you still have its answer. Leaves out what you were sent.
    #[schemars(transform = unset_when_empty)]
    since: Option<Name>,
    /// true if text is the user's new message, word for word. Your next write keeps it.
    #[schemars(transform = unset_when_empty)]
    new_turn: Option<bool>,
    /// A character's ref: only what it witnessed and knows. Ask before you speak for it.
    #[schemars(transform = unset_when_empty)]
    speak_as: Option<Ref>,
    /// Default 2000.
    #[schemars(range(min = FEWEST_TOKENS, max = MOST_TOKENS))]
    max_tokens: Option<usize>,
    /// A name or ref: adds story, that entity's events from first to last.
    #[schemars(transform = unset_when_empty)]
    about: Option<Ref>,
    /// Adds story: what happened after that checkpoint.
    #[schemars(transform = unset_when_empty)]
    since_checkpoint_id: Option<CheckpointId>,
    /// Ends story at that checkpoint.
    #[schemars(transform = unset_when_empty)]
    until_checkpoint_id: Option<CheckpointId>,
    /// Instead of since: the revision of your last recall with the same view and maxTokens.
    #[schemars(transform = unset_when_empty)]
    since_revision: Option<RevisionId>,
    #[serde(flatten)]
    view: ViewArguments,
}

impl Tool for Recall {
    const ABOUT: About = About {
        name: "recall",
        title: "Recall for this turn",
        description: "The one read a turn needs: call it with the player's message before you narrate. Gives the scene, \
            the clock, due and upcoming timers, the pinned, mentioned, present and matching entities, and the past events \
            that fit best. Whenever the past matters, give two rewordings in also: they find far more. Without text it resumes a campaign: latest checkpoint and what happened since. For a row with \
            cut: true, get_entity has all of it.",
        effect: Effect::Reads,
        for_players: true,
    };
    const ON_SECRETS: &str = "It shows you secrets unless includeSecrets is false. Never repeat or hint at one to \
        players: gmNotes, whatever is marked secret, and the true values of a row with playersSee, which holds what \
        they believe instead. Those in unknownTo do not know a thing, and must not act on it. Before a character answers, ask with speakAs. Pass the last mark as since. Play out a due timer, then remove it.";
    const NOT_FOR_PLAYERS: &[&str] = &["includeSecrets", "asCharacter", "speakAs", "newTurn", "since"];

    fn run(self, context: &Context) -> Result<Answer> {
        let question = Question {
            text: self.text.as_deref(),
            thread: Thread {
                about: self.about.as_deref(),
                since_checkpoint: self.since_checkpoint_id,
                until_checkpoint: self.until_checkpoint_id,
            },
            also: self.also.as_deref().unwrap_or_default(),
            marks: Some(&context.marks),
            since: self.since.as_deref(),
            since_revision: self.since_revision,
            is_new_turn: self.new_turn == Some(true),
            bytes: self.max_tokens.unwrap_or(DEFAULT_TOKENS) * BYTES_PER_TOKEN,
        };
        if question.text.is_none() && !question.also.is_empty() {
            refuse!(at = "also", "It rewords text, which is missing.");
        }
        if self.speak_as.is_some() && context.campaign.is_for_players() {
            refuse!(at = "speakAs", "This connection is for players, and shows no secrets.");
        }
        let audience = match (&self.speak_as, self.view.widest_audience(&context.campaign)?) {
            (Some(_), Viewer::Character(_)) => {
                refuse!(at = "speakAs", "asCharacter is given too.", hint = "Give one of them.")
            }
            (Some(_), Viewer::Players) => {
                refuse!(at = "speakAs", "A mind has secrets.", hint = "Leave out includeSecrets.")
            }
            (Some(character), _) => Viewer::Mind(character.clone()),
            (None, audience) => audience,
        };
        if question.is_new_turn && !matches!(audience, Viewer::GameMaster | Viewer::Mind(_)) {
            refuse!(at = "newTurn", "It is for the game master's own view.");
        }
        Answer::of(&recall(&context.campaign, self.world_id, &audience, &question)?)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchEntities {
    world_id: WorldId,
    /// Words that must all match, in any field. Forgives case, accents, inflections and typos.
    query: Option<String>,
    kind: Option<Kind>,
    /// Part of the name.
    name: Option<Name>,
    tag: Option<Name>,
    /// Directly at this location.
    location_id: Option<EntityId>,
    /// A location's name or ref: anything in it at any depth, carried items too.
    within: Option<Ref>,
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
            tag: self.tag.map(Into::into),
            within: self.within.map(Into::into),
            offset: self.offset.unwrap_or(0),
            limit: self.limit.unwrap_or(50),
        };
        let name = self.name.map(|name| name.trim().to_owned());
        let wording = match self.query {
            Some(words) => Some(Wording::Text { words, name }),
            None => name.map(Wording::Name),
        };
        context.campaign.find_entities(
            self.world_id,
            &self.view.audience()?,
            (&query, wording.as_ref()),
            |reader, found| {
                let (shown, _) =
                    Room::new().fill(found.entities.iter().map(|entity| rows::placed_entity(reader, entity)))?;
                let next = query.offset + shown.len();
                let note = (found.total > next).then(|| {
                    format!(
                        "{} more entities match. Call again with offset: {next}, or narrow the search.",
                        found.total - next
                    )
                });
                Ok(Answer { note, ..Answer::of(&shown)? })
            },
        )
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetEntity {
    world_id: WorldId,
    /// Its name or alias, or "#12".
    #[serde(rename = "ref")]
    reference: Ref,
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
        let read = |reader: &Reader| pages::entity(reader, &self.reference, self.offset.unwrap_or(0));
        Answer::of(&context.campaign.read(self.world_id, &self.view.audience()?, read)?)
    }
}
