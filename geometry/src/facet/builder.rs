//! Collects points, faces and the triangles between rows of points.

use glam::DVec3;
use semloop_contracts::{Face, FacedMesh, Surface};

/// Points along a line or round an axis, each with its angle. A closed row repeats its first; a pole has only one.
pub type Row = Vec<(u32, f64)>;

#[derive(Default)]
pub struct Builder(FacedMesh);

impl Builder {
    pub fn point(&mut self, point: DVec3) -> u32 {
        self.0.mesh.points.push(point);
        self.0.mesh.points.len() as u32 - 1
    }

    /// Makes one face of all triangles added since the last face.
    pub fn end_face(&mut self, surface: Surface, deviation: f64) {
        let id = self.0.faces.len() as u32;
        self.0.faces.push(Face { id, surface, deviation });
        self.0.face_of.resize(self.0.mesh.triangles.len(), id);
    }

    /// Adds `triangles`, which index `points`.
    pub fn cap(&mut self, points: &[u32], triangles: &[[u32; 3]], is_flipped: bool) {
        let wound = triangles.iter().map(|&[a, b, c]| if is_flipped { [a, c, b] } else { [a, b, c] });
        self.0.mesh.triangles.extend(wound.map(|triangle| triangle.map(|corner| points[corner as usize])));
    }

    /// Fills a convex polygon by cutting off every other corner, which gives fewer long slivers than a fan.
    pub fn disc(&mut self, mut corners: Vec<u32>) {
        while corners.len() >= 3 {
            let ear = |tip: usize| [corners[tip - 1], corners[tip], corners[(tip + 1) % corners.len()]];
            self.0.mesh.triangles.extend((1..corners.len()).step_by(2).map(ear));
            corners = corners.into_iter().step_by(2).collect();
        }
    }

    /// Joins two rows that run to the right as seen from outside, and gives the widest angle that a triangle spans.
    pub fn band(&mut self, lower: &Row, upper: &Row) -> f64 {
        let next_middle = |row: &[(u32, f64)]| row.get(1).map_or(f64::INFINITY, |next| row[0].1.midpoint(next.1));
        let (mut below, mut above) = (lower.as_slice(), upper.as_slice());
        let mut widest: f64 = 0.0;
        while below.len() > 1 || above.len() > 1 {
            // The margin keeps rounding from choosing the diagonals.
            let (first, second, tip, tip_row) = if next_middle(below) <= next_middle(above) + 1e-12 {
                let corners = (below[0], below[1], above[0], upper);
                below = &below[1..];
                corners
            } else {
                let corners = (above[1], above[0], below[0], lower);
                above = &above[1..];
                corners
            };
            self.0.mesh.triangles.push([first.0, second.0, tip.0]);
            let tip_angle = if tip_row.len() == 1 { first.1 } else { tip.1 };
            widest = widest.max(first.1.max(second.1).max(tip_angle) - first.1.min(second.1).min(tip_angle));
        }
        widest
    }

    pub fn volume(&self) -> f64 {
        let mesh = &self.0.mesh;
        let corners = (0..mesh.triangles.len()).map(|index| mesh.corners(index).map(|point| point - mesh.points[0]));
        corners.map(|[a, b, c]| a.dot(b.cross(c))).sum::<f64>() / 6.0
    }

    pub fn finish(self) -> FacedMesh {
        self.0
    }
}
