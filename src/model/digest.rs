//! A short hash of a value.

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest([u8; 6]);

impl Digest {
    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        let mut hasher = blake3::Hasher::new();
        // A hasher takes any bytes, and our values have no form that JSON lacks.
        let _ = serde_json::to_writer(&mut hasher, value);
        let [a, b, c, d, e, f, ..] = *hasher.finalize().as_bytes();
        Self([a, b, c, d, e, f])
    }
}

impl std::fmt::Display for Digest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}
