//! One provider lent to many engines in turn, since a host can take seconds to start.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use parking_lot::Mutex;
use semloop_contracts::{
    Blob, Changes, Descriptor, EntityFacts, EntityId, ExactFile, HostOp, Provider, Result, Shape, ShapeSource, Stop,
};

/// Each engine calls `load` before anything else, which drops what the last one left.
#[derive(Clone)]
pub struct Lease {
    provider: Arc<Mutex<Box<dyn Provider>>>,
    /// Whether the engine that holds this clone has called `load`.
    has_loaded: bool,
    reloaded: Arc<AtomicBool>,
}

impl Lease {
    pub fn new(provider: Box<dyn Provider>) -> Self {
        Self { provider: Arc::new(Mutex::new(provider)), has_loaded: false, reloaded: Arc::default() }
    }

    /// Whether an engine has called `load` a second time since this was last asked. That is how it mends a host
    /// that has strayed from the document, and no receipt says so.
    pub fn take_reloaded(&self) -> bool {
        self.reloaded.swap(false, Ordering::SeqCst)
    }
}

#[deny(clippy::missing_trait_methods, reason = "a default method would hide the provider's own")]
impl Provider for Lease {
    fn descriptor(&self) -> Descriptor {
        self.provider.lock().descriptor()
    }

    fn load(&mut self, entities: &mut dyn Iterator<Item = &EntityFacts>, shapes: Arc<dyn ShapeSource>) -> Result<()> {
        self.reloaded.fetch_or(std::mem::replace(&mut self.has_loaded, true), Ordering::SeqCst);
        self.provider.lock().load(entities, shapes)
    }

    fn attach(&mut self, shapes: Arc<dyn ShapeSource>) -> Result<()> {
        self.provider.lock().attach(shapes)
    }

    fn begin(&mut self, label: &str) -> Result<()> {
        self.provider.lock().begin(label)
    }

    fn apply(&mut self, operations: &[HostOp], stop: &Stop) -> Result<()> {
        self.provider.lock().apply(operations, stop)
    }

    fn changes(&mut self) -> Result<Changes> {
        self.provider.lock().changes()
    }

    fn commit(&mut self) -> Result<()> {
        self.provider.lock().commit()
    }

    fn abort(&mut self) -> Result<()> {
        self.provider.lock().abort()
    }

    fn read(&mut self, ids: &[EntityId]) -> Result<Vec<EntityFacts>> {
        self.provider.lock().read(ids)
    }

    fn scan(&mut self) -> Result<Vec<EntityFacts>> {
        self.provider.lock().scan()
    }

    fn shape(&mut self, id: EntityId) -> Result<Arc<Shape>> {
        self.provider.lock().shape(id)
    }

    fn read_file(&mut self, format: &str, bytes: Blob, stop: &Stop) -> Result<ExactFile> {
        self.provider.lock().read_file(format, bytes, stop)
    }

    fn write_file(&mut self, format: &str, file: ExactFile, stop: &Stop) -> Result<Blob> {
        self.provider.lock().write_file(format, file, stop)
    }
}
