//! Random writes, rewinds and restarts, against a plain model in memory.

use std::collections::BTreeMap;

use rand::prelude::*;

use crate::support::*;

const KINDS: [&str; 5] = ["character", "item", "location", "note", "plot"];
/// No two are alike enough to be each other's part, inflection or typo.
const WORDS: [&str; 5] = ["walrus", "Ölmühle", "quiver", "巨龙", "zeppelin"];

/// Entities are rows as the game master reads them, with null for what is unset.
#[derive(Clone, Default)]
struct World {
    entities: BTreeMap<u64, Value>,
    links: Vec<Value>,
    events: Vec<Value>,
    /// Each with its location and participants; the last is current.
    scenes: Vec<Vec<u64>>,
}

const FIELDS: [&str; 16] = [
    "id",
    "kind",
    "name",
    "description",
    "location_id",
    "parent_id",
    "holder_id",
    "active",
    "secret",
    "pinned",
    "aliases",
    "tags",
    "gmNotes",
    "attributes",
    "knownBy",
    "status",
];
const POINTERS: [&str; 3] = ["location_id", "parent_id", "holder_id"];

fn has(list: &Value, id: u64) -> bool {
    list.as_array().is_some_and(|ids| ids.contains(&json!(id)))
}

fn forget(row: &mut Value, id: u64) {
    let kept: Vec<Value> =
        row["knownBy"].as_array().into_iter().flatten().filter(|&other| other != id).cloned().collect();
    row["knownBy"] = (!kept.is_empty()).then_some(kept).into();
}

impl World {
    /// `None` where the server must refuse.
    fn apply(&mut self, change: &Value, last_id: &mut u64) -> Option<()> {
        let target = change["entityId"].as_u64();
        match change["action"].as_str()? {
            "create" => {
                *last_id += 1;
                self.entities.insert(
                    *last_id,
                    json!({"id": *last_id, "description": "", "status": "", "active": 1, "secret": 0}),
                );
                self.set(*last_id, change)?;
            }
            "update" => self.set(target?, change)?,
            "delete" => self.delete(target?)?,
            action => {
                let key = json!({"from": target, "to": change["toRef"], "relation": change["relation"]});
                let at = self.links.iter().position(|link| link["key"] == key);
                let link = json!({"key": key, "secret": change["secret"], "knownBy": change["knownBy"]});
                match (action, at) {
                    ("unlink", at) => drop(self.links.remove(at?)),
                    (_, Some(at)) => self.links[at] = link,
                    (_, None) => self.links.push(link),
                }
            }
        }
        self.is_valid().then_some(())
    }

    fn set(&mut self, id: u64, change: &Value) -> Option<()> {
        let was_in_scene = self.scenes.iter().flatten().any(|&other| other == id);
        let row = self.entities.get_mut(&id)?;
        for (key, value) in change.as_object()? {
            match key.as_str() {
                "action" | "entityId" => {}
                "kind" if was_in_scene && row["kind"] != *value => return None,
                "active" | "secret" => row[key] = json!(u8::from(value == true)),
                "pinned" => row[key] = (value == true).then_some(true).into(),
                "append" => {
                    row["description"] =
                        format!("{}\n\n{}", row["description"].as_str()?, value.as_str()?).trim().into()
                }
                "locationId" => (row["location_id"], row["holder_id"]) = (value.clone(), Value::Null),
                "holderRef" => (row["location_id"], row["holder_id"]) = (Value::Null, value.clone()),
                "parentId" => row["parent_id"] = value.clone(),
                "clear" => row[format!("{}_id", value[0].as_str()?)] = Value::Null,
                "attributes" => {
                    row[key] = json!({"hp": row[key]["hp"].as_i64().unwrap_or(0) + value[0]["add"].as_i64()?})
                }
                _ => row[key] = value.clone(),
            }
        }
        Some(())
    }

    fn delete(&mut self, id: u64) -> Option<()> {
        let gone = self.entities.remove(&id)?;
        for row in self.entities.values_mut() {
            if row["location_id"] == id {
                row["location_id"] = Value::Null;
            }
            if row["holder_id"] == id {
                (row["location_id"], row["holder_id"]) = (gone["location_id"].clone(), gone["holder_id"].clone());
            }
        }
        self.links.retain(|link| link["key"]["from"] != id && link["key"]["to"] != id);
        self.entities.values_mut().chain(&mut self.links).chain(&mut self.events).for_each(|row| forget(row, id));
        self.events.iter_mut().filter(|event| event["witness"] == id).for_each(|event| event["witness"] = Value::Null);
        self.scenes.iter_mut().for_each(|scene| scene.retain(|&other| other != id));
        Some(())
    }

