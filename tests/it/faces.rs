//! Random deeds on and off stage, timers, merges and rewinds, against a model that keeps a whole
//! world for each viewer.

use std::collections::{BTreeMap, BTreeSet};

use rand::prelude::*;

use crate::support::*;

const PLACES: [u64; 3] = [1, 2, 3];
const PEOPLE: [u64; 3] = [4, 5, 6];
const TOPICS: [&str; 6] = ["status", "active", "whereabouts", "hp", "fuse", "tide"];
const WORDS: [&str; 3] = ["walrus", "quiver", "zeppelin"];
/// The other viewers are `PEOPLE`.
const TRUTH: u64 = 0;
const PLAYERS: u64 = 1;

/// One value as each viewer has it, null for unset. It is hidden while players have their own.
type Faces = BTreeMap<u64, Value>;

fn seen(faces: &Faces, viewer: u64) -> &Value {
    let for_players = faces.get(&PLAYERS).filter(|_| viewer != TRUTH);
    faces.get(&viewer).or(for_players).unwrap_or(&faces[&TRUTH])
}

fn forget_if_void(topic: &str, faces: &mut Faces) {
    if TOPICS[3..].contains(&topic) && faces.values().all(Value::is_null) {
        faces.retain(|viewer, _| *viewer == TRUTH);
    }
}

fn moment(minutes: u64) -> String {
    format!("Day {}, {:02}:{:02}", minutes / 1_440 + 1, minutes / 60 % 24, minutes % 60)
}

#[derive(Clone, Default)]
struct World {
    now: u64,
    /// People, then items.
    entities: BTreeMap<u64, BTreeMap<&'static str, Faces>>,
}

impl World {
    fn add(&mut self, id: u64) -> Value {
        let blank = |topic: &'static str| (topic, Faces::from([(TRUTH, json!((topic == "active").then_some(true)))]));
        self.entities.insert(id, TOPICS.map(blank).into());
        create(if PEOPLE.contains(&id) { "character" } else { "item" }, &format!("e{id:03}"), json!({}))
    }

    fn value(&self, id: u64, topic: &str, viewer: u64) -> &Value {
        seen(&self.entities[&id][topic], viewer)
    }

    /// A new value, and the fields that set it.
    fn random_value(&self, id: u64, topic: &str, rng: &mut StdRng) -> (Value, Value) {
        let (word, number, unsets) = (WORDS.choose(rng), rng.random_range(1..3_000), rng.random_bool(0.2));
        let (place, person) = (PLACES.choose(rng), PEOPLE.choose(rng));
        match topic {
            "status" => (json!(word), json!({"status": word})),
            "active" => (json!(number % 2 == 0), json!({"active": number % 2 == 0})),
            "whereabouts" if unsets => (Value::Null, json!({"clear": ["location", "holder"]})),
            "whereabouts" if PEOPLE.contains(&id) || number % 2 == 0 => (json!(place), json!({"locationId": place})),
            "whereabouts" => (json!(person), json!({"holderRef": person})),
            "hp" => (json!(number), json!({"attributes": {"hp": number}})),
            _ if unsets && !self.value(id, topic, TRUTH).is_null() => {
                (Value::Null, json!({"timers": [{"name": topic, "remove": true}]}))
            }
            _ => (json!(self.now + number), json!({"timers": [{"name": topic, "in": format!("{number} min")}]})),
        }
    }

