//! Copies of a document, made beside a running writer.

use std::path::Path;

use semloop_contracts::{ErrorKind, Result};

use super::{Document, Lock, Standing, entry, format};

impl Document {
    /// Writes a compact copy to a new file, and gives where that copy stands, as read back.
    pub(crate) fn copy_to(&self, path: &Path) -> Result<Standing> {
        let failed = |error: rusqlite::Error| ErrorKind::ModelSaveFailed.because(format!("the copy failed: {error}"));
        // Its own connection keeps reads answering during a long copy.
        format::connect(&self.path, None)?.execute("VACUUM INTO ?", [path.to_string_lossy()]).map_err(failed)?;
        let copy = format::connect(path, None)?;
        copy.pragma_update(None, "journal_mode", "WAL").map_err(failed)?;
        super::read_state(&copy, None)?;
        Ok(entry::head(&copy)?.0.standing)
    }

    /// Moves recent commits from the write-ahead log into the file itself, as far as readers allow.
    pub(crate) fn fold_log(&self) {
        // They are just as safe where they are.
        let _ = self.connection.lock().execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
    }
}

/// Locks a path that a copy is about to take, unless some process has a document open there.
pub(crate) fn claim_destination(path: &Path) -> Result<Lock> {
    // Closing the last connection removes the log. One that stays is in use, and would corrupt the new file.
    drop(format::connect(path, None));
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    if !path.exists() && Path::new(&log).exists() {
        return Err(ErrorKind::ModelAlreadyExists
            .because(format!("{} is left from a document that had this name", log.display()))
            .with_hint("It may hold that document's newest commits. Save under another name."));
    }
    Lock::try_take(path)?.filter(|_| !Path::new(&log).exists()).ok_or_else(|| {
        ErrorKind::DocumentInUse
            .because(format!("{} is open in another process", path.display()))
            .with_hint("Close it there, or save under another name.")
    })
}
