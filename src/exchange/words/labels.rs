//! Whether a label marks what follows as the game master's. Where that is unclear, more is hidden rather than less.

use super::senses::Sense::{self, Article, Aside, Hidden, Keeper, Master, Of, Prep, Secret, Session};
use super::senses::{Token, spaced, tokens};
use crate::base::pattern::pattern;
use crate::model::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Plain,
    /// It merely has the word: "Hall of Lost Secrets".
    Title,
    /// It may be either: "Secret Garden".
    Likely,
    Mark,
}

impl Verdict {
    pub fn hides(self) -> bool {
        self >= Self::Likely
    }
}

#[derive(Default)]
pub struct Labels {
    /// The user's own marks, as phrases.
    own: Vec<String>,
}

fn any(tokens: &[Token], senses: &[Sense]) -> bool {
    tokens.iter().any(|token| token.senses.has_any(senses))
}

/// It says that and nothing else. The words of `subject` say nothing new: "Bram's secret".
fn is_bare(tokens: &[Token], subject: &[String]) -> bool {
    let fits = |token: &Token| {
        token.senses.is_small()
            || token.senses.has_any(&[Secret, Hidden, Master, Keeper, Aside, Prep])
            || subject.contains(&token.word)
    };
    tokens.iter().all(fits)
        && (any(tokens, &[Secret, Hidden, Master]) || any(tokens, &[Keeper]) && any(tokens, &[Aside, Prep]))
}

/// All of it, or what stands apart in it: "Abbot Rell (GM only)".
fn has_bare_part(label: &str, subject: &[String]) -> bool {
    parts(label).chain([label]).any(|part| is_bare(&tokens(part), subject))
}

fn parts(label: &str) -> impl Iterator<Item = &str> {
    pattern!(r"[()\[\]{}:：（）【】|—–]|\s-+\s|^_").split(label)
}

/// It names the game master as its reader, and does not tell a player of them: "Working with your DM".
fn is_by_master(tokens: &[Token]) -> bool {
    let Some(at) = tokens.iter().position(|token| token.senses.has(Master)) else { return false };
    !any(&tokens[..at], &[Sense::Addressing]) || any(&tokens[at + 1..], &[Aside]) || tokens[at].senses.has(Prep)
}

/// Whether a label has one of `senses`, and says nothing else: "Public information", but not "Public baths".
pub fn marks_for_players(label: &str, senses: &[Sense]) -> bool {
    let all = if label.len() <= 80 { tokens(&spaced(label)) } else { Vec::new() };
    let fits = |token: &Token| {
        token.senses.has_any(senses)
            || token.senses.is_open()
            || (token.senses.is_small() || token.senses.has(Aside)) && token.word != "non"
    };
    any(&all, senses) && all.iter().all(fits)
}

impl Labels {
    pub fn new(own: &[String]) -> Self {
        Self { own: own.iter().map(|label| text::phrase(label)).filter(|phrase| !phrase.is_empty()).collect() }
    }

    /// A quick test that most texts fail.
    pub fn may_be_in(&self, text: &str) -> bool {
        !self.own.is_empty() || super::senses::may_have_mark(text)
    }

    fn has_own(&self, label: &str) -> bool {
        self.own.iter().any(|own| text::has_phrase(&text::phrase(text::prefix(label, 300)), own))
    }

    /// Of a heading, a callout's title or a folder, in a note about `subject`.
    pub fn judge(&self, label: &str, subject: &str) -> Verdict {
        if !self.may_be_in(label) {
            return Verdict::Plain;
        }
        if self.has_own(label) {
            return Verdict::Mark;
        }
        let all = tokens(label);
        if !any(&all, &[Secret, Hidden, Master, Keeper]) {
            return Verdict::Plain;
        }
        let subject: Vec<String> = tokens(subject).into_iter().map(|token| token.word).collect();
        let is_episode = all.first().is_some_and(|first| first.senses.has(Session));
        // "Motives and secrets" heads secrets, and "Lord of fog and secrets" is a name.
        let is_list = !is_episode && !any(&all, &[Of]);
        let listed = || label.split([',', '&', '+', '/']).map(tokens);
        let lists_one = || {
            listed().any(|part| part.split(|token| token.senses.has(Sense::And)).any(|half| is_bare(half, &subject)))
        };
        if has_bare_part(label, &subject) || is_list && lists_one() || is_by_master(&all) {
            return Verdict::Mark;
        }
        if all.windows(2).any(|pair| pair[0].senses.has(Keeper) && pair[1].senses.has(Secret))
            || all.last_chunk::<2>().is_some_and(|[who, what]| who.senses.has(Keeper) && what.senses.has(Aside))
        {
            return Verdict::Likely;
        }
        let words: Vec<&Token> = all.iter().skip_while(|token| token.senses.has(Sense::Filler)).collect();
        let is_secret = |token: Option<&&Token>| token.is_some_and(|token| token.senses.has(Secret));
        let is_named = is_episode || any(&all, &[Of]) || words.first().is_some_and(|first| first.senses.has(Article));
        let has_phrase =
            all.iter().any(|token| token.senses.has(Secret) && token.word.len() > 12 && token.word.is_ascii());
        if has_phrase || !is_named && (is_secret(words.first()) || is_secret(words.last())) {
            Verdict::Likely
        } else if any(&all, &[Secret, Hidden]) {
            Verdict::Title
        } else {
            Verdict::Plain
        }
    }

