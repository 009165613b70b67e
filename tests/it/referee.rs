//! A turn of the server's own game master.

use std::sync::Mutex;

use rand::prelude::*;

use crate::support::endpoint::{Endpoint, Say};
use crate::support::pages::view;
use crate::support::*;

/// Every secret has "hush" in it.
pub fn inn() -> Client {
    let mut client = world();
    let numbers = json!([{"name": "hp", "value": 20, "min": 0, "max": 20}, {"name": "gold", "value": 5}]);
    let changes = json!([
        create("location", "The Eel", json!({})),
        create("character", "Ilse", json!({"pinned": true, "attributes": numbers})),
        create(
            "character",
            "Mara",
            json!({"description": "Keeps the inn.", "gmNotes": "She buried the hush crown under the old well."})
        ),
        create("character", "Wick", json!({"status": "Away"})),
        create("character", "Hush Varn", json!({"secret": true, "description": "A spy."})),
        off_stage("Wick", json!({"status": "Drowned by hush"})),
    ]);
    client.write(json!({"changes": changes, "scene": {"title": "Last orders", "locationRef": "@The Eel", "participants": ["@Ilse", "@Mara"]}}));
    client
}

fn hurt(amount: i64) -> Value {
    update("Ilse", json!({"attributes": [{"name": "hp", "add": -amount}]}))
}

fn hp(client: &mut Client) -> Value {
    client.entity("Ilse")["attributes"]["hp"].take()
}

#[test]
fn a_turn_with_its_record_is_one_step_and_a_retelling_keeps_the_ruling() {
    let mut client = inn();
    let rolls = json!({"rolls": [{"notation": "9d20", "against": "12", "by": "Ilse", "reason": "Grab"}, {"notation": "1d6", "secret": true, "reason": "hush"}], "lookUp": ["Wick"]});
    let ruling = json!({"changes": [hurt(3)], "summary": "Mara throws Ilse.", "seen": "Mara is strong."});
    let records = ["Cat", "Dog"].map(|name| json!({"changes": [create("character", name, json!({}))]}));
    let endpoint = Endpoint::answering(&[rolls, ruling], &["A cat watches.", "A dog watches."], &records);
    assert_has(
        endpoint.play(&client.save, &["I grab Mara."]),
        &["Ilse rolled 9d20 for Grab", ">=12", "A cat watches."],
    );
    assert_has(&endpoint.asked("ruling")[1], &["hush crown", "<rolled>", "(in secret)", "Drowned by hush"]);
    assert_eq!(client.names(json!({"name": "Cat"})), json!(["Cat"]));
    let events = client.all_events();

    endpoint.play(&client.save, &["/retell"]);
    let told = endpoint.asked("prose");
    assert_eq!(endpoint.asked("ruling").len(), 2);
    assert_lacks(&told[1], &["Cat", "A cat"]);
    assert_has(&told[1], &["Mara is strong.", "9d20", "\"hp\":17"]);
    assert_lacks([told, endpoint.asked("record")].concat().concat().to_lowercase(), &["hush", "1d6"]);
    assert_eq!(
        (client.names(json!({"kind": "character"})), client.all_events()),
        (json!(["Dog", "Ilse", "Mara", "Wick"]), events)
    );

    assert_has(
        view(&client.save, &[]).read("desk/proceedings"),
        &["Turn: I grab Mara.", "Referee: about", "Narrator", "Scribe", "hush crown"],
    );
    client.ask("rewind_world", json!({"steps": 1}));
    assert_eq!(
        (hp(&mut client), client.names(json!({"name": "Dog"})), client.all_events().len()),
        (json!(20), json!([]), 0)
    );
    assert_has(endpoint.play(&client.save, &["/undo"]), &["No turn"]);
    client.save.run(&["check"]);
}

