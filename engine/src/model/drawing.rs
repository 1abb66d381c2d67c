//! The loose faces and edges of one context, taken together as a shape.

use std::{collections::HashMap, sync::Arc};

use glam::{DAffine3, DVec3};
use semloop_contracts::{Body, Face, FacedMesh, Fingerprint, Mesh, Shape, ShapeKey, Surface};
use semloop_geometry::{loose, mesh};

use super::Entity;

pub struct Drawing {
    /// Each face's `id` is that of its entity. It has no triangles if there are only edges.
    pub shape: Arc<Shape>,
    /// Equal for equal drawings. No document stores a shape under it.
    pub key: ShapeKey,
    pub lines: Vec<[DVec3; 2]>,
    /// The triangles turned outward, if the faces enclose something.
    pub closed: Option<Arc<Mesh>>,
    pub volume: Option<f64>,
    pub solids: u32,
}

impl Drawing {
    /// Nothing if none of the entities is a face or an edge.
    pub fn of<'a>(entities: impl IntoIterator<Item = &'a Arc<Entity>>) -> Option<Self> {
        let (mut surface, mut lines, mut numbers) = (FacedMesh::default(), Vec::new(), HashMap::new());
        for entity in entities {
            match &entity.body {
                Body::Edge(ends) => lines.push(*ends),
                Body::Face(face) => {
                    let points = &mut surface.mesh.points;
                    let mut number = |point: DVec3| {
                        *numbers.entry(loose::key(point)).or_insert_with(|| {
                            points.push(point);
                            points.len() as u32 - 1
                        })
                    };
                    let triangles = semloop_geometry::triangulate::face(face).into_iter();
                    surface.mesh.triangles.extend(triangles.map(|corners| corners.map(&mut number)));
                    surface.face_of.resize(surface.mesh.triangles.len(), surface.faces.len() as u32);
                    let plane = Surface::Plane { origin: face.loops[0][0], normal: face.normal() };
                    surface.faces.push(Face { id: entity.id.0, surface: plane, deviation: 0.0 });
                }
                _ => {}
            }
        }
        Self::new(surface, lines)
    }

    pub(super) fn new(surface: FacedMesh, lines: Vec<[DVec3; 2]>) -> Option<Self> {
        if surface.faces.is_empty() && lines.is_empty() {
            return None;
        }
        // A face may point either way, and still bound a solid.
        let outward = mesh::tidy(surface.mesh.clone());
        let volume = mesh::figures(&outward, &DAffine3::IDENTITY).and_then(|figures| figures.volume);
        let is_piece = |shell: &Vec<u32>| mesh::signed_volume(&outward, shell) > 0.0;
        let solids = volume.map_or(0, |_| mesh::shells(&outward).iter().filter(|shell| is_piece(shell)).count() as u32);
        Some(Self {
            key: ShapeKey(Fingerprint::of("drawing", &(surface.mesh.layout(), &lines))),
            shape: Arc::new(Shape { surface, noise: 0.0, native: None }),
            lines,
            closed: volume.map(|_| Arc::new(outward)),
            volume,
            solids,
        })
    }
}
