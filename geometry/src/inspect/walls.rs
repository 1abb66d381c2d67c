//! Thin walls and narrow gaps.
//!
//! A wall is the material behind a face, along its normal, up to a face that looks the other way. Each triangle's
//! whole prism is searched, so no place is missed between samples.

use std::cell::Cell;

use glam::DVec3;
use semloop_contracts::Bounds;

use super::{Specimen, regions::Regions};
use crate::{clip, proximity::triangle::area_normal};

/// The cosine of 30°. Faces that lean more against each other make a corner, and no wall.
const OPPOSED: f64 = 0.866;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Across {
    Material,
    Air,
}

/// The way from one face to the one opposite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub width: f64,
    pub ends: [DVec3; 2],
    /// How far `width` can be off.
    pub error: f64,
}

impl Span {
    pub fn middle(&self) -> DVec3 {
        self.ends[0].midpoint(self.ends[1])
    }

    /// The one that is more surely narrow.
    #[must_use]
    pub fn narrower(self, other: Self) -> Self {
        if other.width + other.error < self.width + self.error { other } else { self }
    }
}

/// The thinnest wall of a closed shape. Nothing if no two faces are opposed, as in a tetrahedron.
pub fn thinnest(specimen: &Specimen) -> Option<Span> {
    let (limit, mut best) = (Cell::new(specimen.bounds.size().length() + 4.0 * specimen.error()), None);
    for triangle in specimen.triangles() {
        search(specimen, triangle, Across::Material, &limit, |span, _| {
            limit.set(span.width + span.error - specimen.rounding);
            best = Some(span);
        });
    }
    best
}

/// Each place where a closed shape is surely narrower than `limit`, with its narrowest span.
pub fn narrower_than(specimen: &Specimen, across: Across, limit: f64) -> Vec<(Bounds, Span)> {
    let mut regions = Regions::new(8.0 * specimen.rounding, Span::narrower);
    for triangle in specimen.triangles() {
        search(specimen, triangle, across, &Cell::new(limit), |span, bounds| regions.add(bounds, span));
    }
    regions.finish()
}

/// Gives each span from this triangle that is under `limit` even with its error, and a box round all that is.
fn search(specimen: &Specimen, triangle: u32, across: Across, limit: &Cell<f64>, mut found: impl FnMut(Span, Bounds)) {
    let Some(facet) = specimen.facet(triangle) else { return };
    let way = if across == Across::Air { facet.normal } else { -facet.normal };
    let (corners @ [a, b, c], rounding) = (specimen.corners(triangle), specimen.rounding);
    let own_error = specimen.face(triangle).deviation + 2.0 * rounding;
    let sides = [(a, b), (b, c), (c, a)].map(|(from, to)| (from, facet.normal.cross(to - from).normalize()));
    let depth = |point: DVec3| way.dot(point - a);
    let Some(base) = Bounds::of(corners) else { return };
    let may_meet = |bounds: Bounds| {
        let (center, half, deepest) = (bounds.center(), bounds.size() / 2.0, limit.get() - own_error);
        let (reach, shift) = (way.abs().dot(half), way * deepest);
        depth(center) + reach > rounding
            && depth(center) - reach < deepest
            && base.union(Bounds { min: base.min + shift, max: base.max + shift }).intersection(bounds).is_some()
            && sides.iter().all(|(on, inward)| inward.dot(center - *on) + inward.abs().dot(half) > rounding)
    };
    specimen.index().visit(may_meet, |other| {
        let opposite = specimen.corners(other);
        let normal = area_normal(opposite);
        if -normal.dot(facet.normal) <= OPPOSED * normal.length() || !Bounds::of(opposite).is_some_and(may_meet) {
            return;
        }
        let error = own_error + specimen.face(other).deviation;
        // The prism is drawn in, so that faces whose shadows only touch it do not count.
        let mut part = clip::polygon(&opposite, |point| limit.get() - error - depth(point));
        for (on, inward) in sides {
            part = clip::polygon(&part, |point| inward.dot(point - on) - rounding);
        }
        let part = clip::polygon(&part, |point| depth(point) - rounding);
        if part.len() < 3 || specimen.facet(other).is_none() {
            return;
        }
        let foot = |point: DVec3| point - way * depth(point);
        let middle = mean(part.iter().copied());
        let margin = (4.0 * rounding).min(depth(middle) / 2.0);
        if specimen.cast(foot(middle) + way * margin, way, depth(middle) - 2.0 * margin).is_some() {
            return;
        }
        let width = part.iter().map(|point| depth(*point)).fold(f64::INFINITY, f64::min);
        let end = mean(part.iter().copied().filter(|point| depth(*point) <= width + rounding));
        if let Some(bounds) = Bounds::of(part.iter().flat_map(|point| [*point, foot(*point)])) {
            found(Span { width, ends: [foot(end), end], error }, bounds);
        }
    });
}

fn mean(points: impl Iterator<Item = DVec3>) -> DVec3 {
    let (sum, count) = points.fold((DVec3::ZERO, 0.0), |(sum, count), point| (sum + point, count + 1.0));
    sum / count
}
