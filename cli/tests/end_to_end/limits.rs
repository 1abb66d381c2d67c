//! Each stated limit from just past it, on a capped server. `--nocapture` shows how long each refusal took.

use std::{f64::consts::TAU, time::Instant};

use semloop_contracts::limits::*;
use serde_json::{Value, json};

use crate::{
    meshes::{model, package},
    support::{fuzz::Subject, *},
};

const BUDGET: &str = "complexity_budget_exceeded";
const ARGUMENT: &str = "invalid_argument";

/// A server whose model has the cube "kept".
struct Trial {
    subject: Subject,
    site: Site,
}

impl Trial {
    fn new() -> Self {
        let site = Site::new();
        let mut subject = Subject::start(&site, DOC, &[]);
        subject.server.commit(&[cube("kept", 0.0)]);
        Self { subject, site }
    }

    /// The call must be refused in words that give the limit, and leave the model and the folder as they were.
    #[track_caller]
    fn call(&mut self, kind: &str, limit: impl ToString, tool: &str, arguments: Value) {
        let (before, started) = ((self.subject.server.context(), self.site.files()), Instant::now());
        let error = self.subject.attempt(tool, &arguments)["error"].take();
        eprintln!("{:7.3} s  {:.150}", started.elapsed().as_secs_f64(), error["message"].to_string());
        assert_eq!(error["kind"], kind, "{error}");
        mentions(text(&error["message"]), &[&limit.to_string()]);
        assert_eq!((self.subject.server.context(), self.site.files()), before);
    }

    #[track_caller]
    fn steps(&mut self, kind: &str, limit: impl ToString, steps: Vec<Value>) {
        self.call(kind, limit, "execute_transaction", json!({"steps": steps, "timeout_s": 250}));
    }

    #[track_caller]
    fn step(&mut self, kind: &str, limit: impl ToString, action: &str, params: Value) {
        self.steps(kind, limit, vec![step(action, params)]);
    }

    #[track_caller]
    fn import(&mut self, kind: &str, limit: impl ToString, file: &str, bytes: impl AsRef<[u8]>) {
        self.site.write(file, bytes);
        self.step(kind, limit, "import_file", json!({"file": file}));
    }

    /// Zeros after `start`, which take no room on most disks.
    fn sparse(&self, file: &str, start: &[u8], length: u64) {
        self.site.write(file, start);
        std::fs::File::options().write(true).open(self.site.path(file)).unwrap().set_len(length).unwrap();
    }

    fn finish(mut self) {
        assert_eq!(self.subject.server.query("verify", json!({}))["matches"], true);
        self.site.assert_sound(DOC);
    }
}

fn ring(count: usize) -> Vec<[f64; 2]> {
    (0..count).map(|at| TAU * at as f64 / count as f64).map(|turn| [1e3 * turn.cos(), 1e3 * turn.sin()]).collect()
}

fn array(target: &str, count: usize, vector: [f64; 3]) -> Value {
    step("linear_array", json!({"target": target, "count": count, "vector": vector}))
}

