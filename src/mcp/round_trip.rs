//! The state of an input-required round trip. The client keeps it, so it is signed.

use rmcp::model::InputResponses;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result, refusal};
use crate::campaign::Campaign;
use crate::play::adventure::Attempt;

#[derive(Serialize, Deserialize)]
pub struct RoundTrip {
    pub attempt: Attempt,
    /// What the client has answered in earlier rounds.
    pub responses: InputResponses,
}

impl RoundTrip {
    pub fn seal(&self, campaign: &Campaign) -> Result<String> {
        let state = serde_json::to_string(self).map_err(Error::internal)?;
        Ok(format!("{}.{state}", campaign.signature(&state)?))
    }

    pub fn open(sealed: &str, campaign: &Campaign) -> Result<Self> {
        let (signature, state) = sealed.split_once('.').unwrap_or_default();
        let is_ours = blake3::Hash::from_hex(signature).ok() == Some(campaign.signature(state)?);
        let opened = serde_json::from_str(state).ok().filter(|_| is_ours);
        opened.ok_or_else(|| {
            refusal!(at = "requestState", "It is not one that this server gave out.", hint = "Call again without it.")
        })
    }
}