#[test]
fn the_strict_shape_is_read_like_the_tools_own() {
    let mut client = inn();
    let set = |name: &str, field: &str, value: &str| json!({"name": name, "field": field, "value": value, "for": "", "offStage": false});
    let new = |kind: &str, name: &str, place: &str, holder: &str| json!({"kind": kind, "name": name, "description": "", "place": place, "holder": holder, "gmNotes": "", "secret": false});
    let ruling = json!({
        "plan": "Go.", "rolls": [], "lookUp": [],
        "create": [new("item", "Key", "", "Rat"), new("character", "Rat", "Cellar", ""), new("location", "Cellar", "The Eel", "")],
        "update": [set("Hush Varn (secret)", "reveal", "self"), set("Mara", "active", "false"), set("Ilse", "condition", "Wet")],
        "numbers": [{"name": "Rat", "attribute": "hp", "how": "full", "amount": 4, "offStage": false}, {"name": "Ilse", "attribute": "gold", "how": "spend", "amount": 2, "offStage": false}],
        "links": [{"name": "Rat", "relation": "bites", "to": "Ilse", "secret": false}],
        "setScene": {"title": "Below", "summary": "", "place": "Cellar", "join": ["Ilse", "Hush Varn"], "leave": [], "unseen": [], "order": ["Rat", "Ilse"]},
        "advance": "5 min", "summary": "Ilse meets Hush Varn.", "witnesses": [], "gmSummary": "", "eventKnownBy": ["Mara"], "seen": "Hush Varn waits.",
    });
    let endpoint = Endpoint::answering(&[ruling], &["Dark."], &[]);
    endpoint.play(&client.save, &["I go down."]);
    assert_eq!(endpoint.asked("ruling").len(), 1, "{:?}", endpoint.asked("ruling"));
    let known = client.ask("recall", json!({"text": "Mara, Key", "includeSecrets": false}));
    assert_has(
        known,
        &[
            "\"now\":\"Rat\"",
            "Rat bites Ilse",
            "\"gold\":3",
            "\"max\":4",
            "Wet",
            "\"heldBy\":\"Rat\"",
            "\"active\":false",
            "Hush Varn",
            "00:05",
        ],
    );
}

#[test]
fn a_refused_ruling_is_sent_back_once_and_then_what_is_valid_stays() {
    let mut client = inn();
    let changes = json!([delete("Mara"), hurt(2), update("Ilse", json!({"attributes": [{"name": "gold", "spend": 9}]})), {"action": "hush"}]);
    let ruling = json!({"changes": changes, "scene": {"join": ["@Nobody", "@Wick"]}, "advance": "a while", "mood": 1, "seen": "Ow."});
    let endpoint = Endpoint::answering(&[ruling], &["Ow."], &[]);
    assert_lacks(endpoint.play(&client.save, &["I pay."]), &["hush", "Mara", "Nothing was changed"]);
    assert_eq!(endpoint.asked("ruling").len(), 2);
    assert_has(&endpoint.asked("ruling")[1], &["cannot delete", "only 5", "Nobody", "a while", "mood"]);
    assert_eq!((hp(&mut client), client.entity("Mara")["active"].take()), (json!(18), json!(1)));
    assert_has(&client.ask("recall", json!({}))["scene"], &["Wick"]);
    assert_has(view(&client.save, &[]).read("desk/proceedings"), &["Dropped", "cannot delete"]);
}

#[test]
fn no_slip_of_the_referee_reaches_the_narrator_or_the_world() {
    let slips = [
        "Varn listens.",
        "Someone was drowned by hush.",
        "Buried the hush crown under the floor, she did.",
        "A new hush plan is to burn it all.",
    ];
    for slip in slips {
        let client = inn();
        let told = format!("It rains. {slip} It stops.");
        let changes = json!([
            update("Mara", json!({"append": told, "status": slip})),
            create("note", "Plan", json!({"gmNotes": "The new hush plan is to burn the inn."})),
        ]);
        let ruling = json!({"changes": changes, "summary": told, "said": [{"speaker": "Mara", "text": told}], "scene": {"title": "On", "summary": told}, "seen": told});
        let endpoint = Endpoint::answering(&[ruling], &["Rain."], &[]);
        endpoint.play(&client.save, &["I wait."]);
        assert_eq!(endpoint.asked("ruling").len(), 2, "{slip}");
        assert_has(&endpoint.asked("prose")[0], &["<seen>\nIt rains. It stops.\n"]);
        client.save.run(&["export", "1", "--player", "--format", "json", "--out", "seen.json"]);
        assert_lacks((client.save.get("seen.json") + &endpoint.asked("prose")[0]).to_lowercase(), &["hush", "varn"]);
    }
}

