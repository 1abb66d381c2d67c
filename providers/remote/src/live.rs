//! Programs that are already running, and the files through which they are found.

use std::path::{Path, PathBuf};

use semloop_contracts::{Descriptor, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use crate::{Endpoint, Remote, wire::Probe};

/// Where a provider's add-on writes its port and token. `home` is semloop's data directory.
pub fn address_file(home: &Path, provider: &str) -> PathBuf {
    let file = home.join("live").join(format!("{provider}.json"));
    std::path::absolute(&file).unwrap_or(file)
}

/// The log that a bridge keeps beside its address file.
pub fn log_file(address_file: &Path) -> PathBuf {
    address_file.with_extension("log")
}

/// A provider in the running program, which is not looked for until it is needed.
pub fn provider(descriptor: Descriptor, home: &Path, how_to_start: &str) -> Remote {
    let file = address_file(home, &descriptor.name);
    Remote::lazy(Descriptor { live: true, ..descriptor }, move || Ok(Endpoint::Socket(file.clone())))
        .started_by(how_to_start)
}

/// What `doctor` last found in a host. It is kept beside the address file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Findings {
    pub host_version: String,
    pub probes: Vec<Probe>,
}

impl Findings {
    fn file(address_file: &Path) -> PathBuf {
        address_file.with_extension("probes.json")
    }

    pub fn read(address_file: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(Self::file(address_file)).ok()?).ok()
    }

    pub fn write(&self, address_file: &Path) -> Result<()> {
        let file = Self::file(address_file);
        (serde_json::to_vec_pretty(self).map_err(Into::into))
            .and_then(|bytes| crate::replace(&file, &bytes))
            .map_err(|error| ErrorKind::ModelSaveFailed.because(format!("{}: {error}", file.display())))
    }

    /// Fails if the host cannot be trusted with a transaction.
    pub fn permit_mutations(&self) -> Result<()> {
        let Some(Probe { name, .. }) = self.probes.iter().find(|probe| probe.required && !probe.passed) else {
            return Ok(());
        };
        Err(ErrorKind::UnsupportedGeometryAction
            .because(format!("this host failed the probe {name:?}, so a failed edit might not be undone"))
            .with_hint("Reads still work. Mutations are refused until `semloop doctor --live` passes."))
    }
}
