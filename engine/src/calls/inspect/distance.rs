//! The queries about two entities: how far apart they are, and what they share.

use schemars::JsonSchema;
use semloop_contracts::{Bounds, ErrorKind, Measures, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{corners, no_surface, placed};
use crate::{
    calls::{Call, View, queries::Question},
    model::{Model, Shapes},
    request::Target,
    surfaces::{self, Part, Sides, Surfaces},
};

#[derive(Deserialize, JsonSchema)]
struct Pair {
    /// A solid, a mesh, a face, a group or an instance, at any depth.
    first: Target,
    second: Target,
}

/// The least distance between the surfaces of two entities, in the world, and the points where it is.
#[derive(Deserialize, JsonSchema)]
pub struct MeasureDistance {
    #[serde(flatten)]
    pair: Pair,
}

/// Whether two entities overlap in the world, where, and by what volume. Touching is not overlap.
#[derive(Deserialize, JsonSchema)]
pub struct QueryOverlap {
    #[serde(flatten)]
    pair: Pair,
}

impl Question for MeasureDistance {
    fn example() -> Value {
        json!({"first": "plate", "second": "lid"})
    }
}

impl Question for QueryOverlap {
    fn example() -> Value {
        MeasureDistance::example()
    }
}

impl Call for MeasureDistance {
    const NAME: &'static str = "measure_distance";

    fn run(self, view: &mut View) -> Result<Value> {
        self.pair.compare(view, false)
    }
}

impl Call for QueryOverlap {
    const NAME: &'static str = "query_overlap";

    fn run(self, view: &mut View) -> Result<Value> {
        self.pair.compare(view, true)
    }
}

/// All that an entity shows, everywhere that it appears.
struct Operand {
    parts: Vec<Part>,
    bounds: Bounds,
}

impl Operand {
    fn of(target: &Target, model: &Model, surfaces: &mut Surfaces, shapes: Shapes) -> Result<Self> {
        let entity = placed(model, target)?;
        let (mut parts, mut measures) = (Vec::new(), Vec::new());
        for occurrence in model.occurrences([entity])? {
            parts.extend(surfaces.part(&occurrence, shapes)?);
            measures.extend(occurrence.measures(shapes)?);
        }
        match measures.into_iter().reduce(Measures::together) {
            Some(Measures { bounds, .. }) if !parts.is_empty() => Ok(Self { parts, bounds }),
            _ => Err(no_surface(entity)),
        }
    }

    fn triangle_count(&self) -> usize {
        self.parts.iter().map(Part::triangle_count).sum()
    }
}

impl Pair {
    fn compare(&self, view: &mut View, with_volume: bool) -> Result<Value> {
        let (state, unit) = (view.refresh()?, view.unit);
        let (model, document) = (&state.model, view.engine.document());
        let shapes: Shapes = &mut |member| document.shape_of(member);
        let (first, second) = (model.find(&self.first)?, model.find(&self.second)?);
        let holders = |id| model.containers([id]);
        if holders(first.id).contains(&second.id) || holders(second.id).contains(&first.id) {
            return Err(ErrorKind::InvalidArgument
                .because(format!("{first} and {second} are the same, or one holds the other"))
                .with_hint("Give two separate entities, such as two members of the group."));
        }
        let mut surfaces = Surfaces::default();
        let one = Operand::of(&self.first, model, &mut surfaces, shapes)?;
        let two = Operand::of(&self.second, model, &mut surfaces, shapes)?;
        let sides = Sides::new(&one.parts, &two.parts);
        let (closest, error) = sides.closest().ok_or_else(|| {
            ErrorKind::UnsupportedObjectType.because(format!("{first} or {second} has no surface to measure"))
        })?;
        let overlaps: Vec<_> = sides.overlaps().collect();
        let deepest = overlaps.iter().map(|(_, overlap)| overlap).max_by(|a, b| a.depth.total_cmp(&b.depth));
        let (relationship, clearance) = match deepest {
            Some(_) => ("penetrating", 0.0),
            None if closest.distance <= error => ("touching", 0.0),
            None => ("disjoint", closest.distance),
        };
        let shared = one.bounds.intersection(two.bounds).filter(|shared| shared.size().min_element() > 1e-9);

        let mut result = json!({
            "first": first.id,
            "second": second.id,
            "relationship": relationship,
            "clearance": unit.report(clearance, 1),
            "closest_points": closest.points.map(|point| unit.report_point(point)),
            "accuracy": unit.report(error, 1),
            "center_distance": unit.report(one.bounds.center().distance(two.bounds.center()), 1),
            "bounds_gap": unit.report(surfaces::gap(one.bounds, two.bounds), 1),
            "bounds_overlap": shared.is_some(),
            "first_triangle_count": one.triangle_count(),
            "second_triangle_count": two.triangle_count(),
        });
        if with_volume {
            let volume: Option<f64> = overlaps.iter().map(|([one, two], _)| one.shared_volume(two)).sum();
            result["volume"] = json!(volume.map(|volume| unit.report(volume + 0.0, 3)));
            result["at"] = json!(deepest.map(|overlap| unit.report_point(overlap.at)));
            result["depth"] = json!(deepest.map(|overlap| unit.report(overlap.depth, 1)));
            result["overlap_box"] = json!(shared.map(|it| corners(it, unit)));
        }
        Ok(result)
    }
}
