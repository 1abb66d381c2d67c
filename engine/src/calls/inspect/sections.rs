//! The `cross_sections` query.

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Result};
use semloop_geometry::{clip, inspect::slice::slice};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Axis, members_of};
use crate::{
    calls::{Call, Paging, View, queries::Question},
    request::{Length, Scale, Target},
    specimens::specimens,
};

/// The area of cuts along an axis. A cut in the plane of a face is the larger of those just before and just after.
#[derive(Deserialize, JsonSchema)]
pub struct CrossSections {
    target: Target,
    /// "x", "y", "z" or a direction.
    axis: Axis,
    /// Distances from the world's origin along the axis.
    #[schemars(length(min = 1))]
    positions: Option<Vec<Length>>,
    /// In place of `positions`: cuts through the middles of this many equal layers.
    #[schemars(range(min = 1, max = 10_000))]
    count: Option<usize>,
    #[serde(flatten)]
    paging: Paging,
}

impl Question for CrossSections {
    fn example() -> Value {
        json!({"target": "plate", "axis": "z", "count": 5})
    }
}

impl Call for CrossSections {
    const NAME: &'static str = "cross_sections";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, unit, axis) = (view.refresh()?, view.unit, self.axis.resolve()?);
        let members = members_of(&self.target, &state.model, view)?;
        let all: Vec<_> = specimens(&members)?.map(|(_, specimen)| specimen).collect();
        let positions: Vec<f64> = match (self.positions, self.count) {
            (Some(given), None) => {
                given.into_iter().map(|at| Scale { unit }.length("positions", at)).collect::<Result<_>>()?
            }
            (None, Some(count)) => {
                let heights = all.iter().map(|specimen| clip::heights(specimen.mesh(), DVec3::ZERO, axis));
                let [low, high] = heights.reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]).unwrap_or_default();
                (0..count).map(|layer| low + (high - low) * (layer as f64 + 0.5) / count as f64).collect()
            }
            _ => return Err(ErrorKind::InvalidArgument.because("give either `positions` or `count`")),
        };
        let (sections, next) = self.paging.by_offset(&positions, |position| {
            let cut = slice(&all, axis, *position);
            json!({
                "position": unit.report(*position, 1),
                "area": (!cut.is_open).then(|| unit.report(cut.area, 2)),
                "perimeter": unit.report(cut.perimeter, 1),
                "outlines": cut.outlines,
                "holes": cut.holes,
                "accuracy": {"area": unit.report_bound(cut.error, 2)},
            })
        })?;
        Ok(json!({"sections": sections, "total": positions.len(), "next_cursor": next}))
    }
}
