//! Facets for cylinders, cones, spheres, tori and revolutions.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DMat2, DVec2, DVec3};
use semloop_contracts::{FacedMesh, Result, Surface};

use super::{
    MAX_VOLUME_ERROR,
    builder::{Builder, Row},
    grid::{self, Station},
    is_near, refined, require_budget,
};
use crate::{
    ideal::Lathe,
    profile::curve::{self, Arc, Curve, PARALLEL, TOUCH},
    triangulate,
};

/// The meridian's part of the volume error. Turning it in 72 steps takes the rest.
const MAX_MERIDIAN_ERROR: f64 = 0.0035;
/// A line that strays by fewer millimetres than this from upright or level sweeps a cylinder or a plane.
const SQUARE: f64 = 1e-8;

pub fn facets(lathe: &Lathe, frame: &DAffine3, scale: f64) -> Result<FacedMesh> {
    let turner = Turner::new(lathe, frame, scale);
    let mut meridian = refined(|pieces| Meridian::new(&turner.lathe, pieces))?;
    meridian.unfold();
    let builder = turner.build(&meridian)?;
    if is_near(builder.volume(), turner.lathe.volume(), MAX_VOLUME_ERROR) {
        return Ok(builder.finish());
    }
    // The two sides of a very thin wall must have their vertices at the same angles.
    let finest = meridian.rings().map(|ring| ring.segments).fold(0, usize::max);
    meridian.loops.iter_mut().flatten().flatten().for_each(|ring| ring.segments = finest);
    Ok(turner.build(&meridian)?.finish())
}

/// A vertex of the meridian, and the segments in a full turn of the circle that it sweeps.
#[derive(Clone, Copy)]
struct Ring {
    at: DVec2,
    segments: usize,
}

/// The faceted region that is turned.
struct Meridian {
    /// For each curve of each loop, its rings short of the one that starts the next curve.
    loops: Vec<Vec<Vec<Ring>>>,
    /// The triangles of the end faces, over all rings in order.
    cap: Vec<[u32; 3]>,
}

impl Meridian {
    /// The meridian with at least `pieces` to each arc, if that is fine enough.
    fn new(lathe: &Lathe, pieces: usize) -> Result<Option<Self>> {
        let arcs = || lathe.loops.iter().flatten().filter_map(|curve| curve.arc);
        require_budget(arcs().map(|arc| 4 * grid::most_pieces(arc_segments(arc, pieces), arc.sweep)).sum())?;
        let trace = |curves: &Vec<Curve>| curves.iter().map(|curve| rings(curve, curves.len() == 1, pieces)).collect();
        let mut meridian = Self { loops: lathe.loops.iter().map(trace).collect(), cap: Vec::new() };
        meridian.require_budget(lathe.angle)?;
        if lathe.is_whole() && arcs().next().is_none() {
            return Ok(Some(meridian));
        }
        let polygons: Vec<Vec<DVec2>> =
            meridian.loops.iter().map(|curves| curves.iter().flatten().map(|ring| ring.at).collect()).collect();
        let moment = |corners: &Vec<DVec2>| {
            let sides = corners.iter().zip(corners.iter().cycle().skip(1));
            curve::moment(&sides.map(|(&from, &to)| Curve { from, to, arc: None }).collect::<Vec<_>>())
        };
        if !is_near(lathe.angle * polygons.iter().map(moment).sum::<f64>(), lathe.volume(), MAX_MERIDIAN_ERROR) {
            return Ok(None);
        }
        let Ok(cap) = triangulate::region(&polygons) else { return Ok(None) };
        meridian.cap = cap;
        Ok(Some(meridian))
    }

    fn rings(&self) -> impl Iterator<Item = &Ring> {
        self.loops.iter().flatten().flatten()
    }

    fn require_budget(&self, angle: f64) -> Result<()> {
        require_budget(self.rings().map(|ring| 2 * grid::most_pieces(ring.segments, angle)).sum())
    }

