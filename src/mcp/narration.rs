//! Asking the client's model to narrate: by a request to older clients, and by an input-required
//! round trip to those on protocol 2026-07-28.
#![expect(deprecated, reason = "sampling is deprecated, and is still how a server reaches the client's model")]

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
use crate::base::error::{Result, refuse};
use crate::base::pattern::pattern;
use crate::play::adventure::{Pending, Prompt, Step};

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

    let (narrative, summary) = if is_stateless(&call) {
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
        let narrative = sample(session, &call, &pending.narration).await;
        match pending.summary.as_ref().filter(|_| narrative.is_ok()) {
            Some((prompt, _)) => (narrative, Some(sample(session, &call, prompt).await)),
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

fn message(session: &Session, prompt: &Prompt) -> CreateMessageRequest {
    let mut request =
        CreateMessageRequestParams::new(vec![SamplingMessage::user_text(&prompt.user)], prompt.max_tokens)
            .with_system_prompt(&prompt.system);
    if let Some(model) = &session.context.settings.model {
        request = request.with_model_preferences(ModelPreferences::new().with_hints(vec![ModelHint::new(model)]));
    }
    CreateMessageRequest::new(request)
}

/// Those that have no response yet. The summary covers only older turns, so it can be asked for in the same round.
fn requests(session: &Session, pending: &Pending, responses: &InputResponses) -> InputRequests {
    let prompts = std::iter::once((NARRATIVE, &pending.narration))
        .chain(pending.summary.as_ref().map(|(prompt, _)| (SUMMARY, prompt)));
    let missing = prompts.filter(|(key, _)| !responses.contains_key(*key));
    missing.map(|(key, prompt)| (key.into(), InputRequest::CreateMessage(message(session, prompt)))).collect()
}

async fn sample(session: &Session, call: &Call, prompt: &Prompt) -> Sampled {
    let options = PeerRequestOptions::with_timeout(Duration::from_secs(session.context.settings.sampling_timeout));
    let request = ServerRequest::CreateMessageRequest(message(session, prompt));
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

/// Without the sentence that a token limit broke off. If that is the only one, an ellipsis ends it.
fn whole_sentences(text: &str) -> String {
    let ends = pattern!(r#"[.!?…]["'”’»)*_]*(\s|$)|[。！？][」』”]?"#).find_iter(text);
    ends.last().map_or_else(|| format!("{text}…"), |end| text[..end.end()].trim_end().into())
}
