//! What passes between the engine and whatever runs a caller's code.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Blob, Mesh, Result, Stop};

/// What the owner allows where the operating system cannot confine a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Confinement {
    Required,
    WherePossible,
}

/// A solid in millimetres.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScriptShape {
    /// A file in the script's `format`.
    Exact(Blob),
    Triangles {
        mesh: Mesh,
        noise: f64,
    },
}

/// An entity that a script may read.
#[derive(Debug, Serialize)]
pub struct ScriptInput {
    /// All that the script may call it.
    pub names: Vec<String>,
    pub shape: ScriptShape,
}

#[derive(Debug, Serialize)]
pub struct Script {
    pub code: String,
    pub inputs: Vec<ScriptInput>,
    /// `brep` or `step`. Without one, shapes come back as triangles.
    pub format: Option<&'static str>,
    #[serde(skip)]
    pub time_limit: Duration,
}

/// A solid that a script gave. None of it can be trusted.
#[derive(Debug, Deserialize)]
pub struct ShownShape {
    pub name: String,
    pub shape: ScriptShape,
    /// As the script's own kernel measured it.
    pub volume: f64,
}

pub struct ScriptOutcome {
    pub shown: Result<Vec<ShownShape>>,
    /// For the receipt, whether or not the script failed. What it printed is among them.
    pub notes: Vec<String>,
}

/// Runs code in a process that has ended by the time it returns.
pub trait ScriptRunner: Send + Sync {
    fn confinement(&self) -> Confinement;

    fn run(&self, script: &Script, stop: &Stop) -> ScriptOutcome;
}
