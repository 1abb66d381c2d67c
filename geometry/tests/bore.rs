//! Spans of drills in parts whose answers have closed forms.

use std::f64::consts::TAU;

use glam::{DAffine3, DQuat, DVec3, dvec3};
use proptest::prelude::*;
use semloop_contracts::Mesh;
use semloop_geometry::bore::{Depth, Drill, Site, Span, obstructed, survey};

const SIDES: u32 = 360;

/// A prism from y = -20 to 20, over an anticlockwise (x, z) outline that its first corner sees all of.
fn prism(outline: &[[f64; 2]]) -> Mesh {
    let n = outline.len() as u32;
    let points = [-20.0, 20.0].iter().flat_map(|y| outline.iter().map(|[x, z]| dvec3(*x, *y, *z))).collect();
    let caps = (1..n - 1).flat_map(|i| [[0, i, i + 1], [n, n + i + 1, n + i]]);
    let walls = (0..n).map(|i| (i, (i + 1) % n)).flat_map(|(i, j)| [[i, n + i, n + j], [i, n + j, j]]);
    Mesh { points, triangles: caps.chain(walls).collect() }
}

fn slab(bottom: f64, top: f64) -> Mesh {
    prism(&[[-20.0, bottom], [20.0, bottom], [20.0, top], [-20.0, top]])
}

/// An anticlockwise (radius, z) outline turned about Z.
fn turned(outline: &[[f64; 2]]) -> Mesh {
    let n = outline.len() as u32;
    let angles = (0..SIDES).map(|side| (TAU * f64::from(side) / f64::from(SIDES)).sin_cos());
    let points = angles.flat_map(|(sin, cos)| outline.iter().map(move |[r, z]| dvec3(r * cos, r * sin, *z))).collect();
    let at = |side: u32, corner: u32| side % SIDES * n + corner % n;
    let quad = |s, c| [[at(s, c), at(s + 1, c), at(s + 1, c + 1)], [at(s, c), at(s + 1, c + 1), at(s, c + 1)]];
    let leaves_axis = |triangle: &[u32; 3]| triangle.iter().any(|point| outline[(point % n) as usize][0] > 0.0);
    let triangles = (0..SIDES * n).flat_map(|index| quad(index / n, index % n)).filter(leaves_axis).collect();
    Mesh { points, triangles }
}

fn tube(inner: f64, outer: f64, bottom: f64, top: f64) -> Mesh {
    turned(&[[inner, bottom], [outer, bottom], [outer, top], [inner, top]])
}

fn both(mut one: Mesh, two: Mesh) -> Mesh {
    let first = one.points.len() as u32;
    one.triangles.extend(two.triangles.iter().map(|triangle| triangle.map(|point| point + first)));
    one.points.extend(two.points);
    one
}

fn down(radius: f64, depth: Depth) -> Drill {
    Drill { direction: DVec3::NEG_Z, radius, mouth_radius: radius, depth, tolerance: 1e-3 }
}

fn site(mesh: &Mesh, drill: Drill, entry: DVec3) -> Site {
    survey(mesh, &drill, &[entry])[0]
}

#[track_caller]
fn span(mesh: &Mesh, drill: Drill, entry: DVec3) -> Span {
    let Site::Cuts(span) = site(mesh, drill, entry) else { panic!("{:?}", site(mesh, drill, entry)) };
    assert_eq!(obstructed(mesh, &drill, &[(entry, span)]), [0], "the hole is not drilled yet");
    span
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 2e-3, "{actual} is not {expected}");
}

#[test]
fn a_plate_is_drilled_on_the_diagonal_of_its_face() {
    let plate = slab(-8.0, 0.0);
    assert_eq!(
        span(&plate, down(2.0, Depth::Blind(3.0)), DVec3::ZERO),
        Span { start: -0.1, end: 3.0, mouth_contact: 0.0 }
    );
    assert!(span(&plate, down(2.0, Depth::Through), DVec3::ZERO).end > 8.0);
    assert_near(span(&plate, down(2.0, Depth::Next), DVec3::ZERO).end, 8.1);
    let from_above = span(&plate, down(2.0, Depth::Through), dvec3(0.0, 0.0, 5.0));
    assert_eq!((from_above.start, from_above.mouth_contact), (0.0, 5.0));
}

