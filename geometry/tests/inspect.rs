//! Bare tubes of any facet count, anywhere, rounded as an STL file would round them.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DQuat, DVec2, DVec3};
use proptest::{prelude::*, test_runner::RngSeed};
use semloop_contracts::Mesh;
use semloop_geometry::{
    inspect::{Specimen, holes, moments::Moments, slice::slice, untyped, walls},
    mesh,
};

/// An anticlockwise outline of radius and height, turned about Z.
fn lathe(outline: &[[f64; 2]], sides: u32) -> Mesh {
    let n = outline.len() as u32;
    let spoke = |side: u32| DVec2::from_angle(TAU * f64::from(side) / f64::from(sides));
    let points = (0..sides).flat_map(|side| outline.iter().map(move |[r, z]| (spoke(side) * *r).extend(*z))).collect();
    let at = |side: u32, corner: u32| side % sides * n + corner % n;
    let quad = |(s, c)| [[at(s, c), at(s + 1, c), at(s + 1, c + 1)], [at(s, c), at(s + 1, c + 1), at(s, c + 1)]];
    Mesh { points, triangles: (0..sides).flat_map(|s| (0..n).map(move |c| (s, c))).flat_map(quad).collect() }
}

fn rounded(mesh: &Mesh, placement: &DAffine3) -> Specimen {
    let mut mesh = mesh::placed(mesh, placement);
    mesh.points.iter_mut().for_each(|point| *point = point.as_vec3().as_dvec3());
    let noise = mesh.bounds().unwrap().reach() * f64::from(f32::EPSILON);
    Specimen::new(&untyped(mesh), noise, &DAffine3::IDENTITY, true).unwrap()
}

fn placements() -> impl Strategy<Value = DAffine3> {
    (prop::array::uniform3(-3.0..3.0), prop::array::uniform3(-200.0..200.0), any::<bool>()).prop_map(
        |(turn, to, flip)| {
            let scale = DVec3::new(if flip { -1.0 } else { 1.0 }, 1.0, 1.0);
            DAffine3::from_scale_rotation_translation(scale, DQuat::from_scaled_axis(turn.into()), to.into())
        },
    )
}

#[test]
fn an_octagon_is_no_hole_and_neither_is_a_ring_of_round_section() {
    let count = |mesh: &Mesh| holes::holes(&rounded(mesh, &DAffine3::IDENTITY)).len();
    let tube = [[3.0, 0.0], [8.0, 0.0], [8.0, 5.0], [3.0, 5.0]];
    assert_eq!([8, 9, 10].map(|sides| count(&lathe(&tube, sides))), [0, 0, 1]);
    // One row of its facets is parallel to the axis.
    let circle = |step| (DVec2::from_angle(TAU * (f64::from(step) + 0.5) / 48.0) * 3.0 + DVec2::X * 10.0).to_array();
    assert_eq!(count(&lathe(&Vec::from_iter((0..48).map(circle)), 48)), 0);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_countersunk_hole_is_recognised(
        sides in 12_u32..200, radius in 1.0..30.0_f64, length in 2.0..50.0_f64, degrees in 60.0..120.0_f64, at in placements(),
    ) {
        let (outer, mouth) = (radius + 5.0, radius + (degrees / 2.0).to_radians().tan());
        let outline = [[radius, 0.0], [outer, 0.0], [outer, length], [mouth, length], [radius, length - 1.0]];
        let found = holes::holes(&rounded(&lathe(&outline, sides), &at));
        prop_assert_eq!(found.len(), 1);
        let (hole, countersink) = (&found[0], found[0].countersink());
        prop_assert!(hole.through && hole.depth_error < 0.02, "{hole:?}");
        prop_assert!((hole.diameter - 2.0 * radius).abs() <= hole.error, "{hole:?}");
        prop_assert!((hole.depth - length).abs() <= hole.depth_error, "{hole:?}");
        prop_assert!(hole.location.distance(at.transform_point3(DVec3::Z * length)) <= hole.depth_error, "{hole:?}");
        prop_assert!(countersink.is_some_and(|it| (it.angle().to_degrees() - degrees).abs() < 0.05), "{hole:?}");
    }

    #[test]
    fn a_polygonal_tube_has_its_closed_forms(
        sides in 3_u32..100, inner in 1.0..30.0_f64, wall in 0.2..5.0_f64, length in 6.0..50.0_f64, at in placements(),
    ) {
        let (outer, n) = (inner + wall, f64::from(sides));
        let tube = lathe(&[[inner, 0.0], [outer, 0.0], [outer, length], [inner, length]], sides);
        let (area, axis) = (n / 2.0 * (TAU / n).sin() * (outer.powi(2) - inner.powi(2)), at.matrix3.z_axis);
        let moments = Moments::of(&untyped(tube.clone()), 0.0).unwrap().placed(&at);
        let polar = n / 12.0 * (TAU / n).sin() * (2.0 + (TAU / n).cos()) * (outer.powi(4) - inner.powi(4)) * length;
        prop_assert!((moments.weight / (area * length) - 1.0).abs() < 1e-9);
        prop_assert!((axis.dot(moments.inertia() * axis) / polar - 1.0).abs() < 1e-9);
        let specimen = rounded(&tube, &at);
        let span = walls::thinnest(&specimen).unwrap();
        prop_assert!((span.width - wall * (PI / n).cos()).abs() <= span.error, "{span:?}");
        let cut = slice(&[specimen], axis, axis.dot(moments.center));
        prop_assert!((cut.area - area).abs() <= cut.error && (cut.outlines, cut.holes) == (1, 1), "{cut:?}");
    }
}
