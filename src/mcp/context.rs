//! What a tool works with.

use crate::adventure::{Adventure, Settings};
use crate::campaign::Campaign;

#[derive(Clone)]
pub struct Context {
    pub campaign: Campaign,
    pub settings: Settings,
}

impl Context {
    pub(super) fn adventure(&self) -> Adventure<'_> {
        Adventure { campaign: &self.campaign, settings: &self.settings }
    }
}
