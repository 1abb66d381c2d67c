//! The `find_holes` and `find_bosses` queries.

use schemars::JsonSchema;
use semloop_contracts::{Result, Unit};
use semloop_geometry::inspect::{
    holes::{self, Hole, Step},
    patterns::{Layout, Pattern, patterns},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{degrees, direction, members_of, owned_by};
use crate::{
    calls::{Call, Paging, View, paging::page_of_lists, queries::Question},
    receipts,
    request::Target,
    specimens::{self, specimens},
};

const MOST_SIZES: usize = 20;
const MOST_STEPS: usize = 20;

/// Round holes, and their bolt circles and grids. It works on bare meshes too. A hole's `location` is the centre of its
/// mouth, `axis` the way in, and `depth` includes any counterbore or countersink.
#[derive(Deserialize, JsonSchema)]
pub struct FindHoles {
    target: Target,
    #[serde(flatten)]
    paging: Paging,
}

impl Question for FindHoles {
    fn example() -> Value {
        json!({"target": "plate"})
    }
}

impl Call for FindHoles {
    const NAME: &'static str = "find_holes";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, unit) = (view.refresh()?, view.unit);
        let members = members_of(&self.target, &state.model, view)?;
        let found = specimens::holes(&members)?;
        let all_sizes = specimens::sizes(&found);
        let size = |(diameter, count): &(f64, usize)| json!({"diameter": unit.report(*diameter, 1), "count": count});
        let sizes: Vec<Value> = all_sizes.iter().take(MOST_SIZES).map(size).collect();
        let (owners, holes): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        let (patterns, mut pattern_of) = (patterns(&holes), vec![None; holes.len()]);
        for (number, pattern) in patterns.iter().enumerate().rev() {
            pattern.holes.iter().for_each(|hole| pattern_of[*hole] = Some(number));
        }
        let lists = [("patterns", patterns.len()), ("holes", holes.len())];
        let mut result = page_of_lists(lists, &self.paging, receipts::cost(&sizes), |list, at| match list {
            0 => show_pattern(&patterns[at], &holes, unit),
            _ => owned_by(&owners[at].at, show_hole(&holes[at], pattern_of[at], unit)),
        })?;
        (result["total"], result["sizes"]) = (json!(holes.len()), json!(sizes));
        result["totals"]["sizes"] = json!(all_sizes.len());
        Ok(result)
    }
}

fn show_hole(hole: &Hole, pattern: Option<usize>, unit: Unit) -> Value {
    let show = |step: &Step| {
        let mut shown = json!({"diameter": unit.report(step.diameters[0], 1), "depth": unit.report(step.depths[1], 1)});
        if !step.is_cylinder() {
            shown["degrees"] = json!(degrees(step.angle()));
        }
        shown
    };
    let mut item = json!({
        "location": unit.report_point(hole.location),
        "axis": direction(hole.axis),
        "diameter": unit.report(hole.diameter, 1),
        "depth": unit.report(hole.depth, 1),
        "through": hole.through,
        "counterbore": hole.counterbore().map(show),
        "countersink": hole.countersink().map(show),
        "pattern": pattern,
        "accuracy": unit.report_bound(hole.depth_error, 1),
    });
    if let Some(tip) = hole.tip {
        item["tip_degrees"] = json!(degrees(tip.angle()));
    }
    if hole.steps.len() > 1 + hole.counterbore().iter().chain(&hole.countersink()).count() {
        let whole = |step: &Step| {
            let [depths, diameters] = [step.depths, step.diameters].map(|pair| pair.map(|it| unit.report(it, 1)));
            json!({"depths": depths, "diameters": diameters})
        };
        item["steps"] = hole.steps.iter().take(MOST_STEPS).map(whole).collect();
        item["step_count"] = json!(hole.steps.len());
    }
    item
}

fn show_pattern(pattern: &Pattern, holes: &[Hole], unit: Unit) -> Value {
    let mut item = match pattern.layout {
        Layout::Circle { center, diameter } => {
            json!({"kind": "bolt_circle", "center": unit.report_point(center), "diameter": unit.report(diameter, 1)})
        }
        Layout::Grid { origin, steps: [step, _], counts: [_, 1] } => {
            json!({"kind": "row", "origin": unit.report_point(origin), "step": unit.report_point(step)})
        }
        Layout::Grid { origin, steps, counts } => {
            let steps = steps.map(|step| unit.report_point(step));
            json!({"kind": "grid", "origin": unit.report_point(origin), "steps": steps, "counts": counts})
        }
    };
    let first = &holes[pattern.holes[0]];
    item["count"] = json!(pattern.holes.len());
    (item["hole_diameter"], item["axis"]) = (json!(unit.report(first.diameter, 1)), json!(direction(first.axis)));
    item
}

/// Round bosses and pins, with their bores. A boss's `location` is the centre of its foot, and `axis` points to its top.
#[derive(Deserialize, JsonSchema)]
pub struct FindBosses {
    target: Target,
    #[serde(flatten)]
    paging: Paging,
}

impl Question for FindBosses {
    fn example() -> Value {
        FindHoles::example()
    }
}

impl Call for FindBosses {
    const NAME: &'static str = "find_bosses";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, unit) = (view.refresh()?, view.unit);
        let (members, mut all) = (members_of(&self.target, &state.model, view)?, Vec::new());
        for (member, specimen) in specimens(&members)? {
            all.extend(holes::bosses(&specimen).into_iter().map(|boss| (member, boss)));
        }
        let (bosses, next) = self.paging.by_offset(&all, |(member, boss)| {
            let item = json!({
                "location": unit.report_point(boss.location),
                "axis": direction(boss.axis),
                "diameter": unit.report(boss.diameter, 1),
                "height": unit.report(boss.height, 1),
                "bore": boss.bore.map(|bore| unit.report(bore, 1)),
                "accuracy": unit.report_bound(boss.error, 1),
            });
            owned_by(&member.at, item)
        })?;
        Ok(json!({"bosses": bosses, "total": all.len(), "next_cursor": next}))
    }
}
