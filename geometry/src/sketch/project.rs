//! A solid's edges, laid square onto a sketch's plane.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3};
use semloop_contracts::{
    Result,
    limits::{MAX_SKETCH_CURVES, MIN_SIZE_MM},
};

use super::{Sketch, meet, within};
use crate::{
    profile::{
        curve::{Arc, Curve, TOUCH, turn},
        place, refusal,
    },
    select::{self, Chain},
};

impl Sketch {
    /// Adds the edges, which are in the sketch's own coordinates, as fixed curves: `name`, or `NAME.1` and so on.
    ///
    /// Lines run towards +X, or +Y if they are upright, and arcs anticlockwise. The numbers go by direction and then by
    /// place, so they are the same on every host, and last while no two parallel edges pass each other.
    pub fn project(&mut self, name: &str, edges: &[Chain], construction: bool) -> Result<()> {
        self.require_new_curve(name).and(self.require_new_constraint(name))?;
        let (mut curves, mut error) = (Vec::<Curve>::new(), TOUCH);
        for edge in edges {
            let is_same = |one: &Curve, two: &Curve| {
                [0.0, 0.5, 1.0].iter().all(|at| one.point(*at).distance(two.point(*at)) <= 10.0 * TOUCH)
            };
            curves.extend(flattened(edge)?.filter(|new| !curves.iter().any(|known| is_same(known, new))));
            within("curves", curves.len(), MAX_SKETCH_CURVES)?;
            error = error.max(edge.error);
        }
        if curves.is_empty() {
            return Err(refusal(
                "the edges all stand square to the sketch, and have no length in it",
                "Select other edges.",
            ));
        }
        put_ends_on_circles(&mut curves, error);
        curves.sort_by_key(|curve| {
            let way = curve.heading(curve.from);
            let key = match curve.arc {
                None => [
                    0.0,
                    way.to_angle().rem_euclid(PI - 1e-9),
                    way.perp().dot(curve.from) * (way.x - TOUCH).signum(),
                    way.dot(curve.from),
                    0.0,
                ],
                Some(arc) => [1.0, arc.center.x, arc.center.y, arc.radius, (curve.point(0.5) - arc.center).to_angle()],
            };
            key.map(|figure| (figure * 1e4).round() as i64)
        });
        let mut pen = self.pen();
        curves.iter().zip(1..).try_for_each(|(curve, number): (_, u32)| {
            let own = if curves.len() == 1 { name.to_owned() } else { format!("{name}.{number}") };
            pen.fixed(own, curve, name, construction)
        })
    }
}

/// Nothing for a line that stands square to the plane.
fn flattened(edge: &Chain) -> Result<Option<Curve>> {
    let points: Vec<DVec2> = edge.picked.points.iter().map(|point| point.truncate()).collect();
    let (from, to) = (points[0], points[points.len() - 1]);
    let line = |from: DVec2, to: DVec2| {
        let is_backwards = if (to.x - from.x).abs() > TOUCH { to.x < from.x } else { to.y < from.y };
        let line = Curve { from, to, arc: None };
        (line.length() >= MIN_SIZE_MM).then(|| if is_backwards { line.reversed() } else { line })
    };
    match edge.curve {
        select::Curve::Line => Ok(line(from, to)),
        select::Curve::Circle { center, axis, radius } if axis.truncate().length() < 1e-9 => {
            let arc = arc_along(&points, center.truncate(), radius, edge.is_closed());
            Ok(Some(if arc.curvature() < 0.0 { arc.reversed() } else { arc }))
        }
        select::Curve::Circle { center, axis, radius } if axis.z.abs() < 1e-9 => {
            let across = axis.cross(DVec3::Z);
            let upright = edge.picked.points.iter().map(|at| DVec2::new(across.dot(*at - center), at.z - center.z));
            let arc = arc_along(&Vec::from_iter(upright), DVec2::ZERO, radius, edge.is_closed());
            let [low, high] = [-1.0, 1.0].map(|side| (center + across * side * arc.reach(DVec2::X * side)).truncate());
            Ok(line(low, high))
        }
        _ => Err(refusal(
            format!(
                "the edge through {} would be neither a line nor an arc in the sketch",
                place(points[points.len() / 2])
            ),
            "Select lines, and circles that are parallel or square to the sketch.",
        )),
    }
}

fn arc_along(points: &[DVec2], center: DVec2, radius: f64, closed: bool) -> Curve {
    let (from, to, sweep) = match closed {
        true => (center + DVec2::X * radius, center + DVec2::X * radius, TAU),
        false => (
            points[0],
            points[points.len() - 1],
            points.windows(2).map(|it| turn(it[0] - center, it[1] - center)).sum(),
        ),
    };
    Curve { from, to, arc: Some(Arc { center, radius, sweep }) }
}

/// On a faceted solid an arc may end on a facet. This moves such a corner to where the true curves meet.
fn put_ends_on_circles(curves: &mut [Curve], error: f64) {
    for (at, tip) in (0..curves.len()).flat_map(|at| [(at, 0), (at, 1)]) {
        let (arc, end) = (curves[at], [curves[at].from, curves[at].to][tip]);
        if arc.offset(end).abs() <= 1e-10 {
            continue;
        }
        let is_there = |point: DVec2| point.distance(end) <= TOUCH;
        let others = curves.iter().filter(|other| is_there(other.from) || is_there(other.to));
        let mut corners = others.flat_map(|other| meet::crossings(&arc, other));
        let corner = corners.find(|corner| corner.distance(end) <= 20.0 * error).unwrap_or(arc.foot(end));
        let ends = curves.iter_mut().flat_map(|curve| [&mut curve.from, &mut curve.to]);
        ends.filter(|point| is_there(**point)).for_each(|point| *point = corner);
    }
}
