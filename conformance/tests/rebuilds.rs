//! A rebuild gives what a fresh build with the new values gives, whatever came in between. `SEMLOOP_SAMPLES` sets the
//! number of seeds, and `SEMLOOP_SEED` the first.

use std::collections::BTreeMap;

use fastrand::Rng;
use semloop_builtin::Builtin;
use semloop_conformance::simulation::{Client, Disk};
use semloop_contracts::{ErrorKind, Receipt, Unit};
use semloop_engine::{
    model::{Entity, Model},
    recipe,
    store::{self, Document},
};
use serde_json::{Value, json};
use tempfile::TempDir;

fn open(folder: &TempDir) -> Client {
    let hook = Some(Disk::default().hook());
    Client::open(folder.path(), Box::new(Builtin::default()), |settings| settings.store_hook = hook)
}

fn run(client: &Client, steps: &[Value]) -> Receipt {
    let receipt = client.execute(json!({"steps": steps}));
    let kind = receipt.error.as_ref().map(|error| error.kind);
    assert!(!matches!(kind, Some(ErrorKind::InternalError | ErrorKind::ModelOpenFailed)), "{:?}", receipt.error);
    receipt
}

fn model(client: &Client) -> Model {
    client.engine.document().last_seen().model.clone()
}

fn step(action: &str, params: Value) -> Value {
    json!({"action": action, "params": params})
}

/// A model's tree, without its ids.
fn described(model: &Model) -> Vec<String> {
    fn one(entity: &Entity, model: &Model) -> String {
        let rounded = |numbers: &[f64]| numbers.iter().map(|it| (it * 1e4 + 0.37).floor()).collect::<Vec<_>>();
        let state = entity.state(Unit::Mm);
        let figures = state.bounds.iter().flat_map(|bounds| bounds.min.into_iter().chain(bounds.max));
        let mut figures: Vec<f64> = figures.chain(state.volume).chain(entity.placement.to_cols_array()).collect();
        figures.extend(entity.loose_points().into_iter().sum::<glam::DVec3>().to_array());
        let members = model.holder(entity).map(|holder| all(model.members(Some(holder)), model));
        format!("{} {:?} {:?} {members:?}", entity.kind(), entity.properties, rounded(&figures))
    }
    fn all<'a>(entities: impl Iterator<Item = &'a std::sync::Arc<Entity>>, model: &Model) -> Vec<String> {
        let mut lines: Vec<_> = entities.map(|entity| one(entity, model)).collect();
        lines.sort();
        lines
    }
    all(model.members(None), model)
}

fn built_afresh(plan: Value) -> Result<Vec<String>, String> {
    let folder = TempDir::new().unwrap();
    let client = open(&folder);
    client.execute(plan).error.map_or_else(|| Ok(described(&model(&client))), |error| Err(error.to_string()))
}

/// What the document should be, kept apart from the engine.
#[derive(Clone)]
struct Design {
    values: BTreeMap<&'static str, f64>,
    /// Each under its number in the recipe, with whether it is suppressed.
    steps: Vec<(u32, Value, bool)>,
}

impl Design {
    fn plan(&self) -> Value {
        let kind = |name: &str| if name == "n" { "number" } else { "length" };
        let values = self.values.iter().map(|(name, value)| json!({"name": name, "value": value, "kind": kind(name)}));
        let values = values.chain([json!({"name": "d", "value": "a / 2 + b / 4"})]);
        let steps = self.steps.iter().filter(|(.., is_suppressed)| !is_suppressed).map(|(_, step, _)| step.clone());
        json!({"steps": Vec::from_iter(values.map(|params| step("set_parameter", params)).chain(steps))})
    }

    /// A rebuild passes over the steps of what is gone, and a fresh build does not.
    fn discards_something(&self) -> bool {
        self.steps.iter().any(|(_, step, _)| step["action"] == "delete_entity" || step["action"] == "replace_part")
    }
}

