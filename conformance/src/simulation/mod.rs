//! A seeded simulation: the real engine on a faulty host and a failing disk, held to a simple model.
//!
//! `docs/guarantees.md` says how to run it.

mod checkers;
mod client;
mod dice;
mod disk;
mod episode;
mod events;
mod ledger;
mod request;
mod world;

use std::{
    collections::BTreeMap,
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};

use parking_lot::Mutex;

use self::episode::Episode;
pub use self::{
    client::Client,
    disk::{Disk, DiskFault},
};

/// The transactions that one seed gives. Each seed has a document of its own.
pub const TRANSACTIONS_PER_SEED: usize = 250;

/// How often each fault and outcome occurred.
#[derive(Debug, Default, PartialEq)]
pub struct Tally {
    pub transactions: usize,
    pub counts: BTreeMap<String, usize>,
}

impl Tally {
    fn count(&mut self, what: impl Into<String>) {
        *self.counts.entry(what.into()).or_default() += 1;
    }

    fn add(&mut self, other: Self) {
        self.transactions += other.transactions;
        other.counts.into_iter().for_each(|(what, count)| *self.counts.entry(what).or_default() += count);
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:>8}  transactions", self.transactions)?;
        self.counts.iter().try_for_each(|(what, count)| writeln!(f, "{count:>8}  {what}"))
    }
}

/// Plays at least this many transactions, on the seeds from `first_seed` up. A failure says how to replay it.
pub fn run(first_seed: u64, transactions: usize) -> Result<Tally, String> {
    let seeds = Mutex::new((first_seed..).take(transactions.div_ceil(TRANSACTIONS_PER_SEED)));
    let outcome = Mutex::new(Ok(Tally::default()));
    let next_seed = || seeds.lock().next().filter(|_| outcome.lock().is_ok());
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(seed) = next_seed() {
                    match (play(seed), &mut *outcome.lock()) {
                        (Ok(tally), Ok(total)) => total.add(tally),
                        (Err(failure), outcome @ Ok(_)) => *outcome = Err(failure),
                        (_, Err(_)) => {}
                    }
                }
            });
        }
    });
    outcome.into_inner()
}

fn play(seed: u64) -> Result<Tally, String> {
    let mut episode = Episode::new(seed);
    let Err(panic) = catch_unwind(AssertUnwindSafe(|| episode.play(TRANSACTIONS_PER_SEED))) else {
        return Ok(episode.tally);
    };
    let message = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    Err(format!(
        "seed {seed} fails at transaction {} on {:?}: {}\n\nLast events:\n{}\n\n\
         Replay with SEMLOOP_SIM_SEED={seed} SEMLOOP_SIM_TRANSACTIONS={TRANSACTIONS_PER_SEED}",
        episode.tally.transactions,
        episode.traits,
        message.unwrap_or("a panic"),
        episode.trail[episode.trail.len().saturating_sub(12)..].join("\n"),
    ))
}
