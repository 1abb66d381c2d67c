//! The race between a caller who gives up and a writer who commits. Exactly one of them wins.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use semloop_contracts::{Error, ErrorKind, Result, Stop};

use crate::wording;

#[derive(Clone)]
enum Phase {
    Queued,
    Running,
    Committing,
    Landed,
    Abandoned(Error, Caught),
}

/// One job's deadline and fate.
pub(crate) struct Ticket {
    phase: Mutex<Phase>,
    timeout: Duration,
    pub deadline: Instant,
    /// Requested once the job is abandoned.
    pub stop: Stop,
}

/// Where a job was when its caller gave up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Caught {
    Queued,
    Running,
    /// Too late: the outcome is worth waiting for.
    Committing,
}

impl Ticket {
    pub fn new(timeout: Duration) -> Self {
        Self { phase: Mutex::new(Phase::Queued), timeout, deadline: Instant::now() + timeout, stop: Stop::default() }
    }

    /// Gives up, for the reason `Timeout` or `Cancelled`. Unless it is too late, the job will never commit.
    pub fn abandon(&self, reason: ErrorKind) -> Caught {
        let mut phase = self.phase.lock();
        let (caught, fate) = match *phase {
            Phase::Committing | Phase::Landed => return Caught::Committing,
            Phase::Abandoned(_, caught) => return caught,
            Phase::Queued => (Caught::Queued, "while it waited its turn, and it never started"),
            Phase::Running => (Caught::Running, "before it finished, and it will never commit"),
        };
        let cause = match reason {
            ErrorKind::Timeout => format!("the work's {} s ran out", wording::number(self.timeout.as_secs_f64())),
            _ => "the work was cancelled".to_owned(),
        };
        *phase = Phase::Abandoned(reason.because(format!("{cause} {fate}")), caught);
        drop(phase);
        self.stop.request();
        caught
    }

    /// Fails if the job is no longer wanted.
    pub fn check(&self) -> Result<()> {
        self.advance(None)
    }

    pub fn start(&self) -> Result<()> {
        self.advance(Some(Phase::Running))
    }

    /// The point of no return.
    pub fn begin_commit(&self) -> Result<()> {
        self.advance(Some(Phase::Committing))
    }

    /// The commit is on the disk, so its caller need not wait for a host that is slow to confirm it.
    pub fn land(&self) {
        *self.phase.lock() = Phase::Landed;
    }

    pub fn has_landed(&self) -> bool {
        matches!(*self.phase.lock(), Phase::Landed)
    }

    fn advance(&self, next: Option<Phase>) -> Result<()> {
        if Instant::now() >= self.deadline {
            self.abandon(ErrorKind::Timeout);
        }
        let mut phase = self.phase.lock();
        match (&*phase, next) {
            (Phase::Abandoned(error, _), _) => return Err(error.clone()),
            (_, Some(next)) => *phase = next,
            (_, None) => {}
        }
        Ok(())
    }
}
