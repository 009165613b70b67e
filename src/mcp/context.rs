//! What a tool works with.

use crate::campaign::Campaign;
use crate::play::adventure::{Adventure, Settings};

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
