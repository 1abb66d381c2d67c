//! Shaded triangles in a depth buffer.

use glam::{DVec2, DVec3, UVec2};

use super::{canvas::Canvas, light, scene::Figure};

/// In samples. A later surface must be this much nearer to win, so that coincident faces do not speckle.
const DEPTH_TIE: f32 = 0.02;

/// In samples: how far behind a surface a line still counts as on it.
const LINE_TIE: f64 = 0.1;

/// Added to every height, to keep zero for samples with nothing on them.
const FLOOR: f64 = 1.0;

/// Larger pictures have one sample a pixel, to bound memory.
const MOST_SUPERSAMPLED_PIXELS: u32 = 2048 * 2048;

pub(super) struct Raster {
    /// Along each side of a pixel.
    samples: u32,
    size: UVec2,
    /// The surface at each sample: its height toward the eye, and the slope of that in X and Y.
    planes: Vec<[f32; 3]>,
    /// The tint and brightness at each sample. Only an empty one has a brightness of zero.
    paints: Vec<[u8; 2]>,
    /// The height of the nearest point, and the light lost for each unit below it.
    top: f64,
    fade: f64,
}

impl Raster {
    /// `depth` is the Z of the nearest point, in pixels, and `fade` the light lost over all of it.
    pub fn new(pixels: UVec2, depth: f64, fade: f64) -> Self {
        let samples = if pixels.element_product() <= MOST_SUPERSAMPLED_PIXELS { 2 } else { 1 };
        let size = pixels * samples;
        let count = size.element_product() as usize;
        let top = depth * f64::from(samples) + FLOOR;
        // The thickness of a sheet is not worth the whole fade.
        let fade = fade / top.max(0.05 * f64::from(size.min_element()));
        Self { samples, size, planes: vec![[0.0; 3]; count], paints: vec![[0; 2]; count], top, fade }
    }

    /// Samples lie at whole coordinates.
    fn to_samples(&self, point: DVec3) -> DVec3 {
        point * f64::from(self.samples) + DVec3::new(-0.5, -0.5, FLOOR)
    }

    pub fn fill(&mut self, figure: &Figure) {
        let model = &figure.model;
        let points: Vec<DVec3> =
            (0..model.points.len() as u32).map(|point| self.to_samples(figure.point(point))).collect();
        let handedness = figure.to_pixels.matrix3.determinant().signum();
        for triangle in &model.triangles {
            let corners @ [a, b, c] = triangle.points.map(|point| points[point as usize]);
            let facing = (b - a).truncate().perp_dot((c - a).truncate()) * handedness;
            let (min, max) = (a.min(b).min(c), a.max(b).max(c));
            let between_samples = ceiling(min.x) == ceiling(max.x) || ceiling(min.y) == ceiling(max.y);
            if between_samples || facing == 0.0 || facing < 0.0 && model.closed {
                continue;
            }
            let brightness = std::array::from_fn(|corner| {
                let normal = (figure.turn_normal * triangle.normals[corner].as_dvec3()).normalize_or_zero();
                let lit = if facing > 0.0 {
                    light::brightness(normal)
                } else {
                    light::BACK_FACE * light::brightness(-normal)
                };
                255.0 * lit * (1.0 - self.fade * (self.top - corners[corner].z))
            });
            self.fill_triangle(corners, brightness, figure.tint);
        }
    }

    fn fill_triangle(&mut self, corners: [DVec3; 3], brightness: [f64; 3], tint: u8) {
        let mut flat @ [origin, b, c] = corners.map(DVec3::truncate);
        let (one, two) = (b - origin, c - origin);
        let gradient = |[a, b, c]: [f64; 3]| (one.perp() * (c - a) - two.perp() * (b - a)) / one.perp_dot(two);
        let (slope, glow) = (gradient(corners.map(|corner| corner.z)), gradient(brightness));
        flat.sort_unstable_by(|one, two| one.y.total_cmp(&two.y));
        let [top, middle, bottom] = flat;
        for row in ceiling(top.y)..ceiling(bottom.y).min(self.size.y) {
            let y = f64::from(row);
            // Both triangles at an edge work from its upper end, and so agree on every sample.
            let cross =
                |upper: DVec2, lower: DVec2| upper.x + (lower.x - upper.x) * (y - upper.y) / (lower.y - upper.y);
            let (long, short) =
                (cross(top, bottom), if y < middle.y { cross(top, middle) } else { cross(middle, bottom) });
            for column in ceiling(long.min(short))..ceiling(long.max(short)).min(self.size.x) {
                let (x, y) = (f64::from(column) - origin.x, y - origin.y);
                let height = (corners[0].z + slope.x * x + slope.y * y) as f32;
                let index = (row * self.size.x + column) as usize;
                if height > self.planes[index][0] + DEPTH_TIE {
                    self.planes[index] = [height, slope.x as f32, slope.y as f32];
                    self.paints[index] = [tint, (brightness[0] + glow.x * x + glow.y * y).max(1.0) as u8];
                }
            }
        }
    }

    /// Whether a point, in pixels, is clear of the surface at any of the four samples round it.
    ///
    /// Each sample's plane is carried on to the point. So an edge is on its own faces however steep they are, and
    /// needs no bias that would let it show through a thin wall.
    pub fn shows(&self, point: DVec3) -> bool {
        let point = self.to_samples(point);
        let around = |at: f64, size: u32| at as u32..(at as u32).saturating_add(2).min(size);
        around(point.y, self.size.y).any(|row| {
            around(point.x, self.size.x).any(|column| {
                let [height, along_x, along_y] = self.planes[(row * self.size.x + column) as usize].map(f64::from);
                let rise = along_x * (point.x - f64::from(column)) + along_y * (point.y - f64::from(row));
                height + rise.min(0.0) <= point.z + LINE_TIE
            })
        })
    }

    pub fn paint(&self, canvas: &mut Canvas) {
        let ramps = light::TINTS.map(light::ramp);
        let (samples, width) = (self.samples as usize, self.size.x as usize);
        let rows = canvas.pixels.chunks_mut(width / samples).zip(self.paints.chunks(width * samples));
        for (pixels, paints) in rows {
            for (column, pixel) in pixels.iter_mut().enumerate() {
                // With one sample to a pixel, these four are the same.
                let (left, right, below) = (column * samples, (column + 1) * samples - 1, (samples - 1) * width);
                let paints = [paints[left], paints[right], paints[below + left], paints[below + right]];
                if paints == [[0; 2]; 4] {
                    continue;
                }
                let mut sum = [2_u16; 3];
                for [tint, level] in paints {
                    let [red, green, blue] =
                        if level == 0 { *pixel } else { ramps[usize::from(tint)][usize::from(level)] };
                    sum = [sum[0] + u16::from(red), sum[1] + u16::from(green), sum[2] + u16::from(blue)];
                }
                *pixel = sum.map(|channel| (channel / 4) as u8);
            }
        }
    }
}

/// The first sample at or after a coordinate.
fn ceiling(coordinate: f64) -> u32 {
    let whole = coordinate as u32;
    whole.saturating_add(u32::from(f64::from(whole) < coordinate))
}
