//! The cross-section of a blend, and the surface that it sweeps.

use std::f64::consts::TAU;

use glam::DVec3;
use semloop_contracts::Surface;
use semloop_geometry::facet;

use super::{ALIGNED, ideal};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Fillet(f64),
    Chamfer(f64),
}

impl Style {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fillet(_) => "fillet",
            Self::Chamfer(_) => "chamfer",
        }
    }

    /// Evenly spaced shares from 0 to 1, for a blend that turns by `angle`.
    pub fn shares(self, angle: f64) -> Vec<f64> {
        let pieces = match self {
            Self::Fillet(radius) => (angle * facet::segments(radius) as f64 / TAU - 1e-3).ceil().max(2.0) as usize,
            Self::Chamfer(_) => 1,
        };
        (0..=pieces).map(|step| step as f64 / pieces as f64).collect()
    }
}

/// Square to an edge at one of its points. Shares run from 0 on the left face to 1 on the right one.
#[derive(Clone, Copy)]
pub struct Section {
    pub style: Style,
    pub at: DVec3,
    /// The normals of the faces.
    pub left: DVec3,
    pub right: DVec3,
    /// 1 on a convex edge, -1 on a concave one.
    pub sense: f64,
}

impl Section {
    pub fn tangent(&self) -> DVec3 {
        self.left.cross(self.right).normalize() * self.sense
    }

    pub fn angle(&self) -> f64 {
        ideal::angle(self.left, self.right)
    }

    pub fn shares(&self) -> Vec<f64> {
        self.style.shares(self.angle())
    }

    /// That of a ball which touches both faces.
    pub fn center(&self, radius: f64) -> DVec3 {
        self.at - (self.left + self.right) * (self.sense * radius / (1.0 + self.left.dot(self.right)))
    }

    pub fn normal(&self, share: f64) -> DVec3 {
        ideal::between(self.left, self.right, if matches!(self.style, Style::Fillet(_)) { share } else { 0.5 })
    }

    pub fn point(&self, share: f64) -> DVec3 {
        match self.style {
            Style::Fillet(radius) => self.center(radius) + self.normal(share) * (self.sense * radius),
            Style::Chamfer(distance) => {
                self.at + self.left.cross(self.tangent()).lerp(self.tangent().cross(self.right), share) * distance
            }
        }
    }

    /// Where the line along the blend at `share` meets a plane.
    pub fn point_on(&self, share: f64, origin: DVec3, normal: DVec3) -> DVec3 {
        let (start, tangent) = (self.point(share), self.tangent());
        start + tangent * (normal.dot(origin - start) / normal.dot(tangent))
    }

    /// The share of the line along the blend that passes through `point`.
    pub fn share_at(&self, point: DVec3) -> f64 {
        let across = |from: DVec3| (point - from).reject_from_normalized(self.tangent());
        match self.style {
            Style::Fillet(radius) => ideal::angle(self.left, across(self.center(radius)) * self.sense) / self.angle(),
            Style::Chamfer(_) => across(self.point(0.0)).length() / self.point(0.0).distance(self.point(1.0)),
        }
    }

    /// The surface along a straight edge, and whether it is a boss (1) or a bore (-1).
    pub fn extruded(&self) -> (Surface, f64) {
        let surface = match self.style {
            Style::Fillet(radius) => Surface::Cylinder { origin: self.center(radius), axis: self.tangent(), radius },
            Style::Chamfer(_) => Surface::Plane { origin: self.point(0.0), normal: self.normal(0.5) },
        };
        (surface, self.sense)
    }

    /// The same about an axis, unless the blend reaches past that.
    pub fn revolved(&self, origin: DVec3, axis: DVec3, eps: f64) -> Option<(Surface, f64)> {
        let outward = (self.at - origin).reject_from_normalized(axis).normalize();
        let reach = |point: DVec3| outward.dot(point - origin);
        let foot = |point: DVec3| origin + axis * axis.dot(point - origin);
        let (start, end) = (self.point(0.0), self.point(1.0));
        if reach(start).min(reach(end)) < -eps {
            return None;
        }
        if let Style::Fillet(tube_radius) = self.style {
            let (center, radius) = (foot(self.center(tube_radius)), reach(self.center(tube_radius)));
            let surface = match radius {
                _ if radius > eps => Surface::Torus { center, axis, radius, tube_radius },
                _ if radius >= -eps => Surface::Sphere { center, radius: tube_radius },
                _ => return None,
            };
            return Some((surface, self.sense));
        }
        let (normal, run) = (self.normal(0.5), (end - start).normalize());
        let (widening, rise) = (run.dot(outward), run.dot(axis));
        let surface = if rise.abs() < ALIGNED {
            Surface::Plane { origin: foot(start), normal }
        } else if widening.abs() < ALIGNED {
            Surface::Cylinder { origin: foot(start), axis, radius: reach(start) }
        } else {
            let apex = foot(start) - axis * (reach(start) * rise / widening);
            Surface::Cone { apex, axis: axis * (widening * rise).signum(), half_angle: (widening / rise).abs().atan() }
        };
        Some((surface, normal.dot(outward).signum()))
    }
}
