//! The three tools that describe the provider.

use semloop_contracts::{Fingerprint, limits::*};
use serde_json::{Value, json};

use super::{
    Request,
    actions::ACTIONS,
    catalogue::{Class, Tool, tools},
    failure::Result,
    state::merged,
};

const PROVIDER: &str = "cdt_sketchup";
/// The SketchUp release that the contract was written for. Clients compare it with `runtime_versions`.
const RUNTIME: &str = "24.0.594";

/// The contract's names for limits, with the engine's figures.
fn limit(name: &str) -> u64 {
    match name {
        "bridge_frame_bytes" => MAX_REQUEST_BYTES as u64,
        "max_context_depth" => MAX_NESTING as u64,
        "max_spatial_triangles" => MAX_TRIANGLES as u64,
        "max_triangle_pairs" => (MAX_TRIANGLES as u64).pow(2),
        "max_asset_bytes" | "max_texture_bytes" | "max_artifact_bytes" => MAX_FILE_BYTES,
        "max_array_copies"
        | "max_projected_entities"
        | "max_face_points"
        | "max_face_vertices"
        | "max_vertices"
        | "max_faces"
        | "max_path_edges" => MAX_NEW_ENTITIES as u64,
        _ => u32::MAX.into(),
    }
}

fn limits<'a>(names: impl IntoIterator<Item = &'a str>) -> Value {
    names.into_iter().map(|name| (name, limit(name))).collect()
}

const STRICT_LIMITS: [&str; 3] = ["bridge_frame_bytes", "max_model_entities_for_fingerprint", "max_fingerprint_edges"];

pub fn receipt_limits() -> Value {
    limits(STRICT_LIMITS.into_iter().chain(["max_face_points"]))
}

pub fn help(_: &Request) -> Result<Value> {
    let actions = ACTIONS.iter().map(|action| (action.name, json!({"params": action.params, "expect": action.expect})));
    Ok(json!({
        "provider_id": PROVIDER,
        "provider_name": "CDT-SketchUp",
        "provider_version": env!("CARGO_PKG_VERSION"),
        "contract_version": "0.31",
        "common_contract_version": "0.1",
        "provider_extension_version": "0.1",
        "transport": "streamable-http",
        "tools": Vec::from_iter(tools().iter().map(|tool| tool.name)),
        "safety": {"arbitrary_ruby_execution": false, "live_mutations_require_bridge": true, "bridge_scope": "loopback"},
        "served_by": "semloop",
        "actions": Value::from_iter(actions),
        "action_notation": "key?: optional. key!: must be what the parameters imply. *: any other key may be added.",
    }))
}

fn runtime(request: &Request) -> Value {
    let host = request.engine.descriptor();
    let (version, ruby) = if host.name == "sketchup" { (&*host.host_version, "unknown") } else { (RUNTIME, "none") };
    json!({"sketchup_version": version, "ruby_version": ruby, "semloop_provider": host.name})
}

/// Why the model cannot be changed, if it cannot.
fn trouble(request: &Request) -> Option<String> {
    let state = request.engine.document().state();
    state
        .map_or_else(|error| Some(error.message), |state| state.standing.quarantine.clone())
        .or_else(|| absence(request))
}

/// Why a live host cannot be read, if it cannot.
fn absence(request: &Request) -> Option<String> {
    let look = request.engine.descriptor().live.then(|| request.engine.catch_up(request.caller))?;
    look.unwrap_or_else(|error| Some(format!("{}. {}", error.message, error.hint)))
}

pub fn status(request: &Request) -> Result<Value> {
    let trouble = trouble(request);
    let status = json!({
        "provider_id": PROVIDER,
        "status": if trouble.is_some() { "degraded" } else { "ready" },
        "bridge": {"connected": trouble.is_none() || request.quarantine().is_some() || !request.engine.descriptor().live},
        "runtime": merged(json!({"live_model": trouble.is_none()}), &runtime(request)),
    });
    Ok(merged(status, &json!(trouble.map(|detail| json!({"detail": detail})))))
}

fn is_deprecated(tool: &Tool) -> bool {
    matches!(tool.class, Class::Alias | Class::Legacy)
}

fn descriptor(tool: &Tool) -> Value {
    const DESTRUCTIVE: [&str; 7] = [
        "execute_geometry",
        "boolean_operation",
        "delete_entity",
        "model_open",
        "repair_erase_degenerate",
        "object_delete",
        "push_pull_face",
    ];
    let [key, identity, units, idempotence, preconditions, own_limits, replacement] = tool.traits;
    let (safety, space, receipt, base_limits) = match tool.class {
        Class::Provider => ("read_only", "provider", None, 0),
        Class::Read => ("read_only", "active_context", None, 1),
        Class::Query => ("read_only", "active_context", Some("query"), 1),
        Class::Strict | Class::Alias => ("strict_mutation", "active_context", Some("operation"), 3),
        Class::SideEffect => ("external_side_effect", "application", Some("external_side_effect"), 1),
        Class::Legacy if identity == "name_identity" => ("deprecated_legacy", "model", None, 1),
        Class::Legacy => ("deprecated_legacy", "active_context", None, 1),
    };
    let (is_strict, is_live) = (safety == "strict_mutation", tool.class != Class::Provider);
    json!({
        "tool": tool.name,
        "key": if key.starts_with('.') { format!("sketchup{key}") } else { key.to_owned() },
        "mode": if is_live { "live_sketchup" } else { "provider" },
        "safety_class": safety,
        "read_only": safety == "read_only",
        "destructive": DESTRUCTIVE.contains(&tool.name),
        "transactional": is_strict || tool.class == Class::Legacy && !tool.name.starts_with("selection_"),
        "rollback_verified": is_strict,
        "identity_semantics": identity,
        "unit_semantics": units.replace('E', "explicit:mm|cm|m|in|ft|model"),
        "coordinate_space": [space],
        "idempotence": idempotence,
        "limits": limits(STRICT_LIMITS.into_iter().take(base_limits).chain(own_limits.split_whitespace())),
        "runtime_versions": is_live.then_some(RUNTIME).as_slice(),
        "deprecated": is_deprecated(tool),
        "replacement": Some(replacement).filter(|name| !name.is_empty()),
        "preferred": !is_deprecated(tool),
        "receipt_kind": receipt,
        "receipt_schema_version": receipt.map(|_| 1),
        "preconditions": Vec::from_iter(preconditions.split_whitespace()),
    })
}

pub fn capabilities(request: &Request) -> Result<Value> {
    let mut rows: Vec<_> = tools().iter().map(descriptor).collect();
    let (fingerprint, is_troubled) = (Fingerprint::of("cdt capabilities", &rows), trouble(request).is_some());
    for row in &mut rows {
        let is_live = row["mode"] != "provider";
        row["supported"] = json!(!(is_live && is_troubled));
        if is_live {
            row["dependency"] = json!("semloop engine");
        }
        if is_live && is_troubled {
            row["reason"] = json!("live_model_unavailable");
        }
    }
    let names =
        |deprecated| Vec::from_iter(tools().iter().filter(|it| is_deprecated(it) == deprecated).map(|it| it.name));
    Ok(json!({
        "provider_id": PROVIDER,
        "capability_schema_version": 2,
        "capability_fingerprint": fingerprint,
        "observed_runtime": runtime(request),
        "preferred_tools": names(false),
        "compatibility_tools": names(true),
        "capabilities": rows,
    }))
}
