//! Fetching a model's files from Hugging Face. Nothing else in this program opens a connection.

use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};

use crate::base::error::{Error, Result};
use crate::meaning::terms::Download;

const PATIENCE: Duration = Duration::from_secs(60);
/// For the largest file, on a slow line.
const BODY_PATIENCE: Duration = Duration::from_secs(2 * 60 * 60);

pub struct Hub {
    agent: ureq::Agent,
    endpoint: String,
}

impl Hub {
    /// With the environment's proxy, and the system's certificates.
    pub fn new() -> Self {
        let endpoint = std::env::var("HF_ENDPOINT").ok().filter(|given| !given.trim().is_empty());
        let endpoint = endpoint.as_deref().unwrap_or("https://huggingface.co").trim().trim_end_matches('/').into();
        #[expect(deprecated, reason = "the other provider takes minutes to build, and a model is no secret")]
        let ciphers = tokio_rustls::rustls::crypto::ring::default_provider().into();
        let tls =
            TlsConfig::builder().unversioned_rustls_crypto_provider(ciphers).root_certs(RootCerts::PlatformVerifier);
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(PATIENCE))
            .timeout_recv_response(Some(5 * PATIENCE))
            .timeout_recv_body(Some(BODY_PATIENCE));
        Self { agent: config.build().into(), endpoint }
    }

    /// A file and its length, or `None` if the hub has no such file for us.
    pub fn open(&self, model: &str, revision: &str, file: &str) -> Result<Option<Download>> {
        match self.agent.get(format!("{}/{model}/resolve/{revision}/{file}", self.endpoint)).call() {
            Ok(response) => {
                let body = response.into_body();
                let length = body.content_length();
                Ok(Some((Box::new(body.into_reader()), length)))
            }
            Err(ureq::Error::StatusCode(401 | 403 | 404)) => Ok(None),
            Err(cause) => Err(Error::Io(format!(
                "Cannot download {file} from {}: {cause}. Check the network, HTTPS_PROXY and HF_ENDPOINT, or install \
                 from a folder.",
                self.endpoint
            ))),
        }
    }
}
