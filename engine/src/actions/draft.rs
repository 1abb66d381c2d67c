use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Feature, OpKind, Plane, Result, Surface};
use semloop_geometry::select::FaceSummary;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    datum::PlaneParams,
    maker::example_plate,
    reshaping::{Workpiece, check_surfaces},
};
use crate::{
    request::{Degrees, Target},
    selector::FaceSelector,
    transaction::Scope,
};

/// Tilts faces, so that a part leaves its mould.
#[derive(Deserialize, JsonSchema)]
pub struct Draft {
    target: Target,
    /// Flat faces, and cylinders along the plane's normal. Faces that are tangent to them go too.
    faces: FaceSelector,
    /// From the plane's normal. Positive leans the faces into the material on the normal's side.
    degrees: Degrees,
    /// Where the faces stay put. Default: the XY plane.
    neutral_plane: Option<PlaneParams>,
}

impl Action for Draft {
    const EFFECT: Effect = Effect::RESHAPES;
    const NEEDS: &'static [OpKind] = &[OpKind::Draft];

    fn example() -> Value {
        let params = json!({"target": "plate", "faces": {"normal": [1, 0, 0]}, "degrees": 45});
        json!([example_plate(), {"action": "draft", "params": params, "expect": {"volume_delta": -1000}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let degrees = scope.degrees("degrees", self.degrees, -60.0..=60.0)?;
        if degrees.abs() < 0.01 {
            return Err(ErrorKind::InvalidArgument.because("`degrees` must be at least 0.01, either way"));
        }

        let piece = Workpiece::of(&self.target, scope)?;
        let frame = piece.entity().parent;
        let neutral = self.neutral_plane.map_or(Ok(Plane::XY), |plane| plane.resolve_in(frame, scope))?;
        let into_shape = piece.entity().placement.inverse();
        let [normal, x_axis] =
            [neutral.normal, neutral.x_axis].map(|axis| into_shape.transform_vector3(axis).normalize());
        let (neutral, angle) =
            (Plane { origin: into_shape.transform_point3(neutral.origin), normal, x_axis }, degrees.to_radians());
        let faces = piece.tangent_faces(&self.faces, scope)?;
        let why = "cannot be drafted: it must be a plane that crosses the neutral plane, or a cylinder square to it";
        let goal = |face: FaceSummary| match tilted(&face, &neutral, angle) {
            None => Err(piece.refuse_face(face.index, why, scope)),
            surface => Ok((face.index, surface)),
        };
        let goals = piece
            .faces()
            .into_iter()
            .filter(|face| faces.contains(&face.index))
            .map(goal)
            .collect::<Result<Vec<_>>>()?;
        let feature = Feature::Draft { faces: piece.topology.host_faces(&faces), neutral, angle };
        Ok(piece.plan(feature, move |before, after, scope| check_surfaces(before, after, &goals, scope)))
    }
}

fn tilted(face: &FaceSummary, neutral: &Plane, angle: f64) -> Option<Surface> {
    let pull = neutral.normal;
    match face.surface {
        Surface::Plane { origin, normal } if normal.cross(pull).length() > 1e-3 => {
            let level = normal.reject_from_normalized(pull).normalize();
            let hinge = neutral.origin + level * normal.dot(origin - neutral.origin) / normal.dot(level);
            Some(Surface::Plane { origin: hinge, normal: level * angle.cos() + pull * angle.sin() })
        }
        Surface::Cylinder { origin, axis, radius } if axis.cross(pull).length() < 1e-6 => {
            // A boss narrows along the pull, and a bore widens.
            let narrowing = pull * angle.signum() * if face.convex? { 1.0 } else { -1.0 };
            let center = origin + pull * pull.dot(neutral.origin - origin);
            Some(Surface::Cone {
                apex: center + narrowing * radius / angle.abs().tan(),
                axis: -narrowing,
                half_angle: angle.abs(),
            })
        }
        _ => None,
    }
}
