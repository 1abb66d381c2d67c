//! Transactions, loading and determinism.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use glam::{DAffine3, DVec3};
use semloop_contracts::{BooleanOp::*, *};

use crate::support::*;

#[derive(Default)]
struct Document {
    shapes: HashMap<ShapeKey, Vec<u8>>,
    fetches: AtomicUsize,
}

impl ShapeSource for Document {
    fn shape(&self, key: ShapeKey) -> Result<Arc<Shape>> {
        self.fetches.fetch_add(1, Ordering::Relaxed);
        Shape::from_bytes(key, &self.shapes[&key]).map(Arc::new)
    }
}

/// Another provider that holds the same entities, from their stored bytes.
fn reopened(bench: &mut Bench) -> (Bench, Arc<Document>) {
    let entities = bench.host.scan().unwrap();
    let shapes = (entities.iter())
        .filter_map(|facts| Some((facts.shape()?.key, bench.host.shape(facts.id).unwrap().to_bytes())))
        .collect();
    let (mut other, document) = (Bench::new(), Arc::new(Document { shapes, ..Document::default() }));
    other.host.load(&mut entities.iter(), document.clone()).unwrap();
    other.host.begin("test").unwrap();
    (other, document)
}

fn drilled(bench: &mut Bench) -> EntityId {
    let id = bench.create(cuboid([0.0; 3], [30.0, 20.0, 10.0]));
    bench.cut(id, cylinder([10.0, 10.0, 0.0], DVec3::Z, 3.0, 10.0));
    id
}

#[test]
fn abort_restores_and_reports_everything() {
    let mut bench = Bench::new();
    let (first, second) = (drilled(&mut bench), bench.create(cuboid([0.0; 3], [1.0; 3])));
    bench.host.commit().unwrap();
    let before = bench.host.changes().unwrap().present;
    let shape = bench.host.shape(first).unwrap();

    bench.host.begin("test").unwrap();
    bench.combine_with(first, Difference, second).unwrap();
    bench.place(first, Dice(1).pose(10.0));
    bench.apply(HostOp::Delete { id: second }).unwrap();
    let copy = bench.copy(first, HOME);
    assert_eq!(bench.host.changes().unwrap().absent, [second]);
    bench.host.abort().unwrap();

    assert_eq!(bench.host.changes().unwrap(), Changes { present: before.clone(), absent: vec![copy] });
    assert_eq!(bench.host.changes().unwrap(), Changes::default());
    assert_eq!(bench.host.scan().unwrap(), before);
    assert!(Arc::ptr_eq(&bench.host.shape(first).unwrap(), &shape));
}

#[test]
fn measures_do_not_depend_on_the_way_there() {
    let (mut bench, mut dice) = (Bench::new(), Dice(2));
    let id = drilled(&mut bench);
    let at_home = bench.facts(id);
    for scale in [DVec3::ONE, DVec3::splat(2.5), DVec3::new(-1.0, 2.0, 0.3)] {
        let placement = dice.pose(100.0) * DAffine3::from_scale(scale);
        bench.place(id, placement);
        let moved = DAffine3::from_translation(dice.offset(100.0)) * placement;
        let copy = bench.copy(id, moved);
        assert!(Arc::ptr_eq(&bench.host.shape(id).unwrap(), &bench.host.shape(copy).unwrap()));
        let (tight, found) = (bench.mesh(copy).bounds().unwrap(), bench.measures(copy).bounds);
        assert!(found.min.abs_diff_eq(tight.min, 1e-12) && found.max.abs_diff_eq(tight.max, 1e-12));
        let (mut other, _) = reopened(&mut bench);
        other.place(id, moved);
        assert_eq!(other.placed(id), bench.placed(copy));
    }
    bench.place(id, HOME);
    assert_eq!(bench.facts(id), at_home);
    assert_eq!(bench.host.scan().unwrap(), bench.host.changes().unwrap().present);
}

