//! The `sketchup` provider: a Ruby extension in the running program.

mod install;

use std::path::Path;

use semloop_contracts::Descriptor;
use semloop_remote::{Remote, live};

pub use self::install::{install, uninstall, write_rbz};

/// What the extension declares. It is known without SketchUp, for audits and a quick start.
pub fn descriptor() -> Descriptor {
    serde_json::from_str(include_str!("../extension/semloop/descriptor.json")).expect("the bundled descriptor is valid")
}

/// The provider. `home` is semloop's data directory; SketchUp is not looked for until it is needed.
pub fn provider(home: &Path) -> Remote {
    let how_to_start = "Start SketchUp. If it is running, run `semloop host install sketchup`, and restart it.";
    live::provider(descriptor(), home, how_to_start)
}
