//! Random edits of groups and components, against a flat list of boxes that knows nothing of nesting.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};
use semloop_builtin::Builtin;
use semloop_conformance::simulation::Client;
use semloop_contracts::{Body, Bounds, EntityId, ErrorKind, Unit};
use semloop_engine::{
    model::{Entity, Model, Occurrence},
    store::Document,
};
use serde_json::{Value, json};

/// The placement in the world of a unit cube, for each box.
type Flat = Vec<DAffine3>;

fn bounds(cube: &DAffine3) -> Bounds {
    Bounds { min: DVec3::ZERO, max: DVec3::ONE }.placed(cube)
}

fn new_cube(name: &str, within: Option<EntityId>) -> Value {
    json!({"action": "create_box", "params": {"name": name, "dimensions": [1, 1, 1]}, "within": within})
}

/// The cubes in an entity, in its parent's frame, from the entities' own facts.
fn cubes_of(model: &Model, entity: &Entity) -> Flat {
    let Some(holder) = model.holder(entity) else { return vec![entity.placement] };
    model.children(holder).flat_map(|member| cubes_of(model, member)).map(|cube| entity.placement * cube).collect()
}

/// The frames in the world of a group's or definition's members.
fn frames_of(model: &Model, context: Option<EntityId>) -> Flat {
    let Some(context) = context else { return vec![DAffine3::IDENTITY] };
    let users = model.iter().filter(|it| it.body != Body::Definition && model.holder(it) == Some(context));
    users.flat_map(|user| frames_of(model, user.parent).into_iter().map(|frame| frame * user.placement)).collect()
}

/// A step, and the cubes that it takes from and adds to the context of `entity`.
fn edit(model: &Model, entity: &Arc<Entity>, other: &Arc<Entity>, kind: u8, shift: DVec3) -> (Value, Flat, Flat) {
    let (target, own, moved) = (entity.id, cubes_of(model, entity), DAffine3::from_translation(shift));
    let under = |change: DAffine3| own.iter().map(|cube| change * *cube).collect::<Flat>();
    let siblings =
        if other.parent == entity.parent && other.id != target { vec![target, other.id] } else { vec![target] };
    let (action, params, taken, added) = match kind {
        0 => ("move_entity", json!({"target": target, "vector": shift}), own.clone(), under(moved)),
        1 => {
            let params = json!({"target": target, "axis_origin": [0, 0, 0], "axis": [1, 2, 2], "degrees": 40});
            let turn = DAffine3::from_axis_angle(DVec3::new(1.0, 2.0, 2.0) / 3.0, 40f64.to_radians());
            ("rotate_entity", params, own.clone(), under(turn))
        }
        2 => {
            let params = json!({"target": target, "factors": [1.5, 1, 0.75], "origin": [0, 0, 0]});
            ("scale_entity", params, own.clone(), under(DAffine3::from_scale(DVec3::new(1.5, 1.0, 0.75))))
        }
        3 => {
            let params = json!({"target": target, "plane_point": [0, 0, 0], "plane_normal": [0, 1, 0]});
            ("mirror_entity", params, own.clone(), under(DAffine3::from_scale(DVec3::new(1.0, -1.0, 1.0))))
        }
        4..7 => ("copy_entity", json!({"target": target, "vector": shift}), Vec::new(), under(moved)),
        7 => ("delete_entity", json!({"target": target}), own.clone(), Vec::new()),
        8 | 9 => ("group_entities", json!({"targets": siblings}), Vec::new(), Vec::new()),
        10 => ("create_component", json!({"targets": siblings}), Vec::new(), Vec::new()),
        11 | 12 => {
            let params = json!({"targets": [target], "convert": entity.body == Body::Group});
            ("create_component", params, Vec::new(), Vec::new())
        }
        _ if entity.body == Body::Group => ("ungroup", json!({"target": target}), Vec::new(), Vec::new()),
        _ if entity.shape().is_none() => ("make_unique", json!({"target": target}), Vec::new(), Vec::new()),
        _ => {
            let name = format!("cube {}", model.fingerprint());
            return (new_cube(&name, entity.parent), Vec::new(), vec![DAffine3::IDENTITY]);
        }
    };
    (json!({"action": action, "params": params}), taken, added)
}