    /// Gives the same vertices to neighbouring rings that lie so close that the band between them would fold.
    fn unfold(&mut self) {
        for curves in &mut self.loops {
            let mut rings: Vec<&mut Ring> = curves.iter_mut().flatten().collect();
            let count = rings.len();
            // Twice round each way carries a count along any run of close rings.
            for step in (0..2 * count).chain((0..2 * count).rev()) {
                let (one, two) = (step % count, (step + 1) % count);
                let (from, to, finest) = (rings[one].at, rings[two].at, rings[one].segments.max(rings[two].segments));
                if from.distance(to) < 2.0 * grid::sag(from.x.max(to.x), TAU / finest as f64) {
                    (rings[one].segments, rings[two].segments) = (finest, finest);
                }
            }
        }
    }
}

/// A doubly curved face has a ring for each of these, so it gets half as many as a cylinder of a large radius.
fn arc_segments(arc: Arc, pieces: usize) -> usize {
    let segments = (grid::segments(arc.radius) / 2).next_multiple_of(4).max(grid::MIN_SEGMENTS);
    grid::doubled(segments, arc.sweep, pieces)
}

fn rings(curve: &Curve, is_closed: bool, pieces: usize) -> Vec<Ring> {
    let start = Ring { at: curve.from, segments: grid::segments(curve.from.x) };
    let Some(arc) = curve.arc else { return vec![start] };
    // With one count inside a face, its facets are flat quadrilaterals.
    let segments = grid::segments(curve.reach(DVec2::X));
    let ring = |station: &Station| {
        let at = arc.center + station.direction * arc.radius;
        let grazes_axis = at.x <= TOUCH && station.direction == DVec2::NEG_X;
        Ring { at: at.with_x(if grazes_axis { 0.0 } else { at.x.abs() }), segments }
    };
    if is_closed {
        let stations = grid::circle(arc_segments(arc, pieces), arc.sweep);
        return stations[1..].iter().map(ring).collect();
    }
    let stations = grid::arc(arc_segments(arc, pieces), curve::turn(DVec2::X, curve.from - arc.center), arc.sweep);
    let between = stations[1..stations.len() - 1].iter().map(ring);
    std::iter::once(start).chain(between).collect()
}

/// A lathe in its final place, with the grid about its axis.
struct Turner {
    lathe: Lathe,
    basis: (DVec3, DVec3),
    /// The grid angle at which the turn begins.
    start: f64,
}

impl Turner {
    fn new(lathe: &Lathe, frame: &DAffine3, scale: f64) -> Self {
        // A mirror reverses the sense of the turn, and reversing the axis restores it.
        let handedness = frame.matrix3.determinant().signum();
        let axis = frame.transform_vector3(lathe.axis).normalize() * handedness;
        let radial = frame.transform_vector3(lathe.radial).normalize();
        let loops = curve::mapped(&lathe.loops, DVec2::ZERO, DMat2::from_diagonal(DVec2::new(1.0, handedness) * scale));
        let basis = grid::basis(axis);
        Self {
            lathe: Lathe { origin: frame.transform_point3(lathe.origin), axis, radial, angle: lathe.angle, loops },
            basis,
            start: radial.dot(basis.1).atan2(radial.dot(basis.0)),
        }
    }

    fn on_axis(&self, height: f64) -> DVec3 {
        self.lathe.origin + self.lathe.axis * height
    }

    fn spoke(&self, direction: DVec2) -> DVec3 {
        self.basis.0 * direction.x + self.basis.1 * direction.y
    }

    fn row(&self, builder: &mut Builder, ring: &Ring) -> Row {
        let center = self.on_axis(ring.at.y);
        if ring.at.x == 0.0 {
            return vec![(builder.point(center), 0.0)];
        }
        let mut vertex =
            |station: &Station| (builder.point(center + self.spoke(station.direction) * ring.at.x), station.progress);
        if !self.lathe.is_whole() {
            return grid::arc(ring.segments, self.start, self.lathe.angle).iter().map(vertex).collect();
        }
        let mut row: Row = grid::circle(ring.segments, 1.0)[..ring.segments].iter().map(&mut vertex).collect();
        row.push((row[0].0, TAU));
        row
    }

