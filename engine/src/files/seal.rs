//! Sealed copies of a document, named by their SHA-256, each with a manifest.

use semloop_contracts::{ErrorKind, Fingerprint, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Root, sha256};
use crate::store::{Document, EXTENSION, Snapshot, Standing};

const FOLDER: &str = "accepted";

#[derive(PartialEq, Serialize, Deserialize)]
struct Manifest {
    schema_version: u32,
    sha256: String,
    size_bytes: usize,
    accepted_file: String,
    /// The document's own id, which its saved copies share.
    model_guid: String,
    revision: String,
    model_fingerprint: Fingerprint,
}

impl Manifest {
    fn new(sha256: String, size_bytes: usize, standing: &Standing) -> Self {
        Self {
            schema_version: 1,
            accepted_file: format!("{sha256}.{EXTENSION}"),
            sha256,
            size_bytes,
            model_guid: standing.document.clone(),
            revision: standing.revision_name(),
            model_fingerprint: standing.model_fingerprint,
        }
    }

    fn to_reply(&self) -> Value {
        let [accepted_file, manifest_file] = paths(&self.sha256);
        let Self { sha256, size_bytes, model_guid, revision, model_fingerprint, .. } = self;
        json!({
            "sha256": sha256, "size_bytes": size_bytes, "accepted_file": accepted_file, "manifest_file": manifest_file,
            "model_guid": model_guid, "revision": revision, "model_fingerprint": model_fingerprint,
        })
    }
}

/// The copy and its manifest, from the root.
fn paths(sha256: &str) -> [String; 2] {
    [EXTENSION, "json"].map(|extension| format!("{FOLDER}/{sha256}.{extension}"))
}

/// The bytes of a consistent copy of the open document.
pub fn copy_of(root: &Root, open: &Document) -> Result<Vec<u8>> {
    let file = format!("{FOLDER}/copy.{EXTENSION}");
    let staged = root.stage(&file, true)?;
    open.copy_to(&root.real_path(FOLDER)?.join(&staged.temporary))?;
    staged.read()
}

/// Keeps the bytes of a document. A seal that is there already is never written over, and must be whole.
pub fn seal(root: &Root, bytes: &[u8], open: &Document) -> Result<Value> {
    let standing = Snapshot::of_bytes(bytes, None)?.last_seen().standing.clone();
    let manifest = Manifest::new(sha256(bytes), bytes.len(), &standing);
    let text = format!("{:#}\n", json!(manifest));
    // The manifest comes last, so that a seal which has one is complete.
    for (file, contents) in paths(&manifest.sha256).iter().zip([bytes, text.as_bytes()]) {
        match root.stage(file, false).and_then(|staged| staged.write(contents).and_then(|_| staged.publish())) {
            Err(error) if error.kind != ErrorKind::ModelAlreadyExists => return Err(error),
            _ => {}
        }
    }
    Ok(read(root, &manifest.sha256, open)?.to_reply())
}

/// Checks a seal, and that `source` still stands for the model in it.
pub fn verify(root: &Root, sha256: &str, source: &Standing, open: &Document) -> Result<Value> {
    if sha256.len() != 64 || !sha256.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(ErrorKind::InvalidArgument.because("`sha256` must be 64 hexadecimal digits"));
    }
    let manifest = read(root, &sha256.to_lowercase(), open)?;
    if manifest.model_guid != source.document {
        return Err(ErrorKind::ArtifactSourceMismatch.because("the seal is of another document"));
    }
    if manifest.model_fingerprint != source.model_fingerprint {
        let (sealed, now) = (&manifest.revision, source.revision_name());
        return Err(ErrorKind::ArtifactStale
            .because(format!("revision {sealed} was sealed, and the document has another model at revision {now}")));
    }
    Ok(manifest.to_reply())
}

/// The manifest of a seal that is whole, and says the truth about its copy.
fn read(root: &Root, hash: &str, open: &Document) -> Result<Manifest> {
    let [copy, manifest] = &paths(hash);
    let read = |file: &str| {
        root.read_unless_open(file, open).map_err(|error| match error.kind {
            ErrorKind::ModelNotFound => ErrorKind::ArtifactSealNotFound.because(error.message),
            _ => error,
        })
    };
    let corrupt = |file: &str, why: &str| ErrorKind::ArtifactSealCorrupt.because(format!("{file} is damaged: {why}"));
    let (text, bytes) = (read(manifest)?, read(copy)?);
    if sha256(&bytes) != hash {
        return Err(corrupt(copy, "it no longer has the SHA-256 that names it"));
    }
    let said: Manifest = serde_json::from_slice(&text).map_err(|error| corrupt(manifest, &error.to_string()))?;
    let conflict = || ErrorKind::ArtifactSealConflict.because(format!("{manifest} does not describe {copy}"));
    if (said.sha256.as_str(), said.size_bytes) != (hash, bytes.len()) {
        return Err(conflict());
    }
    let sealed = Snapshot::of_bytes(&bytes, None).map_err(|error| corrupt(copy, &error.message))?;
    let found = Manifest::new(hash.to_owned(), bytes.len(), &sealed.last_seen().standing);
    if said == found { Ok(found) } else { Err(conflict()) }
}
