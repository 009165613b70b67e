//! The viewer, without a browser. `tests/clients` has the tests with one.

use crate::support::pages::view;
use crate::support::web::Listener;
use crate::support::*;

#[test]
fn the_players_edition_has_no_secret_and_the_masters_marks_them() {
    let mut client = furnished();
    client.apply(json!([
        create("location", "Nook", json!({"parentRef": "@Hush Cellar"})),
        update("Mara", json!({"status": "rested"}))
    ]));
    let all = |viewer: &Listener| viewer.crawl("search?q=coin").into_values().collect::<String>();
    let player = view(&client.save, &["--player"]);
    assert_has(all(&player), &["Keeps the inn.", "Nook", "owes money to", "A royal coin turned up."]);
    assert_lacks(all(&player).to_lowercase(), &["hush", "secret", "tired"]);
    let [secret, unknown] = [6, 99].map(|id| player.request(&format!("GET /worlds/1/entities/{id}"), &[], ""));
    assert_eq!((secret.status, secret.body), (404, unknown.body));
    assert_has(
        all(&view(&client.save, &[])),
        &["hush: the queen", "Hush Spy</a> <span class=\"mark\">secret", "<del>tired</del>"],
    );
}

#[test]
fn it_checks_the_token_the_host_and_the_method() {
    let save = furnished().save.clone();
    let viewer = view(&save, &["--allow-host", "table.local"]);
    let status = |line: String, headers: &[&str]| viewer.request(&line, headers, "").status;
    let page = format!("GET {}worlds/1", viewer.path);
    assert_eq!(["GET /", "GET /worlds/1", "GET /0123/worlds/1"].map(|line| status(line.into(), &[])), [403; 3]);
    let hosts = ["Host: other.example", "Host: localhost.example", "Host: table.local:80", "Host: [::1]:80"];
    assert_eq!(hosts.map(|host| status(page.clone(), &[host])), [403, 403, 200, 200]);
    assert_eq!(status(page.replace("GET", "POST"), &[]), 405);
    assert_has(viewer.request(&page, &[], "").head, &["content-security-policy: default-src 'none'", "same-origin"]);
}

#[test]
fn stored_text_stays_text() {
    let mut client = world();
    let bad = "<img src=x onerror=a()>\"'";
    let fields = json!({"description": bad, "status": bad, "gmNotes": bad, "aliases": [format!("{bad} too")], "tags": [bad], "attributes": {bad: bad}, "pinned": true});
    let changes = json!([create("location", bad, fields), link(bad, bad, bad, json!({}))]);
    client.ask(
        "apply_world_changes",
        json!({"changes": changes, "gmSummary": bad, "scene": {"title": bad, "summary": bad, "time": bad}}),
    );
    client.ask("update_world", json!({"name": bad, "summary": bad}));
    client.ask("create_checkpoint", json!({"title": bad, "playerRecap": bad}));
    for (path, page) in view(&client.save, &[]).crawl("search?q=%22%3E%3Cimg") {
        assert!(path.ends_with("new-world") || page.contains("&lt;img"), "{path}");
        assert_lacks(page, &["<img"]);
    }
}

#[test]
fn long_lists_page_without_losing_a_row() {
    let mut client = world();
    client.apply(
        (0..60)
            .map(|number| {
                create("location", &format!("Room {number}."), json!({"parentRef": (number > 0).then_some("#1")}))
            })
            .collect(),
    );
    for number in 0..60 {
        client.record(&format!("Step {number}."));
    }
    client.ask("create_checkpoint", json!({"title": "End", "playerRecap": "Done."}));
    let pages = view(&client.save, &["--player"]).crawl("/");
    for (section, row) in [("/places", "Room"), ("/timeline", "Step")] {
        let listed: Vec<&String> = pages
            .iter()
            .filter(|(path, _)| path.contains(section) && !path.contains("about"))
            .map(|(_, page)| page)
            .collect();
        assert!(listed.iter().all(|page| page.matches(&format!(">{row} ")).count() <= 52));
        assert!((0..60).all(|number| listed.iter().any(|page| page.contains(&format!(">{row} {number}.<")))));
    }
}

#[test]
fn a_secret_parent_does_not_show_in_the_tree() {
    let mut client = furnished();
    client.apply(json!([create("location", "Ship", json!({"locationRef": "@Port"}))]));
    let viewer = view(&client.save, &["--player"]);
    let before = viewer.request("GET /worlds/1/places", &[], "").body;
    client.apply(json!([update("Ship", json!({"parentRef": "@Hush Cellar"}))]));
    assert_eq!(viewer.request("GET /worlds/1/places", &[], "").body, before);
}
