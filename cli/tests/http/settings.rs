//! Options, CDT-SketchUp's variables, and `print-config`.

use std::net::TcpListener;

use libtest_mimic::Trial;
use serde_json::json;

use crate::{
    access::TOKEN,
    served::{INITIALIZE, Served},
    support::{Server, Site, finish, items, mentions, text},
    trials,
};

/// Kept for documentation, so no machine has it.
const BEYOND: &str = "192.0.2.1";
const NO_RULES: &str = "missing-rules.json";

pub fn trials() -> Vec<Trial> {
    trials![
        beyond_loopback_needs_a_token_and_host_names,
        cdt_variables_are_held_to_the_same_rules,
        cdt_variables_choose_the_port_and_token,
        stdio_stays_unless_http_is_asked_for,
        wrong_options_and_a_busy_port_are_explained,
        print_config_gives_each_client_the_address_and_token,
    ]
}

/// Why a server does not start. Its missing rules stop it after the settings are checked and before it binds.
fn refusal(flags: &[&str], variables: &[(&str, &str)]) -> String {
    let site = Site::new();
    finish(site.serve_command(&["--rules", NO_RULES]).args(flags).envs(variables.iter().copied())).exits(1)
}

fn beyond_loopback_needs_a_token_and_host_names() {
    let address = format!("{BEYOND}:8765");
    let (bare, named) = (["--http", &address], ["--http", &address, "--allow-host", "cad.example"]);
    let token = [("SEMLOOP_TOKEN", TOKEN)];
    mentions(refusal(&named, &[]), &["beyond loopback", "32 characters", "SEMLOOP_TOKEN"]);
    mentions(refusal(&named, &[("SEMLOOP_TOKEN", &TOKEN[1..])]), &["32 characters"]);
    mentions(refusal(&bare, &token), &["beyond loopback", "--allow-host"]);
    mentions(refusal(&[&named[..], &["--no-token"]].concat(), &token), &["--no-token is refused"]);
    mentions(refusal(&named, &token), &[NO_RULES]);
    for everywhere in ["0.0.0.0:8765", "[::]:8765"] {
        mentions(Site::new().cli(&["print-config", "--http", everywhere]).exits(1), &["beyond loopback"]);
    }
}

fn cdt_variables_are_held_to_the_same_rules() {
    let cdt = |variables: &[_]| refusal(&["--tools", "cdt"], variables);
    let (host, token) = (("CDT_SKETCHUP_MCP_HOST", BEYOND), ("CDT_SKETCHUP_MCP_TOKEN", TOKEN));
    let names = ("CDT_SKETCHUP_ALLOWED_HOSTS", "a.example:*, b.example");
    mentions(cdt(&[host, names]), &["192.0.2.1:8765 is beyond loopback", "32 characters"]);
    mentions(cdt(&[host, token, (names.0, " , ")]), &["--allow-host"]);
    mentions(cdt(&[host, token, names, ("CDT_SKETCHUP_ALLOWED_ORIGINS", "*")]), &["CDT_SKETCHUP_ALLOWED_ORIGINS"]);
    mentions(cdt(&[host, token, names, ("CDT_SKETCHUP_ALLOWED_ORIGINS", "https://a.example")]), &[NO_RULES]);
    mentions(cdt(&[(token.0, "short")]), &[token.0, "32 characters"]);
    mentions(cdt(&[("CDT_SKETCHUP_MCP_PORT", "0")]), &["1 to 65535"]);
    mentions(cdt(&[("CDT_SKETCHUP_MCP_TRANSPORT", "sse")]), &["streamable-http"]);
}

fn cdt_variables_choose_the_port_and_token() {
    let site = Site::new();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut served = Served::spawn(site.serve_command(&["--tools", "cdt"]).envs([
        ("CDT_SKETCHUP_MCP_HOST", "localhost"),
        ("CDT_SKETCHUP_MCP_PORT", &port.to_string()),
        ("CDT_SKETCHUP_MCP_TOKEN", TOKEN),
        ("CDT_SKETCHUP_ALLOWED_HOSTS", "cad.example"),
    ]));
    assert_eq!((served.address.port(), served.status(&[])), (port, 401));
    served.token = Some(TOKEN.to_owned());
    assert_eq!(served.exchange("POST /mcp", &[], INITIALIZE).json()["result"]["serverInfo"]["name"], "CDT-SketchUp");
    assert_eq!(served.status(&[("Host", "cad.example")]), 403, "the list applies only beyond loopback");
}

fn stdio_stays_unless_http_is_asked_for() {
    let site = Site::new();
    let name_on_stdio = |tools, variables: &[(&str, &str)]| {
        let mut server = Server::spawn(site.serve_command(&["--tools", tools]).envs(variables.iter().copied()));
        server.initialize("2025-11-25", "tests")["serverInfo"]["name"].take()
    };
    // With this port, a server that took to HTTP would not start.
    let port = ("CDT_SKETCHUP_MCP_PORT", "none");
    assert_eq!(name_on_stdio("cdt", &[]), "CDT-SketchUp");
    assert_eq!(name_on_stdio("cdt", &[port, ("CDT_SKETCHUP_MCP_TRANSPORT", "stdio")]), "CDT-SketchUp");
    assert_eq!(name_on_stdio("default", &[port]), "semloop");
}

fn wrong_options_and_a_busy_port_are_explained() {
    let site = Site::new();
    let serve = |flags: &[&str]| finish(&mut site.serve_command(flags));
    mentions(serve(&["--no-token"]).exits(1), &["need --http"]);
    mentions(serve(&["--http", "127.0.0.1"]).exits(2), &["HOST:PORT"]);
    mentions(serve(&["--http", "0", "--allow-host", "*"]).exits(2), &["NAME:PORT"]);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    mentions(serve(&["--http", &taken.local_addr().unwrap().to_string()]).exits(1), &["cannot listen", "port 0"]);
    assert_eq!(std::fs::read_dir(&site.root).unwrap().count(), 0);
}

fn print_config_gives_each_client_the_address_and_token() {
    let site = Site::new();
    let entry = |flags: &[&str]| site.cli(&[&["print-config"], flags].concat()).json()["mcpServers"]["semloop"].take();
    let before_any_start = entry(&["--http"]);
    assert_eq!(before_any_start["url"], "http://127.0.0.1:8765/mcp");
    let bearer = text(&before_any_start["headers"]["Authorization"]);
    let served = site.listen(&[]);
    assert_eq!(served.status(&[("Authorization", bearer)]), 200);

    let (address, url) = (served.address.to_string(), served.url());
    let printed = |client| site.cli(&["print-config", "--tools", "cdt", "--http", &address, "--client", client]);
    for client in ["generic", "claude-desktop", "claude-code", "cursor", "vscode", "gemini"] {
        mentions(printed(client).json().to_string(), &[&url, bearer]);
    }
    let toml = format!("[mcp_servers.semloop]\nurl = {url:?}\nhttp_headers = {{ Authorization = {bearer:?} }}\n");
    assert_eq!(printed("codex").stdout, toml);
    assert_eq!(entry(&["--http", &address, "--no-token"]), json!({"type": "http", "url": url}));
    assert!(items(&entry(&["--tools", "cdt"])["args"]).ends_with(&[json!("--tools"), json!("cdt")]));
    site.write("token", TOKEN);
    let remote = entry(&["--http", "0.0.0.0:81", "--allow-host", "cad.example", "--token-file", "token"]);
    assert_eq!(remote["url"], "http://cad.example:81/mcp");
}
