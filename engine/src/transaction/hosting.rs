//! A transaction's dealings with a program: the person in it, its own objects, and its tables.

use std::time::{Instant, SystemTime};

use semloop_contracts::{ErrorKind, HostOp, HostTables, Result};

use super::{Run, Transaction};
use crate::{
    actions::Plan,
    host::{Instruction, gather, sparing_native, unmet_rows},
    model::{Change, Tables, Texture},
    wording,
};

/// The rows that a transaction has set, and all of the host's rows as they were before.
pub(super) struct RowsTouched {
    named: HostTables,
    before: HostTables,
}

impl Transaction<'_> {
    /// Has the host carry out a part of a step. Gives false if there is nothing in it for the host.
    pub(super) fn send(&mut self, plan: &Plan, run: &Run) -> Result<bool> {
        let image = |texture: &Texture| {
            let is_wanted = |bytes: &&Vec<u8>| Texture::key_of(bytes) == texture.image;
            let new = self.images.get(&texture.image).or_else(|| plan.images.iter().find(is_wanted));
            new.cloned().map_or_else(|| self.shared.document.image(texture), Ok)
        };
        let [set, removed] = match (&plan.tables, plan.camera) {
            // A part from the library has tables of its own until it is built.
            _ if self.part.is_some() => Default::default(),
            (None, None) => Default::default(),
            (tables, camera) => {
                let now = self.model.tables();
                self.host.row_changes([now, tables.as_ref().unwrap_or(now)], camera, image)?
            }
        };
        let mut rows = HostTables::default();
        [&set, &removed].into_iter().for_each(|some| gather(&mut rows, some));
        let has_rows = rows != HostTables::default();
        if plan.operations.is_empty() && !has_rows {
            return Ok(false);
        }
        let operations = sparing_native(&plan.operations, self.held(), &self.host.descriptor)?;
        if self.touched.is_none() {
            self.open(run)?;
        }
        self.touched.get_or_insert_default().extend(operations.iter().map(HostOp::subject));
        if has_rows {
            let before = self.rows.is_none().then(|| self.host.read_rows()).transpose()?.unwrap_or_default();
            let touched = self.rows.get_or_insert(RowsTouched { named: HostTables::default(), before });
            gather(&mut touched.named, &rows);
            spare_textures(&set, &touched.before, self.base.model.tables())?;
        }
        self.host.briefing.next_id = self.next_id;
        let [set, removed] = [set, removed].map(|rows| Instruction::SetTables(Box::new(rows)));
        for instruction in [set, Instruction::Apply(operations), removed] {
            self.host.tell(instruction, &self.stop)?;
        }
        if has_rows {
            let unmet = unmet_rows(&rows, &rows, &self.host.read_rows()?);
            if !self.checks.holds("tables_in_host", unmet.is_empty()) {
                let message = format!("the host does not have what it was given for {}", wording::list(unmet, 4));
                return Err(ErrorKind::ValidationFailed.because(message));
            }
        }
        Ok(true)
    }

    fn open(&mut self, run: &Run) -> Result<()> {
        let expiry = SystemTime::now() + run.ticket.deadline.saturating_duration_since(Instant::now());
        self.host.briefing.expires_at = expiry.duration_since(SystemTime::UNIX_EPOCH).ok().map(|it| it.as_secs_f64());
        let begun = self.host.begin(run.title);
        self.host.briefing.expires_at = None;
        let is_shared = self.base.standing.ties.document.is_some();
        // A program that never began has nothing of ours to read back, and a person may be changing it meanwhile.
        let is_declined =
            |kind| is_shared || matches!(kind, ErrorKind::HostBusy | ErrorKind::UnsupportedGeometryAction);
        if !begun.as_ref().is_err_and(|error| is_declined(error.kind)) {
            self.touched = Some(Default::default());
        }
        begun?;
        self.is_open = true;
        // The person had the program from our last look until `begin`, and the guards have not seen what they did.
        if is_shared && !self.host.differences(&self.base.model, [])?.is_empty() {
            self.touched = None;
            self.host.lose_report();
            self.host.call(|provider| provider.abort())?;
            return Err(ErrorKind::HostBusy.because("a person changed the model just as the transaction began"));
        }
        Ok(())
    }

    /// Fails if a step has broken one of the host's own objects.
    pub(super) fn refuse_breakage(&mut self, changes: &[Change]) {
        for Change { before, after, .. } in changes {
            let [was, is] = [before, after].map(|side| side.as_ref()?.native.as_ref()?.broken.as_ref());
            if let (None, Some(why), Some(entity)) = (was, is, after) {
                self.checks.holds("nothing_broken", false);
                self.checks.explain(ErrorKind::ValidationFailed.because(format!("this would break {entity}: {why}")));
            }
        }
    }

    /// Fails unless an abort has brought back the rows that were set. Many hosts keep them outside their undo.
    pub(super) fn check_rows_are_back(&mut self) -> Result<()> {
        let Some(RowsTouched { named, before }) = &self.rows else { return Ok(()) };
        match &unmet_rows(named, before, &self.host.read_rows()?)[..] {
            [] => Ok(()),
            left => Err(ErrorKind::ValidationFailed.because(format!("{} did not come back", wording::list(left, 4)))),
        }
    }
}

/// Refuses to set a material whose texture only the host has, since the new row would lack it.
fn spare_textures(set: &HostTables, in_host: &HostTables, known: &Tables) -> Result<()> {
    let is_theirs = |name: &&String| {
        in_host.materials.get(*name).and_then(Option::as_ref).is_some_and(|row| row.texture.is_some())
            && known.materials.get(*name).is_some_and(|material| material.texture.is_none())
    };
    set.materials.keys().find(is_theirs).map_or(Ok(()), |name| {
        Err(ErrorKind::UnsupportedObjectType
            .because(format!("the material {name:?} has a person's texture, which setting it would drop"))
            .with_hint("Make a material of another name."))
    })
}
