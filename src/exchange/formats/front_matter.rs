//! A note's YAML front matter, also when it is broken.

use serde_json::{Map, Value};

use crate::base::pattern::pattern;
use crate::exchange::fields::{flag, text_of};

pub struct Split<'a> {
    /// An object.
    pub fields: Value,
    pub body: &'a str,
    /// It was not valid YAML, and was read line by line.
    pub is_broken: bool,
}

pub fn split(note: &str) -> Split<'_> {
    let plain = Split { fields: Map::new().into(), body: note, is_broken: false };
    let Some(opening) = pattern!(r"\A\s*(---|\+\+\+)[ \t]*\n").find(note) else { return plain };
    let rest = &note[opening.end()..];
    let first_line = rest.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#')).unwrap_or_default();
    let has_keys = |text: &str| pattern!(r#"(?m)^\s*["']?[\w -]+["']?\s*[:=]"#).is_match(text);
    match pattern!(r"(?m)^[ \t]*(---+|\.\.\.|\+\+\+)[ \t]*$").find(rest) {
        // Without keys, the dashes are rules around ordinary text.
        Some(closing) if has_keys(&rest[..closing.start()]) || rest[..closing.start()].trim().is_empty() => {
            let (source, body) = (&rest[..closing.start()], &rest[closing.end()..]);
            yaml(&with_bare_tags(source)).map_or_else(
                || by_line(source, note.len() - rest.len(), note, Some(body)),
                |fields| Split { fields, body, is_broken: false },
            )
        }
        _ if has_keys(first_line) => by_line(rest, note.len() - rest.len(), note, None),
        _ => plain,
    }
}

pub fn yaml(source: &str) -> Option<Value> {
    // Anchors can multiply a small file.
    let budget = serde_saphyr::budget! { max_recorded_anchor_bytes: 1 << 16, max_aliases: 100 };
    let options = serde_saphyr::options! { budget: budget, strict_booleans: true, leading_zero_numbers_as_strings: true, with_snippet: false };
    match with_wikilinks(serde_saphyr::from_str_with_options(source, options).ok()?) {
        Value::Null => Some(Map::new().into()),
        document => Some(document).filter(Value::is_object),
    }
}

/// To YAML, a tag's `#` starts a comment.
fn with_bare_tags(source: &str) -> std::borrow::Cow<'_, str> {
    let bare = |tags: &regex::Captures| pattern!(r"([\s\[,])#(\w)").replace_all(&tags[0], "$1$2").into_owned();
    pattern!(r"(?mi)^tags?[ \t]*:.*(?:\n[ \t]*-.*)*").replace_all(source, bare)
}

/// YAML reads an unquoted [[wikilink]] as a list in a list.
fn with_wikilinks(value: Value) -> Value {
    match value {
        Value::Array(items) => match &items[..] {
            [Value::Array(parts)] if !parts.iter().any(Value::is_array) => {
                format!("[[{}]]", parts.iter().map(text_of).collect::<Vec<_>>().join(", ")).into()
            }
            _ => items.into_iter().map(with_wikilinks).collect(),
        },
        Value::Object(fields) => fields.into_iter().map(|(key, field)| (key, with_wikilinks(field))).collect(),
        scalar => scalar,
    }
}

/// Reads `key: value` and `- item` lines, so that a typo elsewhere cannot lose `secret: true`.
/// `source` starts at `offset` in `note`. Other text starts the body if the front matter was
/// never closed, or after a blank line, where the closing dashes are really a rule further down.
fn by_line<'a>(source: &str, mut offset: usize, note: &'a str, mut body: Option<&'a str>) -> Split<'a> {
    let unquoted = |text: &str| Value::from(text.trim().trim_matches(['"', '\'']));
    let (mut fields, mut last_key, mut after_blank) = (Map::new(), String::new(), false);
    for line in source.split_inclusive('\n') {
        let trimmed = line.trim();
        if let Some(found) = pattern!(r#"^["']?(\w[\w -]{0,40}?)["']?\s*[:=]\s*(.*)$"#).captures(trimmed) {
            last_key = found[1].into();
            let list = found[2].strip_prefix('[').filter(|list| !list.starts_with('['));
            let value = list.map_or_else(
                || unquoted(&found[2]),
                |list| list.strip_suffix(']').unwrap_or(list).split(',').map(unquoted).collect(),
            );
            // Of a repeated key, a "yes" is the safe one to keep.
            if fields.get(&last_key).and_then(flag) != Some(true) {
                fields.insert(last_key.clone(), value);
            }
        } else if let Some((item, list)) = trimmed.strip_prefix("- ").zip(fields.get_mut(&last_key)) {
            match list {
                Value::Array(items) => items.push(unquoted(item)),
                single => *single = vec![single.take(), unquoted(item)].into(),
            }
        } else if !trimmed.is_empty() && (body.is_none() || after_blank) {
            body = Some(&note[offset..]);
            break;
        }
        after_blank = trimmed.is_empty();
        offset += line.len();
    }
    Split { fields: fields.into(), body: body.unwrap_or_default(), is_broken: true }
}
