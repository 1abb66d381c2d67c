//! The exact shape that a [`Solid`] describes: whether there is one, and its figures.

mod clearance;
mod lathe;
mod loft;
mod prism;
#[cfg(test)]
pub(crate) mod samples;
pub(crate) mod section;
mod sweep;
mod taper;
#[cfg(test)]
mod tests;

use glam::{DVec2, DVec3};
use semloop_contracts::{Bounds, ErrorKind, Loop, Plane, Profile, Result, Solid};

pub(crate) use self::{
    lathe::Lathe,
    loft::Loft,
    prism::Prism,
    sweep::{Run, Screw, Sweep},
};
use crate::profile::{
    self, Segment,
    curve::{self, Curve},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figures {
    pub volume: f64,
    pub bounds: Bounds,
}

/// The volume and tight bounds of the unfaceted shape, or why the description gives no solid.
pub fn figures(solid: &Solid) -> Result<Figures> {
    match Form::of(solid)? {
        Form::Prism(prism) => Ok(Figures { volume: prism.volume()?, bounds: bounds(|side| prism.reach(side))? }),
        Form::Lathe(lathe) => Ok(Figures { volume: lathe.volume(), bounds: bounds(|side| Ok(lathe.reach(side)))? }),
        Form::Sweep(sweep) => {
            clearance::of_sweep(&sweep)?;
            Ok(Figures { volume: sweep.volume(), bounds: bounds(|side| Ok(sweep.reach(side)))? })
        }
        Form::Loft(loft) => {
            clearance::of_loft(&loft)?;
            Ok(Figures { volume: loft.volume(), bounds: bounds(|side| Ok(loft.reach(side)))? })
        }
    }
}

fn bounds(reach: impl Fn(DVec3) -> Result<f64>) -> Result<Bounds> {
    let corner = |sign: f64| -> Result<DVec3> {
        // Adding zero turns -0.0 into 0.0.
        Ok(DVec3::new(reach(DVec3::X * sign)?, reach(DVec3::Y * sign)?, reach(DVec3::Z * sign)?) * sign + 0.0)
    };
    Ok(Bounds { min: corner(-1.0)?, max: corner(1.0)? })
}

/// Every described solid is a region that is pushed, turned, led along a path or blended into others.
pub(crate) enum Form {
    Prism(Prism),
    Lathe(Lathe),
    Sweep(Sweep),
    Loft(Loft),
}

impl Form {
    pub fn of(solid: &Solid) -> Result<Self> {
        let turned = |origin, axis, meridian: Loop| Lathe::whole(origin, axis, &meridian).map(Self::Lathe);
        match *solid {
            Solid::Box { origin, size } => {
                require_positive(&size.to_array())?;
                let outline = profile::rectangle(DVec2::ZERO, size.truncate(), 0.0)?;
                let base = Profile { plane: Plane { origin, ..Plane::XY }, outline, holes: Vec::new() };
                Prism::new(&base, size.z, 0.0).map(Self::Prism)
            }
            Solid::Cylinder { origin, axis, radius, height } => turned(origin, axis, frustum(radius, radius, height)?),
            Solid::Cone { origin, axis, radius, top_radius, height } => {
                turned(origin, axis, frustum(radius, top_radius, height)?)
            }
            Solid::Sphere { center, radius } => {
                require_positive(&[radius])?;
                let (pole, via) = (DVec2::Y * radius, DVec2::X * radius);
                let half_disc = profile::path(-pole, &[Segment::Arc { via, to: pole }, Segment::Line { to: -pole }])?;
                turned(center, DVec3::Z, half_disc)
            }
            Solid::Torus { center, axis, radius, tube_radius } => {
                require_positive(&[radius, tube_radius])?;
                if radius - tube_radius <= curve::TOUCH {
                    let (tube, radius) = (profile::length(tube_radius), profile::length(radius));
                    let message = format!("a tube radius of {tube} leaves no hole in a torus of radius {radius}");
                    return Err(profile::refusal(message, "`tube_radius` must be less than `radius`."));
                }
                turned(center, axis, profile::circle(DVec2::X * radius, tube_radius))
            }
            Solid::Extrusion { ref profile, distance, taper } => Prism::new(profile, distance, taper).map(Self::Prism),
            Solid::Revolution { ref profile, axis_origin, axis, angle } => {
                Lathe::new(profile, axis_origin, axis, angle).map(Self::Lathe)
            }
            Solid::Sweep { ref profile, ref path } => Sweep::new(profile, path).map(Self::Sweep),
            Solid::Loft { ref sections, ref knots } => Loft::new(sections, knots.as_deref()).map(Self::Loft),
            Solid::Mesh { .. } => Err(ErrorKind::InvalidArgument.because("a mesh has no ideal shape")),
        }
    }
}

fn frustum(radius: f64, top_radius: f64, height: f64) -> Result<Loop> {
    require_positive(&[height, radius + top_radius])?;
    if radius.min(top_radius) < 0.0 {
        return Err(ErrorKind::InvalidArgument.because("a radius cannot be negative"));
    }
    profile::polygon(&[DVec2::ZERO, DVec2::X * radius, DVec2::new(top_radius, height), DVec2::Y * height])
}

/// The loops of an assembled profile, with one curve for each face that they will sweep.
fn region(outline: &Loop, holes: &[Loop]) -> Result<Vec<Vec<Curve>>> {
    let loops = profile::curves(outline, holes)?;
    if loops.iter().enumerate().any(|(index, curves)| (curve::area(curves) > 0.0) != (index == 0)) {
        let message = "a profile's outline must run anticlockwise, and its holes clockwise";
        return Err(ErrorKind::InvalidArgument.because(message));
    }
    Ok(loops.iter().map(|curves| curve::merged(curves)).collect())
}

fn require_positive(sizes: &[f64]) -> Result<()> {
    match sizes.iter().find(|size| !size.is_finite() || **size <= curve::TOUCH) {
        None => Ok(()),
        Some(size) => {
            Err(ErrorKind::InvalidArgument.because(format!("a size of {} gives no solid", profile::length(*size))))
        }
    }
}

fn require_placed(origin: DVec3, directions: &[DVec3]) -> Result<()> {
    if origin.is_finite() && directions.iter().all(|direction| direction.is_normalized()) {
        Ok(())
    } else {
        Err(ErrorKind::InvalidArgument.because("a solid needs a finite position, and axes of length 1"))
    }
}
