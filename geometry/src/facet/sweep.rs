//! Facets for sweeps.

use glam::{DMat2, DVec2};
use semloop_contracts::{FacedMesh, Result, Surface};

use super::{
    MAX_VOLUME_ERROR,
    builder::Builder,
    grid, is_near, lathe, refined, require_budget,
    wall::{self, Sag},
};
use crate::{
    ideal::{Run, Sweep, section},
    profile::curve::{self, Arc, Curve},
    triangulate,
};

/// The most strips that a straight edge is cut into where its wall twists.
const MAX_STRIPS: f64 = 64.0;

pub fn facets(sweep: &Sweep) -> Result<FacedMesh> {
    let sweep = on_grid(sweep);
    refined(|pieces| build(&sweep, pieces))
}

/// Refuses a sweep that has too many facets, without making them.
pub fn require_room(sweep: &Sweep) -> Result<()> {
    Layout::new(sweep, 1).map(drop)
}

/// The sweep in coordinates that give its first straight run the facets of a plain cylinder.
fn on_grid(sweep: &Sweep) -> Sweep {
    let Some(run) = sweep.runs.iter().find(|run| sweep.is_square && run.screw.is_none()) else { return sweep.clone() };
    let (zero, _) = grid::basis(run.travel(sweep.loops[0][0].from).normalize());
    let zero = run.start.flat(zero).normalize();
    sweep.mapped(DMat2::from_cols(zero, zero.perp()).transpose())
}

struct Layout {
    /// For each curve of each loop, its vertices from end to end.
    traces: Vec<Vec<Vec<DVec2>>>,
    /// For each run, how far along it its rows lie, from 0 to 1.
    rows: Vec<Vec<f64>>,
    /// For each run, the share of it that its longest cell takes.
    steps: Vec<f64>,
}

impl Layout {
    fn new(sweep: &Sweep, pieces: usize) -> Result<Self> {
        let center = section::centroid(&sweep.loops[..1]);
        let rows_of = |run: &Run| {
            let Some(screw) = run.screw else { return vec![0.0, 1.0] };
            let ((zero, quarter), spoke) = (grid::basis(screw.axis), screw.spoke(run.start.point(center)));
            let start = spoke.dot(quarter).atan2(spoke.dot(zero));
            let stations = grid::arc(grid::segments(run.radius(&sweep.loops[0])), start, screw.angle);
            stations.iter().map(|station| (station.progress - start) / screw.angle).collect()
        };
        let rows: Vec<Vec<f64>> = sweep.runs.iter().map(rows_of).collect();
        let longest = |rows: &Vec<f64>| rows.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
        let mut layout = Self { traces: Vec::new(), steps: rows.iter().map(longest).collect(), rows };
        let (storeys, mut columns) = (layout.rows.iter().map(|rows| rows.len() - 1).sum::<usize>(), 0);
        for curves in &sweep.loops {
            let traces: Vec<_> =
                curves.iter().map(|curve| layout.trace(sweep, curve, curves.len() == 1, pieces)).collect();
            columns += traces.iter().map(|trace| trace.len() - 1).sum::<usize>();
            require_budget(2 * storeys * columns)?;
            layout.traces.push(traces);
        }
        Ok(layout)
    }

    fn trace(&self, sweep: &Sweep, curve: &Curve, is_closed: bool, pieces: usize) -> Vec<DVec2> {
        let Some(arc) = curve.arc else {
            let twisting = (0..sweep.runs.len()).filter(|run| !sweep.is_square && sweep.runs[*run].screw.is_some());
            let excess = |run: usize| {
                let target = wall::target(2.0 * sweep.runs[run].radius(std::slice::from_ref(curve)));
                self.sag(sweep, run, curve, &[curve.from, curve.to]).twist / target
            };
            let strips = twisting.map(excess).fold(1.0, f64::max).min(MAX_STRIPS).ceil();
            return (0..=strips as usize).map(|strip| curve.point(strip as f64 / strips)).collect();
        };
        let segments = grid::doubled(grid::segments(arc.radius), arc.sweep, pieces);
        let stations = if is_closed {
            grid::circle(segments, arc.sweep)
        } else {
            grid::arc(segments, curve::turn(DVec2::X, curve.from - arc.center), arc.sweep)
        };
        stations.iter().map(|station| arc.center + station.direction * arc.radius).collect()
    }

