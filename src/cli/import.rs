//! The command `import`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::output::{printable, say, tell};
use super::place::Place;
use crate::base::error::{Error, Result, refuse};
use crate::campaign::{FILE_NAME, Refreshed};
use crate::exchange::{self, Report, Request};
use crate::model::{Flags, Kind, Viewer, WorldId};

#[derive(clap::Args)]
pub struct Import {
    /// Files, folders and ZIP archives; their formats are detected
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The new world's name. Of a save with several worlds: the one to import
    #[arg(long, value_name = "NAME")]
    world: Option<String>,
    /// A new name for the world that --world picked
    #[arg(long, value_name = "NAME", requires = "world")]
    rename: Option<String>,
    /// Bring what is new or changed into this world, as one revision
    #[arg(long, value_name = "WORLD", conflicts_with = "world")]
    into: Option<String>,
    /// These are players' notes: all that is not marked secret is public
    #[arg(long, conflicts_with = "secret")]
    public: bool,
    /// Make every entity, event and chat message secret
    #[arg(long)]
    secret: bool,
    /// Make these files secret
    #[arg(long, value_name = "GLOB")]
    hide: Vec<String>,
    /// Make these files public, but not their marked secrets
    #[arg(long, value_name = "GLOB")]
    show: Vec<String>,
    /// Leave these files out
    #[arg(long, value_name = "GLOB")]
    skip: Vec<String>,
    /// Say what these files are: character, location, item, plot or note
    #[arg(long, value_name = "GLOB=KIND", value_parser = glob_and_kind)]
    kind: Vec<(String, Kind)>,
    /// Another word that marks a section as the game master's
    #[arg(long, value_name = "WORD")]
    secret_label: Vec<String>,
    /// The conversation to take from a ChatGPT or Claude export
    #[arg(long, value_name = "TITLE")]
    conversation: Vec<String>,
    /// Write every line of the report to this file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Report what would be made, and store nothing
    #[arg(long)]
    dry_run: bool,
}

fn glob_and_kind(given: &str) -> Result<(String, Kind), String> {
    let (glob, name) = given.rsplit_once('=').ok_or("it needs the form GLOB=KIND")?;
    let kind = Kind::parse(name);
    Ok((glob.into(), kind.ok_or("the kinds are character, location, item, plot and note")?))
}

impl Import {
    pub fn run(self, place: &Place) -> Result<()> {
        const QUIET: Duration = Duration::from_millis(500);
        let target = match &self.into {
            Some(world) => Some(place.open_existing()?.find_world(world)?),
            None => None,
        };
        let remember =
            |world: WorldId| place.open_existing()?.read(world, &Viewer::GameMaster, |reader| reader.import_memory());
        let (memory, mut last) = (target.map(remember).transpose()?, Instant::now());
        let request = Request { paths: &self.paths, flags: &self.flags(), memory: memory.as_ref() };
        let mut import = exchange::read(&request, &mut |progress| {
            if last.elapsed() > QUIET {
                tell(progress);
                last = Instant::now();
            }
        })?;
        for name in self.world.iter().chain(&self.rename) {
            import.name_world(name)?;
        }
        // Before anything is stored, so that a wrong path for it costs nothing.
        let mut file = self.report_file()?;
        let worlds = || import.worlds.iter().map(|(_, contents)| contents);
        self.write_report(&mut file, worlds().flat_map(Report::inventory))?;
        let mut overview = worlds().next().map(|contents| import.report.overview(contents)).unwrap_or_default();
        let way_on = worlds().next().and_then(Report::way_on);
        let format = import.report.format();
        let mut report = Report::default();
        report.take_remarks(&mut import.report);
        let outcome = match target {
            Some(world) => self.merge(place, world, import, &mut report)?,
            None => self.store(place, import)?,
        };
        if let Some(world) = target.filter(|_| !self.dry_run) {
            // What play has hidden, shown or checked counts too.
            overview =
                report.overview(&place.open_existing()?.read(world, &Viewer::GameMaster, |reader| reader.imported())?);
        }
        self.write_report(&mut file, report.every_remark().chain(outcome.iter().cloned()))?;

        let paths: Vec<String> = self.paths.iter().take(5).map(|path| path.display().to_string()).collect();
        say(format_args!(
            "Read {}{} as {format}.",
            paths.join(", "),
            if self.paths.len() > 5 { " and more" } else { "" }
        ))?;
        overview.iter().chain(&report.summary()).chain(&outcome).chain(&way_on).try_for_each(say)?;
        if self.dry_run { say("This was a dry run. Nothing was stored.") } else { Ok(()) }
    }

