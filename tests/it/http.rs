//! MCP over HTTP and HTTPS.

use std::io::{BufReader, Write};
use std::sync::Arc;

use tokio_rustls::rustls;

use crate::support::seats::listen;
use crate::support::web::exchange;
use crate::support::*;

const MASTER: &str = "Authorization: Bearer master-token";
const PLAYER: &str = "Authorization: bearer player-token";

fn call(tool: &str, arguments: Value) -> String {
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": in_world(arguments)}}).to_string()
}

#[test]
fn requests_are_turned_away_in_the_stated_order() {
    let save = Save::new();
    let server = listen(&save, "http", &[]);
    let origin = "Origin: http://localhost";
    let cases: [(&str, &[&str], u16, &str); _] = [
        ("GET /other", &[origin], 404, "application/json"),
        ("GET /mcp", &[origin], 401, "www-authenticate: Bearer realm=\"rpg-worldstate\""),
        ("POST /mcp", &["Authorization: Bearer master-toke"], 401, "www-authenticate: Bearer"),
        ("GET /mcp", &[MASTER, origin], 403, "application/json"),
        ("DELETE /mcp", &[MASTER], 405, "allow: POST"),
        ("POST /mcp", &[MASTER], 400, "application/json"),
    ];
    for (line, headers, status, header) in cases {
        let reply = server.request(line, headers, "{");
        assert_eq!(reply.status, status, "{line} {headers:?}");
        assert_has(reply.head, &[header]);
    }
    assert_eq!(server.request("POST /mcp", &[MASTER], &" ".repeat((16 << 20) + 1)).status, 413);
}

#[test]
fn each_token_gets_its_own_server_also_behind_a_proxy() {
    let save = furnished().save.clone();
    let server = listen(&save, "http", &[]);
    let ask = |token: &str, tool: &str, arguments: Value| {
        let reply = server.request("POST /mcp", &[token, "Host: game.example.org"], &call(tool, arguments));
        assert_has(&reply.head, &["200 OK", "content-type: application/json"]);
        assert_lacks(&reply.head, &["session"]);
        answer(&serde_json::from_str::<Value>(&reply.body).unwrap()["result"])
    };
    assert_has(ask(MASTER, "recall", json!({})).unwrap(), &["hush"]);
    assert_lacks(ask(PLAYER, "recall", json!({})).unwrap().to_string().to_lowercase(), &["hush"]);
    assert_has(ask(PLAYER, "recall", json!({"includeSecrets": true})).unwrap_err(), &["players"]);
    assert_has(ask(PLAYER, "apply_world_changes", json!({"summary": "x"})).unwrap_err(), &["players"]);
    assert_eq!(ask(MASTER, "apply_world_changes", json!({"summary": "x"})).unwrap()["revision"], 6);
}

#[test]
fn it_refuses_to_start_unsafely() {
    let save = Save::new();
    let cases: [(&[&str], &str); _] = [
        (&["--transport", "http", "--token", " "], "RPG_WORLDSTATE_TOKEN"),
        (&["--transport", "http", "--token", "sesame", "--player-token", "sesame"], "the same"),
        (&["--transport", "https", "--token", "sesame"], "RPG_WORLDSTATE_TLS_CERT"),
        (&["--transport", "https", "--token", "sesame", "--tls-cert", "no.pem", "--tls-key", "no.pem"], "no.pem"),
        (&["--transport", "http", "--token", "sesame", "--port", "70000"], "RPG_WORLDSTATE_PORT"),
        (&["--transport", "pigeon"], "stdio, http or https"),
    ];
    for (arguments, cause) in cases {
        let complaint = save.fail(arguments);
        assert_has(&complaint, &[cause]);
        assert_lacks(&complaint, &["sesame"]);
    }
}

#[test]
fn idle_and_slow_connections_starve_nobody() {
    let save = world().save.clone();
    let server = listen(&save, "http", &[]);
    let (mut regular, body) = (server.connect(), call("recall", json!({})));
    assert_eq!(exchange(&mut regular, "POST /mcp", &[PLAYER], &body).status, 200);
    let mut idle: Vec<_> = (0..200).map(|_| server.connect()).collect();
    idle.iter_mut().step_by(2).for_each(|slow| drop(slow.get_mut().write_all(b"POST /mcp HTTP/1.1\r\nHo")));
    assert_has(server.request("POST /mcp", &[MASTER], &body).body, &["Harbour"]);
    assert_eq!(exchange(&mut regular, "POST /mcp", &[PLAYER], &body).status, 200);
}

#[cfg(unix)]
#[test]
fn sigterm_finishes_the_call_in_flight() {
    use crate::support::web::{head, read_reply};
    let save = world().save.clone();
    let mut server = listen(&save, "http", &[]);
    let (mut stream, body) = (server.connect(), call("apply_world_changes", json!({"summary": "Last words"})));
    stream.get_mut().write_all(head("POST /mcp", &[MASTER, "Expect: 100-continue"], body.len()).as_bytes()).unwrap();
    assert_eq!(read_reply(&mut stream).status, 100);
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -TERM {}", server.process.id())])
            .status()
            .unwrap()
            .success()
    );
    assert!((0..1_000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        std::net::TcpStream::connect(&server.address).is_err()
    }));
    stream.get_mut().write_all(body.as_bytes()).unwrap();
    assert_has(read_reply(&mut stream).body, &["revision"]);
    assert!(server.process.wait().unwrap().success());
    assert_has(save.serve().ask("get_recent_events", json!({})), &["Last words"]);
}

#[test]
fn https_serves_the_given_certificate() {
    let save = world().save.clone();
    let identity = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    save.put("cert.pem", identity.cert.pem());
    save.put("key.pem", identity.signing_key.serialize_pem());
    let server = listen(&save, "https", &["--tls-cert", "cert.pem", "--tls-key", "key.pem"]);
    let mut roots = rustls::RootCertStore::empty();
    roots.add(identity.cert.der().clone()).unwrap();
    #[allow(deprecated, reason = "the provider that the server has")]
    let config = rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    let connection = rustls::ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
    let mut stream = BufReader::new(rustls::StreamOwned::new(connection, server.connect().into_inner()));
    assert_has(exchange(&mut stream, "POST /mcp", &[MASTER], &call("recall", json!({}))).body, &["Harbour"]);
}
