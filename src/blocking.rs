//! Storage work on behalf of a request.

use crate::error::{Error, Result};

/// A panic becomes an error, so that the caller gets a reply and the server lives on.
pub async fn survive<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let failed = |cause| {
        Err(Error::Internal(format!(
            "Internal error ({cause}). Nothing was stored. `rpg-worldstate check` verifies the save."
        )))
    };
    tokio::task::spawn_blocking(work).await.unwrap_or_else(failed)
}

#[tokio::test]
async fn a_panic_in_a_write_is_an_error_and_the_save_lives_on() {
    use crate::campaign::{Campaign, IfMissing, Target, WorldFields};
    let directory = tempfile::tempdir().unwrap();
    let campaign = Campaign::new(directory.path(), IfMissing::Create, 0);
    campaign.create_world(WorldFields::named("Eel")).unwrap();
    campaign.update_world(1, WorldFields::named("Pike")).unwrap();
    let doomed = campaign.clone();
    let result = survive(move || doomed.rewind(1, Target::Steps(1), None, |_| panic!("boom"))).await;
    assert!(result.is_err_and(|error: Error| error.to_string().contains("boom")));
    assert_eq!(campaign.create_world(WorldFields::named("Eel")).unwrap().value.id, 2);
}
