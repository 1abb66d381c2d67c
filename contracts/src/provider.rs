use std::{collections::BTreeSet, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Blob, Briefing, EntityFacts, EntityId, ErrorKind, ExactFile, Export, HostDocument, HostOp, HostTables, OpKind,
    Program, Result, Shape, ShapeKey, Stop,
};

/// What a provider is and can do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Descriptor {
    pub name: String,
    pub host_version: String,
    pub operations: BTreeSet<OpKind>,
    /// The formats of exact geometry that it reads and writes, such as `step`. Mesh files need no provider.
    #[serde(default)]
    pub formats: BTreeSet<String>,
    /// Whether curved faces are exact, not faceted.
    pub exact: bool,
    /// Whether the host says what changed. If not, the engine rescans after every step.
    pub reports_changes: bool,
    /// Whether a person may be working in the host. The engine never rebuilds such a host unasked.
    pub live: bool,
    /// How far two readings of one entity can differ, in millimetres.
    pub tolerance: f64,
    #[serde(flatten)]
    pub program: Program,
}

impl Descriptor {
    /// Whether the cost of an edit follows the change, and not the model.
    pub fn is_flat(&self) -> bool {
        self.reports_changes && !self.program.surveys
    }
}

/// The entities that a host has touched.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    /// Those that exist, as they are now. Listing an unchanged one does no harm.
    pub present: Vec<EntityFacts>,
    pub absent: Vec<EntityId>,
}

/// The shapes that a document holds.
pub trait ShapeSource: Send + Sync {
    fn shape(&self, key: ShapeKey) -> Result<Arc<Shape>>;
}

/// A CAD host. It applies operations and reports facts; the engine decides and trusts none of it.
///
/// After a panic, or an error of kind `provider_unavailable`, the engine assumes nothing about the host's state.
pub trait Provider: Send {
    fn descriptor(&self) -> Descriptor;

    /// Drops all state, any open transaction included, and holds exactly these entities.
    fn load(&mut self, entities: &mut dyn Iterator<Item = &EntityFacts>, shapes: Arc<dyn ShapeSource>) -> Result<()>;

    /// Connects to a live host and leaves its state as it is. The engine calls this in place of `load`.
    fn attach(&mut self, _shapes: Arc<dyn ShapeSource>) -> Result<()> {
        Ok(())
    }

    /// Opens a transaction. They do not nest. `label` is for the host's own undo list.
    fn begin(&mut self, label: &str) -> Result<()>;

    /// Applies operations in order. It may fail halfway, and should fail soon after `stop` is requested.
    fn apply(&mut self, operations: &[HostOp], stop: &Stop) -> Result<()>;

    /// Everything touched since the last call or `load`, whether by an operation, an abort or a person.
    fn changes(&mut self) -> Result<Changes>;

    fn commit(&mut self) -> Result<()>;

    fn abort(&mut self) -> Result<()>;

    /// The facts of those of these entities that exist.
    fn read(&mut self, ids: &[EntityId]) -> Result<Vec<EntityFacts>>;

    /// The facts of every entity, measured afresh from its geometry.
    fn scan(&mut self) -> Result<Vec<EntityFacts>>;

    /// The geometry of an entity that has a shape.
    fn shape(&mut self, id: EntityId) -> Result<Arc<Shape>>;

    /// Reads a file in one of the descriptor's `formats`, and leaves the model alone.
    fn read_file(&mut self, format: &str, _bytes: Blob, _stop: &Stop) -> Result<ExactFile> {
        Err(ErrorKind::UnsupportedGeometryAction.because(format!("this provider reads no {format} files")))
    }

    /// Writes parts in one of the descriptor's `formats`, in millimetres, and leaves the model alone.
    fn write_file(&mut self, format: &str, _file: ExactFile, _stop: &Stop) -> Result<Blob> {
        Err(ErrorKind::UnsupportedGeometryAction.because(format!("this provider writes no {format} files")))
    }

    /// Holds for the calls that follow.
    fn brief(&mut self, _briefing: Briefing) {}

    /// Has a live host work in the document with this id if that is open, else in the active one, and says which.
    /// Gives nothing if the host has no documents.
    fn bind(&mut self, _document: Option<&str>) -> Result<Option<HostDocument>> {
        Ok(None)
    }

    /// Takes a file in the host's `document_format` for its whole state. `path` is where the user has it.
    fn open_document(&mut self, _bytes: Blob, _path: Option<&str>) -> Result<()> {
        Err(ErrorKind::UnsupportedGeometryAction.because("this provider has no files of its own"))
    }

    /// A copy of the host's whole state, in its `document_format`.
    fn save_document(&mut self) -> Result<Blob> {
        Err(ErrorKind::UnsupportedGeometryAction.because("this provider has no files of its own"))
    }

    fn export(&mut self, export: Export, _stop: &Stop) -> Result<Blob> {
        Err(ErrorKind::UnsupportedGeometryAction.because(format!("this provider exports no {} files", export.format)))
    }

    /// Sets rows of the descriptor's `tables`, inside a transaction.
    fn set_tables(&mut self, _rows: HostTables, _stop: &Stop) -> Result<()> {
        Ok(())
    }

    /// Every row of the descriptor's `tables`.
    fn tables(&mut self) -> Result<HostTables> {
        Ok(HostTables::default())
    }
}
