//! A mark that argument types put on their schemas.

use schemars::Schema;

pub const UNSET_WHEN_EMPTY: &str = "x-unset-when-empty";

/// For every argument that the first release did not have: `""`, `[]`, `false` and an object of
/// only those mean that it is not given. The older ones keep their own rules, by which `[]` clears a list.
pub fn unset_when_empty(schema: &mut Schema) {
    schema.insert(UNSET_WHEN_EMPTY.into(), true.into());
}
