//! The one thread that talks to the host and writes the document.

mod live;
mod mutation;
mod recovery;
mod user_file;

use std::{
    collections::HashSet,
    sync::{Arc, mpsc},
    time::Instant,
};

use semloop_contracts::{ErrorKind, Result, ShapeKey, ShapeSource, Unit};

pub use self::recovery::RecoveryMode;
use crate::{
    engine::Shared,
    host::{Host, survive},
    model::{Change, Tables, summarize},
    rules::Inspector,
    store::{Detail, EntryKind, Event, Lists, Pen, Record, State, Ties, Trace},
    ticket::Ticket,
    transaction::Verified,
};

pub(crate) type Job = Box<dyn FnOnce(&mut Writer) + Send>;

pub(crate) struct Writer {
    shared: Arc<Shared>,
    host: Host,
    desk: Desk,
    inspector: Inspector,
    /// The ticket of the job in hand.
    ticket: Option<Arc<Ticket>>,
    /// Whether a live host has had the journal's document open, since this engine started.
    has_met_document: bool,
}

/// How a host differs from the document.
#[derive(Default)]
struct Found {
    changes: Vec<Change>,
    tables: Option<Tables>,
    ties: Option<Ties>,
}

/// The document's lock, taken at the first write and given up when idle.
struct Desk {
    shared: Arc<Shared>,
    pen: Option<Pen>,
    last_used: Instant,
}

impl Desk {
    fn pen(&mut self, actor: &str) -> Result<&mut Pen> {
        self.last_used = Instant::now();
        let pen = match self.pen.take() {
            Some(pen) => pen,
            None => Pen::take(self.shared.document.clone(), actor, self.shared.settings.store_hook.clone())?,
        };
        self.shared.activity.lock().holds_lock = true;
        Ok(self.pen.insert(pen))
    }

    /// Stores a change with the geometry that is new in it, which the host must still hold.
    fn commit(&mut self, change: &Verified, host: &mut Host, mut record: Record) -> Result<Arc<State>> {
        let document = self.shared.document.clone();
        let pen = self.pen(&record.event.actor)?;
        let (mut shapes, mut seen) = (Vec::new(), HashSet::new());
        for Change { id, before, after } in change.changes() {
            let Some(facts) = after.as_ref().and_then(|entity| entity.shape()) else { continue };
            let kept = before.as_ref().and_then(|entity| entity.shape()).is_some_and(|old| old.key == facts.key);
            if kept || !seen.insert(facts.key) || pen.has_shape(facts.key)? {
                continue;
            }
            let shape = host.call(|provider| provider.shape(*id))?;
            let bytes = shape.to_bytes();
            if ShapeKey::of(&bytes) != facts.key || shape.mesh().layout() != facts.layout {
                let message = format!("the host's geometry for entity {id} is not what it reported");
                return Err(ErrorKind::SemanticStateInvalid.because(message));
            }
            shapes.push((facts.key, bytes));
        }
        for key in change.frozen_shapes() {
            if seen.insert(key) && !pen.has_shape(key)? {
                shapes.push((key, document.shape(key)?.to_bytes()));
            }
        }
        record.event.host = Some(host.stamp.clone());
        // No instructions lead to an outside edit, and a commit that only sets the camera has no revision of its own.
        let trace = match record.event.kind {
            EntryKind::OutsideEdit if host.keeps_log() => Some(Trace::Snapshot(host.save()?)),
            EntryKind::OutsideEdit => None,
            _ => host.trace().filter(|_| change.standing().revision > change.base().standing.revision),
        };
        pen.commit(change, &shapes, trace, record)
    }
}

impl Writer {
    pub fn new(shared: Arc<Shared>, host: Host) -> Self {
        let desk = Desk { shared: shared.clone(), pen: None, last_used: Instant::now() };
        Self { shared, host, desk, inspector: Inspector::default(), ticket: None, has_met_document: false }
    }

    pub fn host(&mut self) -> &mut Host {
        &mut self.host
    }

    /// Works through jobs until the engine is dropped.
    pub fn serve(mut self, queue: &mpsc::Receiver<Job>) {
        loop {
            let left = self.shared.settings.idle_release.saturating_sub(self.desk.last_used.elapsed());
            if left.is_zero() && self.desk.pen.is_some() {
                self.journal_quarantine();
                self.desk.pen = None;
                self.shared.activity.lock().holds_lock = false;
            }
            let next =
                if self.desk.pen.is_some() { queue.recv_timeout(left) } else { queue.recv().map_err(Into::into) };
            match next {
                Ok(job) => {
                    job(&mut self);
                    self.snapshot_if_due();
                }
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => return self.journal_quarantine(),
            }
        }
    }

