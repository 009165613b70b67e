//! Finding the note that a link means, as Obsidian does: by its path, by its file's name, then by name or alias.

use std::collections::HashMap;

use super::state::{Draft, place_of};
use crate::campaign::InPlay;
use crate::exchange::document::{is_markdown, without_extension, without_id};
use crate::model::{Digest, EntityId, text};

/// Namesakes beyond these are not told apart.
const NAMESAKES: usize = 200;

#[derive(Default)]
pub struct Targets {
    /// By the last part of a path: each whole path, in lower case.
    files: HashMap<String, Vec<(String, EntityId)>>,
    /// By a name in lower case, and by its letters alone.
    names: HashMap<Digest, EntityId>,
    /// The names of a world's secret entities.
    secret_in_play: std::collections::HashSet<Digest>,
}

fn comparable(path: &str) -> String {
    let path = if is_markdown(path) || path.ends_with(".txt") { without_extension(path) } else { path };
    text::lower(path.trim())
}

fn name_keys(name: &str) -> [Digest; 2] {
    [Digest::of(&text::lower(name.trim())), Digest::of(&[text::words(name).concat()])]
}

impl Targets {
    pub fn new(draft: &Draft) -> Self {
        let mut targets = Self::default();
        let entities = draft.contents.entities.iter().filter_map(|entity| Some((entity, draft.provenance(entity.id)?)));
        for (entity, provenance) in entities.clone() {
            targets.add_file(&provenance.path, entity.id);
            targets.add_name(&entity.name, entity.id);
            draft.pending[place_of(entity.id)].ids.iter().for_each(|id| targets.add_name(&format!("@{id}"), entity.id));
        }
        for (entity, _) in entities {
            entity.aliases.iter().for_each(|alias| targets.add_name(alias, entity.id));
        }
        targets
    }

    fn add_file(&mut self, path: &str, id: EntityId) {
        if is_markdown(path) || path.ends_with(".txt") {
            let path = comparable(path).replace("___", "/");
            self.files.entry(path.rsplit('/').next().unwrap_or_default().into()).or_default().push((path, id));
        }
    }

    pub fn add_name(&mut self, name: &str, id: EntityId) {
        for key in name_keys(name).into_iter().take(if name.contains(char::is_alphanumeric) { 2 } else { 1 }) {
            self.names.entry(key).or_insert(id);
        }
    }

    /// What the import itself has comes first.
    pub fn add_known(&mut self, known: &InPlay, stand_in: EntityId) {
        known.source.iter().for_each(|(_, path)| self.add_file(path, stand_in));
        known.names.iter().for_each(|name| self.add_name(name, stand_in));
        if known.secret {
            self.secret_in_play.extend(
                known
                    .names
                    .iter()
                    .chain(known.source.iter().map(|(_, path)| path))
                    .map(|name| Digest::of(&text::lower(name))),
            );
        }
    }

    pub fn is_secret_in_play(&self, name_or_path: &str) -> bool {
        self.secret_in_play.contains(&Digest::of(&text::lower(name_or_path)))
    }

    pub fn named(&self, name: &str) -> Option<EntityId> {
        name_keys(name).iter().find_map(|key| self.names.get(key)).copied()
    }

    /// `from` is the path of the note that has the link. Of namesakes, the nearest wins.
    pub fn find(&self, target: &str, from: &str) -> Option<EntityId> {
        // A program's own ID, and the name to fall back on.
        if let Some(at) = target.rfind('@').filter(|&at| at == 0 || target[..at].ends_with(' ')) {
            return self.named(&target[at..]).or_else(|| self.named(target)).or_else(|| self.named(&target[..at]));
        }
        let (wanted, from) = (comparable(target), text::lower(from));
        let mut resolved: Vec<&str> = from.split('#').next().unwrap_or_default().split('/').collect();
        resolved.pop();
        let folders = resolved.clone();
        for part in wanted.split('/').filter(|part| !["", "."].contains(part)) {
            if part == ".." { _ = resolved.pop() } else { resolved.push(part) }
        }
        let (resolved, tail) = (resolved.join("/"), wanted.trim_start_matches(['.', '/']));
        let rank = |(path, id): &&(String, EntityId)| {
            let is_tail = path.strip_suffix(tail).is_some_and(|start| start.is_empty() || start.ends_with('/'));
            let shared = |a: &mut dyn Iterator<Item = (&str, &str)>| a.take_while(|(a, b)| a == b).count();
            let (near, alike) = (
                shared(&mut path.split('/').zip(folders.iter().copied())),
                shared(&mut path.rsplit('/').zip(wanted.rsplit('/'))),
            );
            (*path == resolved, is_tail, alike, near, std::cmp::Reverse(*id))
        };
        let last = wanted.rsplit('/').next().unwrap_or_default();
        let by_file = self.files.get(last).and_then(|files| files.iter().take(NAMESAKES).max_by_key(rank));
        by_file.map(|(_, id)| *id).or_else(|| self.named(&wanted)).or_else(|| self.named(without_id(last)))
    }
}
