//! STL, binary and text. Stored normals are ignored, since winding says the same and is more often right.

use glam::{DVec3, Vec3};
use semloop_contracts::{Bounds, Error, Mesh, Result, Unit};

use super::{
    Part, float32_noise,
    refusal::{check_coordinate, check_triangles, cut_off, damaged, on_line, quoted},
    text::{self, Coordinates},
};
use crate::mesh::{placed, tidy};

const TITLE_BYTES: usize = 80;
const HEADER_BYTES: usize = TITLE_BYTES + 4;
const RECORD_BYTES: usize = 50;

pub fn read(bytes: &[u8], unit: Unit) -> Result<Part> {
    // A binary title may begin "solid" too, but any count within the limit ends in a zero byte.
    let start = text::decode(&bytes[..bytes.len().min(HEADER_BYTES)]);
    if start.contains(|character: char| character.is_ascii_control() && !character.is_ascii_whitespace()) {
        read_binary(bytes, unit)
    } else {
        read_text(&text::decode(bytes), unit)
    }
}

fn read_binary(bytes: &[u8], unit: Unit) -> Result<Part> {
    let (count, body) = (bytes.get(TITLE_BYTES..).and_then(<[u8]>::split_first_chunk))
        .ok_or_else(|| cut_off("the file is cut off inside its header"))?;
    let count = u32::from_le_bytes(*count) as usize;
    let (records, remainder) = body.as_chunks::<RECORD_BYTES>();
    let mismatch = || format!("its header counts {count} triangles, but it holds {}", records.len());
    let (records, extra) = (records.split_at_checked(count))
        .ok_or_else(|| cut_off(format!("the file is cut off or is not an STL: {}", mismatch())))?;
    // Whole records that are not filler are triangles, and leaving them out would change the part.
    if remainder.is_empty() && extra.as_flattened().windows(2).any(|pair| pair[0] != pair[1]) {
        return Err(damaged(format!("the file is damaged: {}", mismatch())));
    }
    check_triangles(count)?;
    let mut points = Vec::with_capacity(3 * count);
    for (index, record) in records.iter().enumerate() {
        for corner in record[12..].as_chunks::<12>().0 {
            let point = binary_point(corner, unit);
            points.push(point.map_err(|error| error.about(format_args!("triangle {}", index + 1)))?);
        }
    }
    let mesh = tidied(points);
    let noise = float32_noise(mesh.bounds().map_or(0.0, Bounds::reach));
    Ok(Part::unplaced(None, mesh, noise))
}

fn binary_point(bytes: &[u8; 12], unit: Unit) -> Result<DVec3> {
    let numbers = bytes.as_chunks().0;
    let point = Vec3::from([0, 1, 2].map(|axis| f32::from_le_bytes(numbers[axis]))).as_dvec3() * unit.mm();
    if !point.is_finite() {
        return Err(damaged("a coordinate is not a finite number"));
    }
    check_coordinate(point.abs().max_element()).map(|()| point)
}

fn tidied(points: Vec<DVec3>) -> Mesh {
    let triangles = (0..points.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]).collect();
    tidy(Mesh { points, triangles })
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    File,
    Solid,
    Facet { corners: usize },
}

struct TextReader {
    within: Within,
    names: Vec<Option<String>>,
    points: Vec<DVec3>,
    coordinates: Coordinates,
}

fn read_text(text: &str, unit: Unit) -> Result<Part> {
    let coordinates = Coordinates::new(unit.mm());
    let mut reader = TextReader { within: Within::File, names: Vec::new(), points: Vec::new(), coordinates };
    let mut lines = text::lines(text::unpadded(text)).peekable();
    while let Some((number, line)) = lines.next() {
        let outcome = reader.line(line);
        if lines.peek().is_none() && reader.within != Within::File {
            return Err(on_line(number)(cut_off("the file is cut off before \"endsolid\"")));
        }
        outcome.map_err(on_line(number))?;
    }
    let name = if reader.names.len() == 1 { reader.names.remove(0) } else { None };
    Ok(Part::unplaced(name, tidied(reader.points), reader.coordinates.noise()))
}

impl TextReader {
    fn line(&mut self, line: &str) -> Result<()> {
        let mut words = line.split_ascii_whitespace();
        while let Some(word) = words.next() {
            let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
            match self.within {
                Within::Facet { corners } if is("vertex") => {
                    self.points.push(self.coordinates.point(&mut words)?);
                    self.within = Within::Facet { corners: corners + 1 };
                    check_triangles(self.points.len() / 3)?;
                }
                Within::Facet { .. } if is("normal") => _ = words.nth(2),
                Within::Facet { .. } if is("outer") || is("loop") || is("endloop") => {}
                Within::Facet { corners: 3 } if is("endfacet") => self.within = Within::Solid,
                Within::Facet { corners } if is("endfacet") => {
                    return Err(damaged(format!("a facet has {corners} vertices, not 3")));
                }
                Within::Solid if is("facet") => self.within = Within::Facet { corners: 0 },
                Within::Solid if is("color") => break,
                Within::Solid if is("endsolid") => {
                    self.within = Within::File;
                    break;
                }
                Within::File if is("solid") => {
                    self.names.push(text::name(&line.trim_ascii_start()[word.len()..]));
                    self.within = Within::Solid;
                    break;
                }
                Within::File => return Err(unexpected(word, "\"solid\"")),
                Within::Solid => return Err(unexpected(word, "\"facet\" or \"endsolid\"")),
                Within::Facet { .. } => return Err(unexpected(word, "\"vertex\" or \"endfacet\"")),
            }
        }
        Ok(())
    }
}

fn unexpected(word: &str, expected: &str) -> Error {
    damaged(format!("found {} where an STL has {expected}", quoted(word)))
}

pub fn write(parts: &[&Part], unit: Unit) -> Vec<u8> {
    let count: usize = parts.iter().map(|part| part.mesh.triangles.len()).sum();
    let mut bytes = format!("{:TITLE_BYTES$}", format!("semloop binary STL, unit: {unit}")).into_bytes();
    bytes.reserve(4 + RECORD_BYTES * count);
    bytes.extend((count as u32).to_le_bytes());
    for part in parts {
        let mesh = placed(&part.mesh, &part.placement);
        for triangle in 0..mesh.triangles.len() {
            let [a, b, c] = mesh.corners(triangle).map(|corner| corner / unit.mm());
            for vector in [(b - a).cross(c - a).normalize_or_zero(), a, b, c] {
                bytes.extend(vector.as_vec3().to_array().map(f32::to_le_bytes).as_flattened());
            }
            bytes.extend([0, 0]);
        }
    }
    bytes
}
