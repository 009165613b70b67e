//! How real endpoints differ.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::referee::inn;
use crate::support::endpoint::{Asked, Endpoint, Say, in_terminal};
use crate::support::*;

fn usual(asked: &Asked) -> Say {
    if asked.role == "prose" { "Rain falls.".into() } else { json!({}).into() }
}

/// `quirk` answers instead, where it will. Returns the endpoint, and what one turn printed.
fn with(quirk: impl Fn(&Asked) -> Option<Say> + Send + Sync + 'static) -> (Endpoint, String) {
    let endpoint = Endpoint::new(move |asked| quirk(asked).unwrap_or_else(|| usual(asked)));
    let printed = endpoint.play(&inn().save, &["I wait."]);
    (endpoint, printed)
}

fn delta(content: &str, finish: Option<&str>) -> Value {
    json!({"choices": [{"delta": {"content": content}, "finish_reason": finish}]})
}

fn assert_strict(schema: &Value) {
    assert!(schema.as_object().unwrap().keys().all(|key| {
        ["type", "enum", "items", "properties", "required", "additionalProperties"].contains(&key.as_str())
    }));
    if let Some(properties) = schema["properties"].as_object() {
        assert_eq!(
            (&schema["required"], &schema["additionalProperties"]),
            (&properties.keys().cloned().collect(), &json!(false))
        );
        properties.values().for_each(assert_strict);
    }
    schema.get("items").into_iter().for_each(assert_strict);
}