#[test]
fn words_that_players_know_are_no_slip_and_a_rolls_reason_can_be() {
    let mut client = inn();
    client.record("Mara told how she buried the hush crown under the old well.");
    let rolls = json!({"rolls": [{"notation": "1d20", "reason": "Spot Hush Varn"}]});
    let endpoint = Endpoint::answering(
        &[rolls.clone(), rolls, json!({"seen": "She buried the hush crown under the old well."})],
        &["So."],
        &[],
    );
    assert_lacks(endpoint.play(&client.save, &["Where?"]), &["Varn"]);
    assert_eq!(endpoint.asked("ruling").len(), 3);
    assert_has(&endpoint.asked("prose")[0], &["<seen>\nShe buried", "Rolled 1d20:"]);
}

#[test]
fn a_turn_is_bounded_and_one_that_fails_buys_no_dice() {
    let mut client = inn();
    let endpoint = Endpoint::new(|asked| match asked.role.as_str() {
        "ruling" => json!({"rolls": [{"notation": "9d20"}], "changes": [hurt(1)]}).into(),
        _ => Say::error(400, "Broken."),
    });
    let revision = client.ask("recall", json!({}))["revision"].take();
    assert_has(endpoint.play(&client.save, &["One.", "Two."]), &["Broken."]);
    let asked = endpoint.asked("ruling");
    assert_eq!((asked.len(), asked[4].matches("Rolled 9d20").count()), (10, 1));
    assert_eq!(asked[3].replace("One.", "Two."), asked[8]);
    assert_eq!(client.ask("recall", json!({}))["revision"], revision);
}

#[test]
fn a_ruling_is_checked_again_if_the_world_changes_while_the_narrator_writes() {
    for (meanwhile, gold, is_stored) in [(1, 2, true), (-4, 1, false)] {
        let mut client = inn();
        let other = Mutex::new(client.save.serve());
        let add = |amount: i64| update("Ilse", json!({"attributes": [{"name": "gold", "add": amount}]}));
        let endpoint = Endpoint::new(move |asked| {
            match asked.role.as_str() {
            "ruling" => json!({"changes": [update("Ilse", json!({"attributes": [{"name": "gold", "spend": 4}]}))], "summary": "Paid."}).into(),
            "prose" => {
                other.lock().unwrap().apply(json!([add(meanwhile)]));
                "Clink.".into()
            }
            _ => json!({}).into(),
        }
        });
        assert_eq!(endpoint.play(&client.save, &["I pay."]).contains("changed in the meantime"), !is_stored);
        assert_eq!(
            (client.entity("Ilse")["attributes"]["gold"].take(), client.all_events().len()),
            (json!(gold), usize::from(is_stored))
        );
    }
}

#[test]
fn an_undo_takes_back_nobody_elses_write() {
    let mut client = inn();
    let endpoint = Endpoint::answering(&[json!({"changes": [hurt(3)]})], &["Ow."], &[]);
    endpoint.play(&client.save, &["I fall."]);
    client.record("The bell rings.");
    assert_eq!(endpoint.play(&client.save, &["/undo", "/retell"]).matches("someone else").count(), 2);
    assert_eq!((hp(&mut client), client.all_events().len()), (json!(17), 1));
}

#[test]
fn the_narrator_learns_who_was_not_there() {
    let mut client = inn();
    client.write(json!({"summary": "Ilse pockets the spoon.", "witnesses": ["@Ilse"], "scene": {"unseen": ["@Wick"]}}));
    let endpoint = Endpoint::answering(&[], &["So."], &[]);
    endpoint.play(&client.save, &["About the spoon."]);
    assert_has(&endpoint.asked("prose")[0], &["\"unknownTo\":[\"Mara\"]"]);
    assert_lacks(&endpoint.asked("record")[0], &["unknownTo"]);
}

