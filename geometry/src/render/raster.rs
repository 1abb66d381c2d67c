//! Shaded triangles in a depth buffer.

use glam::{DVec2, DVec3, DVec4, U8Vec3, UVec2, Vec3, Vec4Swizzles};

use super::{Colour, camera::Viewport, canvas::Canvas, lens::Lens, light, model::Triangle, scene::Figure};

/// In samples. A later surface must be this much nearer to win, so that coincident faces do not speckle.
const DEPTH_TIE: f64 = 0.02;

/// In samples: how far behind a surface a line still counts as on it.
const LINE_TIE: f64 = 0.1;

/// Added to every height in an orthographic view, to keep zero for samples with nothing on them.
const FLOOR: f64 = 1.0;

/// Larger pictures have one sample a pixel, to bound memory.
const MOST_SUPERSAMPLED_PIXELS: u32 = 2048 * 2048;

pub(super) struct Raster {
    /// Along each side of a pixel.
    samples: u32,
    size: UVec2,
    /// The surface at each sample: its height toward the eye, and the slope of that in X and Y.
    planes: Vec<[f32; 3]>,
    /// The colour and brightness at each sample. Only an empty one has a brightness of zero.
    paints: Vec<(Colour, u8)>,
    /// The height of the nearest point, and the light lost for each unit below it.
    top: f64,
    fade: f64,
    floor: f64,
    /// In perspective: the share of its height by which a point rises, if it comes one sample's width nearer.
    grain: Option<f64>,
}

impl Raster {
    pub fn new(pixels: UVec2, viewport: &Viewport) -> Self {
        let samples = if pixels.element_product() <= MOST_SUPERSAMPLED_PIXELS { 2 } else { 1 };
        let size = pixels * samples;
        let count = size.element_product() as usize;
        // However long the lens, a tie stays wider than the rounding of a height.
        let grain = viewport.lens.map(|lens| (lens.focal_length * f64::from(samples)).recip().max(1e-5));
        let (floor, fade) =
            if grain.is_some() { (0.0, 0.0) } else { (FLOOR, light::depth_fade(viewport.rotation.row(2))) };
        let top = viewport.depth * f64::from(samples) + floor;
        // The thickness of a sheet is not worth the whole fade.
        let fade = fade / top.max(0.05 * f64::from(size.min_element()));
        let (planes, paints) = (vec![[0.0; 3]; count], vec![Default::default(); count]);
        Self { samples, size, planes, paints, top, fade, floor, grain }
    }

    /// Samples lie at whole coordinates.
    fn to_samples(&self, point: DVec3) -> DVec3 {
        point * f64::from(self.samples) + DVec3::new(-0.5, -0.5, self.floor)
    }

    /// A depth of `samples` as a difference from `height`.
    fn tie(&self, samples: f64, height: f64) -> f64 {
        self.grain.map_or(samples, |grain| samples * grain * height)
    }

    pub fn fill(&mut self, figure: &Figure) {
        let model = &figure.model;
        let place = |point| match figure.lens {
            None => Some(self.to_samples(point)),
            Some(lens) => lens.sees(point).then(|| self.to_samples(lens.project(point))),
        };
        let points: Vec<_> = (0..model.points.len() as u32).map(|point| place(figure.point(point))).collect();
        let handedness = figure.to_view.matrix3.determinant().signum();
        for triangle in &model.triangles {
            let [Some(a), Some(b), Some(c)] = triangle.points.map(|point| points[point as usize]) else {
                figure.lens.iter().for_each(|lens| self.fill_clipped(figure, triangle, lens, handedness));
                continue;
            };
            let facing = (b - a).truncate().perp_dot((c - a).truncate()) * handedness;
            let (min, max) = (a.min(b).min(c), a.max(b).max(c));
            let between_samples = ceiling(min.x) == ceiling(max.x) || ceiling(min.y) == ceiling(max.y);
            if between_samples || facing == 0.0 || facing < 0.0 && model.closed {
                continue;
            }
            let (corners, lit) = ([a, b, c], brightness(figure, triangle, facing < 0.0));
            let faded = std::array::from_fn(|at| lit[at] * (1.0 - self.fade * (self.top - corners[at].z)));
            self.fill_triangle(corners, faded, figure.colour(triangle.face, facing < 0.0));
        }
    }

    /// Fills what is in sight of a triangle that has a corner behind the eye or outside the picture.
    fn fill_clipped(&mut self, figure: &Figure, triangle: &Triangle, lens: &Lens, handedness: f64) {
        let corners @ [a, b, c] = triangle.points.map(|point| figure.point(point));
        let is_back = (b - a).cross(c - a).dot(a) * handedness >= 0.0;
        if is_back && figure.model.closed {
            return;
        }
        let lit = brightness(figure, triangle, is_back);
        let mut polygon = lens.clip_triangle(std::array::from_fn(|at| corners[at].extend(lit[at])));
        polygon.iter_mut().for_each(|corner| *corner = self.to_samples(lens.project(corner.xyz())).extend(corner.w));
        for pair in polygon.windows(2).skip(1) {
            let piece = [polygon[0], pair[0], pair[1]];
            self.fill_triangle(piece.map(DVec4::truncate), piece.map(|it| it.w), figure.colour(triangle.face, is_back));
        }
    }

    fn fill_triangle(&mut self, corners: [DVec3; 3], brightness: [f64; 3], colour: Colour) {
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
                let held = f64::from(self.planes[index][0]);
                if f64::from(height) > held + self.tie(DEPTH_TIE, held) {
                    self.planes[index] = [height, slope.x as f32, slope.y as f32];
                    self.paints[index] = (colour, (brightness[0] + glow.x * x + glow.y * y).max(1.0) as u8);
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
                height + rise.min(0.0) <= point.z + self.tie(LINE_TIE, point.z)
            })
        })
    }

    pub fn paint(&self, canvas: &mut Canvas) {
        let ramp = light::ramp();
        let (samples, width) = (self.samples as usize, self.size.x as usize);
        let rows = canvas.pixels.chunks_mut(width / samples).zip(self.paints.chunks(width * samples));
        for (pixels, paints) in rows {
            for (column, pixel) in pixels.iter_mut().enumerate() {
                // With one sample to a pixel, these four are the same.
                let (left, right, below) = (column * samples, (column + 1) * samples - 1, (samples - 1) * width);
                let paints = [paints[left], paints[right], paints[below + left], paints[below + right]];
                if paints.iter().all(|(_, level)| *level == 0) {
                    continue;
                }
                let shade = |(colour, level): (Colour, u8)| match level {
                    0 => U8Vec3::from(*pixel).as_vec3(),
                    _ => (U8Vec3::from(colour).as_vec3() * ramp[usize::from(level)]).min(Vec3::splat(255.0)),
                };
                *pixel = (paints.map(shade).iter().sum::<Vec3>() / 4.0 + 0.5).as_u8vec3().to_array();
            }
        }
    }
}

/// From 0 to 255, at each corner of one side of a triangle.
fn brightness(figure: &Figure, triangle: &Triangle, is_back: bool) -> [f64; 3] {
    triangle.normals.map(|normal| {
        let normal = (figure.turn_normal * normal.as_dvec3()).normalize_or_zero();
        255.0 * if is_back { light::BACK_FACE * light::brightness(-normal) } else { light::brightness(normal) }
    })
}

/// The first sample at or after a coordinate.
fn ceiling(coordinate: f64) -> u32 {
    let whole = coordinate as u32;
    whole.saturating_add(u32::from(f64::from(whole) < coordinate))
}
