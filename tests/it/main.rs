//! Every test here drives the real binary. They are one program, to link once.

mod adventure;
mod arguments;
mod batches;
mod busy;
mod campaign;
mod commands;
mod corrections;
mod damage;
mod desk;
mod dice;
mod export;
mod faces;
mod filler;
mod history;
mod hosted;
mod http;
mod import;
mod import_again;
mod import_formats;
mod import_secrets;
mod invites;
mod layers;
#[cfg(feature = "embeddings")]
mod meaning;
mod model;
mod off_stage;
mod protocol;
mod recall;
mod reference;
mod safe_dice;
mod safe_stage;
mod safe_warnings;
mod save;
mod search;
mod secrecy;
#[cfg(feature = "sqlite-import")]
mod sqlite;
mod story;
mod support;
mod time;
mod tools;
mod upgrade;
mod upkeep;
mod viewer;
mod viewer_story;
