//! Bolt circles, grids and rows of equal holes.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};
use hashbrown::HashSet;
use rstar::{RTree, primitives::GeomWithData};

use super::{axes::PARALLEL, holes::Hole, regions::by_place};

/// The share of its diameter by which a hole may be out of place. People type rounded coordinates.
const PLAY: f64 = 0.002;
/// A pattern is looked for among this many of a hole's nearest neighbours.
const NEAR: usize = 8;
const ROUNDS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// Evenly spaced all the way round.
    Circle { center: DVec3, diameter: f64 },
    /// A row has a second count of 1, and a second step of zero.
    Grid { origin: DVec3, steps: [DVec3; 2], counts: [usize; 2] },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub layout: Layout,
    /// Indices of the holes, in order.
    pub holes: Vec<usize>,
}

/// The patterns among holes of one size whose mouths lie in one plane, largest first.
///
/// A hole is in one pattern at most, but four on a square are both a grid and a circle.
pub fn patterns(holes: &[Hole]) -> Vec<Pattern> {
    let mut by_size: Vec<usize> = (0..holes.len()).collect();
    by_size.sort_by(|one, two| holes[*one].diameter.total_cmp(&holes[*two].diameter));
    let mut found = Vec::new();
    for alike in by_size.chunk_by(|one, two| holes[*two].diameter - holes[*one].diameter <= play(&holes[*one])) {
        let mut families: Vec<Vec<usize>> = Vec::new();
        for &at in alike {
            match families.iter_mut().rev().find(|family| are_kin(&holes[family[0]], &holes[at])) {
                Some(family) => family.push(at),
                None => families.push(vec![at]),
            }
        }
        for mut family in families {
            family.sort_unstable();
            // A pattern that lost some holes to a larger one may have hidden another among the rest.
            for _ in 0..ROUNDS {
                let more = if family.len() > 2 { Field::new(holes, &family).patterns() } else { Vec::new() };
                if more.is_empty() {
                    break;
                }
                let placed: HashSet<usize> = more.iter().flat_map(|pattern| pattern.holes.iter().copied()).collect();
                family.retain(|hole| !placed.contains(hole));
                found.extend(more);
            }
        }
    }
    found.sort_by_key(|pattern| (usize::MAX - pattern.holes.len(), pattern.holes[0]));
    found
}

fn play(hole: &Hole) -> f64 {
    PLAY * hole.diameter + 2.0 * hole.error
}

fn are_kin(one: &Hole, two: &Hole) -> bool {
    one.axis.distance_squared(two.axis) < PARALLEL * PARALLEL
        && one.axis.dot(two.location - one.location).abs() <= play(one)
        && one.through == two.through
        && (one.steps[0].diameters[0] - two.steps[0].diameters[0]).abs() <= play(one)
}

/// The mouths of one family, in their plane.
struct Field<'a> {
    holes: &'a [Hole],
    family: &'a [usize],
    points: Vec<DVec2>,
    tree: RTree<GeomWithData<[f64; 2], usize>>,
    play: f64,
}

impl<'a> Field<'a> {
    fn new(holes: &'a [Hole], family: &'a [usize]) -> Self {
        let first = &holes[family[0]];
        let (x, y) = first.axis.any_orthonormal_pair();
        let flat = |at: &usize| DVec2::new(x.dot(holes[*at].location), y.dot(holes[*at].location));
        let points: Vec<DVec2> = family.iter().map(flat).collect();
        let cells = points.iter().enumerate().map(|(at, point)| GeomWithData::new(point.to_array(), at));
        Self { holes, family, tree: RTree::bulk_load(cells.collect()), points, play: play(first) }
    }

    fn at(&self, place: DVec2) -> Option<usize> {
        let found = self.tree.nearest_neighbor(place.to_array())?.data;
        (self.points[found].distance(place) <= 2.0 * self.play).then_some(found)
    }

    /// Nearest first, and without any in the same place.
    fn neighbours(&self, of: usize) -> impl Iterator<Item = usize> {
        let all = self.tree.nearest_neighbor_iter(self.points[of].to_array()).map(|cell| cell.data);
        all.filter(move |other| self.points[*other].distance(self.points[of]) > 8.0 * self.play)
    }

    fn location(&self, member: usize) -> DVec3 {
        self.holes[self.family[member]].location
    }

