//! Asking the client's model to narrate: by a request to older clients, and by an input-required
//! round trip to those on protocol 2026-07-28. Where the client has none to ask, the server's own model narrates.
#![expect(deprecated, reason = "sampling is deprecated, and is still how a server reaches the client's model")]

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CancelledNotificationParam, ClientResult, CreateMessageRequest,
    CreateMessageRequestParams, CreateMessageResult, InputRequest, InputRequests, InputRequiredResult, InputResponses,
    LoggingLevel, ModelHint, ModelPreferences, SamplingMessage, SamplingMessageContentBlock, ServerRequest,
};
use rmcp::service::PeerRequestOptions;

use super::round_trip::RoundTrip;
use super::session::{Call, Session, Turnstile, is_stateless, reply};
use super::tool::{self, Offered};
use super::tools::play::{DungeonMaster, turn_answer};
use crate::base::blocking::survive;
use crate::base::error::{Result, refuse};
use crate::llm::{Form, whole_sentences};
use crate::play::adventure::{Pending, Step};
use crate::play::{Host, Prompt};

const NARRATIVE: &str = "narrative";
const SUMMARY: &str = "summary";

/// A model's text, or why there is none.
type Sampled = Result<String, String>;

pub fn can_sample(session: &Session, call: &Call) -> bool {
    call.client_capabilities().is_some_and(|client| client.sampling.is_some())
        && (session.can_push || is_stateless(call))
}

pub async fn play(
    session: &Session,
    tool: &'static Offered,
    request: CallToolRequestParams,
    mut call: Call,
) -> Result<CallToolResponse> {
    let played = tool::parse::<DungeonMaster>(request.arguments.unwrap_or_default().into(), &tool.schema)?.into();
    let prepared = session.blocking(&call, move |context| {
        let earlier = request.request_state.map(|state| RoundTrip::open(&state, &context.campaign)).transpose()?;
        let step = context.adventure().prepare(played, true, earlier.as_ref().map(|earlier| earlier.attempt))?;
        Ok((step, earlier.map(|earlier| earlier.responses)))
    });
    let (pending, earlier) = match prepared.await? {
        (Step::Done(outcome), _) => return Ok(reply(turn_answer(outcome))),
        (Step::Narrate(pending), earlier) => (*pending, earlier),
    };

    let can_sample = can_sample(session, &call);
    let (narrative, summary) = if can_sample && is_stateless(&call) {
        let latest = request.input_responses.filter(|_| earlier.is_some());
        let mut responses: InputResponses = earlier.into_iter().chain(latest).flatten().collect();
        responses.retain(|key, _| [NARRATIVE, SUMMARY].contains(&key.as_str()));
        let missing = requests(session, &pending, &responses);
        if !missing.is_empty() {
            let state = RoundTrip { attempt: pending.attempt, responses };
            let sealed = session.blocking(&call, move |context| state.seal(&context.campaign)).await?;
            return Ok(InputRequiredResult::new(Some(missing), Some(sealed)).into());
        }
        let mut take = |key: &str| {
            let response = responses.remove(key).ok_or("the client sent no reply")?;
            text_of(serde_json::from_value(response).map_err(|_| "the client's reply is not a message")?)
        };
        (take(NARRATIVE), pending.summary.as_ref().map(|_| take(SUMMARY)))
    } else {
        // Later calls need not wait while the model thinks.
        call.extensions.remove::<Turnstile>();
        let write = async |prompt: &Prompt, part: &str| match &session.context.host {
            Some(host) if !can_sample => ask_own_model(host.clone(), &call, prompt.clone(), part).await,
            _ => sample(session, &call, prompt, part).await,
        };
        let narrative = write(&pending.narration, NARRATIVE).await;
        match pending.summary.as_ref().filter(|_| narrative.is_ok()) {
            Some((prompt, _)) => (narrative, Some(write(prompt, SUMMARY).await)),
            None => (narrative, None),
        }
    };
    let narrative = match narrative
        .and_then(|text| if call.ct.is_cancelled() { Err("the call was cancelled".into()) } else { Ok(text) })
    {
        Ok(text) => text,
        Err(cause) => {
            session.log(&call, LoggingLevel::Error, format!("The narration failed: {cause}")).await;
            refuse!("The narration failed: {cause}. The game is as it was; send the action again.");
        }
    };
    if let Some(Err(cause)) = &summary {
        session
            .log(&call, LoggingLevel::Warning, format!("The summary failed, and is tried again next turn: {cause}"))
            .await;
    }
    let outcome = session.blocking(&call, move |context| {
        context.adventure().record(pending, Some(narrative), summary.and_then(Result::ok))
    });
    Ok(reply(outcome.await.and_then(turn_answer)))
}

