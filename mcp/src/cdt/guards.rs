//! `if_context`, `if_match` and `target_context`.

use std::collections::BTreeSet;

use semloop_contracts::Fingerprint;
use semloop_engine::{
    model::Model,
    store::{Document, State},
};
use serde_json::{Map, Value, json};

use super::{
    actions::{Action, Guard},
    failure::{Result, ensure, failure, invalid},
    params::{Params, pids},
    signature::is_hex,
    view::View,
};

fn fingerprint(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| is_hex(text, 64))
}

/// How many commits that the contract does not see can lie between a guard and its use.
const MAX_UNSEEN_COMMITS: usize = 256;

/// Whether the contract's revision would be the same. It covers no tags, and only the names of materials.
fn looks_the_same(then: &Model, now: &Model) -> bool {
    let (old, new) = (then.tables(), now.tables());
    old.materials.keys().eq(new.materials.keys()) && old.scenes == new.scenes && then.same_entities(now)
}

pub fn check_context(seen: &Value, state: &State, document: &Document, view: &View) -> Result<()> {
    let Some(given) = seen.as_object() else { return Ok(()) };
    let keys = ["id", "revision"];
    ensure(given.len() == 2 && keys.iter().all(|key| fingerprint(&seen[key]).is_some()), "invalid_argument", || {
        "`if_context` must hold the `id` and `revision` of a context, and nothing else".to_owned()
    })?;
    let current = view.context(&document.context(state));
    ensure(seen["id"] == current["id"], "context_mismatch", || {
        "`if_context` is from another document, or from inside a `target_context`".to_owned()
    })?;
    // The walk back stops at the first real change, so an edit and its undo still make a guard stale.
    let mut equivalent = (0..state.standing.revision)
        .rev()
        .take(MAX_UNSEEN_COMMITS)
        .map_while(|revision| document.model_at(&revision.to_string()).ok())
        .take_while(|(_, then)| looks_the_same(then, &state.model))
        .map(|(standing, _)| view.context(&document.context_at(&standing)));
    let is_seen = |context: Value| context["revision"] == seen["revision"];
    ensure(is_seen(current) || equivalent.any(is_seen), "context_mismatch", || {
        "the model has changed since `if_context` was read".to_owned()
    })
}

pub fn check_fingerprint(seen: &Value, current: Fingerprint, subject: impl std::fmt::Display) -> Result<()> {
    let seen = fingerprint(seen).ok_or_else(|| invalid("a fingerprint in `if_match` is 64 hexadecimal digits"))?;
    ensure(seen == current.to_string(), "stale_entity_state", || format!("{subject} no longer matches `if_match`"))
}

/// Gives the guards that held on entities, as the engine's `if_match`.
pub fn check_match(seen: &Value, action: &Action, params: Params, view: &View) -> Result<Map<String, Value>> {
    let entity = |pid: i64, seen: &Value| {
        let entity = view.find(pid)?;
        check_fingerprint(seen, view.model.fingerprint_of(entity), entity).map(|()| (pid.to_string(), seen.clone()))
    };
    match action.guard {
        _ if seen.is_null() => Ok(Map::new()),
        Guard::Refused => Err(invalid(format!("`{}` takes no `if_match`", action.name))),
        Guard::Entity(key) => Ok(Map::from_iter([entity(params.pid(key)?, seen)?])),
        Guard::Each(keys) => {
            let list = |key| pids(&params.values[key]).or_else(|| pids(&json!([params.values[key]])));
            let inputs: BTreeSet<i64> = keys.iter().filter_map(list).flatten().collect();
            let covers = |map: &Map<_, _>| {
                map.len() == inputs.len() && inputs.iter().all(|pid| map.contains_key(&pid.to_string()))
            };
            ensure(seen.as_object().is_some_and(covers), "invalid_argument", || {
                "`if_match` must map the id of each input, and no other, to its fingerprint".to_owned()
            })?;
            inputs.iter().map(|pid| entity(*pid, &seen[pid.to_string()])).collect()
        }
        Guard::Definition => {
            let definition = view.definition(params.text("definition_guid")?)?;
            check_fingerprint(seen, view.geometry_fingerprint(definition), definition).map(|()| Map::new())
        }
        Guard::Camera => check_fingerprint(seen, view.camera_fingerprint(), "the camera").map(|()| Map::new()),
    }
}

/// Opens the containers that a `target_context` names.
pub fn enter(target: &Value, view: &mut View) -> Result<()> {
    let Some(given) = target.as_object() else { return Ok(()) };
    let path = pids(&target["instance_path"]).filter(|_| given.len() == 1);
    for pid in path.ok_or_else(|| invalid("`target_context` holds only `instance_path`, a list of different ids"))? {
        let container = view.find(pid)?;
        if !view.is_active(container) || view.model.holder(container).is_none() {
            let message = format!("{container} is not a group or instance at that place in `instance_path`");
            return Err(failure("context_target_unavailable", message));
        }
        ensure(!container.properties.locked, "locked_object", || format!("{container} is locked"))?;
        view.path.push(container.id);
    }
    Ok(())
}
