//! The kinds of text that an argument can be. Each marks its schema, and arguments are read by those marks.

use std::fmt;
use std::ops::Deref;

use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};

/// The keyword under which a schema has its kind. IDs have it too.
pub const MARK: &str = "x-is";
pub const UNSET_WHEN_EMPTY: &str = "x-unset-when-empty";
/// On an argument whose empty value is meant even where a client fills every field.
pub const NEVER_FILLER: &str = "x-never-filler";
/// On the items of a list that may also come as an object of names: the argument that a plain value stands for.
pub const BY_NAME: &str = "x-by-name";

macro_rules! texts {
    ($($(#[$about:meta])* $name:ident is $mark:literal,)*) => {$(
        $(#[$about])*
        #[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[schemars(description = "", extend("x-is" = $mark))]
        pub struct $name(pub String);

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl From<$name> for String {
            fn from(text: $name) -> Self {
                text.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

texts! {
    /// Stands for an entity: `@Name`, `#12`, or in a read a bare name. It may arrive as a number.
    Ref is "ref",
    /// As short as a name. A blank one is not given.
    Name is "name",
    /// A name that replaces another. A blank one is given, to be refused.
    NewName is "new name",
    /// A blank one is given, and erases what was there. A blank `String` is not given.
    Text is "text",
}

/// For every argument that the first release did not have: `""`, `[]`, `false` and an object of
/// only those mean that it is not given. The older ones keep their own rules, by which `[]` clears a list.
pub fn unset_when_empty(schema: &mut Schema) {
    schema.insert(UNSET_WHEN_EMPTY.into(), true.into());
}

pub fn never_filler(schema: &mut Schema) {
    schema.insert(NEVER_FILLER.into(), true.into());
}
