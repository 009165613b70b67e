//! Fights, upkeep and copies.

use crate::support::pages::view;
use crate::support::*;

fn party() -> Client {
    let mut client = world();
    let numbers = json!([{"name": "hp", "value": 10, "min": 0, "max": 10}, {"name": "gold", "value": 19}]);
    let changes = ["Ilse", "Corwin", "Goblin"].map(|name| create("character", name, json!({"attributes": numbers})));
    client.write(
        json!({"changes": changes, "now": "day 1 08:00", "scene": {"title": "Road", "participants": ["@Ilse"]}}),
    );
    client
}

fn turn(client: &mut Client, secrets: bool) -> Value {
    client.ask("recall", json!({"includeSecrets": secrets}))["scene"]["turn"].take()
}

#[test]
fn a_century_of_rounds_is_counted_and_not_walked() {
    let mut client = party();
    client.ask("update_world", json!({"calendar": {"gregorian": true, "firstDay": "1900-01-31"}}));
    let timers = json!([
        {"name": "Tick", "every": "1 round", "attribute": "ticks", "add": 0.1},
        {"name": "Rent", "at": "1900-01-31 12:00", "every": "1 month", "attribute": "gold", "add": -1},
    ]);
    client.apply(json!([update("Ilse", json!({"timers": timers}))]));
    let due = client.write(json!({"advance": "100 years"}))["due"].take();
    assert_eq!(column(&due, "times"), json!([36_524 * 14_400, 1_200]));
    let ilse = client.entity("Ilse");
    assert_eq!(ilse["attributes"], json!({"hp": 10, "gold": -1_181, "ticks": 52_594_560}));
    assert_has(&ilse["timers"][1], &["31 January 2000", "1 month"]);
    assert_eq!(client.ask("recall", json!({}))["due"], Value::Null);
    client.ask("rewind_world", json!({"steps": 1}));
    assert_eq!(client.entity("Ilse")["attributes"]["gold"], 19);
}

#[test]
fn timers_on_one_number_take_turns() {
    let mut client = party();
    let timer = |name, at, add| json!({"name": name, "at": at, "every": "1 day", "attribute": "hp", "add": add});
    client.apply(json!([update("Ilse", json!({"timers": [timer("Fever", "dusk", -4), timer("Rest", "dawn", 4)]}))]));
    assert_eq!(client.write(json!({"now": "day 30 19:00"}))["spent"], Value::Null);
    assert_eq!(client.entity("Ilse")["attributes"]["hp"], 6);
}

#[test]
fn hidden_upkeep_and_conditions_run_off_stage() {
    let mut client = party();
    let poison = json!({"name": "Poison", "every": "1 hour", "attribute": "hp", "add": -3});
    let hidden = json!({"timers": [poison], "conditions": [{"name": "Cursed", "for": "1d1 days"}, "Marked"]});
    assert_eq!(client.apply(json!([off_stage("Ilse", hidden)]))["rolls"][0]["secret"], true);
    let before = client.seen("Ilse");
    let later = client.write(json!({"advance": "1 day", "summary": "They walk."}));
    assert_eq!(later["spent"], json!([{"id": 1, "entity": "Ilse", "name": "hp", "secret": true}]));
    assert_eq!((&later["ended"][0]["name"], &later["due"][0]["times"]), (&json!("Cursed"), &json!(24)));
    assert_eq!((client.seen("Ilse"), client.all_events().len()), (before, 1));
    client.apply(json!([update("Ilse", json!({"reveal": ["Marked"]}))]));
    assert_eq!(client.seen("Ilse")["conditions"], json!([{"name": "Marked"}]));
}

#[test]
fn the_truth_decides_what_can_be_spent() {
    let mut client = party();
    let pay = |price: i64| json!([update("Ilse", json!({"attributes": [{"name": "gold", "spend": price}]}))]);
    assert_has(client.refuse_changes(pay(30)), &["spend", "only 19", "30"]);
    assert_has(client.refuse_changes(pay(-1)), &["negative"]);
    client.apply(json!([off_stage("Ilse", json!({"attributes": {"gold": 100}}))]));
    client.apply(pay(30));
    assert_eq!([client.entity("Ilse"), client.seen("Ilse")].map(|row| row["attributes"]["gold"].clone()), [70, 0]);
    let filled =
        json!({"name": "gold", "value": "", "add": 0, "spend": 5, "roll": "", "remove": false, "min": "", "max": ""});
    let healed =
        client.apply(json!([update("Corwin", json!({"attributes": [filled, {"name": "hp", "roll": "2d4"}]}))]));
    assert_eq!(healed["results"][0]["attributes"], json!({"hp": 10, "gold": 14}));
    assert_lacks(&healed["warnings"], &["max"]);
}

