//! Random tokens.

const TOKEN_BYTES: usize = 16;

/// In hexadecimal, so that it fits in a URL and a header as it is.
pub fn new_token() -> String {
    rand::random::<[u8; TOKEN_BYTES]>().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// One that only the holder of `key` can foresee.
pub fn derived_token(key: &[u8; 32], from: &str) -> String {
    blake3::keyed_hash(key, from.as_bytes()).to_hex()[..2 * TOKEN_BYTES].into()
}

pub fn is_token(text: &str) -> bool {
    text.len() == 2 * TOKEN_BYTES && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A secret that is compared in constant time, and cannot be printed.
#[derive(Clone, PartialEq)]
pub struct Token(blake3::Hash);

impl Token {
    pub fn new(secret: &str) -> Self {
        Self(blake3::hash(secret.as_bytes()))
    }

    /// Tells it from another, for as long as it is in use.
    pub fn fingerprint(&self) -> [u8; 32] {
        self.0.into()
    }

    pub fn matches(&self, given: &[u8]) -> bool {
        // blake3 compares hashes in constant time.
        self.0 == blake3::hash(given)
    }
}
