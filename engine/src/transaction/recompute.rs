//! Setting a host's own parameters. The host does the rebuild, so its effect is measured and cannot be predicted.

use semloop_contracts::{ErrorKind, HostParameter, Result};

use super::{Run, Scope, Transaction, structure};
use crate::{actions::Plan, model::Tables, recipe::RecipeStep};

impl Scope<'_, '_> {
    /// One of the host's user parameters. A parameter of semloop's, or of a library part, hides one of its name.
    pub fn host_parameter(&self, name: &str) -> Option<&HostParameter> {
        let tables = self.model().tables();
        tables.host_parameters.get(name).filter(|_| self.0.part.is_none() && !tables.parameters.0.contains_key(name))
    }
}

impl Transaction<'_> {
    pub(super) fn recompute(&mut self, plan: &Plan, run: &Run) -> Result<()> {
        let before = self.model.clone();
        let changes = self.apply(plan, run)?;
        self.refuse_breakage(&changes);
        self.checks.verdict()?;
        for entity in changes.iter().filter_map(|change| change.before.as_ref()) {
            if self.base.unseen.contains(&entity.id) && !run.covered.contains(entity.id, &self.base.model) {
                return Err(ErrorKind::StaleEntityState
                    .because(format!("{entity} was changed outside semloop, and this request has no guard on it")));
            }
            if entity.properties.locked && !plan.rewinds {
                return Err(ErrorKind::LockedObject.because(format!("this would change {entity}, which is locked")));
            }
        }
        if !plan.rewinds {
            structure::check_locks(&changes, &before, &Scope(self))?;
        }
        structure::check(&changes, &mut Scope(self))?;
        // The host may have made entities, and have parameters that follow from these.
        self.next_id = changes.iter().map(|change| change.id.0.saturating_add(1)).fold(self.next_id, u32::max);
        let rows = self.host.read_rows()?;
        let host_parameters = self.host.merged(before.tables(), &rows).host_parameters;
        self.model.set_tables(Tables { host_parameters, ..before.tables().clone() });
        if !changes.is_empty() {
            // No step of ours made these shapes, so the recipe keeps them as they are.
            let record = RecipeStep::outside_edit(&changes);
            record.entities().try_for_each(|entity| self.lend(entity))?;
            self.recipe.append(record);
        }
        Ok(())
    }
}
