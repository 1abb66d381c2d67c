//! Choosing a provider for a document.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use semloop_builtin::Builtin;
use semloop_contracts::{ErrorKind, Provider, Result};
use semloop_engine::{Engine, Settings, store::Document};

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    Builtin,
}

#[derive(Args, Clone, Default)]
pub struct HostChoice {
    /// The CAD host [default: the document's own, else builtin]
    #[arg(long)]
    provider: Option<Name>,
}

impl HostChoice {
    /// The chosen provider, for work that has no document to go by.
    pub fn provider(&self) -> Result<Box<dyn Provider>> {
        match self.provider.unwrap_or(Name::Builtin) {
            Name::Builtin => Ok(Box::new(Builtin::default())),
        }
    }

    pub fn open(&self, document: &Path, settings: Settings) -> Result<Engine> {
        if let Some(folder) = document.parent() {
            std::fs::create_dir_all(folder)
                .map_err(|error| ErrorKind::ModelOpenFailed.because(format!("{}: {error}", folder.display())))?;
        }
        let mut choice = self.clone();
        if let (None, Some(own)) = (self.provider, Document::provider_of(document)?) {
            choice.provider = Some(Name::from_str(&own, false).map_err(|_| {
                ErrorKind::ProviderUnavailable
                    .because(format!("{} needs the provider `{own}`, which this semloop lacks", document.display()))
            })?);
        }
        Engine::open(document, choice.provider()?, settings)
    }
}

/// Where semloop keeps a user's files.
pub fn data_directory() -> Result<PathBuf> {
    let home = std::env::var_os("SEMLOOP_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    home.or_else(|| Some(dirs::data_local_dir()?.join("semloop"))).ok_or_else(|| {
        ErrorKind::ModelOpenFailed.because("this user has no data directory").with_hint("Set SEMLOOP_HOME to a folder.")
    })
}

pub fn default_root() -> Result<PathBuf> {
    Ok(data_directory()?.join("models"))
}
