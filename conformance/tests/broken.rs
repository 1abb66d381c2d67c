//! The suite must fail every provider that is wrong on purpose.

use libtest_mimic::{Arguments, Failed, Trial};
use semloop_conformance::{
    broken::{Broken, FLAWS, Flaw},
    scenario::{Case, Runner, Suite, Verdict},
};

fn main() -> std::process::ExitCode {
    let mut trials: Vec<Trial> =
        FLAWS.iter().map(|&(name, flaw)| Trial::test(name, move || is_caught(name, flaw))).collect();
    trials.push(Trial::test("the_wrapper_without_a_flaw_passes", || {
        first_failure(Flaw::Operation(|_| {}))?.map_or(Ok(()), |case| Err(format!("{case:?}").into()))
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Runs the quick tour of every operation, which must be enough.
fn first_failure(flaw: Flaw) -> Result<Option<Case>, Failed> {
    let factory = || Ok(Box::new(Broken::new(flaw)) as _);
    let (suite, mut runner) = (Suite::embedded()?, Runner::new(&factory)?);
    let tour = suite.scenarios.iter().filter(|scenario| scenario.name.starts_with("basics/"));
    Ok(tour.map(|scenario| runner.run(scenario)).find(|case| matches!(case.verdict, Verdict::Failed(_))))
}

fn is_caught(name: &str, flaw: Flaw) -> Result<(), Failed> {
    let case = first_failure(flaw)?.ok_or("every scenario passed")?;
    if std::env::args().any(|argument| argument == "--nocapture") {
        println!("{name}: {}: {:?}", case.name, case.verdict);
    }
    Ok(())
}
