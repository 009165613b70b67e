//! Generated worlds for the benchmarks.
#![allow(dead_code, reason = "each benchmark uses a part of this, and of the tests' client")]

#[path = "../../tests/it/support/client.rs"]
pub mod client;
#[path = "../../tests/it/support/endpoint.rs"]
pub mod endpoint;
#[path = "../../tests/it/support/web.rs"]
pub mod web;

use rand::prelude::*;
use serde_json::{Value, json};

use self::client::{Client, Save};

const SYLLABLES: [&str; 20] = [
    "ba", "dor", "el", "fen", "gu", "hal", "is", "jo", "kar", "lu", "mir", "no", "os", "pel", "qui", "ras", "su",
    "thi", "ul", "wyn",
];
const COMMON: [&str; 16] = [
    "the", "of", "and", "to", "in", "with", "was", "her", "party", "city", "dragon", "temple", "attacked", "searches",
    "weapon", "night",
];
const KINDS: [&str; 10] =
    ["character", "character", "character", "character", "character", "location", "location", "item", "note", "plot"];

/// A different word for each number.
pub fn word(number: u64) -> String {
    std::iter::successors(Some(number + 20), |rest| Some(rest / 20).filter(|&rest| rest > 0))
        .map(|rest| SYLLABLES[rest as usize % 20])
        .collect()
}

/// Entity `id` is called this.
pub fn name(id: u64) -> String {
    word(id + 1_000_000)
}

/// Only entity `id` has this in its description.
pub fn rare_word(id: u64) -> String {
    word(id + 70_000_000)
}

pub struct Generator {
    pub rng: StdRng,
    pub last_id: u64,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: StdRng::seed_from_u64(seed), last_id: 0 }
    }

    /// About 280 characters, with words as unevenly frequent as in a real text.
    pub fn prose(&mut self) -> String {
        let word = |_| match self.rng.random_bool(0.4) {
            true => COMMON[(self.rng.random::<f64>().powi(3) * 16.0) as usize].into(),
            false => word(20_000_f64.powf(self.rng.random()) as u64),
        };
        (0..46).map(word).collect::<Vec<_>>().join(" ")
    }

    /// Placed among the first `size` entities, whose IDs are known.
    pub fn creates(&mut self, count: usize, size: u64) -> Value {
        let create = |_| {
            self.last_id += 1;
            let (id, kind) = (self.last_id, KINDS[self.last_id as usize % 10]);
            let place = (id > 10 && ["character", "item"].contains(&kind)).then(|| id.min(size) / 10 * 10 - 5);
            json!({"action": "create", "kind": kind, "name": name(id), "description": format!("{} {}", self.prose(), rare_word(id)), "locationId": place})
        };
        (0..count).map(create).collect()
    }

    /// A typical turn: a status, a wound and an event.
    pub fn turn(&mut self, size: u64) -> Value {
        let (id, status) = (self.rng.random_range(1..=size / 2), word(self.rng.random_range(0..999)));
        let change =
            json!({"action": "update", "entityId": id, "status": status, "attributes": [{"name": "hp", "add": -1}]});
        json!({"worldId": 1, "changes": [change], "summary": self.prose(), "brief": true})
    }

    /// A world of `size` entities and a tenth as many turns (at least 1,000), with a scene, a checkpoint and its index.
    pub fn world(&mut self, size: u64) -> Client {
        let mut client = Save::new().serve().with_world();
        for _ in 0..size / 500 {
            client.ask("apply_world_changes", json!({"changes": self.creates(500, size), "brief": true}));
        }
        for _ in 0..(size / 10).max(1_000) {
            client.call("apply_world_changes", self.turn(size));
        }
        client.ask(
            "set_current_scene",
            json!({"title": "Now", "summary": "Here", "locationId": 15, "participantIds": [20, 21]}),
        );
        client.ask("create_checkpoint", json!({"title": "Start", "playerRecap": self.prose()}));
        client.ask("search_entities", json!({"query": "dragon"}));
        client
    }
}

/// So far. It is 0 where there is no `/proc`.
pub fn peak_megabytes(process: &std::process::Child) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap_or_default();
    status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next()?.parse::<u64>().ok()).unwrap_or(0)
        / 1_024
}
