//! Loose faces and edges under random edits, and the faults that only a host can make. Each case has its own seed.

use std::collections::HashSet;

use fastrand::Rng;
use glam::{DAffine3, DVec3};
use semloop_builtin::Builtin;
use semloop_conformance::{
    faulty::{Host, Traits},
    simulation::{Client, Disk},
};
use semloop_contracts::{Body, EntityFacts, EntityId, ErrorKind, HostOp, LooseFace, Properties, Receipt};
use semloop_engine::{
    calls::Query,
    model::{Model, Tally},
};
use serde_json::{Value, json};
use tempfile::TempDir;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("PROPTEST_CASES").map_or(12, |cases| cases.parse().unwrap())
}

struct Bench {
    client: Client,
    _folder: TempDir,
}

impl Bench {
    fn new() -> Self {
        let (folder, hook) = (TempDir::new().unwrap(), Some(Disk::default().hook()));
        let client = Client::open(folder.path(), Box::new(Builtin::default()), |it| it.store_hook = hook);
        Self { client, _folder: folder }
    }

    fn model(&self) -> Model {
        self.client.state().model.clone()
    }

    /// Runs a step, which must commit or be refused by name, and leave the faces and edges well joined.
    fn step(&self, action: &str, params: Value) -> Receipt {
        use ErrorKind::*;
        let step = json!({"action": action, "params": params});
        let (receipt, model) = (self.client.execute(json!({"steps": [step]})), self.model());
        let kind = receipt.error.as_ref().map(|error| error.kind);
        let is_named = matches!(kind, None | Some(UnsupportedGeometryAction | InvalidGeometry));
        assert!(is_named, "{step}: {:?}", receipt.error);
        let mut lines = HashSet::new();
        for entity in model.iter() {
            assert!(model.edges_follow_loops(entity), "{entity} after {step}");
            if let Body::Edge(ends) = entity.body {
                let [from, to] = ends.map(|end| (end + 0.0).to_array().map(f64::to_bits));
                assert!(from != to && lines.insert((from.min(to), from.max(to))), "{entity} after {step}");
            }
        }
        receipt
    }

    fn push(&self, face: EntityId, distance: i32) -> bool {
        self.step("push_pull", json!({"target": face, "distance": distance})).committed
    }

    fn draw(&self, points: impl serde::Serialize) -> Option<EntityId> {
        let before = self.faces();
        self.step("create_face", json!({"points": points}));
        self.faces().into_iter().map(|(id, _)| id).find(|id| before.iter().all(|(old, _)| old != id))
    }

    fn faces(&self) -> Vec<(EntityId, LooseFace)> {
        let face =
            |facts: &EntityFacts| if let Body::Face(it) = &facts.body { Some((facts.id, it.clone())) } else { None };
        self.model().iter().filter_map(|entity| face(entity)).collect()
    }

    /// By the divergence theorem, so every face must also point outward.
    fn assert_volume(&self, expected: f64, seed: u64) {
        let found: f64 = self.faces().iter().map(|(_, it)| it.loops[0][0].dot(it.normal()) * it.area() / 3.0).sum();
        assert!((found - expected).abs() < 1e-6, "seed {seed}: the volume is {found}, not {expected}");
    }
}

fn rectangle([x, y]: [i32; 2], [width, depth]: [i32; 2], z: i32) -> [[i32; 3]; 4] {
    [[x, y, z], [x + width, y, z], [x + width, y + depth, z], [x, y + depth, z]]
}

/// A face drawn in the top of a slab. At height 0 it has become a through hole.
struct Window {
    face: EntityId,
    area: i32,
    height: i32,
}

