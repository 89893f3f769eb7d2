//! `pillion mcp --http`: who is let in, and what a host keeps between requests.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::ONE_FILE;
use crate::harness::{PATIENCE, Project};

const NEWEST: &str = "2026-07-28";
const OWN_TOKEN: &str = "a-token-of-the-users-own";

struct Server {
    process: Child,
    address: String,
    token_place: String,
    token: String,
}

impl Server {
    fn start(project: &Project) -> Server {
        let mut process = project.pillion().args(["mcp", "--http", "0"]).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
        let mut after = |prefix: &str| lines.find_map(|line| Some(line.strip_prefix(prefix)?.to_owned())).unwrap();
        let token_place = after("pillion: bearer token in ");
        let address = after("pillion: listening on http://").replace("/mcp", "");
        let token = std::fs::read_to_string(&token_place).unwrap_or_else(|_| OWN_TOKEN.to_owned());
        Server { process, address, token_place, token }
    }

    /// A call as the newest revision makes it. A header replaces the usual one, and an empty one removes it.
    fn post(&self, host: &str, tool: &str, arguments: Value, headers: &[(&str, &str)]) -> (u16, String) {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": NEWEST,
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": { "name": host, "version": "1" },
        });
        let params = json!({ "name": tool, "arguments": arguments, "_meta": meta });
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }).to_string();
        let (bearer, length) = (format!("Bearer {}", self.token), body.len().to_string());
        let mut all = std::collections::BTreeMap::from([
            ("Host", self.address.as_str()),
            ("Authorization", &bearer),
            ("Accept", "application/json, text/event-stream"),
            ("Content-Type", "application/json"),
            ("Content-Length", &length),
            ("MCP-Protocol-Version", NEWEST),
            ("Mcp-Method", "tools/call"),
            ("Mcp-Name", tool),
        ]);
        all.extend(headers.iter().copied());
        all.retain(|_, value| !value.is_empty());
        let head: String = all.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        // HTTP/1.0, so that the body is not in chunks and ends with the connection.
        stream.write_all(format!("POST /mcp HTTP/1.0\r\n{head}\r\n{body}").as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        (response.split(' ').nth(1).unwrap().parse().unwrap(), response)
    }

    fn call(&self, host: &str, tool: &str, arguments: Value) -> String {
        let (_, response) = self.post(host, tool, arguments, &[]);
        let message = response.lines().rev().find_map(|line| line.strip_prefix("data: ")).expect(&response);
        let result = serde_json::from_str::<Value>(message).unwrap()["result"].take();
        assert_eq!(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "pillion");
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }

    /// The status of a write, which must have landed exactly when that is 200.
    fn write_status(&self, project: &Project, header: (&str, &str)) -> u16 {
        let (status, _) = self.post("host", "create_file", json!({ "path": "new.txt", "content": "x" }), &[header]);
        assert_eq!(std::fs::remove_file(project.path("new.txt")).is_ok(), status == 200, "{header:?}");
        status
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn only_the_token_lets_a_request_in() {
    let project = Project::new(ONE_FILE);
    let server = Server::start(&project);
    let token = &server.token;
    let wrong = ["".into(), "Bearer".into(), format!("Bearer {}", &token[1..]), format!("Bearer {token}0")];
    for header in wrong.iter().chain([token, &format!("Basic {token}")]) {
        assert_eq!(server.write_status(&project, ("Authorization", header)), 401, "{header}");
    }
    let (_, refusal) = server.post("host", "more", json!({}), &[("Authorization", "")]);
    assert!(refusal.contains("www-authenticate: Bearer") && !refusal.contains(token), "{refusal}");
    assert_eq!(server.write_status(&project, ("Authorization", &format!("bearer {token}"))), 200);
}

#[test]
fn a_foreign_origin_or_host_is_refused_even_with_the_token() {
    let project = Project::new(ONE_FILE);
    let server = Server::start(&project);
    for origin in ["https://example.com", "http://localhost.example.com", "null"] {
        assert_eq!(server.write_status(&project, ("Origin", origin)), 403, "{origin}");
    }
    assert_eq!(server.write_status(&project, ("Host", "example.com")), 403);
    assert_eq!(server.write_status(&project, ("Origin", "http://localhost:6274")), 200);
}

#[test]
fn it_listens_on_loopback_and_names_a_port_that_is_taken() {
    let project = Project::new(ONE_FILE);
    let server = Server::start(&project);
    let port = server.address.strip_prefix("127.0.0.1:").expect("the bound address is loopback");
    let second = project.run(&["mcp", "--http", port]);
    assert_eq!(second.code, 1);
    assert!((second.stdout + &second.stderr).contains(&format!("port {port} cannot be used")));
}

#[test]
fn the_token_is_private_to_one_worktree_and_outlives_a_restart() {
    let (project, other) = (Project::new(ONE_FILE), Project::new(ONE_FILE));
    let token = Server::start(&project).token.clone();
    let server = Server::start(&project);
    assert_eq!((server.token.len(), &server.token), (64, &token));
    assert_ne!(Server::start(&other).token, token);
    let mode = pillion_os::file_mode(&std::fs::metadata(&server.token_place).unwrap());
    assert!(cfg!(windows) || mode == 0o600, "{mode:o}");
}

#[test]
fn the_users_own_token_must_be_long_and_stays_out_of_commands() {
    let mut project = Project::new(ONE_FILE);
    project.write(".pillion/commands.json", r#"{ "show": { "run": "echo \"token=[$PILLION_HTTP_TOKEN]\"" } }"#);
    project.set_env("PILLION_HTTP_TOKEN", "short");
    let refused = project.run(&["mcp", "--http", "0"]);
    assert!(refused.code == 1 && (refused.stdout + &refused.stderr).contains("at least 16"));

    project.set_env("PILLION_HTTP_TOKEN", OWN_TOKEN);
    let server = Server::start(&project);
    assert_eq!(server.token_place, "PILLION_HTTP_TOKEN");
    let output = server.call("host", "run_command", json!({ "name": "show" }));
    assert!(output.contains("token=[]"), "{output}");
}

#[test]
fn a_host_with_no_session_keeps_its_own_state_between_requests() {
    require!("git");
    let project = Project::new(ONE_FILE);
    project.commit("first");
    let second = project.home.join("second");
    project.git(&["worktree", "add", "--quiet", second.to_str().unwrap()]);
    let server = Server::start(&project);
    server.call("one", "workspace", json!({ "path": "second" }));
    let default = |host| server.call(host, "workspace", json!({})).lines().next().unwrap().to_owned();
    assert_eq!(default("one"), format!("workspace: {}", second.display()));
    assert_eq!(default("another"), format!("workspace: {}", project.root.display()));
}
