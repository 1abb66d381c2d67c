//! Writes a 3MF that needs only the core specification.

use std::{
    collections::HashMap,
    io::{self, BufWriter, Cursor, Write},
    sync::Arc,
};

use glam::{DAffine3, DMat3, DVec3};
use semloop_contracts::{Bounds, ErrorKind, Mesh, Result};
use zip::{CompressionMethod, DateTime, ZipWriter, write::SimpleFileOptions};

use super::{CORE_NAMESPACE, MODEL_RELATIONSHIP, RELATIONSHIPS_PATH};
use crate::{
    files::{Part, check_placed, refusal::check_triangles, text::name_attribute},
    mesh::{open_edges, placed, separated},
};

const MODEL_PATH: &str = "3D/3dmodel.model";
const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;
const CONTENT_TYPES: &str = r#"<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>
</Types>"#;

/// A mesh object.
struct Stored<'a> {
    mesh: &'a Mesh,
    bounds: Option<Bounds>,
    baked: DMat3,
    /// The name of its parts, if they all have the same.
    name: Option<&'a str>,
}

struct Item<'a> {
    stored: usize,
    name: Option<&'a str>,
    transform: DAffine3,
}

pub fn write(parts: &[&Part]) -> Result<Vec<u8>> {
    let (mut stored, mut items) = (Vec::new(), Vec::new());
    let (mut known, mut triangles) = (HashMap::new(), 0);
    for part in parts {
        let (mesh, name) = (&*part.mesh, part.name.as_deref());
        let (baked, transform) = split(&part.placement);
        let index =
            *known.entry((Arc::as_ptr(&part.mesh), baked.to_cols_array().map(f64::to_bits))).or_insert_with(|| {
                triangles += mesh.triangles.len();
                stored.push(Stored { mesh, bounds: mesh.bounds(), baked, name });
                stored.len() - 1
            });
        check_triangles(triangles)?;
        check_placed(mesh, stored[index].bounds, &part.placement)?;
        stored[index].name.take_if(|shared| Some(*shared) != name);
        items.push(Item { stored: index, name, transform });
    }
    pack(&stored, &items).map_err(|error| ErrorKind::InternalError.because(format!("packing the 3MF failed: {error}")))
}

/// What goes into the points, and what stays a transform. Slicers turn mirrors inside out and drop shear.
fn split(placement: &DAffine3) -> (DMat3, DAffine3) {
    let [x, y, z] = [0, 1, 2].map(|axis| placement.matrix3.col(axis).normalize());
    if [x.dot(y), y.dot(z), z.dot(x)].iter().any(|cosine| cosine.abs() > 1e-9) {
        (placement.matrix3, DAffine3::from_translation(placement.translation))
    } else if placement.matrix3.determinant() < 0.0 {
        // One mirrored copy serves every mirror plane.
        let mirror = DMat3::from_diagonal(DVec3::new(-1.0, 1.0, 1.0));
        (mirror, *placement * DAffine3::from_mat3(mirror))
    } else {
        (DMat3::IDENTITY, *placement)
    }
}

fn pack(stored: &[Stored], items: &[Item]) -> io::Result<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .compression_level(Some(3))
        .last_modified_time(DateTime::default());
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("[Content_Types].xml", options)?;
    writeln!(zip, "{DECLARATION}\n{CONTENT_TYPES}")?;
    zip.start_file(RELATIONSHIPS_PATH, options)?;
    writeln!(
        zip,
        r#"{DECLARATION}
<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="rel0" Target="/{MODEL_PATH}" Type="{MODEL_RELATIONSHIP}"/>
</Relationships>"#
    )?;
    zip.start_file(MODEL_PATH, options)?;
    let mut out = BufWriter::with_capacity(1 << 16, zip);
    write_model(&mut out, stored, items)?;
    Ok(out.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?.into_inner())
}

fn write_model(out: &mut impl Write, stored: &[Stored], items: &[Item]) -> io::Result<()> {
    writeln!(out, "{DECLARATION}\n<model unit=\"millimeter\" xmlns=\"{CORE_NAMESPACE}\">")?;
    writeln!(out, "<metadata name=\"Application\">semloop</metadata>\n<resources>")?;
    for (index, object) in stored.iter().enumerate() {
        write_mesh(out, index + 1, object)?;
    }
    // Only objects have names, so a copy with a name of its own gets an object round the shared mesh.
    let (mut ids, mut last_id) = (Vec::new(), stored.len());
    for item in items {
        let mesh_id = item.stored + 1;
        if item.name == stored[item.stored].name {
            ids.push(mesh_id);
            continue;
        }
        last_id += 1;
        ids.push(last_id);
        write!(out, r#"<object id="{last_id}"{}>"#, name_attribute(item.name))?;
        writeln!(out, r#"<components><component objectid="{mesh_id}"/></components></object>"#)?;
    }
    writeln!(out, "</resources>\n<build>")?;
    for (item, id) in items.iter().zip(ids) {
        write!(out, r#"<item objectid="{id}""#)?;
        if item.transform != DAffine3::IDENTITY {
            let numbers = item.transform.to_cols_array().map(|number| (number + 0.0).to_string());
            write!(out, r#" transform="{}""#, numbers.join(" "))?;
        }
        writeln!(out, "/>")?;
    }
    writeln!(out, "</build>\n</model>")
}

fn write_mesh(out: &mut impl Write, id: usize, object: &Stored) -> io::Result<()> {
    let mesh = placed(object.mesh, &DAffine3::from_mat3(object.baked));
    // An object of the type `model` must have exactly two triangles at every edge.
    let (kind, mesh) =
        if open_edges(&mesh) == 0 { ("model", separated(&mesh).unwrap_or(mesh)) } else { ("surface", mesh) };
    writeln!(out, "<object id=\"{id}\" type=\"{kind}\"{}>\n<mesh>\n<vertices>", name_attribute(object.name))?;
    for DVec3 { x, y, z } in mesh.points {
        writeln!(out, r#"<vertex x="{x}" y="{y}" z="{z}"/>"#)?;
    }
    writeln!(out, "</vertices>\n<triangles>")?;
    for [a, b, c] in mesh.triangles {
        writeln!(out, r#"<triangle v1="{a}" v2="{b}" v3="{c}"/>"#)?;
    }
    writeln!(out, "</triangles>\n</mesh>\n</object>")
}