    /// Runs one job in view of `system_status`. A panic costs that job, and the trust in the host's state.
    pub fn perform<T>(
        &mut self,
        title: String,
        ticket: &Arc<Ticket>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, String> {
        {
            let mut activity = self.shared.activity.lock();
            activity.queued -= 1;
            activity.running = Some((title, Instant::now()));
        }
        self.ticket = Some(ticket.clone());
        let outcome = survive(|| work(self));
        if outcome.is_err() {
            (self.host.holds, self.inspector) = (None, Inspector::default());
        }
        self.shared.descriptor.lock().clone_from(&self.host.descriptor);
        self.shared.activity.lock().running = None;
        outcome
    }

    /// The point of no return for the job in hand. It fails if the caller has been told that the job never lands.
    fn begin_commit(&self) -> Result<()> {
        self.ticket.as_ref().map_or(Ok(()), |ticket| ticket.begin_commit())
    }

    /// Brings the host and the document together, and gives the state that both then hold.
    ///
    /// The document is the truth for a headless host, and a live host is the truth for the document.
    pub fn sync(&mut self) -> Result<Arc<State>> {
        let state = self.shared.document.state()?;
        if let Some(reason) = self.shared.quarantine(&state) {
            return Err(ErrorKind::Quarantined.because(format!("writes are refused because {reason}")));
        }
        self.host.briefing.next_id = state.standing.next_id;
        if self.host.descriptor.live { self.follow(state) } else { self.prepare_headless(state) }
    }

    /// Journals what was found in the host as an outside edit, or just the new ties if that is all.
    fn record(&mut self, base: Arc<State>, Found { changes, tables, ties }: Found, actor: &str) -> Result<Arc<State>> {
        let met = ties.as_ref().and_then(|ties| ties.document.as_ref()).map(|it| format!("following {:?}", it.name));
        if changes.is_empty() && tables.is_none() {
            let Some(ties) = ties else { return Ok(base) };
            let snapshot = self.host.keeps_log().then(|| self.host.save()).transpose()?.map(Trace::Snapshot);
            let event = Event::new(EntryKind::Tie, actor, met.as_deref().unwrap_or("read the file"));
            return self.desk.pen(actor)?.tie(event, ties, snapshot);
        }
        let rows = tables.iter().map(|tables| crate::wording::list(base.model.tables().changes_to(tables), 4));
        let entities = (!changes.is_empty()).then(|| summarize(&changes, Unit::Mm));
        let summary = met.into_iter().chain(entities).chain(rows).collect::<Vec<_>>().join("; ");
        let event = Event {
            receipt_id: Some(crate::receipts::new_receipt_id()),
            ..Event::new(EntryKind::OutsideEdit, actor, summary)
        };
        let lists = Lists { affected: Change::affected(&changes), ..Lists::default() };
        let detail = Detail { lists: Some(lists), ..Detail::default() };
        let record = Record { event, receipt: None, detail: Some(&detail) };
        let change = Verified::observed(base, changes, &self.shared.document)?.found_with(tables, ties);
        let state = self.desk.commit(&change, &mut self.host, record)?;
        self.host.holds = Some(state.standing.revision);
        Ok(state)
    }

    /// Names the current revision. Naming it the same again changes nothing.
    pub fn checkpoint(&mut self, name: String, actor: &str) -> Result<Arc<State>> {
        self.desk.pen(actor)?;
        let state = self.shared.document.state()?;
        let known = self.shared.document.checkpoints()?;
        match known.iter().find(|entry| entry.event.checkpoint.as_ref() == Some(&name)).map(|entry| &entry.standing) {
            Some(at) if at.revision == state.standing.revision => {}
            Some(at) => {
                return Err(ErrorKind::AlreadyExists
                    .because(format!("the checkpoint {name:?} names revision {}", at.revision_name()))
                    .with_hint("A checkpoint never moves. Choose another name."));
            }
            None => {
                self.begin_commit()?;
                let event = Event::new(EntryKind::Checkpoint, actor, format!("named this revision {name:?}"));
                self.desk.pen(actor)?.note(Event { checkpoint: Some(name), ..event })?;
            }
        }
        Ok(state)
    }
}
