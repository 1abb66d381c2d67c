//! Following a person's document in a running program.

use std::sync::Arc;

use semloop_contracts::{Blob, Error, ErrorKind, HostDocument, Result};

use super::{Found, Writer};
use crate::{
    files::{UserFile, is_user_file},
    store::{FileTie, State, Ties},
};

const PERSON: &str = "a person in the host";

impl Writer {
    /// Takes in what a person has done since the last look.
    pub(super) fn follow(&mut self, state: Arc<State>) -> Result<Arc<State>> {
        let was_connected = self.host.holds.is_some();
        let mut followed = self.look(state.clone());
        // The program may have been restarted since the last call.
        let has_gone = |error: &Error| error.kind == ErrorKind::ProviderUnavailable;
        if was_connected && state.standing.ties.document.is_some() && followed.as_ref().is_err_and(has_gone) {
            followed = self.look(state);
        }
        self.shared.activity.lock().host_trouble = followed.as_ref().err().cloned().map(crate::receipts::shorten);
        followed
    }

    fn look(&mut self, state: Arc<State>) -> Result<Arc<State>> {
        let is_current = self.host.holds == Some(state.standing.revision);
        if !is_current {
            self.host.attach(&state)?;
            self.host.lose_report();
        }
        let ties = self.bind(&state).inspect_err(|error| {
            // In another document, the host forgets what it had to report of ours.
            if error.kind != ErrorKind::HostBusy {
                self.host.lose_report();
            }
        })?;
        // The host reports a change only once, so a failure from here on must lead to a rescan.
        self.take_in(state, ties).inspect_err(|_| self.host.holds = None)
    }

    fn take_in(&mut self, state: Arc<State>, ties: Option<Ties>) -> Result<Arc<State>> {
        if ties.is_some() {
            self.host.lose_report();
        }
        let tables = self.host.changed_tables(state.model.tables())?;
        let changes = self.host.differences(&state.model, [])?;
        // The person may have gone to another document meanwhile, with a host that has only one open.
        let document = |ties: &Option<Ties>| ties.as_ref().unwrap_or(&state.standing.ties).document.clone();
        if !changes.is_empty() && document(&self.bind(&state)?) != document(&ties) {
            return Err(ErrorKind::HostBusy.because("the host's document changed while it was being read"));
        }
        // With the person's view in it.
        let state = Some(self.shared.document.last_seen()).filter(|seen| seen.seq() == state.seq()).unwrap_or(state);
        self.record(state, Found { changes, tables, ties }, PERSON)
    }

    /// The document that is active in a live host. Nothing of it is read or recorded.
    pub fn active_document(&mut self) -> Result<Option<HostDocument>> {
        let state = self.shared.document.state()?;
        let found = self.host.attach(&state).and_then(|()| self.host.call(|provider| provider.bind(None)));
        (self.host.holds, self.shared.activity.lock().host_trouble) = (None, found.as_ref().err().cloned());
        found
    }

    /// Makes sure that the host works in the journal's document. Gives the journal's new ties, if they change.
    pub(super) fn bind(&mut self, state: &State) -> Result<Option<Ties>> {
        let (known, file) = (state.standing.ties.document.as_ref(), self.shared.user_file.clone());
        let Some(mut found) = self.host.call(|provider| provider.bind(known.map(|known| known.id.as_str())))? else {
            return Ok(None);
        };
        let is_wanted = |found: &HostDocument| match &file {
            Some(file) => path_of(found).is_some_and(|path| path == file.path),
            None => known.is_some_and(|known| known.id == found.id) || state.standing.revision == 0,
        };
        // Only once, or a file that the person has closed would open again at every read.
        let mut has_opened = false;
        if let Some(file) = file.as_ref().filter(|_| !is_wanted(&found) && !self.has_met_document) {
            let missing = || {
                ErrorKind::ModelNotFound
                    .because(format!("there is no file {}", file.path.display()))
                    .with_hint("Make it in the program, or with `model_save`.")
            };
            let (bytes, path) = (Blob(file.read()?.ok_or_else(missing)?), file.path.to_string_lossy());
            let opened = self.host.call(|it| it.open_document(bytes, Some(&path)).and_then(|()| it.bind(None)))?;
            (found, has_opened) = (opened.unwrap_or(found), true);
            self.host.lose_report();
        }
        if !is_wanted(&found) {
            return Err(mismatch(known.map(|known| known.name.as_str()).or(file.as_ref().map(UserFile::name)), &found));
        }
        self.has_met_document = true;
        if known == Some(&found) && !has_opened {
            return Ok(None);
        }
        let digest = self.file_of(&found).map(|file| file.digest(&Default::default())).transpose()?.flatten();
        let file = digest.map(|digest| FileTie { digest, model_fingerprint: state.standing.model_fingerprint });
        Ok(Some(Ties { document: Some(found), file }))
    }

    /// The file of a live host's document, if it is the journal's own or lies in the root.
    pub(super) fn file_of(&self, document: &HostDocument) -> Option<UserFile> {
        self.shared.user_file.clone().or_else(|| {
            let path = self.shared.settings.root.real_path(document.path.as_ref()?).ok()?;
            UserFile::at(&path).filter(|_| is_user_file(&path, &self.host.descriptor))
        })
    }
}

fn path_of(document: &HostDocument) -> Option<std::path::PathBuf> {
    dunce::canonicalize(document.path.as_ref()?).ok()
}

fn mismatch(wanted: Option<&str>, found: &HostDocument) -> Error {
    let new_journal =
        "To work on that one, start a journal for it: `model_open` with a new .semloop name and `create: true`.";
    let found = crate::wording::excerpt(&found.name, 130);
    match wanted {
        Some(wanted) => ErrorKind::ContextMismatch
            .because(format!("this journal follows {wanted:?}, which is not open in the program; {found:?} is"))
            .with_hint(format!("Open it there again. {new_journal}")),
        None => ErrorKind::ContextMismatch
            .because(format!("this journal was made without a running program, and {found:?} is open in this one"))
            .with_hint(format!("Leave out --live. {new_journal}")),
    }
}
