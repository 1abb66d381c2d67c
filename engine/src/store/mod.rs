//! The document: one SQLite file with the journal, the current state, undo records and geometry.
//!
//! [`Document`] reads, from any thread and beside any writer. [`Pen`] writes, and holds the lock.

mod audit;
mod copy;
mod entry;
mod format;
mod host_log;
mod images;
mod journal;
mod lock;
mod packed;
mod past;
mod pen;
mod recipe;
mod review;
mod shrink;
mod ties;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
use rpds::RedBlackTreeSetSync;
use rusqlite::{Connection, OptionalExtension};
use semloop_contracts::{Context, Descriptor, EntityId, ErrorKind, Fingerprint, Result, Shape, ShapeKey, ShapeSource};

pub use self::{
    audit::Audit,
    entry::{Entry, EntryKind, Event, HostStamp, Standing},
    format::{EXTENSION, FORMAT_VERSION},
    pen::{StoreHook, StoreMoment},
    recipe::RecipeHead,
    review::{Excerpt, Review},
    shrink::{Shrunk, shrink},
    ties::{FileTie, Ties},
};
pub(crate) use self::{
    copy::{Snapshot, claim_destination},
    entry::{Detail, Lists},
    host_log::Trace,
    lock::Lock,
    past::revision_number,
    pen::{Pen, Record},
    recipe::RecipeRow,
};
use self::{
    format::{TABLES_ROW, unreadable},
    journal::FullLists,
    past::Difference,
};
use crate::model::Model;

/// The document as of one commit.
#[derive(Clone)]
pub struct State {
    pub standing: Standing,
    pub model: Model,
    /// The entities that a person changed, and that no guarded transaction has touched since.
    pub(crate) unseen: RedBlackTreeSetSync<EntityId>,
    seq: i64,
}

impl State {
    /// The position of the newest journal entry.
    pub fn seq(&self) -> i64 {
        self.seq
    }
}

pub struct Document {
    path: PathBuf,
    file_id: Option<(u64, u64)>,
    context_id: String,
    connection: Mutex<Connection>,
    state: Mutex<Arc<State>>,
    shapes: Mutex<HashMap<ShapeKey, Arc<Shape>>>,
    /// Shapes that the running transaction needs, and that are not stored yet.
    borrowed: Mutex<HashMap<ShapeKey, Arc<Shape>>>,
    /// The last long answers, since a client that pages through one asks for it many times.
    last_lists: Mutex<Option<Arc<FullLists>>>,
    last_difference: Mutex<Option<Arc<Difference>>>,
}

impl Document {
    /// Opens an existing document. It reads the current state, and none of the history.
    pub fn open(path: &Path) -> Result<Self> {
        Self::load(path, format::connect(path, None)?)
    }

    pub(crate) fn open_or_create(path: &Path, descriptor: &Descriptor) -> Result<Self> {
        let first_entry = |connection: &Connection| {
            let event = Event::new(EntryKind::Created, "semloop", "created the document");
            let standing = Standing {
                document: uuid::Uuid::new_v4().to_string(),
                revision: 0,
                model_fingerprint: Model::default().fingerprint(),
                next_id: 1,
                recipe: RecipeHead::EMPTY,
                horizon: 0,
                quarantine: None,
                camera: None,
                ties: Ties::default(),
            };
            let event = Event { host: Some(HostStamp::of(descriptor)), ..event };
            entry::append(connection, None, event, standing, [None, None])
        };
        Self::load(path, format::connect(path, Some(&first_entry))?)
    }

    /// The name of the provider that a document was made with, if the document exists.
    pub fn provider_of(path: &Path) -> Result<Option<String>> {
        if path.metadata().map_or(true, |file| file.len() == 0) {
            return Ok(None);
        }
        format::connect_unless_blank(path, None)?.as_ref().map(journal::provider).transpose()
    }

