use std::{
    collections::{HashMap, HashSet},
    path::Path,
    sync::Arc,
};

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, HostOp, OpKind, Properties, Result, Solid, Unit, limits::MAX_NAME_CHARS};
use semloop_geometry::files::{self, Format, Part};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Plan};
use crate::{files::extension, request::check_name, transaction::Scope};

/// Brings in an STL, OBJ or 3MF file, one entity for each part. A part that is not closed becomes a mesh.
#[derive(Deserialize, JsonSchema)]
pub struct ImportFile {
    /// Relative to the root folder.
    file: String,
    /// Default: the names in the file, or the file's own. Several parts become "name 1", "name 2" and so on.
    name: Option<String>,
    /// The unit of an STL or OBJ file, which state none. Default mm.
    file_unit: Option<Unit>,
}

impl Action for ImportFile {
    const NEEDS: &'static [OpKind] = &[OpKind::Mesh, OpKind::Copy, OpKind::SetProperties];

    fn example() -> Value {
        let params = json!({"file": "bracket.stl", "name": "bracket", "file_unit": "in"});
        json!([{"action": "import_file", "params": params, "expect": {"manifold": true}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let format = Format::from_extension(&extension(&self.file)).ok_or_else(|| {
            ErrorKind::UnsupportedGeometryAction
                .because(format!("{:?} is not a kind of file that this provider reads", self.file))
                .with_hint("It reads .stl, .obj and .3mf.")
        })?;
        let bytes = scope.root().read(&self.file)?;
        let parts = files::read(format, &bytes, self.file_unit.unwrap_or_default());
        let parts = parts.map_err(|error| error.about(&self.file))?;
        if format.carries_unit() && self.file_unit.is_some() {
            scope.note(format!("{} states its own unit, so `file_unit` was not used.", self.file));
        }
        let (result, names) = (scope.new_ids(parts.len())?, self.names(&parts, scope)?);
        let mut first_use = HashMap::new();
        let mut operations = Vec::new();
        for ((Part { mesh, placement, noise, .. }, &id), name) in parts.iter().zip(&result).zip(names) {
            let (properties, placement) = (Properties { name: Some(name), ..Properties::default() }, *placement);
            match *first_use.entry(Arc::as_ptr(mesh)).or_insert(id) {
                source if source != id => {
                    operations.extend([HostOp::Copy { source, id, placement }, HostOp::SetProperties { id, properties }]);
                }
                _ => {
                    let solid = Solid::Mesh { mesh: mesh.clone(), noise: *noise };
                    operations.push(HostOp::Create { id, solid, placement, properties });
                }
            }
        }
        Ok(Plan { operations, result, ..Plan::default() })
    }
}

impl ImportFile {
    /// A name that the caller gave must be free. Names from the file are made valid, and numbered until they are.
    fn names(&self, parts: &[Part], scope: &Scope) -> Result<Vec<String>> {
        match (&self.name, parts.len()) {
            (Some(name), 1) => return Ok(vec![scope.free_name(name.clone())?]),
            (Some(name), count) => return (1..=count).map(|at| scope.free_name(format!("{name} {at}"))).collect(),
            (None, _) => {}
        }
        let stem = Path::new(&self.file).file_stem().unwrap_or_default().to_string_lossy();
        let (mut taken, mut counters) = (HashSet::new(), HashMap::new());
        let mut name_of = |part: &Part| {
            let given = part.name.as_deref().filter(|name| !name.trim().is_empty()).unwrap_or(&stem);
            let base: String = given.trim().chars().filter(|letter| !letter.is_control()).take(MAX_NAME_CHARS - 16).collect();
            let base = if check_name(&base).is_ok() { base } else { format!("part {base}") };
            let counter = counters.entry(base.clone()).or_insert(0);
            loop {
                *counter += 1;
                let name = if *counter == 1 { base.clone() } else { format!("{base} {counter}") };
                if scope.model().named(&name).next().is_none() && taken.insert(name.clone()) {
                    return name;
                }
            }
        };
        Ok(parts.iter().map(&mut name_of).collect())
    }
}
