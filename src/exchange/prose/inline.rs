//! Fields and tags in running text.

use super::block::Block;
use crate::base::pattern::pattern;
use crate::exchange::words::{self, Labels, Sense};

pub struct Field {
    pub key: String,
    pub value: String,
    /// Written `key:: value`, and taken out of the text. Others only look like a field, and stay.
    pub is_declared: bool,
}

const EMPHASIS: [char; 5] = ['*', '_', ' ', '=', '`'];

/// `**Key:** value`, `Key: value` or `key:: value`.
pub fn field_of(line: &str) -> Option<Field> {
    let (key, value) = line.split_once([':', '：'])?;
    let is_declared = value.starts_with(':');
    let key = key.trim_start_matches(|c: char| !c.is_alphanumeric()).trim_end_matches(EMPHASIS);
    let is_key = !key.is_empty()
        && key.chars().count() <= 50
        && !key.contains(['[', '(', '!', '?', ',', '。'])
        && !key.contains(". ");
    let value = value.trim_start_matches(':').trim_start_matches(['*', '_']).trim();
    (is_key && !value.starts_with("//")).then(|| Field { key: key.into(), value: value.into(), is_declared })
}

/// Whether a field says that its whole subject is not for players.
pub fn hides(key: &str, value: &str, labels: &Labels) -> bool {
    if value.len() > 60 {
        return false;
    }
    let (meaning, flag) = (words::meaning(key), words::flag(value));
    let is_for_master = || labels.is_marker(value) || labels.judge(value, "").hides();
    match flag {
        Some(true) => meaning.has(Sense::UnpublishKey) || labels.is_secret_key(key),
        Some(false) => meaning.has_any(&[Sense::PublishKey, Sense::AudienceKey]),
        None if meaning.has_any(&[Sense::AudienceKey, Sense::PublishKey]) => {
            is_for_master() || words::meaning(value).has_any(&[Sense::Prep, Sense::Nothing])
        }
        None if meaning.has(Sense::KindKey) => labels.judge_folder(value) == words::Verdict::Mark,
        None => {
            meaning.has(Sense::StatusKey)
                && (labels.is_marker(value) && labels.judge(value, "").hides()
                    || words::meaning(value).has(Sense::Prep))
        }
    }
}

/// The fields among the public blocks, in order.
pub fn fields(blocks: &mut [Block], found: &mut Vec<Field>) {
    for block in blocks {
        match block {
            Block::Lines(lines) => lines.retain_mut(|line| {
                let bracketed =
                    pattern!(r"\[([\w -]{1,50})::\s*((?:\[\[[^\]]*\]\]|[^\[\]])*)\]|\(([\w -]{1,50})::\s*([^()]*)\)");
                if line.contains("::") && bracketed.is_match(line) {
                    *line = bracketed
                        .replace_all(line, |inline: &regex::Captures| {
                            let (_, [key, value]) = inline.extract();
                            found.push(Field { key: key.into(), value: value.trim().into(), is_declared: true });
                            value.to_owned()
                        })
                        .into();
                    return true;
                }
                found.extend(field_of(line));
                !line.contains("::") || field_of(line).is_none_or(|field| !field.is_declared)
            }),
            Block::Table(rows) => {
                for row in rows.iter() {
                    if let [key, value] = &row[..] {
                        found.extend(field_of(&format!(
                            "{}: {value}",
                            key.rsplit(':').find(|part| part.contains(char::is_alphabetic)).unwrap_or_default()
                        )));
                    }
                }
            }
            Block::Quote { blocks, .. } | Block::Item { blocks, .. } => fields(blocks, found),
            _ => {}
        }
    }
}

/// The tags in the public blocks, each with whether it stands on a line of tags alone.
pub fn tags(blocks: &[Block], found: &mut Vec<(String, bool)>) {
    let tag = pattern!(r"(?:^|[\s*_(,=~])#(?:\[\[([^\]]+)\]\]|([\p{L}_][\w/-]*))");
    for block in blocks {
        match block {
            Block::Lines(lines) => {
                for line in lines.iter().filter(|line| line.contains('#')) {
                    let line = pattern!(r"\]\([^)]*\)").replace_all(line, "]");
                    let is_alone = !tag.replace_all(&line, "").contains(char::is_alphanumeric);
                    let names =
                        tag.captures_iter(&line).map(|found| found.extract::<1>().1[0].trim_matches('_').to_owned());
                    found.extend(names.map(|name| (name, is_alone)));
                }
            }
            Block::Table(rows) => tags(&[Block::Lines(rows.concat())], found),
            Block::Quote { blocks, .. } | Block::Item { blocks, .. } => tags(blocks, found),
            _ => {}
        }
    }
}
