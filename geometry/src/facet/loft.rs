//! Facets for lofts.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec2, DVec3};
use semloop_contracts::{Bounds, FacedMesh, Result, Surface};

use super::{
    builder::Builder,
    grid, lathe, refined, require_budget,
    wall::{self, Sag},
};
use crate::{
    ideal::{Lathe, Loft, section::Region},
    profile::{
        self,
        curve::{Curve, PARALLEL, TOUCH},
    },
    triangulate,
};

/// Past this many storeys to a span, what sag remains is stated and not reduced.
const MAX_STOREYS: usize = 128;

pub fn facets(loft: &Loft) -> Result<FacedMesh> {
    match turned(loft) {
        Some(form) => lathe::facets(&form, &DAffine3::IDENTITY, 1.0),
        None => refined(|pieces| build(loft, pieces)),
    }
}

/// A ruled loft through circles on one axis. Faceted as that, each end has the vertices of any other circle of its size.
fn turned(loft: &Loft) -> Option<Lathe> {
    let circles: Vec<_> = loft.curves(0).collect();
    if !(loft.is_ruled() && loft.edge_count() == 1 && circles.windows(2).all(|pair| round(pair).is_some())) {
        return None;
    }
    let ring =
        |(region, curve): &(&Region, &Curve)| curve.arc.map(|arc| (arc.radius, region.section.point(arc.center)));
    let rings = circles.iter().map(ring).collect::<Option<Vec<_>>>()?;
    let (origin, mut meridian) = (rings[0].1, vec![DVec2::ZERO]);
    meridian.extend(rings.iter().map(|(radius, center)| DVec2::new(*radius, center.distance(origin))));
    meridian.push(meridian.last()?.with_x(0.0));
    Lathe::whole(origin, circles[0].0.section.normal(), &profile::polygon(&meridian).ok()?).ok()
}

/// How finely the walls are cut.
struct Layout {
    /// For each edge.
    strips: Vec<usize>,
    /// For each span.
    storeys: Vec<usize>,
    /// For each edge, in each span.
    sags: Vec<Vec<Sag>>,
}

impl Layout {
    fn new(loft: &Loft, pieces: usize) -> Result<Self> {
        let sides = [DVec3::X, DVec3::Y, DVec3::Z];
        let corner = |region: &Region, sense: f64| DVec3::from(sides.map(|side| region.reach(side * sense) * sense));
        let size = |region: &Region| Bounds { min: corner(region, -1.0), max: corner(region, 1.0) }.size().length();
        let target = wall::target(loft.regions.iter().map(size).fold(0.0, f64::max));
        let strips_of = |curve: &Curve| {
            curve.arc.map_or(1, |arc| {
                let segments = grid::doubled(grid::segments(arc.radius), arc.sweep, pieces);
                (segments as f64 * arc.sweep.abs() / TAU - 1e-6).ceil() as usize
            })
        };
        let strips =
            (0..loft.edge_count()).map(|edge| loft.curves(edge).map(|(_, curve)| strips_of(curve)).fold(1, usize::max));
        let storeys = vec![if loft.is_ruled() { 1 } else { 4 }; loft.regions.len() - 1];
        let mut layout = Self { strips: strips.collect(), storeys, sags: Vec::new() };
        loop {
            require_budget(2 * layout.strips.iter().sum::<usize>() * layout.storeys.iter().sum::<usize>())?;
            layout.sags = (0..loft.edge_count()).map(|edge| layout.sags_of(loft, edge)).collect();
            if !layout.refine(target) {
                return Ok(layout);
            }
        }
    }

    fn sags_of(&self, loft: &Loft, edge: usize) -> Vec<Sag> {
        let halves = 2 * self.strips[edge];
        let rails: Vec<_> = (0..=halves).map(|half| loft.rails(edge, half as f64 / halves as f64)).collect();
        let of_span = |(span, &storeys): (usize, &usize)| {
            let cells = (0..halves).step_by(2).flat_map(|half| (0..storeys).map(move |storey| (half, storey)));
            let sag = |(half, storey): (usize, usize)| {
                Sag::of(|column, row| {
                    rails[half + column][span].point((2 * storey + row) as f64 / (2 * storeys) as f64)
                })
            };
            cells.map(sag).fold(Sag::default(), Sag::max)
        };
        self.storeys.iter().enumerate().map(of_span).collect()
    }

    /// Halves the cells that sag too much, and says whether there were any.
    fn refine(&mut self, target: f64) -> bool {
        let (strips, storeys) = (self.strips.clone(), self.storeys.clone());
        for (edge, sags) in self.sags.iter().enumerate() {
            for (span, sag) in sags.iter().enumerate().filter(|(span, _)| storeys[*span] < MAX_STOREYS) {
                if sag.twist > target && strips[edge] <= storeys[span] {
                    self.strips[edge] = 2 * strips[edge];
                } else if sag.twist.max(sag.along) > target {
                    self.storeys[span] = 2 * storeys[span];
                }
            }
        }
        strips != self.strips || storeys != self.storeys
    }
}

