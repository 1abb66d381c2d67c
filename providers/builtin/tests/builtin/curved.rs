//! Curved faces that coincide.

use std::f64::consts::PI;

use glam::{DAffine3, DVec3};
use semloop_contracts::{BooleanOp::*, *};

use crate::support::*;

fn plate() -> Solid {
    cuboid([-20.0, -15.0, 0.0], [40.0, 30.0, 10.0])
}

fn pin(radius: f64, from: f64, to: f64) -> Solid {
    cylinder([0.0, 0.0, from], DVec3::Z, radius, to - from)
}

/// Joins `tool` to a target in every way that ordinary work brings two such parts together.
fn each_way(target: impl Fn(&mut Bench) -> EntityId, tool: &Solid, check: impl Fn(&mut Bench, EntityId)) {
    for seed in 0..samples().div_ceil(4) {
        let (mut dice, mut bench) = (Dice(seed), Bench::new());
        let original = target(&mut bench);
        for pose in [HOME, dice.pose(500.0)] {
            let id = bench.copy(original, pose);
            bench.add(id, posed(tool, &pose));
            check(&mut bench, id);

            let (id, turns) = (bench.copy(original, pose), dice.quarter_turns(100.0));
            let other = bench.create_at(posed(tool, &turns), pose * turns.inverse());
            bench.combine_with(id, Union, other).unwrap();
            check(&mut bench, id);
        }
    }
}

fn drilled(bench: &mut Bench) -> EntityId {
    let id = bench.create(plate());
    bench.cut(id, pin(4.0, 0.0, 10.0));
    id
}

#[test]
fn a_pin_fills_its_hole() {
    each_way(drilled, &pin(4.0, 0.0, 10.0), |bench, id| {
        bench.assert_figures(id, 12_000.0, 3800.0, 1);
        assert_eq!(bench.face_types(id), "6 plane");
        assert_eq!(bench.measures(id).accuracy, Accuracy::default());
    });
    each_way(drilled, &pin(4.0, 3.0, 15.0), |bench, id| {
        bench.assert_figures(id, 12_000.0 + PI * 32.0, 3800.0 + PI * 64.0, 1);
        assert_eq!(bench.face_types(id), "2 cylinder, 8 plane");
    });
}

#[test]
fn a_hemisphere_caps_a_cylinder() {
    for axis in [DVec3::Z, DVec3::X, DVec3::NEG_Y, DVec3::new(1.0, 2.0, 2.0) / 3.0] {
        let ball = Solid::Sphere { center: axis * 20.0, radius: 5.0 };
        each_way(
            |bench| bench.create(cylinder([0.0; 3], axis, 5.0, 20.0)),
            &ball,
            |bench, id| {
                bench.assert_figures(id, PI * (500.0 + 250.0 / 3.0), PI * 275.0, 1);
                assert_eq!(bench.face_types(id), "1 cylinder, 1 plane, 1 sphere", "{axis}");
            },
        );
    }
}

#[test]
fn a_rod_leaves_a_ball_and_a_hollow_is_cut_twice() {
    for seed in 0..samples().div_ceil(4) {
        let (pose, mut bench) = (Dice(seed).pose(100.0), Bench::new());
        let ball = Solid::Sphere { center: DVec3::ZERO, radius: 12.0 };
        let id = bench.create(ball.clone());
        bench.add(id, cylinder([0.0; 3], pose.matrix3.x_axis, 12.0, 20.0));
        assert_eq!(bench.face_types(id), "1 cylinder, 1 plane, 1 sphere");

        let id = bench.create(plate());
        bench.cut(id, ball.clone());
        bench.place(id, pose);
        let before = bench.facts(id);
        bench.cut(id, posed(&ball, &pose));
        assert_eq!(bench.facts(id), before);
    }
}

#[test]
fn a_round_end_is_tangent_to_the_sides_of_a_box() {
    each_way(
        |bench| bench.create(plate()),
        &cylinder([20.0, 0.0, 0.0], DVec3::Z, 15.0, 10.0),
        |bench, id| {
            bench.assert_figures(id, 12_000.0 + PI * 1125.0, 3500.0 + PI * 375.0, 1);
            assert_eq!(bench.face_types(id), "1 cylinder, 5 plane");
        },
    );
}

