//! Recall as a story, without repeating itself, and without what nobody asked for.

use rand::prelude::*;

use crate::support::*;

fn ids(rows: &Value) -> Vec<u64> {
    serde_json::from_value(column(rows, "id")).unwrap()
}

#[test]
fn a_story_runs_from_first_to_last_within_any_budget() {
    let mut client = world();
    client.apply(json!([create("character", "Kaylie Shorthalt", json!({"aliases": ["the bard"]}))]));
    for number in 0..150 {
        let summary = ["Kaylie's flute is heard", "Kayliewood burns", "The bard drinks", "Rain falls", "A blow lands"]
            [number % 5];
        let changes: Value =
            (number % 5 == 4).then(|| update("the bard", json!({"attributes": {"hp": number}}))).into_iter().collect();
        client.write(json!({"changes": changes, "summary": format!("{summary} on day {number}.")}));
        if number == 99 {
            client.ask("create_checkpoint", json!({"title": "Day 100", "playerRecap": "Much happened."}));
        }
    }
    client.write(json!({"gmSummary": "Kaylie plots."}));
    for tokens in [200, 700, 15_000] {
        let recalled = client.ask("recall", json!({"about": "the bard", "maxTokens": tokens, "includeSecrets": false}));
        let story = ids(&recalled["story"]);
        assert!(
            story.is_sorted()
                && story.iter().all(|id| [1, 3, 0].contains(&(id % 5)))
                && recalled.to_string().len() <= 3 * tokens
        );
        assert_eq!(story.len() as u64 + recalled["omitted"]["story"].as_u64().unwrap_or(0), 90);
        assert_eq!((story[0], story[story.len() - 1]), (1, 150), "{recalled}");
        assert!(tokens == 200 || story.windows(2).all(|pair| pair[1] - pair[0] < 25), "{story:?}");
    }
    let since = client.ask("recall", json!({"about": "#1", "sinceCheckpointId": 1, "maxTokens": 15_000}));
    assert_eq!((ids(&since["story"]).len(), &since["story"][0]["id"]), (31, &json!(101)));
    assert_eq!(ids(&client.ask("recall", json!({"sinceCheckpointId": 1, "text": "rain"}))["story"]).len(), 51);
    assert_has(client.refusal("recall", json!({"about": "Nobody"})), &["about"]);
}

#[test]
fn what_is_left_out_as_unchanged_was_shown_and_is_unchanged() {
    let (mut client, mut rng) = (harbour(), StdRng::seed_from_u64(1));
    let people: Vec<String> = ["Ada", "Boris", "Cleo", "Dmitri", "Edda", "Finn", "Gus", "Hana"].map(Into::into).into();
    let person = |(at, name): (usize, &String)| {
        create(
            "character",
            name,
            json!({"description": "Mends nets. ".repeat(9 * at), "pinned": at < 3, "locationRef": "@Quay"}),
        )
    };
    client.apply(people.iter().enumerate().map(person).collect());
    let mut left_out = 0;
    for tokens in [200, 500, 2_000] {
        for view in [json!({}), json!({"includeSecrets": false}), json!({"asCharacter": "Ilse"})] {
            let asked = |text: &str| merged(view.clone(), json!({"text": text, "maxTokens": tokens}));
            for _ in 0..8 {
                let first =
                    client.ask("recall", asked(&people.sample(&mut rng, 3).cloned().collect::<Vec<_>>().join(" and ")));
                let (changed, named) = (people.choose(&mut rng).unwrap(), people.choose(&mut rng).unwrap());
                client.write(json!({"changes": [update(changed, json!({"attributes": [{"name": "hp", "add": 1}]}))], "summary": "A wave."}));
                let second = client
                    .save
                    .serve()
                    .ask("recall", merged(asked(named), json!({"sinceRevision": first["revision"]})));
                for name in second["unchanged"].as_array().into_iter().flatten() {
                    assert!(
                        name != changed
                            && name != named
                            && column(&first["entities"], "name").as_array().unwrap().contains(name),
                        "{name}"
                    );
                    left_out += 1;
                }
                assert!(second["scene"].is_null() && second.to_string().len() <= 3 * tokens, "{second}");
            }
        }
    }
    assert!(left_out > 100, "{left_out}");
}

