//! Shaded surfaces in a depth buffer.

use glam::{DVec3, U8Vec3, UVec2, Vec2, Vec3};

use super::{
    Colour,
    camera::Viewport,
    canvas::Canvas,
    light,
    scan::{Grid, Patch},
    scene::Figure,
};

/// In samples. A later surface must be this much nearer to win, so that coincident faces do not speckle.
pub(super) const DEPTH_TIE: f64 = 0.02;

/// In samples: how far behind a surface a line still counts as on it.
const LINE_TIE: f64 = 0.1;

/// The light kept by the lines of a cut's hatching.
const HATCH: f64 = 0.42;

pub(super) struct Raster {
    pub grid: Grid,
    /// At each sample: the bits of its height toward the eye, and a position in `surfaces`.
    ///
    /// Touching fresh memory is much of a picture's cost, so what a whole patch shares is not kept here.
    samples: Vec<[u32; 2]>,
    /// The brightness at each sample. Only an empty one has zero.
    levels: Vec<u8>,
    /// The first stands for empty space.
    surfaces: Vec<Surface>,
    /// The height of the nearest point, and the light lost for each unit below it.
    top: f64,
    fade: f64,
}

/// What the samples of one patch share.
#[derive(Clone, Copy, Default, PartialEq)]
struct Surface {
    /// Of the height, in X and Y.
    slope: Vec2,
    colour: Colour,
    item: u32,
}

impl Raster {
    pub fn new(pixels: UVec2, viewport: &Viewport) -> Self {
        let grid = Grid::new(pixels, viewport);
        let fade = if viewport.lens.is_some() { 0.0 } else { light::depth_fade(viewport.rotation.row(2)) };
        let top = viewport.depth * f64::from(grid.samples) + grid.floor;
        // The thickness of a sheet is not worth the whole fade.
        let fade = fade / top.max(0.05 * f64::from(grid.size.min_element()));
        let (samples, levels) = (vec![[0; 2]; grid.count()], vec![0; grid.count()]);
        Self { grid, samples, levels, surfaces: vec![Surface::default()], top, fade }
    }

    pub fn fill(&mut self, figure: &Figure, colour: impl Fn(&Patch) -> Colour) {
        let grid = self.grid;
        let period = (grid.size.min_element() / 80).max(5 * grid.samples);
        // Neighbours are hatched in opposite directions.
        let is_hatch = |column: u32, row: u32| {
            (column + if figure.item.is_multiple_of(2) { row } else { grid.size.y - row }) % period < period.div_ceil(6)
        };
        grid.scan(figure, !figure.model.closed, |patch: &Patch, row, columns: std::ops::Range<u32>| {
            let surface = Surface { slope: patch.slope.as_vec2(), colour: colour(patch), item: figure.item as u32 };
            let number = (self.surfaces.len() - usize::from(self.surfaces.last() == Some(&surface))) as u32;
            let mut shows = false;
            for column in columns {
                let (index, height) = (grid.index(column, row), patch.height(column, row));
                let held = self.height(index);
                if height > held + grid.tie(DEPTH_TIE, held) {
                    let kept = match patch.face {
                        Some(_) => 1.0 - self.fade * (self.top - height),
                        None if is_hatch(column, row) => HATCH,
                        None => 1.0,
                    };
                    self.samples[index] = [(height as f32).to_bits(), number];
                    self.levels[index] = (patch.brightness(column, row) * kept).max(1.0) as u8;
                    shows = true;
                }
            }
            if shows && number as usize == self.surfaces.len() {
                self.surfaces.push(surface);
            }
        });
    }

    #[inline]
    pub fn height(&self, sample: usize) -> f64 {
        f64::from(f32::from_bits(self.samples[sample][0]))
    }

    #[inline]
    fn surface(&self, sample: usize) -> &Surface {
        &self.surfaces[self.samples[sample][1] as usize]
    }

    /// The colour and the brightness, which is zero where there is nothing.
    pub fn paint_at(&self, sample: usize) -> (Colour, u8) {
        (self.surface(sample).colour, self.levels[sample])
    }

    pub fn owner(&self, sample: usize) -> Option<usize> {
        (self.levels[sample] > 0).then(|| self.surface(sample).item as usize)
    }

    /// Whether a point, in pixels, is clear of the surface at any of the four samples round it.
    ///
    /// Each sample's plane is carried on to the point. So an edge is on its own faces however steep they are, and
    /// needs no bias that would let it show through a thin wall.
    pub fn shows(&self, point: DVec3) -> bool {
        let point = self.grid.place(point);
        self.grid.around(point).any(|(column, row)| {
            let sample = self.grid.index(column, row);
            let (height, slope) = (self.height(sample), self.surface(sample).slope.as_dvec2());
            let rise = slope.x * (point.x - f64::from(column)) + slope.y * (point.y - f64::from(row));
            height + rise.min(0.0) <= point.z + self.grid.tie(LINE_TIE, point.z)
        })
    }

    pub fn paint(&self, canvas: &mut Canvas) {
        let ramp = light::Ramp::new();
        canvas.blend(&self.grid, |sample, under| {
            let level = self.levels[sample];
            if level > 0 { ramp.shade(self.surface(sample).colour, level) } else { under }
        });
    }
}

impl Canvas {
    /// Makes each pixel the mean of its samples. `sample` takes an index and the pixel's colour so far.
    pub(super) fn blend(&mut self, grid: &Grid, sample: impl Fn(usize, Vec3) -> Vec3) {
        let width = self.size().x as usize;
        for (y, row) in (0..).zip(self.pixels.chunks_mut(width)) {
            for (x, pixel) in (0..).zip(row) {
                let (under, [a, b, c, d]) = (U8Vec3::from(*pixel).as_vec3(), grid.of_pixel(x, y));
                let sum = sample(a, under) + sample(b, under) + sample(c, under) + sample(d, under);
                *pixel = (sum / 4.0 + 0.5).as_u8vec3().to_array();
            }
        }
    }
}
