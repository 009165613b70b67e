//! Chat logs of SillyTavern, and the exports of ChatGPT and Claude: what their users saw, on the branch that they kept.

use std::collections::HashMap;

use serde_json::Value;

use super::sink::{Record, Sink};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::exchange::decode::{Json, Object};
use crate::exchange::document::{Chat, file_stem};
use crate::exchange::fields::{field, flag, squeezed, text_of};
use crate::model::{Message, Timestamp};

pub fn is_tavern(record: &Object) -> bool {
    record.has(&["chatmetadata"]) || record.has(&["mes", "swipes"]) && record.has(&["name", "isuser"])
}

pub fn is_conversation(record: &Object) -> bool {
    record.get(&["mapping"]).is_some_and(Json::is_object) || record.get(&["chatmessages"]).is_some_and(Json::is_list)
}

/// Counts what a log has besides its visible messages.
#[derive(Default)]
struct Log {
    messages: Vec<Message>,
    unseen: usize,
    other_branches: usize,
}

impl Log {
    fn add(&mut self, speaker: &str, text: &str, time: &Value, secret: bool) {
        let unseen = pattern!(
            r"(?is)<(?:think|thinking|thought|reasoning|antthinking)>.*?(?:</(?:think|thinking|thought|reasoning|antthinking)>|\z)|\A.*?</think(?:ing)?>|<!--.*?-->|\x{e200}.*?\x{e201}"
        );
        let text = &with_marked_names(text);
        let seen = unseen.replace_all(text, "");
        self.unseen += usize::from(seen.len() < text.len() || seen.trim().is_empty());
        if !seen.trim().is_empty() {
            let (speaker, text, created_at) = (speaker.into(), seen.trim().into(), time_of(time));
            self.messages.push(Message { speaker, text, secret, created_at, ..Message::default() });
        }
    }

    fn finish(self, title: String, sink: &mut dyn Sink) {
        if self.unseen > 0 {
            sink.skipped(
                &title,
                &format!("{} system prompts, tool calls, pictures or pieces of reasoning", self.unseen),
            );
        }
        if self.other_branches > 0 {
            sink.skipped(&title, &format!("{} messages that were replaced by another", self.other_branches));
        }
        sink.chat(Chat { title, messages: self.messages });
    }
}

/// ChatGPT wraps a name that it can look up, and a link's words, in signs of its own.
fn with_marked_names(text: &str) -> std::borrow::Cow<'_, str> {
    let marked = pattern!(
        r"\x{e200}(?:\w*entity\x{e202}(\[.*?\])|(?:url|video|navlist)\x{e202}([^\x{e201}\x{e202}]*)[^\x{e201}]*)\x{e201}|[\x{e203}\x{e204}\x{e206}]"
    );
    marked.replace_all(text, |found: &regex::Captures| match (found.get(1), found.get(2)) {
        (Some(list), _) => text_of(&serde_json::from_str::<Value>(list.as_str()).unwrap_or_default()[1]),
        (_, words) => words.map_or("", |words| words.as_str()).to_owned(),
    })
}

/// The epoch if it cannot be read.
fn time_of(written: &Value) -> Timestamp {
    const MILLISECONDS_FROM: f64 = 1e11;
    if let Some(number) = written.as_f64() {
        return Timestamp::from_millis(
            if number < MILLISECONDS_FROM { number * 1e3 } else { number }.clamp(0.0, 1e14) as i64
        );
    }
    let text = text_of(written);
    if let Some(found) = pattern!(r"^(\d{4})-(\d\d?)-(\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s").captures(&text) {
        let [year, month, day, hour, minute, second] = found.extract().1;
        return Timestamp::parse(&format!("{year}-{month:0>2}-{day:0>2}T{hour:0>2}:{minute:0>2}:{second:0>2}"))
            .unwrap_or_default();
    }
    let spelled = || {
        jiff::civil::DateTime::strptime("%B %d, %Y %I:%M%p", &text)
            .ok()
            .and_then(|time| Timestamp::parse(&time.to_string()))
    };
    Timestamp::parse(&text).or_else(spelled).unwrap_or_default()
}

