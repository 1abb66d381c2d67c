//! From the model's frame to the picture's.

use std::f64::consts::{FRAC_PI_4, SQRT_2};

use glam::{DAffine3, DMat3, DVec2, DVec3};
use semloop_contracts::Bounds;

use super::{lens::Lens, overlay};

/// Which way a view looks. Neither vector need have length 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub toward_eye: DVec3,
    /// Where this is along the view, Z is up instead, or else Y.
    pub up: DVec3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Perspective {
    pub eye: DVec3,
    /// The vertical field of view, in degrees.
    pub fov: f64,
}

impl Camera {
    /// To the eye's frame: X to the right, Y up and Z toward the eye.
    pub fn rotation(&self) -> DMat3 {
        let direction = |vector: DVec3| (vector / vector.abs().max_element()).try_normalize();
        let toward_eye = direction(self.toward_eye).unwrap_or(DVec3::new(1.0, -1.0, 1.0).normalize());
        let right = ([self.up, DVec3::Z].into_iter().filter_map(direction))
            .map(|up| up.cross(toward_eye))
            .find(|right| right.length() > 1e-6)
            .unwrap_or(DVec3::Y.cross(toward_eye))
            .normalize();
        DMat3::from_cols(right, toward_eye.cross(right), toward_eye).transpose()
    }
}

pub(super) struct Viewport {
    /// As [`Camera::rotation`].
    pub rotation: DMat3,
    /// X to the right, Y down, and Z toward the eye. Without a lens it gives pixels, with Z from 0 at the farthest
    /// point. With one it gives millimetres from the eye.
    pub to_view: DAffine3,
    pub lens: Option<Lens>,
    /// Without a lens: the Z of the nearest point.
    pub depth: f64,
    /// Without a lens: pixels for each millimetre.
    pub scale: f64,
}

impl Viewport {
    pub fn through(Perspective { eye, fov }: Perspective, rotation: DMat3, size: DVec2) -> Self {
        let to_view = DAffine3::from_scale(DVec3::new(1.0, -1.0, 1.0))
            * DAffine3::from_mat3(rotation)
            * DAffine3::from_translation(-eye);
        Self { rotation, to_view, lens: Some(Lens::new(fov, size)), depth: 0.0, scale: 1.0 }
    }

    /// Centres the items, as large as leaves the overlay clear. `bounds_in` gives their box in a turned frame.
    pub fn fitted(
        rotation: DMat3,
        size: DVec2,
        largest_scale: f64,
        bounds_in: impl Fn(DMat3) -> Option<Bounds>,
    ) -> Option<Self> {
        let seen = bounds_in(rotation)?;
        // A rod seen end-on has next to no outline, and must not be magnified without limit.
        let outline = seen.size().truncate().max(DVec2::splat(1e-9 + 1e-6 * seen.size().z));
        let scales_within = |margin: f64| (size - 2.0 * margin * size.min_element()) / outline;
        // The triad is clear of items that stop short of it across, down, or along the diagonal toward it.
        let diagonal = DMat3::from_rotation_z(-FRAC_PI_4);
        let reach = (diagonal * seen.center()).x - bounds_in(diagonal * rotation)?.min.x;
        let triad_radius = overlay::TRIAD_CORNER * size.min_element() / 2.0;
        let room = (size / 2.0 - triad_radius).element_sum() / SQRT_2 - triad_radius;
        let clear_of_triad = scales_within(overlay::TRIAD_CORNER).max_element().max(room / reach);
        let scale = scales_within(overlay::MARGIN).min_element().min(clear_of_triad).min(largest_scale);
        let to_view = DAffine3::from_translation((size / 2.0).extend(0.0))
            * DAffine3::from_scale(DVec3::new(scale, -scale, scale))
            * DAffine3::from_translation(-seen.center().with_z(seen.min.z))
            * DAffine3::from_mat3(rotation);
        Some(Self { rotation, to_view, lens: None, depth: seen.size().z * scale, scale })
    }
}
