//! The queries about parameters, the recipe and the part library.

use schemars::JsonSchema;
use semloop_contracts::Result;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Call, Paging, View, queries::Question, without_nulls};
use crate::{
    model::Parameter,
    receipts,
    recipe::{Link, RecipeStep, Role, library},
    request::Target,
    wording,
};

/// The parameters, with their values.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Parameters {
    #[serde(flatten)]
    paging: Paging,
}

impl Question for Parameters {}

impl Call for Parameters {
    const NAME: &'static str = "parameters";

    fn run(self, view: &mut View) -> Result<Value> {
        let state = view.refresh()?;
        let tables = state.model.tables();
        let own = tables.parameters.0.iter().map(|(name, parameter)| (name, parameter.clone(), None));
        let hosts = tables.host_parameters.iter().map(|(name, row)| (name, Parameter::in_host(row), Some(row)));
        let all: Vec<_> = own.chain(hosts).collect();
        let (parameters, next) = self.paging.by_offset(&all, |(name, parameter, in_host)| {
            let mut row = json!({"name": name, "kind": parameter.kind, "value": parameter.value_in(view.unit)});
            if let Some((text, unit)) = &parameter.source {
                (row["expression"], row["expression_unit"]) = (json!(text), json!(unit));
            }
            if let Some(in_host) = in_host {
                let expression = in_host.expression.as_ref().map(|text| wording::excerpt(text, 200));
                (row["in_host"], row["host_expression"]) = (json!(true), json!(expression));
            }
            row
        })?;
        Ok(json!({"parameters": parameters, "total": all.len(), "next_cursor": next}))
    }
}

/// The steps that made the model, for `edit_step`. Each shows its numbers in its own `unit`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Recipe {
    /// Only the steps that made, changed or used this entity.
    target: Option<Target>,
    /// Only the steps that name this parameter.
    parameter: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

impl Question for Recipe {}

impl Call for Recipe {
    const NAME: &'static str = "recipe";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, document) = (view.refresh()?, view.engine.document());
        let id = self.target.map(|target| state.model.find(&target).map(|entity| entity.id)).transpose()?;
        self.parameter.as_ref().map(|name| state.model.tables().parameters.lookup(name)).transpose()?;
        let links = match (&self.parameter, id) {
            (Some(name), _) => vec![Link::Parameter(name.clone())],
            (None, id) => id.into_iter().flat_map(|id| [Link::Entity(id), Link::Structure]).collect(),
        };
        let mut numbers = if links.is_empty() { document.recipe_numbers()? } else { Vec::new() };
        let is_wanted = |step: &RecipeStep| {
            id.is_none_or(|id| step.touched().any(|it| it == id))
                && self.parameter.as_ref().is_none_or(|name| step.parameters().any(|it| it == name))
        };
        for link in &links {
            for number in document.recipe_linked(link)? {
                numbers.extend(document.recipe_step(number)?.filter(|step| is_wanted(step)).map(|_| number));
            }
        }
        numbers.sort_unstable();
        numbers.dedup();
        let mut damage = None;
        let (steps, next) = self.paging.by_offset(&numbers, |number| {
            document.recipe_step(*number).map_err(|error| damage = Some(error)).ok().flatten().map(|step| row(&step))
        })?;
        damage.map_or(Ok(json!({"steps": steps, "total": numbers.len(), "next_cursor": next})), Err)
    }
}

fn row(step: &RecipeStep) -> Value {
    const SHOWN: usize = 10;
    without_nulls(json!({
        "step": step.number,
        "action": step.action,
        "params": shortened(&step.params),
        "unit": step.unit,
        "expect": shortened(&step.expect),
        "within": step.within,
        "entities": Vec::from_iter(step.outputs.iter().map(|(id, _)| id).take(SHOWN)),
        "entity_count": Some(step.outputs.len()).filter(|count| *count > SHOWN),
        "suppressed": step.suppressed.then_some(true),
        "frozen": (step.role() == Role::Frozen).then_some(true),
    }))
}

/// An object with its longest values cut, until it leaves room in a reply for others.
fn shortened(object: &Value) -> Value {
    let mut object = object.clone();
    while receipts::cost(&object) > 4000 {
        let values = object.as_object_mut().into_iter().flat_map(Map::values_mut);
        match values.map(|value| (receipts::cost(value), value)).max_by_key(|(cost, _)| *cost) {
            Some((501.., longest)) => *longest = json!(wording::excerpt(&longest.to_string(), 60)),
            _ => return json!("too long to show"),
        }
    }
    object
}

/// Searches the part library, for `place_part`. It is the plans in the folder `parts` under the root.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Parts {
    /// Words that must all be in a part's name, description or parameters' names.
    search: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

impl Question for Parts {}

impl Call for Parts {
    const NAME: &'static str = "parts";

    fn run(self, view: &mut View) -> Result<Value> {
        let (root, search) = (&view.engine.settings().root, self.search.unwrap_or_default().to_lowercase());
        let mut found = Vec::new();
        for (name, file) in library::parts(root)? {
            let plan = library::read(&file, root);
            let steps = plan.iter().flat_map(|plan| plan["steps"].as_array()).flatten();
            let defaults = steps.filter(|step| step["action"] == "set_parameter").map(|step| &step["params"]);
            let defaults: Map<_, _> =
                defaults.filter_map(|it| Some((it["name"].as_str()?.to_owned(), it["value"].clone()))).collect();
            let description = plan.as_ref().ok().and_then(|plan| plan["description"].as_str()).unwrap_or_default();
            let text = format!("{name} {description} {}", wording::list(defaults.keys(), 1000)).to_lowercase();
            if search.split_whitespace().all(|word| text.contains(word)) {
                found.push(match &plan {
                    Ok(plan) => json!({
                        "part": name,
                        "description": wording::excerpt(description, 500),
                        "unit": plan["unit"].as_str().map_or("mm".to_owned(), |unit| wording::excerpt(unit, 10)),
                        "parameters": shortened(&defaults.into()),
                    }),
                    Err(error) => json!({"part": name, "error": wording::excerpt(&error.message, 500)}),
                });
            }
        }
        let (parts, next) = self.paging.by_offset(&found, |row| row)?;
        Ok(json!({"parts": parts, "total": found.len(), "next_cursor": next}))
    }
}