async fn ask_own_model(host: Arc<Host>, call: &Call, prompt: Prompt, part: &str) -> Sampled {
    let form = if part == NARRATIVE { Form::Narration } else { Form::Prose };
    let cancel = call.ct.clone().into();
    let written = survive(move || host.write(&prompt, form, &cancel)).await;
    written.map_err(|error| error.to_string().trim_end_matches('.').into())
}

fn message(session: &Session, prompt: &Prompt, part: &str) -> CreateMessageRequest {
    let settings = &session.context.settings;
    let max_tokens = if part == NARRATIVE { settings.narrative_max_tokens } else { settings.summarize_max_tokens };
    let mut request = CreateMessageRequestParams::new(vec![SamplingMessage::user_text(prompt.material())], max_tokens)
        .with_system_prompt(&prompt.instructions);
    if let Some(model) = &settings.model {
        request = request.with_model_preferences(ModelPreferences::new().with_hints(vec![ModelHint::new(model)]));
    }
    CreateMessageRequest::new(request)
}

/// Those that have no response yet. The summary covers only older turns, so it can be asked for in the same round.
fn requests(session: &Session, pending: &Pending, responses: &InputResponses) -> InputRequests {
    let prompts = std::iter::once((NARRATIVE, &pending.narration))
        .chain(pending.summary.as_ref().map(|(prompt, _)| (SUMMARY, prompt)));
    let missing = prompts.filter(|(key, _)| !responses.contains_key(*key));
    missing.map(|(key, prompt)| (key.into(), InputRequest::CreateMessage(message(session, prompt, key)))).collect()
}

async fn sample(session: &Session, call: &Call, prompt: &Prompt, part: &str) -> Sampled {
    let options = PeerRequestOptions::with_timeout(Duration::from_secs(session.context.settings.sampling_timeout));
    let request = ServerRequest::CreateMessageRequest(message(session, prompt, part));
    let handle = call.peer.send_cancellable_request(request, options).await.map_err(|cause| cause.to_string())?;
    let id = handle.id.clone();
    tokio::select! {
        response = handle.await_response() => match response.map_err(|cause| cause.to_string())? {
            ClientResult::CreateMessageResult(result) => text_of(*result),
            _ => Err("the client's reply is not a message".into()),
        },
        () = call.ct.cancelled() => {
            let _ = call.peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await;
            Err("the call was cancelled".into())
        }
    }
}

fn text_of(result: CreateMessageResult) -> Sampled {
    if result.stop_reason.as_deref() == Some("refusal") {
        return Err("the model refused".into());
    }
    let was_cut_off =
        result.stop_reason.is_some_and(|reason| ["maxTokens", "max_tokens", "length"].contains(&reason.as_str()));
    let blocks = result.message.content.into_vec().into_iter();
    let texts: Vec<String> = blocks
        .filter_map(|block| if let SamplingMessageContentBlock::Text(text) = block { Some(text.text) } else { None })
        .collect();
    Some(texts.join("\n").trim().to_owned())
        .filter(|text| !text.is_empty())
        .map(|text| if was_cut_off { whole_sentences(&text) } else { text })
        .ok_or_else(|| "the model's reply has no text".into())
}
