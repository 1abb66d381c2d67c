//! A store that fails on demand.

use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::{Connection, ffi};
use semloop_engine::store::{StoreHook, StoreMoment};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiskFault {
    Error(StoreMoment),
    /// SQLite may not add a page. A write that fits the pages it has still succeeds.
    Full,
}

#[derive(Clone, Default)]
pub struct Disk(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// The fault, and how many more writes it strikes.
    armed: Option<(DiskFault, usize)>,
    fired: Option<DiskFault>,
}

impl Disk {
    pub fn arm(&self, fault: DiskFault, writes: usize) {
        self.0.lock().armed = Some((fault, writes));
    }

    /// Mends the disk, and gives the fault if it struck.
    pub fn disarm(&self) -> Option<DiskFault> {
        std::mem::take(&mut *self.0.lock()).fired
    }

    pub fn hook(&self) -> StoreHook {
        let disk = self.clone();
        Arc::new(move |moment, connection| disk.visit(moment, connection))
    }

    fn visit(&self, moment: StoreMoment, connection: &Connection) -> rusqlite::Result<()> {
        if moment == StoreMoment::BeforeWrite {
            // No power is cut here, so syncing would only cost time. A limit below the file's size means its size.
            let pages = if self.fires(DiskFault::Full) { 1 } else { i32::MAX };
            connection.pragma_update(None, "synchronous", "OFF")?;
            connection.pragma_update(None, "max_page_count", pages)?;
        }
        if self.fires(DiskFault::Error(moment)) {
            return Err(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_IOERR), None));
        }
        Ok(())
    }

    fn fires(&self, fault: DiskFault) -> bool {
        let mut state = self.0.lock();
        let Some((_, writes)) = state.armed.filter(|(armed, writes)| *armed == fault && *writes > 0) else {
            return false;
        };
        *state = State { armed: Some((fault, writes - 1)), fired: Some(fault) };
        true
    }
}