#[test]
fn entries_in_material_are_buried_and_drills_in_air_miss() {
    let (plate, drill) = (slab(-8.0, 0.0), down(2.0, Depth::Through));
    let entries = [dvec3(0.0, 0.0, -0.01), dvec3(22.0, 0.0, 0.0), dvec3(0.0, 0.0, -8.0), DVec3::NAN];
    assert_eq!(survey(&plate, &drill, &entries), [Site::Buried, Site::Misses, Site::Misses, Site::Misses]);
    assert_eq!(site(&plate, down(2.0, Depth::Blind(5.0)), dvec3(0.0, 0.0, 5.0)), Site::Misses);
    assert_eq!(site(&Mesh::default(), drill, DVec3::ZERO), Site::Misses);
    assert_eq!(survey(&plate, &drill, &[]), []);
    assert_near(span(&plate, drill, dvec3(0.0, 0.0, -5e-4)).start, -0.1005);
    assert_near(span(&plate, drill, dvec3(21.0, 0.0, 0.0)).start, -0.1);
}

#[test]
fn an_axis_through_a_vertex_crosses_once() {
    let cone = turned(&[[0.0, -10.0], [10.0, -10.0], [0.0, 0.0]]);
    assert_eq!(site(&cone, down(1.0, Depth::Next), dvec3(0.0, 0.0, -5.0)), Site::Buried);
    assert_eq!(site(&cone, down(1.0, Depth::Next), dvec3(0.0, 0.0, -11.0)), Site::Misses);
    assert_near(span(&cone, down(1.0, Depth::Next), DVec3::ZERO).end, 10.05);
}

#[test]
fn a_hole_opens_fully_on_a_slope_and_in_a_dish() {
    let wedge = prism(&[[-20.0, -15.0], [20.0, -15.0], [20.0, 10.0], [-20.0, -10.0]]);
    assert_near(span(&wedge, down(2.0, Depth::Through), DVec3::ZERO).start, -1.1);
    assert_near(span(&wedge, Drill { mouth_radius: 4.0, ..down(2.0, Depth::Through) }, DVec3::ZERO).start, -2.1);
    assert_near(span(&wedge, down(2.0, Depth::Through), dvec3(0.0, 0.0, 3.0)).mouth_contact, 2.0);
    let dish = turned(&[[0.0, -5.0], [9.0, -5.0], [9.0, 8.5], [1.0, 0.5], [0.0, 0.0]]);
    assert_near(span(&dish, down(2.0, Depth::Through), DVec3::ZERO).start, -1.6);
}

#[test]
fn nothing_else_behind_the_entry_is_cut() {
    let drill = down(2.0, Depth::Through);
    assert_near(span(&both(slab(-8.0, 0.0), slab(0.06, 4.0)), drill, DVec3::ZERO).start, -0.03);
    assert_near(span(&both(slab(-8.0, 0.0), slab(9.0, 12.0)), drill, DVec3::ZERO).start, -0.1);
    assert_eq!(span(&both(slab(-8.0, 0.0), slab(9.0, 12.0)), drill, dvec3(0.0, 0.0, 9.0)).start, 0.0);
    let angle = prism(&[[3.0, 0.0], [-20.0, 0.0], [-20.0, -8.0], [9.0, -8.0], [9.0, 30.0], [3.0, 30.0]]);
    assert_near(span(&angle, drill, DVec3::ZERO).start, -0.1);
    assert_eq!(span(&angle, Drill { mouth_radius: 4.0, ..drill }, DVec3::ZERO).start, 0.0);
}

#[test]
fn next_goes_through_one_wall() {
    let pipe = tube(8.0, 10.0, -20.0, 20.0);
    let across = Drill { direction: DVec3::NEG_X, ..down(3.0, Depth::Next) };
    let inwards = span(&pipe, across, dvec3(10.0, 0.0, 0.0));
    assert_near(inwards.start, -0.15);
    assert_near(inwards.end, 10.0 - 55.0_f64.sqrt() + 0.15);
    let outwards = span(&pipe, across, dvec3(-8.0, 0.0, 0.0));
    assert_near(outwards.start, 55.0_f64.sqrt() - 8.0 - 0.15);
    assert_near(outwards.end, 2.15);
    assert_near(span(&both(slab(-2.0, 0.0), slab(-9.0, -2.1)), down(3.0, Depth::Next), DVec3::ZERO).end, 2.05);
}