#[test]
fn requests_suit_the_strictest_endpoint_and_carry_the_key() {
    let client = inn();
    let endpoint = Endpoint::new(usual);
    let url = format!("{}/openrouter/", endpoint.url);
    let mut command =
        client.save.command(&["play", "--terminal", "--llm-narrator-model", "poet", "--llm-context", "4096"]);
    command.envs([
        ("RPG_WORLDSTATE_LLM_URL", &*url),
        ("RPG_WORLDSTATE_LLM_MODEL", "judge"),
        ("RPG_WORLDSTATE_LLM_KEY", "sk-private"),
    ]);
    command.env("ALL_PROXY", "http://127.0.0.1:9").env_remove("NO_PROXY").env_remove("no_proxy");
    in_terminal(command, &[&"I talk on. ".repeat(150)[..]; 4]);
    for (role, model) in [("ruling", "judge"), ("prose", "poet"), ("record", "judge")] {
        let requests = endpoint.requests(role);
        assert!(!requests.is_empty(), "{role}");
        for Asked { head, body, text, .. } in &requests {
            assert_has(head, &["POST /v1/openrouter/chat/completions ", "authorization: Bearer sk-private"]);
            assert_eq!(
                (&body["model"], &body["temperature"], &body["messages"][0]),
                (&json!(model), &Value::Null, &requests[0].body["messages"][0])
            );
            assert!(text.len() as u64 / 3 + body["max_tokens"].as_u64().unwrap() <= 4_096);
            if let Some(format) = body.get("response_format") {
                assert_eq!(
                    (&format["json_schema"]["strict"], &body["provider"]["require_parameters"]),
                    (&json!(true), &json!(true))
                );
                assert_strict(&format["json_schema"]["schema"]);
                format["json_schema"]["schema"]["required"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .for_each(|field| assert_has(text, &[&field.to_string()]));
            }
        }
    }
    assert_lacks(client.save.all_bytes("save"), &["sk-private"]);
}

#[test]
fn a_refused_parameter_is_left_out_from_then_on() {
    let (endpoint, printed) = with(|asked| {
        let refused = ["max_tokens", "response_format", "stream_options"]
            .into_iter()
            .find(|name| asked.body.get(name).is_some())?;
        Some(Say::Raw(
            400,
            "",
            json!([{"error": {"message": format!("Unsupported parameter: '{refused}'.")}}]).to_string(),
        ))
    });
    assert_has(printed, &["Rain falls."]);
    let records = endpoint.requests("record");
    assert!(records.len() == 1 && records[0].body["max_completion_tokens"].is_u64());
}

#[test]
fn thinking_and_fences_are_no_part_of_an_answer() {
    let ruling = json!({"seen": "A bell."});
    let message = |content: String, reasoning: String| {
        Say::Raw(
            200,
            "",
            json!({"choices": [{"message": {"content": content, "reasoning_content": reasoning}}]}).to_string(),
        )
    };
    for in_reasoning in [false, true] {
        let ruling = ruling.clone();
        let (endpoint, printed) = with(move |asked| match asked.role.as_str() {
            "ruling" if in_reasoning => Some(message(String::new(), ruling.to_string())),
            "ruling" => Some(message(format!("<think>{{hm}}</think>Here:\n```json\n{ruling}\n```"), String::new())),
            "prose" => Some(Say::stream(&[
                json!({"choices": []}),
                delta("<th", None),
                delta("ink>Hm.</think>\nIt ", None),
                delta("rings. And", Some("length")),
            ])),
            _ => None,
        });
        assert!(printed.starts_with("It rings."), "{printed}");
        assert_has(&endpoint.asked("prose")[0], &["A bell."]);
        assert_has(&endpoint.asked("record")[0], &["Narrator: It rings.\n"]);
    }
    let (_, printed) = with(move |asked| (asked.role == "prose").then(|| message(String::new(), "Musing.".into())));
    assert!(printed.contains("empty") && !printed.contains("Musing"), "{printed}");
}

#[test]
fn a_failure_says_what_to_do_and_stores_nothing() {
    type Failure = fn(&Asked) -> Say;
    let cases: [(&str, Failure, &str); 9] = [
        ("ruling", |_| Say::error(401, "No key."), "RPG_WORLDSTATE_LLM_KEY"),
        ("ruling", |_| Say::error(404, "model 'scripted' not found"), "--llm-model"),
        (
            "ruling",
            |_| Say::Raw(200, "", json!({"error": "Unexpected endpoint or method."}).to_string()),
            "ends in /v1",
        ),
        ("ruling", |_| Say::Raw(429, "", json!({"error": {"code": "insufficient_quota"}}).to_string()), "credit"),
        ("ruling", |_| Say::error(400, "Flagged: buried the hush crown"), "quotes the request"),
        (
            "ruling",
            |_| {
                Say::Raw(
                    200,
                    "",
                    json!({"choices": [{"message": {"content": null}, "finish_reason": "length"}]}).to_string(),
                )
            },
            "reasoning",
        ),
        ("prose", |_| Say::stream(&[delta("It", None), delta("", None)]), "broke off"),
        (
            "prose",
            |_| Say::stream(&[delta("It", None), json!({"error": {"code": 502, "message": "Provider gone."}})]),
            "Provider gone.",
        ),
        ("prose", |_| Say::Raw(404, "", "<html>".into()), "--llm-url"),
    ];
    for (role, failure, advice) in cases {
        let (endpoint, printed) = with(move |asked| (asked.role == role).then(|| failure(asked)));
        assert_has(&printed, &["Nothing was changed.", advice]);
        assert_lacks(printed, &["hush"]);
        assert_eq!((endpoint.requests(role).len(), endpoint.requests("record").len()), (1, 0), "{advice}");
    }
    let client = inn();
    assert_has(client.save.fail(&["play"]), &["--llm-url http://localhost:11434/v1"]);
    let closed = format!("http://{}/v1", std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    assert_has(
        in_terminal(client.save.command(&["play", "--terminal", "--llm-url", &closed, "--llm-model", "m"]), &["Hm."]),
        &["is running"],
    );
    let echoing = Endpoint::new(|_| Say::error(401, "Incorrect key: sk-private."));
    let mut command = echoing.command(&client.save, &["play", "--terminal"]);
    command.env("RPG_WORLDSTATE_LLM_KEY", "sk-private");
    assert_lacks(in_terminal(command, &["Hm."]) + &client.save.all_bytes("save"), &["sk-private"]);
}

#[test]
fn a_passing_fault_is_tried_again_and_a_silent_endpoint_given_up() {
    let count = AtomicUsize::new(0);
    let (_, printed) = with(move |_| {
        let status =
            [408, 409, 503, 0, 429, 500].get(count.fetch_add(1, Ordering::Relaxed)).filter(|status| **status > 0)?;
        Some(Say::Raw(*status, "Retry-After: 0\r\n", String::new()))
    });
    assert_has(printed, &["Rain falls."]);
    let silent = Endpoint::new(|_| {
        loop {
            std::thread::park();
        }
    });
    let client = inn();
    assert_has(
        in_terminal(silent.command(&client.save, &["play", "--terminal", "--llm-timeout", "1"]), &["Hm."]),
        &["too long"],
    );
}

#[test]
fn a_prompt_shrinks_to_the_context_that_the_endpoint_has() {
    for is_silent in [true, false] {
        let mut client = inn();
        client.apply(
            (0..60)
                .map(|number| {
                    create(
                        "note",
                        &format!("Rule {number}"),
                        json!({"pinned": true, "description": "No ale. ".repeat(40)}),
                    )
                })
                .collect(),
        );
        let endpoint = Endpoint::new(move |asked| {
            match (asked.text.len() / 3 > 4_096, is_silent) {
            (true, true) => Say::Raw(200, "", json!({"choices": [{"message": {"content": "{\"seen\": \"Half read.\"}"}}], "usage": {"prompt_tokens": 4_096}}).to_string()),
            (true, false) => Say::Raw(400, "", json!({"error": {"type": "exceed_context_size_error", "n_ctx": 4_096}}).to_string()),
            (false, _) => usual(asked),
        }
        });
        let printed = endpoint.play(&client.save, &["I wait."]);
        assert_eq!(
            (printed.contains("Rain falls."), printed.contains("OLLAMA_CONTEXT_LENGTH")),
            (true, is_silent),
            "{printed}"
        );
        assert_eq!(endpoint.requests("ruling").len(), 2);
        assert_lacks(&endpoint.asked("prose")[0], &["Half read."]);
    }
}
