//! The mass rule.

use std::collections::BTreeMap;

use semloop_contracts::{ErrorKind, Result};
use semloop_geometry::mesh;

use super::case::{Breach, Stir, all_under, covers};
use crate::{
    model::{Model, Occurrence},
    request::Target,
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

/// The volume of each material that a target shows, or the whole model does.
pub(super) struct Scales {
    pub target: Option<Target>,
    model: Model,
    grains: BTreeMap<Stuff, i128>,
}

impl Scales {
    pub fn of(target: Option<Target>, model: &Model) -> Result<Self> {
        let places = all_under(model, target.as_slice())?;
        let mut scales = Self { target, model: model.clone(), grains: BTreeMap::new() };
        places.values().for_each(|at| scales.add(at, 1));
        Ok(scales)
    }

    /// Weighs a model by how it differs from the last one.
    pub fn follow(&mut self, model: &Model) -> Result<&Self> {
        let Stir { old, new, .. } = Stir::of(&self.model.changes_to(model), &self.model, model)?;
        let last = std::mem::replace(&mut self.model, model.clone());
        for (places, model, sign) in [(old, &last, -1), (new, model, 1)] {
            for (route, at) in places {
                if covers(model, &route, self.target.as_slice()) {
                    self.add(&at, sign);
                }
            }
        }
        Ok(self)
    }

    fn add(&mut self, at: &Occurrence, sign: i128) {
        let growth = at.placement.matrix3.determinant().abs();
        let (volume, area) = match (&at.drawing, at.entity.measures()) {
            (Some(drawing), _) => {
                let open = drawing.volume.is_none().then(|| mesh::figures(drawing.shape.mesh(), &at.placement));
                (drawing.volume.map(|volume| volume * growth), open.flatten().map_or(0.0, |figures| figures.area))
            }
            (_, Some(own)) => {
                let outer = growth / at.entity.placement.matrix3.determinant().abs();
                (own.volume.map(|volume| volume * outer), own.area * outer.powf(2.0 / 3.0))
            }
            _ => return,
        };
        let (stuff, volume) = volume.map_or((Stuff::OpenMesh, area), |it| (Stuff::Solid(at.material.clone()), it));
        let sum = self.grains.remove(&stuff).unwrap_or(0) + sign * (volume / GRAIN_MM3).ceil() as i128;
        self.grains.extend((sum != 0).then_some((stuff, sum)));
    }

    pub fn breach(&self, max: f64, density: Option<f64>) -> Option<Breach> {
        let (mut mass, mut unknown) = (0.0, None);
        for (stuff, grains) in &self.grains {
            let known = match stuff {
                Stuff::OpenMesh => Err("an open mesh has no mass to check".to_owned()),
                Stuff::Solid(material) => density_of(material.as_deref(), density, &self.model),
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

/// The density in kg/m³ of what stands at a place, unless one is `given`; or why it is not known.
pub(crate) fn density_at(at: &Occurrence, given: Option<f64>, model: &Model) -> std::result::Result<f64, String> {
    density_of(at.material.as_deref(), given, model)
}

fn density_of(material: Option<&str>, given: Option<f64>, model: &Model) -> std::result::Result<f64, String> {
    let own = || model.tables().materials.get(material?)?.density;
    given.or_else(own).or_else(|| typical(material?)).ok_or_else(|| {
        let what = material.map_or("a solid without a material".to_owned(), |name| format!("{name:?}"));
        let names = wording::list(DENSITIES.map(|(name, _)| name), DENSITIES.len());
        format!("the density of {what} is not known; give a `density`, here or to the material, or use one of: {names}")
    })
}

pub(crate) fn check_density(density: f64) -> Result<f64> {
    let wrong = || ErrorKind::InvalidArgument.because("`density` must be above 0 and at most 1000000 kg/m³");
    (density > 0.0 && density <= 1e6).then_some(density).ok_or_else(wrong)
}

fn typical(material: &str) -> Option<f64> {
    DENSITIES.iter().find(|(name, _)| name.eq_ignore_ascii_case(material.trim())).map(|(_, density)| *density)
}
