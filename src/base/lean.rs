//! JSON without what is empty.

pub fn is_empty<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares the structs of answers, with keys in camel case unless `in "snake_case"` follows the name. A field after
/// the `;` is left out while it is empty.
macro_rules! lean {
    ($($(#[$about:meta])* $scope:vis struct $name:ident $(in $case:literal)? { $($fields:tt)* })*) => {
        $(lean!(@[$($case)? "camelCase"] $(#[$about])* $scope $name $($fields)*);)*
    };
    (@[$case:literal $($default:literal)?] $(#[$about:meta])* $scope:vis $name:ident
        $($(#[$note:meta])* $field:ident: $kind:ty),*;
        $($(#[$rare_note:meta])* $rare:ident: $rare_kind:ty,)*
    ) => {
        $(#[$about])*
        #[derive(Debug, Default, PartialEq, serde::Serialize)]
        #[serde(rename_all = $case)]
        $scope struct $name {
            $($(#[$note])* pub $field: $kind,)*
            $($(#[$rare_note])* #[serde(skip_serializing_if = "crate::base::lean::is_empty")] pub $rare: $rare_kind,)*
        }
    };
}

pub(crate) use lean;
