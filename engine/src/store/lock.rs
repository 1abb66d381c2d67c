//! One writer for each document, by an operating-system lock that dies with its process.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
};

use semloop_contracts::{ErrorKind, Result};

/// The lock is on a file beside the document, because closing any handle on the document itself would drop
/// SQLite's own locks.
pub(crate) struct Lock {
    path: PathBuf,
    _file: File,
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
            match file.try_lock() {
                Ok(()) if was_removed(&file) => {}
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
#[cfg(unix)]
fn was_removed(file: &File) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.metadata().is_ok_and(|metadata| metadata.nlink() == 0)
}

#[cfg(not(unix))]
fn was_removed(_: &File) -> bool {
    false
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file that stays behind is unlocked, and does no harm.
        let _ = std::fs::remove_file(&self.path);
    }
}
