//! What the engine promises on a provider, in descriptor schema 2. It is derived from the tables of actions,
//! queries and tools, and needs no running host.

mod audit;
mod effect;

use std::collections::BTreeMap;

use semloop_contracts::{
    Confinement, Descriptor, Fingerprint, Program, RECEIPT_SCHEMA_VERSION, ReceiptKind, ScriptRunner, limits,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::{
    audit::{Finding, compare},
    effect::Effect,
};
use crate::{
    Command, actions,
    calls::{self, Call, queries},
    request::{
        GeometryArguments, RestoreArguments, TransactionArguments,
        schema::{marked_key, schema_of},
    },
};

pub const SCHEMA_VERSION: u32 = 2;

/// One tool, action or query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capability {
    /// The tool through which it is reached.
    pub tool: String,
    pub key: String,
    pub supported: bool,
    pub mode: String,
    pub safety_class: String,
    pub read_only: bool,
    pub destructive: bool,
    pub transactional: bool,
    pub rollback_verified: bool,
    pub guarantees: Vec<String>,
    pub identity_semantics: String,
    pub unit_semantics: String,
    pub coordinate_space: Vec<String>,
    pub idempotence: String,
    pub preconditions: Vec<String>,
    /// Each with `?` after it if it may be left out.
    pub parameters: Vec<String>,
    /// Those of the provider's limits that apply to this alone.
    pub limits: BTreeMap<String, Value>,
    pub runtime_versions: Vec<String>,
    pub deprecated: bool,
    pub replacement: Option<String>,
    pub preferred: bool,
    pub receipt_kind: ReceiptKind,
    pub receipt_schema_version: u32,
}

/// All that a provider promises, without anything that depends on the machine. A baseline is one of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capabilities {
    pub provider_id: String,
    pub capability_schema_version: u32,
    pub exact: bool,
    pub live: bool,
    pub reports_changes: bool,
    pub tolerance_mm: f64,
    pub formats: Vec<String>,
    #[serde(flatten)]
    pub program: Program,
    /// Present if the promises have not been tried in the real host.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caveat: Option<String>,
    pub limits: BTreeMap<String, Value>,
    pub capabilities: Vec<Capability>,
}

/// The stated limits, by name.
pub fn limits() -> BTreeMap<String, Value> {
    let all = [
        ("max_steps", json!(limits::MAX_STEPS)),
        ("max_new_entities", json!(limits::MAX_NEW_ENTITIES)),
        ("max_triangles", json!(limits::MAX_TRIANGLES)),
        ("max_inspected_triangles", json!(semloop_geometry::inspect::MAX_INSPECTED_TRIANGLES)),
        ("max_nesting", json!(limits::MAX_NESTING)),
        ("max_occurrences", json!(limits::MAX_OCCURRENCES)),
        ("max_holes", json!(limits::MAX_HOLES)),
        ("max_profile_edges", json!(limits::MAX_PROFILE_EDGES)),
        ("max_sketch_curves", json!(limits::MAX_SKETCH_CURVES)),
        ("max_sketch_points", json!(limits::MAX_SKETCH_POINTS)),
        ("max_sketch_constraints", json!(limits::MAX_SKETCH_CONSTRAINTS)),
        ("max_file_bytes", json!(limits::MAX_FILE_BYTES)),
        ("max_unpacking_ratio", json!(limits::MAX_UNPACKING_RATIO)),
        ("max_texture_bytes", json!(limits::MAX_TEXTURE_BYTES)),
        ("max_texture_pixels", json!(limits::MAX_TEXTURE_PIXELS)),
        ("max_script_bytes", json!(limits::MAX_SCRIPT_BYTES)),
        ("max_script_shapes", json!(limits::MAX_SCRIPT_SHAPES)),
        ("max_script_seconds", json!(limits::MAX_SCRIPT_SECONDS)),
        ("max_script_memory_bytes", json!(limits::MAX_SCRIPT_MEMORY_BYTES)),
        ("max_script_file_bytes", json!(limits::MAX_SCRIPT_FILE_BYTES)),
        ("max_request_bytes", json!(limits::MAX_REQUEST_BYTES)),
        ("max_request_values", json!(limits::MAX_REQUEST_VALUES)),
        ("max_reply_bytes", json!(limits::MAX_REPLY_BYTES)),
        ("max_name_characters", json!(limits::MAX_NAME_CHARS)),
        ("max_parameters", json!(limits::MAX_PARAMETERS)),
        ("max_expression_characters", json!(limits::MAX_EXPRESSION_CHARS)),
        ("min_size_mm", json!(limits::MIN_SIZE_MM)),
        ("max_coordinate_mm", json!(limits::MAX_EXTENT_MM)),
    ];
    all.into_iter().map(|(name, limit)| (name.to_owned(), limit)).collect()
}

