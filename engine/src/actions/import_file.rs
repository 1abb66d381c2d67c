use std::{
    collections::{HashMap, HashSet},
    path::Path,
    sync::Arc,
};

use glam::{DAffine3, DVec3};
use schemars::JsonSchema;
use semloop_contracts::{
    Blob, EntityId, ErrorKind, ExactShape, HostOp, Mesh, OpKind, Properties, Result, Solid, Unit,
    limits::MAX_NAME_CHARS,
};
use semloop_geometry::files;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, import_document::DocumentImport};
use crate::{
    files::{FileKind, extension},
    recipe::Role,
    request::check_name,
    store::EXTENSION,
    transaction::Scope,
    wording,
};

/// Brings in a file, one entity for each part. STL, OBJ and 3MF work everywhere; STEP, IGES and BREP on an exact
/// provider. A part that is not closed becomes a mesh. A .semloop document gives its whole scene.
#[derive(Deserialize, JsonSchema)]
pub struct ImportFile {
    /// Relative to the root folder.
    file: String,
    /// Default: the names in the file, or the file's own. Several parts become "name 1", "name 2" and so on; a
    /// document's become one group.
    name: Option<String>,
    /// The unit of an STL, OBJ or BREP file, which state none. Default mm.
    file_unit: Option<Unit>,
    /// Takes a part even if its volume is not the one that its author recorded in the file.
    accept_mismatch: Option<bool>,
}

struct Part {
    name: Option<String>,
    source: Source,
    placement: DAffine3,
}

enum Source {
    Mesh { mesh: Arc<Mesh>, noise: f64 },
    Exact(Arc<ExactShape>),
}

impl Source {
    /// Equal for the uses of one shape in the file.
    fn identity(&self) -> *const () {
        match self {
            Self::Mesh { mesh, .. } => Arc::as_ptr(mesh).cast(),
            Self::Exact(shape) => Arc::as_ptr(shape).cast(),
        }
    }
}

impl Action for ImportFile {
    const EFFECT: Effect = Effect::ADDS;
    // Only a mesh file needs `mesh`, and is refused without it when it comes.
    const NEEDS: &'static [OpKind] = &[OpKind::Copy, OpKind::SetProperties];
    const ROLE: Role = Role::Frozen;

