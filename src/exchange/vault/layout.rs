//! What writing and reading a vault agree on.

use std::fmt::Write;

use serde_json::Value;

use crate::base::pattern::pattern;
use crate::exchange::document::Document;
use crate::exchange::fields::squeezed;
use crate::model::EntityId;
use crate::model::text::one_line;

pub const PAGES: [&str; 3] = ["World", "Timeline", "Recaps"];
/// A page too, in a world that has a chat.
pub const CHAT: &str = "Chat";
pub const NOTES_TITLE: &str = "GM notes";
pub const PRESENT: &str = "Present: ";

/// So that Obsidian hides no text as a comment.
pub fn escaped(text: &str) -> String {
    pattern!("%{2,}").replace_all(text, |run: &regex::Captures| "\\%".repeat(run[0].len())).replace("<!--", "<\\!--")
}

pub fn unescaped(text: &str) -> String {
    pattern!(r"(\\%){2,}")
        .replace_all(text, |run: &regex::Captures| "%".repeat(run[0].len() / 2))
        .replace("<\\!--", "<!--")
}

pub fn callout(page: &mut String, kind: &str, title: &str, body: &str) {
    let _ = writeln!(page, "\n> [!{kind}] {}", escaped(&one_line(title)));
    escaped(body).split(['\n', '\r']).for_each(|line| _ = writeln!(page, "> {line}"));
}

pub fn callout_pattern() -> &'static regex::Regex {
    pattern!(r"(?m)^> \[!(\w+)\] ?(.*)((?:\n>.*)*)")
}

/// The kind, title and text of each callout.
pub fn callouts(body: &str) -> impl Iterator<Item = (&str, String, String)> {
    callout_pattern().captures_iter(body).map(|found| {
        let (_, [kind, title, quoted]) = found.extract();
        let lines: Vec<&str> =
            quoted.lines().skip(1).map(|line| line.strip_prefix("> ").unwrap_or(&line[1..])).collect();
        (kind, unescaped(title), unescaped(&lines.join("\n")))
    })
}

/// Finds the entity that a wikilink names.
pub type Finder<'a> = &'a dyn Fn(&str) -> Option<EntityId>;

pub fn get<'a>(note: &'a Document, key: &str) -> &'a Value {
    note.fields.iter().find(|(own, _)| squeezed(own) == key).map_or(&Value::Null, |(_, value)| value)
}

pub fn names_in(text: &str) -> impl Iterator<Item = String> {
    pattern!(r"\[\[([^\[\]|#]+)").captures_iter(text).map(|link| link[1].into())
}

/// JSON in a code span, where no reader of Markdown acts on it.
pub fn inert(json: &str) -> String {
    let escape =
        |found: &regex::Captures| found[0].encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect::<String>();
    let in_string = |string: &regex::Captures| {
        pattern!(r"[`<>\[%=\p{Cc}\p{Cf}\p{Zl}\p{Zp}]").replace_all(&string[0], escape).into_owned()
    };
    format!("`{}`", pattern!(r#""(?:[^"\\]|\\.)*""#).replace_all(json, in_string))
}
