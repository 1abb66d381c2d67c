//! Round walls that share an axis, and what rays along and across that axis meet.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};
use rstar::RTree;
use semloop_contracts::Bounds;

use super::{
    Specimen,
    fitting::{self, Patch},
};
use crate::{
    bounds::{cell, envelope},
    mesh::Sets,
};

/// The angles at which a wall's ends are read.
const STATIONS: usize = 72;
/// The share of a full turn that a wall must cover. A keyway leaves more, and the end of a slot less.
const FULL: f64 = 0.75;
/// Rays in a ring, and how many of them must agree. The others may meet a rib, a keyway or a cross hole.
const RAYS: usize = 8;
const MOST: usize = 5;
/// The sine of the angle within which axes are one.
pub(super) const PARALLEL: f64 = 2e-3;

/// A cylinder or a cone that goes round its axis. Each pair is in order along the axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wall {
    /// The median height of each rim, which for a slanted face is where the axis meets it.
    pub ends: [f64; 2],
    pub radii: [f64; 2],
    pub is_concave: bool,
    pub error: f64,
    /// How far facets can move the median of a rim that is not level.
    pub end_error: f64,
}

impl Wall {
    pub fn is_cylinder(&self) -> bool {
        self.radii[0] == self.radii[1]
    }

    pub fn length(&self) -> f64 {
        self.ends[1] - self.ends[0]
    }

    /// The height at a share of its length.
    pub fn at(&self, share: f64) -> f64 {
        self.ends[0] + share * self.length()
    }

    /// How far facets can make a rim waver.
    pub fn slack(&self) -> f64 {
        0.01 * self.radii[0].max(self.radii[1]) + 2.0 * self.error
    }
}

pub(super) struct Axis<'a> {
    specimen: &'a Specimen,
    origin: DVec3,
    pub direction: DVec3,
    /// In order of their lower ends.
    pub walls: Vec<Wall>,
}

/// Each line that has a cylinder round it. Walls far apart on one line may be given as two.
pub(super) fn all(specimen: &Specimen) -> Vec<Axis<'_>> {
    let patches = fitting::patches(specimen);
    let spans: Vec<([DVec3; 2], f64)> = (patches.iter())
        .map(|patch| {
            let ends = patch.extent(specimen, patch.origin, patch.axis);
            let [one, two] = ends.map(|end| patch.radius + patch.slope * end);
            (ends.map(|end| patch.origin + patch.axis * end), one.max(two))
        })
        .collect();
    let core = |at: usize| Bounds { min: spans[at].0[0].min(spans[at].0[1]), max: spans[at].0[0].max(spans[at].0[1]) };
    let tree = RTree::bulk_load((0..patches.len()).map(|at| cell(core(at), at)).collect());
    let mut lines = Sets::new(patches.len());
    for (at, (one, (_, radius))) in patches.iter().zip(&spans).enumerate() {
        for near in tree.locate_in_envelope_intersecting(envelope(core(at).grown(*radius))) {
            let (two, (ends, other_radius)) = (&patches[near.data], spans[near.data]);
            let off = (ends[0].midpoint(ends[1]) - one.origin).cross(one.axis).length();
            if one.axis.cross(two.axis).length() < PARALLEL
                && off <= PARALLEL * radius.min(other_radius) + one.error + two.error
            {
                lines.join(at as u32, near.data as u32);
            }
        }
    }
    let axis = |members: Vec<u32>| {
        let length = |at: &&u32| spans[**at as usize].0[0].distance(spans[**at as usize].0[1]);
        let cylinders = members.iter().filter(|at| patches[**at as usize].slope == 0.0);
        let leader = *cylinders.max_by(|one, two| length(one).total_cmp(&length(two)))? as usize;
        let mut axis =
            Axis { specimen, origin: spans[leader].0[0], direction: patches[leader].axis, walls: Vec::new() };
        axis.walls = axis.walls_of(members.iter().map(|at| &patches[*at as usize]));
        Some(axis)
    };
    lines.members().into_iter().filter_map(axis).collect()
}

