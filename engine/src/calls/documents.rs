//! Opening, saving and listing documents.

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, HostDocument, ReceiptKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Paging, View};
use crate::{
    files::{FileKind, extension, program_of, seal},
    store::EXTENSION,
};

// An engine has one document, so the server that owns the engines answers this one.
/// Moves the server to another document. The one that was open is already saved.
#[derive(Deserialize, JsonSchema)]
pub struct ModelOpen {
    /// A .semloop document, or a .FCStd, .blend or .skp file, relative to the root folder.
    pub file: String,
    /// Starts an empty document if there is no such file.
    pub create: Option<bool>,
    /// Takes a host's file as it is on disk, in place of commits that were not saved to it.
    pub reload: Option<bool>,
}

/// Saves a copy of the document, with its history. Every commit is on disk already, but reaches a .FCStd, .blend or .skp file only by this.
#[derive(Default, Deserialize, JsonSchema)]
pub struct ModelSave {
    /// A .semloop name or one in the host's own format, relative to the root folder. The server stays on the open document.
    file: Option<String>,
    overwrite: Option<bool>,
    /// Also keeps it as accepted/SHA256.semloop, for the query `verify_artifact`.
    seal: Option<bool>,
}

impl ModelSave {
    pub fn to(file: String, overwrite: bool) -> Self {
        Self { file: Some(file), overwrite: Some(overwrite), seal: None }
    }
}

impl Call for ModelSave {
    const NAME: &'static str = "model_save";
    const KIND: ReceiptKind = ReceiptKind::ExternalSideEffect;

    fn run(self, view: &mut View) -> Result<Value> {
        let (settings, document) = (view.engine.settings(), view.engine.document());
        let format = view.engine.descriptor().program.document_format;
        let is_hosts = self.file.as_ref().is_some_and(|file| format == Some(extension(file)));
        let has_file = view.engine.user_file().is_some() || (format.is_some() && view.engine.descriptor().live);
        if is_hosts && self.seal == Some(true) {
            return Err(ErrorKind::InvalidArgument.because("only a .semloop document can be sealed"));
        }
        if (is_hosts || has_file && self.file.is_none() && self.seal != Some(true))
            && let Some(saved) = view.save_host_document(self.file.as_deref(), self.overwrite == Some(true))?
        {
            return Ok(saved);
        }
        view.refresh_in_turn(Self::NAME)?;
        if let Some(HostDocument { name, .. }) =
            view.state.standing.ties.document.as_ref().filter(|_| self.file.is_none())
        {
            view.warning = Some(format!("Only the journal is saved: {name:?} has no file in the root folder."));
        }
        let path =
            self.file.as_ref().map_or(Ok(document.path().to_owned()), |file| settings.root.document_path(file))?;
        let mut saved = view.state.standing.clone();
        let (seals, mut copy) = (self.seal == Some(true), None);
        match self.file.as_ref().filter(|_| path != document.path()) {
            None => document.fold_log(),
            Some(file) => {
                let staged = settings.root.stage(file, self.overwrite == Some(true))?;
                settings.owner_rules.refuse_replacing(&path)?;
                let _lock = crate::store::claim_destination(&path)?;
                saved = document.copy_to(&path.with_file_name(&staged.temporary))?;
                copy = seals.then(|| staged.read()).transpose()?;
                staged.publish()?;
            }
        }
        if seals {
            let bytes = copy.map_or_else(|| seal::copy_of(&settings.root, document), Ok)?;
            let mut result = seal::seal(&settings.root, &bytes, document)?;
            (result["path"], result["sealed"]) = (json!(path.to_string_lossy()), json!(true));
            result["file"] = json!(self.file.as_deref().unwrap_or(&path.to_string_lossy()));
            return Ok(result);
        }
        Ok(json!({
            "path": path.to_string_lossy(),
            "size_bytes": path.metadata().map(|file| file.len()).ok(),
            "revision": saved.revision_name(),
            "model_fingerprint": saved.model_fingerprint,
        }))
    }
}

/// Lists the documents in the root folder, and the files there that can be imported.
#[derive(Deserialize, JsonSchema)]
pub struct ModelList {
    #[serde(flatten)]
    paging: Paging,
}

impl Call for ModelList {
    const NAME: &'static str = "model_list";

    fn run(self, view: &mut View) -> Result<Value> {
        // The folder can be listed whatever state the host is in.
        view.state = view.engine.document().state()?;
        let (root, own_format) = (&view.engine.settings().root, view.engine.descriptor().program.document_format);
        let open = view.engine.user_file().unwrap_or(view.engine.document().path());
        let is_hosts = |file: &str| program_of(file.as_ref()).is_some() || own_format == Some(extension(file));
        let is_model = |file: &str| extension(file) == EXTENSION || is_hosts(file);
        let mut found = root.list(|file| is_model(file) || FileKind::from_extension(&extension(file)).is_some());
        // A journal is reached through the file that it lies beside.
        found.retain(|(file, _)| {
            let stem = file.strip_suffix(".semloop").map(|stem| stem.strip_suffix(".live").unwrap_or(stem));
            !stem.is_some_and(|stem| is_hosts(stem) && root.path().join(stem).exists())
        });
        let (page, next) = self.paging.by_offset(&found, |(file, size)| {
            let mut row = json!({"file": file, "size_bytes": size});
            if is_model(file) {
                row["open"] = json!(root.path().join(file) == open);
            }
            row
        })?;
        let (models, files): (Vec<_>, Vec<_>) = page.into_iter().partition(|row| row.get("open").is_some());
        let root = root.path().to_string_lossy();
        Ok(json!({"root": root, "models": models, "files": files, "total": found.len(), "next_cursor": next}))
    }
}