#[test]
fn a_slab_with_bosses_pockets_and_holes_follows_its_heights() {
    let mut holes = 0;
    for seed in seeds() {
        let (bench, mut dice, mut top) = (Bench::new(), Rng::with_seed(seed), 4);
        let lid = bench.draw(rectangle([0, 0], [40, 10], 0)).unwrap();
        assert!(bench.push(lid, top));
        let mut windows: Vec<Window> = Vec::new();
        for _ in 0..30 {
            let (distance, chosen) = (dice.choice([-4, -3, -2, -1, 1, 2]).unwrap(), dice.usize(..6));
            let stays_on_its_side = |old: i32, new: i32| old == 0 || old.signum() == new.signum();
            if chosen == 5 {
                let new = top + distance;
                let fits = new > 0 && windows.iter().all(|it| stays_on_its_side(it.height - top, it.height - new));
                assert_eq!(bench.push(lid, distance), fits, "seed {seed}");
                top = if fits { new } else { top };
            } else if chosen == 4 {
                let (face, gone) =
                    dice.choice(bench.faces()).filter(|(id, it)| *id != lid && it.loops.len() == 1).unzip();
                if let Some(face) = face.filter(|face| windows.iter().all(|it| it.face != *face)) {
                    assert!(bench.step("delete_topology", json!({"target": face})).committed);
                    assert!(!Tally::of(bench.model().iter()).is_closed);
                    assert!(bench.draw(&gone.unwrap().loops[0]).is_some(), "seed {seed}");
                }
            } else if chosen >= windows.len() {
                let size = [dice.i32(1..8), dice.i32(1..8)];
                let face = bench.draw(rectangle([10 * windows.len() as i32 + 1, 1], size, top)).unwrap();
                windows.push(Window { face, area: size[0] * size[1], height: top });
            } else if let Window { face, height: height @ 1.., .. } = &mut windows[chosen] {
                let new = *height + distance;
                let fits = new >= 0 && stays_on_its_side(*height - top, new - top);
                assert_eq!(bench.push(*face, distance), fits, "seed {seed}");
                *height = if fits { new } else { *height };
            }
            let relief: i32 = windows.iter().map(|it| it.area * (it.height - top)).sum();
            bench.assert_volume(f64::from(400 * top + relief), seed);
            assert!(Tally::of(bench.model().iter()).is_closed, "seed {seed}");
        }
        holes += windows.iter().filter(|it| it.height == 0).count();
    }
    assert!(holes > 0);
}

#[test]
fn any_face_of_a_union_of_boxes_adds_its_area_times_the_distance() {
    let mut pushes = 0;
    for seed in seeds() {
        let (bench, mut dice, mut cubes) = (Bench::new(), Rng::with_seed(seed), HashSet::new());
        for name in ["a", "b", "c"] {
            // Each box holds the cube from 2 to 3, so the union is one piece.
            let (low, high) = ([(); 3].map(|()| dice.i32(0..3)), [(); 3].map(|()| dice.i32(3..6)));
            let (span, known) = (|axis: usize| low[axis]..high[axis], cubes.len());
            cubes.extend(span(0).flat_map(|x| span(1).flat_map(move |y| span(2).map(move |z| [x, y, z]))));
            let mut params = json!({"origin": low, "dimensions": ([0, 1, 2].map(|axis| high[axis] - low[axis]))});
            match name {
                "a" => params["name"] = json!(name),
                _ if cubes.len() == known => continue,
                _ => (params["target"], params["operation"]) = (json!("a"), json!("union")),
            }
            assert!(bench.step("create_box", params).committed);
        }
        assert!(bench.step("to_faces", json!({"target": "a"})).committed);
        let mut volume = cubes.len() as f64;
        for _ in 0..20 {
            let ((id, face), distance) = (dice.choice(bench.faces()).unwrap(), dice.choice([-2, -1, 1, 3]).unwrap());
            if bench.push(id, distance) {
                volume += face.area() * f64::from(distance);
                pushes += 1;
            }
            bench.assert_volume(volume, seed);
        }
        let solid = bench.step("to_solid", json!({"target": "a"}));
        assert!((solid.entity_states[0].volume.unwrap() - volume).abs() < 1e-6, "seed {seed}");
    }
    assert!(pushes > 5 * seeds().end);
}

