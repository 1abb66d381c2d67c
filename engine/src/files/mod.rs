//! The folder that tools may read and write, and safe ways to do so.

mod collada;
mod exact;
mod export;
mod glb;
mod host_export;
mod kind;
mod registry;
pub(crate) mod seal;
mod staged;
mod user_file;
mod windows;

use std::{
    io::{self, Read},
    path::{Component, Path, PathBuf},
};

use cap_std::{ambient_authority, fs::Dir};
use semloop_contracts::{Error, ErrorKind, Result, limits::MAX_FILE_BYTES};
use sha2::{Digest, Sha256};

pub(crate) use self::{
    exact::ExactExport,
    export::{MeshFormat, export_meshes},
    host_export::check_host_export,
    registry::{ASSET_ATTRIBUTES, ASSET_FOLDER, Asset, Registry},
    staged::Staged,
    user_file::{DigestCache, UserFile},
};
pub use self::{
    kind::FileKind,
    user_file::{is_user_file, journal_of, program_of},
};
use crate::{
    receipts,
    store::{Document, EXTENSION, Snapshot},
};

/// Where `file` arguments lead.
#[derive(Clone, Debug)]
pub struct Root {
    /// Canonical. On Windows it starts with `\\?\`, which people and hosts are spared wherever a path works without.
    path: PathBuf,
    confined: bool,
}

