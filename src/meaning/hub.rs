//! Fetching a model's files from Hugging Face.

use std::io::{self, Read, Write};
use std::time::Duration;

use crate::base::error::{Error, Result, refusal, refuse};
use crate::llm::Bounds;
use crate::llm::net::{Call, Setback, is_passing, retrying};

const STALL: Duration = Duration::from_secs(30);

pub struct Hub {
    endpoint: String,
    token: Option<String>,
    stall: Duration,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|given| given.trim().to_owned()).filter(|given| !given.is_empty())
}

impl Hub {
    /// By the variables that the hub's own client reads.
    pub fn new() -> Result<Self> {
        if variable("HF_HUB_OFFLINE")
            .is_some_and(|flag| ["1", "true", "yes", "on"].contains(&flag.to_lowercase().as_str()))
        {
            refuse!("HF_HUB_OFFLINE is set, so nothing is downloaded.", hint = "Unset it, or install from a folder.");
        }
        let endpoint = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let stall = variable("HF_HUB_DOWNLOAD_TIMEOUT")
            .and_then(|seconds| seconds.parse().ok())
            .map_or(STALL, Duration::from_secs);
        Ok(Self { endpoint: endpoint.trim_end_matches('/').into(), token: variable("HF_TOKEN"), stall })
    }

    /// Writes a file to `out`, and goes on where a broken download stopped. Returns whether the hub has it.
    /// `progress` hears how many of its bytes have come, and its length.
    pub fn fetch(&self, path: &str, out: &mut dyn Write, progress: &mut dyn FnMut(u64, Option<u64>)) -> Result<bool> {
        let mut done = 0;
        loop {
            // A try that got further starts the count of tries anew.
            let attempt = || {
                let before = done;
                match self.go_on(path, &mut done, out, progress) {
                    Err(Setback::Passing(..)) if done > before => Ok(None),
                    outcome => outcome.map(Some),
                }
            };
            if let Some(is_there) = retrying(&Bounds::default(), attempt)? {
                return Ok(is_there);
            }
        }
    }

    fn go_on(
        &self,
        path: &str,
        done: &mut u64,
        out: &mut dyn Write,
        progress: &mut dyn FnMut(u64, Option<u64>),
    ) -> Result<bool, Setback> {
        let url = format!("{}/{path}", self.endpoint);
        let failed = |cause: &str| Error::Io(format!("Cannot download {url}: {cause}."));
        let broken = |cause: String| {
            Setback::Passing(
                failed(&format!("{cause}. Check the network, the proxy and HF_ENDPOINT, or install from a folder")),
                None,
            )
        };
        let mut headers = Vec::from_iter(self.token.as_ref().map(|token| ("authorization", format!("Bearer {token}"))));
        headers.extend((*done > 0).then(|| ("range", format!("bytes={done}-"))));
        Call { url: &url, headers, body: None, stall: Some(self.stall) }.make(&Bounds::default(), |response| {
            let mut response = response.map_err(broken)?;
            let known = match response.status {
                200 => *done,
                206 => 0,
                404 => return Ok(false),
                401 | 403 => {
                    return Err(refusal!("Access to {url} was refused (HTTP {}).", response.status, hint = "The model may not exist, may be private or gated and need a valid HF_TOKEN, or may be blocked by a proxy.").into());
                }
                status if is_passing(status) => return Err(Setback::Passing(failed(&format!("HTTP {status}")), response.retry_after)),
                status => return Err(failed(&format!("HTTP {status}")).into()),
            };
            // A server that knows no ranges starts again.
            io::copy(&mut response.body.by_ref().take(known), &mut io::sink()).map_err(|cause| broken(cause.to_string()))?;
            let length = response.length.map(|length| length + *done - known);
            let mut buffer = vec![0; 1 << 16];
            while let count @ 1.. = response.body.read(&mut buffer).map_err(|cause| broken(cause.to_string()))? {
                out.write_all(&buffer[..count]).map_err(|cause| Error::io("write the model", cause))?;
                *done += count as u64;
                progress(*done, length);
            }
            Ok(true)
        })
    }
}
