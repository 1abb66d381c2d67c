use glam::{DQuat, EulerRot};
use proptest::{prelude::*, test_runner::RngSeed};
use semloop_contracts::Loop;

use super::*;
use crate::profile::{self, Segment};

fn vector(reach: f64) -> impl Strategy<Value = DVec3> {
    prop::array::uniform3(-reach..reach).prop_map(DVec3::from)
}

fn rotation() -> impl Strategy<Value = DQuat> {
    let any = vector(3.0).prop_map(|angles| DQuat::from_euler(EulerRot::XYZ, angles.x, angles.y, angles.z));
    prop_oneof![1 => Just(DQuat::IDENTITY), 3 => any]
}

fn frame() -> impl Strategy<Value = DAffine3> {
    (0.2..3.0, any::<bool>(), rotation(), vector(100.0)).prop_map(
        |(scale, is_mirrored, rotation, shift): (f64, _, _, _)| {
            let scales = DVec3::splat(scale).with_x(if is_mirrored { -scale } else { scale });
            DAffine3::from_scale_rotation_translation(scales, rotation, shift)
        },
    )
}

/// A star round the origin whose sides may bulge either way.
fn outline() -> impl Strategy<Value = Loop> {
    let bulge = prop_oneof![Just(0.0), 0.002..0.6, -0.2..-0.002];
    prop::collection::vec((8.0..20.0, bulge), 3..8).prop_map(|sides: Vec<(f64, f64)>| {
        let count = sides.len();
        let corner =
            |index: usize| DVec2::from_angle(TAU * (index % count) as f64 / count as f64) * sides[index % count].0;
        let segment = |index: usize| {
            let (from, to, bulge) = (corner(index), corner(index + 1), sides[index].1);
            let via = from.midpoint(to) - (to - from).perp() * bulge;
            if bulge == 0.0 { Segment::Line { to } } else { Segment::Arc { via, to } }
        };
        profile::path(corner(0), &(0..count).map(segment).collect::<Vec<_>>()).unwrap()
    })
}

fn region() -> impl Strategy<Value = Profile> {
    (outline(), prop::option::of(0.5..3.0), rotation(), vector(50.0)).prop_filter_map(
        "the loops cross",
        |(outline, bore, rotation, origin)| {
            let plane = Plane { origin, normal: rotation * DVec3::Z, x_axis: rotation * DVec3::X };
            profile::assemble(plane, outline, bore.map(|radius| circle(DVec2::ZERO, radius)).into_iter().collect()).ok()
        },
    )
}

fn primitive() -> impl Strategy<Value = Solid> {
    (vector(50.0), rotation(), prop::array::uniform3(0.1..20.0)).prop_flat_map(
        |(origin, rotation, sizes): (_, _, [f64; 3])| {
            let (axis, [radius, other, height]) = (rotation * DVec3::Z, sizes);
            prop::sample::select(vec![
                Solid::Box { origin, size: sizes.into() },
                Solid::Cylinder { origin, axis, radius, height },
                Solid::Cone { origin, axis, radius, top_radius: other, height },
                Solid::Sphere { center: origin, radius },
                Solid::Torus { center: origin, axis, radius: radius + other, tube_radius: other },
            ])
        },
    )
}

fn extrusion() -> impl Strategy<Value = Solid> {
    (region(), prop_oneof![0.1..8.0, -8.0..-0.1], prop_oneof![1 => Just(0.0), 3 => -0.6..0.6])
        .prop_map(|(profile, distance, taper)| Solid::Extrusion { profile, distance, taper })
        .prop_filter("the taper collapses", |described| ideal::figures(described).is_ok())
}

fn revolution() -> impl Strategy<Value = Solid> {
    (region(), 0.0..TAU, prop_oneof![-60.0..-40.0, 40.0..60.0], prop_oneof![Just(TAU), 0.01..TAU]).prop_map(
        |(profile, heading, offset, angle): (Profile, f64, f64, f64)| {
            let (plane, along) = (profile.plane, DVec2::from_angle(heading));
            let (axis_origin, axis) = (plane.point(along.perp() * offset), plane.point(along) - plane.origin);
            Solid::Revolution { profile, axis_origin, axis, angle }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn primitives_agree_with_their_ideal(described in primitive(), frame in frame()) {
        checked(&described, &frame);
    }

    #[test]
    fn extrusions_agree_with_their_ideal(described in extrusion(), frame in frame()) {
        checked(&described, &frame);
    }

    #[test]
    fn revolutions_agree_with_their_ideal(described in revolution(), frame in frame()) {
        checked(&described, &frame);
    }
}
