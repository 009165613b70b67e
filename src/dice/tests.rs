use std::collections::BTreeMap;

use super::*;
use crate::base::error::Result;
use crate::model::{Fate, Roll};

fn chance() -> Chance {
    Chance::derived(&[0; 32], "dice", 0)
}

fn roll(notation: &str, chance: &mut Chance) -> Result<Roll> {
    Throw::new(notation, "", None)?.roll(chance)
}

/// Each value with its probability.
type Odds = Vec<(i64, f64)>;

fn even(faces: std::ops::RangeInclusive<i64>) -> Odds {
    faces.clone().map(|face| (face, 1.0 / faces.clone().count() as f64)).collect()
}

fn d(sides: i64) -> Odds {
    even(1..=sides)
}

fn compounding(sides: i64) -> Odds {
    (0..7)
        .flat_map(|bursts| (1..sides).map(move |face| (bursts * sides + face, (sides as f64).powi(-1 - bursts as i32))))
        .collect()
}

/// Goes through every way that the dice can fall. `total` gets them in their order, and ascending.
fn exact(dice: &[Odds], total: impl Fn(&[i64], &[i64]) -> i64) -> BTreeMap<i64, f64> {
    let mut ways = vec![(Vec::new(), 1.0)];
    for die in dice {
        let next = |(faces, odds): (Vec<i64>, f64)| {
            die.iter().map(move |(face, own)| ([&faces[..], &[*face]].concat(), odds * own))
        };
        ways = ways.into_iter().flat_map(next).collect();
    }
    let mut odds = BTreeMap::new();
    for (faces, probability) in ways {
        let mut sorted = faces.clone();
        sorted.sort_unstable();
        *odds.entry(total(&faces, &sorted)).or_default() += probability;
    }
    odds
}

#[test]
fn every_operator_has_its_exact_distribution() {
    const ROLLS: usize = 12_000;
    let times = |count: usize, die: Odds| vec![die; count];
    let sum = |faces: &[i64], _: &[i64]| faces.iter().sum();
    let count = |passes: fn(i64) -> bool| {
        move |faces: &[i64], _: &[i64]| faces.iter().filter(|&&face| passes(face)).count() as i64
    };
    let cases = [
        ("2d6+1d4-3", exact(&[d(6), d(6), d(4)], |faces, _| faces.iter().sum::<i64>() - 3)),
        ("3W6", exact(&times(3, d(6)), sum)),
        ("1К20+-1", exact(&[d(20)], |faces, _| faces[0] - 1)),
        ("D %", exact(&[d(100)], sum)),
        ("4dF", exact(&times(4, even(-1..=1)), sum)),
        ("4d6k3", exact(&times(4, d(6)), |_, sorted| sorted[1..].iter().sum())),
        ("4d6d1", exact(&times(4, d(6)), |_, sorted| sorted[1..].iter().sum())),
        ("4d6dl1", exact(&times(4, d(6)), |_, sorted| sorted[1..].iter().sum())),
        ("2d20kl", exact(&times(2, d(20)), |_, sorted| sorted[0])),
        ("3d6dh1", exact(&times(3, d(6)), |_, sorted| sorted[0] + sorted[1])),
        ("2d6!", exact(&times(2, compounding(6)), sum)),
        ("3d4!!kh2", exact(&times(3, compounding(4)), |_, sorted| sorted[1] + sorted[2])),
        ("2d4!!>=6", exact(&times(2, compounding(4)), count(|face| face >= 6))),
        ("1d6!>=5", exact(&[compounding(6)], |faces, _| faces[0] / 6 + i64::from(faces[0] % 6 == 5))),
        ("4d6r1k3", exact(&times(4, even(2..=6)), |_, sorted| sorted[1..].iter().sum())),
        ("2d8r<3r8", exact(&times(2, even(3..=7)), sum)),
        ("1d6ro<3", exact(&times(2, d(6)), |faces, _| faces[usize::from(faces[0] < 3)])),
        ("4d10>=8", exact(&times(4, d(10)), count(|face| face >= 8))),
        ("4d10>8", exact(&times(4, d(10)), count(|face| face > 8))),
        ("4d6<=2", exact(&times(4, d(6)), count(|face| face <= 2))),
        ("4d6<2", exact(&times(4, d(6)), count(|face| face < 2))),
        ("4d6=3", exact(&times(4, d(6)), count(|face| face == 3))),
        ("(2d6+6)*5", exact(&times(2, d(6)), |faces, _| (faces[0] + faces[1] + 6) * 5)),
        ("1+1d6*10-1d6/2", exact(&times(2, d(6)), |faces, _| 1 + faces[0] * 10 - faces[1] / 2)),
        ("(1d6-4)/2", exact(&[d(6)], |faces, _| [-2, -1, -1, 0, 0, 1][faces[0] as usize - 1])),
        ("1d4/-2", exact(&[d(4)], |faces, _| [-1, -1, -2, -2][faces[0] as usize - 1])),
        ("{1d8!,1d6!}kh", exact(&[compounding(8), compounding(6)], |_, sorted| sorted[1])),
        (
            "{2d4,1d8+1}>5",
            exact(&[d(4), d(4), d(8)], |faces, _| i64::from(faces[0] + faces[1] > 5) + i64::from(faces[2] > 4)),
        ),
        ("{2d6+1d8+1}k2", exact(&[d(6), d(6), d(8)], |_, sorted| sorted[1] + sorted[2] + 1)),
        ("{3d6+2}>=7", exact(&times(3, d(6)), count(|face| face >= 5))),
    ];
    for (notation, odds) in cases {
        let (throw, mut chance, mut seen) =
            (Throw::new(notation, "", None).unwrap(), chance(), BTreeMap::<i64, f64>::new());
        (0..ROLLS).for_each(|_| *seen.entry(throw.roll(&mut chance).unwrap().total.unwrap()).or_default() += 1.0);
        assert!(seen.keys().all(|total| odds.contains_key(total)), "{notation}: {seen:?}");
        for (total, probability) in odds {
            let (expected, seen) = (probability * ROLLS as f64, seen.get(&total).copied().unwrap_or(0.0));
            assert!(
                (seen - expected).abs() < 4.0 * expected.sqrt() + 2.0,
                "{notation} gave {total} {seen} times, not {expected}"
            );
        }
    }
}

