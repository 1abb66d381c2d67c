//! From a figure's surfaces to the runs of samples that they cover.

use std::ops::Range;

use glam::{DVec2, DVec3, DVec4, UVec2, Vec4Swizzles};

use super::{camera::Viewport, lens::Lens, light, model::Triangle, scene::Figure};

/// Added to every height in an orthographic view, to keep zero for samples with nothing on them.
const FLOOR: f64 = 1.0;

/// Larger pictures have one sample a pixel, to bound memory.
const MOST_SUPERSAMPLED_PIXELS: u32 = 2048 * 2048;

/// The samples of a picture, which lie at whole coordinates.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    /// Along each side of a pixel.
    pub samples: u32,
    pub size: UVec2,
    pub floor: f64,
    /// In perspective: the share of its height by which a point rises, if it comes one sample's width nearer.
    grain: Option<f64>,
}

/// A flat piece of a surface, in samples. Heights are toward the eye.
pub(super) struct Patch {
    origin: DVec3,
    pub slope: DVec2,
    light: f64,
    glow: DVec2,
    /// A cut has none.
    pub face: Option<u32>,
    pub is_back: bool,
}

impl Patch {
    fn new(corners: [DVec3; 3], light: [f64; 3], face: Option<u32>, is_back: bool) -> Self {
        let [one, two] = [1, 2].map(|corner| (corners[corner] - corners[0]).truncate());
        let gradient = |[a, b, c]: [f64; 3]| (one.perp() * (c - a) - two.perp() * (b - a)) / one.perp_dot(two);
        let (slope, glow) = (gradient(corners.map(|corner| corner.z)), gradient(light));
        Self { origin: corners[0], slope, light: light[0], glow, face, is_back }
    }

    #[inline]
    pub fn height(&self, column: u32, row: u32) -> f64 {
        self.origin.z
            + self.slope.x * (f64::from(column) - self.origin.x)
            + self.slope.y * (f64::from(row) - self.origin.y)
    }

    /// From 0 to 255.
    #[inline]
    pub fn brightness(&self, column: u32, row: u32) -> f64 {
        self.light + self.glow.x * (f64::from(column) - self.origin.x) + self.glow.y * (f64::from(row) - self.origin.y)
    }
}

/// Takes a patch, a row, and the columns of that row which the patch covers.
pub(super) trait Runs: FnMut(&Patch, u32, Range<u32>) {}

impl<T: FnMut(&Patch, u32, Range<u32>)> Runs for T {}

impl Grid {
    pub fn new(pixels: UVec2, viewport: &Viewport) -> Self {
        let samples = if pixels.element_product() <= MOST_SUPERSAMPLED_PIXELS { 2 } else { 1 };
        // However long the lens, a tie stays wider than the rounding of a height.
        let grain = viewport.lens.map(|lens| (lens.focal_length * f64::from(samples)).recip().max(1e-5));
        Self { samples, size: pixels * samples, floor: if grain.is_some() { 0.0 } else { FLOOR }, grain }
    }

    pub fn count(&self) -> usize {
        self.size.element_product() as usize
    }

    #[inline]
    pub fn index(&self, column: u32, row: u32) -> usize {
        (row * self.size.x + column) as usize
    }

    /// From pixels.
    pub fn place(&self, point: DVec3) -> DVec3 {
        point * f64::from(self.samples) + DVec3::new(-0.5, -0.5, self.floor)
    }

    /// The columns and rows of the four samples round a placed point.
    pub fn around(&self, point: DVec3) -> impl Iterator<Item = (u32, u32)> {
        let around = |at: f64, size: u32| at as u32..(at as u32).saturating_add(2).min(size);
        let columns = around(point.x, self.size.x);
        around(point.y, self.size.y).flat_map(move |row| columns.clone().map(move |column| (column, row)))
    }

    /// The four samples of a pixel. With one sample to a pixel, they are the same.
    #[inline]
    pub fn of_pixel(&self, x: u32, y: u32) -> [usize; 4] {
        let first = self.index(x * self.samples, y * self.samples);
        let (right, below) = (self.samples as usize - 1, self.index(0, self.samples - 1));
        [first, first + right, first + below, first + below + right]
    }

    /// A depth of `samples` as a difference from `height`.
    #[inline]
    pub fn tie(&self, samples: f64, height: f64) -> f64 {
        self.grain.map_or(samples, |grain| samples * grain * height)
    }

    /// Gives each run that a figure covers. Those that face away come only `with_backs`.
    pub fn scan(&self, figure: &Figure, with_backs: bool, mut runs: impl Runs) {
        let model = &figure.model;
        let place = |point| match figure.lens {
            None => Some(self.place(point)),
            Some(lens) => lens.sees(point).then(|| self.place(lens.project(point))),
        };
        let points: Vec<_> = (0..model.points.len() as u32).map(|point| place(figure.point(point))).collect();
        let handedness = figure.to_view.matrix3.determinant().signum();
        for triangle in &model.triangles {
            let [Some(a), Some(b), Some(c)] = triangle.points.map(|point| points[point as usize]) else {
                figure.lens.iter().for_each(|lens| self.scan_clipped(figure, triangle, lens, with_backs, &mut runs));
                continue;
            };
            let facing = (b - a).truncate().perp_dot((c - a).truncate()) * handedness;
            let (min, max) = (a.min(b).min(c), a.max(b).max(c));
            let between_samples = ceiling(min.x) == ceiling(max.x) || ceiling(min.y) == ceiling(max.y);
            if between_samples || facing == 0.0 || facing < 0.0 && !with_backs {
                continue;
            }
            let (corners, is_back) = ([a, b, c], facing < 0.0);
            let patch = Patch::new(corners, brightness(figure, triangle, is_back), Some(triangle.face), is_back);
            self.scan_triangle(corners, &patch, &mut runs);
        }
        self.scan_cut(figure, &mut runs);
    }

