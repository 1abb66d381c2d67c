//! One mutation from the queue to its receipt.

use std::sync::Arc;

use semloop_contracts::{Body, EntityId, Error, ErrorKind, Receipt, Result, Validation};

use super::Writer;
use crate::{
    engine::Caller,
    host::survive,
    model::{Change, summarize},
    receipts::{self, Draft, MAX_STATES},
    request::{Request, Scale},
    store::{Detail, Document, EntryKind, Event, Record, State},
    ticket::Ticket,
    transaction::{Run, Transaction, Verified, guards, structure},
    translation::Translator,
};

/// What is settled before the host is touched.
enum Admission {
    Replay(Box<Receipt>),
    Run(Arc<State>, guards::Covered),
}

impl Writer {
    pub fn execute(&mut self, request: Result<Request>, draft: &Draft, caller: &Caller, ticket: &Ticket) -> Receipt {
        let (title, detail, error, translator) = match request {
            Err(error) => ("a request that does not decode".to_owned(), Detail::default(), error, None),
            Ok(mut request) => match self.admit(&mut request, draft, caller, ticket) {
                Ok(Admission::Replay(first)) => return *first,
                Ok(Admission::Run(base, covered)) => {
                    let run = Run { title: &request.title(), covered: &covered, ticket, caller };
                    return self.transact(request, base, draft, &run);
                }
                Err(error) => {
                    let title = if request.steps.is_empty() { draft.command.to_owned() } else { request.title() };
                    (title, Detail { request: request.plain, lists: None }, error, request.translator)
                }
            },
        };
        let document = &self.shared.document;
        let receipt = draft.receipt(document, &document.state().unwrap_or_else(|_| document.last_seen()), Some(error));
        self.refuse(receipt, detail, translator, &title, draft, caller)
    }

    fn admit(&mut self, request: &mut Request, draft: &Draft, caller: &Caller, ticket: &Ticket) -> Result<Admission> {
        // The id is looked up under the lock, so that no other process can commit it meanwhile.
        let locked = if draft.dry_run { Ok(()) } else { self.desk.pen(&caller.name).map(drop) };
        if let Some(first) = self.shared.replay(draft)? {
            return Ok(Admission::Replay(Box::new(first)));
        }
        ticket.start()?;
        locked?;
        if caller.needs_context {
            guards::require_context(request)?;
        }
        let base = self.sync()?;
        if let Some(translator) = &mut request.translator {
            let lowered = Request::transaction(translator.lower(&base, &self.shared.document)?)?;
            request.adopt(lowered);
        }
        let covered =
            guards::check(request, &self.shared.document, &base, draft.unit.resolve(base.model.tables().unit))?;
        Ok(Admission::Run(base, covered))
    }

    fn transact(&mut self, request: Request, base: Arc<State>, draft: &Draft, run: &Run) -> Receipt {
        let shared = self.shared.clone();
        let scale = Scale { unit: draft.unit.resolve(base.model.tables().unit) };
        let mut transaction = Transaction::new(&shared, &mut self.host, base.clone(), scale);
        let mut translator = request.translator;
        let attempt = || {
            let change = transaction.run(request.steps, run, &mut self.inspector)?;
            translator.iter_mut().try_for_each(|translator| transaction.submit_to(translator.as_mut(), &change))?;
            Ok((transaction.states(&change, MAX_STATES)?, change))
        };
        let outcome = survive(attempt)
            .unwrap_or_else(|panic| Err(ErrorKind::InternalError.because(format!("a step panicked: {panic}"))));

        let mut receipt = draft.receipt(&shared.document, &base, None);
        receipt.validation =
            Validation { passed: outcome.is_ok(), checks: std::mem::take(&mut transaction.checks.rows) };
        receipt.notes = std::mem::take(&mut transaction.lasting_notes);
        let mut detail = Detail { request: request.plain, lists: None };
        let outcome = outcome.and_then(|(entity_states, change)| {
            let mut foreseen = Receipt { entity_states, ..receipt.clone() };
            foreseen.notes.append(&mut transaction.notes);
            describe(&change, &shared.document, &mut foreseen);
            if draft.dry_run {
                return Ok((foreseen, None));
            }
            run.ticket.begin_commit()?;
            detail.lists = receipts::fit(&mut foreseen);
            foreseen.translation = translator.as_mut().map(|translator| translator.reply(&foreseen));
            let summary = format!("{}: {}", run.title, summarize_commit(&change, scale));
            let event = event(EntryKind::Commit, &summary, draft, run.caller);
            let record = Record { event, receipt: Some(&foreseen), detail: Some(&detail) };
            let state = self.desk.commit(&change, transaction.host, record)?;
            run.ticket.land();
            Ok((foreseen, Some(state)))
        });
        match outcome {
            Ok((receipt, Some(state))) => {
                let confirmed = transaction.confirm();
                self.after_commit(&state, confirmed, run.caller);
                return receipt;
            }
            Ok((foreseen, None)) => receipt = foreseen,
            Err(error) => receipt.error = Some(receipts::shorten(error)),
        }
        if let Some(undone) = transaction.roll_back() {
            (receipt.rollback, receipt.model.after_rollback) = (Some(undone.rollback), undone.found);
            if let Some(doubt) = undone.doubt {
                let error = ErrorKind::Quarantined.because(format!("the document is quarantined because {doubt}"));
                receipt.notes.push(format!("{}. {}", error.message, error.hint));
                receipt.error.get_or_insert(receipts::shorten(error));
                self.quarantine(doubt, &run.caller.name, Some(draft.mutation_id()));
            }
        }
        self.refuse(receipt, detail, translator, run.title, draft, run.caller)
    }

