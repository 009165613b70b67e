//! The commands `import` and `export`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::place::Place;
use super::{say, tell};
use crate::campaign::{Campaign, FILE_NAME};
use crate::error::Result;
use crate::exchange::{self, Format, Report, Target};

#[derive(clap::Args)]
pub struct Import {
    /// A file or a folder; its format is detected
    path: PathBuf,
    /// The new world's name. Of a save with several worlds: the one to import
    #[arg(long, value_name = "NAME")]
    world: Option<String>,
    /// A new name for the world that --world picked
    #[arg(long, value_name = "NAME", requires = "world")]
    rename: Option<String>,
    /// Make every entity and event secret
    #[arg(long)]
    secret: bool,
    /// Report what would be made, and store nothing
    #[arg(long)]
    dry_run: bool,
}

impl Import {
    pub fn run(self, place: &Place) -> Result<()> {
        const QUIET: Duration = Duration::from_millis(500);
        const MANY: usize = 2_000;
        let mut last = Instant::now();
        let mut import = exchange::read(&self.path, &mut |progress| {
            if last.elapsed() > QUIET {
                tell(progress);
                last = Instant::now();
            }
        })?;
        for name in self.world.iter().chain(&self.rename) {
            import.name_world(name)?;
        }
        if self.secret {
            import.make_secret();
        }
        let made: Vec<_> = import
            .worlds
            .iter()
            .map(|(_, contents)| (contents.world.name.clone(), Report::describe(contents)))
            .collect();
        let (format, remarks) = (import.report.format, std::mem::take(&mut import.report.remarks));

        let outcomes: Vec<String> = if self.dry_run {
            if place.directory.join(FILE_NAME).exists() {
                place.open_existing()?.rehearse_import(&import.into_arrival())?;
            }
            made.iter().map(|(name, _)| format!("Would make the world \"{name}\"")).collect()
        } else {
            let records: usize =
                import.worlds.iter().map(|(_, contents)| contents.entities.len() + contents.events.len()).sum();
            if records > MANY {
                tell(format_args!("Storing {records} entities and events"));
            }
            let ids = place.open_or_create()?.import(import.into_arrival())?;
            made.iter().zip(ids).map(|((name, _), id)| format!("Made the world \"{name}\" (ID {id})")).collect()
        };
        say(format_args!("Read {} as {format}.", self.path.display()))?;
        remarks.iter().try_for_each(say)?;
        outcomes
            .iter()
            .zip(&made)
            .try_for_each(|(outcome, (_, description))| say(format_args!("{outcome}:\n{description}")))?;
        if self.dry_run { say("This was a dry run. Nothing was stored.") } else { Ok(()) }
    }
}

#[derive(clap::Args)]
pub struct Export {
    /// A name or an ID
    world: String,
    /// The file, or for Markdown the folder
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Json, ignore_case = true)]
    format: Format,
    /// Overwrite files that exist
    #[arg(long)]
    force: bool,
}

impl Export {
    pub fn run(self, campaign: &Campaign) -> Result<()> {
        let contents = campaign
            .read(campaign.find_world(&self.world)?, &campaign.widest_audience(), |reader| reader.contents())?;
        let (name, view) = (contents.world.name.clone(), if campaign.is_for_players() { "without" } else { "with" });
        let target = Target {
            format: self.format,
            out: &self.out,
            overwrite: self.force,
            for_players: campaign.is_for_players(),
        };
        let files = target.write(contents)?;
        let size = if files > 1 { format!(" ({files} files)") } else { String::new() };
        say(format_args!("Wrote \"{name}\", {view} its secrets, to {}{size}.", self.out.display()))
    }
}
