//! Colours, and how brightly a surface is lit.

use glam::{DVec3, U8Vec3, Vec3};

use super::canvas::Colour;

pub(super) const BACKGROUND: Colour = [250, 250, 251];
pub(super) const INK: Colour = [30, 36, 46];
/// A line without faces, such as a sketch's, must not pass for an edge of the solid that it lies on.
pub(super) const WIRE_INK: Colour = [126, 92, 214];
pub(super) const RULE: Colour = [214, 217, 223];

/// Surfaces that carry a meaning, and those beside them that do not. The red leans to orange and the green to blue,
/// for the sake of people who confuse the two.
pub(super) const GREY: Colour = [222, 225, 230];
pub(super) const ADDED: Colour = [52, 205, 150];
pub(super) const ADDED_INK: Colour = [10, 150, 100];
pub(super) const REMOVED: Colour = [255, 84, 56];
pub(super) const REMOVED_INK: Colour = [190, 44, 24];
pub(super) const TOUCHED: Colour = [250, 208, 96];
pub(super) const ACCENT: Colour = [64, 148, 255];
pub(super) const ACCENT_INK: Colour = [0, 92, 240];

/// Surfaces in full light: steel, sand, sage, clay, lilac, teal, rose and stone.
pub(super) const TINTS: [Colour; 8] = [
    [188, 209, 232],
    [240, 212, 156],
    [182, 218, 174],
    [240, 178, 156],
    [208, 192, 234],
    [156, 216, 212],
    [236, 188, 208],
    [212, 210, 202],
];

/// What an unlit surface keeps of each channel. Cool shadows look cleaner than grey ones.
const SHADOW: DVec3 = DVec3::new(0.24, 0.27, 0.33);

/// From above and to the left of the eye, so that the three faces of an isometric box all differ. Of length 1.
const TOWARD_LAMP: DVec3 = DVec3::new(-0.36, 0.48, 0.8);

/// The light kept by the back of an open mesh.
pub(super) const BACK_FACE: f64 = 0.75;

/// From 0 to 1, for a normal in the eye's frame. The light wraps round, so that faces turned from it still differ.
pub(super) fn brightness(normal: DVec3) -> f64 {
    let facing = normal.dot(TOWARD_LAMP);
    0.48 + 0.44 * facing + 0.08 * facing.powi(3)
}

/// The light lost from the nearest point to the farthest.
///
/// Seen along an axis, a pocket has no walls, and only this tells its floor from the face round it.
pub(super) fn depth_fade(toward_eye: DVec3) -> f64 {
    if toward_eye.abs().max_element() > 0.999 { 0.4 } else { 0.1 }
}

/// The share of each channel that a surface shows, at each of 256 levels of brightness.
pub(super) struct Ramp([Vec3; 256]);

impl Ramp {
    pub fn new() -> Self {
        Self(std::array::from_fn(|level| SHADOW.lerp(DVec3::splat(1.06), level as f64 / 255.0).as_vec3()))
    }

    #[inline]
    pub fn shade(&self, colour: Colour, level: u8) -> Vec3 {
        (U8Vec3::from(colour).as_vec3() * self.0[usize::from(level)]).min(Vec3::splat(255.0))
    }
}
