//! The limits that the operating system does not keep for a single process: all its files together, and its threads.

use std::{fs, io, path::Path};

use semloop_contracts::limits::MAX_SCRIPT_FILE_BYTES;

const MOST_FILES: usize = 1000;
const MOST_THREADS: usize = 256;

/// Says what a script has too much of.
pub fn check(process: u32, folder: &Path) -> Result<(), String> {
    let listing = |name: &str| fs::read_dir(format!("/proc/{process}/{name}")).into_iter().flatten().flatten();
    if listing("task").nth(MOST_THREADS).is_some() {
        return Err(format!("started more than {MOST_THREADS} threads"));
    }
    let nameless = listing("fd").filter_map(|open| fs::metadata(open.path()).ok()).filter(is_nameless);
    match bytes_in(folder) {
        Some(named) if named + nameless.map(|file| file.len()).sum::<u64>() <= MAX_SCRIPT_FILE_BYTES => Ok(()),
        _ => Err(format!("wrote more than {MOST_FILES} files or {} MiB", MAX_SCRIPT_FILE_BYTES >> 20)),
    }
}

/// Whether it is a file that was deleted and is still open, as a temporary file is.
#[cfg(unix)]
fn is_nameless(file: &fs::Metadata) -> bool {
    file.is_file() && std::os::unix::fs::MetadataExt::nlink(file) == 0
}

#[cfg(not(unix))]
fn is_nameless(_: &fs::Metadata) -> bool {
    false
}

/// Nothing if the files are too many, or cannot be counted.
fn bytes_in(folder: &Path) -> Option<u64> {
    let (mut pending, mut files, mut bytes) = (vec![folder.to_owned()], 0, 0);
    while let Some(folder) = pending.pop() {
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            entries => entries.ok()?,
        };
        for (path, file) in entries.flatten().filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))) {
            (files, bytes) = (files + 1, bytes + file.len());
            if files > MOST_FILES {
                return None;
            }
            pending.extend(file.is_dir().then_some(path));
        }
    }
    Some(bytes)
}
