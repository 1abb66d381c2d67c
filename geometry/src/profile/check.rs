//! Decides whether loops bound a region, on the exact lines and arcs.

use std::f64::consts::TAU;

use glam::DVec2;
use rstar::{
    AABB, RTree,
    primitives::{GeomWithData, Rectangle},
};
use semloop_contracts::{Result, limits::MIN_SIZE_MM};

use super::{
    curve::{self, Arc, Curve, PARALLEL, TOUCH},
    place, refusal,
};

/// Boxes round things, each with the thing's position in its list.
pub type Boxes = RTree<GeomWithData<Rectangle<[f64; 2]>, usize>>;

/// Past this many millimetres, which leaves room for the centre of a shallow arc, rounding is as large as a feature.
const FARTHEST: f64 = 1e12;

fn name(index: usize) -> String {
    if index == 0 { "the outline".to_owned() } else { format!("hole {index}") }
}

/// Checks that the profile's loop number `index` is a closed chain of real edges round some area.
pub fn is_loop(curves: &[Curve], index: usize) -> Result<()> {
    let is_usable = |point: DVec2| point.abs().cmple(DVec2::splat(FARTHEST)).all();
    if !curves.iter().all(|curve| is_usable(curve.from) && curve.arc.is_none_or(|arc| is_usable(arc.center))) {
        let message = format!("{} has a coordinate that is too large, or not a number", name(index));
        return Err(refusal(message, "Check the numbers and their unit."));
    }
    if curve::area_terms(curves).map(f64::abs).sum::<f64>() <= TOUCH * MIN_SIZE_MM {
        let message = format!("{} has zero area", name(index));
        return Err(refusal(message, "Give points that do not all lie on one line, and positive sizes."));
    }
    let is_whole = |curve: &Curve| {
        let arrives = |arc: Arc| {
            arc.sweep.abs() <= TAU + PARALLEL && curve.point(1.0).distance(curve.to) <= TOUCH + PARALLEL * arc.radius
        };
        curve.length() > TOUCH && curve.arc.is_none_or(arrives)
    };
    match curves.iter().find(|curve| !is_whole(curve)) {
        None => Ok(()),
        Some(curve) => Err(refusal(
            format!("the edge of {} from {} has no length, or misses the next edge", name(index), place(curve.from)),
            "Each edge must lead to a new point, where the next edge starts.",
        )),
    }
}

/// Checks that no loops cross or touch, and that those after the first lie inside it and outside each other.
pub fn bounds_region(loops: &[Vec<Curve>]) -> Result<()> {
    let edges: Vec<Boxes> = loops.iter().map(|curves| boxes(curves.iter().map(envelope))).collect();
    for (index, (curves, edges)) in loops.iter().zip(&edges).enumerate() {
        if let Some(point) = self_contact(curves, edges) {
            return Err(refusal(
                format!("{} crosses or touches itself at {}", name(index), place(point)),
                "List the points in order round the loop, and pass each place once.",
            ));
        }
    }
    let extents = boxes(edges.iter().map(|edges| edges.root().envelope()));
    let touching = |one: usize, two: usize| {
        loops[two].iter().find_map(|curve| {
            let mut near = edges[one].locate_in_envelope_intersecting(envelope(curve));
            near.find_map(|other| contact(curve, &loops[one][other.data], &[]))
        })
    };
    let surrounds = |outer: usize, inner: usize| encloses(&loops[outer], &edges[outer], loops[inner][0].from);
    let inside_hint = "A hole must lie wholly inside the outline. Draw a notch into the outline, or cut it afterwards.";
    let apart_hint = "Holes must be clear of each other. Draw them as one loop, or cut them in separate steps.";
    for (hole, hole_edges) in edges.iter().enumerate().skip(1) {
        if let Some(point) = touching(0, hole) {
            return Err(refusal(
                format!("hole {hole} touches or crosses the outline at {}", place(point)),
                inside_hint,
            ));
        }
        if !surrounds(0, hole) {
            return Err(refusal(format!("hole {hole} lies outside the outline"), inside_hint));
        }
        let near = extents.locate_in_envelope_intersecting(hole_edges.root().envelope());
        for other in near.map(|extent| extent.data).filter(|other| (1..hole).contains(other)) {
            let (large, small) = if loops[other].len() > loops[hole].len() { (other, hole) } else { (hole, other) };
            if let Some(point) = touching(large, small) {
                let message = format!("holes {other} and {hole} touch or overlap at {}", place(point));
                return Err(refusal(message, apart_hint));
            }
            if let Some((outer, inner)) = [(other, hole), (hole, other)].into_iter().find(|&(a, b)| surrounds(a, b)) {
                let hint = "Leave out the inner hole. An island inside a hole needs a profile of its own.";
                return Err(refusal(format!("hole {inner} is nested inside hole {outer}"), hint));
            }
        }
    }
    Ok(())
}

