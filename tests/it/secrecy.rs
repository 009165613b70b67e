//! Two worlds that differ only in secrets answer a player, and a character who knows none of
//! those secrets, alike.

use rand::prelude::*;

use crate::support::pages::view;
use crate::support::seats::listen;
use crate::support::*;

const PEOPLE: [&str; 3] = ["Anna", "Bernd", "Clara"];
const PLACES: [&str; 2] = ["Market", "Tower"];
const THINGS: [&str; 2] = ["Lantern", "Dagger"];
/// A secret event that Anna knows in both twins, so neither may correct it alone.
const TOLD_TO_ANNA: &str = "A noise.";
/// Secrets use the same words as public text, and words that are one slip away from them.
const WORDS: [&str; 9] =
    ["dragon", "dragons", "dragoon", "coin", "corn", "Häuser", "Haus", "the queen is in the", "Anna"];

fn prose(rng: &mut StdRng) -> String {
    WORDS.sample(rng, 3).copied().collect::<Vec<_>>().join(" ")
}

struct Twin {
    client: Client,
    rng: StdRng,
    secrets: usize,
    /// Secret entities that nothing public points to.
    unseen: Vec<String>,
}

impl Twin {
    fn new(seed: u64) -> Self {
        let mut client = world();
        // So that IDs have as many digits on both sides, and a budget cuts at the same place.
        let filler = client.call("create_world", json!({"name": "Filler"}))["id"].take();
        let notes: Value = (0..100).map(|number| create("note", &format!("n{number}"), json!({}))).collect();
        client.call("apply_world_changes", json!({"worldId": filler, "changes": notes}));
        (0..50).for_each(|_| {
            drop(client.call("apply_world_changes", json!({"worldId": filler, "summary": "a", "gmSummary": "b"})))
        });
        client.call("delete_world", json!({"worldId": filler, "confirmation": "DELETE: Filler"}));
        let kinds = [("character", &PEOPLE[..]), ("location", &PLACES), ("item", &THINGS)];
        client.apply(
            kinds.iter().flat_map(|(kind, names)| names.iter().map(|name| create(kind, name, json!({})))).collect(),
        );
        client.apply(json!([
            create("character", "Dora", json!({})),
            create("item", "Purse", json!({"holderRef": "@Clara"})),
            create("plot", "Errand", json!({"attributes": {"steps": 3, "fee": 9}, "timers": {"coin": "5h"}})),
            update(
                "Clara",
                json!({"locationRef": "@Market", "attributes": [{"name": "purse", "value": 50, "min": 0}], "conditions": {"Tired": "6h", "Wet": "3h"},
                    "timers": [{"name": "Wage", "every": "45 min", "attribute": "purse", "add": 2}]})
            ),
        ]));
        Self { client, rng: StdRng::seed_from_u64(seed), secrets: 0, unseen: Vec::new() }
    }

    /// A new secret entity, whose alias may be or resemble a public name.
    fn secret(&mut self, kind: &str, fields: Value) -> (String, Value) {
        self.secrets += 1;
        let (name, alias) = (
            format!("{} {}", WORDS.choose(&mut self.rng).unwrap(), self.secrets),
            ["Klara", "Markets", "Towel", "dragon", "Dora"].choose(&mut self.rng),
        );
        let own = json!({"secret": true, "description": prose(&mut self.rng), "aliases": [alias], "tags": ["marked"], "pinned": self.rng.random_bool(0.3), "knownBy": ["@Bernd"]});
        (name.clone(), create(kind, &name, merged(own, fields)))
    }