#[test]
fn random_draws_pushes_and_deletes_never_leave_edges_that_cross() {
    for seed in seeds() {
        let (bench, mut dice) = (Bench::new(), Rng::with_seed(seed));
        for _ in 0..50 {
            let ids: Vec<EntityId> = bench.model().iter().map(|entity| entity.id).collect();
            match (dice.u8(..5), dice.choice(bench.faces()), dice.choice(ids)) {
                (0, _, Some(id)) => assert!(bench.step("delete_topology", json!({"target": id})).committed),
                (1 | 2, Some((face, _)), _) => _ = bench.push(face, dice.choice([-2, -1, 1, 2]).unwrap()),
                _ => {
                    let mut points = rectangle([dice.i32(0..4), dice.i32(0..4)], [dice.i32(1..4); 2], dice.i32(0..4));
                    let turns = dice.usize(..3);
                    points.iter_mut().for_each(|point| point.rotate_left(turns));
                    bench.draw(points);
                }
            }
            // Edges run along the lattice, so two that meet share a point of it, which must be an end of both.
            let (mut inner, mut ends) = (HashSet::new(), HashSet::new());
            for entity in bench.model().iter() {
                let Body::Edge([from, to]) = entity.body else { continue };
                let (steps, way) = (from.distance(to) as i32, (to - from).normalize().round().as_ivec3());
                ends.extend([from.as_ivec3(), to.as_ivec3()]);
                assert!((1..steps).all(|step| inner.insert(from.as_ivec3() + way * step)), "seed {seed}: {entity}");
            }
            assert!(inner.is_disjoint(&ends), "seed {seed}");
        }
        assert!(!bench.faces().is_empty());
    }
}

#[test]
fn ten_thousand_faces_share_their_edges() {
    let (bench, side) = (Bench::new(), 101);
    let points: Vec<_> = (0..side * side).map(|index| [index % side, index / side, 0]).collect();
    let corners = (0..side * (side - 1)).filter(|index| index % side != side - 1);
    let faces: Vec<_> = corners.map(|at| [at, at + 1, at + side + 1, at + side]).collect();
    let params = json!({"points": points, "faces": faces});
    let receipt = bench.client.execute(json!({"steps": [{"action": "create_faces", "params": params}]}));
    assert_eq!(receipt.error, None);
    let tally = Tally::of(bench.model().iter());
    assert_eq!((tally.faces, tally.edges, tally.area), (10_000, 2 * 100 * 101, 10_000.0));
}

#[test]
fn what_a_host_broke_is_reported_and_a_degenerate_edge_is_erased() {
    let (folder, host) = (TempDir::new().unwrap(), Host::new(Traits::LIVE));
    let client = Client::open(folder.path(), host.provider(), |_| {});
    let edge = json!({"action": "create_edge", "params": {"start": [0, 0, 0], "end": [1, 0, 0]}});
    assert!(client.execute(json!({"steps": [edge]})).committed);
    let by_hand = |id, placement, body| {
        let facts = EntityFacts {
            id: EntityId(id),
            parent: None,
            placement,
            properties: Properties::default(),
            body,
            native: None,
        };
        host.edit(HostOp::Put { facts: Box::new(facts) }).unwrap();
    };
    by_hand(2, DAffine3::IDENTITY, Body::Edge([DVec3::Z, DVec3::Z * 1.000_01]));
    by_hand(3, DAffine3::from_scale(DVec3::new(1.0, 0.0, 1.0)), Body::Group);
    let report = || client.call::<Query>(json!({"name": "integrity_report"}));
    let found = report();
    assert_eq!(found.result["degenerate_edges"]["ids"], json!([2]));
    assert_eq!(found.result["invalid_transforms"]["ids"], json!([3]));

    let erase = json!({"action": "erase_degenerate", "params": {"target": 2}});
    let receipt = client.execute(json!({"steps": [erase], "if_context": found.context}));
    assert_eq!((receipt.error, receipt.affected.deleted), (None, vec![EntityId(2)]));
    assert_eq!((report().result["issue_count"].as_u64(), host.truth().len()), (Some(1), 2));
}
