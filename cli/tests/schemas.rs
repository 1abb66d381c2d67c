//! Keeps `schemas/` equal to what the types give. `SEMLOOP_BLESS=1` rewrites it.

use std::{collections::BTreeMap, fs, path::Path};

use schemars::schema_for;
use semloop_contracts::{Receipt, Reply};
use semloop_engine::{
    actions,
    calls::queries,
    request::{TransactionArguments, schema::schema_of},
    rules::RulesFile,
};
use serde_json::{Value, json};

/// The arguments of `execute_transaction`, with each action's parameters spelled out for editors.
fn plan() -> Value {
    let mut plan = schema_of::<TransactionArguments>();
    plan["properties"]["$schema"] = json!({"type": "string"});
    let step = &mut plan["properties"]["steps"]["items"];
    step["properties"]["action"]["enum"] = actions::all().iter().map(|action| action.name).collect();
    let case = |action: &actions::Definition| {
        json!({
            "if": {"properties": {"action": {"const": action.name}}},
            "then": {"properties": {"params": action.schema()}},
        })
    };
    step["allOf"] = actions::all().iter().map(case).collect();
    plan
}

fn generated() -> BTreeMap<String, Value> {
    let files = [
        ("plan", plan()),
        ("rules", schema_of::<RulesFile>()),
        ("operation-receipt", schema_for!(Receipt).to_value()),
        ("reply", schema_for!(Reply).to_value()),
        ("tools", semloop_mcp::tools().iter().map(|tool| (tool.name, tool.schema().clone())).collect()),
        ("queries", queries::all().iter().map(|query| (query.name, query.schema.clone())).collect()),
    ];
    files.into_iter().map(|(name, schema)| (format!("{name}.json"), schema)).collect()
}

#[test]
fn the_schemas_are_those_of_the_types() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../schemas");
    let generated = generated();
    if std::env::var_os("SEMLOOP_BLESS").is_some() {
        generated.iter().for_each(|(name, schema)| fs::write(folder.join(name), format!("{schema:#}\n")).unwrap());
    }
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let stored: BTreeMap<String, Value> = files
        .map(|path| {
            let name = path.file_name().unwrap().to_string_lossy().into_owned();
            (name, serde_json::from_slice(&fs::read(path).unwrap()).unwrap())
        })
        .collect();
    let drifted: Vec<_> =
        generated.keys().chain(stored.keys()).filter(|name| stored.get(*name) != generated.get(*name)).collect();
    assert!(drifted.is_empty(), "{drifted:?} differ from the types; run this test with SEMLOOP_BLESS=1 and review");
}
