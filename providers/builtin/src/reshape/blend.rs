//! Fillets and chamfers. Each picked side becomes a strip between two rows of points, and its neighbours give way.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use glam::DVec3;
use semloop_contracts::{Error, ErrorKind, FacedMesh, PickedEdge, Result, Surface};

use super::{
    ALIGNED, check, ideal, misfit,
    polyhedron::{self, Polygon, Polyhedron, Sides},
    section::{Section, Style},
    unsupported,
};
use crate::job::Job;

pub type Side = (usize, usize);

/// Points across a blend from left to right, each with its share of the way.
pub type Row = Vec<(usize, f64)>;

pub fn reversed(row: &[(usize, f64)]) -> Row {
    row.iter().rev().map(|&(point, share)| (point, 1.0 - share)).collect()
}

/// A picked side, in one of its directions.
#[derive(Clone, Copy)]
pub struct Run {
    /// At its start.
    pub section: Section,
    /// A point and the direction of the axis, if it is part of an arc.
    pub axis: Option<(DVec3, DVec3)>,
    /// The face that it becomes part of.
    face: usize,
}

pub struct Blend<'a> {
    pub before: &'a Polyhedron,
    pub after: Polyhedron,
    pub sides: Sides,
    pub runs: BTreeMap<Side, Run>,
    /// The row at the start of each run.
    pub rows: HashMap<Side, Row>,
    /// By polygon and corner, the points that take the corner's place.
    pub replacements: HashMap<(usize, usize), Vec<usize>>,
    /// Where a blend as large as its arc draws a border to one point of the axis.
    pub poles: Vec<usize>,
    pub style: Style,
    pub job: &'a Job<'a>,
}

pub fn blended(body: &Polyhedron, edges: &[PickedEdge], style: Style, job: &Job) -> Result<FacedMesh> {
    let (runs, rows, replacements, poles) = Default::default();
    let mut blend =
        Blend { before: body, after: body.clone(), sides: body.sides(), runs, rows, replacements, poles, style, job };
    let mut faces = HashMap::new();
    for side in picked(body, &blend.sides, edges)? {
        blend.add_runs(side, &mut faces)?;
    }
    let starts: BTreeMap<usize, usize> = blend.runs.keys().copied().collect();
    for side in starts {
        job.go_on()?;
        blend.corner(side)?;
    }
    blend.trim_neighbours()?;
    for ((from, to), run) in blend.runs.clone().into_iter().filter(|((from, to), _)| from < to) {
        let (start, end) = (blend.rows[&(from, to)].clone(), reversed(&blend.rows[&(to, from)]));
        if let Style::Fillet(_) = style {
            blend.stitch(run.face, &start, &end, |share| run.section.normal(share));
        } else {
            let outline = start.iter().chain(end.iter().rev()).map(|(point, _)| *point).collect();
            let outline = polyhedron::without_repeats(outline);
            blend.after.polygons.push(Polygon::new(run.face, run.section.normal(0.5), outline));
        }
    }
    check::solid(&blend.after, style.name(), job)
}

/// The sides that the edges run along, from the lower corner to the higher.
fn picked(body: &Polyhedron, sides: &Sides, edges: &[PickedEdge]) -> Result<BTreeSet<Side>> {
    let key = |point: DVec3| (point + 0.0).to_array().map(f64::to_bits);
    let mut by_ends: HashMap<_, Vec<Side>> = HashMap::new();
    for &(from, to) in sides.keys() {
        by_ends.entry([key(body.points[from]), key(body.points[to])]).or_default().push((from, to));
    }
    let corners: HashSet<_> = by_ends.keys().map(|[from, _]| *from).collect();
    let stray = || ErrorKind::InvalidArgument.because("an edge does not run from corner to corner of the shape");
    let mut picked = BTreeSet::new();
    for edge in edges {
        let mut stops: Vec<_> = edge.points.iter().map(|point| key(*point)).filter(|at| corners.contains(at)).collect();
        if edge.points.first() == edge.points.last() {
            stops.extend(stops.first().copied());
        }
        stops.dedup();
        if stops.len() < 2 {
            return Err(stray());
        }
        for ends in stops.windows(2) {
            // Solids that touch along an edge have a side each.
            let is_named = |side: &&Side| body.polygons[sides[*side].0].face == edge.faces[0] as usize;
            let found = by_ends.get(&[ends[0], ends[1]]).and_then(|found| found.iter().max_by_key(is_named));
            let &(from, to) = found.ok_or_else(stray)?;
            picked.insert((from.min(to), from.max(to)));
        }
    }
    if picked.is_empty() { Err(stray()) } else { Ok(picked) }
}

