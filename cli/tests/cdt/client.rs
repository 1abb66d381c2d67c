//! A client of the CDT tools, which notes the tools and actions that worked.
#![allow(dead_code, reason = "each test binary uses a part")]

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

pub const FLAGS: [&str; 2] = ["--tools", "cdt"];

pub struct Cdt {
    pub server: Server,
    /// Tools by name, and actions as `action NAME`.
    pub worked: BTreeSet<String>,
    /// Each call's tool and arguments.
    pub sent: Vec<(String, Value)>,
}

impl Cdt {
    pub fn new(server: Server) -> Self {
        Self { server: server.with_foreign_replies().initialized(), worked: BTreeSet::new(), sent: Vec::new() }
    }

    pub fn start(site: &Site) -> Self {
        Self::new(site.start(DOC, &FLAGS))
    }

    fn result(&mut self, tool: &str, arguments: Value) -> Value {
        self.sent.push((tool.to_owned(), arguments.clone()));
        self.server.request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    #[track_caller]
    pub fn attempt(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.result(tool, arguments);
        assert_ne!(result["isError"], true, "{result}");
        result["structuredContent"].take()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.attempt(tool, arguments);
        let (error, validation) = (&reply["error"], &reply["validation"]);
        assert!(reply.get("ok").is_none() && reply["committed"] != false, "{tool}: {error} {validation}");
        self.worked.insert(tool.to_owned());
        self.worked.extend((reply["committed"] == true).then(|| format!("action {}", text(&reply["action"]))));
        reply
    }

    #[track_caller]
    pub fn ask(&mut self, tool: &str) -> Value {
        self.call(tool, json!({}))
    }

    /// A tool whose only argument is an entity.
    #[track_caller]
    pub fn on(&mut self, tool: &str, pid: &Value) -> Value {
        self.call(tool, json!({"persistent_id": pid}))
    }

    #[track_caller]
    pub fn state(&mut self, pid: &Value) -> Value {
        self.on("get_entity_state", pid)["result"].take()
    }

    #[track_caller]
    pub fn execute(&mut self, action: &str, params: Value, expect: Value) -> Value {
        self.call("execute_geometry", request(action, params, expect))
    }

    /// Gives the new instance's id.
    #[track_caller]
    pub fn block(&mut self, name: &str, dimensions: [f64; 3], origin: [f64; 3]) -> Value {
        self.call("execute_geometry", box_request(name, dimensions, origin))["persistent_id"].take()
    }

    /// A loose 4 by 3 face at this height, which looks up. Gives its id.
    #[track_caller]
    pub fn face(&mut self, z: i32) -> Value {
        let points = json!({"points": [[0, 0, z], [4, 0, z], [4, 3, z], [0, 3, z]]});
        let expect = json!({"active_entity_delta": 5, "type": "Face", "area": 12, "normal": [0, 0, 1]});
        self.execute("create_face", points, expect)["persistent_id"].take()
    }

    #[track_caller]
    pub fn guard(&mut self) -> Value {
        guard_of(&self.ask("scene_list")["context"])
    }

    /// The first channel. Gives the message and the hint.
    #[track_caller]
    pub fn envelope(&mut self, kind: &str, tool: &str, arguments: Value) -> String {
        let reply = self.attempt(tool, arguments);
        assert_eq!((&reply["ok"], &reply["error"]["kind"]), (&json!(false), &json!(kind)), "{reply}");
        assert_eq!(reply["error"]["retryable"], false);
        format!("{} {}", text(&reply["error"]["message"]), text(&reply["error"]["hint"]))
    }

    /// The second channel: with this kind of error or, for none, with a failed check.
    #[track_caller]
    pub fn rollback(&mut self, kind: Option<&str>, tool: &str, arguments: Value) -> Value {
        let (before, reply) = (self.guard(), self.attempt(tool, arguments));
        assert!(reply["committed"] == false && reply["rollback_verified"] == true, "{reply}");
        assert_eq!(reply["error"]["kind"], json!(kind), "{reply}");
        assert_eq!(reply["validation"]["passed"], json!(kind.is_none().then_some(false)));
        assert_eq!((&reply["before"], self.guard()), (&reply["after_rollback"], before));
        assert!(["ok", "state", "persistent_id", "after", "context_before"].iter().all(|key| reply.get(key).is_none()));
        reply
    }

    /// The third channel.
    #[track_caller]
    pub fn error_text(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.result(tool, arguments);
        assert!(result["isError"] == true && result.get("structuredContent").is_none(), "{result}");
        text(&result["content"][0]["text"]).to_owned()
    }
}

pub fn request(action: &str, params: Value, expect: Value) -> Value {
    json!({"action": action, "params": params, "expect": expect})
}

pub fn box_request(name: &str, dimensions: [f64; 3], origin: [f64; 3]) -> Value {
    let expect = json!({"active_entity_delta": 1, "volume": dimensions.iter().product::<f64>(), "bounds_min": origin});
    request("create_box", json!({"name": name, "dimensions": dimensions, "origin": origin}), expect)
}

pub fn with(mut arguments: Value, key: &str, value: impl Into<Value>) -> Value {
    arguments[key] = value.into();
    arguments
}

pub fn guard_of(context: &Value) -> Value {
    json!({"id": context["id"], "revision": context["revision"]})
}

pub fn translation([x, y, z]: [f64; 3]) -> Value {
    json!([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1])
}

#[track_caller]
pub fn spans(receipt: &Value, min: [f64; 3], max: [f64; 3]) {
    close_point(&receipt["state"]["bounds"]["min"], min);
    close_point(&receipt["state"]["bounds"]["max"], max);
}

/// Asserts the names of the `action.*` rows, and whether the three usual `affected.*` rows follow.
#[track_caller]
pub fn has_rows(receipt: &Value, actions: &str, with_affected: bool) {
    let fields: Vec<_> = items(&receipt["validation"]["checks"]).iter().map(|row| text(&row["field"])).collect();
    assert_eq!(fields.iter().filter_map(|it| it.strip_prefix("action.")).collect::<Vec<_>>().join(" "), actions);
    assert_eq!(fields.ends_with(&["affected.created", "affected.modified", "affected.deleted"]), with_affected);
}

/// Make, refuse, cut, nest and edit: what any provider must do.
pub fn core_flow(cdt: &mut Cdt) {
    let plate = cdt.block("Plate", [10.0, 6.0, 2.0], [0.0; 3]);
    let wrong = with(box_request("Peg", [2.0; 3], [0.0; 3]), "expect", json!({"active_entity_delta": 1, "volume": 9}));
    cdt.rollback(None, "execute_geometry", wrong);
    let peg = cdt.block("Peg", [2.0, 2.0, 4.0], [4.0, 2.0, -1.0]);
    let (guard, seen) = (cdt.guard(), cdt.state(&plate)["semantic_fingerprint"].take());
    let cut = json!({"tool_pid": peg, "target_pid": plate, "operation_type": "difference", "if_match": seen});
    let cut = cdt.call("boolean_operation", with(cut, "if_context", guard));
    has_rows(&cut, "tool_consumed target_consumed result_is_new volume_relation", false);
    close(&cut["state"]["volume"], 112.0, 0.0);
    assert_eq!(cut["state"]["geometry"], json!({"vertex_count": 16, "edge_count": 24, "face_count": 10}));
    assert_eq!(cut["affected"], json!({"created": [cut["persistent_id"]], "modified": [], "deleted": [plate, peg]}));

    let shelf = cdt.call("create_component", json!({"persistent_ids": [cut["persistent_id"]]}))["persistent_id"].take();
    let copy = cdt.on("copy_entity", &shelf)["persistent_id"].take();
    spans(
        &cdt.call("move_entity", json!({"persistent_id": copy, "vector": [0, 0, 20]})),
        [0., 0., 20.],
        [10., 6., 22.],
    );
    let lip = with(
        box_request("Lip", [10.0, 1.0, 1.0], [0.0, 0.0, 2.0]),
        "target_context",
        json!({"instance_path": [shelf]}),
    );
    assert_eq!(cdt.call("execute_geometry", lip)["context_targeting"]["reached_persistent_ids"], json!([shelf, copy]));
    close_point(&cdt.state(&copy)["bounds"]["max"], [10.0, 6.0, 23.0]);
}
