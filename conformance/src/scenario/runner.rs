//! Runs scenarios on a provider.

use std::time::Instant;

use semloop_contracts::{ErrorKind, Provider, Result};
use semloop_engine::actions;
use serde_json::json;

use super::{
    Case, Finding, Report, Scenario, Suite, Verdict,
    lease::Lease,
    needs::Offer,
    play::{Scripts, Stage},
    values::Kept,
};

/// Makes a provider, at the start and again after each failure.
pub type Factory<'a> = &'a dyn Fn() -> Result<Box<dyn Provider>>;

pub struct Runner<'a> {
    factory: Factory<'a>,
    /// None after a failure that the host did not get over.
    provider: Option<Lease>,
    offer: Offer,
    scripts: Scripts,
}

impl<'a> Runner<'a> {
    pub fn new(factory: Factory<'a>) -> Result<Self> {
        Self::with_scripts(factory, None)
    }

    pub fn with_scripts(factory: Factory<'a>, scripts: Scripts) -> Result<Self> {
        let provider = Lease::new(factory()?);
        if provider.descriptor().live {
            return Err(ErrorKind::InvalidArgument
                .because("each scenario empties the host, and a person may be working in this one")
                .with_hint("Run the scenarios on a headless host, or in a scratch document."));
        }
        // `verify` starts the host, so that one which cannot start is one error and not one for each scenario.
        let capabilities = Stage::new(provider.clone(), scripts.clone())
            .and_then(|stage| {
                stage.ask("query", json!({"name": "verify"}))?;
                Ok(stage.ask("system_capabilities", json!({}))?["result"].take())
            })
            .map_err(|why| ErrorKind::ProviderUnavailable.because(format!("in an empty document, {why}")))?;
        Ok(Self {
            factory,
            offer: Offer { descriptor: provider.descriptor(), capabilities },
            provider: Some(provider),
            scripts,
        })
    }

    pub fn run_suite(mut self, suite: &Suite, filter: &str, mut progress: impl FnMut(&Case)) -> Report {
        let undeclared = self.undeclared();
        let chosen = suite.scenarios.iter().chain(&undeclared).filter(|scenario| scenario.name.contains(filter));
        let cases = chosen.map(|scenario| self.run(scenario)).inspect(|case| progress(case)).collect();
        Report { provider: self.offer.descriptor.name, cases }
    }

    /// For each action that the provider does not declare, a scenario in which it is refused.
    pub fn undeclared(&self) -> Vec<Scenario> {
        let missing = actions::all().iter().filter(|action| !self.offer.has_action(action));
        missing.map(Scenario::refusal_of).collect()
    }

    pub fn run(&mut self, scenario: &Scenario) -> Case {
        let started = Instant::now();
        let verdict = match scenario.needs.unmet_by(&self.offer) {
            Some(reason) => Verdict::Skipped(reason),
            None => self.attempt(scenario).unwrap_or_else(Verdict::Failed),
        };
        Case { name: scenario.name.clone(), verdict, seconds: started.elapsed().as_secs_f64() }
    }

    fn attempt(&mut self, scenario: &Scenario) -> Finding<Verdict> {
        let provider = match self.provider.take() {
            Some(provider) => provider,
            None => Lease::new((self.factory)().map_err(|error| error.to_string())?),
        };
        let (played, gap) = (play(scenario, &provider, &self.scripts), provider.take_gap());
        // A host can take many seconds to start, so one that can still be emptied is kept.
        if played.is_ok() || Stage::new(provider.clone(), None).and_then(|stage| stage.ask_to_verify()).is_ok() {
            provider.take_reloaded();
            self.provider = Some(provider);
        }
        gap.map_or(played.map(|()| Verdict::Passed), |gap| Ok(Verdict::Skipped(gap)))
    }
}

fn play(scenario: &Scenario, provider: &Lease, scripts: &Scripts) -> Finding {
    for (number, constants) in (1..).zip(&scenario.runs) {
        let played = Stage::new(provider.clone(), scripts.clone())?.play(&scenario.steps, Kept::new(constants)?);
        played.map_err(|why| if scenario.runs.len() > 1 { format!("run {number}, {why}") } else { why })?;
    }
    Ok(())
}
