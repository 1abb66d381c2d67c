//! A transaction in the model's terms, and as the engine's arguments.

use std::collections::BTreeMap;

use semloop_contracts::Fingerprint;
use serde_json::{Value, json};

use super::{
    ledger::Ledger,
    world::{Rule, Step},
};

#[derive(Clone, Debug)]
pub enum Work {
    Steps(Vec<Step>),
    /// `to` is one of the revision's names.
    Restore {
        revision: usize,
        to: String,
    },
}

#[derive(Clone, Debug)]
pub struct Request {
    pub work: Work,
    /// The revision that the caller saw.
    pub if_context: Option<usize>,
    pub if_match: BTreeMap<u32, Fingerprint>,
    pub operation_id: Option<String>,
    pub dry_run: bool,
}

impl Request {
    pub fn arguments(&self, ledger: &Ledger) -> Value {
        let steps = match &self.work {
            Work::Steps(steps) => steps.iter().map(step_json).collect(),
            Work::Restore { to, .. } => json!([{"action": "restore", "params": {"to": to}}]),
        };
        let mut arguments = json!({"steps": steps, "dry_run": self.dry_run, "timeout_s": 3600});
        if let Some(seen) = self.if_context {
            arguments["if_context"] = json!(ledger.revisions[seen].context);
        }
        if !self.if_match.is_empty() {
            arguments["if_match"] = json!(self.if_match);
        }
        if let Some(id) = &self.operation_id {
            arguments["operation_id"] = json!(id);
        }
        arguments
    }
}

fn step_json(step: &Step) -> Value {
    let (action, params) = match step {
        Step::Create { name, origin, size } => {
            ("create_box", json!({"name": name, "origin": origin, "dimensions": size}))
        }
        Step::Copy { id, name } => ("copy_entity", json!({"target": id, "name": name})),
        Step::Pocket { id, cutter: [origin, size], .. } => {
            ("create_box", json!({"target": id, "operation": "difference", "origin": origin, "dimensions": size}))
        }
        Step::Move { id, vector, .. } => ("move_entity", json!({"target": id, "vector": vector})),
        Step::Tag { id, tag } => ("set_properties", json!({"target": id, "tag": tag})),
        Step::Lock { id, locked } => ("set_properties", json!({"target": id, "locked": locked})),
        Step::Delete { id } => ("delete_entity", json!({"target": id})),
        Step::SetRule { name, rule: Rule::Protect(id) } => {
            ("set_rule", json!({"name": name, "kind": "protect", "target": id}))
        }
        Step::SetRule { name, rule: Rule::Fence(x) } => {
            ("set_rule", json!({"name": name, "kind": "envelope", "min": [-1e4, -1e4, -1e4], "max": [x, 1e4, 1e4]}))
        }
        Step::RemoveRule { name } => ("remove_rule", json!({"name": name})),
    };
    let mut json = json!({"action": action, "params": params});
    if let Step::Move { volume: Some(volume), .. } = step {
        json["expect"] = json!({"volume": volume});
    }
    json
}
