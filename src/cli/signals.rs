//! Stopping cleanly on Ctrl+C and on a request to terminate.

use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result};

type Stop = std::pin::Pin<Box<dyn Future<Output = ()>>>;

/// A signal cancels `cancel`, and ends the future that `serve` is given. Dropping the runtime waits
/// for storage work that has begun, and closes the save cleanly.
pub fn until_stopped<T, F: Future<Output = Result<T>>>(
    mut builder: tokio::runtime::Builder,
    cancel: &Cancel,
    serve: impl FnOnce(Stop) -> F,
) -> Result<T> {
    let failed = |cause: std::io::Error| Error::io("start", cause);
    builder.enable_all().build().map_err(failed)?.block_on(async {
        let (signal, cancel) = (stop_signal().map_err(failed)?, cancel.clone());
        serve(Box::pin(async move {
            signal.await;
            cancel.cancel();
        }))
        .await
    })
}

/// Runs work that a signal cancels instead of killing, so that it can remove its drafts.
pub fn interruptible<T: Send + 'static>(work: impl FnOnce(Cancel) -> Result<T> + Send + 'static) -> Result<T> {
    let cancel = Cancel::default();
    let own = cancel.clone();
    until_stopped(tokio::runtime::Builder::new_current_thread(), &cancel, |stop| async {
        let mut working = std::pin::pin!(crate::base::blocking::survive(move || work(own)));
        tokio::select! {
            done = &mut working => done,
            () = stop => working.await,
        }
    })
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<Stop> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(Box::pin(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }))
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<Stop> {
    Ok(Box::pin(async {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }))
}
