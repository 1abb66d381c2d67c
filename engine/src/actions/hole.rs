mod screw;
mod survey;

use std::collections::HashMap;

use glam::{DAffine3, DVec2, DVec3};
use schemars::JsonSchema;
use semloop_contracts::{BooleanOp, ErrorKind, HostOp, OpKind, Plane, Result, Solid, limits::MAX_HOLES};
use semloop_geometry::{
    bore::{self, Depth, Drill, Span},
    profile, transform,
};
use serde::Deserialize;
use serde_json::{Value, json};

use self::{
    screw::{Fit, Screw},
    survey::{Seen, Survey},
};
use super::{Action, Effect, Plan, maker::example_plate, pattern::Pattern, profile::default_x_axis};
use crate::{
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
    /// Give this, `thread` or `clearance`.
    diameter: Option<Length>,
    /// An ISO metric thread, such as "M5" or "M8x1". Drills its tap size, or `diameter`. The thread is not modelled.
    thread: Option<String>,
    /// The screw that must pass, such as "M5" (ISO 273).
    clearance: Option<String>,
    /// For `clearance`. Default medium.
    fit: Option<Fit>,
    /// The way the drill travels. Default [0, 0, -1], down.
    direction: Option<Direction>,
    /// From the entry point, flat-bottomed; or "next", until it is clear of one wall. Default: through everything.
    depth: Option<DepthParam>,
    /// With `thread` or `clearance`, true fits an ISO 4762 cap screw.
    counterbore: Option<Head<Counterbore>>,
    /// `degrees` is the included angle, by default 90. With `thread` or `clearance`, true fits an ISO 10642 screw.
    countersink: Option<Head<Countersink>>,
    /// Repeats all of `at`.
    pattern: Option<Pattern>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Head<T> {
    Standard(bool),
    Sized(T),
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
        let (diameter, screw) = self.size(**scope)?;
        let radius = diameter / 2.0;
        let depth = match self.depth {
            None | Some(DepthParam::Word(DepthWord::Through)) => Depth::Through,
            Some(DepthParam::Word(DepthWord::Next)) => Depth::Next,
            Some(DepthParam::Length(length)) => Depth::Blind(scope.size("depth", length)?),
        };
        let mouth = self.mouth(radius, depth, screw, **scope)?;
        let entries = self.at.resolve(direction, **scope)?;
        let target = scope.solid(&self.target)?;
        let instances = Pattern::instances(self.pattern, entries.len(), target.parent, scope)?;
        let total = entries.len() * instances.len();
        let (mesh, tolerance) = scope.placed_mesh(&target)?;
        let mouth_radius = mouth.map_or(radius, |mouth| mouth.radius);

        let (mut drilled, mut tools, mut seen) = (Vec::new(), Vec::new(), Seen::default());
        for Batch { direction, entries, numbers } in &batches(&entries, direction, &instances) {
            let drill =
                Drill { direction: *direction, radius, mouth_radius, depth, tolerance: tolerance.min(radius / 4.0) };
            let survey = Survey { drill, mouth, entries, numbers, total, target: &target, scale: **scope };
            let holes = survey.run(&mesh, &mut seen)?;
            for (entry, span) in &holes {
                tools.push(cutter(*entry, *span, &drill, mouth)?);
            }
            drilled.push((drill, holes));
        }
        if let Some(screw) = screw.filter(|_| self.thread.is_some()) {
            let (first, size) = (scope.show_point(entries[0]), scope.show(diameter));
            let holes = if total == 1 { "the hole".to_owned() } else { format!("all {total} holes, from the one") };
            scope.note(format!(
                "Tap {screw} in {holes} at {first} in {target}. The model has the drilled size, {size}."
            ));
        }
        let mut plan = Plan::from(HostOp::Combine { target: target.id, operation: BooleanOp::Difference, tools });
        plan.check = Some(Box::new(move |scope| {
            let (mesh, tolerance) = scope.placed_mesh(&*scope.entity(&target.id.into())?)?;
            let tolerance = tolerance.min(radius / 4.0);
            let blocked = drilled
                .iter()
                .map(|(drill, holes)| bore::obstructed(&mesh, &Drill { tolerance, ..*drill }, holes).len());
            scope.checks().equal("holes_clear", total, total - blocked.sum::<usize>());
            Ok(())
        }));
        Ok(plan)
    }
}

