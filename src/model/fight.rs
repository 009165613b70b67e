//! Turn order.

use serde::{Deserialize, Serialize};

use super::id::EntityId;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fight {
    /// From 1.
    pub round: u64,
    pub order: Vec<Fighter>,
}

/// Whose turn it is follows from these rounds, so it is right for any part of the order that a view has.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Fighter {
    pub id: EntityId,
    /// The round of its last turn.
    pub last_turn: Option<u64>,
    /// Of the last one that it took while players saw it as active.
    pub last_open_turn: Option<u64>,
}

impl Fight {
    /// Before anyone's turn.
    pub fn between(order: &[EntityId]) -> Self {
        Self { round: 1, order: order.iter().map(|&id| Fighter { id, ..Fighter::default() }).collect() }
    }

    pub fn now(&self) -> Option<&Fighter> {
        let last = self.order.iter().max_by_key(|fighter| fighter.last_turn);
        last.filter(|fighter| fighter.last_turn.is_some()).or(self.order.first())
    }

    /// Gives the turn to the next of those who are `able`, in a new round if need be. Returns whether there is one.
    pub fn pass_turn(&mut self, able: &[EntityId], seem_able: &[EntityId]) -> bool {
        let done = self.order.iter().rposition(|fighter| fighter.last_turn == Some(self.round)).map_or(0, |at| at + 1);
        let Some(next) = (done..self.order.len()).chain(0..done).find(|&at| able.contains(&self.order[at].id)) else {
            return false;
        };
        self.round = self.round.saturating_add((next < done).into());
        let fighter = &mut self.order[next];
        fighter.last_turn = Some(self.round);
        if seem_able.contains(&fighter.id) {
            fighter.last_open_turn = fighter.last_turn;
        }
        true
    }

    /// It stays the same fighter's turn.
    pub fn pass_rounds(&mut self, rounds: u64) {
        let turns = self.order.iter_mut().flat_map(|fighter| [&mut fighter.last_turn, &mut fighter.last_open_turn]);
        for round in turns.flatten().chain([&mut self.round]) {
            *round = round.saturating_add(rounds);
        }
    }

    /// As it looks to those who see only `seen`: the turns of others do not pass.
    pub fn among(mut self, seen: &[EntityId]) -> Option<Self> {
        self.order.retain(|fighter| seen.contains(&fighter.id));
        self.order.iter_mut().for_each(|fighter| fighter.last_turn = fighter.last_open_turn);
        self.round = self.now()?.last_turn.unwrap_or(self.round);
        Some(self)
    }

    /// `None` takes a fighter out. Of two that become one, the earlier place stays.
    pub fn repointed(mut self, new: impl Fn(EntityId) -> Option<EntityId>) -> Option<Self> {
        let mut kept = std::collections::HashSet::new();
        self.order
            .retain_mut(|fighter| new(fighter.id).filter(|&id| kept.insert(id)).map(|id| fighter.id = id).is_some());
        (!self.order.is_empty()).then_some(self)
    }
}