#[test]
fn secrets_make_no_difference_to_the_narrator_and_the_scribe() {
    let ids = regex::Regex::new(r#""id":\d+"#).unwrap();
    for seed in seeds(2) {
        let [a, b] = [seed, 1_000 + seed].map(|own| {
            let mut client = inn();
            let (mut shared, mut rng) = (StdRng::seed_from_u64(seed), StdRng::seed_from_u64(own + 7));
            let words = |rng: &mut StdRng| ["crown", "well", "Mara", "rain", "coin", "Wick"].sample(rng, 3).copied().collect::<Vec<_>>().join(" ");
            let mut requests = Vec::new();
            for step in 0..8 {
                let (public, hidden, name) = (words(&mut shared), words(&mut rng), format!("Hush {own} {step}"));
                let secrets = [
                    off_stage("Mara", json!({"conditions": [{"name": hidden, "for": "1d9 min"}], "locationRef": "@The Eel"})),
                    off_stage("Ilse", json!({"timers": [{"name": hidden, "every": "3 min", "attribute": "hp", "add": -1}]})),
                    update("Wick", json!({"gmNotes": hidden})),
                    link("Mara", &hidden, "Ilse", json!({"secret": true})),
                ];
                let mut changes = vec![create("character", &name, json!({"secret": true, "pinned": rng.random::<bool>(), "description": hidden}))];
                changes.extend(secrets.sample(&mut rng, 2).cloned());
                changes.push(update("Mara", json!({"append": public})));
                let slip = if rng.random() { format!(" {name} is here.") } else { String::new() };
                let ruling = json!({
                    "changes": changes, "scene": {"unseen": [format!("@{name}")]}, "advance": "5 min",
                    "summary": public, "gmSummary": hidden, "seen": format!("{public}.{slip}"),
                });
                let asking = json!({"rolls": [{"notation": "1d1", "reason": public}, {"notation": "3d6", "secret": true, "reason": hidden}], "lookUp": [hidden]});
                let endpoint = Endpoint::answering(&[asking, ruling], &[&public], &[json!({"changes": [update("Wick", json!({"append": public}))]})]);
                endpoint.play(&client.save, &[&words(&mut shared)]);
                requests.extend([endpoint.asked("prose"), endpoint.asked("record")].concat().iter().map(|own| ids.replace_all(own, "").into_owned()));
            }
            (requests, client.ask("search_entities", json!({"includeSecrets": true})))
        });
        assert_eq!(a.0.len(), 16);
        a.0.iter().zip(&b.0).for_each(|(a, b)| assert_eq!(a, b, "seed {seed}"));
        assert_ne!(a.1, b.1);
    }
}

#[test]
fn the_adventure_is_narrated_and_read_where_the_client_cannot_sample() {
    let save = Save::new();
    let endpoint = Endpoint::answering(
        &[],
        &["A troll bars the way."],
        &[json!({"changes": [create("character", "Troll", json!({}))], "summary": "A troll."})],
    );
    let mut client = Client::spawn(&save, endpoint.command(&save, &[])).initialized(json!({}));
    assert_eq!(client.call("dungeon_master", json!({"action": "I walk."}))["narrative"], "A troll bars the way.");
    drop(client);
    assert_eq!((save.serve().names(json!({})), save.serve().all_events().len()), (json!(["Troll"]), 1));
}

#[test]
fn plain_names_do_in_every_list() {
    let mut client = inn();
    let ruling = json!({"summary": "A whisper.", "witnesses": ["Ilse"], "gmSummary": "A hush.", "eventKnownBy": ["Hush Varn (secret)"]});
    let endpoint = Endpoint::answering(&[ruling], &["So."], &[]);
    endpoint.play(&client.save, &["I listen."]);
    assert_eq!(endpoint.asked("ruling").len(), 1);
    assert_has(client.ask("recall", json!({})), &["\"unknownTo\":[\"Mara\"]", "\"knownBy\":[\"Hush Varn"]);
}

#[test]
fn a_seat_sends_sixty_messages_an_hour() {
    let client = inn();
    let endpoint = Endpoint::new(|_| Say::error(400, "Broken."));
    let viewer = web::Listener::start(endpoint.command(&client.save, &["view", "--port", "0"]), true);
    let page = format!("/{}/worlds/1/play", client.save.invite(&["--as", "Ilse", "--play"]));
    let send = || viewer.form(&page, "Send").with(&[("message", "I wait.")]).send(&[]).body;
    let refused_at = (1..=70).find(|_| send().contains("60 messages an hour"));
    assert!(refused_at > Some(60), "{refused_at:?}");
}

#[test]
fn a_hidden_vault_opens_where_it_says_and_its_titles_stay_ordinary_words() {
    let save = Save::new();
    let notes = [
        ("Session 1", "The first session begins in Last Light. They smuggle dreamleaf."),
        ("Midnight", "A spell."),
        ("Dreamleaf", "A drug."),
    ];
    notes.iter().for_each(|(name, text)| save.put(&format!("Vault/{name}.md"), text));
    save.run(&["import", "Vault"]);
    let endpoint = Endpoint::answering(
        &[json!({"seen": "It is near midnight. It smells of dreamleaf. He casts Midnight."})],
        &["So."],
        &[],
    );
    endpoint.play(&save, &["/begin"]);
    assert_has(&endpoint.asked("ruling")[0], &["begins in Last Light"]);
    assert_has(&endpoint.asked("prose")[0], &["<seen>\nIt is near midnight.\n"]);
}

#[test]
fn no_side_door_of_a_ruling_lets_a_secret_out() {
    let long = "is the long lost hush mother of";
    let rulings = [
        json!({"changes": [create("character", "Hushor", json!({"secret": true}))]}),
        json!({"changes": [link("Mara", long, "Ilse", json!({"secret": true}))], "seen": format!("She {long} Ilse.")}),
        json!({"changes": [off_stage("Mara", json!({"conditions": [{"name": long}]}))], "seen": long}),
        json!({"changes": [off_stage("Mara", json!({"status": "serves Hush Varn"})), update("Mara", json!({"reveal": ["status"]}))]}),
        json!({"said": [{"speaker": "Hush Varn the spy", "text": "Boo."}]}),
    ];
    for (at, ruling) in rulings.into_iter().enumerate() {
        let client = inn();
        let rolls = json!({"rolls": [{"notation": "1d20", "reason": if at == 0 { "Notice Hushor" } else { "Look" }}]});
        let endpoint = Endpoint::answering(&[rolls, ruling], &["So."], &[]);
        let printed = endpoint.play(&client.save, &["I look."]);
        client.save.run(&["export", "1", "--player", "--out", "seen.json"]);
        assert_lacks((printed + &client.save.get("seen.json") + &endpoint.asked("prose")[0]).to_lowercase(), &["hush"]);
    }
}

#[test]
fn an_error_quotes_no_ruling_and_a_new_secret_stops_one() {
    let mut client = inn();
    let endpoint = Endpoint::new(|_| Say::error(400, "Failed to parse input at pos 0: the hush plan"));
    let printed = endpoint.play(&client.save, &["I look."]);
    assert!(printed.contains("Failed to parse") && !printed.contains("hush"), "{printed}");

    let other = Mutex::new(client.save.serve());
    let endpoint = Endpoint::new(move |asked| {
        if asked.role == "prose" {
            other.lock().unwrap().apply(json!([update("Mara", json!({"secret": true}))]));
        }
        json!({"summary": "Mara lurks."}).into()
    });
    assert_has(endpoint.play(&client.save, &["I look."]), &["changed in the meantime"]);
    assert_eq!(client.all_events().len(), 0);
}

#[test]
fn what_the_scribe_made_of_an_import_is_no_part_of_a_turn() {
    let save = Save::new();
    save.put("chat.jsonl", r#"{"name": "Ada", "is_user": true, "mes": "I meet Tamsin."}"#);
    save.run(&["import", "chat.jsonl"]);
    let endpoint = Endpoint::answering(
        &[],
        &["So."],
        &[json!({}), json!({"changes": [create("character", "Tamsin", json!({}))]})],
    );
    endpoint.play(&save, &["I wait."]);
    assert_lacks(&endpoint.asked("ruling")[0], &["No story is under way"]);
    assert!(endpoint.command(&save, &["scribe", "1"]).output().unwrap().status.success());
    assert_has(endpoint.play(&save, &["/undo"]), &["someone else"]);
    assert_eq!(save.serve().names(json!({})), json!(["Tamsin"]));
}

#[test]
fn a_secret_is_found_also_where_the_referee_was_not_shown_it() {
    for secret in ["She keeps nine silver spoons beneath the altar.", "她把九把银勺子藏在祭坛下面。"] {
        let mut client = inn();
        client.apply(json!([create("note", "Far", json!({"gmNotes": secret}))]));
        let endpoint = Endpoint::answering(&[json!({"seen": format!("It rains. {secret}")})], &["So."], &[]);
        endpoint.play(&client.save, &["Hm."]);
        assert_lacks(endpoint.asked("ruling")[0].clone() + &endpoint.asked("prose")[0], &[secret]);
    }
}
