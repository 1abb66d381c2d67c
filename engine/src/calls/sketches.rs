//! The `sketch` query.

use glam::DVec2;
use schemars::JsonSchema;
use semloop_contracts::{Result, Unit};
use semloop_geometry::sketch::{Constraint, Figure, Form, Region, Relation, Sketch};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Paging, View, queries::Question};
use crate::{model::sketch, request::Target};

/// A sketch as solved. Its regions, curves and constraints are paged as one list, in that order.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SketchInfo {
    target: Target,
    #[serde(flatten)]
    paging: Paging,
}

impl Question for SketchInfo {
    fn example() -> Value {
        json!({"target": "gusset"})
    }
}

impl Call for SketchInfo {
    const NAME: &'static str = "sketch";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, unit) = (view.refresh()?, view.unit);
        let entity = state.model.find(&self.target)?;
        let sketch = sketch::read(entity)?;
        let (regions, freedom) = (sketch.regions()?, sketch.freedom()?);
        let curves = sketch.figures().iter().zip(&freedom.moving).map(|(figure, moves)| {
            let mut row = show_figure(&sketch, figure, unit);
            row["free"] = json!(moves);
            ("curves", row)
        });
        let constraints = sketch.constraints().iter().map(|constraint| {
            let mut row = show_constraint(&sketch, constraint, unit);
            row["redundant"] = json!(freedom.redundant.contains(&constraint.name));
            ("constraints", row)
        });
        let rows = regions.iter().map(|region| ("regions", show_region(region, unit))).chain(curves).chain(constraints);
        let (page, next) = self.paging.by_offset(rows, |row| row)?;
        let listed = |list: &str| Vec::from_iter(page.iter().filter(|row| row.0 == list).map(|row| &row.1));
        let [x_axis, y_axis, normal] = [0, 1, 2].map(|axis| Unit::Mm.report_point(entity.placement.matrix3.col(axis)));
        Ok(json!({
            "persistent_id": entity.id,
            "plane": {"origin": unit.report_point(entity.placement.translation), "x_axis": x_axis, "y_axis": y_axis, "normal": normal},
            "freedom": freedom.degrees,
            "totals": {"regions": regions.len(), "curves": sketch.figures().len(), "constraints": sketch.constraints().len()},
            "regions": listed("regions"),
            "curves": listed("curves"),
            "constraints": listed("constraints"),
            "next_cursor": next,
        }))
    }
}

/// The most names in one row.
const MOST: usize = 24;

fn show_point(point: DVec2, unit: Unit) -> Value {
    json!(point.to_array().map(|length| unit.report(length, 1)))
}

fn show_region(region: &Region, unit: Unit) -> Value {
    json!({
        "point": show_point(region.inner_point(), unit),
        "area": unit.report(region.area(), 2),
        "holes": region.holes(),
        "curves": Vec::from_iter(region.curves.iter().take(MOST)),
        "curve_count": region.curves.len(),
    })
}

fn show_figure(sketch: &Sketch, figure: &Figure, unit: Unit) -> Value {
    let show = |point: usize| show_point(sketch.at(point), unit);
    let mut row = json!({"name": figure.name, "type": figure.form.type_name(), "construction": figure.construction});
    if let Some(ends) = figure.form.ends() {
        [row["start"], row["end"]] = ends.map(show);
    }
    if let Some((center, (radius, sweep))) = figure.form.center().zip(sketch.radius_and_sweep(figure)) {
        (row["center"], row["radius"]) = (show(center), json!(unit.report(radius, 1)));
        row["degrees"] = json!(Unit::Mm.report(sweep.to_degrees(), 1));
    }
    match &figure.form {
        Form::Point(point) => row["at"] = show(*point),
        Form::Line([start, end]) => row["length"] = json!(unit.report(sketch.at(*start).distance(sketch.at(*end)), 1)),
        Form::Spline { points, closed } => {
            (row["points"], row["closed"]) = (points.iter().copied().map(show).collect(), json!(closed));
            row["deviation"] = json!(sketch.deviation(figure).map(|deviation| unit.report_bound(deviation, 1)));
        }
        Form::Arc { .. } | Form::Circle { .. } => {}
    }
    row
}

fn show_constraint(sketch: &Sketch, constraint: &Constraint, unit: Unit) -> Value {
    let of = Vec::from_iter(constraint.of.iter().take(MOST).map(|item| sketch.reference(item)));
    let mut row = json!({"name": constraint.name, "type": constraint.relation, "of": of});
    if constraint.of.len() > MOST {
        row["of_count"] = json!(constraint.of.len());
    }
    match (constraint.relation, constraint.value, constraint.at) {
        (Relation::Angle, Some(angle), _) => row["degrees"] = json!(Unit::Mm.report(angle.to_degrees(), 1)),
        (_, Some(value), _) => row["value"] = json!(unit.report(value, 1)),
        (_, _, Some(at)) => row["at"] = show_point(at, unit),
        _ => {}
    }
    if let Some(side) = constraint.side {
        row["side"] = json!(side);
    }
    row
}
