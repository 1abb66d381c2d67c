//! Files that only the host can write: its own documents, and its exports.

use semloop_contracts::{Body, Export, Result};
use serde_json::{Value, json};

use super::View;
use crate::{
    files::{Staged, check_host_export},
    model::Occurrence,
    request::Target,
};

impl View<'_> {
    /// Writes the host's document to `file` or, without one, to the file that it came from if there is one.
    pub(super) fn save_host_document(&mut self, file: Option<&str>, overwrite: bool) -> Result<Option<Value>> {
        let settings = self.engine.settings();
        let named =
            file.map(|file| Ok::<_, semloop_contracts::Error>((file.to_owned(), settings.root.real_path(file)?)));
        let (named, settings) = (named.transpose()?, settings.clone());
        let saved = self.with_writer("saving the host's document", move |writer, actor| {
            writer.sync()?;
            let own = writer.own_file().filter(|own| named.as_ref().is_none_or(|(_, path)| *path == own.path));
            let (staged, path) = match (&own, named) {
                (Some(own), _) => (own.stage()?, own.path.clone()),
                (None, Some((file, path))) => {
                    let staged = settings.root.stage(&file, overwrite)?;
                    settings.owner_rules.refuse_replacing(&path)?;
                    (staged, path)
                }
                (None, None) => return Ok(None),
            };
            writer.save(staged, own.as_ref(), actor).map(|(state, size)| Some((state, size, path)))
        })?;
        let Some((state, size, path)) = saved else { return Ok(None) };
        self.state = state;
        Ok(Some(json!({
            "path": path.to_string_lossy(),
            "size_bytes": size,
            "revision": self.state.standing.revision_name(),
            "model_fingerprint": self.state.standing.model_fingerprint,
        })))
    }

    /// Has the host write one of its `exports`, and publishes it once it has been read back.
    pub(super) fn export_by_host(
        &mut self,
        mut export: Export,
        targets: Option<Vec<Target>>,
        staged: Staged,
    ) -> Result<Value> {
        let (format, pixels) = (export.format.clone(), export.width.zip(export.height).map(<[u32; 2]>::from));
        let title = "an export by the host".to_owned();
        let (state, shown, bytes) =
            self.engine.ask(title, super::LONGEST_WAIT, self.caller, move |writer, ticket| {
                let state = ticket.start().and_then(|()| writer.sync())?;
                let model = &state.model;
                let chosen: Vec<_> = match &targets {
                    Some(targets) => targets.iter().map(|target| model.find(target)).collect::<Result<_>>()?,
                    None => (model.iter().filter(|it| it.parent.is_none() && !it.properties.hidden))
                        .filter(|it| !matches!(it.body, Body::Definition | Body::Sketch(_)))
                        .collect(),
                };
                export.ids = chosen.iter().map(|entity| entity.id).collect();
                // What the host makes of an object that has no shape here cannot be foreseen.
                let is_known = !model.iter().any(|entity| entity.body == Body::Foreign && !entity.properties.hidden);
                let shown: Option<Vec<Occurrence>> = is_known.then(|| model.shown(targets.as_deref())).transpose()?;
                let bytes = writer.host().call(|provider| provider.export(export, &ticket.stop))?;
                Ok::<_, semloop_contracts::Error>((state.clone(), shown, bytes))
            })??;
        self.state = state;
        let bytes = staged.write(&bytes.0)?;
        let mut result = check_host_export(&format, &bytes, pixels, shown.as_deref(), self.engine, self.unit)?;
        staged.publish()?;
        (result["size_bytes"], result["written_by"]) = (json!(bytes.len()), json!("host"));
        Ok(result)
    }
}
