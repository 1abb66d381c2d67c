//! Reads back the geometry of our own files: triangles with one input, in nodes that do not nest.

use std::{collections::HashMap, str::FromStr, sync::Arc};

use glam::{DAffine3, DMat4, DVec3};
use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};
use semloop_contracts::{Error, Mesh, Result};

use crate::files::{Part, refusal::damaged};

pub fn parts(bytes: &[u8]) -> Result<Vec<Part>> {
    let mut reader = Reader::from_str(std::str::from_utf8(bytes).map_err(malformed)?);
    let (mut geometries, mut parts) = (HashMap::new(), Vec::new());
    let (mut id, mut mesh, mut name) = (String::new(), Mesh::default(), None);
    let (mut millimetres, mut placement) = (1000.0, DAffine3::IDENTITY);
    loop {
        let start = match reader.read_event().map_err(malformed)? {
            Event::Start(start) | Event::Empty(start) => start,
            Event::End(end) if end.name().0 == b"geometry" => {
                if mesh.triangles.as_flattened().iter().any(|point| *point as usize >= mesh.points.len()) {
                    return Err(malformed("a triangle has a corner that is not listed"));
                }
                geometries.insert(format!("#{id}"), Arc::new(std::mem::take(&mut mesh)));
                continue;
            }
            Event::End(end) if end.name().0 == b"COLLADA" => return Ok(parts),
            Event::Eof => return Err(malformed("it is cut off")),
            _ => continue,
        };
        let mut text = || reader.read_text(start.name()).map_err(malformed);
        let required = |key| attribute(&start, key)?.ok_or_else(|| malformed(format!("an element has no `{key}`")));
        match start.name().0 {
            b"unit" => millimetres = 1000.0 * required("meter")?.parse::<f64>().map_err(malformed)?,
            b"geometry" => id = required("id")?,
            b"float_array" => {
                mesh.points.extend(rows(&text()?)?.into_iter().map(|row| DVec3::from_array(row) * millimetres))
            }
            b"p" => mesh.triangles.extend(rows::<u32, 3>(&text()?)?),
            b"node" => name = attribute(&start, "name")?,
            b"matrix" => {
                let terms = rows(&text()?)?.pop().ok_or_else(|| malformed("a matrix is empty"))?;
                placement = DAffine3::from_mat4(DMat4::from_cols_array(&terms).transpose());
                placement.translation *= millimetres;
            }
            b"instance_geometry" => {
                let mesh = geometries.get(&required("url")?).ok_or_else(|| malformed("a geometry is missing"))?;
                parts.push(Part { name: name.take(), mesh: mesh.clone(), placement, noise: 0.0 });
            }
            _ => {}
        }
    }
}

fn attribute(start: &BytesStart, key: &str) -> Result<Option<String>> {
    let found = start.try_get_attribute(key).map_err(malformed)?;
    let text =
        |value: &[u8]| Ok(quick_xml::escape::unescape(&String::from_utf8_lossy(value)).map_err(malformed)?.into());
    found.map(|attribute| text(&attribute.value)).transpose()
}

fn rows<T: FromStr + Copy, const N: usize>(text: &str) -> Result<Vec<[T; N]>> {
    let numbers = text.split_ascii_whitespace().map(|word| word.parse().map_err(|_| malformed("a number is wrong")));
    match numbers.collect::<Result<Vec<T>>>()?.as_chunks() {
        (rows, []) => Ok(rows.to_vec()),
        _ => Err(malformed("a list of numbers is cut off")),
    }
}

fn malformed(error: impl std::fmt::Display) -> Error {
    damaged(format!("the COLLADA is malformed: {error}"))
}
