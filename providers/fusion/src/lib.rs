//! The `fusion` provider: a Python add-in in the running program.

mod install;

use std::path::Path;

use semloop_contracts::Descriptor;
use semloop_remote::{Remote, live};

pub use self::install::{install, uninstall};

/// What the add-in declares. It is known without Fusion, for audits and a quick start.
pub fn descriptor() -> Descriptor {
    serde_json::from_str(include_str!("../python/semloop_fusion/descriptor.json"))
        .expect("the bundled descriptor is valid")
}

/// The provider. `home` is semloop's data directory; Fusion is not looked for until it is needed.
pub fn provider(home: &Path) -> Remote {
    let how_to_start = "Start Fusion. If it is running, run `semloop host install fusion`, and restart it.";
    live::provider(descriptor(), home, how_to_start)
}