    fn after_commit(&mut self, state: &State, confirmed: Result<()>, caller: &Caller) {
        self.host.holds = confirmed.is_ok().then_some(state.standing.revision);
        // A headless host is rebuilt before the next step. A live one may have lost the change, and must be looked at.
        if let Err(error) = confirmed
            && self.host.descriptor.live
        {
            let revision = state.standing.revision;
            self.quarantine(
                format!("the host did not confirm revision {revision}: {}", error.message),
                &caller.name,
                None,
            );
        }
    }

    /// Finishes the receipt of a dry run or a failure, and journals a failure if the document can be written.
    fn refuse(
        &mut self,
        mut receipt: Receipt,
        mut detail: Detail,
        mut translator: Option<Box<dyn Translator>>,
        title: &str,
        draft: &Draft,
        caller: &Caller,
    ) -> Receipt {
        detail.lists = receipts::fit(&mut receipt);
        let Some(error) = receipt.error.clone().filter(|_| !draft.dry_run) else { return receipt };
        // This entry takes the place of a commit that is in doubt, and so proves that it did not land.
        let settled = match error.kind {
            ErrorKind::UnknownCommit => ErrorKind::TransactionCommitFailed.because(&error.message),
            _ => error.clone(),
        };
        let mut event =
            Event { error: Some(settled.kind), ..event(EntryKind::Refusal, &refusal(title, &settled), draft, caller) };
        // A retry that a quarantine turns away settles nothing, so it must not speak for a doubtful first attempt.
        if receipt.rollback.is_none() && self.shared.quarantine(&self.shared.document.last_seen()).is_some() {
            event.operation_id = None;
        }
        self.journal_quarantine();
        let mut journalled = Receipt { error: Some(settled), ..receipt.clone() };
        for receipt in [&mut receipt, &mut journalled] {
            receipt.translation = translator.as_mut().map(|translator| translator.reply(receipt));
        }
        if receipts::cost(&detail.request) > 200_000 {
            detail.request.take();
        }
        let record = Record { event, receipt: Some(&journalled), detail: Some(&detail) };
        match self.desk.pen(&caller.name).and_then(|pen| pen.note(record)) {
            Ok(()) => return journalled,
            Err(_) if error.kind == ErrorKind::UnknownCommit => {
                let seq = self.shared.document.last_seen().seq();
                self.shared.activity.lock().doubtful.insert(draft.mutation_id().to_owned(), seq);
            }
            Err(unwritten) => tracing::debug!("a refusal was not journalled: {unwritten}"),
        }
        receipt
    }
}

/// Fills in what a change does; unless this is a dry run, as if it were already committed.
fn describe(change: &Verified, document: &Document, receipt: &mut Receipt) {
    receipt.affected = Change::affected(change.changes());
    let (before, after) = (&change.base().model, change.model());
    let is_bystander = |id: &EntityId| {
        let shown = before.get(*id).zip(after.get(*id)).filter(|(old, _)| old.body != Body::Definition);
        shown.is_some_and(|(old, new)| old.fingerprint() == new.fingerprint())
    };
    receipt.affected.reached =
        structure::reached(change.changes(), [before, after]).into_iter().filter(is_bystander).collect();
    receipt.model.after = Some(change.model().summary());
    if !receipt.dry_run {
        receipt.committed = true;
        receipt.context = document.context_at(&change.standing());
    }
}

fn summarize_commit(change: &Verified, scale: Scale) -> String {
    let (before, after) = (&change.base().model, change.model());
    let phrases = [
        (!change.changes().is_empty()).then(|| summarize(change.changes(), scale.unit)),
        (!before.same_tables(after)).then(|| crate::wording::list(before.tables().changes_to(after.tables()), 4)),
        change.camera().map(|_| "the camera was set".to_owned()),
    ];
    let summary = phrases.into_iter().flatten().reduce(|all, next| format!("{all}; {next}"));
    summary.unwrap_or_else(|| "nothing changed".to_owned())
}

fn refusal(title: &str, error: &Error) -> String {
    let step = error.step.map(|step| format!("step {step}: ")).unwrap_or_default();
    format!("{title}: {step}{}", error.message)
}

fn event(kind: EntryKind, summary: &str, draft: &Draft, caller: &Caller) -> Event {
    let (receipt_id, operation_id) = (Some(draft.receipt_id.clone()), draft.operation_id.clone());
    Event { receipt_id, operation_id, ..Event::new(kind, &caller.name, summary) }
}
