//! What stands in for the engine in a build without the `embeddings` feature.

use std::path::Path;

use super::terms::Role;
use crate::base::error::{Result, refusal};

pub fn require<T>() -> Result<T> {
    Err(refusal!("This build has no embeddings feature, so recall works by words alone."))
}

pub enum Encoder {}

impl Encoder {
    pub fn load(_: &Path, _: &str) -> Result<Self> {
        require()
    }

    pub fn knows(&self, _: &[String]) -> bool {
        match *self {}
    }

    pub fn embed(&self, _: &str, _: Role, _: &Thread) -> Result<Vec<f32>> {
        match *self {}
    }
}

pub struct Thread;

impl Thread {
    pub fn new() -> Result<Self> {
        Ok(Self)
    }

    pub fn lower_priority(&self) {}
}