/// Holes that are drilled the same way, and so can be surveyed together.
struct Batch {
    direction: DVec3,
    entries: Vec<DVec3>,
    /// Each one's place among all of the step's holes, from 1.
    numbers: Vec<usize>,
}

fn batches(entries: &[DVec3], direction: DVec3, instances: &[DAffine3]) -> Vec<Batch> {
    let (mut batches, mut places, mut numbers) = (Vec::new(), HashMap::new(), 1..);
    for instance in instances {
        let direction = instance.transform_vector3(direction);
        let place = *places.entry((direction * 1e12).round().as_i64vec3()).or_insert(batches.len());
        if place == batches.len() {
            batches.push(Batch { direction, entries: Vec::new(), numbers: Vec::new() });
        }
        batches[place].entries.extend(entries.iter().map(|entry| instance.transform_point3(*entry)));
        batches[place].numbers.extend(numbers.by_ref().take(entries.len()));
    }
    batches
}

impl Hole {
    /// The diameter to drill, and the screw that it is for.
    fn size(&self, scale: Scale) -> Result<(f64, Option<Screw>)> {
        let invalid = |message: &str| Err(ErrorKind::InvalidArgument.because(message));
        let given = self.diameter.map(|diameter| scale.size("diameter", diameter)).transpose()?;
        match (given, &self.thread, &self.clearance, self.fit) {
            (_, _, None, Some(_)) => invalid("`fit` goes with `clearance`"),
            (Some(diameter), None, None, _) => Ok((diameter, None)),
            (None, None, Some(name), fit) => {
                let screw = Screw::named("clearance", name)?;
                Ok((screw.clearance(fit.unwrap_or(Fit::Medium)), Some(screw)))
            }
            (_, Some(name), None, _) => {
                let screw = Screw::named("thread", name)?;
                let (diameter, range) = (given.unwrap_or(screw.tap_drill()), screw.tappable());
                if !range.contains(&diameter) {
                    let [least, most, given] = [*range.start(), *range.end(), diameter].map(|it| scale.show(it));
                    return invalid(&format!(
                        "`diameter` must be from {least} to {most} to be tapped {screw}, not {given}"
                    ));
                }
                Ok((diameter, Some(screw)))
            }
            _ => invalid("give one of `diameter`, `thread` and `clearance`"),
        }
    }

    fn mouth(&self, radius: f64, depth: Depth, screw: Option<Screw>, scale: Scale) -> Result<Option<Mouth>> {
        let invalid = |message: String| Err(ErrorKind::InvalidArgument.because(message));
        let screw = |key: &str| {
            let message = format!("`{key}` can be true only with `thread` or `clearance`");
            screw.ok_or_else(|| ErrorKind::InvalidArgument.because(message))
        };
        let counterbore = self.counterbore.as_ref().filter(|it| !matches!(it, Head::Standard(false)));
        let countersink = self.countersink.as_ref().filter(|it| !matches!(it, Head::Standard(false)));
        let mouth = match (counterbore, countersink) {
            (None, None) => return Ok(None),
            (Some(_), Some(_)) => return invalid("give `counterbore` or `countersink`, not both".to_owned()),
            (Some(bore), None) => {
                let [diameter, depth] = match bore {
                    Head::Standard(_) => screw("counterbore")?.counterbore(),
                    Head::Sized(bore) => [
                        scale.size("counterbore.diameter", bore.diameter)?,
                        scale.size("counterbore.depth", bore.depth)?,
                    ],
                };
                Mouth { name: "counterbore", radius: diameter / 2.0, wide_to: depth, depth }
            }
            (None, Some(sink)) => {
                let (diameter, degrees) = match sink {
                    Head::Standard(_) => (screw("countersink")?.countersink()?, None),
                    Head::Sized(sink) => (scale.size("countersink.diameter", sink.diameter)?, sink.degrees),
                };
                let degrees = scale.degrees("countersink.degrees", degrees.unwrap_or(90.0.into()), 1.0..=179.0)?;
                let depth = (diameter / 2.0 - radius) / (degrees / 2.0).to_radians().tan();
                Mouth { name: "countersink", radius: diameter / 2.0, wide_to: 0.0, depth }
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
                Ok((0..count).map(|index| center + transform::rotation(-direction, angle(index)) * spoke).collect())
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
