//! The command `export`.

use std::path::PathBuf;

use super::output::say;
use crate::base::error::Result;
use crate::campaign::Campaign;
use crate::exchange::{Format, Target};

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