pub fn read_tavern(records: &[Record], sink: &mut dyn Sink) -> Result<&'static str> {
    let mut log = Log::default();
    for record in records {
        let message = record.json.value()?;
        let (speaker, swipes) = (text_of(field(&message, &["name"])), field(&message, &["swipes"]));
        let chosen = text_of(field(&message, &["swipeid"])).parse::<f32>().map_or(0, |at| at as usize);
        // The message is the chosen swipe, with any later edit. One that is another swipe is stale.
        let is_stale = |text: &&Value| {
            swipes
                .get(chosen)
                .is_some_and(|own| own != *text && swipes.as_array().is_some_and(|all| all.contains(text)))
        };
        let text = Some(field(&message, &["mes"]))
            .filter(|text| !text.is_null() && !is_stale(text))
            .unwrap_or(&swipes[chosen]);
        let is_put_away = flag(field(&message, &["issystem"])) == Some(true);
        let extra = field(&message, &["extra"]);
        let is_notice = match text_of(field(extra, &["type"])).as_str() {
            "narrator" | "comment" => false,
            "" => speaker.ends_with("System") || !field(extra, &["toolinvocations"]).is_null(),
            _ => true,
        };
        if is_put_away && is_notice {
            log.unseen += 1;
        } else if !text.is_null() {
            log.other_branches += swipes.as_array().map_or(0, |swipes| swipes.len().saturating_sub(1));
            log.add(&speaker, &text_of(text), field(&message, &["senddate"]), is_put_away);
        } else if field(&message, &["chatmetadata", "username"]).is_null() {
            sink.skipped(&record.place(), "it is not a message");
        }
    }
    log.finish(file_stem(sink.path()).into(), sink);
    Ok("a SillyTavern chat")
}

pub fn read_export(conversations: &[Json], sink: &mut dyn Sink) -> Result<&'static str> {
    let mut format = "a chat export";
    for conversation in conversations.iter().map(|conversation| conversation.object()) {
        let title =
            Some(conversation.text(&["title", "name"])).filter(|title| !title.is_empty()).unwrap_or("Untitled".into());
        let id = conversation.text(&["id", "conversationid", "uuid"]);
        let Some(title) = sink.choose_chat(&title, &id, conversations.len()) else { continue };
        let (log, name) = match conversation.get(&["mapping"]) {
            Some(mapping) => (chatgpt(&mapping.object(), conversation.text(&["currentnode"]))?, "a ChatGPT export"),
            None => (claude(&conversation)?, "a Claude export"),
        };
        format = name;
        log.finish(title, sink);
    }
    Ok(format)
}

/// The nodes from the root to `leaf`. Each is listed with its parent.
fn branch<'a>(nodes: &HashMap<String, (String, Json<'a>)>, leaf: &str) -> Vec<Json<'a>> {
    let way = std::iter::successors(nodes.get(leaf), |(parent, _)| nodes.get(parent));
    let mut branch: Vec<Json> = way.take(nodes.len()).map(|(_, node)| *node).collect();
    branch.reverse();
    branch
}

fn chatgpt(mapping: &Object, current: String) -> Result<Log> {
    let nodes: HashMap<_, _> =
        mapping.0.iter().map(|(id, node)| (id.clone(), (node.object().text(&["parent"]), *node))).collect();
    let leaf = if nodes.contains_key(&current) {
        current
    } else {
        mapping.0.last().map(|(id, _)| id.clone()).unwrap_or_default()
    };
    let (kept, mut log) = (branch(&nodes, &leaf), Log::default());
    log.other_branches = nodes.len() - kept.len();
    for node in kept.into_iter().filter_map(|node| node.object().get(&["message"])) {
        let message = node.value()?;
        let (content, is) =
            (field(&message, &["content"]), |value: &Value, any: &[&str]| any.contains(&text_of(value).as_str()));
        let speaker = match text_of(field(field(&message, &["author"]), &["role"])).as_str() {
            "user" => "Player",
            "assistant" => "ChatGPT",
            _ => "",
        };
        let is_visible = is(field(content, &["contenttype"]), &["", "text", "multimodal_text"])
            && is(field(&message, &["recipient"]), &["", "all"])
            && is(field(&message, &["channel"]), &["", "final"])
            && flag(field(
                field(&message, &["metadata"]),
                &["isvisuallyhiddenfromconversation", "isusersystemmessage"],
            )) != Some(true);
        let parts =
            field(content, &["parts"]).as_array().into_iter().flatten().filter(|_| is_visible && !speaker.is_empty());
        let texts: Vec<String> =
            parts.map(|part| text_of(if part.is_object() { field(part, &["text"]) } else { part })).collect();
        log.add(speaker, &texts.join("\n\n"), field(&message, &["createtime"]), false);
    }
    Ok(log)
}

