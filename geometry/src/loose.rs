//! Faces and edges that belong to no solid. They are joined where their points are exactly equal.

mod contact;
mod merge;
mod network;
mod outline;
mod push;
mod sweep;

use glam::DVec3;
use semloop_contracts::EntityId;

pub use self::{
    merge::flat_faces,
    network::Network,
    outline::{check_face, off_flat, outline, plane_axes, reversed, sides},
    sweep::{Sweep, chain},
};

/// Points this close are one vertex.
pub const SNAP: f64 = 1e-4;
/// How far a face's corner may be from its plane, since typed figures are rounded.
pub const FLAT: f64 = 1e-3;

/// Equal for points that are joined.
pub type Key = [u64; 3];

pub fn key(point: DVec3) -> Key {
    // Adding zero turns -0.0 into 0.0.
    (point + 0.0).to_array().map(f64::to_bits)
}

/// Equal for edges between the same points, either way round.
pub fn side_key([from, to]: [DVec3; 2]) -> [Key; 2] {
    let (from, to) = (key(from), key(to));
    [from.min(to), from.max(to)]
}

/// The face or edge that stands in the way of an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It would be crossed, overlapped or split.
    Crossed(EntityId),
    /// It would shrink to nothing, or turn inside out.
    Collapsed(EntityId),
}
