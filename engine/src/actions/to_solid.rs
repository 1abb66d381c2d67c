use std::sync::Arc;

use glam::DAffine3;
use schemars::JsonSchema;
use semloop_contracts::{Body, ErrorKind, HostOp, Kind, OpKind, Properties, Result, Solid, limits::MAX_NESTING};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, loose_edit, nesting};
use crate::{
    model::{Entity, Model},
    request::Target,
    transaction::{RELATIVE, Scope},
};

/// Replaces a group or instance with a solid, which can be cut and joined.
///
/// It must hold faces that enclose a volume, or one solid, or one group or instance that does.
#[derive(Deserialize, JsonSchema)]
pub struct ToSolid {
    target: Target,
}

impl Action for ToSolid {
    const EFFECT: Effect = Effect::CONSUMES;
    const NEEDS: &'static [OpKind] =
        &[OpKind::Loose, OpKind::Nest, OpKind::Mesh, OpKind::Copy, OpKind::SetProperties, OpKind::Delete];

    fn example() -> Value {
        json!([
            loose_edit::example_face(),
            {"action": "extrude_face", "params": {"target": "$floor", "distance": 10, "name": "slab"}},
            {"action": "to_solid", "params": {"target": "slab"}, "expect": {"volume": 8000}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (target, id) = (scope.entity(&self.target)?, scope.new_id()?);
        if !matches!(target.body, Body::Group | Body::Instance(_)) {
            return Err(loose_edit::wrong_kind(&target, "a group or an instance")
                .with_hint("`group_entities` puts faces in a group."));
        }
        let model = scope.model();
        let (core, placement, material) = core(&target, model);
        let properties = Properties { material, ..target.properties.clone() };
        let only_loose = |holder: &_| model.children(*holder).all(|member| member.is_loose());
        let closed =
            model.holder(&core).filter(only_loose).and_then(|it| model.contents(it).drawing.as_ref()?.closed.clone());
        let mut operations = match closed {
            Some(mesh) => vec![HostOp::Create { id, solid: Solid::Mesh { mesh, noise: 0.0 }, placement, properties }],
            None if core.kind() == Kind::Solid => {
                vec![HostOp::Copy { source: core.id, id, placement }, HostOp::SetProperties { id, properties }]
            }
            None => {
                return Err(ErrorKind::NonManifoldOperand
                    .because(format!("{target} holds neither just one solid, nor just faces that enclose a volume"))
                    .with_hint(
                        "The query `query_topology` lists what it holds. Every edge of a face needs a second face.",
                    ));
            }
        };
        operations.push(HostOp::Reparent { id, parent: target.parent, placement });
        operations.extend(nesting::delete_whole(target.id, scope));
        let volume = model.volume(&target).unwrap_or(0.0);
        let is_one_piece = model.holder(&target).is_some_and(|holder| model.contents(holder).solids == 1);
        let check = move |scope: &mut Scope| {
            let solid = scope.solid(&id.into()).map_err(|error| error.about(format!("the faces of {target}")))?;
            // Shells that overlap are united, and hold less than their sum.
            let least = if is_one_piece { volume } else { 0.0 };
            let (found, error) =
                solid.measures().map_or((0.0, 0.0), |it| (it.volume.unwrap_or(0.0), it.accuracy.volume));
            scope.checks().within("volume_kept", [least, volume], found, RELATIVE * volume + error, 3);
            Ok(())
        };
        Ok(Plan { operations, result: vec![id], check: Some(Box::new(check)), ..Plan::default() })
    }
}

/// Opens containers that have one member. Gives the last, its placement beside `target`, and the outermost material.
fn core(target: &Arc<Entity>, model: &Model) -> (Arc<Entity>, DAffine3, Option<String>) {
    let (mut core, mut placement, mut material) = (target, target.placement, target.properties.material.clone());
    for _ in 0..MAX_NESTING {
        let members: Vec<_> =
            model.holder(core).into_iter().flat_map(|holder| model.children(holder)).take(2).collect();
        let [only] = members[..] else { break };
        (core, placement) = (only, placement * only.placement);
        material = material.or_else(|| only.properties.material.clone());
    }
    (core.clone(), placement, material)
}
