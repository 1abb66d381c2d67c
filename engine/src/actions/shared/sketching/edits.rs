//! Changes to a solved sketch as requests give them.

use schemars::JsonSchema;
use semloop_contracts::Result;
use semloop_geometry::sketch::Sketch;
use serde::Deserialize;

use super::own_name;
use crate::request::{Length, Point2, Scale};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Fillet { name: String, of: [String; 2], radius: Length },
    Offset { name: String, of: Vec<String>, distance: Length },
    Mirror { name: String, of: Vec<String>, about: String },
    Trim { curve: String, near: Point2, by: Option<Vec<String>> },
    Extend { end: String, to: Option<Vec<String>> },
}

impl Edit {
    pub fn apply(self, sketch: &mut Sketch, scale: Scale) -> Result<()> {
        match self {
            Self::Fillet { name, of: [one, two], radius } => {
                sketch.fillet(&own_name(name)?, [&one, &two], scale.size("radius", radius)?)
            }
            Self::Offset { name, of, distance } => {
                let distance = scale.signed_size("distance", distance)?;
                sketch.offset(&own_name(name)?, &of, distance)
            }
            Self::Mirror { name, of, about } => sketch.mirror(&own_name(name)?, &of, &about),
            Self::Trim { curve, near, by } => sketch.trim(&curve, scale.point2("near", near)?, by.as_deref()),
            Self::Extend { end, to } => sketch.extend(&end, to.as_deref()),
        }
    }
}