/// The limit on a mutation that has all of these parameters.
const PARAMETER_LIMITS: [(&[&str], &str); 7] = [
    (&["steps"], "max_steps"),
    (&["count", "vector"], "max_new_entities"),
    (&["count", "axis"], "max_new_entities"),
    (&["points", "faces"], "max_triangles"),
    (&["at", "diameter"], "max_holes"),
    (&["profile"], "max_profile_edges"),
    (&["file_unit"], "max_file_bytes"),
];

fn texts<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(str::to_owned).to_vec()
}

impl Capability {
    fn new(key: String, tool: &str, kind: ReceiptKind, effect: Effect, schema: &Value, provider: &Descriptor) -> Self {
        let (mutates, has) = (kind == ReceiptKind::Operation, |key: &str| schema["properties"].get(key).is_some());
        let mut guarantees = texts(["honest"]);
        if mutates {
            guarantees.extend(texts(["atomic", "guarded", "checked", "framed", "restored", "durable", "once"]));
            guarantees.extend(provider.is_flat().then(|| "flat".to_owned()));
        }
        let own_limits = PARAMETER_LIMITS.into_iter().filter(|(keys, _)| mutates && keys.iter().all(|key| has(key)));
        let all_limits = limits();
        let keys = schema["properties"].as_object().into_iter().flat_map(serde_json::Map::keys);
        Self {
            tool: tool.to_owned(),
            key,
            supported: true,
            mode: if provider.live { "live" } else { "headless" }.to_owned(),
            safety_class: match kind {
                ReceiptKind::Operation => "strict_mutation",
                ReceiptKind::Query => "read_only",
                ReceiptKind::ExternalSideEffect => "external_side_effect",
            }
            .to_owned(),
            read_only: kind == ReceiptKind::Query,
            destructive: effect.destructive,
            transactional: mutates,
            rollback_verified: mutates,
            guarantees,
            identity_semantics: effect.identity.to_owned(),
            unit_semantics: if mutates || has("unit") || tool == "query" {
                "explicit:mm|cm|m|in|ft|model"
            } else {
                "none"
            }
            .to_owned(),
            coordinate_space: texts(["model"]),
            idempotence: effect.idempotence.to_owned(),
            preconditions: if mutates { texts(["if_context", "if_match"]) } else { Vec::new() },
            parameters: keys.map(|key| marked_key(schema, key)).collect(),
            limits: own_limits.map(|(_, name)| (name.to_owned(), all_limits[name].clone())).collect(),
            runtime_versions: Vec::new(),
            deprecated: false,
            replacement: None,
            preferred: true,
            receipt_kind: kind,
            receipt_schema_version: RECEIPT_SCHEMA_VERSION,
        }
    }
}

impl Capabilities {
    /// With scripts off.
    pub fn of(provider: &Descriptor) -> Self {
        Self::with_scripts(provider, None)
    }

