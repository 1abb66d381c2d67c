use glam::DAffine3;
use schemars::JsonSchema;
use semloop_contracts::{Body, EntityId, ErrorKind, OpKind, Properties, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, import_document::DocumentImport, import_file::ImportFile, nesting, placing};
use crate::{
    files::{ASSET_ATTRIBUTES, Asset, Registry, extension},
    recipe::Role,
    request::Point,
    store::{EXTENSION, Snapshot},
    transaction::Scope,
};

/// Places an instance of a registered asset. Its file must have the SHA-256 that assets/assets.json gives. All
/// instances of an asset share one definition.
#[derive(Deserialize, JsonSchema)]
pub struct PlaceAsset {
    /// From the `assets` query.
    key: String,
    /// Where the asset's origin goes. Default [0, 0, 0].
    origin: Option<Point>,
    /// In place of `origin`: 16 numbers, column-major.
    matrix: Option<[f64; 16]>,
    name: Option<String>,
}

impl Action for PlaceAsset {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Nest, OpKind::Mesh, OpKind::Copy, OpKind::SetProperties];
    const ROLE: Role = Role::Frozen;

    fn example() -> Value {
        json!([{"action": "place_asset", "params": {"key": "chair", "origin": [500, 0, 0], "name": "desk chair"}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let placement = placing::from_origin_or_matrix(self.origin, self.matrix, **scope)?;
        let name = self.name.map(|name| scope.free_name(name)).transpose()?;
        let asset = Registry::assets(scope.root())?.asset(&self.key, scope.document(), scope.descriptor())?;
        let (definition, mut plan) = match known_definition(&self.key, &asset, scope)? {
            Some(definition) => (definition, Plan::default()),
            None => define(&self.key, asset, name.as_deref(), scope)?,
        };
        let (id, body) = (scope.new_id()?, Body::Instance(definition));
        plan.operations.push(nesting::put(id, scope.context(), placement, nesting::named(name), body));
        Ok(Plan { result: vec![id], ..plan })
    }
}

/// The definition that came from these bytes. One from other bytes is passed over, if nothing uses it.
fn known_definition(key: &str, asset: &Asset, scope: &Scope) -> Result<Option<EntityId>> {
    let (model, identity) = (scope.model(), asset.identity(key));
    let of_key =
        model.definitions().filter(|it| it.properties.attributes.get(ASSET_ATTRIBUTES[0]) == Some(&identity[0].1));
    let (same, other): (Vec<_>, Vec<_>) =
        of_key.partition(|it| identity.iter().all(|(name, value)| it.properties.attributes.get(name) == Some(value)));
    match other.into_iter().find(|definition| model.instances(definition.id).next().is_some()) {
        Some(stale) => Err(ErrorKind::AssetDefinitionIdentityMismatch
            .because(format!("the definition {stale} is in use, and came from another version of the asset {key:?}"))),
        None => Ok(same.iter().map(|definition| definition.id).min()),
    }
}

/// A new definition, and the plan that fills it from the asset's bytes.
fn define(key: &str, asset: Asset, instance_name: Option<&str>, scope: &mut Scope) -> Result<(EntityId, Plan)> {
    let (id, name) = (scope.new_id()?, nesting::unused_definition_name(&asset.entry.name, scope));
    let (attributes, path) = (asset.identity(key).into(), asset.entry.path);
    let mut plan = if extension(&path) == EXTENSION {
        let source = Snapshot::of_bytes(&asset.bytes, None).map_err(|error| error.about(&path))?;
        DocumentImport::new(&path, &source).reserving(instance_name, Some(&name)).plan(Some(id), None, scope)?
    } else {
        ImportFile::of(path, asset.unit).plan_parts(asset.bytes, Some(id), instance_name, scope)?
    };
    let properties = Properties { attributes, ..nesting::named(Some(name)) };
    plan.operations.insert(0, nesting::put(id, None, DAffine3::IDENTITY, properties, Body::Definition));
    Ok((id, plan))
}
