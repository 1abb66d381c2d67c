//! What holds of any sketch. `PROPTEST_CASES` changes the number of cases.

use glam::{DAffine3, DVec2};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use semloop_contracts::{Edge, ErrorKind, Stop};
use semloop_geometry::sketch::{Constraint, Drawn, Place, Relation, Sketch};

fn config() -> ProptestConfig {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { ProptestConfig::default().cases } else { 24 };
    ProptestConfig {
        cases,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(0),
        max_shrink_iters: 20,
        ..ProptestConfig::default()
    }
}

fn places(points: &[DVec2]) -> Vec<Place> {
    points.iter().copied().map(Place::At).collect()
}

/// The lines `p.1`, `p.2` and so on.
fn polygon(corners: &[DVec2]) -> Sketch {
    let mut sketch = Sketch::default();
    sketch.pen().draw("p", Drawn::Polyline { points: places(corners), closed: true }, false).unwrap();
    sketch
}

fn hold(sketch: &mut Sketch, relation: Relation, of: &[&str], value: Option<f64>) {
    let of = Vec::from_iter(of.iter().map(|reference| sketch.item(reference).unwrap()));
    sketch.constrain(Constraint { value, ..Constraint::new("", relation, of) }).unwrap();
}

fn corner(sketch: &Sketch, number: usize) -> DVec2 {
    sketch.at(sketch.point(&format!("p.{number}.start")).unwrap())
}

/// From a hundredth of a millimetre to ten metres.
fn any_size() -> impl Strategy<Value = f64> {
    (-2.0..4.0).prop_map(|power| 10.0_f64.powf(power))
}

