//! `semloop conform`: the scenarios, on any provider.

use std::path::{Path, PathBuf};

use clap::Args;
use semloop_conformance::scenario::{Case, Runner, Suite, Verdict};
use semloop_contracts::{ErrorKind, Result};

use crate::{Succeeded, account::printable, hosts::HostChoice, progress::Progress, say, scripts::ScriptChoice};

#[derive(Args)]
pub struct Conform {
    #[command(flatten)]
    host: HostChoice,
    #[command(flatten)]
    scripts: ScriptChoice,
    /// Run only the cases whose names contain this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Write the results as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Run the .json files in this folder instead of semloop's own scenarios
    #[arg(long, value_name = "DIR")]
    scenarios: Option<PathBuf>,
}

impl Conform {
    pub fn execute(self) -> Result<Succeeded> {
        let suite = self.scenarios.as_deref().map_or_else(Suite::embedded, Suite::read)?;
        let factory = || self.host.reach()?.for_trials();
        let progress = Progress::start("Running the scenarios");
        let runner = Runner::with_scripts(&factory, self.scripts.runner()?)?;
        let (filter, undeclared) = (self.filter.unwrap_or_default(), runner.undeclared());
        let total = suite.scenarios.iter().chain(&undeclared).filter(|case| case.name.contains(&filter)).count();
        let mut done = 0;
        let report = runner.run_suite(&suite, &filter, |case| {
            done += 1;
            progress.count(done, total);
            progress.aside(|| show(case));
        });
        drop(progress);
        for (reason, count) in report.skip_reasons() {
            say(format!("{count} skipped: {}", printable(reason)));
        }
        if report.passed() + report.failed() == 0 {
            say("No case ran, which is a failure.");
        }
        say(report.summary());
        self.json.iter().try_for_each(|path| write(path, &format!("{:#}\n", report.to_json())))?;
        self.junit.iter().try_for_each(|path| write(path, &report.to_junit()))?;
        Ok(report.conforms())
    }
}

fn show(Case { name, verdict, .. }: &Case) {
    let name = printable(name);
    say(match verdict {
        Verdict::Passed => format!("ok    {name}"),
        Verdict::Skipped(reason) => format!("skip  {name}: {}", printable(reason)),
        Verdict::Failed(why) => format!("FAIL  {name}\n      {}", printable(why)),
    });
}

fn write(path: &Path, text: &str) -> Result<()> {
    std::fs::write(path, text)
        .map_err(|error| ErrorKind::ModelExportFailed.because(format!("{}: {error}", path.display())))
}
