//! Writing a document out as a plan.

use std::collections::{HashMap, HashSet, VecDeque};

use semloop_contracts::{Body, EntityId, ErrorKind, Result, Unit};
use serde_json::{Value, json};

use super::{Batch, RecipeStep};
use crate::{
    model::{Model, Tables},
    request::{Target, check_name},
    store::Document,
};

/// A plan that builds the document's model from nothing, with its parameters first.
pub fn as_plan(document: &Document) -> Result<Value> {
    let (state, recipe) = document.recipe()?;
    let tables = state.model.tables();
    let mut writer = Writer { steps: opening(tables)?, ..Writer::default() };
    for step in recipe.iter().filter(|step| !step.suppressed) {
        writer.write(step).map_err(|error| step.blame(error))?;
    }
    if writer.steps.is_empty() {
        return Err(ErrorKind::ModelExportFailed
            .because("there is nothing to export")
            .with_hint("The model is empty."));
    }
    Ok(json!({"unit": Unit::Mm, "steps": writer.steps}))
}

fn step(action: &str, params: Value, unit: Unit) -> Value {
    let mut step = json!({"action": action, "params": params});
    if unit != Unit::Mm {
        step["unit"] = json!(unit);
    }
    step
}

/// The tables that the recipe has no steps for.
fn opening(tables: &Tables) -> Result<Vec<Value>> {
    let mut steps = Vec::new();
    for name in tables.parameters.in_order()? {
        let parameter = &tables.parameters.0[&name];
        let source = parameter.source.as_ref().map(|(text, unit)| (json!(text), *unit));
        let (value, unit) = source.unwrap_or((json!(parameter.value), Unit::Mm));
        steps.push(step("set_parameter", json!({"name": name, "value": value, "kind": parameter.kind}), unit));
    }
    steps.extend(tables.tags.iter().map(|name| step("set_tag", json!({"name": name}), Unit::Mm)));
    let scenes = tables.scenes.iter().map(|(name, camera)| json!({"name": name, "camera": camera}));
    steps.extend(scenes.map(|params| step("create_scene", params, Unit::Mm)));
    Ok(steps)
}

#[derive(Default)]
struct Writer {
    steps: Vec<Value>,
    /// What the plan's steps so far build.
    model: Model,
    origins: HashMap<EntityId, Origin>,
    /// The entities that a step was left out for. Nothing is left of them in the end.
    abandoned: HashSet<EntityId>,
}

/// Where the plan makes an entity.
struct Origin {
    step: usize,
    /// What follows that step's label to give the entity.
    suffix: String,
    /// Its place in the order of the ids that the plan gives out.
    rank: usize,
}

impl Writer {
    fn write(&mut self, record: &RecipeStep) -> Result<()> {
        let mut inputs = record.touched().chain(record.within).filter(|id| Some(*id) != record.replaces);
        // A stale step may not work with today's values.
        if record.stale || inputs.any(|id| self.abandoned.contains(&id)) {
            self.leave_out(record);
            return Ok(());
        }
        if record.is_outside_edit() {
            return Err(ErrorKind::ModelExportFailed
                .because("a plan cannot hold what a person did in the host")
                .with_hint(
                    "`model_save` keeps the whole document, and `semloop replay` takes it to another provider.",
                ));
        }
        if let Some(replaced) = record.replaces.filter(|id| self.abandoned.remove(id)) {
            self.stand_in_for(replaced, record);
        }
        let params = record.to_step()?.params.with_targets(|target| self.reference(target.id()?));
        let mut written = step(&record.action, params, record.unit);
        let within = json!(record.within.and_then(|holder| self.reference(holder)));
        for (key, value) in [("within", within), ("expect", record.expect.clone())] {
            if !value.is_null() {
                written[key] = value;
            }
        }
        let positions: HashMap<_, _> = record.result.iter().zip(1..).collect();
        for ([step, number], batch) in record.ids.batches() {
            for (at, id) in self.in_fresh_order(batch).into_iter().enumerate() {
                let suffix = match positions.get(&id) {
                    Some(_) if record.result.len() == 1 && !record.ids.has_series => String::new(),
                    Some(position) => format!(".{position}"),
                    None => format!("#{step}.{number}.{at}"),
                };
                self.origins.insert(id, Origin { step: self.steps.len(), suffix, rank: self.origins.len() });
            }
        }
        self.steps.push(written);
        record.apply_to(&mut self.model);
        Ok(())
    }

