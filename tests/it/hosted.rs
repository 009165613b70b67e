//! OAuth, origins and invites' pages at a public address. `tests/clients` has the flow in a real client.

use crate::support::oauth::{CALLBACK, Hosted, PUBLIC};
use crate::support::seats::listen;
use crate::support::*;

#[test]
fn a_client_gets_the_access_of_the_token_that_was_shown_for_as_long_as_that_lasts() {
    let save = furnished().save.clone();
    let (invite, server) = (save.invite(&["--as", "Mara"]), listen(&save, "http", &PUBLIC));
    let client = Hosted::register(&server);
    let link = format!("https://table.example/codex/{invite}/worlds/1");
    let [master, player, seat] = ["master-token", "player-token", &link].map(|token| client.connect(token));
    assert_has(client.sees(&master), &["the queen"]);
    assert_lacks(client.sees(&player), &["ush", "401"]);
    assert_has(client.sees(&seat), &["Hush Spy"]);
    assert_lacks(client.sees(&seat), &["the queen"]);
    for token in ["access_token", "refresh_token"] {
        assert_lacks(save.all_bytes("save"), &[master[token].as_str().unwrap().rsplit('.').next().unwrap()]);
    }

    let restarted = listen(&save, "http", &[&PUBLIC[..], &["--player-token", "another"]].concat());
    let again = Hosted { server: &restarted, id: client.id.clone() };
    let renewed = again.refresh(&master);
    assert_has(again.sees(&renewed), &["the queen"]);
    save.run(&["uninvite", "1"]);
    for ended in [&player, &seat] {
        assert_has(again.sees(ended), &["401"]);
        assert_eq!(again.refresh(ended)["error"], "invalid_grant");
    }
    for elsewhere in [&["--public-url", "https://other.example"][..], &[]] {
        assert_has(Hosted { server: &listen(&save, "http", elsewhere), id: String::new() }.sees(&renewed), &["401"]);
    }
}

#[test]
fn a_code_works_once_and_tokens_only_for_their_client() {
    let save = furnished().save.clone();
    let server = listen(&save, "http", &PUBLIC);
    let (client, other) = (Hosted::register(&server), Hosted::register(&server));
    let misuses = [
        ("code_verifier", &*"x".repeat(43), "invalid_grant"),
        ("code_verifier", "", "invalid_grant"),
        ("client_id", &other.id, "invalid_grant"),
        ("redirect_uri", "https://chat.example/callback", "invalid_grant"),
        ("code", "guess", "invalid_grant"),
        ("resource", "https://other.example/mcp", "invalid_target"),
        ("grant_type", "client_credentials", "unsupported_grant_type"),
    ];
    for (name, value, error) in misuses {
        assert_eq!(client.exchange(&client.code("master-token"), &[(name, value)])["error"], error, "{name}");
    }
    let code = client.code("master-token");
    let first = client.exchange(&code, &[]);
    assert_eq!(client.exchange(&code, &[])["error"], "invalid_grant");
    assert_has(client.sees(&first), &["401"]);

    let first = client.connect("master-token");
    assert_eq!(other.refresh(&first)["error"], "invalid_grant");
    assert_has(client.sees(&json!({"access_token": first["refresh_token"]})), &["401"]);
    let second = client.refresh(&first);
    assert_has(client.sees(&second), &["the queen"]);
    save.run(&["backup", "copy"]);
    let stale = first["refresh_token"].as_str().unwrap().to_owned() + "0";
    assert_eq!(client.refresh(&json!({"refresh_token": stale}))["error"], "invalid_grant");
    save.run(&["restore", "copy"]);
    assert_has(client.sees(&second), &["401"]);
}

#[test]
fn the_consent_page_names_the_client_and_refuses_what_is_unsound() {
    let save = furnished().save.clone();
    let (invite, server) = (save.invite(&[]), listen(&save, "http", &PUBLIC));
    let (client, before) = (Hosted::register(&server), save.bytes());
    let page = client.authorize(&[], &[]);
    assert_has(page.head + &page.body, &["&lt;b&gt;Chat", "<b>https://chat.example</b>", "frame-ancestors 'none'"]);
    for changed in [("client_id", "unknown"), ("redirect_uri", &format!("{CALLBACK}2"))] {
        assert_eq!(client.authorize(&[changed], &[("token", "master-token")]).status, 400);
    }
    let unsound = [
        ("code_challenge_method", "plain"),
        ("code_challenge", ""),
        ("response_type", "token"),
        ("resource", "https://a.example"),
    ];
    for changed in unsound {
        let reply = client.authorize(&[changed], &[("token", "master-token")]);
        assert!(reply.status == 400 && reply.body.contains("app=1&amp;error="), "{changed:?}");
    }
    let denied = client.authorize(&[], &[("deny", "yes")]);
    assert_eq!(
        ["error", "state", "iss"].map(|name| denied.sent_back(name).unwrap()),
        ["access_denied", "a b&c", PUBLIC[1]]
    );

    let guess = |token: &str| client.authorize(&[], &[("token", token)]).status;
    assert_eq!([(); 10].map(|()| guess("wrong")), [403; 10]);
    assert_eq!([guess("wrong"), guess("master-token"), guess(&invite)], [429, 303, 303]);
    assert!((0..110).any(|_| server.rpc("wrong", "ping", json!({})).0 == 429));
    assert_eq!(server.rpc("master-token", "ping", json!({})).0, 200);
    assert_eq!(server.rpc(&format!("7.{}", "0".repeat(32)), "ping", json!({})).0, 401);

    let register =
        |uri: &str| server.request("POST /register", &[], &json!({"redirect_uris": [uri]}).to_string()).status;
    let uris = [
        "http://chat.example/",
        "javascript:a()",
        "https://a.example/#b",
        "https://a@b.example/",
        "http://localhost:1/a",
    ];
    assert_eq!(uris.map(register), [400, 400, 400, 400, 201]);
    assert!((0..30).any(|_| register(CALLBACK) == 429));
    assert!(save.bytes() == before);
}