#[test]
fn a_bore_can_be_widened_or_deepened_but_not_drilled_again() {
    let washer = tube(2.0, 10.0, -8.0, 0.0);
    assert_eq!(site(&washer, down(2.0, Depth::Through), DVec3::ZERO), Site::Misses);
    let wider = span(&washer, down(3.0, Depth::Next), DVec3::ZERO);
    assert_near(wider.start, -0.15);
    assert_near(wider.end, 8.15);
    let cup = turned(&[[0.0, -8.0], [9.0, -8.0], [9.0, 0.0], [2.0, 0.0], [2.0, -3.0], [0.0, -3.0]]);
    assert_eq!(site(&cup, down(2.0, Depth::Blind(3.0)), DVec3::ZERO), Site::Misses);
    assert_near(span(&cup, down(2.0, Depth::Blind(4.0)), DVec3::ZERO).mouth_contact, 3.0);
}

#[test]
fn short_narrow_and_misplaced_bores_are_obstructed() {
    let cup = turned(&[[0.0, -8.0], [9.0, -8.0], [9.0, 0.0], [2.0, 0.0], [2.0, -3.0], [0.0, -3.0]]);
    let hole = |x, end| (dvec3(x, 0.0, 0.0), Span { start: -0.1, end, mouth_contact: 0.0 });
    let holes = [hole(0.0, 3.0), hole(0.0, 3.01), hole(0.01, 3.0), hole(5.5, 3.0)];
    assert_eq!(obstructed(&cup, &down(2.0, Depth::Blind(3.0)), &holes), [1, 2, 3]);
    assert_eq!(obstructed(&cup, &down(2.01, Depth::Blind(3.0)), &holes[..1]), [0]);
}

#[test]
fn a_coarse_tolerance_hides_no_foil_shallow_hole_or_fine_drill() {
    let coarse = |radius, depth| Drill { tolerance: 0.1, ..down(radius, depth) };
    span(&slab(-0.01, 0.0), coarse(2.0, Depth::Through), DVec3::ZERO);
    span(&slab(-8.0, 0.0), coarse(2.0, Depth::Blind(0.01)), DVec3::ZERO);
    span(&slab(-8.0, 0.0), coarse(0.01, Depth::Next), DVec3::ZERO);
}

#[test]
fn each_hole_of_a_grid_gets_its_own_answer() {
    let entries: Vec<DVec3> =
        (0..10_000).map(|i| dvec3(f64::from(i % 100 - 50), f64::from(i / 100 - 50), 0.0)).collect();
    let sites = survey(&tube(10.5, 40.5, -1.0, 0.0), &down(0.25, Depth::Through), &entries);
    for (entry, site) in entries.iter().zip(sites) {
        let clearance = (entry.length() - 25.5).abs() - 15.25;
        assert!(clearance.abs() < 0.01 || (clearance > 0.0) == (site == Site::Misses), "{entry}: {site:?}");
    }
}

proptest! {
    #[test]
    fn spans_do_not_depend_on_where_the_part_stands(
        turn in prop::array::uniform3(-3.0..3.0),
        shift in prop::array::uniform3(-1e4..1e4),
    ) {
        let placement = DAffine3::from_rotation_translation(DQuat::from_scaled_axis(turn.into()), shift.into());
        let mut angle = prism(&[[3.0, 0.0], [-20.0, 0.0], [-20.0, -8.0], [9.0, -8.0], [9.0, 30.0], [3.0, 30.0]]);
        angle.points.iter_mut().for_each(|point| *point = placement.transform_point3(*point));
        let drill = Drill { direction: placement.transform_vector3(DVec3::NEG_Z), ..down(2.0, Depth::Next) };
        for (x, start) in [(-8.5, -0.1), (2.0, 0.0), (-20.0, -0.1)] {
            let span = span(&angle, drill, placement.transform_point3(dvec3(x, 0.0, 0.0)));
            assert_near(span.start, start);
            assert_near(span.end, 8.1);
        }
        prop_assert_eq!(site(&angle, drill, placement.transform_point3(dvec3(3.0, 0.0, -4.0))), Site::Buried);
    }
}
