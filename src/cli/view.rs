//! The command `view`.

use std::io::Write;
use std::path::Path;

use super::output::{say, tell};
use super::place::Place;
use super::serve::{LOOPBACK, announce, embed_in_background, narrowed};
use super::signals::until_stopped;
use crate::base::cancel::Cancel;
use crate::base::error::Result;
use crate::base::token::{is_token, new_token};
use crate::campaign::Campaign;
use crate::http::net;
use crate::model::Viewer;
use crate::web::{self, Edition};

/// For the game master's edition and the players'. An open page finds a viewer again that was restarted.
const PORTS: [u16; 2] = [7420, 7421];
/// In the save's folder. The game master's address stays the same for as long as this is there.
const KEY_FILE: &str = "viewer.key";

#[derive(clap::Args)]
pub struct Options {
    /// The port [default: 7420, with --player 7421, or a free one if that is taken]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The address to listen on; 0.0.0.0 lets phones in the same network in
    #[arg(long, default_value = LOOPBACK)]
    host: String,
    /// A host name that browsers reach it by, besides localhost and IP addresses
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// With --player: show this world alone
    #[arg(long, value_name = "WORLD")]
    world: Option<String>,
    /// The game master's edition without its desk
    #[arg(long)]
    read_only: bool,
}

impl Options {
    /// `world` is one that was given before the command.
    pub fn run(self, place: &Place, for_players: bool, world: Option<&str>) -> Result<()> {
        announce(place);
        let has_desk = !for_players && !self.read_only;
        // A world can be started at the desk.
        let whole = if has_desk { place.campaign()? } else { place.campaign_if_any()? };
        match if has_desk { Ok(()) } else { place.require_save() } {
            Ok(()) => place.open(&whole)?,
            Err(missing) => tracing::warn!("{missing} The viewer shows its worlds once it is there."),
        }
        let campaign = narrowed(whole.clone(), for_players, self.world.as_deref().or(world))?;
        if for_players {
            warn_of_other_worlds(&campaign);
        }
        let _background = if place.exists() { embed_in_background(&whole)? } else { None };
        let edition = match for_players {
            true => Edition::Players,
            false => Edition::GameMaster { token: own_token(&place.directory), has_desk },
        };
        until_stopped(tokio::runtime::Builder::new_multi_thread(), &Cancel::default(), |stop| async {
            let (listener, address) =
                match net::listen(&self.host, self.port.unwrap_or(PORTS[usize::from(for_players)])).await {
                    Err(_) if self.port.is_none() => net::listen(&self.host, 0).await?,
                    first => first?,
                };
            let host_names = self.allow_host.iter().chain([&self.host]).cloned().collect();
            let site = web::Site::new(campaign, edition, address, host_names);
            say(site.url())?;
            if let Some(code) = web::qr::as_text(&site.url()).filter(|_| site.is_on_the_network()) {
                tell(format_args!("{code}\nA phone in the same network can open this."));
            }
            net::serve(listener, None, web::router(site), stop).await;
            Ok(())
        })?;
        if has_desk {
            whole.secure();
        }
        Ok(())
    }
}

fn warn_of_other_worlds(campaign: &Campaign) {
    let count = campaign.each_world(&Viewer::Players, |_| Ok(())).map_or(0, |worlds| worlds.len());
    if count > 1 {
        tracing::warn!(
            "players can open all {count} worlds of this save at this address: add --world WORLD, or give each an invite"
        );
    }
}

/// Where the save's folder cannot keep it, it lasts for this run.
fn own_token(directory: &Path) -> String {
    let path = directory.join(KEY_FILE);
    if let Some(kept) = std::fs::read_to_string(&path).ok().filter(|kept| is_token(kept.trim())) {
        return kept.trim().into();
    }
    let token = new_token();
    // A temporary file is readable by its owner alone.
    let kept = std::fs::create_dir_all(directory).and_then(|()| tempfile::NamedTempFile::new_in(directory)).and_then(
        |mut file| {
            file.write_all(token.as_bytes())?;
            Ok(file.persist(&path)?)
        },
    );
    if let Err(cause) = kept {
        tracing::debug!("cannot keep {}: {cause}", path.display());
    }
    token
}