#[test]
fn the_same_steps_give_the_same_bytes_after_loading() {
    for seed in 0..samples().div_ceil(4) {
        let (mut bench, mut dice) = (Bench::new(), Dice(seed));
        let id = drilled(&mut bench);
        for operation in [Union, Difference, Union, Difference] {
            let (mut other, _) = reopened(&mut bench);
            let tools: Vec<Solid> = [cuboid([0.0; 3], [9.0; 3]), cylinder([0.0; 3], DVec3::Z, 4.0, 9.0)]
                .map(|tool| posed(&tool, &dice.pose(3.0)))
                .into();
            bench.combine(id, operation, tools.clone()).unwrap();
            other.combine(id, operation, tools).unwrap();
            assert_eq!(bench.facts(id), other.facts(id));
            assert_eq!(bench.placed(id).key, ShapeKey::of(&other.host.shape(id).unwrap().to_bytes()));
        }
    }
}

#[test]
fn shapes_are_fetched_once_and_only_for_geometry() {
    let mut bench = Bench::new();
    let id = drilled(&mut bench);
    let copy = bench.copy(id, HOME);
    let facts = bench.facts(id);
    let (mut other, document) = reopened(&mut bench);
    other
        .apply(HostOp::SetProperties { id, properties: Properties { hidden: true, ..Properties::default() } })
        .unwrap();
    other.apply(HostOp::Delete { id }).unwrap();
    other.apply(HostOp::Restore { facts: Box::new(facts.clone()) }).unwrap();
    assert_eq!(other.host.changes().unwrap().present, [facts]);
    assert_eq!(document.fetches.load(Ordering::Relaxed), 0);
    other.place(copy, Dice(1).pose(5.0));
    other.host.scan().unwrap();
    assert_eq!(document.fetches.load(Ordering::Relaxed), 1);
}

#[test]
fn a_scan_does_not_believe_what_it_was_told() {
    let mut bench = Bench::new();
    let id = drilled(&mut bench);
    let truth = bench.facts(id);
    let mut lie = bench.placed(id);
    lie.measures.area += 1.0;
    bench.apply(HostOp::Restore { facts: Box::new(EntityFacts { body: Body::Shape(lie), ..truth.clone() }) }).unwrap();
    assert_ne!(bench.facts(id), truth);
    assert_eq!(bench.host.scan().unwrap(), [truth]);
}

#[test]
fn groups_are_held_and_misuse_is_refused_by_name() {
    let mut bench = Bench::new();
    let (solid, id) = (drilled(&mut bench), bench.new_id());
    let group = EntityFacts {
        id,
        parent: None,
        placement: HOME,
        properties: Properties::default(),
        body: Body::Group,
        native: None,
    };
    bench.apply(HostOp::Restore { facts: Box::new(group) }).unwrap();
    let copy = bench.copy(id, Dice(1).pose(5.0));
    assert_eq!(bench.facts(copy).body, Body::Group);
    for (operation, kind) in [
        (HostOp::CombineWith { target: solid, operation: Union, tool: id }, ErrorKind::UnsupportedObjectType),
        (HostOp::Delete { id: EntityId(99) }, ErrorKind::ObjectNotFound),
        (HostOp::Copy { source: solid, id, placement: HOME }, ErrorKind::AlreadyExists),
        (HostOp::Place { id: solid, placement: DAffine3::ZERO }, ErrorKind::NonInvertibleTransform),
    ] {
        assert_eq!(bench.apply(operation).unwrap_err().kind, kind);
    }
}

#[test]
fn a_stop_cancels() {
    let mut bench = Bench::new();
    let target = drilled(&mut bench);
    let stop = Stop::default();
    stop.request();
    let cut = HostOp::Combine { target, operation: Difference, tools: vec![cuboid([0.0; 3], [1.0; 3])] };
    assert_eq!(bench.host.apply(&[cut], &stop).unwrap_err().kind, ErrorKind::Cancelled);
}
