//! Whole parts: the stated accuracy must hold and be tight, and the faces must be those of an exact kernel.

use std::f64::consts::{PI, SQRT_2, TAU};

use glam::{DAffine3, DVec2, DVec3};
use semloop_contracts::{BooleanOp::*, *};

use crate::support::*;

#[track_caller]
fn assert_part(bench: &mut Bench, id: EntityId, [volume, area]: [f64; 2], solids: u32, faces: &str) {
    bench.assert_figures(id, volume, area, solids);
    assert_eq!(bench.face_types(id), faces);
    let accuracy = bench.measures(id).accuracy;
    assert!(accuracy.volume < 0.01 * volume && accuracy.area < 0.003 * area, "{accuracy:?}");
}

fn post(x: f64, y: f64, radius: f64, from: f64, to: f64) -> Solid {
    cylinder([x, y, from], DVec3::Z, radius, to - from)
}

/// The integral of `f` over `-radius..radius`, by the midpoint rule in the angle, which is smooth at the ends.
fn across(radius: f64, f: impl Fn(f64) -> f64) -> f64 {
    let angles = (0..1000).map(|step| (f64::from(step) + 0.5) * PI / 1000.0);
    angles.map(|angle| f(radius * angle.cos()) * radius * angle.sin() * PI / 1000.0).sum()
}

#[test]
fn perforated_plate() {
    let mut bench = Bench::new();
    let id = bench.create(cuboid([0.0; 3], [100.0, 60.0, 8.0]));
    let holes = [20.0, 40.0, 60.0, 80.0].map(|x| [15.0, 30.0, 45.0].map(|y| post(x, y, 3.0, 0.0, 8.0)));
    bench.combine(id, Difference, holes.concat()).unwrap();
    let figures = [48_000.0 - 12.0 * PI * 72.0, 14_560.0 + 12.0 * PI * (48.0 - 18.0)];
    assert_part(&mut bench, id, figures, 1, "12 cylinder, 6 plane");
    let Measures { accuracy, faceting, .. } = bench.measures(id);
    assert!(accuracy.volume < PI * 72.0 / 10.0 && accuracy.area < PI * 30.0 / 10.0, "one hole must show: {accuracy:?}");
    assert!(faceting.len() == 1 && faceting[0].deviation == -accuracy.length);
}

#[test]
fn three_hole_kinds() {
    let mut bench = Bench::new();
    let id = bench.create(cuboid([0.0; 3], [60.0, 40.0, 12.0]));
    let origin = DVec3::new(30.0, 20.0, 12.0);
    let sink = Solid::Cone { origin, axis: DVec3::NEG_Z, radius: 5.5, top_radius: 2.75, height: 2.75 };
    let bores = [(12.0, 3.3, 0.0), (12.0, 5.5, 5.5), (30.0, 2.75, 0.0), (48.0, 4.0, 5.0)];
    let tools = bores.map(|(x, radius, floor)| post(x, 20.0, radius, floor, 12.0)).into_iter().chain([sink]);
    bench.combine(id, Difference, tools.collect()).unwrap();
    let bored = 3.3 * 3.3 * 5.5 + 5.5 * 5.5 * 6.5 + 2.75 * 2.75 * 9.25 + 112.0 + 2.75 * 2.75 * 2.75 * 7.0 / 3.0;
    let walls = 6.6 * 5.5 + 11.0 * 6.5 + 5.5 * 9.25 + 56.0 + 8.25 * 2.75 * SQRT_2;
    let mouths = 2.0 * 3.3 * 3.3 + 5.5 * 5.5 + 2.75 * 2.75;
    assert_part(
        &mut bench,
        id,
        [28_800.0 - PI * bored, 7200.0 + PI * (walls - mouths)],
        1,
        "1 cone, 4 cylinder, 8 plane",
    );
}

