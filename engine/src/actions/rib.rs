use schemars::JsonSchema;
use semloop_contracts::{BooleanOp, ErrorKind, HostOp, OpKind, Plane, Result, Solid, limits::MIN_SIZE_MM};
use semloop_geometry::{profile, rib};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    datum::PlaneParams,
    maker::example_plate,
    split::{measures, measures_now},
};
use crate::{
    request::{Length, Point2, Target},
    transaction::{RELATIVE, Scope},
};

/// Adds a wall that fills from a line to a solid.
#[derive(Deserialize, JsonSchema)]
pub struct Rib {
    target: Target,
    /// The middle of the wall, as for `extrude`. With normal [0, -1, 0], its coordinates are (x, z).
    plane: PlaneParams,
    /// The wall's free edge, in the plane's coordinates. An end that stops short of the solid is extended to it.
    from: Point2,
    to: Point2,
    thickness: Length,
    /// Where the solid closes both sides of the line, the smaller is filled. This fills the other.
    flip: Option<bool>,
}

impl Action for Rib {
    const EFFECT: Effect = Effect::RESHAPES;
    const NEEDS: &'static [OpKind] = &[OpKind::Combine, OpKind::Extrusion];

    fn example() -> Value {
        let upright = json!({"target": "plate", "operation": "union", "dimensions": [5, 20, 40]});
        let plane = json!({"origin": [0, 10, 0], "normal": [0, -1, 0]});
        let params = json!({"target": "plate", "plane": plane, "from": [25, 10], "to": [5, 30], "thickness": 3});
        json!([
            example_plate(),
            {"action": "create_box", "params": upright},
            {"action": "rib", "params": params, "expect": {"volume_delta": 600}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (from, to) = (scope.point2("from", self.from)?, scope.point2("to", self.to)?);
        if from.distance(to) < MIN_SIZE_MM {
            return Err(ErrorKind::InvalidArgument.because("`from` and `to` must be different points"));
        }
        let thickness = scope.size("thickness", self.thickness)?;
        let target = scope.solid(&self.target)?;
        let plane = self.plane.resolve_in(target.parent, scope)?;
        let (mesh, error) = scope.placed_mesh(&target)?;

        let mut sides = [[from, to], [to, from]].map(|line| rib::left_of(&mesh, error, &plane, line, thickness));
        let [left, right] = sides.each_ref().map(|side| side.as_ref().map_or(f64::INFINITY, |wall| wall.volume[1]));
        // Sides that are all but equal must not be told apart by faceting.
        if (right < 0.99 * left) != (self.flip == Some(true)) {
            sides.reverse();
        }
        let [chosen, other] = sides;
        let wall = chosen.map_err(|_| {
            let [from, to] = [from, to].map(|end| scope.show_point(plane.point(end)));
            let hint = match other {
                Ok(_) => "It closes the other side, so leave out `flip`.",
                Err(_) => {
                    "Both ends must meet it, and it must be behind the line across the whole thickness, with no hole \
                     or overhang there. Drill holes after the rib."
                }
            };
            ErrorKind::InvalidGeometry
                .because(format!("{target} does not close a region behind the line from {from} to {to}"))
                .with_hint(hint)
        })?;

        let side = Plane { origin: plane.origin - plane.normal * (thickness / 2.0), ..plane };
        let profile = profile::assemble(side, profile::polygon(&wall.outline)?, Vec::new())?;
        let tools = vec![Solid::Extrusion { profile, distance: thickness, taper: 0.0 }];
        let mut plan = Plan::from(HostOp::Combine { target: target.id, operation: BooleanOp::Union, tools });
        plan.check = Some(Box::new(move |scope| {
            let (before, after) = (measures(&target)?, measures_now(target.id, scope)?);
            let [old, new] = [&before, &after].map(|it| it.volume.unwrap_or(0.0));
            let edges = wall.outline.iter().zip(wall.outline.iter().cycle().skip(1));
            let contact = thickness * edges.map(|(from, to)| from.distance(*to)).sum::<f64>();
            let drift = (error + scope.descriptor().tolerance) * contact;
            let tolerance = RELATIVE * new + drift + after.volume_change_accuracy(&before);
            scope.checks().within("volume_added", wall.volume, new - old, tolerance, 3);
            Ok(())
        }));
        Ok(plan)
    }
}
