//! Building a plan from the library in a group, with parameters, names and rules of its own.

use std::collections::BTreeMap;

use semloop_contracts::{CheckSource, EntityId, ErrorKind, Result, Unit};

use super::{Run, Scope, Transaction, rebuild::Past};
use crate::{
    actions::Plan,
    expression::{Expression, Quantity},
    model::{Entity, Model, Parameter, Tables},
    recipe::Role,
    request::{Request, Scale, Step},
    rules::{Inspector, OwnerRules},
    wording,
};

pub(crate) struct Part {
    pub group: EntityId,
    /// What the names of its entities start with.
    pub prefix: String,
    pub plan: Request,
    /// Values for its parameters, in the unit of the step that places it.
    pub values: BTreeMap<String, (Expression, Quantity)>,
}

/// The part that is being built.
pub(super) struct Frame {
    pub group: EntityId,
    pub prefix: String,
}

impl Transaction<'_> {
    pub(super) fn build_part(&mut self, mut part: Part, run: &Run) -> Result<()> {
        let tables = self.model.tables().clone();
        self.model.set_tables(Tables { unit: tables.unit, ..Tables::default() });
        let frame = self.part.replace(Frame { group: part.group, prefix: part.prefix });
        let (labels, context, scale) = (std::mem::take(&mut self.labels), self.context, self.scale);
        self.scale = Scale { unit: part.plan.options.unit.unwrap_or_default().resolve(Unit::Mm) };
        for (number, mut step) in (1..).zip(part.plan.steps) {
            run.ticket.check()?;
            self.trace.batch = [self.trace.batch[0] + 1, 0];
            let taken = self.take_in_part(&mut step, &mut part.values, scale.unit, run);
            taken.map_err(|error| error.about(format!("step {number} of the part")))?;
        }
        if let Some(name) = part.values.keys().next() {
            let known = wording::list(self.model.tables().parameters.0.keys(), 30);
            return Err(ErrorKind::InvalidArgument
                .because(format!("the part has no parameter `{}`", wording::excerpt(name, 130)))
                .with_hint(format!("Its parameters are: {known}.")));
        }
        self.check_rules_of(part.group, run).map_err(|error| error.about("in the part"))?;
        let Tables { tags, mut materials, .. } = self.model.tables().clone();
        materials.extend(tables.materials.clone());
        self.model.set_tables(tables.clone());
        (self.part, self.labels, self.context, self.scale) = (frame, labels, context, scale);
        let joined = Tables { tags: &tags | &tables.tags, materials, ..tables };
        self.perform(Plan { tables: Some(joined), ..Plan::default() }, run)
    }

    fn take_in_part(
        &mut self,
        step: &mut Step,
        values: &mut BTreeMap<String, (Expression, Quantity)>,
        unit: Unit,
        run: &Run,
    ) -> Result<()> {
        let name = step.params.value["name"].as_str().unwrap_or_default().to_owned();
        let sets_parameter = step.action.name == "set_parameter";
        let why = match step.action.role {
            _ if step.ids().next().is_some() || step.within.as_ref().is_some_and(|it| it.id().is_some()) => {
                Some("give entities by name or label, not by id")
            }
            _ if sets_parameter => self.model.tables().parameters.lookup(&name).ok().map(|_| "set each parameter once"),
            // A material is the whole document's, so it cannot follow the values of one placing.
            Role::AmendsRow(_) if step.params.parameters().next().is_some() => Some("give a material plain figures"),
            Role::Frozen => Some("not read files or run scripts"),
            Role::Revises => Some("not change a recipe"),
            Role::Unrecorded if step.action.name != "set_tag" => Some("not use this action"),
            _ => None,
        };
        if let Some(why) = why {
            return Err(ErrorKind::InvalidArgument.because(format!("{}: a part must {why}", step.action.name)));
        }
        self.take(step, run)?;
        if let Some((expression, quantity)) = sets_parameter.then(|| values.remove(&name)).flatten() {
            let mut tables = self.model.tables().clone();
            let (_, kind) = tables.parameters.lookup(&name)?;
            let value = expression.require(quantity, kind)? * kind.scale(unit);
            tables.parameters.set(&name, Parameter { kind, value, source: None })?;
            self.model.set_tables(tables);
        }
        Ok(())
    }

    /// Checks the part's rules in a model that holds nothing else, before the part is moved to its place.
    fn check_rules_of(&mut self, group: EntityId, run: &Run) -> Result<()> {
        if self.model.tables().rules.is_empty() {
            return Ok(());
        }
        let (mut alone, mut holders) = (Model::default(), vec![group]);
        while let Some(holder) = holders.pop() {
            for member in self.model.children(holder) {
                let mut facts = member.facts().clone();
                facts.parent = facts.parent.filter(|parent| *parent != group);
                alone.set(member.id, Some(Entity::new(facts)));
                let inner = self.model.holder(member).filter(|it| *it == member.id || alone.get(*it).is_none());
                inner
                    .filter(|it| *it != member.id)
                    .into_iter()
                    .for_each(|it| alone.set(it, self.model.get(it).cloned()));
                holders.extend(inner);
            }
        }
        let before = alone.clone();
        alone.set_tables(self.model.tables().clone());
        let whole = std::mem::replace(&mut self.model, alone);
        let is_rebuild = self.past.is_some();
        self.past.get_or_insert_with(|| Past { present: whole.clone(), held: whole.clone() });
        self.checks.start_source(CheckSource::Rule);
        let verdict = Inspector::default().check(&before, &[], &OwnerRules::default(), run.ticket, &mut Scope(self));
        self.past.take_if(|_| !is_rebuild);
        self.model = whole;
        verdict
    }
}
