use std::{collections::BTreeSet, sync::Arc, time::Duration};

use glam::DAffine3;
use schemars::JsonSchema;
use semloop_contracts::{
    Blob, EntityId, Error, ErrorKind, ExactFile, ExactPart, ExactShape, HostOp, Mesh, OpKind, Properties, Result,
    Script, ScriptInput, ScriptShape, ShownShape, Solid,
    limits::{MAX_EXTENT_MM, MAX_SCRIPT_BYTES, MAX_SCRIPT_SECONDS, MAX_SCRIPT_SHAPES, MAX_TRIANGLES},
};
use semloop_geometry::mesh;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan};
use crate::{model::Entity, recipe::Role, request::Target, transaction::Scope, wording};

/// Runs build123d code. It is off unless the server was started with --allow-scripts. The code has all of build123d
/// imported, works in mm, and has no network and none of your files. `show(shape, name)` puts a solid in the model.
/// `entity(name)` gives one of `entities`, and `show` under that name replaces it, keeping its id. What the code
/// prints is in the receipt's notes. Nothing carries over from one script to the next.
#[derive(Deserialize, JsonSchema)]
pub struct RunScript {
    /// Python.
    code: String,
    /// The solids that the code may read and replace.
    entities: Option<Vec<Target>>,
    /// How long the code may run. Default 30. Past about 45, raise the request's `timeout_s` too.
    time_limit_s: Option<f64>,
}

/// An entity that the step declares, with all that the script may call it.
struct Declared {
    entity: Arc<Entity>,
    names: Vec<String>,
}

impl Action for RunScript {
    const EFFECT: Effect = Effect::MAKES;
    const NEEDS: &'static [OpKind] = &[OpKind::Mesh, OpKind::Delete];
    const ROLE: Role = Role::Frozen;
    const RUNS_CODE: bool = true;

