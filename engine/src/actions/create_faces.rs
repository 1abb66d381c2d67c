use std::collections::HashMap;

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{Error, ErrorKind, OpKind, Result};
use semloop_geometry::loose::{self, Network, SNAP};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    loose_edit::{self, Draft},
};
use crate::{model::Tally, request::Point, transaction::Scope};

/// A group of faces and edges, from points. Unlike those of `create_mesh`, each can be edited.
#[derive(Deserialize, JsonSchema)]
pub struct CreateFaces {
    #[schemars(length(min = 3))]
    points: Vec<Point>,
    /// Each face lists its corners in order, as indices into `points`, from 0.
    #[schemars(length(min = 1))]
    faces: Vec<Vec<u32>>,
    name: Option<String>,
}

impl Action for CreateFaces {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose, OpKind::Nest];

    fn example() -> Value {
        let params = json!({
            "name": "pyramid",
            "points": [[0, 0, 0], [10, 0, 0], [10, 10, 0], [0, 10, 0], [5, 5, 9]],
            "faces": [[3, 2, 1, 0], [0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]],
        });
        json!([{"action": "create_faces", "params": params, "expect": {"manifold": true, "volume": 300}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        scope.has_room_for(self.faces.len().max(self.points.len()))?;
        let mut draft = Draft::group(scope.context(), self.name, scope)?;
        let points = vertices(self.points, &mut draft.network, scope)?;
        check_indices(&self.faces, points.len())?;
        let mut area = 0.0;
        for (index, face) in self.faces.iter().enumerate() {
            let corners: Vec<DVec3> = face.iter().map(|point| points[*point as usize]).collect();
            let face =
                loose_edit::check_outline(&corners, scope).map_err(|error| error.about(format!("face {index}")))?;
            area += face.area();
            draft.network.add_face(face.loops);
        }
        let (vertices, faces) = (points.len(), self.faces.len());
        draft.lower(Vec::new(), scope, move |members, scope| {
            let tally = Tally::of(members);
            scope.checks().equal("vertex_count", vertices, tally.vertices);
            scope.checks().equal("face_count", faces, tally.faces);
            loose_edit::check_size("area", [area, tally.area], SNAP * SNAP, 2, scope);
        })
    }
}

fn vertices(given: Vec<Point>, network: &mut Network, scope: &Scope) -> Result<Vec<DVec3>> {
    let (mut points, mut numbers) = (Vec::new(), HashMap::new());
    for (index, point) in given.into_iter().enumerate() {
        points.push(network.snap(scope.point("points", point)?));
        if let Some(earlier) = numbers.insert(loose::key(points[index]), index) {
            return Err(invalid(format!("points {earlier} and {index} are the same")));
        }
    }
    Ok(points)
}

fn check_indices(faces: &[Vec<u32>], count: usize) -> Result<()> {
    let (mut used, mut numbers) = (vec![false; count], HashMap::new());
    for (index, face) in faces.iter().enumerate() {
        let mut corners = face.clone();
        corners.sort_unstable();
        if !matches!(corners[..], [_, _, .., last] if (last as usize) < count) {
            let message = format!("face {index} needs three or more indices, each from 0 to {}", count - 1);
            return Err(ErrorKind::InvalidArgument.because(message));
        }
        if let Some(pair) = corners.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(invalid(format!("face {index} uses point {} twice", pair[0])));
        }
        corners.iter().for_each(|point| used[*point as usize] = true);
        if let Some(earlier) = numbers.insert(corners, index) {
            return Err(invalid(format!("faces {earlier} and {index} have the same points")));
        }
    }
    used.iter().position(|used| !used).map_or(Ok(()), |point| Err(invalid(format!("no face uses point {point}"))))
}

fn invalid(message: String) -> Error {
    ErrorKind::InvalidGeometry.because(message).with_hint("List each point and each face once. Both count from 0.")
}
