//! What would go wrong in printing a solid layer by layer, as it stands on its lowest point.

use std::f64::consts::PI;

use glam::{DVec2, DVec3};
use semloop_contracts::Bounds;

use super::{
    Specimen,
    moments::Moments,
    regions::Regions,
    walls::{self, Across},
};
use crate::{proximity::triangle::nearest_on_segment, select};

/// What lies within this many millimetres of the bed is in the first layer.
const FIRST_LAYER: f64 = 0.02;
/// The facets of a cone lean a little more than it does.
const FACET_LEAN: f64 = 0.25_f64.to_radians();
/// A part is tried on the bed at this many angles in half a turn.
const TURNS: usize = 1800;

#[derive(Clone, Copy, Debug)]
pub struct Printer {
    /// Of length 1.
    pub up: DVec3,
    /// The greatest lean from upright that needs no support.
    pub overhang: f64,
    pub min_wall: f64,
    pub min_feature: f64,
    /// Width, depth and height.
    pub bed: Option<DVec3>,
    /// The least tilt that a part must stand without falling.
    pub min_tilt: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    NotClosed,
    /// Width, depth and height, as it stands.
    TooLarge {
        size: DVec3,
    },
    /// `margin` is how far the centre of mass is inside the footprint, and `tilt` the angle at which the part falls.
    Tipping {
        margin: f64,
        tilt: f64,
    },
    ThinWall {
        thickness: f64,
    },
    /// Material that is narrow in two directions.
    Pin {
        width: f64,
    },
    /// A slit or a small hole.
    Gap {
        width: f64,
    },
    Overhang {
        area: f64,
        angle: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finding {
    pub fault: Fault,
    pub at: DVec3,
    pub bounds: Bounds,
}

impl Printer {
    pub fn findings(&self, specimen: &Specimen) -> Vec<Finding> {
        let whole = |fault, at| Finding { fault, at, bounds: specimen.bounds };
        let [floor, top] = crate::clip::heights(specimen.mesh(), DVec3::ZERO, self.up);
        let mut all =
            Vec::from_iter(self.too_large(specimen, top - floor).map(|it| whole(it, specimen.bounds.center())));
        let Some(moments) = Moments::of(&specimen.surface, 0.0).filter(|_| specimen.closed) else {
            all.insert(0, whole(Fault::NotClosed, specimen.bounds.center()));
            return all;
        };
        all.extend(self.tipping(specimen, floor, moments.center).map(|fault| whole(fault, moments.center)));
        for (bounds, span) in walls::narrower_than(specimen, Across::Material, self.min_wall.max(self.min_feature)) {
            let mut sides = bounds.size().to_array();
            sides.sort_by(f64::total_cmp);
            let fault = if sides[1] <= 1.5 * span.width {
                Some(Fault::Pin { width: span.width })
            } else {
                (span.width + span.error < self.min_wall).then_some(Fault::ThinWall { thickness: span.width })
            };
            all.extend(fault.map(|fault| Finding { fault, at: span.middle(), bounds }));
        }
        for (bounds, span) in walls::narrower_than(specimen, Across::Air, self.min_feature) {
            all.push(Finding { fault: Fault::Gap { width: span.width }, at: span.middle(), bounds });
        }
        all.extend(self.overhangs(specimen, floor));
        all
    }

    /// Where a point is over the bed.
    fn flat(&self) -> impl Fn(&DVec3) -> DVec2 + use<> {
        let x = if self.up.x.abs() < 0.9 { DVec3::X } else { DVec3::Y }.reject_from_normalized(self.up).normalize();
        let y = self.up.cross(x);
        move |point| DVec2::new(x.dot(*point), y.dot(*point))
    }

    fn too_large(&self, specimen: &Specimen, height: f64) -> Option<Fault> {
        let room = self.bed? + 2.0 * specimen.rounding;
        let outline = hull(specimen.mesh().points.iter().map(self.flat()).collect());
        let size = |turn: DVec2| {
            let turned = Bounds::of(outline.iter().map(|point| turn.rotate(*point).extend(0.0)));
            turned.map_or(DVec3::ZERO, Bounds::size).with_z(height)
        };
        // A close fit needs the very angle of a side, and the longest sides are the likely ones.
        let mut sides: Vec<DVec2> = sides(&outline).map(|(from, to)| to - from).collect();
        sides.sort_by(|one, two| two.length().total_cmp(&one.length()));
        let square = sides.iter().take(32).filter_map(|side| DVec2::new(side.x, -side.y).try_normalize());
        let stepped = (0..TURNS).map(|step| DVec2::from_angle(PI * step as f64 / TURNS as f64));
        let fits = square.flat_map(|turn| [turn, turn.perp()]).chain(stepped).any(|turn| size(turn).cmple(room).all());
        (!fits).then(|| Fault::TooLarge { size: size(DVec2::X) })
    }

    fn tipping(&self, specimen: &Specimen, floor: f64, center: DVec3) -> Option<Fault> {
        let is_down = |point: &&DVec3| self.up.dot(**point) <= floor + FIRST_LAYER + specimen.rounding;
        let footprint = hull(specimen.mesh().points.iter().filter(is_down).map(self.flat()).collect());
        let under = self.flat()(&center);
        let is_inside = footprint.len() > 2 && sides(&footprint).all(|(a, b)| (b - a).perp_dot(under - a) >= 0.0);
        let away = |(from, to): (DVec2, DVec2)| {
            nearest_on_segment([from.extend(0.0), to.extend(0.0)], under.extend(0.0)).truncate().distance(under)
        };
        let margin = sides(&footprint).map(away).fold(f64::INFINITY, f64::min) * if is_inside { 1.0 } else { -1.0 };
        let tilt = margin.atan2(self.up.dot(center) - floor);
        (tilt < self.min_tilt).then_some(Fault::Tipping { margin, tilt })
    }

    fn overhangs(&self, specimen: &Specimen, floor: f64) -> impl Iterator<Item = Finding> {
        struct Patch {
            area: f64,
            angle: f64,
            /// The area and the centre of its largest triangle.
            largest: (f64, DVec3),
        }
        let mut regions = Regions::new(8.0 * specimen.rounding, |one: Patch, two: Patch| Patch {
            area: one.area + two.area,
            angle: one.angle.max(two.angle),
            largest: if two.largest.0 > one.largest.0 { two.largest } else { one.largest },
        });
        for triangle in specimen.triangles() {
            let Some(facet) = specimen.facet(triangle) else { continue };
            let normal = select::outward_normal(specimen.face(triangle).surface, facet.center, facet.normal);
            let (angle, corners) = ((-normal.dot(self.up)).clamp(-1.0, 1.0).asin(), specimen.corners(triangle));
            let is_aloft = corners.iter().any(|corner| self.up.dot(*corner) > floor + FIRST_LAYER + specimen.rounding);
            if let Some(bounds) = Bounds::of(corners).filter(|_| is_aloft && angle > self.overhang + FACET_LEAN) {
                regions.add(bounds, Patch { area: facet.area, angle, largest: (facet.area, facet.center) });
            }
        }
        // Where facets cross they leave ledges that the ideal shape lacks.
        let error = specimen.error();
        let real =
            regions.finish().into_iter().filter(move |(bounds, patch)| patch.area > error * bounds.size().length());
        real.map(|(bounds, Patch { area, angle, largest: (_, at) })| Finding {
            fault: Fault::Overhang { area, angle },
            at,
            bounds,
        })
    }
}

fn sides(outline: &[DVec2]) -> impl Iterator<Item = (DVec2, DVec2)> {
    outline.iter().copied().zip(outline.iter().copied().cycle().skip(1))
}

/// The convex outline, anticlockwise.
fn hull(mut points: Vec<DVec2>) -> Vec<DVec2> {
    points.iter_mut().for_each(|point| *point += 0.0);
    points.sort_unstable_by(|one, two| one.x.total_cmp(&two.x).then(one.y.total_cmp(&two.y)));
    points.dedup();
    if points.len() < 3 {
        return points;
    }
    let half = |points: &mut dyn Iterator<Item = &DVec2>| {
        let mut chain: Vec<DVec2> = Vec::new();
        for &point in points {
            while matches!(chain[..], [.., a, b] if (b - a).perp_dot(point - a) <= 0.0) {
                chain.pop();
            }
            chain.push(point);
        }
        chain.pop();
        chain
    };
    [half(&mut points.iter()), half(&mut points.iter().rev())].concat()
}
