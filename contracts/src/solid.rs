use std::sync::Arc;

use glam::{DVec2, DVec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Mesh;

/// A right-handed frame for 2D coordinates. `normal` and `x_axis` have length 1 and are square to each other.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plane {
    #[schemars(with = "[f64; 3]")]
    pub origin: DVec3,
    #[schemars(with = "[f64; 3]")]
    pub normal: DVec3,
    #[schemars(with = "[f64; 3]")]
    pub x_axis: DVec3,
}

impl Plane {
    pub const XY: Self = Self { origin: DVec3::ZERO, normal: DVec3::Z, x_axis: DVec3::X };

    pub fn y_axis(&self) -> DVec3 {
        self.normal.cross(self.x_axis)
    }

    pub fn point(&self, at: DVec2) -> DVec3 {
        self.origin + self.x_axis * at.x + self.y_axis() * at.y
    }
}

/// A piece of a loop. It runs from `from` to where the next edge starts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Edge {
    Line {
        #[schemars(with = "[f64; 2]")]
        from: DVec2,
    },
    /// `sweep` is positive anticlockwise. A whole circle is a loop of one arc.
    Arc {
        #[schemars(with = "[f64; 2]")]
        from: DVec2,
        #[schemars(with = "[f64; 2]")]
        center: DVec2,
        sweep: f64,
    },
}

/// A closed curve that does not touch itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Loop(pub Vec<Edge>);

/// A flat region, with its material to the left of every edge: the outline runs anticlockwise, the holes clockwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    pub plane: Plane,
    pub outline: Loop,
    pub holes: Vec<Loop>,
}

/// A piece of a path, from wherever the one before it ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Leg {
    Line {
        #[schemars(with = "[f64; 3]")]
        to: DVec3,
    },
    /// Right-handed about `axis`, by an `angle` in (0, 2π].
    Arc {
        #[schemars(with = "[f64; 3]")]
        center: DVec3,
        #[schemars(with = "[f64; 3]")]
        axis: DVec3,
        angle: f64,
    },
}

/// The motion of a swept profile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Path {
    /// A line shifts the profile, and an arc turns it about the arc's axis. An arc is tangent to its neighbours.
    /// At a corner between lines the profile turns by the least rotation, and both runs end on the plane that halves it.
    Chain {
        #[schemars(with = "[f64; 3]")]
        start: DVec3,
        legs: Vec<Leg>,
        closed: bool,
    },
    /// A right-handed turn by a positive `angle`, with a shift of `rise` along `axis`: negative on a left-handed helix.
    Helix {
        #[schemars(with = "[f64; 3]")]
        axis_origin: DVec3,
        #[schemars(with = "[f64; 3]")]
        axis: DVec3,
        angle: f64,
        rise: f64,
    },
}

/// A shape for a host to make. Sizes are positive and axes have length 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Solid {
    /// `origin` is the lowest corner.
    Box {
        #[schemars(with = "[f64; 3]")]
        origin: DVec3,
        #[schemars(with = "[f64; 3]")]
        size: DVec3,
    },
    /// `origin` is the centre of the base.
    Cylinder {
        #[schemars(with = "[f64; 3]")]
        origin: DVec3,
        #[schemars(with = "[f64; 3]")]
        axis: DVec3,
        radius: f64,
        height: f64,
    },
    /// The radii differ, and one of them may be zero.
    Cone {
        #[schemars(with = "[f64; 3]")]
        origin: DVec3,
        #[schemars(with = "[f64; 3]")]
        axis: DVec3,
        radius: f64,
        top_radius: f64,
        height: f64,
    },
    Sphere {
        #[schemars(with = "[f64; 3]")]
        center: DVec3,
        radius: f64,
    },
    /// `tube_radius` is less than `radius`.
    Torus {
        #[schemars(with = "[f64; 3]")]
        center: DVec3,
        #[schemars(with = "[f64; 3]")]
        axis: DVec3,
        radius: f64,
        tube_radius: f64,
    },
    /// `distance` is signed, along the normal. A positive `taper` leans every wall into the material, with sharp corners.
    Extrusion { profile: Profile, distance: f64, taper: f64 },
    /// The axis lies in the profile's plane and may touch the region, but not cross it. `angle` is in (0, 2π].
    Revolution {
        profile: Profile,
        #[schemars(with = "[f64; 3]")]
        axis_origin: DVec3,
        #[schemars(with = "[f64; 3]")]
        axis: DVec3,
        angle: f64,
    },
    /// The profile starts where it is. The solid does not touch itself.
    Sweep { profile: Profile, path: Path },
    /// Each section's normal points towards the next. All have the same numbers of loops and edges, and points that lie
    /// the same share of the way along the same edge are joined: by straight lines or, given `knots`, by the natural
    /// cubic spline that passes each section at its knot.
    Loft { sections: Vec<Profile>, knots: Option<Vec<f64>> },
    /// Triangles, welded and oriented as far as they can be. They need not be closed. `noise` as in [`crate::Shape`].
    Mesh { mesh: Arc<Mesh>, noise: f64 },
}
