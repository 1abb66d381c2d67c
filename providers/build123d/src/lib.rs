//! The `build123d` provider: a Python worker that makes exact OpenCASCADE solids.

mod install;
mod scripts;

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use semloop_contracts::{Descriptor, ErrorKind, Result};
use semloop_remote::{EXACT_MODULES, Endpoint, PYTHON_MODULE, Remote};

pub use self::{
    install::{Progress, install, uninstall},
    scripts::Scripts,
};

const FILES: &[(&str, &str)] = &semloop_remote::bundle!(
    "../python/":
    "assemblies.py",
    "bodies.py",
    "booleans.py",
    "confinement.py",
    "contents.py",
    "descriptor.json",
    "features.py",
    "files.py",
    "host.py",
    "main.py",
    "meshes.py",
    "profiles.py",
    "script_main.py",
    "scripting.py",
    "solids.py",
    "splines.py",
    "sweeps.py",
    "system_calls.py",
    "tessellation.py",
    "topology.py"
);

/// Names a Python that has the packages already, in place of the installed one.
pub const PYTHON_VARIABLE: &str = "SEMLOOP_BUILD123D";

/// What the bridge declares. It is known without the host, for audits and a quick start.
pub fn descriptor() -> Descriptor {
    serde_json::from_str(include_str!("../python/descriptor.json")).expect("the bundled descriptor is valid")
}

/// The provider. `home` is semloop's data directory; the worker starts when it is first needed.
pub fn provider(home: &Path) -> Remote {
    let folder = folder(home);
    Remote::lazy(descriptor(), move || {
        let (python, bridge) = python_and_bridge(&folder)?;
        // Isolated, so that no PYTHONPATH or module in the working directory can take the bridge's place.
        Ok(Endpoint::Command(python, vec!["-I".into(), bridge.join("main.py").into()]))
    })
}

fn python_and_bridge(folder: &Path) -> Result<(OsString, PathBuf)> {
    let python = match std::env::var_os(PYTHON_VARIABLE).filter(|path| !path.is_empty()) {
        Some(python) => python,
        None => install::installed_python(folder)?.into(),
    };
    let bridge =
        semloop_remote::unpack(folder, &[FILES, EXACT_MODULES, &[PYTHON_MODULE]].concat()).map_err(|error| {
            ErrorKind::ProviderUnavailable.because(format!("the bridge cannot be put in {}: {error}", folder.display()))
        })?;
    Ok((python, bridge))
}

fn folder(home: &Path) -> PathBuf {
    home.join("hosts").join("build123d")
}

/// Whether the user has installed the host or named one, whether or not it works.
pub fn is_set_up(home: &Path) -> bool {
    folder(home).exists() || std::env::var_os(PYTHON_VARIABLE).is_some()
}
