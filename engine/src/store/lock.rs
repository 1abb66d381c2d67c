//! One writer for each document, by an operating-system lock that dies with its process.

use std::{
    fs::{File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use same_file::Handle;
use semloop_contracts::{ErrorKind, Result};

/// The lock is on a file beside the document, because closing any handle on the document itself would drop
/// SQLite's own locks.
pub(crate) struct Lock {
    path: PathBuf,
    _file: Handle,
}

fn lock_path(document: &Path) -> PathBuf {
    let mut path = document.as_os_str().to_owned();
    path.push("-lock");
    path.into()
}

impl Lock {
    /// Takes the lock, unless another writer has it.
    pub fn try_take(document: &Path) -> Result<Option<Self>> {
        let path = lock_path(document);
        let failed = |error| ErrorKind::TransactionCommitFailed.because(format!("{}: {error}", path.display()));
        loop {
            let file = File::options().create(true).append(true).read(true).open(&path).map_err(failed)?;
            let file = Handle::from_file(file).map_err(failed)?;
            match file.as_file().try_lock() {
                Ok(()) if !is_still_at(&file, &path).map_err(failed)? => {}
                Ok(()) => return Ok(Some(Self { path, _file: file })),
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
        }
    }

    /// Whether some writer has the lock, or died with it.
    pub fn is_present(document: &Path) -> bool {
        lock_path(document).exists()
    }
}

/// The last holder may have removed the file between our opening and locking it.
fn is_still_at(file: &Handle, path: &Path) -> io::Result<bool> {
    match Handle::from_path(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        found => Ok(found? == *file),
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file that stays behind is unlocked, and does no harm.
        let _ = std::fs::remove_file(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_its_holder_removed_is_not_the_lock() {
        let folder = tempfile::tempdir().unwrap();
        let (document, path) = (folder.path().join("a"), folder.path().join("a-lock"));
        let first = Lock::try_take(&document).unwrap();
        let opened_early = Handle::from_path(&path).unwrap();
        assert!(is_still_at(&opened_early, &path).unwrap() && Lock::try_take(&document).unwrap().is_none());
        drop(first);
        assert!(!is_still_at(&opened_early, &path).unwrap());
        let second = Lock::try_take(&document).unwrap();
        assert!(second.is_some() && !is_still_at(&opened_early, &path).unwrap());
    }
}
