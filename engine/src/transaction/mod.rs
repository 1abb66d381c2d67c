//! The loop's core: steps, extraction, checks and rollback.
//!
//! A document accepts only a [`Verified`], whose fields are private to this module. There are two ways to get
//! one: [`Transaction::run`], which returns it after the last check, and [`Verified::observed`], which records
//! what a person did.

mod checks;
mod effects;
mod expect;
mod expect_form;
pub(crate) mod guards;
mod hosting;
mod part;
mod prediction;
mod probes;
mod rebuild;
mod recompute;
mod replay;
mod scope;
mod stage;
mod step;
pub(crate) mod structure;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use semloop_contracts::{
    Body, CheckSource, EntityId, EntityState, ErrorKind, Fingerprint, HostOp, ModelState, Properties, Result, Rollback,
    Shape, ShapeKey, Stop,
};

pub use self::expect::Expect;
pub(crate) use self::{checks::Checks, expect::RELATIVE, part::Part, scope::Scope};
use self::{
    guards::Covered,
    rebuild::{Past, Pending},
    step::{Labelled, Trace},
};
use crate::{
    actions::Plan,
    engine::{Caller, Shared},
    host::Host,
    model::{Camera, Change, Entity, Model, Tables, Texture, summarize},
    recipe::{self, Link, RecipeStep},
    request::{Scale, Step},
    rules::Inspector,
    store::{Document, FileTie, RecipeRow, Standing, State, Ties},
    ticket::Ticket,
    translation::{Translator, Trial},
};

/// A new model that may be committed.
pub(crate) struct Verified {
    base: Arc<State>,
    model: Model,
    changes: Vec<Change>,
    next_id: u32,
    recipe: recipe::Revision,
    /// Present if a step set it.
    camera: Option<Camera>,
    /// The files of the textures that are new in the model.
    images: BTreeMap<Fingerprint, Vec<u8>>,
    /// Present if the change was found in another document or file than the journal was tied to.
    ties: Option<Ties>,
}

impl Verified {
    /// What a host was found to hold. Nobody asked for it, so there is nothing to check it against.
    pub fn observed(base: Arc<State>, changes: Vec<Change>, document: &Document) -> Result<Self> {
        let next_id = changes.iter().map(|change| change.id.0.saturating_add(1)).fold(base.standing.next_id, u32::max);
        let mut recipe = recipe::Draft::over(base.standing.recipe);
        if !changes.is_empty() {
            recipe.append(RecipeStep::outside_edit(&changes));
        }
        let (model, recipe) = (applied(&base.model, &changes), recipe.revision(document)?);
        if let Some(container) = structure::inside_itself(&changes, &model) {
            return Err(
                ErrorKind::SemanticStateInvalid.because(format!("the host reports that {container} contains itself"))
            );
        }
        Ok(Self { model, base, changes, next_id, recipe, camera: None, images: BTreeMap::new(), ties: None })
    }

    /// Adds what else was found with an observed change.
    pub fn found_with(mut self, tables: Option<Tables>, ties: Option<Ties>) -> Self {
        tables.into_iter().for_each(|tables| self.model.set_tables(tables));
        let model_fingerprint = self.model.fingerprint();
        let ties = ties.map(|ties| Ties { file: ties.file.map(|file| FileTie { model_fingerprint, ..file }), ..ties });
        Self { ties, ..self }
    }

    /// Whether this is a user's document as it was first met, of which no caller can have an outdated view.
    pub fn is_first_look(&self) -> bool {
        self.ties.is_some() && self.base.standing.revision == 0
    }

