//! PNG, JPEG and BMP images, as textures and as exported pictures.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Limits};
use semloop_contracts::{Error, ErrorKind, Result, limits::MAX_TEXTURE_PIXELS};

const FORMATS: &str = "A texture is a whole .png, .jpg or .bmp file.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    /// Width and height.
    pub pixels: [u32; 2],
    /// Each pixel counts by its opacity.
    pub mean_color: [u8; 3],
}

/// Refuses an extension, in lower case and without its dot, that is not an image's.
pub fn check_extension(extension: &str) -> Result<()> {
    match extension {
        "png" | "jpg" | "jpeg" | "bmp" => Ok(()),
        _ => Err(ErrorKind::InvalidArgument.because("its name is not an image's").with_hint(FORMATS)),
    }
}

/// Decodes a whole image, whose format is taken from its bytes.
pub fn summarize(bytes: &[u8]) -> Result<Summary> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
    let mut reader = reader.map_err(|error| refusal(error.into()))?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(8 * MAX_TEXTURE_PIXELS);
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(refusal)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_TEXTURE_PIXELS {
        return Err(too_large(format!("it has {width} × {height} pixels; the limit is {MAX_TEXTURE_PIXELS}")));
    }
    let (mut sums, mut weight) = ([0_u64; 3], 0_u64);
    for [red, green, blue, alpha] in DynamicImage::from_decoder(decoder).map_err(refusal)?.into_rgba8().as_chunks().0 {
        let alpha = u64::from(*alpha);
        sums = [
            sums[0] + alpha * u64::from(*red),
            sums[1] + alpha * u64::from(*green),
            sums[2] + alpha * u64::from(*blue),
        ];
        weight += alpha;
    }
    let mean_color = sums.map(|sum| (sum + weight / 2).checked_div(weight).unwrap_or(255) as u8);
    Ok(Summary { pixels: [width, height], mean_color })
}

fn too_large(message: String) -> Error {
    ErrorKind::ComplexityBudgetExceeded.because(message).with_hint("Scale the image down.")
}

fn refusal(error: ImageError) -> Error {
    match error {
        ImageError::Limits(_) => too_large(format!("it is too large to decode: {error}")),
        _ => ErrorKind::InvalidArgument.because(format!("it cannot be read as an image: {error}")).with_hint(FORMATS),
    }
}
