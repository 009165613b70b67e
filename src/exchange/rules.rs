//! What the user's flags say about each file.

use std::cell::Cell;

use globset::{GlobBuilder, GlobMatcher};
use unicode_normalization::UnicodeNormalization;

use super::words::Labels;
use crate::base::error::{Result, refusal};
use crate::model::{Flags, Kind};

struct Glob {
    written: String,
    matcher: GlobMatcher,
    has_matched: Cell<bool>,
}

impl Glob {
    fn new(flag: &str, written: &str) -> Result<Self> {
        let pattern = comparable(&written.replace('\\', "/"));
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        let built = GlobBuilder::new(pattern).build();
        let glob = built.map_err(|cause| refusal!("{flag} {written}: {}.", cause.kind()))?;
        Ok(Self { written: written.into(), matcher: glob.compile_matcher(), has_matched: false.into() })
    }

    fn matches(&self, candidates: &[String]) -> bool {
        // A name with brackets is also meant as it is.
        let literal = comparable(&self.written);
        let is_match = candidates.iter().any(|path| self.matcher.is_match(path) || *path == literal);
        self.has_matched.set(self.has_matched.get() || is_match);
        is_match
    }

    /// With a slash in front, it is a path from the root.
    fn starts(&self, start: &str, path: &str) -> bool {
        let path = comparable(path);
        let ends = [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at)).chain([path.len()]);
        let start = comparable(start.trim_end_matches('/'));
        let is_match = ends.map(|end| &path[..end]).any(|own| own == start || self.matcher.is_match(own));
        self.has_matched.set(self.has_matched.get() || is_match);
        is_match
    }

    /// Of two that match, the one that spells out more wins.
    fn weight(&self) -> usize {
        self.written.chars().filter(|c| c.is_alphanumeric()).count()
    }
}

fn comparable(path: &str) -> String {
    path.nfc().flat_map(char::to_lowercase).collect()
}

pub struct Rules {
    pub flags: Flags,
    pub labels: Labels,
    /// The root's own path, which a glob may start with any part of.
    root: String,
    hide: Vec<Glob>,
    show: Vec<Glob>,
    skip: Vec<Glob>,
    kinds: Vec<(Glob, Kind)>,
}

#[derive(Default)]
pub struct Ruling {
    /// With the flag that says so.
    pub secret: Option<(bool, String)>,
    pub is_skipped: bool,
    pub kind: Option<Kind>,
}

impl Ruling {
    /// A file that a flag names is wanted, whatever it looks like.
    pub fn is_asked_for(&self) -> bool {
        self.kind.is_some()
            || self.secret.as_ref().is_some_and(|(_, flag)| flag.starts_with("--show") && !flag.starts_with("--show /"))
    }
}

impl Rules {
    pub fn new(flags: Flags, root: &str) -> Result<Self> {
        let globs = |flag: &str, list: &[String]| list.iter().map(|glob| Glob::new(flag, glob)).collect::<Result<_>>();
        let kinds = flags.kinds.iter().map(|(glob, kind)| Ok((Glob::new("--kind", glob)?, *kind)));
        Ok(Self {
            labels: Labels::new(&flags.secret_labels),
            root: root.replace('\\', "/"),
            hide: globs("--hide", &flags.hide)?,
            show: globs("--show", &flags.show)?,
            skip: globs("--skip", &flags.skip)?,
            kinds: kinds.collect::<Result<_>>()?,
            flags,
        })
    }

    fn all(&self) -> impl Iterator<Item = &Glob> {
        self.hide.iter().chain(&self.show).chain(&self.skip).chain(self.kinds.iter().map(|(glob, _)| glob))
    }

    pub fn matched(&self) -> impl Iterator<Item = &str> {
        self.all().filter(|glob| glob.has_matched.get()).map(|glob| glob.written.as_str())
    }