#[test]
fn copies_keep_what_is_hidden_and_count_on() {
    let mut client = party();
    let fields = json!({"secret": true, "description": "Hush fangs.", "role": "Hush", "tags": ["hush"], "attributes": {"hp": 3, "fears": "hush"}});
    client.apply(json!([
        create("character", "Hush beast", fields),
        off_stage("Goblin", json!({"attributes": {"gold": 77}}))
    ]));
    let copies = |like: &str, name: Option<&str>| json!({"action": "create", "like": like, "name": name, "count": 2});
    let made =
        client.apply(json!([copies("@Goblin", None), copies("@Goblin 2", None), copies("@Hush beast", Some("Shape"))]));
    assert_eq!(column(&made["results"][1], "name"), json!(["Goblin 3", "Goblin 4"]));
    assert_eq!(
        [client.entity("Goblin 4"), client.seen("Goblin 4")].map(|row| row["attributes"]["gold"].clone()),
        [77, 19]
    );
    assert_has(client.entity("Shape 2"), &["Hush fangs.", "\"fears\":\"hush\""]);
    assert_eq!(client.seen("Shape 2")["attributes"], json!({"hp": 3}));
    assert_lacks(client.ask("search_entities", json!({})).to_string().to_lowercase(), &["hush"]);
    assert_has(client.refuse_changes(json!([copies("@Hush beast", None)])), &["name", "secret"]);
    assert_has(
        client.refuse_changes(json!([{"action": "create", "like": "@Goblin", "count": 101}])),
        &["count", "100"],
    );
    let many = vec![json!({"action": "create", "like": "@Goblin", "count": 100}); 11];
    assert_has(client.refuse_changes(many.into()), &["count", "1000"]);
}

#[test]
fn the_order_survives_flight_death_and_merging() {
    let mut client = party();
    assert_has(client.refusal("apply_world_changes", json!({"advance": "next"})), &["scene.order"]);
    let band = json!({"action": "create", "ref": "band", "like": "@Goblin", "count": 3});
    client.write(json!({"changes": [band], "scene": {"order": ["band", "@Ilse", "@Corwin"], "unseen": ["@Goblin 1"]}}));
    assert_eq!(
        turn(&mut client, false),
        json!({"round": 1, "now": "Goblin 2", "order": ["Goblin 2", "Goblin 3", "Ilse", "Corwin"]})
    );
    client.write(json!({"advance": "2 rounds", "scene": {"leave": ["@Goblin 1"]}}));
    client.apply(json!([
        off_stage("Goblin 2", json!({"active": false})),
        update("Goblin 3", json!({"seems": true, "active": false}))
    ]));
    let mut turns = Vec::new();
    for _ in 0..5 {
        let now = client.write(json!({"advance": "next", "brief": true}))["scene"]["turn"].take();
        turns.push(format!("{} {} {}", now["round"], now["now"], turn(&mut client, false)["now"]).replace('"', ""));
    }
    assert_eq!(
        turns,
        ["3 Goblin 2 Goblin 2", "3 Goblin 3 Goblin 2", "3 Ilse Ilse", "3 Corwin Corwin", "4 Goblin 2 Goblin 2"]
    );
    client.apply(json!([delete("Goblin 2"), merge("Corwin", "Ilse")]));
    let next = client.ask("recall", json!({}));
    assert_eq!(
        (&next["scene"]["turn"], &next["now"]),
        (&json!({"round": 4, "now": "Goblin 3", "order": ["Goblin 3", "Ilse"]}), &json!("Day 1, 08:00:18"))
    );
    client.write(json!({"scene": {"order": ["none"]}}));
    assert_eq!(turn(&mut client, true), Value::Null);
}

#[test]
fn a_fight_is_in_forks_exports_and_pages() {
    let mut client = party();
    let calendar = json!({"months": [{"name": "Hammer", "days": 30, "leapEvery": 4}], "weekdays": ["Ash", "Oak"], "firstDay": "2 Hammer 1492 DR", "round": "10 seconds"});
    client.ask("update_world", json!({"calendar": calendar}));
    let supper = json!({"name": "Supper", "at": "dusk", "every": "1 day", "attribute": "gold", "add": -0.5});
    let changes = [
        update("Ilse", json!({"conditions": ["Prone", {"name": "Blessed", "for": "7 rounds"}], "timers": [supper]})),
        off_stage("Ilse", json!({"conditions": [{"name": "Hush curse", "for": "1 year"}]})),
    ];
    client.write(json!({"changes": changes, "scene": {"order": ["@Ilse", "@Goblin"]}}));
    client.write(json!({"advance": "next"}));
    client.ask("fork_world", json!({"name": "Fork"}));
    for (format, name) in [("json", "Json"), ("markdown", "Vault")] {
        client.save.run(&["export", "1", "--format", format, "--out", name]);
        client.save.run(&["import", name, "--world", "Harbour", "--rename", name]);
    }
    let states = [1, 2, 3, 4].map(|world| {
        let ilse =
            client.ask("get_entity", json!({"worldId": world, "ref": "Ilse", "includeSecrets": true}))["entity"].take();
        let later = client.write(json!({"worldId": world, "advance": "next"}));
        json!([ilse["conditions"], ilse["timers"], ilse["playersSee"], later["now"], later["scene"]["turn"]])
    });
    assert_has(&states[0], &["08:00:10 (Ash, 2 Hammer 1492 DR)", "\"round\":2", "Hush curse", "-0.5"]);
    assert!(states.iter().all(|state| *state == states[0]), "{states:#?}");
    let page = view(&client.save, &["--player"]).read("");
    assert_has(&page, &["Round 2", "Ilse acts now Blessed, Prone", "every 1 day: gold -0.5"]);
    assert_lacks(page, &["Hush"]);
    let moved = client.ask("update_world", json!({"calendar": {"firstDay": "9 Hammer 1492"}}));
    assert_has(&moved["warnings"], &["now moves from 2 Hammer 1492 to 9 Hammer 1492", "Supper"]);
}