    /// Of the worst cell of a wall. Every storey of a run is a copy of the first.
    fn sag(&self, sweep: &Sweep, run: usize, curve: &Curve, trace: &[DVec2]) -> Sag {
        let sections = [0.0, 0.5, 1.0].map(|share| sweep.runs[run].at(share * self.steps[run]));
        let cell = |side: &[DVec2]| {
            let middle = side[0].midpoint(side[1]);
            let middle = curve.arc.map_or(middle, |arc| arc.center + (middle - arc.center).normalize() * arc.radius);
            Sag::of(|column, row| sections[row].point([side[0], middle, side[1]][column]))
        };
        trace.windows(2).map(cell).fold(Sag::default(), Sag::max)
    }

    fn deviation(&self, sweep: &Sweep, run: usize, curve: &Curve, trace: &[DVec2], surface: Surface) -> f64 {
        let sense = curve.arc.map_or(1.0, |arc| arc.sweep.signum());
        match (surface, curve.arc) {
            (Surface::Plane { .. }, _) => 0.0,
            (Surface::Cylinder { .. }, Some(arc)) => {
                let spans = trace.windows(2).map(|side| curve::turn(side[0] - arc.center, side[1] - arc.center).abs());
                grid::sag(arc.radius, spans.fold(0.0, f64::max)) * sense
            }
            _ => self.sag(sweep, run, curve, trace).total() * sense,
        }
    }
}

/// The mesh with at least `pieces` to each arc, if that is fine enough.
fn build(sweep: &Sweep, pieces: usize) -> Result<Option<FacedMesh>> {
    let layout = Layout::new(sweep, pieces)?;
    let corners =
        |traces: &Vec<Vec<DVec2>>| traces.iter().flat_map(|trace| &trace[..trace.len() - 1]).copied().collect();
    let polygons: Vec<Vec<DVec2>> = layout.traces.iter().map(corners).collect();
    let Ok(cap) = triangulate::region(&polygons) else { return Ok(None) };
    let counts: Vec<Vec<usize>> =
        layout.traces.iter().map(|traces| traces.iter().map(|trace| trace.len() - 1).collect()).collect();
    let (edges, count) = (wall::columns(&counts), sweep.runs.len());

    let mut builder = Builder::default();
    let row = |builder: &mut Builder, section: section::Section| -> Vec<u32> {
        polygons.iter().flatten().map(|at| builder.point(section.point(*at))).collect()
    };
    let first = row(&mut builder, sweep.runs[0].start);
    let mut last = first.clone();
    for (index, (run, shares)) in sweep.runs.iter().zip(&layout.rows).enumerate() {
        let mut rows = vec![last];
        rows.extend(shares[1..shares.len() - 1].iter().map(|share| row(&mut builder, run.at(*share))));
        last = if sweep.closed && index + 1 == count { first.clone() } else { row(&mut builder, run.end) };
        rows.push(last.clone());
        for ((curve, trace), (columns, _)) in
            sweep.loops.iter().flatten().zip(layout.traces.iter().flatten()).zip(&edges)
        {
            wall::add(&mut builder, &rows, columns);
            let surface = surface(run, curve, sweep.is_square);
            builder.end_face(surface, layout.deviation(sweep, index, curve, trace, surface));
        }
    }
    if !sweep.closed {
        for (points, section, sense) in [(first, sweep.runs[0].start, -1.0), (last, sweep.runs[count - 1].end, 1.0)] {
            builder.cap(&points, &cap, sense < 0.0);
            builder
                .end_face(Surface::Plane { origin: section.origin, normal: section.normal().normalize() * sense }, 0.0);
        }
    }
    let walls = count * edges.len();
    let followed = if sweep.closed { walls } else { walls - edges.len() };
    let neighbours = (0..followed).map(|wall| [wall, (wall + edges.len()) % walls]);
    Ok(is_near(builder.volume(), sweep.volume(), MAX_VOLUME_ERROR).then(|| wall::joined(builder.finish(), neighbours)))
}

fn surface(run: &Run, curve: &Curve, is_square: bool) -> Surface {
    let (from, ahead) = (run.start.point(curve.from), run.travel(curve.from).normalize());
    match (run.screw, curve.arc) {
        (None, None) => {
            Surface::Plane { origin: from, normal: (run.start.point(curve.to) - from).cross(ahead).normalize() }
        }
        _ if !is_square => Surface::Other,
        (None, Some(arc)) => Surface::Cylinder { origin: run.start.point(arc.center), axis: ahead, radius: arc.radius },
        (Some(screw), arc) => {
            let out = screw.spoke(from).normalize();
            let meridian = |at: DVec2| {
                let offset = run.start.point(at) - screw.center;
                DVec2::new(offset.dot(out), offset.dot(screw.axis))
            };
            // A meridian is seen from behind, so it runs the other way.
            let arc = arc.map(|arc| Arc { center: meridian(arc.center), ..arc });
            lathe::surface(screw.center, screw.axis, &Curve { from: meridian(curve.to), to: meridian(curve.from), arc })
        }
    }
}
