//! Recording what happened, and what was said.

use super::input::Batch;
use super::run::{Run, ids};
use crate::base::error::{At, Error, Result, refuse};
use crate::campaign::grant::Power;
use crate::campaign::write::warnings::Concern;
use crate::campaign::write::worlds::{not_blank, record_event};
use crate::model::{Account, EntityId, Event, Ref, Witnesses};

/// One of a batch's events, as it is asked for.
struct Telling<'b> {
    summary: &'b str,
    secret: bool,
    witnesses: Option<&'b [Ref]>,
    when: Option<&'b str>,
    /// Its place in `events`.
    index: Option<usize>,
}

impl Batch {
    fn tellings(&self) -> Vec<Telling<'_>> {
        let own = |summary, secret, witnesses| Telling { summary, secret, witnesses, when: None, index: None };
        let first = self
            .summary
            .as_deref()
            .map(|summary| own(summary, self.event_secret == Some(true), self.witnesses.as_deref()));
        let more = self.events.iter().flatten().enumerate().map(|(at, event)| {
            let secret = event.secret == Some(true);
            let shared = self.witnesses.as_deref().filter(|_| self.summary.is_none() && !secret);
            Telling {
                when: event.when.as_deref(),
                index: Some(at),
                ..own(&event.summary, secret, event.witnesses.as_deref().or(shared))
            }
        });
        first
            .into_iter()
            .chain(self.gm_summary.as_deref().map(|summary| own(summary, true, None)))
            .chain(more)
            .collect()
    }

    pub fn is_empty(&self) -> bool {
        let moves_clock = self.advance.is_some() || self.now.is_some();
        self.changes.as_ref().is_none_or(Vec::is_empty) && self.told().is_none() && self.scene.is_none() && !moves_clock
    }

    /// Of the first event, or else the first words.
    pub(super) fn told(&self) -> Option<String> {
        let said = || {
            self.said
                .iter()
                .flatten()
                .next()
                .map(|own| format!("{}: {}", own.speaker.trim_start_matches('@'), own.text))
        };
        self.tellings().first().map(|first| first.summary.into()).or_else(said)
    }
}

impl Run<'_, '_, '_> {
    /// Returns the witnesses of the first event, or else of the words.
    pub(super) fn record(&mut self, batch: &Batch) -> Result<Option<Witnesses>> {
        let tellings = batch.tellings();
        let said = batch.said.as_deref().unwrap_or_default();
        self.check_tellings(batch, &tellings)?;
        let knowers = ids(&self.characters("eventKnownBy", batch.event_known_by.as_deref().unwrap_or_default())?);
        let first_secret = tellings.iter().position(|own| own.secret);
        let mut first = None;
        for (at, telling) in tellings.iter().enumerate() {
            let leads =
                tellings[..at].iter().all(|earlier| earlier.secret != telling.secret) || telling.index.is_none();
            let knowers = if telling.index.is_none() || first_secret == Some(at) { &knowers[..] } else { &[] };
            let within = |error: Error| {
                telling.index.iter().fold(error, |error, &at| error.amended(|own| own.within(("events", at))))
            };
            let witnesses = self.record_one(telling, leads, knowers).map_err(within)?;
            first.get_or_insert((telling.secret, witnesses));
        }
        let (secret, witnesses) = match (first, &batch.witnesses) {
            (Some(first), _) => first,
            (None, _) if said.is_empty() => return Ok(None),
            (None, Some(given)) => (false, self.given_witnesses(given, false)?),
            (None, None) => (false, self.default_witnesses(&[])?),
        };
        for (at, words) in said.iter().enumerate() {
            self.keep_said(words, secret, witnesses.clone()).at(("said", at))?;
        }
        Ok(Some(witnesses))
    }

    fn check_tellings(&mut self, batch: &Batch, tellings: &[Telling]) -> Result<()> {
        let [has_public, has_secret] = [false, true].map(|secret| tellings.iter().any(|own| own.secret == secret));
        let has_said = batch.said.as_ref().is_some_and(|said| !said.is_empty());
        if has_public || has_said {
            self.grant.require(Power::Play).at("summary")?;
        }
        if has_secret {
            self.grant.require(Power::KeepSecrets).at("gmSummary")?;
        } else if batch.event_known_by.as_ref().is_some_and(|knowers| !knowers.is_empty()) {
            refuse!(
                at = "eventKnownBy",
                "It lists who saw a secret event, and there is none.",
                hint = "Add gmSummary, or give witnesses."
            );
        }
        if batch.witnesses.is_some() && batch.summary.is_none() && !has_public && (has_secret || !has_said) {
            refuse!(
                at = "witnesses",
                "It lists who saw what summary tells, and there is none.",
                hint = "For gmSummary, give eventKnownBy."
            );
        }
        if let Some(touched) = self.secret.as_ref().filter(|_| has_public && !has_secret) {
            refuse!(
                at = if batch.summary.is_some() { "summary" } else { "events" },
                "Players can read it, and the changes touch {touched}.",
                hint = "Keep it to what they know and add gmSummary for the hidden side, or hide it with eventSecret: true. \
                        To make a secret public, use reveal."
            );
        }
        if let Some(shown) = self.shown.as_ref().filter(|_| has_secret && !has_public) {
            let message = format!(
                "The only event is secret, but players can see the change to {shown}. If they should not, use offStage or secret."
            );
            self.warnings.add(Concern::Exposure, message);
        }
        Ok(())
    }

    /// One that `leads` lists all that the batch changed, and another only what it names of that.
    fn record_one(&mut self, telling: &Telling, leads: bool, knowers: &[EntityId]) -> Result<Witnesses> {
        let &Telling { summary, secret, .. } = telling;
        not_blank(summary).at("summary")?;
        let named = self.named_in(summary)?;
        let mut witnesses = match telling.witnesses {
            Some(given) => self.given_witnesses(given, secret)?,
            None if secret => Witnesses::listed(Vec::new()),
            None => self.default_witnesses(&named)?,
        };
        let listed = |changed: &std::collections::BTreeSet<EntityId>| {
            changed.iter().copied().filter(|id| leads || named.contains(id)).collect()
        };
        let (mut entities, mut public_entities) = (listed(&self.publicly_changed), Vec::new());
        if secret {
            witnesses.add(knowers);
            public_entities = std::mem::replace(&mut entities, listed(&self.touched));
        } else {
            self.warnings.check_public_text(self.edit.data(), "summary", summary)?;
        }
        let clock = self.edit.data().world()?.clock;
        let when = telling.when.map(|given| clock.read(given)).transpose().at("when")?;
        if when > clock.now {
            refuse!(
                at = "when",
                "It is after now, which is {}.",
                clock.show_now().unwrap_or("not set".into()),
                hint = "Move the clock, or set a timer."
            );
        }
        let account = Account::Told(summary.into());
        record_event(
            self.edit,
            Event {
                account,
                secret,
                witnesses: witnesses.clone(),
                entities,
                public_entities,
                when,
                ..Event::default()
            },
        )?;
        Ok(witnesses)
    }
}
