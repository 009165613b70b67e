//! The stdio transport, and everything in MCP besides tools.

use crate::support::*;

#[test]
fn every_protocol_version_is_spoken() {
    let save = world().save.clone();
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut client = Client::spawn(&save, save.command(&[]));
        assert_eq!(client.initialize(version, json!({}))["protocolVersion"], version);
        assert_eq!(client.request("logging/setLevel", json!({"level": "debug"}))["result"], json!({}));
        assert_eq!(client.call("list_worlds", json!({}))[0]["name"], "Harbour");
    }
    let mut client = Client::spawn(&save, save.command(&[])).stateless(json!({}));
    assert_has(&client.request("server/discover", json!({}))["result"], &["2026-07-28", "lasting memory"]);
    assert_eq!(client.call("list_worlds", json!({}))[0]["name"], "Harbour");
}

#[test]
fn a_malformed_line_gets_an_error_and_the_server_lives_on() {
    let save = Save::new();
    let mut client = Client::spawn(&save, save.command(&[]));
    client.send(json!({"id": 77, "result": {}}));
    client.send_line(b"before the session");
    assert_eq!(client.receive()["error"]["code"], -32700);
    client.initialize("2025-06-18", json!({}));
    let huge = "x".repeat(17 << 20);
    let cases: [(Vec<u8>, Value, i32); _] = [
        (b"\xff\xfe{".into(), Value::Null, -32700),
        (br#"{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"\ud83d"}}"#.into(), json!(5), -32700),
        (format!(r#"{{"id":6,"params":{}{}}}"#, "[".repeat(9_000), "]".repeat(9_000)).into(), json!(6), -32700),
        (b"[]".into(), Value::Null, -32600),
        (br#"{"jsonrpc":"2.0","id":7}"#.into(), json!(7), -32600),
        (br#"{"jsonrpc":"2.0","id":8,"method":"no/such"}"#.into(), json!(8), -32601),
        (br#"{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"nothing"}}"#.into(), json!(9), -32602),
        (br#"{"jsonrpc":"2.0","id":10,"method":"tools/call","params":{}}"#.into(), json!(10), -32602),
        (format!(r#"{{"jsonrpc":"2.0","id":"first","params":{{"a":"{huge}"}}}}"#).into(), json!("first"), -32600),
        (format!(r#"{{"params":{{"id":1,"a":"{huge}"}},"jsonrpc":"2.0","id":12}}"#).into(), json!(12), -32600),
    ];
    for (line, id, code) in cases {
        client.send_line(&line);
        let reply = client.receive();
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)), "{reply}");
    }
    client.send_line("\r\n\u{feff}{\"jsonrpc\":\"2.0\",\"id\":13,\"method\":\"ping\"}\r".as_bytes());
    assert_eq!(client.receive()["id"], 13);
    assert_eq!(client.call("list_worlds", Value::Null), json!([]));
    assert_eq!(client.call("create_world", json!("{\"name\": \"Quoted\"}"))["name"], "Quoted");
}

#[test]
fn pipelined_calls_take_effect_in_order_and_are_answered_after_the_input_ends() {
    let mut client = world();
    for number in 1..=60 {
        client.begin(
            "tools/call",
            json!({"name": "apply_world_changes", "arguments": {"worldId": 1, "summary": number.to_string()}}),
        );
        client.begin("tools/call", json!({"name": "get_recent_events", "arguments": {"worldId": 1, "limit": 1}}));
    }
    drop(client.process.stdin.take());
    let mut replies: Vec<Value> = (0..120).map(|_| client.receive()).collect();
    replies.sort_by_key(|reply| reply["id"].as_u64());
    for (number, pair) in (1..).zip(replies.chunks(2)) {
        assert_eq!(answer(&pair[1]["result"]).unwrap()["events"][0]["summary"], format!("{number}"));
    }
    assert!(client.process.wait().unwrap().success());
}

#[test]
fn resources_are_in_the_player_view() {
    let mut client = furnished();
    assert_eq!(
        column(&client.request("resources/list", json!({}))["result"]["resources"], "uri"),
        json!(["rpg-worldstate://worlds/1"])
    );
    let mut read =
        |path: &str| client.request("resources/read", json!({"uri": format!("rpg-worldstate://worlds/{path}")}));
    for (path, shown) in [("1", "Last orders"), ("harbour/entities/Red%20Mara", "Keeps the inn")] {
        assert_has(read(path), &[shown]);
        assert_lacks(read(path).to_string().to_lowercase(), &["hush"]);
    }
    assert_eq!(read("1/entities/6")["error"]["code"], -32002);
}

#[test]
fn prompts_take_a_world_whose_name_completes() {
    let mut client = world();
    assert_eq!(
        column(&client.request("prompts/list", json!({}))["result"]["prompts"], "name"),
        json!(["game_master", "play_adventure"])
    );
    let completion = client.request(
        "completion/complete",
        json!({"ref": {"type": "ref/prompt", "name": "game_master"}, "argument": {"name": "world", "value": "har"}}),
    );
    assert_eq!(completion["result"]["completion"]["values"], json!(["Harbour"]));
    assert_has(
        client.request("prompts/get", json!({"name": "play_adventure", "arguments": {"world": "Harbour"}})),
        &["Never act", "worldId 1"],
    );
}

#[test]
fn a_call_that_is_cancelled_while_it_waits_does_not_run() {
    let mut client = world();
    let slow: Value = (0..1_000).map(|number| create("note", &format!("N{number}"), json!({}))).collect();
    let call = |id: u64, tool: &str, arguments: Value| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
    let first = call(101, "apply_world_changes", json!({"worldId": 1, "changes": slow, "brief": true}));
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 102}});
    client.send_line(format!("{first}\n{}\n{cancel}", call(102, "create_world", json!({"name": "Late"}))).as_bytes());
    assert_eq!(client.receive()["id"], 101);
    assert_eq!(column(&client.call("list_worlds", json!("")), "name"), json!(["Harbour"]));
}

#[test]
fn a_batch_is_answered_as_one_in_the_version_that_has_them() {
    let save = world().save.clone();
    let call = |id: u64, name: &str, arguments: Value| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
    let batch = json!([
        call(1, "apply_world_changes", json!({"worldId": 1, "summary": "Batched."})),
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        7,
        call(2, "get_recent_events", json!({"worldId": 1})),
    ])
    .to_string();
    let server = crate::support::seats::listen(&save, "http", &[]);
    for version in ["2025-06-18", "2025-03-26"] {
        let mut client = Client::spawn(&save, save.command(&[]));
        client.initialize(version, json!({}));
        client.send_line(batch.as_bytes());
        let over_stdio = client.receive();
        let headers = ["Authorization: Bearer master-token", &format!("MCP-Protocol-Version: {version}")];
        for reply in [over_stdio, server.request("POST /mcp", &headers, &batch).json()] {
            let Some(replies) = reply.as_array() else {
                assert_eq!((version, &reply["error"]["code"]), ("2025-06-18", &json!(-32600)));
                continue;
            };
            assert_eq!((version, replies.len()), ("2025-03-26", 3));
            assert_has(replies.iter().find(|reply| reply["id"] == 2).unwrap(), &["Batched."]);
        }
    }
}

#[test]
fn bad_parameters_are_called_so_and_an_unknown_id_is_left_out_where_the_version_says() {
    let save = world().save.clone();
    let completion = json!({"ref": {"type": "ref/prompt", "name": "none"}, "argument": {"name": "world", "value": ""}});
    let cases = [
        ("prompts/get", json!({"name": 5})),
        ("resources/read", json!({})),
        ("tools/call", json!({"name": []})),
        ("tools/list", json!({"cursor": "next"})),
        ("resources/list", json!({"cursor": "next"})),
        ("completion/complete", completion),
    ];
    for (mut client, has_id) in
        [(save.serve(), true), (Client::spawn(&save, save.command(&[])).stateless(json!({})), false)]
    {
        client.request("tools/list", json!({}));
        for (method, params) in &cases {
            assert_eq!(client.request(method, params.clone())["error"]["code"], -32602, "{method}");
        }
        client.send_line(b"{");
        assert_eq!(client.receive().get("id").is_some(), has_id);
    }
}

#[test]
fn without_a_handshake_each_result_names_the_server() {
    let mut old = world();
    let mut new = Client::spawn(&old.save, old.save.command(&[])).stateless(json!({}));
    let requests = [
        ("tools/list", json!({})),
        ("tools/call", json!({"name": "list_worlds"})),
        ("prompts/list", json!({})),
        ("prompts/get", json!({"name": "game_master"})),
        ("resources/list", json!({})),
        ("resources/templates/list", json!({})),
    ];
    for (method, params) in requests {
        assert_eq!(
            new.request(method, params.clone())["result"]["_meta"]["io.modelcontextprotocol/serverInfo"]["name"],
            "rpg-worldstate",
            "{method}"
        );
        assert_lacks(old.request(method, params), &["serverInfo"]);
    }
}
