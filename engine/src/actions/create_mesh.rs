use std::sync::Arc;

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result, Solid, limits::MAX_TRIANGLES};
use semloop_geometry::mesh;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::Maker};
use crate::{request::Point, transaction::Scope};

/// A shape from points and flat faces. If it is not closed it becomes a mesh, which has no volume and cannot be cut.
#[derive(Deserialize, JsonSchema)]
pub struct CreateMesh {
    #[schemars(length(min = 3))]
    points: Vec<Point>,
    /// Each face lists its corners in order, as indices into `points`, from 0.
    #[schemars(length(min = 1))]
    faces: Vec<Vec<u32>>,
    #[serde(flatten)]
    maker: Maker,
}

impl Action for CreateMesh {
    const EFFECT: Effect = Effect::MAKES;
    const NEEDS: &'static [OpKind] = &[OpKind::Mesh];

    fn example() -> Value {
        let params = json!({
            "name": "pyramid",
            "points": [[0, 0, 0], [10, 0, 0], [10, 10, 0], [0, 10, 0], [5, 5, 9]],
            "faces": [[3, 2, 1, 0], [0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]],
        });
        json!([{"action": "create_mesh", "params": params, "expect": {"manifold": true, "volume": 300}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let triangles: usize = self.faces.iter().map(|face| face.len().saturating_sub(2)).sum();
        if triangles > MAX_TRIANGLES {
            let message = format!("the mesh has {triangles} triangles; the limit is {MAX_TRIANGLES}");
            return Err(ErrorKind::ComplexityBudgetExceeded.because(message));
        }
        let points = self.points.into_iter().map(|point| scope.point("points", point)).collect::<Result<_>>()?;
        let mesh = mesh::tidy(mesh::from_polygons(points, &self.faces)?);
        if !(0..mesh.triangles.len()).any(|triangle| has_area(mesh.corners(triangle))) {
            return Err(ErrorKind::InvalidGeometry.because("no face of the mesh has any area"));
        }
        self.maker.plan(scope, DVec3::ZERO, |_| Solid::Mesh { mesh: Arc::new(mesh), noise: 0.0 })
    }
}

/// Corners on one line keep an area of the size of their rounding.
fn has_area([a, b, c]: [DVec3; 3]) -> bool {
    (b - a).cross(c - a).length() > 1e-9 * a.distance(b) * a.distance(c)
}
