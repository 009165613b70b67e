//! A sample campaign, played by real MCP calls to this same program.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::output::say;
use super::place::Place;
use crate::base::error::{Error, Result, refusal};

const NAME: &str = "The Lantern Ferry";
const CAMPAIGN: &str = include_str!("demo.json");

struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::io("talk to the server", cause)
}

impl Client {
    fn start(place: &Place) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe().map_err(failed)?);
        command
            .args(["--transport", "stdio", "--db"])
            .arg(&place.directory)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut server = command.spawn().map_err(failed)?;
        let answers = BufReader::new(server.stdout.take().ok_or_else(|| failed("it has no output"))?);
        let mut client = Self { server, answers };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "demo", "version": "1"}});
        client.request("initialize", hello)?;
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(client)
    }

    fn send(&mut self, message: Value) -> Result<()> {
        writeln!(self.server.stdin.as_mut().ok_or_else(|| failed("it has no input"))?, "{message}").map_err(failed)
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))?;
        let mut line = String::new();
        self.answers.read_line(&mut line).map_err(failed)?;
        Ok(serde_json::from_str::<Value>(&line).map_err(failed)?["result"].take())
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<Value> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
        let text = result["content"][0]["text"].as_str().unwrap_or_default();
        serde_json::from_str(text).map_err(|_| refusal!("{tool}: {text}"))
    }

    /// Prints the call, and returns its answer.
    fn show(&mut self, tool: &str, arguments: Value) -> Result<Value> {
        say(format_args!("   > {tool} {arguments}"))?;
        self.call(tool, arguments)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes its input first, which ends it.
        let _ = self.server.wait();
    }
}

fn answer(value: &Value) -> Result<()> {
    say(format_args!("   < {value}"))
}

pub fn run(place: &Place) -> Result<()> {
    // An earlier demo's world may since have become someone's campaign, so it is never touched.
    let campaign = place.open_or_create()?;
    let (mut name, mut copy) = (NAME.to_owned(), 1);
    while campaign.world_named(&name)?.is_some() {
        copy += 1;
        name = format!("{NAME} {copy}");
    }
    drop(campaign);

    let mut client = Client::start(place)?;
    let mut script: Value = serde_json::from_str(CAMPAIGN).map_err(failed)?;
    script["world"]["name"] = name.as_str().into();
    let world = client.call("create_world", script["world"].take())?["id"].take();
    let in_world = |mut arguments: Value| {
        arguments["worldId"] = world.clone();
        arguments
    };
    for step in script["setup"].as_array().into_iter().flatten() {
        client.call(step["tool"].as_str().unwrap_or_default(), in_world(step["arguments"].clone()))?;
    }
    say(format_args!("Added the sample campaign \"{name}\" as world {world}."))?;
    // What follows has secrets of its own and is taken back, so that the campaign stays unspoilt.
    let beginning = client.call("recall", in_world(json!({})))?["revision"].take();
    client.call("apply_world_changes", in_world(script["prop"].take()))?;

    say("\n1. A turn is saved in one call. Wren shields the ferrywoman, and is cut.")?;
    answer(&client.show("apply_world_changes", in_world(script["turn"].take()))?)?;

    say("\n2. The game master recalls what the next turn needs, through a typo.")?;
    let question = json!({"text": "I unwrap the hony cake."});
    let mentioned = |recalled: Value| {
        recalled["entities"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|row| row["why"] == "mentioned")
            .try_for_each(answer)
    };
    mentioned(client.show("recall", in_world(question.clone()))?)?;

    say("\n3. A player asks the same. The secrets are withheld: there are no gmNotes.")?;
    mentioned(client.show("recall", in_world(json!({"text": question["text"], "includeSecrets": false})))?)?;

    say("\n4. The server rolls the dice.")?;
    answer(&client.show("roll_dice", json!({"notation": "2d6+1"}))?)?;

    say("\n5. The player takes the turn back, and the wound goes with it.")?;
    let wren = in_world(json!({"ref": "Wren"}));
    let wounded = client.call("get_entity", wren.clone())?["entity"]["attributes"]["hp"].take();
    answer(&client.show("rewind_world", in_world(json!({"steps": 1})))?)?;
    say(format_args!(
        "   Wren had {wounded} hp, and now has {}.",
        client.call("get_entity", wren)?["entity"]["attributes"]["hp"]
    ))?;

    say("\n6. A theft happens off stage. The record is true, and players notice nothing.")?;
    client.show("apply_world_changes", in_world(script["deed"].take()))?;
    for (who, sees_secrets) in [("The game master", true), ("A player", false)] {
        let page = client.call("get_entity", in_world(json!({"ref": "Honey cake", "includeSecrets": sees_secrets})))?;
        say(format_args!("   {who} finds the cake with {}.", page["entity"]["holder_name"]))?;
    }

    say("\n7. The thief lies. Each character's mind holds only what it witnessed, so Wren believes him.")?;
    answer(&client.show("apply_world_changes", in_world(script["lie"].take()))?)?;
    for who in ["Wren", "Pim", "Reeve Maltby"] {
        let mind = client.show("recall", in_world(json!({"speakAs": who, "about": "Honey cake"})))?;
        answer(&mind["story"].as_array().into_iter().flatten().map(|event| event["summary"].clone()).collect())?;
    }

    say("\n8. Time passes, and a deadline comes due. The last rewind takes all of this back, for your own game.")?;
    answer(&client.call("recall", in_world(json!({})))?["upcoming"])?;
    answer(&client.show("apply_world_changes", in_world(json!({"advance": "4 days"})))?)?;
    answer(&client.show("rewind_world", in_world(json!({"revision": beginning})))?)?;

    let program = std::env::current_exe().map_err(failed)?;
    let prefix = format!("\"{}\" --db \"{}\"", program.display(), place.directory.display());
    say(format_args!(
        "\nPlay it in a browser, with a model of your own:\n  {prefix} play --llm-url URL --llm-model NAME\n\
         Or connect an assistant (claude-desktop, claude-code, codex, cursor, vscode or oterm):\n  {prefix} config claude-desktop --write\n\
         Open the viewer:\n  {prefix} view"
    ))?;
    super::embeddings::advice().map_or(Ok(()), say)
}