    /// Members are copied level by level in the order of their ids, which a rebuild and a fresh build give out differently.
    fn in_fresh_order(&self, batch: &Batch) -> Vec<EntityId> {
        let Some((_, root)) = batch.originals.first() else { return batch.ids.clone() };
        let mut members: HashMap<_, Vec<_>> = HashMap::new();
        for ((original, parent), copy) in batch.originals.iter().zip(&batch.ids) {
            let rank = self.origins.get(original).map(|origin| origin.rank);
            members.entry(*parent).or_default().push((rank, *original, *copy));
        }
        let (mut order, mut parents) = (Vec::new(), VecDeque::from([*root]));
        while let Some(parent) = parents.pop_front() {
            let mut level = members.remove(&parent).unwrap_or_default();
            level.sort();
            parents.extend(level.iter().map(|(_, original, _)| Some(*original)));
            order.extend(level.into_iter().map(|(.., copy)| copy));
        }
        order
    }

    /// Writes of a step only that it used up what the plan has made.
    fn leave_out(&mut self, record: &RecipeStep) {
        self.abandoned.extend(record.outputs.iter().map(|(id, _)| *id));
        record.outputs.iter().filter(|(_, left)| left.is_none()).for_each(|(id, _)| self.delete(*id));
    }

    fn delete(&mut self, id: EntityId) {
        let Some(target) = self.model.get(id).cloned().and_then(|_| self.reference(id)) else { return };
        self.steps.push(step("delete_entity", json!({"target": target}), Unit::Mm));
        self.model.descendants(id).iter().map(|member| member.id).chain([id]).for_each(|id| self.model.set(id, None));
    }

    /// Makes something with the properties of a part whose own steps were left out, for `record` to replace.
    fn stand_in_for(&mut self, id: EntityId, record: &RecipeStep) {
        let Some(entity) = record.entities().find(|entity| entity.id == id) else { return };
        self.delete(id);
        let (own, placeholder) = (&entity.properties, format!("replaced {id}"));
        let mut block = step("create_box", json!({"name": placeholder, "dimensions": [1, 1, 1]}), Unit::Mm);
        entity.parent.and_then(|parent| self.reference(parent)).into_iter().for_each(|it| block["within"] = json!(it));
        self.origins.insert(id, Origin { step: self.steps.len(), suffix: String::new(), rank: self.origins.len() });
        let properties = json!({
            "target": placeholder, "name": own.name, "any_name": true, "tag": own.tag, "material": own.material,
            "hidden": own.hidden, "casts_shadows": !own.casts_no_shadows, "receives_shadows": !own.receives_no_shadows,
        });
        self.steps.extend([block, step("set_properties", properties, Unit::Mm)]);
    }

    /// An entity's name if that is its alone, or else a label.
    fn reference(&mut self, id: EntityId) -> Option<Target> {
        let name =
            self.model.get(id).filter(|it| it.body != Body::Definition).and_then(|it| it.properties.name.as_ref());
        let is_its_own = |name: &&String| {
            check_name(name).is_ok() && self.model.named(name).eq([id]) && self.model.definition_named(name).is_none()
        };
        if let Some(name) = name.filter(is_its_own) {
            return Some(Target::Name(name.clone()));
        }
        let Origin { step: index, suffix, .. } = self.origins.get(&id)?;
        let label = format!("step{}", index + 1);
        self.steps[*index]["as"] = json!(label);
        Some(Target::Result(format!("{label}{suffix}")))
    }
}
