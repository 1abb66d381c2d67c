//! Temporary folders that a killed process does not leave behind for good.

use std::{
    env,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

const PREFIX: &str = "semloop-scratch-";
const LOCK: &str = "lock";
const FILES: &str = "files";

/// A private folder that is removed when this is dropped. If its process dies first, making the next one removes it.
pub struct Scratch {
    files: PathBuf,
    /// The system releases it however the process ends.
    lock: Option<File>,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        Self::under(&std::path::absolute(env::temp_dir())?)
    }

    fn under(parent: &Path) -> io::Result<Self> {
        let folder = parent.join(format!("{PREFIX}{:.16}", uuid::Uuid::new_v4().simple().to_string()));
        let builder = &mut fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
        builder.create(&folder)?;
        let mut scratch = Self { files: folder.join(FILES), lock: None };
        let found = fs::read_dir(parent).into_iter().flatten().flatten();
        found
            .filter(|entry| is_abandoned(entry) && owner(&entry.path()) == owner(&folder))
            .for_each(|entry| clear(&entry.path()));
        // It gets its name once it is locked, or another process could take the folder for abandoned.
        let draft = folder.join("draft");
        scratch.lock.insert(File::create_new(&draft)?).lock()?;
        fs::rename(draft, folder.join(LOCK))?;
        builder.create(&scratch.files).map(|()| scratch)
    }

    pub fn path(&self) -> &Path {
        &self.files
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.lock = None;
        self.files.parent().into_iter().for_each(clear);
    }
}

fn is_abandoned(entry: &fs::DirEntry) -> bool {
    let lock = || entry.path().join(LOCK);
    entry.file_name().to_string_lossy().starts_with(PREFIX)
        && entry.file_type().is_ok_and(|kind| kind.is_dir())
        && lock().symlink_metadata().is_ok_and(|found| found.is_file())
        && File::options().write(true).open(lock()).is_ok_and(|lock| lock.try_lock().is_ok())
}

#[cfg(unix)]
fn owner(folder: &Path) -> Option<u32> {
    folder.symlink_metadata().ok().map(|found| std::os::unix::fs::MetadataExt::uid(&found))
}

/// Each user has a temporary folder of their own.
#[cfg(not(unix))]
fn owner(_: &Path) -> Option<u32> {
    None
}

/// On Windows a dying host can still hold a file. The lock then stays too, so that the folder is tried again.
fn clear(folder: &Path) {
    let files = folder.join(FILES);
    if fs::remove_dir_all(&files).is_ok() || !files.exists() {
        let _ = fs::remove_dir_all(folder);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_whose_owner_has_died_is_swept_away() {
        let parent = tempfile::tempdir().unwrap();
        let theirs = parent.path().join("other-program");
        crate::replace(&theirs.join(LOCK), b"").unwrap();
        let [living, mut dead] = [(); 2].map(|()| Scratch::under(parent.path()).unwrap());
        fs::write(dead.path().join("model"), "").unwrap();
        dead.lock = None;
        drop(Scratch::under(parent.path()).unwrap());
        assert_eq!([living.path().exists(), dead.path().exists(), theirs.exists()], [true, false, true]);
        drop(living);
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);
    }
}
