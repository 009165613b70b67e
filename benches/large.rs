//! Pages of a large world, and large imports. `cargo bench --bench large -- pages` runs one part.

mod support;

use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use self::support::client::Save;
use self::support::endpoint::Endpoint;
use self::support::web::Listener;
use self::support::{Generator, name, peak_megabytes, rare_word};

const PARTS: [(&str, fn()); 3] = [("pages", pages), ("imports", imports), ("scribe", scribe)];

fn main() {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    PARTS.into_iter().filter(|(name, _)| name.contains(&wanted)).for_each(|(_, part)| part());
}

fn median_seconds(rounds: usize, mut work: impl FnMut()) -> f64 {
    let timed = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    let mut times: Vec<f64> = (0..rounds).map(timed).collect();
    times.sort_by(f64::total_cmp);
    times[rounds / 2]
}

fn pages() {
    let mut client = Generator::new(1).world(100_000);
    let link = |id: u64| json!({"action": "link", "entityId": 20, "toRef": format!("#{id}"), "relation": "knows"});
    client.apply((100..900).map(link).collect());
    let viewer = Listener::start(client.save.command(&["view", "--port", "0"]), true);
    let lists = "|places|places?page=300|characters|characters?page=900|entities/15|entities/20|timeline|timeline?at=start\
        |timeline?at=event-5000|timeline?about=20|search?q=dragon|search?q=the+temple|search?q=dargon|search?q=e\
        |search?q=a+dragon+in+the+city";
    let desk = "desk|desk/entities/20|desk/rows|desk/rows?kind=event&page=50|desk/history|desk/doubts|desk/invites\
        |desk/recall?text=who+attacked+the+temple";
    let rare = format!("search?q={}", rare_word(77));
    println!("\npages of 100,000 entities: median ms for the game master, the players and a character");
    for (paths, roots) in [(&*format!("{lists}|{rare}"), &["", "as/players/", "as/20/"][..]), (desk, &[""])] {
        for path in paths.split('|') {
            print!("  /{path:42}");
            for root in roots {
                let line = format!("GET {}{root}worlds/1/{path}", viewer.path);
                print!(
                    "{:7.1}",
                    1_000.0 * median_seconds(11, || assert_eq!(viewer.request(&line, &[], "").status, 200))
                );
            }
            println!();
        }
    }
}

fn imports() {
    let (inputs, mut generator) = (Save::new(), Generator::new(1));
    let (vault, chat) = (inputs.scratch().join("vault"), inputs.scratch().join("chat.jsonl"));
    for id in 0..10_000 {
        let folder = vault.join(["Places", "NPCs", "NPCs", "Items", "Lore"][id as usize % 5]);
        let [a, b, c, d, e] = [(); 5].map(|()| generator.prose());
        let (place, other) = (name(id / 50 * 5), name(id * 7 % 10_000));
        let note = format!(
            "---\ntags: [city]\nlocation: \"[[{place}]]\"\nhp: 7\n---\n{a}\n\n## Past\n{b} [[{other}]]\n\n- {c}\n- {d}\n\n> [!secret]\n> {e}\n"
        );
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(name(id) + ".md"), note).unwrap();
    }
    std::fs::write(&chat, chat_of(20_000, &mut generator)).unwrap();
    println!("\nimports: median seconds");
    for (label, path) in [("10,000 notes", vault), ("a chat of 20,000 messages", chat)] {
        println!("  {label:43}{:7.1}", median_seconds(3, || _ = Save::new().run(&["import", path.to_str().unwrap()])));
    }
}

fn chat_of(messages: u32, generator: &mut Generator) -> String {
    let message = |number: u32| {
        let is_user = number.is_multiple_of(2);
        let text: Vec<String> = (0..if is_user { 1 } else { 5 }).map(|_| generator.prose()).collect();
        json!({"name": if is_user { "Ada" } else { "Narrator" }, "is_user": is_user, "mes": text.join("\n\n")})
            .to_string()
    };
    (0..messages).map(message).collect::<Vec<_>>().join("\n")
}

/// Against an endpoint that answers at once, with a character and an event in each record.
fn scribe() {
    println!("\nscribe: one run");
    for messages in [2_000, 20_000] {
        let save = Save::new();
        std::fs::write(save.scratch().join("chat.jsonl"), chat_of(messages, &mut Generator::new(1))).unwrap();
        save.run(&["import", "chat.jsonl"]);
        let endpoint = Endpoint::new(|asked| {
            let id = rand::random_range(0..1 << 40);
            let record = json!({"changes": [{"action": "create", "kind": "character", "name": name(id)}], "summary": Generator::new(id).prose()});
            if asked.role == "record" { record.into() } else { "So it went.".into() }
        });
        let start = Instant::now();
        let mut scribe = endpoint.command(&save, &["scribe", "1"]).stderr(Stdio::null()).spawn().unwrap();
        let mut peak = 0;
        while scribe.try_wait().unwrap().is_none() {
            peak = peak_megabytes(&scribe).max(peak);
            std::thread::sleep(Duration::from_millis(50));
        }
        println!(
            "  {messages} messages: {} records, {:.0} s, {peak} MB",
            endpoint.requests("record").len(),
            start.elapsed().as_secs_f64()
        );
    }
}
