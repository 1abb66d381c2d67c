//! The regions that a sketch's curves bound, wherever they cross.

use std::collections::BTreeSet;

use glam::{DAffine3, DMat2, DVec2};
use rstar::{RTree, primitives::GeomWithData};
use semloop_contracts::{ErrorKind, Loop, Plane, Profile, Result};

use super::{Sketch, meet};
use crate::{
    mesh::sets::Sets,
    profile::{
        self, check,
        curve::{self, Arc, Curve, TOUCH},
        place, refusal,
    },
};

/// A connected area that no curve divides.
#[derive(Clone, Debug)]
pub struct Region {
    /// The outline, then the holes, with the area to their left.
    loops: Vec<Vec<Curve>>,
    /// The curves round it, and round its holes.
    pub curves: BTreeSet<String>,
    /// Whether it lies in another region's hole.
    is_island: bool,
}

/// A piece of a curve between two places where it meets others.
#[derive(Clone, Copy)]
struct Run {
    curve: Curve,
    ends: [usize; 2],
    figure: usize,
}

impl Sketch {
    /// The largest first.
    pub fn regions(&self) -> Result<Vec<Region>> {
        let (mut runs, count) = self.runs()?;
        // A run with one region on both sides, such as a loose end, bounds nothing.
        let cycle_of = cycles(&runs, count)
            .into_iter()
            .enumerate()
            .flat_map(|(at, cycle)| cycle.into_iter().map(move |side| (side, at)));
        let cycle_of = std::collections::BTreeMap::from_iter(cycle_of);
        runs = (0..runs.len()).filter(|at| cycle_of[&(2 * at)] != cycle_of[&(2 * at + 1)]).map(|at| runs[at]).collect();

        let mut pieces = Sets::new(count);
        runs.iter().for_each(|run| pieces.join(run.ends[0] as u32, run.ends[1] as u32));
        let pieces = pieces.numbered();
        let as_region = |cycle: Vec<usize>| {
            let curves = cycle.iter().map(|side| self.figures[runs[side / 2].figure].name.clone()).collect();
            let outline = curve::merged(&Vec::from_iter(cycle.iter().map(|it| side(&runs, *it).0)));
            (pieces[runs[cycle[0] / 2].ends[0]], Region { loops: vec![outline], curves, is_island: false })
        };
        let (mut regions, rims): (Vec<_>, Vec<_>) =
            cycles(&runs, count).into_iter().map(as_region).partition(|it| it.1.area() > 0.0);
        regions.sort_by(|one, two| one.1.area().total_cmp(&two.1.area()));
        let mut islands = BTreeSet::new();
        for (piece, rim) in rims {
            let around = |(own, region): &&mut (u32, Region)| {
                *own != piece && meet::surrounds(&region.loops[0], rim.loops[0][0].from)
            };
            if let Some((_, region)) = regions.iter_mut().find(around) {
                region.loops.extend(rim.loops);
                region.curves.extend(rim.curves);
                islands.insert(piece);
            }
        }
        let mut regions =
            Vec::from_iter(regions.into_iter().map(|(piece, it)| Region { is_island: islands.contains(&piece), ..it }));
        regions.sort_by(|one, two| two.area().total_cmp(&one.area()));
        Ok(regions)
    }

