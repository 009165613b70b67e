//! What every layer uses.

pub mod blocking;
pub mod cancel;
pub mod error;
pub mod lean;
pub mod limiter;
pub mod locked;
pub mod pattern;
pub mod refusal;
pub mod token;
