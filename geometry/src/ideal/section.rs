//! Flat regions in space, as sweeps and lofts use them.

use glam::{DAffine3, DMat2, DVec2, DVec3};
use semloop_contracts::{
    ErrorKind, Profile, Result,
    limits::{MAX_SECTIONS, MAX_SWEPT_EDGES},
};

use super::require_placed;
use crate::profile::{
    self,
    curve::{self, Curve},
};

/// Where 2D coordinates lie in space. On a mitre the axes are stretched.
#[derive(Clone, Copy)]
pub struct Section {
    pub origin: DVec3,
    pub x: DVec3,
    pub y: DVec3,
}

impl Section {
    pub fn point(&self, at: DVec2) -> DVec3 {
        self.origin + self.x * at.x + self.y * at.y
    }

    /// As long as the area of a unit square.
    pub fn normal(&self) -> DVec3 {
        self.x.cross(self.y)
    }

    pub fn flat(&self, vector: DVec3) -> DVec2 {
        DVec2::new(self.x.dot(vector), self.y.dot(vector))
    }

    pub fn moved(&self, by: &DAffine3) -> Self {
        Self { origin: by.transform_point3(self.origin), x: by.matrix3 * self.x, y: by.matrix3 * self.y }
    }

    /// The same plane, for loops that have been mapped by `linear`.
    pub fn for_mapped(&self, linear: DMat2) -> Self {
        let [x, y] = linear.inverse().to_cols_array_2d().map(|[x, y]| self.x * x + self.y * y);
        Self { origin: self.origin, x, y }
    }

    /// The greatest dot product of `side` with a point of the loop.
    pub fn reach(&self, curves: &[Curve], side: DVec3) -> f64 {
        self.origin.dot(side) + curve::reach(curves, self.flat(side))
    }
}

/// The outline and then the holes, edge for edge as given.
#[derive(Clone)]
pub struct Region {
    pub section: Section,
    pub loops: Vec<Vec<Curve>>,
}

impl Region {
    pub fn of(profile: &Profile) -> Result<Self> {
        let plane = profile.plane;
        require_placed(plane.origin, &[plane.normal, plane.x_axis, plane.y_axis()])?;
        let loops = profile::curves(&profile.outline, &profile.holes)?;
        require_few("a profile", loops.iter().map(Vec::len).sum())?;
        Ok(Self { section: Section { origin: plane.origin, x: plane.x_axis, y: plane.y_axis() }, loops })
    }

    pub fn area(&self) -> f64 {
        self.loops.iter().map(|curves| curve::area(curves)).sum()
    }

    pub fn center(&self) -> DVec3 {
        self.section.point(centroid(&self.loops[..1]))
    }

    pub fn reach(&self, side: DVec3) -> f64 {
        self.section.reach(&self.loops[0], side)
    }

    pub fn mapped(&self, linear: DMat2) -> Self {
        Self { section: self.section.for_mapped(linear), loops: curve::mapped(&self.loops, DVec2::ZERO, linear) }
    }

    /// The same region, with its normal to the side of `ahead`.
    pub fn facing(&self, ahead: DVec3) -> Self {
        self.mapped(DMat2::from_diagonal(DVec2::new(1.0, self.section.normal().dot(ahead).signum())))
    }
}

/// The map of 2D coordinates that keeps a section's axes unit, and its normal on the same side, when it is placed.
pub fn rescaling(frame: &DAffine3, scale: f64) -> DMat2 {
    DMat2::from_diagonal(DVec2::new(1.0, frame.matrix3.determinant().signum()) * scale)
}

pub fn centroid(loops: &[Vec<Curve>]) -> DVec2 {
    let moment = |loops: &[Vec<Curve>]| loops.iter().map(|curves| curve::moment(curves)).sum::<f64>();
    let turned = curve::mapped(loops, DVec2::ZERO, DMat2::from_cols(DVec2::NEG_Y, DVec2::X));
    DVec2::new(moment(loops), moment(&turned)) / loops.iter().map(|curves| curve::area(curves)).sum::<f64>()
}

/// The top of a function between two places, given that its second derivative is never below `-bend`.
pub fn highest(function: impl Fn(f64) -> f64, [from, to]: [f64; 2], bend: f64) -> f64 {
    let tolerance = 1e-9 * (1.0 + bend);
    let mut open = vec![[from, to].map(|at| (at, function(at)))];
    let mut best = open[0][0].1.max(open[0][1].1);
    while !open.is_empty() {
        for [low, high] in std::mem::take(&mut open) {
            if low.1.max(high.1) + bend * (high.0 - low.0).powi(2) / 8.0 > best + tolerance {
                let at = low.0.midpoint(high.0);
                let middle = (at, function(at));
                best = best.max(middle.1);
                open.extend([[low, middle], [middle, high]]);
            }
        }
    }
    best
}

pub fn require_few(what: &str, edges: usize) -> Result<()> {
    if edges <= MAX_SWEPT_EDGES {
        return Ok(());
    }
    Err(ErrorKind::ComplexityBudgetExceeded
        .because(format!("{what} has {edges} lines and arcs; the limit in a sweep or a loft is {MAX_SWEPT_EDGES}"))
        .with_hint("Use arcs in place of many short lines, or make the part as several solids."))
}

pub fn require_count(sections: usize) -> Result<()> {
    let message = format!("a loft takes from 2 to {MAX_SECTIONS} profiles, not {sections}");
    match sections {
        0 | 1 => Err(ErrorKind::InvalidArgument.because(message).with_hint("For one profile, use `extrude`.")),
        2..=MAX_SECTIONS => Ok(()),
        _ => Err(ErrorKind::ComplexityBudgetExceeded.because(message).with_hint("Loft in parts, and unite them.")),
    }
}