pub fn envelope(curve: &Curve) -> AABB<[f64; 2]> {
    let [left, down, right, up] = [-DVec2::X, -DVec2::Y, DVec2::X, DVec2::Y].map(|side| curve.reach(side) + TOUCH);
    AABB::from_corners([-left, -down], [right, up])
}

pub fn boxes(envelopes: impl Iterator<Item = AABB<[f64; 2]>>) -> Boxes {
    RTree::bulk_load(envelopes.enumerate().map(|(index, aabb)| GeomWithData::new(aabb.into(), index)).collect())
}

fn self_contact(curves: &[Curve], edges: &Boxes) -> Option<DVec2> {
    curves.iter().enumerate().find_map(|(index, curve)| {
        let near = edges.locate_in_envelope_intersecting(envelope(curve));
        near.map(|other| other.data).filter(|other| *other > index).find_map(|other| {
            let joints: &[DVec2] = match (other == index + 1, index == 0 && other + 1 == curves.len()) {
                (true, true) => &[curve.from, curve.to],
                (true, false) => &[curve.to],
                (false, true) => &[curve.from],
                (false, false) => &[],
            };
            contact(curve, &curves[other], joints)
        })
    })
}

/// A place where two curves meet, apart from the `joints` where they are meant to.
fn contact(one: &Curve, two: &Curve, joints: &[DVec2]) -> Option<DVec2> {
    let is_clear = |point: &DVec2, margin: f64| joints.iter().all(|joint| joint.distance(*point) > margin);
    let crossings = match (one.arc, two.arc, joints.first()) {
        (None, None, Some(_)) => return folds_back(one, two, joints[0]),
        (None, None, None) if is_beside(one, two) || is_beside(two, one) => return None,
        (_, _, Some(joint)) => [second_crossing(one, two, *joint); 2],
        (_, _, None) => crossings(one, two),
    };
    // Rounding turns a tangent joint into two crossings a hair apart.
    let crossings = crossings.into_iter().filter(|point| is_clear(point, MIN_SIZE_MM));
    let middles = [one, two].into_iter().map(|curve| curve.point(0.5)).filter(|point| is_clear(point, MIN_SIZE_MM));
    let ends = [one.from, one.to, two.from, two.to].into_iter().filter(|point| is_clear(point, TOUCH));
    crossings.chain(ends).chain(middles).find(|point| one.distance(*point) <= TOUCH && two.distance(*point) <= TOUCH)
}

fn folds_back(one: &Curve, two: &Curve, joint: DVec2) -> Option<DVec2> {
    let far_end = |line: &Curve| if line.from == joint { line.to } else { line.from };
    [(far_end(one), two), (far_end(two), one)]
        .into_iter()
        .find(|(end, line)| line.distance(*end) <= TOUCH)
        .map(|hit| hit.0)
}

/// Whether the line `other` keeps to one side of `line`, which settles most pairs cheaply.
fn is_beside(line: &Curve, other: &Curve) -> bool {
    let normal = line.inward(line.from);
    let (start, end) = ((other.from - line.from).dot(normal), (other.to - line.from).dot(normal));
    start.min(end) > TOUCH || start.max(end) < -TOUCH
}

