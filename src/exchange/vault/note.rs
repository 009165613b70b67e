//! One note, and the entity that it becomes.

use serde_json::Value;

use super::prose::{self, Line, Role};
use super::secrets::{self, is_bare_label, is_secret_key};
use super::{exported, front_matter, off_stage};
use crate::exchange::draft::{Draft, file_stem};
use crate::exchange::fields::{
    field, flag, is_marked_secret, kind_named, list_of, plain_text, squeezed, text_of, texts_of,
};
use crate::exchange::forms;
use crate::model::{Attribute, Entity, Id, Kind, Scalar, limits, text};
use crate::pattern::pattern;

/// Front matter that has a place of its own, or only says how a note looks. The rest become attributes.
const NOT_ATTRIBUTES: &str = "name title kind type category alias aliases tag tags status condition role occupation description \
    summary active secret pinned triggers attributes knownby rpgworldstate art banner image img cover portrait token icon \
    noteicon cssclass cssclasses obsidianuimode obsidianeditingmode publish dgpublish permalink created updated modified";

pub struct Note {
    /// Its path in the vault.
    pub source: String,
    pub fields: Value,
    pub name: String,
    pub lines: Vec<Line>,
    pub has_plugins: bool,
    /// The text after the front matter, if this is a page of our own export.
    pub exported_body: Option<String>,
    comments: String,
    /// By a tag such as `#secret` in the text, or Dataview's `secret:: true`.
    is_marked_inline: bool,
    /// Where reading it took a guess.
    doubts: Vec<&'static str>,
}

impl Note {
    pub fn parse(source: String, text: &str) -> Self {
        let front_matter::Split { mut fields, body, is_broken } = front_matter::split(text);
        let (is_exported, mut hidden) = (!field(&fields, &[exported::MARK]).is_null(), Vec::new());
        for (_, value) in
            fields.as_object_mut().into_iter().flatten().filter(|(key, _)| !is_exported && !is_secret_key(key))
        {
            secrets::take_hidden(value, &mut hidden);
        }
        let given = Some(text_of(field(&fields, &["name"])))
            .filter(|name| is_exported || !name.is_empty() && !name.contains(['<', '{']));
        let name =
            given.map_or_else(|| file_stem(&source), |name| if is_exported { name } else { prose::unlinked(&name) });
        let exported_body = is_exported.then(|| body.to_owned());
        let body = if is_exported {
            exported::without_links(body)
        } else {
            pattern!(r"(?s)<%.*?%>|\{\{(?:title|date|time)[^}]*\}\}").replace_all(body, "").into()
        };
        let doubts = [
            (is_broken, "its front matter is not valid YAML, and was read line by line"),
            (
                secrets::has_unpaired_comment(&body),
                "it has a %% without a partner, so all after its first %% is in gmNotes",
            ),
        ];
        let doubts = doubts.into_iter().filter_map(|(applies, doubt)| applies.then_some(doubt)).collect();
        let has_secret_field = pattern!(r"(?i)\bsecret[*_]*::\s*(true|yes)\b").is_match(&body);
        let (body, comments) = secrets::split_hidden(&body);
        hidden.extend(comments.into_iter().map(String::from));
        let mut lines = prose::lines(&body, &name, !is_exported);
        let has_plugins = !is_exported && prose::strip_plugins(&mut lines);
        let has_secret_tag = |line: &Line| {
            !line.secret
                && pattern!(r"(?:^|\s)#([\w/-]+)")
                    .captures_iter(&line.text)
                    .any(|tag| tag[1].split('/').any(is_bare_label))
        };
        let is_marked_inline = has_secret_field || lines.iter().any(has_secret_tag);
        Self {
            source,
            fields,
            name,
            lines,
            has_plugins,
            exported_body,
            comments: hidden.join("\n\n"),
            is_marked_inline,
            doubts,
        }
    }

    /// The public and the secret text, with their wikilinks.
    pub fn texts(&self) -> [String; 2] {
        let [mut public, mut secret] = [false, true].map(|secret| {
            let lines = self.lines.iter().filter(|line| line.secret == secret);
            if self.exported_body.is_some() {
                exported::verbatim(lines, secret)
            } else {
                prose::tidy(lines, &self.name)
            }
        });
        let mut lead = text_of(field(&self.fields, &["description", "summary"]));
        text::push_paragraph(&mut lead, &std::mem::take(&mut public));
        text::push_paragraph(&mut secret, &self.comments);
        for (key, value) in self
            .front_matter()
            .filter(|(key, value)| is_secret_key(key) && flag(value).is_none() && !self.has_place_for(key))
        {
            let value = plain_text(value);
            text::push_paragraph(
                &mut secret,
                &if value.is_empty() || squeezed(key) == "gmnotes" { value } else { format!("{key}: {value}") },
            );
        }
        [lead, secret]
    }

    /// Whether a key is one of those that only our own export writes and reads.
    fn has_place_for(&self, key: &str) -> bool {
        self.exported_body.is_some() && off_stage::KEYS.contains(&squeezed(key).as_str())
    }

    pub fn front_matter(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.fields.as_object().into_iter().flatten()
    }

