//! Selectors. They read only triangles and ideal surfaces, so they match the same on every provider.

mod edge_filter;
mod edges;
mod surface;

use std::collections::HashMap;

use glam::{DAffine3, DVec3};
use semloop_contracts::{Bounds, FacedMesh, Mesh, Surface};

pub use self::{
    edge_filter::EdgeFilter,
    edges::{Chain, Curve, Section, edges, without_seams},
    surface::{distance_to_surface, gap_to_surface, outward_normal, placed_surface, radius, same_surface},
};
use crate::{
    proximity::triangle::{self, Triangle},
    transform,
};

/// The distance between unit normals that are 0.01° apart.
const NORMAL_SLACK: f64 = 0.01_f64.to_radians();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    X,
    Y,
    Z,
}

/// Every key that is given must hold, so the default matches all faces.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FaceFilter {
    /// As [`Surface::type_name`].
    pub surface: Option<&'static str>,
    /// A plane's outward normal, of length 1.
    pub normal: Option<DVec3>,
    /// That of a cylinder, a sphere, or a torus's tube.
    pub radius: Option<f64>,
    /// Whether a curved face is a boss or a bore.
    pub convex: Option<bool>,
    /// The face lies wholly at these coordinates.
    pub at: [Option<f64>; 3],
    /// The face lies wholly in that side of the shape's bounds.
    pub at_max: Option<Axis>,
    pub at_min: Option<Axis>,
    /// Of the faces that the other keys leave, the one closest to this point.
    pub near: Option<DVec3>,
}

/// A face where it stands. Its figures are those of its triangles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FaceSummary {
    /// Into [`FacedMesh::faces`].
    pub index: usize,
    pub surface: Surface,
    pub area: f64,
    /// The centre of its area, which need not lie on it.
    pub center: DVec3,
    pub bounds: Bounds,
    /// Absent for a plane, and for a face of no known surface.
    pub convex: Option<bool>,
}

/// The faces that have triangles, in order.
pub fn summaries(shape: &FacedMesh, placement: &DAffine3) -> Vec<FaceSummary> {
    let mut sums = vec![Sums::default(); shape.faces.len()];
    for (face, corners) in triangles(shape) {
        let placed @ [a, b, c] = corners.map(|corner| placement.transform_point3(corner));
        let area = triangle::area_normal(placed).length() / 2.0;
        let sums = &mut sums[face];
        sums.area += area;
        sums.moment += (a + b + c) * (area / 3.0);
        sums.bounds = Bounds::of(placed).into_iter().chain(sums.bounds).reduce(Bounds::union);
        // Taken before placing, where a mirror has not turned the winding round.
        let away = surface::away_from_center(shape.faces[face].surface, corners.iter().sum::<DVec3>() / 3.0);
        sums.bulge += away.dot(triangle::area_normal(corners));
    }
    let summary = |(index, Sums { area, moment, bounds, bulge })| {
        let bounds: Bounds = bounds?;
        Some(FaceSummary {
            index,
            surface: placed_surface(shape.faces[index].surface, placement),
            area,
            center: if area > 0.0 { moment / area } else { bounds.center() },
            bounds,
            convex: (bulge != 0.0).then_some(bulge > 0.0),
        })
    };
    sums.into_iter().enumerate().filter_map(summary).collect()
}

/// Indices of the faces for which all given keys hold, in the placed frame. With `near`: the closest, or all that tie.
pub fn faces(shape: &FacedMesh, placement: &DAffine3, filter: &FaceFilter) -> Vec<usize> {
    let summaries = summaries(shape, placement);
    let Some(whole) = summaries.iter().map(|face| face.bounds).reduce(Bounds::union) else { return Vec::new() };
    let matches = summaries.iter().filter(|face| filter.holds_for(face, whole)).map(|face| face.index).collect();
    match filter.near {
        Some(point) => nearest(shape, placement, matches, point),
        None => matches,
    }
}

