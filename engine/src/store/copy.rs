//! Copies of a document, made beside a running writer.

use std::{ops::Deref, path::Path};

use semloop_contracts::{ErrorKind, Result};
use tempfile::TempDir;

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

/// A private copy of a document, so that reading it writes nothing beside the original.
pub(crate) struct Snapshot {
    document: Document,
    _folder: TempDir,
}

impl Snapshot {
    /// From the bytes of a document's file, and those of its write-ahead log if it has one.
    pub fn of_bytes(file: &[u8], log: Option<&[u8]>) -> Result<Self> {
        Self::made_by(|path| {
            let write_log = |log| std::fs::write(path.with_file_name("copy-wal"), log);
            std::fs::write(path, file).and_then(|()| log.map_or(Ok(()), write_log)).map_err(no_room)
        })
    }

    pub fn of_open(document: &Document) -> Result<Self> {
        Self::made_by(|path| document.copy_to(path).map(drop))
    }

    fn made_by(write: impl FnOnce(&Path) -> Result<()>) -> Result<Self> {
        let folder = tempfile::tempdir().map_err(no_room)?;
        let path = folder.path().join("copy");
        write(&path)?;
        let document = Document::open(&path).map_err(|mut error| {
            error.message = error.message.replace(&*path.to_string_lossy(), "the file");
            error
        })?;
        Ok(Self { document, _folder: folder })
    }
}

impl Deref for Snapshot {
    type Target = Document;

    fn deref(&self) -> &Document {
        &self.document
    }
}

fn no_room(error: std::io::Error) -> semloop_contracts::Error {
    ErrorKind::ModelOpenFailed
        .because(format!("no temporary copy could be made: {error}"))
        .with_hint("Check that the system's temporary folder has room.")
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
