//! The cylinders and cones of a shape: those that its faces declare, and those that its bare triangles form.

use glam::{DMat3, DVec2, DVec3};
use semloop_contracts::Surface;

use super::{
    Facet, Specimen,
    circle::{Circle, ROUNDNESS},
    moments::outer,
};
use crate::{bounds::extent, mesh};

/// The cosine of 37°. A polygon of ten sides or more stands for a circle; an octagon is meant as one.
const SMOOTH: f64 = 0.798;
/// The cosine of half that: how near to the axis such a polygon comes, as a share of the radius.
const APOTHEM: f64 = 0.948;
/// How far a triangle may lean along the axis and still be gathered. Facets at a slanted rim do lean.
const LEAN: f64 = 0.05;
/// The sines of the least and the greatest half-angle of a fitted cone. A steeper ring is the start of a fillet.
const CONE: std::ops::Range<f64> = 0.34..0.995;
/// How often a triangle is gathered before it is left alone. It keeps the work linear on a free form.
const MOST_TRIES: u8 = 8;
const TAKEN: u8 = u8::MAX;
/// The flatness of an arc of 28°. A shorter one is not fitted.
const FLAT: f64 = 0.99;

/// A piece of a cylinder or a cone.
pub(super) struct Patch {
    pub origin: DVec3,
    pub axis: DVec3,
    /// At `origin`.
    pub radius: f64,
    /// The growth of the radius along the axis; zero for a cylinder.
    pub slope: f64,
    /// How far the radius and the axis can be off.
    pub error: f64,
    pub triangles: Vec<u32>,
}

impl Patch {
    fn spoke(&self, point: DVec3) -> DVec3 {
        (point - self.origin).reject_from_normalized(self.axis)
    }

    pub fn is_concave(&self, specimen: &Specimen) -> bool {
        let facets = self.triangles.iter().filter_map(|triangle| specimen.facet(*triangle));
        facets.map(|facet| facet.area * facet.normal.dot(self.spoke(facet.center))).sum::<f64>() < 0.0
    }

    /// The least and the greatest distance of its corners along a line.
    pub fn extent(&self, specimen: &Specimen, origin: DVec3, axis: DVec3) -> [f64; 2] {
        extent(self.triangles.iter().flat_map(|triangle| specimen.corners(*triangle)).map(|it| axis.dot(it - origin)))
    }
}

pub(super) fn patches(specimen: &Specimen) -> Vec<Patch> {
    let patch = |origin, axis, radius, slope| {
        Some(Patch { origin, axis, radius, slope, error: specimen.rounding, triangles: Vec::new() })
    };
    let mut declared: Vec<Option<Patch>> = (specimen.surface.faces.iter())
        .map(|face| match face.surface {
            Surface::Cylinder { origin, axis, radius } => patch(origin, axis, radius, 0.0),
            Surface::Cone { apex, axis, half_angle } => patch(apex, axis, 0.0, half_angle.tan()),
            _ => None,
        })
        .collect();
    for (triangle, face) in specimen.triangles().zip(&specimen.surface.face_of) {
        declared[*face as usize].iter_mut().for_each(|patch| patch.triangles.push(triangle));
    }
    let mut all: Vec<Patch> = declared.into_iter().flatten().filter(|patch| !patch.triangles.is_empty()).collect();
    let mut search = Search::new(specimen);
    all.extend(search.cylinders());
    // A few facets of a cone can pass for a short arc of a cylinder, so no fit keeps its triangles from a cone.
    search.tries = untried(specimen);
    let cones: Vec<_> = all.iter().filter(|patch| patch.slope == 0.0).flat_map(|it| search.cones_at(it)).collect();
    all.extend(cones);
    all
}

fn untried(specimen: &Specimen) -> Vec<u8> {
    let is_bare = |triangle| matches!(specimen.face(triangle).surface, Surface::Plane { .. } | Surface::Other);
    specimen.triangles().map(|triangle| if is_bare(triangle) { 0 } else { TAKEN }).collect()
}

struct Search<'a> {
    specimen: &'a Specimen,
    facets: Vec<Option<Facet>>,
    neighbours: Vec<[Option<u32>; 3]>,
    /// `TAKEN` for a triangle that has its surface.
    tries: Vec<u8>,
    /// The number of the last gathering that took each triangle.
    marks: Vec<u32>,
    gatherings: u32,
}

