//! The walls of sweeps and lofts: grids of points, with one row for each section.

use glam::DVec3;
use semloop_contracts::{Face, FacedMesh, Surface};

use super::builder::Builder;
use crate::{
    mesh::Sets,
    profile::curve::{PARALLEL, TOUCH},
};

/// How far the two triangles of a cell lie from its surface, by cause.
#[derive(Clone, Copy, Default)]
pub struct Sag {
    pub across: f64,
    pub along: f64,
    pub twist: f64,
}

impl Sag {
    /// `point` gives the cell's surface, from 0 to 2 across the rows and along the wall.
    pub fn of(point: impl Fn(usize, usize) -> DVec3) -> Self {
        let [a, b, c, d] = [point(0, 0), point(2, 0), point(2, 2), point(0, 2)];
        let normal = (c - a).cross(d - b).normalize_or_zero();
        let bow = |[from, middle, to]: [DVec3; 3]| (middle - from.midpoint(to)).dot(normal).abs();
        let worst = |bow: &dyn Fn(usize) -> f64| (0..3).map(bow).fold(0.0, f64::max);
        Self {
            across: worst(&|row| bow([0, 1, 2].map(|column| point(column, row)))),
            along: worst(&|column| bow([0, 1, 2].map(|row| point(column, row)))),
            twist: (a + c - b - d).dot(normal).abs() / 4.0,
        }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            across: self.across.max(other.across),
            along: self.along.max(other.along),
            twist: self.twist.max(other.twist),
        }
    }

    pub fn total(self) -> f64 {
        self.across + self.along + self.twist
    }
}

/// The sag to aim for on a shape of this size: as on a circle, within what a circle's segments allow.
pub fn target(size: f64) -> f64 {
    0.01_f64.clamp(4e-5 * size, 4e-4 * size)
}

/// For each edge, its columns in a row of all loops' points, and the edge that follows it.
pub fn columns(pieces: &[Vec<usize>]) -> Vec<(Vec<usize>, usize)> {
    let (mut edges, mut first) = (Vec::new(), 0);
    for counts in pieces {
        let (first_edge, total, mut at) = (edges.len(), counts.iter().sum::<usize>(), 0);
        for (index, count) in counts.iter().enumerate() {
            edges.push((
                (at..=at + count).map(|at| first + at % total).collect(),
                first_edge + (index + 1) % counts.len(),
            ));
            at += count;
        }
        first += total;
    }
    edges
}

/// Adds a wall's triangles. Their diagonals alternate, so that on a twisted wall the errors of volume cancel.
pub fn add(builder: &mut Builder, rows: &[Vec<u32>], columns: &[usize]) {
    for (storey, pair) in rows.windows(2).enumerate() {
        for (piece, side) in columns.windows(2).enumerate() {
            let corners = [pair[0][side[0]], pair[0][side[1]], pair[1][side[1]], pair[1][side[0]]];
            let halves = if (storey + piece) % 2 == 0 { [[0, 1, 2], [0, 2, 3]] } else { [[0, 1, 3], [1, 2, 3]] };
            builder.cap(&corners, &halves, false);
        }
    }
}

/// Makes one face of each pair of `neighbours` that lie on one surface.
pub fn joined(mut faced: FacedMesh, neighbours: impl Iterator<Item = [usize; 2]>) -> FacedMesh {
    let mut sets = Sets::new(faced.faces.len());
    for [one, two] in neighbours.filter(|&[one, two]| is_same(faced.faces[one].surface, faced.faces[two].surface)) {
        sets.join(one as u32, two as u32);
    }
    let (mut faces, ids) = (Vec::<Face>::new(), sets.numbered());
    for (face, &id) in faced.faces.iter().zip(&ids) {
        match faces.get_mut(id as usize) {
            Some(whole) if face.deviation.abs() > whole.deviation.abs() => whole.deviation = face.deviation,
            Some(_) => {}
            None => faces.push(Face { id, ..*face }),
        }
    }
    faced.face_of.iter_mut().for_each(|face| *face = ids[*face as usize]);
    FacedMesh { faces, ..faced }
}

/// For surfaces that share an edge.
fn is_same(one: Surface, two: Surface) -> bool {
    use Surface::{Cone, Cylinder, Plane, Torus};
    let in_line = |a: DVec3, b: DVec3| a.cross(b).length() <= PARALLEL;
    match (one, two) {
        (Plane { normal: a, .. }, Plane { normal: b, .. }) => a.distance(b) <= PARALLEL,
        (Cylinder { origin: p, axis: a, .. }, Cylinder { origin: q, axis: b, .. }) => {
            in_line(a, b) && (p - q).cross(a).length() <= TOUCH
        }
        (Cone { apex: p, axis: a, .. }, Cone { apex: q, axis: b, .. }) => in_line(a, b) && p.distance(q) <= TOUCH,
        (Torus { center: p, axis: a, radius: r, .. }, Torus { center: q, axis: b, radius: s, .. }) => {
            in_line(a, b) && p.distance(q) <= TOUCH && (r - s).abs() <= TOUCH
        }
        _ => false,
    }
}
