//! Reading back what a host exported.

use semloop_contracts::{BoundsState, ErrorKind, Result, Unit};
use semloop_geometry::files::{Part, image};
use serde_json::{Value, json};

use super::{export::Totals, glb};
use crate::{Engine, model::Occurrence};

/// What a file of each format has near its start.
const SIGNATURES: [(&str, &[u8]); 5] =
    [("kmz", b"PK\x03\x04"), ("usdz", b"PK\x03\x04"), ("dae", b"<COLLADA"), ("pdf", b"%PDF"), ("fbx", b"FBX")];

/// Gives the file's figures. Its triangles are compared with `shown`, if that is all that should be in it.
pub(crate) fn check_host_export(
    format: &str,
    bytes: &[u8],
    pixels: Option<[u32; 2]>,
    shown: Option<&[Occurrence]>,
    engine: &Engine,
    unit: Unit,
) -> Result<Value> {
    let refuse = |why: &str| {
        ErrorKind::ModelExportFailed
            .because(format!("the host's file was not kept, because as read back {why}"))
            .with_hint("Try another format, or export the parts one at a time.")
    };
    if let Some(wanted) = pixels {
        return match image::summarize(bytes).is_ok_and(|found| found.pixels == wanted) {
            true => Ok(json!({"width": wanted[0], "height": wanted[1]})),
            false => Err(refuse("it is no picture of that size")),
        };
    }
    if format != "glb" {
        let start = &bytes[..bytes.len().min(4096)];
        let is_signed = |signature: &[u8]| start.windows(signature.len()).any(|window| window == signature);
        let signature = SIGNATURES.iter().find(|(known, _)| *known == format);
        return match !bytes.is_empty() && signature.is_none_or(|(_, signature)| is_signed(signature)) {
            true => Ok(json!({"measured": false})),
            false => Err(refuse(&format!("it is no {format} file"))),
        };
    }
    let parts = glb::parts(bytes).ok_or_else(|| refuse("it is no binary glTF with plain triangles"))?;
    let found = Totals::of(&parts).ok_or_else(|| refuse("it is empty"))?;
    let mut wanted = Vec::new();
    for at in shown.into_iter().flatten().filter(|at| at.key().is_some()) {
        let mesh = at.shape(&mut |entity| engine.document().shape_of(entity))?.mesh().clone().into();
        wanted.push(Part { name: None, mesh, placement: at.placement, noise: 0.0 });
    }
    // A host with exact surfaces cuts them into triangles of its own.
    let relative = if engine.descriptor().exact { 1e-2 } else { 5e-4 };
    if let Some(why) = Totals::of(&wanted).and_then(|wanted| wanted.mismatch(&found, relative)) {
        return Err(refuse(&why));
    }
    Ok(json!({
        "file_unit": Unit::M,
        "parts": parts.len(),
        "triangles": found.triangles,
        "manifold": found.volume.is_some(),
        "volume": found.volume.map(|volume| unit.report(volume, 3)),
        "area": unit.report(found.area, 2),
        "bounds": BoundsState::new(found.bounds, unit),
    }))
}