#[test]
fn an_answer_is_complete_after_a_rewind_and_blind_to_secret_changes() {
    let mut client = harbour();
    let revision = client.record("A gull cries.")["revision"].take();
    client.write(json!({"changes": [off_stage("Bram", json!({"status": "Dead"})), create("item", "Oar", json!({"holderRef": "@Ilse"}))]}));
    let mut since = |sees_secrets: bool| {
        client.ask("recall", json!({"text": "Hm.", "sinceRevision": revision, "includeSecrets": sees_secrets}))
    };
    assert_eq!(
        [since(false)["unchanged"].take(), since(true)["unchanged"].take()],
        [json!(["Quay", "Bram", "The ritual"]), json!(["Quay", "The ritual"])]
    );
    assert_lacks(since(true), &["A gull", "Fog."]);
    client.ask("rewind_world", json!({"steps": 2}));
    for unknown in [revision, json!(99), json!(0)] {
        assert_eq!(client.ask("recall", json!({"sinceRevision": unknown})), client.ask("recall", json!({})));
    }
}

#[test]
fn resuming_lists_every_chapter_and_plot_and_a_turn_only_those_under_way() {
    let mut client = harbour();
    client.apply(
        (0..30)
            .map(|number| {
                create("plot", &format!("Quest {number}"), json!({"description": "Slay the beast. ".repeat(30)}))
            })
            .collect(),
    );
    client.write(json!({"changes": [update("Quest 29", json!({"status": "Begun"}))], "summary": "Off they go."}));
    for title in ["One", "Two", "Three"] {
        client.ask(
            "create_checkpoint",
            json!({"title": title, "playerRecap": format!("Recap {title}"), "gmNotes": format!("Plan {title}")}),
        );
    }
    let resumed = client.ask("recall", json!({}));
    assert_eq!(column(&resumed["chapters"], "title"), json!(["One", "Two"]));
    assert_eq!(resumed.to_string().matches("\"why\":\"plot\"").count(), 31);
    assert_lacks(&resumed, &["Plan One"]);
    let turn = client.ask("recall", json!({"text": "I wait."})).to_string();
    assert!(turn.matches("\"why\":\"plot\"").count() == 3 && turn.contains("Begun"), "{turn}");
}

#[test]
fn a_plan_that_has_happened_does_not_come_back() {
    let mut client = harbour();
    client.ask(
        "create_checkpoint",
        json!({"title": "One", "playerRecap": "They reached the ford.", "gmNotes": "Ambush next, by bandits."}),
    );
    assert_has(client.ask("recall", json!({"text": "Any bandits?"})), &["Ambush next"]);
    assert_lacks(client.ask("recall", json!({"text": "We cross the ford."})), &["Ambush next"]);
    client.write(json!({"gmSummary": "The bandits sprang their ambush.", "eventKnownBy": ["@Bram"]}));
    let recalled = client.ask("recall", json!({"text": "Any bandits?"}));
    assert_lacks(&recalled, &["Ambush next"]);
    assert_eq!(recalled["events"][0]["knownBy"], json!(["Bram"]));
}

#[test]
fn small_words_numbers_and_carried_things_bring_no_rows() {
    let mut client = harbour();
    client.apply(json!([
        create("note", "I", json!({})),
        create("location", "12", json!({})),
        create("note", "Motto", json!({"description": "None of us."}))
    ]));
    let recalled = client.ask("recall", json!({"text": "I take 12 damage. Who attacked us?"}));
    assert_lacks(&recalled, &["mentioned", "Motto"]);
    assert_eq!(recalled.to_string().matches("Sack").count(), 1);
}

#[test]
fn a_query_that_finds_nothing_has_its_slips_corrected() {
    let mut client = world();
    let taverns = ["The Velvet Lantern", "The Silver Veil", "The Lucky Ember", "The Coin & Keg", "Salt and Tar"];
    client.apply(taverns.map(|name| create("location", name, json!({}))).into());
    client.apply(json!([create("note", "Decoys", json!({"description": "planerness silvrex embrace cog"}))]));
    for (query, tavern) in
        ["Velvet Lanern", "Silvre Veil", "Lucky Embr", "Coin and Kg", "Salt & Tar"].into_iter().zip(taverns)
    {
        assert_eq!(client.names(json!({"query": query})), json!([tavern]), "{query}");
    }
}

#[test]
fn relations_are_searched_in_the_readers_view() {
    let mut client = furnished();
    client.apply(json!([link("Mara", "shelters", "Hush Spy", json!({}))]));
    assert_eq!(client.names(json!({"query": "innkeeper owes"})), json!(["Mara"]));
    for (query, knower) in [("loves", "Osric"), ("shelters", "Mara")] {
        assert_eq!(client.names(json!({"query": query})), json!([]));
        assert_has(client.names(json!({"query": query, "asCharacter": knower})), &["Mara"]);
    }
    client.apply(json!([merged(link("Mara", "owes money to", "Osric", json!({})), json!({"action": "unlink"}))]));
    assert_eq!(client.names(json!({"query": "owes"})), json!([]));
}
