//! Changes to a solid's own edges and faces. All of it is in the frame of the solid's shape.

use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Plane;

/// An edge that the engine picked. A host takes every edge of its own that runs along these points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PickedEdge {
    /// Points of the shape's mesh, in order. On a closed edge the last is the first again.
    #[schemars(with = "Vec<[f64; 3]>")]
    pub points: Vec<DVec3>,
    /// The faces to its left and right at its start, seen from outside, as indices into the shape's faces.
    pub faces: [u32; 2],
}

/// Faces are indices into the shape's faces. Sizes are positive unless they say otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// With `end_radius`, the radius runs evenly from each edge's first point to its last.
    Fillet { edges: Vec<PickedEdge>, radius: f64, end_radius: Option<f64> },
    /// `distance` is measured along both faces.
    Chamfer { edges: Vec<PickedEdge>, distance: f64 },
    /// Leaves walls of `thickness` inside the present surface, with sharp inner corners.
    Shell { thickness: f64, open_faces: Vec<u32> },
    /// Tilts each face about its line in `neutral`, so that it makes `angle` with that plane's normal. A positive
    /// angle leans it into the material on the normal's side.
    Draft { faces: Vec<u32>, neutral: Plane, angle: f64 },
    /// Moves faces along their normals, outward if `distance` is positive. Their neighbours stretch to follow.
    OffsetFaces { faces: Vec<u32>, distance: f64 },
    /// Removes faces, and closes the gap by extending their neighbours.
    DeleteFaces { faces: Vec<u32> },
}