    /// The region that holds a point or, without one, the only region that is not inside another.
    pub fn region(&self, point: Option<DVec2>) -> Result<Region> {
        let regions = self.regions()?;
        if regions.is_empty() {
            return Err(refusal("its curves close no region", "Join their ends. Construction curves bound nothing."));
        }
        let places = || Vec::from_iter(regions.iter().take(8).map(|region| place(region.inner_point()))).join(", ");
        let hint = || format!("Give a `point` inside a region, such as {}. The `sketch` query lists them.", places());
        if let Some(point) = point
            .filter(|at| regions.iter().flat_map(|it| it.loops.iter().flatten()).any(|it| it.distance(*at) <= TOUCH))
        {
            return Err(ErrorKind::AmbiguousReference
                .because(format!("{} is on the edge of a region", place(point)))
                .with_hint(hint()));
        }
        let meant = regions.iter().filter(|region| point.map_or(!region.is_island, |point| region.holds(point)));
        match &Vec::from_iter(meant)[..] {
            [only] => Ok((*only).clone()),
            [] => Err(ErrorKind::ObjectNotFound
                .because(format!("no region holds {}", place(point.unwrap_or_default())))
                .with_hint(hint())),
            several => Err(ErrorKind::AmbiguousReference
                .because(format!("it has {} regions side by side", several.len()))
                .with_hint(hint())),
        }
    }

    /// The curves cut wherever they meet, each stretch once, and the number of places that they run between.
    fn runs(&self) -> Result<(Vec<Run>, usize)> {
        let (pieces, owners) = self.outlines()?;
        let mut cuts: Vec<Vec<DVec2>> = vec![Vec::new(); pieces.len()];
        for (pair, point) in meet::all_contacts(&pieces)? {
            pair.into_iter().for_each(|at| cuts[at].push(point));
        }
        let mut places = RTree::<GeomWithData<[f64; 2], usize>>::new();
        let mut stop = |point: DVec2| {
            let near =
                places.locate_within_distance(point.to_array(), 4.0 * TOUCH * TOUCH).min_by_key(|it| it.data).copied();
            let known = near.unwrap_or_else(|| {
                let new = GeomWithData::new(point.to_array(), places.size());
                places.insert(new);
                new
            });
            (known.data, DVec2::from(*known.geom()))
        };
        // Ends come first, so that a corner is where it was solved to be and not where its curves are found to cross.
        pieces.iter().flat_map(|piece| [piece.from, piece.to]).for_each(|end| _ = stop(end));
        let (mut runs, mut between) = (Vec::<Run>::new(), std::collections::BTreeMap::<[usize; 2], Vec<DVec2>>::new());
        for ((piece, figure), cuts) in pieces.iter().zip(owners).zip(cuts) {
            let [first, last] = [(0.0, stop(piece.from)), (piece.length(), stop(piece.to))];
            let inner = cuts.into_iter().map(|cut| (piece.travel(cut), stop(cut)));
            let mut stops = Vec::from_iter(inner.filter(|(_, at)| at.0 != first.1.0 && at.0 != last.1.0));
            stops.sort_by(|one, two| one.0.total_cmp(&two.0));
            stops.dedup_by_key(|(_, at)| at.0);
            for pair in [&[first], &stops[..], &[last]].concat().windows(2) {
                let ((start, (from_id, from)), (end, (to_id, to))) = (pair[0], pair[1]);
                let arc = piece.arc.map(|arc| Arc { sweep: arc.sweep * ((end - start) / piece.length()), ..arc });
                let curve = Curve { from, to, arc };
                let middles = between.entry([from_id.min(to_id), from_id.max(to_id)]).or_default();
                if middles.iter().all(|middle| curve.distance(*middle) > 2.0 * TOUCH) {
                    middles.push(curve.point(0.5));
                    runs.push(Run { curve, ends: [from_id, to_id], figure });
                }
            }
        }
        Ok((runs, places.size()))
    }
}

/// Run `n` has the sides `2n`, which goes its way, and `2n + 1`, which goes back. This gives one, and where it starts.
fn side(runs: &[Run], side: usize) -> (Curve, usize) {
    let run = &runs[side / 2];
    (if side.is_multiple_of(2) { run.curve } else { run.curve.reversed() }, run.ends[side % 2])
}

