//! Fewer colours, for pictures too busy to compress.

use std::collections::HashMap;

use glam::{DVec3, U8Vec3};

use super::canvas::Colour;

/// Colours, each with its number of pixels, that are to become one.
struct Group {
    members: Vec<(Colour, f64)>,
    mean: DVec3,
    /// The squared error of using the mean, in each channel.
    error: DVec3,
}

impl Group {
    fn new(members: Vec<(Colour, f64)>) -> Self {
        let weighted = || members.iter().map(|(colour, count)| (U8Vec3::from(*colour).as_dvec3(), *count));
        let pixels: f64 = weighted().map(|(_, count)| count).sum();
        let mean = weighted().map(|(colour, count)| colour * count).sum::<DVec3>() / pixels;
        let error = weighted().map(|(colour, count)| (colour - mean) * (colour - mean) * count).sum();
        Self { members, mean, error }
    }

    fn halves(self) -> [Self; 2] {
        let channel = self.error.max_position();
        let (low, high) = self.members.iter().partition(|(colour, _)| f64::from(colour[channel]) < self.mean[channel]);
        [low, high].map(Self::new)
    }
}

/// An index for each pixel, and a palette of up to 256 `colours`. The worst group is halved until the palette is full.
pub(super) fn indexed(pixels: &[Colour], colours: usize) -> (Vec<u8>, Vec<Colour>) {
    let runs = || pixels.chunk_by(|one, two| one == two);
    let mut counts = HashMap::<Colour, f64>::new();
    for run in runs() {
        *counts.entry(run[0]).or_default() += run.len() as f64;
    }
    let mut members: Vec<_> = counts.into_iter().collect();
    members.sort_unstable_by_key(|(colour, _)| *colour);
    let mut groups = vec![Group::new(members)];
    while groups.len() < colours
        && let Some(worst) = groups.pop_if(|worst| worst.members.len() > 1)
    {
        groups.extend(worst.halves());
        groups.sort_by(|one, two| one.error.element_sum().total_cmp(&two.error.element_sum()));
    }
    let index_of: HashMap<Colour, u8> = (groups.iter().enumerate())
        .flat_map(|(index, group)| group.members.iter().map(move |(colour, _)| (*colour, index as u8)))
        .collect();
    let indices = runs().flat_map(|run| std::iter::repeat_n(index_of[&run[0]], run.len())).collect();
    (indices, groups.iter().map(|group| group.mean.round().as_u8vec3().to_array()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_colours_are_kept_and_a_ramp_stays_close() {
        for (levels, allowed) in [(1, 0), (100, 0), (256, 1)] {
            let pixels: Vec<Colour> = (0..levels).map(|level| [level as u8, 255 - level as u8, 7]).collect();
            let (indices, palette) = indexed(&pixels, 128);
            assert!(palette.len() <= 128 && indices.len() == pixels.len());
            for (pixel, index) in pixels.iter().zip(indices) {
                assert!(pixel.iter().zip(palette[usize::from(index)]).all(|(was, is)| was.abs_diff(is) <= allowed));
            }
        }
    }
}
