//! The one HTTP client: with the environment's proxy and the system's certificates, bounded in time, and retrying.

use std::io::Read;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use ureq::tls::{RootCerts, TlsConfig};

use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result};

const CONNECTING: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(50);
const RETRIES: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// When work is given up.
#[derive(Clone, Default)]
pub struct Bounds {
    pub cancel: Cancel,
    pub deadline: Option<Instant>,
}

impl Bounds {
    pub fn check(&self) -> Result<()> {
        self.cancel.check()?;
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Error::Model("The model took too long. Use a quicker one, or raise --llm-timeout.".into()));
        }
        Ok(())
    }

    fn sleep(&self, duration: Duration) -> Result<()> {
        let end = Instant::now() + duration;
        while Instant::now() < end {
            self.check()?;
            std::thread::sleep(POLL);
        }
        Ok(())
    }
}

pub struct Call<'a> {
    pub url: &'a str,
    pub headers: Vec<(&'static str, String)>,
    /// Of JSON. Without one, it is a GET.
    pub body: Option<&'a str>,
    /// How long the other side may say nothing.
    pub stall: Option<Duration>,
}

pub struct Response {
    pub status: u16,
    pub is_stream: bool,
    pub length: Option<u64>,
    pub retry_after: Option<Duration>,
    pub body: Box<dyn Read>,
}

/// Why one try failed.
pub enum Setback {
    /// It may pass, perhaps after so long.
    Passing(Error, Option<Duration>),
    Final(Error),
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

pub fn is_passing(status: u16) -> bool {
    matches!(status, 408 | 409 | 429 | 500..)
}

/// Tries again after a passing setback, a few times and ever later.
pub fn retrying<T>(bounds: &Bounds, mut attempt: impl FnMut() -> Result<T, Setback>) -> Result<T> {
    let mut retries = 0;
    loop {
        let outcome = attempt();
        if outcome.is_err() {
            bounds.check()?;
        }
        match outcome {
            Ok(value) => return Ok(value),
            Err(Setback::Passing(_, wait)) if retries < RETRIES && wait.is_none_or(|wait| wait <= LONGEST_WAIT) => {
                bounds.sleep(wait.unwrap_or(Duration::from_millis(500 << retries)))?;
                retries += 1;
            }
            Err(Setback::Passing(error, _) | Setback::Final(error)) => return Err(error),
        }
    }
}

impl Call<'_> {
    /// `read` gets the response, or why there is none. Passing the bounds closes the connection.
    pub fn make<T>(&self, bounds: &Bounds, read: impl FnOnce(Result<Response, String>) -> T) -> T {
        let agent = self.agent();
        let watched = agent.clone();
        let (running, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    if bounds.check().is_err() {
                        return watched.shutdown();
                    }
                }
            });
            let _running = running;
            read(self.send(&agent).map_err(|cause| cause.to_string()))
        })
    }

    fn agent(&self) -> ureq::Agent {
        #[expect(deprecated, reason = "the post-quantum provider needs a much larger C build")]
        let ciphers = tokio_rustls::rustls::crypto::ring::default_provider().into();
        let tls =
            TlsConfig::builder().unversioned_rustls_crypto_provider(ciphers).root_certs(RootCerts::PlatformVerifier);
        let uri = self.url.parse::<ureq::http::Uri>().unwrap_or_default();
        let is_local = matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
            .user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .timeout_resolve(Some(CONNECTING).filter(|_| !is_local))
            .timeout_connect(Some(CONNECTING))
            .timeout_per_read(self.stall);
        config.build().into()
    }

    fn send(&self, agent: &ureq::Agent) -> Result<Response, ureq::Error> {
        let mut request = ureq::http::Request::builder().uri(self.url);
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let response = match self.body {
            Some(body) => agent.run(request.method("POST").header("content-type", "application/json").body(body)?)?,
            None => agent.run(request.body(())?)?,
        };
        let seconds = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.trim().parse().ok());
        Ok(Response {
            status: response.status().as_u16(),
            is_stream: response.body().mime_type() == Some("text/event-stream"),
            length: response.body().content_length(),
            retry_after: seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
            body: Box::new(response.into_body().into_reader()),
        })
    }
}
