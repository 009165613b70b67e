//! A scripted OpenAI-compatible endpoint on loopback, which keeps every request. The benchmarks use this too.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::client::Save;

#[derive(Clone)]
pub struct Asked {
    /// "ruling", "record" or "prose".
    pub role: String,
    pub head: String,
    pub body: Value,
    /// The messages' contents.
    pub text: String,
}

pub enum Say {
    Text(String),
    /// A status, more headers and a body.
    Raw(u16, &'static str, String),
}

impl From<&str> for Say {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Value> for Say {
    fn from(answer: Value) -> Self {
        Self::Text(answer.to_string())
    }
}

impl Say {
    pub fn error(status: u16, message: &str) -> Self {
        Self::Raw(status, "", json!({"error": {"message": message}}).to_string())
    }

    pub fn stream(lines: &[Value]) -> Self {
        let events: String = lines.iter().map(|line| format!(": waiting\n\ndata: {line}\n\n")).collect();
        Self::Raw(200, "Content-Type: text/event-stream\r\n", events + "data: [DONE]\n\n")
    }
}

pub struct Endpoint {
    pub url: String,
    requests: Arc<Mutex<Vec<Asked>>>,
}

impl Endpoint {
    pub fn new(script: impl Fn(&Asked) -> Say + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (kept, script) = (requests.clone(), Arc::new(script));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (kept, script) = (kept.clone(), script.clone());
                std::thread::spawn(move || {
                    let Some(asked) = read(&mut BufReader::new(&stream)) else { return };
                    kept.lock().unwrap().push(asked.clone());
                    let (status, headers, body) = match script(&asked) {
                        Say::Raw(status, headers, body) => (status, headers, body),
                        Say::Text(text) => (
                            200,
                            "",
                            json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}).to_string(),
                        ),
                    };
                    let _ = stream.write_all(
                        format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len())
                            .as_bytes(),
                    );
                });
            }
        });
        Self { url, requests }
    }

    /// Each role's answers in turn, and then its last again.
    pub fn answering(rulings: &[Value], tellings: &[&str], records: &[Value]) -> Self {
        let texts = |answers: &[Value]| answers.iter().map(Value::to_string).collect::<Vec<_>>();
        let lists = Mutex::new([texts(rulings), tellings.iter().map(ToString::to_string).collect(), texts(records)]);
        Self::new(move |asked| {
            let list = &mut lists.lock().unwrap()
                [["ruling", "prose", "record"].iter().position(|role| *role == asked.role).unwrap()];
            Say::Text(if list.len() > 1 { list.remove(0) } else { list.first().cloned().unwrap_or("{}".into()) })
        })
    }

    pub fn requests(&self, role: &str) -> Vec<Asked> {
        self.requests.lock().unwrap().iter().filter(|asked| asked.role == role).cloned().collect()
    }

    /// What the role was sent after its instructions.
    pub fn asked(&self, role: &str) -> Vec<String> {
        self.requests(role)
            .iter()
            .map(|asked| asked.body["messages"][1]["content"].as_str().unwrap_or_default().into())
            .collect()
    }

    pub fn command(&self, save: &Save, arguments: &[&str]) -> Command {
        save.command(&[arguments, &["--llm-url", &self.url, "--llm-model", "scripted"]].concat())
    }

    /// Plays lines in world 1, and returns all that is printed.
    pub fn play(&self, save: &Save, lines: &[&str]) -> String {
        in_terminal(self.command(save, &["play", "1", "--terminal"]), lines)
    }
}

pub fn in_terminal(mut command: Command, lines: &[&str]) -> String {
    let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    process.stdin.take().unwrap().write_all(lines.join("\n").as_bytes()).unwrap();
    let output = process.wait_with_output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn read(stream: &mut impl BufRead) -> Option<Asked> {
    let head: Vec<String> = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: "))?.parse().ok()?;
    let body: Value = serde_json::from_reader(stream.take(length)).ok()?;
    let text: String = body["messages"].as_array()?.iter().filter_map(|own| own["content"].as_str()).collect();
    let role = match body["response_format"]["json_schema"]["name"].as_str() {
        Some(name) => name,
        None if text.starts_with("You are the referee") => "ruling",
        None if text.starts_with("You are the scribe") => "record",
        None => "prose",
    };
    Some(Asked { role: role.into(), head: head.join("\n"), text, body })
}
