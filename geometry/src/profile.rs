//! Builds loops of lines and arcs, and assembles them into checked profiles.

pub(crate) mod check;
pub(crate) mod curve;
#[cfg(test)]
mod tests;

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::DVec2;
use semloop_contracts::{Edge, Error, ErrorKind, Loop, Plane, Profile, Result, limits::MAX_PROFILE_EDGES};

use self::curve::{Curve, TOUCH};

/// A step of a path, from wherever the one before it ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Segment {
    Line { to: DVec2 },
    Arc { via: DVec2, to: DVec2 },
}

/// The loop through these corners. A corner given twice in a row, or again at the end, counts once.
pub fn polygon(points: &[DVec2]) -> Result<Loop> {
    let mut corners = points.to_vec();
    corners.dedup_by(|next, last| coincide(*next, *last));
    if corners.len() > 1 && coincide(corners[0], corners[corners.len() - 1]) {
        corners.pop();
    }
    if corners.len() < 3 {
        return Err(refusal(
            format!("a polygon needs at least 3 different points, and this has {}", corners.len()),
            "List the corners in order round the polygon.",
        ));
    }
    Ok(Loop(corners.into_iter().map(|from| Edge::Line { from }).collect()))
}

/// An upright rectangle. `corner_radius` runs from zero to half the shorter side.
pub fn rectangle(min: DVec2, max: DVec2, corner_radius: f64) -> Result<Loop> {
    let size = max - min;
    if !size.cmpgt(DVec2::splat(TOUCH)).all() {
        return Err(refusal(
            format!("the rectangle from {} to {} has no area", place(min), place(max)),
            "`max` must be greater than `min` in both x and y.",
        ));
    }
    let largest = size.min_element() / 2.0;
    if !(0.0..=largest + TOUCH).contains(&corner_radius) {
        return Err(refusal(
            format!("a corner radius of {} does not fit the rectangle", length(corner_radius)),
            format!("Give a `corner_radius` from 0 to {}, which is half the shorter side.", length(largest)),
        ));
    }
    let corners = [min, DVec2::new(max.x, min.y), max, DVec2::new(min.x, max.y)];
    if corner_radius <= TOUCH {
        return polygon(&corners);
    }
    let radius = if largest - corner_radius <= TOUCH { largest } else { corner_radius };
    let mut edges = Vec::new();
    for (corner, leaving) in corners.into_iter().zip([DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y]) {
        let from = corner + leaving.perp() * radius;
        edges.push(Edge::Arc { from, center: from + leaving * radius, sweep: FRAC_PI_2 });
        if size.dot(leaving).abs() - 2.0 * radius > TOUCH {
            edges.push(Edge::Line { from: corner + leaving * radius });
        }
    }
    Ok(Loop(edges))
}

pub fn circle(center: DVec2, radius: f64) -> Loop {
    Loop(vec![Edge::Arc { from: center + DVec2::X * radius, center, sweep: TAU }])
}

/// A slot whose round ends are centred on `from` and `to`.
pub fn slot(from: DVec2, to: DVec2, width: f64) -> Result<Loop> {
    if width.is_nan() || width <= TOUCH {
        return Err(refusal(format!("a slot {} wide has no area", length(width)), "Give a positive `width`."));
    }
    if coincide(from, to) {
        return Err(refusal(
            format!("both ends of the slot are at {}", place(from)),
            "`from` and `to` are the centres of the round ends. Move them apart, or use a `circle`.",
        ));
    }
    let left = (to - from).normalize_or_zero().perp() * width / 2.0;
    Ok(Loop(vec![
        Edge::Line { from: from - left },
        Edge::Arc { from: to - left, center: to, sweep: PI },
        Edge::Line { from: to + left },
        Edge::Arc { from: from + left, center: from, sweep: PI },
    ]))
}

