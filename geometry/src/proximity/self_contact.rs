//! Finds where a mesh meets itself.

use glam::DVec3;
use semloop_contracts::{Bounds, Mesh};

use super::{
    Index,
    triangle::{self, Plane, Triangle},
};

/// A place where two triangles that share no corner come within `gap` of each other.
pub fn self_contact(mesh: &Mesh, gap: f64) -> Option<DVec3> {
    let index = Index::new(mesh);
    let root = index.root()?;
    (0..mesh.triangles.len()).find_map(|one| {
        let (corners, mut contact) = (mesh.corners(one), None);
        let near = Bounds::of(corners)?.grown(gap);
        index.search(root, &|bounds| bounds.intersection(near).is_some(), &mut |two| {
            let two = two as usize;
            if two <= one || mesh.triangles[one].iter().any(|corner| mesh.triangles[two].contains(corner)) {
                return;
            }
            let others = mesh.corners(two);
            if !is_clear(corners, others, gap) && !is_clear(others, corners, gap) {
                let [here, there] = triangle::nearest_pair(corners, others);
                contact = contact.or((here.distance(there) <= gap).then_some(here));
            }
        });
        contact
    })
}

/// Whether `other` keeps to one side of the triangle's plane, or outside one of its edges.
fn is_clear(triangle: Triangle, other: Triangle, gap: f64) -> bool {
    Plane::of(triangle).is_some_and(|plane| {
        let mut walls = triangle::edges(triangle).into_iter().filter_map(|edge| plane.wall(edge));
        plane.gap(other) > gap || walls.any(|wall| other.iter().all(|corner| wall.height(*corner) < -gap))
    })
}