    fn is(&self, id: &Value, kinds: &[&str]) -> bool {
        id.is_null()
            || self
                .entities
                .get(&id.as_u64().unwrap())
                .is_some_and(|row| kinds.contains(&row["kind"].as_str().unwrap()))
    }

    fn is_inside(&self, id: u64, outer: u64, fuel: usize) -> bool {
        let outers = POINTERS.iter().filter_map(|key| self.entities.get(&id)?[key].as_u64());
        fuel > 0 && outers.into_iter().any(|next| next == outer || self.is_inside(next, outer, fuel - 1))
    }

    fn is_valid(&self) -> bool {
        let knowers = self
            .entities
            .values()
            .chain(&self.links)
            .chain(&self.events)
            .flat_map(|row| row["knownBy"].as_array().into_iter().flatten());
        let is_sound = |(&id, row): (&u64, &Value)| {
            self.is(&row["location_id"], &["location"])
                && self.is(&row["parent_id"], if row["kind"] == "location" { &["location"] } else { &[] })
                && self.is(&row["holder_id"], if row["kind"] == "item" { &["character", "item"] } else { &[] })
                && !self.is_inside(id, id, 12)
                && self
                    .entities
                    .values()
                    .filter(|other| other["kind"] == row["kind"] && other["name"] == row["name"])
                    .count()
                    == 1
        };
        knowers.into_iter().all(|id| self.is(id, &["character"]))
            && self.entities.iter().all(is_sound)
            && self
                .links
                .iter()
                .all(|link| self.is(&link["key"]["from"], &KINDS) && self.is(&link["key"]["to"], &KINDS))
    }

    /// What the player (`None`) or a character sees.
    fn seen_by(&self, character: Option<u64>) -> Self {
        let knows = |row: &Value| {
            row["secret"] == 0 || row["secret"] == false || character.is_some_and(|id| has(&row["knownBy"], id))
        };
        let mut seen = self.clone();
        seen.entities.retain(|&id, row| knows(row) || Some(id) == character);
        let visible = seen.clone();
        seen.links.retain(|link| {
            knows(link) && visible.is(&link["key"]["from"], &KINDS) && visible.is(&link["key"]["to"], &KINDS)
        });
        seen.events.retain(knows);
        seen.scenes.iter_mut().for_each(|scene| scene.retain(|id| visible.entities.contains_key(id)));
        for row in seen.entities.values_mut() {
            (row["gmNotes"], row["knownBy"]) = Default::default();
            for key in POINTERS.into_iter().filter(|key| !visible.is(&row[key], &KINDS)).collect::<Vec<_>>() {
                row[key] = Value::Null;
            }
        }
        seen
    }

