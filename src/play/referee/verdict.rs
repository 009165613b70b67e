//! Trying a ruling until only what is valid, and gives no secret away, is left of it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::publicity;
use crate::base::error::{Error, Result};
use crate::base::refusal::Ground;
use crate::campaign::{Campaign, Cleared, Proposal, Trial};
use crate::model::{Roll, WorldId};
use crate::play::narrator::{Briefing, Framing};
use crate::play::{answers, pruning};
use crate::recall::Utterance;
use crate::search::Source;

pub struct Ruling {
    pub seen: Cleared,
    /// All of the turn's.
    pub rolls: Vec<Roll>,
    pub briefing: Briefing,
    arguments: Value,
    known: BTreeSet<(Source, u64)>,
}

impl Ruling {
    /// Fails with [`Error::Overtaken`] if it gives away what has become secret since it was made.
    pub fn confirm(&self, campaign: &Campaign, world: WorldId, proposal: &Proposal) -> Result<()> {
        let texts = (&mut self.arguments.clone(), &mut self.seen.as_str().to_owned());
        match campaign
            .try_turn(world, proposal, |trial| publicity::clear_ruling(trial, texts, &self.known, &mut Vec::new()))
        {
            Ok(Some(_)) => Ok(()),
            Err(error) if !error.is_refusal() || error.ground() == Some(Ground::Conflict) => Err(error),
            _ => Err(Error::Overtaken),
        }
    }
}

pub struct Verdict {
    /// Without what the other two name.
    pub ruling: Ruling,
    pub refusals: Vec<String>,
    pub leaks: Vec<String>,
}

pub struct Court<'a> {
    pub campaign: &'a Campaign,
    pub world: WorldId,
    pub message: &'a Utterance<'a>,
    pub framing: &'a Framing,
    pub known: &'a BTreeSet<(Source, u64)>,
    pub room: usize,
}

impl Court<'_> {
    pub fn settle(&self, proposal: &mut Proposal, mut arguments: Value, mut seen: String) -> Result<Verdict> {
        let mut refusals = Vec::new();
        let mut leaks = Vec::new();
        for left in (0..=pruning::TRIES).rev() {
            if left == 1 {
                refusals.push("So much was refused that no change was kept.".into());
                arguments = json!({});
            }
            let tried = answers::read_batch(&mut arguments).and_then(|batch| {
                proposal.batch = batch;
                let mut rolls = proposal.rolls.clone();
                let ruling = self.campaign.try_turn(self.world, proposal, |trial| {
                    // The ruling may have made a secret of what a roll's reason says.
                    if !publicity::clear_reasons(trial, &mut rolls, self.known)?.is_empty() {
                        return Ok(None);
                    }
                    self.hear(trial, &mut arguments, &mut seen, &mut leaks)
                });
                proposal.rolls = rolls;
                ruling
            });
            match tried {
                Ok(Some(ruling)) => return Ok(Verdict { ruling, refusals, leaks }),
                Ok(None) => {}
                Err(Error::Refused(refusal)) if refusal.ground != Ground::Conflict => {
                    refusals.extend(pruning::prune(&mut arguments, *refusal).iter().map(ToString::to_string));
                }
                Err(failure) => return Err(failure),
            }
        }
        Err(Error::Overtaken)
    }

    /// `None` if it had to drop sentences.
    fn hear(
        &self,
        trial: &Trial,
        arguments: &mut Value,
        seen: &mut String,
        leaks: &mut Vec<String>,
    ) -> Result<Option<Ruling>> {
        let Some(seen) = publicity::clear_ruling(trial, (arguments, seen), self.known, leaks)? else { return Ok(None) };
        let briefing =
            trial.for_narrator(|world| Briefing::new(world, &seen, self.message, self.framing, self.room))?;
        Ok(Some(Ruling {
            seen,
            rolls: trial.rolls().into(),
            briefing,
            arguments: arguments.clone(),
            known: self.known.clone(),
        }))
    }
}
