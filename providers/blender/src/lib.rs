//! The `blender` provider: a bridge in a Blender of its own, or an add-on in the one that a person has open.

mod addon;
mod locate;

use std::path::Path;

use semloop_contracts::{Descriptor, ErrorKind};
use semloop_remote::{PYTHON_MODULE, Remote};

pub use self::{
    addon::{install, uninstall},
    locate::is_set_up,
};

const PACKAGE: &[(&str, &str)] = &semloop_remote::bundle!(
    "../python/":
    "semloop_blender/__init__.py",
    "semloop_blender/addon.py",
    "semloop_blender/arrangement.py",
    "semloop_blender/blocks.py",
    "semloop_blender/cameras.py",
    "semloop_blender/catalogue.py",
    "semloop_blender/descriptor.json",
    "semloop_blender/edits.py",
    "semloop_blender/files.py",
    "semloop_blender/host.py",
    "semloop_blender/live.py",
    "semloop_blender/looks.py",
    "semloop_blender/materials.py",
    "semloop_blender/meshes.py",
    "semloop_blender/placements.py",
    "semloop_blender/readings.py",
);

const MAIN: (&str, &str) = ("blender_main.py", include_str!("../python/blender_main.py"));

/// What the bridge declares. It is known without the host, for audits and a quick start.
pub fn descriptor() -> Descriptor {
    serde_json::from_str(include_str!("../python/semloop_blender/descriptor.json"))
        .expect("the bundled descriptor is valid")
}

/// The headless provider. `home` is semloop's data directory; Blender starts when it is first needed.
pub fn provider(home: &Path) -> Remote {
    let folder = home.join("hosts").join("blender");
    Remote::lazy(descriptor(), move || {
        let host = locate::host()?;
        let bridge = semloop_remote::unpack(&folder, &[PACKAGE, &[PYTHON_MODULE, MAIN]].concat()).map_err(|error| {
            ErrorKind::ProviderUnavailable.because(format!("the bridge cannot be put in {}: {error}", folder.display()))
        })?;
        Ok(host.running(&bridge.join(MAIN.0)))
    })
}

/// The provider in the running program.
pub fn live(home: &Path) -> Remote {
    let how_to_start = "Start Blender. If the sidebar of its 3D view has no semloop tab, run `semloop host install \
                        blender` and start it again.";
    semloop_remote::live::provider(descriptor(), home, how_to_start)
}
