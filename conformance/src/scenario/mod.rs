//! Scenarios: tool calls and their right answers, kept as data and run unchanged on any provider.
//!
//! `docs/conformance.md` describes the format.

mod formula;
mod lease;
mod matching;
mod needs;
mod play;
mod report;
mod runner;
mod step;
mod suite;
mod values;

pub use report::{Case, Report, Verdict};
pub use runner::{Factory, Runner};
pub use suite::{Scenario, Suite};

/// What went wrong, in words for the author of a provider or a scenario.
type Finding<T = ()> = Result<T, String>;
