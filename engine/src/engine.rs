//! The engine as its callers see it. Reads run on the caller's thread; work on the host queues for the writer's.

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use semloop_contracts::{Descriptor, Error, ErrorKind, Provider, Receipt, Result, Rollback, ScriptRunner, Stop};
use serde_json::Value;

use crate::{
    files::{DigestCache, Root, UserFile, is_user_file, journal_of, program_of},
    host::Host,
    receipts::{Command, Draft},
    request::Request,
    rules::OwnerRules,
    store::{Document, Event, State, StoreHook},
    ticket::{Caught, Ticket},
    translation::Translated,
    writer::{Job, Writer},
};

/// What an engine's owner decides, and no request can change.
#[derive(Clone)]
pub struct Settings {
    /// Where imports are read and exports written.
    pub root: Root,
    /// Rules that every transaction must keep.
    pub owner_rules: OwnerRules,
    /// How long the writer keeps the document's lock after its last write.
    pub idle_release: Duration,
    /// For tests that make the disk fail.
    pub store_hook: Option<StoreHook>,
    /// Without one, `run_script` is off.
    pub scripts: Option<Arc<dyn ScriptRunner>>,
}

impl Settings {
    /// No rules of the owner's, and no scripts.
    pub fn new(root: Root) -> Self {
        Self {
            root,
            owner_rules: OwnerRules::default(),
            idle_release: Duration::from_secs(60),
            store_hook: None,
            scripts: None,
        }
    }
}

/// Who asks, and how to keep in touch with them while the work runs.
#[derive(Clone, Default)]
pub struct Caller {
    /// What the journal records.
    pub name: String,
    /// Request it to cancel the call.
    pub cancel: Stop,
    /// Told how many steps are done, and how many there are.
    pub progress: Option<Arc<dyn Fn(usize, usize) + Send + Sync>>,
    /// Told when the work has its place in the queue, so that a server can keep requests in order.
    pub queued: Option<Arc<dyn Fn() + Send + Sync>>,
    /// The caller may not know which document is open, so its mutations must carry `if_context`.
    pub needs_context: bool,
}

impl Caller {
    /// A caller who waits for the outcome, and is told nothing meanwhile.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(crate) fn report(&self, done: usize, total: usize) {
        if let Some(progress) = &self.progress {
            progress(done, total);
        }
    }
}

/// What the writer is doing, for those who must not wait for it.
#[derive(Default)]
pub(crate) struct Activity {
    pub running: Option<(String, Instant)>,
    pub queued: usize,
    pub holds_lock: bool,
    /// The mutation ids that are queued or running, each with how often.
    pub in_flight: HashMap<String, usize>,
    /// The ids whose commit may or may not be on the disk, each with the journal position that will settle it.
    pub doubtful: HashMap<String, i64>,
    /// A quarantine that could not be journalled.
    pub quarantine: Option<Event>,
    /// Why the last look at a live host failed, if it did.
    pub host_trouble: Option<Error>,
}

pub(crate) struct Shared {
    pub document: Arc<Document>,
    pub settings: Settings,
    pub descriptor: Mutex<Descriptor>,
    pub activity: Mutex<Activity>,
    /// The file that the journal is named after.
    pub user_file: Option<UserFile>,
    pub digests: DigestCache,
}

impl Shared {
    /// Why writes are refused, if they are.
    pub fn quarantine(&self, state: &State) -> Option<String> {
        state.standing.quarantine.clone().or_else(|| Some(self.activity.lock().quarantine.as_ref()?.summary.clone()))
    }

    /// The first receipt of a request that was committed under this id.
    pub fn replay(&self, draft: &Draft) -> Result<Option<Receipt>> {
        let Some(id) = &draft.operation_id else { return Ok(None) };
        match self.document.operation_receipt(id)?.filter(|first| first.committed) {
            Some(mut first) if first.mutation.request_hash == draft.request_hash => {
                first.mutation.replayed = true;
                Ok(Some(first))
            }
            Some(first) => Err(ErrorKind::MutationIdReuse.because(format!(
                "the operation id {id:?} was committed with a different request, as revision {}",
                first.context.revision
            ))),
            None => Ok(None),
        }
    }
}

/// Holds a mutation's id until the writer has finished with it, which may be after its caller has left.
struct InFlight(Arc<Shared>, String);

