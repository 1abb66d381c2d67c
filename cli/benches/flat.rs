//! What a durable move and a rebuild cost in a large model, against a small one.
//!
//! The samples take turns between the models, so that whatever else the machine does falls on all alike.

use std::time::Instant;

use semloop_builtin::Builtin;
use semloop_engine::{Caller, Command, Engine, Root, Settings};
use serde_json::{Value, json};

const SIZES: [usize; 3] = [10, 1_000, 100_000];
const SAMPLES: usize = 1_000;

fn commit(engine: &Engine, steps: Value) {
    let receipt = engine.execute(Command::Transaction, json!({"steps": steps}), &Caller::named("benchmark"));
    assert!(receipt.committed, "{:?}", receipt.error);
}

/// The step of a sample, in a model of some size.
type Edit = fn(usize, usize) -> Value;

/// Each sample moves another entity.
fn lift(sample: usize, size: usize) -> Value {
    json!({"action": "move_entity", "params": {"target": sample * 7919 % size + 1, "vector": [0, 0, 0.01]}})
}

fn lengthen(sample: usize, _: usize) -> Value {
    json!({"action": "set_parameter", "params": {"name": "length", "value": 41 + sample % 2}})
}

/// The median microseconds of an edit in each model.
fn medians(engines: &[Engine], edit: Edit) -> Vec<f64> {
    let mut times = vec![Vec::new(); engines.len()];
    for sample in 0..SAMPLES {
        for ((engine, size), times) in engines.iter().zip(SIZES).zip(&mut times) {
            let (steps, started) = (json!([edit(sample, size)]), Instant::now());
            commit(engine, steps);
            times.push(started.elapsed().as_secs_f64() * 1e6);
        }
    }
    times.iter_mut().map(|times| *times.select_nth_unstable_by(SAMPLES / 2, f64::total_cmp).1).collect()
}

fn report(title: &str, engines: &[Engine], edit: Edit) {
    let medians = medians(engines, edit);
    println!("{title}");
    for (size, median) in SIZES.iter().zip(&medians) {
        println!("  {size:>7} entities: {median:6.0} µs, {:.2} times the cost at {}", median / medians[0], SIZES[0]);
    }
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let engines = SIZES.map(|size| {
        let settings = Settings::new(Root::confined(folder.path()).unwrap());
        let engine =
            Engine::open(&folder.path().join(format!("{size}.semloop")), Box::new(Builtin::default()), settings);
        let engine = engine.unwrap();
        let row = json!([
            {"action": "create_box", "params": {"name": "brick", "dimensions": [20, 20, 10]}},
            {"action": "linear_array", "params": {"target": 1, "count": size - 1, "vector": [30, 0, 0]}},
        ]);
        commit(&engine, row);
        engine
    });
    report("A checked, durable move (median)", &engines, lift);
    let plate = json!([
        {"action": "set_parameter", "params": {"name": "length", "value": 40}},
        {"action": "create_box", "params": {"name": "plate", "dimensions": ["length", 20, 10], "origin": [0, 50, 0]}},
        {"action": "hole", "params": {"target": "plate", "at": [["length - 10", 60, 10]], "diameter": 6}},
    ]);
    engines.iter().for_each(|engine| commit(engine, plate.clone()));
    report("A rebuild of one drilled plate", &engines, lengthen);
    for engine in &engines {
        commit(engine, json!([{"action": "set_rule", "params": {"name": "apart", "kind": "no_interference"}}]));
    }
    report("A move under a no_interference rule", &engines, lift);
}
