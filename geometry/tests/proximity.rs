//! Distances and overlaps of parts whose answers have closed forms.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2, TAU};

use glam::{DAffine3, DQuat, DVec3, dvec3};
use proptest::{prelude::*, test_runner::RngSeed};
use semloop_contracts::{Mesh, Solid};
use semloop_geometry::{
    facet,
    proximity::{Body, Closest, Index, Penetration, closest, penetration, shared_volume},
};

const TOLERANCE: f64 = 1e-6;

struct Part {
    mesh: Mesh,
    index: Index,
    placement: DAffine3,
    closed: bool,
}

impl Part {
    fn new(mesh: Mesh, closed: bool) -> Self {
        Self { index: Index::new(&mesh), mesh, placement: DAffine3::IDENTITY, closed }
    }

    fn solid(solid: &Solid) -> Self {
        Self::new(facet::solid(solid, &DAffine3::IDENTITY).unwrap().mesh, true)
    }

    fn placed(self, placement: DAffine3) -> Self {
        Self { placement: placement * self.placement, ..self }
    }

    /// The same part with the placement worked into its points, so that its boxes are loose.
    fn baked(mut self, placement: DAffine3) -> Self {
        self.mesh.points.iter_mut().for_each(|point| *point = placement.transform_point3(*point));
        Self::new(self.mesh, self.closed)
    }

    fn with(mut self, other: Self) -> Self {
        let offset = self.mesh.points.len() as u32;
        self.mesh.points.extend(other.mesh.points);
        self.mesh.triangles.extend(other.mesh.triangles.iter().map(|triangle| triangle.map(|point| point + offset)));
        Self::new(self.mesh, self.closed)
    }

    fn inverted(mut self) -> Self {
        self.mesh.triangles.iter_mut().for_each(|triangle| triangle.reverse());
        self
    }

    fn body(&self, pose: DAffine3) -> Body<'_> {
        Body { mesh: &self.mesh, index: &self.index, placement: pose * self.placement, closed: self.closed }
    }
}

fn block(min: impl Into<DVec3>, max: impl Into<DVec3>) -> Part {
    let (min, max) = (min.into(), max.into());
    Part::solid(&Solid::Box { origin: min, size: max - min })
}

fn cube() -> Part {
    block([0.0; 3], [10.0; 3])
}

fn pin(radius: f64) -> Part {
    Part::solid(&Solid::Cylinder { origin: dvec3(0.0, 0.0, -5.0), axis: DVec3::Z, radius, height: 20.0 })
}

/// A tube round Z from 0 to 10, with an outer radius of 20.
fn tube(bore: f64, sides: u32) -> Part {
    let outline = [(bore, 0.0), (20.0, 0.0), (20.0, 10.0), (bore, 10.0)];
    let angles = (0..sides).map(|side| (TAU * f64::from(side) / f64::from(sides)).sin_cos());
    let points = angles.flat_map(|(sin, cos)| outline.map(|(r, z)| dvec3(r * cos, r * sin, z))).collect();
    let at = |side: u32, corner: u32| side % sides * 4 + corner % 4;
    let quad = |s, c| [[at(s, c), at(s + 1, c), at(s + 1, c + 1)], [at(s, c), at(s + 1, c + 1), at(s, c + 1)]];
    Part::new(Mesh { points, triangles: (0..sides * 4).flat_map(|i| quad(i / 4, i % 4)).collect() }, true)
}

/// An open parallelogram of `cells` by `cells` quads.
fn sheet(origin: [f64; 3], u: DVec3, v: DVec3, cells: u32) -> Part {
    let (row, share) = (cells + 1, |i: u32| f64::from(i) / f64::from(cells));
    let points = (0..row * row).map(|i| DVec3::from(origin) + u * share(i % row) + v * share(i / row)).collect();
    let corners = (0..cells * cells).map(|i| i / cells * row + i % cells);
    let triangles = corners.flat_map(|i| [[i, i + 1, i + row + 1], [i, i + row + 1, i + row]]).collect();
    Part::new(Mesh { points, triangles }, false)
}

