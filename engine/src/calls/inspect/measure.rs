//! The `measure` query.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use semloop_contracts::{BoundsState, ErrorKind, Measures, Result, Surface, Unit};
use semloop_geometry::{inspect::moments::Moments, select};
use serde::Deserialize;
use serde_json::{Value, json};

use super::members_of;
use crate::{
    calls::{Call, View, queries::Question},
    request::Target,
    rules::{check_density, density_at},
    specimens::Member,
};

/// Volume, area, mass, centre of mass and inertia. All are in the world, for a solid, a group or an instance.
/// For what a vessel holds, make a solid that fills it and subtract the vessel, in a `dry_run`.
#[derive(Deserialize, JsonSchema)]
pub struct Measure {
    target: Target,
    /// In kg/m³. Default: from the `material` of each solid, or else of what holds it. Without either, `mass` is null.
    density: Option<f64>,
}

impl Question for Measure {
    fn example() -> Value {
        json!({"target": "plate", "density": 2700})
    }
}

/// What is the same wherever a shape stands.
struct Own {
    moments: Option<Moments>,
    faces: Vec<Surface>,
}

impl Own {
    fn of(member: &Member) -> Self {
        let faces = select::summaries(&select::without_seams(&member.shape.surface).0, &glam::DAffine3::IDENTITY);
        let moments = || member.with_outward(|faces| Moments::of(faces, member.shape.noise));
        Self { moments: member.is_closed().then(moments).flatten(), faces: faces.iter().map(|it| it.surface).collect() }
    }
}

impl Call for Measure {
    const NAME: &'static str = "measure";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, unit, given) = (view.refresh()?, view.unit, self.density.map(check_density).transpose()?);
        let members = members_of(&self.target, &state.model, view)?;
        let (mut known, mut faces, mut figures) = (HashMap::new(), BTreeMap::<_, usize>::new(), Vec::new());
        let (mut moments, mut densities) = (Vec::new(), Vec::new());
        for member in &members {
            let Some(measures) = member.at.measures(&mut |_| Ok(member.shape.clone()))? else { continue };
            let own = known.entry(member.at.key()).or_insert_with(|| Own::of(member));
            for face in &own.faces {
                *faces.entry(select::placed_surface(*face, &member.at.placement).type_name()).or_default() += 1;
            }
            moments.push(own.moments.map(|moments| moments.placed(&member.at.placement)));
            densities.push(density_at(&member.at, given, &state.model).map(|density| density * 1e-9));
            figures.push(measures);
        }
        let densities = densities.into_iter().collect::<std::result::Result<Vec<f64>, String>>();
        let weigh = |figure: fn(&Measures) -> Option<f64>| {
            figures.iter().zip(densities.as_ref().ok()?).map(|(it, density)| Some(figure(it)? * density)).sum()
        };
        let [mass, mass_error]: [Option<f64>; 2] = [weigh(|it| it.volume), weigh(|it| Some(it.accuracy.volume))];
        let whole = (figures.iter().cloned().reduce(Measures::together))
            .ok_or_else(|| ErrorKind::UnsupportedObjectType.because(format!("{} has no figures", self.target)))?;
        let weighted = moments
            .iter()
            .enumerate()
            .map(|(at, moments)| Some((*moments)?.weighted(densities.as_ref().map_or(1.0, |densities| densities[at]))));
        let moments = weighted.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().reduce(Moments::together));
        let (power, inertia_unit) =
            if mass.is_some() { (2, format!("kg·{unit}²")) } else { (5, format!("{unit}⁵")) };
        let size = whole.bounds.size().length();
        Ok(json!({
            "volume": whole.volume.map(|volume| unit.report(volume, 3)),
            "area": unit.report(whole.area, 2),
            "bounds": BoundsState::new(whole.bounds, unit),
            "solids": whole.solids,
            "faces": faces,
            "mass": mass.map(|mass| Unit::Mm.report(mass, 3)),
            "center_of_mass": moments.map(|it| unit.report_point(it.center)),
            "inertia": moments.map(|it| tensor(&it, unit, power)),
            "inertia_unit": moments.map(|_| inertia_unit),
            "accuracy": {
                "length": unit.report_bound(whole.accuracy.length, 1),
                "area": unit.report_bound(whole.accuracy.area, 2),
                "volume": unit.report_bound(whole.accuracy.volume, 3),
                "mass": mass_error.map(|error| unit.report_bound(error, 0)),
                "center_of_mass": moments.map(|it| unit.report_bound(it.doubt / it.weight * size, 1)),
                "inertia": moments.map(|it| unit.report_bound(it.doubt * size * size, power)),
            },
            "note": densities.err().map(|why| format!("There is no mass: {why}.")),
        }))
    }
}

/// Terms that only rounding gives are zero.
fn tensor(moments: &Moments, unit: Unit, power: i32) -> [[f64; 3]; 3] {
    let rows = moments.inertia().to_cols_array_2d();
    let noise = 1e-12 * (rows[0][0] + rows[1][1] + rows[2][2]);
    rows.map(|row| row.map(|term| if term.abs() <= noise { 0.0 } else { unit.report(term, power) }))
}
