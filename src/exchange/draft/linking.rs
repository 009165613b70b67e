//! Links between documents: in their fields, and in their texts.

use super::places::Offer;
use super::state::Draft;
use super::targets::Targets;
use super::ties::{Role, Tie, label_of, unlinked, wikilink, with_wikilinks};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::exchange::document::file_stem;
use crate::exchange::draft::state::place_of;
use crate::exchange::report::Action;
use crate::model::{Attribute, EntityId, Kind, Link, LinkId, Scalar, text};

/// Who will read a text.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Public,
    /// The game master, until its note is opened.
    Withheld,
    Marked,
}

/// What one entity's links came to.
#[derive(Default)]
struct Found {
    linked: Vec<EntityId>,
    dangling: Vec<String>,
    offers: Vec<Offer>,
}

impl Draft {
    pub(super) fn connect(&mut self, targets: &mut Targets) -> Result<()> {
        self.add_missing_places(targets)?;
        let mut offers = Vec::new();
        for id in self.ids() {
            let (path, mut found) = (self.path(id), Found::default());
            for tie in std::mem::take(&mut self.pending[place_of(id)].ties) {
                self.follow(id, tie, (targets, &path), &mut found);
            }
            if self.pending[place_of(id)].is_foreign {
                self.link_texts(id, (targets, &path), &mut found);
                if found.offers.is_empty() {
                    found.offers.extend(self.place_by_folder(id, targets, &path));
                }
            }
            if !found.dangling.is_empty() {
                let dangling = text::distinct(found.dangling.iter().map(|target| format!("[[{target}]]"))).join(", ");
                self.report.remark(Action::KeptAsText, &path, format_args!("links that lead to no note: {dangling}"));
            }
            offers.extend((!found.offers.is_empty()).then_some((id, found.offers)));
        }
        self.place(offers);
        Ok(())
    }

    fn follow(&mut self, from: EntityId, tie: Tie, (targets, path): (&Targets, &str), found: &mut Found) {
        // "The Eel, Port" names the innermost first.
        let first_part = || targets.find(tie.target.split([',', '(', ';']).next()?, path).filter(|_| !tie.is_link);
        let whole = targets.find(&tie.target, path);
        let Some(to) = whole.or_else(first_part) else {
            if tie.is_link && !tie.is_hint {
                self.keep_as_attribute(from, &tie);
                found.dangling.push(tie.target);
            }
            return;
        };
        let (is_item, kind) = (self.get(from).kind == Kind::Item, self.get(to).kind);
        let is_whole = tie.is_link || whole.is_some();
        let offer = Offer { outer: to, key: tie.key.clone(), is_hint: tie.is_hint, is_link: tie.is_link, is_whole };
        match (tie.role, kind) {
            _ if to == from => {}
            (Role::Place { .. }, Kind::Location) => found.offers.push(offer),
            (Role::Holder, Kind::Character | Kind::Item) if is_item => found.offers.insert(0, offer),
            _ if tie.is_hint => return,
            (Role::Knower, Kind::Character) => self.entity(from).known_by.push(to),
            _ => {
                let known_by = tie.known_by.iter().filter_map(|name| targets.find(name, path)).collect();
                self.link(Link { id: LinkId::default(), from, to, relation: tie.key, secret: tie.secret, known_by });
            }
        }
        found.linked.push(to);
    }

    fn keep_as_attribute(&mut self, id: EntityId, tie: &Tie) {
        if tie.secret || tie.role == Role::Knower {
            return;
        }
        let (name, attributes) = (unlinked(&format!("[[{}]]", tie.target)), &mut self.entity(id).attributes);
        let has_room = attributes.len() < crate::model::limits::ATTRIBUTES;
        match attributes.iter_mut().find(|attribute| text::same(&attribute.name, &tie.key)) {
            Some(Attribute { value: Some(Scalar::Text(names)), .. }) if names.len() < 10_000 => {
                names.extend([", ", &name])
            }
            None if has_room => attributes.push(Attribute::new(tie.key.clone(), Scalar::Text(name))),
            _ => {}
        }
    }