/// One or more steps about entities that have names of their own.
fn draw(dice: &mut Rng, model: &Model, new: &str) -> Vec<Value> {
    let names = model.iter().filter_map(|entity| entity.properties.name.clone()).filter(|name| name.starts_with('p'));
    let names: Vec<_> = names.filter(|name| model.named(name).count() == 1).collect();
    let [target, other] = [(); 2].map(|()| dice.choice(&names).cloned().unwrap_or_default());
    let sizes = [json!("a"), json!("b"), json!("c + 1"), json!("d"), json!(7), json!(5.5), json!(9)];
    let [x, y, z] = [(); 3].map(|()| dice.choice(&sizes).unwrap().clone());
    let at = [dice.i32(0..4), dice.i32(0..4), dice.i32(0..4)];
    let operation = dice.choice(["union", "difference"]);
    let block = json!({"name": new, "dimensions": [x, y, z], "origin": at});
    vec![match dice.usize(..if names.is_empty() { 1 } else { 21 }) {
        0..=2 => step("create_box", block),
        3 => json!({"action": "create_box", "params": block, "within": target}),
        4 | 5 => step(
            "create_box",
            json!({"target": target, "operation": operation, "dimensions": [x, 2, 20], "origin": at}),
        ),
        6 => step("move_entity", json!({"target": target, "vector": ["a - 6", 0, at[2]]})),
        7 => {
            step("rotate_entity", json!({"target": target, "axis_origin": [x, 0, 0], "axis": [0, 0, 1], "degrees": 90}))
        }
        8 | 9 => {
            let params = json!({"target": target, "tool": other, "operation": operation, "keep_tool": dice.bool()});
            step("boolean_operation", params)
        }
        10 => step("chamfer", json!({"target": target, "edges": {"at_max": "z"}, "distance": "c / 10"})),
        11 => step("copy_entity", json!({"target": target, "name": new})),
        12 => step("group_entities", json!({"targets": [target], "name": new})),
        13 => {
            step("create_component", json!({"targets": [target], "name": new, "definition_name": format!("of {new}")}))
        }
        14 => step("place_instance", json!({"definition": target, "name": new, "origin": [x, 30, 0]})),
        15 => step("ungroup", json!({"target": target})),
        16 => step("delete_entity", json!({"target": target})),
        17 => step("replace_part", json!({"target": target, "with": other})),
        18 => {
            let (item, count) = (format!("item of {new}"), dice.choice([json!("n"), json!(2)]));
            return vec![
                step("create_box", json!({"name": item, "dimensions": [x, 1, 1]})),
                step("group_entities", json!({"targets": [item], "name": new})),
                step("linear_array", json!({"target": item, "count": count, "vector": [0, y, 0]})),
            ];
        }
        19 => {
            let center = [dice.i32(1..1000) * 40, 0, 0];
            step("create_polygon", json!({"center": center, "normal": [0, 0, 1], "radius": x, "sides": "n + 2"}))
        }
        _ => step("set_properties", json!({"target": target, "tag": new})),
    }]
}

struct Trial {
    folder: TempDir,
    client: Client,
    design: Design,
    /// Each revision with its design.
    past: Vec<(String, Design)>,
    last_number: u32,
    rebuilds: usize,
}

