//! A provider that is another program: JSON lines on a child's pipes, or on a loopback socket.
//!
//! Nothing that a bridge sends is trusted. Whatever goes wrong ends the connection, with an error of kind
//! `provider_unavailable`, and the engine then knows that it must rebuild or rescan.

mod link;
mod provider;
mod shapes;
mod socket;
pub mod wire;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use semloop_contracts::Fingerprint;

pub use link::Endpoint;
pub use provider::{Patience, Remote};

/// The module that every Python bridge imports, as its file name and its text.
pub const PYTHON_MODULE: (&str, &str) = ("semloop_bridge.py", include_str!("../python/semloop_bridge.py"));

/// Writes a bridge's files into a folder of their own under `parent`, unless they are there, and gives that folder.
///
/// Its name is a hash of the files, so two versions of semloop never share one.
pub fn unpack(parent: &Path, files: &[(&str, &str)]) -> io::Result<PathBuf> {
    let folder = parent.join(format!("bridge-{:.16}", Fingerprint::of("bridge", &files)));
    if files.iter().all(|(name, text)| fs::read_to_string(folder.join(name)).is_ok_and(|found| found == *text)) {
        return Ok(folder);
    }
    fs::create_dir_all(&folder)?;
    for (name, text) in files {
        // Another server may be reading the same files.
        let draft = folder.join(uuid::Uuid::new_v4().to_string());
        fs::write(&draft, text).and_then(|()| fs::rename(&draft, folder.join(name)))?;
    }
    Ok(folder)
}
