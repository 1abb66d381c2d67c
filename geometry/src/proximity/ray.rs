//! Where a ray first meets a mesh.

use std::cell::Cell;

use glam::DVec3;
use semloop_contracts::{Bounds, Mesh};

use super::{Index, triangle::Triangle};

/// Of a triangle's size: a ray through an edge or a corner must not slip between its triangles.
const OVERLAP: f64 = 1e-9;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Hit {
    pub distance: f64,
    pub triangle: u32,
}

impl Index {
    /// The first hit within `limit`, from either side. `direction` has length 1.
    pub(crate) fn cast(&self, mesh: &Mesh, origin: DVec3, direction: DVec3, limit: f64) -> Option<Hit> {
        let (reach, mut first) = (Cell::new(limit), None);
        let margin = 1e-9 + 1e-12 * origin.abs().max_element();
        let pace = direction.map(|step| if step.abs() < 1e-200 { 1e200 } else { step.recip() });
        let is_on_the_way = |bounds: Bounds| {
            let (low, high) = ((bounds.min - margin - origin) * pace, (bounds.max + margin - origin) * pace);
            low.min(high).max_element().max(0.0) <= low.max(high).min_element().min(reach.get())
        };
        self.visit(is_on_the_way, |triangle| {
            let found = distance_to(mesh.corners(triangle as usize), origin, direction);
            if let Some(distance) = found.filter(|distance| (0.0..=reach.get()).contains(distance)) {
                reach.set(distance);
                first = Some(Hit { distance, triangle });
            }
        });
        first
    }
}

fn distance_to([a, b, c]: Triangle, origin: DVec3, direction: DVec3) -> Option<f64> {
    let (first, second, offset) = (b - a, c - a, origin - a);
    let (across, turned) = (direction.cross(second), offset.cross(first));
    let facing = first.dot(across);
    let (u, v) = (offset.dot(across) / facing, direction.dot(turned) / facing);
    let is_edge_on = facing * facing <= 1e-24 * first.length_squared() * second.length_squared();
    (!is_edge_on && u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP).then(|| second.dot(turned) / facing)
}