    pub fn with_scripts(provider: &Descriptor, scripts: Option<&dyn ScriptRunner>) -> Self {
        let is_confined = scripts.is_some_and(|runner| runner.confinement() == Confinement::Required);
        let action = |action: &actions::Definition| {
            let (key, tool) = (format!("action.{}", action.name), Command::Geometry.name());
            let mut capability =
                Capability::new(key, tool, ReceiptKind::Operation, action.effect, action.schema(), provider);
            capability.guarantees.extend((action.runs_code && is_confined).then(|| "confined".to_owned()));
            Capability { supported: action.is_offered(provider, scripts.is_some()), ..capability }
        };
        let query = |query: &queries::Definition| {
            Capability::new(
                format!("query.{}", query.name),
                "query",
                ReceiptKind::Query,
                Effect::READS,
                &query.schema,
                provider,
            )
        };
        let tool = |(name, kind, effect, schema): (&str, _, _, Value)| {
            let supported = actions::find(name).map_or(true, |action| action.missing_on(provider).is_none());
            Capability { supported, ..Capability::new(format!("tool.{name}"), name, kind, effect, &schema, provider) }
        };
        let capabilities = actions::all().iter().map(action).chain(queries::all().iter().map(query));
        Self {
            provider_id: provider.name.clone(),
            capability_schema_version: SCHEMA_VERSION,
            exact: provider.exact,
            live: provider.live,
            reports_changes: provider.is_flat(),
            tolerance_mm: provider.tolerance,
            formats: provider.formats.iter().cloned().collect(),
            program: provider.program.clone(),
            caveat: (provider.program.run_in_host == Some(false)).then(|| {
                format!(
                    "This bridge has not been run in its host, only against a stand-in. To check it there: \
                     semloop doctor --live --provider {}",
                    provider.name
                )
            }),
            limits: limits(),
            capabilities: capabilities.chain(tools().into_iter().map(tool)).collect(),
        }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of("capabilities", self)
    }

    /// The supported names after a prefix of the keys, such as `action.`.
    pub fn supported(&self, prefix: &str) -> Vec<&str> {
        let offered = self.capabilities.iter().filter(|capability| capability.supported);
        offered.filter_map(|capability| capability.key.strip_prefix(prefix)).collect()
    }
}

fn tools() -> Vec<(&'static str, ReceiptKind, Effect, Value)> {
    fn call<C: Call>(effect: Effect) -> (&'static str, ReceiptKind, Effect, Value) {
        (C::NAME, C::KIND, effect, schema_of::<C>())
    }
    let (mutation, side_effect) = (ReceiptKind::Operation, ReceiptKind::ExternalSideEffect);
    vec![
        (Command::Transaction.name(), mutation, Effect::ANY, schema_of::<TransactionArguments>()),
        (Command::Geometry.name(), mutation, Effect::ANY, schema_of::<GeometryArguments>()),
        (Command::Restore.name(), mutation, Effect::REWINDS, schema_of::<RestoreArguments>()),
        call::<calls::Help>(Effect::READS),
        call::<calls::SystemStatus>(Effect::READS),
        call::<calls::SystemCapabilities>(Effect::READS),
        call::<calls::DocumentInfo>(Effect::READS),
        call::<calls::ObjectList>(Effect::READS),
        call::<calls::GetEntityState>(Effect::READS),
        call::<calls::Query>(Effect::READS),
        call::<calls::RenderView>(Effect::READS),
        call::<calls::ReconcileOperation>(Effect::READS),
        call::<calls::History>(Effect::READS),
        call::<calls::Diff>(Effect::READS),
        call::<calls::ModelList>(Effect::READS),
        call::<calls::Checkpoint>(Effect::STEERS),
        call::<calls::Recover>(Effect { destructive: true, ..Effect::STEERS }),
        call::<calls::ModelExport>(Effect::WRITES_FILE),
        call::<calls::ModelSave>(Effect::WRITES_FILE),
        ("model_open", side_effect, Effect::STEERS, schema_of::<calls::ModelOpen>()),
    ]
}
