//! What a tool works with.

use std::sync::Arc;

use super::lean::Listing;
use crate::campaign::Campaign;
use crate::play::Host;
use crate::play::adventure::{Adventure, Settings};
use crate::recall::Marks;

#[derive(Clone)]
pub struct Context {
    pub campaign: Campaign,
    pub settings: Settings,
    pub listing: Listing,
    pub marks: Arc<Marks>,
    /// If the server has a model of its own.
    pub host: Option<Arc<Host>>,
}

impl Context {
    pub fn new(campaign: Campaign, settings: Settings, listing: Listing) -> Self {
        Self { campaign, settings, listing, marks: Arc::default(), host: None }
    }

    pub(super) fn adventure(&self) -> Adventure<'_> {
        Adventure { campaign: &self.campaign, settings: &self.settings, host: self.host.as_ref() }
    }
}
