//! All that needs the `embeddings` feature.

mod bert;
mod encoder;
mod hub;
mod layers;
mod weights;

pub use self::encoder::{Encoder, Thread};
pub use self::hub::Hub;

pub fn require() -> crate::base::error::Result<()> {
    Ok(())
}
