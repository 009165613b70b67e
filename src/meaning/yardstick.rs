//! Telling small talk from a message that asks for something, with any model.
//!
//! Every message has a nearest vector, and models differ in what counts as near. So a message is
//! also compared with samples of small talk, and the line is drawn between examples of both sorts.

use super::quantized::Factor;
use super::terms::Role;
use super::vectors::{TextKey, Vectors};

const SMALL_TALK: &str = include_str!("small_talk.txt");
const IDLE: [&str; 5] = ["I rub my eyes.", "Fine by me", "I keep quiet for now", "Oh, I see!", "We carry on walking."];
const ASKING: [&str; 5] = [
    "Who stole the crown?",
    "I search the crypt for the missing ledger.",
    "What did the blacksmith promise us?",
    "Where is the ship that sank?",
    "I accuse the priest of the murder.",
];

/// The texts whose vectors it needs.
pub fn texts() -> impl Iterator<Item = (&'static str, Role)> {
    let examples = IDLE.into_iter().chain(ASKING).map(|text| (text, Role::Query));
    SMALL_TALK.lines().map(|text| (text, Role::Passage)).chain(examples)
}

/// Apart from the keys of passages, which have other vectors.
pub fn key(text: &str, role: Role) -> TextKey {
    if role == Role::Query { TextKey(!TextKey::of(text).0) } else { TextKey::of(text) }
}

#[derive(Clone, Copy)]
pub struct Measure {
    /// How near the nearest small talk is. A text that is farther says little about the message.
    pub bar: f32,
    pub is_small_talk: bool,
}

/// `None` until its own texts have their vectors.
pub fn measure(message: &[f32], vectors: &Vectors) -> Option<Measure> {
    let samples: Vec<_> =
        SMALL_TALK.lines().map(|text| vectors.get(key(text, Role::Passage))).collect::<Option<_>>()?;
    let nearest = |vector: &[f32]| {
        let factor = Factor::new(vector);
        samples.iter().map(|&sample| factor.dot(sample)).fold(f32::MIN, f32::max)
    };
    let mut sum = 0.0;
    for example in IDLE.into_iter().chain(ASKING) {
        sum += nearest(&Vec::from_iter(vectors.get(key(example, Role::Query))?.values()));
    }
    let bar = nearest(message);
    Some(Measure { bar, is_small_talk: bar > sum / (IDLE.len() + ASKING.len()) as f32 })
}