    fn compare(&self, client: &mut Client, view: &Value, rng: &mut StdRng) {
        let mut ask = |tool: &str, arguments: Value| client.ask(tool, merged(arguments, view.clone()));
        let mut rows: Vec<&Value> = self.entities.values().collect();
        rows.sort_by_key(|row| (row["kind"].to_string(), row["name"].to_string()));
        let (expected, listed) = (json!(rows), ask("search_entities", json!({"limit": 200})));
        for field in FIELDS {
            assert_eq!(column(&listed, field), column(&expected, field), "{field} in {view}");
        }
        let events = ask("get_recent_events", json!({"limit": 100}))["events"].take();
        assert_eq!(
            column(&events, "summary"),
            self.events.iter().rev().take(100).map(|event| event["summary"].clone()).collect::<Value>()
        );

        let sorted = |ids: Value| {
            ids.as_array().unwrap().iter().filter_map(Value::as_u64).collect::<std::collections::BTreeSet<_>>()
        };
        let ids = |holds: &dyn Fn(u64, &Value) -> bool| {
            sorted(self.entities.iter().filter(|&(&id, row)| holds(id, row)).map(|(id, _)| *id).collect())
        };
        let word = *WORDS.choose(rng).unwrap();
        let mut found =
            |filter: Value| sorted(column(&ask("search_entities", merged(filter, json!({"limit": 200}))), "id"));
        assert_eq!(
            found(json!({"query": word.to_uppercase()})),
            ids(&|_, row| row.to_string().contains(word)),
            "{word} in {view}"
        );
        assert_eq!(
            found(json!({"tag": word, "active": true})),
            ids(&|_, row| row["tags"][0] == word && row["active"] == 1)
        );
        if let Some(&place) = ids(&|_, row| row["kind"] == "location").iter().choose(rng) {
            assert_eq!(found(json!({"within": place})), ids(&|id, _| self.is_inside(id, place, 12)));
        }
        let hits = column(&ask("get_recent_events", json!({"query": word, "limit": 100}))["events"], "id");
        assert_eq!(hits.as_array().unwrap().len(), self.events.iter().filter(|event| event["summary"] == word).count());

        let overview = ask("get_world_overview", json!({}));
        let counts = KINDS.iter().map(|kind| json!({"kind": kind, "count": ids(&|_, row| row["kind"] == *kind).len()}));
        assert_eq!(overview["counts"], counts.filter(|count| count["count"] != 0).collect::<Value>());
        let mut on_stage = column(&overview["currentScene"]["participants"], "id");
        on_stage.as_array_mut().unwrap().push(overview["currentScene"]["location_id"].clone());
        assert_eq!(sorted(on_stage), self.scenes.last().into_iter().flatten().copied().collect());
        if let Some(&id) = self.entities.keys().choose(rng) {
            let links = ask("get_entity", json!({"ref": id}))["links"].take();
            let keys =
                links.as_array().unwrap().iter().map(
                    |link| json!({"from": link["from"]["id"], "to": link["to"]["id"], "relation": link["relation"]}),
                );
            let own =
                self.links.iter().map(|link| link["key"].clone()).filter(|key| key["from"] == id || key["to"] == id);
            assert_eq!(keys.collect::<Value>(), own.collect::<Value>());
        }
    }

    fn compare_mind(&self, client: &mut Client, character: u64) {
        let mind = client.ask("recall", json!({"speakAs": character, "maxTokens": 15_000}));
        let known =
            self.events.iter().filter(|event| event["witness"] == character || has(&event["knownBy"], character));
        let known: Vec<Value> = known.rev().map(|event| event["summary"].clone()).collect();
        let recent = column(&mind["recent"], "summary").as_array().unwrap().clone();
        assert!(known.starts_with(&recent) && known.is_empty() == recent.is_empty(), "{known:?} in {mind}");
    }

    /// Mostly of the wanted kinds, so that most changes are allowed and some are not.
    fn pick(&self, kinds: &[&str], rng: &mut StdRng) -> u64 {
        let any_will_do = rng.random_bool(0.1);
        self.entities
            .keys()
            .copied()
            .filter(|&id| any_will_do || self.is(&json!(id), kinds))
            .choose(rng)
            .unwrap_or(9_999)
    }

    fn random_change(&self, rng: &mut StdRng) -> Value {
        let (word, name, kind) = (
            *WORDS.choose(rng).unwrap(),
            format!("e{:02}", rng.random_range(0..40)),
            KINDS[rng.random_range(0..8) % 5],
        );
        let (target, knower) = (self.pick(&KINDS, rng), self.pick(&["character"], rng));
        let fields = match rng.random_range(0..16) {
            0 => json!({"description": word, "active": rng.random_bool(0.7)}),
            1 => json!({"append": word, "pinned": rng.random_bool(0.5)}),
            2 => json!({"aliases": [word], "status": word}),
            3 => json!({"tags": [word]}),
            4 => json!({"gmNotes": word}),
            5 => json!({"secret": rng.random_bool(0.7), "knownBy": [knower]}),
            6 => json!({"secret": rng.random_bool(0.6)}),
            7 => json!({"attributes": [{"name": "hp", "add": rng.random_range(-5..5)}]}),
            8 | 9 => json!({"locationId": self.pick(&["location"], rng)}),
            10 => json!({"clear": [POINTERS.choose(rng).unwrap().replace("_id", "")]}),
            11 => json!({"kind": kind}),
            12 => json!({"name": name}),
            13 => {
                return json!({"action": "update", "entityId": self.pick(&["location"], rng), "parentId": self.pick(&["location"], rng)});
            }
            _ => {
                return json!({"action": "update", "entityId": self.pick(&["item"], rng), "holderRef": self.pick(&["character", "item"], rng)});
            }
        };
        let ends = self
            .links
            .choose(rng)
            .filter(|_| rng.random_bool(0.4))
            .map_or((json!(target), json!(self.pick(&KINDS, rng))), |link| {
                (link["key"]["from"].clone(), link["key"]["to"].clone())
            });
        let link = json!({"entityId": ends.0, "toRef": ends.1, "relation": "knows"});
        match rng.random_range(0..20) {
            0..5 => create(kind, &name, fields),
            5..14 => merged(json!({"action": "update", "entityId": target}), fields),
            14 | 15 => json!({"action": "delete", "entityId": target}),
            16 => merged(link, json!({"action": "unlink"})),
            _ => merged(link, json!({"action": "link", "secret": rng.random_bool(0.5), "knownBy": [knower]})),
        }
    }
}

