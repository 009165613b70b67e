//! Each world as a model for chat apps.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};

use rand::prelude::*;

use crate::referee::inn;
use crate::support::endpoint::{Asked, Endpoint, Say};
use crate::support::web::{self, Listener, Reply};
use crate::support::*;

struct App {
    server: Listener,
    key: String,
}

impl App {
    fn start(endpoint: &Endpoint, save: &Save, more: &[&str]) -> Self {
        let mut command = endpoint.command(save, &[&["play", "--port", "0"], more].concat());
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let lines: Vec<String> =
            BufReader::new(process.stdout.take().unwrap()).lines().take(3).map(Result::unwrap).collect();
        let address = lines[1].strip_prefix("API: http://").unwrap().strip_suffix("/v1").unwrap().to_owned();
        let path = lines[0].split_once(&address).unwrap().1.into();
        Self { server: Listener { process, address, path }, key: lines[2].strip_prefix("Key: ").unwrap().into() }
    }

    fn post(&self, body: &Value) -> Reply {
        self.server.request(
            "POST /v1/chat/completions",
            &[&format!("Authorization: Bearer {}", self.key)],
            &body.to_string(),
        )
    }

    /// The reply, or the error's message.
    fn send(&self, chat: &[impl AsRef<str>]) -> Result<String, String> {
        let answer: Value = self.post(&request(chat)).body.parse().unwrap();
        answer["choices"][0]["message"]["content"]
            .as_str()
            .map(Into::into)
            .ok_or_else(|| answer["error"]["message"].to_string())
    }

    /// Sends a message after the chat, and adds both it and the reply.
    fn go_on(&self, chat: &mut Vec<String>, message: &str) {
        chat.push(message.into());
        let reply = self.send(chat).unwrap();
        chat.push(reply);
    }
}

fn request(chat: &[impl AsRef<str>]) -> Value {
    let turns = chat
        .iter()
        .zip(["user", "assistant"].into_iter().cycle())
        .map(|(text, role)| json!({"role": role, "content": text.as_ref()}));
    let system = |text: &str| json!({"role": "system", "content": text});
    json!({"model": "Harbour", "top_a": 1, "messages": Value::from_iter([system("Be terse.")].into_iter().chain(turns).chain([system("No lists.")]))})
}

fn attempt(asked: &Asked) -> &str {
    asked.text.rsplit("<attempt>\nPlayer: ").next().unwrap().lines().next().unwrap()
}

/// Each turn rolls, and leaves its message as an event. No two tellings are alike.
fn game_master() -> Endpoint {
    let tellings = AtomicUsize::new(0);
    Endpoint::new(move |asked| {
        match asked.role.as_str() {
        "ruling" if !asked.text.contains("<rolled>") => json!({"rolls": [{"notation": "3d20", "reason": "Luck"}]}).into(),
        "ruling" => json!({"changes": [update("Ilse", json!({"attributes": [{"name": "gold", "add": 1}]}))], "summary": attempt(asked)}).into(),
        "prose" => Say::Text(format!("This is telling {} of all. It goes on", tellings.fetch_add(1, Ordering::Relaxed))),
        _ => json!({}).into(),
    }
    })
}

fn deeds(client: &mut Client) -> Vec<String> {
    client.all_events().into_iter().rev().filter(|event| !event.starts_with("Rolled")).collect()
}