    /// Of a word that can only be a label: a callout's kind, a comment, a tag, the value of `visibility`.
    pub fn is_marker(&self, word: &str) -> bool {
        let word = &spaced(word);
        if !self.may_be_in(word) {
            return false;
        }
        let all = tokens(word);
        let is_keeper =
            any(&all, &[Keeper]) && all.iter().all(|token| token.senses.has(Keeper) || token.senses.is_small());
        self.has_own(word) || is_bare(&all, &[]) || is_keeper && word.len() > 3
    }

    /// `secret`, `gm_notes`, `secretIdentity`: a key is never a title.
    pub fn is_secret_key(&self, key: &str) -> bool {
        let key = super::senses::spaced(key);
        self.may_be_in(&key) && (self.judge(&key, "").hides() || super::senses::has(&key, Secret))
    }

    /// A folder that holds secrets, or what is not yet played.
    pub fn judge_folder(&self, folder: &str) -> Verdict {
        let folder = &spaced(folder);
        let all = tokens(folder);
        let is_prep = any(&all, &[Prep])
            && all.iter().all(|token| {
                token.senses.is_small()
                    || token.senses.kind().is_some()
                    || token.senses.has_any(&[Prep, Session, Aside])
            });
        if is_prep { Verdict::Mark } else { self.judge(folder, "") }
    }

    /// A note's title is a name unless it is clearly a mark.
    pub fn judge_title(&self, title: &str) -> Verdict {
        let title = &spaced(title);
        let all = tokens(title);
        let is_prep = any(&all, &[Prep]) && any(&all, &[Session])
            || all.last_chunk().is_some_and(|[what, last]| what.senses.has(Sense::Plot) && last.senses.has(Prep));
        if is_prep || self.has_own(title) || has_bare_part(title, &[]) || is_by_master(&all) {
            return Verdict::Mark;
        }
        self.judge(title, "").min(Verdict::Title)
    }

    /// What a title says besides its mark. Empty if it is only a mark.
    pub fn without_mark(&self, title: &str) -> String {
        let named: Vec<&str> = parts(title).filter(|part| !self.judge(part, "").hides()).collect();
        text::one_line(named.join(" ").trim_matches(['*', '_', ' ']))
    }
}

#[test]
fn a_label_is_not_a_title_that_merely_has_the_word() {
    let marks = "Secrets|🔥 **Secrets** and Clues|G.M. notes|Keeper's Notes|For the Referee|Notes du MJ|Notas do Mestre|\
        Заметки мастера|Meisterinformationen|Spielleiterwissen|Note del Master|GM笔记|守秘人信息|KP向け情報|秘匿情報|\
        Future Events (GM Notes)|Motives (secret)|Secret: a plan|Bram's secret|Secrets of Bram|True Nature|Hidden Agenda";
    let others = [
        ("Secret Garden|Dark Family Secret", Verdict::Likely),
        (
            "Orrel, lord of nets, and secrets|Hall of Lost Secrets|Session 3 - Secrets of the Mill|The Secret Garden|Hidden Valley",
            Verdict::Title,
        ),
        (
            "Inn Keeper Name|Keeper|Secretary|Секретарь|Master Smith|Notes|Stables|Dmitri|Working With Your DM",
            Verdict::Plain,
        ),
    ];
    for (labels, verdict) in [(marks, Verdict::Mark)].into_iter().chain(others) {
        for label in labels.split('|') {
            assert_eq!(Labels::default().judge(label, "Bram Tull"), verdict, "{label}");
        }
    }
    assert_eq!(Labels::new(&["Hinter-Zimmer".into()]).judge("Das hinter zimmer", ""), Verdict::Mark);
}
