use std::path::PathBuf;

use clap::Args;
use semloop_contracts::{ErrorKind, Result};
use semloop_engine::{
    capabilities::{Capabilities, compare},
    plan,
};
use serde_json::json;

use crate::{Succeeded, account::printable, hosts::HostChoice, say, scripts::ScriptChoice};

#[derive(Args)]
pub struct Audit {
    /// Save what the provider promises, as a baseline
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write: Option<PathBuf>,
    /// Say what changed since this baseline. Fails if a promise got weaker
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    host: HostChoice,
    #[command(flatten)]
    scripts: ScriptChoice,
}

impl Audit {
    pub fn execute(self) -> Result<Succeeded> {
        let current =
            Capabilities::with_scripts(&self.host.provider()?.descriptor(), self.scripts.runner()?.as_deref());
        say(format!("{}, capability fingerprint {}", printable(&current.provider_id), current.fingerprint()));
        if let Some(file) = self.write {
            std::fs::write(&file, format!("{:#}\n", json!(current)))
                .map_err(|error| ErrorKind::ModelSaveFailed.because(format!("{}: {error}", file.display())))?;
            say(format!("Wrote {}.", file.display()));
            return Ok(true);
        }
        let Some(file) = self.baseline else {
            describe(&current);
            return Ok(true);
        };
        let baseline: Capabilities = serde_json::from_value(plan::read_json(&file)?).map_err(|error| {
            ErrorKind::InvalidArgument
                .because(format!("{} is not a baseline: {error}", file.display()))
                .with_hint("`semloop audit --write FILE` makes one.")
        })?;
        let findings = compare(&baseline, &current);
        for finding in &findings {
            say(format!("{} {}", if finding.weaker { "WEAKER " } else { "changed" }, printable(&finding.text)));
        }
        let weaker = findings.iter().filter(|finding| finding.weaker).count();
        say(match (findings.len(), weaker) {
            (0, _) => "Nothing changed since the baseline.".to_owned(),
            (changes, 0) => format!("No promise got weaker. Changes: {changes}."),
            (changes, _) => format!("Promises that got weaker: {weaker}, of {changes} changes."),
        });
        Ok(weaker == 0)
    }
}

fn describe(all: &Capabilities) {
    let refused = all.capabilities.iter().filter(|it| !it.supported).filter_map(|it| it.key.strip_prefix("action."));
    let or_none = |names: Vec<&str>| if names.is_empty() { "none".to_owned() } else { printable(&names.join(", ")) };
    all.caveat.iter().for_each(|caveat| say(printable(caveat)));
    say(format!("Curved faces: {}", if all.exact { "exact" } else { "faceted" }));
    say(format!("Host: {}", if all.live { "live, beside a person" } else { "headless" }));
    say(format!("Cost of an edit follows: {}", if all.reports_changes { "the change" } else { "the whole model" }));
    say(format!("Exact formats: {}", or_none(all.formats.iter().map(String::as_str).collect())));
    say(format!("Actions: {}", or_none(all.supported("action."))));
    say(format!("Refused: {}", or_none(refused.collect())));
}