fn play(seed: u64) {
    let (mut rng, mut client, mut last_id) = (StdRng::seed_from_u64(seed), world(), 0);
    // Each revision's parent and state; the first has number 1.
    let (mut revisions, mut head) = (vec![(0, World::default())], 1);
    let (master, mut refused) = (json!({"includeSecrets": true}), 0);
    for step in 0..220 {
        let mut next = revisions[head - 1].1.clone();
        match rng.random_range(0..24) {
            0 => client = client.save.serve(),
            1 if head > 1 => {
                head = revisions[head - 1].0;
                assert_eq!(client.ask("rewind_world", json!({"steps": 1}))["revision"], head);
            }
            2 => {
                head = rng.random_range(revisions.len().saturating_sub(12)..revisions.len()) + 1;
                client.ask("rewind_world", json!({"revision": head}));
            }
            choice => {
                let changes: Vec<Value> = (0..rng.random_range(1..3)).map(|_| next.random_change(&mut rng)).collect();
                let (mut batch, mut ids) = (json!({"changes": changes}), last_id);
                let mut is_allowed = changes.iter().try_for_each(|change| next.apply(change, &mut ids)).is_some();
                let (word, place, who) =
                    (WORDS.choose(&mut rng), next.pick(&["location"], &mut rng), next.pick(&["character"], &mut rng));
                if choice < 5 {
                    batch["scene"] = json!({"title": "T", "summary": "", "locationRef": place, "participants": [who]});
                    is_allowed &= next.is(&json!(place), &["location"]) && next.is(&json!(who), &["character"]);
                    next.scenes.push(vec![place, who]);
                } else if choice < 10 {
                    let witness = next.pick(&["character"], &mut rng);
                    is_allowed &= next.is(&json!(witness), &["character"]);
                    batch = merged(
                        batch,
                        json!({"summary": word, "witnesses": [witness], "gmSummary": WORDS[0], "eventKnownBy": [who]}),
                    );
                    next.events.extend([
                        json!({"summary": word, "secret": 0, "witness": witness}),
                        json!({"summary": WORDS[0], "secret": 1, "knownBy": [who]}),
                    ]);
                    is_allowed &= next.is(&json!(who), &["character"]);
                }
                let answer = client.attempt("apply_world_changes", in_world(batch.clone()));
                assert_eq!(answer.is_ok(), is_allowed, "seed {seed}, step {step}: {batch} gave {answer:?}");
                refused += usize::from(!is_allowed);
                if let Ok(answer) = answer {
                    revisions.push((head, next));
                    (head, last_id) = (revisions.len(), ids);
                    assert_eq!(answer["revision"], head);
                }
            }
        }
        let state = &revisions[head - 1].1;
        let character = Some(state.pick(&["character"], &mut rng)).filter(|&id| state.is(&json!(id), &["character"]));
        character.into_iter().for_each(|id| state.compare_mind(&mut client, id));
        match step % 3 {
            0 => state.compare(&mut client, &master, &mut rng),
            1 => state.seen_by(None).compare(&mut client, &json!({}), &mut rng),
            _ => state.seen_by(character).compare(&mut client, &json!({"asCharacter": character}), &mut rng),
        }
    }
    assert!(
        refused > 10 && revisions.len() > 60,
        "the sequence tried too little: {refused} refusals, {} revisions",
        revisions.len()
    );
    let mut numbers: Vec<usize> = (1..=revisions.len()).collect();
    numbers.shuffle(&mut rng);
    for number in numbers {
        client.ask("rewind_world", json!({"revision": number}));
        revisions[number - 1].1.compare(&mut client, &master, &mut rng);
    }
    assert_has(client.save.run(&["check"]), &["is sound"]);
}

#[test]
fn the_server_agrees_with_the_model() {
    seeds(3).for_each(play);
}
