//! Calls that must happen once, however often a client sends them.

use serde::Serialize;
use serde_json::Value;

use crate::base::error::{Error, Result, refuse};
use crate::campaign::handle::Campaign;
use crate::model::{RevisionId, WorldId};
use crate::store::{Transaction, WorldData};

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
            Some((Some(stored), _)) if stored != self.fingerprint() => {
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

    pub(super) fn remember(&self, transaction: &mut Transaction, world: WorldId, answered: &Answered) -> Result<()> {
        transaction.put_receipt(world, answered.revision, self.id, self.fingerprint(), &answered.answer)
    }

    fn fingerprint(&self) -> [u8; 32] {
        blake3::hash(self.content.to_string().as_bytes()).into()
    }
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

/// A call's answer, which a retry gets for as long as `revision` stands.
pub struct Answered {
    pub revision: RevisionId,
    pub answer: String,
}

impl Campaign {
    /// Runs `write`, unless `request` has an answer. The caller checks the power that it needs.
    pub(super) fn once(
        &self,
        world: WorldId,
        request: Option<Request>,
        write: impl FnOnce(&mut Transaction) -> Result<Answered>,
    ) -> Result<String> {
        self.write_unchecked(|transaction| {
            if let Some(request) = &request
                && let Some(answer) = request.answer_in(transaction.snapshot().world(world)?)?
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
    assert_eq!(
        request(json!({"changes": [{"new": null, "action": "delete"}], "summary": "Rain."})).fingerprint(),
        first
    );
    assert_ne!(request(json!({"changes": [{"new": 1, "action": "delete"}], "summary": "Rain."})).fingerprint(), first);
}