/// An edge at which the surface turns a little.
struct Fold {
    ends: [DVec3; 2],
    between: [u32; 2],
    /// Counted over the whole mesh.
    side: usize,
}

impl<'a> Search<'a> {
    fn new(specimen: &'a Specimen) -> Self {
        Self {
            specimen,
            facets: specimen.triangles().map(|triangle| specimen.facet(triangle)).collect(),
            neighbours: mesh::neighbours(specimen.mesh()),
            tries: untried(specimen),
            marks: vec![0; specimen.triangles().len()],
            gatherings: 0,
        }
    }

    fn is_free(&self, triangle: u32) -> bool {
        self.tries[triangle as usize] < MOST_TRIES
    }

    fn is_gathered(&self, triangle: u32) -> bool {
        self.marks[triangle as usize] == self.gatherings
    }

    /// Each fold is given once, by the first of its triangles.
    fn fold(&self, side: usize) -> Option<Fold> {
        let (own, corner) = (side as u32 / 3, side % 3);
        let other = self.neighbours[own as usize][corner].filter(|other| *other > own)?;
        let (one, two) = (self.facets[own as usize]?, self.facets[other as usize]?);
        let blur = 1e-4 + 4.0 * self.specimen.rounding / one.width.min(two.width);
        (one.normal.dot(two.normal) >= SMOOTH && one.normal.distance(two.normal) > blur).then(|| {
            let corners = self.specimen.corners(own);
            Fold { ends: [corners[corner], corners[(corner + 1) % 3]], between: [own, other], side }
        })
    }

    fn folds_in(&self, gathered: &[u32]) -> Vec<Fold> {
        let sides = gathered.iter().flat_map(|triangle| (0..3).map(move |corner| *triangle as usize * 3 + corner));
        sides.filter_map(|side| self.fold(side)).filter(|fold| self.is_gathered(fold.between[1])).collect()
    }

    /// The free triangles that are `wanted` and that the seeds reach without crossing a sharp edge.
    fn gather(&mut self, seeds: &[u32], is_wanted: impl Fn(&Facet) -> bool) -> Vec<u32> {
        self.gatherings += 1;
        let seeds = seeds.iter().filter_map(|seed| Some((*seed, self.facets[*seed as usize]?.normal)));
        let (mut pending, mut gathered) = (Vec::from_iter(seeds), Vec::new());
        while let Some((triangle, from)) = pending.pop() {
            let facet = &self.facets[triangle as usize];
            if self.is_free(triangle)
                && !self.is_gathered(triangle)
                && facet.as_ref().is_none_or(|facet| facet.normal.dot(from) >= SMOOTH && is_wanted(facet))
            {
                let normal = facet.map_or(from, |facet| facet.normal);
                pending.extend(self.neighbours[triangle as usize].iter().flatten().map(|next| (*next, normal)));
                self.marks[triangle as usize] = self.gatherings;
                gathered.push(triangle);
            }
        }
        gathered
    }

    fn claim(&mut self, patch: &Patch) {
        patch.triangles.iter().for_each(|triangle| self.tries[*triangle as usize] = TAKEN);
    }