#[test]
fn sizes_names_and_counts() {
    let mut trial = Trial::new();
    trial.steps(ARGUMENT, MIN_SIZE_MM, vec![block("a", [0.999 * MIN_SIZE_MM, 1.0, 1.0], [0.0; 3])]);
    trial.steps(ARGUMENT, MAX_EXTENT_MM, vec![block("a", [MAX_EXTENT_MM + 1.0, 1.0, 1.0], [0.0; 3])]);
    trial.steps(ARGUMENT, MAX_EXTENT_MM, vec![shift("kept", [MAX_EXTENT_MM - 9.0, 0.0, 0.0])]);
    let long = "é".repeat(MAX_NAME_CHARS + 1);
    for key in ["name", "tag", "material"] {
        trial.step(ARGUMENT, MAX_NAME_CHARS, "set_properties", json!({"target": "kept", key: long}));
    }
    trial.call(ARGUMENT, MAX_NAME_CHARS, "checkpoint", json!({"name": long}));
    trial.call(
        ARGUMENT,
        MAX_NAME_CHARS,
        "execute_transaction",
        json!({"steps": [cube("a", 0.0)], "operation_id": long}),
    );
    trial.steps(BUDGET, MAX_NEW_ENTITIES, vec![array("kept", MAX_NEW_ENTITIES + 1, [1.0; 3])]);
    trial.steps(BUDGET, MAX_NEW_ENTITIES, vec![cube("a", 20.0), array("kept", MAX_NEW_ENTITIES, [1.0; 3])]);
    let grid = json!({"grid": {"origin": [0, 0, 10], "steps": [[1, 0, 0], [0, 1, 0]], "counts": [MAX_HOLES + 1, 1]}});
    for at in [json!(vec![[5, 5, 10]; MAX_HOLES + 1]), grid] {
        trial.step(BUDGET, MAX_HOLES, "hole", json!({"target": "kept", "at": at, "diameter": 0.1}));
    }
    let pattern = json!({"circular": {"axis": [0, 0, 1], "count": MAX_HOLES + 1}});
    let pegs = json!({"target": "kept", "operation": "union", "dimensions": [20, 1, 1], "pattern": pattern});
    trial.step(BUDGET, MAX_HOLES, "create_box", pegs);
    trial.call(ARGUMENT, 1024, "render_view", json!({"size": 1025}));
    trial.finish();
}

#[test]
fn parameters_and_parts() {
    let mut trial = Trial::new();
    let set = |name: &str, value: String| step("set_parameter", json!({"name": name, "value": value}));
    trial.steps(ARGUMENT, MAX_EXPRESSION_CHARS, vec![set("a", "1+".repeat(MAX_EXPRESSION_CHARS / 2) + "1")]);
    trial.steps(ARGUMENT, 50, vec![set("a", format!("{}1{}", "(".repeat(50), ")".repeat(50)))]);
    trial.steps(BUDGET, MAX_PARAMETERS, (0..=MAX_PARAMETERS).map(|at| set(&format!("p{at}"), "1".into())).collect());
    let place = |part: &str| step("place_part", json!({"part": part, "name": "a"}));
    std::fs::create_dir(trial.site.path("parts")).unwrap();
    for depth in 1..=9 {
        let inner = if depth == 9 { cube("a", 0.0) } else { place(&format!("p{}", depth + 1)) };
        trial.site.write(&format!("parts/p{depth}.json"), json!({"steps": [inner]}).to_string());
    }
    trial.steps(BUDGET, "8 deep", vec![place("p1")]);
    trial.sparse("parts/long.json", b"", (16 << 20) + 1);
    trial.steps(BUDGET, 16 << 20, vec![place("long")]);
    trial.finish();
}

