//! The parts of one solid's surface that the material of another does not agree with.

use glam::DVec3;
use semloop_contracts::Bounds;

use super::{Body, cells, placed::Placed, triangle::Plane};

/// Two closed bodies in one frame.
pub(crate) struct Overlay<'a> {
    own: Placed<'a>,
    other: Placed<'a>,
    rounding: f64,
}

impl<'a> Overlay<'a> {
    pub fn new(own: Body<'a>, other: Body<'a>) -> Option<Self> {
        let (own, other) = (Placed::new(own)?, Placed::new(other)?);
        Some(Self { rounding: own.rounding_with(&other), own, other })
    }

    /// Lifts a triangle of the first body off its surface, and gives each piece of it that is then in the second body
    /// alone; or, for a negative `lift`, in the first alone. A piece is a point in it, and its box on the surface.
    pub fn disagreements(&self, triangle: u32, lift: f64) -> Vec<(DVec3, Bounds)> {
        let Self { own, other, rounding } = self;
        let corners = own.triangle(triangle);
        let Some(Plane { origin, normal }) = Plane::of(corners) else { return Vec::new() };
        let shift = normal * lift;
        let (plane, lifted) = (Plane { origin: origin + shift, normal }, corners.map(|corner| corner + shift));
        let cuts = other.cuts(lifted, plane, *rounding).into_iter().map(|(cut, _)| cut).collect();
        let differing = |cell: Vec<DVec3>| {
            let center = cells::center(&cell);
            let differs = other.contains(center) == (lift > 0.0)
                && own.contains(center) == (lift < 0.0)
                && !other.has_surface_within(center, lift.abs() / 2.0);
            Some((center - shift, Bounds::of(cell.iter().map(|corner| corner - shift))?)).filter(|_| differs)
        };
        cells::divide(lifted, plane, cuts, *rounding).into_iter().filter_map(differing).collect()
    }
}
