// Makes a drilled plate, has a wrong edit refused, changes a parameter, and writes a 3MF.

use std::{error::Error, f64::consts::PI};

use semloop_builtin::Builtin;
use semloop_contracts::ErrorKind;
use semloop_engine::{
    Caller, Command, Engine, Root, Settings,
    calls::{GetEntityState, ModelExport},
    request::{decode, schema::schema_of},
};
use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    // Imports and exports cannot leave the root.
    let settings = Settings::new(Root::confined(folder.path())?);
    let engine = Engine::open(&folder.path().join("plate.semloop"), Box::new(Builtin::default()), settings)?;
    let caller = Caller::named("the plate example");

    let plan = json!({"steps": [
        {"action": "set_parameter", "params": {"name": "thickness", "value": 10}},
        {"action": "create_box", "params": {"name": "plate", "dimensions": [40, 20, "thickness"]}},
        {"action": "hole", "params": {"target": "plate", "at": [[10, 10, "thickness"]], "diameter": 6}},
    ]});
    let made = engine.execute(Command::Transaction, plan, &caller);
    made.error.map_or(Ok(()), Err)?;

    // A refusal is a receipt too, and the model is as it was.
    let wrong = json!({
        "action": "move_entity",
        "params": {"target": "plate", "vector": [5, 0, 0]},
        "expect": {"bounds_min": [50, 0, 0]},
    });
    let refused = engine.execute(Command::Geometry, wrong, &caller);
    assert_eq!(refused.error.map(|error| error.kind), Some(ErrorKind::ValidationFailed));
    assert_eq!(refused.context.revision, made.context.revision);

    // The guard refuses this if anyone has committed since.
    let thinner = json!({
        "action": "set_parameter",
        "params": {"name": "thickness", "value": 4},
        "if_context": made.context,
    });
    engine.execute(Command::Geometry, thinner, &caller).error.map_or(Ok(()), Err)?;

    let question =
        decode::<GetEntityState>(&mut json!({"target": "plate"}), &schema_of::<GetEntityState>(), "arguments");
    let state = engine.call(question, &caller).reply.result;
    let figure = |pointer| state.pointer(pointer).and_then(|it| it.as_f64()).ok_or("the plate has no volume");
    let (volume, accuracy) = (figure("/volume")?, figure("/accuracy/volume")?);
    assert!((volume - (40.0 * 20.0 - PI * 3.0 * 3.0) * 4.0).abs() <= accuracy);
    println!("The plate has {volume:.1} ± {accuracy:.1} mm³.");

    let export = engine.call(Ok(ModelExport::to("plate.3mf".to_owned(), false)), &caller).reply;
    export.error.map_or(Ok(()), Err)?;
    println!("Its 3MF has {} bytes.", folder.path().join("plate.3mf").metadata()?.len());
    Ok(())
}
