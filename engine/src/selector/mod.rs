//! Selectors as requests give them. They pick by rule when they run, so they never go stale.

mod edges;
mod faces;

use std::sync::{Arc, OnceLock};

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{Error, ErrorKind, FacedMesh, Result, Shape};
use semloop_geometry::select::{self, Chain, FaceSummary};
use serde::{Deserialize, Serialize};

pub use self::{edges::EdgeSelector, faces::FaceSelector};
use crate::{
    model::Entity,
    request::{Length, Scale},
    wording,
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Axis {
    X,
    Y,
    Z,
}

impl From<Axis> for select::Axis {
    fn from(axis: Axis) -> Self {
        [Self::X, Self::Y, Self::Z][axis as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Coordinates {
    x: Option<Length>,
    y: Option<Length>,
    z: Option<Length>,
}

impl Coordinates {
    fn resolve(at: Option<Self>, scale: Scale) -> Result<[Option<f64>; 3]> {
        let Self { x, y, z } = at.unwrap_or_default();
        let [x, y, z] = [x, y, z].map(|at| at.map(|at| scale.length("at", at)).transpose());
        Ok([x?, y?, z?])
    }
}

/// An entity's faces and edges as selectors see them, which is the same on every provider: without seams.
pub(crate) struct Topology {
    pub entity: Arc<Entity>,
    pub surface: FacedMesh,
    /// For each of the host's faces, the one that stands for it.
    leaders: Vec<u32>,
    edges: OnceLock<Vec<Chain>>,
}

impl Topology {
    pub fn new(entity: Arc<Entity>, shape: &Shape) -> Self {
        let (surface, leaders) = select::without_seams(&shape.surface);
        Self { entity, surface, leaders, edges: OnceLock::new() }
    }

    /// In the shape's own frame.
    pub fn edges(&self) -> &[Chain] {
        self.edges.get_or_init(|| select::edges(&self.surface))
    }

    /// In the parent's frame.
    pub fn faces(&self) -> Vec<FaceSummary> {
        select::summaries(&self.surface, &self.entity.placement)
    }

    /// All the host's faces that these stand for.
    pub fn host_faces(&self, faces: &[usize]) -> Vec<u32> {
        (0u32..)
            .zip(&self.leaders)
            .filter(|(_, leader)| faces.contains(&(**leader as usize)))
            .map(|(face, _)| face)
            .collect()
    }

    /// An edge in words, such as `the line from [0, 0, 10] to [10, 0, 10]`.
    pub fn describe_edge(&self, edge: &Chain, scale: Scale) -> String {
        let edge = edge.placed(&self.entity.placement);
        let [from, to] = [0, edge.picked.points.len() - 1].map(|at| scale.show_point(edge.picked.points[at]));
        match edge.curve {
            select::Curve::Circle { center, radius, .. } if edge.is_closed() => {
                format!("the circle of radius {} round {}", scale.show(radius), scale.show_point(center))
            }
            select::Curve::Circle { radius, .. } => {
                format!("the arc of radius {} from {from} to {to}", scale.show(radius))
            }
            select::Curve::Line => format!("the line from {from} to {to}"),
            select::Curve::Other if edge.is_closed() => format!("the closed curve through {from}"),
            select::Curve::Other => format!("the curve from {from} to {to}"),
        }
    }
}

/// A face in words, such as `the plane facing [0, 0, 1] round [5, 5, 10]`.
pub(crate) fn describe_face(face: &FaceSummary, scale: Scale) -> String {
    let detail = match (face.surface, select::radius(face.surface)) {
        (semloop_contracts::Surface::Plane { normal, .. }, _) => format!(" facing {}", Scale::MM.show_point(normal)),
        (_, Some(radius)) => format!(" of radius {}", scale.show(radius)),
        _ => String::new(),
    };
    format!("the {}{detail} round {}", face.surface.type_name(), scale.show_point(face.center))
}

/// What a selector found, and what it was asked for.
struct Outcome {
    noun: &'static str,
    found: Vec<usize>,
    count: Option<usize>,
    near: Option<DVec3>,
}

impl Outcome {
    /// The matches, unless there are none or the wrong number. `candidates` gives the next best, nearest first.
    fn settle(self, entity: &Entity, candidates: impl FnOnce(&[usize]) -> Vec<String>) -> Result<Vec<usize>> {
        let (Self { noun, found, .. }, wanted) = (&self, self.count.or(self.near.map(|_| 1)));
        let error: Error = match wanted {
            _ if found.is_empty() => {
                ErrorKind::ObjectNotFound.because(format!("no {noun} of {entity} matches the selector"))
            }
            Some(wanted) if wanted != found.len() => {
                let tie = if self.near.is_some() { ", since they are equally near" } else { "" };
                ErrorKind::AmbiguousReference
                    .because(format!("{} {noun}s of {entity} match the selector, not {wanted}{tie}", found.len()))
            }
            _ => return Ok(self.found),
        };
        let lead = if found.is_empty() { "The nearest are" } else { "They are" };
        let listed = wording::list(candidates(found), 8);
        Err(error.with_hint(format!(
            "{lead}: {}. The query `select` lists what a selector picks.",
            if listed.is_empty() { "none" } else { &listed }
        )))
    }
}

/// The indices in order of how many of the keys they miss, and then of a distance.
fn by_likeness(
    all: impl Iterator<Item = usize>,
    matches_of_each_key: &[Vec<usize>],
    distance: impl Fn(usize) -> f64,
) -> Vec<usize> {
    let misses = |at: &usize| matches_of_each_key.iter().filter(|matches| matches.binary_search(at).is_err()).count();
    let mut ranked: Vec<_> = all.map(|at| (misses(&at), distance(at), at)).collect();
    ranked.sort_by(|one, two| one.0.cmp(&two.0).then(one.1.total_cmp(&two.1)));
    ranked.into_iter().take(9).map(|(.., at)| at).collect()
}
