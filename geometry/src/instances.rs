//! Which copy of a tool would change nothing, found without a boolean for each.

use std::collections::HashMap;

use glam::{DAffine3, DVec3};
use semloop_contracts::{BooleanOp, Bounds, Mesh, Result, Solid};

use crate::{
    facet, mesh,
    proximity::{self, Body, Index},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idle {
    /// It adds no material to the body, or meets none.
    Misses(usize),
    Repeats {
        copy: usize,
        earlier: usize,
    },
}

/// The first idle copy. The tool is the union of `parts`, and `error` is how far `body` is from its ideal surface.
pub fn first_idle(
    (body, error): (&Mesh, f64),
    operation: BooleanOp,
    parts: &[Solid],
    copies: &[DAffine3],
) -> Result<Option<Idle>> {
    let parts = parts.iter().map(Indexed::of_solid).collect::<Result<Vec<_>>>()?;
    let Some(tool_bounds) = parts.iter().filter_map(|part| part.mesh.bounds()).reduce(Bounds::union) else {
        return Ok(None);
    };
    let everything = copies.iter().map(|copy| tool_bounds.placed(copy)).chain(body.bounds());
    let everything = everything.fold(tool_bounds, Bounds::union);
    let room = everything.grown(everything.size().max_element());
    let body = Indexed::new(body.clone(), error);
    let wanted = if operation == BooleanOp::Union { body.outside(room)? } else { body };
    let misses = |copy: &DAffine3| !parts.iter().any(|part| part.overlaps(copy, &wanted));
    if let Some(copy) = copies.iter().position(misses) {
        return Ok(Some(Idle::Misses(copy)));
    }

    // Copies that coincide share their centre of volume. A coarse grid finds those that are worth comparing.
    let (center, cell) = (center_of(&parts), 1e-6 + 4.0 * parts.iter().map(|part| part.error).fold(0.0, f64::max));
    let outsides = parts.iter().map(|part| part.outside(room)).collect::<Result<Vec<_>>>()?;
    let mut firsts = HashMap::new();
    for (copy, change) in copies.iter().enumerate() {
        let earlier = *firsts.entry((change.transform_point3(center) / cell).round().as_i64vec3()).or_insert(copy);
        let relative = copies[earlier].inverse() * *change;
        let is_covered = |part: &Indexed| outsides.iter().any(|outside| !part.overlaps(&relative, outside));
        if earlier != copy && parts.iter().all(is_covered) {
            return Ok(Some(Idle::Repeats { copy, earlier }));
        }
    }
    Ok(None)
}

fn center_of(parts: &[Indexed]) -> DVec3 {
    let triangles = parts.iter().flat_map(|part| (0..part.mesh.triangles.len()).map(|at| part.mesh.corners(at)));
    let apex = parts[0].mesh.points.first().copied().unwrap_or_default();
    let (moment, volume) = triangles.fold((DVec3::ZERO, 0.0), |(moment, volume), corners| {
        let [a, b, c] = corners.map(|corner| corner - apex);
        let cone = a.dot(b.cross(c));
        (moment + (a + b + c) * (cone / 4.0), volume + cone)
    });
    apex + moment / volume
}

struct Indexed {
    mesh: Mesh,
    index: Index,
    error: f64,
}

impl Indexed {
    fn new(mesh: Mesh, error: f64) -> Self {
        Self { index: Index::new(&mesh), mesh, error }
    }

    fn of_solid(solid: &Solid) -> Result<Self> {
        if let Solid::Mesh { mesh, noise } = solid {
            return Ok(Self::new((**mesh).clone(), *noise));
        }
        let facets = facet::solid(solid, &DAffine3::IDENTITY)?;
        Ok(Self::new(facets.mesh, facets.faces.iter().map(|face| face.deviation.abs()).fold(0.0, f64::max)))
    }

    /// All of `room` that this does not fill.
    fn outside(&self, room: Bounds) -> Result<Self> {
        let mut hollow = facet::solid(&Solid::Box { origin: room.min, size: room.size() }, &DAffine3::IDENTITY)?.mesh;
        let triangles = self.mesh.triangles.iter().map(|&[a, b, c]| [a, c, b]).collect();
        mesh::append(&mut hollow, &Mesh { points: self.mesh.points.clone(), triangles });
        Ok(Self::new(hollow, self.error))
    }

    fn overlaps(&self, placement: &DAffine3, other: &Self) -> bool {
        let tolerance = self.error + other.error + 1e-6;
        proximity::penetration(self.at(*placement), other.at(DAffine3::IDENTITY), tolerance).is_some()
    }

    fn at(&self, placement: DAffine3) -> Body<'_> {
        Body { mesh: &self.mesh, index: &self.index, placement, closed: true }
    }
}
