//! A provider that is another program: JSON lines on a child's pipes, or on a loopback socket.
//!
//! Nothing that a bridge sends is trusted. Whatever goes wrong ends the connection, with an error of kind
//! `provider_unavailable`, and the engine then knows that it must rebuild or rescan.

pub mod addon;
mod facets;
mod link;
pub mod live;
mod provider;
mod scratch;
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
pub use scratch::Scratch;

/// The module that every Python bridge imports, as its file name and its text.
pub const PYTHON_MODULE: (&str, &str) = ("semloop_bridge.py", include_str!("../python/semloop_bridge.py"));

/// A bridge's files as names and texts, from a folder that is given relative to the caller's source file.
#[macro_export]
macro_rules! bundle {
    ($folder:literal: $($name:literal),* $(,)?) => { [$(($name, include_str!(concat!($folder, $name)))),*] };
}

/// The modules that bridges on an exact kernel share. They need NumPy.
pub const EXACT_MODULES: &[(&str, &str)] =
    &bundle!("../python/": "semloop_figures.py", "semloop_meshes.py", "semloop_walls.py");

/// Writes a bridge's files into a folder of their own under `parent`, unless they are there, and gives that folder.
///
/// Its name is a hash of the files, so two versions of semloop never share one.
pub fn unpack(parent: &Path, files: &[(&str, &str)]) -> io::Result<PathBuf> {
    let folder = parent.join(format!("bridge-{:.16}", Fingerprint::of("bridge", &files)));
    if files.iter().all(|(name, text)| fs::read_to_string(folder.join(name)).is_ok_and(|found| found == *text)) {
        return Ok(folder);
    }
    files.iter().try_for_each(|(name, text)| replace(&folder.join(name), text.as_bytes()))?;
    Ok(folder)
}

/// Writes a file in one step, since another program may be reading it, and makes its folder.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let draft = path.with_file_name(uuid::Uuid::new_v4().to_string());
    fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path))
}
