//! Described solids, moved and turned.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec2};
use semloop_contracts::{Leg, Path, Plane, Profile, Result, Solid};

use crate::{mesh, profile};

/// The same solid elsewhere. `change` neither scales nor mirrors.
pub fn moved(solid: &Solid, change: &DAffine3) -> Result<Solid> {
    let point = |point| change.transform_point3(point);
    let vector = |vector| change.transform_vector3(vector);
    let plane = |it: Plane| Plane { origin: point(it.origin), normal: vector(it.normal), x_axis: vector(it.x_axis) };
    let region = |profile: &Profile| Profile { plane: plane(profile.plane), ..profile.clone() };
    Ok(match *solid {
        Solid::Box { origin, size } if change.matrix3 == DMat3::IDENTITY => Solid::Box { origin: point(origin), size },
        Solid::Box { origin, size } => {
            let outline = profile::rectangle(DVec2::ZERO, size.truncate(), 0.0)?;
            let profile = Profile { plane: plane(Plane { origin, ..Plane::XY }), outline, holes: Vec::new() };
            Solid::Extrusion { profile, distance: size.z, taper: 0.0 }
        }
        Solid::Cylinder { origin, axis, radius, height } => {
            Solid::Cylinder { origin: point(origin), axis: vector(axis), radius, height }
        }
        Solid::Cone { origin, axis, radius, top_radius, height } => {
            Solid::Cone { origin: point(origin), axis: vector(axis), radius, top_radius, height }
        }
        Solid::Sphere { center, radius } => Solid::Sphere { center: point(center), radius },
        Solid::Torus { center, axis, radius, tube_radius } => {
            Solid::Torus { center: point(center), axis: vector(axis), radius, tube_radius }
        }
        Solid::Extrusion { ref profile, distance, taper } => {
            Solid::Extrusion { profile: region(profile), distance, taper }
        }
        Solid::Revolution { ref profile, axis_origin, axis, angle } => {
            Solid::Revolution { profile: region(profile), axis_origin: point(axis_origin), axis: vector(axis), angle }
        }
        Solid::Sweep { ref profile, ref path } => {
            Solid::Sweep { profile: region(profile), path: moved_path(path, change) }
        }
        Solid::Loft { ref sections, ref knots } => {
            Solid::Loft { sections: sections.iter().map(region).collect(), knots: knots.clone() }
        }
        Solid::Mesh { ref mesh, noise } => Solid::Mesh { mesh: Arc::new(mesh::placed(mesh, change)), noise },
    })
}

fn moved_path(path: &Path, change: &DAffine3) -> Path {
    let point = |point| change.transform_point3(point);
    let leg = |leg: &Leg| match *leg {
        Leg::Line { to } => Leg::Line { to: point(to) },
        Leg::Arc { center, axis, angle } => Leg::Arc { center: point(center), axis: change.matrix3 * axis, angle },
    };
    match *path {
        Path::Chain { start, ref legs, closed } => {
            Path::Chain { start: point(start), legs: legs.iter().map(leg).collect(), closed }
        }
        Path::Helix { axis_origin, axis, angle, rise } => {
            Path::Helix { axis_origin: point(axis_origin), axis: change.matrix3 * axis, angle, rise }
        }
    }
}
