//! Keeps `schemas/` equal to what the types give. `SEMLOOP_BLESS=1` rewrites it.

use std::{collections::BTreeMap, fs, path::Path};

use schemars::schema_for;
use semloop_contracts::{Provider, Receipt, Reply};
use semloop_engine::{
    actions,
    calls::queries,
    capabilities::Capabilities,
    request::{
        TransactionArguments, published,
        schema::{allow_expressions, schema_of},
    },
    rules::RulesFile,
};
use serde_json::{Value, json};

/// The arguments of `execute_transaction`, with each action's parameters spelled out for editors.
fn plan() -> Value {
    let mut plan = published::<TransactionArguments>();
    plan["properties"]["$schema"] = json!({"type": "string"});
    let step = &mut plan["properties"]["steps"]["items"];
    step["properties"]["action"]["enum"] = actions::all().iter().map(|action| action.name).collect();
    let case = |action: &actions::Definition| {
        let mut params = action.schema().clone();
        allow_expressions(&mut params);
        json!({
            "if": {"properties": {"action": {"const": action.name}}},
            "then": {"properties": {"params": params}},
        })
    };
    step["allOf"] = actions::all().iter().map(case).collect();
    plan
}

fn providers() -> [Capabilities; 6] {
    let descriptors = [
        semloop_builtin::Builtin::default().descriptor(),
        semloop_build123d::descriptor(),
        semloop_freecad::descriptor(),
        semloop_blender::descriptor(),
        semloop_sketchup::descriptor(),
        semloop_fusion::descriptor(),
    ];
    descriptors.map(|it| Capabilities::of(&it))
}

fn generated() -> BTreeMap<String, Value> {
    let baselines = providers().map(|it| (format!("capabilities-{}.json", it.provider_id), json!(it)));
    let files = [
        ("plan", plan()),
        ("rules", schema_of::<RulesFile>()),
        ("operation-receipt", schema_for!(Receipt).to_value()),
        ("provider-protocol", schema_for!(semloop_remote::wire::Protocol).to_value()),
        ("reply", schema_for!(Reply).to_value()),
        ("tools", semloop_mcp::tools().iter().map(|tool| (tool.name, tool.schema().clone())).collect()),
        ("queries", queries::all().iter().map(|query| (query.name, query.schema.clone())).collect()),
    ];
    files.into_iter().map(|(name, schema)| (format!("{name}.json"), schema)).chain(baselines).collect()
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
    let drifted: std::collections::BTreeSet<_> =
        generated.keys().chain(stored.keys()).filter(|name| stored.get(*name) != generated.get(*name)).collect();
    assert!(drifted.is_empty(), "{drifted:?} differ from the types; run this test with SEMLOOP_BLESS=1 and review");
}

#[test]
fn every_tool_has_a_capability_descriptor() {
    let [builtin, ..] = providers();
    let mut names = [builtin.supported("tool."), semloop_mcp::tools().iter().map(|tool| tool.name).collect()];
    names.iter_mut().for_each(|names| names.sort_unstable());
    assert_eq!(names[0], names[1]);
}

fn provider_table() -> String {
    let all = providers();
    let row = |title: &str, cell: &dyn Fn(&Capabilities) -> String| {
        format!("| {title} | {} |\n", all.each_ref().map(cell).join(" | "))
    };
    let either = |holds: bool, yes: &str, no: &str| if holds { yes } else { no }.to_owned();
    let refused = |it: &Capabilities| {
        let keys = it.capabilities.iter().filter(|it| !it.supported).filter_map(|it| it.key.strip_prefix("action."));
        let names = keys.filter(|name| *name != "run_script").map(|name| format!("`{name}`"));
        Some(format!("\n`{}` refuses {}.\n", it.provider_id, names.reduce(|all, next| format!("{all}, {next}"))?))
    };
    [
        row("", &|it| format!("`{}`", it.provider_id)),
        row("---", &|_| "---".to_owned()),
        row("Curved faces", &|it| either(it.exact, "exact", "faceted")),
        row("Exact formats", &|it| either(it.formats.is_empty(), "none", &it.formats.join(", ").to_uppercase())),
        row("Runs without its window", &|it| either(it.live, "no", "yes")),
        row("Cost of an edit follows", &|it| either(it.reports_changes, "the change", "the model")),
        row("Two readings agree within", &|it| format!("{} mm", it.tolerance_mm)),
        row("Actions", &|it| it.supported("action.").len().to_string()),
    ]
    .concat()
        + &all.iter().filter_map(refused).collect::<String>()
}

#[test]
fn the_table_of_providers_is_that_of_the_baselines() {
    const MARKS: [&str; 2] = ["<!-- generated from the baselines -->\n", "<!-- end -->\n"];
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/providers.md");
    let page = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let (before, rest) = page.split_once(MARKS[0]).unwrap();
    let (table, after) = rest.split_once(MARKS[1]).unwrap();
    if std::env::var_os("SEMLOOP_BLESS").is_some() {
        return fs::write(path, [before, MARKS[0], &provider_table(), MARKS[1], after].concat()).unwrap();
    }
    assert_eq!(table, provider_table(), "run this test with SEMLOOP_BLESS=1");
}
