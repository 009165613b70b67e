//! Clients that fill every field which they do not use.

use rand::prelude::*;

use crate::support::*;

#[derive(Debug, Clone, Copy)]
enum Way {
    Null,
    Blank,
    ByType,
    /// Objects too are filled to their last field.
    Deeply,
}

fn empty(schema: &Value, way: Way) -> Value {
    match (way, schema["type"].as_str().unwrap()) {
        (Way::Null, _) => Value::Null,
        (Way::Blank, _) | (_, "string") => json!(""),
        (_, "integer" | "number") => json!(0),
        (_, "boolean") => json!(false),
        (_, "array") => json!([]),
        (Way::Deeply, _) => filled(&json!({}), schema, way),
        _ => json!({}),
    }
}

fn filled(clean: &Value, schema: &Value, way: Way) -> Value {
    match clean {
        Value::Array(items) => items.iter().map(|item| filled(item, &schema["items"], way)).collect(),
        Value::Object(given) => {
            let field = |(name, property): (&String, &Value)| match given.get(name) {
                Some(value) => (name.clone(), filled(value, property, way)),
                None => (name.clone(), empty(property, way)),
            };
            schema["properties"].as_object().unwrap().iter().map(field).collect()
        }
        other => other.clone(),
    }
}

fn schemas(client: &mut Client) -> Value {
    let tools = client.request("tools/list", json!({}))["result"]["tools"].take();
    tools.as_array().unwrap().iter().map(|tool| (tool["name"].as_str().unwrap(), tool["inputSchema"].clone())).collect()
}

/// Each of `fields` with a chance of one in three.
fn some_of(fields: Value, rng: &mut StdRng) -> Value {
    fields.as_object().unwrap().clone().into_iter().filter(|_| rng.random_ratio(1, 3)).collect()
}

fn random_change(step: usize, rng: &mut StdRng) -> Value {
    let who = *["Mara", "Osric", "Hush Spy"].choose(rng).unwrap();
    let attributes = [
        json!({"name": "hp", "add": -1}),
        json!({"name": "hp", "add": 0}),
        json!({"name": "luck", "value": "0"}),
        json!({"name": "mood", "remove": true}),
        json!({"name": "arrows", "min": "0", "max": "9"}),
    ];
    let timers = [json!({"name": "Tide", "in": "2h"}), json!({"name": "Tide", "remove": true})];
    let values = json!({"status": format!("s{step}"), "locationRef": "@Port", "attributes": [attributes.choose(rng)], "timers": [timers.choose(rng)]});
    let texts = json!({"append": format!("a{step}"), "gmNotes": "n", "tags": ["t"], "pinned": true});
    let cleared = ["description", "gmNotes", "aliases", "tags", "pinned", "active", "knownBy", "role", "location"];
    match rng.random_range(0..11) {
        0 => create("item", &format!("Thing {step}"), merged(some_of(values, rng), some_of(texts, rng))),
        1 => create("plot", &format!("Plot {step}"), json!({"secret": true})),
        2 => off_stage(who, merged(some_of(values, rng), some_of(json!({"tell": ["@Osric"]}), rng))),
        3 => update(who, merged(json!({"seems": true}), some_of(values, rng))),
        4 => update(who, json!({"clear": [cleared.choose(rng)]})),
        5 => link("Osric", "hush loves", "Mara", some_of(json!({"tell": ["@Mara"]}), rng)),
        6 => update("Mara", json!({"reveal": ["all"]})),
        7 => json!({"action": "update", "eventId": rng.random_range(1..=2), "summary": format!("e{step}")}),
        _ => update(who, merged(some_of(values, rng), some_of(texts, rng))),
    }
}

fn random_call(step: usize, rng: &mut StdRng) -> (&'static str, Value) {
    let scene = merged(
        json!({"title": "T", "summary": "S"}),
        some_of(json!({"keep": true, "unseen": ["@Osric"], "time": "late"}), rng),
    );
    let view = json!({"includeSecrets": rng.random::<bool>()});
    let (tool, needed, optional) = match rng.random_range(0..22) {
        0 => ("search_entities", view, json!({"query": "inn", "kind": "character", "active": true, "limit": 3})),
        1 => ("recall", view, json!({"text": "Mara", "maxTokens": 900, "about": "Osric"})),
        2 => ("get_recent_events", view, json!({"query": "bell", "entityRef": "Mara", "limit": 2, "beforeId": 9})),
        3 => ("list_checkpoints", view, json!({"limit": 2, "beforeId": 9})),
        4 => ("get_entity", merged(view, json!({"ref": "Mara"})), json!({"offset": 1})),
        5 => (
            "update_world",
            json!({}),
            json!({"name": format!("W{step}"), "description": format!("d{step}"), "summary": format!("s{step}")}),
        ),
        6 => ("create_checkpoint", json!({"title": "T", "playerRecap": "R"}), json!({"gmNotes": "N"})),
        7 => ("roll_dice", json!({"notation": "1d1"}), json!({"reason": "luck", "secret": true, "against": "0"})),
        8 => ("roll_dice", json!({"rolls": [{"notation": "2d1"}, {"notation": "1d1", "reason": "luck"}]}), json!({})),
        9 => ("set_current_scene", json!({"title": "T", "summary": "S"}), json!({"locationId": 1, "time": "noon"})),
        10 => ("get_history", json!({}), json!({"ref": "Mara", "limit": 2, "beforeRevision": 4})),
        11 => ("rewind_world", json!({"revision": 3}), json!({"requestId": format!("r{step}")})),
        _ => (
            "apply_world_changes",
            json!({"changes": [random_change(step, rng)]}),
            json!({"gmSummary": "G", "advance": "1h", "scene": scene, "brief": true}),
        ),
    };
    (tool, in_world(merged(needed, some_of(optional, rng))))
}

