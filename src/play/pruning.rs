//! Taking the refused parts out of a model's arguments, so that the rest can be stored.

use serde_json::{Value, json};

use crate::base::refusal::{Ground, Refusal, Step};
use crate::model::text;

/// Each try drops at least one part. After so many, all of them go.
pub const TRIES: usize = 40;

pub struct Dropped {
    pub part: Value,
    pub ground: Ground,
    pub reason: String,
}

impl std::fmt::Display for Dropped {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} was refused: {}", text::clip(&self.part.to_string(), 250), self.reason)
    }
}

/// Removes a whole change or event, one name of a scene's list, or else the argument.
pub fn prune(arguments: &mut Value, mut refusal: Refusal) -> Vec<Dropped> {
    let others = std::mem::take(&mut refusal.others);
    let mut refusals: Vec<Refusal> = std::iter::once(refusal).chain(others).collect();
    // From the end, so that the places of the others stay.
    refusals.sort_by_key(|own| std::cmp::Reverse(if let Some(Step::Item(_, at)) = own.path.first() { *at } else { 0 }));
    let mut dropped = Vec::new();
    for refusal in refusals {
        let part = take(arguments, &refusal.path).unwrap_or_else(|| std::mem::replace(arguments, json!({})));
        dropped.push(Dropped {
            part,
            ground: refusal.ground,
            reason: format!("{} {}", refusal.cause, refusal.hint).trim().into(),
        });
    }
    dropped.reverse();
    dropped
}

fn take(owner: &mut Value, path: &[Step]) -> Option<Value> {
    match path {
        [Step::Item(list, at), ..] => match owner.get_mut(list)? {
            Value::Array(items) if *at < items.len() => Some(items.remove(*at)),
            _ => take(owner, &[Step::Argument(list.clone())]),
        },
        [Step::Argument(name), rest @ ..] => {
            let item = owner
                .get_mut(name)
                .filter(|_| matches!(rest, [Step::Item(..), ..]))
                .and_then(|inner| take(inner, rest));
            // A refusal of the clock or of the public events names their usual argument.
            let twins = ["advance", "now", "summary", "said", "events"];
            let key = [name.as_str()]
                .into_iter()
                .chain(twins.into_iter().filter(|_| twins.contains(&name.as_str())))
                .find(|key| !owner[key].is_null())?;
            item.or_else(|| Some(json!({key: owner.as_object_mut()?.shift_remove(key)?})))
        }
        _ => None,
    }
}
