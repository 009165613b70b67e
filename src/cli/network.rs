//! Where a command's pages are served.

use std::net::SocketAddr;

use tokio::net::TcpListener;

use super::output::{say, tell};
use super::serve::LOOPBACK;
use crate::base::error::Result;
use crate::http::net;
use crate::web::{self, Site};

#[derive(clap::Args)]
pub struct Network {
    /// The port [default: 7420 for view, 7421 with --player, 7422 for play, or a free one if that is taken]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The address to listen on; 0.0.0.0 lets phones in the same network in
    #[arg(long, default_value = LOOPBACK)]
    host: String,
    /// A host name that browsers reach it by, besides localhost and IP addresses
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
}

impl Network {
    /// On the `usual` port, an open page finds a server again that was restarted.
    pub async fn listen(&self, usual: u16) -> Result<(TcpListener, SocketAddr)> {
        match net::listen(&self.host, self.port.unwrap_or(usual)).await {
            Err(_) if self.port.is_none() => net::listen(&self.host, 0).await,
            first => first,
        }
    }

    pub fn host_names(&self) -> Vec<String> {
        self.allow_host.iter().chain([&self.host]).cloned().collect()
    }
}

pub fn show_address(site: &Site) -> Result<()> {
    say(site.url())?;
    if let Some(code) = web::qr::as_text(&site.url()).filter(|_| site.is_on_the_network()) {
        tell(format_args!("{code}\nA phone in the same network can open this."));
    }
    Ok(())
}