impl Blend<'_> {
    /// `faces` holds the new face between each two old ones, so that the sides of an arc share theirs.
    fn add_runs(&mut self, (from, to): Side, faces: &mut HashMap<[usize; 2], usize>) -> Result<()> {
        let Self { before, style, job, .. } = *self;
        let [start, end] = [from, to].map(|corner| before.points[corner]);
        let (middle, name) = (start.midpoint(end), style.name());
        let face = |side| Some(before.polygons[self.sides.get(&side)?.0].face);
        let (Some(one), Some(two)) = (face((from, to)), face((to, from))) else {
            return Err(unsupported(&format!("{name} the edge"), middle, job));
        };
        let (left, right) = (&before.faces[one], &before.faces[two]);
        let is_straight = ideal::is_flat(left) && ideal::is_flat(right);
        let axis = common_axis(left.surface, right.surface, job.eps);
        if !is_straight && axis.is_none() {
            let (left, right) = (left.surface.type_name(), right.surface.type_name());
            return Err(unsupported(&format!("{name} the edge between faces of type {left} and {right}"), middle, job));
        }
        let section = |at: DVec3, toward: DVec3, left, right| {
            let (left, right) = (ideal::normal(left, at), ideal::normal(right, at));
            Section { style, at, left, right, sense: left.cross(right).dot(toward - at).signum() }
        };
        let (there, back) = (section(start, end, left, right), section(end, start, right, left));
        if there.left.cross(there.right).length() < ALIGNED {
            return Err(misfit(name, "the faces meet at no angle", middle, job));
        }
        let face = match (faces.get(&[one.min(two), one.max(two)]), axis) {
            (Some(&face), Some(_)) => face,
            _ => {
                let swept = axis.map_or(Some(there.extruded()), |(origin, axis)| there.revolved(origin, axis, job.eps));
                let (surface, sense) = swept.ok_or_else(|| self.past_axis([one, two], middle))?;
                self.after.add_face(surface, sense)
            }
        };
        faces.insert([one.min(two), one.max(two)], face);
        self.runs.insert((from, to), Run { section: there, axis, face });
        self.runs.insert((to, from), Run { section: back, axis, face });
        Ok(())
    }

    /// No blend fits such a circle. Round an arc one may, with a surface that is not made here.
    fn past_axis(&self, faces: [usize; 2], at: DVec3) -> Error {
        let sides = self.before.borders().into_iter().filter(|(_, between)| *between == faces);
        let (starts, ends): (BTreeSet<_>, BTreeSet<_>) = sides.map(|(side, _)| side).unzip();
        if starts == ends {
            return misfit(self.style.name(), "it is larger than the radius of the edge", at, self.job);
        }
        unsupported(&format!("make a {} larger than the radius of the arc", self.style.name()), at, self.job)
    }

    fn trim_neighbours(&mut self) -> Result<()> {
        for (index, polygon) in self.before.polygons.iter().enumerate() {
            if !polygon.sides().any(|(corner, _)| self.replacements.contains_key(&(index, corner))) {
                continue;
            }
            let new = |corner: usize| self.replacements.get(&(index, corner)).cloned().unwrap_or_else(|| vec![corner]);
            for (from, to) in polygon.sides() {
                let (start, end) = (new(from)[new(from).len() - 1], new(to)[0]);
                let [from, to, new_from, new_to] = [from, to, start, end].map(|corner| self.after.points[corner]);
                if start != end && !check::is_kept(to - from, new_to - new_from, self.job.eps) {
                    return Err(misfit(self.style.name(), check::USED_UP, from.midpoint(to), self.job));
                }
            }
            let trimmed =
                |corners: &Vec<usize>| polyhedron::without_repeats(corners.iter().copied().flat_map(new).collect());
            self.after.polygons[index] =
                Polygon { loops: polygon.loops.iter().map(trimmed).collect(), triangles: None, ..*polygon };
        }
        Ok(())
    }

    /// Joins two rows with triangles. Seen from outside, `end` lies ahead of `start`.
    pub fn stitch(&mut self, face: usize, start: &Row, end: &Row, normal: impl Fn(f64) -> DVec3) {
        let (mut start, mut end) = (&start[..], &end[..]);
        let next = |row: &[(usize, f64)]| row.get(1).map_or(f64::INFINITY, |next| row[0].1.midpoint(next.1));
        while start.len() > 1 || end.len() > 1 {
            let (share, near, far) = (next(start).min(next(end)), start[0].0, end[0].0);
            // The margin keeps rounding from choosing the diagonals.
            let row = if next(start) <= next(end) + 1e-9 { &mut start } else { &mut end };
            *row = &row[1..];
            let outline = polyhedron::without_repeats(vec![near, row[0].0, far]);
            if outline.len() == 3 {
                self.after.polygons.push(Polygon::new(face, normal(share), outline));
            }
        }
    }
}

/// The axis of the circle in which a cylinder or a cone meets another, or a plane.
fn common_axis(one: Surface, two: Surface, eps: f64) -> Option<(DVec3, DVec3)> {
    let (origin, axis) = ideal::ruled_axis(one).or(ideal::ruled_axis(two))?;
    let is_along = |direction: DVec3| direction.cross(axis).length() < ALIGNED;
    let is_round = |surface| match surface {
        Surface::Plane { normal, .. } => is_along(normal),
        _ => ideal::ruled_axis(surface)
            .is_some_and(|(point, direction)| is_along(direction) && (point - origin).cross(axis).length() <= eps),
    };
    (is_round(one) && is_round(two)).then_some((origin, axis))
}
