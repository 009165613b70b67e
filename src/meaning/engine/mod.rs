//! All that needs the `embeddings` feature.

mod bert;
mod encoder;

mod layers;
mod weights;

pub use self::encoder::{Encoder, Thread};

pub fn require() -> crate::base::error::Result<()> {
    Ok(())
}
