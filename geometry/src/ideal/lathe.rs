//! A region turned about an axis in its plane.

use std::f64::consts::TAU;

use glam::{DMat2, DVec2, DVec3};
use semloop_contracts::{ErrorKind, Loop, Profile, Result};

use super::{region, require_placed};
use crate::profile::{
    curve::{self, Arc, Curve, PARALLEL, TOUCH},
    length, place, refusal, rounded,
};

/// The sine of the largest tilt of an axis from its plane that is put down to numbers typed with few digits.
const MAX_TILT: f64 = 2e-6;

pub struct Lathe {
    pub origin: DVec3,
    pub axis: DVec3,
    /// The unit vector from the axis to the region, before it turns.
    pub radial: DVec3,
    /// Right-handed about `axis`, and exactly `TAU` for a full turn.
    pub angle: f64,
    /// The outline, then the holes, with x along `radial` and y along `axis`. Corners on the axis have x = 0 exactly.
    pub loops: Vec<Vec<Curve>>,
}

impl Lathe {
    /// The full turn of a loop that is known to be sound, and is in the coordinates of `loops`.
    pub(crate) fn whole(origin: DVec3, axis: DVec3, meridian: &Loop) -> Result<Self> {
        require_placed(origin, &[axis])?;
        Ok(Self { origin, axis, radial: axis.any_orthonormal_vector(), angle: TAU, loops: region(meridian, &[])? })
    }

    pub(super) fn new(profile: &Profile, origin: DVec3, axis: DVec3, angle: f64) -> Result<Self> {
        let plane = profile.plane;
        require_placed(plane.origin, &[plane.normal, plane.x_axis, plane.y_axis()])?;
        require_placed(origin, &[axis])?;
        if !(PARALLEL..=TAU + PARALLEL).contains(&angle) {
            return Err(ErrorKind::InvalidArgument
                .because(format!("a profile cannot be revolved by {} degrees", rounded(angle.to_degrees())))
                .with_hint("Give `degrees` above 0 and up to 360. Reverse `axis` to turn the other way."));
        }
        require_in_plane(profile, origin, axis)?;
        let flat = |vector: DVec3| DVec2::new(vector.dot(plane.x_axis), vector.dot(plane.y_axis()));
        let (pivot, along) = (flat(origin - plane.origin), flat(axis).normalize());
        let loops = region(&profile.outline, &profile.holes)?;
        let across = side_of_region(&loops[0], pivot, along)?;
        let to_meridian = DMat2::from_cols(across, along).transpose();
        let mut loops = curve::mapped(&loops, pivot, to_meridian);
        for point in loops.iter_mut().flatten().flat_map(|curve| [&mut curve.from, &mut curve.to]) {
            point.x = if point.x <= TOUCH { 0.0 } else { point.x };
        }
        let angle = if angle >= TAU - PARALLEL { TAU } else { angle };
        if let Some(pinch) = pinch(&loops[0]).filter(|_| angle == TAU) {
            return Err(refusal(
                format!(
                    "the profile touches the axis only at {}, where a full turn would not be manifold",
                    place(pivot + along * pinch.y)
                ),
                "Move that point off the axis, or give the profile an edge along the axis there.",
            ));
        }
        let radial = (plane.x_axis * across.x + plane.y_axis() * across.y).reject_from(axis).normalize();
        Ok(Self { origin, axis, radial, angle, loops })
    }

    pub fn is_whole(&self) -> bool {
        self.angle == TAU
    }

    /// By Pappus's theorem.
    pub fn volume(&self) -> f64 {
        self.angle * self.loops.iter().map(|curves| curve::moment(curves)).sum::<f64>()
    }

    /// The greatest dot product of `side` with a point of the solid.
    pub(super) fn reach(&self, side: DVec3) -> f64 {
        let flat = DVec2::new(self.radial.dot(side), self.axis.cross(self.radial).dot(side));
        let arc = Arc { center: DVec2::ZERO, radius: 1.0, sweep: self.angle };
        let unit_orbit = Curve { from: DVec2::X, to: DVec2::from_angle(self.angle), arc: Some(arc) };
        self.origin.dot(side) + curve::reach(&self.loops[0], DVec2::new(unit_orbit.reach(flat), self.axis.dot(side)))
    }

    /// Whether a curve of `loops` sweeps no face.
    pub fn is_on_axis(curve: &Curve) -> bool {
        curve.arc.is_none() && curve.from.x == 0.0 && curve.to.x == 0.0
    }
}

fn require_in_plane(profile: &Profile, origin: DVec3, axis: DVec3) -> Result<()> {
    let plane = profile.plane;
    let (tilt, offset) = (axis.dot(plane.normal).abs(), (origin - plane.origin).dot(plane.normal).abs());
    let fault = if tilt > MAX_TILT {
        format!("it leaves the plane at {} degrees", rounded(tilt.min(1.0).asin().to_degrees()))
    } else if offset > TOUCH + MAX_TILT * origin.distance(plane.origin) {
        format!("it passes {} from the plane", length(offset))
    } else {
        return Ok(());
    };
    Err(refusal(
        format!("the axis does not lie in the profile's plane: {fault}"),
        "Put `axis_origin` in the profile's `plane`, and `axis` square to its normal. To turn [radius, z] points about Z, \
         give the plane `normal` [0, -1, 0] and `x_axis` [1, 0, 0].",
    ))
}

/// The unit vector from the axis towards the outline, which must keep to that side.
fn side_of_region(outline: &[Curve], pivot: DVec2, along: DVec2) -> Result<DVec2> {
    let reach = |side: DVec2| curve::reach(outline, side) - pivot.dot(side);
    let (left, right) = (reach(along.perp()), reach(-along.perp()));
    if left.min(right) > TOUCH {
        let (near, far) = (length(left.min(right)), length(left.max(right)));
        return Err(refusal(
            format!("the profile crosses the axis: it reaches {far} to one side and {near} to the other"),
            "Draw only the half of the section on one side of the axis, or move `axis_origin`.",
        ));
    }
    Ok(if left > right { along.perp() } else { -along.perp() })
}

/// A point where the outline touches the axis without running along it.
fn pinch(outline: &[Curve]) -> Option<DVec2> {
    outline.iter().zip(outline.iter().cycle().skip(1)).find_map(|(curve, next)| {
        let is_pinched = curve.to.x == 0.0 && !Lathe::is_on_axis(curve) && !Lathe::is_on_axis(next);
        let grazes = |apex: &DVec2| {
            apex.x <= TOUCH && [curve.from, curve.to].iter().all(|end| end.x > 0.0 || end.distance(*apex) > TOUCH)
        };
        is_pinched.then_some(curve.to).or_else(|| curve.apex(DVec2::NEG_X).filter(grazes))
    })
}
