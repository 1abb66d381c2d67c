//! The model's tables as rows in a host, and a host's rows as tables.

use std::collections::{BTreeMap, BTreeSet};

use semloop_contracts::{
    Blob, HostCamera, HostMaterial, HostOp, HostParameter, HostTables, HostTag, HostTexture, Result, Rows, TableKind,
};

use super::Host;
use crate::model::{Camera, Material, Tables, Texture};

/// Hosts keep cameras and textures in 32 bits.
const RELATIVE: f64 = 1e-5;

/// Whether a host's row says what ours does, as far as a host can.
trait Row: Clone {
    fn agrees_with(&self, found: &Self) -> bool;
}

fn is_near(wanted: f64, found: f64, relative: f64) -> bool {
    (wanted - found).abs() <= relative * wanted.abs() + 1e-9
}

impl Row for HostTag {
    fn agrees_with(&self, _: &Self) -> bool {
        true
    }
}

impl Row for HostMaterial {
    fn agrees_with(&self, found: &Self) -> bool {
        match (&self.texture, &found.texture) {
            (Some(ours), Some(its)) => {
                is_near(ours.width, its.width, RELATIVE) && is_near(ours.height, its.height, RELATIVE)
            }
            (Some(_), None) => false,
            // A host has a colour for every material, and a person's textures are not copied out of it.
            (None, _) => self.color.is_none() || self.color == found.color,
        }
    }
}

impl Row for HostCamera {
    fn agrees_with(&self, found: &Self) -> bool {
        let sight = |camera: &Self| (camera.target - camera.eye).normalize_or_zero();
        let up = |camera: &Self| camera.up.reject_from(sight(camera)).normalize_or_zero();
        let reach = self.eye.length().max(self.target.length());
        self.eye.abs_diff_eq(found.eye, RELATIVE * reach)
            && sight(self).abs_diff_eq(sight(found), 10.0 * RELATIVE)
            && up(self).abs_diff_eq(up(found), 10.0 * RELATIVE)
            && is_near(self.fov, found.fov, 10.0 * RELATIVE)
    }
}

impl Row for HostParameter {
    fn agrees_with(&self, found: &Self) -> bool {
        is_near(self.value, found.value, 1e-9)
            && self.kind == found.kind
            && (self.expression.is_none() || self.expression == found.expression)
    }
}

fn camera_row(&Camera { eye, target, up, fov }: &Camera) -> HostCamera {
    HostCamera { eye, target, up, fov }
}

/// Gives nothing for a view that no picture could be made through.
fn camera_of(&HostCamera { eye, target, up, fov }: &HostCamera) -> Option<Camera> {
    let up = up.reject_from(target - eye).try_normalize()?;
    (fov > 0.0 && fov < 180.0).then_some(Camera { eye, target, up: up + 0.0, fov })
}

fn material_row(Material { color, density, texture }: &Material) -> HostMaterial {
    let row = |it: &Texture| HostTexture {
        width: it.width,
        height: it.height,
        file: Some(it.file.clone()),
        image: Some(it.image),
    };
    HostMaterial { color: *color, density: *density, texture: texture.as_ref().map(row) }
}

fn rows_of<T, R>(table: &BTreeMap<String, T>, row: impl Fn(&T) -> R) -> Rows<R> {
    table.iter().map(|(name, value)| (name.clone(), Some(row(value)))).collect()
}

/// Moves what differs in `to` into `set`, and what it lacks into `removed`.
fn compare<R: PartialEq>(from: Rows<R>, mut to: Rows<R>, set: &mut Rows<R>, removed: &mut Rows<R>) {
    removed.extend(from.keys().filter(|name| !to.contains_key(*name)).map(|name| (name.clone(), None)));
    to.retain(|name, row| from.get(name) != Some(row));
    *set = to;
}

fn unmet<R: Row>(noun: &str, named: &Rows<R>, wanted: &Rows<R>, found: &Rows<R>) -> Vec<String> {
    let differs = |name: &&String| match [wanted, found].map(|rows| rows.get(*name).and_then(Option::as_ref)) {
        [Some(wanted), Some(found)] => !wanted.agrees_with(found),
        [wanted, found] => wanted.is_some() != found.is_some(),
    };
    named.keys().filter(differs).map(|name| format!("the {noun} {name:?}")).collect()
}

/// Those of the rows that `named` names which are not in `found` as they are in `wanted`.
pub(crate) fn unmet_rows(named: &HostTables, wanted: &HostTables, found: &HostTables) -> Vec<String> {
    let is_met = wanted.camera.is_none_or(|wanted| found.camera.is_some_and(|found| wanted.agrees_with(&found)));
    [
        unmet("material", &named.materials, &wanted.materials, &found.materials),
        unmet("tag", &named.tags, &wanted.tags, &found.tags),
        unmet("scene", &named.scenes, &wanted.scenes, &found.scenes),
        unmet("parameter", &named.parameters, &wanted.parameters, &found.parameters),
        Vec::from_iter((named.camera.is_some() && !is_met).then(|| "the camera".to_owned())),
    ]
    .concat()
}

/// Adds `more` to `all`, without its images.
pub(crate) fn gather(all: &mut HostTables, more: &HostTables) {
    all.materials.extend(more.materials.clone());
    all.tags.extend(more.tags.clone());
    all.scenes.extend(more.scenes.clone());
    all.parameters.extend(more.parameters.clone());
    all.camera = more.camera.or(all.camera);
}

