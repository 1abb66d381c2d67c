use std::fmt;

use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Bounds, ErrorKind, Fingerprint, Result};

/// Triangles over shared points, wound anticlockwise as seen from outside.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mesh {
    #[schemars(with = "Vec<[f64; 3]>")]
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    pub fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.triangles[triangle].map(|point| self.points[point as usize])
    }

    pub fn bounds(&self) -> Option<Bounds> {
        Bounds::of(self.points.iter().copied())
    }

    /// A hash of where the triangles lie, whatever the order of points and triangles.
    pub fn layout(&self) -> Fingerprint {
        // Adding zero turns -0.0 into 0.0.
        let bits: Vec<[u64; 3]> = self.points.iter().map(|point| (*point + 0.0).to_array().map(f64::to_bits)).collect();
        let mut places = bits.clone();
        places.sort_unstable();
        places.dedup();
        let rank: Vec<u32> = bits.iter().map(|point| places.partition_point(|place| place < point) as u32).collect();
        let mut triangles: Vec<[u32; 3]> = (self.triangles.iter())
            .map(|triangle| triangle.map(|point| rank[point as usize]))
            .map(|[a, b, c]| [a, b, c].min([b, c, a]).min([c, a, b]))
            .collect();
        triangles.sort_unstable();
        let mut bytes = (places.len() as u64).to_le_bytes().to_vec();
        bytes.extend(places.as_flattened().iter().flat_map(|number| number.to_le_bytes()));
        bytes.extend(triangles.as_flattened().iter().flat_map(|number| number.to_le_bytes()));
        Fingerprint::of_bytes("layout", &bytes)
    }
}

/// The ideal surface that a face lies on. Axes and normals have length 1.
///
/// Documents store the position of a variant, so new ones go at the end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Surface {
    Other,
    /// `normal` points out of the material.
    Plane {
        #[schemars(with = "[f64; 3]")]
        origin: DVec3,
        #[schemars(with = "[f64; 3]")]
        normal: DVec3,
    },
    Cylinder {
        #[schemars(with = "[f64; 3]")]
        origin: DVec3,
        #[schemars(with = "[f64; 3]")]
        axis: DVec3,
        radius: f64,
    },
    /// It widens from `apex` along `axis`.
    Cone {
        #[schemars(with = "[f64; 3]")]
        apex: DVec3,
        #[schemars(with = "[f64; 3]")]
        axis: DVec3,
        half_angle: f64,
    },
    Sphere {
        #[schemars(with = "[f64; 3]")]
        center: DVec3,
        radius: f64,
    },
    Torus {
        #[schemars(with = "[f64; 3]")]
        center: DVec3,
        #[schemars(with = "[f64; 3]")]
        axis: DVec3,
        radius: f64,
        tube_radius: f64,
    },
}

impl Surface {
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Other => "other",
            Self::Plane { .. } => "plane",
            Self::Cylinder { .. } => "cylinder",
            Self::Cone { .. } => "cone",
            Self::Sphere { .. } => "sphere",
            Self::Torus { .. } => "torus",
        }
    }
}

/// A connected patch of one surface.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Face {
    /// Kept through later edits of the same entity. The pieces of a face that was cut apart share it.
    pub id: u32,
    pub surface: Surface,
    /// As [`crate::Faceting::deviation`]; zero where the triangles are the surface.
    pub deviation: f64,
}

/// A mesh whose triangles know their faces.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FacedMesh {
    pub mesh: Mesh,
    pub faces: Vec<Face>,
    /// For each triangle, an index into `faces`.
    pub face_of: Vec<u32>,
}

/// Geometry in its own frame, as a document stores it.
///
/// Every shape has triangles, so that pictures, mesh files and rules need no host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub surface: FacedMesh,
    /// How far rounding in an imported file may have moved the points; zero for modelled shapes.
    pub noise: f64,
    /// The host's own form, where the triangles only approximate it.
    pub native: Option<Vec<u8>>,
}

impl Shape {
    pub fn mesh(&self) -> &Mesh {
        &self.surface.mesh
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a shape holds only numbers and lists")
    }

    /// Decodes stored bytes, which must be the ones that `key` names.
    pub fn from_bytes(key: ShapeKey, bytes: &[u8]) -> Result<Self> {
        (ShapeKey::of(bytes) == key)
            .then(|| postcard::from_bytes(bytes).ok())
            .flatten()
            .filter(Self::fits_together)
            .ok_or_else(|| ErrorKind::ModelOpenFailed.because(format!("the stored shape {key} is damaged")))
    }

    fn fits_together(&self) -> bool {
        let FacedMesh { mesh, faces, face_of } = &self.surface;
        mesh.triangles.len() == face_of.len()
            && mesh.points.iter().all(|point| point.is_finite())
            && mesh.triangles.as_flattened().iter().all(|point| (*point as usize) < mesh.points.len())
            && face_of.iter().all(|face| (*face as usize) < faces.len())
    }
}

/// The content hash of [`Shape::to_bytes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ShapeKey(pub Fingerprint);

impl ShapeKey {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Fingerprint::of_bytes("shape", bytes))
    }
}

impl fmt::Display for ShapeKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.12}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layout_ignores_order_but_not_winding_or_position() {
        let mesh = |points: [DVec3; 4], triangles: [[u32; 3]; 2]| {
            Mesh { points: points.to_vec(), triangles: triangles.to_vec() }.layout()
        };
        let (o, x, y, z) = (DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z);
        let layout = mesh([o, x, y, z], [[0, 1, 2], [0, 3, 1]]);
        assert_eq!(layout, mesh([z, y, x, -o], [[0, 2, 3], [2, 1, 3]]));
        assert_ne!(layout, mesh([o, x, y, z], [[0, 2, 1], [0, 3, 1]]));
        assert_ne!(layout, mesh([o, x, y, z * 1.000_001], [[0, 1, 2], [0, 3, 1]]));
    }
}
