//! Starting the MCP server.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::embeddings;
use super::folders::with_home;
use super::models::models_in_use;
use super::place::Place;
use super::signals::until_stopped;
use crate::base::cancel::Cancel;
use crate::base::error::{At, Error, Result, refusal, refuse};
use crate::base::token::Token;
use crate::campaign::Campaign;
use crate::http::{Doors, Origins, PublicUrl, ROUTE, net, oauth};
use crate::llm;
use crate::mcp::{Context, Listing, http, stdio};
use crate::play::Host;
use crate::play::adventure::Settings;
use crate::web::{self, CODEX, Edition, Site};

pub const LOOPBACK: &str = "127.0.0.1";
const SAFE_TOKEN_BYTES: usize = 16;
/// For its last record, once the client has gone.
const SCRIBE_PATIENCE: Duration = Duration::from_secs(5);

/// Each is a string here, because a variable that is blank counts as unset.
#[derive(clap::Args)]
#[command(next_help_heading = "HTTP")]
pub struct Options {
    /// stdio, http or https [default: stdio]
    #[arg(long, env = "RPG_WORLDSTATE_TRANSPORT")]
    transport: Option<String>,
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long, env = "RPG_WORLDSTATE_HOST")]
    host: Option<String>,
    /// The port; 0 picks a free one [default: 3000]
    #[arg(long, env = "RPG_WORLDSTATE_PORT")]
    port: Option<String>,
    /// The game master's bearer token; required
    #[arg(long, env = "RPG_WORLDSTATE_TOKEN", hide_env_values = true, allow_hyphen_values = true)]
    token: Option<String>,
    /// A bearer token for players
    #[arg(
        long,
        env = "RPG_WORLDSTATE_PLAYER_TOKEN",
        value_name = "TOKEN",
        hide_env_values = true,
        allow_hyphen_values = true
    )]
    player_token: Option<String>,
    /// The certificate chain for https
    #[arg(long, env = "RPG_WORLDSTATE_TLS_CERT", value_name = "PEM")]
    tls_cert: Option<String>,
    /// Its private key
    #[arg(long, env = "RPG_WORLDSTATE_TLS_KEY", value_name = "PEM")]
    tls_key: Option<String>,
    /// The https address at which Claude or ChatGPT reach this server. Turns on OAuth, and invites' pages
    #[arg(long, env = "RPG_WORLDSTATE_PUBLIC_URL", value_name = "URL")]
    public_url: Option<String>,
    /// A web page's origin that may call the server
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// With --player: serve this world alone
    #[arg(long, value_name = "WORLD", help_heading = "Options")]
    pub world: Option<String>,
    /// all, or lean: eight tools with their everyday arguments, for small models [default: all]
    #[arg(long, env = "RPG_WORLDSTATE_TOOLS", value_name = "LIST", help_heading = "Options")]
    tools: Option<String>,
    #[command(flatten)]
    settings: Settings,
}

fn given(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

fn required<'a>(setting: &'a Option<String>, variable: &str, transport: &str) -> Result<&'a str> {
    let flag = variable.to_lowercase().replace('_', "-");
    given(setting).ok_or_else(|| refusal!("The {transport} transport needs RPG_WORLDSTATE_{variable} (or --{flag})."))
}

impl Options {
    fn context(&self, campaign: Campaign, host: Option<Arc<Host>>) -> Result<Context> {
        let tools = given(&self.tools).unwrap_or("all");
        let listing: Listing = clap::ValueEnum::from_str(tools, true)
            .map_err(|_| refusal!("RPG_WORLDSTATE_TOOLS (--tools) must be all or lean, not \"{tools}\"."))?;
        Ok(Context { host, ..Context::new(campaign, self.settings.clone(), listing) })
    }

    pub fn run(self, place: &Place, for_players: bool, llm: &llm::Options) -> Result<()> {
        let Settings { grace_period_min: min, grace_period_max: max, .. } = self.settings;
        if min > max {
            refuse!("--grace-period-min ({min}) is above --grace-period-max ({max}).");
        }
        match given(&self.transport).unwrap_or("stdio").to_lowercase().as_str() {
            "stdio" => {
                if given(&self.public_url).is_some() {
                    tracing::warn!("the public URL has no effect without --transport http");
                }
                let opening = Opening::begin(place, place.campaign()?)?;
                let _background = embed_in_background(&opening.campaign)?;
                let campaign = narrowed(opening.campaign.clone(), for_players, self.world.as_deref())?;
                let host = host_for(&opening.campaign, llm)?;
                let context = self.context(campaign, host.clone())?;
                if std::io::stdin().is_terminal() {
                    tracing::info!(
                        "waiting for an MCP client on standard input (Ctrl+C stops). See `rpg-worldstate --help`, or try `rpg-worldstate demo`"
                    );
                }
                until_stopped(tokio::runtime::Builder::new_current_thread(), &opening.cancel, |stop| {
                    stdio::serve(context, stop)
                })?;
                host.inspect(|host| host.close(SCRIBE_PATIENCE));
                opening.finish()
            }
            scheme @ ("http" | "https") => self.serve_http(scheme, place, for_players, llm),
            other => refuse!("RPG_WORLDSTATE_TRANSPORT (--transport) must be stdio, http or https, not \"{other}\"."),
        }
    }

