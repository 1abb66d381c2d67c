//! Figures and findings about a shape. They read triangles, and ideal surfaces where a face has one, so they mean the
//! same on every provider and on a bare mesh.

mod axes;
mod circle;
pub mod compare;
mod fitting;
pub mod holes;
pub mod moments;
pub mod patterns;
pub mod printing;
mod regions;
pub mod slice;
pub mod walls;

use std::sync::OnceLock;

use glam::{DAffine3, DVec3};
use semloop_contracts::{Bounds, Face, FacedMesh, Mesh, Surface};

use crate::{
    mesh,
    proximity::{Body, Hit, Index, triangle::area_normal},
    select,
};

/// Triangles that one question may look at, counting every instance.
pub const MAX_INSPECTED_TRIANGLES: usize = 2_000_000;

/// A shape where it stands.
pub struct Specimen {
    /// Each face's `deviation` is without its sign.
    surface: FacedMesh,
    bounds: Bounds,
    /// How far rounding, in a file or in arithmetic, may have moved a point.
    rounding: f64,
    closed: bool,
    index: OnceLock<Index>,
}

impl Specimen {
    /// Nothing if there are no triangles. `noise` is that of [`semloop_contracts::Shape`].
    pub fn new(shape: &FacedMesh, noise: f64, placement: &DAffine3, closed: bool) -> Option<Self> {
        let linear = placement.matrix3;
        let stretch = ((linear.transpose() * linear).abs() * DVec3::ONE).max_element().sqrt();
        let placed = |face: &Face| Face {
            surface: select::placed_surface(face.surface, placement),
            deviation: face.deviation.abs() * stretch,
            ..*face
        };
        let (mesh, faces) = (mesh::placed(&shape.mesh, placement), shape.faces.iter().map(placed).collect());
        let bounds = Bounds::of(mesh.triangles.as_flattened().iter().map(|point| mesh.points[*point as usize]))?;
        let rounding = 2.0 * noise * stretch + 1e-7 + 1e-12 * bounds.reach();
        let surface = FacedMesh { mesh, faces, face_of: shape.face_of.clone() };
        Some(Self { surface, bounds, rounding, closed, index: OnceLock::new() })
    }

    /// Several as one, if there are any.
    pub fn joined(all: impl IntoIterator<Item = Self>) -> Option<Self> {
        all.into_iter().reduce(|mut whole, next| {
            let first = whole.surface.faces.len() as u32;
            mesh::append(&mut whole.surface.mesh, &next.surface.mesh);
            whole.surface.faces.extend(next.surface.faces);
            whole.surface.face_of.extend(next.surface.face_of.iter().map(|face| face + first));
            Self {
                surface: whole.surface,
                bounds: whole.bounds.union(next.bounds),
                rounding: whole.rounding.max(next.rounding),
                closed: whole.closed && next.closed,
                index: OnceLock::new(),
            }
        })
    }

    pub fn mesh(&self) -> &Mesh {
        &self.surface.mesh
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// How far its triangles can be from its ideal surface.
    pub fn error(&self) -> f64 {
        self.surface.faces.iter().map(|face| face.deviation).fold(0.0, f64::max) + self.rounding
    }

    fn triangles(&self) -> std::ops::Range<u32> {
        0..self.surface.mesh.triangles.len() as u32
    }

    fn corners(&self, triangle: u32) -> [DVec3; 3] {
        self.surface.mesh.corners(triangle as usize)
    }

    fn face(&self, triangle: u32) -> &Face {
        &self.surface.faces[self.surface.face_of[triangle as usize] as usize]
    }

    /// Nothing for a sliver, whose direction rounding decides.
    fn facet(&self, triangle: u32) -> Option<Facet> {
        let corners @ [a, b, c] = self.corners(triangle);
        let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a)).sqrt();
        let (normal, doubled) = area_normal(corners).normalize_and_length();
        let width = doubled / longest;
        (width > 4.0 * self.rounding).then(|| Facet { normal, center: (a + b + c) / 3.0, area: doubled / 2.0, width })
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(self.mesh()))
    }

    fn body(&self) -> Body<'_> {
        Body { mesh: self.mesh(), index: self.index(), placement: DAffine3::IDENTITY, closed: self.closed }
    }

    fn cast(&self, origin: DVec3, direction: DVec3, limit: f64) -> Option<Hit> {
        self.index().cast(self.mesh(), origin, direction, limit)
    }
}

#[derive(Clone, Copy)]
struct Facet {
    normal: DVec3,
    center: DVec3,
    area: f64,
    /// Its least height.
    width: f64,
}

/// A mesh as one face of no known surface.
pub fn untyped(mesh: Mesh) -> FacedMesh {
    let faces = vec![Face { id: 0, surface: Surface::Other, deviation: 0.0 }];
    FacedMesh { face_of: vec![0; mesh.triangles.len()], faces, mesh }
}

/// How far the ideal surface lies in front of a point of a facet, if it is curved and known.
fn gap(face: &Face, point: DVec3, normal: DVec3) -> Option<f64> {
    let most = face.deviation.abs();
    (most > 0.0).then(|| select::gap_to_surface(face.surface, point, normal)).flatten().map(|it| it.clamp(-most, most))
}
