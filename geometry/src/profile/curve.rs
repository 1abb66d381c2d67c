//! Lines and arcs that know both their ends, and the closed forms over loops of them.

use std::f64::consts::TAU;

use glam::{DMat2, DVec2};
use semloop_contracts::{Edge, Loop};

/// Things nearer than this many millimetres touch: far below any feature, and far above rounding.
pub const TOUCH: f64 = 1e-6;
/// Directions that differ by fewer radians than this are the same.
pub const PARALLEL: f64 = 1e-9;

#[derive(Clone, Copy, Debug)]
pub struct Arc {
    pub center: DVec2,
    pub radius: f64,
    pub sweep: f64,
}

impl Arc {
    /// The signed area between the arc and its chord.
    fn bulge_area(&self) -> f64 {
        let (sweep, squared) = (self.sweep, self.sweep * self.sweep);
        // On a shallow arc the subtraction would cancel every digit.
        let excess = if sweep.abs() < 0.02 {
            sweep * squared / 6.0 * (1.0 - squared / 20.0 * (1.0 - squared / 42.0))
        } else {
            sweep - sweep.sin()
        };
        self.radius * self.radius * excess / 2.0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Curve {
    pub from: DVec2,
    pub to: DVec2,
    /// Absent for a line.
    pub arc: Option<Arc>,
}

impl Curve {
    pub fn chain(edges: &Loop) -> Vec<Self> {
        let ends = edges.0.iter().cycle().skip(1).map(|&(Edge::Line { from } | Edge::Arc { from, .. })| from);
        let curve = |(edge, to): (&Edge, DVec2)| match *edge {
            Edge::Line { from } => Self { from, to, arc: None },
            Edge::Arc { from, center, sweep } => {
                Self { from, to, arc: Some(Arc { center, radius: from.distance(center), sweep }) }
            }
        };
        edges.0.iter().zip(ends).map(curve).collect()
    }

    pub fn edge(&self) -> Edge {
        match self.arc {
            None => Edge::Line { from: self.from },
            Some(Arc { center, sweep, .. }) => Edge::Arc { from: self.from, center, sweep },
        }
    }

    pub fn length(&self) -> f64 {
        self.arc.map_or_else(|| self.from.distance(self.to), |arc| arc.radius * arc.sweep.abs())
    }

    /// The point a `fraction` of the way along.
    pub fn point(&self, fraction: f64) -> DVec2 {
        match self.arc {
            None => self.from.lerp(self.to, fraction),
            Some(arc) => arc.center + DVec2::from_angle(arc.sweep * fraction).rotate(self.from - arc.center),
        }
    }

    /// The unit vector to the left, into the material, at a point of the curve.
    pub fn inward(&self, at: DVec2) -> DVec2 {
        match self.arc {
            None => (self.to - self.from).perp().normalize_or_zero(),
            Some(arc) => (arc.center - at).normalize_or_zero() * arc.sweep.signum(),
        }
    }

    /// Positive where the curve bends to the left.
    pub fn curvature(&self) -> f64 {
        self.arc.map_or(0.0, |arc| arc.sweep.signum() / arc.radius)
    }

    /// The point of an arc that lies in `direction` from its centre, if it passes there.
    pub fn apex(&self, direction: DVec2) -> Option<DVec2> {
        let (arc, direction) = (self.arc?, direction.try_normalize()?);
        let travelled = (turn(self.from - arc.center, direction) * arc.sweep.signum()).rem_euclid(TAU);
        (travelled <= arc.sweep.abs()).then(|| arc.center + direction * arc.radius)
    }

    /// The greatest dot product of `direction` with a point of the curve.
    pub fn reach(&self, direction: DVec2) -> f64 {
        let at_ends = self.from.dot(direction).max(self.to.dot(direction));
        self.apex(direction).map_or(at_ends, |apex| at_ends.max(apex.dot(direction)))
    }

    pub fn distance(&self, point: DVec2) -> f64 {
        let square_on = match self.arc {
            Some(arc) => self.apex(point - arc.center),
            None => {
                let chord = self.to - self.from;
                let fraction = (point - self.from).dot(chord) / chord.length_squared();
                (0.0..=1.0).contains(&fraction).then(|| self.point(fraction))
            }
        };
        point.distance(square_on.unwrap_or(self.from)).min(point.distance(self.to))
    }

    pub fn reversed(&self) -> Self {
        Self { from: self.to, to: self.from, arc: self.arc.map(|arc| Arc { sweep: -arc.sweep, ..arc }) }
    }

    /// This curve and the next as one, if they lie on one line or circle.
    fn joined(&self, next: &Self) -> Option<Self> {
        let arc = match (self.arc, next.arc) {
            (None, None) if turn(self.to - self.from, next.to - next.from).abs() <= PARALLEL => None,
            (Some(one), Some(two))
                if one.sweep * two.sweep > 0.0 && one.center.distance(two.center) <= PARALLEL * one.radius =>
            {
                Some(Arc { sweep: one.sweep + two.sweep, ..one })
            }
            _ => return None,
        };
        Some(Self { from: self.from, to: next.to, arc })
    }
}

/// The anticlockwise angle from one vector to another, precise when it is tiny.
pub fn turn(from: DVec2, to: DVec2) -> f64 {
    from.perp_dot(to).atan2(from.dot(to))
}

/// The loop with one curve for each whole line or arc.
pub fn merged(curves: &[Curve]) -> Vec<Curve> {
    let mut merged = curves.to_vec();
    merged.dedup_by(|next, last| last.joined(next).map(|both| *last = both).is_some());
    if let [first, .., last] = merged.as_mut_slice()
        && let Some(both) = last.joined(first)
    {
        *first = both;
        merged.pop();
    }
    merged
}

pub fn reverse(curves: &mut [Curve]) {
    curves.reverse();
    for curve in curves {
        *curve = curve.reversed();
    }
}

/// The loops in other coordinates, with the material still on their left. `linear` must keep circles round.
pub fn mapped(loops: &[Vec<Curve>], origin: DVec2, linear: DMat2) -> Vec<Vec<Curve>> {
    let (scale, handedness) = (linear.x_axis.length(), linear.determinant().signum());
    let map = |point: DVec2| linear * (point - origin);
    let map_arc = |arc: Arc| Arc { center: map(arc.center), radius: arc.radius * scale, sweep: arc.sweep * handedness };
    let map_curve = |curve: &Curve| Curve { from: map(curve.from), to: map(curve.to), arc: curve.arc.map(map_arc) };
    let mut loops: Vec<Vec<Curve>> = loops.iter().map(|curves| curves.iter().map(map_curve).collect()).collect();
    if handedness < 0.0 {
        loops.iter_mut().for_each(|curves| reverse(curves));
    }
    loops
}

/// The greatest dot product of `direction` with a point of the loop.
pub fn reach(curves: &[Curve], direction: DVec2) -> f64 {
    curves.iter().map(|curve| curve.reach(direction)).fold(f64::NEG_INFINITY, f64::max)
}

/// Signed areas that add up to the loop's: a fan of triangles, and the bulges of the arcs.
pub fn area_terms(curves: &[Curve]) -> impl Iterator<Item = f64> {
    curves.iter().flat_map(|curve| {
        let hub = curves[0].from;
        [(curve.from - hub).perp_dot(curve.to - hub) / 2.0, curve.arc.map_or(0.0, |arc| arc.bulge_area())]
    })
}

/// The area inside a loop; negative if it runs clockwise.
pub fn area(curves: &[Curve]) -> f64 {
    area_terms(curves).sum()
}

/// The integral of x over the loop's signed area: the volume that it sweeps in a radian about the y axis.
pub fn moment(curves: &[Curve]) -> f64 {
    let term = |curve: &Curve| {
        let (hub, chord) = (curves[0].from, curve.to - curve.from);
        let triangle = (curve.from - hub).perp_dot(curve.to - hub) * (hub.x + curve.from.x + curve.to.x) / 6.0;
        // About its circle's centre, a bulge has the moment chord³ / 12, square to the chord.
        let bulge = |arc: Arc| arc.bulge_area() * arc.center.x + chord.length_squared() * chord.y / 12.0;
        triangle + curve.arc.map_or(0.0, bulge)
    };
    curves.iter().map(term).sum()
}
