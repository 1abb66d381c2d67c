//! Bare triangles.

use glam::{DAffine3, DVec3};
use semloop_contracts::{BooleanOp::*, *};
use semloop_geometry::{facet, mesh};

use crate::support::*;

fn cube(origin: [f64; 3], size: f64) -> Mesh {
    facet::solid(&cuboid(origin, [size; 3]), &HOME).unwrap().mesh
}

fn void(origin: [f64; 3], size: f64) -> Mesh {
    let mut mesh = cube(origin, size);
    mesh.triangles.iter_mut().for_each(|corners| corners.reverse());
    mesh
}

fn together(parts: &[Mesh]) -> Mesh {
    let mut all = Mesh::default();
    for part in parts {
        let first = all.points.len() as u32;
        all.triangles.extend(part.triangles.iter().map(|corners| corners.map(|point| point + first)));
        all.points.extend(&part.points);
    }
    all
}

/// As a file without indices gives it.
fn welded(mesh: &Mesh) -> Mesh {
    let points = (0..mesh.triangles.len()).flat_map(|index| mesh.corners(index)).collect();
    let triangles = (0..mesh.triangles.len() as u32).map(|index| [3 * index, 3 * index + 1, 3 * index + 2]).collect();
    mesh::tidy(Mesh { points, triangles })
}

#[test]
fn an_open_mesh_can_be_moved_but_not_cut() {
    let mut bench = Bench::new();
    let mut open = cube([0.0; 3], 2.0);
    open.triangles.pop();
    let id = bench.create(imported(open.clone()));
    let copy = bench.copy(id, DAffine3::from_translation(DVec3::X));
    let PlacedShape { measures, defect, .. } = bench.placed(copy);
    assert_eq!(defect.as_deref(), Some("not closed: 3 open edges"));
    assert_eq!((measures.volume, measures.area, measures.solids, measures.bounds.min), (None, 22.0, 0, DVec3::X));
    let solid = bench.create(cuboid([0.0; 3], [1.0; 3]));
    for refusal in [
        bench.combine(id, Union, vec![cuboid([0.0; 3], [1.0; 3])]),
        bench.combine_with(solid, Union, id),
        bench.combine(solid, Union, vec![imported(open)]),
    ] {
        assert_eq!(refusal.unwrap_err().kind, ErrorKind::NonManifoldOperand);
    }
}

#[test]
fn shells_are_united_and_voids_stay() {
    let cases = [
        (vec![cube([0.0; 3], 2.0), cube([1.0; 3], 2.0)], 15.0, 42.0, 1),
        (vec![cube([0.0; 3], 2.0), cube([2.0, 0.0, 0.0], 2.0)], 16.0, 40.0, 1),
        (vec![cube([0.0; 3], 2.0), cube([2.0, 0.5, 0.5], 1.0)], 9.0, 28.0, 1),
        (vec![cube([0.0; 3], 2.0), cube([2.0, 2.0, 0.0], 2.0)], 16.0, 48.0, 2),
        (vec![cube([0.0; 3], 2.0), cube([2.0; 3], 2.0)], 16.0, 48.0, 2),
        (vec![cube([0.0; 3], 5.0), void([1.0; 3], 3.0)], 98.0, 204.0, 1),
        (vec![cube([2.0; 3], 1.0), void([1.0; 3], 3.0), cube([0.0; 3], 5.0)], 99.0, 210.0, 2),
        (vec![cube([0.0; 3], 5.0), void([1.0; 3], 1.0), cube([4.0; 3], 2.0)], 131.0, 174.0, 1),
        (vec![void([0.0; 3], 2.0), cube([5.0; 3], 1.0)], 9.0, 30.0, 2),
    ];
    for (parts, volume, area, solids) in cases {
        let mut bench = Bench::new();
        for mesh in [together(&parts), welded(&together(&parts))] {
            let id = bench.create(imported(mesh));
            bench.assert_figures(id, volume, area, solids);
        }
    }
}

#[test]
fn a_sound_mesh_keeps_its_points_and_gains_planes() {
    let mut bench = Bench::new();
    let given = mesh::placed(&together(&[cube([0.0; 3], 5.0), void([1.0; 3], 3.0)]), &Dice(1).pose(100.0));
    let id = bench.create(imported(given.clone()));
    assert_eq!(bench.placed(id).layout, given.layout());
    assert_eq!(bench.face_types(id), "12 plane");
}

#[test]
fn a_shell_that_passes_through_itself_or_is_flat_is_no_solid() {
    let mut pierced = facet::solid(&Solid::Sphere { center: DVec3::ZERO, radius: 5.0 }, &HOME).unwrap().mesh;
    pierced.points.iter_mut().filter(|point| point.z > 4.9).for_each(|point| point.z = -8.0);
    let flat = Mesh { points: vec![DVec3::ZERO, DVec3::X, DVec3::Y], triangles: vec![[0, 1, 2], [2, 1, 0]] };
    for (mesh, defect) in [(pierced, "passes through itself at ("), (flat, "encloses no volume")] {
        let mut bench = Bench::new();
        let id = bench.create(imported(mesh));
        let facts = bench.facts(id);
        assert!(
            facts.is_possible() && facts.shape().unwrap().defect.as_ref().unwrap().starts_with(defect),
            "{facts:?}"
        );
        assert_eq!(bench.host.scan().unwrap(), [facts]);
    }
}

#[test]
fn broken_lists_are_refused() {
    let (mut stray, mut infinite) = (cube([0.0; 3], 1.0), cube([0.0; 3], 1.0));
    stray.triangles[0][0] = 99;
    infinite.points[0].x = f64::NAN;
    for mesh in [Mesh::default(), stray, infinite] {
        let create = HostOp::Create {
            id: EntityId(1),
            solid: imported(mesh),
            placement: HOME,
            properties: Properties::default(),
        };
        assert_eq!(Bench::new().apply(create).unwrap_err().kind, ErrorKind::InvalidGeometry);
    }
}
