//! A provider that misbehaves on demand. It wraps the built-in kernel, and can pose as a live host.

mod provider;

use std::{
    collections::BTreeSet,
    sync::{Arc, mpsc},
};

use parking_lot::Mutex;
use semloop_builtin::Builtin;
use semloop_contracts::{
    EntityFacts, EntityId, ErrorKind, HostOp, Provider, Result, Shape, ShapeKey, ShapeSource, Stop,
};

/// What kind of host to pose as.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    pub live: bool,
    pub reports_changes: bool,
    /// Whether every reading differs in its last digits, within the declared tolerance.
    pub drifts: bool,
}

impl Traits {
    pub const HEADLESS: Self = Self { live: false, reports_changes: true, drifts: false };
    pub const LIVE: Self = Self { live: true, ..Self::HEADLESS };
}

/// A method of [`Provider`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Load,
    Attach,
    Begin,
    Apply,
    Changes,
    Commit,
    Abort,
    Read,
    Scan,
    Shape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Error(Method),
    Panic(Method),
    /// A headless host loses everything. A live one drops the connection, and aborts what is open.
    Death(Method),
    /// Ignores a request to stop, and goes on as usual after [`Host::release`].
    Hang(Method),
    DeathAfterCommit,
    ErrorAfterApply,
    /// Fails once it is asked to stop.
    HangUntilStopped,
    /// Succeeds once it is asked to stop.
    FinishAfterStop,
    /// Reports this volume for a step's subjects until the transaction ends.
    ReportVolume(f64),
    /// Does something near to what was asked, such as keeping the overlap in place of a cut.
    WrongResult,
    NoResult,
    /// Hands out other triangles than those it measured.
    WrongShape,
    /// Also changes an entity that the step does not name.
    Stray(Stray),
    AbortDoesNothing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stray {
    Reported,
    /// Reported once, and not undone by an abort.
    Lasting,
    Hidden,
}

/// The host behind the provider, and the test's handle on it. It outlives engines, as a running CAD program does.
#[derive(Clone)]
pub struct Host(Arc<Mutex<State>>);

struct State {
    traits: Traits,
    kernel: Builtin,
    shapes: Arc<Relay>,
    connected: bool,
    is_open: bool,
    unreported: BTreeSet<EntityId>,
    /// Each fault, and how many chances it lets pass first.
    armed: Vec<(Fault, usize)>,
    fired: Vec<Fault>,
    begun: usize,
    false_volume: Option<(f64, Vec<EntityId>)>,
    stray: Option<(Stray, HostOp)>,
    noise: fastrand::Rng,
    on_hang: Option<Arc<dyn Fn() + Send + Sync>>,
    release: Option<mpsc::Sender<()>>,
}

/// The shapes of whichever engine is connected.
#[derive(Default)]
struct Relay(Mutex<Option<Arc<dyn ShapeSource>>>);

impl ShapeSource for Relay {
    fn shape(&self, key: ShapeKey) -> Result<Arc<Shape>> {
        let source = self.0.lock().clone();
        source.ok_or_else(|| ErrorKind::ProviderUnavailable.because("no engine is connected"))?.shape(key)
    }
}

impl Host {
    pub fn new(traits: Traits) -> Self {
        let mut state = State {
            traits,
            kernel: Builtin::default(),
            shapes: Arc::default(),
            connected: false,
            is_open: false,
            unreported: BTreeSet::new(),
            armed: Vec::new(),
            fired: Vec::new(),
            begun: 0,
            false_volume: None,
            stray: None,
            noise: fastrand::Rng::with_seed(0),
            on_hang: None,
            release: None,
        };
        state.hold(&mut std::iter::empty());
        Self(Arc::new(Mutex::new(state)))
    }

    /// A connection to this host, for one engine.
    pub fn provider(&self) -> Box<dyn Provider> {
        Box::new(provider::Faulty(self.clone()))
    }

    /// Makes a fault happen once, at its next chance.
    pub fn arm(&self, fault: Fault) {
        self.arm_after(0, fault);
    }

    pub fn arm_after(&self, chances: usize, fault: Fault) {
        self.0.lock().armed.push((fault, chances));
    }

    /// Drops the faults that have not happened, and gives those that have since the last call.
    pub fn disarm(&self) -> Vec<Fault> {
        let mut state = self.0.lock();
        state.armed.clear();
        std::mem::take(&mut state.fired)
    }

    /// Runs `hook` on the engine's thread whenever a hang starts.
    pub fn on_hang(&self, hook: impl Fn() + Send + Sync + 'static) {
        self.0.lock().on_hang = Some(Arc::new(hook));
    }

    /// Ends a [`Fault::Hang`] that has started.
    pub fn release(&self) {
        self.0.lock().release = None;
    }

    /// How many transactions the engine has asked for.
    pub fn transactions_begun(&self) -> usize {
        self.0.lock().begun
    }

    /// What the host really holds, measured afresh.
    pub fn truth(&self) -> Vec<EntityFacts> {
        self.0.lock().kernel.scan().expect("the host has its own shapes")
    }

    /// A person's edit, made between transactions.
    pub fn edit(&self, operation: HostOp) -> Result<()> {
        let mut state = self.0.lock();
        state.edit(operation)?;
        state.collect_changes(None);
        Ok(())
    }
}

impl State {
    fn hold(&mut self, entities: &mut dyn Iterator<Item = &EntityFacts>) {
        self.kernel.load(entities, self.shapes.clone()).expect("the kernel loads lazily");
        (self.is_open, self.false_volume, self.stray) = (false, None, None);
        self.unreported.clear();
    }

    fn edit(&mut self, operation: HostOp) -> Result<()> {
        self.kernel.begin("by hand")?;
        let done = self.kernel.apply(&[operation], &Stop::default());
        self.kernel.commit().and(done)
    }

    /// Notes what the kernel has touched for the next report, but for `unmentioned`.
    fn collect_changes(&mut self, unmentioned: Option<EntityId>) {
        let changes = self.kernel.changes().unwrap_or_default();
        let ids = changes.present.iter().map(|facts| facts.id).chain(changes.absent);
        self.unreported.extend(ids.filter(|id| Some(*id) != unmentioned));
    }

    /// The first armed fault that this is a chance for, if its turn has come.
    fn fire(&mut self, applies: impl Fn(Fault) -> bool) -> Option<Fault> {
        let due = self.armed.iter().position(|(fault, chances)| applies(*fault) && *chances == 0);
        let fault = due.map(|at| self.armed.remove(at).0);
        for (_, chances) in self.armed.iter_mut().filter(|(fault, _)| applies(*fault)) {
            *chances = chances.saturating_sub(1);
        }
        self.fired.extend(fault);
        fault
    }

    fn close(&mut self, keep: bool) -> Result<()> {
        let stray = self.stray.take();
        (self.is_open, self.false_volume) = (false, None);
        if keep {
            return self.kernel.commit();
        }
        self.kernel.abort()?;
        let mut unmentioned = None;
        if let Some((Stray::Lasting, operation)) = stray {
            let id = operation.subject();
            // The victim is gone if the aborted transaction made it.
            unmentioned = self.edit(operation).is_ok().then_some(id);
        }
        self.collect_changes(unmentioned);
        Ok(())
    }

    /// A bridge aborts a transaction whose verdict can no longer come.
    fn disconnect(&mut self) {
        self.connected = false;
        if !self.traits.live {
            self.hold(&mut std::iter::empty());
        } else if self.is_open {
            self.close(false).expect("a transaction is open");
        }
    }
}
