//! The commands `play` and `scribe`.

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::keys;
use super::network::{Network, show_address};
use super::output::{printable, say, tell};
use super::place::Place;
use super::serve::{announce, embed_in_background, host_for};
use super::signals::{interruptible, until_stopped};
use crate::base::cancel::Cancel;
use crate::base::error::{At, Error, Result, refusal, refuse};
use crate::base::token::Token;
use crate::campaign::{Attempt, Campaign, Unread};
use crate::http::{Origins, net};
use crate::model::{EntityId, Kind, Viewer, WorldId};
use crate::play::{Host, Order, Sign};
use crate::{chat_api, llm, web};

const PORT: u16 = 7422;
/// In the save's folder: the page's token, and the key for chat apps.
const KEY_FILES: [&str; 2] = ["play.key", "api.key"];
const PROGRESS: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Play {
    /// A name or an ID. Without it, the page offers all worlds, and a new one
    #[arg(id = "played", value_name = "WORLD")]
    world: Option<String>,
    /// Play as this character, and see what it knows
    #[arg(long = "as", value_name = "CHARACTER")]
    character: Option<String>,
    /// Play in this terminal: each line is a turn, or /undo, /retell or /begin
    #[arg(long)]
    terminal: bool,
    /// Change the page's address and the key. The old ones stop working
    #[arg(long)]
    new_key: bool,
    /// The origin of a chat app that runs in a browser
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    #[command(flatten)]
    network: Network,
}

#[derive(clap::Args)]
pub struct Scribe {
    /// A name or an ID
    #[arg(id = "read", value_name = "WORLD")]
    world: String,
    /// Only say how many requests and tokens it would take
    #[arg(long)]
    dry_run: bool,
}

fn required_host(campaign: &Campaign, llm: &llm::Options) -> Result<Arc<Host>> {
    host_for(campaign, llm)?.ok_or_else(|| {
        refusal!(
            "This needs a language model.",
            hint = "Add --llm-url and --llm-model. For Ollama, that is --llm-url http://localhost:11434/v1 --llm-model NAME. \
                    A service's key goes in RPG_WORLDSTATE_LLM_KEY."
        )
    })
}

impl Play {
    pub fn run(self, place: &Place, llm: &llm::Options) -> Result<()> {
        let campaign = place.campaign()?;
        let host = required_host(&campaign, llm)?;
        announce(place);
        place.open(&campaign)?;
        let _background = embed_in_background(&campaign)?;
        let world = self.world(&campaign)?;
        let find = |(world, name): (WorldId, &String)| {
            campaign.read(world, &Viewer::GameMaster, |reader| {
                // A refusal's suggestions are read by a player.
                reader.find(name, &[Kind::Character]).or_else(|_| reader.as_player().find(name, &[Kind::Character]))
            })
        };
        let character = world.zip(self.character.as_ref()).map(find).transpose().of("--as")?.map(|own| own.id);
        let played = match world.filter(|_| self.terminal) {
            Some(world) => in_terminal(&host, world, character).inspect(|()| host.close(llm.timeout())),
            None => {
                self.serve(place, &world.map_or(campaign.clone(), |world| campaign.only_for(world)), &host, character)
            }
        };
        host.close(Duration::ZERO);
        campaign.secure();
        played
    }

    /// `None` if the page is to offer them all.
    fn world(&self, campaign: &Campaign) -> Result<Option<WorldId>> {
        match &self.world {
            Some(name) => campaign.find_world(name).map(Some),
            None if !self.terminal && self.character.is_none() => Ok(None),
            None => match campaign.each_world(&Viewer::Players, |reader| Ok(reader.world_id()))?[..] {
                [only] => Ok(Some(only)),
                _ => refuse!(
                    "--terminal and --as need a world.",
                    hint =
                        "`rpg-worldstate worlds` lists them, and the page of `rpg-worldstate play` starts a new one."
                ),
            },
        }
    }

