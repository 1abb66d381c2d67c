//! Face selectors on parts whose faces are known.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DAffine3, DVec3, dvec3};
use semloop_contracts::{Bounds, FacedMesh, Solid, Surface};
use semloop_geometry::{
    facet,
    select::{Axis, FaceFilter, faces, submesh, summaries},
};

const HOME: DAffine3 = DAffine3::IDENTITY;

fn shape(solid: Solid) -> FacedMesh {
    facet::solid(&solid, &HOME).unwrap()
}

fn plate() -> FacedMesh {
    shape(Solid::Box { origin: DVec3::ZERO, size: dvec3(40.0, 20.0, 10.0) })
}

/// Each has one curved face, of radius 3 where it has a radius.
fn curved() -> [FacedMesh; 4] {
    let (origin, axis) = (dvec3(1.0, 2.0, 0.0), DVec3::Z);
    [
        Solid::Cylinder { origin, axis, radius: 3.0, height: 8.0 },
        Solid::Sphere { center: origin, radius: 3.0 },
        Solid::Torus { center: origin, axis, radius: 9.0, tube_radius: 3.0 },
        Solid::Cone { origin, axis, radius: 3.0, top_radius: 1.0, height: 8.0 },
    ]
    .map(shape)
}

fn filter(set: impl FnOnce(&mut FaceFilter)) -> FaceFilter {
    let mut filter = FaceFilter::default();
    set(&mut filter);
    filter
}

fn count(shape: &FacedMesh, placement: DAffine3, set: impl FnOnce(&mut FaceFilter)) -> usize {
    faces(shape, &placement, &filter(set)).len()
}

#[track_caller]
fn assert_picks(placement: DAffine3, set: impl FnOnce(&mut FaceFilter), center: [f64; 3], area: f64) {
    let [index] = faces(&plate(), &placement, &filter(set))[..] else { panic!("not exactly one face") };
    let face = summaries(&plate(), &placement)[index];
    assert!(face.center.abs_diff_eq(center.into(), 1e-9) && (face.area - area).abs() < 1e-9, "{face:?}");
}

#[test]
fn every_key_picks_the_top_of_a_plate_and_all_keys_must_hold() {
    let top = [20.0, 10.0, 10.0];
    assert_picks(HOME, |it| it.normal = Some(DVec3::Z), top, 800.0);
    assert_picks(HOME, |it| it.at[2] = Some(10.0), top, 800.0);
    assert_picks(HOME, |it| it.at_max = Some(Axis::Z), top, 800.0);
    assert_picks(HOME, |it| it.near = Some(dvec3(1.0, 1.0, 11.0)), top, 800.0);
    assert_eq!(count(&plate(), HOME, |_| ()), 6);
    assert_eq!(count(&plate(), HOME, |it| (it.normal, it.at_min) = (Some(DVec3::Z), Some(Axis::Z))), 0);
    assert_eq!(count(&plate(), HOME, |it| it.convex = Some(true)), 0);
}

#[test]
fn keys_are_read_in_the_placed_frame() {
    assert_picks(DAffine3::from_rotation_z(FRAC_PI_2), |it| it.normal = Some(DVec3::Y), [-10.0, 40.0, 5.0], 200.0);
    let mirror = DAffine3::from_scale(dvec3(-2.0, 1.0, 1.0));
    assert_picks(mirror, |it| it.normal = Some(DVec3::NEG_X), [-80.0, 10.0, 5.0], 200.0);
    assert_picks(mirror, |it| it.at_min = Some(Axis::Y), [-40.0, 0.0, 5.0], 800.0);
    let shear = DAffine3::from_cols(DVec3::X, DVec3::Y, dvec3(0.75, 0.0, 1.0), DVec3::ZERO);
    assert_picks(shear, |it| it.normal = Some(dvec3(0.8, 0.0, -0.6)), [43.75, 10.0, 5.0], 250.0);
}

