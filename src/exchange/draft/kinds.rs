//! What kind of entity a document is about.

use serde_json::{Map, Value};

use crate::base::pattern::pattern;
use crate::exchange::fields::{flag, plain_text, texts_of};
use crate::exchange::prose::Field;
use crate::exchange::words::{self, Sense};
use crate::model::Kind;

pub struct Evidence<'a> {
    pub fields: &'a Map<String, Value>,
    /// What looks like a field in its text.
    pub hints: &'a [Field],
    /// Folders and groups, outermost first.
    pub around: &'a [String],
    pub tags: &'a [String],
    /// The name of the folder that was imported.
    pub root: &'a str,
}

#[derive(Clone, Copy)]
pub struct Named {
    pub kind: Kind,
    /// It says nothing else: "04 NPCs", but not "River Towns".
    pub is_pure: bool,
    /// The kind's word ends it: "Major Deities", but not "Dungeon Vermin".
    pub is_last: bool,
    /// "Lore" holds anything.
    pub is_general: bool,
}

pub fn of_label(label: &str) -> Option<Named> {
    use Sense::*;
    let main = label.split(['(', '（']).find(|part| !part.trim().is_empty())?;
    let tokens = words::tokens(&words::spaced(main));
    let kind_of = |token: &words::Token| token.senses.kind().or(token.senses.has(General).then_some(Kind::Note));
    let is_modifier = |token: &words::Token| {
        token.senses.is_small() || token.senses.has_any(&[Secret, Hidden, Master, Finished, Prep])
    };
    // In "Quests of the City" and "Персонажи и места", the first part decides.
    let head = tokens
        .split(|token| token.senses.has_any(&[Of, And]) && token.word.is_ascii())
        .find(|part| part.iter().any(|token| kind_of(token).is_some()))?;
    let at = head.iter().rposition(|token| kind_of(token).is_some())?;
    Some(Named {
        kind: kind_of(&head[at])?,
        is_pure: tokens.iter().all(|token| kind_of(token).is_some() || is_modifier(token)),
        is_last: head[at + 1..].iter().all(is_modifier),
        is_general: head.iter().all(|token| token.senses.kind().is_none() || token.senses.is_small()),
    })
}

/// "Act II: The Sunken Village" holds anything.
fn is_chapter(label: &str) -> bool {
    matches!(&words::tokens(label)[..], [first, number, _, ..] if first.senses.has(Sense::Session) && pattern!(r"^(?:\d.*|[ivxl]+|one|two|three|four|five)$").is_match(&number.word))
}

/// The innermost folder that names a kind wins. But people are also filed by their town or their adventure.
fn of_folders(around: &[String]) -> Option<Named> {
    let mut best = None::<Named>;
    for named in around.iter().filter(|label| !is_chapter(label)).filter_map(|label| of_label(label)) {
        let is_better = best.is_none_or(|outer| {
            let is_grouping =
                matches!(outer.kind, Kind::Character | Kind::Item) && matches!(named.kind, Kind::Location | Kind::Plot);
            match () {
                () if named.is_general => !outer.is_pure && !outer.is_last,
                () if outer.is_general || !outer.is_pure && !outer.is_last => true,
                () if is_grouping => false,
                () => {
                    named.is_pure
                        || named.is_last
                            && (!outer.is_pure || named.kind == Kind::Character && outer.kind != Kind::Item)
                }
            }
        });
        best = if is_better { Some(named) } else { best };
    }
    best.filter(|named| named.kind != Kind::Plot || named.is_last)
}