    fn write_secret(&mut self) {
        let (text, place) = (prose(&mut self.rng), format!("@{}", PLACES.choose(&mut self.rng).unwrap()));
        let changes = match self.rng.random_range(0..13) {
            0 | 11 => {
                let (name, lurker) =
                    self.secret("character", json!({"locationRef": place, "timers": {"Ambush": "1h"}}));
                self.unseen.push(name);
                json!([lurker])
            }
            7..=9 => json!([self.hide(&text, &place)]),
            10 => match (self.unseen.pop(), self.unseen.last()) {
                (Some(name), Some(other)) if self.rng.random_bool(0.5) => json!([merge(&name, other)]),
                (name, _) => name.iter().map(|name| delete(name)).collect(),
            },
            12 => return self.correct_a_secret_event(&text),
            1 => json!([self.secret("location", json!({"parentRef": place})).1]),
            2 => json!([self.secret("item", json!({"holderRef": "@Anna"})).1]),
            3 => {
                let (name, plot) = self.secret("plot", json!({}));
                json!([plot, link("Anna", &text, &name, json!({}))])
            }
            4 => json!([link(
                "Anna",
                &format!("secretly {text}"),
                "Lantern",
                json!({"secret": true, "knownBy": ["@Bernd"]})
            )]),
            _ => json!([update(
                ["Anna", "Bernd", "Dagger"].choose(&mut self.rng).unwrap(),
                json!({"gmNotes": text, "knownBy": ["@Bernd"]})
            )]),
        };
        let before = self.client.ask("search_entities", json!({}));
        self.client
            .ask("apply_world_changes", json!({"changes": changes, "gmSummary": text, "eventKnownBy": ["@Bernd"]}));
        if self.rng.random_bool(0.15) && self.client.ask("search_entities", json!({})) == before {
            self.client.ask("rewind_world", json!({"steps": 1}));
            self.unseen.clear();
        }
        assert_eq!(self.client.ask("search_entities", json!({})), before);
    }

    /// A deed off stage. No plain write sets these values, which would be refused in one twin only.
    fn hide(&mut self, text: &str, place: &str) -> Value {
        let (number, rng) = (self.rng.random_range(1..500), &mut self.rng);
        let (who, fields) = match rng.random_range(0..11) {
            7 => ("Clara", json!({"conditions": [{"name": format!("a {text}"), "for": "1d20*3 min"}]})),
            8 => ("Clara", json!({"timers": [{"name": "Drain", "every": "7 min", "attribute": "purse", "add": -1}]})),
            9 => (
                "Clara",
                json!({"timers": [{"name": "Wage", "remove": true}], "conditions": [{"name": "Tired", "remove": true}]}),
            ),
            10 => ("Errand", json!({"attributes": [{"name": "fee", "roll": "2d6"}]})),
            6 => ("Clara", json!({"attributes": [{"name": "purse", "add": -number}]})),
            0 => ("Clara", json!({"status": text, "active": number % 2 == 0})),
            1 => ("Clara", json!({"locationRef": place})),
            2 => ("Purse", json!({"holderRef": format!("@{}", PEOPLE.choose(rng).unwrap())})),
            3 => (
                "Anna",
                json!({"role": text, "attributes": [{"name": WORDS.choose(rng), "value": number, "max": 300}]}),
            ),
            4 => ("Errand", json!({"active": false, "attributes": [{"name": "steps", "remove": true}]})),
            _ => ("Errand", json!({"timers": [{"name": WORDS.choose(rng), "in": format!("{number} min")}]})),
        };
        off_stage(who, merged(fields, json!({"tell": rng.random_bool(0.3).then_some(["@Bernd"])})))
    }

    fn correct_a_secret_event(&mut self, text: &str) {
        let events = self.client.ask("get_recent_events", json!({"includeSecrets": true}))["events"].take();
        let is_own = |event: &&Value| event["secret"] == 1 && event["summary"] != TOLD_TO_ANNA;
        let Some(event) = events.as_array().unwrap().iter().filter(is_own).choose(&mut self.rng) else { return };
        let change = match self.rng.random_bool(0.5) {
            true => json!({"action": "update", "eventId": event["id"], "summary": text, "tell": ["@Bernd"]}),
            false => json!({"action": "delete", "eventId": event["id"]}),
        };
        self.client.apply(json!([change]));
    }