#[test]
fn flanged_pipe() {
    let mut bench = Bench::new();
    let id = bench.create(post(0.0, 0.0, 50.0, 0.0, 10.0));
    bench.add(id, post(0.0, 0.0, 25.0, 0.0, 60.0));
    bench.cut(id, post(0.0, 0.0, 20.0, 0.0, 60.0));
    let bolts = (0..6).map(|bolt| DVec2::from_angle(f64::from(bolt) * TAU / 6.0) * 38.0);
    bench.combine(id, Difference, bolts.map(|at| post(at.x, at.y, 4.5, 0.0, 10.0)).collect()).unwrap();
    let volume = PI * (25_000.0 + 31_250.0 - 24_000.0 - 1215.0);
    let area = PI * (2.0 * (2500.0 - 400.0 - 121.5) + 1000.0 + 2500.0 + 2400.0 + 540.0);
    assert_part(&mut bench, id, [volume, area], 1, "9 cylinder, 3 plane");
}

#[test]
fn ribbed_bracket() {
    let slot = |y: f64| {
        let arc = |x: f64, side: f64| Edge::Arc { from: DVec2::new(x, y + side), center: DVec2::new(x, y), sweep: PI };
        let line = |x: f64, side: f64| Edge::Line { from: DVec2::new(x, y + side) };
        let outline = Loop(vec![line(33.0, -3.0), arc(47.0, -3.0), line(47.0, 3.0), arc(33.0, 3.0)]);
        Solid::Extrusion { profile: Profile { plane: Plane::XY, outline, holes: vec![] }, distance: 5.0, taper: 0.0 }
    };
    let mut bench = Bench::new();
    let id = bench.create(cuboid([0.0, -20.0, 0.0], [60.0, 40.0, 5.0]));
    bench.add(id, cuboid([0.0, -20.0, 0.0], [5.0, 40.0, 50.0]));
    let profile = polygon(upright(2.0), &[[5.0, 5.0], [35.0, 5.0], [5.0, 35.0]]);
    bench.add(id, Solid::Extrusion { profile, distance: 4.0, taper: 0.0 });
    bench.cut(id, slot(-12.0));
    let in_pieces = vec![
        post(33.0, 12.0, 3.0, 0.0, 5.0),
        cuboid([33.0, 9.0, 0.0], [14.0, 6.0, 5.0]),
        post(47.0, 12.0, 3.0, 0.0, 5.0),
    ];
    bench.combine(id, Difference, in_pieces).unwrap();
    let volume = 12_000.0 + 9000.0 + 1800.0 - 10.0 * (84.0 + PI * 9.0);
    let area = 9850.0 + 900.0 + 120.0 * SQRT_2 - 240.0 + 10.0 * (28.0 + PI * 6.0) - 4.0 * (84.0 + PI * 9.0);
    assert_part(&mut bench, id, [volume, area], 1, "4 cylinder, 15 plane");
}

#[test]
fn v_pulley() {
    let corners = [[6, 0], [30, 0], [30, 3], [22, 6], [22, 10], [30, 13], [30, 16], [14, 16], [14, 26], [6, 26]]
        .map(|at| at.map(f64::from));
    let mut figures = [0.0; 2];
    for (at, [r, z]) in corners.into_iter().enumerate() {
        let [next_r, next_z] = corners[(at + 1) % corners.len()];
        figures[0] += PI / 3.0 * (next_z - z) * (r * r + r * next_r + next_r * next_r);
        figures[1] += PI * (r + next_r) * (next_r - r).hypot(next_z - z);
    }
    let mut bench = Bench::new();
    let profile = polygon(upright(0.0), &corners);
    let id = bench.create(Solid::Revolution { profile, axis_origin: DVec3::ZERO, axis: DVec3::Z, angle: TAU });
    assert_part(&mut bench, id, figures, 1, "2 cone, 5 cylinder, 3 plane");
}

#[test]
fn mirrored_clevis() {
    let mut bench = Bench::new();
    let id = bench.create(cuboid([0.0, -10.0, 0.0], [20.0, 20.0, 6.0]));
    bench.add(id, cuboid([12.0, -10.0, 0.0], [8.0, 20.0, 30.0]));
    bench.add(id, cylinder([12.0, 0.0, 30.0], DVec3::X, 10.0, 8.0));
    bench.cut(id, cylinder([12.0, 0.0, 30.0], DVec3::X, 4.0, 8.0));
    let mirrored = bench.copy(id, DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0)));
    bench.combine_with(id, Union, mirrored).unwrap();
    let lug = 480.0 + PI * 34.0;
    let area = 2320.0 + 4.0 * lug + 16.0 * (48.0 + PI * 18.0 - 20.0);
    assert_part(&mut bench, id, [4800.0 + 16.0 * lug, area], 1, "4 cylinder, 8 plane");
}

