use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The stable name of a failure. Programs match on this, never on the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    InvalidArgument,
    InvalidGeometry,
    NonInvertibleTransform,
    NonManifoldOperand,
    ObjectNotFound,
    AmbiguousReference,
    AlreadyExists,
    LockedObject,
    UnsupportedObjectType,
    PartialConnectedGeometry,
    StaleTopologyState,
    NonIsolatedFace,
    ContextMismatch,
    StaleEntityState,
    NoEffect,
    ValidationFailed,
    RuleViolated,
    UnsupportedGeometryAction,
    GeometryExecutionFailed,
    SemanticStateInvalid,
    TransactionCommitFailed,
    MutationIdReuse,
    Timeout,
    Cancelled,
    UnknownCommit,
    Quarantined,
    ProviderUnavailable,
    HostBusy,
    DocumentInUse,
    ComplexityBudgetExceeded,
    ModelPathEscape,
    ModelAlreadyExists,
    ModelNotFound,
    ModelOpenFailed,
    ModelSaveFailed,
    ModelExportFailed,
    TagNotFound,
    MaterialNotFound,
    TextureNotFound,
    TexturePathEscape,
    AssetNotFound,
    AssetPathEscape,
    AssetIdentityUnverified,
    AssetDefinitionIdentityMismatch,
    ArtifactSealNotFound,
    ArtifactSealCorrupt,
    ArtifactSealConflict,
    ArtifactSourceMismatch,
    ArtifactStale,
    InternalError,
}

impl ErrorKind {
    /// Whether the very same request can succeed later.
    fn retryable(self) -> bool {
        use ErrorKind::*;
        matches!(self, Timeout | Cancelled | ProviderUnavailable | HostBusy | DocumentInUse | TransactionCommitFailed)
    }

    fn general_hint(self) -> &'static str {
        use ErrorKind::*;
        match self {
            InvalidArgument => "`help` with an action's name as `topic` gives its parameters and an example.",
            InvalidGeometry => "Check the sizes and positions against the bounds from `get_entity_state`.",
            NonInvertibleTransform => "A placement must not flatten the part: no factor or matrix column may be zero.",
            NonManifoldOperand => "Only closed solids can be cut or joined. Close the mesh and bring it in again.",
            ObjectNotFound => "`object_list` gives the ids and names in the model.",
            AmbiguousReference => "Give one of the ids instead of the name.",
            AlreadyExists => "Choose another name, or delete or rename the entity that has it.",
            LockedObject => "Unlock it first: `set_properties` with `locked: false`.",
            UnsupportedObjectType => "`get_entity_state` gives an entity's `kind`.",
            PartialConnectedGeometry => "Give all the joined faces and edges. The query `query_topology` lists them.",
            StaleTopologyState => {
                "Read it again with the query `query_topology`, then retry with its `closure_fingerprint`."
            }
            NonIsolatedFace => "Use `push_pull` for a face that is joined to others.",
            ContextMismatch => "Read what you depend on again, then retry with the `context` of that reply.",
            StaleEntityState => "Read it again with `get_entity_state`, then retry with its `entity_fingerprint`.",
            NoEffect => "Check the position and direction against the bounds from `get_entity_state`.",
            ValidationFailed => "`validation.checks` has the expected and actual figures.",
            RuleViolated => "The `rules` query lists the rules. Change the edit so that the rule holds.",
            UnsupportedGeometryAction => "`help` lists the actions.",
            GeometryExecutionFailed => "The host failed on this shape. Try other sizes, or simpler steps.",
            SemanticStateInvalid => "The host reported impossible figures. Run the `verify` query.",
            TransactionCommitFailed => "Check that the document's disk has room and can be written, then retry.",
            MutationIdReuse => "Use a new `operation_id` for each different request.",
            Timeout => "Retry with a larger `timeout_s`, or in smaller transactions.",
            Cancelled => "Send the request again if you still want it.",
            UnknownCommit => "Ask `reconcile_operation` what became of it before sending it again.",
            Quarantined => "Call `recover`: `rebuild` returns to the last commit, `accept` keeps what the host has.",
            ProviderUnavailable => "`system_status` says what state the host is in.",
            HostBusy => "Nothing was changed. Retry once the person at the program has finished.",
            DocumentInUse => "Reads still work. Retry once the other writer has been idle for a minute, or stop it.",
            ComplexityBudgetExceeded => "`help` with the topic `limits` lists the limits. Split the work.",
            ModelPathEscape => "Give a path inside the root folder, which `system_status` names.",
            ModelAlreadyExists => "Choose another file name, or pass `overwrite`.",
            ModelNotFound => "Files are looked for in the root folder, which `system_status` names.",
            ModelOpenFailed => "Check that the file is a semloop document and can be read.",
            ModelSaveFailed | ModelExportFailed => "Check that the folder can be written and the disk has room.",
            TagNotFound => "The `tags` query lists them.",
            MaterialNotFound => "The `materials` query lists them.",
            TextureNotFound => "The `textures` query lists the keys in assets/textures.json.",
            AssetNotFound => "The `assets` query lists the keys in assets/assets.json.",
            AssetPathEscape | TexturePathEscape => {
                "A registry's `file` is the bare name of a file in the assets folder."
            }
            AssetIdentityUnverified => "In assets/assets.json, give it a `native_version` and its file's `sha256`.",
            AssetDefinitionIdentityMismatch => {
                "Delete that definition's instances, or register the new file under a new key."
            }
            ArtifactSealNotFound => "Give the `sha256` from `model_save` with `seal: true`.",
            ArtifactSealCorrupt | ArtifactSealConflict => {
                "Bring its two files in the accepted folder back from a backup, or remove them and seal again."
            }
            ArtifactSourceMismatch => "Give the document that was sealed, or a saved copy of it.",
            ArtifactStale => {
                "`diff` from the sealed revision shows what changed. Seal again, or `restore` that revision."
            }
            InternalError => "This is a fault in semloop. Please report it with the request.",
        }
    }

    /// An error of this kind, with the kind's general hint.
    pub fn because(self, message: impl Into<String>) -> Error {
        Error {
            kind: self,
            message: message.into(),
            hint: self.general_hint().to_owned(),
            retryable: self.retryable(),
            step: None,
            recipe_step: None,
        }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A failure: what went wrong, and what to do next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: String,
    /// Whether the same request can succeed later.
    pub retryable: bool,
    /// The step that failed, counting from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    /// In a rebuild, the number of the recipe's step that broke.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe_step: Option<u32>,
}

impl Error {
    #[must_use]
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    #[must_use]
    pub fn at_step(self, step: usize) -> Self {
        Self { step: Some(step), ..self }
    }

    /// Puts the thing that the message is about in front of it.
    #[must_use]
    pub fn about(self, subject: impl fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, self.message)
    }
}

impl std::error::Error for Error {}
