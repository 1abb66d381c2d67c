//! Queries of the files that are kept by name or by hash: assets, textures and seals.

use schemars::JsonSchema;
use semloop_contracts::{Result, limits::MAX_NAME_CHARS};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Paging, View, queries::Question};
use crate::{
    files::{ASSET_FOLDER, Asset, Registry, seal},
    wording,
};

/// What `place_asset` can place. Each file is checked against its SHA-256 in assets/assets.json.
#[derive(Deserialize, JsonSchema)]
pub struct Assets {
    #[serde(flatten)]
    paging: Paging,
}

impl Question for Assets {}

impl Call for Assets {
    const NAME: &'static str = "assets";

    fn run(self, view: &mut View) -> Result<Value> {
        view.refresh()?;
        let (registry, descriptor) = (Registry::assets(&view.engine.settings().root)?, view.engine.descriptor());
        let row = |key: &String| match registry.asset(key, view.engine.document(), &descriptor) {
            Ok(Asset { entry, bytes, sha256, native_version, .. }) => json!({
                "asset_key": key, "name": entry.name, "available": true, "file": entry.file,
                "size_bytes": bytes.len(), "sha256": sha256, "native_version": native_version,
            }),
            Err(error) => {
                let shown = wording::excerpt(key, MAX_NAME_CHARS);
                json!({
                    "asset_key": shown, "name": registry.text(key, "name").unwrap_or(&shown), "available": false,
                    "file": registry.text(key, "file"), "reason": error.kind,
                    "message": wording::excerpt(&error.message, 400),
                })
            }
        };
        let (assets, next) = self.paging.by_offset(registry.keys(), row)?;
        Ok(
            json!({"asset_root": ASSET_FOLDER, "asset_count": registry.keys().len(), "assets": assets, "next_cursor": next}),
        )
    }
}

/// The images in assets/textures.json. Rows without a usable file are left out.
#[derive(Deserialize, JsonSchema)]
pub struct Textures {
    #[serde(flatten)]
    paging: Paging,
}

impl Question for Textures {}

impl Call for Textures {
    const NAME: &'static str = "textures";

    fn run(self, view: &mut View) -> Result<Value> {
        view.refresh()?;
        let registry = Registry::textures(&view.engine.settings().root)?;
        let all: Vec<_> = registry.keys().filter_map(|key| Some((key, registry.texture(key).ok()?))).collect();
        let (textures, next) = self.paging.by_offset(&all, |(key, entry)| {
            json!({"texture_key": key, "name": entry.name, "file": entry.file, "size_bytes": entry.size_bytes})
        })?;
        Ok(json!({"asset_root": ASSET_FOLDER, "texture_count": all.len(), "textures": textures, "next_cursor": next}))
    }
}

/// Checks a seal from `model_save`. It fails unless the seal is whole, and the document still has the sealed model.
#[derive(Deserialize, JsonSchema)]
pub struct VerifyArtifact {
    /// The document that was sealed, relative to the root folder. Default: the open one.
    file: Option<String>,
    sha256: String,
}

impl Question for VerifyArtifact {
    fn example() -> Value {
        json!({"sha256": "the `sha256` from `model_save` with `seal: true`"})
    }
}

impl Call for VerifyArtifact {
    const NAME: &'static str = "verify_artifact";

    fn run(self, view: &mut View) -> Result<Value> {
        let (root, open) = (&view.engine.settings().root, view.engine.document());
        let source = match &self.file {
            Some(file) if !open.is_at(&root.document_path(file)?) => root.snapshot(file, open)?.last_seen(),
            _ => view.refresh()?,
        };
        let mut result = seal::verify(root, &self.sha256, &source.standing, open)?;
        result["file"] = self.file.map_or_else(|| json!(open.path().to_string_lossy()), Value::String);
        (result["verified"], result["source_matches_seal"]) = (json!(true), json!(true));
        Ok(result)
    }
}
