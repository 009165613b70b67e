//! The tool schemas (a snapshot, a lint, and the reference page made from them) and the docs' examples.
//! `UPDATE_EXPECT=1 cargo test` rewrites the files.

use std::fmt::Write;

use crate::support::*;

fn tools() -> Value {
    Save::new().serve().request("tools/list", json!({}))["result"]["tools"].take()
}

#[test]
fn the_schemas_are_as_released() {
    expect_test::expect_file!["snapshots/tools.json"].assert_eq(&format!("{:#}\n", tools()));
}

fn lint(schema: &Value) {
    let allowed = ["type", "description", "enum", "items", "properties", "required", "minimum", "maximum", "maxItems"];
    assert!(schema.as_object().unwrap().keys().all(|keyword| allowed.contains(&keyword.as_str())), "{schema}");
    assert!(schema["enum"].as_array().into_iter().flatten().all(Value::is_string), "{schema}");
    match schema["type"].as_str().unwrap() {
        "array" => lint(&schema["items"]),
        "object" => schema["properties"].as_object().unwrap().values().for_each(lint),
        scalar => assert!(["string", "integer", "number", "boolean"].contains(&scalar)),
    }
}

#[test]
fn every_provider_accepts_the_schemas() {
    let (tools, save) = (tools(), Save::new());
    assert!(tools.as_array().unwrap().len() == 23 && tools.to_string().len() < 28_000, "{}", tools.to_string().len());
    for tool in tools.as_array().unwrap() {
        lint(&tool["inputSchema"]);
        assert!(tool["title"].is_string() && tool["annotations"]["readOnlyHint"].is_boolean());
        assert!(tool["description"].as_str().unwrap().len() < 2_000);
    }
    let hello = Client::spawn(&save, save.command(&[])).initialize("2025-06-18", json!({}));
    assert!(hello["instructions"].as_str().unwrap().len() < 2_000);
}

fn argument_rows(page: &mut String, prefix: &str, schema: &Value) {
    for (name, property) in schema["properties"].as_object().unwrap() {
        let (item, brackets) = property.get("items").map_or((property, ""), |item| (item, "[]"));
        let choices = item["enum"]
            .as_array()
            .map(|choices| choices.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "));
        let mut kind = choices.unwrap_or_else(|| item["type"].as_str().unwrap().into());
        if let Some(maximum) = item.get("maximum") {
            write!(kind, ", {} to {maximum}", item["minimum"]).unwrap();
        }
        if schema["required"].as_array().is_some_and(|required| required.contains(&json!(name))) {
            kind.push_str(", required");
        }
        writeln!(
            page,
            "| `{prefix}{name}{brackets}` | {kind} | {} |",
            property["description"].as_str().unwrap_or_default()
        )
        .unwrap();
        if item["type"] == "object" {
            argument_rows(page, &format!("{prefix}{name}{brackets}."), item);
        }
    }
}

#[test]
fn the_tool_reference_is_current() {
    let for_players =
        column(&Save::new().serve_with(&["--player"]).request("tools/list", json!({}))["result"]["tools"], "name");
    let mut page = String::from(
        "# Tool reference\n\nGenerated from the server's `tools/list` by `UPDATE_EXPECT=1 cargo test`. \
         [Rules and answers](rules.md) has what holds for all tools, and each one's answer.\n",
    );
    for tool in tools().as_array().unwrap() {
        let effect = if tool["annotations"]["readOnlyHint"] == true { "Reads" } else { "Writes" };
        let players = if for_players.as_array().unwrap().contains(&tool["name"]) {
            "Also for players"
        } else {
            "Game master only"
        };
        let [name, description] = ["name", "description"].map(|key| tool[key].as_str().unwrap());
        write!(
            page,
            "\n## {name}\n\n{description}\n\n{effect}. {players}.\n\n| Argument | Type | Meaning |\n|---|---|---|\n"
        )
        .unwrap();
        argument_rows(&mut page, "", &tool["inputSchema"]);
    }
    expect_test::expect_file!["../../docs/tools.md"].assert_eq(&page);
}

#[test]
fn the_examples_in_the_skill_and_the_docs_work() {
    let example = |page: &'static str| page.split("```json").nth(1).unwrap().split("```").next().unwrap();
    let save = Save::new();
    save.run(&["demo"]);
    let turn = example(include_str!("../../skills/rpg-worldstate-gm/SKILL.md")).parse().unwrap();
    let answer = save.serve().call("apply_world_changes", turn);
    assert_eq!((&answer["results"][0]["attributes"]["hp"], &answer["warnings"]), (&json!(6), &json!([])));
    let round = include_str!("../../skills/rpg-worldstate-gm/SKILL.md").split("A round of a fight").nth(1).unwrap();
    assert_has(save.serve().call("apply_world_changes", example(round).parse().unwrap()), &["1d4+1"]);
    save.put("example.json", example(include_str!("../../docs/export.md")));
    assert_has(save.run(&["import", "example.json"]), &["Entities: 2"]);
}