    fn link_texts(&mut self, from: EntityId, targets: (&Targets, &str), found: &mut Found) {
        let mut withholding = self.pending[place_of(from)].withholding.take();
        let (description, notes) =
            (std::mem::take(&mut self.entity(from).description), std::mem::take(&mut self.entity(from).gm_notes));
        let side = if withholding.is_some() { Side::Withheld } else { Side::Public };
        if let Some(own) = &mut withholding {
            own.shared = self.link_text(from, &own.shared, Side::Public, targets, found);
        }
        self.entity(from).description = self.link_text(from, &description, side, targets, found);
        self.entity(from).gm_notes = self.link_text(from, &notes, Side::Marked, targets, found);
        self.pending[place_of(from)].withholding = withholding;
    }

    /// What became of a heading in a note that was split into entities.
    fn part_of(&self, note: &str, heading: &str, (targets, path): (&Targets, &str)) -> Option<EntityId> {
        let note = file_stem(note);
        targets
            .find(heading, path)
            .filter(|&part| self.provenance(part).is_some_and(|own| text::same(file_stem(own.file()), note)))
    }

    /// A link stays one, under its target's name. In public text, one to a secret reads like one to nothing.
    fn link_text(
        &mut self,
        from: EntityId,
        text: &str,
        side: Side,
        (targets, path): (&Targets, &str),
        found: &mut Found,
    ) -> String {
        let (own, mut mentioned) = (with_wikilinks(text), Vec::new());
        let rewritten = wikilink().replace_all(&own, |link: &regex::Captures| {
            let target = link[1].trim();
            let label = Some(label_of(link)).filter(|label| link.get(3).is_some() || !label.starts_with('@'));
            let whole = targets.find(target, path).filter(|_| !target.is_empty());
            let part = || self.part_of(target, link.get(2)?.as_str(), (targets, path));
            let Some(to) = whole.or_else(part) else {
                found.dangling.extend((!target.is_empty()).then(|| target.to_owned()));
                return label.unwrap_or_default();
            };
            let name = &self.get(to).name;
            let is_secret =
                self.get(to).secret || targets.is_secret_in_play(name) || targets.is_secret_in_play(&self.path(to));
            let is_name = label.as_ref().is_none_or(|label| {
                label == name || link.get(3).is_none() && text::words(label).concat() == text::words(name).concat()
            });
            // Once the secret is revealed, the link would tell whom the label meant.
            let is_disguise = is_secret && side == Side::Public && (!is_name || label.is_none());
            mentioned.push((to, side == Side::Marked || is_disguise));
            if is_disguise || is_secret && side == Side::Public && !self.get(from).secret {
                return label.unwrap_or_default();
            }
            let label = label.unwrap_or_else(|| name.clone());
            let line = own[..link.get_match().start()].rsplit('\n').next().unwrap_or_default();
            let is_in_table = line.trim_start_matches([' ', '>']).starts_with('|');
            // A random table's row may lead to one of several tables in a note.
            let heading = link.get(2).map(|heading| heading.as_str().trim_start_matches('^')).filter(|heading| {
                let may_be_named = side != Side::Public || self.get(to).description.contains(&format!("# {heading}"));
                may_be_named && pattern!(r"^[ >]*\|\W*[0-9]").is_match(line)
            });
            match (heading, is_in_table) {
                _ if name.contains(['[', ']', '|', '#', '^']) => label,
                (Some(heading), _) => format!("[[{name}#{heading}\\|{label}]]"),
                _ if to == from => label,
                _ if is_name => format!("[[{name}]]"),
                (_, true) => format!("[[{name}\\|{label}]]"),
                (_, false) => format!("[[{name}|{label}]]"),
            }
        });
        let rewritten = rewritten.into_owned();
        for (to, secret) in mentioned.into_iter().filter(|(to, _)| *to != from && !found.linked.contains(to)) {
            self.link(Link { from, to, relation: Link::MENTIONS.into(), secret, ..Link::default() });
        }
        rewritten
    }
}
