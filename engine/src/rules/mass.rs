//! The mass rule.

use std::{collections::BTreeMap, sync::Arc};

use super::inspector::Breach;
use crate::{
    model::{Entity, Model},
    transaction::RELATIVE,
    wording,
};

/// Typical densities in kg/m³, for a rule that gives none. Printed parts are taken as solid.
const DENSITIES: [(&str, f64); 14] = [
    ("abs", 1050.0),
    ("acrylic", 1190.0),
    ("aluminium", 2700.0),
    ("aluminum", 2700.0),
    ("brass", 8500.0),
    ("cast iron", 7200.0),
    ("copper", 8960.0),
    ("nylon", 1140.0),
    ("petg", 1270.0),
    ("pla", 1240.0),
    ("polycarbonate", 1200.0),
    ("stainless steel", 8000.0),
    ("steel", 7850.0),
    ("titanium", 4500.0),
];

/// Denser than any material, so that adding what cannot be weighed always counts as worse.
const UNKNOWN_DENSITY: f64 = 25_000.0;

/// Sums are whole numbers of this volume, so that they do not drift as entities come and go.
const GRAIN_MM3: f64 = 1e-9;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Stuff {
    Solid(Option<String>),
    OpenMesh,
}

/// The volume of each material in some entities.
#[derive(Default)]
pub(super) struct Scales {
    model: Model,
    grains: BTreeMap<Stuff, i128>,
}

impl Scales {
    pub fn of(entities: &[Arc<Entity>]) -> Self {
        let mut scales = Self::default();
        entities.iter().for_each(|entity| scales.add(entity, 1));
        scales
    }

    /// Weighs a whole model, by how it differs from the last one.
    pub fn follow(&mut self, model: &Model) -> &Self {
        for change in self.model.changes_to(model) {
            change.before.iter().for_each(|old| self.add(old, -1));
            change.after.iter().for_each(|new| self.add(new, 1));
        }
        self.model = model.clone();
        self
    }

    fn add(&mut self, entity: &Entity, sign: i128) {
        let Some(measures) = entity.measures() else { return };
        let (stuff, volume) = match measures.volume {
            Some(volume) => (Stuff::Solid(entity.properties.material.clone()), volume),
            None => (Stuff::OpenMesh, measures.area),
        };
        let sum = self.grains.remove(&stuff).unwrap_or(0) + sign * (volume / GRAIN_MM3).ceil() as i128;
        self.grains.extend((sum != 0).then_some((stuff, sum)));
    }

    pub fn breach(&self, max: f64, density: Option<f64>) -> Option<Breach> {
        let (mut mass, mut unknown) = (0.0, None);
        for (stuff, grains) in &self.grains {
            let known = match stuff {
                Stuff::OpenMesh => Err("an open mesh has no mass to check".to_owned()),
                Stuff::Solid(material) => density.or_else(|| typical(material.as_deref()?)).ok_or_else(|| {
                    let what =
                        material.as_ref().map_or("a solid without a material".to_owned(), |name| format!("{name:?}"));
                    let names = wording::list(DENSITIES.map(|(name, _)| name), DENSITIES.len());
                    format!("the density of {what} is not known; give the rule a `density`, or use one of: {names}")
                }),
            };
            mass += *grains as f64 * GRAIN_MM3 * 1e-9 * known.clone().unwrap_or(UNKNOWN_DENSITY);
            unknown = unknown.or(known.err());
        }
        let heavy =
            || format!("the mass is {} kg; the most allowed is {} kg", wording::number(mass), wording::number(max));
        let message = unknown.or_else(|| (mass > max * (1.0 + RELATIVE)).then(heavy))?;
        Some(Breach { excess: mass / max, message })
    }
}

fn typical(material: &str) -> Option<f64> {
    DENSITIES.iter().find(|(name, _)| name.eq_ignore_ascii_case(material.trim())).map(|(_, density)| *density)
}
