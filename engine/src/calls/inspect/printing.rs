//! The `wall_thickness` and `printability` queries.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use semloop_contracts::{Result, Unit};
use semloop_geometry::inspect::{
    printing::{Fault, Finding, Printer},
    walls::{self, Across},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{corners, degrees, members_of, owned_by};
use crate::{
    calls::{Call, Paging, View, queries::Question},
    request::{Degrees, Direction, Length, Point, Scale, Target},
    specimens::specimens,
};

/// The thinnest wall, and where it is. A wall is the material between two faces that are within 30° of opposite.
#[derive(Deserialize, JsonSchema)]
pub struct WallThickness {
    target: Target,
    /// Also lists each place that is thinner than this.
    below: Option<Length>,
    #[serde(flatten)]
    paging: Paging,
}

impl Question for WallThickness {
    fn example() -> Value {
        json!({"target": "plate", "below": 2})
    }
}

impl Call for WallThickness {
    const NAME: &'static str = "wall_thickness";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, unit) = (view.refresh()?, view.unit);
        let below = self.below.map(|below| Scale { unit }.size("below", below)).transpose()?;
        let members = members_of(&self.target, &state.model, view)?;
        let (mut least, mut thin, mut error) = (Vec::new(), Vec::new(), 0.0_f64);
        for (member, specimen) in specimens(&members)? {
            member.require_closed(&state.model, "walls")?;
            error = error.max(2.0 * specimen.error());
            least.extend(walls::thinnest(&specimen).map(|span| (member, span)));
            let places = below.into_iter().flat_map(|below| walls::narrower_than(&specimen, Across::Material, below));
            thin.extend(places.map(|(bounds, span)| (member, bounds, span)));
        }
        let least =
            least.into_iter().min_by(|one, two| (one.1.width + one.1.error).total_cmp(&(two.1.width + two.1.error)));
        let mut result = json!({
            "thickness": least.map(|(_, span)| unit.report(span.width, 1)),
            "at": least.map(|(_, span)| unit.report_point(span.middle())),
            "between": least.map(|(_, span)| span.ends.map(|end| unit.report_point(end))),
            "accuracy": unit.report_bound(error, 1),
        });
        if below.is_some() {
            let (places, next) = self.paging.by_offset(&thin, |(member, bounds, span)| {
                let (thickness, at) = (unit.report(span.width, 1), unit.report_point(span.middle()));
                owned_by(&member.at, json!({"thickness": thickness, "at": at, "bounds": corners(*bounds, unit)}))
            })?;
            (result["places"], result["total"], result["next_cursor"]) = (json!(places), json!(thin.len()), next);
        }
        Ok(least.into_iter().fold(result, |result, (member, _)| owned_by(&member.at, result)))
    }
}

/// What would spoil a 3D print, and where. It finds overhangs, thin walls, small features, and a part that is too large
/// or would tip. Each solid is judged alone, standing on its lowest point.
#[derive(Deserialize, JsonSchema)]
pub struct Printability {
    target: Target,
    /// Default [0, 0, 1].
    up: Option<Direction>,
    /// The most that a face may lean from upright. Default 45.
    overhang_degrees: Option<Degrees>,
    /// Default 0.8 mm: two lines of a 0.4 mm nozzle.
    min_wall: Option<Length>,
    /// The narrowest pin, slit or hole. Default 0.5 mm.
    min_feature: Option<Length>,
    /// The printer's width, depth and height. The part may be turned about `up` to fit. Default: not checked.
    bed: Option<Point>,
    /// The tilt that the part must stand without falling. Default 5.
    tilt_degrees: Option<Degrees>,
    #[serde(flatten)]
    paging: Paging,
}

impl Question for Printability {
    fn example() -> Value {
        json!({"target": "plate", "bed": [220, 220, 250]})
    }
}

impl Printability {
    fn printer(&self, scale: Scale) -> Result<Printer> {
        let size = |key, given: Option<Length>, usual| given.map_or(Ok(usual), |it| scale.size_or_zero(key, it));
        let angle = |key, given: Option<Degrees>, usual: f64| {
            scale.degrees(key, given.unwrap_or(usual.into()), 0.0..=90.0).map(f64::to_radians)
        };
        let bed = |[x, y, z]: Point| Ok([scale.size("bed", x)?, scale.size("bed", y)?, scale.size("bed", z)?].into());
        Ok(Printer {
            up: scale.direction("up", self.up.unwrap_or(Direction::Z))?,
            overhang: angle("overhang_degrees", self.overhang_degrees, 45.0)?,
            min_wall: size("min_wall", self.min_wall, 0.8)?,
            min_feature: size("min_feature", self.min_feature, 0.5)?,
            bed: self.bed.map(|it| -> Result<_> { bed(it) }).transpose()?,
            min_tilt: angle("tilt_degrees", self.tilt_degrees, 5.0)?,
        })
    }
}

impl Call for Printability {
    const NAME: &'static str = "printability";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, unit) = (view.refresh()?, view.unit);
        let (printer, members) = (self.printer(Scale { unit })?, members_of(&self.target, &state.model, view)?);
        let (mut all, mut counts, mut error) = (Vec::new(), BTreeMap::<_, usize>::new(), 0.0_f64);
        for (member, specimen) in specimens(&members)? {
            error = error.max(2.0 * specimen.error());
            all.extend(printer.findings(&specimen).into_iter().map(|finding| (member, finding)));
        }
        all.iter().for_each(|(_, finding)| *counts.entry(kind(finding.fault)).or_default() += 1);
        let (findings, next) = self.paging.by_offset(&all, |(member, it)| owned_by(&member.at, show(it, unit)))?;
        Ok(json!({
            "printable": all.is_empty(),
            "counts": counts,
            "findings": findings,
            "total": all.len(),
            "next_cursor": next,
            "accuracy": unit.report_bound(error, 1),
        }))
    }
}

fn kind(fault: Fault) -> &'static str {
    match fault {
        Fault::NotClosed => "not_closed",
        Fault::TooLarge { .. } => "too_large",
        Fault::Tipping { .. } => "tipping",
        Fault::ThinWall { .. } => "thin_wall",
        Fault::Pin { .. } | Fault::Gap { .. } => "small_feature",
        Fault::Overhang { .. } => "overhang",
    }
}

fn show(finding: &Finding, unit: Unit) -> Value {
    let mut item = match finding.fault {
        Fault::NotClosed => json!({}),
        Fault::TooLarge { size } => json!({"size": unit.report_point(size)}),
        Fault::Tipping { margin, tilt } => json!({"margin": unit.report(margin, 1), "degrees": degrees(tilt)}),
        Fault::ThinWall { thickness } => json!({"thickness": unit.report(thickness, 1)}),
        Fault::Pin { width } => json!({"form": "pin", "width": unit.report(width, 1)}),
        Fault::Gap { width } => json!({"form": "gap", "width": unit.report(width, 1)}),
        Fault::Overhang { area, angle } => json!({"area": unit.report(area, 2), "degrees": degrees(angle)}),
    };
    item["kind"] = json!(kind(finding.fault));
    (item["at"], item["bounds"]) = (json!(unit.report_point(finding.at)), corners(finding.bounds, unit));
    item
}
