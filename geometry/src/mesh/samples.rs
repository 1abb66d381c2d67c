//! Meshes with known figures, for tests.

use glam::{DAffine3, DVec3};
use semloop_contracts::Mesh;

pub fn cuboid(origin: [f64; 3], size: [f64; 3]) -> Mesh {
    let corner = |bits: u32| DVec3::from([1, 2, 4].map(|bit| f64::from(bits & bit != 0)));
    let points = (0..8).map(|bits| DVec3::from(origin) + DVec3::from(size) * corner(bits)).collect();
    let faces = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    Mesh { points, triangles: faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect() }
}

pub fn cube(origin: [f64; 3], size: f64) -> Mesh {
    cuboid(origin, [size; 3])
}

pub fn inverted(mut mesh: Mesh) -> Mesh {
    mesh.triangles.iter_mut().for_each(super::flip);
    mesh
}

pub fn joined(meshes: impl IntoIterator<Item = Mesh>) -> Mesh {
    let mut all = Mesh::default();
    meshes.into_iter().for_each(|mesh| super::append(&mut all, &mesh));
    all
}

/// Every triangle with points of its own, as in STL.
pub fn loose(mesh: &Mesh) -> Mesh {
    let single = |triangle| Mesh { points: mesh.corners(triangle).to_vec(), triangles: vec![[0, 1, 2]] };
    joined((0..mesh.triangles.len()).map(single))
}

#[track_caller]
pub fn assert_volume(mesh: &Mesh, expected: f64) {
    let volume = super::figures(mesh, &DAffine3::IDENTITY).and_then(|figures| figures.volume);
    assert!(volume.is_some_and(|volume| (volume / expected - 1.0).abs() < 1e-5), "{volume:?} is not {expected}");
}