/// The table that a host's rows amount to. `take` makes an entry from a row that differs from the known one.
fn merge<T: Clone, R: Row>(
    known: &BTreeMap<String, T>,
    found: &Rows<R>,
    row: impl Fn(&T) -> R,
    take: impl Fn(&str, &R, Option<&T>) -> Option<T>,
) -> BTreeMap<String, T> {
    let entry = |(name, found): (&String, &Option<R>)| {
        let (known, found) = (known.get(name), found.as_ref()?);
        let kept = known.filter(|known| row(known).agrees_with(found)).cloned();
        Some((name.clone(), kept.or_else(|| take(name, found, known))?))
    };
    found.iter().filter_map(entry).collect()
}

/// The tags and materials that a host has only because an entity wears them. They are in no table of the model.
#[derive(Default)]
pub(super) struct Implied(BTreeSet<(TableKind, String)>);

impl Implied {
    pub fn note(&mut self, operations: &[HostOp]) {
        for operation in operations {
            let properties = match operation {
                HostOp::Create { properties, .. }
                | HostOp::Import { properties, .. }
                | HostOp::SetProperties { properties, .. } => properties,
                HostOp::Put { facts } | HostOp::Restore { facts } => &facts.properties,
                _ => continue,
            };
            let materials = properties.material.iter().chain(&properties.back_material);
            self.0.extend(materials.map(|name| (TableKind::Materials, name.clone())));
            self.0.extend(properties.tag.iter().map(|name| (TableKind::Tags, name.clone())));
        }
    }

    pub fn note_all(&mut self, rows: &HostTables) {
        self.0.extend(rows.materials.keys().map(|name| (TableKind::Materials, name.clone())));
        self.0.extend(rows.tags.keys().map(|name| (TableKind::Tags, name.clone())));
    }

    fn has(&self, kind: TableKind, name: &str) -> bool {
        self.0.contains(&(kind, name.to_owned()))
    }
}

impl Host {
    pub(super) fn holds_table(&self, kind: TableKind) -> bool {
        self.descriptor.program.tables.contains(&kind)
    }

    pub fn has_tables(&self) -> bool {
        !self.descriptor.program.tables.is_empty()
    }

    fn rows(&self, tables: &Tables) -> HostTables {
        let mut rows = HostTables::default();
        for kind in &self.descriptor.program.tables {
            match kind {
                TableKind::Materials => rows.materials = rows_of(&tables.materials, material_row),
                TableKind::Tags => rows.tags = tables.tags.iter().map(|tag| (tag.clone(), Some(HostTag {}))).collect(),
                TableKind::Scenes => rows.scenes = rows_of(&tables.scenes, camera_row),
                TableKind::Parameters => rows.parameters = rows_of(&tables.host_parameters, Clone::clone),
                TableKind::Camera => {}
            }
        }
        rows
    }

    /// The rows to set before a step's operations, and those to remove after them.
    pub fn row_changes(
        &self,
        [from, to]: [&Tables; 2],
        camera: Option<Camera>,
        image: impl Fn(&Texture) -> Result<Vec<u8>>,
    ) -> Result<[HostTables; 2]> {
        let (old, new, [mut set, mut removed]) = (self.rows(from), self.rows(to), <[HostTables; 2]>::default());
        compare(old.materials, new.materials, &mut set.materials, &mut removed.materials);
        compare(old.tags, new.tags, &mut set.tags, &mut removed.tags);
        compare(old.scenes, new.scenes, &mut set.scenes, &mut removed.scenes);
        compare(old.parameters, new.parameters, &mut set.parameters, &mut removed.parameters);
        set.camera = camera.as_ref().filter(|_| self.holds_table(TableKind::Camera)).map(camera_row);
        for texture in set.materials.keys().filter_map(|name| to.materials[name].texture.as_ref()) {
            set.images.insert(texture.image, Blob(image(texture)?));
        }
        Ok([set, removed])
    }

    pub fn read_rows(&mut self) -> Result<HostTables> {
        if self.has_tables() { self.call(|provider| provider.tables()) } else { Ok(HostTables::default()) }
    }

    /// The model's tables as the host now has them, if that is different. The host's view is taken up on the way.
    pub fn changed_tables(&mut self, known: &Tables) -> Result<Option<Tables>> {
        if !self.has_tables() {
            return Ok(None);
        }
        let found = self.read_rows()?;
        let seen = self.document.last_seen().standing.camera;
        if let Some(view) = found.camera.filter(|_| self.descriptor.live)
            && let Some(camera) = camera_of(&view)
            && !seen.is_some_and(|seen| camera_row(&seen).agrees_with(&view))
        {
            self.document.look_through(camera);
        }
        Ok(Some(self.merged(known, &found)).filter(|tables| tables != known))
    }

    pub fn merged(&self, known: &Tables, found: &HostTables) -> Tables {
        let mut tables = known.clone();
        if self.holds_table(TableKind::Materials) {
            tables.materials = merge(&known.materials, &found.materials, material_row, |name, row, known| {
                let texture = known.and_then(|known| known.texture.clone()).zip(row.texture.as_ref());
                let texture = texture.map(|(ours, its)| Texture { width: its.width, height: its.height, ..ours });
                let density = known.and_then(|known| known.density);
                (known.is_some() || !self.implied.has(TableKind::Materials, name)).then_some(Material {
                    color: row.color,
                    density,
                    texture,
                })
            });
        }
        if self.holds_table(TableKind::Tags) {
            let is_declared = |name: &&String| known.tags.contains(*name) || !self.implied.has(TableKind::Tags, name);
            tables.tags = found.tags.keys().filter(is_declared).cloned().collect();
        }
        if self.holds_table(TableKind::Scenes) {
            tables.scenes = merge(&known.scenes, &found.scenes, camera_row, |_, row, _| camera_of(row));
        }
        if self.holds_table(TableKind::Parameters) {
            let take = |_: &str, row: &HostParameter, _: Option<&_>| Some(row.clone());
            tables.host_parameters = merge(&known.host_parameters, &found.parameters, Clone::clone, take);
        }
        tables
    }
}
