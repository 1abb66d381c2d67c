//! A region pushed along its normal, with walls that may lean.

use std::f64::consts::FRAC_PI_2;

use glam::{DVec2, DVec3};
use semloop_contracts::{ErrorKind, Profile, Result};

use super::{region, require_placed, require_positive, taper};
use crate::profile::{
    curve::{self, Curve},
    rounded,
};

pub struct Prism {
    pub origin: DVec3,
    pub x_axis: DVec3,
    pub y_axis: DVec3,
    /// The unit vector from the base to the top, on either side of the profile's plane.
    pub direction: DVec3,
    pub height: f64,
    /// How far the walls move into the material for each millimetre of height.
    pub slope: f64,
    /// The base: the outline, then the holes.
    pub loops: Vec<Vec<Curve>>,
}

impl Prism {
    pub(super) fn new(profile: &Profile, distance: f64, taper: f64) -> Result<Self> {
        let plane = profile.plane;
        require_placed(plane.origin, &[plane.normal, plane.x_axis, plane.y_axis()])?;
        require_positive(&[distance.abs()])?;
        if taper.is_nan() || taper.abs() >= FRAC_PI_2 {
            return Err(ErrorKind::InvalidArgument
                .because(format!("a taper of {} degrees lays the walls flat", rounded(taper.to_degrees())))
                .with_hint("Give `taper_degrees` between -90 and 90; 0 gives upright walls."));
        }
        let prism = Self {
            origin: plane.origin,
            x_axis: plane.x_axis,
            y_axis: plane.y_axis(),
            direction: plane.normal * distance.signum(),
            height: distance.abs(),
            slope: taper.tan(),
            loops: region(&profile.outline, &profile.holes)?,
        };
        if prism.is_tapered() {
            taper::check(&prism)?;
        }
        Ok(prism)
    }

    pub fn is_tapered(&self) -> bool {
        (self.slope * self.height).abs() > curve::TOUCH * 1e-6
    }

    pub fn vector(&self, flat: DVec2) -> DVec3 {
        self.x_axis * flat.x + self.y_axis * flat.y
    }

    pub fn point(&self, at: DVec2, height: f64) -> DVec3 {
        self.origin + self.vector(at) + self.direction * height
    }

    /// The cross-section at a height, curve for curve as in `loops`.
    pub fn section(&self, height: f64) -> Result<Vec<Vec<Curve>>> {
        if height == 0.0 || !self.is_tapered() {
            return Ok(self.loops.clone());
        }
        self.loops.iter().map(|curves| taper::inset(curves, self.slope * height)).collect()
    }

    pub fn volume(&self) -> Result<f64> {
        let area = |height: f64| Ok(self.section(height)?.iter().map(|curves| curve::area(curves)).sum::<f64>());
        if !self.is_tapered() {
            return Ok(area(0.0)? * self.height);
        }
        let estimate = gauss(&area, 0.0, self.height)?;
        integral(&area, [0.0, self.height], estimate, 1e-12 * estimate.abs(), 16)
    }

    /// The greatest dot product of `side` with a point of the solid.
    pub(super) fn reach(&self, side: DVec3) -> Result<f64> {
        let (flat, rise) = (DVec2::new(self.x_axis.dot(side), self.y_axis.dot(side)), self.direction.dot(side));
        let outline = &self.loops[0];
        let top = if self.is_tapered() { &taper::inset(outline, self.slope * self.height)? } else { outline };
        let mut reach = curve::reach(outline, flat).max(curve::reach(top, flat) + rise * self.height);
        // Where a cone meets another wall, the corner follows a conic, which can bulge past both its ends.
        for (before, after) in taper::curved_corners(outline).filter(|_| self.is_tapered()) {
            let corner_reach =
                |height: f64| Ok(taper::corner(before, after, self.slope * height)?.dot(flat) + rise * height);
            reach = reach.max(peak(corner_reach, self.height)?);
        }
        Ok(self.origin.dot(side) + reach)
    }
}

/// Three-point Gauss quadrature, which is exact wherever the corners move in straight lines.
fn gauss(function: &impl Fn(f64) -> Result<f64>, from: f64, to: f64) -> Result<f64> {
    let (middle, half) = (from.midpoint(to), (to - from) / 2.0);
    let offset = half * 0.6_f64.sqrt();
    Ok(half * (8.0 * function(middle)? + 5.0 * (function(middle - offset)? + function(middle + offset)?)) / 9.0)
}

/// Halves the interval until that no longer changes `estimate`.
fn integral(
    function: &impl Fn(f64) -> Result<f64>,
    [from, to]: [f64; 2],
    estimate: f64,
    tolerance: f64,
    halvings: u32,
) -> Result<f64> {
    let middle = from.midpoint(to);
    let (lower, upper) = (gauss(function, from, middle)?, gauss(function, middle, to)?);
    if halvings == 0 || (lower + upper - estimate).abs() <= tolerance {
        return Ok(lower + upper);
    }
    Ok(integral(function, [from, middle], lower, tolerance, halvings - 1)?
        + integral(function, [middle, to], upper, tolerance, halvings - 1)?)
}

/// The top of the hump, for a function that has at most one between zero and `end`.
fn peak(function: impl Fn(f64) -> Result<f64>, end: f64) -> Result<f64> {
    let (mut low, mut high) = (0.0, end);
    while high - low > 1e-7 * end {
        let third = (high - low) / 3.0;
        if function(low + third)? < function(high - third)? {
            low += third;
        } else {
            high -= third;
        }
    }
    function(low.midpoint(high))
}
