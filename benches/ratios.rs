//! What is promised as a ratio. Both sides are measured in turns, so that the machine's drift cancels out.
//! `cargo bench --bench ratios -- write` runs the parts whose names have that word.

mod support;

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use rand::prelude::*;
use serde_json::{Value, json};

use self::support::client::{Client, Save};
use self::support::endpoint::Endpoint;
use self::support::web::{Listener, head};
use self::support::{Generator, name, peak_megabytes};

const PARTS: [(&str, fn()); 8] = [
    ("referee", referee),
    ("write", write),
    ("off stage", off_stage),
    ("long campaign", long_campaign),
    ("minds", minds),
    ("crowd", crowd),
    ("meaning", meaning),
    ("repeats", repeats),
];

fn main() {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    for (name, part) in PARTS.into_iter().filter(|(name, _)| name.contains(&wanted)) {
        println!("\n{name}: median and mean in ms, and the median's ratio to the first row's");
        part();
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let _result = work();
    start.elapsed()
}

fn compare(rounds: usize, sides: &mut [(&str, &mut dyn FnMut() -> Duration)]) {
    let mut times = vec![Vec::new(); sides.len()];
    let mut order = Vec::from_iter(0..sides.len());
    for _ in 0..rounds {
        // A side is quicker after one that has run the same code.
        order.shuffle(&mut rand::rng());
        for &at in &order {
            times[at].push(sides[at].1().as_secs_f64() * 1_000.0);
        }
    }
    times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
    for ((label, _), own) in sides.iter().zip(&times) {
        let (median, mean) = (own[rounds / 2], own.iter().sum::<f64>() / rounds as f64);
        println!("  {label:52} {median:8.2} {mean:8.2} {:6.2}x", median / times[0][rounds / 2]);
    }
}

/// One key, in the mode and with the durability of our own commits.
fn bare_commits(path: &std::path::Path) -> impl FnMut() -> Duration + use<> {
    let database = redb::Builder::new().set_concurrency_mode(redb::ConcurrencyMode::MultiWriter).create(path).unwrap();
    move || {
        timed(|| {
            let transaction = database.begin_write().unwrap();
            let table = redb::TableDefinition::<u64, u64>::new("bare");
            transaction.open_table(table).unwrap().insert(1, rand::random::<u64>()).unwrap();
            transaction.commit().unwrap();
        })
    }
}

/// From the line sent to the answer read, without this client's work on either.
fn round_trip(client: &mut Client, mut request: Value, expected: &str) -> Duration {
    (request["jsonrpc"], request["id"]) = ("2.0".into(), 0.into());
    let (line, start) = (request.to_string(), Instant::now());
    client.send_line(line.as_bytes());
    let (reply, time) = (client.receive_line(), start.elapsed());
    assert!(reply.contains(expected), "{reply}");
    time
}

/// One entity in 20 is secret, since a write searches its summary for their names.
fn add_secrets(client: &mut Client, generator: &mut Generator, size: u64) {
    for ids in Vec::from_iter(size + 1..=size + size / 20).chunks(500) {
        let secret = |&id: &u64| {
            let name = if id.is_multiple_of(3) { format!("The {}", name(id)) } else { name(id) };
            json!({"action": "create", "kind": "character", "name": name, "description": generator.prose(), "secret": true})
        };
        client.apply(ids.iter().map(secret).collect());
    }
}

fn write() {
    for size in [1_000, 100_000] {
        let mut generator = Generator::new(size);
        let mut client = generator.world(size);
        add_secrets(&mut client, &mut generator, size);
        let save = client.save.clone();
        save.run(&["backup", "copy"]);
        let (mut other, client) = (Save::new().serve(), RefCell::new(client));
        let apply = |arguments: Value| {
            let params = json!({"name": "apply_world_changes", "arguments": arguments});
            round_trip(&mut client.borrow_mut(), json!({"method": "tools/call", "params": params}), "revision")
        };
        let mut plain = Generator::new(0);
        let mut one_change = || {
            let (id, status) = (plain.rng.random_range(1..=size / 2), name(plain.rng.random_range(0..999)));
            let change = json!({"action": "update", "entityId": id, "status": status});
            apply(json!({"worldId": 1, "changes": [change], "summary": plain.prose()}))
        };
        let mut turn = || {
            let mut arguments = generator.turn(size);
            arguments["requestId"] = format!("{:032x}", generator.rng.random::<u128>()).into();
            apply(arguments)
        };
        compare(
            1_001,
            &mut [
                ("bare commit, in a copy of the save", &mut bare_commits(&save.scratch().join("copy/save.redb"))),
                ("bare commit, in an empty file", &mut bare_commits(&save.scratch().join("empty.redb"))),
                ("a ping over stdio", &mut || round_trip(&mut other, json!({"method": "ping"}), "result")),
                (&format!("one change over stdio, {size} entities"), &mut one_change),
                (&format!("a turn over stdio, {size} entities"), &mut turn),
            ],
        );
    }
}

/// A turn of `play` against an endpoint that answers at once: a roll, a ruling and a narration.
fn referee() {
    for size in [1_000, 100_000] {
        let mut generator = Generator::new(size);
        let mut client = generator.world(size);
        add_secrets(&mut client, &mut generator, size);
        let prose = std::sync::Mutex::new(Generator::new(1));
        let endpoint = Endpoint::new(move |asked| {
            let mut generator = prose.lock().unwrap();
            match asked.role.as_str() {
                "ruling" if asked.text.contains("I risk it.\n</attempt>\nRule") => {
                    json!({"rolls": [{"notation": "1d20", "against": "12"}]}).into()
                }
                "ruling" => {
                    let mut ruling = generator.turn(size);
                    ruling["seen"] = generator.prose().into();
                    ruling.into()
                }
                "prose" => [(); 3].map(|()| generator.prose()).join(". ").as_str().into(),
                _ => json!({}).into(),
            }
        });
        let mut command = endpoint.command(&client.save, &["play", "1", "--terminal"]);
        let mut play = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let terminal = RefCell::new((play.stdin.take().unwrap(), BufReader::new(play.stdout.take().unwrap()).lines()));
        let (client, generator) = (RefCell::new(client), RefCell::new(generator));
        let message = || format!("I ask about {:.80}", generator.borrow_mut().prose());
        let turn = |ending: &str| {
            let (input, lines) = &mut *terminal.borrow_mut();
            let line = format!("{}. {ending}\n", message());
            let records = endpoint.requests("record").len();
            let time = timed(|| {
                input.write_all(line.as_bytes()).unwrap();
                lines.find(|line| line.as_ref().unwrap().is_empty()).unwrap()
            });
            // The scribe works while the player reads, and must not slow the next measurement.
            while endpoint.requests("record").len() == records {
                std::thread::sleep(Duration::from_millis(20));
            }
            std::thread::sleep(Duration::from_millis(50));
            time
        };
        let by_hand = |recalls: usize| {
            let questions = Vec::from_iter((0..recalls).map(|_| json!({"text": message()})));
            let write = generator.borrow_mut().turn(size);
            let mut client = client.borrow_mut();
            timed(|| {
                questions.into_iter().for_each(|question| drop(client.ask("recall", question)));
                client.call("apply_world_changes", write)
            })
        };
        compare(
            101,
            &mut [
                (&format!("three recalls and a write, {size} entities"), &mut || by_hand(3)),
                ("one recall and a write", &mut || by_hand(1)),
                ("a turn", &mut || turn("I wait.")),
                ("a turn with a roll", &mut || turn("I risk it.")),
            ],
        );
        drop(terminal);
        play.wait().unwrap();
    }
}

/// Timers and hidden values, in a world that has 10,000 of each and in one that has 100. They are on characters,
/// so that both answers have the same plots.
fn off_stage() {
    const SIZE: u64 = 100_000;
    let deed = |id: u64| {
        let timers = [json!({"name": "Fuse", "in": format!("{} min", rand::random_range(1..1_000_000))})];
        let attributes = [json!({"name": "hp", "add": -1})];
        json!({"action": "update", "entityId": id, "offStage": true, "status": name(id), "attributes": attributes, "timers": timers})
    };
    let mut generator = Generator::new(1);
    let [mut few, mut many] = [100, 10_000].map(|count: usize| {
        let mut client = Generator::new(1).world(SIZE);
        for ids in Vec::from_iter((SIZE / 2 + 1..=SIZE).filter(|id| id % 10 < 5).take(count)).chunks(1_000) {
            client.apply(ids.iter().copied().map(deed).collect());
        }
        client.ask("apply_world_changes", json!({"now": "day 300"}));
        client
    });
    let recall = || json!({"maxTokens": 300});
    compare(
        501,
        &mut [
            ("recall, 100 timers", &mut || timed(|| few.ask("recall", recall()))),
            ("recall, 10,000 timers", &mut || timed(|| many.ask("recall", recall()))),
        ],
    );
    let mut turns = Generator::new(2);
    compare(
        1_001,
        &mut [
            ("a plain turn", &mut || {
                let turn = generator.turn(SIZE);
                timed(|| few.call("apply_world_changes", turn))
            }),
            ("off stage, with a timer, the clock advancing", &mut || {
                let (change, summary) = (deed(turns.rng.random_range(1..=SIZE / 2)), turns.prose());
                let turn = json!({"changes": [change], "gmSummary": summary, "advance": "10 min", "brief": true});
                timed(|| many.ask("apply_world_changes", turn))
            }),
        ],
    );
}

/// Twelve people with long descriptions. A turn wounds three, adds to a diary, and sets a scene.
struct Table {
    client: Client,
    generator: Generator,
    turn: u64,
}

impl Table {
    fn after(turns: u64) -> Self {
        let (mut client, mut generator) = (Save::new().serve().with_world(), Generator::new(turns));
        for id in 1..=12 {
            let description: Vec<String> = (0..2 + 4 * id).map(|_| generator.prose()).collect();
            client.apply(json!([{"action": "create", "kind": "character", "name": name(id), "description": description.join(". ")}]));
        }
        let mut table = Self { client, generator, turn: 0 };
        (0..turns).for_each(|_| _ = table.write());
        table.recall();
        table
    }

    fn write(&mut self) -> Duration {
        let diary = format!("Diary {}", self.turn / 500);
        if self.turn.is_multiple_of(500) {
            self.client.apply(json!([{"action": "create", "kind": "note", "name": diary}]));
        }
        self.turn += 1;
        let present = (1..=12).sample(&mut self.generator.rng, 3);
        let wound = |id: &u64| json!({"action": "update", "entityId": id, "attributes": [{"name": "hp", "add": -1}]});
        let entry = json!({"action": "update", "entityRef": format!("@{diary}"), "append": format!("{:.120}", self.generator.prose())});
        let batch = json!({
            "changes": present.iter().map(wound).chain([entry]).collect::<Value>(), "summary": self.generator.prose(),
            "scene": {"title": "Later", "summary": self.generator.prose(), "participants": present},
            "requestId": self.turn.to_string(), "brief": true,
        });
        timed(|| self.client.ask("apply_world_changes", batch))
    }

    fn question(&mut self) -> Value {
        let text =
            format!("I ask {} about {:.60}", name(self.generator.rng.random_range(1..=12)), self.generator.prose());
        json!({"text": text})
    }

    /// After a write, as in play.
    fn recall(&mut self) -> Duration {
        self.write();
        let question = self.question();
        timed(|| self.client.ask("recall", question))
    }

    fn start(&mut self) -> Duration {
        let question = self.question();
        timed(|| {
            let mut second = self.client.save.serve();
            second.ask("recall", question);
            second
        })
    }
}

fn long_campaign() {
    let (mut short, mut long) = (Table::after(2_000), Table::after(20_000));
    type Measure = fn(&mut Table) -> Duration;
    let measures: [(&str, Measure, usize); 3] =
        [("write", Table::write, 201), ("recall", Table::recall, 201), ("start and first recall", Table::start, 11)];
    for (label, measure, rounds) in measures {
        compare(
            rounds,
            &mut [
                (&format!("{label}, 2,000 turns"), &mut || measure(&mut short)),
                (&format!("{label}, 20,000 turns"), &mut || measure(&mut long)),
            ],
        );
    }
}

/// 20,000 events among 500 characters. Five see each, and the last character sees only one in 1,000.
fn minds() {
    let [mut seen, mut unseen] = [true, false].map(|has_witnesses| {
        let (mut client, mut generator) = (Save::new().serve().with_world(), Generator::new(1));
        client.apply((1..=500).map(|id| json!({"action": "create", "kind": "character", "name": name(id)})).collect());
        for turn in 0..20_000 {
            let mut witnesses = (2..500).sample(&mut generator.rng, 4);
            witnesses.push(if turn % 1_000 == 0 { 500 } else { 1 });
            let witnesses = if has_witnesses { json!(witnesses) } else { json!(["nobody"]) };
            client.ask("apply_world_changes", json!({"summary": generator.prose(), "witnesses": witnesses}));
        }
        client.ask("recall", json!({"text": "dragon"}));
        client
    });
    let (client, generator) = (RefCell::new(&mut seen), RefCell::new(Generator::new(2)));
    let recall = |who: Option<u64>| {
        let text = format!("Who attacked the temple? {:.60}", generator.borrow_mut().prose());
        timed(|| client.borrow_mut().ask("recall", json!({"text": text, "speakAs": who})))
    };
    compare(
        201,
        &mut [
            ("plain recall", &mut || recall(None)),
            ("speakAs one who knows 20 events", &mut || recall(Some(500))),
            ("speakAs one who knows 160", &mut || recall(Some(rand::random_range(2..500)))),
            ("speakAs one who knows nearly all", &mut || recall(Some(1))),
        ],
    );
    let [with, without] = [&mut seen, &mut unseen].map(|client| {
        client.process.kill().and_then(|()| client.process.wait()).unwrap();
        client.save.run(&["compact"]);
        std::fs::metadata(client.save.file()).unwrap().len() as f64 / 1e6
    });
    println!("  compacted save: {with:.1} MB with witnesses, {without:.1} MB without, {:.3}x", with / without);
}

/// The game master's recall while eight players ask long ones.
fn crowd() {
    let mut generator = Generator::new(1);
    let save = generator.world(100_000).save.clone();
    let arguments = ["--transport", "http", "--port", "0", "--token", "master", "--player-token", "player"];
    let server = Listener::start(save.command(&arguments), false);
    let call = |text: &str| {
        let params = json!({"name": "recall", "arguments": {"worldId": 1, "text": text}});
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string()
    };
    let (short, long) =
        (call("Who attacked the temple?"), call(&(0..30).map(|_| generator.prose()).collect::<String>()));
    let master =
        || timed(|| assert_eq!(server.request("POST /mcp", &["Authorization: Bearer master"], &short).status, 200));
    let players = || {
        let mut connections = [(); 8].map(|()| server.connect());
        for connection in &mut connections {
            let request = head("POST /mcp", &["Authorization: Bearer player"], long.len()) + &long;
            connection.get_mut().write_all(request.as_bytes()).unwrap();
        }
        std::thread::sleep(Duration::from_millis(30));
        connections
    };
    master();
    compare(
        21,
        &mut [
            ("alone", &mut &master),
            ("just after eight have disconnected", &mut || {
                drop(players());
                std::thread::sleep(Duration::from_millis(30));
                master()
            }),
            ("beside eight", &mut || {
                let (mut connections, time) = (players(), master());
                connections.iter_mut().for_each(|connection| drop(support::web::read_reply(connection)));
                time
            }),
        ],
    );
}

fn entry_with(folder: std::path::PathBuf, part: &str) -> std::path::PathBuf {
    let mut paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.find(|path| path.file_name().unwrap().to_string_lossy().contains(part)).unwrap()
}

fn compare_rewordings(label: &str, client: &mut Client, question: impl Fn() -> Value) {
    let client = RefCell::new(client);
    let also = ["The party was ambushed by a dragon at the temple.", "A weapon was drawn in the city at night."];
    let recall = |also: &[&str]| {
        let mut arguments = question();
        arguments["also"] = json!(also);
        timed(|| client.borrow_mut().ask("recall", arguments))
    };
    compare(
        201,
        &mut [(&format!("recall {label}"), &mut || recall(&[])), ("with two rewordings", &mut || recall(&also))],
    );
}

/// Downloads the default model, which embeds every question. To save an hour, the world's own vectors come from the
/// same model without its layers: what a vector holds makes no difference to the time.
fn meaning() {
    const SIZE: u64 = 100_000;
    let (mut generator, small) = (Generator::new(1), Save::new().serve().with_world().save.clone());
    let save = generator.world(SIZE).save.clone();
    small.run(&["embeddings", "install"]);
    small.run(&["embeddings", "build"]);
    let model = entry_with(small.scratch().join("models"), "-model-");
    let (config, folder) = (std::fs::read_to_string(model.join("config.json")).unwrap(), model.to_str().unwrap());
    std::fs::write(model.join("config.json"), config.replace("layers\": 12", "layers\": 0")).unwrap();
    save.run(&["embeddings", "install", folder]);
    save.run(&["embeddings", "build"]);
    let [own, others] = [&small, &save].map(|save| entry_with(save.path.join("index"), ".bin"));
    let vectors = [&own, &others].map(|path| std::fs::read(path).unwrap()).concat();
    std::fs::write(others.with_file_name(own.file_name().unwrap()), vectors).unwrap();
    std::fs::write(model.join("config.json"), config).unwrap();
    save.run(&["embeddings", "install", folder]);

    let serve = |mode: &str| {
        let mut command = save.command(&[]);
        command.env("RPG_WORLDSTATE_EMBEDDINGS", mode);
        Client::spawn(&save, command).initialized(json!({}))
    };
    let question =
        || json!({"text": format!("Who attacked {} in the temple last night?", name(rand::random_range(1..SIZE)))});
    let start = |mode: &str, tool: &str, arguments: Value| {
        timed(|| {
            let mut client = serve(mode);
            client.ask(tool, arguments);
            client
        })
    };
    let search = || json!({"query": "dragon"});
    compare(
        7,
        &mut [
            ("start and first search, no model", &mut || start("off", "search_entities", search())),
            ("start and first search", &mut || start("on", "search_entities", search())),
            ("start and first recall by meaning", &mut || start("on", "recall", question())),
        ],
    );
    let [mut words, mut both] = ["off", "on"].map(serve);
    compare(
        201,
        &mut [
            ("recall by words", &mut || timed(|| words.ask("recall", question()))),
            ("recall by meaning too", &mut || timed(|| both.ask("recall", question()))),
        ],
    );
    for (label, client) in [("by words", &mut words), ("by meaning too", &mut both)] {
        compare_rewordings(label, client, question);
    }
    println!(
        "  peak memory: {} MB by words, {} MB by meaning too",
        peak_megabytes(&words.process),
        peak_megabytes(&both.process)
    );
    drop(both);
    let mut other = Generator::new(2);
    let mut both = Client::spawn(&small, small.command(&[])).initialized(json!({}));
    let mut words = Save::new().serve().with_world();
    let write = |client: &mut Client, generator: &mut Generator| {
        let turn = json!({"summary": generator.prose()});
        timed(|| client.ask("apply_world_changes", turn))
    };
    compare(
        1_001,
        &mut [
            ("a write, no model", &mut || write(&mut words, &mut generator)),
            ("a write, while the model works", &mut || write(&mut both, &mut other)),
        ],
    );
}

/// What `since` saves over 200 turns of the demo's campaign, with a party of four.
fn repeats() {
    let (save, mut generator) = (Save::new(), Generator::new(1));
    save.run(&["demo"]);
    let (mut client, party) = (save.serve(), [1, 2, 3].map(name));
    let member = |name: &String| json!({"action": "create", "kind": "character", "name": name, "pinned": true, "description": generator.prose()});
    client.apply(party.iter().map(member).collect());
    let (mut mark, mut whole, mut lean) = (Value::Null, 0, 0);
    for turn in 0..200 {
        let text = format!("I {:.50}", generator.prose());
        whole += client.ask("recall", json!({"text": text})).to_string().len();
        let answer = client.ask("recall", json!({"text": text, "since": mark}));
        (lean, mark) = (lean + answer.to_string().len(), answer["mark"].clone());
        let wound = json!({"action": "update", "entityRef": format!("@{}", party[turn % 3]), "attributes": [{"name": "hp", "add": -1}]});
        let scene = json!({"title": "Later", "summary": generator.prose(), "keep": true});
        let (changes, scene) = ((turn % 2 == 0).then_some([wound]), (turn % 6 == 0).then_some(scene));
        client.ask("apply_world_changes", json!({"changes": changes, "scene": scene, "summary": generator.prose()}));
    }
    println!("  {} bytes a turn, and {} with since: {}% less", whole / 200, lean / 200, 100 - 100 * lean / whole);
}
