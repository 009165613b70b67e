//! The server's instructions, its prompts, and completion of their arguments.

use rmcp::model::{
    CompleteRequestParams, CompleteResult, CompletionInfo, GetPromptRequestParams, GetPromptResult, Prompt,
    PromptArgument, PromptMessage, Reference, Role,
};

use super::context::Context;
use super::lean::Listing;
use crate::base::error::{Error, Result, refusal};
use crate::campaign::Campaign;
use crate::model::{Viewer, text};

const WORLD: &str = "world";

struct Script {
    name: &'static str,
    title: &'static str,
    description: &'static str,
    text: &'static str,
    /// How to begin when no world is named.
    without_world: &'static str,
}

static SCRIPTS: [Script; 2] = [
    Script {
        name: "game_master",
        title: "Run a campaign",
        description: "Be the game master of a lasting campaign: recall, narrate, save each turn, keep secrets.",
        text: include_str!("texts/game_master.md"),
        without_world: "Call list_worlds, and ask me which world to play, or whether to start a new one.",
    },
    Script {
        name: "play_adventure",
        title: "Play the adventure",
        description: "Run the built-in text adventure, with honest D20 checks.",
        text: include_str!("texts/adventure.md"),
        without_world: "Leave worldId out, to play in the default world.",
    },
];

pub fn instructions(Context { campaign, listing, .. }: &Context) -> &'static str {
    match () {
        () if campaign.may_roll() => include_str!("texts/seat.md"),
        () if campaign.is_for_players() => include_str!("texts/player.md"),
        () if *listing == Listing::Lean => include_str!("texts/lean.md"),
        () => SCRIPTS[0].text,
    }
}

pub fn list(for_players: bool) -> Vec<Prompt> {
    let world = PromptArgument::new(WORLD).with_description("The world's name or ID.").with_required(false);
    let prompt = |script: &Script| {
        Prompt::new(script.name, Some(script.description), Some(vec![world.clone()])).with_title(script.title)
    };
    SCRIPTS.iter().filter(|_| !for_players).map(prompt).collect()
}

fn script(campaign: &Campaign, name: &str) -> Result<&'static Script> {
    let script = SCRIPTS.iter().find(|script| script.name == name && !campaign.is_for_players());
    script
        .ok_or_else(|| refusal!("There is no prompt \"{}\".", text::clip(name, 60), hint = "prompts/list shows them."))
}

pub fn get(campaign: &Campaign, request: &GetPromptRequestParams) -> Result<GetPromptResult> {
    let script = script(campaign, &request.name)?;
    let given = request.arguments.as_ref().and_then(|arguments| arguments.get(WORLD)).filter(|world| !world.is_null());
    let given = given
        .map(|world| world.as_str().map_or_else(|| world.to_string(), Into::into))
        .filter(|world| !world.trim().is_empty());
    let start = match given {
        Some(world) => format!("We play in the world with worldId {}.", campaign.find_world(&world)?),
        None => script.without_world.into(),
    };
    let message = PromptMessage::new_text(Role::User, format!("{}\n{start}", script.text));
    Ok(GetPromptResult::new(vec![message]).with_description(script.description))
}

/// World names that contain what was typed, those that start with it first.
pub fn complete(campaign: &Campaign, request: &CompleteRequestParams) -> Result<CompleteResult> {
    if let Reference::Prompt(prompt) = &request.r#ref {
        script(campaign, &prompt.name)?;
    }
    let argument = &request.argument;
    let typed = text::fold(argument.value.trim());
    let mut names = if argument.name == WORLD {
        campaign.each_world(&Viewer::Players, |reader| Ok(reader.world()?.world.name))?
    } else {
        Vec::new()
    };
    names.retain(|name| text::fold(name).contains(&typed));
    names.sort_by_key(|name| !text::fold(name).starts_with(&typed));
    let total = names.len();
    names.truncate(CompletionInfo::MAX_VALUES);
    let has_more = total > names.len();
    CompletionInfo::with_pagination(names, u32::try_from(total).ok(), has_more)
        .map(CompleteResult::new)
        .map_err(Error::Internal)
}