    fn change_randomly(&mut self, last_id: &mut u64, rng: &mut StdRng) -> Value {
        let (id, topic, person) =
            (*self.entities.keys().choose(rng).unwrap(), *TOPICS.choose(rng).unwrap(), *PEOPLE.choose(rng).unwrap());
        let items = self.entities.keys().copied().filter(|id| !PEOPLE.contains(id)).sample(rng, 2);
        let (value, fields) = self.random_value(id, topic, rng);
        let change = json!({"action": "update", "entityId": id});
        match rng.random_range(0..20) {
            0 if items.len() == 2 => self.merge(items[0], items[1]),
            0 | 1 if self.entities.len() < 7 => {
                *last_id += 1;
                self.add(*last_id)
            }
            2 => {
                let mut revealed = Vec::new();
                for (topic, faces) in
                    self.entities.get_mut(&id).unwrap().iter_mut().filter(|(_, faces)| faces.len() > 1)
                {
                    if rng.random_bool(0.7) {
                        faces.retain(|viewer, _| *viewer == TRUTH);
                        revealed.push(topic);
                    }
                }
                merged(change, json!({"reveal": revealed}))
            }
            3 => {
                for faces in self.entities.get_mut(&id).unwrap().values_mut().filter(|faces| faces.len() > 1) {
                    faces.insert(person, faces[&TRUTH].clone());
                }
                merged(change, json!({"tell": [person]}))
            }
            4..=5 => {
                let faces = self.entities.get_mut(&id).unwrap().get_mut(topic).unwrap();
                faces.insert(PLAYERS, value);
                forget_if_void(topic, faces);
                merged(merged(change, fields), json!({"seems": true}))
            }
            6 if self.value(id, "hp", TRUTH).is_number() => {
                let faces = self.entities.get_mut(&id).unwrap().get_mut("hp").unwrap();
                let is_open = seen(faces, PLAYERS).is_number();
                for (_, own) in
                    faces.iter_mut().filter(|(viewer, own)| own.is_number() && (is_open || **viewer == TRUTH))
                {
                    *own = json!(own.as_i64().unwrap() + 7);
                }
                merged(change, json!({"attributes": [{"name": "hp", "add": 7}]}))
            }
            choice => {
                let faces = self.entities.get_mut(&id).unwrap().get_mut(topic).unwrap();
                // A plain write of a hidden one of these is refused.
                let hides = choice < 13 || faces.len() > 1 && TOPICS[..3].contains(&topic);
                let tells = choice < 9;
                let old = faces.insert(TRUTH, value.clone()).unwrap();
                if hides {
                    faces.entry(PLAYERS).or_insert(old);
                }
                forget_if_void(topic, faces);
                faces.extend((tells && faces.len() > 1).then_some((person, value)));
                merged(merged(change, fields), json!({"offStage": hides, "tell": tells.then_some([person])}))
            }
        }
    }

    fn merge(&mut self, from: u64, into: u64) -> Value {
        for (topic, first) in self.entities.remove(&from).unwrap() {
            let second = self.entities.get_mut(&into).unwrap().get_mut(topic).unwrap();
            let winner = |viewer: u64| {
                Some(seen(second, viewer)).filter(|value| !value.is_null()).unwrap_or(seen(&first, viewer))
            };
            let is_told = |person: &u64| second.contains_key(person) || winner(*person) != winner(PLAYERS);
            let viewers = PEOPLE.into_iter().filter(is_told).chain([TRUTH, PLAYERS]);
            let mut faces: Faces = viewers.map(|viewer| (viewer, winner(viewer).clone())).collect();
            if second.len() == 1 && faces.len() == 2 && faces[&TRUTH] == faces[&PLAYERS] {
                faces.remove(&PLAYERS);
            }
            *second = faces;
        }
        json!({"action": "merge", "entityId": from, "toRef": into})
    }

