//! The owner's rules, and their file.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Result, Unit};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Rule, RuleParams};
use crate::request::{Scale, Target, decode, schema::schema_of};

/// The rules that the server was started with. They stand outside the model, so no transaction can reach them.
#[derive(Clone, Default)]
pub struct OwnerRules(Arc<BTreeMap<String, Rule>>);

/// The rules that every transaction must keep, whatever the agent does.
#[derive(Deserialize, JsonSchema)]
pub struct RulesFile {
    /// Default mm.
    unit: Option<Unit>,
    /// Each as the parameters of `set_rule`.
    rules: Vec<RuleParams>,
}

impl OwnerRules {
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_json(crate::plan::read_json(path)?).map_err(|error| error.about(path.display()))
    }

    /// Takes a [`RulesFile`], or just its list.
    pub fn from_json(json: Value) -> Result<Self> {
        let mut json = if json.is_array() { json!({"rules": json}) } else { json };
        let file: RulesFile = decode(&mut json, &schema_of::<RulesFile>(), "the file")?;
        let mut rules = BTreeMap::new();
        for (at, params) in file.rules.into_iter().enumerate() {
            let keep = |target| match target {
                Target::Result(_) => Err(ErrorKind::InvalidArgument.because(format!("{target} is no name or id"))),
                _ => Ok(target),
            };
            let resolved = params.resolve(Scale { unit: file.unit.unwrap_or_default() }, keep);
            let (name, rule) = resolved.map_err(|error| error.about(format!("rules[{at}]")))?;
            if matches!(rule, Rule::Mass { density: None, .. }) {
                return Err(ErrorKind::InvalidArgument
                    .because(format!("the owner's mass rule {name:?} needs a `density`, in kg/m³"))
                    .with_hint("Without one, any tool could meet the rule by giving the part another `material`."));
            }
            if rules.insert(name.clone(), rule).is_some() {
                return Err(ErrorKind::InvalidArgument.because(format!("two rules are named {name:?}")));
            }
        }
        Ok(Self(Arc::new(rules)))
    }

    /// Saving over a document would be a way round its rules.
    pub(crate) fn refuse_replacing(&self, path: &Path) -> Result<()> {
        if path.exists() && !self.is_empty() {
            return Err(ErrorKind::RuleViolated
                .because("under the owner's rules, no document may be replaced")
                .with_hint("Save under a new name."));
        }
        Ok(())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Rule)> {
        self.0.iter()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
