//! What a tool is.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::context::Context;
use super::lean::Listing;
use crate::base::error::Result;
use crate::wire::arguments::{self, Coerced, schema};
use crate::wire::room;

pub struct Answer {
    pub json: String,
    /// A second text block, for what an array cannot say itself.
    pub note: Option<String>,
    /// The same for a card.
    pub structured: Option<Value>,
}

impl From<String> for Answer {
    fn from(json: String) -> Self {
        Self { json, note: None, structured: None }
    }
}

impl Answer {
    pub fn of(answer: &impl serde::Serialize) -> Result<Self> {
        room::json(answer).map(Self::from)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Only ever adds to a world.
    Adds,
    Overwrites,
}

#[derive(Clone, Copy)]
pub struct About {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    pub for_players: bool,
}

pub trait Tool: DeserializeOwned + JsonSchema {
    const ABOUT: About;

    /// What its description goes on to say, to the game master alone.
    const ON_SECRETS: &str = "";

    /// The same of what the lean list leaves out.
    const BEYOND_LEAN: &str = "";
    /// The arguments that a player's listing leaves out.
    const NOT_FOR_PLAYERS: &[&str] = &["includeSecrets", "asCharacter"];

    /// Those that a seat with a character may give all the same. With any, the tool writes there too.
    const FOR_SEATS: &[&str] = &[];

    /// Whether a host with MCP Apps draws its answer.
    const HAS_CARD: bool = false;

    /// A look at the arguments before they are made to fit the schema.
    fn screen(_arguments: &mut Value) -> Result<()> {
        Ok(())
    }

    /// A look at them afterwards, while nulls can still be told from what is missing.
    fn adjust(_arguments: &mut Value) {}

    /// Called if empty values were passed over as filler.
    fn note_filler(&mut self) {}

    fn run(self, context: &Context) -> Result<Answer>;
}

pub struct Offered {
    pub about: About,
    pub schema: Value,
    on_secrets: &'static str,
    beyond_lean: &'static str,
    not_for_players: &'static [&'static str],
    for_seats: &'static [&'static str],
    has_card: bool,
    run: fn(&Context, Value, &Value) -> Result<Answer>,
}

impl Offered {
    pub fn of<T: Tool>() -> Self {
        Self {
            about: T::ABOUT,
            schema: schema::portable::<T>(),
            on_secrets: T::ON_SECRETS,
            beyond_lean: T::BEYOND_LEAN,
            not_for_players: T::NOT_FOR_PLAYERS,
            for_seats: T::FOR_SEATS,
            has_card: T::HAS_CARD,
            run: |context, arguments, schema| parse::<T>(arguments, schema)?.run(context),
        }
    }

    pub fn run(&self, context: &Context, arguments: Value) -> Result<Answer> {
        (self.run)(context, arguments, &self.schema)
    }

    /// As `tools/list` shows it, if it does.
    pub fn listing(&self, Context { campaign, listing, .. }: &Context) -> Option<rmcp::model::Tool> {
        let About { name, title, description, mut effect, .. } = self.about;
        let mut description = description.to_owned();
        let mut hidden = Vec::new();
        if campaign.is_for_players() {
            let allowed = if campaign.may_roll() { self.for_seats } else { &[] };
            effect = if allowed.is_empty() { Effect::Reads } else { effect };
            hidden.extend(self.not_for_players.iter().copied().filter(|name| !allowed.contains(name)));
        } else if !self.on_secrets.is_empty() {
            description.extend([" ", self.on_secrets]);
        }
        if *listing == Listing::All && !self.beyond_lean.is_empty() {
            description.extend([" ", self.beyond_lean]);
        }
        let mut annotations = rmcp::model::ToolAnnotations::new().read_only(effect == Effect::Reads).open_world(false);
        if effect != Effect::Reads {
            annotations = annotations.destructive(effect == Effect::Overwrites);
        }
        let mut tool =
            rmcp::model::Tool::new(name, description, schema::published(&listing.schema(name, &self.schema)?, &hidden))
                .with_title(title)
                .annotate(annotations);
        tool.meta = self.has_card.then(super::card::link);
        Some(tool)
    }
}

pub fn parse<T: Tool>(mut arguments: Value, schema: &Value) -> Result<T> {
    T::screen(&mut arguments)?;
    let Coerced { mut arguments, had_filler } = arguments::coerce(arguments, schema)?;
    T::adjust(&mut arguments);
    let mut call: T = arguments::typed(arguments)?;
    if had_filler {
        call.note_filler();
    }
    Ok(call)
}