#[test]
fn rounded_figures_match_and_wrong_ones_do_not() {
    for (error, matches) in [(9e-5, 1), (2e-4, 0), (f64::INFINITY, 0), (f64::NAN, 0)] {
        assert_eq!(count(&plate(), HOME, |it| it.at[2] = Some(10.0 + error)), matches);
        assert_eq!(count(&curved()[0], HOME, |it| it.radius = Some(3.0 - error)), matches);
    }
    for (degrees, matches) in [(0.009, 1), (0.011, 0)] {
        let tilt = DAffine3::from_rotation_x(f64::to_radians(degrees));
        assert_eq!(count(&plate(), tilt, |it| it.normal = Some(DVec3::Z)), matches);
    }
}

#[test]
fn near_gives_all_that_tie_among_what_the_other_keys_leave() {
    assert_eq!(count(&plate(), HOME, |it| it.near = Some(dvec3(20.0, 10.0, 5.0))), 2);
    assert_eq!(count(&plate(), HOME, |it| it.near = Some(DVec3::splat(-1.0))), 3);
    assert_picks(HOME, |it| (it.near, it.normal) = (Some(DVec3::Z), Some(DVec3::X)), [40.0, 10.0, 5.0], 200.0);
    // The ideal wall and the base are both 3 away, though the facets are nearer.
    assert_eq!(count(&curved()[0], HOME, |it| it.near = Some(dvec3(1.0, 2.0, 3.0))), 2);
}

#[test]
fn convexity_follows_the_winding_and_survives_a_mirror() {
    for boss in curved() {
        let mut bore = boss.clone();
        bore.mesh.triangles.iter_mut().for_each(|triangle| triangle.reverse());
        for placement in [HOME, DAffine3::from_scale(dvec3(1.0, -1.0, 1.0))] {
            let counts = |shape| [true, false].map(|convex| count(shape, placement, |it| it.convex = Some(convex)));
            assert_eq!((counts(&boss), counts(&bore)), ([1, 0], [0, 1]));
        }
    }
}

#[test]
fn scaling_keeps_a_surface_only_while_it_stays_round() {
    let scaled = |x, y, z| DAffine3::from_rotation_x(0.4) * DAffine3::from_scale(dvec3(x, y, z));
    let counts = |placement, set: fn(&mut FaceFilter)| curved().map(|shape| count(&shape, placement, set));
    assert_eq!(counts(scaled(2.0, -2.0, 2.0), |it| it.radius = Some(6.0)), [1, 1, 1, 0]);
    assert_eq!(counts(scaled(2.0, 2.0, 2.0), |it| it.surface = Some("cone")), [0, 0, 0, 1]);
    assert_eq!(counts(scaled(2.0, 1.0, 1.0), |it| it.surface = Some("other")), [1; 4]);
    assert_eq!(counts(scaled(1.0, 1.0, 2.0), |it| it.radius = Some(3.0)), [1, 0, 0, 0]);
}

#[test]
fn a_summary_has_the_figures_of_its_face() {
    let summaries = summaries(&curved()[0], &DAffine3::from_translation(DVec3::X));
    let wall = summaries.iter().find(|face| matches!(face.surface, Surface::Cylinder { .. })).unwrap();
    assert!((wall.area / (2.0 * PI * 3.0 * 8.0) - 1.0).abs() < 1e-3);
    assert!(wall.center.abs_diff_eq(dvec3(2.0, 2.0, 4.0), 1e-9));
}

#[test]
fn a_submesh_holds_only_the_points_of_its_faces() {
    let top = faces(&plate(), &HOME, &filter(|it| it.at_max = Some(Axis::Z)))[0];
    let mesh = submesh(&plate(), &[top, top, 99]);
    assert_eq!((mesh.points.len(), mesh.triangles.len()), (4, 2));
    assert_eq!(mesh.bounds(), Some(Bounds { min: dvec3(0.0, 0.0, 10.0), max: dvec3(40.0, 20.0, 10.0) }));
    assert_eq!(count(&FacedMesh::default(), HOME, |it| it.near = Some(DVec3::ZERO)), 0);
}
