//! Mesh files, which are published only after they have been read back and measured.

use std::{collections::HashMap, sync::Arc};

use semloop_contracts::{Bounds, BoundsState, ErrorKind, Result, Unit, limits::MAX_TRIANGLES};
use semloop_geometry::{
    files::{self, Format, Part, collada::Packing},
    mesh,
};
use serde_json::{Value, json};

use super::Staged;
use crate::{
    model::{Model, Occurrence},
    store::Document,
    wording,
};

/// The totals of some parts. Files may group the same triangles into other parts, so only totals compare.
pub(super) struct Totals {
    /// None unless every part is closed.
    pub volume: Option<f64>,
    pub area: f64,
    pub bounds: Bounds,
    pub triangles: usize,
}

impl Totals {
    pub fn of(parts: &[Part]) -> Option<Self> {
        let each = parts.iter().filter_map(|part| {
            let mesh::Figures { volume, area, bounds, .. } = mesh::figures(&part.mesh, &part.placement)?;
            Some(Self { volume, area, bounds, triangles: part.mesh.triangles.len() })
        });
        each.reduce(|sum, next| Self {
            volume: sum.volume.zip(next.volume).map(|(sum, next)| sum + next),
            area: sum.area + next.area,
            bounds: sum.bounds.union(next.bounds),
            triangles: sum.triangles + next.triangles,
        })
    }

    /// How the file differs from the model by more than `relative`, if it does.
    pub fn mismatch(&self, found: &Self, relative: f64) -> Option<String> {
        let differs = |wanted: f64, found: f64| (wanted - found).abs() > relative * wanted;
        let margin = relative * self.bounds.size().max_element();
        let (what, wanted, found) = match (self.volume, found.volume) {
            (Some(_), None) => return Some("it is not closed".to_owned()),
            (Some(wanted), Some(found)) if differs(wanted, found) => ("volume", wanted, found),
            _ if differs(self.area, found.area) => ("area", self.area, found.area),
            _ if self.bounds.min.abs_diff_eq(found.bounds.min, margin)
                && self.bounds.max.abs_diff_eq(found.bounds.max, margin) =>
            {
                return None;
            }
            _ => {
                let span =
                    |it: Bounds| [it.min, it.max].map(|at| wording::point(Unit::Mm.report_point(at))).join(" to ");
                return Some(format!("it has other bounds: {} mm, not {}", span(found.bounds), span(self.bounds)));
            }
        };
        Some(format!("its {what} is {}, not {}", wording::number(found), wording::number(wanted)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MeshFormat {
    Plain(Format),
    /// It has materials too, and is not imported.
    Collada(Packing),
}

/// Writes the shapes into `staged`, publishes it, and gives the figures of the file as read back.
pub(crate) fn export_meshes(
    occurrences: &[Occurrence],
    model: &Model,
    document: &Document,
    format: MeshFormat,
    unit: Unit,
    staged: Staged,
) -> Result<Value> {
    let (mut meshes, mut parts, mut sources) = (HashMap::new(), Vec::new(), Vec::new());
    for at @ Occurrence { entity, placement, drawing, .. } in occurrences {
        let Some(key) = at.key() else { continue };
        let mesh = match meshes.get(&key).or(drawing.as_ref().and_then(|drawing| drawing.closed.as_ref())) {
            Some(mesh) => Arc::clone(mesh),
            None => Arc::new(at.shape(&mut |entity| document.shape_of(entity))?.mesh().clone()),
        };
        if mesh.triangles.is_empty() {
            continue;
        }
        meshes.insert(key, mesh.clone());
        parts.push(Part { name: entity.properties.name.clone(), mesh, placement: *placement, noise: 0.0 });
        sources.push(at);
    }
    let stores_copies = matches!(format, MeshFormat::Plain(Format::Stl | Format::Obj));
    let written: usize = match stores_copies {
        true => parts.iter().map(|part| part.mesh.triangles.len()).sum(),
        false => meshes.values().map(|mesh| mesh.triangles.len()).sum(),
    };
    if written > MAX_TRIANGLES {
        return Err(ErrorKind::ComplexityBudgetExceeded
            .because(format!("the file would have {written} triangles; the limit is {MAX_TRIANGLES}"))
            .with_hint("Give `targets`, or use .3mf, which stores copies once."));
    }
    let bytes = staged.write(&match format {
        MeshFormat::Plain(format) => files::write(format, &parts, unit)?,
        MeshFormat::Collada(packing) => super::collada::write(packing, &parts, &sources, model)?,
    })?;
    let is_stl = format == MeshFormat::Plain(Format::Stl);
    let refuse = |why: String| {
        let error = ErrorKind::ModelExportFailed.because(format!("the file was not kept, because as read back {why}"));
        match is_stl {
            true => error.with_hint(
                "STL rounds to 32 bits and joins parts that touch. Use .3mf, or move the part near the origin.",
            ),
            false => error.with_hint("Try another format, or export the parts one at a time."),
        }
    };
    let read_back = match format {
        MeshFormat::Plain(format) => files::read(format, &bytes, unit),
        MeshFormat::Collada(packing) => files::collada::read_back(packing, &bytes),
    };
    let read_back = read_back.map_err(|error| refuse(error.message))?;
    let (Some(wanted), Some(found)) = (Totals::of(&parts), Totals::of(&read_back)) else {
        return Err(refuse("it is empty".to_owned()));
    };
    if let Some(why) = wanted.mismatch(&found, if is_stl { 5e-4 } else { 1e-6 }) {
        return Err(refuse(why));
    }
    staged.publish()?;
    Ok(json!({
        "size_bytes": bytes.len(),
        "file_unit": if matches!(format, MeshFormat::Plain(plain) if !plain.carries_unit()) { unit } else { Unit::Mm },
        "parts": read_back.len(),
        "triangles": found.triangles,
        "manifold": found.volume.is_some(),
        "volume": found.volume.map(|volume| unit.report(volume, 3)),
        "area": unit.report(found.area, 2),
        "bounds": BoundsState::new(found.bounds, unit),
    }))
}
