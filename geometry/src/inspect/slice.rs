//! The figures of a cross-section.

use glam::{DAffine3, DMat3, DVec2, DVec3};
use semloop_contracts::{Mesh, Plane};

use super::Specimen;
use crate::{section, select};

/// The sine of the angle below which a plane grazes a facet, and the facet says little about where the surface is cut.
const GRAZING: f64 = 0.2;
/// The share of a facet's gap that is left in doubt after it is made up for, where the plane cuts it squarely.
const RESIDUE: f64 = 0.01;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Slice {
    /// Up to the ideal surfaces, where they are known.
    pub area: f64,
    /// How far `area` can be off.
    pub error: f64,
    /// Along the facets.
    pub perimeter: f64,
    pub outlines: usize,
    pub holes: usize,
    /// Whether some line does not close, so that `area` leaves it out.
    pub is_open: bool,
}

impl std::ops::Add for Slice {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            area: self.area + other.area,
            error: self.error + other.error,
            perimeter: self.perimeter + other.perimeter,
            outlines: self.outlines + other.outlines,
            holes: self.holes + other.holes,
            is_open: self.is_open || other.is_open,
        }
    }
}

/// The cut at `position` along a unit `axis`. Where faces lie in the plane, it is the larger of the cuts just before
/// and just after.
pub fn slice(specimens: &[Specimen], axis: DVec3, position: f64) -> Slice {
    let (mut sides, origin) = ([Slice::default(); 2], axis * position);
    for specimen in specimens {
        let (bounds, reach) = (specimen.bounds, specimen.error());
        if (axis.dot(bounds.center()) - position).abs() > axis.abs().dot(bounds.size()) / 2.0 + reach {
            continue;
        }
        let heights: Vec<f64> = specimen.mesh().points.iter().map(|point| axis.dot(*point) - position).collect();
        let is_near = |triangle: &u32| {
            let heights = DVec3::from(specimen.mesh().triangles[*triangle as usize].map(|at| heights[at as usize]));
            heights.min_element() <= reach && heights.max_element() >= -reach
        };
        let near: Vec<u32> = specimen.triangles().filter(is_near).collect();
        let cut = |normal| behind(specimen, &near, Plane { origin, normal, x_axis: axis.any_orthonormal_vector() });
        let is_in_plane = |triangle: &u32| {
            specimen.mesh().triangles[*triangle as usize]
                .iter()
                .all(|at| heights[*at as usize].abs() <= specimen.rounding)
        };
        let before = cut(axis);
        sides = [sides[0] + before, sides[1] + if near.iter().any(is_in_plane) { cut(-axis) } else { before }];
    }
    if sides[1].area > sides[0].area * (1.0 + 1e-9) { sides[1] } else { sides[0] }
}

fn behind(specimen: &Specimen, near: &[u32], plane: Plane) -> Slice {
    let axes = DMat3::from_cols(plane.x_axis, plane.y_axis(), plane.normal);
    let to_plane = |point: DVec3| {
        let local = axes.transpose() * (point - plane.origin);
        if local.z.abs() <= specimen.rounding { local.with_z(0.0) } else { local }
    };
    let mesh = Mesh {
        points: near.iter().flat_map(|triangle| specimen.corners(*triangle).map(to_plane)).collect(),
        triangles: (0..near.len() as u32).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect(),
    };
    let cut = section::cut(&mesh, &DAffine3::IDENTITY, &Plane::XY);
    let holes = cut.loops.iter().filter(|outline| section::signed_area(outline) < 0.0).count();
    let (mut area, perimeter) = (cut.area(), cut.length());
    let mut error = perimeter * specimen.rounding;
    for (at, &triangle) in near.iter().enumerate() {
        let (face, corners) = (specimen.face(triangle), mesh.corners(at));
        let Some(facet) = specimen.facet(triangle).filter(|_| face.deviation > 0.0) else { continue };
        let sine = facet.normal.cross(plane.normal).length();
        if sine < GRAZING {
            error += facet.area;
        } else if let Some([from, to]) = section::segment(corners) {
            let outward = axes * -(to - from).perp().normalize_or_zero().extend(0.0);
            let gap = |point: DVec2| {
                let point = plane.origin + axes * point.extend(0.0);
                let slope = select::outward_normal(face.surface, point, facet.normal).dot(outward);
                Some(super::gap(face, point, facet.normal)? / slope.max(GRAZING / 2.0))
            };
            let mean = (|| Some((gap(from)? + 4.0 * gap(from.midpoint(to))? + gap(to)?) / 6.0))();
            area += from.distance(to) * mean.unwrap_or(0.0);
            error += from.distance(to) * face.deviation / sine * mean.map_or(1.0, |_| RESIDUE / (sine * sine));
        }
    }
    let (outlines, is_open) = (cut.loops.len() - holes, !cut.strands.is_empty());
    Slice { area: area.max(0.0), error, perimeter, outlines, holes, is_open }
}