#[test]
fn sweeps_and_sketches() {
    let mut trial = Trial::new();
    let circle = json!({"outline": {"circle": {"center": [0, 0], "radius": 1}}});
    let mut sweep = |kind, limit: f64, profile: &Value, path: Value| {
        trial.step(kind, limit, "sweep", json!({"name": "a", "profile": profile, "path": path}));
    };
    let zigzag = |count| {
        let segments = Value::from_iter((1..=count).map(|at| json!({"line_to": [at % 2, 0, 10 * at]})));
        json!({"start": [0, 0, 0], "segments": segments})
    };
    sweep(BUDGET, MAX_SWEPT_EDGES as f64, &circle, zigzag(MAX_SWEPT_EDGES + 1));
    sweep(BUDGET, MAX_SWEPT_EDGES as f64, &json!({"outline": {"polygon": ring(MAX_SWEPT_EDGES + 1)}}), zigzag(1));
    let helix =
        json!({"start": [9, 0, 0], "axis_origin": [0, 0, 0], "axis": [0, 0, 1], "pitch": 3, "turns": MAX_TURNS + 0.01});
    sweep(BUDGET, MAX_TURNS, &circle, json!({"helix": helix}));
    let sections = (0..=MAX_SECTIONS).map(|at| json!({"plane": {"origin": [0, 0, at]}, "outline": circle["outline"]}));
    trial.step(BUDGET, MAX_SECTIONS, "loft", json!({"name": "a", "profiles": Value::from_iter(sections)}));

    let mut sketch = |limit: usize, curves: Vec<(&str, Value)>, constraints: usize| {
        let curves = (0..).zip(curves).map(|(at, (kind, curve))| json!({"name": format!("c{at}"), kind: curve}));
        let constraints = vec![json!({"type": "horizontal", "of": ["c0"]}); constraints];
        let params = json!({"name": "a", "curves": Value::from_iter(curves), "constraints": constraints});
        trial.step(BUDGET, limit, "create_sketch", params);
    };
    let line =
        |[x, y]: [usize; 2], [right, up]: [usize; 2]| ("line", json!({"start": [x, y], "end": [x + right, y + up]}));
    let wave =
        |row: usize, count| ("spline", json!({"points": Vec::from_iter((0..count).map(|at| [at, 9 * row + at % 2]))}));
    sketch(MAX_SKETCH_CURVES, (0..=MAX_SKETCH_CURVES).map(|at| ("point", json!([at, 1]))).collect(), 0);
    sketch(MAX_SPLINE_POINTS, vec![wave(0, MAX_SPLINE_POINTS + 1)], 0);
    sketch(MAX_SKETCH_POINTS, (0..11).map(|row| wave(row, 91)).collect(), 0);
    sketch(MAX_SKETCH_CONSTRAINTS, vec![line([0, 0], [5, 0])], MAX_SKETCH_CONSTRAINTS + 1);
    // 142 lines each way cross in 20,164 places.
    sketch(MAX_SKETCH_PIECES, (1..=142).flat_map(|at| [line([0, at], [143, 0]), line([at, 0], [0, 143])]).collect(), 0);
    trial.finish();
}

#[test]
fn nested_instances() {
    let mut trial = Trial::new();
    let group = |depth: usize| {
        let inner = if depth == 0 { "kept".to_owned() } else { format!("g{}", depth - 1) };
        step("group_entities", json!({"targets": [inner], "name": format!("g{depth}")}))
    };
    trial.steps(BUDGET, MAX_NESTING, (0..=MAX_NESTING).map(group).collect());

    // "n6" shows a million cubes.
    trial
        .subject
        .server
        .commit(&[cube("atom", 20.0), step("create_component", json!({"targets": ["atom"], "name": "n0"}))]);
    let [first, mut inner] = ["atom", "n0"].map(|name| trial.subject.server.state(name)["persistent_id"].take());
    for level in 0..6 {
        let mut vector = [0.0; 3];
        vector[level % 3] = if level < 3 { 20.0 } else { 200.0 };
        let copies = step("linear_array", json!({"target": inner, "count": 9, "vector": vector}));
        let targets = [items(&trial.subject.server.commit(&[copies])["affected"]["created"]), &[inner]].concat();
        let name = format!("n{}", level + 1);
        trial.subject.server.commit(&[step("create_component", json!({"targets": targets, "name": name}))]);
        inner = trial.subject.server.state(name)["persistent_id"].take();
    }
    let copies = trial.subject.server.commit(&[array("n6", 2, [3e3, 0.0, 0.0])])["affected"]["created"].take();
    let all = [items(&copies), &[inner]].concat();
    trial.step(BUDGET, MAX_OCCURRENCES, "group_entities", json!({"targets": all, "name": "all"}));
    trial.step(BUDGET, MAX_OCCURRENCES, "set_rule", json!({"name": "a", "kind": "no_interference"}));
    for format in ["stl", "obj", "3mf", "dae", "svg", "png"] {
        trial.call(BUDGET, MAX_OCCURRENCES, "model_export", json!({"file": format!("a.{format}")}));
    }
    trial.call(BUDGET, MAX_OCCURRENCES, "render_view", json!({}));
    trial.call(BUDGET, MAX_OCCURRENCES, "render_view", json!({"targets": all}));
    for (name, params) in [
        ("interference", json!({})),
        ("interference", json!({"among": all})),
        ("measure", json!({"target": first})),
        ("find_holes", json!({"target": first})),
        ("measure_distance", json!({"first": "kept", "second": first})),
    ] {
        trial.call(BUDGET, MAX_OCCURRENCES, "query", json!({"name": name, "params": params}));
    }
    trial.subject.server.call("model_export", json!({"file": "kept.stl", "targets": ["kept"]}));
    trial.finish();
}

