//! The state that belongs to no entity.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;
use semloop_contracts::{ErrorKind, Fingerprint, HostParameter, Result, Unit};
use serde::{Deserialize, Serialize};

use super::Parameters;
use crate::{rules::Rule, wording};

/// An empty table is left out, so adding a kind changes no fingerprint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tables {
    /// What the unit `model` means.
    pub unit: Unit,
    #[serde(default, skip_serializing_if = "Parameters::is_empty")]
    pub parameters: Parameters,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rules: BTreeMap<String, Rule>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub tags: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub materials: BTreeMap<String, Material>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub scenes: BTreeMap<String, Camera>,
    /// A host's own user parameters, which the host itself computes with.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub host_parameters: BTreeMap<String, HostParameter>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Material {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub color: Option<[u8; 3]>,
    /// In kg/m³.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub density: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub texture: Option<Texture>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    /// The name, without folders, of the file that it came from.
    pub file: String,
    /// The size of one tile, in millimetres.
    pub width: f64,
    pub height: f64,
    pub pixels: [u32; 2],
    pub mean_color: [u8; 3],
    /// Where the document keeps the file's bytes.
    pub image: Fingerprint,
}

/// A perspective view, in millimetres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    pub eye: DVec3,
    pub target: DVec3,
    /// Of length 1, and square to the line of sight.
    pub up: DVec3,
    /// The vertical field of view, in degrees.
    pub fov: f64,
}

impl Default for Camera {
    /// Looks at the origin from 6 m in front, to the right and above.
    fn default() -> Self {
        let eye = DVec3::new(4000.0, -4000.0, 2000.0);
        Self { eye, target: DVec3::ZERO, up: DVec3::Z.reject_from(eye).normalize(), fov: 35.0 }
    }
}

impl Texture {
    pub(crate) fn key_of(image: &[u8]) -> Fingerprint {
        Fingerprint::of_bytes("image", image)
    }
}

impl Tables {
    /// A material's colour in pictures and files.
    pub fn color_of(&self, material: &str) -> Option<[u8; 3]> {
        let material = self.materials.get(material)?;
        material.texture.as_ref().map(|texture| texture.mean_color).or(material.color)
    }

    pub fn scene(&self, name: &str) -> Result<Camera> {
        self.scenes.get(name).copied().ok_or_else(|| {
            ErrorKind::ObjectNotFound
                .because(format!("there is no scene {:?}", wording::excerpt(name, 130)))
                .with_hint("The `scenes` query lists them.")
        })
    }

    /// The stored images that the materials need.
    pub(crate) fn images(&self) -> BTreeSet<Fingerprint> {
        self.materials.values().filter_map(|material| Some(material.texture.as_ref()?.image)).collect()
    }

    /// How each table differs in `later`, a phrase for each row.
    pub fn changes_by_table(&self, later: &Self) -> [(&'static str, Vec<String>); 5] {
        let tags = |tables: &Self| tables.tags.iter().map(|tag| (tag.clone(), ())).collect();
        [
            ("parameters", changed_rows("parameter", &self.parameters.0, &later.parameters.0)),
            ("rules", changed_rows("rule", &self.rules, &later.rules)),
            ("tags", changed_rows("tag", &tags(self), &tags(later))),
            ("materials", changed_rows("material", &self.materials, &later.materials)),
            ("scenes", changed_rows("scene", &self.scenes, &later.scenes)),
        ]
    }

    /// As [`Self::changes_by_table`], in one list.
    pub fn changes_to(&self, later: &Self) -> Vec<String> {
        let hosts = changed_rows("parameter", &self.host_parameters, &later.host_parameters);
        self.changes_by_table(later).into_iter().flat_map(|(_, phrases)| phrases).chain(hosts).collect()
    }
}

fn changed_rows<T: PartialEq>(noun: &str, earlier: &BTreeMap<String, T>, later: &BTreeMap<String, T>) -> Vec<String> {
    let removed = earlier.keys().filter(|name| !later.contains_key(*name)).map(|name| (name, "removed"));
    let set = later.iter().filter_map(|(name, row)| match earlier.get(name) {
        None => Some((name, "added")),
        Some(old) => (old != row).then_some((name, "changed")),
    });
    set.chain(removed).map(|(name, verb)| format!("the {noun} {name:?} was {verb}")).collect()
}
