//! What the viewer's pages tell: the chronicle, search, history and text.

use crate::support::pages::{view, words};
use crate::support::*;

#[test]
fn the_chronicle_has_every_strand_in_order_and_can_be_entered_anywhere() {
    let mut client = harbour();
    client.record("First light.");
    client.ask("dungeon_master", json!({"action": "I climb the mast", "nextCheckDifficulty": 12}));
    let token = client.ask("roll_d20", json!({}))["encryptedData"].take();
    let turn = json!({"action": "I jump", "previousNarrative": "Gulls scatter.", "encryptedData": token, "nextCheckDifficulty": 9});
    client.ask("dungeon_master", turn);
    client.ask("roll_dice", json!({"notation": "2d6", "reason": "the fall"}));
    client.ask("create_checkpoint", json!({"title": "Night one", "playerRecap": "They are deep in debt."}));
    client.write(
        json!({"advance": "1 day", "summary": "Second morning.", "scene": {"title": "Knocking", "summary": "Loud."}}),
    );
    (0..120).for_each(|number| drop(client.record(&format!("Step {number}."))));

    let viewer = view(&client.save, &["--player"]);
    let start = viewer.read("timeline?at=start");
    let order = [
        "Day 1",
        "Dawn",
        "First light.",
        "I climb the mast",
        "Gulls scatter.",
        "the fall",
        "deep in debt",
        "Day 2",
        "Step 0.",
    ];
    let places = order.map(|part| start.find(part).expect(part));
    assert!(places.is_sorted(), "{places:?}");
    assert_has(&start, &["Check: rolled", "Knocking"]);
    assert_has(viewer.read("timeline"), &["Step 119."]);
    assert_lacks(viewer.read("timeline?at=checkpoint-1"), &["First light."]);
    assert_has(viewer.read(""), &["deep in debt", "Since the recap", "Step 119.", "All since the recap", "ay 2"]);

    let found = |query: &str| viewer.main(&format!("search?q={query}"));
    assert_has(found("deep+in+debt"), &["<mark>debt</mark>", "?at=checkpoint-1"]);
    assert_has(found("knocking"), &["?at=scene-2"]);
    assert_has(found("gulls"), &["?at=chat-2", "Turn 1"]);
    assert_has(words(&found("mornnig")), &["“mornnig” was read as “morning”"]);
    assert_has(words(&found("step&page=99")), &["Page 6 of 6"]);
    assert_has(words(&found("step&page=x")), &["Page 1 of 6"]);
}

#[test]
fn an_entitys_page_has_the_events_that_name_it_and_its_history_in_words() {
    let mut client = harbour();
    client.record("A gull stole Ilse's bread.");
    let long = "She was born on a barge, and has never slept on land. ".repeat(8);
    client.apply(json!([update("Ilse", json!({"description": long}))]));
    let own = json!({"append": "She limps.", "locationRef": "@Cellar", "active": false, "attributes": [{"name": "hp", "add": -5}]});
    let changes = json!([
        update("Ilse", own),
        update("Sack", json!({"holderRef": "@Ilse"})),
        link("Ilse", "trusts", "Bram", json!({}))
    ]);
    client.write(json!({"changes": changes, "summary": "The stairs gave way."}));
    let page = view(&client.save, &[]).main("entities/5");
    assert_has(&page, &["bread", "<meter", "<time datetime="]);
    let latest = words(page.split("id=\"revision-").nth(1).unwrap());
    let told = [
        "The stairs gave way.",
        "Quay → Cellar",
        "No longer active.",
        "She limps.",
        "Gained Sack.",
        "trusts Bram",
        "20",
    ];
    assert_has(&latest, &told);
    assert!(latest.matches("barge").count() <= 1, "{latest}");
}

#[test]
fn names_are_links_and_a_secret_one_is_like_any_unknown_name() {
    let mut client = furnished();
    let text = "Osric met [[Mara|her]] near Hush Cellar, [[Hush Spy]] and [[Lost City]].";
    client.apply(json!([update("The debt", json!({"description": text}))]));
    let links = ["entities/5\">Osric</a> met", "entities/4\">her</a>"];
    let public = view(&client.save, &["--player"]).main("entities/8");
    assert_has(&public, &links);
    assert_has(&public, &[" near Hush Cellar, Hush Spy and Lost City."]);
    assert_has(
        view(&client.save, &[]).main("entities/8"),
        &["entities/3\">Hush Cellar</a>", "entities/6\">Hush Spy</a>"],
    );
}

