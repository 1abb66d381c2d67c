//! One link of the journal's hash chain.

use std::time::SystemTime;

use rusqlite::{Connection, OptionalExtension, params};
use semloop_contracts::{Affected, Check, Descriptor, ErrorKind, Fingerprint, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{RecipeHead, format::unreadable};
use crate::model::Camera;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    Created,
    Commit,
    Refusal,
    OutsideEdit,
    Checkpoint,
    Quarantine,
    Recovery,
    Shrink,
    /// The journal met a document or file of the host's own, or wrote that file.
    Tie,
}

impl std::fmt::Display for EntryKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The provider that an entry ran under.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostStamp {
    pub provider: String,
    pub host_version: String,
    pub capability_fingerprint: Fingerprint,
}

impl HostStamp {
    pub(crate) fn of(descriptor: &Descriptor) -> Self {
        Self {
            provider: descriptor.name.clone(),
            host_version: descriptor.host_version.clone(),
            capability_fingerprint: crate::capabilities::Capabilities::of(descriptor).fingerprint(),
        }
    }
}

/// What happened, and who asked for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub kind: EntryKind,
    pub actor: String,
    pub summary: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<ErrorKind>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<HostStamp>,
    /// On a shrink: a hash over the hashes of all the earlier entries that were kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept: Option<Fingerprint>,
}

impl Event {
    pub(crate) fn new(kind: EntryKind, actor: &str, summary: impl AsRef<str>) -> Self {
        Self {
            kind,
            actor: crate::wording::excerpt(actor, 200),
            summary: crate::wording::excerpt(summary.as_ref(), 400),
            receipt_id: None,
            operation_id: None,
            error: None,
            checkpoint: None,
            host: None,
            kept: None,
        }
    }
}

/// Where the document stands after an entry. The newest entry's is the document's head.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub document: String,
    /// How many commits and outside edits there have been, apart from commits that only set the camera.
    pub revision: u32,
    pub model_fingerprint: Fingerprint,
    pub next_id: u32,
    pub recipe: RecipeHead,
    /// Revisions before this one were dropped by a shrink, unless a checkpoint names them.
    pub horizon: u32,
    /// Why writes are refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quarantine: Option<String>,
    /// The view that was last set. It is no part of the model, so it is in no revision or fingerprint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub camera: Option<Camera>,
    #[serde(default, skip_serializing_if = "super::Ties::is_empty")]
    pub ties: super::Ties,
}

impl Standing {
    /// The text of `context.revision`: the counter, and a hash that ties it to this document and state.
    pub fn revision_name(&self) -> String {
        let Self { document, revision, model_fingerprint, .. } = self;
        format!("{revision}-{:.16}", Fingerprint::of("revision", &(document, revision, model_fingerprint)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub seq: i64,
    pub previous: Option<Fingerprint>,
    pub time: String,
    #[serde(flatten)]
    pub event: Event,
    #[serde(flatten)]
    pub standing: Standing,
    /// The hashes of the columns `receipt` and `detail`, which are too large to repeat here.
    pub attachments: [Option<Fingerprint>; 2],
}

/// What a receipt has no room for.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Detail {
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub request: Value,
    /// Present where the receipt's lists were cut, or there is no receipt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lists: Option<Lists>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lists {
    pub affected: Affected,
    pub checks: Vec<Check>,
    pub notes: Vec<String>,
}

pub(super) fn hash_text(text: &str) -> Fingerprint {
    Fingerprint::of_bytes("journal", text.as_bytes())
}

pub(super) fn to_text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored values have text keys")
}

pub(super) fn from_text<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(unreadable)
}

/// The newest entry and its hash.
pub(super) fn head(connection: &Connection) -> Result<(Entry, Fingerprint)> {
    let text: Option<String> = connection
        .prepare_cached("SELECT entry FROM journal ORDER BY seq DESC LIMIT 1")
        .and_then(|mut select| select.query_row([], |row| row.get(0)).optional())
        .map_err(unreadable)?;
    let text = text.ok_or_else(|| unreadable("its journal is empty"))?;
    Ok((from_text(&text)?, hash_text(&text)))
}

/// Adds an entry after `last`. `attachments` are the texts of the receipt and the detail.
pub(super) fn append(
    connection: &Connection,
    last: Option<(i64, Fingerprint)>,
    event: Event,
    standing: Standing,
    attachments: [Option<String>; 2],
) -> rusqlite::Result<()> {
    let entry = Entry {
        seq: last.map_or(1, |(seq, _)| seq + 1),
        previous: last.map(|(_, hash)| hash),
        time: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        event,
        standing,
        attachments: attachments.each_ref().map(|text| text.as_deref().map(hash_text)),
    };
    let (text, [receipt, detail]) = (to_text(&entry), attachments);
    connection
        .prepare_cached("INSERT INTO journal (seq, entry, hash, receipt, detail) VALUES (?, ?, ?, ?, ?)")?
        .execute(params![entry.seq, text, hash_text(&text).to_string(), receipt, detail])?;
    Ok(())
}
