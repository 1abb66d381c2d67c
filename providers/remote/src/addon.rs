//! Add-ons in a program's own folder, which holds other people's files too.

use std::{
    collections::BTreeMap,
    fmt, fs, io,
    path::{Component, Path, PathBuf},
};

use semloop_contracts::{Error, ErrorKind, Fingerprint, Result};

/// Lists what was installed in its folder.
const MANIFEST: &str = ".semloop-installed.json";

/// Each file's name, with the hashes that it has had from us.
type Manifest = BTreeMap<String, Vec<Fingerprint>>;

/// What [`uninstall`] did.
#[derive(Debug)]
pub struct Removal {
    folder: PathBuf,
    pub removed: usize,
    /// The files that someone has changed since they were installed.
    pub kept: Vec<String>,
}

impl fmt::Display for Removal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let folder = self.folder.display();
        match (self.removed, &self.kept[..]) {
            (0, []) => write!(f, "The add-on was not installed in {folder}."),
            (_, []) => write!(f, "Removed the add-on from {folder}."),
            (_, kept) => write!(f, "Removed the add-on from {folder}, but for what was changed: {}.", kept.join(", ")),
        }
    }
}

fn hash(bytes: &[u8]) -> Fingerprint {
    Fingerprint::of_bytes("add-on", bytes)
}

fn failed(folder: &Path, error: &io::Error) -> Error {
    ErrorKind::ModelSaveFailed.because(format!("the add-on in {}: {error}", folder.display()))
}

fn manifest(folder: &Path) -> Manifest {
    let bytes = fs::read(folder.join(MANIFEST)).unwrap_or_default();
    let mut manifest: Manifest = serde_json::from_slice(&bytes).unwrap_or_default();
    manifest.retain(|name, _| Path::new(name).components().all(|part| matches!(part, Component::Normal(_))));
    manifest
}

/// Whether a file is absent, or as we wrote it.
fn is_ours(path: &Path, hashes: &[Fingerprint]) -> bool {
    fs::read(path).map_or_else(|error| error.kind() == io::ErrorKind::NotFound, |bytes| hashes.contains(&hash(&bytes)))
}

pub fn is_installed(folder: &Path) -> bool {
    folder.join(MANIFEST).exists()
}

/// Puts files under `folder` in place of an earlier version's. If one would replace someone else's, none is written.
pub fn install(folder: &Path, files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Result<()> {
    let mut known = manifest(folder);
    for (name, bytes) in files {
        let (hashes, path) = (known.entry(name.as_ref().to_owned()).or_default(), folder.join(name.as_ref()));
        hashes.push(hash(bytes.as_ref()));
        if !is_ours(&path, hashes) {
            return Err(ErrorKind::ModelAlreadyExists
                .because(format!("{} is not as semloop wrote it, so nothing was installed", path.display()))
                .with_hint("Move that file away, and install again."));
        }
    }
    let record = |manifest: &Manifest| crate::replace(&folder.join(MANIFEST), &serde_json::to_vec(manifest)?);
    let write = || {
        // Both versions are listed first, so that an install which is cut short can be repeated or removed.
        record(&known)?;
        let new: Manifest = files.iter().map(|(name, it)| (name.as_ref().into(), vec![hash(it.as_ref())])).collect();
        known.retain(|name, _| !new.contains_key(name));
        remove(folder, known)?;
        files.iter().try_for_each(|(name, bytes)| crate::replace(&folder.join(name.as_ref()), bytes.as_ref()))?;
        record(&new)
    };
    write().map_err(|error| failed(folder, &error))
}

/// Removes what [`install`] put under `folder`, and the folders that this leaves empty.
pub fn uninstall(folder: &Path) -> Result<Removal> {
    let removal = remove(folder, manifest(folder)).map_err(|error| failed(folder, &error))?;
    if is_installed(folder) {
        fs::remove_file(folder.join(MANIFEST)).map_err(|error| failed(folder, &error))?;
    }
    Ok(removal)
}

fn remove(folder: &Path, files: Manifest) -> io::Result<Removal> {
    let mut removal = Removal { folder: folder.to_owned(), removed: 0, kept: Vec::new() };
    for (name, hashes) in files {
        let path = folder.join(&name);
        if !is_ours(&path, &hashes) {
            removal.kept.push(name);
            continue;
        }
        if path.exists() {
            fs::remove_file(&path)?;
            removal.removed += 1;
        }
        let cache = path.with_file_name("__pycache__");
        for compiled in fs::read_dir(&cache).into_iter().flatten().flatten() {
            if compiled.path().file_prefix() == path.file_stem() {
                fs::remove_file(compiled.path())?;
            }
        }
        // A folder that holds anything else refuses to go.
        cache.ancestors().take_while(|inner| *inner != folder).for_each(|inner| drop(fs::remove_dir(inner)));
    }
    Ok(removal)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(folder: &Path) -> Vec<String> {
        let mut names: Vec<_> =
            fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    #[test]
    fn an_upgrade_and_a_removal_leave_only_what_was_there() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        fs::write(folder.join("theirs.rb"), "").unwrap();
        install(folder, &[("ours/a.py", "1"), ("ours/old/b.py", "1")]).unwrap();
        crate::replace(&folder.join("ours/__pycache__/a.cpython-312.pyc"), b"").unwrap();
        install(folder, &[("ours/a.py", "2")]).unwrap();
        assert_eq!(names(&folder.join("ours")), ["__pycache__", "a.py"]);
        assert_eq!(uninstall(folder).unwrap().removed, 1);
        assert_eq!(names(folder), ["theirs.rb"]);
    }

    #[test]
    fn a_file_that_someone_else_wrote_is_neither_replaced_nor_removed() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        install(folder, &[("ours/a.py", "1"), ("ours/b.py", "1")]).unwrap();
        fs::write(folder.join("ours/b.py"), "edited").unwrap();
        let refusal = install(folder, &[("ours/a.py", "2"), ("ours/b.py", "2")]).unwrap_err();
        assert_eq!(refusal.kind, ErrorKind::ModelAlreadyExists);
        assert_eq!(fs::read(folder.join("ours/a.py")).unwrap(), b"1");
        assert_eq!(uninstall(folder).unwrap().kept, ["ours/b.py"]);
        assert_eq!(names(&folder.join("ours")), ["b.py"]);
    }
}
