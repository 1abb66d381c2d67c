//! Choosing a provider for a document.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use clap::{Args, ValueEnum};
use semloop_builtin::Builtin;
use semloop_contracts::{ErrorKind, Provider, Result};
use semloop_engine::{Engine, Settings, store::Document};
use semloop_remote::{Endpoint, Patience, Remote};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Name {
    Builtin,
    Build123d,
}

impl Name {
    /// The provider, whose host is not looked for until it is needed.
    pub fn provider(self) -> Result<Box<dyn Provider>> {
        Ok(match self {
            Self::Builtin => Box::new(Builtin::default()),
            Self::Build123d => Box::new(semloop_build123d::provider(&data_directory()?)),
        })
    }
}

#[derive(Args, Clone, Default)]
#[group(multiple = false)]
pub struct HostChoice {
    /// The CAD host [default: the document's own, else builtin]
    #[arg(long)]
    provider: Option<Name>,
    /// Start someone else's bridge. Words are split as in a POSIX shell, but no shell runs
    #[arg(long, value_name = "CMD", value_parser = command)]
    provider_command: Option<Endpoint>,
    /// Connect to a bridge that listens on loopback, through the file that has its port and token
    #[arg(long, value_name = "FILE")]
    provider_socket: Option<PathBuf>,
}

fn command(line: &str) -> Result<Endpoint, &'static str> {
    // On Windows a backslash is part of a path, not an escape.
    let line = if cfg!(windows) { line.replace('\\', "/") } else { line.to_owned() };
    let mut words = shlex::split(&line).ok_or("a quote is not closed")?.into_iter().map(OsString::from);
    Ok(Endpoint::Command(words.next().ok_or("it is empty")?, words.collect()))
}

impl HostChoice {
    pub fn is_given(&self) -> bool {
        self.provider.is_some() || self.provider_command.is_some() || self.provider_socket.is_some()
    }

    /// The chosen provider, for work that has no document to go by.
    pub fn provider(&self) -> Result<Box<dyn Provider>> {
        match self.provider_command.clone().or_else(|| self.provider_socket.clone().map(Endpoint::Socket)) {
            Some(endpoint) => Ok(Box::new(Remote::discover(endpoint, Patience::default())?)),
            None => self.provider.unwrap_or(Name::Builtin).provider(),
        }
    }

    /// The chosen provider, or else the document's own. A document never names a command to run.
    pub fn provider_for(&self, document: Option<&Path>) -> Result<Box<dyn Provider>> {
        let own = document.filter(|_| !self.is_given()).map(Document::provider_of).transpose()?.flatten();
        let Some(own) = own else { return self.provider() };
        let unknown = |_| {
            ErrorKind::ProviderUnavailable
                .because(format!("the document needs the provider `{own}`, which semloop does not have built in"))
                .with_hint("Give its bridge with --provider-command or --provider-socket.")
        };
        Name::from_str(&own, false).map_err(unknown)?.provider()
    }

    pub fn open(&self, document: &Path, settings: Settings) -> Result<Engine> {
        open(document, self.provider_for(Some(document))?, settings)
    }
}

/// Opens a document, or creates it and its folder.
pub fn open(document: &Path, provider: Box<dyn Provider>, settings: Settings) -> Result<Engine> {
    if let Some(folder) = document.parent() {
        std::fs::create_dir_all(folder)
            .map_err(|error| ErrorKind::ModelOpenFailed.because(format!("{}: {error}", folder.display())))?;
    }
    Engine::open(document, provider, settings)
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
