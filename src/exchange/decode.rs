//! Text files as people really save them.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use serde::Deserializer;
use serde_json::Value;
use serde_json::value::RawValue;

use super::fields::{squeezed, text_of};
use super::room;
use crate::base::error::{Result, refusal};
use crate::base::pattern::pattern;

/// With `\n` line ends and no byte order mark. `None` if the bytes are not text.
pub fn text(bytes: Vec<u8>) -> Option<String> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes, true);
    let (text, ..) = detector.guess(None, Utf8Detection::Allow).decode(&bytes);
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\0', '\u{1a}']);
    (!text.contains('\0')).then(|| pattern!(r"\r\n?").replace_all(text, "\n").into())
}

/// JSON that is valid, and not yet read. A whole file as values would take eight times its size.
#[derive(Clone, Copy)]
pub struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str::<&RawValue>(text).map(|raw| Self(raw.get()))
    }

    /// The values that follow one another on a line.
    pub fn each_in(line: &'a str) -> impl Iterator<Item = serde_json::Result<Self>> {
        let mut rest = line;
        std::iter::from_fn(move || {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',' || c == '\u{feff}');
            let next = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>().next()?;
            rest = next.as_ref().map_or("", |raw| &rest[raw.get().len()..]);
            Some(next.map(|raw| Self(raw.get())))
        })
    }

    pub fn is_list(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    /// Empty, unless it is a list.
    pub fn items(self) -> Vec<Self> {
        let items: Vec<&RawValue> = serde_json::from_str(self.0).unwrap_or_default();
        items.into_iter().map(|raw| Self(raw.get())).collect()
    }

    /// Empty, unless it is an object.
    pub fn object(self) -> Object<'a> {
        struct InOrder;
        impl<'de> serde::de::Visitor<'de> for InOrder {
            type Value = Vec<(String, Json<'de>)>;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut entries = Vec::new();
                while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
                    entries.push((json(key.get()).map(|key| text_of(&key)).unwrap_or_default(), Json(value.get())));
                }
                Ok(entries)
            }
        }
        Object(serde_json::Deserializer::from_str(self.0).deserialize_map(InOrder).unwrap_or_default())
    }

    pub fn value(self) -> Result<Value> {
        /// What a value and its place in a list or object take.
        const VALUE_BYTES: usize = 200;
        room::require(self.0.len() + VALUE_BYTES * memchr::memchr3_iter(b',', b'{', b'[', self.0.as_bytes()).count())?;
        json(self.0).map_err(|cause| refusal!("It is not valid JSON: {cause}."))
    }
}

/// An object's keys, with their values not yet read.
#[derive(Default)]
pub struct Object<'a>(pub Vec<(String, Json<'a>)>);

impl<'a> Object<'a> {
    /// The first of the squeezed `keys` that is there, and not null.
    pub fn get(&self, keys: &[&str]) -> Option<Json<'a>> {
        let named = |key: &&str| self.0.iter().find(|(given, value)| value.0 != "null" && squeezed(given) == *key);
        keys.iter().find_map(named).map(|(_, value)| *value)
    }

    pub fn has(&self, keys: &[&str]) -> bool {
        self.get(keys).is_some()
    }

    pub fn text(&self, keys: &[&str]) -> String {
        let plain = self.get(keys).filter(|value| !value.is_list() && !value.is_object());
        plain.and_then(|value| json(value.0).ok()).map(|value| text_of(&value)).unwrap_or_default()
    }

    pub fn object(&self, keys: &[&str]) -> Self {
        self.get(keys).map(Json::object).unwrap_or_default()
    }

    pub fn items(&self, keys: &[&str]) -> Vec<Json<'a>> {
        self.get(keys).map(Json::items).unwrap_or_default()
    }
}

/// JavaScript writes half of an emoji that was cut as a lone surrogate. It reads as U+FFFD.
fn json(text: &str) -> serde_json::Result<serde_json::Value> {
    let escapes = pattern!(r"(?i)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)");
    let repair = |escape: &regex::Captures| escape.get(1).map_or(&escape[0], |_| "\\ufffd").to_owned();
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&escapes.replace_all(text, repair)))
}

#[test]
fn every_encoding_reads_alike() {
    let clean = "Ölmühle – “alt”\nzwei";
    let windows = clean.replace('\n', "\r\n");
    let utf16 = |order: fn(u16) -> [u8; 2], mark: &str| {
        format!("{mark}{windows}").encode_utf16().flat_map(order).collect::<Vec<u8>>()
    };
    let files = [
        format!("\u{feff}{windows}").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        encoding_rs::WINDOWS_1252.encode(&windows).0.into(),
        utf16(u16::to_le_bytes, "\u{feff}"),
        utf16(u16::to_be_bytes, "\u{feff}"),
    ];
    for file in files {
        assert_eq!(text(file.clone()).as_deref(), Some(clean), "{file:?}");
    }
    let russian = "## Секрет\n\nМельник отравил колодец.";
    assert_eq!(text(encoding_rs::WINDOWS_1251.encode(russian).0.into()).as_deref(), Some(russian));
    assert_eq!(text(b"PK\x03\x04\0\0\x08\0abc\xff\xfe\x01".into()), None);
}
