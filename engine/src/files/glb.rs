//! The triangles of a binary glTF 2.0 file that a host has written, in the model's frame.

use std::{collections::HashMap, sync::Arc};

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3};
use semloop_contracts::{
    Mesh,
    limits::{MAX_OCCURRENCES, MAX_TRIANGLES},
};
use semloop_geometry::{files::Part, mesh};
use serde::Deserialize;
use serde_json::Value;

const TRIANGLES: u64 = 4;

/// Reads one number of an accessor.
type Component = fn(&[u8]) -> Option<f64>;

struct Glb<'a> {
    json: Value,
    binary: &'a [u8],
}

/// Gives nothing for a file that is damaged, or that uses compressed or sparse data.
pub(super) fn parts(bytes: &[u8]) -> Option<Vec<Part>> {
    let (json, rest) = chunk(bytes.strip_prefix(b"glTF\x02\0\0\0")?.get(4..)?, b"JSON")?;
    let glb = Glb { json: serde_json::from_slice(json).ok()?, binary: chunk(rest, b"BIN\0")?.0 };
    // glTF is in metres, with +Y up and +Z to the front.
    let to_model = DAffine3::from_mat3(DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y) * 1000.0);
    let scene = &glb.json["scenes"][index(&glb.json["scene"]).unwrap_or(0)];
    let mut pending: Vec<_> = scene["nodes"].as_array()?.iter().map(|node| (node, to_model)).collect();
    let (mut parts, mut meshes, mut visited) = (Vec::new(), HashMap::new(), 0);
    while let Some((node, outer)) = pending.pop() {
        visited += 1;
        let node = glb.json["nodes"].get(index(node)?).filter(|_| visited <= 2 * MAX_OCCURRENCES as usize)?;
        let placement = outer * transform(node);
        pending.extend(node["children"].as_array().into_iter().flatten().map(|child| (child, placement)));
        let Some(number) = index(&node["mesh"]) else { continue };
        let mesh = meshes.entry(number).or_insert_with(|| glb.mesh(number).map(Arc::new)).clone()?;
        parts.push(Part { name: None, mesh, placement, noise: 0.0 });
    }
    Some(parts)
}

/// A chunk's contents, and what follows it.
fn chunk<'a>(bytes: &'a [u8], kind: &[u8; 4]) -> Option<(&'a [u8], &'a [u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.strip_prefix(kind)?.split_at_checked(u32::from_le_bytes(*length) as usize)
}

fn index(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

fn transform(node: &Value) -> DAffine3 {
    if let Ok(matrix) = DMat4::deserialize(&node["matrix"]) {
        return DAffine3::from_mat4(matrix);
    }
    DAffine3::from_scale_rotation_translation(
        DVec3::deserialize(&node["scale"]).unwrap_or(DVec3::ONE),
        DQuat::deserialize(&node["rotation"]).map_or(DQuat::IDENTITY, DQuat::normalize),
        DVec3::deserialize(&node["translation"]).unwrap_or(DVec3::ZERO),
    )
}

impl Glb<'_> {
    fn mesh(&self, number: usize) -> Option<Mesh> {
        let mut whole = Mesh::default();
        let primitives = self.json["meshes"][number]["primitives"].as_array()?;
        for primitive in primitives.iter().filter(|it| it["mode"].as_u64().unwrap_or(TRIANGLES) == TRIANGLES) {
            let coordinates = self.numbers(&primitive["attributes"]["POSITION"], 3)?;
            let (first, count) = (whole.points.len() as u32, coordinates.len() as u32 / 3);
            let corners: Vec<u32> = match primitive.get("indices") {
                Some(indices) => self.numbers(indices, 1)?.into_iter().map(|corner| corner as u32).collect(),
                None => (0..count).collect(),
            };
            if corners.iter().any(|corner| *corner >= count) || whole.triangles.len() > MAX_TRIANGLES {
                return None;
            }
            whole.points.extend(coordinates.as_chunks().0.iter().copied().map(DVec3::from_array));
            whole.triangles.extend(corners.as_chunks().0.iter().map(|it: &[u32; 3]| it.map(|corner| corner + first)));
        }
        Some(mesh::tidy(whole))
    }

    /// The components of an accessor whose elements have `width` of them.
    fn numbers(&self, accessor: &Value, width: usize) -> Option<Vec<f64>> {
        let accessor = self.json["accessors"].get(index(accessor)?).filter(|it| it.get("sparse").is_none())?;
        let view = &self.json["bufferViews"][index(&accessor["bufferView"])?];
        let (size, read): (usize, Component) = match accessor["componentType"].as_u64()? {
            5121 => (1, |bytes| Some((*bytes.first()?).into())),
            5123 => (2, |bytes| Some(u16::from_le_bytes(*bytes.first_chunk()?).into())),
            5125 => (4, |bytes| Some(u32::from_le_bytes(*bytes.first_chunk()?).into())),
            5126 => (4, |bytes| Some(f32::from_le_bytes(*bytes.first_chunk()?).into())),
            _ => return None,
        };
        let [outer, inner] = [view, accessor].map(|it| index(&it["byteOffset"]).unwrap_or(0));
        let data = self.binary.get(outer..)?.get(..index(&view["byteLength"])?)?.get(inner..)?;
        let (stride, count) = (index(&view["byteStride"]).unwrap_or(0).max(size * width), index(&accessor["count"])?);
        let components = data.chunks(stride).take(count).flat_map(|element| element.chunks(size).take(width));
        let numbers: Vec<f64> = components.map(|it| read(it).filter(|it| it.is_finite())).collect::<Option<_>>()?;
        (Some(numbers.len()) == count.checked_mul(width)).then_some(numbers)
    }
}
