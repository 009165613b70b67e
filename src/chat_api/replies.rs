//! Answers and errors in OpenAI's shapes.

use std::convert::Infallible;
use std::time::Duration;

use axum::http::{StatusCode, header};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use serde_json::{Value, json};
use tokio_stream::StreamExt;
use tokio_stream::wrappers::UnboundedReceiverStream;

use crate::base::error::{Error, Result};
use crate::base::refusal::Ground;
use crate::base::token::new_token;
use crate::model::Timestamp;

const KEEP_ALIVE: Duration = Duration::from_secs(2);

pub fn json(status: StatusCode, body: &Value) -> Response {
    // OpenAI's clients would try a conflict or a failed model again by themselves, at the user's cost.
    let headers = [(header::CONTENT_TYPE.as_str(), "application/json"), ("x-should-retry", "false")];
    (status, headers, body.to_string()).into_response()
}

fn error_body(status: StatusCode, message: &str) -> Value {
    let kind = if status.is_client_error() { "invalid_request_error" } else { "server_error" };
    let code = status.canonical_reason().unwrap_or_default().to_lowercase().replace(' ', "_");
    json!({"error": {"message": message, "type": kind, "param": null, "code": code}})
}

pub fn failure(status: StatusCode, message: &str) -> Response {
    json(status, &error_body(status, message))
}

fn status_of(error: &Error) -> StatusCode {
    match (error, error.ground()) {
        (_, Some(Ground::NotFound)) => StatusCode::NOT_FOUND,
        (Error::Overtaken, _) | (_, Some(Ground::Conflict)) => StatusCode::CONFLICT,
        (_, Some(_)) => StatusCode::BAD_REQUEST,
        (Error::Model(_), _) => StatusCode::BAD_GATEWAY,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    }
}

pub fn error(error: &Error) -> Response {
    failure(status_of(error), &error.to_string())
}

pub struct Completion {
    id: String,
    created: i64,
    model: String,
}

impl Completion {
    pub fn new(model: &str) -> Self {
        let created = Timestamp::now().millis_since(Timestamp::default()) / 1_000;
        Self { id: format!("chatcmpl-{}", new_token()), created, model: model.into() }
    }

    fn with(&self, object: &str, choice: &Value) -> Value {
        json!({"id": self.id, "object": object, "created": self.created, "model": self.model, "choices": [choice]})
    }

    pub fn whole(&self, text: &str) -> Response {
        let choice = json!({"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"});
        json(StatusCode::OK, &self.with("chat.completion", &choice))
    }

    /// Starts at once, while `answer` runs. `held` lives as long as the client listens.
    pub fn streamed(
        self,
        held: impl Send + 'static,
        answer: impl FnOnce(&mut dyn FnMut(&str)) -> Result<String> + Send + 'static,
    ) -> Response {
        let (sender, receiver) = tokio::sync::mpsc::unbounded_channel();
        tokio::task::spawn_blocking(move || {
            // A client that has gone needs no more.
            let send = |data: String| drop(sender.send(data));
            let chunk = |delta: Value, finish: Option<&str>| {
                send(
                    self.with("chat.completion.chunk", &json!({"index": 0, "delta": delta, "finish_reason": finish}))
                        .to_string(),
                );
            };
            chunk(json!({"role": "assistant", "content": ""}), None);
            match answer(&mut |piece| chunk(json!({"content": piece}), None)) {
                Ok(_) => chunk(json!({}), Some("stop")),
                Err(error) => send(error_body(status_of(&error), &error.to_string()).to_string()),
            }
            send("[DONE]".into());
        });
        let events = UnboundedReceiverStream::new(receiver).map(move |data: String| {
            let _held = &held;
            Ok::<_, Infallible>(Event::default().data(data))
        });
        Sse::new(events).keep_alive(KeepAlive::new().interval(KEEP_ALIVE)).into_response()
    }
}
