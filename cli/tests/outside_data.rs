//! Files that others made, against the figures that others measured.
//!
//! They are read in place from `SEMLOOP_TEST_DATA`, or else `../shared/data` beside the checkout. Where that folder
//! is absent, every case counts as ignored.

mod support;

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Trial};
use serde_json::{Value, json};

use self::support::*;

const CUBIC_INCH: f64 = 25.4 * 25.4 * 25.4;

/// File, its unit if it states none, its volume in mm³, and half the last digit to which that is known.
const CLOSED: [(&str, Option<&str>, f64, f64); 6] = [
    ("3mf/box.3mf", None, 6000.0, 0.0),
    ("3mf/cylinder.3mf", None, 6198.102, 5e-4),
    ("3mf/multiple_cylinders.3mf", None, 37_188.557, 5e-4),
    ("meshes/20mm-xyz-cube.stl", None, 7938.682, 5e-4),
    ("meshes/cube.OBJ", None, 1.0, 0.0),
    ("meshes/featuretype.STL", Some("in"), 11.62773 * CUBIC_INCH, 5e-6 * CUBIC_INCH),
];
/// File, and its size in mm where that is known.
const OPEN: [(&str, Option<[f64; 3]>); 2] =
    [("meshes/featuretype.3MF", Some([127.0, 63.5, 34.925])), ("meshes/teapot.stl", None)];
const RFC_8785: [&str; 6] = ["arrays", "french", "structures", "unicode", "values", "weird"];

fn import(file: &Path, unit: Option<&str>) -> Vec<Value> {
    let site = Site::new();
    site.write(
        "plan.json",
        json!({"steps": [step("import_file", json!({"file": file, "file_unit": unit}))]}).to_string(),
    );
    let run = site.cli(&["run", "plan.json", "--json", "--export", "again.3mf"]);
    run.exits(0);
    items(&run.json()["entity_states"]).to_vec()
}

fn main() {
    let data = outside_data();
    let mut trials = Vec::new();
    let mut add = |file: &str, check: Box<dyn FnOnce(PathBuf) + Send>| {
        let path = data.join(file);
        let trial = Trial::test(file, move || {
            check(path);
            Ok(())
        });
        trials.push(trial.with_ignored_flag(!data.is_dir()));
    };
    for (file, unit, volume, rounding) in CLOSED {
        let check = move |path: PathBuf| {
            let total: Option<f64> = import(&path, unit).iter().map(|state| state["volume"].as_f64()).sum();
            close(&json!(total), volume, rounding);
        };
        add(file, Box::new(check));
    }
    for (file, size) in OPEN {
        let check = move |path: PathBuf| {
            let state = &import(&path, None)[0];
            assert!(state["kind"] == "mesh" && state["volume"].is_null() && state["defect"].is_string(), "{state}");
            size.into_iter().for_each(|size| close_point(&state["bounds"]["size"], size));
        };
        add(file, Box::new(check));
    }
    for name in RFC_8785 {
        let output = data.join(format!("jcs/output/{name}.json"));
        let check = move |input: PathBuf| {
            let value: Value = serde_json::from_slice(&std::fs::read(input).unwrap()).unwrap();
            let canonical = String::from_utf8(semloop_contracts::canonical_json(&value)).unwrap();
            assert_eq!(canonical, std::fs::read_to_string(output).unwrap());
        };
        add(&format!("jcs/input/{name}.json"), Box::new(check));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