    pub fn base(&self) -> &State {
        &self.base
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    pub fn recipe_rows(&self) -> &[RecipeRow] {
        &self.recipe.rows
    }

    /// The shapes that the recipe cannot make again, which must be stored even if no entity has them now.
    pub fn frozen_shapes(&self) -> impl Iterator<Item = ShapeKey> {
        let links = self.recipe.rows.iter().flat_map(|row| &row.step).flat_map(|step| &step.links);
        links.filter_map(|link| if let Link::Shape(key) = link { Some(*key) } else { None })
    }

    pub fn camera(&self) -> Option<Camera> {
        self.camera
    }

    pub fn images(&self) -> &BTreeMap<Fingerprint, Vec<u8>> {
        &self.images
    }

    /// Where the document will stand once this is committed. Looking around keeps the revision, and so every guard.
    pub fn standing(&self) -> Standing {
        let base = &self.base.standing;
        let only_looks = self.camera.is_some()
            && self.changes.is_empty()
            && self.recipe.rows.is_empty()
            && self.model.same_tables(&self.base.model);
        Standing {
            revision: base.revision + u32::from(!only_looks),
            model_fingerprint: self.model.fingerprint(),
            next_id: self.next_id,
            recipe: self.recipe.head,
            camera: self.camera.or(base.camera),
            ties: self.ties.as_ref().unwrap_or(&base.ties).clone(),
            ..base.clone()
        }
    }
}

pub(crate) fn applied(model: &Model, changes: &[Change]) -> Model {
    let mut model = model.clone();
    changes.iter().for_each(|change| model.set(change.id, change.after.clone()));
    model
}

/// How a rollback went.
pub(crate) struct Undone {
    pub rollback: Rollback,
    /// The model as read back from the host, if it could be read.
    pub found: Option<ModelState>,
    /// What is wrong with the host, if the rollback is not verified.
    pub doubt: Option<String>,
}

pub(crate) struct Transaction<'a> {
    shared: &'a Shared,
    pub host: &'a mut Host,
    base: Arc<State>,
    scale: Scale,
    /// What the running step sees.
    model: Model,
    past: Option<Past>,
    first_new_id: u32,
    next_id: u32,
    recipe: recipe::Draft,
    pending: Pending,
    defers_rebuild: bool,
    trace: Trace,
    part: Option<part::Frame>,
    camera: Option<Camera>,
    images: BTreeMap<Fingerprint, Vec<u8>>,
    labels: BTreeMap<String, Labelled>,
    /// The group or definition that the running step creates in.
    context: Option<EntityId>,
    last_shape: Option<(ShapeKey, Arc<Shape>)>,
    /// Set once the host has been asked to begin: every entity that it may have changed since.
    touched: Option<BTreeSet<EntityId>>,
    /// Whether the host did begin. An abort without that could undo what a person did before.
    is_open: bool,
    rows: Option<hosting::RowsTouched>,
    stop: Stop,
    pub checks: Checks,
    pub notes: Vec<String>,
    /// Notes that are true whether or not it commits.
    pub lasting_notes: Vec<String>,
}

/// What a run needs besides its steps.
pub(crate) struct Run<'a> {
    pub title: &'a str,
    pub covered: &'a Covered,
    pub ticket: &'a Ticket,
    pub caller: &'a Caller,
}

impl<'a> Transaction<'a> {
    pub fn new(shared: &'a Shared, host: &'a mut Host, base: Arc<State>, scale: Scale) -> Self {
        shared.document.return_borrowed_shapes();
        Self {
            shared,
            host,
            scale,
            model: base.model.clone(),
            past: None,
            first_new_id: base.standing.next_id,
            next_id: base.standing.next_id,
            recipe: recipe::Draft::over(base.standing.recipe),
            pending: Pending::default(),
            defers_rebuild: false,
            trace: Trace::default(),
            part: None,
            base,
            camera: None,
            images: BTreeMap::new(),
            labels: BTreeMap::new(),
            context: None,
            last_shape: None,
            touched: None,
            is_open: false,
            rows: None,
            stop: Stop::default(),
            checks: Checks::new(scale.unit),
            notes: Vec::new(),
            lasting_notes: Vec::new(),
        }
    }