    /// A glob matches any run of a path's parts, and so a folder's name matches all that is in it.
    fn candidates(&self, path: &str, part: &str) -> Vec<String> {
        let path = comparable(path);
        let ends: Vec<usize> = path.match_indices('/').map(|(at, _)| at).chain([path.len()]).collect();
        let starts = || std::iter::once(0).chain(path.match_indices('/').map(|(at, _)| at + 1));
        let mut found: Vec<String> = Vec::new();
        for start in starts() {
            found.extend(ends.iter().filter(|&&end| end > start).map(|&end| path[start..end].to_owned()));
            found.extend(path[start..].rsplit_once('.').map(|(stem, _)| stem.to_owned()));
            found.extend((!part.is_empty()).then(|| format!("{}#{}", &path[start..], comparable(part))));
        }
        found
    }

    /// Only a glob that spells out the root's own folders can match by them.
    fn rooted(&self, glob: &Glob, path: &str) -> Vec<String> {
        let first = comparable(
            glob.written.trim_start_matches("./").trim_start_matches('/').split(['/', '\\']).next().unwrap_or_default(),
        );
        let root = comparable(&self.root);
        let starts = std::iter::once(0).chain(root.match_indices('/').map(|(at, _)| at + 1));
        let fitting = starts
            .filter(|&start| root[start..].split('/').next() == Some(&first) && glob.written.contains(['/', '\\']));
        let own = |start: usize| {
            let whole = format!("{}/{}", &root[start..], comparable(path));
            Vec::from_iter(whole.match_indices('/').map(|(at, _)| whole[..at].to_owned()).chain([whole.clone()]))
        };
        fitting.flat_map(own).collect()
    }

    pub fn ruling(&self, path: &str, part: &str) -> Ruling {
        let by_flag = self.flags.secret.then(|| (true, "--secret".to_owned()));
        if self.all().next().is_none() {
            return Ruling { secret: by_flag, ..Ruling::default() };
        }
        let candidates = self.candidates(path, part);
        let applies = |glob: &&Glob| match glob.written.strip_prefix('/') {
            Some(start) => glob.starts(start, path) || glob.matches(&self.rooted(glob, path)),
            None => glob.matches(&candidates) || glob.matches(&self.rooted(glob, path)),
        };
        let (hide, show) = (
            self.hide.iter().filter(applies).max_by_key(|glob| glob.weight()),
            self.show.iter().filter(applies).max_by_key(|glob| glob.weight()),
        );
        let secret = match (hide, show) {
            (Some(hide), show) if show.is_none_or(|show| show.weight() <= hide.weight()) => {
                Some((true, format!("--hide {}", hide.written)))
            }
            (_, Some(show)) => Some((false, format!("--show {}", show.written))),
            _ => by_flag,
        };
        let kind = self.kinds.iter().filter(|(glob, _)| applies(&glob)).max_by_key(|(glob, _)| glob.weight());
        Ruling { secret, is_skipped: self.skip.iter().filter(applies).count() > 0, kind: kind.map(|(_, kind)| *kind) }
    }
}

/// The remembered flags, and then the new ones, which replace those for the same glob.
pub fn combined(mut old: Flags, new: &Flags) -> Flags {
    let is_named = |glob: &String| new.hide.contains(glob) || new.show.contains(glob) || new.skip.contains(glob);
    for (list, more) in [(&mut old.hide, &new.hide), (&mut old.show, &new.show), (&mut old.skip, &new.skip)] {
        list.retain(|glob| !is_named(glob));
        list.extend(more.iter().cloned());
    }
    old.kinds.retain(|(glob, _)| new.kinds.iter().all(|(other, _)| other != glob));
    old.kinds.extend(new.kinds.iter().cloned());
    for (list, more) in [(&mut old.secret_labels, &new.secret_labels), (&mut old.conversations, &new.conversations)] {
        *list = crate::model::text::distinct(list.iter().chain(more));
    }
    Flags { secret: old.secret || new.secret, public: old.public || new.public, ..old }
}
