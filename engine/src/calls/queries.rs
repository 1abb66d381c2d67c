//! The `query` tool, and the table of queries behind it.

use std::sync::LazyLock;

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Call, Paging, View};
use crate::{
    receipts,
    request::{UnitChoice, decode, schema::schema_of},
    wording,
};

/// A call that is reached through `query`.
pub(super) trait Question: Call {
    fn example() -> Value {
        json!({})
    }
}

/// A row of the query table.
pub struct Definition {
    pub name: &'static str,
    pub schema: Value,
    /// Parameters that work.
    pub example: Value,
    run: fn(&mut Value, &Value, &mut View) -> Result<Value>,
}

impl Definition {
    fn of<Q: Question>() -> Self {
        Self {
            name: Q::NAME,
            schema: schema_of::<Q>(),
            example: Q::example(),
            run: |params, schema, view| decode::<Q>(params, schema, "params")?.run(view),
        }
    }
}

pub fn all() -> &'static [Definition] {
    static ALL: LazyLock<Vec<Definition>> = LazyLock::new(|| {
        vec![
            Definition::of::<Verify>(),
            Definition::of::<super::recipe::Parameters>(),
            Definition::of::<Rules>(),
            Definition::of::<super::recipe::Recipe>(),
            Definition::of::<super::recipe::Parts>(),
            Definition::of::<super::select::Select>(),
            Definition::of::<super::sketches::SketchInfo>(),
            Definition::of::<super::appearance::Materials>(),
            Definition::of::<super::appearance::Tags>(),
            Definition::of::<super::appearance::Scenes>(),
            Definition::of::<super::appearance::CurrentCamera>(),
            Definition::of::<super::assets::Assets>(),
            Definition::of::<super::assets::Textures>(),
            Definition::of::<super::assets::VerifyArtifact>(),
            Definition::of::<super::definitions::DefinitionInfo>(),
            Definition::of::<super::inspect::MeasureDistance>(),
            Definition::of::<super::inspect::QueryOverlap>(),
            Definition::of::<super::inspect::Measure>(),
            Definition::of::<super::inspect::MeasureAngle>(),
            Definition::of::<super::inspect::MeasureAlignment>(),
            Definition::of::<super::inspect::Interference>(),
            Definition::of::<super::inspect::CrossSections>(),
            Definition::of::<super::inspect::FindHoles>(),
            Definition::of::<super::inspect::FindBosses>(),
            Definition::of::<super::inspect::WallThickness>(),
            Definition::of::<super::inspect::Printability>(),
            Definition::of::<super::inspect::Compare>(),
            Definition::of::<super::topology::QueryTopology>(),
            Definition::of::<super::topology::IntegrityReport>(),
        ]
    });
    &ALL
}

/// Asks a named question about the model. `help` lists the queries and their parameters.
#[derive(Deserialize, JsonSchema)]
pub struct Query {
    name: String,
    params: Option<Map<String, Value>>,
    unit: Option<UnitChoice>,
}

impl Call for Query {
    const NAME: &'static str = "query";

    fn run(self, view: &mut View) -> Result<Value> {
        let query = all().iter().find(|query| query.name == self.name).ok_or_else(|| {
            ErrorKind::InvalidArgument
                .because(format!("there is no query `{}`", wording::excerpt(&self.name, 80)))
                .with_hint(format!(
                    "The queries are: {}. `get_entity_state` gives an entity's volume, area and bounds.",
                    wording::list(all().iter().map(|query| query.name), 50)
                ))
        })?;
        view.choose_unit(self.unit);
        (query.run)(&mut Value::Object(self.params.unwrap_or_default()), &query.schema, view)
    }
}

/// Measures everything in the host afresh, and compares it with the record. A difference quarantines the document.
#[derive(Deserialize, JsonSchema)]
struct Verify {}

impl Question for Verify {}

impl Call for Verify {
    const NAME: &'static str = "verify";

    fn run(self, view: &mut View) -> Result<Value> {
        let rescan = view.with_writer(Self::NAME, |writer, actor| writer.verify(actor))?;
        view.state = rescan.state;
        let recorded = view.state.model.fingerprint();
        Ok(json!({
            "matches": rescan.fingerprint == recorded && rescan.differences.is_empty(),
            "model_fingerprint": recorded,
            "rescanned_fingerprint": rescan.fingerprint,
            "entities": view.state.model.len(),
            "difference_count": rescan.differences.len(),
            "differences": receipts::page(rescan.differences.iter().map(|change| change.to_json(view.unit)), 20).0,
        }))
    }
}

/// The rules that every transaction must keep. The owner's cannot be changed.
#[derive(Deserialize, JsonSchema)]
struct Rules {
    #[serde(flatten)]
    paging: Paging,
}

impl Question for Rules {}

impl Call for Rules {
    const NAME: &'static str = "rules";

    fn run(self, view: &mut View) -> Result<Value> {
        let state = view.refresh()?;
        let (owners, own) = (&view.engine.settings().owner_rules, &state.model.tables().rules);
        let all = owners.iter().map(|rule| (true, rule)).chain(own.iter().map(|rule| (false, rule)));
        let (rules, next) = self.paging.by_offset(all, |(is_owners, (name, rule))| {
            let mut row = rule.to_json(name, view.unit);
            row["owner"] = json!(is_owners);
            row
        })?;
        Ok(json!({"rules": rules, "total": owners.len() + own.len(), "next_cursor": next}))
    }
}