impl InFlight {
    fn new(shared: &Arc<Shared>, id: &str) -> Self {
        *shared.activity.lock().in_flight.entry(id.to_owned()).or_default() += 1;
        Self(shared.clone(), id.to_owned())
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        let in_flight = &mut self.0.activity.lock().in_flight;
        if let Some(count) = in_flight.remove(&self.1).filter(|count| *count > 1) {
            in_flight.insert(self.1.clone(), count - 1);
        }
    }
}

/// A job whose caller stopped waiting for it.
pub(crate) struct Abandoned {
    error: Error,
    started: bool,
}

impl From<Abandoned> for Error {
    fn from(abandoned: Abandoned) -> Self {
        abandoned.error
    }
}

/// One document on one provider. It can be shared between threads.
pub struct Engine {
    pub(crate) shared: Arc<Shared>,
    jobs: Option<mpsc::Sender<Job>>,
    writer_ended: Mutex<mpsc::Receiver<()>>,
}

impl Engine {
    /// How long a stopped host gets to roll back before its caller is answered without that proof.
    const GRACE: Duration = Duration::from_millis(500);

    /// How long a caller waits for a disk that has been handed a commit.
    const DISK_PATIENCE: Duration = Duration::from_secs(600);

    /// Opens a document, and creates it if it is missing. The host is not started until it is needed.
    ///
    /// For a file in the host's own format, the document is the journal beside it.
    pub fn open(path: &Path, provider: Box<dyn Provider>, settings: Settings) -> Result<Self> {
        let descriptor = provider.descriptor();
        if let Some(program) = program_of(path).filter(|_| !is_user_file(path, &descriptor)) {
            return Err(ErrorKind::ModelOpenFailed
                .because(format!("the provider `{}` cannot open {}", descriptor.name, path.display()))
                .with_hint(format!("Such files need `--provider {program}`.")));
        }
        let path = &journal_of(path, &descriptor);
        let document = Arc::new(Document::open_or_create(path, &descriptor)?);
        let own = document.provider()?;
        if own != descriptor.name {
            return Err(ErrorKind::ModelOpenFailed
                .because(format!("{} belongs to the provider `{own}`, not `{}`", path.display(), descriptor.name))
                .with_hint("Leave the provider out, and the document's own is used."));
        }
        if let Some(followed) = document.last_seen().standing.ties.document.as_ref().filter(|_| !descriptor.live) {
            return Err(ErrorKind::ModelOpenFailed
                .because(format!("{} follows {:?} in the running program", path.display(), followed.name))
                .with_hint("Pass --live."));
        }
        let user_file = UserFile::of_journal(document.path(), &descriptor);
        let host = Host::new(provider, document.clone());
        let shared = Arc::new(Shared {
            document,
            settings,
            descriptor: descriptor.into(),
            activity: Mutex::default(),
            user_file,
            digests: Mutex::default(),
        });
        let ((jobs, queue), (alive, writer_ended)) = (mpsc::channel(), mpsc::channel());
        let writer = Writer::new(shared.clone(), host);
        // Kernels recurse deeply on large meshes.
        (std::thread::Builder::new().name("writer".to_owned()).stack_size(256 << 20))
            .spawn(move || {
                writer.serve(&queue);
                drop(alive);
            })
            .map_err(|error| ErrorKind::InternalError.because(format!("the writer could not start: {error}")))?;
        Ok(Self { shared, jobs: Some(jobs), writer_ended: writer_ended.into() })
    }