fn poses() -> [DAffine3; 3] {
    let turned =
        DAffine3::from_rotation_translation(DQuat::from_scaled_axis(dvec3(0.3, -1.1, 0.7)), DVec3::splat(900.0));
    [DAffine3::IDENTITY, turned, turned * DAffine3::from_scale(dvec3(-1.0, 1.0, 1.0))]
}

/// Checks the depth in every pose and both orders.
#[track_caller]
fn assert_depth(a: &Part, b: &Part, tolerance: f64, expected: Option<f64>) {
    for (pose, (a, b)) in poses().into_iter().flat_map(|pose| [(pose, (a, b)), (pose, (b, a))]) {
        let found = penetration(a.body(pose), b.body(pose), tolerance);
        let agrees = match (found, expected) {
            (Some(found), Some(depth)) => (found.depth - depth).abs() < 1e-6,
            (found, expected) => found.is_none() && expected.is_none(),
        };
        assert!(agrees, "{found:?} is not {expected:?} at {pose}");
    }
}

fn overlap(a: &Part, b: &Part, tolerance: f64) -> Option<Penetration> {
    penetration(a.body(DAffine3::IDENTITY), b.body(DAffine3::IDENTITY), tolerance)
}

fn gap(a: &Part, b: &Part, limit: f64) -> Option<Closest> {
    closest(a.body(DAffine3::IDENTITY), b.body(DAffine3::IDENTITY), limit)
}

#[test]
fn faces_pushed_together_are_as_deep_as_their_overlap() {
    for push in [1e-5, 0.01, 1.0, 4.0, 9.0, 10.0] {
        assert_depth(&cube(), &block([10.0 - push, 0.0, 0.0], [20.0 - push, 10.0, 10.0]), TOLERANCE, Some(push));
    }
    let (floor, slab) = (block([0.0; 3], [2e3, 2e3, 5.0]), block([-9.0, 7.0, 4.99], [1e3, 3e3, 9.0]));
    assert_depth(&floor, &slab, 0.009, Some(0.01));
    assert_depth(&floor, &slab, 0.011, None);
    assert_depth(&cube(), &block([10.0, 0.0, 0.0], [20.0, 10.0, 10.0]), 0.0, None);
}

#[test]
fn a_piece_inside_material_overlaps_and_one_in_a_void_does_not() {
    let inner = || block([4.0; 3], [6.0; 3]);
    assert_depth(&cube(), &inner(), TOLERANCE, Some(6.0));
    assert_depth(&cube(), &block([30.0; 3], [50.0; 3]).with(inner()), TOLERANCE, Some(6.0));
    assert_depth(&cube().with(block([3.0; 3], [7.0; 3]).inverted()), &inner(), 0.0, None);
    assert_depth(&cube().with(inner().inverted()), &inner(), 0.0, None);
}

#[test]
fn parts_that_cross_without_a_corner_inside_overlap() {
    let bar = block([-50.0, -1.0, -1.0], [50.0, 1.0, 1.0]);
    assert_depth(&bar, &block([20.0, -70.0, -1.0], [22.0, 30.0, 1.0]), TOLERANCE, Some(2.0));
    // Both are thinner than the tolerance.
    assert_depth(&cube(), &block([-90.0, -40.0, 4.999], [30.0, 70.0, 5.001]), 0.01, Some(5.001));
    assert_depth(&cube(), &block([4.999, 4.999, -80.0], [5.001, 5.001, 30.0]), 0.01, Some(5.001));
}

#[test]
fn a_corner_is_as_deep_as_it_pokes_in() {
    let on_corner = DQuat::from_rotation_arc(DVec3::ONE.normalize(), DVec3::Z);
    let poking =
        |depth: f64| cube().placed(DAffine3::from_rotation_translation(on_corner, dvec3(3.0, 4.0, 10.0 - depth)));
    assert_depth(&cube(), &poking(0.02), 0.01, Some(0.02));
    assert_depth(&cube(), &poking(0.0), 0.0, None);
}