    fn patterns(&self) -> Vec<Pattern> {
        let mut candidates: Vec<Pattern> = Vec::new();
        for find in [Self::grid_from, Self::circle_from] {
            let mut is_placed = vec![false; self.points.len()];
            for seed in 0..self.points.len() {
                let has_all = candidates.last().is_some_and(|it| it.holes.len() == self.points.len().max(5));
                if let Some(mut found) = (!is_placed[seed] && !has_all).then(|| find(self, seed)).flatten() {
                    found.holes.iter().for_each(|member| is_placed[*member] = true);
                    found.holes.sort_unstable();
                    candidates.push(found);
                }
            }
        }
        candidates.sort_by_key(|pattern| usize::MAX - pattern.holes.len());
        let (mut owners, mut kept) = (vec![None; self.points.len()], Vec::<Pattern>::new());
        for pattern in candidates {
            let is_twin = owners[pattern.holes[0]].is_some_and(|owner: usize| kept[owner].holes == pattern.holes);
            if is_twin || pattern.holes.iter().all(|member| owners[*member].is_none()) {
                pattern.holes.iter().for_each(|member| owners[*member] = Some(kept.len()));
                kept.push(pattern);
            }
        }
        kept.iter_mut().flat_map(|pattern| &mut pattern.holes).for_each(|member| *member = self.family[*member]);
        kept
    }

    /// A line of holes, and its copies at every multiple of `step` for as long as they are whole.
    fn repeated(&self, line: Vec<usize>, step: DVec2) -> Vec<Vec<usize>> {
        let copies = |step: DVec2| {
            let next = move |last: &Vec<usize>| last.iter().map(|at| self.at(self.points[*at] + step)).collect();
            std::iter::successors(Some(line.clone()), next)
        };
        let mut lines: Vec<_> = copies(-step).skip(1).collect();
        lines.reverse();
        lines.extend(copies(step));
        lines
    }

    /// The largest grid or row through a hole.
    fn grid_from(&self, seed: usize) -> Option<Pattern> {
        let mut best: Vec<Vec<usize>> = Vec::new();
        for next in self.neighbours(seed).take(NEAR / 2) {
            let step = self.points[next] - self.points[seed];
            let row = self.repeated(vec![seed], step).concat();
            let offsets = self.neighbours(row[0]).map(|other| self.points[other] - self.points[row[0]]);
            let aside =
                offsets.take(2 * row.len() + NEAR).filter(|it| step.normalize().perp_dot(*it).abs() > 8.0 * self.play);
            let grids = aside.take(NEAR / 2).map(|across| (self.repeated(row.clone(), across), across));
            // Any four corners of a parallelogram would make a slanted grid.
            let sound = grids.filter(|(rows, across)| {
                rows.len() * row.len() > 4 || step.normalize().dot(*across).abs() <= 4.0 * self.play
            });
            for rows in sound.map(|(rows, _)| rows).chain([vec![row.clone()]]) {
                if rows.len() * row.len() > best.first().map_or(2, |first| first.len() * best.len()) {
                    best = rows;
                }
            }
        }
        let (first, last) = (best.first()?, best.last()?);
        let mut origin = self.location(first[0]);
        let mut ways = [(first[first.len() - 1], first.len()), (last[0], best.len())]
            .map(|(end, count)| ((self.location(end) - origin) / (count - 1).max(1) as f64, count));
        // The same grid reads alike from whichever hole it was found: its steps are positive, and x comes first.
        for (step, count) in ways.iter_mut().filter(|(step, _)| by_place(*step) < by_place(DVec3::ZERO)) {
            (origin, *step) = (origin + *step * (*count - 1) as f64, -*step);
        }
        ways.sort_by_key(|(step, _)| std::cmp::Reverse(by_place(step.normalize_or_zero())));
        let layout = Layout::Grid { origin, steps: ways.map(|(step, _)| step), counts: ways.map(|(_, count)| count) };
        Some(Pattern { layout, holes: best.concat() })
    }

    /// The largest regular polygon with a corner at a hole.
    fn circle_from(&self, seed: usize) -> Option<Pattern> {
        let near: Vec<usize> = self.neighbours(seed).take(2 * NEAR).collect();
        let ring = |(before, after): (usize, usize)| {
            let (arriving, leaving) = (self.points[seed] - self.points[before], self.points[after] - self.points[seed]);
            let count = (TAU / arriving.angle_to(leaving)).round();
            if (arriving.length() - leaving.length()).abs() > 4.0 * self.play
                || !(3.0..=self.points.len() as f64).contains(&count)
            {
                return None;
            }
            let (mut members, turn) = (vec![before, seed], DVec2::from_angle(TAU / count));
            while members.len() <= count as usize {
                let [from, to] = [2, 1].map(|back| self.points[members[members.len() - back]]);
                members.push(self.at(to + turn.rotate(to - from))?);
            }
            (members.pop() == Some(before)).then_some(members)
        };
        let pairs = near.iter().flat_map(|before| near.iter().map(move |after| (*before, *after)));
        let holes = pairs.filter_map(ring).max_by_key(Vec::len)?;
        let center = holes.iter().map(|member| self.location(*member)).sum::<DVec3>() / holes.len() as f64;
        let radius =
            holes.iter().map(|member| self.location(*member).distance(center)).sum::<f64>() / holes.len() as f64;
        Some(Pattern { layout: Layout::Circle { center, diameter: 2.0 * radius }, holes })
    }
}
