//! What a picture of 1024 pixels costs, from the call to the finished PNG. It fails if a limit is passed.

use std::{f64::consts::TAU, fmt::Write, process::ExitCode, time::Instant};

use semloop_builtin::Builtin;
use semloop_engine::{Caller, Command, Engine, Root, Settings, calls::RenderView};
use serde_json::{Value, json};

fn model(root: &std::path::Path, name: &str, plan: Value) -> Engine {
    let settings = Settings::new(Root::confined(root).unwrap());
    let engine = Engine::open(&root.join(name), Box::new(Builtin::default()), settings).unwrap();
    let receipt = engine.execute(Command::Transaction, plan, &Caller::named("benchmark"));
    assert!(receipt.committed, "{:?}", receipt.error);
    engine
}

/// A rippled ring of a million triangles, as an OBJ file.
fn ring() -> String {
    const ROUND: usize = 1000;
    const ACROSS: usize = 500;
    let mut text = String::new();
    let places = || (0..ROUND).flat_map(|i| (0..ACROSS).map(move |j| (i, j)));
    for (i, j) in places() {
        let (u, v) = (TAU * i as f64 / ROUND as f64, TAU * j as f64 / ACROSS as f64);
        let tube = 15.0 + (12.0 * u).sin() * (6.0 * v).sin();
        let reach = 50.0 + tube * v.cos();
        writeln!(text, "v {} {} {}", reach * u.cos(), reach * u.sin(), tube * v.sin()).unwrap();
    }
    for (i, j) in places() {
        let [a, b, c, d] =
            [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)].map(|(i, j)| i % ROUND * ACROSS + j % ACROSS + 1);
        writeln!(text, "f {a} {b} {c}\nf {a} {c} {d}").unwrap();
    }
    text
}

/// Prints the median, and says whether it is within the limit.
fn report(title: &str, engine: &Engine, mut arguments: Value, samples: usize, limit_ms: Option<f64>) -> bool {
    arguments["size"] = json!(1024);
    let time = |_| {
        let (call, started) = (serde_json::from_value::<RenderView>(arguments.clone()).unwrap(), Instant::now());
        let answer = engine.call(Ok(call), &Caller::default());
        assert!(answer.picture.is_some(), "{:?}", answer.reply.error);
        started.elapsed().as_secs_f64() * 1e3
    };
    let mut times: Vec<f64> = (0..samples).map(time).collect();
    let median = *times.select_nth_unstable_by(samples / 2, f64::total_cmp).1;
    let limit = limit_ms.map(|limit| format!(" (limit {limit} ms)")).unwrap_or_default();
    println!("  {title:<28} {median:6.0} ms{limit}");
    limit_ms.is_none_or(|limit| median < limit)
}

fn main() -> ExitCode {
    let folder = tempfile::tempdir().unwrap();
    let housing = serde_json::from_str(include_str!("../../examples/housing.json")).unwrap();
    let housing = model(folder.path(), "housing.semloop", housing);
    println!("A picture of 1024 × 768 pixels (median)");
    let mut is_quick = report("the housing", &housing, json!({}), 21, Some(100.0));
    report("the housing, in section", &housing, json!({"section": {"axis": "y", "at": 15}}), 21, None);
    report("the housing, as a sheet", &housing, json!({"view": "sheet"}), 21, None);
    report("the housing, as a diff", &housing, json!({"diff": {"from": 0}}), 21, None);
    std::fs::write(folder.path().join("ring.obj"), ring()).unwrap();
    let import = json!({"steps": [{"action": "import_file", "params": {"file": "ring.obj"}}], "timeout_s": 600});
    let ring = model(folder.path(), "ring.semloop", import);
    is_quick &= report("a million triangles", &ring, json!({}), 5, Some(2000.0));
    if is_quick { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
