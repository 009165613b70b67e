//! The command `view`.

use std::time::Duration;

use super::keys;
use super::network::{Network, show_address};
use super::place::Place;
use super::serve::{announce, embed_in_background, host_for, narrowed};
use super::signals::until_stopped;
use crate::base::cancel::Cancel;
use crate::base::error::Result;
use crate::campaign::Campaign;
use crate::http::net;
use crate::llm;
use crate::model::Viewer;
use crate::web::{self, Edition};

/// For the game master's edition and the players'.
const PORTS: [u16; 2] = [7420, 7421];
/// In the save's folder. The game master's address stays the same for as long as this is there.
const KEY_FILE: &str = "viewer.key";

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    network: Network,
    /// With --player: show this world alone
    #[arg(long, value_name = "WORLD")]
    world: Option<String>,
    /// The game master's edition without its desk
    #[arg(long)]
    read_only: bool,
}

impl Options {
    /// `world` is one that was given before the command.
    pub fn run(self, place: &Place, for_players: bool, world: Option<&str>, llm: &llm::Options) -> Result<()> {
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
        let host = host_for(&whole, llm)?;
        let edition = match for_players {
            true => Edition::Players,
            false => Edition::GameMaster { token: keys::kept(&place.directory, KEY_FILE), has_desk },
        };
        until_stopped(tokio::runtime::Builder::new_multi_thread(), &Cancel::default(), |stop| async {
            let (listener, address) = self.network.listen(PORTS[usize::from(for_players)]).await?;
            let site = web::Site::new(campaign, edition, address, self.network.host_names()).with_host(host.clone());
            show_address(&site)?;
            net::serve(listener, None, web::router(site), stop).await;
            Ok(())
        })?;
        host.inspect(|host| host.close(Duration::ZERO));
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