#[test]
fn text_reads_as_it_was_meant_and_nothing_in_it_runs_or_loads() {
    let cases = [
        ("[Tom]: dead", "[Tom]: dead"),
        ("2*3 and 4*5", "2*3 and 4*5"),
        ("- rope\nThen they left.", "<p>Then they left.</p>"),
        ("- [x] rope", "☑"),
        ("<script>a()</script>", "&lt;script&gt;a()"),
        ("[x](javascript:a()) [y](https://example.org)", "<p>x <a href=\"https://example.org\">y</a></p>"),
        (
            "![z](https://example.org/z.png) <b onclick=a()> <data:text/html,a>",
            "<p>z &lt;b onclick=a()&gt; data:text/html,a</p>",
        ),
    ];
    let mut client = world();
    let notes =
        cases.iter().zip(1..).map(|((text, _), id)| create("note", &format!("n{id}"), json!({"description": text})));
    client.apply(notes.collect());
    client.apply(json!([
        create("item", "剑", json!({"description": format!("古 {}", "剑".repeat(400))})),
        create("note", "Ending", json!({"pinned": true, "gmNotes": "The butler did it."})),
    ]));
    let viewer = view(&client.save, &[]);
    for ((_, shown), id) in cases.iter().zip(1..) {
        assert_has(viewer.main(&format!("entities/{id}")), &[shown]);
    }
    assert_has(viewer.read("items"), &["古 剑剑剑"]);
    assert_has(viewer.read(""), &["The butler did it."]);
}

#[test]
fn a_crowded_place_shows_its_places_first_and_the_diagram_says_what_it_leaves_out() {
    let mut client = harbour();
    let crowd = (0..60).map(|number| create("character", &format!("Docker {number}"), json!({"locationRef": "@Quay"})));
    client.apply(crowd.chain([create("location", "Warehouse", json!({"parentRef": "@Quay"}))]).collect());
    client.apply((0..20).map(|number| link("Quay", "feeds", &format!("Docker {number}"), json!({}))).collect());
    assert_has(view(&client.save, &["--player"]).read("entities/1"), &["Warehouse", "12 of 20 links"]);
}

#[test]
fn an_empty_or_damaged_save_is_explained_to_each_reader() {
    let save = Save::new();
    drop(save.serve());
    let (master, player) = (view(&save, &[]), view(&save, &["--player"]));
    assert_has(master.read(&master.path), &["rpg-worldstate demo"]);
    assert_has(player.read("/"), &["Ask your game master"]);
    let mut guest = save.serve_with(&["--player"]);
    save.put("other.redb", "not a save");
    std::fs::rename(save.scratch().join("other.redb"), save.file()).unwrap();
    assert_has(master.get(&master.path).body, &["save.redb"]);
    assert_lacks(player.get("/").body, &["save.redb"]);
    assert_lacks(guest.refusal("list_worlds", json!({})), &["save.redb"]);
}

#[cfg(feature = "embeddings")]
#[test]
fn a_search_adds_what_is_close_in_meaning_and_in_view() {
    let mut client = world();
    client.write(json!({"summary": "Osric rots in prison.", "gmSummary": "The hush prison has a tunnel."}));
    client.record("Bernd leaves.");
    client.save.install_tiny_model();
    client.save.run(&["embeddings", "build"]);
    assert_has(view(&client.save, &[]).read("search?q=jail"), &["Close in meaning", "Osric rots", "hush"]);
    let player = view(&client.save, &["--player"]);
    assert_has(player.read("search?q=jail"), &["Close in meaning", "Osric rots"]);
    assert_lacks(player.read("search?q=jail"), &["hush"]);
    assert_eq!(player.read("search?q=prison").matches("Osric rots").count(), 1);
}

#[test]
fn a_slight_word_is_found_whole_or_at_the_start_of_a_name() {
    let mut client = world();
    client.apply(json!([create("character", "Theodric", json!({}))]));
    client.record("Her mother waved.");
    client.record("The tide turned.");
    let viewer = view(&client.save, &[]);
    assert_has(viewer.read("search?q=the"), &["Theodric", "tide turned"]);
    assert_lacks(viewer.read("search?q=the"), &["mother"]);
    assert_has(viewer.read("search?q=oth"), &["mother"]);
    assert_has(viewer.read("search?q=who+is+the+mother"), &["mother waved"]);
}
