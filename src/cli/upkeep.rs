//! Commands on the save as a whole.

use std::path::Path;

use super::output::say;
use super::signals::interruptible;
use crate::base::error::{Error, Result, refuse};
use crate::campaign::{Campaign, Filter, List, Restored, RestoredWorld};

const FAULTS_SHOWN: usize = 20;

pub fn worlds(campaign: &Campaign) -> Result<()> {
    let lines = campaign.each_world(&campaign.widest_audience(), |reader| {
        let (info, entities, checkpoints) =
            (reader.world()?, reader.count(&[List::All], Filter::ANY)?, reader.checkpoint_count()?);
        Ok(format!(
            "{:>4}  {entities:>8}  {checkpoints:>11}  {}  {}",
            info.id,
            info.updated_at,
            info.world.name.replace('\n', " ")
        ))
    })?;
    if lines.is_empty() {
        return say("There are no worlds yet.");
    }
    say(format_args!("{:>4}  Entities  Checkpoints  {:24}  Name\n{}", "ID", "Changed", lines.join("\n")))
}

pub fn backup(campaign: &Campaign, directory: &Path) -> Result<()> {
    let directory = std::path::absolute(directory).map_err(|cause| Error::io("find the backup's folder", cause))?;
    let (campaign, copy) = (campaign.clone(), directory.clone());
    interruptible(move |cancel| campaign.until(cancel).backup(&copy))?;
    say(format_args!("Copied the save to {}, and verified the copy.", directory.display()))
}

pub fn restore(campaign: &Campaign, backup: Option<&Path>) -> Result<()> {
    let (campaign, backup) = (campaign.clone(), backup.map(Path::to_owned));
    let Restored { source, worlds, kept } =
        interruptible(move |cancel| campaign.until(cancel).restore(backup.as_deref()))?;
    say(format_args!("Verified and restored {}.", source.display()))?;
    for RestoredWorld { id, name, revision, updated_at } in &worlds {
        say(format_args!(
            "World {id}, \"{}\", is restored up to {updated_at} (revision {revision}).",
            name.replace('\n', " ")
        ))?;
    }
    if worlds.is_empty() {
        say("It has no worlds.")?;
    }
    match kept {
        Some(kept) => {
            say(format_args!("The file that it replaced is kept as {}. Restore that to go back.", kept.display()))
        }
        None => Ok(()),
    }
}

pub fn check(campaign: &Campaign) -> Result<()> {
    let mut total = 0;
    for checked in campaign.check()? {
        let (world, faults) = (checked.world, checked.faults);
        total += faults.len();
        faults.iter().take(FAULTS_SHOWN).try_for_each(|fault| say(format_args!("World {world}: {fault}")))?;
        say(format_args!(
            "World {world}: {} faults; {} revisions in {} bytes of journal",
            faults.len(),
            checked.revisions,
            checked.journal_bytes
        ))?;
    }
    let path = campaign.path().display();
    if total > 0 {
        refuse!(
            "{path} is damaged, with {total} faults.",
            hint = "`rpg-worldstate restore` puts back a snapshot or a backup; or export each world and import it into a \
             new save."
        );
    }
    say(format_args!("{path} is sound."))
}

pub fn compact(campaign: &Campaign) -> Result<()> {
    let size = || campaign.path().metadata().map_or(0, |metadata| metadata.len());
    let (before, own) = (size(), campaign.clone());
    let erased = interruptible(move |cancel| own.until(cancel).compact())?;
    for copy in erased.rewritten {
        say(format_args!("Rewrote {} without the deleted world that it held.", copy.display()))?;
    }
    for copy in erased.unreadable {
        say(format_args!(
            "{} cannot be read, and may hold a deleted world. Delete it if you have no use for it.",
            copy.display()
        ))?;
    }
    say(format_args!("Compacted the save from {before} to {} bytes.", size()))
}

pub fn fork(campaign: &Campaign, world: &str, name: &str) -> Result<()> {
    let copy = campaign.fork(campaign.find_world(world)?, name, None)?.value;
    say(format_args!("\"{}\" is world {}.", copy.world.name, copy.id))
}
