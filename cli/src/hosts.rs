//! Choosing a provider for a document.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use clap::{Args, ValueEnum};
use semloop_builtin::Builtin;
use semloop_contracts::{ErrorKind, Provider, Result};
use semloop_engine::{Engine, Settings, program_of, store::Document};
use semloop_remote::{Endpoint, Patience, Remote, Scratch, live};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Name {
    Builtin,
    Build123d,
    Freecad,
    Blender,
    Sketchup,
    Fusion,
}

impl Name {
    /// The provider whose host semloop starts by itself, when it is first needed.
    fn headless(self) -> Result<Option<Box<dyn Provider>>> {
        Ok(match self {
            Self::Builtin => Some(Box::new(Builtin::default())),
            Self::Build123d => Some(Box::new(semloop_build123d::provider(&data_directory()?))),
            Self::Freecad => Some(Box::new(semloop_freecad::provider(&data_directory()?))),
            Self::Blender => Some(Box::new(semloop_blender::provider(&data_directory()?))),
            Self::Sketchup | Self::Fusion => None,
        })
    }

    /// The provider in the running program, through its add-on.
    pub fn live(self) -> Result<Option<Remote>> {
        Ok(match self {
            Self::Builtin | Self::Build123d => None,
            Self::Freecad => Some(semloop_freecad::live(&data_directory()?)),
            Self::Blender => Some(semloop_blender::live(&data_directory()?)),
            Self::Fusion => Some(semloop_fusion::provider(&data_directory()?)),
            Self::Sketchup => Some(semloop_sketchup::provider(&data_directory()?)),
        })
    }

    /// Whether the user has a headless host, which `doctor` then expects to work.
    pub fn is_set_up(self, home: &Path) -> bool {
        match self {
            Self::Builtin => true,
            Self::Build123d => semloop_build123d::is_set_up(home),
            Self::Freecad => semloop_freecad::is_set_up(),
            Self::Blender => semloop_blender::is_set_up(),
            Self::Sketchup | Self::Fusion => false,
        }
    }

    pub fn has_headless_mode(self) -> bool {
        self.headless().is_ok_and(|provider| provider.is_some())
    }

    pub fn provider(self) -> Result<Box<dyn Provider>> {
        self.reach(false).map(Reached::provider)
    }

    pub fn reach(self, live: bool) -> Result<Reached> {
        if !live && let Some(provider) = self.headless()? {
            return Ok(Reached::Headless(provider));
        }
        self.live()?.map(|remote| Reached::Live(Box::new(remote))).ok_or_else(|| {
            ErrorKind::InvalidArgument
                .because(format!("the provider `{self}` has no program to attach to"))
                .with_hint("Leave out --live, or choose another provider.")
        })
    }

    /// The only program whose add-on has left its address.
    fn running() -> Result<Self> {
        let home = data_directory()?;
        let listens = |name: &&Self| live::address_file(&home, &name.to_string()).exists();
        let unclear = |why: &str| {
            ErrorKind::ProviderUnavailable.because(why).with_hint(
                "Name the program with --provider. `semloop host install NAME` puts semloop's add-on into it.",
            )
        };
        match Self::value_variants().iter().filter(listens).collect::<Vec<_>>()[..] {
            [only] => Ok(*only),
            [] => Err(unclear("no program is running semloop's add-on")),
            _ => Err(unclear("several programs are running semloop's add-on")),
        }
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

pub enum Reached {
    Headless(Box<dyn Provider>),
    Live(Box<Remote>),
}

impl Reached {
    fn provider(self) -> Box<dyn Provider> {
        match self {
            Self::Headless(provider) => provider,
            Self::Live(remote) => remote,
        }
    }

    /// A provider that may be emptied: a live host works in a scratch document.
    pub fn for_trials(self) -> Result<Box<dyn Provider>> {
        Ok(match self {
            Self::Headless(provider) => provider,
            Self::Live(remote) => Box::new(remote.in_scratch()?),
        })
    }
}

#[derive(Args, Clone, Default)]
pub struct HostChoice {
    /// The CAD host [default: the document's own, else builtin]
    #[arg(long, conflicts_with_all = ["provider_command", "provider_socket"])]
    provider: Option<Name>,
    /// Work in the running program, beside its user, through the add-on from `semloop host install`
    #[arg(long)]
    pub live: bool,
    /// Start someone else's bridge. Words are split as in a POSIX shell, but no shell runs
    #[arg(long, value_name = "CMD", value_parser = command, conflicts_with_all = ["provider_socket", "live"])]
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
        self.reach().map(Reached::provider)
    }

    pub fn reach(&self) -> Result<Reached> {
        let Some(endpoint) = self.provider_command.clone().or(self.provider_socket.clone().map(Endpoint::Socket))
        else {
            let default = || if self.live { Name::running() } else { Ok(Name::Builtin) };
            return self.provider.map_or_else(default, Ok)?.reach(self.live);
        };
        let remote = Box::new(Remote::discover(endpoint, Patience::default())?);
        Ok(if remote.descriptor().live { Reached::Live(remote) } else { Reached::Headless(remote) })
    }

    /// The chosen provider, or else the document's own. A document never names a command to run.
    pub fn provider_for(&self, document: Option<&Path>) -> Result<Box<dyn Provider>> {
        let provider_of = |path| program_of(path).map_or_else(|| Document::provider_of(path), |it| Ok(Some(it.into())));
        let own = document.filter(|_| !self.is_given()).map(provider_of).transpose()?.flatten();
        let Some(own) = own else { return self.provider() };
        let unknown = |_| {
            ErrorKind::ProviderUnavailable
                .because(format!("the document needs the provider `{own}`, which semloop does not have built in"))
                .with_hint("Give its bridge with --provider-command or --provider-socket.")
        };
        Name::from_str(&own, false).map_err(unknown)?.reach(self.live).map(Reached::provider)
    }

    /// The built-in provider that is asked to work in a running program, if one is.
    pub fn live_name(&self) -> Result<Option<Name>> {
        match self.provider {
            Some(name) => Ok(Some(name).filter(|name| self.live || !name.has_headless_mode())),
            None => (self.live && !self.is_given()).then(Name::running).transpose(),
        }
    }

    /// The same choice, with the provider named.
    pub fn naming(self, name: Name) -> Self {
        Self { provider: Some(name), ..self }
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

pub fn scratch_folder() -> Result<Scratch> {
    Scratch::new().map_err(|error| ErrorKind::ModelOpenFailed.because(format!("no scratch folder: {error}")))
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
