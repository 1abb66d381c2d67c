//! Finds, in a bare mesh, the facets of curved faces that it is known to have had.

use semloop_contracts::{Face, FacedMesh, Shape};
use semloop_geometry::select::{distance_to_surface, outward_normal};

use crate::{faces, triangle::Triangle};

/// The cosine of the angle between a facet and its surface is more than this.
const ALIGNED: f64 = 0.99;

/// Gives each triangle that lies along one of the `curved` faces to that face. The others keep theirs.
pub fn with_surfaces(shape: Shape, curved: &[Face]) -> Shape {
    let Shape { surface: FacedMesh { mesh, mut faces, mut face_of }, noise, native } = shape;
    let (first, mut is_found) = (faces.len(), false);
    for (index, own) in face_of.iter_mut().enumerate() {
        let triangle = Triangle::of(&mesh, index);
        let fits = |face: &Face| {
            let is_near =
                |at| distance_to_surface(face.surface, at).is_some_and(|it| it <= face.deviation.abs() + noise);
            triangle.corners.into_iter().chain([triangle.center()]).all(is_near)
                && outward_normal(face.surface, triangle.center(), triangle.normal).dot(triangle.normal) > ALIGNED
        };
        if let Some(at) = curved.iter().position(fits) {
            (*own, is_found) = ((first + at) as u32, true);
        }
    }
    if !is_found {
        return Shape { surface: FacedMesh { mesh, faces, face_of }, noise, native };
    }
    faces.extend(curved.iter().zip(first as u32..).map(|(face, id)| Face { id, ..*face }));
    Shape { surface: faces::regrouped(FacedMesh { mesh, faces, face_of }, noise), noise, native }
}
