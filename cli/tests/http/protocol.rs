//! What is said over HTTP, in both generations of the protocol.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::{
    served::{GENERATIONS, Generation, INITIALIZE},
    support::{Site, close, cube, endless, items, mentions, text},
    trials,
};

pub fn trials() -> Vec<Trial> {
    trials![
        both_generations_share_one_model_and_get_plain_json,
        both_generations_get_the_reference_and_the_prompt,
        a_session_can_be_ended,
        a_client_that_takes_only_json_is_served,
        odd_requests_get_the_answers_of_stdio,
        a_body_of_many_megabytes_is_read,
        a_call_streams_progress_and_can_be_cancelled,
        after_model_open_mutations_need_a_context,
    ]
}

fn both_generations_share_one_model_and_get_plain_json() {
    let site = Site::new();
    let served = site.listen(&[]);
    let mut clients = GENERATIONS.map(|generation| served.client(generation));
    for (client, name) in clients.iter_mut().zip(["a", "b"]) {
        assert_eq!(items(&client.request("tools/list", json!({}))["tools"]).len(), semloop_mcp::tools().len());
        close(&client.call("execute_geometry", cube(name, 0.0))["entity_states"][0]["volume"], 1000.0, 0.0);
    }
    let [old, new] = &mut clients;
    assert!(items(&new.request("server/discover", json!({}))["supportedVersions"]).contains(&json!("2026-07-28")));
    let entries = old.call("history", json!({}))["result"]["entries"].take();
    assert_eq!([&entries[0]["actor"], &entries[1]["actor"]], ["modern 7", "tests 1"]);
}

fn both_generations_get_the_reference_and_the_prompt() {
    let site = Site::new();
    let served = site.listen(&[]);
    for mut client in GENERATIONS.map(|generation| served.client(generation)) {
        let overview = client.call("help", json!({}))["result"].to_string();
        let uri = client.request("resources/list", json!({}))["resources"][0]["uri"].take();
        assert_eq!(client.request("resources/read", json!({"uri": uri}))["contents"][0]["text"], overview);
        let prompt = client.request("prompts/get", json!({"name": "design", "arguments": {"part": "a cup"}}));
        mentions(text(&prompt["messages"][0]["content"]["text"]), &[&overview, "a cup"]);
    }
}

fn a_session_can_be_ended() {
    let site = Site::new();
    let served = site.listen(&[]);
    let session = served.client(Generation::Sessions).session;
    let in_session = |request, body| served.exchange(request, &[("Mcp-Session-Id", &session)], body).status;
    let ping = r#"{"jsonrpc": "2.0", "id": 1, "method": "ping"}"#;
    assert_eq!(
        [in_session("POST /mcp", ping), in_session("DELETE /mcp", ""), in_session("POST /mcp", ping)],
        [200, 202, 404]
    );
}

fn a_client_that_takes_only_json_is_served() {
    let site = Site::new();
    let answer = site.listen(&[]).exchange("POST /mcp", &[("Accept", "application/json")], INITIALIZE).json();
    assert_eq!(answer["result"]["serverInfo"]["name"], "semloop");
}

fn odd_requests_get_the_answers_of_stdio() {
    let (site, other) = (Site::new(), Site::new());
    let (served, mut stdio) = (site.listen(&[]), other.serve());
    let mut client = served.client(Generation::Sessions);
    let call = |arguments: &str| {
        let params = format!(r#"{{"name": "execute_geometry", "arguments": {arguments}}}"#);
        format!(r#"{{"jsonrpc": "2.0", "id": "x", "method": "tools/call", "params": {params}}}"#)
    };
    let sized =
        |size| format!(r#"{{"action": "create_box", "params": {{"name": "a", "dimensions": [{size}, 1, 1]}}}}"#);
    let as_text = |arguments: String| json!(arguments).to_string();
    let gist = |answer: Value| {
        let receipt = &answer["result"]["structuredContent"];
        json!([answer["id"], answer["error"], receipt["error"], receipt["entity_states"][0]["volume"]])
    };
    for (request, status, wanted) in [
        (call(&sized("NaN")), 200, "invalid_argument"),
        (call(&sized("-Infinity")), 200, "invalid_argument"),
        (call(&sized("1e999")), 200, "invalid_argument"),
        (call(&as_text(sized("NaN"))), 200, "invalid_argument"),
        (call(&as_text(sized("7"))), 200, "null,null,7"),
        (call("[1]"), 200, "-32602"),
        (call("oops"), 400, "-32700"),
        (format!("[{}]", call("{}")), 400, "-32600"),
    ] {
        let response = client.post(&request);
        stdio.send_line(&request);
        let over_http = gist(response.json());
        assert_eq!((response.status, &over_http), (status, &gist(stdio.wait_for(|_| true).unwrap())), "{request}");
        mentions(over_http.to_string(), &[wanted]);
    }
}

/// More than rmcp takes by default.
fn a_body_of_many_megabytes_is_read() {
    let site = Site::new();
    let served = site.listen(&[]);
    let params =
        json!({"name": "execute_geometry", "arguments": cube("a", 0.0), "_meta": {"pad": "x".repeat(6 << 20)}});
    assert_eq!(
        served.client(Generation::Stateless).request("tools/call", params)["structuredContent"]["committed"],
        true
    );
}

fn a_call_streams_progress_and_can_be_cancelled() {
    let site = Site::new();
    let served = site.listen(&[]);
    let mut client = served.client(Generation::Sessions);
    let id = client.begin(endless());
    let news = client.connection.event()["params"].take();
    assert_eq!(news["progressToken"], "p");
    close(&news["total"], 3001.0, 0.0);
    let mut other = served.client(Generation::Stateless);
    assert_eq!(other.call("system_status", json!({}))["result"]["status"], "busy");

    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
    assert_eq!(served.exchange("POST /mcp", &[("Mcp-Session-Id", &client.session)], &cancel.to_string()).status, 202);
    assert_eq!(other.fate("long")["receipt"]["error"]["kind"], "cancelled");
    assert_eq!(other.entity_count(), 0);
}

fn after_model_open_mutations_need_a_context() {
    let site = Site::new();
    let served = site.listen(&[]);
    let [mut mover, mut bystander] = GENERATIONS.map(|generation| served.client(generation));
    let first = bystander.call("execute_geometry", cube("a", 0.0))["context"].take();
    mover.call("model_open", json!({"file": crate::support::DOC}));
    bystander.call("execute_geometry", cube("still-here", 0.0));

    let second = mover.call("model_open", json!({"file": "second.semloop", "create": true}))["context"].take();
    let steps = json!([cube("b", 0.0)]);
    for (tool, arguments) in [
        ("execute_geometry", cube("b", 0.0)),
        ("execute_transaction", json!({"steps": steps})),
        ("restore", json!({"to": second["revision"]})),
    ] {
        let error = bystander.attempt(tool, arguments)["error"].take();
        assert_eq!(error["kind"], "context_mismatch", "{tool}: {error}");
        mentions(text(&error["hint"]), &["document_info", "if_context"]);
    }
    let stale = bystander.attempt("execute_transaction", json!({"steps": steps, "if_context": first}));
    assert_eq!(stale["error"]["kind"], "context_mismatch");
    assert_eq!(bystander.entity_count(), 0);
    bystander.call("execute_transaction", json!({"steps": steps, "if_context": second}));
    assert_eq!(mover.entity_count(), 1);
}