/// The patches of one surface that touch each other along the axis.
struct Run<'a> {
    /// At the axis's origin.
    radius: f64,
    slope: f64,
    is_concave: bool,
    error: f64,
    extent: [f64; 2],
    patches: Vec<&'a Patch>,
}

impl Axis<'_> {
    pub fn point(&self, height: f64) -> DVec3 {
        self.origin + self.direction * height
    }

    fn walls_of<'p>(&self, patches: impl Iterator<Item = &'p Patch>) -> Vec<Wall> {
        let run = |patch: &'p Patch| Run {
            radius: patch.radius + patch.slope * patch.axis.dot(self.origin - patch.origin),
            slope: patch.slope * patch.axis.dot(self.direction).signum(),
            is_concave: patch.is_concave(self.specimen),
            error: patch.error,
            extent: patch.extent(self.specimen, self.origin, self.direction),
            patches: vec![patch],
        };
        let mut pieces: Vec<Run> = patches.map(run).collect();
        pieces.sort_by(|one, two| one.extent[0].total_cmp(&two.extent[0]));
        let mut runs: Vec<Run> = Vec::new();
        for piece in pieces {
            let continues = |run: &&mut Run| {
                let apart = |height: f64| (run.radius - piece.radius + (run.slope - piece.slope) * height).abs();
                let slack = 2.0 * (run.error + piece.error) + 1e-6;
                run.is_concave == piece.is_concave
                    && piece.extent[0] <= run.extent[1] + slack
                    && piece.extent.iter().all(|height| apart(*height) <= slack)
            };
            match runs.iter_mut().rev().find(continues) {
                Some(run) => {
                    (run.extent[1], run.error) = (run.extent[1].max(piece.extent[1]), run.error.max(piece.error));
                    run.patches.extend(piece.patches);
                }
                None => runs.push(piece),
            }
        }
        let mut walls: Vec<Wall> = runs.iter().filter_map(|run| self.wall(run)).collect();
        walls.sort_by(|one, two| one.ends[0].total_cmp(&two.ends[0]));
        walls
    }

    /// Nothing unless the run goes most of the way round.
    fn wall(&self, run: &Run) -> Option<Wall> {
        let (x, y) = self.direction.any_orthonormal_pair();
        let mut rims = [[f64::INFINITY, f64::NEG_INFINITY]; STATIONS];
        // Stations are counted from an odd angle, so that none lies on a fold.
        let place = |corner: DVec3| {
            let from = corner - self.origin;
            DVec2::new(y.dot(from).atan2(x.dot(from)) / TAU * STATIONS as f64 + 0.293, self.direction.dot(from))
        };
        let radius = |height: f64| (run.radius + run.slope * height).max(0.0);
        let is_tip = |height: f64| radius(height) <= 4.0 * run.error + 1e-6;
        for triangle in run.patches.iter().flat_map(|patch| &patch.triangles) {
            let [a, b, c] = self.specimen.corners(*triangle).map(place);
            for (from, to) in [(a, b), (b, c), (c, a)].into_iter().filter(|(a, b)| !is_tip(a.y) && !is_tip(b.y)) {
                let turn = (to.x - from.x + STATIONS as f64 / 2.0).rem_euclid(STATIONS as f64) - STATIONS as f64 / 2.0;
                for station in (from.x + turn.min(0.0)).ceil() as i64..(from.x + turn.max(0.0)).ceil() as i64 {
                    let height = from.y + (to.y - from.y) * ((station as f64 - from.x) / turn);
                    let [low, high] = &mut rims[station.rem_euclid(STATIONS as i64) as usize];
                    (*low, *high) = (low.min(height), high.max(height));
                }
            }
        }
        let seen: Vec<_> = rims.iter().filter(|[low, _]| low.is_finite()).collect();
        if (seen.len() as f64) < FULL * STATIONS as f64 {
            return None;
        }
        let ends = [0, 1].map(|end| {
            let mut heights: Vec<f64> = seen.iter().map(|rim| rim[end]).collect();
            heights.sort_unstable_by(f64::total_cmp);
            let median = heights[heights.len() / 2].midpoint(heights[(heights.len() - 1) / 2]);
            if is_tip(run.extent[end]) { run.extent[end] } else { median }
        });
        let end_error = 0.01 * (ends[0] - run.extent[0]).max(run.extent[1] - ends[1]);
        let wall = Wall { ends, radii: ends.map(radius), is_concave: run.is_concave, error: run.error, end_error };
        (wall.length() > 2.0 * run.error).then_some(wall)
    }

    fn spokes(&self) -> impl Iterator<Item = DVec3> + use<> {
        let (x, y) = self.direction.any_orthonormal_pair();
        (0..RAYS)
            .map(move |ray| DVec2::from_angle(TAU * ray as f64 / RAYS as f64 + 0.31))
            .map(move |it| x * it.x + y * it.y)
    }

    /// The height at which the axis first meets the surface between two heights.
    pub fn blocked(&self, from: f64, to: f64) -> Option<f64> {
        let sense = (to - from).signum();
        let hit = self.specimen.cast(self.point(from), self.direction * sense, (to - from).abs())?;
        Some(from + sense * hit.distance)
    }

    /// Whether the surface is within `radius` of the axis on most sides.
    pub fn is_enclosed(&self, height: f64, radius: f64) -> bool {
        let open = self.spokes().filter(|spoke| self.specimen.cast(self.point(height), *spoke, radius).is_none());
        open.take(RAYS - MOST + 1).count() <= RAYS - MOST
    }

    /// What a ring of rays meets as they pass an end of a wall, at a share of its radius and up to `reach` past it:
    /// each height, and the cosine between the ray and the face there, which is positive on leaving material.
    fn past(&self, wall: &Wall, end: usize, share: f64, reach: f64) -> impl Iterator<Item = (f64, f64)> {
        let (sense, radius) = ([-1.0, 1.0][end], wall.radii[end]);
        let lead = (wall.length() / 2.0).min(0.05 * radius);
        let (start, way) = (wall.ends[end] - sense * lead, self.direction * sense);
        self.spokes().filter_map(move |spoke| {
            let hit = self.specimen.cast(self.point(start) + spoke * radius * share, way, lead + reach)?;
            Some((start + sense * hit.distance, self.specimen.facet(hit.triangle)?.normal.dot(way)))
        })
    }

    /// Whether a convex wall ends on something wider, at once or by a fillet. That may be slanted or curved.
    pub fn stands_on_something(&self, wall: &Wall, end: usize) -> bool {
        let (from, way) = (self.point(wall.at(0.5)), self.direction * [-1.0, 1.0][end]);
        let radius = wall.radii[end];
        let lands = |spoke: &DVec3| {
            let hit = self.specimen.cast(from + *spoke * radius * 1.02, way, wall.length() / 2.0 + 0.75 * radius);
            hit.and_then(|hit| self.specimen.facet(hit.triangle)).is_some_and(|facet| facet.normal.dot(way) < 0.0)
        };
        self.spokes().filter(lands).count() >= MOST
    }

    /// The height of the flat face that a wall's end meets, past any fillet or chamfer; failing that, the end's own.
    ///
    /// It is looked for at these shares of the radius. `facing` is 1 for a face that looks the way of the end, else -1.
    pub fn face_at(&self, wall: &Wall, end: usize, shares: &[f64], facing: f64) -> f64 {
        let level = |share: &f64| {
            let reach = 2.0 * (share - 1.0).abs() * wall.radii[end] + wall.error;
            let flat = self.past(wall, end, *share, reach).filter(|(_, cosine)| cosine * facing > 1.0 - 1e-6);
            let mut heights: Vec<f64> = flat.map(|(height, _)| height).collect();
            heights.sort_unstable_by(f64::total_cmp);
            heights.windows(MOST).find(|run| run[MOST - 1] - run[0] <= wall.slack() / 10.0).map(|run| run[MOST / 2])
        };
        shares.iter().find_map(level).unwrap_or(wall.ends[end])
    }
}