    fn serve(&self, place: &Place, campaign: &Campaign, host: &Arc<Host>, character: Option<EntityId>) -> Result<()> {
        if self.new_key {
            KEY_FILES.iter().try_for_each(|file| keys::forget(&place.directory, file))?;
        }
        let [token, key] = KEY_FILES.map(|file| keys::kept(&place.directory, file));
        let origins = Origins::new(&self.allow_origin, None)?;
        until_stopped(tokio::runtime::Builder::new_multi_thread(), &Cancel::default(), |stop| async {
            let (listener, address) = self.network.listen(PORT).await?;
            let edition = web::Edition::Play { token, character };
            let site = web::Site::new(campaign.clone(), edition, address, self.network.host_names())
                .with_host(Some(host.clone()));
            show_address(&site)?;
            say(format_args!("API: http://{}{}\nKey: {key}", net::reachable(address), chat_api::ROUTE))?;
            tell("Open the first address to play. The API and its key are for a chat app. Ctrl+C stops.");
            let api = chat_api::Api {
                host: host.clone(),
                campaign: campaign.for_players(),
                key: Token::new(&key),
                character,
            };
            let router = origins.around(chat_api::router(api)).fallback_service(web::router(site));
            let stop = async {
                stop.await;
                tokio::task::block_in_place(|| host.close(Duration::ZERO));
            };
            net::serve(listener, None, router, stop).await;
            Ok(())
        })
    }
}

/// A turn that fails is reported, and the next line is read.
fn in_terminal(host: &Arc<Host>, world: WorldId, character: Option<EntityId>) -> Result<()> {
    let mut show = |sign: Sign| {
        let text = match sign {
            Sign::Ruled(rolls) => rolls.iter().map(|roll| format!("[{}]\n", roll.in_short())).collect(),
            Sign::Told(piece) => piece.to_owned(),
        };
        let mut out = std::io::stdout();
        // A reader that has had enough is no failure.
        let _ = out.write_all(printable(text).as_bytes()).and_then(|()| out.flush());
    };
    for line in std::io::stdin().lines() {
        let line = line.map_err(|cause| Error::io("read a line", cause))?;
        let mut play = |order: Order| host.play(world, order, &host.new_cancel(), &mut show).and_then(|_| say("\n"));
        let played = match line.trim().trim_start_matches('\u{feff}') {
            "" => continue,
            "/undo" => host.undo(world).and_then(|()| say("The last turn is undone.\n")),
            "/retell" => play(Order::retelling()),
            "/begin" => play(Order::default()),
            text => play(Order::of(vec![Attempt { character, text: text.into() }])),
        };
        if let Err(error) = played {
            tell(format_args!("\nNothing was changed. {error}"));
        }
    }
    Ok(())
}

impl Scribe {
    pub fn run(self, campaign: &Campaign, llm: &llm::Options) -> Result<()> {
        let host = required_host(campaign, llm)?;
        let world = campaign.find_world(&self.world)?;
        let (messages, requests, tokens) = host.backlog(world)?;
        if self.dry_run {
            return say(format_args!(
                "{messages} messages are unread. They take {requests} requests, with up to {tokens} tokens sent in all. A record that \
                 is refused takes one more request, and so does the recap of every 30 events."
            ));
        }
        let read = interruptible(move |cancel| {
            let mut read = 0;
            let mut last_told = Instant::now();
            loop {
                match host.scribe_step(world, &[Unread::ImportedChat, Unread::Play], &cancel) {
                    Ok(Some(more)) => read += more,
                    Ok(None) => return Ok(read),
                    Err(error) => {
                        tell(format_args!(
                            "Stopped after {read} of {messages} messages. The same command goes on from there."
                        ));
                        return Err(error);
                    }
                }
                if last_told.elapsed() >= PROGRESS {
                    tell(format_args!("Read {read} of {messages} messages."));
                    last_told = Instant::now();
                }
            }
        })?;
        campaign.secure();
        say(format_args!("Read {read} messages. Nothing is unread."))
    }
}
