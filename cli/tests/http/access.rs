//! Tokens, hosts and origins.

use libtest_mimic::Trial;
use semloop_contracts::limits::MAX_REQUEST_BYTES;
use serde_json::json;

use crate::{
    served::{INITIALIZE, Served},
    support::{Site, finish, mentions},
    trials,
    wire::Connection,
};

pub const TOKEN: &str = "0123456789abcdefghijklmnopqrstuv";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        every_request_needs_the_token,
        the_token_is_made_once_for_each_user,
        a_token_can_come_from_a_variable_or_a_file,
        hosts_and_origins_are_checked_with_or_without_a_token,
        further_hosts_and_origins_can_be_allowed,
        a_body_is_not_awaited_without_the_token_or_over_the_limit,
    ];
    #[cfg(unix)]
    trials.extend(trials![the_token_is_private_and_never_logged]);
    trials
}

fn every_request_needs_the_token() {
    let site = Site::new();
    let served = site.listen(&[]);
    let token = served.token.clone().unwrap();
    let session = served.client(crate::served::Generation::Sessions).session;
    let wrong = [
        "",
        "Bearer",
        &token,
        &format!("Basic {token}"),
        &format!("Bearer {token}0"),
        &format!("Bearer {}", &token[1..]),
        &format!("Bearer {}", "0".repeat(token.len())),
    ];
    for given in wrong {
        for request in ["POST /mcp", "GET /mcp", "DELETE /mcp", "GET /"] {
            let response = served.exchange(request, &[("Authorization", given), ("Mcp-Session-Id", &session)], "");
            assert_eq!((response.status, response.json()), (401, json!({"error": "unauthorized"})), "{given}");
            assert_eq!(response.headers["www-authenticate"], "Bearer");
        }
    }
    assert_eq!(served.status(&[("Authorization", &format!("bEARER {token}"))]), 200);
    assert_eq!(served.exchange("POST /other", &[], INITIALIZE).status, 404);
}

fn the_token_is_made_once_for_each_user() {
    let (site, other) = (Site::new(), Site::new());
    let [first, again, others] = [&site, &site, &other].map(|site| site.listen(&[]).token.clone().unwrap());
    assert_eq!((first.len(), &first), (64, &again));
    assert_ne!(first, others);
}

#[cfg(unix)]
fn the_token_is_private_and_never_logged() {
    use std::os::unix::fs::PermissionsExt;
    let site = Site::new();
    let mut served = Served::spawn(site.serve_command(&["--http", "0"]).env("SEMLOOP_LOG", "trace"));
    assert_eq!(site.token_file().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let token = std::fs::read_to_string(site.token_file()).unwrap().trim().to_owned();
    served.token = Some(token.clone());
    for generation in crate::served::GENERATIONS {
        served.client(generation).call("help", json!({}));
    }
    assert_eq!(served.status(&[("Authorization", &format!("Basic {token}"))]), 401);
    let (_, log) = served.signal("TERM");
    assert!(log.contains("help took") && !log.contains(&token), "{log}");

    std::fs::set_permissions(site.token_file(), std::fs::Permissions::from_mode(0o644)).unwrap();
    mentions(site.cli(&["print-config", "--http"]).exits(1), &["other users", "Delete the file"]);
}

fn a_token_can_come_from_a_variable_or_a_file() {
    let site = Site::new();
    let in_file = TOKEN.to_uppercase();
    site.write("token", format!("{in_file}\n"));
    for (flags, right, wrong) in [(&[][..], TOKEN, &*in_file), (&["--token-file", "token"], &in_file, TOKEN)] {
        let served = Served::spawn(site.serve_command(&["--http", "0"]).args(flags).env("SEMLOOP_TOKEN", TOKEN));
        let statuses = [right, wrong].map(|token| served.status(&[("Authorization", &format!("Bearer {token}"))]));
        assert_eq!(statuses, [200, 401]);
    }
    assert!(!site.token_file().exists());
    let said = finish(site.serve_command(&["--http", "0"]).env("SEMLOOP_TOKEN", &TOKEN[1..])).exits(1);
    assert!(said.contains("at least 32 characters") && !said.contains(&TOKEN[1..]), "{said}");
}

fn hosts_and_origins_are_checked_with_or_without_a_token() {
    for flags in [&[][..], &["--no-token"]] {
        let site = Site::new();
        let served = site.listen(flags);
        assert_eq!(served.token.is_some(), flags.is_empty());
        let (port, other_port) = (served.address.port(), served.address.port() - 1);
        for host in [&format!("localhost:{port}"), "LOCALHOST", "[::1]:9", "127.0.0.1"] {
            assert_eq!(served.status(&[("Host", host)]), 200, "{host}");
        }
        for host in [&format!("cad.example:{port}"), "localhost.example", "localhost:1@cad.example", ""] {
            assert_eq!(served.status(&[("Host", host)]), 403, "{host}");
        }
        assert_eq!(served.status(&[("Host", "localhost"), ("Host", "cad.example")]), 403);
        for origin in [format!("http://127.0.0.1:{port}"), format!("http://localhost:{port}")] {
            assert_eq!(served.status(&[("Origin", &origin)]), 200, "{origin}");
        }
        let near_misses = [format!("http://127.0.0.1:{other_port}"), format!("https://localhost:{port}")];
        for origin in [&near_misses[0], &near_misses[1], "http://localhost", "http://cad.example", "null"] {
            assert_eq!(served.status(&[("Origin", origin)]), 403, "{origin}");
        }
    }
}

fn further_hosts_and_origins_can_be_allowed() {
    let site = Site::new();
    let served = site.listen(&[
        "--allow-host",
        "a.example,b.example:81",
        "--allow-origin",
        "https://a.example,http://b.example:*",
    ]);
    let hosts = ["a.example:5", "b.example:81", "b.example:82", "c.example"];
    assert_eq!(hosts.map(|host| served.status(&[("Host", host)])), [200, 200, 403, 403]);
    let origins = ["https://a.example", "http://b.example:7", "https://a.example:7", "http://b.example.example"];
    assert_eq!(origins.map(|origin| served.status(&[("Origin", origin)])), [200, 200, 403, 403]);
}

fn a_body_is_not_awaited_without_the_token_or_over_the_limit() {
    let site = Site::new();
    let served = site.listen(&[]);
    let promise = |changes: &[_], length| {
        let mut connection = Connection::to(served.address);
        connection.send("POST /mcp", &served.headers(changes), length, "");
        connection.response()
    };
    assert_eq!(promise(&[("Authorization", "")], 1000).status, 401);
    let refused = promise(&[], MAX_REQUEST_BYTES + 1);
    assert_eq!((refused.status, &refused.json()["error"]["code"]), (413, &json!(-32600)));
    assert_eq!(promise(&[("Expect", "100-continue")], MAX_REQUEST_BYTES).status, 100);
}
