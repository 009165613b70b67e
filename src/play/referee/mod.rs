//! The referee: the one role that sees secrets. It may roll and look things up, and then it rules.

mod publicity;
mod verdict;

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use self::verdict::{Court, Verdict};
use super::answers::{self, take_list};
use super::narrator::Framing;
use super::prompt::Prompt;
use super::sitting::Sitting;
use super::{schemas, story};
use crate::base::error::{Error, Result};
use crate::campaign::{Asked, Campaign, Filter, List, NewRoll, Proposal, Reader, Trial};
use crate::llm::{self, Form};
use crate::model::{Id, Kind, Message, WorldId, text};
use crate::recall::Utterance;
use crate::search::Source;
use crate::wire::arguments;

pub use self::verdict::Ruling;

const INSTRUCTIONS: &str = include_str!("../prompts/referee.md");
const OPENING: &str = include_str!("../prompts/opening.md");
/// How often a turn may ask for rolls and look-ups.
const ASKINGS: usize = 3;
const MOST_ROLLS: usize = 40;
const MOST_QUESTIONS: usize = 4;
/// Of each kind, for an opening.
const CATALOGUE: usize = 30;

pub struct Referee<'a> {
    pub campaign: &'a Campaign,
    pub world: WorldId,
    pub message: &'a Utterance<'a>,
    pub framing: &'a Framing,
}

/// What a turn has come to so far.
struct Hearing {
    prompt: Prompt,
    /// The records that the referee was shown.
    known: BTreeSet<(Source, u64)>,
    askings: usize,
    was_refused: bool,
    has_leaked: bool,
}

