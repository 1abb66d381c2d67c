//! Why a file is refused, and what to do about it.

use semloop_contracts::{
    Error, ErrorKind, Result,
    limits::{MAX_EXTENT_MM, MAX_FILE_BYTES, MAX_NEW_ENTITIES, MAX_TRIANGLES},
};

const LIGHTER: &str = "Export it with a coarser mesh, or in several files.";

pub fn damaged(message: impl Into<String>) -> Error {
    let hint = "Check that the extension matches the contents, or export the file again from the program that made it.";
    ErrorKind::InvalidArgument.because(message).with_hint(hint)
}

pub fn cut_off(message: impl Into<String>) -> Error {
    damaged(message).with_hint("The file may not have been saved or copied whole. Export or copy it again.")
}

pub fn no_triangles() -> Error {
    damaged("the file has no triangles")
        .with_hint("Points and curves are not read. Check that the file is whole, and was exported as a mesh.")
}

pub fn too_much(message: impl Into<String>) -> Error {
    ErrorKind::ComplexityBudgetExceeded.because(message).with_hint(LIGHTER)
}

pub fn on_line(line: usize) -> impl Fn(Error) -> Error {
    move |error| error.about(format_args!("line {line}"))
}

/// A piece of the file for a message, kept short.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

pub fn check_bytes(count: u64) -> Result<()> {
    check_count(count, MAX_FILE_BYTES, "bytes")
}

pub fn check_triangles(count: usize) -> Result<()> {
    check_count(count as u64, MAX_TRIANGLES as u64, "triangles")
}

pub fn check_points(count: usize) -> Result<()> {
    check_count(count as u64, 3 * MAX_TRIANGLES as u64, "points")
}

pub fn check_parts(count: usize) -> Result<()> {
    check_count(count as u64, MAX_NEW_ENTITIES as u64, "parts")
}

pub fn check_count(count: u64, limit: u64, things: &str) -> Result<()> {
    if count > limit {
        Err(too_much(format!("there are more than {limit} {things}, which is the limit")))
    } else {
        Ok(())
    }
}

pub fn check_coordinate(millimetres: f64) -> Result<()> {
    if millimetres.abs() <= MAX_EXTENT_MM {
        return Ok(());
    }
    Err(too_much(format!("a coordinate of {millimetres:e} mm is past the limit of {MAX_EXTENT_MM:e} mm"))
        .with_hint("Check the unit, or move the part nearer the origin before exporting it."))
}
