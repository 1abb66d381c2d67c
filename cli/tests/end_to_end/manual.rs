//! The reference as MCP resources, and the starting prompt.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn every_page_of_help_is_a_resource() {
    let site = Site::new();
    let mut server = site.start(DOC, &[]);
    let capabilities = server.initialize("2025-06-18", "tests")["capabilities"].take();
    assert!(capabilities["resources"].is_object() && capabilities["prompts"].is_object(), "{capabilities}");
    let listed = server.request("resources/list", json!({}))["resources"].take();
    for resource in items(&listed) {
        let page = server.request("resources/read", json!({"uri": resource["uri"]}))["contents"][0].take();
        let topic = text(&resource["uri"]).strip_prefix("semloop://help/");
        assert_eq!((&page["uri"], text(&page["mimeType"])), (&resource["uri"], "application/json"));
        let page: Value = serde_json::from_str(text(&page["text"])).unwrap();
        assert_eq!(page, server.result("help", json!({"topic": topic})));
    }
    let names: Vec<_> = items(&listed).iter().map(|resource| text(&resource["name"])).collect();
    let actions = semloop_engine::actions::all().iter().map(|action| action.name);
    for name in actions.chain(["help", "select", "expect", "limits"]) {
        assert_eq!(names.iter().filter(|listed| **listed == name).count(), 1, "{name}");
    }
}

#[test]
fn the_prompt_holds_the_overview_and_the_wish() {
    let site = Site::new();
    let mut server = site.serve();
    let listed = server.request("prompts/list", json!({}))["prompts"][0].take();
    let overview = server.result("help", json!({})).to_string();
    let wish = "a \"pétanque\" rack, {3} balls wide";
    for (arguments, ending) in [(json!({text(&listed["arguments"][0]["name"]): wish}), wish), (json!({}), "matter.")] {
        let prompt = server.request("prompts/get", json!({"name": listed["name"], "arguments": arguments}));
        let said = text(&prompt["messages"][0]["content"]["text"]);
        assert!(said.contains(&overview) && said.ends_with(ending), "{said}");
    }
}

#[test]
fn a_wrong_name_is_refused_with_the_right_one() {
    let site = Site::new();
    let mut server = site.serve();
    for (method, params, code, advice) in [
        ("resources/read", json!({"uri": "semloop://help/filet"}), -32002, "`fillet`"),
        ("resources/read", json!({"uri": "semloop://helping"}), -32002, "start with semloop://help"),
        ("resources/read", json!({"uri": format!("file:///{}", "a".repeat(50_000))}), -32002, "start with"),
        ("prompts/get", json!({"name": "start"}), -32602, "`design`"),
        ("prompts/get", json!({"name": "design", "arguments": {"prat": "a cup"}}), -32602, "`part`"),
        ("prompts/get", json!({"name": "design", "arguments": {"part": 3}}), -32602, "text"),
    ] {
        let id = server.send(method, params);
        let error = server.answer(id)["error"].take();
        assert_eq!(error["code"], code, "{error}");
        mentions(text(&error["message"]), &[advice]);
    }
}

#[test]
fn the_tools_of_another_product_come_without_them() {
    let site = Site::new();
    let mut server = site.start(DOC, &["--tools", "cdt"]).with_foreign_replies();
    let capabilities = server.initialize("2025-06-18", "tests")["capabilities"].take();
    assert!(capabilities["resources"].is_null() && capabilities["prompts"].is_null(), "{capabilities}");
    let id = server.send("resources/list", json!({}));
    assert_eq!(server.answer(id)["error"]["code"], -32601);
}
