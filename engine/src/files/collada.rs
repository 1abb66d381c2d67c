//! Which material each part and triangle of a COLLADA file has.

use std::{collections::HashMap, sync::Arc};

use glam::DVec3;
use semloop_contracts::{ErrorKind, Mesh, Result};
use semloop_geometry::files::{
    Part,
    collada::{self, Material, Packing, PaintedPart},
};

use crate::model::{Drawing, Model, Occurrence};

/// `sources` has the occurrence that each part came from.
pub(super) fn write(packing: Packing, parts: &[Part], sources: &[&Occurrence], model: &Model) -> Result<Vec<u8>> {
    if parts.is_empty() {
        return Err(ErrorKind::InvalidArgument
            .because("there are no triangles to write")
            .with_hint("Export at least one solid, mesh or face."));
    }
    let (mut materials, mut indices) = (Vec::new(), HashMap::new());
    let mut index_of = |name: &str| {
        *indices.entry(name.to_owned()).or_insert_with(|| {
            materials.push(Material { name: name.to_owned(), color: model.tables().color_of(name) });
            materials.len() - 1
        })
    };
    let (mut drawings, mut painted) = (HashMap::new(), Vec::new());
    for (part, at) in parts.iter().zip(sources) {
        let of_triangles = at.drawing.as_ref().and_then(|drawing| {
            let own = drawings.entry(Arc::as_ptr(drawing)).or_insert_with(|| {
                let names = front_materials(&part.mesh, drawing, model);
                let indices: Arc<[_]> = names.into_iter().map(|name| name.map(&mut index_of)).collect();
                indices.iter().any(Option::is_some).then_some(indices)
            });
            own.clone()
        });
        painted.push(PaintedPart {
            part: part.clone(),
            material: at.material.as_deref().map(&mut index_of),
            of_triangles,
        });
    }
    collada::write(packing, &painted, &materials)
}

/// The material on the front of each triangle of `mesh`, which is the drawing's own, perhaps with some turned over.
fn front_materials<'a>(mesh: &Mesh, drawing: &Drawing, model: &'a Model) -> Vec<Option<&'a str>> {
    let key = |corners: [DVec3; 3]| {
        let mut bits = corners.map(|corner| (corner + 0.0).to_array().map(f64::to_bits));
        let first = (0..3).min_by_key(|corner| bits[*corner]).unwrap_or(0);
        bits.rotate_left(first);
        bits
    };
    let (surface, sides, mut known) = (&drawing.shape.surface, model.face_materials(drawing), HashMap::new());
    for (triangle, face) in surface.face_of.iter().enumerate() {
        let ([a, b, c], [front, back]) = (surface.mesh.corners(triangle), sides[*face as usize]);
        known.extend([(key([a, b, c]), front), (key([c, b, a]), back)]);
    }
    (0..mesh.triangles.len()).map(|triangle| *known.get(&key(mesh.corners(triangle)))?).collect()
}