/// The loop that follows `segments` from `start`, where they must also end.
pub fn path(start: DVec2, segments: &[Segment]) -> Result<Loop> {
    let mut edges = Vec::with_capacity(segments.len());
    let mut from = start;
    for (segment, number) in segments.iter().zip(1..) {
        match *segment {
            Segment::Line { to } if coincide(from, to) => {}
            Segment::Line { to } => {
                edges.push(Edge::Line { from });
                from = to;
            }
            Segment::Arc { via, to } => {
                let to = if coincide(to, start) { start } else { to };
                edges.push(arc_through(from, via, to).map_err(|error| error.about(format!("segment {number}")))?);
                from = to;
            }
        }
    }
    if edges.is_empty() {
        return Err(refusal(
            "the path goes nowhere",
            "Give `segments` that lead round the region and back to `start`.",
        ));
    }
    if !coincide(from, start) {
        let gap = length(from.distance(start));
        return Err(refusal(
            format!("the path is open: it ends at {}, a gap of {gap} from its start", place(from)),
            format!("End the last segment at the start, {}, or add a `line_to` there.", place(start)),
        ));
    }
    Ok(Loop(edges))
}

pub(crate) fn arc_through(from: DVec2, via: DVec2, to: DVec2) -> Result<Edge> {
    if coincide(from, to) && !coincide(from, via) {
        return Ok(Edge::Arc { from, center: from.midpoint(via), sweep: TAU });
    }
    let (to_via, chord) = (via - from, to - from);
    let turn = to_via.perp_dot(chord);
    if coincide(from, via) || turn.abs() <= TOUCH * chord.length() {
        return Err(refusal(
            format!("no arc runs through {}, {} and {}: they lie on one line", place(from), place(via), place(to)),
            "`via` is a point on the arc between its ends, not the centre. Use `line_to` for a straight edge.",
        ));
    }
    let center = from + (to_via * chord.length_squared() - chord * to_via.length_squared()).perp() / (2.0 * turn);
    // An arc sweeps twice the turn between the chords to and from any of its points.
    Ok(Edge::Arc { from, center, sweep: 2.0 * curve::turn(to_via, to - via) })
}

/// The region inside `outline` and outside `holes`, which may wind either way but must not cross or touch.
pub fn assemble(plane: Plane, outline: Loop, holes: Vec<Loop>) -> Result<Profile> {
    let mut loops = curves(&outline, &holes)?;
    check::bounds_region(&loops)?;
    for (index, curves) in loops.iter_mut().enumerate() {
        if (curve::area(curves) > 0.0) != (index == 0) {
            curve::reverse(curves);
        }
    }
    let to_loop = |curves: &Vec<Curve>| Loop(curves.iter().map(Curve::edge).collect());
    Ok(Profile { plane, outline: to_loop(&loops[0]), holes: loops[1..].iter().map(to_loop).collect() })
}

/// The outline and then the holes, each checked on its own to be a closed chain round some area.
pub(crate) fn curves(outline: &Loop, holes: &[Loop]) -> Result<Vec<Vec<Curve>>> {
    let loops = || std::iter::once(outline).chain(holes);
    let count: usize = loops().map(|edges| edges.0.len()).sum();
    if count > MAX_PROFILE_EDGES {
        return Err(ErrorKind::ComplexityBudgetExceeded
            .because(format!("the profile has {count} edges, and the limit is {MAX_PROFILE_EDGES}")));
    }
    let checked = |(index, edges)| {
        let curves = Curve::chain(edges);
        check::is_loop(&curves, index).map(|()| curves)
    };
    loops().enumerate().map(checked).collect()
}

fn coincide(one: DVec2, other: DVec2) -> bool {
    one.distance(other) <= TOUCH
}

pub(crate) fn refusal(message: impl Into<String>, hint: impl Into<String>) -> Error {
    ErrorKind::InvalidGeometry.because(message).with_hint(hint)
}

/// A length as messages give it.
pub(crate) fn length(millimetres: f64) -> String {
    format!("{} mm", rounded(millimetres))
}

/// A point of a profile as messages give it.
pub(crate) fn place(point: DVec2) -> String {
    format!("({}, {}) mm", rounded(point.x), rounded(point.y))
}

pub(crate) fn rounded(number: f64) -> f64 {
    // Adding zero turns -0.0 into 0.0.
    (number * 1e6).round() / 1e6 + 0.0
}
