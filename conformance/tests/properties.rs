//! What holds for any transaction on the built-in kernel, whatever its actions. `PROPTEST_RNG_SEED` and
//! `PROPTEST_CASES` change the seed and the number of cases.

use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    strategy::ValueTree,
    test_runner::{Config, RngSeed, TestRunner},
};
use semloop_builtin::Builtin;
use semloop_conformance::simulation::{Client, Disk};
use semloop_contracts::{ErrorKind, Receipt};
use semloop_engine::{actions, store::Document};
use serde_json::{Value, json};
use tempfile::TempDir;

const TETRAHEDRON_OBJ: &str = "v 0 0 0\nv 9 0 0\nv 0 9 0\nv 0 0 9\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";
const TETRAHEDRON_SHA256: &str = "1a5ca0f1c9915f7b37164ca8d81473c7b6d08913c847ba9b3a54c75ea92dddc4";

fn config() -> Config {
    let mut config = Config { failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = 24;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    config
}

/// Halves of a millimetre, so that faces often coincide.
fn length(range: std::ops::Range<i32>) -> impl Strategy<Value = f64> + Clone {
    (2 * range.start..2 * range.end).prop_map(|halves| f64::from(halves) / 2.0)
}

/// A step of any action, with figures that mostly make sense in the starting model.
fn step() -> impl Strategy<Value = Value> {
    let names: Vec<&str> = actions::all().iter().filter(|action| !action.runs_code).map(|action| action.name).collect();
    let point = [length(0..12), length(0..12), length(0..8)];
    let size = [length(2..9), length(2..9), length(2..9)];
    let axis = select(vec![[0, 0, 1], [1, 0, 0], [0, -1, 0], [1, 2, 3]]);
    let operation = select(vec![None, None, Some("union"), Some("difference"), Some("intersect")]);
    let entities = (1..4u32, 1..4u32, 0..1000u32, any::<bool>());
    (select(names), point, size, axis, select(vec![90, 180, 30, -17]), operation, entities).prop_map(
        |(action, at, size, axis, degrees, operation, (target, other, number, flag))| {
            let ([a, b, c], [x, y, z], name) = (size, at, format!("part {number}"));
            let profile = json!({"outline": {"rectangle": {"min": [x + 1.0, y], "max": [x + a, y + b]}}});
            let made = |mut params: Value| {
                match operation {
                    Some(operation) => (params["target"], params["operation"]) = (json!(target), json!(operation)),
                    None => params["name"] = json!(name),
                }
                params
            };
            let params = match action {
                "create_box" => made(json!({"dimensions": size, "origin": at})),
                "create_cylinder" => made(json!({"radius": a, "height": b, "origin": at, "axis": axis})),
                "create_cone" => made(json!({"radius": a, "top_radius": c - 2.0, "height": b, "origin": at})),
                "create_sphere" => made(json!({"radius": a, "center": at})),
                "create_torus" => made(json!({"radius": a + 2.0, "tube_radius": 1.5, "center": at, "axis": axis})),
                "create_mesh" => made(json!({
                    "points": [at, [x + a, y, z], [x, y + b, z], [x, y, z + c]],
                    "faces": ([[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]][..3 + usize::from(flag)]),
                })),
                "extrude" => made(json!({"profile": profile, "distance": c, "taper_degrees": u8::from(flag)})),
                "revolve" => made(json!({"profile": profile, "axis_origin": [0, 0, 0], "axis": [0, 1, 0]})),
                "create_sketch" => sketch(&name, [x, y], [a, b]),
                "edit_sketch" => json!({"target": "layout", "dimensions": [{"name": "width", "value": a}]}),
                "hole" => json!({"target": target, "at": [[x, y, 10]], "diameter": a / 2.0}),
                "boolean_operation" => json!({
                    "target": target, "tool": other, "operation": operation.unwrap_or("union"), "keep_tool": flag,
                }),
                "move_entity" => json!({"target": target, "vector": [x - 6.0, y / 3.0, 0]}),
                "rotate_entity" => json!({"target": target, "axis_origin": at, "axis": axis, "degrees": degrees}),
                "scale_entity" => json!({"target": target, "factors": [a / 4.0, b / 4.0, c / 4.0]}),
                "mirror_entity" => json!({"target": target, "plane_point": at, "plane_normal": axis}),
                "transform_entity" => {
                    json!({"target": target, "matrix": [0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, x, y, z, 1]})
                }
                "copy_entity" | "delete_entity" | "to_faces" => json!({"target": target}),
                "linear_array" => json!({"target": target, "count": other, "vector": size}),
                "radial_array" => {
                    json!({"target": target, "count": other, "axis_origin": at, "axis": axis, "degrees": degrees})
                }
                "fillet" => json!({"target": target, "edges": {"near": at}, "radius": a / 4.0}),
                "chamfer" => json!({"target": target, "edges": {"at_max": "z"}, "distance": a / 4.0}),
                "shell" => json!({"target": target, "thickness": a / 4.0, "open_faces": {"at_max": "z"}}),
                "draft" => json!({"target": target, "faces": {"near": at}, "degrees": a}),
                "offset_faces" => json!({"target": target, "faces": {"near": at}, "distance": a - 4.75}),
                "delete_faces" => json!({"target": "washer", "faces": {"convex": false}}),
                "rib" => json!({
                    "target": "corner", "plane": {"origin": [0, 0, -15]}, "from": [a + 3.0, 2], "to": [2, b + 3.0], "thickness": 1,
                }),
                "split" => json!({"target": target, "plane": {"origin": at, "normal": axis}, "keep": "both"}),
                "mirror_join" => json!({"target": target, "plane": {"origin": at, "normal": axis}}),
                "group_entities" | "create_component" => json!({"targets": [target], "name": name}),
                "ungroup" => json!({"target": "bracket"}),
                "place_instance" => json!({"definition": "washers", "origin": at}),
                "make_unique" => json!({"target": "spare"}),
                "remove_tag" | "remove_material" | "remove_scene" => json!({"name": "unused"}),
                "place_asset" => json!({"key": "tetrahedron", "origin": at}),
                "extrude_face" | "push_pull" => json!({"target": "sheet", "distance": a}),
                "sweep_face" => json!({"target": "sheet", "path": ["rail"]}),
                "delete_topology" | "reverse_face" => json!({"target": "sheet"}),
                "to_solid" => json!({"target": "wedge"}),
                "set_properties" => json!({"target": target, "tag": name, "hidden": flag, "locked": other == 1}),
                "import_file" => json!({"file": "tetrahedron.obj", "name": name}),
                "set_rule" => json!({"name": "room", "kind": "envelope", "min": [-a, -b, -c - 16.0], "max": [40, 40, 40]}),
                "remove_rule" => json!({"name": "room"}),
                "set_parameter" => json!({"name": "girth", "value": a}),
                "remove_parameter" => json!({"name": "unused"}),
                "edit_step" => json!({"step": target, "params": {"origin": at}, "suppressed": flag && other == 1}),
                "replace_part" => json!({"target": target, "with": other}),
                "restore" => json!({"to": other}),
                // An action without figures of its own here still takes part, as its example ends.
                _ => return (actions::find(action).unwrap().example)().as_array().unwrap().last().unwrap().clone(),
            };
            json!({"action": action, "params": params})
        },
    )
}

fn sketch(name: &str, [x, y]: [f64; 2], [a, b]: [f64; 2]) -> Value {
    json!({
        "name": name,
        "curves": [{"name": "rim", "rectangle": {"min": [x, y], "max": [x + a, y + b]}}],
        "constraints": [{"type": "distance", "of": ["rim.top"], "value": b, "name": "width"}],
    })
}

fn transactions() -> impl Strategy<Value = Vec<Vec<Value>>> {
    vec(vec(step(), 1..4), 1..6)
}

/// A document of three solids that overlap, and one of each other thing that an action needs.
struct Bench {
    client: Client,
    folder: TempDir,
}

impl Bench {
    fn new() -> Self {
        let bench = Self::open(TempDir::new().unwrap());
        std::fs::write(bench.folder.path().join("tetrahedron.obj"), TETRAHEDRON_OBJ).unwrap();
        let assets = bench.folder.path().join("assets");
        let registry = json!({"tetrahedron": {"file": "part.obj", "name": "Part", "native_version": "1", "sha256": TETRAHEDRON_SHA256}});
        std::fs::create_dir(&assets).unwrap();
        std::fs::write(assets.join("part.obj"), TETRAHEDRON_OBJ).unwrap();
        std::fs::write(assets.join("assets.json"), registry.to_string()).unwrap();
        let start = bench.run(&[
            json!({"action": "set_parameter", "params": {"name": "girth", "value": 6}}),
            json!({"action": "set_parameter", "params": {"name": "unused", "value": 1}}),
            json!({"action": "create_box", "params": {"name": "plate", "dimensions": [20, 20, 10]}}),
            json!({"action": "create_box", "params": {"name": "bar", "dimensions": [25, "girth", 6], "origin": [4, 4, 4]}}),
            json!({"action": "create_cylinder", "params": {"name": "pin", "radius": 5, "height": 10, "origin": [6, 6, 0]}}),
            json!({"action": "create_face", "params": {"points": [[0, 0, 20], [9, 0, 20], [0, 9, 20]]}, "as": "sheet"}),
            json!({"action": "set_properties", "params": {"target": "$sheet", "name": "sheet"}}),
            json!({"action": "create_edge", "params": {"start": [-2, 0, 20], "end": [-2, 0, 25]}, "as": "rail"}),
            json!({"action": "set_properties", "params": {"target": "$rail", "name": "rail"}}),
            json!({"action": "create_face", "params": {"points": [[0, 0, 30], [9, 0, 30], [0, 9, 30]]}, "as": "end"}),
            json!({"action": "extrude_face", "params": {"target": "$end", "distance": 2, "name": "wedge"}}),
            json!({"action": "create_cylinder", "params": {"name": "washer", "radius": 5, "height": 2, "origin": [30, 30, 0]}}),
            json!({"action": "hole", "params": {"target": "washer", "at": [[30, 30, 2]], "diameter": 4}}),
            json!({"action": "create_component", "params": {"targets": ["washer"], "name": "washers"}}),
            json!({"action": "place_instance", "params": {"definition": "washers", "origin": [0, 0, 5], "name": "spare"}}),
            json!({"action": "create_box", "params": {"name": "corner", "dimensions": [14, 2, 6], "origin": [0, 0, -18]}}),
            json!({"action": "create_box", "params": {"target": "corner", "operation": "union", "dimensions": [2, 14, 6], "origin": [0, 0, -18]}}),
            json!({"action": "group_entities", "params": {"targets": ["corner"], "name": "bracket"}}),
            json!({"action": "create_sketch", "params": sketch("layout", [0.0; 2], [4.0; 2])}),
            json!({"action": "set_tag", "params": {"name": "unused"}}),
            json!({"action": "set_material", "params": {"name": "unused", "color": [9, 9, 9]}}),
            json!({"action": "create_scene", "params": {"name": "unused"}}),
            json!({"action": "set_rule", "params": {"name": "room", "kind": "envelope", "min": [-99, -99, -99], "max": [99, 99, 99]}}),
        ]);
        assert!(start.committed, "{:?}", start.error);
        bench
    }

    fn open(folder: TempDir) -> Self {
        let hook = Some(Disk::default().hook());
        Self { client: Client::open(folder.path(), Box::new(Builtin::default()), |it| it.store_hook = hook), folder }
    }

    fn reopen(self) -> Self {
        drop(self.client);
        Self::open(self.folder)
    }

    fn run(&self, steps: &[Value]) -> Receipt {
        let receipt = self.client.execute(json!({"steps": steps}));
        assert_ne!(receipt.error.as_ref().map(|error| error.kind), Some(ErrorKind::InternalError), "{receipt:?}");
        receipt
    }

    /// The revision and the model's fingerprint, once a full rescan has agreed with them.
    fn verified(&self) -> (String, Value) {
        let reply = self.client.verify();
        assert_eq!(reply.result["matches"], true, "{reply:?}");
        (reply.context.revision, reply.result["rescanned_fingerprint"].clone())
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_failing_transaction_leaves_the_fingerprint_and_the_revision(all in transactions(), spoil in any::<[bool; 5]>()) {
        let bench = Bench::new();
        for (mut steps, spoil) in all.into_iter().zip(spoil) {
            if spoil {
                steps.push(json!({"action": "create_box", "params": {"name": "last", "dimensions": [1, 2, 3]}, "expect": {"volume": 7}}));
            }
            let (before, receipt) = (bench.verified(), bench.run(&steps));
            prop_assert!(!(spoil && receipt.committed));
            if !receipt.committed {
                prop_assert!(receipt.rollback.is_none_or(|rollback| rollback.verified && !rollback.rebuilt));
                prop_assert_eq!(bench.verified(), before);
            }
        }
    }

    #[test]
    fn the_incremental_fingerprint_equals_a_full_rescan_also_after_reopening(all in transactions()) {
        let bench = Bench::new();
        for steps in &all {
            let model = bench.run(steps).model;
            prop_assert_eq!(bench.verified().1, json!(model.after.unwrap_or(model.before).model_fingerprint));
        }
        let (before, bench) = (bench.verified(), bench.reopen());
        prop_assert_eq!(bench.verified(), before);
        prop_assert_eq!(Document::audit(bench.client.engine.document().path()).unwrap().faults, [""; 0]);
    }

    #[test]
    fn a_dry_run_predicts_the_commit(all in transactions()) {
        let bench = Bench::new();
        for steps in &all {
            let dry = bench.client.execute(json!({"steps": steps, "dry_run": true}));
            let real = bench.run(steps);
            prop_assert!(!dry.committed && dry.context == real.context_before);
            prop_assert_eq!((dry.error, dry.affected, dry.model.after), (real.error, real.affected, real.model.after));
            // The two receipts may have room for different numbers of states.
            prop_assert!(dry.entity_states.iter().zip(&real.entity_states).all(|(dry, real)| dry == real));
        }
    }

    #[test]
    fn a_restore_gives_the_earlier_fingerprint_under_a_new_revision(all in transactions()) {
        let bench = Bench::new();
        let mut past = vec![bench.verified()];
        for steps in &all {
            bench.run(steps);
            past.push(bench.verified());
        }
        let bench = bench.reopen();
        for (revision, fingerprint) in &past {
            let receipt = bench.run(&[json!({"action": "restore", "params": {"to": revision}})]);
            prop_assert_eq!(receipt.error, None);
            let (now, restored) = bench.verified();
            prop_assert_eq!(&restored, fingerprint);
            prop_assert!(past.iter().all(|(earlier, _)| *earlier != now));
        }
    }
}

#[test]
fn every_action_that_the_properties_draw_can_commit() {
    let (mut runner, steps) = (TestRunner::deterministic(), step());
    let mut untried: Vec<&str> =
        actions::all().iter().filter(|action| !action.runs_code).map(|action| action.name).collect();
    // One needs an edge that only a host can make, and the other an empty document.
    untried.retain(|name| !["erase_degenerate", "replay"].contains(name));
    let bench = Bench::new();
    for _ in 0..6000 {
        let step = steps.new_tree(&mut runner).unwrap().current();
        if untried.iter().any(|name| step["action"] == *name)
            && bench.client.execute(json!({"steps": [step], "dry_run": true})).error.is_none()
        {
            untried.retain(|name| step["action"] != *name);
        }
    }
    assert_eq!(untried, [""; 0], "give these actions figures in `step`");
}