/// The triangles of those faces as a mesh of their own, in the shape's frame.
pub fn submesh(shape: &FacedMesh, faces: &[usize]) -> Mesh {
    let is_chosen = membership(shape, faces);
    let mut mesh = Mesh::default();
    let mut renumbered = HashMap::new();
    for (triangle, face) in shape.mesh.triangles.iter().zip(&shape.face_of) {
        if is_chosen.get(*face as usize) == Some(&true) {
            mesh.triangles.push(triangle.map(|point| {
                *renumbered.entry(point).or_insert_with(|| {
                    mesh.points.push(shape.mesh.points[point as usize]);
                    mesh.points.len() as u32 - 1
                })
            }));
        }
    }
    mesh
}

#[derive(Clone, Copy, Default)]
struct Sums {
    area: f64,
    moment: DVec3,
    bounds: Option<Bounds>,
    /// Positive if the triangles face away from the surface's centre.
    bulge: f64,
}

impl FaceFilter {
    fn holds_for(&self, face: &FaceSummary, whole: Bounds) -> bool {
        let lies_at = |axis: usize, at: f64| is_about(face.bounds.min[axis], at) && is_about(face.bounds.max[axis], at);
        let faces_along = |wanted: DVec3| match face.surface {
            Surface::Plane { normal, .. } => normal.distance(wanted) <= NORMAL_SLACK,
            _ => false,
        };
        self.surface.is_none_or(|name| name == face.surface.type_name())
            && self.normal.is_none_or(faces_along)
            && self.radius.is_none_or(|wanted| surface::radius(face.surface).is_some_and(|it| is_about(it, wanted)))
            && self.convex.is_none_or(|wanted| face.convex == Some(wanted))
            && self.at.iter().enumerate().all(|(axis, at)| at.is_none_or(|at| lies_at(axis, at)))
            && self.at_max.is_none_or(|axis| lies_at(axis as usize, whole.max[axis as usize]))
            && self.at_min.is_none_or(|axis| lies_at(axis as usize, whole.min[axis as usize]))
    }
}

/// Faces tie when faceting could explain the difference, since each provider facets in its own way.
fn nearest(shape: &FacedMesh, placement: &DAffine3, mut faces: Vec<usize>, point: DVec3) -> Vec<usize> {
    let is_chosen = membership(shape, &faces);
    let mut distances = vec![f64::INFINITY; shape.faces.len()];
    for (face, corners) in triangles(shape).filter(|(face, _)| is_chosen[*face]) {
        let placed = corners.map(|corner| placement.transform_point3(corner));
        distances[face] = distances[face].min(triangle::nearest(placed, point).distance(point));
    }
    let stretch = transform::stretch(placement);
    let error = |face: usize| shape.faces[face].deviation.abs() * stretch;
    let least = faces.iter().map(|&face| distances[face] + error(face)).fold(f64::INFINITY, f64::min);
    faces.retain(|&face| distances[face] - error(face) - least <= slack(least));
    faces
}

/// Each triangle with the index of its face.
fn triangles(shape: &FacedMesh) -> impl Iterator<Item = (usize, Triangle)> {
    (shape.face_of.iter().zip(0..shape.mesh.triangles.len()))
        .map(|(face, triangle)| (*face as usize, shape.mesh.corners(triangle)))
        .filter(|(face, _)| *face < shape.faces.len())
}

fn membership(shape: &FacedMesh, faces: &[usize]) -> Vec<bool> {
    let mut is_chosen = vec![false; shape.faces.len()];
    for &face in faces.iter().filter(|face| **face < shape.faces.len()) {
        is_chosen[face] = true;
    }
    is_chosen
}

fn is_about(actual: f64, wanted: f64) -> bool {
    (actual - wanted).abs() <= slack(actual)
}

/// People type rounded figures.
fn slack(length: f64) -> f64 {
    1e-4 + 1e-6 * length.abs()
}
