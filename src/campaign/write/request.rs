//! Calls that must happen once, however often a client sends them.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::base::error::{Error, Result, refuse};
use crate::campaign::handle::Campaign;
use crate::model::Id;
use crate::store::{Fingerprint, Transaction, WorldData};

/// A `requestId`, and what was asked under it.
pub struct Request<'a> {
    id: &'a str,
    /// Without the arguments that were not given.
    content: Value,
}

impl<'a> Request<'a> {
    pub fn new(id: Option<&'a str>, content: &impl Serialize) -> Result<Option<Self>> {
        let Some(id) = id else { return Ok(None) };
        let mut content = serde_json::to_value(content).map_err(Error::internal)?;
        keep_given(&mut content);
        Ok(Some(Self { id, content }))
    }

    /// What it was answered, if that write still stands.
    pub(super) fn answer_in(&self, data: WorldData) -> Result<Option<String>> {
        match data.receipt(self.id)? {
            Some((stored, _)) if !self.matches(stored) => {
                refuse!(
                    at = "requestId",
                    "\"{}\" was already used with other content.",
                    self.id,
                    hint = "Give each new write its own."
                )
            }
            receipt => Ok(receipt.map(|(_, answer)| answer)),
        }
    }

    pub(super) fn remember(&self, transaction: &mut Transaction, world: Id, answered: &Answered) -> Result<()> {
        transaction.put_receipt((world, answered.revision), self.id, self.fingerprint(), &answered.answer)
    }

    fn fingerprint(&self) -> Fingerprint {
        Fingerprint::Given(hash(&self.content))
    }

    fn matches(&self, stored: Fingerprint) -> bool {
        match stored {
            Fingerprint::Given(_) => stored == self.fingerprint(),
            Fingerprint::Format1(stored) => stored == hash(&as_format_1("", self.content.clone())),
        }
    }
}

fn hash(content: &Value) -> [u8; 32] {
    blake3::hash(content.to_string().as_bytes()).into()
}

/// Drops nulls and sorts keys, so that neither a new argument nor their order changes a fingerprint.
fn keep_given(content: &mut Value) {
    match content {
        Value::Array(items) => items.iter_mut().for_each(keep_given),
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.sort_keys();
            fields.values_mut().for_each(keep_given);
        }
        _ => {}
    }
}

/// Format 1 hashed these arguments in this order, with null for each that was not given. `name` is
/// the argument that holds `content`.
fn as_format_1(name: &str, content: Value) -> Value {
    let mut fields = match content {
        Value::Array(items) => return items.into_iter().map(|item| as_format_1(name, item)).collect(),
        Value::Object(fields) => fields,
        scalar => return scalar,
    };
    let is_rewind = ["Steps", "Checkpoint", "Revision"].iter().any(|target| fields.contains_key(*target));
    let keys = match name {
        "" if !is_rewind => "changes summary gmSummary eventSecret eventKnownBy scene",
        "scene" => "title summary locationRef participants time",
        "changes" => {
            "action ref entityRef entityId kind name description append status role active secret gmNotes knownBy \
             pinned aliases tags attributes locationRef locationId parentRef parentId holderRef clear toRef relation"
        }
        "attributes" => "name value add remove",
        _ => "",
    };
    let mut spelled = Map::new();
    for key in keys.split_whitespace() {
        spelled.insert(key.into(), as_format_1(key, fields.remove(key).unwrap_or_default()));
    }
    spelled.extend(fields);
    spelled.into()
}

/// A call's answer, which a retry gets for as long as `revision` stands.
pub struct Answered {
    pub revision: u64,
    pub answer: String,
}

impl Campaign {
    /// Runs `write`, unless `request` has an answer.
    pub(super) fn once(
        &self,
        world: Id,
        request: Option<Request>,
        write: impl FnOnce(&mut Transaction) -> Result<Answered>,
    ) -> Result<String> {
        self.write(|transaction| {
            if let Some(answer) =
                request.as_ref().map_or(Ok(None), |request| request.answer_in(transaction.snapshot().world(world)?))?
            {
                return Ok(answer);
            }
            let answered = write(transaction)?;
            request.map_or(Ok(()), |request| request.remember(transaction, world, &answered))?;
            Ok(answered.answer)
        })
    }
}

#[test]
fn an_argument_that_is_not_given_is_no_part_of_a_request() {
    use serde_json::json;
    let request = |content: Value| Request::new(Some("a"), &content).unwrap().unwrap();
    let first = request(json!({"summary": "Rain.", "changes": [{"action": "delete"}]})).fingerprint();
    assert!(request(json!({"changes": [{"new": null, "action": "delete"}], "summary": "Rain."})).matches(first));
    assert!(!request(json!({"changes": [{"new": 1, "action": "delete"}], "summary": "Rain."})).matches(first));
}
