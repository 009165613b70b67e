//! What changed in a text, and how two changes of one text become one.

use std::ops::Range;

use maud::{Markup, html};
use similar::{Algorithm, DiffTag};

use crate::model::text;

/// Characters around a change, and of it.
const CONTEXT: usize = 40;
const CHANGED: usize = 400;

/// The ranges of `old` that are replaced, each with what replaces it.
fn edits<'a>(old: &[&str], new: &'a [&'a str]) -> Vec<(Range<usize>, &'a [&'a str])> {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(1);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, Some(deadline));
    steps
        .iter()
        .filter(|step| step.tag() != DiffTag::Equal)
        .map(|step| (step.old_range(), &new[step.new_range()]))
        .collect()
}

/// Its words and signs, and the white space between them.
fn tokens(whole: &str) -> Vec<&str> {
    let mut bounds: Vec<usize> = text::pieces(whole).flat_map(|piece| [piece.start, piece.end()]).collect();
    bounds.insert(0, 0);
    bounds.push(whole.len());
    bounds.dedup();
    bounds.windows(2).map(|ends| &whole[ends[0]..ends[1]]).collect()
}

/// Every part that differs, with a few words on either side.
pub fn marked(old: &str, new: &str) -> Markup {
    let (old, new) = (tokens(old), tokens(new));
    let mut changes: Vec<(String, String, String)> = Vec::new();
    let mut done = 0;
    for (range, gained) in edits(&old, &new) {
        let (same, lost, gained) = (old[done..range.start].concat(), old[range.clone()].concat(), gained.concat());
        match changes.last_mut() {
            // A space alone does not part two changes.
            Some((_, last_lost, last_gained)) if same.trim().is_empty() => {
                last_lost.extend([same.as_str(), &lost]);
                last_gained.extend([same, gained]);
            }
            _ => changes.push((same, lost, gained)),
        }
        done = range.end;
    }
    html! {
        @for (at, (same, lost, gained)) in changes.iter().enumerate() {
            (between(same, at > 0))
            @if !lost.is_empty() { del { (text::clip(lost, CHANGED)) } }
            @if !lost.is_empty() && !gained.is_empty() { " → " }
            @if !gained.is_empty() { ins { (text::clip(gained, CHANGED)) } }
        }
        (text::clip(&old[done..].concat(), CONTEXT))
    }
}

/// The end of a text that stayed, and its start if a change comes before it.
fn between(same: &str, follows_a_change: bool) -> String {
    let start = if follows_a_change { text::prefix(same, CONTEXT) } else { "" };
    match same.char_indices().nth_back(CONTEXT) {
        Some((at, _)) if at > start.len() => format!("{start}…{}", &same[at..]),
        _ => same.into(),
    }
}

pub struct Merged {
    pub text: String,
    /// Both changed one paragraph, and the text has both versions of it.
    pub has_clash: bool,
}

/// What `stored` and `typed` each made of `shown`, paragraph by paragraph.
pub fn merge(shown: &str, stored: &str, typed: &str) -> Merged {
    let [shown, stored, typed] =
        [shown, stored, typed].map(|own| Vec::from_iter(own.split('\n').filter(|_| !own.is_empty())));
    let mut all: Vec<_> = [(&stored, 0), (&typed, 1)]
        .into_iter()
        .flat_map(|(side, at)| edits(&shown, side).into_iter().map(move |edit| (at, edit)))
        .collect();
    all.sort_by_key(|(side, (range, _))| (range.start, range.end, *side));
    let (mut lines, mut done, mut has_clash) = (Vec::<&str>::new(), 0, false);
    let mut rest = &all[..];
    while let Some((_, (first, _))) = rest.first() {
        // The edits that overlap, or insert at one place.
        let (mut span, mut count) = (first.clone(), 1);
        while let Some((_, (next, _))) = rest.get(count).filter(|(_, (next, _))| next.start < span.end || *next == span)
        {
            (span.end, count) = (span.end.max(next.end), count + 1);
        }
        let [theirs, own] = [0, 1].map(|side| {
            let (mut version, mut at) = (Vec::<&str>::new(), span.start);
            for (_, (range, gained)) in rest[..count].iter().filter(|(own, _)| *own == side) {
                version.extend(shown[at..range.start].iter().chain(*gained));
                at = range.end;
            }
            version.extend(&shown[at..span.end]);
            version
        });
        lines.extend(&shown[done..span.start]);
        let was = &shown[span.clone()];
        // A form that was sent again holds its own first version.
        let holds_theirs = !theirs.is_empty()
            && own.join("\n").starts_with(&theirs.join("\n"))
            && !was.join("\n").starts_with(&theirs.join("\n"));
        if own == was {
            lines.extend(theirs);
        } else if theirs == was || theirs == own || holds_theirs {
            lines.extend(own);
        } else {
            has_clash |= !span.is_empty() || shown.is_empty();
            lines.extend(theirs.into_iter().chain(own));
        }
        (done, rest) = (span.end, &rest[count..]);
    }
    lines.extend(&shown[done..]);
    Merged { text: lines.join("\n"), has_clash }
}

#[test]
fn every_change_is_marked_and_nothing_else() {
    let long = "The ferry leaves at dusk, and is back by dawn. ".repeat(20);
    let shown = marked(&format!("A red door. {long}Gulls."), &format!("A reed door. {long}Crows.")).into_string();
    assert!(shown.starts_with("A <del>red</del> → <ins>reed</ins> door") && shown.len() < 200, "{shown}");
    assert!(shown.ends_with("dawn. <del>Gulls</del> → <ins>Crows</ins>."), "{shown}");
}

#[test]
fn a_merge_loses_no_paragraph() {
    for (shown, stored, typed, merged, has_clash) in [
        ("a\n\nb", "a\n\nb\n\nc", "a\n\nB", "a\n\nB\n\nc", false),
        ("a", "a\n\nc", "a\n\nd", "a\n\nc\n\nd", false),
        ("a\nb", "b", "a\nb\nc", "b\nc", false),
        ("a", "a b", "a b c", "a b c", false),
        ("a b", "a", "a b c", "a\na b c", true),
        ("a\nb", "a\nx", "a\ny", "a\nx\ny", true),
    ] {
        let own = merge(shown, stored, typed);
        assert_eq!((own.text.as_str(), own.has_clash), (merged, has_clash), "{shown:?}");
    }
}
