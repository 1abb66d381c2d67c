//! Reads and writes STL, OBJ and 3MF, as bytes.
//!
//! The parsers are our own because the format crates give no line numbers, keep no record of the digits written,
//! and take no limits; nor does the small 3MF crate follow relationships or `p:path`.

pub mod collada;
pub mod flat;
pub mod image;
mod obj;
mod refusal;
mod stl;
#[cfg(test)]
mod tests;
mod text;
mod three_mf;

use std::sync::Arc;

use glam::DAffine3;
use semloop_contracts::{Bounds, ErrorKind, Mesh, Result, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Stl,
    Obj,
    ThreeMf,
}

impl Format {
    /// The format for an extension without its dot, in any case.
    pub fn from_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "stl" => Some(Self::Stl),
            "obj" => Some(Self::Obj),
            "3mf" => Some(Self::ThreeMf),
            _ => None,
        }
    }

    /// Whether a file says which unit it is in.
    pub fn carries_unit(self) -> bool {
        self == Self::ThreeMf
    }
}

/// One object of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub name: Option<String>,
    /// Tidied, in millimetres. Repeated uses of one object share it.
    pub mesh: Arc<Mesh>,
    pub placement: DAffine3,
    /// How far the file's rounding may have moved a point of `mesh`, in millimetres.
    pub noise: f64,
}

impl Part {
    fn unplaced(name: Option<String>, mesh: Mesh, noise: f64) -> Self {
        Self { name, mesh: Arc::new(mesh), placement: DAffine3::IDENTITY, noise }
    }
}

/// The parts of a file: at least one, each with triangles. `unit` is for formats that carry none.
pub fn read(format: Format, bytes: &[u8], unit: Unit) -> Result<Vec<Part>> {
    if bytes.is_empty() {
        return Err(refusal::cut_off("the file is empty"));
    }
    refusal::check_bytes(bytes.len() as u64)?;
    let mut parts = match format {
        Format::Stl => vec![stl::read(bytes, unit)?],
        Format::Obj => obj::read(bytes, unit)?,
        Format::ThreeMf => three_mf::read(bytes)?,
    };
    parts.retain(|part| !part.mesh.triangles.is_empty());
    if parts.is_empty() {
        return Err(refusal::no_triangles());
    }
    Ok(parts)
}

/// A binary STL or an OBJ in `unit`, or a 3MF in millimetres. The same parts give the same bytes.
pub fn write(format: Format, parts: &[Part], unit: Unit) -> Result<Vec<u8>> {
    let parts: Vec<&Part> = parts.iter().filter(|part| !part.mesh.triangles.is_empty()).collect();
    if parts.is_empty() {
        let error = ErrorKind::InvalidArgument.because("there are no triangles to write");
        return Err(error.with_hint("Export at least one solid or mesh."));
    }
    refusal::check_parts(parts.len())?;
    match format {
        Format::Stl => check_baked(&parts).map(|()| stl::write(&parts, unit)),
        Format::Obj => check_baked(&parts).map(|()| obj::write(&parts, unit)),
        Format::ThreeMf => three_mf::write(&parts),
    }
}

/// Refuses parts that could not be read back from a format that stores every copy.
fn check_baked(parts: &[&Part]) -> Result<()> {
    refusal::check_triangles(parts.iter().map(|part| part.mesh.triangles.len()).sum())
        .map_err(|error| error.with_hint("Export fewer entities, or as 3MF, which stores copies once."))?;
    parts.iter().try_for_each(|part| check_placed(&part.mesh, part.mesh.bounds(), &part.placement))
}

/// Refuses a placement that flattens the mesh or takes it too far. `bounds` spares most copies a pass over the points.
fn check_placed(mesh: &Mesh, bounds: Option<Bounds>, placement: &DAffine3) -> Result<()> {
    if !placement.is_finite() || !placement.matrix3.determinant().is_normal() {
        return Err(refusal::damaged("a transform flattens the part or is not finite"));
    }
    if bounds.is_none_or(|bounds| refusal::check_coordinate(bounds.placed(placement).reach()).is_ok()) {
        return Ok(());
    }
    let mut points = mesh.points.iter().map(|point| placement.transform_point3(*point));
    points.try_for_each(|point| point.to_array().into_iter().try_for_each(refusal::check_coordinate))
}

/// How far rounding to float32 can move a point whose largest coordinate is `reach`.
fn float32_noise(reach: f64) -> f64 {
    f64::from(f32::EPSILON) * reach
}
