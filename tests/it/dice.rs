//! Rolls through the tool.

use crate::support::*;

#[test]
fn a_recorded_roll_is_an_event() {
    let mut client = world();
    let roll = client.ask("roll_dice", json!({"notation": "3d1kh2+4", "reason": "the ambush", "secret": true}));
    assert_eq!(
        (&roll["total"], &roll["dice"][0], &roll["revision"]),
        (&json!(6), &json!({"sides": 1, "value": 1, "kept": false}), &json!(2))
    );
    assert_eq!(client.ask("get_recent_events", json!({}))["events"], json!([]));
    let events = client.ask("get_recent_events", json!({"includeSecrets": true}));
    assert_eq!(events["events"][0]["summary"], "Rolled 3d1kh2+4 for the ambush: 6 (1, 1; dropped 1)");
}

#[test]
fn a_recorded_roll_binds() {
    let mut client = world();
    let roll = |client: &mut Client, secret: bool| {
        client.ask("roll_dice", json!({"notation": "20d20", "secret": secret}))["dice"].take()
    };
    let [first, hidden, second] = [false, true, false].map(|secret| roll(&mut client, secret));
    assert!(first != second && first != hidden);
    client.ask("rewind_world", json!({"revision": 1}));
    let mut client = client.save.serve();
    client.record("Something else happens first.");
    assert_eq!(roll(&mut client, true), hidden);
    client.apply(json!([{"action": "update", "eventId": 5, "reveal": true}]));
    let both =
        client.ask("roll_dice", json!({"rolls": [{"notation": "20d20+5"}, {"notation": "20d20k1"}]}))["rolls"].take();
    assert_eq!([&both[0]["dice"], &column(&both[1]["dice"], "value")], [&first, &column(&second, "value")]);

    let [original, fork] = [json!(1), client.ask("fork_world", json!({"name": "What if"}))["id"].take()];
    let mut next =
        |world: Value| client.call("roll_dice", json!({"worldId": world, "notation": "20d20"}))["dice"].take();
    assert_ne!(next(fork), next(original));
}

#[test]
fn a_round_is_one_call_and_one_event() {
    let mut client = world();
    let rolls = json!([{"notation": "1d1+14", "reason": "goblin"}, {"notation": "1d1", "against": "<=0"}, {"notation": "2d1>=7", "against": 0}]);
    let answer = client.ask("roll_dice", json!({"rolls": rolls, "against": 15, "notation": ""}));
    assert_eq!(column(&answer["rolls"], "success"), json!([true, false, true]));
    assert_has(&answer["warnings"], &["against"]);
    client.ask("roll_dice", json!({"notation": "1d1", "against": "2", "rolls": [{"notation": "", "reason": null}]}));
    let events = client.ask("get_recent_events", json!({}))["events"].take();
    assert_eq!((&events[0]["success"], &events[1]["successes"]), (&json!(false), &json!([true, false, true])));
    assert_has(&events[1]["summary"], &["Rolled 1d1+14 for goblin: 15 (1), a success against >=15"]);

    let cases = [
        (json!({"rolls": [{"notation": "d6"}, {"notation": "d6/0"}]}), "rolls[1].notation"),
        (json!({"rolls": vec![json!({"notation": "d6"}); 101]}), "100"),
        (json!({"notation": "d6", "against": "high"}), "against"),
        (json!({"notation": "d6", "rolls": [{"notation": "d6"}]}), "one of them"),
        (json!({}), "notation"),
    ];
    cases.into_iter().for_each(|(arguments, part)| assert_has(client.refusal("roll_dice", arguments), &[part]));
    let heap = client.call("roll_dice", json!({"rolls": vec![json!({"notation": "1000d1"}); 100]}));
    assert!(heap.to_string().len() < 60_000 && heap["rolls"][99]["total"] == 1_000 && heap["omitted"]["dice"].is_u64());
}
