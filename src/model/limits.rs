//! The limits that callers are told about.

/// Characters in a name, alias, tag, relation or ref.
pub const NAME: usize = 300;
/// What leaves room for a number after it.
pub const NUMBERED_NAME: usize = NAME - 10;
/// Characters in a text.
pub const TEXT: usize = 100_000;
/// Changes in a batch.
pub const CHANGES: usize = 1_000;
/// Items in any other list argument.
pub const LIST: usize = 200;
/// Attributes of one entity, and its timers.
pub const ATTRIBUTES: usize = 1_000;
/// Places inside places, or items inside items.
pub const NESTING: usize = 100;
/// Bytes in a protocol message.
pub const MESSAGE_BYTES: usize = 16 << 20;
/// Numbers, strings, lists and objects in one. A batch with every list at its limit has fewer.
pub const MESSAGE_VALUES: usize = 1_500_000;
/// Characters in an answer, unless its first row alone is longer.
pub const ANSWER: usize = 60_000;
