//! One provider lent to many engines in turn, since a host can take seconds to start.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use parking_lot::Mutex;
use semloop_contracts::{
    Blob, Briefing, Changes, Descriptor, EntityFacts, EntityId, ErrorKind, ExactFile, Export, HostDocument, HostOp,
    HostTables, Provider, Result, Shape, ShapeSource, Stop,
};

/// Each engine calls `load` before anything else, which drops what the last one left.
#[derive(Clone)]
pub struct Lease {
    provider: Arc<Mutex<Box<dyn Provider>>>,
    /// Whether the engine that holds this clone has called `load`.
    has_loaded: bool,
    reloaded: Arc<AtomicBool>,
    gap: Arc<Mutex<Option<String>>>,
}

impl Lease {
    pub fn new(provider: Box<dyn Provider>) -> Self {
        Self {
            provider: Arc::new(Mutex::new(provider)),
            has_loaded: false,
            reloaded: Arc::default(),
            gap: Arc::default(),
        }
    }

    /// Whether an engine has called `load` a second time since this was last asked. That is how it mends a host
    /// that has strayed from the document, and no receipt says so.
    pub fn take_reloaded(&self) -> bool {
        self.reloaded.swap(false, Ordering::SeqCst)
    }

    /// What a stand-in or its descriptor has said that a host lacks, since this was last asked.
    pub fn take_gap(&self) -> Option<String> {
        self.gap.lock().take()
    }

    fn call<T>(&self, work: impl FnOnce(&mut dyn Provider) -> Result<T>) -> Result<T> {
        let outcome = work(self.provider.lock().as_mut());
        outcome.inspect_err(|error| {
            let is_declared = || self.descriptor().program.lacks.iter().any(|what| error.message.ends_with(what));
            if error.kind == ErrorKind::UnsupportedGeometryAction
                && (error.message.starts_with("not in this double:") || is_declared())
            {
                self.gap.lock().get_or_insert_with(|| error.message.clone());
            }
        })
    }
}

#[deny(clippy::missing_trait_methods, reason = "a default method would hide the provider's own")]
impl Provider for Lease {
    fn descriptor(&self) -> Descriptor {
        self.provider.lock().descriptor()
    }

    fn load(&mut self, entities: &mut dyn Iterator<Item = &EntityFacts>, shapes: Arc<dyn ShapeSource>) -> Result<()> {
        self.reloaded.fetch_or(std::mem::replace(&mut self.has_loaded, true), Ordering::SeqCst);
        self.call(|provider| provider.load(entities, shapes))
    }

    fn attach(&mut self, shapes: Arc<dyn ShapeSource>) -> Result<()> {
        self.call(|provider| provider.attach(shapes))
    }

    fn begin(&mut self, label: &str) -> Result<()> {
        self.call(|provider| provider.begin(label))
    }

    fn apply(&mut self, operations: &[HostOp], stop: &Stop) -> Result<()> {
        self.call(|provider| provider.apply(operations, stop))
    }

    fn changes(&mut self) -> Result<Changes> {
        self.call(|provider| provider.changes())
    }

    fn commit(&mut self) -> Result<()> {
        self.call(|provider| provider.commit())
    }

    fn abort(&mut self) -> Result<()> {
        self.call(|provider| provider.abort())
    }

    fn read(&mut self, ids: &[EntityId]) -> Result<Vec<EntityFacts>> {
        self.call(|provider| provider.read(ids))
    }

    fn scan(&mut self) -> Result<Vec<EntityFacts>> {
        self.call(|provider| provider.scan())
    }

    fn shape(&mut self, id: EntityId) -> Result<Arc<Shape>> {
        self.call(|provider| provider.shape(id))
    }

    fn read_file(&mut self, format: &str, bytes: Blob, stop: &Stop) -> Result<ExactFile> {
        self.call(|provider| provider.read_file(format, bytes, stop))
    }

    fn write_file(&mut self, format: &str, file: ExactFile, stop: &Stop) -> Result<Blob> {
        self.call(|provider| provider.write_file(format, file, stop))
    }

    fn brief(&mut self, briefing: Briefing) {
        self.provider.lock().brief(briefing);
    }

    fn bind(&mut self, document: Option<&str>) -> Result<Option<HostDocument>> {
        self.call(|provider| provider.bind(document))
    }

    fn open_document(&mut self, bytes: Blob, path: Option<&str>) -> Result<()> {
        self.call(|provider| provider.open_document(bytes, path))
    }

    fn save_document(&mut self) -> Result<Blob> {
        self.call(|provider| provider.save_document())
    }

    fn export(&mut self, export: Export, stop: &Stop) -> Result<Blob> {
        self.call(|provider| provider.export(export, stop))
    }

    fn set_tables(&mut self, rows: HostTables, stop: &Stop) -> Result<()> {
        self.call(|provider| provider.set_tables(rows, stop))
    }

    fn tables(&mut self) -> Result<HostTables> {
        self.call(|provider| provider.tables())
    }
}
