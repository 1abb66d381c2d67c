//! Failures under the contract's names.

use semloop_contracts::{Error, ErrorKind};
use serde_json::{Value, json};

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: String,
    pub message: String,
    pub hint: String,
}

const HINTS: [(&str, &str); 15] = [
    ("invalid_geometry", "Check the points and sizes."),
    ("object_not_found", "`object_list` gives the ids in the model."),
    ("inactive_edit_context", "Call `execute_geometry` with a `target_context` that leads to the entity's parent."),
    ("unsupported_object_type", "`object_get` gives an entity's type."),
    ("locked_object", "Unlock it with semloop's default tools: `set_properties` with `locked: false`."),
    ("already_exists", "Choose another name."),
    ("definition_not_found", "`get_entity_state` of an instance gives its `definition.guid`."),
    ("tag_not_found", "Create it with `tag_create`."),
    ("material_not_found", "Create it with `material_create`."),
    ("context_mismatch", "Read the model again, then retry with the `id` and `revision` of that reply's `context`."),
    ("stale_entity_state", "Read it again, then retry with its new fingerprint."),
    ("stale_topology_state", "Call `query_topology` again, then retry with its `topology_closure_fingerprint`."),
    ("context_target_unavailable", "Give groups and instances from the top down, each a member of the one before."),
    ("non_manifold_operand", "Give a group or instance whose state has `manifold: true`."),
    ("mutation_id_reuse", "Use a new `operation_id` for each different request."),
];

pub fn failure(kind: &str, message: impl Into<String>) -> Failure {
    let hint = usual_hint(kind).unwrap_or("`help` lists the actions, with their `params` and `expect` keys.");
    Failure { kind: kind.to_owned(), message: message.into(), hint: hint.to_owned() }
}

fn usual_hint(kind: &str) -> Option<&'static str> {
    HINTS.iter().find(|(known, _)| *known == kind).map(|(_, hint)| *hint)
}

pub fn invalid(message: impl Into<String>) -> Failure {
    failure("invalid_argument", message)
}

pub fn ensure(holds: bool, kind: &str, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(failure(kind, message())) }
}

impl Failure {
    pub fn with_hint(self, hint: &str) -> Self {
        Self { hint: hint.to_owned(), ..self }
    }

    pub fn to_json(&self) -> Value {
        let retryable = self.kind == "live_bridge_unavailable";
        json!({"kind": self.kind, "message": self.message, "retryable": retryable, "hint": self.hint})
    }

    pub fn envelope(&self) -> Value {
        json!({"ok": false, "error": self.to_json()})
    }
}

impl From<Error> for Failure {
    fn from(Error { kind, message, hint, retryable, .. }: Error) -> Self {
        // The contract has one kind for a request that can simply be sent again.
        let name = if retryable { "live_bridge_unavailable".to_owned() } else { kind.to_string() };
        // The engine's hints for these name tools and keys that this tool set lacks.
        match usual_hint(&name).is_some() && kind != ErrorKind::InvalidGeometry || kind == ErrorKind::InvalidArgument {
            true => failure(&name, message),
            false => Self { kind: name, message, hint },
        }
    }
}