    /// The stored model and its history, which can be read while a transaction runs.
    pub fn document(&self) -> &Document {
        &self.shared.document
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    /// What the provider can do, and how exactly.
    pub fn descriptor(&self) -> Descriptor {
        self.shared.descriptor.lock().clone()
    }

    /// The owner's rules that name something which the document lacks, perhaps by a slip of the pen.
    pub fn dormant_owner_rules(&self) -> Vec<String> {
        let state = self.document().last_seen();
        let dormant =
            self.settings().owner_rules.iter().filter(|(_, rule)| rule.missing_target(&state.model).is_some());
        dormant.map(|(name, _)| name.clone()).collect()
    }

    /// Takes a mutation through the loop. It returns by the request's deadline, and never panics.
    ///
    /// `arguments` are those of the tool that `command` names. A failure is in the receipt's `error`.
    pub fn execute(&self, command: Command, arguments: Value, caller: &Caller) -> Receipt {
        self.submit(Draft::new(command.name(), &arguments), command.decode(arguments), caller)
    }

    /// As [`Self::execute`], for a request in another system's terms.
    pub fn execute_translated(&self, request: Translated, caller: &Caller) -> Receipt {
        self.submit(Draft::new(request.command, &Value::Null), Ok(Request::translated(request)), caller)
    }

    fn submit(&self, mut draft: Draft, request: Result<Request>, caller: &Caller) -> Receipt {
        if let Ok(request) = &request {
            draft = draft.decoded(request);
            // A retry is answered even while the writer is busy, or another process has the lock.
            if let Ok(Some(first)) = self.shared.replay(&draft) {
                return first;
            }
        }
        // A request that does not decode is journalled too, but its caller does not wait long for that.
        let timeout = request.as_ref().map_or(Duration::from_millis(100), Request::timeout);
        let undecodable = request.as_ref().err().cloned();
        let title = request
            .as_ref()
            .map(Request::title)
            .ok()
            .filter(|title| !title.is_empty())
            .unwrap_or(draft.command.to_owned());
        let in_flight = InFlight::new(&self.shared, draft.mutation_id());
        let (for_writer, asker) = (draft.clone(), caller.clone());
        let outcome = self.ask(title, timeout, caller, move |writer, ticket| {
            let _held = in_flight;
            writer.execute(request, &for_writer, &asker, ticket)
        });
        outcome.unwrap_or_else(|Abandoned { error, started }| {
            let touched = started && undecodable.is_none();
            let document = self.document();
            if error.kind == ErrorKind::UnknownCommit
                && let Ok(Some(journalled)) = document.receipt_by_id(&draft.receipt_id)
            {
                return journalled;
            }
            let receipt = draft.receipt(document, &document.last_seen(), Some(undecodable.unwrap_or(error)));
            Receipt {
                rollback: touched.then_some(Rollback { attempted: true, verified: false, rebuilt: false }),
                ..receipt
            }
        })
    }

    /// Queues work for the writer, and waits for it until the timeout or a cancellation.
    pub(crate) fn ask<T: Send + 'static>(
        &self,
        title: String,
        timeout: Duration,
        caller: &Caller,
        work: impl FnOnce(&mut Writer, &Ticket) -> T + Send + 'static,
    ) -> Result<T, Abandoned> {
        enum News<T> {
            Done(Result<T, String>),
            Cancelled(Caught),
        }
        let ticket = Arc::new(Ticket::new(timeout));
        let (tell, news) = mpsc::channel();
        let (on_cancel, cancelled) = (tell.clone(), ticket.clone());
        caller
            .cancel
            .on_request(move || drop(on_cancel.send(News::Cancelled(cancelled.abandon(ErrorKind::Cancelled)))));
        let for_writer = ticket.clone();
        self.shared.activity.lock().queued += 1;
        let job: Job = Box::new(move |writer| {
            drop(tell.send(News::Done(writer.perform(title, &for_writer, |writer| work(writer, &for_writer)))))
        });
        let faulted = |why: String| Abandoned { error: ErrorKind::InternalError.because(why), started: true };
        if self.jobs.as_ref().is_none_or(|jobs| jobs.send(job).is_err()) {
            return Err(faulted("the writer has stopped".to_owned()));
        }
        caller.queued.iter().for_each(|tell| tell());
        let caught = match news.recv_timeout(ticket.deadline.saturating_duration_since(Instant::now())) {
            Ok(News::Done(outcome)) => return outcome.map_err(faulted),
            Ok(News::Cancelled(caught)) => caught,
            Err(_) => ticket.abandon(ErrorKind::Timeout),
        };
        let (patience, since) = (if caught == Caught::Queued { Duration::ZERO } else { Self::GRACE }, Instant::now());
        let awaits_disk =
            || caught == Caught::Committing && !ticket.has_landed() && since.elapsed() < Self::DISK_PATIENCE;
        loop {
            match news.recv_timeout(patience) {
                Ok(News::Done(outcome)) => return outcome.map_err(faulted),
                Ok(News::Cancelled(_)) => {}
                Err(mpsc::RecvTimeoutError::Timeout) if awaits_disk() => {}
                Err(_) => break,
            }
        }
        let error =
            ticket.check().err().unwrap_or_else(|| ErrorKind::UnknownCommit.because("the disk does not answer"));
        Err(Abandoned { error, started: caught != Caught::Queued })
    }
}

impl Drop for Engine {
    /// Lets the writer close the file and give up the lock, but does not wait for a host that hangs.
    fn drop(&mut self) {
        self.jobs = None;
        let _ = self.writer_ended.lock().recv_timeout(Duration::from_secs(5));
    }
}
