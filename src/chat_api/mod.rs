//! Each world as an OpenAI-compatible model, for chat apps.

mod replies;
mod request;

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use axum::routing::{get, post};
use serde_json::{Value, json};

use self::replies::Completion;
use self::request::Asked;
use crate::base::blocking::survive;
use crate::base::cancel::Cancel;
use crate::base::error::{Result, refusal};
use crate::base::token::Token;
use crate::campaign::Campaign;
use crate::http::net;
use crate::model::{EntityId, Viewer, WorldId, text};
use crate::play::chat::{self, Chat};
use crate::play::{Host, Sign};

pub const ROUTE: &str = "/v1";
const REQUEST_BYTES: usize = 8 << 20;

pub struct Api {
    pub host: Arc<Host>,
    /// The players' handle.
    pub campaign: Campaign,
    pub key: Token,
    /// Whom the messages are from.
    pub character: Option<EntityId>,
}

pub fn router(api: Api) -> Router {
    let api = Arc::new(api);
    let routes = Router::new()
        .route("/models", get(models))
        .route("/chat/completions", post(complete))
        .fallback(async || {
            replies::failure(StatusCode::NOT_FOUND, "There are only /v1/models and /v1/chat/completions.")
        })
        .layer(DefaultBodyLimit::max(REQUEST_BYTES))
        .layer(axum::middleware::from_fn_with_state(api.clone(), admit))
        .with_state(api);
    Router::new().nest_service(ROUTE, routes)
}

async fn admit(State(api): State<Arc<Api>>, request: Request, next: Next) -> Response {
    let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    if !given
        .is_some_and(|(scheme, key)| scheme.eq_ignore_ascii_case("bearer") && api.key.matches(key.trim().as_bytes()))
    {
        return replies::failure(
            StatusCode::UNAUTHORIZED,
            "The key is wrong or missing. `rpg-worldstate play` prints it when it starts.",
        );
    }
    net::trust(&request);
    next.run(request).await
}

async fn models(State(api): State<Arc<Api>>) -> Response {
    let campaign = api.campaign.clone();
    match survive(move || campaign.each_world(&Viewer::Players, |reader| Ok(reader.world()?.world.name))).await {
        Ok(mut names) => {
            // By name, so that the order does not tell of a secret write.
            names.sort_by_cached_key(|name| text::fold(name));
            let model =
                |name: &String| json!({"id": name, "object": "model", "created": 0, "owned_by": "rpg-worldstate"});
            replies::json(StatusCode::OK, &json!({"object": "list", "data": Value::from_iter(names.iter().map(model))}))
        }
        Err(error) => replies::error(&api.campaign.screened(error)),
    }
}

/// What a request comes to.
enum Work {
    Errand(Value),
    Turn(WorldId, Box<Chat>),
}

impl Api {
    fn work_for(&self, asked: Asked) -> Result<Work> {
        let unknown = || {
            refusal!(
                NotFound,
                "No world \"{}\".",
                text::clip(&asked.model, 100),
                hint = "The model is a world's name, as /v1/models lists them."
            )
        };
        let world = self
            .campaign
            .find_world(&asked.model)
            .map_err(|error| if error.is_refusal() { unknown() } else { error })?;
        let chat = Chat::new(asked.turns, self.character);
        if self.campaign.read(world, &Viewer::Players, |reader| chat.is_errand(reader))? {
            return Ok(Work::Errand(asked.messages));
        }
        self.host.check_chat(world, &chat)?;
        Ok(Work::Turn(world, chat.into()))
    }

    /// Returns the whole reply.
    fn answer(&self, work: &Work, cancel: &Cancel, hear: &mut dyn FnMut(&str)) -> Result<String> {
        let (world, chat) = match work {
            Work::Errand(messages) => return self.host.pass_on(messages, cancel, hear),
            Work::Turn(world, chat) => (*world, chat),
        };
        let mut rolls = String::new();
        let mut has_begun = false;
        let telling = self.host.play_chat(world, chat, cancel, &mut |sign| match sign {
            Sign::Ruled(own) => rolls = chat::roll_lines(own),
            // Not before, or an app would keep the dice of a turn whose narrator fails at once.
            Sign::Told(piece) if !std::mem::replace(&mut has_begun, true) => hear(&format!("{rolls}{piece}")),
            Sign::Told(piece) => hear(piece),
        })?;
        Ok(rolls + &telling)
    }
}

async fn complete(State(api): State<Arc<Api>>, body: Result<Bytes, BytesRejection>) -> Response {
    let body = match body {
        Ok(body) => body,
        Err(cause) => {
            return replies::failure(cause.status(), &format!("{cause}. The limit is {} MiB.", REQUEST_BYTES >> 20));
        }
    };
    let own = api.clone();
    let read = survive(move || {
        let asked = Asked::read(&body)?;
        Ok((Completion::new(&asked.model), asked.streams, own.work_for(asked)?))
    });
    let (completion, streams, work) = match read.await {
        Ok(read) => read,
        Err(error) => return replies::error(&api.campaign.screened(error)),
    };
    let cancel = api.host.new_cancel();
    // It is dropped with the response, or with this future, when the client hangs up.
    let on_drop = cancel.on_drop();
    let answer = move |hear: &mut dyn FnMut(&str)| {
        api.answer(&work, &cancel, hear).map_err(|error| api.campaign.screened(error))
    };
    if streams {
        return completion.streamed(on_drop, answer);
    }
    survive(move || answer(&mut |_| {}))
        .await
        .map_or_else(|error| replies::error(&error), |text| completion.whole(&text))
}
