//! A body as a wall meets it. X runs along the wall's line, Y is the depth from it, and Z crosses the wall.

use glam::DVec3;

use crate::{bounds::extent, clip};

/// Lengths that differ by less than this are rounding.
pub(super) const SAME: f64 = 1e-6;

/// The depths at one place on the line, taken over the wall's whole thickness.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gate {
    pub at: f64,
    /// Where material first appears.
    pub near: f64,
    /// Where there is material right across.
    pub full: f64,
    /// Where it first ends again; infinite if there is none.
    pub exit: f64,
}

/// No corner of the mesh lies between these gates, so a straight line that is in material at both stays in it.
pub(super) type Strip = [Gate; 2];

impl Gate {
    pub fn meets_body(&self) -> bool {
        self.exit.is_finite()
    }

    pub fn is_buried(&self) -> bool {
        self.meets_body() && self.full <= SAME
    }

    pub fn towards(self, other: Self, share: f64) -> Self {
        let mix = |from: f64, to: f64| from + (to - from) * share;
        Self {
            at: mix(self.at, other.at),
            near: mix(self.near, other.near),
            full: mix(self.full, other.full),
            exit: mix(self.exit, other.exit),
        }
    }
}

/// The strips, in order, over all of the body that the wall could meet and the line from 0 to `length`.
pub(super) fn across(points: &[DVec3], triangles: &[[u32; 3]], thickness: f64, length: f64) -> Vec<Strip> {
    // A face that is flush with a side of the wall is not in its way.
    let half = thickness / 2.0 - SAME;
    let (mut exits, mut others) = (Vec::new(), Vec::new());
    for triangle in triangles {
        let corners @ [a, b, c] = triangle.map(|point| points[point as usize]);
        let within = clip::polygon(&clip::polygon(&corners, |at| half - at.z), |at| half + at.z);
        let piece = clip::polygon(&within, |at| at.y);
        if piece.len() >= 3 {
            let is_exit = (b - a).cross(c - a).normalize_or_zero().y > 1e-9;
            if is_exit { &mut exits } else { &mut others }.push(piece);
        }
    }
    let corners = exits.iter().chain(&others).flatten().map(|corner| corner.x);
    let mut stops: Vec<f64> = corners.filter(|at| at.abs() > SAME && (at - length).abs() > SAME).collect();
    stops.extend([0.0, length]);
    stops.sort_by(f64::total_cmp);
    stops.dedup_by(|next, kept| *next - *kept <= SAME);

    let open = |at| Gate { at, near: f64::INFINITY, full: 0.0, exit: f64::INFINITY };
    let mut strips: Vec<Strip> = stops.windows(2).map(|pair| [open(pair[0]), open(pair[1])]).collect();
    for piece in &exits {
        for gate in under(piece, &mut strips).as_flattened_mut() {
            gate.exit = gate.exit.min(depths(piece, gate.at)[0]);
        }
    }
    for piece in &others {
        for strip in under(piece, &mut strips) {
            let spans = strip.map(|gate| depths(piece, gate.at));
            if strip.iter().zip(spans).any(|(gate, [least, _])| least < gate.exit - SAME) {
                for (gate, [least, most]) in strip.iter_mut().zip(spans) {
                    (gate.near, gate.full) = (gate.near.min(least), gate.full.max(most));
                }
            }
        }
    }
    strips.as_flattened_mut().iter_mut().for_each(|gate| gate.near = gate.near.min(gate.full));
    strips
}

fn under<'a>(piece: &[DVec3], strips: &'a mut [Strip]) -> &'a mut [Strip] {
    let ends = extent(piece.iter().map(|corner| corner.x));
    let [first, last] = ends.map(|at| strips.partition_point(|[start, end]| start.at + end.at < 2.0 * at));
    &mut strips[first..last]
}

/// The least and the greatest depth of a convex piece at one place on the line.
fn depths(piece: &[DVec3], at: f64) -> [f64; 2] {
    let [start, end] = extent(piece.iter().map(|corner| corner.x));
    let at = at.clamp(start, end);
    let edges = piece.iter().zip(piece.iter().cycle().skip(1));
    let crossings = edges.filter(|(from, to)| (from.x - at) * (to.x - at) < 0.0);
    let crossings = crossings.map(|(from, to)| from.lerp(*to, (at - from.x) / (to.x - from.x)).y);
    extent(crossings.chain(piece.iter().filter(|corner| (corner.x - at).abs() <= 1e-9).map(|corner| corner.y)))
}
