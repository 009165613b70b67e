//! A chat log that is imported again adds only what is new in it.

use std::collections::{HashMap, HashSet};

use crate::base::error::Result;
use crate::model::{Baseline, Digest, Message, Witnesses};
use crate::store::Edit;

/// `log` is what `now` describes. Returns how many messages it added.
pub fn merge(edit: &mut Edit, log: Vec<Message>, now: &Baseline, before: &Baseline) -> Result<usize> {
    let mut known = HashMap::<Digest, usize>::new();
    for digest in &before.messages {
        *known.entry(*digest).or_default() += 1;
    }
    let marked: HashSet<Digest> = log.iter().filter(|message| message.secret).map(Message::digest).collect();
    let open: HashSet<Digest> = log.iter().filter(|message| !message.secret).map(Message::digest).collect();
    let is_marked = |digest: Digest| {
        known.contains_key(&digest) && (now.secret || marked.contains(&digest) && !open.contains(&digest))
    };
    if !marked.is_empty() {
        let stored: Vec<Message> = edit.data().all()?.collect::<Result<_>>()?;
        for message in stored.into_iter().filter(|message| !message.secret && is_marked(message.digest())) {
            edit.put(&Message { secret: true, witnesses: Witnesses::default(), ..message })?;
        }
    }
    let mut added = 0;
    for message in log {
        match known.get_mut(&message.digest()) {
            Some(count @ 1..) => *count -= 1,
            _ => {
                let id = edit.next_id::<Message>()?;
                // Its witnesses are the entities of another world.
                let witnesses = Witnesses::default();
                edit.put(&Message { id, secret: message.secret || before.secret, witnesses, voice: None, ..message })?;
                added += 1;
            }
        }
    }
    Ok(added)
}