#[test]
fn a_public_server_describes_itself_admits_its_origins_and_serves_only_invites_pages() {
    let save = furnished().save.clone();
    let invite = save.invite(&["--as", "Mara"]);
    let server = listen(&save, "http", &[&PUBLIC[..], &["--allow-origin", "http://localhost:6274/"]].concat());
    let metadata = "/.well-known/oauth-protected-resource/mcp";
    assert_has(server.request("POST /mcp", &[], "").head, &[&format!("resource_metadata=\"{}{metadata}\"", PUBLIC[1])]);
    assert_eq!(server.get(metadata).json()["resource"], "https://table.example/mcp");

    let from = |method: &str, origin: &str| {
        let headers = ["Authorization: Bearer master-token", &format!("Origin: {origin}")];
        let reply = server.request(&format!("{method} /mcp"), &headers, r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#);
        (reply.status, reply.head.contains("access-control-allow-origin"))
    };
    for origin in ["https://claude.ai", "https://chatgpt.com", PUBLIC[1], "http://localhost:6274"] {
        assert_eq!([from("POST", origin), from("OPTIONS", origin)], [(200, true); 2]);
    }
    assert_eq!(from("POST", "https://claude.ai.example"), (403, false));
    assert_eq!(server.request("POST /mcp", &["Origin: https://other.example"], "").status, 403);

    let home = format!("/codex/{invite}/");
    assert_lacks(server.crawl(&home).into_values().collect::<String>(), &["the queen", "href=\"/worlds"]);
    assert_has(server.form(&home, "Roll").save(), &["Keeps the inn.", "1d20"]);
    assert_eq!(
        ["/codex/worlds/1", "/codex/master-token/", "/worlds/1"].map(|path| server.get(path).status),
        [403, 403, 404]
    );

    let private = listen(&save, "http", &[]);
    assert_eq!([metadata, &home, "/authorize"].map(|path| private.get(path).status), [404; 3]);
    let flags = ["--transport", "http", "--token", "t", "--public-url", "http://table.example"];
    assert_has(save.fail(&flags), &["--public-url", "https"]);
}

#[test]
fn parallel_refreshes_agree_and_keep_the_connection() {
    let save = furnished().save.clone();
    let server = listen(&save, "http", &PUBLIC);
    let client = Hosted::register(&server);
    let first = client.connect("master-token");
    let renewed = std::thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(|| client.refresh(&first))).map(|own| own.join().unwrap())
    });
    assert!(renewed.iter().all(|own| *own == renewed[0] && *own != first));
    for tokens in [&first, &renewed[0], &client.refresh(&renewed[0])] {
        assert_has(client.sees(tokens), &["the queen"]);
    }
}

#[test]
fn editors_register_what_will_do_and_listen_on_any_port() {
    let save = furnished().save.clone();
    let server = listen(&save, "http", &PUBLIC);
    let uris =
        ["cursor://anysphere.cursor-mcp/oauth/callback", CALLBACK, "http://127.0.0.1:33418/a", "http://localhost/b"];
    let registered = server.request("POST /register", &[], &json!({"redirect_uris": uris}).to_string()).json();
    assert_eq!(registered["redirect_uris"], json!(uris[1..]));
    let client = Hosted { server: &server, id: registered["client_id"].as_str().unwrap().into() };
    let status = |uri: &str| client.authorize(&[("redirect_uri", uri)], &[("token", "master-token")]).status;
    assert_eq!(["http://127.0.0.1:5/a", "http://127.0.0.1/a", "http://localhost:5/b"].map(status), [303; 3]);
    let others = [
        uris[0],
        "http://127.0.0.1:5/b",
        "http://localhost:5/a",
        "http://localhost:5@a.example/b",
        "https://chat.example:5/callback?app=1",
    ];
    assert_eq!(others.map(status), [400; 5]);
}

#[test]
fn the_consent_page_takes_a_token_as_people_paste_it() {
    let save = furnished().save.clone();
    let (invite, server) = (save.invite(&[]), listen(&save, "http", &PUBLIC));
    let client = Hosted::register(&server);
    let pasted = [
        format!("table.example/codex/{invite}"),
        format!("192.168.1.5:7421/{invite}/worlds/1"),
        format!(" {invite}/ "),
        "master-token/".into(),
    ];
    assert_eq!(pasted.map(|token| client.authorize(&[], &[("token", &token)]).status), [303; 4]);
}