    fn load(path: &Path, mut connection: Connection) -> Result<Self> {
        let path = dunce::canonicalize(path).map_err(unreadable)?;
        let state = read_state(&*connection.transaction().map_err(unreadable)?, None)?;
        // With the path in it, a guard taken from a document never passes on a saved copy.
        let context_id =
            format!("{:.32}", Fingerprint::of("context", &(&state.standing.document, path.to_string_lossy())));
        Ok(Self {
            file_id: file_id(&path),
            path,
            context_id,
            connection: Mutex::new(connection),
            state: Mutex::new(Arc::new(state)),
            shapes: Mutex::default(),
            borrowed: Mutex::default(),
            last_lists: Mutex::default(),
            last_difference: Mutex::default(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether `path` leads to this document's file, which must never be read as plain bytes.
    pub(crate) fn is_at(&self, path: &Path) -> bool {
        path == self.path || (self.file_id.is_some() && file_id(path) == self.file_id)
    }

    /// Lets the host fetch a shape that is not stored yet, until the next transaction starts.
    pub(crate) fn borrow_shape(&self, key: ShapeKey, shape: Arc<Shape>) {
        self.borrowed.lock().insert(key, shape);
    }

    /// Whether a shape is stored, or borrowed.
    pub(crate) fn has_shape(&self, key: ShapeKey) -> Result<bool> {
        Ok(self.borrowed.lock().contains_key(&key) || is_stored(&self.connection.lock(), key)?)
    }

    pub(crate) fn return_borrowed_shapes(&self) {
        self.borrowed.lock().clear();
    }

    pub fn context(&self, state: &State) -> Context {
        self.context_at(&state.standing)
    }

    pub fn context_at(&self, standing: &Standing) -> Context {
        Context { id: self.context_id.clone(), revision: standing.revision_name() }
    }

    /// The geometry of a committed entity that has a shape.
    pub fn shape_of(&self, entity: &crate::model::Entity) -> Result<Arc<Shape>> {
        self.shape(entity.shape().ok_or_else(|| unreadable(format!("{entity} has no shape")))?.key)
    }

    /// The newest committed state, whichever process wrote it.
    pub fn state(&self) -> Result<Arc<State>> {
        self.read(|_, state| Ok(state.clone()))
    }

    /// The newest state that this process has seen. It never waits for the file.
    pub fn last_seen(&self) -> Arc<State> {
        self.state.lock().clone()
    }

    /// The newest state, unless another read has the file; then the last one seen.
    pub(crate) fn state_if_free(&self) -> Arc<State> {
        (!self.connection.is_locked()).then(|| self.state().ok()).flatten().unwrap_or_else(|| self.last_seen())
    }

    /// Runs `work` on one consistent view of the file, and the state that goes with it.
    fn read<T>(&self, work: impl FnOnce(&Connection, &Arc<State>) -> Result<T>) -> Result<T> {
        // SQLite would go on committing to a file that nobody can open again.
        if file_id(&self.path) != self.file_id {
            return Err(ErrorKind::ModelOpenFailed
                .because(format!("{} was deleted, moved or replaced while it was open", self.path.display()))
                .with_hint("If it was moved, move it back: its newest commits may be in the -wal file that stayed. Otherwise restart the server."));
        }
        let mut connection = self.connection.lock();
        // Taken before the view, so that it cannot be newer than the view.
        let mut state = self.last_seen();
        let view = connection.transaction().map_err(unreadable)?;
        let newest: Option<i64> = (view.prepare_cached("SELECT max(seq) FROM journal"))
            .and_then(|mut select| select.query_row([], |row| row.get(0)))
            .map_err(unreadable)?;
        if newest != Some(state.seq) {
            state = Arc::new(read_state(&view, Some(&state))?);
            self.publish(state.clone());
        }
        work(&view, &state)
    }

    fn publish(&self, state: Arc<State>) {
        let mut current = self.state.lock();
        if state.seq > current.seq {
            *current = state;
        }
    }
}

fn is_stored(connection: &Connection, key: ShapeKey) -> Result<bool> {
    (connection.prepare_cached("SELECT 1 FROM shapes WHERE key = ?"))
        .and_then(|mut select| select.exists([key.0.to_string()]))
        .map_err(unreadable)
}

#[cfg(unix)]
fn file_id(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

/// Windows does not let an open database be deleted or moved.
#[cfg(not(unix))]
fn file_id(_: &Path) -> Option<(u64, u64)> {
    None
}

impl ShapeSource for Document {
    fn shape(&self, key: ShapeKey) -> Result<Arc<Shape>> {
        const CACHED_TRIANGLES: usize = 2_000_000;
        const CACHED_SHAPES: usize = 2_000;
        if let Some(shape) = [&self.shapes, &self.borrowed].iter().find_map(|held| held.lock().get(&key).cloned()) {
            return Ok(shape);
        }
        let bytes: Option<Vec<u8>> = (self.connection.lock().prepare_cached("SELECT bytes FROM shapes WHERE key = ?"))
            .and_then(|mut select| select.query_row([key.0.to_string()], |row| row.get(0)).optional())
            .map_err(unreadable)?;
        let bytes = bytes.ok_or_else(|| unreadable(format!("the shape {key} is missing")))?;
        let shape = Arc::new(Shape::from_bytes(key, &bytes)?);
        let mut cache = self.shapes.lock();
        let triangles: usize = cache.values().map(|shape| shape.mesh().triangles.len()).sum();
        if triangles > CACHED_TRIANGLES || cache.len() > CACHED_SHAPES {
            cache.clear();
        }
        cache.insert(key, shape.clone());
        Ok(shape)
    }
}

/// Reads the head's state: only the rows that changed since `known`, or all of them.
fn read_state(connection: &Connection, known: Option<&State>) -> Result<State> {
    let (Entry { seq, standing, .. }, _) = entry::head(connection)?;
    let known = known.filter(|known| (standing.horizon..=standing.revision).contains(&known.standing.revision));
    let (mut model, mut unseen) = known.map(|known| (known.model.clone(), known.unseen.clone())).unwrap_or_default();
    let sql = match known {
        Some(_) => {
            "SELECT id, record, unseen FROM (SELECT DISTINCT id FROM undo INDEXED BY undo_revision WHERE revision > ?)
             LEFT JOIN state USING (id)"
        }
        None => "SELECT id, record, unseen FROM state WHERE ? IS NULL",
    };
    let mut select = connection.prepare_cached(sql).map_err(unreadable)?;
    let mut rows = select.query([known.map(|known| known.standing.revision)]).map_err(unreadable)?;
    while let Some(row) = rows.next().map_err(unreadable)? {
        let (id, record, is_unseen): (u32, Option<String>, Option<bool>) = row.try_into().map_err(unreadable)?;
        apply_record(&mut model, id, record.as_deref())?;
        if is_unseen == Some(true) {
            unseen.insert_mut(EntityId(id));
        } else {
            unseen.remove_mut(&EntityId(id));
        }
    }
    if model.fingerprint() != standing.model_fingerprint {
        return Err(unreadable(format!("its state is not the one that journal entry {seq} records")));
    }
    Ok(State { standing, model, unseen, seq })
}

/// Puts a row of `state` or `undo` into a model. No record means that the entity does not exist.
fn apply_record(model: &mut Model, id: u32, record: Option<&str>) -> Result<()> {
    if id == TABLES_ROW {
        model.set_tables(record.map(entry::from_text).transpose()?.unwrap_or_default());
    } else {
        model.set(EntityId(id), record.map(entry::from_text).transpose()?);
    }
    Ok(())
}
