//! Models with one side of a plane taken away, and the cut filled.

use glam::{BVec3, DAffine3, DVec3};
use semloop_contracts::{Bounds, Mesh, Plane};

use super::{
    edges::Kind,
    model::{Cap, Line, Model, Triangle},
};
use crate::section;

/// A plane is seen edge-on within this cosine.
const EDGE_ON: f64 = 1e-6;

/// A plane. What lies on the side of its normal, which has length 1, is taken away.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut {
    pub origin: DVec3,
    pub normal: DVec3,
}

impl Cut {
    /// The same plane, opened toward the eye. Nothing if the eye is in it.
    pub fn facing(self, toward_eye: DVec3) -> Option<Self> {
        let facing = self.normal.dot(toward_eye.normalize_or_zero());
        (facing.abs() > EDGE_ON).then(|| Self { normal: self.normal * facing.signum(), ..self })
    }

    /// In the frame of something that stands at `placement`.
    pub(super) fn within(self, placement: &DAffine3) -> Self {
        let normal = (placement.matrix3.transpose() * self.normal).normalize();
        Self { origin: placement.inverse().transform_point3(self.origin), normal }
    }

    /// How far a point is on the side that goes. Rounding does not take a point out of the plane.
    pub(super) fn height(self, point: DVec3) -> f64 {
        let height = self.normal.dot(point - self.origin);
        let rounding = 1e-9 + 1e-12 * point.abs().max(self.origin.abs()).max_element();
        if height.abs() <= rounding { 0.0 } else { height }
    }

    /// The heights of a box's lowest and highest corner.
    pub(super) fn span(self, bounds: Bounds) -> [f64; 2] {
        let corner = |one, other| self.height(DVec3::select(self.normal.cmpgt(DVec3::ZERO), one, other));
        [corner(bounds.min, bounds.max), corner(bounds.max, bounds.min)]
    }

    /// The corners of what stays of a box.
    pub(super) fn corners(self, Bounds { min, max }: Bounds) -> Vec<DVec3> {
        let corner = |bits: usize| DVec3::select(BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), max, min);
        let edges = (0..8).flat_map(|from| [1, 2, 4].map(|axis| [from, from | axis].map(corner)));
        edges.filter_map(|ends| self.line(ends)).flatten().collect()
    }

    /// What stays of a line.
    pub(super) fn line(self, [from, to]: [DVec3; 2]) -> Option<[DVec3; 2]> {
        let [start, end] = [from, to].map(|point| self.height(point));
        let crossing = || from.lerp(to, start / (start - end));
        match (start <= 0.0, end <= 0.0) {
            (true, true) => Some([from, to]),
            (true, false) => Some([from, crossing()]),
            (false, true) => Some([crossing(), to]),
            (false, false) => None,
        }
    }

    /// What stays of a model. `mesh` is what it was made from, and gets a cap if it `is_solid`.
    pub(super) fn model(self, whole: &Model, mesh: &Mesh, is_solid: bool) -> Model {
        let heights: Vec<f64> = whole.points.iter().map(|point| self.height(*point)).collect();
        let mut kept = Model { points: whole.points.clone(), closed: whole.closed, ..Model::default() };
        for triangle in &whole.triangles {
            match triangle.points.map(|point| heights[point as usize]) {
                [0.0, 0.0, 0.0] if is_solid => {}
                heights if heights.iter().all(|height| *height <= 0.0) => kept.triangles.push(*triangle),
                heights if heights.iter().all(|height| *height >= 0.0) => {}
                heights => kept.add_lower_part(triangle, heights),
            }
        }
        let is_in_cap = |line: &Line| is_solid && line.points.iter().all(|point| heights[*point as usize] == 0.0);
        for line in whole.lines.iter().filter(|line| !is_in_cap(line)) {
            if let Some(ends) = self.line(line.points.map(|point| whole.points[point as usize])) {
                kept.add_line(ends, *line);
            }
        }
        let plane = Plane { origin: self.origin, normal: self.normal, x_axis: self.normal.any_orthonormal_vector() };
        let section::Section { loops, strands } = section::cut(mesh, &DAffine3::IDENTITY, &plane);
        let closing = loops.iter().map(|outline| [outline[outline.len() - 1], outline[0]]);
        let sides = loops.iter().chain(&strands).flat_map(|line| line.windows(2).map(|pair| [pair[0], pair[1]]));
        for ends in sides.chain(closing) {
            let border = Line { kind: Kind::Open, points: [0; 2], normals: Default::default() };
            kept.add_line(ends.map(|end| plane.point(end)), border);
        }
        let loops = loops.iter().map(|outline| outline.iter().map(|point| plane.point(*point)).collect());
        kept.cap = is_solid.then(|| Cap { loops: loops.collect(), normal: self.normal });
        kept
    }
}

impl Model {
    fn add_point(&mut self, point: DVec3) -> u32 {
        self.points.push(point);
        self.points.len() as u32 - 1
    }

    fn add_line(&mut self, ends: [DVec3; 2], like: Line) {
        let points = ends.map(|end| self.add_point(end));
        self.lines.push(Line { points, ..like });
    }

    fn add_lower_part(&mut self, triangle: &Triangle, heights: [f64; 3]) {
        let Triangle { points, normals, face } = *triangle;
        let mut corners = Vec::with_capacity(4);
        for (from, to) in [(0, 1), (1, 2), (2, 0)] {
            corners.extend((heights[from] <= 0.0).then_some((points[from], normals[from])));
            if heights[from] * heights[to] < 0.0 {
                // From the lower end, so that both triangles at an edge find the same point.
                let (low, high) = if heights[from] < 0.0 { (from, to) } else { (to, from) };
                let share = heights[low] / (heights[low] - heights[high]);
                let point = self.points[points[low] as usize].lerp(self.points[points[high] as usize], share);
                corners.push((self.add_point(point), normals[low].lerp(normals[high], share as f32)));
            }
        }
        for pair in corners.windows(2).skip(1) {
            let piece = [corners[0], pair[0], pair[1]];
            self.triangles.push(Triangle { points: piece.map(|it| it.0), normals: piece.map(|it| it.1), face });
        }
    }
}
