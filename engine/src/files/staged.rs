//! Writing a file so that it appears whole, or not at all.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use cap_std::fs::Dir;
use semloop_contracts::{Error, ErrorKind, Result};

/// A file on its way to its destination. Unless it is published, it is removed and the destination stays as it was.
pub(crate) struct Staged {
    pub(super) folder: Dir,
    pub temporary: String,
    pub(super) name: PathBuf,
    pub(super) file: String,
    pub(super) overwrite: bool,
}

impl Staged {
    fn failed(&self, error: &io::Error) -> Error {
        ErrorKind::ModelExportFailed.because(format!("{} could not be written: {error}", self.file))
    }

    /// Writes the bytes, and gives them as read back from the file.
    pub fn write(&self, bytes: &[u8]) -> Result<Vec<u8>> {
        let written = self.folder.create(&self.temporary).and_then(|mut file| file.write_all(bytes));
        written.map_err(|error| self.failed(&error)).and_then(|()| self.read())
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        self.folder.read(&self.temporary).map_err(|error| self.failed(&error))
    }

    pub fn publish(self) -> Result<()> {
        let file = self.folder.open_with(&self.temporary, cap_std::fs::OpenOptions::new().write(true));
        file.and_then(|file| file.sync_all()).map_err(|error| self.failed(&error))?;
        // A private file stays private, and one that is protected from writing stays as it is.
        if let Some(old) = self.folder.metadata(&self.name).ok().filter(|_| self.overwrite) {
            if old.permissions().readonly() {
                return Err(self.failed(&io::Error::other("it is read-only")));
            }
            self.folder.set_permissions(&self.temporary, old.permissions()).map_err(|error| self.failed(&error))?;
        }
        // A link fails if the name was taken meanwhile. Where there are no links, a rename has to do.
        match (!self.overwrite).then(|| self.folder.hard_link(&self.temporary, &self.folder, &self.name)) {
            Some(Ok(())) => {}
            Some(Err(error)) if error.kind() == io::ErrorKind::AlreadyExists => return Err(already_exists(&self.file)),
            _ => self.folder.rename(&self.temporary, &self.folder, &self.name).map_err(|error| self.failed(&error))?,
        }
        // Not every system can sync a folder.
        let _ = self.folder.open(".").and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = self.folder.remove_file(&self.temporary);
    }
}

pub(super) fn already_exists(file: &str) -> Error {
    ErrorKind::ModelAlreadyExists.because(format!("{file:?} exists already"))
}