#[test]
fn inspections() {
    let mut trial = Trial::new();
    // 633 cubes that all overlap make 200,028 pairs.
    trial.subject.server.commit(&[array("kept", 632, [0.01; 3])]);
    trial.call(BUDGET, 200_000, "query", json!({"name": "interference"}));
    trial.subject.server.commit(&[step("create_sphere", json!({"name": "ball", "radius": 1}))]);
    let each =
        trial.subject.server.result("model_export", json!({"file": "a.stl", "targets": ["ball"]}))["triangles"].take();
    let each = each.as_u64().unwrap() as usize;
    let most = semloop_geometry::inspect::MAX_INSPECTED_TRIANGLES;
    let wrap = step("create_component", json!({"targets": ["ball"], "name": "held"}));
    trial.subject.server.commit(&[wrap, array("held", most / each, [3.0, 0.0, 0.0])]);
    trial.call(BUDGET, most, "query", json!({"name": "find_holes", "params": {"target": "ball"}}));
    let more = step("place_instance", json!({"definition": "held", "origin": [0, 9, 0], "name": "more"}));
    trial.subject.server.commit(&[more, array("more", MAX_TRIANGLES / each - most / each - 1, [3.0, 0.0, 0.0])]);
    for file in ["b.stl", "b.obj", "b.svg"] {
        trial.call(BUDGET, MAX_TRIANGLES, "model_export", json!({"file": file, "targets": ["ball"]}));
    }
    trial.finish();
}

/// Objects 2 to `levels + 1`, each of which has the one before as a component `count` times.
fn nested_3mf(levels: usize, count: usize) -> Vec<u8> {
    let components = |id: usize| format!("<component objectid='{id}'/>").repeat(count);
    let object = |id| format!("<object id='{}'><components>{}</components></object>", id + 1, components(id));
    package(
        model(&String::from_iter((1..=levels).map(object)), &format!("<item objectid='{}'/>", levels + 1)).as_bytes(),
    )
}

/// With the unpacked size of its last file changed, in both places that record it.
fn claiming(mut package: Vec<u8>, size: u64) -> Vec<u8> {
    for (signature, offset) in [(b"PK\x03\x04", 22), (b"PK\x01\x02", 24)] {
        let at = package.windows(4).rposition(|bytes| bytes == signature).unwrap() + offset;
        package[at..at + 4].copy_from_slice(&(size as u32).to_le_bytes());
    }
    package
}

