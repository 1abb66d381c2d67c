//! Files of exact geometry, which the host writes and then reads back.

use std::{collections::HashMap, sync::Arc};

use semloop_contracts::{
    Blob, BoundsState, ErrorKind, ExactFile, ExactPart, ExactShape, Provider, Result, ShapeSource, Stop, Unit,
};
use serde_json::{Value, json};

use super::Staged;
use crate::{model::Occurrence, store::Document, wording};

/// An export that only waits for its turn with the host.
pub(crate) struct ExactExport {
    format: &'static str,
    file: ExactFile,
    volume: f64,
    /// How far the volume may be off, in the model and again in the file.
    error: f64,
    solids: u32,
}

impl ExactExport {
    pub fn new(occurrences: &[Occurrence], document: &Document, format: &'static str) -> Result<Self> {
        let mut export = Self { format, file: ExactFile::default(), volume: 0.0, error: 0.0, solids: 0 };
        let mut indices = HashMap::new();
        for Occurrence { entity, placement, .. } in occurrences {
            let placed = entity.shape().ok_or_else(|| {
                ErrorKind::ModelExportFailed
                    .because(format!("{entity} is made of loose faces or edges, which have no exact form"))
                    .with_hint("Make it a solid with `to_solid`, leave it out with `targets`, or use .3mf.")
            })?;
            let shape = *indices.entry(placed.key).or_insert(export.file.shapes.len());
            if shape == export.file.shapes.len() {
                let native = document.shape(placed.key)?.native.clone().ok_or_else(|| {
                    ErrorKind::ModelExportFailed
                        .because(format!("{entity} is a mesh, and has no exact form"))
                        .with_hint("Leave it out with `targets`, or use .3mf.")
                })?;
                let measures = placed.measures.clone();
                export.file.shapes.push(Arc::new(ExactShape { native: Blob(native), measures, recorded_volume: None }));
            }
            export.file.parts.push(ExactPart { name: entity.properties.name.clone(), shape, placement: *placement });
            let growth = (placement.matrix3.determinant() / entity.placement.matrix3.determinant()).abs();
            export.volume += placed.measures.volume.unwrap_or(0.0) * growth;
            export.error += placed.measures.accuracy.volume * growth;
            export.solids += placed.measures.solids;
        }
        Ok(export)
    }

    /// Writes the file into `staged`, publishes it, and gives its figures as read back.
    pub fn run(self, provider: &mut dyn Provider, stop: &Stop, staged: Staged, unit: Unit) -> Result<Value> {
        let refuse = |why: String| {
            ErrorKind::ModelExportFailed
                .because(format!("the file was not kept, because as read back {why}"))
                .with_hint("Try another format, or export the parts one at a time.")
        };
        let bytes = staged.write(&provider.write_file(self.format, self.file, stop)?.0)?;
        let size_bytes = bytes.len();
        let found = provider.read_file(self.format, Blob(bytes), stop).map_err(|error| match error.kind {
            ErrorKind::ProviderUnavailable => error,
            _ => refuse(error.message),
        })?;
        let each = || found.parts.iter().map(|part| (&found.shapes[part.shape].measures, &part.placement));
        let volume: f64 = each().map(|(it, at)| it.volume.unwrap_or(0.0) * at.matrix3.determinant().abs()).sum();
        let solids: u32 = each().map(|(measures, _)| measures.solids).sum();
        if solids != self.solids {
            return Err(refuse(format!("it has {solids} solids, not {}", self.solids)));
        }
        if (volume - self.volume).abs() > 1e-5 * self.volume + 2.0 * self.error {
            return Err(refuse(format!(
                "its volume is {}, not {}",
                wording::number(volume),
                wording::number(self.volume)
            )));
        }
        staged.publish()?;
        let is_closed = each().all(|(measures, _)| measures.volume.is_some());
        // A turned part's bounds cannot be had from its own, so they are given only where they are tight.
        let is_square =
            each().all(|(_, at)| at.matrix3.to_cols_array().iter().filter(|it| it.abs() > 1e-12).count() == 3);
        let bounds = each().map(|(measures, at)| measures.bounds.placed(at)).reduce(semloop_contracts::Bounds::union);
        Ok(json!({
            "size_bytes": size_bytes,
            "file_unit": Unit::Mm,
            "parts": found.parts.len(),
            "solids": solids,
            "manifold": is_closed,
            "volume": is_closed.then(|| unit.report(volume, 3)),
            "area": unit.report(each().map(|(measures, _)| measures.area).sum(), 2),
            "bounds": bounds.filter(|_| is_square).map(|bounds| BoundsState::new(bounds, unit)),
        }))
    }
}
