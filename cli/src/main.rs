//! The `semloop` command.

mod account;
mod audit;
mod config;
mod conform;
mod doctor;
mod documents;
mod hosts;
mod listen;
mod progress;
mod replay;
mod run;
mod scripts;
mod serve;
mod setup;
mod support_bundle;
mod token;
mod view;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use semloop_contracts::{Error, Result};
use tracing::level_filters::LevelFilter;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Transactions for CAD: an edit lands whole, checked and saved, or the model is provably as it was.
#[derive(Parser)]
#[command(name = "semloop", version, after_help = "Exit status: 0 done, 1 refused or a check failed, 2 wrong usage.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a plan as one transaction, and export the result
    Run(run::Run),
    /// Rebuild a document on another provider, and compare each entity
    Replay(replay::Replay),
    /// Print a document as a plan, with its parameters
    Plan(documents::Plan),
    /// Serve the MCP tools on standard input and output, or over HTTP
    Serve(serve::Serve),
    /// Print the settings that connect an MCP client
    PrintConfig(config::PrintConfig),
    /// Show a document's journal, newest first
    Log(documents::Log),
    /// Follow a document in a browser: its model, its journal, and each change in colour
    View(view::View),
    /// Show what changed between two revisions or checkpoints
    Diff(documents::Diff),
    /// Check a document's journal, history and geometry for damage or edits
    Verify(documents::Verify),
    /// Drop a document's old history, keeping its checkpoints and operation ids
    Shrink(documents::Shrink),
    /// Show what a provider promises, or compare it with a baseline. It needs no host
    Audit(audit::Audit),
    /// Install or remove a CAD host
    #[command(subcommand)]
    Host(setup::Host),
    /// Try each host, and say how to mend what does not work
    Doctor(doctor::Doctor),
    /// Gather versions, probe results and logs for a report, and never a token or a model
    SupportBundle(support_bundle::SupportBundle),
    /// Run the conformance scenarios on a provider
    Conform(conform::Conform),
}

/// Whether a command that ran to its end got what it was after.
pub type Succeeded = bool;

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let level = std::env::var("SEMLOOP_LOG").ok().and_then(|level| level.parse().ok());
    start_logging(level.unwrap_or(LevelFilter::INFO));
    match dispatch(command) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            complain(&error);
            ExitCode::FAILURE
        }
    }
}

fn dispatch(command: Command) -> Result<Succeeded> {
    match command {
        Command::Run(command) => command.execute(),
        Command::Replay(command) => command.execute(),
        Command::Plan(command) => command.execute(),
        Command::Serve(command) => command.execute(),
        Command::PrintConfig(command) => command.execute(),
        Command::Log(command) => command.execute(),
        Command::View(command) => command.execute(),
        Command::Diff(command) => command.execute(),
        Command::Verify(command) => command.execute(),
        Command::Shrink(command) => command.execute(),
        Command::Audit(command) => command.execute(),
        Command::Host(command) => command.execute(),
        Command::Doctor(command) => command.execute(),
        Command::SupportBundle(command) => command.execute(),
        Command::Conform(command) => command.execute(),
    }
}

fn start_logging(level: LevelFilter) {
    use tracing_subscriber::{filter::Targets, fmt, prelude::*};
    // Below warnings, rmcp logs whole messages, and with them the user's model.
    let targets = Targets::new().with_default(level.min(LevelFilter::WARN)).with_target("semloop", level);
    tracing_subscriber::registry().with(fmt::layer().with_writer(std::io::stderr)).with(targets).init();
}

pub fn complain(error: &Error) {
    eprintln!("{}", account::failure(error));
}

/// Prints a line. A reader that has gone, such as `head`, is no error.
pub fn say(line: impl std::fmt::Display) {
    use std::io::Write;
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// Who the journal says asked.
pub fn person(command: &str) -> String {
    match std::env::var("USER").or_else(|_| std::env::var("USERNAME")) {
        Ok(user) => format!("{user}, with semloop {command}"),
        Err(_) => format!("semloop {command}"),
    }
}
