//! Installing a model, and making a save's vectors.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};

use super::folders::with_home;
use super::models::{MODE_VARIABLE, Mode, models, models_in_use};
use super::output::{say, tell};
use super::place::Place;
use crate::base::error::{Error, Result, refusal, refuse};
use crate::campaign::Campaign;
use crate::meaning::{DEFAULT_MODEL, Meaning, Role, Thread};

const NO_MODEL: &str = "No model is installed, so recall works by words alone. To let it find what players mean, run \
    `rpg-worldstate embeddings install` (134 MB).";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fetch a model from Hugging Face, or copy it from a folder
    Install {
        #[arg(value_name = "MODEL | FOLDER", default_value = DEFAULT_MODEL)]
        source: PathBuf,
    },
    /// Say what is installed, and how far each world is
    Status,
    /// Make the missing vectors now, instead of in the background
    Build,
    /// Remove the installed model
    Remove,
    /// Print the vector of each line of the input, to compare the engine with others
    #[command(hide = true)]
    Vectors {
        #[arg(long)]
        query: bool,
    },
}

/// What a newcomer should be told, if there is no model.
pub fn advice() -> Option<&'static str> {
    let is_missing = cfg!(feature = "embeddings") && models_in_use().ok()??.installed().ok()?.is_none();
    is_missing.then_some(NO_MODEL)
}

pub fn install_in_background_if_asked() -> Result<()> {
    if Mode::chosen()? == Mode::Auto && advice().is_some() {
        let models = models()?;
        tracing::info!("installing {DEFAULT_MODEL} in the background");
        std::thread::spawn(move || match models.install_if_missing(&mut |_, _, _| {}) {
            Ok(installed) => tracing::info!("{} is installed", installed.name),
            Err(fault) => tracing::warn!("{fault} Recall works by words."),
        });
    }
    Ok(())
}

/// A bar on a terminal, and elsewhere a line for each tenth.
struct Progress {
    bar: ProgressBar,
    last_told: Option<(String, u64)>,
}

impl Progress {
    fn new() -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left");
        Self {
            bar: ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())),
            last_told: None,
        }
    }

    fn show(&mut self, what: &str, done: u64, total: u64) {
        self.bar.set_message(what.to_owned());
        self.bar.set_length(total);
        self.bar.set_position(done);
        let tenths = 10 * done / total.max(done).max(1);
        let step = Some((what.to_owned(), tenths));
        if self.bar.is_hidden() && std::mem::replace(&mut self.last_told, step.clone()) != step {
            tell(format_args!("{what}: {}%", 10 * tenths));
        }
    }
}

impl Command {
    pub fn run(self, place: &Place) -> Result<()> {
        match self {
            Self::Install { source } => install(&with_home(source).to_string_lossy()),
            Self::Status => status(place),
            Self::Build => build(&place.open_existing()?),
            Self::Remove if models()?.remove()? => {
                say("Removed the model. Recall works by words, and `compact` removes a save's vectors.")
            }
            Self::Remove => say("No model is installed."),
            Self::Vectors { query } => vectors(if query { Role::Query } else { Role::Passage }),
        }
    }
}

fn install(source: &str) -> Result<()> {
    let (models, mut progress) = (models()?, Progress::new());
    let installed =
        models.install(source, &mut |file, done, length| progress.show(file, done, length.unwrap_or(done)))?;
    drop(progress);
    say(format_args!(
        "{} is installed in {}. Servers use it from now on, and catch up in the background. \
         `rpg-worldstate embeddings build` does that at once.",
        installed.name,
        models.0.display()
    ))
}

fn status(place: &Place) -> Result<()> {
    let models = models()?;
    let Some(installed) = models.installed()? else { return say(NO_MODEL) };
    models.verify(&installed)?;
    say(format_args!("{} is installed in {}.", installed.name, models.0.display()))?;
    if Mode::chosen()? == Mode::Off {
        return say(format_args!("{MODE_VARIABLE} is off, so it is not used."));
    }
    if let Err(missing) = place.require_save() {
        return say(missing);
    }
    report(&place.open_existing()?)
}

fn report(campaign: &Campaign) -> Result<()> {
    for world in campaign.coverage()? {
        let percent = (100 * world.embedded).checked_div(world.texts).unwrap_or(100);
        say(format_args!("{}. {}: {} of {} texts ({percent}%)", world.id, world.name, world.embedded, world.texts))?;
    }
    Ok(())
}

fn build(campaign: &Campaign) -> Result<()> {
    if Mode::chosen()? == Mode::Off {
        refuse!("{MODE_VARIABLE} is off.", hint = "Unset it to make vectors.");
    }
    let model = campaign.meaning().model()?.ok_or_else(|| refusal!("{NO_MODEL}"))?;
    model.load()?;
    let missing: usize = campaign.coverage()?.iter().map(|world| world.texts - world.embedded).sum();
    let mut progress = Progress::new();
    campaign.embed_everything(&model, |done| progress.show(model.name(), done as u64, missing as u64))?;
    drop(progress);
    report(campaign)
}

fn vectors(role: Role) -> Result<()> {
    let model = Meaning::new(Some(models()?), "".as_ref()).model()?.ok_or_else(|| refusal!("{NO_MODEL}"))?;
    let thread = Thread::new()?;
    for line in std::io::stdin().lines() {
        let text = line.map_err(|cause| Error::io("read the input", cause))?;
        say(serde_json::json!(model.embed(&text, role, &thread)?))?;
    }
    Ok(())
}
