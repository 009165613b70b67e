//! Writing answers. Those to a batch go out as one line, once the last is there.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use rmcp::model::{RequestId, ServerJsonRpcMessage};
use serde_json::Value;

use crate::base::locked::locked;

pub fn write_line(message: &impl serde::Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut out = io::stdout().lock();
    out.write_all(&line).and_then(|()| out.flush())
}

pub struct Batch {
    pub awaited: Vec<RequestId>,
    pub replies: Vec<Value>,
}

#[derive(Clone, Default)]
pub struct Batches(Arc<Mutex<Vec<Batch>>>);

impl Batches {
    pub fn await_rest(&self, batch: Batch) -> io::Result<()> {
        if !batch.awaited.is_empty() {
            locked(&self.0).push(batch);
        } else if !batch.replies.is_empty() {
            write_line(&batch.replies)?;
        }
        Ok(())
    }

    /// Whether the request is of a batch. One that was cancelled has no reply.
    pub fn settle(&self, id: &RequestId, reply: Option<&ServerJsonRpcMessage>) -> io::Result<bool> {
        let mut open = locked(&self.0);
        let Some(at) = open.iter().position(|batch| batch.awaited.contains(id)) else { return Ok(false) };
        let mut batch = open.remove(at);
        drop(open);
        batch.awaited.retain(|own| own != id);
        batch.replies.extend(reply.map(serde_json::to_value).transpose()?);
        self.await_rest(batch).map(|()| true)
    }
}