fn comparable(answer: Result<Value, String>) -> String {
    let free = regex::Regex::new(r#"\d{4}-[\d-]+T[\d:.]+Z|,?"Unused fields[^"]*""#).unwrap();
    free.replace_all(&answer.map_or_else(|refusal| refusal, |answer| answer.to_string()), "").into()
}

#[test]
fn a_filled_call_has_the_effect_of_the_clean_one() {
    const WAYS: [Way; 4] = [Way::Null, Way::Blank, Way::ByType, Way::Deeply];
    for seed in seeds(2) {
        let mut rng = StdRng::seed_from_u64(seed);
        let mut clean = furnished();
        let mut fillers = WAYS.map(|way| (way, furnished()));
        let schemas = schemas(&mut clean);
        let mut accepted = 0;
        for step in 0..120 {
            let (tool, arguments) = random_call(step, &mut rng);
            let expected = clean.attempt(tool, arguments.clone());
            accepted += usize::from(expected.is_ok());
            let expected = comparable(expected);
            for (way, client) in &mut fillers {
                let sent = filled(&arguments, &schemas[tool], *way);
                assert_eq!(
                    comparable(client.attempt(tool, sent)),
                    expected,
                    "seed {seed}, {way:?}: {tool} {arguments}"
                );
            }
        }
        assert!(accepted > 90);
        let export = |client: &Client| {
            client.save.run(&["export", "1", "--out", "all.json"]);
            comparable(Err(client.save.get("all.json")))
        };
        let expected = export(&clean);
        fillers.iter().for_each(|(way, client)| assert_eq!(export(client), expected, "{way:?}"));
    }
}

#[test]
fn filler_erases_nothing_and_the_answer_says_how_to_mean_it() {
    let mut client = furnished();
    let schema = schemas(&mut client)["apply_world_changes"].take();
    let before = client.entity("Hush Spy");
    let changes = [update("Hush Spy", json!({"attributes": [{"name": "hp", "add": 1}]}))];
    let answer = client.write(filled(&json!({"worldId": 1, "changes": changes}), &schema, Way::ByType));
    assert_has(&answer["warnings"], &["clear", "reveal"]);
    let after = client.entity("Hush Spy");
    assert_eq!(after, merged(before, json!({"attributes": {"hp": 1}, "updated_at": after["updated_at"]})));
}

#[test]
fn an_empty_value_is_meant_unless_three_are_senseless() {
    let mut client = furnished();
    let two = json!({"description": "", "pinned": false, "append": "", "relation": "", "tell": [], "offStage": false});
    client.apply(json!([update("Mara", merged(two.clone(), json!({"entityId": 0})))]));
    assert_eq!(client.entity("Mara")["description"], "Keeps the inn.");
    client.apply(json!([update("Mara", two)]));
    assert_eq!(client.entity("Mara")["description"], "");

    client.apply(json!([off_stage("Hush Spy", json!({"status": "Near", "secret": false}))]));
    assert_eq!(client.entity("Hush Spy")["secret"], 1);
    client.ask("update_world", json!({"description": "Salt.", "summary": "Fog."}));
    let world = client.ask("update_world", json!({"name": "Quay", "description": "", "summary": ""}));
    assert_eq!((&world["description"], &world["summary"]), (&json!("Salt."), &json!("Fog.")));
    assert_eq!(client.ask("update_world", json!({"summary": ""}))["summary"], "");
}

#[test]
fn clear_empties_each_field() {
    let mut client = furnished();
    let all = ["description", "gmNotes", "status", "role", "aliases", "tags", "knownBy", "pinned", "active"];
    client.apply(json!([update("Mara", json!({"tags": ["t"], "pinned": true, "knownBy": ["@Osric"]}))]));
    let mara = client.apply(json!([update("Mara", json!({"clear": all}))]))["results"][0].take();
    assert_eq!(
        all.map(|field| mara[field].to_string()),
        ["\"\"", "null", "\"\"", "\"\"", "null", "null", "null", "null", "0"]
    );
}
