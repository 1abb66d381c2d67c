//! COLLADA 1.4.1, by itself or in a KMZ.

mod read;
mod write;

use std::{
    io::{self, Cursor, Read, Write},
    sync::Arc,
};

use semloop_contracts::{ErrorKind, Result, limits::MAX_FILE_BYTES};
use zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::{Part, refusal::damaged};

const MODEL_PATH: &str = "models/model.dae";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Dae,
    Kmz,
}

#[derive(Clone, Debug)]
pub struct Material {
    pub name: String,
    pub color: Option<[u8; 3]>,
}

/// A part, with indices into a list of materials.
#[derive(Clone, Debug)]
pub struct PaintedPart {
    pub part: Part,
    pub material: Option<usize>,
    /// For each triangle: a material in place of the part's. Parts that share this and their mesh share a geometry.
    pub of_triangles: Option<Arc<[Option<usize>]>>,
}

/// In millimetres, with Z up. The same parts give the same bytes.
pub fn write(packing: Packing, parts: &[PaintedPart], materials: &[Material]) -> Result<Vec<u8>> {
    let packed = write::model(parts, materials).and_then(|model| match packing {
        Packing::Dae => Ok(model),
        Packing::Kmz => pack(&model),
    });
    packed.map_err(|error| ErrorKind::InternalError.because(format!("writing COLLADA failed: {error}")))
}

/// The parts of a file that [`write`] made. Other programs' files use much that this does not know.
pub fn read_back(packing: Packing, bytes: &[u8]) -> Result<Vec<Part>> {
    match packing {
        Packing::Dae => read::parts(bytes),
        Packing::Kmz => {
            read::parts(&unpack(bytes).map_err(|error| damaged(format!("it cannot be unpacked: {error}")))?)
        }
    }
}

/// The model has no place on Earth, so it stands at latitude and longitude 0.
fn pack(model: &[u8]) -> io::Result<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .compression_level(Some(3))
        .last_modified_time(DateTime::default());
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("doc.kml", options)?;
    writeln!(
        zip,
        r#"<?xml version="1.0" encoding="UTF-8"?>
<kml xmlns="http://www.opengis.net/kml/2.2"><Placemark><name>Model</name><Model>
<altitudeMode>relativeToGround</altitudeMode>
<Location><longitude>0</longitude><latitude>0</latitude><altitude>0</altitude></Location>
<Link><href>{MODEL_PATH}</href></Link>
</Model></Placemark></kml>"#
    )?;
    zip.start_file(MODEL_PATH, options)?;
    zip.write_all(model)?;
    Ok(zip.finish()?.into_inner())
}

fn unpack(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut model = Vec::new();
    ZipArchive::new(Cursor::new(bytes))?.by_name(MODEL_PATH)?.take(MAX_FILE_BYTES).read_to_end(&mut model)?;
    Ok(model)
}
