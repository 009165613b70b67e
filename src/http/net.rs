//! Serving HTTP and HTTPS: connections, their limits, and stopping cleanly.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::extract::Request;
use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::base::error::{Error, Result, refusal};

/// For a handshake or a request's headers, and so also for an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// Connections that have not shown a token. One more closes the oldest, so they cannot use up
/// the process's descriptors (256 by default on macOS).
const STRANGERS: usize = 128;
/// For the calls in flight when the server is stopped.
const GRACE: Duration = Duration::from_secs(30);
/// For a client to finish sending a body that was refused unread.
const LINGER: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
struct Trusted(Arc<AtomicBool>);

/// Marks a request's connection as one that strangers must not displace.
pub fn trust(request: &Request) {
    if let Some(Trusted(flag)) = request.extensions().get() {
        flag.store(true, Ordering::Relaxed);
    }
}

pub fn tls(certificate: &Path, key: &Path) -> Result<TlsAcceptor> {
    let unreadable = |setting: &str, path: &Path, cause: &dyn std::fmt::Display| {
        refusal!("{setting}: {} is not a usable PEM file: {cause}.", path.display())
    };
    let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let chain = chain.map_err(|cause| unreadable("RPG_WORLDSTATE_TLS_CERT", certificate, &cause))?;
    let key = PrivateKeyDer::from_pem_file(key).map_err(|cause| unreadable("RPG_WORLDSTATE_TLS_KEY", key, &cause))?;
    #[allow(deprecated, reason = "the post-quantum provider needs a much larger C build")]
    let builder =
        ServerConfig::builder_with_provider(Arc::new(ring::default_provider())).with_safe_default_protocol_versions();
    let config = builder.and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
    let config = config.map_err(|cause| {
        refusal!("RPG_WORLDSTATE_TLS_CERT and RPG_WORLDSTATE_TLS_KEY are not a certificate and its key: {cause}.")
    })?;
    Ok(TlsAcceptor::from(Arc::new(config)))
}

pub async fn listen(host: &str, port: u16) -> Result<(TcpListener, SocketAddr)> {
    let failed = |cause: std::io::Error| {
        Error::Io(format!("Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."))
    };
    let listener = TcpListener::bind((host.trim_matches(['[', ']']), port)).await.map_err(failed)?;
    let address = listener.local_addr().map_err(failed)?;
    Ok((listener, address))
}

/// The address at which other machines reach a listener. For one on all interfaces, that of the home network.
pub fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        let interfaces =
            if_addrs::get_if_addrs().unwrap_or_default().into_iter().filter(if_addrs::Interface::is_oper_up);
        let own = interfaces.filter_map(|interface| match interface.ip() {
            IpAddr::V4(own) if !own.is_loopback() && !own.is_link_local() => Some(own),
            _ => None,
        });
        // Containers and virtual machines mostly take theirs from 172.16.0.0/12.
        let best = own.min_by_key(|own| [192, 10].iter().position(|first| *first == own.octets()[0]).unwrap_or(2));
        address.set_ip(best.unwrap_or(Ipv4Addr::LOCALHOST).into());
    }
    address
}

/// Serves until `stop`, then finishes the calls in flight.
pub async fn serve(listener: TcpListener, tls: Option<TlsAcceptor>, router: Router, stop: impl Future<Output = ()>) {
    let shutdown = watch::Sender::new(());
    let mut stop = std::pin::pin!(stop);
    let mut strangers: VecDeque<(Trusted, AbortHandle)> = VecDeque::new();
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut stop => break,
        };
        strangers.retain(|(Trusted(trusted), task)| !task.is_finished() && !trusted.load(Ordering::Relaxed));
        if (accepted.is_err() || strangers.len() >= STRANGERS)
            && let Some((_, oldest)) = strangers.pop_front()
        {
            oldest.abort();
        }
        match accepted {
            Ok((stream, _)) => {
                let trusted = Trusted::default();
                let router = router.clone().layer(Extension(trusted.clone()));
                strangers.push_back((
                    trusted,
                    tokio::spawn(connect(stream, tls.clone(), router, shutdown.subscribe())).abort_handle(),
                ));
                tokio::task::yield_now().await;
            }
            Err(cause) => {
                tracing::warn!("cannot accept a connection: {cause}");
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
    }
    drop(listener);
    strangers
        .iter()
        .filter(|(Trusted(trusted), _)| !trusted.load(Ordering::Relaxed))
        .for_each(|(_, task)| task.abort());
    shutdown.send_replace(());
    let _ = tokio::time::timeout(GRACE, shutdown.closed()).await;
}

async fn connect(stream: TcpStream, tls: Option<TlsAcceptor>, router: Router, shutdown: watch::Receiver<()>) {
    let _ = stream.set_nodelay(true);
    match tls {
        None => converse(stream, router, shutdown).await,
        Some(tls) => {
            if let Ok(Ok(stream)) = tokio::time::timeout(IDLE_TIMEOUT, tls.accept(stream)).await {
                converse(stream, router, shutdown).await;
            }
        }
    }
}

/// A connection's failures are its client's to notice.
async fn converse(mut stream: impl AsyncRead + AsyncWrite + Unpin, router: Router, mut shutdown: watch::Receiver<()>) {
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT).max_buf_size(64 << 10);
    {
        let mut connection =
            std::pin::pin!(builder.serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(router)));
        tokio::select! {
            _ = connection.as_mut() => {}
            _ = shutdown.changed() => {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
        }
    }
    drop(shutdown);
    // Closing with unread input would reset the connection, and take a 413 or 401 with it.
    let _ = tokio::time::timeout(LINGER, async {
        let _ = stream.shutdown().await;
        let mut rest = vec![0; 16 << 10];
        while stream.read(&mut rest).await.is_ok_and(|length| length > 0) {}
    })
    .await;
}
