use glam::{DAffine3, DVec3};
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Feature, OpKind, Result};
use semloop_geometry::{probe, select};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    maker::example_plate,
    reshaping::{Workpiece, check_inside_old_bounds},
};
use crate::{
    request::{Length, Target},
    selector::FaceSelector,
    transaction::Scope,
};

/// Hollows a solid, and keeps its outside as it is.
#[derive(Deserialize, JsonSchema)]
pub struct Shell {
    target: Target,
    /// Of the walls, inwards.
    thickness: Length,
    /// The faces to remove, such as {"at_max": "z"}. Without any, the hollow is a closed void.
    open_faces: Option<FaceSelector>,
}

impl Action for Shell {
    const EFFECT: Effect = Effect::RESHAPES;
    const NEEDS: &'static [OpKind] = &[OpKind::Shell];

    fn example() -> Value {
        let params = json!({"target": "plate", "thickness": 2, "open_faces": {"at_max": "z"}});
        json!([example_plate(), {"action": "shell", "params": params, "expect": {"volume": 3392}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (thickness, piece) = (scope.size("thickness", self.thickness)?, Workpiece::of(&self.target, scope)?);
        let open = self
            .open_faces
            .map(|faces| faces.choose(&piece.topology, **scope, **scope))
            .transpose()?
            .unwrap_or_default();
        let walls: Vec<usize> =
            piece.faces().iter().map(|face| face.index).filter(|face| !open.contains(face)).collect();
        if walls.is_empty() {
            return Err(ErrorKind::InvalidGeometry.because(format!("every face of {} would be open", piece.entity())));
        }
        let thickness = thickness / piece.scale;
        let feature = Feature::Shell { thickness, open_faces: piece.topology.host_faces(&open) };
        Ok(piece.plan(feature, move |before, after, scope| {
            let hollowed = before.volume() - after.volume() > 1e-9 * before.volume();
            if !scope.checks().holds("is_hollow", hollowed) {
                let message = format!("walls this thick leave no hollow in {}", before.entity());
                scope
                    .checks()
                    .explain(ErrorKind::InvalidGeometry.because(message).with_hint("Make `thickness` smaller."));
            }
            check_inside_old_bounds(before, after, scope);
            scope.checks().equal("walls_of_wrong_thickness", 0, wrong_walls(before, after, &walls, thickness));
        }))
    }
}

/// Looks in from the largest triangle of each wall: material at half its thickness, and a surface at the whole.
fn wrong_walls(before: &Workpiece, after: &Workpiece, walls: &[usize], thickness: f64) -> usize {
    let (surface, own_frame) = (&before.topology.surface, DAffine3::IDENTITY);
    let (outside, margin) =
        (select::submesh(surface, walls), 3.0 * (before.error() + after.error()) + 1e-4 * thickness);
    let is_wrong = |wall: &&usize| {
        let triangles = (0..surface.face_of.len())
            .filter(|at| surface.face_of[*at] as usize == **wall)
            .map(|at| surface.mesh.corners(at));
        let spans = triangles.map(|[a, b, c]| ((a + b + c) / 3.0, (b - a).cross(c - a)));
        let Some((point, normal)) = spans.max_by(|one, two| one.1.length().total_cmp(&two.1.length())) else {
            return false;
        };
        let inward = -select::outward_normal(surface.faces[**wall].surface, point, normal);
        let [half, whole, beyond]: [DVec3; 3] = [0.5, 1.0, 1.25].map(|share| point + inward * thickness * share);
        let (was, is) = (
            probe::inside(&surface.mesh, &own_frame, &[half, beyond]),
            probe::inside(after.shape.mesh(), &own_frame, &[half]),
        );
        // Where another wall is nearer, that one decides.
        let is_clear = was[1] && probe::distance(&outside, &own_frame, beyond) > 1.25 * thickness - margin;
        (was[0] && !is[0] && thickness > 2.0 * margin)
            || (is_clear && probe::distance(after.shape.mesh(), &own_frame, whole) > margin)
    };
    walls.iter().step_by(walls.len().div_ceil(32)).filter(is_wrong).count()
}