/// The closed walks that turn left wherever they can.
fn cycles(runs: &[Run], places: usize) -> Vec<Vec<usize>> {
    let mut leaving: Vec<Vec<(usize, Curve)>> = vec![Vec::new(); places];
    (0..2 * runs.len()).map(|at| (at, side(runs, at))).for_each(|(at, (curve, from))| leaving[from].push((at, curve)));
    let mut next = vec![None; 2 * runs.len()];
    for fan in &mut leaving {
        // Curves that leave along one tangent have parted a little way off.
        let reach =
            fan.iter().map(|(_, curve)| curve.from.distance(curve.point(0.5))).fold(f64::INFINITY, f64::min) / 2.0;
        let bearing = |curve: &Curve| {
            DVec2::from_angle((reach * curve.curvature() / 2.0).asin()).rotate(curve.heading(curve.from)).to_angle()
        };
        fan.sort_by(|one, two| bearing(&one.1).total_cmp(&bearing(&two.1)));
        for (at, (out, _)) in fan.iter().enumerate() {
            next[out ^ 1] = Some(fan[(at + fan.len() - 1) % fan.len()].0);
        }
    }
    let walk =
        |mut at: usize| Vec::from_iter(std::iter::from_fn(|| next[at].take().map(|on| std::mem::replace(&mut at, on))));
    (0..2 * runs.len()).map(walk).filter(|cycle| !cycle.is_empty()).collect()
}

impl Region {
    pub fn area(&self) -> f64 {
        self.loops.iter().map(|curves| curve::area(curves)).sum()
    }

    pub fn holes(&self) -> usize {
        self.loops.len() - 1
    }

    fn holds(&self, point: DVec2) -> bool {
        meet::surrounds(&self.loops.concat(), point)
    }

    /// A point well inside it: halfway across from the middle of its longest edge.
    pub fn inner_point(&self) -> DVec2 {
        let outline = &self.loops[0];
        let longest =
            outline.iter().fold(outline[0], |best, it| if it.length() > best.length() + TOUCH { *it } else { best });
        let from = longest.point(0.5);
        let ray =
            Curve { from, to: from + longest.inward(from) * outline.iter().map(Curve::length).sum::<f64>(), arc: None };
        let near = self
            .loops
            .iter()
            .flatten()
            .filter(|it| rstar::Envelope::intersects(&check::envelope(it), &check::envelope(&ray)));
        let hits = near.flat_map(|curve| meet::contacts(&ray, curve)).map(|hit| hit.distance(from));
        from.move_towards(ray.to, hits.filter(|reach| *reach > 4.0 * TOUCH).reduce(f64::min).unwrap_or_default() / 2.0)
    }

    /// The region where a sketch's placement puts it.
    pub fn profile(&self, placement: &DAffine3) -> Result<Profile> {
        let mut corners = BTreeSet::new();
        let mut starts = self.loops.iter().flatten().map(|curve| curve.from);
        if let Some(point) = starts.find(|at| !corners.insert((*at + 0.0).to_array().map(f64::to_bits))) {
            let message =
                format!("the region touches itself at {}, where a solid would have no thickness", place(point));
            return Err(refusal(message, "Move the curves apart there, or let them cross."));
        }
        let (x, y) = (placement.matrix3.x_axis, placement.matrix3.y_axis);
        if (x.length() - y.length()).abs() > 1e-9 * x.length() || x.dot(y).abs() > 1e-9 * x.length_squared() {
            return Err(refusal(
                "it is stretched more one way than another",
                "Scale it evenly, or change its dimensions.",
            ));
        }
        let unit = |it: f64| if (it - 1.0).abs() < 1e-12 { 1.0 } else { it };
        let (scale, hand) = (unit(x.length()), placement.matrix3.determinant().signum());
        let plane =
            Plane { origin: placement.translation, normal: x.cross(y).normalize() * hand + 0.0, x_axis: x / scale };
        let loops = curve::mapped(&self.loops, DVec2::ZERO, DMat2::from_diagonal(DVec2::new(scale, scale * hand)));
        let mut loops: Vec<Loop> = loops.iter().map(|curves| Loop(curves.iter().map(Curve::edge).collect())).collect();
        profile::assemble(plane, loops.remove(0), loops)
    }
}
