use glam::DAffine3;
use schemars::JsonSchema;
use semloop_contracts::{HostOp, OpKind, Result};
use semloop_geometry::{loose, mesh};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    loose_edit::{self, Draft},
    maker::example_plate,
};
use crate::{model::Tally, request::Target, transaction::Scope};

/// Replaces a solid with a group of faces and edges. Each facet of a curved surface becomes a face.
#[derive(Deserialize, JsonSchema)]
pub struct ToFaces {
    target: Target,
}

impl Action for ToFaces {
    const EFFECT: Effect = Effect::CONSUMES;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose, OpKind::Nest, OpKind::Delete];

    fn example() -> Value {
        json!([example_plate(), {"action": "to_faces", "params": {"target": "plate"}, "expect": {"volume": 8000}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let solid = scope.solid(&self.target)?;
        let shape = scope.shape(&solid)?;
        let tolerance = (1e-6 + 2.0 * shape.noise).min(loose::FLAT / 2.0);
        let faces = loose::flat_faces(shape.mesh(), tolerance);
        scope.has_room_for(faces.len())?;
        let mut draft = Draft::placed_group(solid.parent, solid.placement, solid.properties.clone(), scope)?;
        faces.into_iter().for_each(|loops| _ = draft.network.add_face(loops));
        let figures = mesh::figures(shape.mesh(), &DAffine3::IDENTITY);
        let (volume, area) = figures.map_or((0.0, 0.0), |figures| (figures.volume.unwrap_or(0.0), figures.area));
        let mut plan = draft.lower(Vec::new(), scope, move |members, scope| {
            let tally = Tally::of(members);
            loose_edit::check_size("area", [area, tally.area], tolerance * tally.length, 2, scope);
            loose_edit::check_size("volume", [volume, loose_edit::volume(members)], tolerance * area, 3, scope);
        })?;
        plan.operations.push(HostOp::Delete { id: solid.id });
        Ok(plan)
    }
}