#[test]
fn refusals_name_the_cause() {
    let deep = format!("{}1{}", "(".repeat(400), ")".repeat(400));
    let cases = [
        ("2d6 fire", "\"fire\""),
        ("1d0", "d0"),
        ("1d1!", "forever"),
        ("1d1!!", "forever"),
        ("1d6r<7", "rerolled, forever"),
        ("1d3r3r1r2", "rerolled, forever"),
        ("1d6r<6!", "explode forever"),
        ("1d1000000000r>1", "rerolls"),
        ("1d99999999999999999999", "99999999999999999999 is too large"),
        ("600d6+401d4", "1001 dice"),
        ("1000d2!", "explosions"),
        ("1d6 2", "\"2\""),
        ("2d6kh3", "3 of 2 dice"),
        ("{1d6,1d8}k3", "3 of 2 rolls"),
        ("2d6+", "It ends"),
        ("(2d6", "It ends where )"),
        ("4d6kh3kl1", "\"kl1\""),
        ("1d20+5>=15", "against"),
        ("{2d6*2}>=7", "against"),
        ("1d6/(1d1-1)", "division by zero"),
        ("1000000000*1000000000*1000000000", "overflows"),
        (&deep, "nested"),
        ("0d6", "0 dice"),
        ("", "It ends"),
    ];
    for (notation, cause) in cases {
        let message = roll(notation, &mut chance()).expect_err(notation).to_string();
        assert!(message.contains(cause), "{notation}: {message}");
    }
    assert_eq!(roll(&format!("1{}", "*1".repeat(499)), &mut chance()).unwrap().total, Some(1));
}

#[test]
fn a_surprising_reading_names_the_other() {
    let warnings = |notation: &str| Throw::new(notation, "", None).unwrap().warnings().join(" ");
    for (notation, other) in [
        ("d66", "1d6*10+1d6"),
        ("2d6ro<2", "Roll20"),
        ("2d6r<2", "<=2"),
        ("5d6!>4", "Roll20"),
        ("2d6!kh1", "2d6!!kh1"),
        ("2d6>=7", "against"),
        ("1d20+1d6>=5", "against"),
        ("3d6!>6", "against"),
        ("{2d6,1d4+1}>=30", "against"),
    ] {
        assert!(warnings(notation).contains(other), "{notation}");
    }
    for notation in ["5d10>=8", "2d6!!>=7", "{2d6+1}>=7", "3d6>=5+2d8>=5", "{1d8!,1d6!}kh"] {
        assert_eq!(warnings(notation), "");
    }
}

#[test]
fn generated_notation_totals_its_kept_dice() {
    let mut chance = chance();
    for _ in 0..2_000 {
        let [count, sides, constant] = [1..=8, 2..=20, 0..=30].map(|range| chance.between(range));
        let kept = chance.between(1..=count);
        let (modifier, highest) = [("kh", true), ("KL", false)][chance.between(0..=1) as usize];
        let rolled = roll(&format!(" {count} d{sides}{modifier} {kept} -{constant}"), &mut chance).unwrap();
        let mut values: Vec<i64> = rolled.dice.iter().map(|die| die.value).collect();
        values.sort_by_key(|&value| if highest { -value } else { value });
        assert!(values.len() as i64 == count && values.iter().all(|value| (1..=sides).contains(value)));
        assert_eq!(rolled.total.unwrap(), values[..kept as usize].iter().sum::<i64>() - constant);
        assert_eq!(
            rolled.total.unwrap(),
            rolled.dice.iter().filter(|die| die.fate == Fate::Kept).map(|die| die.value).sum::<i64>() - constant
        );
    }
}

#[test]
fn a_stray_character_is_never_skipped() {
    let mut chance = chance();
    for _ in 0..2_000 {
        let mut notation = String::from("4d6!kh3+2dF-1d%>=50+7");
        let stray = ['x', ')', '(', '.', '火', '}'][chance.between(0..=5) as usize];
        notation.insert(chance.between(0..=notation.len() as i64) as usize, stray);
        assert!(roll(&notation, &mut chance).is_err(), "{notation}");
    }
}
