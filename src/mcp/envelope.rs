//! What JSON-RPC's envelope may be, which differs between protocol versions.

use rmcp::model::{ErrorCode, ProtocolVersion};
use serde_json::{Value, json};

/// Messages in one batch.
pub const BATCH: usize = 100;
pub const NO_BATCH: &str = "A batch needs protocol 2025-03-26, and from 1 to 100 messages.";

pub fn is_stateless(version: &str) -> bool {
    version >= ProtocolVersion::V_2026_07_28.as_str()
}

/// Later versions dropped them again.
pub fn takes_batch(version: &str, length: usize) -> bool {
    version == ProtocolVersion::V_2025_03_26.as_str() && (1..=BATCH).contains(&length)
}

/// Where the ID is unknown, it is null before protocol 2026-07-28, and left out since.
pub fn failure(id: Value, code: ErrorCode, message: &str, version: &str) -> Value {
    let mut failure = json!({"jsonrpc": "2.0", "error": {"code": code, "message": message}});
    if id.is_string() || id.is_number() {
        failure["id"] = id;
    } else if !is_stateless(version) {
        failure["id"] = Value::Null;
    }
    failure
}
