//! Arguments that several tools share.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::error::{Result, refuse};
use crate::campaign::{Audience, Campaign};
use crate::model::text;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ViewArguments {
    pub include_secrets: Option<bool>,
    /// A ref: see what is public, plus secrets with this character in knownBy.
    pub as_character: Option<String>,
}

impl ViewArguments {
    /// For tools that show the player view unless asked.
    pub fn audience(self) -> Result<Audience> {
        self.audience_or(Audience::Player)
    }

    /// For the game master's working memory.
    pub fn widest_audience(self, campaign: &Campaign) -> Result<Audience> {
        self.audience_or(campaign.widest_audience())
    }

    fn audience_or(self, default: Audience) -> Result<Audience> {
        Ok(match (self.as_character, self.include_secrets) {
            (Some(_), Some(true)) => {
                refuse!(
                    at = "asCharacter",
                    "A character does not know every secret.",
                    hint = "Leave out includeSecrets."
                )
            }
            (Some(character), _) => Audience::Character(character),
            (None, Some(true)) => Audience::GameMaster,
            (None, Some(false)) => Audience::Player,
            (None, None) => default,
        })
    }
}

/// Invisible characters count as blank too.
pub fn unless_blank(given: Option<String>) -> Option<String> {
    given.filter(|given| text::pieces(&text::lower(given)).next().is_some())
}
