//! Writing a document out as a plan.

use std::collections::HashMap;

use semloop_contracts::{Body, EntityId, ErrorKind, Result, Unit};
use serde_json::{Value, json};

use super::RecipeStep;
use crate::{
    model::{Model, Tables},
    request::{Target, check_name},
    store::Document,
};

/// A plan that builds the document's model from nothing, with its parameters first.
pub fn as_plan(document: &Document) -> Result<Value> {
    let (state, recipe) = document.recipe()?;
    let tables = state.model.tables();
    let mut writer = Writer { steps: opening(tables)?, model: Model::default(), origins: HashMap::new() };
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

struct Writer {
    steps: Vec<Value>,
    /// As the steps so far have left it.
    model: Model,
    /// For each entity, the index of the step that made it, and what follows that step's label to give it.
    origins: HashMap<EntityId, (usize, String)>,
}

impl Writer {
    fn write(&mut self, record: &RecipeStep) -> Result<()> {
        if record.is_outside_edit() {
            return Err(ErrorKind::ModelExportFailed
                .because("a plan cannot hold what a person did in the host")
                .with_hint(
                    "`model_save` keeps the whole document, and `semloop replay` takes it to another provider.",
                ));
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
        for (id, [step, batch, at]) in record.ids.addressed() {
            let suffix = match positions.get(&id) {
                Some(_) if record.result.len() == 1 && !record.ids.has_series => String::new(),
                Some(position) => format!(".{position}"),
                None => format!("#{step}.{batch}.{at}"),
            };
            self.origins.insert(id, (self.steps.len(), suffix));
        }
        self.steps.push(written);
        record.apply_to(&mut self.model);
        Ok(())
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
        let (index, suffix) = self.origins.get(&id)?;
        let label = format!("step{}", index + 1);
        self.steps[*index]["as"] = json!(label);
        Some(Target::Result(format!("{label}{suffix}")))
    }
}
