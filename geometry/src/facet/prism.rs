//! Facets for boxes and extrusions.

use std::f64::consts::TAU;

use glam::{DAffine3, DMat2, DVec2, DVec3};
use semloop_contracts::{FacedMesh, Result, Surface};

use super::{
    MAX_VOLUME_ERROR,
    builder::{Builder, Row},
    grid, is_near, refined, require_budget,
};
use crate::{
    ideal::Prism,
    profile::curve::{self, Arc, Curve},
    triangulate,
};

pub fn facets(prism: &Prism, frame: &DAffine3, scale: f64) -> Result<FacedMesh> {
    let prism = placed(prism, frame, scale);
    let (volume, top) = (prism.volume()?, prism.section(prism.height)?);
    refined(|pieces| {
        let builder = build(&prism, &top, pieces)?;
        Ok(builder.filter(|builder| is_near(builder.volume(), volume, MAX_VOLUME_ERROR)).map(Builder::finish))
    })
}

/// The prism in its final place, with right-handed axes that are those of the grid.
fn placed(prism: &Prism, frame: &DAffine3, scale: f64) -> Prism {
    let direction = frame.transform_vector3(prism.direction).normalize();
    let (x_axis, y_axis) = grid::basis(direction);
    let flat = |vector: DVec3| {
        let vector = frame.transform_vector3(vector);
        DVec2::new(vector.dot(x_axis), vector.dot(y_axis))
    };
    let loops = curve::mapped(&prism.loops, DVec2::ZERO, DMat2::from_cols(flat(prism.x_axis), flat(prism.y_axis)));
    let origin = frame.transform_point3(prism.origin);
    Prism { origin, x_axis, y_axis, direction, height: prism.height * scale, slope: prism.slope, loops }
}

fn segments(arc: Arc, pieces: usize) -> usize {
    grid::doubled(grid::segments(arc.radius), arc.sweep, pieces)
}

/// The mesh with at least `pieces` to each arc, unless its facets cross.
fn build(prism: &Prism, top: &[Vec<Curve>], pieces: usize) -> Result<Option<Builder>> {
    let walls = || prism.loops.iter().flatten().zip(top.iter().flatten());
    let storeys = walls().map(|(base, top)| storeys(base, top, pieces)).fold(1, usize::max);
    let most = |curve: &Curve| curve.arc.map_or(1, |arc| grid::most_pieces(segments(arc, pieces), arc.sweep));
    require_budget(walls().map(|(base, top)| (most(base) + most(top)) * (storeys + 1)).sum())?;

    let mut builder = Builder::default();
    let layers = (0..=storeys)
        .map(|storey| Layer::new(&mut builder, prism, prism.height * (storey as f64 / storeys as f64), pieces))
        .collect::<Result<Vec<_>>>()?;
    let (floor, roof) = (&layers[0], &layers[storeys]);
    let Ok(mut triangles) = triangulate::region(&floor.loops) else { return Ok(None) };
    builder.cap(&floor.points, &triangles, true);
    builder.end_face(Surface::Plane { origin: prism.origin, normal: -prism.direction }, 0.0);
    if prism.is_tapered() {
        let Ok(roof_triangles) = triangulate::region(&roof.loops) else { return Ok(None) };
        triangles = roof_triangles;
    }
    builder.cap(&roof.points, &triangles, false);
    builder.end_face(Surface::Plane { origin: prism.point(DVec2::ZERO, prism.height), normal: prism.direction }, 0.0);

    for (wall, (base, top)) in walls().enumerate() {
        let spans = layers.windows(2).map(|pair| builder.band(&pair[0].rows[wall], &pair[1].rows[wall]));
        let span = spans.fold(0.0, f64::max);
        let deviation = base.arc.zip(top.arc).map_or(0.0, |(base, top)| {
            grid::sag(base.radius.max(top.radius), span) * base.sweep.signum() / prism.slope.hypot(1.0)
        });
        builder.end_face(wall_surface(prism, base), deviation);
    }
    Ok(Some(builder))
}

/// The bands that a wall needs. The end of a tapered arc can wander round its centre, and is followed step by step.
fn storeys(base: &Curve, top: &Curve, pieces: usize) -> usize {
    base.arc.map_or(1, |arc| {
        let wander = |from: DVec2, to: DVec2| curve::turn(from - arc.center, to - arc.center).abs();
        let angle = wander(base.from, top.from).max(wander(base.to, top.to));
        (2.0 * angle * segments(arc, pieces) as f64 / TAU).ceil() as usize
    })
}

fn wall_surface(prism: &Prism, base: &Curve) -> Surface {
    let Some(arc) = base.arc else {
        let normal = (prism.direction * prism.slope - prism.vector(base.inward(base.from))).normalize();
        return Surface::Plane { origin: prism.point(base.from, 0.0), normal };
    };
    if !prism.is_tapered() {
        return Surface::Cylinder { origin: prism.point(arc.center, 0.0), axis: prism.direction, radius: arc.radius };
    }
    let narrowing = prism.slope * arc.sweep.signum();
    Surface::Cone {
        apex: prism.point(arc.center, arc.radius / narrowing),
        axis: prism.direction * -narrowing.signum(),
        half_angle: narrowing.abs().atan(),
    }
}

/// The vertices of one cross-section.
#[derive(Default)]
struct Layer {
    loops: Vec<Vec<DVec2>>,
    /// The mesh's points for `loops`, in order.
    points: Vec<u32>,
    /// One row for each wall.
    rows: Vec<Row>,
}

impl Layer {
    fn new(builder: &mut Builder, prism: &Prism, height: f64, pieces: usize) -> Result<Self> {
        let mut layer = Self::default();
        for (bases, curves) in prism.loops.iter().zip(prism.section(height)?) {
            let traces: Vec<_> =
                bases.iter().zip(&curves).map(|(base, curve)| trace(base, curve, curves.len() == 1, pieces)).collect();
            let flat: Vec<DVec2> =
                traces.iter().flat_map(|trace| &trace[..trace.len() - 1]).map(|stop| stop.0).collect();
            let points: Vec<u32> = flat.iter().map(|at| builder.point(prism.point(*at, height))).collect();
            let mut first = 0;
            for trace in &traces {
                let row = trace.iter().zip(first..).map(|(stop, index)| (points[index % points.len()], stop.1));
                layer.rows.push(row.collect());
                first += trace.len() - 1;
            }
            layer.loops.push(flat);
            layer.points.extend(points);
        }
        Ok(layer)
    }
}

/// The vertices of a curve from end to end, with angles that compare with those of its `base`.
fn trace(base: &Curve, curve: &Curve, is_closed: bool, pieces: usize) -> Vec<(DVec2, f64)> {
    let Some(arc) = curve.arc else { return vec![(curve.from, 0.0), (curve.to, 0.0)] };
    let vertex = |station: grid::Station| (arc.center + station.direction * arc.radius, station.progress);
    if is_closed {
        return grid::circle(segments(arc, pieces), arc.sweep).into_iter().map(vertex).collect();
    }
    let spoke = base.from - arc.center;
    let start = curve::turn(DVec2::X, spoke) + curve::turn(spoke, curve.from - arc.center);
    let mut vertices: Vec<_> = grid::arc(segments(arc, pieces), start, arc.sweep).into_iter().map(vertex).collect();
    vertices[0].0 = curve.from;
    vertices
}
