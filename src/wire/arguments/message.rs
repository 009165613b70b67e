//! Reading a message's JSON in bounded memory. As a tree, 16 MiB of `[0,0,…` would take a gigabyte.

use std::cell::Cell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value, json};

use crate::model::limits;

/// One more than the longest list allowed, so that a list which was cut is still refused by its name.
const KEPT: usize = limits::CHANGES + 1;

/// Lists and objects lose what comes after their first [`KEPT`] items.
pub fn read(json: &[u8]) -> serde_json::Result<Value> {
    let mut deserializer = serde_json::Deserializer::from_slice(json);
    let value = Bounded(&Cell::new(limits::MESSAGE_VALUES)).deserialize(&mut deserializer)?;
    deserializer.end().map(|()| value)
}

/// Some clients send a call's `arguments` as null, or as a JSON string.
pub fn repair_arguments(message: &mut Value) {
    let Some(arguments) = message.pointer_mut("/params/arguments") else { return };
    if arguments.is_null() || *arguments == "" {
        *arguments = json!({});
    } else if let Some(parsed) = arguments.as_str().and_then(|text| read(text.as_bytes()).ok()) {
        *arguments = parsed;
    }
}

/// Holds how many more values may follow.
#[derive(Clone, Copy)]
struct Bounded<'a>(&'a Cell<usize>);

impl<'de> DeserializeSeed<'de> for Bounded<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        let too_many =
            || D::Error::custom(format_args!("it has more values than the limit of {}", limits::MESSAGE_VALUES));
        self.0.set(self.0.get().checked_sub(1).ok_or_else(too_many)?);
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($kind:ty)),*) => {$(
        fn $method<E>(self, value: $kind) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Bounded<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = source.next_element_seed(self)? {
            items.push(item);
            if items.len() == KEPT {
                return IgnoredAny.visit_seq(source).map(|_| items.into());
            }
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = source.next_key()? {
            fields.insert(key, source.next_value_seed(self)?);
            if fields.len() == KEPT {
                return IgnoredAny.visit_map(source).map(|_| fields.into());
            }
        }
        Ok(fields.into())
    }
}

#[test]
fn long_lists_are_cut_and_too_many_values_refused() {
    let list = |item: &str, count: usize| format!("[{}]", vec![item; count].join(","));
    let plain = r#"{"a": [1, -2, 0.5, "é\n", true, null, {}]}"#;
    assert_eq!(read(plain.as_bytes()).unwrap(), plain.parse::<Value>().unwrap());
    assert_eq!(read(list("0", 5_000).as_bytes()).unwrap(), json!(vec![0; KEPT]));
    let nested = list(&list(&list("0", 1_000), 1_000), 2);
    assert!(read(nested.as_bytes()).unwrap_err().to_string().contains("limit"));
    assert!(read(b"1 2").is_err());
}
