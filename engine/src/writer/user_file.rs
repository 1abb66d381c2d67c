//! Reading and writing the host's own files.

use std::sync::Arc;

use semloop_contracts::{Blob, ErrorKind, Result, Unit};

use super::{Found, Writer};
use crate::{
    files::{Staged, UserFile},
    model::summarize,
    store::{EntryKind, Event, FileTie, State, Ties, Trace},
};

impl Writer {
    /// Brings a headless host to the committed state, or to the user's file if only that has moved on.
    pub(super) fn prepare_headless(&mut self, state: Arc<State>) -> Result<Arc<State>> {
        if let Some(file) = self.shared.user_file.clone()
            && !state.standing.is_unsaved()
            && file.has_changed(&state.standing, &self.shared.digests)?
        {
            return self.read_file(&file, state);
        }
        let is_current = self.host.holds == Some(state.standing.revision);
        let reports = self.host.descriptor.reports_changes;
        if is_current && (!reports || self.host.differences(&state.model, []).is_ok_and(|left| left.is_empty())) {
            return Ok(state);
        }
        let changes = self.host.load(&state)?;
        if changes.iter().all(|change| self.host.is_drift(change)) {
            let found = Found { changes, ..Found::default() };
            return self.record(state, found, "the host, on reopening").inspect_err(|_| self.host.holds = None);
        }
        let reason = format!("after a rebuild, {}", summarize(&changes, Unit::Mm));
        self.quarantine(reason.clone(), "semloop", None);
        Err(ErrorKind::Quarantined.because(format!("writes are refused because {reason}")))
    }

    /// Takes the user's file as it is, whatever the journal has that the file lacks.
    pub fn reload(&mut self) -> Result<Arc<State>> {
        let state = self.shared.document.state()?;
        match self.shared.user_file.clone().filter(|_| self.shared.quarantine(&state).is_none()) {
            Some(file) if !self.host.descriptor.live => self.read_file(&file, state),
            _ => {
                self.has_met_document = false;
                self.sync()
            }
        }
    }

    fn read_file(&mut self, file: &UserFile, state: Arc<State>) -> Result<Arc<State>> {
        let missing = || ErrorKind::ModelNotFound.because(format!("there is no file {}", file.path.display()));
        let bytes = file.read()?.ok_or_else(missing)?;
        let (digest, model_fingerprint) = (UserFile::digest_of(&bytes), state.standing.model_fingerprint);
        self.host.empty()?;
        let opened = self.host.call(|provider| provider.open_document(Blob(bytes), file.path.to_str()));
        opened.map_err(|error| match error.kind {
            ErrorKind::ProviderUnavailable => error.about(file.name()),
            _ => ErrorKind::ModelOpenFailed
                .because(format!("{} cannot be opened: {}", file.name(), error.message))
                .with_hint("Check that the program itself can open it. The file was not changed."),
        })?;
        let (changes, tables) = (self.host.survey(&state)?, self.host.changed_tables(state.model.tables())?);
        let ties = Some(Ties { document: None, file: Some(FileTie { digest, model_fingerprint }) });
        self.host.now_holds(&state);
        let recorded = self.record(state, Found { changes, tables, ties }, &format!("the file {}", file.name()));
        recorded.inspect_err(|_| self.host.holds = None)
    }

    /// The file that `model_save` writes unless it is given another.
    pub fn own_file(&self) -> Option<UserFile> {
        match &self.shared.document.last_seen().standing.ties.document {
            Some(document) => self.file_of(document),
            None => self.shared.user_file.clone(),
        }
    }

    /// Writes the host's document, and gives the state that is in it. `own` is given if that is where `staged` leads.
    pub fn save(&mut self, staged: Staged, own: Option<&UserFile>, actor: &str) -> Result<(Arc<State>, usize)> {
        let state = self.sync()?;
        if let Some(file) = own {
            file.refuse_if_changed(&state.standing)?;
            self.desk.pen(actor)?;
        }
        let is_live = self.host.descriptor.live;
        let bytes = if is_live { self.host.save() } else { self.host.save_and_reopen(&state) }?;
        if staged.write(&bytes)? != bytes {
            return Err(ErrorKind::ModelSaveFailed.because("the file did not read back as it was written"));
        }
        self.begin_commit()?;
        let (size, digest) = (bytes.len(), UserFile::digest_of(&bytes));
        let Some(file) = own else { return staged.publish().map(|()| (state, size)) };
        // Once more, since the host may have taken its time.
        file.refuse_if_changed(&state.standing)?;
        staged.publish()?;
        let tie = FileTie { digest, model_fingerprint: state.standing.model_fingerprint };
        let ties = Ties { file: Some(tie), ..state.standing.ties.clone() };
        let event = Event::new(EntryKind::Tie, actor, format!("saved {}", file.name()));
        Ok((self.desk.pen(actor)?.tie(event, ties, (!is_live).then_some(Trace::Snapshot(bytes)))?, size))
    }

    /// Between jobs, spares a later rebuild its long replay. If that fails, the log still has everything.
    pub(super) fn snapshot_if_due(&mut self) {
        let state = self.shared.document.last_seen();
        let revision = state.standing.revision;
        let is_sound = self.host.holds == Some(revision) && self.shared.quarantine(&state).is_none();
        let Some(pen) = self.desk.pen.as_mut().filter(|_| is_sound && self.host.wants_snapshot()) else { return };
        let kept = self.host.save_and_reopen(&state).and_then(|it| pen.keep_snapshot(revision, &Trace::Snapshot(it)));
        if let Err(error) = kept {
            tracing::warn!("no snapshot of the host was taken: {error}");
        }
    }
}
