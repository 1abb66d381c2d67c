//! The `freecad` provider: a worker without a window, or an add-on in the running program.

mod program;

use std::path::{Path, PathBuf};

use semloop_contracts::{Descriptor, ErrorKind, Result};
use semloop_remote::{EXACT_MODULES, Endpoint, PYTHON_MODULE, Remote, addon, bundle, live};

pub use self::program::{VARIABLE, is_set_up};

const PACKAGE: &[(&str, &str)] = &bundle!(
    "../python/":
    "semloop_freecad/__init__.py",
    "semloop_freecad/addon.py",
    "semloop_freecad/bodies.py",
    "semloop_freecad/booleans.py",
    "semloop_freecad/contents.py",
    "semloop_freecad/descriptor.json",
    "semloop_freecad/digest.py",
    "semloop_freecad/exchange.py",
    "semloop_freecad/extents.py",
    "semloop_freecad/fcstd.py",
    "semloop_freecad/headless.py",
    "semloop_freecad/holders.py",
    "semloop_freecad/host.py",
    "semloop_freecad/index.py",
    "semloop_freecad/integrals.py",
    "semloop_freecad/live.py",
    "semloop_freecad/makers.py",
    "semloop_freecad/marks.py",
    "semloop_freecad/meshes.py",
    "semloop_freecad/operations.py",
    "semloop_freecad/profiles.py",
    "semloop_freecad/readings.py",
    "semloop_freecad/reshaping.py",
    "semloop_freecad/session.py",
    "semloop_freecad/shapes.py",
    "semloop_freecad/spatial.py",
    "semloop_freecad/sweeps.py",
    "semloop_freecad/tessellation.py",
    "semloop_freecad/trees.py",
    "semloop_freecad/worker.py",
    "semloop_freecad/workshop.py"
);

const WORKER: &[(&str, &str)] = &bundle!("../python/": "semloop_headless.py");

fn files() -> Vec<(&'static str, &'static str)> {
    [WORKER, PACKAGE, EXACT_MODULES, &[PYTHON_MODULE]].concat()
}

/// What the bridge declares. It is known without the host, for audits and a quick start.
pub fn descriptor() -> Descriptor {
    serde_json::from_str(include_str!("../python/semloop_freecad/descriptor.json"))
        .expect("the bundled descriptor is valid")
}

/// The provider without a window. `home` is semloop's data directory; FreeCAD starts when it is first needed.
pub fn provider(home: &Path) -> Remote {
    let folder = home.join("hosts").join("freecad");
    Remote::lazy(descriptor(), move || {
        let program = program::find()?;
        let bridge = semloop_remote::unpack(&folder, &files()).map_err(|error| {
            ErrorKind::ProviderUnavailable.because(format!("the bridge cannot be put in {}: {error}", folder.display()))
        })?;
        // Settings of its own, so that the user's change no result.
        let arguments = [
            "--user-cfg".into(),
            bridge.join("user.cfg").into(),
            "--system-cfg".into(),
            bridge.join("system.cfg").into(),
            bridge.join(WORKER[0].0).into(),
        ];
        Ok(Endpoint::Command(program.into(), arguments.into()))
    })
}

/// The provider in the running program.
pub fn live(home: &Path) -> Remote {
    let hint = "Start FreeCAD. If its status bar does not name semloop, run `semloop host install freecad` first.";
    live::provider(descriptor(), home, hint)
}

/// Puts the add-on into FreeCAD's `Mod` folder, or into the one that is given. Gives that folder.
pub fn install(home: &Path, into: Option<PathBuf>) -> Result<PathBuf> {
    let folder = into.map_or_else(program::addon_folder, Ok)?;
    let settings =
        serde_json::json!({"address_file": live::address_file(home, "freecad").to_string_lossy()}).to_string();
    let mut files: Vec<(&str, &str)> = files();
    files.extend(bundle!("../python/": "InitGui.py"));
    files.push(("semloop_freecad/settings.json", &settings));
    let files: Vec<_> = files.into_iter().map(|(name, text)| (format!("semloop/{name}"), text)).collect();
    addon::install(&folder, &files).map(|()| folder)
}

pub fn uninstall(into: Option<PathBuf>) -> Result<addon::Removal> {
    addon::uninstall(&into.map_or_else(program::addon_folder, Ok)?)
}