impl Referee<'_> {
    /// Leaves the rolls and the valid changes in `proposal`.
    pub fn rule(&self, sitting: &mut Sitting, proposal: &mut Proposal) -> Result<Ruling> {
        let room = sitting.room();
        let mut hearing = self.campaign.try_turn(self.world, proposal, |trial| self.open(trial, room))?;
        let mut sent_back: Option<(String, Vec<String>)> = None;
        loop {
            let mut prompt = hearing.prompt.clone();
            if let Some((answer, faults)) = sent_back.take() {
                prompt.add("your_answer", &answer);
                prompt.add("refused", &faults.join("\n"));
                prompt.task = "Nothing of your answer was stored. Give all of it again, mended.".into();
            }
            let answer = sitting.ask("Referee", prompt, Form::Json("ruling", &schemas::RULING), &mut |_| {})?;
            let Some(mut fields) = llm::json_in(&answer) else {
                if std::mem::replace(&mut hearing.was_refused, true) {
                    return Err(Error::Model(
                        "The model gave no readable ruling. Try again, or use a more capable model.".into(),
                    ));
                }
                sent_back = Some((String::new(), vec!["It was not one whole JSON object. Keep it short.".into()]));
                continue;
            };
            let rolls = take_list(&mut fields, "rolls");
            let questions = take_list(&mut fields, "lookUp");
            let asks = !rolls.is_empty() || !questions.is_empty();
            if asks && hearing.askings < ASKINGS {
                let leaks = self.serve(&mut hearing, proposal, (rolls, &questions), sitting)?;
                sent_back = (!leaks.is_empty()).then_some((answer, leaks));
                continue;
            }
            let Verdict { ruling, mut refusals, leaks } = self.judge(&hearing, proposal, fields, room)?;
            refusals.extend(asks.then(|| "No more rolls or look-ups are left in this turn. Rule now.".into()));
            let is_first = !refusals.is_empty() && !hearing.was_refused || !leaks.is_empty() && !hearing.has_leaked;
            hearing.was_refused |= !refusals.is_empty();
            hearing.has_leaked |= !leaks.is_empty();
            let faults = [refusals, leaks].concat();
            if !is_first {
                sitting.log.dropped.extend(faults);
                return Ok(ruling);
            }
            sent_back = Some((answer, faults));
        }
    }

    fn open(&self, trial: &Trial, room: usize) -> Result<Hearing> {
        let reader = trial.after;
        let turn = story::current_turn(reader)?;
        let mut prompt = Prompt::new(INSTRUCTIONS, "Rule on this turn.");
        story::add_setting(&mut prompt, reader, room / 16)?;
        let has_a_past = reader.messages(story::first_of(&turn).previous().and_earlier())?.next().is_some();
        if turn.moves.is_empty() || !has_a_past && reader.current_scene()?.is_none() {
            prompt.task = OPENING.trim().into();
            prompt.add("catalogue", &text::clip(&catalogue(reader)?, room / 10));
        }
        let prelude = text::clip(&self.framing.prelude, room / 10);
        let moves = Vec::from_iter(turn.moves.iter().map(Message::line));
        // Some is kept for the rolls, and for an answer that is sent back.
        let reserved = prelude.len() + moves.iter().map(|own| own.len() + 20).sum::<usize>() + room / 10;
        let past = (story::first_of(&turn), self.message);
        let known = story::add_past(&mut prompt, (reader, trial.searcher), past, room.saturating_sub(reserved))?;
        prompt.add("chat_so_far", &prelude);
        moves.iter().for_each(|own| prompt.add("attempt", own));
        Ok(Hearing { prompt, known: story::records_in(&known), askings: 0, was_refused: false, has_leaked: false })
    }

    /// Rolls and looks up. Returns the leaks in the rolls' reasons instead, the first time that there are any.
    fn serve(
        &self,
        hearing: &mut Hearing,
        proposal: &mut Proposal,
        (rolls, questions): (Vec<Value>, &[Value]),
        sitting: &mut Sitting,
    ) -> Result<Vec<String>> {
        let mut lines =
            Vec::from_iter((rolls.len() > MOST_ROLLS).then(|| format!("Only the first {MOST_ROLLS} were rolled.")));
        let mut new = Vec::new();
        for roll in rolls.into_iter().take(MOST_ROLLS) {
            match read_roll(roll) {
                // Or a referee could roll until it likes the result.
                Ok(asked) if proposal.rolls.contains(&asked) => {
                    lines.push("Not rolled: you asked for it before, and that result stands.".into())
                }
                Ok(asked) => new.push(asked),
                Err(refusal) => lines.push(format!("Not rolled: {refusal}")),
            }
        }
        proposal.batch = Default::default();
        let leaks = self
            .campaign
            .try_turn(self.world, proposal, |trial| publicity::clear_reasons(trial, &mut new, &hearing.known))?;
        if !leaks.is_empty() && !std::mem::replace(&mut hearing.has_leaked, true) {
            return Ok(leaks);
        }
        sitting.log.dropped.extend(leaks);
        let earlier = proposal.rolls.len();
        proposal.rolls.extend(new);
        let questions: Vec<&str> = questions.iter().filter_map(Value::as_str).take(MOST_QUESTIONS).collect();
        let utterances: Vec<Utterance> = questions.iter().map(|own| Utterance::new(self.campaign, own, &[])).collect();
        let bytes = sitting.room() / 5 / questions.len().max(1);
        self.campaign.try_turn(self.world, proposal, |trial| {
            for (question, utterance) in questions.iter().zip(&utterances) {
                let known = story::looked_up(trial.after, trial.searcher, utterance, bytes)?;
                hearing.known.extend(story::records_in(&known));
                hearing.prompt.add("looked_up", &format!("{question}\n{}", story::as_json(&known)?));
            }
            lines.extend(trial.asked()[earlier..].iter().map(|made| match made {
                Ok(roll) => format!("{}{}", roll.in_short(), if roll.is_secret { " (in secret)" } else { "" }),
                Err(refusal) => format!("Not rolled: {refusal}"),
            }));
            Ok(())
        })?;
        hearing.prompt.add("rolled", &lines.join("\n"));
        hearing.askings += 1;
        if hearing.askings == ASKINGS {
            hearing.prompt.task += " No more rolls or look-ups are left.";
        }
        Ok(Vec::new())
    }

    fn judge(
        &self,
        hearing: &Hearing,
        proposal: &mut Proposal,
        mut fields: Map<String, Value>,
        room: usize,
    ) -> Result<Verdict> {
        let seen = take_list(&mut fields, "seen");
        let seen = Vec::from_iter(seen.iter().filter_map(Value::as_str)).join(" ");
        let court = Court {
            campaign: self.campaign,
            world: self.world,
            message: self.message,
            framing: self.framing,
            known: &hearing.known,
            room,
        };
        court.settle(proposal, answers::into_arguments(fields), text::prefix(&seen, room / 4).into())
    }
}

fn read_roll(given: Value) -> Result<Asked> {
    let mut given = answers::without_unused(given);
    let secret = given.as_object_mut().and_then(|fields| fields.shift_remove("secret"));
    if let Some(Value::String(name)) = given.get_mut("by") {
        *name = name.trim_end_matches(" (secret)").into();
    }
    // Whatever else it says there, a roll is not made public by mistake.
    Ok(Asked {
        secret: secret.is_some_and(|flag| flag != "false" && flag != 0),
        roll: arguments::parse::<NewRoll>(given)?,
    })
}

/// Names to start from, where nothing is pinned or on stage yet.
fn catalogue(reader: &Reader) -> Result<String> {
    let mut lines = Vec::new();
    for kind in [Kind::Plot, Kind::Location, Kind::Character, Kind::Note] {
        let entities = reader.first(&[List::All], Filter::active(kind), CATALOGUE)?;
        let names: Vec<String> =
            entities.iter().map(|own| format!("{}{}", own.name, if own.secret { " (secret)" } else { "" })).collect();
        lines.extend((!names.is_empty()).then(|| format!("{kind}s: {}", text::clip(&names.join(", "), 450))));
    }
    Ok(lines.join("\n"))
}
