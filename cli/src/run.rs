use std::path::{Path, PathBuf};

use clap::Args;
use semloop_contracts::{ErrorKind, Receipt, Result};
use semloop_engine::{
    Caller, Command, Engine, Root, Settings,
    calls::{ModelExport, ModelSave},
    plan,
    rules::OwnerRules,
};
use serde_json::{Value, json};

use crate::{
    Succeeded, account, complain,
    hosts::{self, HostChoice},
    person, say,
    scripts::ScriptChoice,
};

#[derive(Args)]
pub struct Run {
    /// The arguments of `execute_transaction`, as JSON
    #[arg(value_name = "PLAN.json")]
    plan: PathBuf,
    /// The .semloop document or the .FCStd or .blend file to change, created if it is missing. Without it, only the exports are kept
    #[arg(long, value_name = "FILE")]
    doc: Option<PathBuf>,
    /// Write the result as .3mf, .stl, .obj, .png or, with an exact provider, .step, .iges or .brep; may be repeated
    #[arg(long, value_name = "FILE")]
    export: Vec<String>,
    /// Let exports replace files
    #[arg(long)]
    overwrite: bool,
    /// Run and check everything, then roll back. Nothing is exported
    #[arg(long)]
    dry_run: bool,
    /// Print the receipt as JSON
    #[arg(long)]
    json: bool,
    /// Rules that the plan must keep
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    #[command(flatten)]
    host: HostChoice,
    #[command(flatten)]
    scripts: ScriptChoice,
}

impl Run {
    pub fn execute(self) -> Result<Succeeded> {
        let outcome = self.run();
        if let (Err(error), true) = (&outcome, self.json) {
            say(json!({"committed": false, "error": error}));
        }
        outcome
    }

    fn run(&self) -> Result<Succeeded> {
        let mut arguments = plan::read_json(&self.plan)?;
        if let Value::Object(fields) = &mut arguments {
            fields.extend(self.dry_run.then(|| ("dry_run".to_owned(), json!(true))));
        }
        let root = Root::anywhere(Path::new("."))?;
        let exports: Vec<_> = self.export.iter().map(|file| ModelExport::to(file.clone(), self.overwrite)).collect();
        let provider = self.host.provider_for(self.doc.as_deref())?;
        // A plan that has committed cannot simply be run again, so its exports are checked first.
        if let Some((_, file)) = self.export.iter().enumerate().find(|(at, file)| self.export[..*at].contains(file)) {
            let error = ErrorKind::InvalidArgument.because(format!("--export names {file:?} twice"));
            return Err(error.with_hint("Give each file once."));
        }
        for export in &exports {
            export.check(&root, &provider.descriptor()).map_err(|error| match error.kind {
                ErrorKind::ModelAlreadyExists => error.with_hint("Choose another name, or pass --overwrite."),
                _ => error,
            })?;
        }
        let owner_rules = self.rules.as_deref().map(OwnerRules::read).transpose()?.unwrap_or_default();
        let is_dry_and_new = |path: &&PathBuf| arguments["dry_run"] == true && !path.exists();
        let (document, _scratch) = match self.doc.as_ref().filter(|path| !is_dry_and_new(path)) {
            Some(path) => (path.clone(), None),
            None => {
                let failed = |error| ErrorKind::ModelOpenFailed.because(format!("no scratch folder: {error}"));
                let scratch = tempfile::tempdir().map_err(failed)?;
                (scratch.path().join("plan.semloop"), Some(scratch))
            }
        };
        let engine = hosts::open(
            &document,
            provider,
            Settings { owner_rules, scripts: self.scripts.runner()?, ..Settings::new(root) },
        )?;
        // As with exports, a file that could not be saved must be known before the commit.
        if let Some(conflict) = engine.catch_up(&Caller::default())?.filter(|_| saves_file(&engine)) {
            return Err(ErrorKind::ModelSaveFailed.because("the plan was not run").with_hint(conflict));
        }
        let actions = account::actions_of(&arguments);
        let receipt = engine.execute(Command::Transaction, arguments, &Caller::named(person("run")));
        say(if self.json { json!(receipt).to_string() } else { account::receipt(&receipt, &actions) });
        if receipt.committed {
            for name in engine.dormant_owner_rules() {
                eprintln!("Note: the rule {name:?} names an entity that is not in the document.");
            }
        }
        if receipt.committed && saves_file(&engine) {
            let saved = engine.call(Ok(ModelSave::default()), &Caller::named(person("run"))).reply;
            if let Some(error) = &saved.error {
                complain(error);
                return Ok(false);
            }
            eprintln!("Saved {}.", account::printable(saved.result["path"].as_str().unwrap_or_default()));
        }
        Ok(receipt.error.is_none() && self.export(&engine, &receipt, exports))
    }

    fn export(&self, engine: &Engine, receipt: &Receipt, exports: Vec<ModelExport>) -> Succeeded {
        if receipt.dry_run {
            self.export.iter().for_each(|file| eprintln!("{file} was not written, since this is a dry run."));
            return true;
        }
        let mut succeeded = true;
        for export in exports {
            let reply = engine.call(Ok(export), &Caller::default()).reply;
            match &reply.error {
                None if self.json => eprintln!("{}", account::export(&reply)),
                None => say(account::export(&reply)),
                Some(error) => complain(error),
            }
            succeeded &= reply.error.is_none();
        }
        succeeded
    }
}

/// In a running program, saving is left to its user.
fn saves_file(engine: &Engine) -> bool {
    engine.user_file().is_some() && !engine.descriptor().live
}