    /// The public side comes from `shared`, and the hidden side is this twin's own.
    fn write_public(&mut self, step: usize, mut shared: StdRng) {
        let (text, hidden, hides) = (prose(&mut shared), prose(&mut self.rng), self.rng.random_bool(0.5));
        let (who, thing, place) = (
            *PEOPLE[..2].choose(&mut shared).unwrap(),
            *THINGS.choose(&mut shared).unwrap(),
            format!("@{}", PLACES.choose(&mut shared).unwrap()),
        );
        let mut batch = json!({"summary": text, "gmSummary": hidden, "advance": "20 min"});
        batch["changes"] = match shared.random_range(0..21) {
            19 | 20 => return self.fight(&text, hides),
            14 => json!([update(
                "Clara",
                json!({"attributes": [{"name": "purse", "add": shared.random_range(-20..20)}]})
            )]),
            15 => json!([update(
                "Clara",
                json!({"seems": true, "status": text, "active": shared.random::<bool>(), "locationRef": place})
            )]),
            16 => json!([update(
                "Anna",
                json!({"seems": true, "attributes": [{"name": WORDS.choose(&mut shared), "value": text}]})
            )]),
            17 => {
                let unseen = hides.then_some(["@Clara"]);
                batch["scene"] = json!({"title": text, "summary": text, "locationRef": place, "participants": ["@Bernd"], "unseen": unseen, "move": true});
                json!([])
            }
            18 => {
                batch["scene"] =
                    json!({"title": text, "summary": text, "locationRef": place, "keep": true, "move": true});
                json!([])
            }
            // Once both twins have the same truth, a reveal or a tell shows them the same.
            9 => json!([update(
                "Clara",
                json!({"status": text, "locationRef": place, "reveal": ["status", "whereabouts"]})
            )]),
            10 => json!([off_stage("Anna", json!({"role": text, "tell": ["@Anna"]}))]),
            11 => json!([update(thing, json!({"timers": [{"name": text, "in": "1h"}]}))]),
            12 => {
                let double = format!("Double {step}");
                let deed = off_stage(&double, json!({"status": hidden, "attributes": {"mask": hidden}}));
                let changes = [
                    Some(create("character", &double, json!({"status": text}))),
                    hides.then_some(deed),
                    Some(merge(&double, "Clara")),
                ];
                changes.into_iter().flatten().collect()
            }
            13 => {
                let shown = format!("Unmasked {step}");
                let fields = json!({"secret": true, "gmNotes": hidden, "locationRef": place, "knownBy": hides.then_some(["@Bernd"])});
                self.client.write(json!({"changes": [create("character", &shown, fields)], "gmSummary": hidden}));
                let earlier = json!({"title": "Before", "summary": "Dusk.", "participants": ["@Bernd", hides.then(|| format!("@{shown}"))]});
                self.client.write(
                    json!({"changes": [off_stage(&shown, json!({"timers": {&hidden: "1h"}}))], "scene": earlier}),
                );
                batch["scene"] =
                    json!({"title": "After", "summary": "Night.", "participants": ["@Bernd", format!("@{shown}")]});
                json!([update(&shown, json!({"reveal": ["self"]}))])
            }
            0 => json!([create(
                ["plot", "note", "item"].choose(&mut shared).unwrap(),
                &format!("Public {step}"),
                json!({"description": text, "gmNotes": hidden, "tags": ["marked"]})
            )]),
            1 => json!([update(
                who,
                json!({"locationRef": place, "status": text, "attributes": [{"name": "hp", "add": 1}]})
            )]),
            2 => json!([update(thing, json!({"holderRef": format!("@{who}")})), link(who, &text, thing, json!({}))]),
            3 => json!([create(
                "note",
                &format!("Anna's secret {step}"),
                json!({"secret": true, "knownBy": ["@Anna"], "description": text, "gmNotes": hidden})
            )]),
            4 | 5 if !hides => json!([update(
                if step.is_multiple_of(2) { who } else { thing },
                json!({"clear": ["location", "holder"]})
            )]),
            4 | 5 => {
                let (mover, kind, field) = if step.is_multiple_of(2) {
                    (who, "location", "locationRef")
                } else {
                    (thing, "character", "holderRef")
                };
                let (name, hideout) = self.secret(kind, json!({"locationRef": place}));
                json!([hideout, update(mover, json!({field: format!("@{name}")}))])
            }
            6 => {
                let (name, lurker) = self.secret("character", json!({}));
                batch["scene"] = json!({"title": text, "summary": text, "locationRef": place, "participants": [format!("@{who}"), format!("@{}", if hides { &name } else { who })]});
                json!([lurker])
            }
            7 => {
                return drop(self.client.ask(
                    "create_checkpoint",
                    json!({"title": "T", "playerRecap": text, "gmNotes": hides.then_some(hidden)}),
                ));
            }
            _ => json!([update(who, json!({"append": text, "gmNotes": hidden}))]),
        };
        self.add_witnesses(&mut batch, &text, &mut shared);
        self.client.ask("apply_world_changes", batch);
    }