    fn serve_http(&self, scheme: &str, place: &Place, for_players: bool, llm: &llm::Options) -> Result<()> {
        let port = given(&self.port).unwrap_or("3000");
        let port = port
            .parse()
            .map_err(|_| refusal!("RPG_WORLDSTATE_PORT (--port) must be a number up to 65535, not \"{port}\"."))?;
        let (token, player_token) =
            (Token::new(required(&self.token, "TOKEN", scheme)?), given(&self.player_token).map(Token::new));
        if player_token.as_ref() == Some(&token) {
            refuse!(
                "RPG_WORLDSTATE_PLAYER_TOKEN is the same as RPG_WORLDSTATE_TOKEN, so players would see secrets.",
                hint = "Make them differ."
            );
        }
        let pem = |setting: &Option<String>, variable: &str| {
            required(setting, variable, scheme).map(|path| with_home(PathBuf::from(path)))
        };
        let tls = (scheme == "https")
            .then(|| net::tls(&pem(&self.tls_cert, "TLS_CERT")?, &pem(&self.tls_key, "TLS_KEY")?))
            .transpose()?;
        let public_url = given(&self.public_url).map(PublicUrl::parse).transpose();
        let public_url = public_url.of("RPG_WORLDSTATE_PUBLIC_URL (--public-url)")?;
        let origins = Origins::new(&self.allow_origin, public_url.as_ref())?;
        let is_short = |token: &Option<String>| given(token).is_some_and(|token| token.len() < SAFE_TOKEN_BYTES);
        if public_url.is_some() && (is_short(&self.token) || is_short(&self.player_token)) {
            tracing::warn!("a short token can be guessed on a public server: use 32 random characters");
        }

        let opening = Opening::begin(place, place.campaign()?)?;
        let _background = embed_in_background(&opening.campaign)?;
        let campaign = narrowed(opening.campaign.clone(), for_players, self.world.as_deref())?;
        let doors = Arc::new(Doors::new(campaign.clone(), token, player_token, public_url.clone()));
        let host = host_for(&opening.campaign, llm)?;
        let endpoint = http::Endpoint {
            doors: doors.clone(),
            origins: origins.clone(),
            context: self.context(campaign.clone(), host.clone())?,
        };
        until_stopped(tokio::runtime::Builder::new_multi_thread(), &opening.cancel, |stop| async {
            let (listener, address) = net::listen(given(&self.host).unwrap_or(LOOPBACK), port).await?;
            tracing::info!("listening on {scheme}://{address}{}", ROUTE);
            let mut router = http::router(endpoint);
            if let Some(url) = public_url {
                tracing::info!(
                    "hosted clients connect to {}, and an invite opens {}{CODEX}/TOKEN/",
                    url.resource(),
                    url.origin()
                );
                let codex =
                    web::router(Site::new(campaign, Edition::Codex, address, Vec::new()).with_host(host.clone()));
                router = router
                    .merge(oauth::router(doors, url))
                    .route(
                        "/",
                        axum::routing::get(async || {
                            web::bare_page(
                                "This is a game's server. To read or play, open the whole link of your invite.",
                            )
                        }),
                    )
                    .route(&format!("{CODEX}/{{*rest}}"), axum::routing::any_service(codex));
            }
            let router = origins.around(router);
            if tls.is_none() && !address.ip().is_loopback() {
                tracing::warn!("tokens and secrets cross the network unencrypted: use https, or a proxy that does");
            }
            net::serve(listener, tls, router, stop).await;
            Ok(())
        })?;
        host.inspect(|host| host.close(Duration::ZERO));
        opening.finish()
    }
}

/// `None` unless a model is named.
pub fn host_for(campaign: &Campaign, llm: &llm::Options) -> Result<Option<Arc<Host>>> {
    Ok(llm.settings()?.map(|settings| Host::new(campaign.clone(), llm::Endpoint::new(settings), llm.timeout())))
}

pub fn embed_in_background(campaign: &Campaign) -> Result<Option<impl Drop + use<>>> {
    embeddings::install_in_background_if_asked()?;
    Ok(models_in_use()?.map(|_| campaign.embed_in_background()))
}

/// The save being opened beside a server that already answers. That can take an upgrade's time.
struct Opening {
    campaign: Campaign,
    cancel: Cancel,
    outcome: mpsc::Receiver<Result<()>>,
}

impl Opening {
    /// Fails if the save turns out at once to be unusable. After that, each call says so instead.
    fn begin(place: &Place, campaign: Campaign) -> Result<Self> {
        const AT_ONCE: Duration = Duration::from_millis(250);
        announce(place);
        let (cancel, (sender, outcome)) = (Cancel::default(), mpsc::channel());
        let (place, opener) = (place.clone(), campaign.until(cancel.clone()));
        std::thread::spawn(move || sender.send(place.open(&opener)));
        outcome.recv_timeout(AT_ONCE).unwrap_or(Ok(()))?;
        Ok(Self { campaign, cancel, outcome })
    }

    /// Waits for an upgrade that is under way.
    fn finish(self) -> Result<()> {
        match self.outcome.recv() {
            Ok(Err(Error::Cancelled | Error::Busy(_))) | Err(_) => {}
            Ok(outcome) => outcome?,
        }
        self.campaign.secure();
        Ok(())
    }
}

pub fn announce(place: &Place) {
    tracing::info!("rpg-worldstate is using {}", place.directory.display());
}

/// The handle that `--player` and `--world` leave.
pub fn narrowed(campaign: Campaign, for_players: bool, world: Option<&str>) -> Result<Campaign> {
    match world {
        Some(_) if !for_players => refuse!("--world limits what players see, and needs --player."),
        Some(world) => Ok(campaign.only_for(campaign.find_world(world).of("--world")?).for_players()),
        None => Ok(for_audience(campaign, for_players)),
    }
}

pub fn for_audience(campaign: Campaign, for_players: bool) -> Campaign {
    if for_players { campaign.for_players() } else { campaign }
}
