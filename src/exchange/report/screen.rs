//! The report's lines. What a person must check comes first, with the flag that changes it.

use std::collections::{BTreeMap, HashMap};

use super::action::Action;
use super::remarks::{Remark, Report};
use crate::base::pattern::pattern;
use crate::campaign::Contents;
use crate::model::{Doubt, Entity, Kind, Provenance, text};

/// The most lines of each part on the screen.
const DOUBTS: usize = 6;
const FOLDERS: usize = 12;
const SIGNS: usize = 4;
const REMARKS: usize = 8;
const WIDTH: usize = 160;

fn sourced(contents: &Contents) -> impl Iterator<Item = (&Provenance, &Entity)> {
    contents.provenances.iter().filter_map(|provenance| {
        let at = contents.entities.binary_search_by_key(&provenance.outcome.entity()?, |entity| entity.id).ok()?;
        Some((provenance, &contents.entities[at]))
    })
}

fn doubt_line(path: &str, Doubt { is_public, passage, reason }: &Doubt) -> String {
    let (state, flag) =
        if *is_public { ("Public", "--secret-label WORD or --hide") } else { ("Hidden", "reword it, or --show") };
    format!("{state}: {path}: \"{passage}\": {reason} ({flag} \"{path}\")")
}

/// The public ones first, and each reason in turn.
fn doubts(contents: &Contents) -> Vec<(&str, Doubt)> {
    let (mut uses, mut doubts) = (HashMap::<String, usize>::new(), Vec::new());
    for note in contents.doubtful() {
        for doubt in note.doubts {
            let turn = uses.entry(doubt.reason.clone()).and_modify(|turn| *turn += 1).or_default();
            doubts.push(((!doubt.is_public, *turn), (note.provenance.path.as_str(), doubt)));
        }
    }
    doubts.sort_by_key(|(order, _)| *order);
    doubts.into_iter().map(|(_, doubt)| doubt).collect()
}

fn withheld(contents: &Contents) -> usize {
    contents.provenances.iter().filter(|provenance| provenance.withheld.is_some()).count()
}

#[derive(Default, Clone)]
struct Counts {
    kinds: BTreeMap<Kind, usize>,
    secret: usize,
}

impl Counts {
    fn total(&self) -> usize {
        self.kinds.values().sum()
    }

    fn line(&self, folder: &str) -> String {
        let kinds: Vec<String> = self.kinds.iter().map(|(kind, count)| format!("{kind} {count}")).collect();
        let folder = if folder.is_empty() { "(top)" } else { folder };
        format!("  {:>6} {:>6}  {folder}: {}", self.total() - self.secret, self.secret, kinds.join(", "))
    }
}

/// A file with entries counts as their folder.
fn folder_parts(path: &str) -> Vec<&str> {
    let (file, part) = path.split_once('#').map_or((path, None), |(file, part)| (file, Some(part)));
    let mut parts: Vec<&str> = file.split('/').filter(|part| !part.is_empty()).collect();
    if part.is_none() {
        parts.pop();
    }
    parts
}

/// `depth_of` says how many of a path's folders count.
fn by_folder(contents: &Contents, depth_of: impl Fn(&[&str]) -> usize) -> BTreeMap<String, Counts> {
    let mut folders = BTreeMap::<String, Counts>::new();
    for (provenance, entity) in sourced(contents) {
        let parts = folder_parts(&provenance.path);
        let counts = folders.entry(parts[..depth_of(&parts).min(parts.len())].join("/")).or_default();
        *counts.kinds.entry(entity.kind).or_default() += 1;
        counts.secret += usize::from(entity.secret);
    }
    folders
}

/// Opens the most mixed folders, while their lines fit.
fn folder_lines(contents: &Contents) -> Vec<String> {
    let (mut opened, mut tried) = (vec![String::new()], vec![String::new()]);
    let group = |opened: &[String]| {
        by_folder(contents, |parts| {
            (1..=parts.len()).find(|&end| !opened.contains(&parts[..end].join("/"))).unwrap_or(parts.len())
        })
    };
    let mut folders = group(&opened);
    for _ in 0..FOLDERS {
        let mixed = |counts: &Counts| counts.total() - counts.kinds.values().max().unwrap_or(&0);
        let next = folders
            .iter()
            .filter(|(name, counts)| !tried.contains(name) && mixed(counts) > 0)
            .max_by_key(|(_, counts)| mixed(counts));
        let Some((next, _)) = next else { break };
        tried.push(next.clone());
        opened.push(next.clone());
        match group(&opened) {
            finer if finer.len() <= FOLDERS => folders = finer,
            _ => _ = opened.pop(),
        }
    }
    let mut sizes: Vec<usize> = folders.values().map(Counts::total).collect();
    sizes.sort_unstable_by(|a, b| b.cmp(a));
    let shown = folders
        .iter()
        .filter(|(_, counts)| counts.total() >= sizes.get(FOLDERS - 1).copied().unwrap_or(0))
        .take(FOLDERS);
    let mut lines: Vec<String> = shown.map(|(folder, counts)| counts.line(folder)).collect();
    lines.extend((folders.len() > FOLDERS).then(|| format!("  and {} smaller folders", folders.len() - FOLDERS)));
    lines
}

