//! Keeping reads abreast of what lies outside the journal.

use std::{path::Path, time::Duration};

use semloop_contracts::{ErrorKind, HostDocument, Result};

use super::LONGEST_WAIT;
use crate::{Caller, Engine, ticket::Ticket, writer::Writer};

const LOOK: &str = "a look at the host";

impl Engine {
    fn look<T: Send + 'static>(
        &self,
        patience: Duration,
        caller: &Caller,
        work: fn(&mut Writer) -> Result<T>,
    ) -> Result<T> {
        let job = move |writer: &mut Writer, ticket: &Ticket| ticket.start().and_then(|()| work(writer));
        self.ask(LOOK.to_owned(), patience, caller, job)?
    }

    /// Takes in what a person did. If that fails, what is committed can still be read, and this says why it may be
    /// out of date. It is an error only while there is nothing to read.
    pub fn catch_up(&self, caller: &Caller) -> Result<Option<String>> {
        let (shared, is_live) = (&self.shared, self.shared.descriptor.lock().live);
        if !is_live && shared.user_file.is_none() {
            return Ok(None);
        }
        let standing = &shared.document.state()?.standing;
        let is_new = standing.revision == 0 && standing.ties.is_empty();
        let patience = match shared.user_file.as_ref().filter(|_| !is_live) {
            Some(file) if !file.has_changed(standing, &shared.digests)? => return Ok(None),
            Some(file) if standing.is_unsaved() => {
                return Ok(file.refuse_if_changed(standing).err().map(|it| format!("{}. {}", it.message, it.hint)));
            }
            Some(_) => LONGEST_WAIT,
            // During a transaction the person is kept waiting too.
            None if shared.activity.lock().running.as_ref().is_some_and(|(work, _)| work != LOOK) => return Ok(None),
            None if is_new => Duration::from_secs(60),
            None => Duration::from_secs(2),
        };
        match self.look(patience, caller, Writer::sync) {
            Ok(_) => Ok(None),
            Err(error) if is_new && error.kind != ErrorKind::Quarantined => Err(error),
            Err(error) if error.kind == ErrorKind::Timeout => {
                Ok(Some("This is the model as last seen, since the host has not answered yet.".to_owned()))
            }
            Err(error) => Ok(Some(format!("This is the model as last seen, since {}. {}", error.message, error.hint))),
        }
    }

    /// Fails unless the journal now has what the user's file or their open document holds.
    /// With `reload`, the file takes the place of commits that it lacks.
    pub fn meet_document(&self, reload: bool, caller: &Caller) -> Result<()> {
        if self.user_file().is_none() || !(reload || self.descriptor().live) {
            return self.catch_up(caller).map(drop);
        }
        self.look(LONGEST_WAIT, caller, Writer::reload).map(drop)
    }

    /// Removes a journal that has nothing in it but its first entry.
    pub fn discard_if_blank(self) {
        let blank = (self.document().last_seen().seq() == 1).then(|| self.document().path().to_owned());
        drop(self);
        blank.iter().for_each(|path| drop(std::fs::remove_file(path)));
    }

    /// The document that is active in a live host, if it has documents.
    pub fn active_host_document(&self, caller: &Caller) -> Result<Option<HostDocument>> {
        self.look(Duration::from_secs(5), caller, Writer::active_document)
    }

    /// The host's own file, which the journal lies beside.
    pub fn user_file(&self) -> Option<&Path> {
        self.shared.user_file.as_ref().map(|file| file.path.as_path())
    }
}
