//! One turn: the referee rules, the narrator tells, and only then is anything stored.

use super::narrator::{Briefing, Framing};
use super::referee::Referee;
use super::sitting::Sitting;
use crate::base::error::{Result, refusal, refuse};
use crate::campaign::{Attempt, Campaign, Proposal, Start, turn_summary};
use crate::llm::Form;
use crate::model::{Roll, Thread, Viewer, WorldId, text};
use crate::recall::Utterance;

/// What an opening looks for in prepared notes.
const WHERE_TO_START: &str =
    "Session 1, the first session: beginning, opening scene, starting location, campaign premise, player characters";

/// What a turn is asked to be.
#[derive(Default, Clone)]
pub struct Order {
    /// None for an opening.
    pub attempts: Vec<Attempt>,
    /// Tell the last turn anew, instead.
    pub is_retelling: bool,
    pub start: Start,
    pub thread: Thread,
    pub framing: Framing,
}

/// What players may know of a turn under way.
pub enum Sign<'a> {
    /// With the public rolls. The narration follows.
    Ruled(&'a [Roll]),
    Told(&'a str),
}

/// The most that the messages of one turn take, of so much room.
pub fn longest_message(room: usize) -> usize {
    room / 4
}

impl Order {
    pub fn retelling() -> Self {
        Self { is_retelling: true, ..Self::default() }
    }

    pub fn of(attempts: Vec<Attempt>) -> Self {
        Self { attempts, ..Self::default() }
    }

    pub(super) fn title(&self) -> String {
        if self.is_retelling {
            "A retelling".into()
        } else {
            turn_summary(self.attempts.first().map(|first| first.text.as_str()))
        }
    }

    pub(super) fn check(&self, room: usize) -> Result<()> {
        if self.attempts.iter().any(|attempt| text::is_blank(&attempt.text)) {
            refuse!("The message is blank.");
        }
        if self.attempts.iter().map(|attempt| attempt.text.len()).sum::<usize>() > longest_message(room) {
            refuse!(
                "The message is longer than the limit of {} bytes.",
                longest_message(room),
                hint = "Shorten it, or raise --llm-context."
            );
        }
        Ok(())
    }

    /// Returns the narration.
    pub(super) fn play(
        &self,
        campaign: &Campaign,
        world: WorldId,
        sitting: &mut Sitting,
        watch: &mut dyn FnMut(Sign),
    ) -> Result<String> {
        self.check(sitting.room())?;
        if self.is_retelling {
            return self.retell(campaign, world, sitting, watch);
        }
        let written = match &self.attempts[..] {
            [] => campaign.read(world, &Viewer::Players, |reader| Ok(reader.world()?.world.description))?,
            attempts => Vec::from_iter(attempts.iter().map(|own| own.text.as_str())).join("\n"),
        };
        let hints = Vec::from_iter(self.attempts.is_empty().then(|| WHERE_TO_START.into()));
        let message = Utterance::new(campaign, &written, &hints);
        let mut proposal = Proposal {
            start: self.start.clone(),
            thread: self.thread,
            attempts: self.attempts.clone(),
            ..Proposal::default()
        };
        let revision = || campaign.read(world, &Viewer::GameMaster, |reader| Ok(reader.world()?.revision));
        let begun_at = revision()?;
        let ruling =
            Referee { campaign, world, message: &message, framing: &self.framing }.rule(sitting, &mut proposal)?;
        let telling = narrate(&ruling.briefing, sitting, watch)?;
        if revision()? != begun_at {
            ruling.confirm(campaign, world, &proposal)?;
        }
        campaign.play_turn(world, &proposal, (&ruling.rolls, &ruling.seen), &telling, &sitting.log)?;
        Ok(telling)
    }

    fn retell(
        &self,
        campaign: &Campaign,
        world: WorldId,
        sitting: &mut Sitting,
        watch: &mut dyn FnMut(Sign),
    ) -> Result<String> {
        let last = campaign.read(world, &Viewer::Players, |reader| reader.played_turns(1))?.pop();
        let last = last.ok_or_else(|| refusal!("No turn has been played yet."))?;
        let written = Vec::from_iter(last.moves.iter().map(|own| own.text.as_str())).join("\n");
        let message = Utterance::new(campaign, &written, &[]);
        let room = sitting.room();
        let briefing = campaign
            .try_retelling(world, |public| Briefing::new(public, &public.seen()?, &message, &self.framing, room))?;
        let telling = narrate(&briefing, sitting, watch)?;
        campaign.retell_turn(world, &briefing.turn.telling, &telling, &sitting.log)?;
        Ok(telling)
    }
}

fn narrate(briefing: &Briefing, sitting: &mut Sitting, watch: &mut dyn FnMut(Sign)) -> Result<String> {
    watch(Sign::Ruled(&briefing.rolls));
    sitting.ask("Narrator", briefing.prompt.clone(), Form::Narration, &mut |piece| watch(Sign::Told(piece)))
}
