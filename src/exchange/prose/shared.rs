//! The parts of a text that are marked for players.

use super::block::Block;
use super::inline::field_of;
use crate::exchange::words::{Sense, marks_for_players};

const ANY: [Sense; 2] = [Sense::Shared, Sense::Looks];

fn level_of(block: &Block) -> Option<usize> {
    match block {
        Block::Heading { level, .. } => Some(*level),
        Block::Hidden(inner) => inner.first().and_then(level_of),
        _ => None,
    }
}

/// How many of `blocks` the one that they start with marks for players.
fn shared_length(blocks: &[Block]) -> usize {
    let following =
        |goes_on: &dyn Fn(&Block) -> bool| 1 + blocks[1..].iter().take_while(|block| goes_on(block)).count();
    let is_quote = |block: &Block| matches!(block, Block::Quote { callout: None, .. });
    match &blocks[0] {
        Block::Heading { level, text, .. } if marks_for_players(text, &[Sense::Shared]) => {
            following(&|block| level_of(block).is_none_or(|deeper| deeper > *level))
        }
        // After the quotation that is read aloud, the text goes on for the game master.
        Block::Heading { text, .. } if marks_for_players(text, &ANY) && blocks.get(1).is_some_and(is_quote) => {
            following(&is_quote)
        }
        Block::Heading { text, .. } if marks_for_players(text, &ANY) => {
            Some(following(&|block| level_of(block).is_none())).filter(|&length| length > 1).unwrap_or(0)
        }
        Block::Quote { callout: Some(callout), .. } => usize::from(
            callout.kind.split('|').chain([callout.title.as_str()]).any(|label| marks_for_players(label, &ANY)),
        ),
        Block::Lines(lines) if matches!(&lines[..], [label] if marks_for_players(label, &ANY)) => {
            let is_text = |block: &Block| level_of(block).is_none();
            following(&is_quote).max(following(&is_text).min(2))
        }
        _ => 0,
    }
}

/// Takes out the sections, callouts and lines that players may read.
pub fn take_shared(blocks: &mut Vec<Block>) -> Vec<Block> {
    let (mut shared, mut length) = (Vec::new(), 0);
    let all = std::mem::take(blocks);
    let lengths: Vec<usize> = (0..all.len()).map(|at| shared_length(&all[at..])).collect();
    for (mut block, own) in all.into_iter().zip(lengths) {
        length = own.max(length);
        if length > 0 {
            length -= 1;
            shared.push(block);
            continue;
        }
        let lead = if let Block::Item { blocks, .. } = &mut block { blocks.first_mut() } else { Some(&mut block) };
        if let Some(Block::Lines(lines)) = lead {
            let is_shared = |line: &mut String| {
                field_of(line).is_some_and(|field| !field.value.is_empty() && marks_for_players(&field.key, &ANY))
            };
            let taken: Vec<String> = lines.extract_if(.., is_shared).collect();
            shared.extend((!taken.is_empty()).then_some(Block::Lines(taken)));
        }
        blocks.push(block);
    }
    shared
}

/// Where one section is said to be for players, the others are not. What leads up to it stays.
pub fn hide_other_sections(blocks: &mut Vec<Block>) {
    let says_so =
        |block: &Block| matches!(block, Block::Heading { text, .. } if marks_for_players(text, &[Sense::Shared]));
    if !blocks.iter().any(says_so) {
        return;
    }
    let mut rest = std::mem::take(blocks);
    while let Some(first) = rest.first() {
        let (shared, level) = (shared_length(&rest), level_of(first));
        let is_inside = |block: &&Block| level.is_some() && level_of(block).is_none_or(|own| Some(own) > level);
        let section = 1 + rest[1..].iter().take_while(is_inside).count();
        if shared > 0 || level.is_none() || rest[..section].iter().any(says_so) {
            blocks.extend(rest.drain(..shared.max(1)));
        } else {
            blocks.push(Block::Hidden(rest.drain(..section).collect()));
        }
    }
}
