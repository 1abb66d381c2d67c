//! One triangle against a drill that starts at the origin and points along +Z.

use glam::{DVec2, DVec3};

use crate::proximity::triangle::nearest;

/// Faces that lean less than this many radians from the axis are walls, whichever way rounding tips them.
const WALL_LEAN: f64 = 1e-3;

/// What the drill does when it crosses a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Entry,
    Exit,
    Wall,
}

pub(crate) struct Triangle(pub [DVec3; 3]);

impl Triangle {
    fn normal(&self) -> DVec3 {
        let [a, b, c] = self.0;
        (b - a).cross(c - a)
    }

    fn edges(&self) -> [(DVec3, DVec3); 3] {
        let [a, b, c] = self.0;
        [(b, c), (c, a), (a, b)]
    }

    pub fn side(&self) -> Side {
        match self.normal().normalize_or_zero().z {
            lean if lean < -WALL_LEAN => Side::Entry,
            lean if lean > WALL_LEAN => Side::Exit,
            _ => Side::Wall,
        }
    }

    /// Where the line along Z through `at` crosses, with 1 if it goes into material there and -1 if it comes out.
    ///
    /// A line through an edge or a corner is treated as if moved by (ε, ε²), so it crosses a surface exactly once.
    pub fn crossing(&self, at: DVec2) -> Option<(f64, i32)> {
        let edges = self.edges().map(|(from, to)| (from.truncate() - at, to.truncate() - at));
        let weights = edges.map(|(from, to)| signed_area(from, to));
        let turns: [Option<bool>; 3] = std::array::from_fn(|edge| {
            let (from, to) = edges[edge];
            [weights[edge], from.y - to.y, to.x - from.x].into_iter().find(|term| *term != 0.0).map(|term| term > 0.0)
        });
        let anticlockwise = turns[0]?;
        (turns == [Some(anticlockwise); 3]).then(|| {
            let [a, b, c] = self.0.map(|corner| corner.z);
            let distance = a + (weights[1] * (b - a) + weights[2] * (c - a)) / weights.iter().sum::<f64>();
            (distance, if anticlockwise { -1 } else { 1 })
        })
    }

    /// The least and greatest distance of the part within `radius` of the axis.
    pub fn extent_within(&self, radius: f64) -> Option<(f64, f64)> {
        let on_edges = self.edges().into_iter().filter_map(|(from, to)| clip_edge(from, to, radius)).flatten();
        // Away from the edges, the extremes are where the slope runs straight up and down.
        let slope = self.normal().truncate().normalize_or(DVec2::X) * radius;
        let inside = [slope, -slope].into_iter().filter_map(|at| self.crossing(at)).map(|(distance, _)| distance);
        on_edges.chain(inside).map(|distance| (distance, distance)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    pub fn distance_from_origin(&self) -> f64 {
        nearest(self.0, DVec3::ZERO).length()
    }
}

/// The cross product with its rounding error added back, which makes its sign exact.
fn signed_area(a: DVec2, b: DVec2) -> f64 {
    let product = a.y * b.x;
    a.x.mul_add(b.y, -product) + (-a.y).mul_add(b.x, product)
}

/// The distances at the two ends of the part of an edge within `radius` of the axis.
fn clip_edge(from: DVec3, to: DVec3, radius: f64) -> Option<[f64; 2]> {
    let (start, step) = (from.truncate(), (to - from).truncate());
    let length = step.length();
    if length == 0.0 {
        return (start.length() <= radius).then_some([from.z, to.z]);
    }
    let along = step / length;
    let half_chord_squared = radius * radius - start.perp_dot(along).powi(2);
    if half_chord_squared < 0.0 {
        return None;
    }
    let (middle, half_chord) = (-start.dot(along), half_chord_squared.sqrt());
    let (first, last) = ((middle - half_chord).max(0.0), (middle + half_chord).min(length));
    (first <= last).then(|| [first, last].map(|reached| from.z + (to.z - from.z) * (reached / length)))
}