    fn example() -> Value {
        let code = "plate = entity('plate')\nshow(plate - Pos(20, 10, 0) * Box(10, 10, 40), 'plate')\n\
                    show(Pos(60, 0, 0) * Cylinder(5, 20), 'pin')";
        json!([
            {"action": "create_box", "params": {"name": "plate", "dimensions": [40, 20, 10]}},
            {"action": "run_script", "params": {"code": code, "entities": ["plate"]}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let runner = scope.script_runner().ok_or_else(scripts_are_off)?;
        let (time_limit, declared) = (self.within_limits()?, self.declared(scope)?);
        let format = ["brep", "step"].into_iter().find(|format| scope.descriptor().formats.contains(*format));
        let inputs = declared.iter().map(|it| it.input(format, scope)).collect::<Result<_>>()?;
        let outcome = runner.run(&Script { code: self.code, inputs, format, time_limit }, scope.stop());
        outcome.notes.into_iter().for_each(|note| scope.lasting_note(note));
        let shown = outcome.shown?;
        if shown.is_empty() {
            let error = ErrorKind::NoEffect.because("the script showed nothing");
            return Err(error.with_hint("Call `show(shape, name)` for each solid that the model should have."));
        }
        within_count(shown.len())?;
        if format.is_none() {
            let provider = &scope.descriptor().name;
            scope.note(format!("`{provider}` takes no exact shapes, so the script's solids came as triangles."));
        }
        enter(shown, &declared, format, scope)
    }
}

pub(super) fn scripts_are_off() -> Error {
    ErrorKind::UnsupportedGeometryAction
        .because("run_script is off")
        .with_hint("Only the owner can turn it on, by starting semloop with --allow-scripts. Use the other actions.")
}

fn within_count(count: usize) -> Result<()> {
    if count > MAX_SCRIPT_SHAPES {
        let message = format!("a script reads or shows at most {MAX_SCRIPT_SHAPES} solids, not {count}");
        return Err(ErrorKind::ComplexityBudgetExceeded.because(message));
    }
    Ok(())
}

impl RunScript {
    /// Gives the time limit.
    fn within_limits(&self) -> Result<Duration> {
        if self.code.len() > MAX_SCRIPT_BYTES {
            let message = format!("`code` has {} bytes; the limit is {MAX_SCRIPT_BYTES}", self.code.len());
            return Err(ErrorKind::ComplexityBudgetExceeded.because(message));
        }
        within_count(self.entities.as_ref().map_or(0, Vec::len))?;
        match self.time_limit_s.unwrap_or(30.0) {
            seconds @ 0.001..=MAX_SCRIPT_SECONDS => Ok(Duration::from_secs_f64(seconds)),
            _ => Err(ErrorKind::InvalidArgument
                .because(format!("`time_limit_s` must be from 0.001 to {MAX_SCRIPT_SECONDS}"))),
        }
    }

    fn declared(&self, scope: &Scope) -> Result<Vec<Declared>> {
        let (mut all, mut taken) = (Vec::new(), BTreeSet::new());
        for target in self.entities.iter().flatten() {
            let entity = scope.solid(target)?;
            // Siblings share a frame, so the script sees them as they stand to each other.
            if entity.parent != scope.context() {
                return Err(ErrorKind::InvalidArgument
                    .because(format!("{entity} is not in the group or definition that the step works in"))
                    .with_hint("A script reads the members of one container. Name that with the step's `within`."));
            }
            let label = if let Target::Result(label) = target { Some(format!("${label}")) } else { None };
            let names = [entity.properties.name.clone(), Some(entity.id.to_string()), label];
            let names: Vec<String> = names.into_iter().flatten().collect();
            if let Some(name) = names.iter().find(|name| !taken.insert((*name).clone())) {
                let error = ErrorKind::InvalidArgument.because(format!("`entities` has {name:?} twice"));
                return Err(error.with_hint("Give each entity once, and rename one of two that share a name."));
            }
            all.push(Declared { entity, names });
        }
        Ok(all)
    }
}

impl Declared {
    fn input(&self, format: Option<&str>, scope: &mut Scope) -> Result<ScriptInput> {
        let (entity, stored) = (&self.entity, scope.shape(&self.entity)?);
        let shape = match (format, &stored.native, entity.measures()) {
            (Some(format), Some(native), Some(measures)) => {
                let shape =
                    ExactShape { native: Blob(native.clone()), measures: measures.clone(), recorded_volume: None };
                let part = ExactPart { name: None, shape: 0, placement: entity.placement };
                let file = ExactFile { shapes: vec![Arc::new(shape)], parts: vec![part], notes: Vec::new() };
                ScriptShape::Exact(scope.write_exact(format, file)?)
            }
            _ => ScriptShape::Triangles { mesh: mesh::placed(stored.mesh(), &entity.placement), noise: stored.noise },
        };
        Ok(ScriptInput { names: self.names.clone(), shape })
    }
}

/// Plans what a script showed. The script may have written anything, so all of it is checked as a file's would be.
fn enter(shown: Vec<ShownShape>, declared: &[Declared], format: Option<&str>, scope: &mut Scope) -> Result<Plan> {
    let (mut plan, mut seen) = (Plan::default(), BTreeSet::new());
    for shown in shown {
        let subject = format!("the script's {:?}", wording::excerpt(&shown.name, 80));
        let replaced = declared.iter().find(|it| it.names.contains(&shown.name));
        if !seen.insert(replaced.map_or(&shown.name, |it| &it.names[0]).clone()) {
            return Err(ErrorKind::InvalidArgument.because(format!("{subject} was shown twice")));
        }
        let (id, properties) = match replaced {
            Some(Declared { entity, .. }) => (entity.id, entity.properties.clone()),
            None => {
                let name = scope.free_name(shown.name.clone()).map_err(|error| match error.kind {
                    ErrorKind::AlreadyExists => error.with_hint("To replace it, list it in `entities`."),
                    _ => error,
                })?;
                (scope.new_id()?, Properties { name: Some(name), ..Properties::default() })
            }
        };
        plan.operations.extend(replaced.map(|_| HostOp::Delete { id }));
        plan.operations.push(creation(id, properties, shown, format, scope).map_err(|error| error.about(subject))?);
        plan.result.push(id);
    }
    let ids = plan.result.clone();
    plan.check = Some(Box::new(move |scope| {
        let made: Vec<_> = ids.iter().filter_map(|id| scope.model().get(*id).cloned()).collect();
        match made.iter().find_map(|entity| Some((entity, entity.shape()?.defect.as_ref()?))) {
            Some((entity, defect)) => Err(unsound(format!("the script's {entity} is no solid ({defect})"))),
            None => Ok(()),
        }
    }));
    Ok(plan)
}

fn unsound(message: impl Into<String>) -> Error {
    ErrorKind::InvalidGeometry.because(message).with_hint("Show closed solids that do not pass through themselves.")
}

fn creation(
    id: EntityId,
    properties: Properties,
    shown: ShownShape,
    format: Option<&str>,
    scope: &mut Scope,
) -> Result<HostOp> {
    match (shown.shape, format) {
        (ScriptShape::Exact(bytes), Some(format)) => {
            let file = scope.read_exact(format, bytes)?;
            let [ExactPart { shape, placement, .. }] = file.parts[..] else {
                return Err(unsound(format!("it came as {} parts; show each by itself", file.parts.len())));
            };
            let shape = file.shapes[shape].clone();
            let volume = shape.measures.volume.unwrap_or(0.0) * placement.matrix3.determinant().abs();
            if (volume - shown.volume).abs() > 1e-4 * volume + shape.measures.accuracy.volume {
                let [found, said] = [volume, shown.volume].map(wording::number);
                return Err(unsound(format!("it measures {found} mm³ on the host, and {said} in the script")));
            }
            Ok(HostOp::Import { id, shape, placement, properties })
        }
        (ScriptShape::Triangles { mesh, .. }, None) if is_well_formed(&mesh) => {
            let solid = Solid::Mesh { mesh: Arc::new(mesh::tidy(mesh)), noise: 0.0 };
            Ok(HostOp::Create { id, solid, placement: DAffine3::IDENTITY, properties })
        }
        _ => Err(unsound("its geometry is malformed, or past the limits of size")),
    }
}

fn is_well_formed(mesh: &Mesh) -> bool {
    (4..=MAX_TRIANGLES).contains(&mesh.triangles.len())
        && mesh.points.iter().all(|point| point.abs().max_element() <= MAX_EXTENT_MM)
        && mesh.triangles.as_flattened().iter().all(|corner| (*corner as usize) < mesh.points.len())
}