/// The first of each sort, with how many there are of it, in the order in which they came.
fn sorts<'a>(remarks: impl Iterator<Item = &'a Remark>, key: impl Fn(&Remark) -> String) -> Vec<(&'a Remark, usize)> {
    let (mut sorts, mut places) = (Vec::<(&Remark, usize)>::new(), HashMap::new());
    for remark in remarks {
        let at = *places.entry(key(remark)).or_insert(sorts.len());
        sorts.extend((at == sorts.len()).then_some((remark, 0)));
        sorts[at].1 += 1;
    }
    sorts
}

impl Report {
    /// What to check in the world that was read.
    pub fn overview(&self, contents: &Contents) -> Vec<String> {
        let mut lines = Vec::new();
        if let unmarked @ 1.. = withheld(contents) {
            let (all, hidden) =
                (sourced(contents).count(), sourced(contents).filter(|(_, entity)| entity.secret).count());
            lines.push(format!(
                "{hidden} of {all} entities are hidden from players, {} only because nothing marks them for players.",
                unmarked.min(hidden)
            ));
            lines.push(
                "To open those: --show GLOB or the desk for a folder, and --public if these are players' notes.".into(),
            );
        }
        lines.extend(self.warnings.iter().map(|warning| format!("Warning: {warning}")));
        let doubts = doubts(contents);
        if !doubts.is_empty() {
            let public = doubts.iter().filter(|(_, doubt)| doubt.is_public).count();
            lines.push(format!("Check {} doubtful passages, of which {public} are public (--secret-label WORD marks a section, --hide GLOB a note):", doubts.len()));
            let mut seen = std::collections::HashSet::new();
            for (path, doubt) in doubts.iter().filter(|(_, doubt)| seen.insert(&doubt.passage)).take(DOUBTS) {
                let state = if doubt.is_public { "public" } else { "hidden" };
                lines.push(format!("  {state}: {path}: \"{}\": {}", text::clip(&doubt.passage, 70), doubt.reason));
            }
        }
        let folders = folder_lines(contents);
        if !folders.is_empty() {
            lines.push(
                "  public secret  by folder (--hide GLOB, --show GLOB, --kind GLOB=KIND and --skip GLOB overrule)"
                    .into(),
            );
            lines.extend(folders);
        }
        lines
    }

    /// How what was hidden comes into play.
    pub fn way_on(contents: &Contents) -> Option<String> {
        let advice =
            "The game master's model reads all of it, and brings a hidden thing on stage with reveal: [\"self\"].";
        (withheld(contents) > 0).then(|| advice.into())
    }

    /// One line for each sort of remark.
    pub fn summary(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut signs =
            sorts(self.remarks.iter().filter(|remark| remark.action == Action::Secret), |remark| remark.reason.clone());
        signs.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        lines.extend(
            signs.iter().take(SIGNS).map(|(first, count)| {
                format!("Secret {}: {count}, such as {} (--show GLOB)", first.reason, first.source)
            }),
        );

        let general = |remark: &Remark| {
            format!("{}{}", remark.action.label(), pattern!(r#""[^"]*"|\d+|: .*"#).replace_all(&remark.reason, ""))
        };
        let mut others = sorts(self.remarks.iter().filter(|remark| remark.action != Action::Secret), general);
        others.sort_by_key(|(first, _)| first.action.rank());
        for (first, count) in others.iter().take(REMARKS) {
            let more = if *count > 1 { format!(" (and {} more like it)", count - 1) } else { String::new() };
            lines.push(format!(
                "{}: {}: {}{more}",
                first.action.label(),
                first.source,
                text::clip(&first.reason, WIDTH)
            ));
        }
        if lines.len() < self.remarks.len() {
            lines.push(format!(
                "--report FILE has all {} remarks, every doubt, and a line for each entity.",
                self.remarks.len()
            ));
        }
        lines
    }

    /// What the file has before the remarks: every doubt, folder and entity.
    pub fn inventory(contents: &Contents) -> Vec<String> {
        let mut lines: Vec<String> =
            doubts(contents).into_iter().map(|(path, doubt)| doubt_line(path, &doubt)).collect();
        lines.push("\n  public secret  by folder".into());
        lines.extend(by_folder(contents, |parts| parts.len()).iter().map(|(folder, counts)| counts.line(folder)));
        lines.push(String::new());
        for (provenance, entity) in sourced(contents) {
            let state = match (entity.secret, entity.gm_notes.is_empty()) {
                (true, _) => "secret",
                (false, true) => "public",
                (false, false) => "public with gmNotes",
            };
            lines.push(format!("Entity: {}: {} \"{}\", {state}", provenance.path, entity.kind, entity.name));
        }
        lines
    }

    pub fn every_remark(&self) -> impl Iterator<Item = String> {
        self.warnings
            .iter()
            .map(|warning| format!("Warning: {warning}"))
            .chain(self.remarks.iter().map(Remark::to_string))
    }
}