fn assert_shows(client: &Client, flat: &Flat) {
    let (model, document) = (&client.state().model, client.engine.document());
    let measure = |at: &Occurrence| at.measures(&mut |entity| document.shape_of(entity)).unwrap().unwrap();
    let mut shown: Vec<_> = model.scene().unwrap().iter().map(measure).collect();
    for cube in flat {
        let (Bounds { min, max }, volume) = (bounds(cube), cube.matrix3.determinant().abs());
        let found = shown.iter().position(|it| {
            it.bounds.min.abs_diff_eq(min, 1e-6)
                && it.bounds.max.abs_diff_eq(max, 1e-6)
                && (it.volume.unwrap() / volume - 1.0).abs() < 1e-6
        });
        shown.swap_remove(found.unwrap_or_else(|| panic!("no occurrence spans {min} to {max}")));
    }
    assert!(shown.is_empty(), "{} occurrences too many", shown.len());

    let fresh = Document::open(document.path()).unwrap().state().unwrap();
    for entity in model.iter() {
        let state = |model: &Model| model.state(entity, Unit::Mm, &mut |it| document.shape_of(it)).unwrap();
        let (cached, cubes) = (state(model), cubes_of(model, entity));
        assert_eq!(cached, state(&fresh.model), "{entity}");
        let volume: f64 = cubes.iter().map(|cube| cube.matrix3.determinant().abs()).sum();
        assert!((cached.volume.unwrap_or(0.0) - volume).abs() <= 1e-6 * volume, "{entity}");
        let whole = cubes.iter().map(bounds).reduce(Bounds::union);
        assert_eq!(cached.bounds.is_some(), whole.is_some());
        if let Some((given, whole)) = cached.bounds.zip(whole) {
            assert!(whole.min.abs_diff_eq(given.min.into(), 1e-5) && whole.max.abs_diff_eq(given.max.into(), 1e-5));
        }
    }
}

/// The limits of the two rules, in mm³ and mm.
const MOST_VOLUME: f64 = 14.3;
const REACH: f64 = 14.3;

fn config() -> Config {
    Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn nesting_agrees_with_a_flat_model(edits in vec((0..16u8, any::<[usize; 2]>(), [-6..7, -6..7, -6..7]), 40)) {
        let folder = tempfile::tempdir().unwrap();
        let client = Client::open(folder.path(), Box::new(Builtin::default()), |_| {});
        let [a, b, c] = ["a", "b", "c"].map(|name| new_cube(name, None));
        let rules = [
            json!({"name": "light", "kind": "mass", "max": MOST_VOLUME * 1e-6, "density": 1000}),
            json!({"name": "near", "kind": "envelope", "min": ([-REACH; 3]), "max": ([REACH; 3])}),
        ];
        let rules = rules.map(|rule| json!({"action": "set_rule", "params": rule}));
        assert!(client.execute(json!({"steps": [a, b, c, rules[0], rules[1]]})).committed);
        let mut flat = vec![DAffine3::IDENTITY; 3];
        for (kind, picks, shift) in edits {
            let model = &client.state().model;
            let movable: Vec<_> = model.iter().filter(|entity| entity.body != Body::Definition).collect();
            if movable.is_empty() {
                break;
            }
            let [entity, other] = picks.map(|pick| movable[pick % movable.len()]);
            let (step, taken, added) = edit(model, entity, other, kind, shift.map(f64::from).into());
            let mut next = flat.clone();
            for frame in frames_of(model, entity.parent) {
                for cube in &taken {
                    next.swap_remove(next.iter().position(|it| it.abs_diff_eq(frame * *cube, 1e-6)).unwrap());
                }
                next.extend(added.iter().map(|cube| frame * *cube));
            }
            let keeps_rules = next.iter().map(|cube| cube.matrix3.determinant().abs()).sum::<f64>() <= MOST_VOLUME
                && next.iter().all(|cube| bounds(cube).reach() <= REACH);
            let error = client.execute(json!({"steps": [step]})).error;
            let expected = (!keeps_rules).then_some(ErrorKind::RuleViolated);
            assert_eq!(error.as_ref().map(|it| it.kind), expected, "{step}: {error:?}");
            if keeps_rules {
                flat = next;
            }
            assert_shows(&client, &flat);
        }
    }
}
