//! Perspective: from the eye's frame to pixels, and cutting away what is out of sight.

use glam::{DVec2, DVec3, DVec4, Vec4Swizzles};
use semloop_contracts::{Bounds, limits::MIN_SIZE_MM};

/// What is nearer than this to the eye is cut away.
const NEAR: f64 = MIN_SIZE_MM;

/// In pixels: how far past the picture's border things are cut, so that strokes end outside it.
const OVERSHOOT: f64 = 8.0;

#[derive(Clone, Copy)]
pub(super) struct Lens {
    /// In pixels.
    pub focal_length: f64,
    center: DVec2,
    /// A point is in sight if it has a positive product with each, taking 1 as its W.
    planes: [DVec4; 5],
}

impl Lens {
    pub fn new(fov: f64, size: DVec2) -> Self {
        let center = size / 2.0;
        let focal_length = center.y / (fov.clamp(1e-6, 179.999).to_radians() / 2.0).tan();
        let slope = (center + OVERSHOOT) / focal_length;
        let planes = [
            DVec4::new(0.0, 0.0, -1.0, -NEAR),
            DVec4::new(1.0, 0.0, -slope.x, 0.0),
            DVec4::new(-1.0, 0.0, -slope.x, 0.0),
            DVec4::new(0.0, 1.0, -slope.y, 0.0),
            DVec4::new(0.0, -1.0, -slope.y, 0.0),
        ];
        Self { focal_length, center, planes }
    }

    /// Z becomes one over the distance, which keeps planes flat.
    pub fn project(&self, point: DVec3) -> DVec3 {
        let nearness = -point.z.recip();
        (self.center + point.truncate() * self.focal_length * nearness).extend(nearness)
    }

    /// Pixels for each millimetre at the nearest side of a box. Nothing if the box is out of sight.
    pub fn magnification(&self, bounds: Bounds) -> Option<f64> {
        let reaches =
            |plane: &DVec4| (plane.xyz() * bounds.min).max(plane.xyz() * bounds.max).element_sum() >= -plane.w;
        self.planes.iter().all(reaches).then(|| self.focal_length / (-bounds.max.z).max(NEAR))
    }

    pub fn sees(&self, point: DVec3) -> bool {
        self.planes.iter().all(|plane| plane.dot(point.extend(1.0)) >= 0.0)
    }

    /// The part of a line that is in sight.
    pub fn clip_line(&self, ends: [DVec3; 2]) -> Option<[DVec3; 2]> {
        self.planes.iter().try_fold(ends, |[from, to], plane| {
            let [one, two] = [from, to].map(|end| plane.dot(end.extend(1.0)));
            let crossing = || from.lerp(to, one / (one - two));
            match (one >= 0.0, two >= 0.0) {
                (true, true) => Some([from, to]),
                (true, false) => Some([from, crossing()]),
                (false, true) => Some([crossing(), to]),
                (false, false) => None,
            }
        })
    }

    /// The part of a flat polygon that is in sight. Each corner's W is carried along.
    pub fn clip_polygon(&self, corners: Vec<DVec4>) -> Vec<DVec4> {
        self.planes.iter().fold(corners, |polygon, plane| {
            let height = |corner: DVec4| plane.dot(corner.with_w(1.0));
            let mut kept = Vec::new();
            for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
                kept.extend((height(from) >= 0.0).then_some(from));
                if (height(from) >= 0.0) != (height(to) >= 0.0) {
                    // From the inner end, so that both triangles at an edge find the same point.
                    let (inner, outer) = if height(from) >= 0.0 { (from, to) } else { (to, from) };
                    kept.push(inner.lerp(outer, height(inner) / (height(inner) - height(outer))));
                }
            }
            kept
        })
    }
}
