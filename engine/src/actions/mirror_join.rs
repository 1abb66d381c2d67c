use schemars::JsonSchema;
use semloop_contracts::{BooleanOp, HostOp, OpKind, Result};
use semloop_geometry::{clip, transform};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    datum::PlaneParams,
    maker::{example_plate, use_up},
    split::measures,
};
use crate::{
    request::Target,
    transaction::{RELATIVE, Scope},
};

/// Joins a solid with its mirror image.
#[derive(Deserialize, JsonSchema)]
pub struct MirrorJoin {
    target: Target,
    /// As for `extrude`. It must touch or cross the solid.
    plane: PlaneParams,
}

impl Action for MirrorJoin {
    const EFFECT: Effect = Effect::RESHAPES;
    const NEEDS: &'static [OpKind] = &[OpKind::Copy, OpKind::Combine, OpKind::Delete];

    fn example() -> Value {
        let params = json!({"target": "plate", "plane": {"target": "plate", "face": {"at_max": "x"}}});
        json!([example_plate(), {"action": "mirror_join", "params": params, "expect": {"bounds_max": [80, 20, 10]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let half = scope.solid(&self.target)?;
        let plane = self.plane.resolve_in(half.parent, scope)?;
        let (mesh, error) = scope.placed_mesh(&half)?;
        let sides = move |mesh: &_| [1.0, -1.0].map(|side| clip::volume_above(mesh, plane.origin, plane.normal * side));
        let [above, below] = sides(&mesh);

        let (id, image) = (half.id, scope.new_id()?);
        let mut join = use_up(image, id, BooleanOp::Union);
        join.check = Some(Box::new(move |scope| {
            let whole = scope.entity(&id.into())?;
            let (mesh, slack) = scope.placed_mesh(&whole)?;
            let [upper, lower] = sides(&mesh);
            let drift = error + slack + scope.descriptor().tolerance;
            let tolerance = RELATIVE * upper + drift * measures(&whole)?.area;
            scope.checks().near("volume_of_each_side", upper, lower, tolerance, 3);
            scope.checks().within("volume_of_one_side", [above.max(below), above + below], upper, tolerance, 3);
            Ok(())
        }));
        let placement = transform::reflection(plane.origin, plane.normal) * half.placement;
        Ok(Plan::from(HostOp::Copy { source: id, id: image, placement }).followed_by(|_| Ok(join)))
    }
}
