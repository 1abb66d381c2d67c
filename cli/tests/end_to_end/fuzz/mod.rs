//! Mutants of good input. `docs/limits.md` says how to run more of them.

mod documents;
mod expressions;
mod files;
mod requests;

use serde_json::json;

use crate::support::{fuzz::Subject, *};

/// Reads the model in every way that needs no arguments but a target. Each may refuse.
fn read_everything(subject: &mut Subject, random: &mut fastrand::Rng) {
    let listed = subject.attempt("object_list", &json!({}));
    let ids = listed["result"]["objects"].as_array().into_iter().flatten().map(|object| &object["persistent_id"]);
    let ids: Vec<_> = ids.chain([&json!(1)]).cloned().collect();
    let [target, other] = [(); 2].map(|()| mutate::pick(random, &ids));
    for name in ["measure", "find_holes", "find_bosses", "wall_thickness", "printability", "query_topology"] {
        if random.bool() {
            subject.attempt("query", &json!({"name": name, "params": {"target": target}}));
        }
    }
    let pair = mutate::pick(random, &["measure_distance", "query_overlap", "measure_alignment", "compare"]);
    subject.attempt("query", &json!({"name": pair, "params": {"first": target, "second": other}}));
    let whole = mutate::pick(random, &["interference", "integrity_report", "recipe", "parameters", "rules"]);
    subject.attempt("query", &json!({"name": whole}));
    let format = mutate::pick(random, &["stl", "obj", "3mf", "dae", "svg", "dxf"]);
    subject.attempt("model_export", &json!({"file": format!("out.{format}"), "overwrite": true}));
    subject.attempt("render_view", &json!({"size": 64}));
}