#[test]
fn a_character_keeps_its_dice_and_a_hidden_one_its_name() {
    let mut client = party();
    client.apply(json!([create("character", "Hush spy", json!({"secret": true}))]));
    let roll = |client: &mut Client, by: &str| client.ask("roll_dice", json!({"notation": "12d20", "by": by}));
    let first = roll(&mut client, "@Ilse");
    client.ask("rewind_world", json!({"steps": 1}));
    client.apply(json!([update("Ilse", json!({"name": "Queen Ilse"}))]));
    assert_ne!(roll(&mut client, "@Hush spy")["dice"], first["dice"]);
    assert_eq!(roll(&mut client, "@Queen Ilse")["dice"], first["dice"]);
    let events = client.ask("get_recent_events", json!({}));
    assert_has(&events, &["Queen Ilse rolled 12d20"]);
    assert_lacks(events, &["Hush"]);
    assert_eq!(client.ask("get_recent_events", json!({"query": "hush"}))["events"], json!([]));
    assert_has(client.ask("get_recent_events", json!({"includeSecrets": true})), &["\"by\":\"Hush spy\""]);
}

#[test]
fn the_turn_passes_over_one_who_falls_or_flees_in_that_write() {
    let mut client = party();
    client.write(json!({"scene": {"order": ["@Ilse", "@Goblin", "@Corwin"]}}));
    let felled = client.write(json!({"advance": "next", "changes": [update("Goblin", json!({"active": false}))]}));
    assert_eq!(felled["scene"]["turn"]["now"], "Corwin");
    let fled = client.write(json!({"scene": {"leave": ["@Corwin"]}}));
    assert_eq!((&fled["scene"]["turn"]["round"], &fled["now"]), (&json!(2), &json!("Day 1, 08:00:06")));
}

#[test]
fn dice_for_one_who_lurks_are_secret() {
    let mut client = party();
    let change = update(
        "Goblin",
        json!({"attributes": [{"name": "hp", "roll": "-1d4"}], "conditions": [{"name": "Hiding", "for": "1d4 rounds"}]}),
    );
    assert_eq!(
        client.write(json!({"changes": [change], "scene": {"unseen": ["@Goblin"]}}))["rolls"].as_array().unwrap().len(),
        2
    );
    assert_lacks(client.ask("get_recent_events", json!({})), &["Goblin"]);
}

#[test]
fn upkeep_keeps_what_a_change_leaves_out_and_its_order_among_quick_timers() {
    let mut client = party();
    let timers = |timers: Value| json!({"changes": [update("Ilse", json!({"timers": timers}))]});
    client.write(timers(json!([{"name": "Rent", "at": "dusk", "every": "1 day", "attribute": "gold", "add": -1}])));
    client.write(timers(json!([{"name": "Rent", "every": "2 days"}])));
    assert_eq!(client.write(json!({"advance": "3 days"}))["due"][0]["at"], "Day 1, 18:00");
    client.write(timers(json!([
        {"name": "Heal", "every": "1 round", "attribute": "hp", "add": 1},
        {"name": "Burn", "every": "10 min", "attribute": "hp", "add": -5},
    ])));
    client.write(json!({"advance": "30 min"}));
    assert_eq!(client.entity("Ilse")["attributes"], json!({"hp": 6, "gold": 17}));
    assert_has(
        &client.write(timers(json!([{"name": "Fee", "every": "1 day", "attribute": "glod", "add": -1}])))["warnings"],
        &["glod"],
    );
}

#[test]
fn a_festival_needs_no_day() {
    let mut client = party();
    let months = json!([{"name": "Hammer", "days": 30}, {"name": "Midwinter", "days": 1}]);
    client.ask("update_world", json!({"calendar": {"months": months, "firstDay": "1 Hammer 1492 DR"}}));
    assert_has(&client.write(json!({"now": "Midwinter"}))["now"], &["Day 31"]);
    assert_has(&client.write(json!({"now": "Midwinter 1493 DR"}))["now"], &["Day 62"]);
}
