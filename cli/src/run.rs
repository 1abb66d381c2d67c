use std::path::{Path, PathBuf};

use clap::Args;
use semloop_contracts::{Descriptor, ErrorKind, Result};
use semloop_engine::{
    Caller, Command, Engine, Root, Settings,
    calls::{Look, ModelExport, ModelSave},
    plan,
    request::{decode, schema::schema_of},
    rules::OwnerRules,
};
use serde_json::{Value, json};

use crate::{
    Succeeded, account, complain,
    hosts::{self, HostChoice},
    person,
    progress::Progress,
    say,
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
    /// Give one of the plan's parameters another value, such as `wall=2.5` or `wall="0.1 in"`; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    #[command(flatten)]
    exports: Exports,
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
        self.set.iter().try_for_each(|(name, value)| plan::set_parameter(&mut arguments, name, value))?;
        let root = Root::anywhere(Path::new("."))?;
        let provider = self.host.provider_for(self.doc.as_deref())?;
        // A plan that has committed cannot simply be run again, so its exports are checked first.
        self.exports.check(&root, &provider.descriptor())?;
        let owner_rules = self.rules.as_deref().map(OwnerRules::read).transpose()?.unwrap_or_default();
        let is_dry_and_new = |path: &&PathBuf| arguments["dry_run"] == true && !path.exists();
        let (document, _scratch) = match self.doc.as_ref().filter(|path| !is_dry_and_new(path)) {
            Some(path) => (path.clone(), None),
            None => {
                let scratch = hosts::scratch_folder()?;
                (scratch.path().join("plan.semloop"), Some(scratch))
            }
        };
        let progress = Progress::start("Running the plan");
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
        let receipt = engine.execute(Command::Transaction, arguments, &progress.caller(person("run")));
        drop(progress);
        say(if self.json { json!(receipt).to_string() } else { account::receipt(&receipt, &actions) });
        if receipt.committed {
            for name in engine.dormant_owner_rules() {
                eprintln!("Note: the rule {name:?} names an entity that is not in the document.");
            }
        }
        if receipt.committed && saves_file(&engine) {
            let saved =
                Progress::during("Saving", || engine.call(Ok(ModelSave::default()), &Caller::named(person("run"))))
                    .reply;
            if let Some(error) = &saved.error {
                complain(error);
                return Ok(false);
            }
            eprintln!("Saved {}.", account::printable(saved.result["path"].as_str().unwrap_or_default()));
        }
        if receipt.dry_run && receipt.error.is_none() {
            self.exports.export.iter().for_each(|file| eprintln!("{file} was not written, since this is a dry run."));
        }
        Ok(receipt.error.is_none() && (receipt.dry_run || self.exports.write(&engine, self.json)))
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.to_owned())).ok_or("it has no `=`")
}

#[derive(Args)]
pub struct Exports {
    /// Write the result as .3mf, .stl, .obj, .svg, .dxf, .png, a plan (.json) or, with an exact provider, .step, .iges or .brep; may be repeated
    #[arg(long, value_name = "FILE")]
    export: Vec<String>,
    /// How pictures and drawings look at the model: iso, front, back, left, right, top, bottom or sheet
    #[arg(long, value_name = "NAME", requires = "export")]
    view: Option<String>,
    /// Cut pictures and drawings, such as `z=5`; `z` alone cuts through the middle
    #[arg(long, value_name = "AXIS[=AT]", requires = "export")]
    section: Option<String>,
    /// Let exports replace files
    #[arg(long)]
    pub overwrite: bool,
}

impl Exports {
    fn calls(&self) -> impl Iterator<Item = Result<ModelExport>> {
        let exports = || self.export.iter().map(|file| ModelExport::to(file.clone(), self.overwrite));
        // If no file takes a look, the first refuses one that was given.
        let has_flat = exports().any(|export| export.is_flat());
        exports().map(move |it| Ok(if it.is_flat() || !has_flat { it.looking(self.look()?) } else { it }))
    }

    fn look(&self) -> Result<Look> {
        let section = self.section.as_deref().map(|text| match text.split_once('=') {
            Some((axis, at)) => json!({"axis": axis, "at": at}),
            None => json!({"axis": text}),
        });
        decode(&mut json!({"view": self.view, "section": section}), &schema_of::<Look>(), "options")
    }

    pub fn check_destination(&self, file: &str, root: &Root) -> Result<()> {
        root.check_destination(file, self.overwrite).map_err(|error| match error.kind {
            ErrorKind::ModelAlreadyExists => error.with_hint("Choose another name, or pass --overwrite."),
            _ => error,
        })
    }

    pub fn check(&self, root: &Root, descriptor: &Descriptor) -> Result<()> {
        if let Some((_, file)) = self.export.iter().enumerate().find(|(at, file)| self.export[..*at].contains(file)) {
            let error = ErrorKind::InvalidArgument.because(format!("--export names {file:?} twice"));
            return Err(error.with_hint("Give each file once."));
        }
        self.export.iter().try_for_each(|file| self.check_destination(file, root))?;
        self.calls().try_for_each(|export| export?.check(root, descriptor))
    }

    /// With `aside`, its account goes to standard error.
    pub fn write(&self, engine: &Engine, aside: bool) -> Succeeded {
        let mut succeeded = true;
        for (file, export) in self.export.iter().zip(self.calls()) {
            let reply = Progress::during(&format!("Writing {file}"), || engine.call(export, &Caller::default())).reply;
            match &reply.error {
                None if aside => eprintln!("{}", account::export(&reply)),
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
