//! What a durable move costs in a large model, against a small one.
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

/// The median microseconds of a move in each model. Each sample moves another entity.
fn medians(engines: &[Engine]) -> Vec<f64> {
    let mut times = vec![Vec::new(); engines.len()];
    for sample in 0..SAMPLES {
        for ((engine, size), times) in engines.iter().zip(SIZES).zip(&mut times) {
            let params = json!({"target": sample * 7919 % size + 1, "vector": [0, 0, 0.01]});
            let started = Instant::now();
            commit(engine, json!([{"action": "move_entity", "params": params}]));
            times.push(started.elapsed().as_secs_f64() * 1e6);
        }
    }
    times.iter_mut().map(|times| *times.select_nth_unstable_by(SAMPLES / 2, f64::total_cmp).1).collect()
}

fn report(title: &str, engines: &[Engine]) {
    let medians = medians(engines);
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
    report("A checked, durable move (median)", &engines);
    for engine in &engines {
        commit(engine, json!([{"action": "set_rule", "params": {"name": "apart", "kind": "no_interference"}}]));
    }
    report("The same under a no_interference rule", &engines);
}