#[test]
fn equal_cylinders_overlap_into_one() {
    each_way(
        |bench| bench.create(pin(7.0, 0.0, 10.0)),
        &pin(7.0, 6.0, 25.0),
        |bench, id| {
            bench.assert_figures(id, PI * 49.0 * 25.0, PI * (98.0 + 350.0), 1);
            assert_eq!(bench.face_types(id), "1 cylinder, 2 plane");
        },
    );
}

#[test]
fn a_cylinder_that_leans_on_a_wall_is_a_solid_of_its_own() {
    each_way(
        |bench| bench.create(plate()),
        &cylinder([25.0, 0.0, 2.0], DVec3::Z, 5.0, 6.0),
        |bench, id| {
            bench.assert_figures(id, 12_000.0 + PI * 150.0, 3800.0 + PI * 110.0, 2);
        },
    );
}

#[test]
fn a_pin_that_was_turned_about_its_axis_still_fits() {
    for degrees in [1.0_f64, 2.5, 0.01, 0.001, 137.3] {
        let mut bench = Bench::new();
        let id = drilled(&mut bench);
        let turned = bench.create_at(pin(4.0, 0.0, 10.0), DAffine3::from_rotation_z(degrees.to_radians()));
        let before = bench.facts(id);
        bench.combine_with(id, Difference, turned).unwrap();
        assert_eq!(bench.facts(id), before, "{degrees}");
        bench.combine_with(id, Union, turned).unwrap();
        bench.assert_figures(id, 12_000.0, 3800.0, 1);
        assert_eq!(bench.face_types(id), "6 plane");
    }
}

#[test]
fn a_bore_is_found_again_after_scaling() {
    for scale in [DVec3::splat(25.4), DVec3::splat(0.3), DVec3::new(2.0, 2.0, 0.5), DVec3::new(-1.0, 1.0, 1.0)] {
        let mut bench = Bench::new();
        let id = drilled(&mut bench);
        bench.place(id, DAffine3::from_scale(scale));
        let before = bench.facts(id);
        bench.cut(id, pin(4.0 * scale.y, -1.0, 300.0));
        assert_eq!(bench.facts(id), before, "{scale}");
    }
}

#[test]
fn facets_that_cannot_be_lined_up_are_refused() {
    let mut bench = Bench::new();
    let id = drilled(&mut bench);
    let keyed = bench.create_at(pin(4.0, 0.0, 10.0), DAffine3::from_rotation_z(0.02));
    bench.cut(keyed, cuboid([3.0, -5.0, 5.0], [5.0, 10.0, 9.0]));
    let big = bench.create(cuboid([-500.0, -500.0, 0.0], [1000.0, 1000.0, 10.0]));
    bench.cut(big, pin(400.0, 0.0, 10.0));
    let enlarged = bench.create_at(pin(4.0, 0.0, 0.1), DAffine3::from_scale(DVec3::splat(100.0)));
    let stretched = bench.create_at(plate(), DAffine3::from_scale(DVec3::new(2.0, 1.0, 1.0)));
    bench.cut(stretched, pin(4.0, 0.0, 10.0));
    let turned = bench.create_at(pin(4.0, 0.0, 10.0), DAffine3::from_rotation_z(0.02));
    for (target, tool) in [(id, keyed), (big, enlarged), (stretched, turned)] {
        let error = bench.combine_with(target, Union, tool).unwrap_err();
        assert!(error.kind == ErrorKind::InvalidGeometry && error.message.contains("facets do not line up"), "{error}");
    }
}

#[test]
fn a_clearance_finer_than_the_facets_stays_open() {
    for degrees in [0.0_f64, 2.0] {
        let mut bench = Bench::new();
        let id = drilled(&mut bench);
        let loose = bench.create_at(pin(3.999, 0.0, 10.0), DAffine3::from_rotation_z(degrees.to_radians()));
        bench.combine_with(id, Union, loose).unwrap();
        assert_eq!(bench.measures(id).solids, 2);
    }
}