    pub fn add_to(&self, draft: &mut Draft) -> Added {
        self.doubts.iter().for_each(|doubt| draft.report.remark("Note", &self.source, doubt));
        if let Some(title) = self.doubtful_heading() {
            draft.report.remark(
                "Note",
                &self.source,
                format_args!("the section \"{title}\" is in gmNotes, going by its title"),
            );
        }
        let get = |keys: &[&str]| field(&self.fields, keys);
        let (tags, is_exported) = (self.tags(), self.exported_body.is_some());
        let folders = || self.source.rsplit('/').skip(1);
        let labels = ["kind", "type", "category"]
            .iter()
            .flat_map(|key| texts_of(get(&[key])))
            .chain(tags.iter().cloned())
            .chain(folders().map(Into::into));
        let kind = labels.into_iter().find_map(|label| kind_named(&label)).unwrap_or(Kind::Note);
        let secret_folder = folders().find(|folder| secrets::names_a_secret(folder));
        if let Some(folder) =
            secret_folder.filter(|folder| !is_bare_label(folder) && !is_exported && get(&["secret"]).is_null())
        {
            draft.report.remark("Note", &self.source, format_args!("it is secret, going by its folder \"{folder}\""));
        }
        let texts = self.texts();

        let entity = draft.add(&self.source, kind, &self.name);
        [entity.description, entity.gm_notes] =
            texts.clone().map(|text| if is_exported { text } else { prose::unlinked(&text) });
        let other_names =
            if is_exported { Vec::new() } else { vec![file_stem(&self.source), text_of(get(&["title"]))] };
        let aliases = list_of(get(&["aliases", "alias"]))
            .into_iter()
            .chain(other_names.into_iter().filter(|name| !text::same(name, &self.name)));
        entity.aliases = text::distinct(aliases.map(|alias| text::prefix(&alias, limits::NAME).to_owned()));
        entity.triggers = list_of(get(&["triggers"]));
        [entity.status, entity.role] = [["status", "condition"], ["role", "occupation"]]
            .map(|keys| prose::unlinked(&texts_of(get(&keys)).join(", ")));
        entity.active = flag(get(&["active"])) != Some(false);
        entity.pinned = flag(get(&["pinned"])) == Some(true);
        // Anything but a plain "no" hides the note: the other mistake would publish a secret.
        let is_flagged = self.is_marked_inline && !is_exported
            || is_marked_secret(&self.fields)
            || self.front_matter().any(|(key, value)| is_secret_key(key) && flag(value) == Some(true));
        entity.secret = match get(&["secret"]) {
            Value::Null => {
                let mut labels = tags.iter().flat_map(|tag| tag.split('/')).chain([self.name.as_str()]);
                is_flagged || !is_exported && (labels.any(is_bare_label) || secret_folder.is_some())
            }
            given => is_flagged || flag(given) != Some(false),
        };
        entity.tags = tags;
        self.add_attributes(entity);
        Added { id: entity.id, texts }
    }

    /// A heading that starts a secret section, and may only be a name such as "The Secret Garden".
    fn doubtful_heading(&self) -> Option<&str> {
        let follows_public = std::iter::once(true).chain(self.lines.iter().map(|line| !line.secret));
        let mut starts =
            self.lines.iter().zip(follows_public).filter(|(line, follows_public)| line.secret && *follows_public);
        let (line, _) = starts.find(|(line, _)| matches!(line.role, Role::Heading(_)) && !is_bare_label(&line.text))?;
        Some(text::prefix(&line.text, 80))
    }

    /// From the front matter, and from lines that hold only tags.
    fn tags(&self) -> Vec<String> {
        let listed = list_of(field(&self.fields, &["tags", "tag"]));
        if self.exported_body.is_some() {
            return listed;
        }
        let tag_lines = self.lines.iter().filter(|line| {
            line.role == Role::Text && !line.secret && pattern!(r"^(\s*#[\w/-]+)+$").is_match(&line.text)
        });
        let tags = listed.iter().map(String::as_str).chain(tag_lines.map(|line| line.text.as_str()));
        text::distinct(
            tags.flat_map(|tags| tags.split(" #"))
                .map(|tag| text::prefix(tag.trim().trim_start_matches('#'), limits::NAME)),
        )
    }

    fn add_attributes(&self, entity: &mut Entity) {
        let is_free = |(key, _): &(&String, &Value)| {
            !NOT_ATTRIBUTES.split_whitespace().any(|known| known == squeezed(key))
                && !is_secret_key(key)
                && !self.has_place_for(key)
        };
        let loose = self
            .front_matter()
            .filter(is_free)
            .flat_map(|pair| pair.1.as_object().map_or(vec![pair], |nested| nested.iter().filter(is_free).collect()));
        let loose = loose
            .map(|(key, value)| (key, plain_text(value)))
            .filter(|(_, value)| !value.is_empty() && !value.contains("[["))
            .map(|(name, value)| Attribute::new(name.clone(), Scalar::parse(&value)));
        let listed = field(&self.fields, &["attributes"]).as_object().into_iter().flatten();
        let listed = listed.filter(|(_, value)| !value.is_null()).map(|(name, value)| match value {
            Value::String(_) => forms::read_attribute(name, value, true),
            _ if forms::is_bounded(value) => forms::read_attribute(name, value, true),
            _ => Attribute::new(name.clone(), Scalar::parse(&text_of(value))),
        });
        let mut seen = std::collections::HashSet::new();
        let is_new = |Attribute { name, .. }: &Attribute| !name.trim().is_empty() && seen.insert(text::lower(name));
        entity.attributes = listed.chain(loose).filter(is_new).collect();
    }
}

pub struct Added {
    pub id: Id,
    /// Public and secret, with their wikilinks.
    pub texts: [String; 2],
}