    /// One twin may have a fighter whom nobody sees, whose turn takes a call more.
    fn fight(&mut self, title: &str, hides: bool) {
        let (name, lurker) = self.secret("character", json!({}));
        let mut scene = json!({"title": title, "order": ["@Anna", "@Bernd"]});
        if hides {
            let hidden = if self.rng.random() { format!("@{name}") } else { "@Clara".into() };
            scene["unseen"] = json!([hidden]);
            scene["order"].as_array_mut().unwrap().insert(1, hidden.into());
        }
        self.client.write(json!({"changes": [lurker], "scene": scene}));
        let view = json!({"includeSecrets": false});
        let before = self.client.ask("recall", view.clone())["scene"].take();
        if hides {
            self.client.write(json!({"advance": "next"}));
            assert_eq!(self.client.ask("recall", view)["scene"], before);
        }
        self.client.write(json!({"advance": "next"}));
    }

    /// Who saw a public event, who spoke out of sight and what the user typed are each twin's own.
    fn add_witnesses(&mut self, batch: &mut Value, text: &str, shared: &mut StdRng) {
        let lists =
            [json!(null), json!(["nobody"]), json!(["everyone"]), json!(["@Anna"]), json!(["@Bernd", "@Clara"])];
        batch["witnesses"] = lists.choose(&mut self.rng).unwrap().clone();
        if shared.random_bool(0.3) {
            let (name, voice) = self.secret("character", json!({}));
            self.client.write(json!({"changes": [voice], "gmSummary": "A voice.", "said": [{"speaker": name, "text": prose(&mut self.rng)}]}));
            batch["said"] = json!([{"speaker": name, "text": text}, {"speaker": "@Bernd", "text": text}]);
        }
        if self.rng.random_bool(0.3) {
            self.client.ask("recall", json!({"text": prose(&mut self.rng), "newTurn": true}));
        }
    }

    /// The answer, without what the guarantee leaves free.
    fn read(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.client.result(tool, arguments)["content"].take();
        let text =
            column(&result, "text").as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect::<String>();
        without_ids_and_times(&text)
    }
}