#[test]
fn files() {
    let mut trial = Trial::new();
    trial.sparse("long.stl", b"", MAX_FILE_BYTES + 1);
    trial.step(BUDGET, MAX_FILE_BYTES, "import_file", json!({"file": "long.stl"}));
    trial.import(BUDGET, "1e7 mm", "far.obj", "v 0 0 0\nv 1 0 0\nv 0 10000001 0\nf 1 2 3\n");
    trial.import(BUDGET, "100 deep", "deep.3mf", nested_3mf(101, 1));
    trial.import(BUDGET, MAX_TRIANGLES, "wide.3mf", nested_3mf(2, 1582));
    trial.import(BUDGET, MAX_TRIANGLES, "vast.3mf", nested_3mf(99, 10));
    trial.import(ARGUMENT, "64 deep", "xml.3mf", package(model(&"<a>".repeat(63), "").as_bytes()));
    let filler = package(&vec![b' '; FREELY_UNPACKED_BYTES as usize + 1]);
    trial.import(BUDGET, MAX_UNPACKING_RATIO, "filler.3mf", &filler);
    trial.import(BUDGET, MAX_FILE_BYTES, "filler.3mf", claiming(filler.clone(), MAX_FILE_BYTES + 1));
    trial.import(ARGUMENT, "size", "filler.3mf", claiming(filler, 1000));

    let texture = json!({"name": "a", "texture": {"file": "a.bmp", "width": 1, "height": 1}});
    trial.sparse("a.bmp", b"", MAX_TEXTURE_BYTES + 1);
    trial.step(BUDGET, MAX_TEXTURE_BYTES, "set_material", texture.clone());
    let header = [54, 0, 54, 40, 8193, 8192, 24 << 16 | 1, 0, 0, 0, 0, 0, 0_u32].map(u32::to_le_bytes);
    trial.site.write("a.bmp", [b"BM", header.as_flattened()].concat());
    trial.step(BUDGET, MAX_TEXTURE_PIXELS, "set_material", texture);
    trial.finish();
}

#[test]
fn a_request_with_too_many_values() {
    let mut trial = Trial::new();
    let values = format!("[{}0]", "0,".repeat(MAX_REQUEST_VALUES));
    trial
        .subject
        .server
        .send_line(format!(r#"{{"jsonrpc": "2.0", "id": "many", "method": "ping", "params": {values}}}"#));
    mentions(text(&trial.subject.server.answer("many")["error"]["message"]), &[&MAX_REQUEST_VALUES.to_string()]);
    trial.site.write("plan.json", values);
    mentions(finish(&mut trial.site.capped(&["run", "plan.json"])).exits(1), &[&MAX_REQUEST_VALUES.to_string()]);
    trial.finish();
}

#[test]
#[ignore = "its inputs are large"]
fn large_inputs() {
    let mut trial = Trial::new();
    trial.steps(BUDGET, MAX_STEPS, vec![shift("kept", [1.0; 3]); MAX_STEPS + 1]);
    let profile = json!({"outline": {"polygon": ring(MAX_PROFILE_EDGES + 1)}});
    trial.step(BUDGET, MAX_PROFILE_EDGES, "extrude", json!({"name": "a", "profile": profile, "distance": 1}));
    let count = MAX_TRIANGLES as u32 + 1;
    trial.sparse("many.stl", &[&[0; 80][..], &count.to_le_bytes()].concat(), 84 + 50 * u64::from(count));
    trial.step(BUDGET, MAX_TRIANGLES, "import_file", json!({"file": "many.stl"}));
    trial.import(BUDGET, MAX_TRIANGLES, "many.obj", format!("v 0 0 0\nf{}\n", " 1".repeat(MAX_TRIANGLES + 3)));
    trial.import(BUDGET, MAX_NEW_ENTITIES, "many.obj", "o a\nf 1 2 3\n".repeat(MAX_NEW_ENTITIES + 1));
    let items = "<item objectid='1'/>".repeat(MAX_NEW_ENTITIES + 1);
    trial.import(BUDGET, MAX_NEW_ENTITIES, "many.3mf", package(model("", &items).as_bytes()));
    trial.sparse("plan.json", b"", MAX_REQUEST_BYTES as u64 + 1);
    for arguments in [&["run", "plan.json"][..], &["serve", "--root", ".", "--rules", "plan.json"]] {
        mentions(finish(&mut trial.site.capped(arguments)).exits(1), &[&MAX_REQUEST_BYTES.to_string()]);
    }
    trial.finish();
}