    fn flags(&self) -> Flags {
        Flags {
            secret: self.secret,
            public: self.public,
            hide: self.hide.clone(),
            show: self.show.clone(),
            skip: self.skip.clone(),
            kinds: self.kind.clone(),
            secret_labels: self.secret_label.clone(),
            conversations: self.conversation.clone(),
        }
    }

    fn report_file(&self) -> Result<Option<BufWriter<std::fs::File>>> {
        let Some(path) = &self.report else { return Ok(None) };
        let is_source = self.paths.iter().any(|source| same_file::is_same_file(source, path).unwrap_or(false));
        if is_source || exchange::is_save(path) {
            refuse!("--report: {} is a save or a source, which is never overwritten.", path.display());
        }
        let file =
            std::fs::File::create(path).map_err(|cause| Error::io(format_args!("write {}", path.display()), cause))?;
        Ok(Some(BufWriter::new(file)))
    }

    fn write_report(&self, file: &mut Option<impl Write>, mut lines: impl Iterator<Item = String>) -> Result<()> {
        let Some(file) = file else { return Ok(()) };
        let written = lines.try_for_each(|line| writeln!(file, "{}", printable(line))).and_then(|()| file.flush());
        written.map_err(|cause| Error::io("write the report", cause))
    }

    fn store(&self, place: &Place, import: exchange::Import) -> Result<Vec<String>> {
        const MANY: usize = 2_000;
        let worlds = || import.worlds.iter().map(|(_, contents)| contents);
        let made: Vec<_> = worlds().map(|contents| (contents.world.name.clone(), Report::describe(contents))).collect();
        if self.dry_run {
            if place.directory.join(FILE_NAME).exists() {
                place.open_existing()?.rehearse_import(&import.into_arrival())?;
            }
            return Ok(made.iter().map(|(name, holds)| format!("Would make the world \"{name}\":\n{holds}")).collect());
        }
        let records: usize =
            worlds().map(|contents| contents.entities.len() + contents.events.len() + contents.messages.len()).sum();
        if records > MANY {
            tell(format_args!("Storing {records} records"));
        }
        let ids = place.open_or_create()?.import(import.into_arrival())?;
        Ok(made
            .iter()
            .zip(ids)
            .map(|((name, holds), id)| format!("Made the world \"{name}\" (ID {id}):\n{holds}"))
            .collect())
    }

    fn merge(
        &self,
        place: &Place,
        world: WorldId,
        import: exchange::Import,
        report: &mut Report,
    ) -> Result<Vec<String>> {
        let (campaign, refresh) = (place.open_existing()?, import.into_refresh());
        let Refreshed { revision, added, updated, unchanged, opened, messages, findings } = if self.dry_run {
            campaign.rehearse_import_into(world, refresh)?
        } else {
            campaign.import_into(world, refresh)?
        };
        for (finding, path, details) in findings {
            report.remark(finding.into(), path, details);
        }
        let opened = if opened > 0 { format!(", {opened} opened to the players") } else { String::new() };
        let counts = format!(
            "{added} new entities, {updated} changed, {unchanged} as they were{opened}, and {messages} new chat messages"
        );
        Ok(vec![match self.dry_run {
            true => format!("Would bring into world {world}: {counts}."),
            false => {
                format!("Brought into world {world}, as revision {revision}: {counts}. A rewind of one step undoes it.")
            }
        }])
    }
}