    /// Applies and checks every step, then the rules. The host's transaction stays open for the verdict.
    pub fn run(&mut self, steps: Vec<Step>, run: &Run, inspector: &mut Inspector) -> Result<Verified> {
        for (number, step) in (1..).zip(&steps) {
            step.action
                .require(&self.host.descriptor, self.shared.settings.scripts.is_some())
                .map_err(|error| error.at_step(number))?;
        }
        let total = steps.len();
        self.stop = run.ticket.stop.clone();
        let mut steps = (1..).zip(steps).peekable();
        while let Some((number, step)) = steps.next() {
            self.checks.start(Some(number), CheckSource::Action);
            let next = steps.peek().map(|(_, next)| next.action.role);
            // A stopped host fails in its own words; the ticket knows the real reason.
            let result = run.ticket.check().and_then(|()| self.step(step, next, run));
            result.map_err(|error| run.ticket.check().err().unwrap_or(error).at_step(number))?;
            run.caller.report(number, total);
        }
        let changes = self.base.model.changes_to(&self.model);
        self.checks.start(None, CheckSource::Rule);
        let (base, owner_rules) = (self.base.clone(), &self.shared.settings.owner_rules);
        inspector.check(&base.model, &changes, owner_rules, run.ticket, &mut Scope(self))?;
        // Only the changes are stored, so an entity that came back to its fingerprint must keep its old record.
        let mut model = applied(&base.model, &changes);
        if !model.same_tables(&self.model) {
            model.set_tables(self.model.tables().clone());
        }
        let mut images = std::mem::take(&mut self.images);
        if !images.is_empty() {
            let used = model.tables().images();
            images.retain(|key, _| used.contains(key));
        }
        let recipe = self.recipe.revision(&self.shared.document)?;
        Ok(Verified { base, model, changes, next_id: self.next_id, recipe, camera: self.camera, images, ties: None })
    }

    /// Applies one part of a step, and checks its effect.
    fn perform(&mut self, mut plan: Plan, run: &Run) -> Result<()> {
        if plan.recomputes {
            return self.recompute(&plan, run);
        }
        let before = self.model.clone();
        plan.operations = structure::nested(plan.operations, self.context);
        self.admit(&plan, run.covered)?;
        let prediction = prediction::predict(&plan.operations, &before, self.scale)?;

        if self.past.is_none() {
            structure::foresee(&plan.operations, &mut Scope(self))?;
        }
        self.trace.subjects.extend(prediction.keys());
        let due = self.stage(&plan.operations, run)?;

        let probes = plan.operations.iter().filter_map(|it| probes::Probes::before(it, &mut Scope(self)).transpose());
        let probes = probes.collect::<Result<Vec<_>>>()?;

        let planned = due.map(|due| std::mem::replace(&mut plan.operations, due));
        let changes = self.apply(&plan, run)?;
        let changes = self.follow_host(changes, planned.as_deref().unwrap_or_default());
        self.refuse_breakage(&changes);
        if let Some(tables) = plan.tables {
            self.model.set_tables(tables);
        }
        self.camera = plan.camera.or(self.camera);
        self.images.extend(plan.images.into_iter().map(|image| (Texture::key_of(&image), image)));
        effects::check(&prediction, &changes, &mut Scope(self))?;
        if !plan.rewinds {
            structure::check_locks(&changes, &before, &Scope(self))?;
        }
        // A rebuild is checked as a whole, since its steps do not have every shape at hand.
        if self.past.is_none() {
            structure::check(&changes, &mut Scope(self))?;
        }
        probes.into_iter().try_for_each(|probes| probes.check(&mut Scope(self)))?;
        if let Some(check) = plan.check {
            check(&mut Scope(self))?;
        }
        self.checks.verdict()
    }

    /// Refuses operations on what is locked, or was changed by a person without the caller having looked.
    fn admit(&self, plan: &Plan, covered: &Covered) -> Result<()> {
        for operation in &plan.operations {
            if let Some(kind) =
                operation.needs().into_iter().find(|kind| !self.host.descriptor.operations.contains(kind))
            {
                return Err(crate::actions::unsupported(&self.host.descriptor, kind));
            }
            let Some(entity) = self.model.get(operation.subject()) else { continue };
            if self.base.unseen.contains(&entity.id) && !covered.contains(entity.id, &self.base.model) {
                return Err(ErrorKind::StaleEntityState
                    .because(format!("{entity} was changed outside semloop, and this request has no guard on it")));
            }
            let unlocks =
                matches!(operation, HostOp::SetProperties { properties: Properties { locked: false, .. }, .. });
            let idle =
                matches!(operation, HostOp::SetProperties { properties, .. } if *properties == entity.properties);
            if entity.properties.locked && !(unlocks || idle || plan.rewinds) {
                return Err(ErrorKind::LockedObject.because(format!("{entity} is locked")));
            }
        }
        Ok(())
    }

