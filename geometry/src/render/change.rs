//! Where material came and went, found along each line of sight. It needs no boolean, so it cannot fail.

use glam::DVec3;

use super::{
    canvas::Canvas,
    light,
    raster::{DEPTH_TIE, Raster},
    scan::{Grid, Patch},
    scene::Figure,
};

const BEFORE: usize = 0;
const AFTER: usize = 1;

/// How strongly a change shows: in the open, as a ghost in front of what is there now, and behind something.
const SOLID: f32 = 1.0;
const GHOST: f32 = 0.62;
const BURIED: f32 = 0.34;

#[derive(Clone, Copy, Default)]
struct Sight {
    /// The height and the brightness of the nearest surface on each side of the change.
    fronts: [f32; 2],
    levels: [u8; 2],
    /// The length of material that the line passes through, after less before.
    gain: f32,
    /// How much of a difference rounding and faceting explain.
    slack: f32,
}

struct Finding {
    side: usize,
    /// The height and brightness of its surface, unless that is inside or behind the same shapes.
    front: Option<(f32, u8)>,
}

impl Sight {
    fn finding(&self) -> Option<Finding> {
        let rise = self.fronts[AFTER] - self.fronts[BEFORE];
        if rise.abs() > self.slack {
            let side = if rise > 0.0 { AFTER } else { BEFORE };
            return Some(Finding { side, front: Some((self.fronts[side], self.levels[side])) });
        }
        (self.gain.abs() > self.slack).then_some(Finding { side: usize::from(self.gain > 0.0), front: None })
    }
}

pub(super) struct Gauge {
    grid: Grid,
    sights: Vec<Sight>,
}

impl Gauge {
    pub fn new<'a>(grid: &Grid, gone: &'a [Figure], come: impl Iterator<Item = &'a Figure>) -> Self {
        let mut gauge = Self { grid: *grid, sights: vec![Sight::default(); grid.count()] };
        gone.iter().for_each(|figure| gauge.add(figure, BEFORE));
        come.for_each(|figure| gauge.add(figure, AFTER));
        gauge
    }

    fn add(&mut self, figure: &Figure, side: usize) {
        let grid = self.grid;
        grid.scan(figure, true, |patch: &Patch, row, columns: std::ops::Range<u32>| {
            let sign = if patch.is_back == (side == BEFORE) { 1.0 } else { -1.0 };
            let deviation = figure.deviation(patch.face) * f64::from(grid.samples);
            let steepness = patch.slope.length();
            for column in columns {
                let (sight, height) = (&mut self.sights[grid.index(column, row)], patch.height(column, row));
                // Two facetings of one surface lie farther apart along a line that grazes it.
                sight.slack += (grid.tie(DEPTH_TIE + deviation, height) + deviation * steepness) as f32;
                if figure.model.closed {
                    sight.gain += (sign * height) as f32;
                }
                if height as f32 > sight.fronts[side] {
                    sight.fronts[side] = height as f32;
                    sight.levels[side] = patch.brightness(column, row) as u8;
                }
            }
        });
    }

    /// Whether a point, in pixels, is on the surface of something that was removed, or at its border.
    pub fn borders_removal(&self, point: DVec3) -> bool {
        let mut near = self.grid.around(self.grid.place(point));
        near.any(|(column, row)| {
            let found = self.sights[self.grid.index(column, row)].finding();
            found.is_some_and(|found| found.side == BEFORE && found.front.is_some())
        })
    }

    pub fn paint(&self, raster: &Raster, canvas: &mut Canvas) {
        let ramp = light::Ramp::new();
        canvas.blend(&self.grid, |sample, under| {
            let sight = &self.sights[sample];
            let Some(Finding { side, front }) = sight.finding() else { return under };
            let (_, seen) = raster.paint_at(sample);
            let in_the_open = front.filter(|(height, _)| f64::from(height + sight.slack) >= raster.height(sample));
            let (level, strength) = match in_the_open {
                None => (seen, BURIED),
                Some(_) if side == AFTER => (seen, SOLID),
                Some((_, level)) => (level, GHOST),
            };
            under.lerp(ramp.shade([light::REMOVED, light::ADDED][side], level), strength)
        });
    }
}