    fn build(&self, meridian: &Meridian) -> Result<Builder> {
        meridian.require_budget(self.lathe.angle)?;
        let mut builder = Builder::default();
        let mut ends = [Vec::new(), Vec::new()];
        for (curves, traces) in self.lathe.loops.iter().zip(&meridian.loops) {
            let rings: Vec<&Ring> = traces.iter().flatten().collect();
            let mut rows: Vec<Row> = vec![Row::new(); rings.len()];
            let mut first = 0;
            for (curve, trace) in curves.iter().zip(traces) {
                let indices: Vec<usize> = (first..=first + trace.len()).map(|index| index % rings.len()).collect();
                first += trace.len();
                if Lathe::is_on_axis(curve) {
                    continue;
                }
                // A disc needs no point in its middle.
                let is_disc = self.lathe.is_whole() && is_level(curve);
                for &index in &indices {
                    if rows[index].is_empty() && !(is_disc && rings[index].at.x == 0.0) {
                        rows[index] = self.row(&mut builder, rings[index]);
                    }
                }
                let bands = indices.windows(2).map(|pair| [pair[0], pair[1]].map(|index| (rings[index], &rows[index])));
                let deviations = bands.map(|band| add_band(&mut builder, curve, band));
                let deviation = deviations.max_by(|one, two| one.abs().total_cmp(&two.abs())).unwrap_or(0.0);
                builder.end_face(surface(self.lathe.origin, self.lathe.axis, curve), deviation);
            }
            ends[0].extend(rows.iter().filter_map(|row| row.first()).map(|vertex| vertex.0));
            ends[1].extend(rows.iter().filter_map(|row| row.last()).map(|vertex| vertex.0));
        }
        if !self.lathe.is_whole() {
            self.add_ends(&mut builder, &ends, &meridian.cap);
        }
        Ok(builder)
    }

    fn add_ends(&self, builder: &mut Builder, [first, last]: &[Vec<u32>; 2], cap: &[[u32; 3]]) {
        let Lathe { origin, angle, ref loops, .. } = self.lathe;
        let onward = |angle: f64| self.spoke(grid::direction(angle).perp());
        let are_one_face = (angle - PI).abs() <= PARALLEL && loops[0].iter().any(Lathe::is_on_axis);
        builder.cap(first, cap, false);
        if !are_one_face {
            builder.end_face(Surface::Plane { origin, normal: -onward(self.start) }, 0.0);
        }
        builder.cap(last, cap, true);
        builder.end_face(Surface::Plane { origin, normal: onward(self.start + angle) }, 0.0);
    }
}

/// What a curve sweeps about an axis, given with x away from the axis and y along it.
pub fn surface(origin: DVec3, axis: DVec3, curve: &Curve) -> Surface {
    let (on_axis, run) = (|height: f64| origin + axis * height, curve.to - curve.from);
    match curve.arc {
        Some(Arc { center, radius, .. }) if center.x.abs() <= TOUCH => {
            Surface::Sphere { center: on_axis(center.y), radius }
        }
        Some(Arc { center, radius, .. }) => {
            Surface::Torus { center: on_axis(center.y), axis, radius: center.x.abs(), tube_radius: radius }
        }
        None if is_level(curve) => Surface::Plane { origin: on_axis(curve.from.y), normal: axis * -run.x.signum() },
        None if run.x.abs() <= SQUARE => {
            Surface::Cylinder { origin: on_axis(curve.from.y.min(curve.to.y)), axis, radius: curve.from.x }
        }
        None => Surface::Cone {
            apex: on_axis(curve.from.y - curve.from.x * run.y / run.x),
            axis: axis * (run.x * run.y).signum(),
            half_angle: run.x.abs().atan2(run.y.abs()),
        },
    }
}

fn is_level(curve: &Curve) -> bool {
    curve.arc.is_none() && (curve.to.y - curve.from.y).abs() <= SQUARE
}

/// Adds the triangles between two rings of a curve, and gives their deviation. The middle of a disc has an empty row.
fn add_band(builder: &mut Builder, curve: &Curve, [(from, lower), (to, upper)]: [(&Ring, &Row); 2]) -> f64 {
    if lower.is_empty() || upper.is_empty() {
        let rim = lower.iter().skip(1).chain(upper.iter().skip(1).rev());
        builder.disc(rim.map(|vertex| vertex.0).collect());
        return 0.0;
    }
    let toward_axis = grid::sag(from.at.x.max(to.at.x), builder.band(lower, upper));
    match curve.arc {
        Some(arc) => {
            let across = grid::sag(arc.radius, curve::turn(from.at - arc.center, to.at - arc.center));
            (across + toward_axis) * arc.sweep.signum()
        }
        None if is_level(curve) => 0.0,
        None => toward_axis * -curve.inward(curve.from).x,
    }
}
