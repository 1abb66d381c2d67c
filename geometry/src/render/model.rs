//! What drawing needs to know of a shape, whatever its placement and the view.

use glam::{DVec3, Vec3};
use semloop_contracts::{Mesh, Shape, Surface};

use super::{
    Loose,
    edges::{self, Edge, Kind, next_corner},
};
use crate::mesh::Sets;

#[derive(Default)]
pub(super) struct Model {
    pub points: Vec<DVec3>,
    pub triangles: Vec<Triangle>,
    pub lines: Vec<Line>,
    /// Whether the backs of its triangles are always hidden.
    pub closed: bool,
    pub cap: Option<Cap>,
}

/// The face that a cut leaves.
pub(super) struct Cap {
    pub loops: Vec<Vec<DVec3>>,
    pub normal: DVec3,
}

#[derive(Clone, Copy)]
pub(super) struct Triangle {
    pub points: [u32; 3],
    /// Those of the smooth surface at its corners.
    pub normals: [Vec3; 3],
    /// An index into the shape's faces.
    pub face: u32,
}

/// An edge that is drawn from some directions.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub kind: Kind,
    pub points: [u32; 2],
    /// Those of the triangles on its two sides.
    pub normals: [Vec3; 2],
}

impl Model {
    pub fn of(shape: &Shape, loose: Option<&Loose>) -> Self {
        loose.map_or_else(|| Self::new(shape), |loose| Self::of_loose(shape, loose))
    }

    fn new(shape: &Shape) -> Self {
        let mesh = shape.mesh();
        let (edges, flat) = edges::find(shape);
        let blended = blended_normals(mesh, &edges, &flat);
        let is_facet = edges::facets(shape);
        let triangle = |(index, points): (usize, &[u32; 3])| {
            let face = shape.surface.face_of.get(index).map(|face| *face as usize);
            let surface =
                face.filter(|face| is_facet.get(*face) == Some(&false)).map(|face| &shape.surface.faces[face].surface);
            let corners = mesh.corners(index);
            let normals = std::array::from_fn(|corner| {
                // The apex of a cone has no normal, so each triangle looks from just inside itself.
                let at = corners[corner].lerp(corners.iter().sum::<DVec3>() / 3.0, 1e-3);
                let ideal = surface.and_then(|surface| ideal_normal(surface, at));
                let normal = ideal.unwrap_or(blended[3 * index + corner].as_dvec3());
                (normal * normal.dot(flat[index]).signum()).as_vec3()
            });
            Triangle { points: *points, normals, face: face.unwrap_or(0) as u32 }
        };
        let closed = edges.iter().all(|edge| edge.kind != Kind::Open) && faces_outward(mesh);
        // A valley on the silhouette of a closed mesh has material on both sides, so it is never seen.
        let lines =
            (edges.iter().filter(|edge| !(closed && edge.kind == Kind::Smooth && is_valley(mesh, edge, &flat))))
                .map(|edge| Line {
                    kind: edge.kind,
                    points: edge.points,
                    normals: edge.triangles().map(|side| flat[side].as_vec3()),
                })
                .filter(|line| line.kind != Kind::Smooth || line.normals[0] != line.normals[1]);
        Self {
            points: mesh.points.clone(),
            triangles: mesh.triangles.iter().enumerate().map(triangle).collect(),
            lines: lines.collect(),
            closed,
            cap: None,
        }
    }

    /// Loose faces have two sides even where they enclose something, since the eye may be in that room.
    fn of_loose(shape: &Shape, loose: &Loose) -> Self {
        let mut model = Self { closed: false, ..Self::new(shape) };
        if !loose.edges.is_empty() {
            let starts = (model.points.len() as u32..).step_by(2).take(loose.edges.len());
            let line = |start| Line { kind: Kind::Open, points: [start, start + 1], normals: [Vec3::ZERO; 2] };
            model.lines = starts.map(line).collect();
            model.points.extend(loose.edges.as_flattened());
        }
        model
    }
}

fn is_valley(mesh: &Mesh, edge: &Edge, flat: &[DVec3]) -> bool {
    let [one, two] = edge.triangles().map(|triangle| flat[triangle]);
    let [from, to] = edge.points.map(|point| mesh.points[point as usize]);
    one.cross(two).dot(to - from) < 0.0
}

fn faces_outward(mesh: &Mesh) -> bool {
    let volume = |triangle| {
        let [a, b, c] = mesh.corners(triangle).map(|corner| corner - mesh.points[0]);
        a.cross(b).dot(c)
    };
    (0..mesh.triangles.len()).map(volume).sum::<f64>() > 0.0
}

/// The normal of a surface near a point, pointing either way.
fn ideal_normal(surface: &Surface, at: DVec3) -> Option<DVec3> {
    let outward = |origin: DVec3, axis: DVec3| (at - origin).reject_from_normalized(axis).try_normalize();
    match *surface {
        Surface::Other => None,
        Surface::Plane { normal, .. } => Some(normal),
        Surface::Cylinder { origin, axis, .. } => outward(origin, axis),
        Surface::Cone { apex, axis, half_angle } => {
            Some(outward(apex, axis)? * half_angle.cos() - axis * half_angle.sin())
        }
        Surface::Sphere { center, .. } => (at - center).try_normalize(),
        Surface::Torus { center, axis, radius, .. } => (at - center - outward(center, axis)? * radius).try_normalize(),
    }
}

/// For each corner, the mean normal of the triangles round its point that no line parts from it.
fn blended_normals(mesh: &Mesh, edges: &[Edge], flat: &[DVec3]) -> Vec<Vec3> {
    let mut fans = Sets::new(3 * mesh.triangles.len());
    for edge in edges.iter().filter(|edge| edge.kind == Kind::Smooth) {
        let [one, two] = edge.corners;
        fans.join(one, next_corner(two));
        fans.join(two, next_corner(one));
    }
    let mut sums = vec![Vec3::ZERO; 3 * mesh.triangles.len()];
    for (triangle, normal) in flat.iter().enumerate() {
        let corners = mesh.corners(triangle);
        for corner in 0..3 {
            let [one, two] = [1, 2].map(|step| corners[(corner + step) % 3] - corners[corner]);
            let area = one.cross(two).length();
            // By angle, so that the triangulation does not matter; by area, so that a fillet does not bend its flat.
            sums[fans.root((3 * triangle + corner) as u32) as usize] +=
                (normal * area * area.atan2(one.dot(two))).as_vec3();
        }
    }
    let mean = |corner: u32| sums[fans.root(corner) as usize].as_dvec3().normalize_or(flat[corner as usize / 3]);
    (0..sums.len() as u32).map(mean).map(|normal| normal.as_vec3()).collect()
}