#[test]
fn a_pin_fits_its_hole_however_the_facets_are_turned() {
    let sag = 5.0 * (1.0 - (PI / 72.0).cos());
    let (tube, tolerance) = (tube(5.0, 72), 2.0 * sag + TOLERANCE);
    for turn in [0.0, 0.01, PI / 72.0, 1.0] {
        let turned = |radius| pin(radius).placed(DAffine3::from_rotation_z(turn));
        assert_depth(&tube, &turned(5.0), tolerance, None);
        assert_depth(&tube, &turned(4.0), 0.0, None);
        let depth = overlap(&tube, &turned(5.05), tolerance).unwrap().depth;
        assert!((depth - 0.05).abs() <= tolerance, "{depth}");
    }
}

#[test]
fn identical_curved_solids_overlap_by_their_thickness() {
    assert_depth(&tube(5.0, 72), &tube(5.0, 72), 0.01, Some(10.0));
    let ball = Part::solid(&Solid::Sphere { center: DVec3::ZERO, radius: 5.0 });
    let found = overlap(&ball, &ball, 0.02).unwrap();
    assert!((found.depth - 10.0).abs() < 0.05 && found.at.length() < 0.05, "{found:?}");
}

#[test]
fn an_open_mesh_penetrates_a_solid_only_by_going_inside() {
    let upright = |bottom| sheet([5.0, -20.0, bottom], DVec3::Y * 70.0, DVec3::Z * 50.0, 1);
    assert_depth(&cube(), &upright(9.98), 0.01, Some(0.02));
    assert_depth(&cube(), &upright(-9.0), 0.01, Some(5.0));
    assert_depth(&cube(), &upright(10.0), 0.0, None);
    assert_depth(&cube(), &sheet([1.0, 1.0, 2.0], DVec3::X * 8.0, DVec3::Y * 8.0, 2), 0.01, Some(2.0));
    assert_depth(&Part { closed: false, ..cube() }, &cube(), 0.0, None);
    assert_depth(&Part { closed: false, ..cube() }, &block([4.0; 3], [6.0; 3]), 0.0, None);
}

#[test]
fn open_meshes_penetrate_only_by_crossing() {
    // With 2 and 20 cells they cross along edges of both; with 20 the triangles are smaller than the tolerance.
    for cells in [1, 2, 20] {
        let floor = sheet([-5.0, -5.0, 0.0], DVec3::X * 10.0, DVec3::Y * 10.0, cells);
        let wall = |bottom| sheet([0.0, -5.0, bottom], DVec3::Y * 10.0, DVec3::Z * 10.0, cells);
        assert_depth(&floor, &wall(-5.0), 0.6, Some(5.0));
        assert_depth(&floor, &wall(-1.0), 0.6, Some(1.0));
        assert_depth(&floor, &wall(-0.5), 0.6, None);
        assert_depth(&floor, &wall(0.0), 0.0, None);
        assert_depth(&floor, &floor, 0.0, None);
    }
    let skin = Part { closed: false, ..cube() };
    assert_depth(&skin, &skin, 0.0, None);
}

#[test]
fn skew_edges_have_their_distance_and_the_limit_is_inclusive() {
    let bar = |turn, height| {
        let on_edge = DAffine3::from_rotation_z(turn) * DAffine3::from_rotation_x(FRAC_PI_4);
        block([-9.0, -1.0, -1.0], [7.0, 1.0, 1.0]).placed(DAffine3::from_translation(DVec3::Z * height) * on_edge)
    };
    let (lower, upper, distance) = (bar(0.0, 0.0), bar(FRAC_PI_2, 5.0), 5.0 - 2.0 * SQRT_2);
    let found = gap(&lower, &upper, distance).unwrap();
    assert!((found.distance - distance).abs() < 1e-12);
    assert!(found.points[0].abs_diff_eq(DVec3::Z * SQRT_2, 1e-12));
    assert!(found.points[1].abs_diff_eq(DVec3::Z * (5.0 - SQRT_2), 1e-12));
    assert_eq!(gap(&lower, &upper, distance - 1e-6), None);
    assert_eq!(gap(&lower, &bar(1.0, 0.5), 0.0).unwrap().distance, 0.0);
    assert_depth(&lower, &bar(FRAC_PI_2, 2.0 * SQRT_2), 0.0, None);
    // Depth is measured square to the faces, which lean by 45°.
    assert_depth(&lower, &bar(FRAC_PI_2, 2.0 * SQRT_2 - 0.1), 0.01, Some(0.1 / SQRT_2));
}

