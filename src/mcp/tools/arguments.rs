//! Arguments that several tools share.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::error::{Result, refuse};
use crate::campaign::Campaign;
use crate::model::schema::never_filler;
use crate::model::{Ref, Viewer};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ViewArguments {
    #[schemars(transform = never_filler)]
    pub include_secrets: Option<bool>,
    /// A ref: see what is public, plus secrets with this character in knownBy.
    pub as_character: Option<Ref>,
}

impl ViewArguments {
    /// For tools that show the player view unless asked.
    pub fn audience(self) -> Result<Viewer<Ref>> {
        self.audience_or(Viewer::Players)
    }

    /// For the game master's working memory.
    pub fn widest_audience(self, campaign: &Campaign) -> Result<Viewer<Ref>> {
        self.audience_or(campaign.widest_audience())
    }

    fn audience_or(self, default: Viewer<Ref>) -> Result<Viewer<Ref>> {
        Ok(match (self.as_character, self.include_secrets) {
            (Some(_), Some(true)) => {
                refuse!(
                    at = "asCharacter",
                    "A character does not know every secret.",
                    hint = "Leave out includeSecrets."
                )
            }
            (Some(character), _) => Viewer::Character(character),
            (None, Some(true)) => Viewer::GameMaster,
            (None, Some(false)) => Viewer::Players,
            (None, None) => default,
        })
    }
}
