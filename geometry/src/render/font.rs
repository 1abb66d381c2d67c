//! A stroke font with the characters of sizes, units and axes.

use glam::{DVec2, dvec2};

use super::canvas::{Pen, Stencil};

/// Glyphs are drawn on a grid with Y up from the baseline, on which capitals are this high.
const CAP_HEIGHT: f64 = 10.0;
const LETTER_GAP: f64 = 2.4;

enum Mark {
    Path(&'static [[f64; 2]]),
    /// Part of an ellipse: its centre, its radii, and the first and last angle in degrees.
    Arc([f64; 2], [f64; 2], [f64; 2]),
}

/// A character's width and marks. An unknown one is a space.
fn glyph(character: char) -> (f64, &'static [Mark]) {
    use Mark::{Arc, Path};
    const WHOLE: [f64; 2] = [0., 360.];
    match character {
        '0' => (6., &[Arc([3., 5.], [3., 5.], WHOLE)]),
        '1' => (5., &[Path(&[[0.6, 8.], [3.4, 10.], [3.4, 0.]])]),
        '2' => (6., &[Arc([3., 7.2], [2.8, 2.8], [165., -40.]), Path(&[[5.14, 5.4], [0., 0.], [6., 0.]])]),
        '3' => (6., &[Arc([2.9, 7.65], [2.7, 2.35], [155., -95.]), Arc([2.9, 2.65], [3.1, 2.65], [95., -155.])]),
        '4' => (6.6, &[Path(&[[5., 0.], [5., 10.], [0., 2.8], [6.6, 2.8]])]),
        '5' => (6., &[Path(&[[5.5, 10.], [1.1, 10.], [0.6, 5.4]]), Arc([2.8, 3.2], [3.2, 3.2], [134., -150.])]),
        '6' => (6., &[Arc([3., 3.1], [3., 3.1], WHOLE), Arc([4.4, 3.6], [4.4, 6.4], [82., 184.])]),
        '7' => (6., &[Path(&[[0., 10.], [6., 10.], [2., 0.]])]),
        '8' => (6., &[Arc([3., 7.7], [2.6, 2.3], WHOLE), Arc([3., 2.7], [3., 2.7], WHOLE)]),
        '9' => (6., &[Arc([3., 6.9], [3., 3.1], WHOLE), Arc([1.6, 6.4], [4.4, 6.4], [-98., 4.])]),
        '.' => (1., &[Arc([0.5, 0.3], [0.3, 0.3], WHOLE)]),
        '×' => (5., &[Path(&[[0., 2.], [5., 7.]]), Path(&[[0., 7.], [5., 2.]])]),
        'X' => (7., &[Path(&[[0., 0.], [7., 10.]]), Path(&[[0., 10.], [7., 0.]])]),
        'Y' => (7., &[Path(&[[0., 10.], [3.5, 4.6], [7., 10.]]), Path(&[[3.5, 4.6], [3.5, 0.]])]),
        'Z' => (7., &[Path(&[[0.2, 10.], [6.8, 10.], [0., 0.], [7., 0.]])]),
        'c' => (5.4, &[Arc([3.1, 3.5], [3.1, 3.5], [45., 315.])]),
        'f' => (
            4.,
            &[Path(&[[1.4, 0.], [1.4, 8.]]), Arc([3.4, 8.], [2., 2.], [180., 75.]), Path(&[[0., 6.8], [3.8, 6.8]])],
        ),
        'i' => (0.6, &[Path(&[[0.3, 0.], [0.3, 7.]]), Arc([0.3, 9.8], [0.2, 0.2], WHOLE)]),
        'm' => (
            8.8,
            &[
                Path(&[[0., 0.], [0., 7.]]),
                Arc([2.2, 4.8], [2.2, 2.2], [180., 0.]),
                Path(&[[4.4, 4.8], [4.4, 0.]]),
                Arc([6.6, 4.8], [2.2, 2.2], [180., 0.]),
                Path(&[[8.8, 4.8], [8.8, 0.]]),
            ],
        ),
        'n' => (
            5.2,
            &[Path(&[[0., 0.], [0., 7.]]), Arc([2.6, 4.5], [2.6, 2.5], [180., 0.]), Path(&[[5.2, 4.5], [5.2, 0.]])],
        ),
        't' => (
            4.,
            &[
                Path(&[[1.4, 9.], [1.4, 1.8]]),
                Arc([3.2, 1.8], [1.8, 1.8], [180., 290.]),
                Path(&[[0., 6.8], [3.8, 6.8]]),
            ],
        ),
        _ => (2., &[]),
    }
}

impl Mark {
    fn points(&self) -> Vec<DVec2> {
        const ARC_STEPS: u32 = 24;
        match *self {
            Self::Path(points) => points.iter().copied().map(DVec2::from).collect(),
            Self::Arc(center, radii, [first, last]) => (0..=ARC_STEPS)
                .map(|step| first + (last - first) * f64::from(step) / f64::from(ARC_STEPS))
                .map(|degrees| DVec2::from(center) + DVec2::from(radii) * DVec2::from_angle(degrees.to_radians()))
                .collect(),
        }
    }
}

/// The width of a text whose capitals are 1 high.
pub(super) fn width(text: &str) -> f64 {
    (text.chars().map(|character| glyph(character).0 + LETTER_GAP).sum::<f64>() - LETTER_GAP) / CAP_HEIGHT
}

/// Writes a text round `center`, with capitals `height` pixels high.
pub(super) fn write(stencil: &mut Stencil, text: &str, center: DVec2, height: f64) {
    let pen = Pen { width: (0.125 * height).max(1.0), opacity: 1.0 };
    let scale = dvec2(height, -height) / CAP_HEIGHT;
    let mut origin = center + dvec2(-width(text), 1.0) * height / 2.0;
    for (advance, marks) in text.chars().map(glyph) {
        for points in marks.iter().map(Mark::points) {
            for ends in points.windows(2) {
                stencil.stroke(origin + ends[0] * scale, origin + ends[1] * scale, pen);
            }
        }
        origin.x += (advance + LETTER_GAP) * scale.x;
    }
}