    /// What is in sight of a triangle that has a corner behind the eye or outside the picture.
    fn scan_clipped(&self, figure: &Figure, triangle: &Triangle, lens: &Lens, with_backs: bool, runs: &mut impl Runs) {
        let corners @ [a, b, c] = triangle.points.map(|point| figure.point(point));
        let is_back = (b - a).cross(c - a).dot(a) * figure.to_view.matrix3.determinant().signum() >= 0.0;
        if is_back && !with_backs {
            return;
        }
        let lit = brightness(figure, triangle, is_back);
        let mut polygon = lens.clip_polygon((0..3).map(|at| corners[at].extend(lit[at])).collect());
        polygon.iter_mut().for_each(|corner| *corner = self.place(lens.project(corner.xyz())).extend(corner.w));
        for pair in polygon.windows(2).skip(1) {
            let piece = [polygon[0], pair[0], pair[1]];
            let corners = piece.map(DVec4::truncate);
            self.scan_triangle(corners, &Patch::new(corners, piece.map(|it| it.w), Some(triangle.face), is_back), runs);
        }
    }

    fn scan_triangle(&self, corners: [DVec3; 3], patch: &Patch, runs: &mut impl Runs) {
        let mut flat = corners.map(DVec3::truncate);
        flat.sort_unstable_by(|one, two| one.y.total_cmp(&two.y));
        let [top, middle, bottom] = flat;
        for row in self.rows(top, bottom) {
            let short =
                if f64::from(row) < middle.y { crossing(top, middle, row) } else { crossing(middle, bottom, row) };
            let long = crossing(top, bottom, row);
            runs(patch, row, self.columns(long.min(short), long.max(short)));
        }
    }

    /// Fills the loops of a cut by their winding, which needs no triangles and so cannot fail where loops touch.
    fn scan_cut(&self, figure: &Figure, runs: &mut impl Runs) {
        let Some(cap) = &figure.model.cap else { return };
        let place = |outline: &Vec<DVec3>| -> Vec<DVec3> {
            let seen = outline.iter().map(|point| figure.to_view.transform_point3(*point));
            let Some(lens) = figure.lens else { return seen.map(|point| self.place(point)).collect() };
            let kept = lens.clip_polygon(seen.map(|point| point.extend(0.0)).collect());
            kept.iter().map(|point| self.place(lens.project(point.xyz()))).collect()
        };
        let loops: Vec<_> = cap.loops.iter().map(place).collect();
        let sides = || loops.iter().flat_map(|outline| outline.iter().zip(outline.iter().cycle().skip(1)));
        let Some((&origin, _)) = sides().next() else { return };
        let area: DVec3 = sides().map(|(from, to)| (from - origin).cross(to - origin)).sum();
        let slope = -area.truncate() / area.z;
        if !slope.is_finite() {
            return;
        }
        let light = 255.0 * light::brightness((figure.turn_normal * cap.normal).normalize_or_zero());
        let patch = Patch { origin, slope, light, glow: DVec2::ZERO, face: None, is_back: false };
        let mut crossings = Vec::new();
        for (from, to) in sides().map(|(from, to)| (from.truncate(), to.truncate())) {
            let (upper, lower, turn) = if from.y < to.y { (from, to, 1) } else { (to, from, -1) };
            crossings.extend(self.rows(upper, lower).map(|row| (row, crossing(upper, lower, row), turn)));
        }
        crossings.sort_unstable_by(|one, two| one.0.cmp(&two.0).then(one.1.total_cmp(&two.1)));
        let mut winding = 0;
        for pair in crossings.windows(2) {
            winding += pair[0].2;
            if winding != 0 {
                runs(&patch, pair[0].0, self.columns(pair[0].1, pair[1].1));
            }
        }
    }

    fn rows(&self, upper: DVec2, lower: DVec2) -> Range<u32> {
        ceiling(upper.y)..ceiling(lower.y).min(self.size.y)
    }

    #[inline]
    fn columns(&self, left: f64, right: f64) -> Range<u32> {
        ceiling(left)..ceiling(right).min(self.size.x)
    }
}

/// Both triangles at an edge work from its upper end, and so agree on every sample.
#[inline]
fn crossing(upper: DVec2, lower: DVec2, row: u32) -> f64 {
    upper.x + (lower.x - upper.x) * (f64::from(row) - upper.y) / (lower.y - upper.y)
}

/// From 0 to 255, at each corner of one side of a triangle.
fn brightness(figure: &Figure, triangle: &Triangle, is_back: bool) -> [f64; 3] {
    triangle.normals.map(|normal| {
        let normal = (figure.turn_normal * normal.as_dvec3()).normalize_or_zero();
        255.0 * if is_back { light::BACK_FACE * light::brightness(-normal) } else { light::brightness(normal) }
    })
}

/// The first sample at or after a coordinate.
#[inline]
fn ceiling(coordinate: f64) -> u32 {
    let whole = coordinate as u32;
    whole.saturating_add(u32::from(f64::from(whole) < coordinate))
}
