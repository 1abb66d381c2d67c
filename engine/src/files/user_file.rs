//! A file in the host's own format, such as `part.FCStd`, and the journal that is kept beside it.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use parking_lot::Mutex;
use semloop_contracts::{Descriptor, ErrorKind, Fingerprint, Result};

use super::{Root, Staged, extension};
use crate::store::{EXTENSION, Standing};

/// A running program has a journal of its own, since what it holds is not what the file does.
const LIVE: &str = "live";

/// The extension of each program's own files, and its provider.
const PROGRAMS: [(&str, &str); 3] = [("fcstd", "freecad"), ("blend", "blender"), ("skp", "sketchup")];

/// The provider whose program a file belongs to, going by its name.
pub fn program_of(path: &Path) -> Option<&'static str> {
    let extension = extension(&path.to_string_lossy());
    PROGRAMS.into_iter().find(|(known, _)| *known == extension).map(|(_, provider)| provider)
}

/// Whether a file is one of the host's own documents.
pub fn is_user_file(path: &Path, host: &Descriptor) -> bool {
    host.program.document_format == Some(extension(&path.to_string_lossy()))
}

/// The journal for a path that a user gave as their document.
pub fn journal_of(path: &Path, host: &Descriptor) -> PathBuf {
    if !is_user_file(path, host) {
        return path.to_owned();
    }
    let file = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    (if host.live { file.with_added_extension(LIVE) } else { file }).with_added_extension(EXTENSION)
}

#[derive(Clone)]
pub(crate) struct UserFile {
    pub path: PathBuf,
    folder: Root,
    name: String,
}

/// The digest of a file that had this length and time, so that looking at it again costs no read.
pub(crate) type DigestCache = Mutex<Option<((u64, SystemTime), Fingerprint)>>;

impl UserFile {
    pub fn at(path: &Path) -> Option<Self> {
        let (folder, name) = (path.parent().filter(|it| it.is_dir())?, path.file_name()?.to_str()?.to_owned());
        // A link beside a journal could lead out of the root.
        (!path.is_symlink()).then_some(Self { path: path.to_owned(), folder: Root::confined(folder).ok()?, name })
    }

    /// The file that a journal is named after.
    pub fn of_journal(journal: &Path, host: &Descriptor) -> Option<Self> {
        let stem = journal.with_extension("");
        let file = if host.live { stem.with_extension("") } else { stem };
        Self::at(&file).filter(|_| is_user_file(&file, host) && journal_of(&file, host) == journal)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn digest_of(bytes: &[u8]) -> Fingerprint {
        Fingerprint::of_bytes("user file", bytes)
    }

    /// Gives nothing if there is no such file.
    pub fn read(&self) -> Result<Option<Vec<u8>>> {
        match self.folder.read(&self.name) {
            Err(error) if error.kind == ErrorKind::ModelNotFound => Ok(None),
            bytes => bytes.map(Some),
        }
    }

    pub fn digest(&self, cache: &DigestCache) -> Result<Option<Fingerprint>> {
        let Ok(stamp) = self.path.metadata().and_then(|file| Ok((file.len(), file.modified()?))) else {
            return Ok(None);
        };
        let mut cache = cache.lock();
        if cache.is_none_or(|(known, _)| known != stamp) {
            *cache = self.read()?.map(|bytes| (stamp, Self::digest_of(&bytes)));
        }
        Ok(cache.map(|(_, digest)| digest))
    }

    /// Whether the file holds something that the journal has not read or written.
    pub fn has_changed(&self, standing: &Standing, cache: &DigestCache) -> Result<bool> {
        Ok(self.digest(cache)?.is_some_and(|now| standing.ties.file.map(|known| known.digest) != Some(now)))
    }

    pub fn refuse_if_changed(&self, standing: &Standing) -> Result<()> {
        if !self.has_changed(standing, &DigestCache::default())? {
            return Ok(());
        }
        let hint = match standing.ties.document {
            Some(_) => "Save it in the program itself, or under another name.",
            None => "Save under another name. `model_open` with `reload: true` then takes the file as it is.",
        };
        let message = format!("{} has changed on disk since semloop read it, and is not overwritten", self.name);
        Err(ErrorKind::ModelSaveFailed.because(message).with_hint(hint))
    }

    pub fn stage(&self) -> Result<Staged> {
        self.folder.stage(&self.name, true)
    }
}