#[test]
fn the_world_is_that_of_the_final_chat() {
    for seed in seeds(3) {
        let mut rng = StdRng::seed_from_u64(seed);
        let mut client = inn();
        let endpoint = game_master();
        let app = App::start(&endpoint, &client.save, &[]);
        let mut chat = Vec::new();
        app.go_on(&mut chat, "I come in.");
        for _ in 0..25 {
            let mut message = ["I wait.", "I wait.", "I run.", "I hide."].choose(&mut rng).unwrap().to_string();
            match rng.random_range(0..6) {
                // A swipe, after which either telling is kept.
                0 => {
                    let other = app.send(&chat[..chat.len() - 1]).unwrap();
                    if rng.random() {
                        *chat.last_mut().unwrap() = other;
                    }
                }
                1 => chat.truncate(chat.len().saturating_sub(2 * rng.random_range(1..4)).max(2)),
                2 => *chat.last_mut().unwrap() = chat.last().unwrap().replace(" It goes on", ""),
                3 if chat.len() > 2 => {
                    message = format!("{} Or not.", chat[chat.len() - 2]);
                    chat.truncate(chat.len() - 2);
                }
                _ => {}
            }
            app.go_on(&mut chat, &message);
            assert_eq!(deeds(&mut client), Vec::from_iter(chat.iter().step_by(2).cloned()), "seed {seed}");
        }
        let state = |client: &mut Client| {
            client.save.run(&["export", "1", "--format", "json", "--out", "world.json", "--force"]);
            let exported: Value = client.save.get("world.json").parse().unwrap();
            (client.all_events(), client.entity("Ilse")["attributes"].take(), column(&exported["chat"], "text"))
        };
        let played = state(&mut client);
        let told = Value::from_iter(chat.iter().map(|message| message.lines().last().unwrap()));
        assert_eq!(played.2, told, "seed {seed}");
        client.ask("rewind_world", json!({"revision": 2}));
        let mut straight = Vec::new();
        chat.iter().step_by(2).for_each(|message| app.go_on(&mut straight, message));
        let again = state(&mut client);
        assert_eq!((played.0, played.1), (again.0, again.1), "seed {seed}");
    }
}

#[test]
fn branches_take_turns_and_strangers_do_not_undo_each_other() {
    let mut client = inn();
    let endpoint = game_master();
    let app = App::start(&endpoint, &client.save, &[]);
    let mut chat = Vec::new();
    ["One.", "Two.", "Three."].iter().for_each(|message| app.go_on(&mut chat, message));
    app.go_on(&mut chat[..2].to_vec(), "Other.");
    assert_eq!(deeds(&mut client), ["One.", "Other."]);
    app.go_on(&mut chat, "Four.");
    // An app drops old messages, and keeps one that got no answer.
    chat.drain(..6);
    let mut body = request(&[&chat[..], &["Lost.".into()]].concat());
    body["messages"]
        .as_array_mut()
        .unwrap()
        .push(json!({"role": "user", "content": [{"type": "text", "text": "Five."}, {"type": "image_url"}]}));
    assert_eq!(app.post(&body).status, 200);
    assert_eq!(deeds(&mut client), ["One.", "Two.", "Three.", "Four.", "Five."]);

    let mut second = Vec::new();
    app.go_on(&mut second, "Elsewhere.");
    assert_has(app.send(&[&chat[..], &["Six.".into()]].concat()).unwrap_err(), &["played elsewhere", "fork"]);
    (0..11).for_each(|number| app.go_on(&mut second, &format!("Step {number}.")));
    assert_has(app.send(&[&second[..2], &["Back.".into()]].concat()).unwrap_err(), &["11 turns", "fork"]);
    client.record("By hand.");
    assert_has(app.send(&[&second[..22], &["Back.".into()]].concat()).unwrap_err(), &["someone else", "fork"]);
    assert_eq!(deeds(&mut client).len(), 18);
    assert_has(client.save.run(&["fork", "Harbour", "Kept"]), &["world 2"]);
}

