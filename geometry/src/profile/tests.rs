use glam::dvec2;

use super::*;

fn corners(points: &[[f64; 2]]) -> Loop {
    polygon(&points.iter().copied().map(DVec2::from).collect::<Vec<_>>()).unwrap()
}

fn square() -> Loop {
    rectangle(DVec2::ZERO, DVec2::splat(10.0), 0.0).unwrap()
}

fn line(x: f64, y: f64) -> Segment {
    Segment::Line { to: dvec2(x, y) }
}

fn arc(via: [f64; 2], to: [f64; 2]) -> Segment {
    Segment::Arc { via: via.into(), to: to.into() }
}

#[track_caller]
fn assert_area(edges: &Loop, expected: f64) {
    let actual = curve::area(&Curve::chain(edges));
    assert!((actual - expected).abs() < 1e-10, "{actual} is not {expected}");
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind, ErrorKind::InvalidGeometry);
    assert!(error.message.contains(words), "{error}");
}

#[test]
fn loops_have_their_textbook_areas() {
    let root = 0.5_f64.sqrt();
    let spandrel = [line(1., 0.), arc([1. - root, 1. - root], [0., 1.]), line(0., 0.)];
    let cases = [
        (corners(&[[0., 0.], [0., 3.], [4., 0.], [0., 0.]]), 3, 6.0),
        (rectangle(DVec2::ZERO, dvec2(8., 4.), 1.0).unwrap(), 8, 28.0 + PI),
        (rectangle(DVec2::ZERO, dvec2(8., 4.), 2.0).unwrap(), 6, 16.0 + 4.0 * PI),
        (rectangle(DVec2::ZERO, dvec2(4., 4.), 2.0).unwrap(), 4, 4.0 * PI),
        (circle(dvec2(1., 2.), 3.0), 1, 9.0 * PI),
        (slot(dvec2(1., 1.), dvec2(4., 5.), 2.0).unwrap(), 4, 10.0 + PI),
        (path(DVec2::X, &[arc([-1., 0.], [0., 1.]), line(0., 0.), line(1., 0.)]).unwrap(), 3, 0.75 * PI),
        (path(DVec2::X, &[arc([-1., 0.], [1., 0.])]).unwrap(), 1, PI),
        (path(DVec2::ZERO, &spandrel).unwrap(), 3, 1.0 - PI / 4.0),
    ];
    for (edges, count, area) in cases {
        let outline = assemble(Plane::XY, edges, vec![]).unwrap().outline;
        assert_eq!(outline.0.len(), count);
        assert_area(&outline, area);
    }
}

#[test]
fn holes_run_clockwise_and_may_come_close() {
    let profile = assemble(Plane::XY, circle(DVec2::ZERO, 5.0), vec![circle(DVec2::ZERO, 4.999)]).unwrap();
    assert_area(&profile.holes[0], -PI * 4.999 * 4.999);
}

#[test]
fn builders_say_what_is_wrong() {
    assert_refused(polygon(&[DVec2::ZERO, DVec2::X, DVec2::ZERO]), "at least 3");
    assert_refused(rectangle(DVec2::ONE, DVec2::ZERO, 0.0), "no area");
    assert_refused(rectangle(DVec2::ZERO, DVec2::ONE, 0.6), "0.6 mm does not fit");
    assert_refused(slot(DVec2::ONE, DVec2::ONE, 1.0), "both ends");
    assert_refused(path(DVec2::ZERO, &[line(5., 0.), line(3., 4.)]), "a gap of 5 mm");
    assert_refused(path(DVec2::ZERO, &[line(5., 0.), arc([2., 0.], [0., 0.])]), "segment 2: no arc");
}

#[test]
fn unsound_outlines_are_refused_by_name() {
    let arc_through_base = [line(10., 0.), line(10., 2.), arc([5., -1.], [0., 2.]), line(0., 0.)];
    let arc_through_neighbour = [line(10., 0.), arc([7., -1.], [4., 3.]), line(0., 0.)];
    let cases = [
        (Loop(vec![]), "zero area"),
        (circle(DVec2::ZERO, 0.0), "zero area"),
        (circle(DVec2::ZERO, f64::NAN), "not a number"),
        (corners(&[[0., 0.], [1., 1.], [3., 3.]]), "zero area"),
        (corners(&[[0., 0.], [2., 2.], [2., 0.], [0., 2.]]), "itself at (1, 1) mm"),
        (corners(&[[0., 0.], [4., 0.], [4., 4.], [2., 0.], [0., 4.]]), "itself at (2, 0) mm"),
        (corners(&[[0., 0.], [6., 0.], [4., 0.], [4., 4.]]), "itself"),
        (path(DVec2::ZERO, &arc_through_base).unwrap(), "itself"),
        (path(DVec2::ZERO, &arc_through_neighbour).unwrap(), "itself"),
        (path(DVec2::ZERO, &[arc([1., 1.], [2., 0.]), arc([1., 1.], [0., 0.])]).unwrap(), "itself"),
    ];
    for (outline, words) in cases {
        assert_refused(assemble(Plane::XY, outline, vec![]), words);
    }
}

#[test]
fn misplaced_holes_are_refused_by_name() {
    let at = |x: f64, radius: f64| circle(dvec2(x, 5.0), radius);
    let cases = [
        (vec![at(-5., 1.)], "hole 1 lies outside"),
        (vec![at(5., 20.)], "hole 1 lies outside"),
        (vec![at(1., 1.)], "touches or crosses the outline at (0, 5) mm"),
        (vec![at(0.5, 1.)], "touches or crosses the outline"),
        (vec![at(3., 1.), at(5., 1.)], "holes 1 and 2 touch or overlap at (4, 5) mm"),
        (vec![at(3., 1.), at(4., 1.)], "touch or overlap"),
        (vec![at(3., 1.), at(3., 1.)], "touch or overlap"),
        (vec![at(5., 1.), at(5., 3.)], "hole 1 is nested inside hole 2"),
    ];
    for (holes, words) in cases {
        assert_refused(assemble(Plane::XY, square(), holes), words);
    }
}

#[test]
fn takes_as_many_edges_as_the_limit_and_no_more() {
    let half = MAX_PROFILE_EDGES as u32 / 2;
    let rim: Vec<DVec2> =
        (0..half).map(|step| DVec2::from_angle(TAU * f64::from(step) / f64::from(half)) * 1e3).collect();
    let hole = |index: u32| circle(dvec2(f64::from(index % 250), f64::from(index / 250)), 0.4);
    let with_holes = |count: u32| assemble(Plane::XY, polygon(&rim).unwrap(), (0..count).map(hole).collect());
    assert!(with_holes(half).is_ok());
    assert_eq!(with_holes(half + 1).unwrap_err().kind, ErrorKind::ComplexityBudgetExceeded);
}