#[test]
fn slit_ring() {
    let mut bench = Bench::new();
    let id = bench.create(post(0.0, 0.0, 20.0, 0.0, 10.0));
    bench.cut(id, post(0.0, 0.0, 12.0, 0.0, 10.0));
    bench.cut(id, cuboid([-1.0, -30.0, 0.0], [2.0, 60.0, 10.0]));
    let half_chord = |r: f64| (r * r - 1.0).sqrt();
    let arcs = |r: f64| 4.0 * r * r.recip().acos();
    let disc = |r: f64| arcs(r) * r / 2.0 - 2.0 * half_chord(r);
    let (section, outline) =
        (disc(20.0) - disc(12.0), arcs(20.0) + arcs(12.0) + 4.0 * (half_chord(20.0) - half_chord(12.0)));
    assert_part(&mut bench, id, [10.0 * section, 2.0 * section + 10.0 * outline], 2, "4 cylinder, 8 plane");
}

#[test]
fn pipe_tee() {
    let mut bench = Bench::new();
    let id = bench.create(cylinder([-40.0, 0.0, 0.0], DVec3::X, 15.0, 80.0));
    bench.add(id, post(0.0, 0.0, 10.0, 0.0, 35.0));
    bench.cut(id, cylinder([-40.0, 0.0, 0.0], DVec3::X, 12.0, 80.0));
    bench.cut(id, post(0.0, 0.0, 7.0, 0.0, 35.0));
    let half = |radius: f64, y: f64| (radius * radius - y * y).sqrt();
    let shared = |run, branch| across(branch, |y| 2.0 * half(branch, y) * half(run, y));
    let hidden = |run, branch| {
        across(branch, |y| 2.0 * (run * half(branch, y) / half(run, y) + branch * half(run, y) / half(branch, y)))
    };
    let volume = PI * (81.0 * 80.0 + 51.0 * 35.0) - shared(15.0, 10.0) + shared(12.0, 7.0);
    let area = PI * (54.0 * 80.0 + 34.0 * 35.0 + 162.0 + 51.0) - hidden(15.0, 10.0) - hidden(12.0, 7.0);
    assert_part(&mut bench, id, [volume, area], 1, "4 cylinder, 3 plane");
}

#[test]
fn the_accuracy_holds_for_round_things_and_grazing_cuts() {
    let mut bench = Bench::new();
    let ball = bench.create(Solid::Sphere { center: DVec3::ZERO, radius: 10.0 });
    bench.assert_figures(ball, PI * 4000.0 / 3.0, PI * 400.0, 1);
    let ring = bench.create(Solid::Torus { center: DVec3::ZERO, axis: DVec3::Y, radius: 9.0, tube_radius: 4.0 });
    bench.assert_figures(ring, 2.0 * PI * PI * 144.0, 4.0 * PI * PI * 36.0, 1);
    let cone =
        bench.create(Solid::Cone { origin: DVec3::ZERO, axis: DVec3::Z, radius: 3.0, top_radius: 0.0, height: 4.0 });
    bench.assert_figures(cone, PI * 12.0, PI * 24.0, 1);
    for height in [0.1, 1.0, 7.0] {
        let cap = bench.copy(ball, HOME);
        bench.combine(cap, Intersect, vec![cuboid([10.0 - height, -20.0, -20.0], [40.0; 3])]).unwrap();
        bench.assert_figures(cap, PI * height * height * (10.0 - height / 3.0), PI * height * (40.0 - height), 1);
    }

    let egg = bench.copy(ball, DAffine3::from_scale(DVec3::new(1.0, -1.0, 3.0)));
    let eccentricity = (8.0_f64 / 9.0).sqrt();
    bench.assert_figures(egg, PI * 4000.0, TAU * 100.0 * (1.0 + 3.0 * eccentricity.asin() / eccentricity), 1);
}
