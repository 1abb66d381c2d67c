//! A ball has no axis, but its facets do. This chooses the one that fits its neighbours.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DVec2, DVec3};
use semloop_contracts::{Edge, Face, FacedMesh, Loop, Plane, Profile, Result, Solid, Surface};
use semloop_geometry::facet;

#[derive(Clone, Copy)]
pub struct Ball {
    id: u32,
    center: DVec3,
    radius: f64,
}

impl Ball {
    pub fn of(faced: &FacedMesh) -> Option<Self> {
        match faced.faces[..] {
            [Face { id, surface: Surface::Sphere { center, radius }, .. }] => Some(Self { id, center, radius }),
            _ => None,
        }
    }

    /// The axis of a cylinder that touches the ball all round its equator.
    pub fn sleeve(self, surfaces: &[Surface], eps: f64) -> Option<DVec3> {
        surfaces.iter().find_map(|surface| match *surface {
            Surface::Cylinder { origin, axis, radius } if (radius - self.radius).abs() <= eps => {
                ((self.center - origin).cross(axis).length() <= eps).then_some(axis)
            }
            _ => None,
        })
    }

    pub fn faceted_about(self, axis: DVec3) -> Result<FacedMesh> {
        let x_axis = axis.any_orthonormal_vector();
        let plane = Plane { origin: self.center, normal: x_axis.cross(axis), x_axis };
        let pole = DVec2::Y * self.radius;
        let outline = Loop(vec![Edge::Arc { from: -pole, center: DVec2::ZERO, sweep: PI }, Edge::Line { from: pole }]);
        let profile = Profile { plane, outline, holes: Vec::new() };
        let solid = Solid::Revolution { profile, axis_origin: self.center, axis, angle: TAU };
        let mut faced = facet::solid(&solid, &DAffine3::IDENTITY)?;
        faced.faces.iter_mut().for_each(|face| face.id = self.id);
        Ok(faced)
    }
}
