use std::f64::consts::{PI, SQRT_2, TAU};

use glam::{dvec2, dvec3};

use super::{samples::*, *};
use crate::profile::{circle, slot};

#[track_caller]
fn assert_figures(solid: &Solid, volume: f64, min: [f64; 3], max: [f64; 3]) {
    let actual = figures(solid).unwrap();
    assert!((actual.volume / volume - 1.0).abs() < 1e-10, "{} is not {volume}", actual.volume);
    let Bounds { min: low, max: high } = actual.bounds;
    assert!(low.abs_diff_eq(min.into(), 1e-9) && high.abs_diff_eq(max.into(), 1e-9), "{low} to {high}");
}

#[track_caller]
fn assert_refused(solid: &Solid, words: &str) -> String {
    let error = figures(solid).unwrap_err();
    assert!(error.message.contains(words), "{error}");
    assert_eq!(crate::facet::solid(solid, &glam::DAffine3::IDENTITY).unwrap_err(), error);
    error.hint
}

fn frustum_volume(radius: f64, top_radius: f64, height: f64) -> f64 {
    PI * height * (radius * radius + radius * top_radius + top_radius * top_radius) / 3.0
}

#[test]
fn primitives() {
    let (origin, axis) = (DVec3::ZERO, dvec3(0.6, 0.0, 0.8));
    assert_figures(&Solid::Box { origin: DVec3::ONE, size: dvec3(2., 3., 4.) }, 24.0, [1.; 3], [3., 4., 5.]);
    let cylinder = Solid::Cylinder { origin, axis, radius: 5.0, height: 10.0 };
    assert_figures(&cylinder, 250.0 * PI, [-4., -5., -3.], [10., 5., 11.]);
    let cone = Solid::Cone { origin, axis, radius: 5.0, top_radius: 0.0, height: 10.0 };
    assert_figures(&cone, 250.0 * PI / 3.0, [-4., -5., -3.], [6., 5., 8.]);
    assert_figures(&Solid::Sphere { center: DVec3::ONE, radius: 3.0 }, 36.0 * PI, [-2.; 3], [4.; 3]);
    let torus = Solid::Torus { center: origin, axis, radius: 5.0, tube_radius: 1.0 };
    assert_figures(&torus, 10.0 * PI * PI, [-5., -6., -4.], [5., 6., 4.]);
}

#[test]
fn extrusions() {
    let cutter = extruded(slot(dvec2(33., 12.), dvec2(47., 12.), 6.0).unwrap(), -5.0, 0.0);
    assert_figures(&cutter, 5.0 * (14.0 * 6.0 + 9.0 * PI), [30., 9., -5.], [50., 15., 0.]);

    let inset = 25.0 * 5_f64.to_radians().tan();
    let volume = 25. / 6. * (2400. + 4. * (60. - inset) * (40. - inset) + (60. - 2. * inset) * (40. - 2. * inset));
    let drafted_block = extruded(rectangle([-30., -20.], [30., 20.], 0.0), 25.0, 5.0);
    assert_figures(&drafted_block, volume, [-30., -20., 0.], [30., 20., 25.]);

    let profile = flat(circle(DVec2::ZERO, 10.0), vec![circle(DVec2::ZERO, 5.0)]);
    let flared_tube = Solid::Extrusion { profile, distance: -2.0, taper: -PI / 4.0 };
    let volume = frustum_volume(10., 12., 2.) - frustum_volume(5., 3., 2.);
    assert_figures(&flared_tube, volume, [-12., -12., -2.], [12., 12., 0.]);
}

#[test]
fn a_tapered_half_disc_is_a_cone_cut_along_a_parabola() {
    // At height t the section is a segment of radius 10 - t whose chord lies t from the centre.
    let area = |t: f64| (10.0 - t).powi(2) * (t / (10.0 - t)).acos() - t * (100.0 - 20.0 * t).sqrt();
    let simpson = |from: f64| (area(from) + 4.0 * area(from + 0.0005) + area(from + 0.001)) * 0.001 / 6.0;
    let volume = (0..4900).map(|step| simpson(f64::from(step) * 0.001)).sum();
    assert_figures(&extruded(bow(10.0, 10.0), 4.9, 45.0), volume, [0., -10., 0.], [10., 10., 4.9]);

    // Its corner (t, √(100 - 20t), t) reaches farthest along (0, 1, 2) at t = 3.75.
    let Ok(Form::Prism(prism)) = Form::of(&extruded(bow(10.0, 10.0), 4.9, 45.0)) else { unreachable!() };
    assert!((prism.reach(dvec3(0., 1., 2.)).unwrap() - 12.5).abs() < 1e-9);
}

