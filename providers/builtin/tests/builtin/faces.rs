//! Which face is which after a boolean.

use glam::{DAffine3, DVec3};
use semloop_contracts::{BooleanOp::*, *};

use crate::support::*;

fn facing(faces: &[Face], direction: DVec3) -> Vec<Face> {
    let faces_that_way =
        |face: &&Face| matches!(face.surface, Surface::Plane { normal, .. } if normal.dot(direction) > 0.999);
    faces.iter().filter(faces_that_way).copied().collect()
}

#[test]
fn old_faces_keep_their_ids_and_cut_faces_look_into_the_hollow() {
    let mut bench = Bench::new();
    let id = bench.create(cuboid([0.0; 3], [30.0, 20.0, 10.0]));
    let before = bench.faces(id);
    bench.cut(id, cylinder([10.0, 10.0, 4.0], DVec3::Z, 3.0, 6.0));
    let (old, new): (Vec<Face>, Vec<Face>) = bench.faces(id).into_iter().partition(|face| before.contains(face));
    assert_eq!((old.len(), new.len()), (6, 2));
    assert!(new.iter().all(|face| before.iter().all(|old| old.id < face.id)));
    assert_eq!(facing(&new, DVec3::Z).len(), 1);
    assert!(
        new.iter().any(|face| matches!(face.surface, Surface::Cylinder { radius: 3.0, .. }) && face.deviation < 0.0)
    );
}

#[test]
fn the_pieces_of_a_face_share_its_id_and_join_again() {
    let mut bench = Bench::new();
    let id = bench.create(cuboid([0.0; 3], [30.0, 20.0, 10.0]));
    let before = bench.faces(id);
    let top = facing(&before, DVec3::Z)[0];
    let groove = cuboid([10.0, 0.0, 6.0], [5.0, 20.0, 4.0]);
    bench.cut(id, groove.clone());
    assert_eq!(bench.faces(id).iter().filter(|face| **face == top).count(), 2);
    bench.add(id, groove);
    assert_eq!(bench.faces(id), before);
}

#[test]
fn a_slight_slope_is_a_face_of_its_own() {
    let mut bench = Bench::new();
    let id = bench.create(cuboid([0.0; 3], [30.0, 20.0, 10.0]));
    let profile = polygon(upright(20.0), &[[30.0, 0.0], [60.0, 0.0], [60.0, 10.002], [30.0, 10.0]]);
    bench.add(id, Solid::Extrusion { profile, distance: 20.0, taper: 0.0 });
    assert_eq!(bench.face_types(id), "7 plane");
}

#[test]
fn a_tool_in_a_stretched_frame_keeps_its_planes_only() {
    let mut bench = Bench::new();
    let id = bench.create_at(cuboid([0.0; 3], [10.0; 3]), DAffine3::from_scale(DVec3::new(3.0, 2.0, 1.0)));
    bench.combine(id, Difference, vec![cylinder([10.0, 10.0, 5.0], DVec3::Z, 4.0, 5.0)]).unwrap();
    assert_eq!(bench.face_types(id), "1 other, 7 plane");
    let quarter = std::f64::consts::PI * 4.0;
    bench.assert_figures(id, 6000.0 - quarter * 20.0, 2200.0 + quarter * 10.0, 1);
}