    /// Each fold is taken for a line of a cylinder, the longest first, since its direction is the surest.
    fn cylinders(&mut self) -> Vec<Patch> {
        let sides = self.facets.len() * 3;
        let folds = (0..sides).filter(|side| self.is_free(*side as u32 / 3)).filter_map(|side| self.fold(side));
        let mut seeds: Vec<(f64, usize)> = folds.map(|it| (it.ends[0].distance(it.ends[1]), it.side)).collect();
        seeds.sort_unstable_by(|one, two| two.0.total_cmp(&one.0).then(one.1.cmp(&two.1)));
        let (mut found, mut is_tried) = (Vec::new(), vec![false; sides]);
        for (_, side) in seeds {
            if is_tried[side] || !self.is_free(side as u32 / 3) {
                continue;
            }
            let Some(seed) = self.fold(side).filter(|seed| self.is_free(seed.between[1])) else { continue };
            let guess = (seed.ends[1] - seed.ends[0]).normalize();
            let mut strip = self.gather(&seed.between, |facet| facet.normal.dot(guess).abs() < LEAN);
            let axis = self.axis_of(&strip, guess);
            if axis.cross(guess).length() > LEAN / 10.0 {
                strip = self.gather(&strip, |facet| facet.normal.dot(axis).abs() < LEAN);
            }
            let folds = self.folds_in(&strip);
            let is_along = |fold: &&Fold| (fold.ends[1] - fold.ends[0]).normalize().cross(axis).length() < LEAN;
            folds.iter().filter(is_along).for_each(|fold| is_tried[fold.side] = true);
            strip.iter().for_each(|triangle| self.tries[*triangle as usize] += 1);
            let mut fitted = self.cylinders_in(&strip, &folds, axis);
            fitted.retain(|patch| !self.is_slice_of_a_bend(patch));
            fitted.iter().for_each(|patch| self.claim(patch));
            found.extend(fitted);
        }
        found
    }

    fn facets_of<'t>(&'t self, triangles: &'t [u32]) -> impl Iterator<Item = Facet> + 't {
        triangles.iter().filter_map(|triangle| self.facets[*triangle as usize])
    }

    /// The direction near `guess` that is most nearly square to all the normals.
    fn axis_of(&self, triangles: &[u32], guess: DVec3) -> DVec3 {
        let spread = self.facets_of(triangles).fold(DMat3::ZERO, |sum, facet| sum + outer(facet.normal) * facet.area);
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = spread;
        // The adjugate stretches most what the matrix stretches least.
        let adjugate = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        (0..3).fold(guess, |axis, _| (adjugate * axis).normalize_or(axis))
    }

    fn cylinders_in(&self, strip: &[u32], folds: &[Fold], guess: DVec3) -> Vec<Patch> {
        if folds.len() < 4 || self.flatness(strip) >= FLAT {
            return Vec::new();
        }
        // The first ring of a fillet is gathered too, and leans more than most of the area does.
        let axis = self.axis_of(strip, guess);
        let mut leans: Vec<_> = self.facets_of(strip).map(|it| (it.normal.dot(axis).abs(), it.area)).collect();
        leans.sort_unstable_by(|one, two| one.0.total_cmp(&two.0));
        let mut left = leans.iter().map(|(_, area)| area).sum::<f64>() / 2.0;
        let is_past_half = |(_, area): &&(f64, f64)| {
            left -= area;
            left <= 0.0
        };
        let Some(&(usual, _)) = leans.iter().find(is_past_half).filter(|(lean, _)| *lean < LEAN / 5.0) else {
            return Vec::new();
        };
        let is_upright = |triangle: u32| {
            self.facets[triangle as usize].is_some_and(|it| it.normal.dot(axis).abs() <= 3.0 * usual + 1e-4)
        };
        let axis = self.axis_of(&Vec::from_iter(strip.iter().copied().filter(|it| is_upright(*it))), axis);
        // Other corners may lie on a facet, where a later cut ended; the ends of a fold lie on the circle.
        let sure = folds.iter().filter(|fold| fold.between.into_iter().all(is_upright));
        let circles = Circle::all_among(sure.flat_map(|fold| fold.ends).collect(), axis, self.specimen.rounding);
        circles.into_iter().filter_map(|circle| self.patch_on(circle, strip, is_upright)).collect()
    }

    /// The triangles of a strip that are facets of a circle. A flat that leaves it or cuts across it is none.
    fn patch_on(&self, circle: Circle, strip: &[u32], is_upright: impl Fn(u32) -> bool) -> Option<Patch> {
        let Circle { center: origin, axis, radius, miss } = circle;
        let play = 2.0 * (miss + self.specimen.rounding);
        let is_facet = |triangle: &u32| {
            let spokes @ [a, b, c] = self.specimen.corners(*triangle).map(|corner| circle.spoke(corner));
            let least = if is_upright(*triangle) { 0.0 } else { radius - play };
            spokes.iter().all(|spoke| (least..=radius + play).contains(&spoke.length()))
                && [a + b, b + c, c + a].iter().all(|sum| sum.length() / 2.0 >= APOTHEM * radius - play)
        };
        let triangles: Vec<u32> = strip.iter().copied().filter(is_facet).collect();
        let flatness = self.flatness(&triangles);
        // A short arc says less about its centre.
        let error = play / 2.0 / (1.0 - flatness * flatness);
        (flatness < FLAT).then_some(Patch { origin, axis, radius, slope: 0.0, error, triangles })
    }