#[test]
fn lengths_are_measured_after_a_shear() {
    // Its slanted faces lie in x - z = 0 and x - z = 10.
    let leaning = cube().placed(DAffine3::from_cols(DVec3::X, DVec3::Y, dvec3(1.0, 0.0, 1.0), DVec3::ZERO));
    let under = |x: f64| block([x, 2.0, -5.0], [30.0, 8.0, 5.0]);
    assert!((gap(&leaning, &under(17.0), f64::INFINITY).unwrap().distance - SQRT_2).abs() < 1e-12);
    assert_depth(&leaning, &under(15.0), 0.0, None);
    assert_depth(&leaning, &under(14.0), 0.01, Some(SQRT_2 / 2.0));
}

#[test]
fn bodies_without_a_surface_meet_nothing() {
    let flat = cube().placed(DAffine3::from_scale(dvec3(1.0, 1.0, 0.0)));
    let lost = cube().placed(DAffine3::from_translation(DVec3::NAN));
    for nothing in [Part::new(Mesh::default(), true), flat, lost] {
        assert_eq!((gap(&cube(), &nothing, f64::INFINITY), overlap(&nothing, &cube(), 0.0)), (None, None));
    }
}

fn grid_box() -> impl Strategy<Value = (DVec3, DVec3)> {
    let vector = |range: std::ops::Range<i32>| prop::array::uniform3(range.prop_map(f64::from)).prop_map(DVec3::from);
    (vector(0..3), vector(1..5)).prop_map(|(min, size)| (min, min + size))
}

fn pose() -> impl Strategy<Value = DAffine3> {
    (prop::array::uniform3(-2.0..2.0), prop::array::uniform3(-1e3..1e3))
        .prop_map(|(turn, at)| DAffine3::from_rotation_translation(DQuat::from_scaled_axis(turn.into()), at.into()))
}

/// The sides of a box round the origin, many of them at no distance, and a rotation.
fn box_round_ball() -> impl Strategy<Value = (DVec3, DVec3, DAffine3)> {
    let sides =
        || prop::array::uniform3(prop_oneof![3 => Just(0.0), 1 => 0.0..0.2, 2 => 0.0..20.0]).prop_map(DVec3::from);
    (sides(), sides(), pose()).prop_map(|(below, above, pose)| (-below, above, DAffine3::from_mat3(pose.matrix3)))
}

