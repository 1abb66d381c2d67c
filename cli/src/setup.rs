//! Installing hosts, and finding out whether they work.

use std::{f64::consts::PI, time::Duration};

use clap::{Args, Subcommand, ValueEnum};
use indicatif::ProgressBar;
use semloop_contracts::{ErrorKind, Provider, Result};
use semloop_engine::{Caller, Command, Engine, Root, Settings, calls::ModelExport};
use serde_json::json;

use crate::{
    Succeeded,
    account::printable,
    hosts::{HostChoice, Name, data_directory},
    say,
};

#[derive(Clone, Copy, ValueEnum)]
pub enum Installable {
    Build123d,
}

#[derive(Subcommand)]
pub enum Host {
    /// Install a host, with pinned versions, in semloop's data directory
    Install { name: Installable },
    /// Remove what `install` put there. Documents are left alone
    Uninstall { name: Installable },
}

impl Host {
    pub fn execute(self) -> Result<Succeeded> {
        let home = data_directory()?;
        match self {
            Self::Install { name: Installable::Build123d } => {
                eprintln!("Installing build123d under {}. It takes about 1 GB and a few minutes.", home.display());
                let spinner = ProgressBar::new_spinner();
                spinner.enable_steady_tick(Duration::from_millis(100));
                let installed = semloop_build123d::install(&home, &mut |line| {
                    let line = semloop_engine::wording::excerpt(line, 72);
                    if spinner.is_hidden() { eprintln!("  {line}") } else { spinner.set_message(line) }
                });
                spinner.finish_and_clear();
                installed.and_then(|_| Ok(examine(Name::Build123d.provider()?)))
            }
            Self::Uninstall { name: Installable::Build123d } => {
                say(if semloop_build123d::uninstall(&home)? {
                    "Removed build123d."
                } else {
                    "build123d was not installed."
                });
                Ok(true)
            }
        }
    }
}

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    host: HostChoice,
}

impl Doctor {
    /// A host that nobody asked for may be absent without that being a failure.
    pub fn execute(self) -> Result<Succeeded> {
        let home = data_directory()?;
        say(format!("semloop {}, with its data in {}", env!("CARGO_PKG_VERSION"), home.display()));
        if self.host.is_given() {
            return Ok(examine(self.host.provider()?));
        }
        let mut all_work = examine(Name::Builtin.provider()?);
        all_work &= examine(Name::Build123d.provider()?) || !semloop_build123d::is_set_up(&home);
        Ok(all_work)
    }
}

/// Tries a provider in a scratch document, and prints how it went.
fn examine(provider: Box<dyn Provider>) -> Succeeded {
    let name = printable(&provider.descriptor().name);
    match trial(provider) {
        Ok(report) => say(format!("{name}: works. {}", printable(&report))),
        Err(error) => {
            say(format!("{name}: does not work: {}\n  {}", printable(&error.message), printable(&error.hint)));
            return false;
        }
    }
    true
}

fn trial(provider: Box<dyn Provider>) -> Result<String> {
    if provider.descriptor().live {
        return Ok("It answers. Nothing was tried, since a person's document is open in it.".to_owned());
    }
    let scratch = tempfile::tempdir()
        .map_err(|error| ErrorKind::ModelOpenFailed.because(format!("no scratch folder: {error}")))?;
    let settings = Settings::new(Root::confined(scratch.path())?);
    let (engine, caller) =
        (Engine::open(&scratch.path().join("trial.semloop"), provider, settings)?, Caller::named("doctor"));
    let mut steps = vec![json!({"action": "create_box", "params": {"name": "plate", "dimensions": [40, 20, 10]}})];
    if semloop_engine::actions::find("hole")?.missing_on(&engine.descriptor()).is_none() {
        let params = json!({"target": "plate", "at": [[10, 10, 10]], "diameter": 6});
        steps.push(json!({"action": "hole", "params": params, "expect": {"volume": 8000.0 - 90.0 * PI}}));
    }
    for dry_run in [true, false] {
        let arguments = json!({"steps": steps, "dry_run": dry_run, "timeout_s": 180});
        let receipt = engine.execute(Command::Transaction, arguments, &caller);
        receipt.error.map_or(Ok(()), Err)?;
        if receipt.rollback.is_some_and(|rollback| rollback.rebuilt) {
            return Err(ErrorKind::ValidationFailed
                .because("its own rollback failed, and it had to be rebuilt")
                .with_hint("`semloop conform` says more."));
        }
    }
    let descriptor = engine.descriptor();
    let formats: Vec<&str> = ["3mf"].into_iter().chain(descriptor.formats.iter().map(String::as_str)).collect();
    for format in &formats {
        engine.call(Ok(ModelExport::to(format!("trial.{format}"), false)), &caller).reply.error.map_or(Ok(()), Err)?;
    }
    Ok(format!(
        "It rolled a part back, built it, and wrote and read it as {}. Version: {}.",
        formats.join(", "),
        descriptor.host_version
    ))
}