#[test]
fn an_apps_own_requests_play_no_turn_and_need_the_key() {
    let mut client = inn();
    let endpoint = game_master();
    let app = App::start(&endpoint, &client.save, &[]);
    let reply = app.send(&["I sit."]).unwrap();
    assert!(reply.starts_with("> 🎲 Rolled 3d20 for Luck"), "{reply}");
    assert_has(&endpoint.asked("prose")[0], &["Be terse.", "No lists."]);
    assert_lacks(endpoint.asked("ruling").concat(), &["Be terse."]);
    for errand in [
        request(&["I sit.", &reply]),
        request(&["### Task:\nMake tags."]),
        request(&["Your task is to reflect the speaker's likely facial expression."]),
        json!({"model": "Harbour", "messages": [{"role": "system", "content": "Available Tools: []"}, {"role": "user", "content": "Query: I sit."}]}),
        request(&[format!("A title for: {reply}")]),
        json!({"model": "Harbour", "messages": [{"role": "user", "content": "Hi"}]}),
    ] {
        assert_eq!(app.post(&errand).status, 200);
        assert_eq!(endpoint.requests("prose").last().unwrap().body["messages"], errand["messages"]);
    }
    assert_eq!(deeds(&mut client), ["I sit."]);
    assert_eq!(app.post(&json!({"model": "Nowhere", "messages": [{"role": "user", "content": "Hm"}]})).status, 404);
    assert_eq!(app.post(&json!({"model": "Harbour"})).status, 400);
    assert_has(app.send(&["a".repeat(9 << 20)]).unwrap_err(), &["8 MiB"]);
    assert_has(app.send(&["a".repeat(9_000)]).unwrap_err(), &["--llm-context"]);

    let models =
        |app: &App, key: &str| app.server.request("GET /v1/models", &[&format!("Authorization: Bearer {key}")], "");
    assert_has(models(&App::start(&endpoint, &client.save, &[]), &app.key).body, &["\"id\":\"Harbour\""]);
    assert_eq!(models(&app, app.server.path.trim_matches('/')).status, 401);
    assert_eq!(app.server.request(&format!("GET /{}/", app.key), &[], "").status, 403);
    assert_eq!(models(&App::start(&endpoint, &client.save, &["--new-key"]), &app.key).status, 401);
}

#[test]
fn a_stream_starts_at_once_and_a_client_that_hangs_up_has_played_no_turn() {
    let mut client = inn();
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let endpoint = Endpoint::new(move |asked| match asked.role.as_str() {
        "ruling" => json!({"summary": attempt(asked)}).into(),
        "prose" if asked.text.contains("I stall.") => {
            let _ = released.lock().unwrap().recv();
            "Late.".into()
        }
        _ => "{}".into(),
    });
    let app = App::start(&endpoint, &client.save, &[]);
    let body = merged(request(&["I stall."]), json!({"stream": true})).to_string();
    let mut stream = app.server.connect();
    let head = web::head("POST /v1/chat/completions", &[&format!("Authorization: Bearer {}", app.key)], body.len());
    stream.get_mut().write_all((head + &body).as_bytes()).unwrap();
    let heard: Vec<String> = stream.lines().map(Result::unwrap).take_while(|line| !line.starts_with(':')).collect();
    assert_has(heard.concat(), &["text/event-stream", "\"role\":\"assistant\""]);
    app.send(&["I go."]).unwrap();
    drop(release);
    assert_eq!(deeds(&mut client), ["I go."]);
}

#[test]
fn branches_that_end_in_the_same_words_stay_apart() {
    let mut client = inn();
    let endpoint = game_master();
    let app = App::start(&endpoint, &client.save, &[]);
    let mut chat = Vec::new();
    ["Enter.", "Kill.", "Go on."].iter().for_each(|message| app.go_on(&mut chat, message));
    let mut branch = chat[..2].to_vec();
    ["Spare.", "Go on."].iter().for_each(|message| app.go_on(&mut branch, message));
    app.go_on(&mut chat, "Leave.");
    assert_eq!(deeds(&mut client), ["Enter.", "Kill.", "Go on.", "Leave."]);
    app.go_on(&mut branch, "Rest.");
    assert_eq!(deeds(&mut client), ["Enter.", "Spare.", "Go on.", "Rest."]);
}

#[test]
fn an_oversized_errand_leaves_the_game_its_context() {
    let client = inn();
    let endpoint = Endpoint::new(|asked| {
        if asked.text.contains("### Task:") { Say::error(400, "context_length_exceeded") } else { "{}".into() }
    });
    let app = App::start(&endpoint, &client.save, &[]);
    (0..6).for_each(|_| assert!(app.send(&[format!("### Task: {}", "a ".repeat(20_000))]).is_err()));
    app.send(&["I go."]).unwrap();
}