    /// Has the host apply operations, and takes what it then reports into the model.
    fn apply(&mut self, plan: &Plan, run: &Run) -> Result<Vec<Change>> {
        if !self.send(plan, run)? {
            return Ok(Vec::new());
        }
        let mut model = self.held().clone();
        let (operations, touched) = (&plan.operations, self.touched.get_or_insert_default());
        // Hosts drift, so an entity that is back in a stored state takes that state's figures and fingerprint.
        for operation in operations {
            if let HostOp::Restore { facts } = operation {
                model.set(facts.id, Some(Entity::new((**facts).clone())));
            }
        }
        for Change { id, after, .. } in self.host.differences(&model, operations.iter().map(HostOp::subject))? {
            touched.insert(id);
            let tolerance = self.host.descriptor.tolerance;
            let is_back = |old: &&Arc<Entity>| after.as_ref().is_some_and(|new| old.agrees_with(new, tolerance));
            model.set(id, self.base.model.get(id).filter(is_back).cloned().or(after));
        }
        let held = self.past.as_mut().map_or(&mut self.model, |past| &mut past.held);
        let changes = held.changes_to(&model);
        *held = model;
        Ok(changes)
    }

    /// Gives a foreign request the last word.
    pub fn submit_to(&mut self, translator: &mut dyn Translator, change: &Verified) -> Result<()> {
        let context = self.shared.document.context_at(&change.standing());
        let labels = std::mem::take(&mut self.labels).into_iter().map(|(label, it)| (label, it.result)).collect();
        let shapes = &mut |entity: &Entity| Scope(self).shape(entity);
        translator.judge(Trial {
            before: &change.base,
            after: &change.model,
            camera: change.standing().camera,
            context,
            labels: &labels,
            shapes,
        })
    }

    /// The first few entities that a change creates or modifies.
    pub fn states(&mut self, change: &Verified, most: usize) -> Result<Vec<EntityState>> {
        let present = || change.changes.iter().filter_map(|change| change.after.as_ref());
        // The members of a new container say less than the container itself.
        let is_new = |id| change.base.model.get(id).is_none();
        let is_detail = |entity: &&Arc<Entity>| entity.parent.is_some_and(is_new) || entity.body == Body::Definition;
        let chosen = present().filter(|entity| !is_detail(entity)).chain(present().filter(is_detail)).take(most);
        let unit = self.scale.unit;
        chosen.map(|entity| change.model.state(entity, unit, &mut |member| Scope(self).shape(member))).collect()
    }

    /// Tells the host that the document has the change. The document stands whatever the host answers.
    pub fn confirm(&mut self) -> Result<()> {
        self.touched.take().map_or(Ok(()), |_| self.host.call(|provider| provider.commit()))
    }

    /// Aborts, and reads the host back. Gives nothing if the host was never touched.
    pub fn roll_back(&mut self) -> Option<Undone> {
        let (touched, base) = (self.touched.take()?, self.base.clone());
        self.host.forget_instructions();
        let mut reading = match self.host.holds {
            None => Err(ErrorKind::ProviderUnavailable.because("the host died")),
            Some(_) if self.is_open => self.host.call(|provider| provider.abort()),
            Some(_) => Ok(()),
        }
        .and_then(|()| self.host.differences(&base.model, touched));
        if self.host.descriptor.live && reading.is_err() {
            // Connecting afresh ends a transaction that is still open, and a rescan may yet settle the doubt.
            self.host.holds = None;
            reading = self.host.attach(&base).and_then(|()| self.host.rescan(&base.model));
        }
        reading = reading.and_then(|left| self.check_rows_are_back().map(|()| left));
        let rebuilt = !self.host.descriptor.live && !reading.as_ref().is_ok_and(Vec::is_empty);
        if rebuilt {
            reading = self.host.load(&base).and_then(|_| self.host.rescan(&base.model));
        }
        let found = reading.as_ref().ok().map(|left| applied(&base.model, left).summary());
        let doubt = match reading {
            Ok(left) if left.is_empty() => None,
            Ok(left) => Some(format!("after a rollback, {}", summarize(&left, self.scale.unit))),
            Err(error) => Some(format!("a rollback could not be read back: {}", error.message)),
        };
        Some(Undone { rollback: Rollback { attempted: true, verified: doubt.is_none(), rebuilt }, found, doubt })
    }
}