    /// 1 for a plane, and 0 for a whole cylinder.
    fn flatness(&self, triangles: &[u32]) -> f64 {
        let area: f64 = self.facets_of(triangles).map(|facet| facet.area).sum();
        self.facets_of(triangles).map(|facet| facet.normal * facet.area).sum::<DVec3>().length() / area
    }

    /// Each piece of a bent pipe is a short cylinder, and so is the belt of a ball. Their like goes on at both ends.
    fn is_slice_of_a_bend(&self, patch: &Patch) -> bool {
        let [low, high] = patch.extent(self.specimen, patch.origin, patch.axis);
        let mut continued = [0_i32; 2];
        for &triangle in &patch.triangles {
            for &next in self.neighbours[triangle as usize].iter().flatten() {
                let (Some(own), Some(other)) = (self.facets[triangle as usize], self.facets[next as usize]) else {
                    continue;
                };
                let heights = self.specimen.corners(next).map(|corner| patch.axis.dot(corner - patch.origin));
                let [from, to] = extent(heights.into_iter());
                if !self.is_gathered(next) || from < low || to > high {
                    let goes_on = own.normal.dot(other.normal) > APOTHEM && to - from > (high - low) / 3.0;
                    continued[usize::from(from + to > low + high)] += if goes_on { 1 } else { -1 };
                }
            }
        }
        continued.iter().all(|votes| *votes > 0)
    }

    /// The cones on a cylinder's axis that start at its rims: countersinks, chamfers and a drill's tip.
    fn cones_at(&mut self, cylinder: &Patch) -> Vec<Patch> {
        let is_conical = |facet: &Facet| {
            let outward = facet.normal.reject_from_normalized(cylinder.axis).normalize_or_zero();
            CONE.contains(&facet.normal.dot(cylinder.axis).abs())
                && outward.dot(cylinder.spoke(facet.center).normalize_or_zero()).abs() > APOTHEM
        };
        let around = cylinder.triangles.iter().flat_map(|triangle| self.neighbours[*triangle as usize]).flatten();
        let (mut found, earlier) = (Vec::new(), self.gatherings);
        for seed in around.collect::<Vec<_>>() {
            let is_new = self.is_free(seed) && self.marks[seed as usize] <= earlier;
            let Some(facet) = self.facets[seed as usize].filter(|facet| is_new && is_conical(facet)) else { continue };
            let lean = facet.normal.dot(cylinder.axis);
            let ring = self.gather(&[seed], |it| is_conical(it) && (it.normal.dot(cylinder.axis) - lean).abs() < LEAN);
            if let Some(cone) = self.cone(ring, cylinder) {
                self.claim(&cone);
                found.push(cone);
            }
        }
        found
    }

    /// The line of height against radius that best fits the ends of the folds.
    fn cone(&self, triangles: Vec<u32>, cylinder: &Patch) -> Option<Patch> {
        let place = |end: DVec3| DVec2::new(cylinder.axis.dot(end - cylinder.origin), cylinder.spoke(end).length());
        let points: Vec<DVec2> = self.folds_in(&triangles).iter().flat_map(|fold| fold.ends.map(place)).collect();
        let mean = points.iter().sum::<DVec2>() / points.len() as f64;
        let sums = points.iter().map(|point| (*point - mean) * (point.x - mean.x)).sum::<DVec2>();
        let slope = sums.y / sums.x;
        let radius = mean.y - slope * mean.x;
        let miss = points.iter().map(|point| (radius + slope * point.x - point.y).abs()).fold(0.0, f64::max);
        let rounding = self.specimen.rounding * (1.0 + slope.abs());
        (points.len() >= 8 && slope.is_normal() && miss <= ROUNDNESS * mean.y + rounding).then_some(Patch {
            radius,
            slope,
            error: cylinder.error + miss + rounding,
            triangles,
            ..*cylinder
        })
    }
}
