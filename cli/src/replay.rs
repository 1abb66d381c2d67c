use std::path::{Path, PathBuf};

use clap::Args;
use semloop_contracts::{Error, ErrorKind, Result, Unit};
use semloop_engine::{
    Command, Root, Settings,
    calls::ModelSave,
    model::{Entity, Model},
    store::Document,
    wording::number,
};
use serde_json::json;

use crate::{
    Succeeded,
    account::{self, printable},
    hosts::{self, HostChoice},
    person,
    progress::Progress,
    run::Exports,
    say,
};

#[derive(Args)]
pub struct Replay {
    #[arg(value_parser = crate::documents::journal)]
    doc: PathBuf,
    /// The new document. It is written only if every entity agrees
    #[arg(long, value_name = "DOC2")]
    out: String,
    #[command(flatten)]
    exports: Exports,
    #[command(flatten)]
    host: HostChoice,
}

impl Replay {
    pub fn execute(self) -> Result<Succeeded> {
        let (source, root) = (Document::open(&self.doc)?, Root::anywhere(Path::new("."))?);
        if root.document_path(&self.out)? == source.path() {
            return Err(ErrorKind::InvalidArgument.because("--out is the document itself").with_hint("Name another."));
        }
        self.exports.check_destination(&self.out, &root)?;
        let provider = self.host.provider_for(Some(&self.doc))?;
        self.exports.check(&root, &provider.descriptor())?;
        let (scratch, progress) = (hosts::scratch_folder()?, Progress::start("Replaying"));
        let caller = progress.caller(person("replay"));
        let engine = hosts::open(&scratch.path().join("replay.semloop"), provider, Settings::new(root))?;
        let step = json!({"action": "replay", "params": {"file": source.path()}, "timeout_s": 86_400});
        let receipt = engine.execute(Command::Geometry, step, &caller);
        if let Some(error) = receipt.error {
            drop(progress);
            say(format!("{}\nNothing was written.", account::failure(&Error { step: None, ..error })));
            return Ok(false);
        }
        engine
            .call(Ok(ModelSave::to(self.out.clone(), self.exports.overwrite)), &caller)
            .reply
            .error
            .map_or(Ok(()), Err)?;
        drop(progress);
        let (theirs, ours) = (source.last_seen(), engine.document().last_seen());
        say(format!("Volumes in mm³, on {} and on {}:", source.provider()?, engine.descriptor().name));
        say(volumes(&theirs.model, &ours.model));
        receipt.notes.iter().for_each(|note| say(format!("Note: {}", printable(note))));
        say(format!("Wrote {}: all {} entities agree.", printable(&self.out), ours.model.len()));
        Ok(self.exports.write(&engine, false))
    }
}

fn volumes(theirs: &Model, ours: &Model) -> String {
    const SHOWN: usize = 50;
    let volume = |entity: &Entity| {
        let state = entity.state(Unit::Mm);
        let margin = Some(state.accuracy.volume).filter(|margin| *margin >= 1e-3);
        Some(number(state.volume?) + &margin.map(|margin| format!(" ± {}", number(margin))).unwrap_or_default())
    };
    let row = |entity: &Entity| {
        let name = printable(&entity.to_string());
        Some(format!("  {name:<28} {:>24} {:>20}", volume(entity)?, volume(ours.get(entity.id)?)?))
    };
    let mut rows: Vec<String> = theirs.iter().filter_map(|entity| row(entity)).collect();
    if rows.len() > SHOWN {
        let more = rows.split_off(SHOWN).len();
        rows.push(format!("  … and {more} more"));
    }
    rows.join("\n")
}