/// A file name's extension in lower case.
pub(crate) fn extension(file: &str) -> String {
    Path::new(file).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// In lower-case hexadecimal digits.
fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

impl Root {
    /// A folder, made if it is missing, that no path or link can lead out of.
    pub fn confined(path: &Path) -> Result<Self> {
        let failed = |error| ErrorKind::ModelOpenFailed.because(format!("the root {}: {error}", path.display()));
        std::fs::create_dir_all(path).map_err(failed)?;
        Ok(Self { path: path.canonicalize().map_err(failed)?, confined: true })
    }

    /// A folder that relative paths start from, for a person at their own command line.
    pub fn anywhere(path: &Path) -> Result<Self> {
        Ok(Self { confined: false, ..Self::confined(path)? })
    }

    pub fn path(&self) -> &Path {
        dunce::simplified(&self.path)
    }

    /// Where `file` leads once links are followed. It need not exist.
    pub fn real_path(&self, file: &str) -> Result<PathBuf> {
        Ok(dunce::simplified(&self.resolve(file)?).to_owned())
    }

    fn resolve(&self, file: &str) -> Result<PathBuf> {
        /// Replies repeat a file's name, and must have room for it.
        const COSTLIEST_NAME: usize = 4000;
        if Path::new(file).file_name().is_none() || file.contains('\0') {
            return Err(ErrorKind::InvalidArgument.because(format!("{file:?} is not a file name")));
        }
        if receipts::cost(file) > COSTLIEST_NAME {
            return Err(ErrorKind::InvalidArgument.because(format!("a path of {} bytes is too long", file.len())));
        }
        if cfg!(windows) {
            windows::check_names(file)?;
        }
        if self.confined && windows::is_on_another_machine(Path::new(file), &self.path) {
            return Err(self.failure(file, &io::ErrorKind::PermissionDenied.into(), ErrorKind::ModelPathEscape));
        }
        let mut real = PathBuf::new();
        for part in self.path.join(file).components() {
            match part {
                Component::ParentDir => _ = real.pop(),
                _ => real.push(part),
            }
            if matches!(part, Component::Normal(_)) && real.symlink_metadata().is_ok() {
                let broken =
                    |_| ErrorKind::ModelPathEscape.because(format!("{file:?} follows a link that leads nowhere"));
                real = real.canonicalize().map_err(broken)?;
            }
        }
        if self.confined && !real.starts_with(&self.path) {
            return Err(self.failure(file, &io::ErrorKind::PermissionDenied.into(), ErrorKind::ModelPathEscape));
        }
        // Writing there would destroy the document, and even reading it would drop SQLite's locks.
        let real_extension = extension(&real.to_string_lossy());
        if real_extension.starts_with(EXTENSION) && real_extension != extension(file) {
            return Err(ErrorKind::InvalidArgument.because(format!("{file:?} is a link to a document")));
        }
        Ok(real)
    }

    /// A folder, and the way from it to `file`. The folder's handle holds even if a link is changed meanwhile.
    fn locate(&self, file: &str) -> Result<(Dir, PathBuf)> {
        let real = self.resolve(file)?;
        let nearest = real.ancestors().skip(1).find(|folder| folder.is_dir());
        let base = nearest.filter(|_| !self.confined).unwrap_or(&self.path);
        let way = real.strip_prefix(base).unwrap_or(&real).to_owned();
        let folder = Dir::open_ambient_dir(base, ambient_authority());
        Ok((folder.map_err(|error| self.failure(file, &error, ErrorKind::ModelOpenFailed))?, way))
    }

    fn failure(&self, file: &str, error: &io::Error, otherwise: ErrorKind) -> Error {
        let root = self.path().display();
        match error.kind() {
            // The refusal to leave a folder comes from cap-std, and so has no code from the system.
            io::ErrorKind::PermissionDenied if error.raw_os_error().is_none() => {
                ErrorKind::ModelPathEscape.because(format!("{file:?} leads outside the root folder, {root}"))
            }
            io::ErrorKind::NotFound => ErrorKind::ModelNotFound
                .because(format!("there is no file {file:?}"))
                .with_hint(format!("A relative path starts from {root}.")),
            _ => otherwise.because(format!("{file}: {error}")),
        }
    }

    pub(crate) fn read(&self, file: &str) -> Result<Vec<u8>> {
        self.read_at_most(file, MAX_FILE_BYTES)
    }

    /// The bytes of a file that may be a document. Reading the `open` one would drop SQLite's locks on it.
    fn read_unless_open(&self, file: &str, open: &Document) -> Result<Vec<u8>> {
        if open.is_at(&self.real_path(file)?) {
            return Err(ErrorKind::DocumentInUse
                .because(format!("{file:?} is the open document"))
                .with_hint("Move to another one with `model_open` first."));
        }
        self.read(file)
    }

    /// A private copy of a document as of its newest commit.
    pub(crate) fn snapshot(&self, file: &str, open: &Document) -> Result<Snapshot> {
        let path = self.document_path(file)?;
        if open.is_at(&path) {
            return Snapshot::of_open(open);
        }
        let bytes = self.read(file)?;
        let log = match self.read(&format!("{}-wal", path.display())) {
            Err(error) if error.kind == ErrorKind::ModelNotFound => None,
            log => Some(log?),
        };
        Snapshot::of_bytes(&bytes, log.as_deref()).map_err(|error| error.about(file))
    }

    pub(crate) fn read_at_most(&self, file: &str, limit: u64) -> Result<Vec<u8>> {
        let (folder, way) = self.locate(file)?;
        let failed = |error| self.failure(file, &error, ErrorKind::InvalidArgument);
        let metadata = folder.metadata(&way).map_err(failed)?;
        if !metadata.is_file() {
            return Err(ErrorKind::InvalidArgument.because(format!("{file:?} is not an ordinary file")));
        }
        if metadata.len() > limit {
            let message = format!("{file:?} has {} bytes; the limit is {limit}", metadata.len());
            return Err(ErrorKind::ComplexityBudgetExceeded.because(message));
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        folder.open(&way).and_then(|file| file.take(limit).read_to_end(&mut bytes)).map_err(failed)?;
        Ok(bytes)
    }

    /// Refuses a destination that is outside the root, or that exists and may not be replaced.
    pub fn check_destination(&self, file: &str, overwrite: bool) -> Result<()> {
        let (folder, way) = self.locate(file)?;
        match folder.metadata(&way) {
            Ok(found) if found.is_file() && overwrite => Ok(()),
            Ok(_) => Err(staged::already_exists(file)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(error) => Err(self.failure(file, &error, ErrorKind::ModelExportFailed)),
        }
    }

    /// Starts a file beside its destination, whose folders are made if they are missing.
    pub(crate) fn stage(&self, file: &str, overwrite: bool) -> Result<Staged> {
        self.check_destination(file, overwrite)?;
        let (folder, way) = self.locate(file)?;
        let parent = Path::new(".").join(way.parent().unwrap_or(Path::new("")));
        let folder = folder.create_dir_all(&parent).and_then(|()| folder.open_dir(&parent));
        Ok(Staged {
            folder: folder.map_err(|error| self.failure(file, &error, ErrorKind::ModelExportFailed))?,
            temporary: format!(".{}.partial", uuid::Uuid::new_v4().simple()),
            name: way.file_name().unwrap_or_default().into(),
            file: file.to_owned(),
            overwrite,
        })
    }

    /// The real path of a document, whose name must end in `.semloop`.
    pub fn document_path(&self, file: &str) -> Result<PathBuf> {
        let path = self.real_path(file)?;
        if extension(file) != EXTENSION {
            return Err(ErrorKind::InvalidArgument
                .because(format!("a document's name ends in .{EXTENSION}, and {file:?} does not"))
                .with_hint("The `import_file` action and the `model_export` tool take other formats."));
        }
        Ok(path)
    }

    /// The files whose name passes `wanted`, with their sizes, sorted. Hidden files and links are passed over.
    pub(crate) fn list(&self, wanted: impl Fn(&str) -> bool) -> Vec<(String, u64)> {
        self.list_from(String::new(), wanted)
    }

    /// As [`Self::list`], in one folder of the root.
    pub(crate) fn list_in(&self, folder: &str, wanted: impl Fn(&str) -> bool) -> Result<Vec<(String, u64)>> {
        self.real_path(folder).map(|_| self.list_from(format!("{folder}/"), wanted))
    }

    fn list_from(&self, prefix: String, wanted: impl Fn(&str) -> bool) -> Vec<(String, u64)> {
        const MOST_VISITED: usize = 100_000;
        let (mut found, mut folders, mut visited) = (Vec::new(), std::collections::VecDeque::from([prefix]), 0);
        while let Some(prefix) = folders.pop_front().filter(|_| visited < MOST_VISITED) {
            for entry in std::fs::read_dir(self.path.join(&prefix)).into_iter().flatten().flatten() {
                visited += 1;
                let (Ok(name), Ok(metadata)) = (entry.file_name().into_string(), entry.metadata()) else { continue };
                if metadata.is_dir() && !name.starts_with('.') {
                    folders.push_back(format!("{prefix}{name}/"));
                } else if metadata.is_file() && !name.starts_with('.') && wanted(&name) {
                    found.push((format!("{prefix}{name}"), metadata.len()));
                }
            }
        }
        found.sort();
        found
    }
}
