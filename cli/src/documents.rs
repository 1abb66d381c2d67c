//! The commands that look at a document without a host. All but `shrink` work beside a running server.

use std::path::PathBuf;

use clap::Args;
use semloop_contracts::Result;
use semloop_engine::{
    plan, program_of, recipe,
    store::{self, Document, Entry},
};
use serde_json::json;

use crate::{Succeeded, account::printable, person, progress::Progress, say};

/// A host's own file stands for the journal beside it.
pub fn journal(text: &str) -> Result<PathBuf> {
    let (path, beside) =
        (PathBuf::from(text), [".semloop", ".live.semloop"].map(|end| PathBuf::from(text.to_owned() + end)));
    Ok(beside.into_iter().find(|journal| program_of(&path).is_some() && journal.exists()).unwrap_or(path))
}

#[derive(Args)]
pub struct Log {
    #[arg(value_parser = journal)]
    doc: PathBuf,
    /// Show only the newest N entries
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<u32>,
    /// Print each entry as a line of JSON
    #[arg(long)]
    json: bool,
}

impl Log {
    pub fn execute(self) -> Result<Succeeded> {
        let document = Document::open(&self.doc)?;
        let (mut newest, mut left) = (i64::MAX, self.limit.unwrap_or(u32::MAX));
        loop {
            let (entries, _) = document.entries(newest, left.min(10_000))?;
            let Some(oldest) = entries.last() else { return Ok(true) };
            (newest, left) = (oldest.seq - 1, left - entries.len() as u32);
            entries.iter().for_each(|entry| say(if self.json { json!(entry).to_string() } else { line(entry) }));
        }
    }
}

fn line(Entry { time, event, standing, .. }: &Entry) -> String {
    let error = event.error.map(|kind| format!(" ({kind})")).unwrap_or_default();
    let id = event.operation_id.as_ref().map(|id| format!(", operation {id:?}")).unwrap_or_default();
    let (actor, summary) = (printable(&event.actor), printable(&event.summary));
    format!("{:>4}  {time:.19}Z  {}{error} by {actor}{id}\n      {summary}", standing.revision, event.kind)
}

#[derive(Args)]
pub struct Plan {
    #[arg(value_parser = journal)]
    doc: PathBuf,
}

impl Plan {
    pub fn execute(self) -> Result<Succeeded> {
        say(plan::to_text(&recipe::as_plan(&Document::open(&self.doc)?)?).trim_end());
        Ok(true)
    }
}

#[derive(Args)]
pub struct Diff {
    #[arg(value_parser = journal)]
    doc: PathBuf,
    /// A checkpoint, or a revision's number from `semloop log`
    from: String,
    /// [default: the newest revision]
    to: Option<String>,
}

impl Diff {
    pub fn execute(self) -> Result<Succeeded> {
        let document = Document::open(&self.doc)?;
        let (_, earlier) = document.model_at(&self.from)?;
        let to = self.to.unwrap_or_else(|| document.last_seen().standing.revision_name());
        let lines = earlier.describe_changes(&document.model_at(&to)?.1);
        lines.iter().for_each(|line| say(printable(line)));
        if lines.is_empty() {
            say("No difference.");
        }
        Ok(true)
    }
}

#[derive(Args)]
pub struct Verify {
    #[arg(value_parser = journal)]
    doc: PathBuf,
}

impl Verify {
    pub fn execute(self) -> Result<Succeeded> {
        let audit = Progress::during("Verifying", || Document::audit(&self.doc))?;
        audit.faults.iter().for_each(|fault| say(format!("FAULT: {}", printable(fault))));
        let verdict = if audit.faults.is_empty() { "Sound" } else { "Damaged" };
        say(format!(
            "{verdict}: {} journal entries, {} revisions, {} shapes, {} images.",
            audit.entries, audit.revisions, audit.shapes, audit.images
        ));
        audit
            .head
            .filter(|_| audit.faults.is_empty())
            .into_iter()
            .for_each(|head| say(format!("Journal head: {head}")));
        Ok(audit.faults.is_empty())
    }
}

#[derive(Args)]
pub struct Shrink {
    #[arg(value_parser = journal)]
    doc: PathBuf,
    /// How many of the newest commits can still be undone
    #[arg(long, value_name = "N", default_value_t = 100)]
    keep: u32,
}

impl Shrink {
    pub fn execute(self) -> Result<Succeeded> {
        let shrunk = Progress::during("Shrinking", || store::shrink(&self.doc, self.keep, &person("shrink")))?;
        say(format!(
            "Shrunk from {} to {} bytes, dropping {} journal entries. Revisions from {} on, and every checkpoint, can be restored.",
            shrunk.bytes_before, shrunk.bytes_after, shrunk.entries_dropped, shrunk.horizon
        ));
        Ok(true)
    }
}