/// One box, made in each of the ways that a placement can carry it.
fn posed_box((min, max): (DVec3, DVec3), pose: DAffine3, way: u8) -> Part {
    let unit = |origin, size| {
        block([0.0; 3], [1.0; 3]).placed(pose * DAffine3::from_translation(origin) * DAffine3::from_scale(size))
    };
    match way {
        0 => block(min, max).placed(pose),
        1 => unit(min, max - min),
        2 => unit(max, min - max),
        _ => block(min, max).baked(pose),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn boxes_agree_with_interval_arithmetic(
        one in grid_box(),
        two in grid_box(),
        pose in prop_oneof![1 => Just(DAffine3::IDENTITY), 4 => pose()],
        ways in [0..4_u8, 0..4_u8],
        tolerance in prop::sample::select(vec![0.0, TOLERANCE, 0.01, 0.45]),
    ) {
        let (a, b) = (posed_box(one, pose, ways[0]), posed_box(two, pose, ways[1]));
        let (low, high) = (one.0.max(two.0), one.1.min(two.1));
        let found = overlap(&a, &b, tolerance);
        prop_assert_eq!(found.is_some(), low.cmplt(high).all());
        if let Some(Penetration { depth, at }) = found {
            let at = pose.inverse().transform_point3(at);
            prop_assert!(at.cmpge(low - 1e-8).all() && at.cmple(high + 1e-8).all());
            // No less than the overlap is thick, and no more than the move that parts them.
            let parting = (one.1 - two.0).min(two.1 - one.0).min_element();
            prop_assert!(((high - low).min_element() - 1e-6..parting + 1e-6).contains(&depth), "{}", depth);
        }

        let nesting = (one.0 - two.0).min(two.1 - one.1).min_element().max((two.0 - one.0).min(one.1 - two.1).min_element());
        let expected = (low - high).max(DVec3::ZERO).length().max(nesting);
        let Closest { distance, points } = gap(&a, &b, f64::INFINITY).unwrap();
        prop_assert!((distance - expected).abs() < 1e-8 && (points[0].distance(points[1]) - expected).abs() < 1e-8);
    }

    #[test]
    fn boxes_at_any_angle_that_share_a_ball_overlap(boxes in [box_round_ball(), box_round_ball()], radius in 1e-3..0.1) {
        let [a, b] = boxes.map(|(min, max, turn)| block(min - radius, max + radius).placed(turn));
        let found = overlap(&a, &b, radius);
        prop_assert!(found.is_some_and(|found| found.depth > 2.0 * radius - 1e-7), "{:?}", found);
    }

    #[test]
    fn solids_of_two_pieces_overlap_when_any_pieces_do(boxes in [grid_box(), grid_box(), grid_box()], pose in pose()) {
        let [one, far, other] = boxes;
        let (far, other) = ((far.0 + DVec3::X * 7.0, far.1 + DVec3::X * 7.0), (other.0 + 2.0, other.1 + dvec3(4.0, 2.0, 2.0)));
        let pieces = block(one.0, one.1).with(block(far.0, far.1)).baked(pose);
        let expected = [one, far].iter().any(|piece| piece.0.max(other.0).cmplt(piece.1.min(other.1)).all());
        prop_assert_eq!(overlap(&pieces, &posed_box(other, pose, 3), TOLERANCE).is_some(), expected);
    }
}

/// Checks the shared volume in every pose and both orders.
#[track_caller]
fn assert_volume(a: &Part, b: &Part, expected: f64) {
    for (pose, (a, b)) in poses().into_iter().flat_map(|pose| [(pose, (a, b)), (pose, (b, a))]) {
        let found = shared_volume(a.body(pose), b.body(pose)).unwrap();
        assert!((found - expected).abs() < 1e-9 * expected.max(1000.0), "{found}, not {expected}");
    }
}

#[test]
fn shared_volume_is_exact_for_flat_faces() {
    let hollow = cube().with(block([2.0; 3], [8.0; 3]).inverted());
    let about_center = |linear| {
        let shift = DAffine3::from_translation(DVec3::splat(5.0));
        cube().placed(shift * linear * shift.inverse())
    };
    assert_volume(&cube(), &cube(), 1000.0);
    assert_volume(&cube(), &block([10.0, 0.0, 0.0], [20.0, 10.0, 10.0]), 0.0);
    assert_volume(&cube(), &block([0.0, 0.0, 10.0], [10.0, 10.0, 20.0]), 0.0);
    assert_volume(&cube(), &block([7.0, 0.0, 0.0], [20.0, 10.0, 10.0]), 300.0);
    assert_volume(&cube(), &block([1.0; 3], [3.0; 3]), 8.0);
    assert_volume(&hollow, &block([3.0; 3], [7.0; 3]), 0.0);
    assert_volume(&hollow, &block([1.0; 3], [9.0; 3]), 512.0 - 216.0);
    assert_volume(&cube(), &about_center(DAffine3::from_rotation_x(FRAC_PI_4)), 2000.0 * (SQRT_2 - 1.0));
    assert_volume(&cube(), &about_center(DAffine3::from_scale(dvec3(-0.5, 3.0, 1.0))), 500.0);
    assert_volume(&cube().baked(poses()[1]), &block([7.0, 0.0, 0.0], [20.0; 3]).baked(poses()[1]), 300.0);
    let open = sheet([0.0, 0.0, 5.0], DVec3::X, DVec3::Y, 1);
    assert_eq!(shared_volume(cube().body(DAffine3::IDENTITY), open.body(DAffine3::IDENTITY)), None);
}

#[test]
fn shared_volume_of_tubes_with_thousands_of_triangles() {
    let polygon = |radius: f64| 250.0 * radius * radius * (TAU / 500.0).sin();
    let raised = tube(8.0, 500).placed(DAffine3::from_translation(DVec3::Z * 4.0));
    assert_volume(&tube(5.0, 500), &raised, 6.0 * (polygon(20.0) - polygon(8.0)));
}
