//! Measuring, splitting and mending triangle meshes. Triangles must index the mesh's own points.

mod edges;
mod orient;
mod polygons;
#[cfg(test)]
pub(crate) mod samples;
pub(crate) mod sets;
#[cfg(test)]
mod tests;
mod weld;

use edges::Edges;
pub use edges::separated;
use glam::DAffine3;
pub(crate) use polygons::add_polygon;
pub use polygons::from_polygons;
use semloop_contracts::{Bounds, Mesh};
pub(crate) use sets::Sets;
pub(crate) use weld::adjoining;

use crate::proximity::triangle::area_normal;

/// What a mesh measures where it stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figures {
    /// Present when the mesh is closed and encloses something.
    pub volume: Option<f64>,
    pub area: f64,
    pub bounds: Bounds,
    /// The number of [`shells`]. An inner void is one.
    pub shells: usize,
}

/// The mesh in the placement's outer frame. It still faces outward after a mirror.
pub fn placed(mesh: &Mesh, placement: &DAffine3) -> Mesh {
    let points = mesh.points.iter().map(|point| placement.transform_point3(*point)).collect();
    let mut triangles = mesh.triangles.clone();
    if placement.matrix3.determinant() < 0.0 {
        triangles.iter_mut().for_each(flip);
    }
    Mesh { points, triangles }
}

/// The figures of the placed mesh, if it has triangles.
pub fn figures(mesh: &Mesh, placement: &DAffine3) -> Option<Figures> {
    let used = mesh.triangles.as_flattened().iter().map(|&point| mesh.points[point as usize]);
    let bounds = Bounds::of(used.map(|point| placement.transform_point3(point)))?;
    let corners = || (0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle));
    let linear = placement.matrix3;
    let area = corners().map(|[a, b, c]| (linear * (b - a)).cross(linear * (c - a)).length()).sum::<f64>() / 2.0;
    let edges = Edges::of(mesh);
    let shells = edges.shells(mesh);
    let volume = (edges.open().next().is_none())
        .then(|| shells.iter().map(|shell| signed_volume(mesh, shell)).sum::<f64>())
        .map(|volume| volume * linear.determinant().abs())
        .filter(|volume| *volume > flat_volume(area));
    Some(Figures { volume, area, bounds, shells: shells.len() })
}

/// The number of edges that are not used equally often in both directions.
pub fn open_edges(mesh: &Mesh) -> usize {
    Edges::of(mesh).open().count()
}

/// The triangles of each edge-connected piece, in order. Solids that touch come out as separate closed shells.
pub fn shells(mesh: &Mesh) -> Vec<Vec<u32>> {
    Edges::of(mesh).shells(mesh)
}

/// For each triangle, the one across the side that starts at each of its corners.
pub(crate) fn neighbours(mesh: &Mesh) -> Vec<[Option<u32>; 3]> {
    let mut across = vec![[None; 3]; mesh.triangles.len()];
    Edges::of(mesh).for_each_pair(mesh, |one, two| {
        across.as_flattened_mut()[one.start()] = Some(two.triangle());
        across.as_flattened_mut()[two.start()] = Some(one.triangle());
    });
    across
}

/// Welds the mesh, drops what is collapsed or unused, and turns it outward.
///
/// A mesh that its own indices already close is not welded, since that could only join what it keeps apart.
pub fn tidy(mut mesh: Mesh) -> Mesh {
    weld::drop_collapsed(&mut mesh);
    let own_edges = weld::shares_every_point(&mesh).then(|| Edges::of(&mesh)).filter(Edges::are_all_pairs);
    let edges = own_edges.unwrap_or_else(|| weld::weld(&mut mesh));
    orient::orient(&mut mesh, edges);
    weld::drop_unused(&mut mesh);
    mesh
}

pub(crate) fn append(mesh: &mut Mesh, other: &Mesh) {
    let first = mesh.points.len() as u32;
    mesh.points.extend(&other.points);
    mesh.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(|point| point + first)));
}

fn flip(triangle: &mut [u32; 3]) {
    triangle.swap(1, 2);
}

/// Summed about one of the shell's own points, so that a far-off shell keeps its digits.
pub fn signed_volume(mesh: &Mesh, shell: &[u32]) -> f64 {
    let origin = mesh.corners(shell[0] as usize)[0];
    let cones = shell.iter().map(|&triangle| mesh.corners(triangle as usize));
    cones.map(|corners| (corners[0] - origin).dot(area_normal(corners))).sum::<f64>() / 6.0
}

/// The volume that rounding alone can give a two-sided sheet of this area.
fn flat_volume(area: f64) -> f64 {
    1e-14 * area * area.sqrt()
}