pub fn of(evidence: &Evidence) -> Option<Kind> {
    let Evidence { fields, hints, around, tags, root } = *evidence;
    let mut typed: Vec<(&String, &Value)> =
        fields.iter().filter(|(key, _)| words::meaning(key).has(Sense::KindKey)).collect();
    typed
        .sort_by_key(|(key, _)| ["kind", "type"].iter().position(|first| key.eq_ignore_ascii_case(first)).unwrap_or(2));
    let types: Vec<Named> = typed
        .into_iter()
        .flat_map(|(_, value)| texts_of(value))
        .filter_map(|label| of_label(label.split('/').next()?))
        .collect();
    let is_firm = |named: &Named| named.is_pure && !named.is_general;
    let is_stated = fields.iter().any(|(key, value)| {
        key.eq_ignore_ascii_case("kind") && value.as_str().is_some_and(|kind| kind.eq_ignore_ascii_case("note"))
    });
    if let Some(named) = types.iter().find(|named| is_firm(named) || is_stated) {
        return Some(named.kind);
    }
    let folder = of_folders(around);
    let of_tag = |tag: &String| {
        of_label(
            tag.split_once('/')
                .filter(|(key, _)| words::meaning(key).has(Sense::KindKey))
                .map_or(tag, |(_, value)| value),
        )
    };
    let whole_tags = || {
        tags.iter()
            .filter(|tag| {
                !tag.contains('/') || tag.split('/').next().is_some_and(|key| words::meaning(key).has(Sense::KindKey))
            })
            .filter_map(of_tag)
    };
    // A folder of factions inside the places holds their seats, if the notes' own tags say so.
    let tagged = || whole_tags().find(is_firm);
    let confirmed = || {
        whole_tags().filter(is_firm).find(|tag| {
            around.iter().filter_map(|label| of_label(label)).any(|own| own.kind == tag.kind && own.is_pure)
        })
    };
    let by_folder = folder.filter(|named| !named.is_general && named.is_last);
    let agrees = by_folder.is_none_or(|named| whole_tags().any(|tag| tag.kind == named.kind));
    let hinted = || {
        hints
            .iter()
            .filter(|hint| words::meaning(&hint.key).has(Sense::KindKey))
            .filter_map(|hint| of_label(&hint.value))
            .find(is_firm)
    };
    let nested = || tags.iter().flat_map(|tag| tag.split('/')).filter_map(of_label).find(is_firm);
    let named = (if agrees { None } else { confirmed() })
        .or(by_folder.filter(|named| named.is_pure))
        .or_else(tagged)
        .or(by_folder)
        .or_else(|| types.iter().copied().find(|named| named.is_last && !named.is_general))
        .or_else(hinted)
        .or_else(|| of_label(root).filter(is_firm));
    let keys = fields.iter().filter(|(_, value)| !plain_text(value).is_empty()).map(|(key, _)| key);
    let keys = keys.chain(hints.iter().filter(|hint| !hint.value.is_empty()).map(|hint| &hint.key));
    let is_person = keys.filter(|key| words::meaning(key).has(Sense::PersonKey)).count() >= 2;
    let weakly = || nested().or(folder.filter(|named| !named.is_general)).map(|named| named.kind);
    named.map(|named| named.kind).or(is_person.then_some(Kind::Character)).or_else(weakly)
}

/// Of a quest.
pub fn is_finished(evidence: &Evidence) -> bool {
    let says_so = |label: &str| {
        let tokens = words::tokens(label);
        tokens.iter().any(|token| token.senses.has(Sense::Finished))
            && tokens.iter().all(|token| {
                token.senses.has_any(&[Sense::Finished, Sense::Plot, Sense::Filler]) && token.word != "non"
                    || token.word == "status"
            })
    };
    let field_says_so = |key: &str, value: &Value| {
        words::meaning(key).has(Sense::Finished) && flag(value) == Some(true)
            || words::has(key, Sense::Plot) && says_so(&texts_of(value).concat())
            || words::meaning(key).has(Sense::StatusKey) && texts_of(value).iter().any(|status| says_so(status))
    };
    evidence.fields.iter().any(|(key, value)| field_says_so(key, value))
        || evidence.hints.iter().any(|hint| words::meaning(&hint.key).has(Sense::StatusKey) && says_so(&hint.value))
        || evidence.tags.iter().chain(evidence.around).any(|label| says_so(label))
}

#[test]
fn the_folder_that_names_a_kind_wins() {
    let cases = [
        ("Characters/River Towns", Kind::Character),
        ("NPCs/Cities/Port", Kind::Character),
        ("Bestiary/Adventures", Kind::Character),
        ("Monsters/Dungeon Vermin", Kind::Character),
        ("Locations/Port/Important NPCs", Kind::Character),
        ("08 Points of Interest", Kind::Location),
        ("Lore/Luoghi", Kind::Location),
        ("Locations/Dragon Quest/Notes", Kind::Location),
        ("Party/Player Characters/Journals", Kind::Note),
        ("世界/主要人物", Kind::Character),
        ("Мир/Города", Kind::Location),
    ];
    for (path, kind) in cases {
        assert_eq!(
            of_folders(&Vec::from_iter(path.split('/').map(Into::into))).map(|named| named.kind),
            Some(kind),
            "{path}"
        );
    }
}

#[test]
fn a_stated_type_wins_over_its_folder_whatever_game_it_is_of() {
    let around = ["Bestiary".to_owned()];
    for (stated, kind) in [("pf2eHazard", Kind::Note), ("dnd5e-weapon", Kind::Item), ("pf2eMonster", Kind::Character)] {
        let fields = Map::from_iter([("noteType".to_owned(), stated.into())]);
        let evidence = Evidence { fields: &fields, hints: &[], around: &around, tags: &[], root: "" };
        assert_eq!(of(&evidence), Some(kind), "{stated}");
    }
}
