//! Who witnessed an event or a message, at the end of its callout's title.

use super::layout::{Finder, names_in};
use super::off_stage::Wikilinks;
use crate::base::pattern::pattern;
use crate::model::{Circle, EntityId, Witnesses};

/// Empty if there is nothing to tell, as in the players' export.
pub fn write(witnesses: &Witnesses, voice: Option<EntityId>, links: &Wikilinks) -> String {
    let listed = witnesses.ids.iter().map(|&id| format!(" {}", links.to(id))).collect::<String>();
    let known = match witnesses.circle {
        Circle::Everyone => " ⟨witnesses: everyone⟩".into(),
        Circle::Listed => format!(" ⟨witnesses:{listed}⟩"),
        Circle::Unrecorded if listed.is_empty() => listed,
        Circle::Unrecorded => format!(" ⟨told:{listed}⟩"),
    };
    voice.map(|id| format!(" ⟨said by: {}⟩", links.to(id))).unwrap_or_default() + &known
}

/// Takes them off a title, and the speaker's entity too.
pub fn take(title: &mut String, find: Finder) -> (Witnesses, Option<EntityId>) {
    let (mut witnesses, mut voice) = (Witnesses::default(), None);
    while let Some(found) =
        pattern!(r" ?⟨(witnesses|told|said by):((?: everyone| \[\[[^\]]*\]\],?)*)⟩$").captures(title)
    {
        let ids: Vec<EntityId> = names_in(&found[2]).filter_map(|name| find(&name)).collect();
        match (&found[1], &found[2]) {
            ("said by", _) => voice = ids.first().copied(),
            ("told", _) => witnesses.ids = ids,
            (_, " everyone") => witnesses = Witnesses::EVERYONE,
            _ => witnesses = Witnesses::listed(ids),
        }
        let start = found.get_match().start();
        title.truncate(start);
    }
    (witnesses, voice)
}