/// Where the whole lines or circles of two curves meet again: `joint`, mirrored in their line of symmetry.
fn second_crossing(one: &Curve, two: &Curve, joint: DVec2) -> DVec2 {
    let (center, along) = match (one.arc, two.arc) {
        (Some(one), Some(two)) => (one.center, (two.center - one.center).perp().normalize_or_zero()),
        (Some(arc), None) => (arc.center, two.inward(joint).perp()),
        (None, Some(arc)) => (arc.center, one.inward(joint).perp()),
        (None, None) => return joint,
    };
    joint + along * 2.0 * along.dot(center - joint)
}

/// Where the whole lines or circles of two curves cross, or else come nearest. NaN where there is no such place.
pub fn crossings(one: &Curve, two: &Curve) -> [DVec2; 2] {
    let chord_ends = |arc: Arc, normal: DVec2, offset: f64| {
        let offset = offset.max(-arc.radius).min(arc.radius);
        let half = ((arc.radius - offset) * (arc.radius + offset)).sqrt();
        [half, -half].map(|along| arc.center + normal * offset + normal.perp() * along)
    };
    let through_line = |arc: Arc, line: &Curve| {
        let normal = line.inward(line.from);
        chord_ends(arc, normal, normal.dot(line.from - arc.center))
    };
    match (one.arc, two.arc) {
        (None, None) => {
            let along = two.to - two.from;
            [one.point((two.from - one.from).perp_dot(along) / (one.to - one.from).perp_dot(along)); 2]
        }
        (Some(arc), None) => through_line(arc, two),
        (None, Some(arc)) => through_line(arc, one),
        (Some(one), Some(two)) => {
            let (small, large) = if one.radius < two.radius { (one, two) } else { (two, one) };
            let apart = small.center.distance(large.center);
            let offset = ((apart - large.radius) * (apart + large.radius) + small.radius.powi(2)) / (2.0 * apart);
            chord_ends(small, (large.center - small.center) / apart, offset)
        }
    }
}

/// Whether a loop surrounds a point that is not on it, by the crossings of a ray to the right.
fn encloses(curves: &[Curve], edges: &Boxes, point: DVec2) -> bool {
    let ray = AABB::from_corners(point.to_array(), [f64::MAX, point.y]);
    let hits: usize = edges.locate_in_envelope_intersecting(ray).map(|edge| ray_hits(&curves[edge.data], point)).sum();
    hits % 2 == 1
}

pub fn ray_hits(curve: &Curve, point: DVec2) -> usize {
    let straddles = |from: DVec2, to: DVec2| (from.y > point.y) != (to.y > point.y);
    let Some(arc) = curve.arc else {
        let fraction = (point.y - curve.from.y) / (curve.to.y - curve.from.y);
        return usize::from(straddles(curve.from, curve.to) && curve.point(fraction).x > point.x);
    };
    // Split at its top and bottom, an arc only rises or falls, and keeps to one side of its centre.
    let travelled =
        |at: &DVec2| (curve::turn(curve.from - arc.center, *at - arc.center) * arc.sweep.signum()).rem_euclid(TAU);
    let mut stops: Vec<DVec2> = [DVec2::Y, DVec2::NEG_Y].into_iter().filter_map(|side| curve.apex(side)).collect();
    stops.sort_by(|one, two| travelled(one).total_cmp(&travelled(two)));
    stops.insert(0, curve.from);
    stops.push(curve.to);
    let half_width = (arc.radius.powi(2) - (point.y - arc.center.y).powi(2)).max(0.0).sqrt();
    let is_hit = |piece: &&[DVec2]| {
        let side = ((piece[1].y - piece[0].y) * arc.sweep).signum();
        straddles(piece[0], piece[1]) && arc.center.x + side * half_width > point.x
    };
    stops.windows(2).filter(is_hit).count()
}