    fn example() -> Value {
        let params = json!({"file": "bracket.stl", "name": "bracket", "file_unit": "in"});
        json!([{"action": "import_file", "params": params, "expect": {"manifold": true}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        if extension(&self.file) == EXTENSION {
            let source = scope.root().snapshot(&self.file, scope.document())?;
            let name = self.name.map(|name| scope.free_name(name)).transpose()?;
            let import = DocumentImport::new(&self.file, &source).reserving(name.as_deref(), None);
            return import.plan(scope.context(), name, scope);
        }
        FileKind::of(&self.file, scope.descriptor(), ErrorKind::UnsupportedGeometryAction)?;
        self.plan_parts(scope.root().read(&self.file)?, scope.context(), None, scope)
    }
}

impl ImportFile {
    pub fn of(file: String, file_unit: Option<Unit>) -> Self {
        Self { file, name: None, file_unit, accept_mismatch: None }
    }

    /// Makes the parts in the file's `bytes` members of `parent`. None of them takes the name `reserved`.
    pub fn plan_parts(
        &self,
        bytes: Vec<u8>,
        parent: Option<EntityId>,
        reserved: Option<&str>,
        scope: &mut Scope,
    ) -> Result<Plan> {
        let parts = self.read(bytes, scope)?;
        if self.name.is_none() && parts.iter().flat_map(|part| &part.name).any(|name| name.contains('\u{fffd}')) {
            scope
                .note(format!("{} is not UTF-8, so a name lost letters. Give `name`, or save it as UTF-8.", self.file));
        }
        let (result, names) = (scope.new_ids(parts.len())?, self.names(&parts, reserved, scope)?);
        let mut first_use = HashMap::new();
        let mut operations = Vec::new();
        for ((Part { source, placement, .. }, &id), name) in parts.iter().zip(&result).zip(names) {
            let (properties, placement) = (Properties { name: Some(name), ..Properties::default() }, *placement);
            match (*first_use.entry(source.identity()).or_insert(id), source) {
                (source, _) if source != id => {
                    operations
                        .extend([HostOp::Copy { source, id, placement }, HostOp::SetProperties { id, properties }]);
                }
                (_, Source::Mesh { mesh, noise }) => {
                    let solid = Solid::Mesh { mesh: mesh.clone(), noise: *noise };
                    operations.push(HostOp::Create { id, solid, placement, properties });
                }
                (_, Source::Exact(shape)) => {
                    operations.push(HostOp::Import { id, shape: shape.clone(), placement, properties })
                }
            }
            operations.extend((parent != scope.context()).then_some(HostOp::Reparent { id, parent, placement }));
        }
        Ok(Plan { operations, result, ..Plan::default() })
    }

    fn read(&self, bytes: Vec<u8>, scope: &mut Scope) -> Result<Vec<Part>> {
        let kind = FileKind::of(&self.file, scope.descriptor(), ErrorKind::UnsupportedGeometryAction)?;
        if kind.carries_unit() && self.file_unit.is_some() {
            scope.note(format!("{} states its own unit, so `file_unit` was not used.", self.file));
        }
        let unit = self.file_unit.filter(|_| !kind.carries_unit()).unwrap_or_default();
        let parts = match kind {
            FileKind::Exact(format) => self.read_exact(format, Blob(bytes), unit, scope),
            FileKind::Mesh(format) => files::read(format, &bytes, unit).map(|parts| {
                let convert = |files::Part { name, mesh, placement, noise }| Part {
                    name,
                    source: Source::Mesh { mesh, noise },
                    placement,
                };
                parts.into_iter().map(convert).collect()
            }),
        };
        parts.map_err(|error| error.about(&self.file))
    }

    fn read_exact(&self, format: &str, bytes: Blob, unit: Unit, scope: &mut Scope) -> Result<Vec<Part>> {
        let file = scope.read_exact(format, bytes)?;
        file.notes
            .iter()
            .take(20)
            .for_each(|note| scope.note(format!("{}: {}", self.file, wording::excerpt(note, 300))));
        for (index, shape) in file.shapes.iter().enumerate() {
            let part = file.parts.iter().find(|part| part.shape == index);
            self.compare_with_record(shape, part.and_then(|part| part.name.as_deref()).unwrap_or("the part"), scope)?;
        }
        let scale = DAffine3::from_scale(DVec3::splat(unit.mm()));
        let convert = |part: &semloop_contracts::ExactPart| Part {
            name: part.name.clone(),
            source: Source::Exact(file.shapes[part.shape].clone()),
            placement: scale * part.placement,
        };
        Ok(file.parts.iter().map(convert).collect())
    }

    /// A translation can give a valid solid that is not the author's. A recorded volume is the only witness.
    fn compare_with_record(&self, shape: &ExactShape, name: &str, scope: &mut Scope) -> Result<()> {
        const AGREEMENT: f64 = 1e-3;
        let (name, Some(volume)) = (wording::excerpt(name, MAX_NAME_CHARS), shape.measures.volume) else {
            scope.note(format!("{name} is a surface, not a solid. It has no volume, and cannot be cut or joined."));
            return Ok(());
        };
        let Some(recorded) = shape.recorded_volume else { return Ok(()) };
        let [said, found] = [recorded, volume].map(|volume| wording::number(scope.unit.report(volume, 3)));
        let figures = format!("{name} measures {found} {}³, and the file records {said}", scope.unit);
        if (volume - recorded).abs() > AGREEMENT * recorded && self.accept_mismatch != Some(true) {
            return Err(ErrorKind::InvalidGeometry
                .because(format!("{figures}, so it is not the shape that its author saw"))
                .with_hint("Export it again, perhaps in another STEP protocol, or pass `accept_mismatch: true`."));
        }
        scope.note(format!("{}: {figures}.", self.file));
        Ok(())
    }

    /// A name that the caller gave must be free. Names from the file are made valid, and numbered until they are.
    fn names(&self, parts: &[Part], reserved: Option<&str>, scope: &Scope) -> Result<Vec<String>> {
        match (&self.name, parts.len()) {
            (Some(name), 1) => return Ok(vec![scope.free_name(name.clone())?]),
            (Some(name), count) => return (1..=count).map(|at| scope.free_name(format!("{name} {at}"))).collect(),
            (None, _) => {}
        }
        let stem = Path::new(&self.file).file_stem().unwrap_or_default().to_string_lossy();
        let (mut taken, mut counters) = (HashSet::<_>::from_iter(reserved.map(str::to_owned)), HashMap::new());
        let mut name_of = |part: &Part| {
            let given = part.name.as_deref().filter(|name| !name.trim().is_empty()).unwrap_or(&stem);
            let base: String =
                given.trim().chars().filter(|letter| !letter.is_control()).take(MAX_NAME_CHARS - 16).collect();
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