    fn compare(&self, client: &mut Client, viewer: u64, rng: &mut StdRng) {
        let view = if PEOPLE.contains(&viewer) {
            json!({"asCharacter": viewer})
        } else {
            json!({"includeSecrets": viewer == TRUTH})
        };
        let mut ask = |tool: &str, arguments: Value| client.ask(tool, merged(arguments, view.clone()));
        let value = |id: u64, topic: &str| self.value(id, topic, viewer);
        for row in ask("search_entities", json!({})).as_array().unwrap().iter().filter(|row| row["kind"] != "location")
        {
            let id = row["id"].as_u64().unwrap();
            let container = if row["holder_id"].is_null() { &row["location_id"] } else { &row["holder_id"] };
            let status = json!(row["status"].as_str().filter(|status| !status.is_empty()));
            let shown = [&status, &json!(row["active"] == 1), container, &row["attributes"]["hp"]];
            assert_eq!(
                shown.to_vec(),
                TOPICS[..4].iter().map(|topic| value(id, topic)).collect::<Vec<_>>(),
                "{row} in {view}"
            );
            let is_shown = |(topic, faces): (&&str, &Faces)| {
                faces.len() > 1
                    && (TOPICS[..3].contains(topic) || !faces[&TRUTH].is_null() || !faces[&PLAYERS].is_null())
            };
            let is_hidden = viewer == TRUTH && self.entities[&id].iter().any(is_shown);
            assert_eq!(row["playersSee"].is_object(), is_hidden, "{row}");
        }

        let (place, word) = (*PLACES.choose(rng).unwrap(), *WORDS.choose(rng).unwrap());
        let outer = |id: u64| value(id, "whereabouts").as_u64();
        let searches: [(Value, &dyn Fn(u64) -> bool); 4] = [
            (json!({"active": false}), &|id| value(id, "active") == false),
            (json!({"locationId": place, "active": true}), &|id| {
                outer(id) == Some(place) && value(id, "active") == true
            }),
            (json!({"within": place}), &|id| {
                outer(id).is_some_and(|at| at == place || PEOPLE.contains(&at) && outer(at) == Some(place))
            }),
            (json!({"query": word, "active": true}), &|id| value(id, "status") == word && value(id, "active") == true),
        ];
        for (filter, holds) in searches {
            let found: BTreeSet<u64> =
                serde_json::from_value(column(&ask("search_entities", filter.clone()), "id")).unwrap();
            assert_eq!(found, self.entities.keys().copied().filter(|&id| holds(id)).collect(), "{filter} in {view}");
        }

        let mut timers = Vec::new();
        for &id in self.entities.keys() {
            timers.extend(TOPICS[4..].iter().filter_map(|name| Some((value(id, name).as_u64()?, *name, id))));
        }
        timers.sort_unstable();
        let (due, upcoming) = timers.split_at(timers.partition_point(|(at, ..)| *at <= self.now));
        let recalled = ask("recall", json!({"maxTokens": 15_000}));
        for (key, expected) in [("due", due), ("upcoming", &upcoming[..upcoming.len().min(5)])] {
            let shown =
                recalled[key].as_array().into_iter().flatten().map(|row| json!([row["at"], row["name"], row["id"]]));
            let expected = expected.iter().map(|(at, name, id)| json!([moment(*at), name, id]));
            assert_eq!(shown.collect::<Value>(), expected.collect::<Value>(), "{key} in {view}");
        }
    }
}

fn play(seed: u64) {
    let (mut rng, mut client, mut first, mut last_id) = (StdRng::seed_from_u64(seed), world(), World::default(), 9);
    let places = PLACES.map(|id| create("location", &format!("p{id}"), json!({})));
    let changes: Value = places.into_iter().chain((4..=last_id).map(|id| first.add(id))).collect();
    client.write(json!({"changes": changes, "now": "day 1"}));
    let (mut revisions, mut head) = (BTreeMap::from([(2, first)]), 2);
    for _ in 0..130 {
        let mut next = revisions[&head].clone();
        if rng.random_bool(0.06) {
            head = *revisions.keys().rev().take(10).choose(&mut rng).unwrap();
            client.ask("rewind_world", json!({"revision": head}));
        } else {
            let minutes = rng.random_range(1..120);
            next.now += minutes;
            let changes: Value = (0..3).map(|_| next.change_randomly(&mut last_id, &mut rng)).collect();
            head = client.write(json!({"changes": changes, "advance": format!("{minutes} min")}))["revision"]
                .as_u64()
                .unwrap();
            revisions.insert(head, next);
        }
        let viewer = *[TRUTH, PLAYERS].iter().chain(&PEOPLE).choose(&mut rng).unwrap();
        revisions[&head].compare(&mut client, viewer, &mut rng);
    }
    assert_has(client.save.run(&["check"]), &["is sound"]);
}

#[test]
fn every_viewer_agrees_with_the_model() {
    seeds(2).for_each(play);
}
