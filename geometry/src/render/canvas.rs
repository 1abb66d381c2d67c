//! Pixels, antialiased strokes over them, and their encoding.

use glam::{DVec2, UVec2};
use image::{ExtendedColorType, codecs::jpeg::JpegEncoder};

use super::quantise;

/// Red, green and blue.
pub type Colour = [u8; 3];

/// Pictures travel in replies, so one that is heavier than this for each megapixel gives up shades.
const BYTES_PER_MEGAPIXEL: usize = 140_000;

pub(super) struct Canvas {
    size: UVec2,
    pub pixels: Vec<Colour>,
}

impl Canvas {
    pub fn new(size: UVec2, background: Colour) -> Self {
        Self { size, pixels: vec![background; size.element_product() as usize] }
    }

    pub fn size(&self) -> UVec2 {
        self.size
    }

    pub fn paint(&mut self, stencil: &Stencil, colour: Colour) {
        for &index in &stencil.touched {
            let (pixel, cover) = (&mut self.pixels[index as usize], u32::from(stencil.cover[index as usize]));
            for (under, over) in pixel.iter_mut().zip(colour) {
                *under = ((u32::from(*under) * (255 - cover) + u32::from(over) * cover + 127) / 255) as u8;
            }
        }
    }

    pub fn insert(&mut self, other: &Self, corner: UVec2) {
        let rows = self.pixels.chunks_mut(self.size.x as usize).skip(corner.y as usize);
        for (row, source) in rows.zip(other.pixels.chunks(other.size.x as usize)) {
            row[corner.x as usize..][..source.len()].copy_from_slice(source);
        }
    }

    /// Rules a line across and a line down, through one pixel.
    pub fn cross(&mut self, at: UVec2, colour: Colour) {
        let width = self.size.x as usize;
        self.pixels[at.y as usize * width..][..width].fill(colour);
        self.pixels.iter_mut().skip(at.x as usize).step_by(width).for_each(|pixel| *pixel = colour);
    }

    pub fn to_png(&self) -> Vec<u8> {
        let budget = BYTES_PER_MEGAPIXEL * self.pixels.len().div_ceil(1 << 20);
        let mut bytes = self.encode(self.pixels.as_flattened(), None);
        for colours in [256, 64] {
            if bytes.len() > budget {
                let (indices, palette) = quantise::indexed(&self.pixels, colours);
                bytes = self.encode(&indices, Some(palette.as_flattened()));
            }
        }
        bytes
    }

    pub fn to_jpeg(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        JpegEncoder::new_with_quality(&mut bytes, 92)
            .encode(self.pixels.as_flattened(), self.size.x, self.size.y, ExtendedColorType::Rgb8)
            .expect("the data has the picture's size, and goes to memory");
        bytes
    }

    fn encode(&self, data: &[u8], palette: Option<&[u8]>) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size.x, self.size.y);
        encoder.set_color(if palette.is_some() { png::ColorType::Indexed } else { png::ColorType::Rgb });
        // Flat colours repeat exactly, which compresses better than their differences do.
        encoder.set_filter(png::Filter::NoFilter);
        if let Some(palette) = palette {
            encoder.set_palette(palette);
        }
        (encoder.write_header())
            .and_then(|mut writer| writer.write_image_data(data).and_then(|()| writer.finish()))
            .expect("the data has the picture's size, and goes to memory");
        bytes
    }
}

#[derive(Clone, Copy)]
pub(super) struct Pen {
    /// In pixels.
    pub width: f64,
    pub opacity: f64,
}

/// How much of each pixel some strokes cover. Where they overlap the most counts, so that joints do not darken.
pub(super) struct Stencil {
    size: UVec2,
    cover: Vec<u8>,
    touched: Vec<u32>,
}

impl Stencil {
    pub fn new(size: UVec2) -> Self {
        Self { size, cover: vec![0; size.element_product() as usize], touched: Vec::new() }
    }

    /// Adds a stroke with round ends. It visits the stroke's whole box, so long ones should come in pieces.
    pub fn stroke(&mut self, from: DVec2, to: DVec2, pen: Pen) {
        let reach = pen.width / 2.0 + 0.5;
        let first = (from.min(to) - reach + 0.5).as_uvec2();
        let end = (from.max(to) + reach + 0.5).as_uvec2().min(self.size);
        let step = to - from;
        let per_step = step / step.length_squared().max(1e-12);
        for y in first.y..end.y {
            for x in first.x..end.x {
                let offset = DVec2::new(f64::from(x) + 0.5, f64::from(y) + 0.5) - from;
                let distance = offset.distance(step * offset.dot(per_step).clamp(0.0, 1.0));
                let cover = ((reach - distance).min(1.0) * pen.opacity * 255.0) as u8;
                let index = y * self.size.x + x;
                let held = &mut self.cover[index as usize];
                if *held == 0 && cover > 0 {
                    self.touched.push(index);
                }
                *held = cover.max(*held);
            }
        }
    }
}
