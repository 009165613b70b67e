//! Correcting what happened.

use super::change::Change;
use super::run::{Outcome, Run};
use crate::base::error::{At, Result, refusal, refuse};
use crate::campaign::write::exposure;
use crate::campaign::write::rolls::check_length;
use crate::campaign::write::warnings::Concern;
use crate::campaign::write::worlds::not_blank;
use crate::model::{Account, Authorship, Checkpoint, Event, EventId, Roll, Witnesses, limits, text};

impl Run<'_, '_, '_> {
    pub(super) fn correct_event(&mut self, id: EventId, change: &Change) -> Result<Outcome> {
        let before = self.event(id)?;
        let reveals = change.reveals_whole()?;
        let (mut event, what) = (before.clone(), format!("event {id}"));
        reword(&mut event, change)?;
        match change.secret {
            Some(true) if !event.secret && !event.rolls().is_empty() => {
                refuse!(
                    at = "secret",
                    "Event {id} is a roll that players have seen. Its dice cannot be changed, hidden or deleted."
                )
            }
            Some(true) => event.hide(),
            Some(false) if event.secret && !reveals => {
                self.warnings.add(
                    Concern::StaysHidden,
                    format!("Event {id} stays secret: only reveal: [\"self\"] makes an event public."),
                );
            }
            _ => {}
        }
        if reveals && event.secret {
            event.reveal();
            self.revealed.push(exposure::of_event(&event));
        }
        if let Some(knowers) =
            self.knowers(&event.witnesses.ids, change, || what.clone())?.filter(|own| event.secret || !own.is_empty())
        {
            event.witnesses = Witnesses::listed(knowers);
            if !event.secret {
                self.warnings.add(
                    Concern::Exposure,
                    format!("Event {id} is public: knownBy hides nothing without secret: true."),
                );
            }
        }
        if let Some(given) = &change.witnesses {
            event.witnesses = self.given_witnesses(given, event.secret)?;
        }
        event.witnesses.add(&self.told(change)?);
        if !event.secret && (before.secret || event.account != before.account) {
            self.warnings.check_public_text(self.edit.data(), &format!("Event {id}"), &event.summary())?;
            self.change_in_public(|| what);
        }
        if before.secret != event.secret || !event.secret && before.account != event.account {
            self.outdate_recap(&event)?;
        }
        self.check_recap(&before, &event.summary())?;
        self.edit.put(&event)?;
        Ok(Outcome::Corrected(Box::new(event)))
    }

    pub(super) fn delete_event(&mut self, id: EventId) -> Result<Outcome> {
        let event = self.event(id)?;
        if !event.rolls().is_empty() {
            refuse!(
                at = "eventId",
                "Event {id} is a roll. Its dice cannot be changed, hidden or deleted; reasons corrects what it was for."
            );
        }
        if !event.secret {
            self.change_in_public(|| format!("event {id}"));
            self.outdate_recap(&event)?;
        }
        self.check_recap(&event, "")?;
        self.edit.remove::<Event>(id)?;
        Ok(Outcome::EventDeleted(event.into()))
    }

    /// The scribe's recap of an event must not go on telling what that no longer does.
    fn outdate_recap(&mut self, event: &Event) -> Result<()> {
        let mut checkpoints = self.edit.data().all::<Checkpoint>()?;
        let covering =
            checkpoints.find(|own| !own.as_ref().is_ok_and(|own| own.event_cursor < Some(event.id))).transpose()?;
        drop(checkpoints);
        match covering.filter(|own| own.authorship == Authorship::Scribe && event.rolls().is_empty()) {
            Some(own) => self.edit.put(&Checkpoint {
                title: "Recap".into(),
                player_recap: "The scribe has yet to write this again.".into(),
                authorship: Authorship::Outdated,
                ..own
            }),
            None => Ok(()),
        }
    }

    /// Warns if the latest checkpoint repeats what an event no longer says, going by two words in a row.
    fn check_recap(&mut self, old: &Event, summary: &str) -> Result<()> {
        let latest = self.reader().latest_checkpoint()?;
        let Some(latest) = latest.filter(|latest| latest.event_cursor >= Some(old.id)) else { return Ok(()) };
        let [words, kept, recap] =
            [&*old.summary(), summary, &latest.player_recap].map(|own| text::words(text::prefix(own, 2_000)));
        let is_dropped = |word: &String| word.len() > 3 && !kept.contains(word);
        let is_retold = |pair: &&[String]| pair.iter().any(is_dropped) && recap.windows(2).any(|own| own == *pair);
        if let Some(pair) = words.windows(2).find(is_retold) {
            let message = format!(
                "Checkpoint {}'s recap still says \"{}\". A new checkpoint takes its place.",
                latest.id,
                pair.join(" ")
            );
            self.warnings.add(Concern::Knowledge, message);
        }
        Ok(())
    }

    fn event(&self, id: EventId) -> Result<Event> {
        self.edit.data().get(id)?.ok_or_else(|| {
            refusal!(
                at = "eventId",
                NotFound,
                "No event {id} in this world.",
                hint = "recall and get_recent_events show their IDs."
            )
        })
    }
}

/// Of a roll, only the reason changes.
fn reword(event: &mut Event, change: &Change) -> Result<()> {
    let id = event.id;
    match (&mut event.account, &change.summary, &change.reasons) {
        (_, None, None) => {}
        (_, Some(_), Some(_)) => refuse!(at = "reasons", "summary is given too.", hint = "Give one of them."),
        (Account::Told(told), Some(summary), _) => *told = not_blank(summary).at("summary")?,
        (Account::Told(_), ..) => refuse!(at = "reasons", "Event {id} is no roll.", hint = "Give summary."),
        (Account::Rolled(rolls), Some(_), _) if rolls.len() > 1 && !rolls[0].is_from_a_seat() => {
            refuse!(at = "summary", "Event {id} has {} rolls.", rolls.len(), hint = "Give reasons, with one for each.")
        }
        (Account::Rolled(rolls), Some(summary), _) => give_reasons(rolls, &[summary]).at("summary")?,
        (Account::Rolled(rolls), _, Some(reasons)) => give_reasons(rolls, reasons).at("reasons")?,
    }
    Ok(())
}

fn give_reasons(rolls: &mut [Roll], reasons: &[impl AsRef<str>]) -> Result<()> {
    if rolls.iter().any(Roll::is_from_a_seat) {
        refuse!("A player made this roll, and its reason is their own word.");
    }
    if reasons.len() != rolls.len() {
        refuse!(
            "It has {}, and there are {} rolls.",
            reasons.len(),
            rolls.len(),
            hint = "Give one for each. A blank one stays as it is."
        );
    }
    for (roll, reason) in rolls.iter_mut().zip(reasons).filter(|(_, reason)| !text::is_blank(reason.as_ref())) {
        roll.reason = text::one_line(reason.as_ref());
    }
    check_length(rolls, limits::TEXT)
}
