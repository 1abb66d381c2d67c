use schemars::JsonSchema;
use semloop_contracts::{Feature, OpKind, Result, Surface, limits::MIN_SIZE_MM};
use semloop_geometry::select::FaceSummary;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    maker::example_plate,
    reshaping::{Workpiece, check_surfaces},
};
use crate::{
    request::{Length, Target},
    selector::FaceSelector,
    transaction::Scope,
};

/// Moves faces along their normals. Their neighbours stretch to follow.
#[derive(Deserialize, JsonSchema)]
pub struct OffsetFaces {
    target: Target,
    /// Faces that are tangent to these go too.
    faces: FaceSelector,
    /// Positive adds material, so it narrows a bore; negative removes it.
    distance: Length,
}

impl Action for OffsetFaces {
    const EFFECT: Effect = Effect::RESHAPES;
    const NEEDS: &'static [OpKind] = &[OpKind::OffsetFaces];

    fn example() -> Value {
        let params = json!({"target": "plate", "faces": {"at_max": "z"}, "distance": 2});
        json!([example_plate(), {"action": "offset_faces", "params": params, "expect": {"bounds_max": [40, 20, 12]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let distance = scope.signed_size("distance", self.distance)?;
        let piece = Workpiece::of(&self.target, scope)?;
        let (faces, distance) = (piece.tangent_faces(&self.faces, scope)?, distance / piece.scale);
        let goal = |face: FaceSummary| match moved(&face, distance) {
            None => Err(piece.refuse_face(face.index, "would shrink to nothing", scope)),
            surface => Ok((face.index, surface)),
        };
        let goals = piece
            .faces()
            .into_iter()
            .filter(|face| faces.contains(&face.index))
            .map(goal)
            .collect::<Result<Vec<_>>>()?;
        let feature = Feature::OffsetFaces { faces: piece.topology.host_faces(&faces), distance };
        Ok(piece.plan(feature, move |before, after, scope| {
            scope.checks().holds("volume_follows_distance", (after.volume() - before.volume()) * distance > 0.0);
            check_surfaces(before, after, &goals, scope);
        }))
    }
}

fn moved(face: &FaceSummary, distance: f64) -> Option<Surface> {
    let growth = if face.convex == Some(false) { -distance } else { distance };
    let grown = |radius: f64| Some(radius + growth).filter(|radius| *radius >= MIN_SIZE_MM);
    Some(match face.surface {
        Surface::Other => Surface::Other,
        Surface::Plane { origin, normal } => Surface::Plane { origin: origin + normal * distance, normal },
        Surface::Cylinder { origin, axis, radius } => Surface::Cylinder { origin, axis, radius: grown(radius)? },
        Surface::Cone { apex, axis, half_angle } => {
            Surface::Cone { apex: apex - axis * growth / half_angle.sin(), axis, half_angle }
        }
        Surface::Sphere { center, radius } => Surface::Sphere { center, radius: grown(radius)? },
        Surface::Torus { center, axis, radius, tube_radius } => {
            Surface::Torus { center, axis, radius, tube_radius: grown(tube_radius)? }
        }
    })
}
