use std::collections::{BTreeMap, HashMap};

use glam::{DVec2, DVec3, I64Vec3};
use schemars::JsonSchema;
use semloop_contracts::{BooleanOp, Error, ErrorKind, HostOp, Mesh, OpKind, Plane, Result, Solid, limits::MAX_HOLES};
use semloop_geometry::{
    bore::{self, Depth, Drill, Site, Span},
    profile,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate, placing, profile::default_x_axis};
use crate::{
    model::Entity,
    request::{Degrees, Direction, Length, Point, Scale, Target},
    transaction::Scope,
};

/// Drills holes, plain, counterbored or countersunk. Each must cut, and opens fully on a sloped face.
#[derive(Deserialize, JsonSchema)]
pub struct Hole {
    target: Target,
    /// Where the drill enters: points on the surface, or above it. A bolt circle starts on the +X side (+Y when
    /// drilling along X). A grid has counts[0] × counts[1] points, `steps` apart.
    at: Entries,
    diameter: Length,
    /// The way the drill travels. Default [0, 0, -1], down.
    direction: Option<Direction>,
    /// From the entry point, flat-bottomed; or "next", through one wall. Default: through everything.
    depth: Option<DepthParam>,
    counterbore: Option<Counterbore>,
    /// `degrees` is the included angle, by default 90.
    countersink: Option<Countersink>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Entries {
    Points(#[schemars(length(min = 1))] Vec<Point>),
    Circle { bolt_circle: BoltCircle },
    Grid { grid: Grid },
}

#[derive(Deserialize, JsonSchema)]
struct BoltCircle {
    center: Point,
    diameter: Length,
    #[schemars(range(min = 1))]
    count: u32,
    start_degrees: Option<Degrees>,
}

#[derive(Deserialize, JsonSchema)]
struct Grid {
    origin: Point,
    steps: [Point; 2],
    #[schemars(inner(range(min = 1)))]
    counts: [u32; 2],
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum DepthParam {
    Length(Length),
    Word(DepthWord),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum DepthWord {
    Next,
    Through,
}

#[derive(Deserialize, JsonSchema)]
struct Counterbore {
    diameter: Length,
    depth: Length,
}

#[derive(Deserialize, JsonSchema)]
struct Countersink {
    diameter: Length,
    degrees: Option<Degrees>,
}

/// The wider part at the entry. It keeps its radius down to `wide_to`, and has the bore's from `depth` on.
#[derive(Clone, Copy)]
struct Mouth {
    name: &'static str,
    radius: f64,
    wide_to: f64,
    depth: f64,
}

impl Action for Hole {
    const EFFECT: Effect = Effect::RESHAPES;
    const NEEDS: &'static [OpKind] = &[OpKind::Combine, OpKind::Cylinder];

    fn example() -> Value {
        let params = json!({
            "target": "plate", "at": [[10, 10, 10], [30, 10, 10]], "diameter": 4, "counterbore": {"diameter": 8, "depth": 3},
        });
        json!([example_plate(), {"action": "hole", "params": params, "expect": {"volume_delta": -477.522}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let direction = scope.direction("direction", self.direction.unwrap_or(Direction::DOWN))?;
        let radius = scope.size("diameter", self.diameter)? / 2.0;
        let depth = match self.depth {
            None | Some(DepthParam::Word(DepthWord::Through)) => Depth::Through,
            Some(DepthParam::Word(DepthWord::Next)) => Depth::Next,
            Some(DepthParam::Length(length)) => Depth::Blind(scope.size("depth", length)?),
        };
        let mouth = self.mouth(radius, depth, **scope)?;
        let entries = self.at.resolve(direction, **scope)?;
        let target = scope.solid(&self.target)?;
        let (mesh, tolerance) = scope.placed_mesh(&target)?;
        let mouth_radius = mouth.map_or(radius, |mouth| mouth.radius);
        let drill = Drill { direction, radius, mouth_radius, depth, tolerance: tolerance.min(radius / 4.0) };
        let holes = Survey { drill, mouth, entries: &entries, target: &target, scale: **scope }.run(&mesh)?;

        let tools = holes.iter().map(|(entry, span)| cutter(*entry, *span, &drill, mouth)).collect::<Result<_>>()?;
        let mut plan = Plan::from(HostOp::Combine { target: target.id, operation: BooleanOp::Difference, tools });
        plan.check = Some(Box::new(move |scope| {
            let drilled = scope.entity(&target.id.into())?;
            let (mesh, tolerance) = scope.placed_mesh(&drilled)?;
            let blocked = bore::obstructed(&mesh, &Drill { tolerance: tolerance.min(radius / 4.0), ..drill }, &holes);
            scope.checks().equal("holes_clear", holes.len(), holes.len() - blocked.len());
            Ok(())
        }));
        Ok(plan)
    }
}

impl Hole {
    fn mouth(&self, radius: f64, depth: Depth, scale: Scale) -> Result<Option<Mouth>> {
        let invalid = |message: String| Err(ErrorKind::InvalidArgument.because(message));
        let mouth = match (&self.counterbore, &self.countersink) {
            (None, None) => return Ok(None),
            (Some(_), Some(_)) => return invalid("give `counterbore` or `countersink`, not both".to_owned()),
            (Some(bore), None) => {
                let depth = scale.size("counterbore.depth", bore.depth)?;
                let radius = scale.size("counterbore.diameter", bore.diameter)? / 2.0;
                Mouth { name: "counterbore", radius, wide_to: depth, depth }
            }
            (None, Some(sink)) => {
                let degrees = scale.degrees("countersink.degrees", sink.degrees.unwrap_or(90.0.into()), 1.0..=179.0)?;
                let wide = scale.size("countersink.diameter", sink.diameter)? / 2.0;
                let depth = (wide - radius) / (degrees / 2.0).to_radians().tan();
                Mouth { name: "countersink", radius: wide, wide_to: 0.0, depth }
            }
        };
        if mouth.radius <= radius {
            return invalid(format!("`{}.diameter` must be more than `diameter`", mouth.name));
        }
        if matches!(depth, Depth::Blind(depth) if depth <= mouth.depth) {
            return invalid(format!("`depth` must be more than the {}'s {}", mouth.name, scale.show(mouth.depth)));
        }
        Ok(Some(mouth))
    }
}

impl Entries {
    fn resolve(self, direction: DVec3, scale: Scale) -> Result<Vec<DVec3>> {
        let count = match &self {
            Self::Points(points) => points.len() as u64,
            Self::Circle { bolt_circle } => bolt_circle.count.into(),
            Self::Grid { grid } => u64::from(grid.counts[0]) * u64::from(grid.counts[1]),
        };
        if count > MAX_HOLES as u64 {
            let message = format!("the step has {count} holes; the limit is {MAX_HOLES}");
            return Err(ErrorKind::ComplexityBudgetExceeded.because(message));
        }
        match self {
            Self::Points(points) => points.into_iter().map(|point| scale.point("at", point)).collect(),
            Self::Circle { bolt_circle: BoltCircle { center, diameter, count, start_degrees } } => {
                let center = scale.point("bolt_circle.center", center)?;
                let spoke = default_x_axis(direction) * scale.size("bolt_circle.diameter", diameter)? / 2.0;
                let start = scale.degrees("start_degrees", start_degrees.unwrap_or(0.0.into()), Degrees::ANY)?;
                let angle = |index| start + 360.0 * f64::from(index) / f64::from(count);
                Ok((0..count).map(|index| center + placing::rotation(-direction, angle(index)) * spoke).collect())
            }
            Self::Grid { grid: Grid { origin, steps: [across, along], counts: [columns, rows] } } => {
                let origin = scale.point("grid.origin", origin)?;
                let (across, along) = (scale.point("grid.steps", across)?, scale.point("grid.steps", along)?);
                let row =
                    |row| (0..columns).map(move |column| origin + across * f64::from(column) + along * f64::from(row));
                Ok((0..rows).flat_map(row).collect())
            }
        }
    }
}

/// Finds where each hole starts and ends, and refuses one that would not be the hole that was asked for.
struct Survey<'a> {
    drill: Drill,
    mouth: Option<Mouth>,
    entries: &'a [DVec3],
    target: &'a Entity,
    scale: Scale,
}

impl Survey<'_> {
    fn run(&self, mesh: &Mesh) -> Result<Vec<(DVec3, Span)>> {
        let (mut holes, mut seen) = (Vec::new(), HashMap::new());
        let mut sites = bore::survey(mesh, &self.drill, self.entries);
        let rebored = self.mouth.map(|mouth| self.mouths_on_open_bores(mesh, mouth, &sites)).unwrap_or_default();
        rebored.iter().for_each(|(at, site)| sites[*at] = *site);
        for (at, site) in sites.into_iter().enumerate() {
            let span = match site {
                Site::Cuts(span) if self.is_new(self.entries[at], span, &mut seen) => span,
                Site::Cuts(_) => return Err(self.refusal(ErrorKind::NoEffect, at, "repeats an earlier one")),
                Site::Misses => return Err(self.refusal(ErrorKind::NoEffect, at, "cuts nothing")),
                Site::Buried => return Err(self.refusal(ErrorKind::InvalidGeometry, at, "starts inside the material")),
            };
            if let Some(Mouth { name, .. }) = self.mouth.filter(|mouth| span.mouth_contact >= mouth.depth) {
                return Err(self.refusal(
                    ErrorKind::NoEffect,
                    at,
                    &format!("starts so high that its {name} cuts nothing"),
                ));
            }
            holes.push((self.entries[at], span));
        }
        if let Some(mouth) = self.mouth {
            let floors: Vec<DVec3> =
                self.entries.iter().map(|entry| entry + self.drill.direction * mouth.depth).collect();
            let below = Drill { radius: mouth.radius, depth: Depth::Through, ..self.drill };
            let sites = bore::survey(mesh, &below, &floors);
            let is_lost = |at: &usize| {
                sites[*at] == Site::Misses || (holes[*at].1.end <= mouth.depth && !rebored.contains_key(at))
            };
            if let Some(at) = (0..holes.len()).find(is_lost) {
                let what = format!("has a {} that goes right through the wall", mouth.name);
                return Err(self.refusal(ErrorKind::InvalidGeometry, at, &what));
            }
        }
        Ok(holes)
    }

    /// Whether this hole neither lies in an earlier one nor holds one. `seen` has the stretches cut on each axis.
    fn is_new(&self, entry: DVec3, span: Span, seen: &mut HashMap<I64Vec3, Vec<[f64; 2]>>) -> bool {
        const SAME_MM: f64 = 1e-6;
        let along = entry.dot(self.drill.direction);
        // A mouth cuts where no other hole does, unless that has the same entry.
        let stretch = if self.mouth.is_some() { [along; 2] } else { [along + span.mouth_contact, along + span.end] };
        let holds =
            |outer: &[f64; 2], inner: &[f64; 2]| outer[0] <= inner[0] + SAME_MM && inner[1] <= outer[1] + SAME_MM;
        let axis = ((entry - self.drill.direction * along) / SAME_MM).round().as_i64vec3();
        let earlier = seen.entry(axis).or_default();
        let is_new = !earlier.iter().any(|other| holds(other, &stretch) || holds(&stretch, other));
        earlier.push(stretch);
        is_new
    }

    /// The sites where the bore is there already and only the mouth is new.
    ///
    /// The mouth must cut all round, or a hole that misses the part would pass by clipping its edge.
    fn mouths_on_open_bores(&self, mesh: &Mesh, mouth: Mouth, sites: &[Site]) -> BTreeMap<usize, Site> {
        const PROBES: usize = 8;
        let open: Vec<usize> = (0..sites.len()).filter(|at| sites[*at] == Site::Misses).collect();
        if open.is_empty() {
            return BTreeMap::new();
        }
        let Drill { direction, radius, tolerance, .. } = self.drill;
        let (width, spoke) = (mouth.radius - radius, default_x_axis(direction) * radius.midpoint(mouth.radius));
        let spokes = (0..PROBES).map(|at| placing::rotation(direction, 360.0 * at as f64 / PROBES as f64) * spoke);
        let entries: Vec<DVec3> = open.iter().map(|at| self.entries[*at]).collect();
        let ring: Vec<DVec3> =
            entries.iter().flat_map(|entry| spokes.clone().map(move |spoke| entry + spoke)).collect();
        // Thin and short enough to stay inside the mouth, so that it finds nothing in one that is cut already.
        let depth = Depth::Blind(mouth.wide_to + (mouth.depth - mouth.wide_to) / 4.0);
        let probe = Drill { direction, radius: width / 8.0, mouth_radius: width / 8.0, depth, tolerance };
        let probed = bore::survey(mesh, &probe, &ring);
        let whole = bore::survey(
            mesh,
            &Drill { radius: mouth.radius, depth: Depth::Blind(mouth.depth), ..self.drill },
            &entries,
        );
        let found = open.into_iter().zip(whole).zip(probed.chunks(PROBES));
        found.filter(|(_, ring)| !ring.contains(&Site::Misses)).map(|(site, _)| site).collect()
    }

    fn refusal(&self, kind: ErrorKind, at: usize, what: &str) -> Error {
        let (entry, count) = (self.scale.show_point(self.entries[at]), self.entries.len());
        let bounds = self.target.measures().map(|measures| measures.bounds);
        let [min, max] = bounds.map_or_else(Default::default, |bounds| [bounds.min, bounds.max]);
        kind.because(format!("hole {} of {count}, at {entry}, {what}", at + 1)).with_hint(format!(
            "`at` is where the drill enters the surface, travelling along {}. {} spans {} to {}.",
            crate::wording::point(self.drill.direction.to_array()),
            self.target,
            self.scale.show_point(min),
            self.scale.show_point(max),
        ))
    }
}

fn cutter(entry: DVec3, Span { start, end, .. }: Span, drill: &Drill, mouth: Option<Mouth>) -> Result<Solid> {
    let (axis, radius) = (drill.direction, drill.radius);
    let Some(mouth) = mouth else {
        return Ok(Solid::Cylinder { origin: entry + axis * start, axis, radius, height: end - start });
    };
    let x_axis = default_x_axis(axis);
    let mut section = vec![
        (0.0, start),
        (mouth.radius, start),
        (mouth.radius, mouth.wide_to),
        (radius, mouth.depth),
        (radius, end),
        (0.0, end),
    ];
    section.dedup();
    let outline = profile::polygon(&section.into_iter().map(DVec2::from).collect::<Vec<_>>())?;
    let profile = profile::assemble(Plane { origin: entry, normal: x_axis.cross(axis), x_axis }, outline, Vec::new())?;
    Ok(Solid::Revolution { profile, axis_origin: entry, axis, angle: std::f64::consts::TAU })
}
