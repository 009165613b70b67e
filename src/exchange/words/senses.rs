//! What the words of folders, keys and labels mean. The lists beside this file have a line for each sense, and
//! all languages apply at once. A final `*` stands for an ending of up to two letters; a plural in "s" needs no entry.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::model::{Kind, text};

const LISTS: [&str; 9] = [
    include_str!("en.txt"),
    include_str!("de.txt"),
    include_str!("fr.txt"),
    include_str!("es.txt"),
    include_str!("pt.txt"),
    include_str!("it.txt"),
    include_str!("ru.txt"),
    include_str!("zh.txt"),
    include_str!("ja.txt"),
];
/// The words, or glyphs, of the longest entry.
const LONGEST: usize = 9;
/// A longer text is no label.
const LABEL_CHARACTERS: usize = 200;

macro_rules! senses {
    ($($(#[$doc:meta])* $sense:ident = $name:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Sense { $($(#[$doc])* $sense,)* }
        const SENSES: &[(&str, Sense)] = &[$(($name, Sense::$sense),)*];
    };
}

senses! {
    Secret = "secret",
    /// Marks a secret only with nothing else beside it: "Hidden", but not "Hidden Valley".
    Hidden = "hidden",
    /// Always the game master.
    Master = "master",
    /// The game master in some games, and an innkeeper in others.
    Keeper = "keeper",
    /// What a mark is for: "notes", "only".
    Aside = "aside",
    Filler = "filler",
    Article = "article",
    Of = "of",
    And = "and",
    Session = "session",
    Prep = "prep",
    /// Ends a hidden part, and marks nothing for players.
    Open = "open",
    /// Says that something is for players.
    Shared = "shared",
    /// What anyone sees at first sight, or is read aloud.
    Looks = "looks",
    /// A whole note for players. As a section, it tells what they will get.
    Handout = "handout",
    /// Before the game master's name, it shows that the reader is a player.
    Addressing = "addressing",
    /// Before a place, it says that something is not in it.
    Near = "near",
    /// A heading that a note about anything may have.
    Section = "section",
    Template = "template",
    Boilerplate = "boilerplate",
    Finished = "finished",
    Yes = "yes",
    No = "no",
    Nothing = "nothing",
    Character = "character",
    Item = "item",
    Plot = "plot",
    Location = "location",
    Note = "note",
    /// Holds notes of any kind.
    General = "general",
    NameKey = "name key",
    KindKey = "kind key",
    AliasKey = "alias key",
    TagKey = "tag key",
    StatusKey = "status key",
    RoleKey = "role key",
    TextKey = "text key",
    PlaceKey = "place key",
    /// A place too, but only if there is a note of that name.
    AroundKey = "around key",
    HolderKey = "holder key",
    PublishKey = "publish key",
    UnpublishKey = "unpublish key",
    AudienceKey = "audience key",
    PersonKey = "person key",
    /// Says only how a note looks.
    LookKey = "look key",
    /// Starts a sheet's row of sums.
    Total = "total",
}

#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct Senses(u64);

impl Senses {
    fn of(sense: Sense) -> Self {
        Self(1 << sense as u64)
    }

    pub fn has(self, sense: Sense) -> bool {
        self.0 & Self::of(sense).0 != 0
    }

    pub fn has_any(self, senses: &[Sense]) -> bool {
        senses.iter().any(|&sense| self.has(sense))
    }

    pub fn kind(self) -> Option<Kind> {
        let kinds = [
            (Sense::Note, Kind::Note),
            (Sense::Character, Kind::Character),
            (Sense::Item, Kind::Item),
            (Sense::Plot, Kind::Plot),
            (Sense::Location, Kind::Location),
        ];
        kinds.into_iter().find(|&(sense, _)| self.has(sense)).map(|(_, kind)| kind)
    }

    /// A label that players may read on from.
    pub fn is_open(self) -> bool {
        self.has_any(&[Sense::Open, Sense::Shared, Sense::Looks])
    }

    /// Says nothing by itself.
    pub fn is_small(self) -> bool {
        self.has_any(&[Sense::Filler, Sense::Article, Sense::Of, Sense::And])
    }
}

fn entries() -> impl Iterator<Item = (Sense, &'static str)> {
    let lines = LISTS.iter().flat_map(|list| list.lines()).filter_map(|line| line.split_once(": "));
    lines.flat_map(|(name, words)| {
        let sense = SENSES.iter().find(|(known, _)| *known == name).map(|(_, sense)| *sense);
        words.split(", ").filter_map(move |word| Some((sense?, word)))
    })
}

type Dictionary = HashMap<String, Senses>;

/// By each entry's words, run together.
fn dictionary(of_stems: bool) -> Dictionary {
    let mut known = Dictionary::default();
    for (sense, entry) in entries().filter(|(_, entry)| entry.ends_with('*') == of_stems) {
        known.entry(text::words(entry).concat()).or_default().0 |= Senses::of(sense).0;
    }
    known
}

static KNOWN: LazyLock<Dictionary> = LazyLock::new(|| dictionary(false));
static STEMS: LazyLock<Dictionary> = LazyLock::new(|| dictionary(true));

fn look_up(joined: &str) -> Senses {
    let exact = |key: &str| KNOWN.get(key).map_or(0, |senses| senses.0);
    let mut found = exact(joined) | joined.strip_suffix('s').filter(|stem| stem.len() > 1).map_or(0, exact);
    let ends = std::iter::once(joined.len()).chain(joined.char_indices().rev().take(2).map(|(at, _)| at));
    for end in ends.filter(|&end| end >= 5) {
        found |= STEMS.get(&joined[..end]).map_or(0, |senses| senses.0);
    }
    Senses(found)
}

/// What a whole key or value means, however its words are joined.
pub fn meaning(label: &str) -> Senses {
    if label.len() > LABEL_CHARACTERS { Senses::default() } else { look_up(&text::words(label).concat()) }
}

#[derive(Debug, Clone)]
pub struct Token {
    pub word: String,
    pub senses: Senses,
}

/// A label's words and known phrases. Numbers count as filler.
pub fn tokens(label: &str) -> Vec<Token> {
    let (words, mut tokens, mut at) = (text::words(text::prefix(label, LABEL_CHARACTERS)), Vec::new(), 0);
    while at < words.len() {
        let (mut joined, mut best) = (String::new(), (1, words[at].len(), Senses::default()));
        for (count, word) in (1..).zip(&words[at..]).take(LONGEST) {
            joined.push_str(word);
            // A key's phrase, such as "is secret", would hide the senses of its words.
            let senses = Senses(look_up(&joined).0 & ((1 << Sense::NameKey as u64) - 1));
            if senses != Senses::default() {
                best = (count, joined.len(), senses);
            }
        }
        let (count, length, senses) = best;
        joined.truncate(length);
        if joined.starts_with(|c: char| c.is_ascii_digit()) {
            tokens.push(Token { word: joined, senses: Senses::of(Sense::Filler) });
        } else if senses == Senses::default()
            && let Some(parts) = compound(&joined)
        {
            tokens.extend(parts);
        } else {
            tokens.push(Token { word: joined, senses });
        }
        at += count;
    }
    tokens
}

/// "Meisterinformationen", "dmeyesonly", "sessionprep".
fn compound(word: &str) -> Option<Vec<Token>> {
    let starts = |senses: Senses| {
        senses.has_any(&[Sense::Master, Sense::Keeper, Sense::Secret, Sense::Session]) && !senses.has(Sense::Prep)
    };
    split(word, &starts)
}

/// A first word that `starts` admits, and then only such as go on with a mark.
fn split(word: &str, starts: &dyn Fn(Senses) -> bool) -> Option<Vec<Token>> {
    let goes_on = |senses: Senses| senses.has_any(&[Sense::Aside, Sense::Secret, Sense::Prep]);
    word.char_indices().skip(2).take(16).find_map(|(at, _)| {
        let (head, tail) = word.split_at(at);
        let first =
            Token { word: head.into(), senses: KNOWN.get(head).copied().filter(|&own| starts(own) && tail.len() > 3)? };
        let senses = look_up(tail);
        let others = if goes_on(senses) { vec![Token { word: tail.into(), senses }] } else { split(tail, &goes_on)? };
        Some([vec![first], others].concat())
    })
}

/// False only if none of the text's words and phrases is one that a mark needs.
pub fn may_have_mark(text: &str) -> bool {
    static MARKS: LazyLock<Option<regex::Regex>> = LazyLock::new(|| {
        let needed = [Sense::Secret, Sense::Hidden, Sense::Master, Sense::Keeper];
        let spelled = |(_, entry): (Sense, &str)| {
            let letters: Vec<String> = text::words(entry).concat().chars().map(Into::into).collect();
            let start = if entry.is_ascii() { "(?:^|[^a-z])" } else { "" };
            // Most short ones start no compound, and many a common word.
            let end = if letters.len() <= 3 && entry.is_ascii() && !["gm", "dm", "sl"].contains(&entry) {
                "s?(?:[^a-z]|$)"
            } else {
                ""
            };
            format!("{start}{}{end}", letters.join("[^a-z0-9]*?"))
        };
        let marks: Vec<String> = entries().filter(|(sense, _)| needed.contains(sense)).map(spelled).collect();
        regex::RegexBuilder::new(&marks.join("|")).dfa_size_limit(8 << 20).build().ok()
    });
    MARKS.as_ref().is_none_or(|marks| marks.is_match(&text::fold(text)))
}

pub fn has(label: &str, sense: Sense) -> bool {
    tokens(label).iter().any(|token| token.senses.has(sense))
}

/// `secretIdentity` as two words.
pub fn spaced(key: &str) -> std::borrow::Cow<'_, str> {
    crate::base::pattern::pattern!(r"(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})").replace_all(key, "$1$3 $2$4")
}

pub fn flag(value: &str) -> Option<bool> {
    if ["✓", "✔", "✅", "☑"].contains(&value.trim()) {
        return Some(true);
    }
    let senses = meaning(value.trim().trim_end_matches(".0"));
    senses.has_any(&[Sense::Yes, Sense::No]).then(|| senses.has(Sense::Yes))
}

#[test]
fn every_list_is_well_formed_and_has_the_main_senses() {
    for list in LISTS {
        let names: Vec<&str> = list.lines().map(|line| line.split_once(": ").unwrap().0).collect();
        assert!(names.iter().all(|name| SENSES.iter().any(|(known, _)| known == name)), "{names:?}");
        for needed in ["secret", "character", "item", "plot", "location", "place key", "template", "finished"] {
            assert!(names.contains(&needed), "{needed} in {list:.30}");
        }
    }
    assert!(entries().all(|(_, entry)| text::words(entry).len() <= LONGEST));
}
