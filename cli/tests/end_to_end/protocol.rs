//! MCP on stdio: handshakes, the tool list, bad lines, long calls and the end of input.

use semloop_contracts::limits::MAX_REQUEST_BYTES;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn every_revision_with_initialize_is_spoken() {
    let site = Site::new();
    for (at, revision) in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"].into_iter().enumerate() {
        let mut server = site.start(DOC, &[]);
        let greeting = server.initialize(revision, "tests");
        assert_eq!((text(&greeting["protocolVersion"]), text(&greeting["serverInfo"]["name"])), (revision, "semloop"));
        let arguments = json!({"steps": [cube(revision, 0.0)]});
        let reply = server.request("tools/call", json!({"name": "execute_transaction", "arguments": arguments}));
        let as_text: Value = serde_json::from_str(text(&reply["content"][0]["text"])).unwrap();
        assert_eq!(as_text, reply["structuredContent"]);
        assert_eq!(as_text["affected"]["created"], json!([at + 1]));
    }
}

#[test]
fn the_revision_without_initialize_is_spoken() {
    let site = Site::new();
    let mut server = site.start(DOC, &[]);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "modern", "version": "7"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let without_meta = server.send("tools/list", json!({}));
    assert!(server.answer(without_meta)["error"].is_object());
    let found = server.request("server/discover", json!({"_meta": meta}));
    assert!(items(&found["supportedVersions"]).contains(&json!("2026-07-28")), "{found}");
    assert!(!items(&server.request("tools/list", json!({"_meta": meta}))["tools"]).is_empty());
    let mut call = |name: &str, arguments: Value| {
        server.request("tools/call", json!({"name": name, "arguments": arguments, "_meta": meta}))["structuredContent"]
            .take()
    };
    close(&call("execute_geometry", cube("a", 0.0))["entity_states"][0]["volume"], 1000.0, 0.0);
    assert_eq!(call("history", json!({}))["result"]["entries"][0]["actor"], "modern 7");
}

/// The keywords and forms for which some client drops a tool.
fn assert_portable(schema: &Value, place: &str) {
    for keyword in ["$ref", "prefixItems", "exclusiveMinimum", "exclusiveMaximum", "oneOf", "allOf"] {
        assert!(schema.get(keyword).is_none(), "{place} has {keyword}");
    }
    assert!(!schema["type"].is_array(), "{place} has a list of types");
    assert_eq!(schema["type"] == "array", schema["items"].is_object(), "{place} needs one `items`");
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        assert_portable(inner, &format!("{place}.{key}"));
    }
    let branches = schema["anyOf"].as_array().into_iter().flatten();
    for inner in branches.chain(schema.get("items")).chain(schema.get("additionalProperties")) {
        assert_portable(inner, place);
    }
}

#[test]
fn the_tool_list_fits_every_client() {
    let site = Site::new();
    let list = site.serve().request("tools/list", json!({}));
    assert!((1..=20).contains(&items(&list["tools"]).len()));
    assert!(list.to_string().len() <= 24_000, "{} bytes", list.to_string().len());
    for tool in items(&list["tools"]) {
        assert!(!text(&tool["description"]).is_empty());
        for schema in tool.get("outputSchema").into_iter().chain([&tool["inputSchema"]]) {
            assert!(schema["type"] == "object" && schema.get("anyOf").is_none(), "{tool}");
            assert_portable(schema, text(&tool["name"]));
        }
    }
}