fn claude(conversation: &Object) -> Result<Log> {
    let all = conversation.items(&["chatmessages"]);
    let ids = all.iter().map(|message| (message.object(), *message));
    let nodes: HashMap<_, _> =
        ids.map(|(ids, message)| (ids.text(&["uuid"]), (ids.text(&["parentmessageuuid"]), message))).collect();
    let leaf = Some(conversation.text(&["currentleafmessageuuid"]))
        .filter(|leaf| !leaf.is_empty() && nodes.contains_key(leaf));
    let leaf = leaf.or_else(|| Some(all.last()?.object().text(&["uuid"]))).unwrap_or_default();
    // Older exports do not say which message answers which.
    let is_tree = nodes.values().any(|(parent, _)| !parent.is_empty() && nodes.contains_key(parent));
    let (kept, mut log) = (if is_tree { branch(&nodes, &leaf) } else { all.clone() }, Log::default());
    log.other_branches = all.len() - kept.len();
    for message in kept {
        let message = message.value()?;
        let speaker = if text_of(field(&message, &["sender"])) == "human" { "Player" } else { "Claude" };
        let parts = field(&message, &["content"]).as_array().map_or(&[][..], Vec::as_slice);
        let texts = parts
            .iter()
            .filter(|part| text_of(field(part, &["type"])) == "text")
            .map(|part| text_of(field(part, &["text"])));
        let mut texts: Vec<String> =
            if parts.is_empty() { vec![text_of(field(&message, &["text"]))] } else { texts.collect() };
        let listed = |key: &str| field(&message, &[key]).as_array().map_or(&[][..], Vec::as_slice);
        log.unseen += parts.len().saturating_sub(texts.len().max(1)) + listed("files").len();
        // A long text that was pasted in.
        texts.extend(listed("attachments").iter().map(|file| text_of(field(file, &["extractedcontent"]))));
        log.add(speaker, &texts.join("\n\n"), field(&message, &["createdat"]), false);
    }
    Ok(log)
}

/// The columns of a chat that was saved as a sheet, as Discord's are.
pub struct Columns {
    speaker: Option<usize>,
    time: usize,
    text: usize,
}

impl Columns {
    pub fn of(head: &[String]) -> Option<Self> {
        let find = |names: &[&str]| head.iter().position(|cell| names.contains(&squeezed(cell).as_str()));
        let speaker = find(&["author", "username", "speaker", "sender"]);
        let is_chat = speaker.is_some() || find(&["attachments"]).is_some();
        let columns =
            Self { speaker, time: find(&["date", "timestamp"])?, text: find(&["content", "contents", "message"])? };
        (is_chat && find(&["name", "title"]).is_none()).then_some(columns)
    }

    pub fn read(&self, rows: impl Iterator<Item = Result<Vec<String>>>, sink: &mut dyn Sink) -> Result<&'static str> {
        let mut log = Log::default();
        for row in rows {
            let row = row?;
            let cell = |at: usize| row.get(at).map_or("", String::as_str);
            log.add(self.speaker.map_or("Player", cell), cell(self.text), &cell(self.time).into(), false);
        }
        sink.skipped("", "the columns other than a message's speaker, time and text");
        log.finish(file_stem(sink.path()).into(), sink);
        Ok("a chat sheet")
    }
}
