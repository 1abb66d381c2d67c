//! Finding out whether hosts work.

use std::f64::consts::PI;

use clap::{Args, ValueEnum};
use semloop_contracts::{ErrorKind, Provider, Result};
use semloop_engine::{Caller, Command, Engine, Root, Settings, calls::ModelExport};
use semloop_remote::{Remote, live::Findings, wire::Probe};
use serde_json::json;

use crate::{
    Succeeded,
    account::printable,
    hosts::{HostChoice, Name, Reached, data_directory},
    say,
};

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
        if self.host.is_given() || self.host.live {
            return Ok(match self.host.reach()? {
                Reached::Headless(provider) => examine(provider),
                Reached::Live(remote) => report(&remote.descriptor().name, probe(*remote)),
            });
        }
        let mut all_work = true;
        for name in Name::value_variants().iter().filter(|name| name.has_headless_mode()) {
            all_work &= examine(name.provider()?) || !name.is_set_up(&home);
        }
        say("To try a program that is running: semloop doctor --live --provider NAME");
        Ok(all_work)
    }
}

/// Tries a provider in a scratch document, and prints how it went.
pub fn examine(provider: Box<dyn Provider>) -> Succeeded {
    report(&provider.descriptor().name, trial(provider))
}

fn report(name: &str, outcome: Result<String>) -> Succeeded {
    let name = printable(name);
    say(match &outcome {
        Ok(report) => format!("{name}: works. {}", printable(report)),
        Err(error) => format!("{name}: does not work: {}\n  {}", printable(&error.message), printable(&error.hint)),
    });
    outcome.is_ok()
}

/// Runs the bridge's probes and then our own trial, and keeps the results for the servers that will use this host.
fn probe(remote: Remote) -> Result<String> {
    let address_file = remote.address_file();
    let mut remote = remote.in_scratch()?;
    let (mut probes, host_version) = (remote.probe()?, remote.descriptor().host_version);
    let outcome = trial(Box::new(remote));
    // A host that is busy or gone has shown nothing either way.
    let interruption = outcome.as_ref().err().filter(|error| error.retryable);
    let has_failed = probes.iter().any(|probe| probe.required && !probe.passed);
    if interruption.is_none() {
        let detail = outcome.as_ref().err().map(|error| error.message.clone());
        probes.push(Probe { name: "checked rollback".to_owned(), passed: outcome.is_ok(), detail, required: true });
    }
    for Probe { name, passed, detail, required } in &probes {
        let mark = if *passed {
            "ok  "
        } else if *required {
            "FAIL"
        } else {
            "note"
        };
        let detail = detail.as_ref().filter(|it| !it.is_empty()).map(|it| format!(": {it}")).unwrap_or_default();
        say(format!("{mark}  {}", printable(&format!("{name}{detail}"))));
    }
    if let Some(error) = interruption.filter(|_| !has_failed) {
        return Err(error.clone());
    }
    let findings = Findings { host_version, probes };
    address_file.iter().try_for_each(|file| findings.write(file))?;
    findings.permit_mutations().and(outcome)
}

fn trial(provider: Box<dyn Provider>) -> Result<String> {
    let scratch = crate::hosts::scratch_folder()?;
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
