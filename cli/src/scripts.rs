//! The owner's leave to run scripts.

use std::sync::Arc;

use clap::{Args, ValueEnum};
use semloop_build123d::Scripts;
use semloop_contracts::{Confinement, Result, ScriptRunner};

use crate::hosts::data_directory;

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// Refuse a script that the operating system cannot confine
    Confined,
    /// Run such a script anyway, with your files and network
    Unconfined,
}

#[derive(Args, Clone, Copy)]
pub struct ScriptChoice {
    /// Turn on the action `run_script`, which runs build123d code
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true, default_missing_value = "confined")]
    allow_scripts: Option<Mode>,
}

impl ScriptChoice {
    /// The option that makes the same choice for another command.
    pub fn flag(self) -> Option<&'static str> {
        self.allow_scripts.map(|mode| match mode {
            Mode::Confined => "--allow-scripts",
            Mode::Unconfined => "--allow-scripts=unconfined",
        })
    }

    pub fn runner(self) -> Result<Option<Arc<dyn ScriptRunner>>> {
        let confinement = match self.allow_scripts {
            None => return Ok(None),
            Some(Mode::Confined) => Confinement::Required,
            Some(Mode::Unconfined) => Confinement::WherePossible,
        };
        Ok(Some(Arc::new(Scripts::new(&data_directory()?, confinement))))
    }
}