#[test]
fn revolutions() {
    let outside = PI * (900. * 6. + 484. * 4. + 196. * 10.) + 2.0 * frustum_volume(30., 22., 3.);
    assert_figures(&revolved(corners(&V_PULLEY), 1.0), outside - PI * 36. * 26., [-30., -30., 0.], [30., 30., 26.]);

    let elbow = revolved(circle(dvec2(10., 0.), 2.0), 0.375);
    assert_figures(&elbow, 4.0 * PI * TAU * 10.0 * 0.375, [-6.0 * SQRT_2, 0., -2.], [12., 12., 2.]);
    let far_side = revolved(rectangle([-3., 0.], [-1., 1.], 0.0), 0.25);
    assert_figures(&far_side, 2.0 * PI, [-3., -3., 0.], [0., 0., 1.]);
    let lens = revolved(dome(20.0, 0.1), 1.0);
    assert_figures(&lens, PI * 0.1 * (3.0 * 400.0 + 0.01) / 6.0, [-20., -20., 0.], [20., 20., 0.1]);
}

#[test]
fn unsound_revolutions_are_refused_by_name() {
    assert_refused(&revolved(rectangle([-1., 0.], [3., 1.], 0.0), 1.0), "3 mm to one side and 1 mm to the other");
    assert_refused(&revolved(circle(dvec2(1., 0.), 2.0), 0.5), "crosses the axis");
    assert_refused(&revolved(corners(&[[0., 1.], [2., 0.], [2., 2.]]), 1.0), "only at (0, 1) mm");
    assert_refused(&revolved(circle(dvec2(2., 3.), 2.0), 1.0), "only at (0, 3) mm");
    assert_refused(&revolved(bow(1.0, 1.0), 0.0), "by 0 degrees");
    let about =
        |axis_origin, axis| Solid::Revolution { profile: flat(bow(1., 1.), vec![]), axis_origin, axis, angle: TAU };
    assert_refused(&about(DVec3::ZERO, DVec3::Z), "leaves the plane at 90 degrees");
    assert_refused(&about(DVec3::Z * 2.0, DVec3::Y), "passes 2 mm from the plane");
}

#[test]
fn unsound_tapers_are_refused_with_a_distance_that_works() {
    let plate = || rectangle([0., 0.], [20., 10.], 0.0);
    let hint = assert_refused(&extruded(plate(), 30.0, 45.0), "collapses");
    assert!(hint.contains("at most 4.99"), "{hint}");
    assert!(assert_refused(&extruded(circle(DVec2::ZERO, 5.0), 5.0, 45.0), "collapses").contains("create_cone"));
    assert_refused(&extruded(rectangle([0., 0.], [20., 10.], 1.0), 2.0, 45.0), "the arc from");
    assert_refused(&extruded(bow(10.0, 10.0), 6.0, 45.0), "collapses");
    let hourglass = corners(&[[0., 0.], [20., 9.], [40., 0.], [40., 20.], [20., 11.], [0., 20.]]);
    assert_refused(&extruded(hourglass, 2.0, 45.0), "walls meet");
    let profile = flat(plate(), vec![circle(dvec2(10., 5.), 3.0)]);
    assert_refused(&Solid::Extrusion { profile, distance: 2.0, taper: PI / 4.0 }, "hole 1 touches");
    assert_refused(&extruded(plate(), 1.0, 90.0), "lays the walls flat");
}

#[test]
fn malformed_descriptions_are_errors() {
    assert_refused(&Solid::Mesh { mesh: Default::default(), noise: 0.0 }, "no ideal shape");
    assert_refused(&Solid::Sphere { center: DVec3::ZERO, radius: f64::NAN }, "gives no solid");
    assert_refused(&Solid::Cylinder { origin: DVec3::ZERO, axis: DVec3::ZERO, radius: 1.0, height: 1.0 }, "length 1");
    assert_refused(&Solid::Torus { center: DVec3::ZERO, axis: DVec3::Z, radius: 1.0, tube_radius: 1.0 }, "no hole");
    let profile = Profile { plane: Plane::XY, outline: Loop(vec![]), holes: vec![] };
    assert_refused(&Solid::Extrusion { profile, distance: 1.0, taper: 0.0 }, "zero area");
}