fn box_request(size: &str) -> String {
    let arguments = format!(r#"{{"action":"create_box","params":{{"name":"a","dimensions":[1,{size},1]}}}}"#);
    let params = format!(r#"{{"name":"execute_geometry","arguments":{arguments}}}"#);
    format!(r#"{{"jsonrpc":"2.0","method":"tools/call","params":{params},"id":"x"}}"#)
}

#[test]
fn a_number_that_is_not_finite_is_refused_by_its_place() {
    let site = Site::new();
    let mut server = site.serve();
    for number in ["NaN", "Infinity", "-Infinity", "1e999"] {
        server.send_line(box_request(number));
        let error = server.answer("x")["result"]["structuredContent"]["error"].take();
        assert_eq!(error["kind"], "invalid_argument");
        mentions(text(&error["message"]), &["dimensions[1]", "finite", number]);
    }
    assert_eq!(server.info()["active_entity_count"], 0);
}

#[test]
fn a_line_that_is_no_request_is_answered_with_the_cause() {
    let site = Site::new();
    let mut server = site.serve();
    let (deep, surrogate) =
        (box_request(&format!("{}{}", "[".repeat(9999), "]".repeat(9999))), box_request(r#""\ud800""#));
    let cases: [(&[u8], Value, i32, &str); 10] = [
        (b"hello", Value::Null, -32700, "not valid JSON"),
        (br#"{"jsonrpc":"2.0","id":"x","method":"#, json!("x"), -32700, "EOF"),
        (b"{\"jsonrpc\":\"2.0\",\"id\":\"x\",\"method\":\"\xff\"}", json!("x"), -32700, "utf-8"),
        (deep.as_bytes(), json!("x"), -32700, "recursion"),
        (surrogate.as_bytes(), json!("x"), -32700, "escape"),
        (br#"[{"jsonrpc":"2.0","id":"x","method":"ping"}]"#, Value::Null, -32600, "batches"),
        (br#"{"id":"x","method":"ping"}"#, json!("x"), -32600, "jsonrpc"),
        (br#"{"jsonrpc":"2.0","id":"x","method":"tools/call"}"#, json!("x"), -32602, "`name`"),
        (
            br#"{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":"help","arguments":[]}}"#,
            json!("x"),
            -32602,
            "`arguments`",
        ),
        (
            br#"{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":"histroy"}}"#,
            json!("x"),
            -32602,
            "`history`",
        ),
    ];
    for (line, id, code, cause) in cases {
        server.send_line(line);
        let error = server.answer(id)["error"].take();
        assert_eq!(error["code"], code, "{error}");
        mentions(text(&error["message"]), &[cause]);
    }
    server.send_line("  \r");
    server.notify("notifications/unheard_of", json!({}));
    server.commit(&[cube("a", 0.0)]);
    assert!(server.unclaimed.is_empty(), "{:?}", server.unclaimed);
}

#[test]
fn an_oversized_line_is_refused_and_the_next_is_served() {
    let site = Site::new();
    let mut server = site.serve();
    server.send_line(format!(r#"{{"jsonrpc":"2.0","id":"x","method":"{}"}}"#, "a".repeat(MAX_REQUEST_BYTES)));
    mentions(text(&server.answer("x")["error"]["message"]), &["limit", &MAX_REQUEST_BYTES.to_string()]);
    server.commit(&[cube("a", 0.0)]);
}

#[test]
fn json_that_arrives_as_text_means_the_same() {
    let site = Site::new();
    let mut server = site.serve();
    let steps = json!([step("create_box", json!({"name": "[1]", "dimensions": [10, 20, 30]}))]);
    let inner = json!([step("create_box", json!({"name": "[1]", "dimensions": "[10,20,30]"}))]);
    let plain = json!({"steps": steps, "dry_run": true});
    let hash = server.call("execute_transaction", plain.clone())["mutation"]["request_hash"].take();
    let forms = [
        json!({"steps": inner, "dry_run": true}),
        json!({"steps": steps.to_string(), "dry_run": "true"}),
        json!(plain.to_string()),
    ];
    for arguments in forms {
        let receipt = server.call("execute_transaction", arguments);
        assert_eq!((&receipt["mutation"]["request_hash"], &receipt["committed"]), (&hash, &json!(false)));
        assert_eq!(receipt["entity_states"][0]["name"], "[1]");
        close(&receipt["entity_states"][0]["volume"], 6000.0, 0.0);
    }
}

#[test]
fn a_long_call_reports_progress_and_can_be_cancelled() {
    let site = Site::new();
    let mut server = site.serve();
    let before = server.commit(&[cube("kept", -20.0)])["context"].take();
    let params = json!({"name": "execute_transaction", "arguments": endless(), "_meta": {"progressToken": "p"}});
    let id = server.send("tools/call", params);
    let has_begun = |message: &Value| message["params"]["progress"].as_f64().is_some_and(|done| done >= 1.0);
    let [first, second] = [(); 2].map(|()| server.wait_for(has_begun).unwrap()["params"].take());
    assert_eq!(first["progressToken"], "p");
    close(&first["total"], 3001.0, 0.0);
    assert!(second["progress"].as_f64() > first["progress"].as_f64());

    assert_eq!(server.result("system_status", json!({}))["status"], "busy");
    assert_eq!(server.result("reconcile_operation", json!({"operation_id": "long"}))["status"], "running");
    assert_eq!(server.info()["active_entity_count"], 1);

    server.notify("notifications/cancelled", json!({"requestId": id}));
    assert_eq!(server.query("verify", json!({}))["matches"], true);
    let fate = server.result("reconcile_operation", json!({"operation_id": "long"}));
    assert_eq!((text(&fate["status"]), text(&fate["receipt"]["error"]["kind"])), ("rolled_back", "cancelled"));
    assert_eq!(server.context(), before);
    assert!(server.stop().success());
}

#[test]
fn the_process_answers_what_it_was_sent_and_ends_with_its_input() {
    let site = Site::new();
    assert!(site.start(DOC, &[]).stop().success());
    let mut server = Server::spawn(site.command(BINARY).env("SEMLOOP_LOG", "trace").arg("serve")).initialized();
    let ids: Vec<_> = (0..30).map(|at| server.send_call("execute_geometry", cube(&format!("c{at}"), 0.0))).collect();
    assert!(server.stop().success());
    assert!(ids.into_iter().all(|id| server.receipt(id)["committed"] == true));
    assert!(server.unclaimed.is_empty(), "{:?}", server.unclaimed);
    mentions(site.cli(&["verify", "../home/models/default.semloop"]).exits(0), &["31 journal entries"]);
}

#[test]
fn a_call_that_runs_long_after_the_input_closed_is_still_answered() {
    let site = Site::new();
    let (mut server, mut arguments) = (site.serve(), endless());
    // Longer than rmcp waits by itself.
    arguments["timeout_s"] = json!(6);
    let id = server.send_call("execute_transaction", arguments);
    assert!(server.stop().success());
    assert_eq!(server.receipt(id)["error"]["kind"], "timeout");
    assert_eq!(site.serve().info()["active_entity_count"], 0);
}

#[test]
fn mutations_sent_without_waiting_run_in_the_order_sent() {
    let site = Site::new();
    let mut server = site.serve();
    // The first takes far longer to decode than those that depend on it.
    let slow: Vec<_> = [cube("0th", 0.0)].into_iter().chain((0..500).map(|_| shift("0th", [1.0, 0.0, 0.0]))).collect();
    let mut calls = vec![server.send_call("execute_transaction", json!({"steps": slow}))];
    for at in 0..20 {
        let rename = step("set_properties", json!({"target": format!("{at}th"), "name": format!("{}th", at + 1)}));
        calls.push(server.send_call("execute_geometry", rename));
    }
    for call in calls {
        assert_eq!(server.receipt(call)["error"], json!(null));
    }
}

#[test]
fn an_export_sent_without_waiting_holds_the_edits_before_it_and_none_after() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0)]);
    let slow: Vec<_> = (0..500).map(|_| shift("a", [1.0, 0.0, 0.0])).collect();
    let edit = server.send_call("execute_transaction", json!({"steps": slow}));
    let export = server.send_call("model_export", json!({"file": "a.stl"}));
    let later = server.send_call("execute_geometry", shift("a", [1.0, 0.0, 0.0]));
    let [edit, export, later] = [edit, export, later].map(|call| server.receipt(call));
    assert_eq!(export["context"], edit["context"]);
    assert_eq!(later["context_before"], edit["context"]);
    close(&export["result"]["bounds"]["min"][0], 500.0, 0.0);
}