fn without_ids_and_times(answer: &str) -> String {
    let free = regex::Regex::new(r#"("(id|\w+_id|\w+Id|revision)":|#)\d+|\d{4}-[\d-]+T[\d:.]+Z"#).unwrap();
    free.replace_all(answer, "$1").into()
}

fn probes(rng: &mut StdRng, step: usize) -> Vec<(&'static str, Value)> {
    let (word, name) = (
        *WORDS.choose(rng).unwrap(),
        *[&PEOPLE[..], &PLACES, &THINGS, &["Dora", "Purse", "Errand"]].concat().choose(rng).unwrap(),
    );
    let miss = *["dragon", "Markets", "Towel", "Towe", "dragon 1", "coin 2"].choose(rng).unwrap();
    vec![
        ("get_world_overview", json!({})),
        ("get_current_context", json!({})),
        ("search_entities", json!({"limit": 4})),
        ("search_entities", json!({"query": word, "limit": 3})),
        ("search_entities", json!({"query": miss})),
        ("search_entities", json!({"name": "dra"})),
        ("search_entities", json!({"active": false})),
        ("search_entities", json!({"tag": "marked", "limit": 1})),
        ("search_entities", json!({"within": PLACES.choose(rng)})),
        ("search_entities", json!({"within": miss})),
        ("get_entity", json!({"ref": name})),
        ("get_entity", json!({"ref": miss})),
        ("get_recent_events", json!({"limit": 3})),
        ("get_recent_events", json!({"query": word})),
        ("get_recent_events", json!({"entityRef": name})),
        ("get_recent_events", json!({"sinceCheckpointId": 1})),
        ("recall", json!({"maxTokens": 200 + step * 5})),
        ("recall", json!({"text": "Who?", "also": [word, miss], "maxTokens": 200 + step * 100})),
        ("recall", json!({"about": name, "text": "Any wyrm?", "maxTokens": 200 + step * 10})),
        ("search_entities", json!({"query": format!("{name} {word}")})),
        ("recall", json!({"text": format!("{word} {miss} {name}"), "maxTokens": 200 + step * 20})),
    ]
}

#[test]
fn secrets_make_no_difference_to_those_who_do_not_know_them() {
    for seed in seeds(3) {
        let (mut rng, mut twins) = (StdRng::seed_from_u64(seed), [10_000 + seed, 20_000 + seed].map(Twin::new));
        for step in 0..45 {
            let shared: u64 = rng.random();
            let revisions =
                twins.each_mut().map(|twin| twin.client.ask("recall", json!({"maxTokens": 200}))["revision"].take());
            for twin in &mut twins {
                (0..twin.rng.random_range(0..3)).for_each(|_| twin.write_secret());
                twin.write_public(step, StdRng::seed_from_u64(shared));
            }
            #[cfg(feature = "embeddings")]
            if seed % 3 == 0 {
                for twin in &twins {
                    if step == 0 {
                        twin.client.save.install_tiny_model();
                    }
                    twin.client.save.run(&["embeddings", "build"]);
                }
            }
            let view = if step % 2 == 0 { json!({"includeSecrets": false}) } else { json!({"asCharacter": "Anna"}) };
            let viewed = probes(&mut rng, step)
                .into_iter()
                .map(|(tool, arguments)| (tool, in_world(merged(arguments, view.clone()))));
            for (tool, arguments) in viewed.chain([
                ("list_worlds", json!({})),
                ("list_checkpoints", json!({"worldId": 1})),
                ("show", json!({"worldId": 1})),
                ("show", json!({"worldId": 1, "ref": "Clara"})),
            ]) {
                let [a, b] = twins.each_mut().map(|twin| twin.read(tool, arguments.clone()));
                assert_eq!(a, b, "seed {seed}, step {step}: {tool} {arguments}");
            }
            let since =
                |at: usize| in_world(merged(json!({"text": "Hm", "sinceRevision": revisions[at]}), view.clone()));
            assert_eq!(
                twins[0].read("recall", since(0)),
                twins[1].read("recall", since(1)),
                "seed {seed}, step {step}"
            );
        }
        let [a, b] =
            twins.each_mut().map(|twin| twin.read("search_entities", json!({"worldId": 1, "includeSecrets": true})));
        assert_ne!(a, b);
    }
}

#[test]
fn another_world_and_anothers_secrets_make_no_difference_to_a_seat() {
    let free = r#"[0-9a-f]{32}|<time.*?</time>|(entities/|about=|under=|[a-z]-|from=|before=|event=)[0-9z.]+"#;
    let free = regex::Regex::new(free).unwrap();
    for seed in seeds(2) {
        let (mut rng, mut twins) = (StdRng::seed_from_u64(seed), [30_000 + seed, 40_000 + seed].map(Twin::new));
        let second = twins[0].client.call("create_world", json!({"name": "Second table"}))["id"].take();
        twins[0].client.call("apply_world_changes", merged(first_batch(), json!({"worldId": second})));
        let seats = twins.each_ref().map(|twin| {
            let save = &twin.client.save;
            (save.invite(&["--as", "Anna"]), listen(save, "http", &[]), view(save, &[]))
        });
        for step in 0..30 {
            let shared: u64 = rng.random();
            for twin in &mut twins {
                (0..twin.rng.random_range(0..3)).for_each(|_| twin.write_secret());
                twin.write_public(step, StdRng::seed_from_u64(shared));
                if step % 5 == 0 {
                    let noted = update(THINGS.choose(&mut twin.rng).unwrap(), json!({"gmNotes": prose(&mut twin.rng)}));
                    twin.client
                        .write(json!({"changes": [noted], "gmSummary": TOLD_TO_ANNA, "eventKnownBy": ["@Anna"]}));
                }
            }
            let more = [
                ("list_worlds", json!({})),
                ("list_checkpoints", json!({})),
                ("show", json!({})),
                ("show", json!({"ref": "Anna"})),
                ("recall", json!({"worldId": second})),
            ];
            for (tool, arguments) in probes(&mut rng, step).into_iter().chain(more).filter(|_| step % 3 == 2) {
                let [a, b] = seats.each_ref().map(|(token, server, _)| {
                    let answer = server.tool(token, tool, arguments.clone());
                    without_ids_and_times(&answer.map_or_else(|refusal| refusal, |answer| answer.to_string()))
                });
                assert_eq!(a, b, "seed {seed}, step {step}: {tool} {arguments}");
            }
        }
        let completion = json!({"ref": {"type": "ref/resource", "uri": "rpg-worldstate://worlds/{world}"}, "argument": {"name": "world", "value": ""}});
        for (method, params) in
            [("resources/list", json!({})), ("prompts/list", json!({})), ("completion/complete", completion)]
        {
            let [a, b] = seats.each_ref().map(|(token, server, _)| server.rpc(token, method, params.clone()));
            assert_eq!(a, b, "{method}");
        }
        let [a, b] = seats.each_ref().map(|(token, _, viewer)| {
            let searches = ["dragon", "dragin", "Markets+queen"]
                .map(|words| viewer.get(&format!("/{token}/worlds/1/search?q={words}")).body);
            let pages = viewer.crawl(&format!("/{token}/")).into_values().chain(searches);
            pages.map(|page| free.replace_all(&page, "$1").into_owned()).collect::<std::collections::BTreeSet<_>>()
        });
        assert!(a.len() > 20 && a.iter().any(|page| page.contains("a secret you know")));
        assert_eq!(a.difference(&b).next(), b.difference(&a).next(), "seed {seed}");
    }
}

#[test]
fn a_secret_id_is_answered_like_an_unknown_one() {
    let mut client = furnished();
    for (tool, argument) in [("get_entity", "ref"), ("get_recent_events", "entityRef"), ("search_entities", "within")] {
        for secret in [3, 6] {
            let [a, b] = [secret, 99]
                .map(|id| client.refusal(tool, json!({argument: format!("#{id}")})).replace(&format!("#{id}"), ""));
            assert_eq!(a, b);
        }
    }
    assert_lacks(client.refusal("recall", json!({"asCharacter": "Hush Spi"})), &["Hush Spy"]);
}

#[test]
fn secret_words_do_not_change_what_a_player_recalls() {
    let mut client = world();
    let words: String = (0..150).map(|number| format!("necroman{number} ")).collect();
    client.apply(json!([
        create("note", "Law", json!({"description": "necromancy"})),
        create("note", "Spells", json!({"description": words, "secret": true})),
    ]));
    let recalled = client.ask("recall", json!({"text": "necromantic", "includeSecrets": false}));
    assert_eq!(column(&recalled["entities"], "name"), json!(["Law"]));
}