/// The mesh with at least `pieces` to each arc, unless the facets of a section cross.
fn build(loft: &Loft, pieces: usize) -> Result<Option<FacedMesh>> {
    let Layout { strips, storeys, sags } = Layout::new(loft, pieces)?;
    let mut remaining = strips.iter().copied();
    let counts: Vec<Vec<usize>> =
        loft.regions[0].loops.iter().map(|curves| remaining.by_ref().take(curves.len()).collect()).collect();
    let shares = |count: usize| (0..count).map(move |strip| strip as f64 / count as f64);
    let cap = |region: &Region| {
        let polygon = |(curves, counts): (&Vec<Curve>, &Vec<usize>)| {
            curves
                .iter()
                .zip(counts)
                .flat_map(|(curve, count)| shares(*count).map(|share| curve.point(share)))
                .collect()
        };
        triangulate::region(&region.loops.iter().zip(&counts).map(polygon).collect::<Vec<Vec<DVec2>>>())
    };
    let Ok(caps) = loft.regions.iter().map(cap).collect::<Result<Vec<_>>>() else { return Ok(None) };
    let places = strips.iter().enumerate().flat_map(|(edge, count)| shares(*count).map(move |share| (edge, share)));
    let rails: Vec<_> = places.map(|(edge, share)| loft.rails(edge, share)).collect();
    let edges = wall::columns(&counts);

    let mut builder = Builder::default();
    let row = |builder: &mut Builder, span: usize, at: f64| -> Vec<u32> {
        rails.iter().map(|rails| builder.point(rails[span].point(at))).collect()
    };
    let mut spans: Vec<Vec<Vec<u32>>> = Vec::new();
    let first = row(&mut builder, 0, 0.0);
    let mut last = first.clone();
    for (span, &count) in storeys.iter().enumerate() {
        let mut rows = vec![last];
        rows.extend((1..=count).map(|storey| row(&mut builder, span, storey as f64 / count as f64)));
        last = rows[count].clone();
        spans.push(rows);
    }
    // A smooth wall is one face from end to end.
    let group = if loft.is_ruled() { 1 } else { spans.len() };
    for start in (0..spans.len()).step_by(group) {
        for (edge, (columns, _)) in edges.iter().enumerate() {
            spans[start..start + group].iter().for_each(|rows| wall::add(&mut builder, rows, columns));
            let curves: Vec<_> = loft.curves(edge).skip(start).take(group + 1).collect();
            let surface = flat(&curves).or_else(|| round(&curves)).unwrap_or(Surface::Other);
            let sag = sags[edge][start..start + group].iter().map(|sag| sag.total()).fold(0.0, f64::max);
            let sense = curves[0].1.arc.map_or(1.0, |arc| arc.sweep.signum());
            builder.end_face(surface, if matches!(surface, Surface::Plane { .. }) { 0.0 } else { sag * sense });
        }
    }
    for (points, end, sense) in [(first, 0, -1.0), (last, spans.len(), 1.0)] {
        let section = loft.regions[end].section;
        builder.cap(&points, &caps[end], sense < 0.0);
        builder.end_face(Surface::Plane { origin: section.origin, normal: section.normal() * sense }, 0.0);
    }
    let (width, walls) = (edges.len(), edges.len() * spans.len() / group);
    let beside = (0..walls).map(|wall| [wall, wall - wall % width + edges[wall % width].1]);
    Ok(Some(wall::joined(builder.finish(), beside.chain((width..walls).map(|wall| [wall - width, wall])))))
}

/// The plane of a wall through these curves, if they are lines in one.
fn flat(curves: &[(&Region, &Curve)]) -> Option<Surface> {
    let ends = |(region, curve): &(&Region, &Curve)| [curve.from, curve.to].map(|end| region.section.point(end));
    let [origin, to] = ends(&curves[0]);
    let normal = (to - origin).cross(ends(&curves[1])[0] - origin).try_normalize()?;
    let is_in_plane = curves.iter().flat_map(ends).all(|end| (end - origin).dot(normal).abs() <= TOUCH / 10.0);
    (is_in_plane && curves.iter().all(|(_, curve)| curve.arc.is_none())).then_some(Surface::Plane { origin, normal })
}

/// The cone or cylinder between two arcs, if they share an axis and their angles.
fn round(curves: &[(&Region, &Curve)]) -> Option<Surface> {
    let &[(near, one), (far, two)] = curves else { return None };
    let (lower, upper, axis) = (one.arc?, two.arc?, near.section.normal());
    let (origin, top) = (near.section.point(lower.center), far.section.point(upper.center));
    let spokes =
        [(near.section.point(one.from) - origin) / lower.radius, (far.section.point(two.from) - top) / upper.radius];
    let misfits = [
        axis.distance(far.section.normal()),
        (top - origin).normalize().distance(axis),
        spokes[0].distance(spokes[1]),
        (lower.sweep - upper.sweep).abs(),
    ];
    let slant = Curve { from: DVec2::X * lower.radius, to: DVec2::new(upper.radius, origin.distance(top)), arc: None };
    misfits.iter().all(|misfit| *misfit <= PARALLEL).then(|| lathe::surface(origin, axis, &slant))
}
