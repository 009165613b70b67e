//! Random tables.

use crate::support::pages::view;
use crate::support::seats::listen;
use crate::support::*;

fn with_tables(tables: &[(&str, Value)]) -> Client {
    let mut client = world();
    client.apply(tables.iter().map(|(name, fields)| create("note", name, fields.clone())).collect());
    client
}

#[test]
fn a_hidden_table_anywhere_makes_the_roll_secret() {
    let mut client = with_tables(&[
        ("Road", json!({"description": "- 3d1+1 [[Beasts]] and [[Mara]]"})),
        ("Beasts", json!({"secret": true, "description": "| d4 | Beast |\n|-|-|\n| 1+ | hush wolves |"})),
    ]);
    client.apply(json!([
        create("character", "Mara", json!({"gmNotes": "- A habit"})),
        create("character", "Ilse", json!({}))
    ]));
    let rolled = client.ask("roll_dice", json!({"rolls": [{"table": "@Road"}, {"notation": "1d1"}]}));
    assert_eq!(rolled["rolls"][0]["result"], "4 hush wolves and [[Mara]]");
    assert_eq!(client.all_events(), ["Rolled 1d1: 1 (1)"]);

    let seat = client.save.invite(&["--as", "Ilse"]);
    let server = listen(&client.save, "http", &[]);
    for token in [&seat, "player-token"] {
        assert_eq!(
            server.tool(token, "roll_dice", json!({"table": "Road"})).unwrap()["result"],
            "4 [[Beasts]] and [[Mara]]"
        );
        assert_has(server.tool(token, "roll_dice", json!({"table": "Beasts"})).unwrap_err(), &["No entity"]);
        assert_has(server.tool(token, "roll_dice", json!({"table": "Mara"})).unwrap_err(), &["no table"]);
    }
    client.apply(json!([update("Beasts", json!({"tell": ["@Ilse"]}))]));
    assert_eq!(server.tool(&seat, "roll_dice", json!({"table": "Beasts"})).unwrap()["result"], "hush wolves");
    assert_eq!(client.all_events().len(), 2);
    assert_lacks(client.all_events().concat(), &["hush"]);
}

#[test]
fn links_and_dice_have_limits() {
    let mut client = with_tables(&[
        ("Loop", json!({"description": "- a [[Loop]]"})),
        ("Swarm", json!({"description": "- [[Swarm]] [[Swarm]] [[Swarm]]"})),
        ("Horde", json!({"description": "- 1001d6 orcs"})),
        ("Mood", json!({"description": "| d6 | Mood |\n|-|-|\n| 1-3 | Cold |\n| 4-6 | Warm |"})),
    ]);
    let looped = client.ask("roll_dice", json!({"table": "Loop"}));
    assert_eq!(looped["result"], "a a a a a a [[Loop]]");
    assert_has(&looped["warnings"], &["5 deep"]);
    assert_has(client.refusal("roll_dice", json!({"table": "Swarm"})), &["table", "limit of 100"]);
    assert_has(client.refusal("roll_dice", json!({"table": "Horde"})), &["1001d6", "Horde", "limit is 1000"]);
    assert_eq!(client.ask("roll_dice", json!({"table": "Mood", "notation": "1d6+9"}))["result"], "Warm");
}

#[test]
fn an_imported_table_rolls_as_it_is_written_also_at_the_desk() {
    let save = Save::new();
    save.put("Vault/Road.md", "> | `dice: 1d8\\|noform` | Meeting |\n> |---|---|\n> | 1-8 | `dice: 2d1` [[Tables/Seasons#Winter\\|beasts]] |\n");
    save.put("Vault/Tables/Seasons.md", "---\ntype: note\n---\n## Summer\n- bees\n\n## Winter\n- wolves\n");
    save.run(&["import", "Vault"]);
    let rolled = save.serve().ask("roll_dice", json!({"table": "Road"}));
    assert_eq!((&rolled["notation"], &rolled["result"]), (&json!("1d8"), &json!("2 wolves")));
    let id = save.serve().entity("Road")["id"].take();
    assert_has(view(&save, &[]).form(&format!("entities/{id}"), "Roll").save(), &["“2 wolves” (in secret)"]);
}

#[test]
fn a_link_to_a_heading_leads_to_the_entity_that_was_made_of_it() {
    let save = Save::new();
    save.put("Vault/Road.md", "Haunted by [[Beasts#Greyfang|a wolf]], and not by [[Birds#Redtail]].\n");
    save.put("Vault/Beasts.md", "## Redtail\n- a fox\n\n## Greyfang\n- a wolf\n");
    save.run(&["import", "Vault"]);
    assert_eq!(save.serve().entity("Road")["gmNotes"], "Haunted by [[Greyfang|a wolf]], and not by Birds.");
}

#[test]
fn a_link_to_what_merely_has_a_table_stays_a_link() {
    let mut client = with_tables(&[("Road", json!({"description": "- [[Wolf]] at [[Inn]]"}))]);
    let prose = "It has stood by the road for as long as anyone remembers. ".repeat(4);
    client.apply(json!([
        create(
            "character",
            "Wolf",
            json!({"description": format!("{prose}\n\n| d2 | Attack |\n|-|-|\n| 1-2 | bites |")})
        ),
        create("note", "Inn", json!({"description": format!("{prose}\n\n- Owner: Bob")})),
    ]));
    assert_eq!(client.ask("roll_dice", json!({"table": "Road"}))["result"], "[[Wolf]] at [[Inn]]");
}