fn on_grid() -> impl Strategy<Value = DVec2> {
    (-2..11_i32, -2..11_i32).prop_map(|(x, y)| DVec2::new(x.into(), y.into()))
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_triangle_keeps_its_side_whatever_its_lengths(
        drawn in (-30.0..40.0, 0.2..30.0), wanted in (-2.0..3.0, 0.2..3.0), size in any_size(), side in prop_oneof![Just(1.0), Just(-1.0)],
    ) {
        let mut sketch = polygon(&[DVec2::ZERO, DVec2::new(10.0, 0.0), DVec2::new(drawn.0, drawn.1 * side)]);
        let apex = DVec2::new(wanted.0, wanted.1 * side) * size;
        hold(&mut sketch, Relation::Fix, &["p.1.start"], None);
        hold(&mut sketch, Relation::Horizontal, &["p.1"], None);
        for (line, length) in [("p.1", size), ("p.2", apex.distance(DVec2::X * size)), ("p.3", apex.length())] {
            hold(&mut sketch, Relation::Distance, &[line], Some(length));
        }
        let mut again = sketch.clone();
        sketch.solve(&Stop::default())?;
        again.solve(&Stop::default())?;
        prop_assert!(corner(&sketch, 3).distance(apex) < 1e-6, "{} is not {apex}", corner(&sketch, 3));
        prop_assert_eq!(sketch.freedom()?.degrees, 0);
        prop_assert_eq!(sketch, again);
    }

    #[test]
    fn rough_stairs_take_any_lengths(steps in vec((any_size(), any_size(), -2.0..2.0, -2.0..2.0), 1..6), away in -1e4..1e4) {
        let (mut drawn, mut wanted) = (vec![DVec2::ZERO], vec![DVec2::ZERO]);
        for (run, rise, x, y) in &steps {
            let [at, goal] = [drawn[drawn.len() - 1], wanted[wanted.len() - 1]];
            drawn.extend([at + DVec2::new(10.0, *y), at + DVec2::new(10.0 + x, 10.0)]);
            wanted.extend([goal + DVec2::X * *run, goal + DVec2::new(*run, *rise)]);
        }
        drawn.push(DVec2::Y * drawn[drawn.len() - 1].y);
        let mut sketch = polygon(&Vec::from_iter(drawn.iter().map(|point| point + away)));
        hold(&mut sketch, Relation::Coincident, &["p.1.start", "origin"], None);
        for at in 0..drawn.len() {
            let line = format!("p.{}", at + 1);
            hold(&mut sketch, [Relation::Horizontal, Relation::Vertical][at % 2], &[&line], None);
            if let Some(end) = wanted.get(at + 1) {
                hold(&mut sketch, Relation::Distance, &[&line], Some(end.distance(wanted[at])));
            }
        }
        sketch.solve(&Stop::default())?;
        for (goal, number) in wanted.iter().zip(1..) {
            prop_assert!(corner(&sketch, number).distance(*goal) < 1e-6);
        }
        prop_assert_eq!(sketch.freedom()?.degrees, 0);
    }

    #[test]
    fn a_conflict_names_its_own_constraints_and_no_others(lengths in vec(1.0..50.0, 5), first in 0..3_usize, count in 1..4_usize) {
        let mut sketch = polygon(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|at| DVec2::new(at * 10.0, at * at)));
        let lines = Vec::from_iter((1..=5).map(|number| format!("p.{number}")));
        lines.iter().zip(&lengths).for_each(|(line, length)| hold(&mut sketch, Relation::HorizontalDistance, &[line], Some(*length)));
        let (span, before) = (first..first + count, [format!("p.{}.start", first + 1), format!("p.{}.end", first + count)]);
        hold(&mut sketch, Relation::HorizontalDistance, &[&before[0], &before[1]], Some(lengths[span.clone()].iter().sum::<f64>() + 0.01));
        let unsolved = sketch.clone();
        let error = sketch.solve(&Stop::default()).unwrap_err();
        for (at, constraint) in sketch.constraints().iter().enumerate() {
            prop_assert_eq!(error.message.contains(&format!("`{}`", constraint.name)), at == 5 || span.contains(&at), "{}", &error.message);
        }
        prop_assert_eq!(sketch, unsolved);
    }

    /// On a grid, curves often overlap, touch or pass through one point.
    #[test]
    fn the_regions_in_a_square_fill_it(lines in vec((on_grid(), on_grid()), 0..7), circles in vec((on_grid(), 1..6_i32), 0..6)) {
        let mut sketch = Sketch::default();
        let mut pen = sketch.pen();
        pen.draw("square", Drawn::Rectangle { min: DVec2::ZERO, max: DVec2::splat(8.0) }, false)?;
        let lines = lines.into_iter().filter(|(from, to)| from != to).map(|ends| Drawn::Line(<[_; 2]>::from(ends).map(Place::At)));
        let circles = circles.into_iter().map(|(center, radius)| Drawn::Circle { center: Place::At(center), radius: radius.into() });
        for (at, curve) in lines.chain(circles).enumerate() {
            pen.draw(&format!("c{at}"), curve, false)?;
        }
        let regions = sketch.regions()?;
        let inside = regions.iter().filter(|region| (region.inner_point() - 4.0).abs().max_element() < 4.0);
        let area: f64 = inside.map(|region| region.area()).sum();
        prop_assert!((area - 64.0).abs() < 1e-6, "{area}");
        for region in regions.iter().step_by(5) {
            prop_assert_eq!(sketch.region(Some(region.inner_point()))?.area(), region.area());
        }
    }

    /// Through (0, 0), (w, h) and (2w, 0), the natural spline is y = h (3u - u³) / 2, with u from 0 to 1 and back.
    #[test]
    fn a_splines_arcs_keep_within_the_stated_deviation(width in 1.0..500.0, steepness in 0.01..4.0_f64) {
        let points = [DVec2::ZERO, DVec2::new(width, width * steepness), DVec2::X * 2.0 * width];
        let mut sketch = Sketch::default();
        let mut pen = sketch.pen();
        pen.draw("arch", Drawn::Spline { points: places(&points), closed: false }, false)?;
        pen.draw("floor", Drawn::Line([points[0], points[2]].map(Place::At)), false)?;
        let deviation = sketch.deviation(&sketch.figures()[0]).unwrap();
        let edges = sketch.region(None)?.profile(&DAffine3::IDENTITY)?.outline.0;
        prop_assert!(edges.len() < 200);
        for edge in edges {
            let Edge::Arc { from, center, sweep } = edge else { continue };
            for step in 0..=50 {
                let at = center + DVec2::from_angle(sweep * f64::from(step) / 50.0).rotate(from - center);
                let u: f64 = 1.0 - (at.x / width - 1.0).abs();
                let (height, slope) = (points[1].y * (3.0 * u - u.powi(3)) / 2.0, 1.5 * steepness * (1.0 - u * u));
                prop_assert!((at.y - height).abs() / slope.hypot(1.0) <= deviation);
            }
        }
    }
}

#[test]
fn a_solve_ends_when_it_is_stopped() {
    let (mut sketch, stop) = (polygon(&[DVec2::ZERO, DVec2::X, DVec2::Y]), Stop::default());
    hold(&mut sketch, Relation::Distance, &["p.1"], Some(2.0));
    stop.request();
    assert_eq!(sketch.solve(&stop).unwrap_err().kind, ErrorKind::Timeout);
}

#[test]
fn what_no_constraint_reaches_stays_where_it_was_drawn() {
    let corners = [DVec2::ZERO, DVec2::new(10.0, 0.0), DVec2::new(9.1, 7.3), DVec2::new(0.3, 8.7)];
    let mut sketch = polygon(&corners);
    hold(&mut sketch, Relation::Distance, &["p.1"], Some(14.0));
    sketch.solve(&Stop::default()).unwrap();
    let solved = [1, 2, 3, 4].map(|number| corner(&sketch, number));
    assert_eq!(solved, [DVec2::new(-2.0, 0.0), DVec2::new(12.0, 0.0), corners[2], corners[3]]);
    assert_eq!(sketch.freedom().unwrap().degrees, 7);
}
