//! Notations that are often meant otherwise than they are read.

use super::expression::{Explosion, Expression, Pool, Selection, Tally};
use crate::model::{Comparison, Faces};

/// Each says how a part was read, and how to write the other meaning.
pub fn surprises(expression: &Expression) -> Vec<String> {
    let mut found = Vec::new();
    collect(expression, &mut found);
    crate::model::text::distinct(found).into_iter().take(5).collect()
}

fn collect(expression: &Expression, found: &mut Vec<String>) {
    match expression {
        Expression::Constant(_) => {}
        Expression::Dice(pool) => {
            found.extend(pool.tally.target.and_then(|target| out_of_reach(std::slice::from_ref(pool), 0, target)));
            found.extend(misread_dice(pool).into_iter().chain(strict_comparison(pool)));
        }
        Expression::Negative(inner) => collect(inner, found),
        Expression::Product(left, right) | Expression::Quotient(left, right) => {
            [left, right].into_iter().for_each(|side| collect(side, found));
        }
        Expression::Sum(terms) => {
            let (before, counts) = (found.len(), terms.iter().filter_map(count_in).collect::<Vec<_>>());
            terms.iter().for_each(|term| collect(term, found));
            if let Some(target) = counts.first().filter(|_| counts.len() < terms.len()) {
                let reading = format!(
                    "\"{target}\" counts only the dice just before it, and that count is added to the rest. To compare \
                     the whole total, leave it out and give against: \"{target}\"."
                );
                found.insert(before, reading);
            }
        }
        Expression::Group(members, tally) => {
            let can_pass = |target: &Comparison| {
                members.iter().any(|member| span(member).is_none_or(|span| reaches(span, *target)))
            };
            found.extend(
                tally.target.filter(|target| !can_pass(target)).map(|target| never_passes("the group's rolls", target)),
            );
            members.iter().for_each(|member| collect(member, found));
        }
        Expression::Pooled(pools, constant, tally) => {
            found.extend(tally.target.and_then(|target| out_of_reach(pools, *constant, target)));
            found.extend(pools.iter().filter_map(misread_dice));
        }
    }
}

fn count_in(term: &Expression) -> Option<Comparison> {
    match term {
        Expression::Dice(pool) => pool.tally.target,
        Expression::Negative(inner) => count_in(inner),
        _ => None,
    }
}

/// `bonus` is added to each die.
fn out_of_reach(pools: &[Pool], bonus: i64, target: Comparison) -> Option<String> {
    let can_pass = |pool: &Pool| {
        let (lowest, highest) = pool.faces.range().into_inner();
        let highest = if pool.explosion == Some(Explosion::AddsToItself) { i64::MAX } else { highest + bonus };
        reaches((lowest + bonus, highest), target)
    };
    (!pools.iter().any(can_pass)).then(|| never_passes("single dice", target))
}

fn reaches((lowest, highest): (i64, i64), target: Comparison) -> bool {
    lowest.max(*target.passing().start()) <= highest.min(*target.passing().end())
}

fn never_passes(what: &str, target: Comparison) -> String {
    format!(
        "\"{target}\" counts {what}, and none can pass it, so the count is always 0. To compare the total, leave it out \
         and give against: \"{target}\"."
    )
}

/// The lowest and highest total of a plain sum.
fn span(expression: &Expression) -> Option<(i64, i64)> {
    match expression {
        Expression::Constant(number) => Some((*number, *number)),
        Expression::Dice(pool) if pool.explosion.is_none() && pool.tally == Tally::default() => {
            let (count, (lowest, highest)) = (pool.count as i64, pool.faces.range().into_inner());
            Some((count * lowest, count * highest))
        }
        Expression::Negative(inner) => span(inner).map(|(lowest, highest)| (-highest, -lowest)),
        Expression::Sum(terms) => terms
            .iter()
            .try_fold((0, 0), |(lowest, highest), term| span(term).map(|own| (lowest + own.0, highest + own.1))),
        _ => None,
    }
}

fn misread_dice(pool: &Pool) -> Option<String> {
    let (count, faces) = (pool.count, pool.faces);
    match (faces, pool.explosion, pool.tally.selection) {
        (Faces::Numbered(66), ..) => {
            Some("d66 was one die with 66 sides. For tens and units, write 1d6*10+1d6.".into())
        }
        (Faces::Numbered(666), ..) => {
            Some("d666 was one die with 666 sides. For three digits, write 1d6*100+1d6*10+1d6.".into())
        }
        (_, Some(Explosion::AddsADie), Some(Selection::KeepHighest(kept))) => Some(format!(
            "With !, an explosion is a die of its own, and may be dropped. To add it to its die before keeping, write \
             {count}{faces}!!kh{kept}."
        )),
        _ => None,
    }
}

fn strict_comparison(pool: &Pool) -> Option<String> {
    let rerolls = pool.rerolls.iter().map(|reroll| reroll.when);
    rerolls.chain(pool.explosion.and(pool.tally.target)).find_map(|comparison| {
        let (number, including) = match comparison {
            Comparison::Below(number) => (number, Comparison::AtMost(number)),
            Comparison::Above(number) => (number, Comparison::AtLeast(number)),
            _ => return None,
        };
        let counting = if pool.tally.target == Some(comparison) { " It counts dice, and only the highest face explodes." } else { "" };
        Some(format!("\"{comparison}\" leaves out {number}, where Roll20 would include it. For that, write \"{including}\".{counting}"))
    })
}