impl Trial {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let values = BTreeMap::from([("a", 6.0), ("b", 8.0), ("c", 4.0), ("n", 2.0)]);
        let (client, design) = (open(&folder), Design { values, steps: Vec::new() });
        assert!(client.execute(design.plan()).committed);
        Self { folder, client, design, past: Vec::new(), last_number: 0, rebuilds: 0 }
    }

    /// Adds steps in one transaction, so that the shapes between them are not stored.
    fn extend(&mut self, dice: &mut Rng) {
        let mut steps = Vec::new();
        let scratch = TempDir::new().unwrap();
        let preview = open(&scratch);
        if !preview.execute(self.design.plan()).committed {
            return;
        }
        for _ in 0..dice.usize(1..7) {
            let drawn = draw(dice, &model(&preview), &format!("p{}", self.last_number as usize + steps.len()));
            if run(&preview, &drawn).committed {
                steps.extend(drawn);
            }
        }
        if !steps.is_empty() {
            assert_eq!(run(&self.client, &steps).error, None);
            self.design.steps.extend((self.last_number + 1..).zip(&steps).map(|(at, step)| (at, step.clone(), false)));
            self.last_number += steps.len() as u32;
        }
    }

    /// Sends a change, and holds the outcome against a fresh build of `wanted`.
    fn revise(&mut self, change: Value, wanted: Design) {
        let (before, fresh) = (model(&self.client), built_afresh(wanted.plan()));
        let receipt = run(&self.client, std::slice::from_ref(&change));
        let after = model(&self.client);
        if let Some(error) = receipt.error {
            assert!(fresh.is_err() && error.recipe_step.is_some(), "{change} was refused: {error}");
            return assert_eq!(after.fingerprint(), before.fingerprint());
        }
        match fresh {
            Ok(fresh) => assert_eq!(described(&after), fresh, "after {change} in {}", self.design.plan()),
            Err(why) => assert!(wanted.discards_something(), "{change} should be refused: {why}"),
        }
        for name in before.iter().filter_map(|entity| entity.properties.name.as_ref()).filter(|it| it.starts_with('p'))
        {
            let [old, new] = [&before, &after].map(|model| model.named(name).collect::<Vec<_>>());
            assert!(old.len() != 1 || new.len() != 1 || old == new, "{name} lost its id");
        }
        self.rebuilds += usize::from(!receipt.affected.modified.is_empty());
        self.design = wanted;
    }

    fn act(mut self, dice: &mut Rng) -> Self {
        let mut wanted = self.design.clone();
        match dice.usize(..12) {
            0..=3 => self.extend(dice),
            4..=7 => {
                let name = dice.choice(["a", "b", "c", "n"]).unwrap();
                let value = if name == "n" { f64::from(dice.u8(1..5)) } else { f64::from(dice.u8(6..20)) / 2.0 };
                wanted.values.insert(name, value);
                self.revise(step("set_parameter", json!({"name": name, "value": value})), wanted);
            }
            8 | 9 if !wanted.steps.is_empty() => {
                let at = dice.usize(..wanted.steps.len());
                let (number, written, is_suppressed) = &mut wanted.steps[at];
                let mut params = json!({"step": number});
                if written["action"] == "create_box" && dice.bool() {
                    written["params"]["dimensions"][2] = json!("b + 3");
                    params["params"] = json!({"dimensions": written["params"]["dimensions"]});
                } else {
                    *is_suppressed ^= true;
                    params["suppressed"] = json!(is_suppressed);
                }
                self.revise(step("edit_step", params), wanted);
            }
            10 if !self.past.is_empty() => {
                let (revision, design) = dice.choice(&self.past).unwrap().clone();
                assert_eq!(run(&self.client, &[step("restore", json!({"to": revision}))]).error, None);
                self.design = design;
            }
            _ => {
                let path = self.client.engine.document().path().to_owned();
                drop(self.client);
                if dice.usize(..3) == 0 {
                    store::shrink(&path, 0, "test").unwrap();
                    self.past.clear();
                }
                self.client = open(&self.folder);
            }
        }
        self.past.push((self.client.engine.document().last_seen().standing.revision_name(), self.design.clone()));
        self
    }

    /// The plan that the document writes, and a replay of it, give the same entities too.
    fn finish(self) -> usize {
        let (document, now) = (self.client.engine.document(), described(&model(&self.client)));
        assert_eq!(self.client.verify().result["matches"], true);
        assert_eq!(Document::audit(document.path()).unwrap().faults, [""; 0]);
        if let Ok(fresh) = built_afresh(self.design.plan()) {
            assert_eq!(fresh, now);
        }
        assert_eq!(built_afresh(recipe::as_plan(document).unwrap()).as_ref(), Ok(&now));
        let (path, folder) = (document.path().to_owned(), TempDir::new().unwrap());
        drop(self.client);
        std::fs::copy(path, folder.path().join("draft.semloop")).unwrap();
        let copy = open(&folder);
        assert_eq!(run(&copy, &[step("replay", json!({"file": "draft.semloop"}))]).error, None);
        assert_eq!(described(&model(&copy)), now);
        self.rebuilds
    }
}

#[test]
fn a_rebuild_gives_the_entities_of_a_fresh_build_also_after_restores_and_restarts() {
    let seeds: u64 = std::env::var("SEMLOOP_SAMPLES").map_or(12, |count| count.parse().unwrap());
    let mut rebuilds = 0;
    let first = std::env::var("SEMLOOP_SEED").map_or(0, |seed| seed.parse().unwrap());
    for seed in first..first + seeds {
        println!("seed {seed}");
        let mut dice = Rng::with_seed(seed);
        rebuilds += (0..24).fold(Trial::new(), |trial, _| trial.act(&mut dice)).finish();
    }
    println!("{rebuilds} rebuilds changed an entity");
    assert!(rebuilds as u64 > 2 * seeds);
}
