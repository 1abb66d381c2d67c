//! Which edges of a mesh are lines in a picture.

use glam::DVec3;
use semloop_contracts::{Shape, Surface};

/// The cosine of 31°: just past the 30° of a twelve-sided bore, whose edges rounding would put on both sides.
const CREASE_COSINE: f64 = 0.857;

/// With more flat faces than this of one or two triangles each, they are the facets of something curved.
const MOST_MODELLED_FACETS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// It does not have one triangle on each side.
    Open,
    /// A border between faces, or a fold in an imported mesh.
    Crease,
    /// A line only where it is on the silhouette.
    Smooth,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub kind: Kind,
    pub points: [u32; 2],
    /// Where it starts in each of its triangles, as 3 × triangle + corner. An open edge has the same one twice.
    pub corners: [u32; 2],
}

impl Edge {
    pub fn triangles(&self) -> [usize; 2] {
        self.corners.map(|corner| corner as usize / 3)
    }
}

/// The corner that follows in the same triangle.
pub(super) fn next_corner(corner: u32) -> u32 {
    corner - corner % 3 + (corner + 1) % 3
}

/// Every edge of the shape, and the normal of every triangle.
pub(super) fn find(shape: &Shape) -> (Vec<Edge>, Vec<DVec3>) {
    let mut edges = pair(&shape.mesh().triangles);
    let normals = triangle_normals(shape, &edges);
    let is_facet = facets(shape);
    for edge in edges.iter_mut().filter(|edge| edge.kind != Kind::Open) {
        let [one, two] = edge.triangles();
        let faces = [one, two].map(|triangle| shape.surface.face_of.get(triangle));
        let is_crease = if faces.iter().flatten().all(|face| *is_facet.get(**face as usize).unwrap_or(&true)) {
            normals[one].dot(normals[two]) < CREASE_COSINE && normals[one] != DVec3::ZERO && normals[two] != DVec3::ZERO
        } else {
            faces[0] != faces[1]
        };
        if is_crease {
            edge.kind = Kind::Crease;
        }
    }
    (edges, normals)
}

fn pair(triangles: &[[u32; 3]]) -> Vec<Edge> {
    let point_at = triangles.as_flattened();
    let ends = |corner: u32| [corner, next_corner(corner)].map(|corner| point_at[corner as usize]);
    let mut halves: Vec<(u64, u32)> = (0..point_at.len() as u32)
        .filter(|corner| matches!(triangles[*corner as usize / 3], [a, b, c] if a != b && b != c && c != a))
        .map(|corner| (ends(corner), corner))
        .map(|([from, to], corner)| (u64::from(from.min(to)) << 32 | u64::from(from.max(to)), corner))
        .collect();
    halves.sort_unstable_by_key(|(key, _)| *key);
    let edge = |halves: &[(u64, u32)]| match *halves {
        [(_, one), (_, two)] if ends(one) != ends(two) => {
            Edge { kind: Kind::Smooth, points: ends(one), corners: [one, two] }
        }
        _ => Edge { kind: Kind::Open, points: ends(halves[0].1), corners: [halves[0].1; 2] },
    };
    halves.chunk_by(|one, two| one.0 == two.0).map(edge).collect()
}

/// A triangle too thin to have a direction of its own takes that of the one along its longest side.
fn triangle_normals(shape: &Shape, edges: &[Edge]) -> Vec<DVec3> {
    let mesh = shape.mesh();
    let longest_side = |[a, b, c]: [DVec3; 3]| a.distance(b).max(b.distance(c)).max(c.distance(a));
    let normal = |corners @ [a, b, c]: [DVec3; 3]| {
        let (normal, base) = ((b - a).cross(c - a), longest_side(corners));
        let least_height = shape.noise.max(1e-9 * base).min(1e-3 * base);
        if normal.length() > base * least_height { normal.normalize_or_zero() } else { DVec3::ZERO }
    };
    let mut normals: Vec<DVec3> = (0..mesh.triangles.len()).map(|triangle| normal(mesh.corners(triangle))).collect();
    for edge in edges {
        let [one, two] = edge.triangles();
        for (thin, other) in [(one, two), (two, one)] {
            if normals[thin] == DVec3::ZERO {
                let [from, to] = edge.points.map(|point| mesh.points[point as usize]);
                if from.distance(to) >= longest_side(mesh.corners(thin)) {
                    normals[thin] = normals[other];
                }
            }
        }
    }
    normals
}

/// For each face, whether it says nothing of the surface that its triangles stand for.
pub(super) fn facets(shape: &Shape) -> Vec<bool> {
    let faces = &shape.surface.faces;
    let mut triangles_in = vec![0_u32; faces.len()];
    for face in &shape.surface.face_of {
        if let Some(count) = triangles_in.get_mut(*face as usize) {
            *count += 1;
        }
    }
    let is_flat = |surface: Surface| matches!(surface, Surface::Plane { .. });
    let small = faces.iter().zip(triangles_in).filter(|(face, count)| is_flat(face.surface) && *count <= 2).count();
    let imported = shape.noise > 0.0 || small > MOST_MODELLED_FACETS;
    faces.iter().map(|face| face.surface == Surface::Other || imported && is_flat(face.surface)).collect()
}
