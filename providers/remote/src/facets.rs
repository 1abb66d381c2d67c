//! For a bridge that holds triangles and nothing more: the built-in kernel facets, combines and measures for it.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use glam::{DAffine3, DVec3};
use schemars::JsonSchema;
use semloop_builtin::shapes::{self, Gauge, Target};
use semloop_contracts::{
    Blob, BooleanOp, EntityId, ErrorKind, Face, FacedMesh, Faceting, Fingerprint, HostOp, Measures, Mesh, PlacedShape,
    Properties, Result, Shape, ShapeKey, Solid, Stop, Surface, limits::MAX_TRIANGLES,
};
use serde::{Deserialize, Serialize};

use crate::link::unavailable;

/// How many roundings of a rotation's size its angles and their product can cost a host.
const ROUNDINGS_OF_A_TURN: f64 = 16.0;

/// What a bridge that is sent triangles in place of solids asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WantsFacets {
    /// Whether a boolean on a shape with no `native` form arrives as its result.
    pub booleans: bool,
    /// The same, but only for one that a host's own tool would spoil: an operand has a curved face or touches itself,
    /// or a corner is off a face's plane by less than this many millimetres.
    pub delicate_booleans: Option<f64>,
    /// The share of a coordinate that the host may lose in storing it. It is added to every `accuracy`.
    pub rounding: f64,
}

/// A shape in its own frame. Only point numbers say what is joined, so solids that touch stay apart.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Facets {
    pub mesh: Mesh,
    /// If `face_of` is empty, the curved faces that the triangles may lie along, in any order.
    #[serde(default)]
    pub faces: Vec<Face>,
    /// For each triangle, an index into `faces`. Without it, the engine finds the faces and any defect.
    #[serde(default)]
    pub face_of: Vec<u32>,
    #[serde(default)]
    pub noise: f64,
    /// Why this is no solid.
    pub defect: Option<String>,
    /// Set by a bridge whose host holds more of this shape than its triangles. It comes back in a `restore`.
    pub native: Option<Blob>,
}

/// What takes the place of `create`, `combine` and `combine_with`.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum FacetOp {
    Create {
        id: EntityId,
        facets: Box<Facets>,
        #[schemars(with = "[f64; 12]")]
        placement: DAffine3,
        properties: Properties,
    },
    /// The tools are in the target's own frame.
    Combine { target: EntityId, operation: BooleanOp, tools: Vec<Facets> },
    /// Gives an entity another shape. Its copies keep theirs.
    SetShape { target: EntityId, facets: Facets },
}

impl Facets {
    fn new(Shape { surface: FacedMesh { mesh, faces, face_of }, noise, .. }: Shape, defect: Option<String>) -> Self {
        Self { mesh, faces, face_of, noise, defect, native: None }
    }

    fn into_shape(self) -> Result<(Shape, Option<String>)> {
        let Self { mesh, faces, face_of, noise, defect, native } = self;
        let is_sound = (1..=MAX_TRIANGLES).contains(&mesh.triangles.len())
            && (face_of.is_empty() || mesh.triangles.len() == face_of.len())
            && mesh.triangles.as_flattened().iter().all(|point| (*point as usize) < mesh.points.len())
            && face_of.iter().all(|face| (*face as usize) < faces.len())
            && noise >= 0.0;
        if !is_sound {
            return Err(unavailable("the bridge sent a shape whose triangles, points and faces do not fit together"));
        }
        let native = native.map(|blob| blob.0);
        if face_of.is_empty() {
            let bare = Solid::Mesh { mesh: Arc::new(mesh), noise };
            let (shape, defect) = shapes::create(&bare, &DAffine3::IDENTITY, &shapes::token_for(&Stop::default()))?;
            return Ok((shapes::with_surfaces(Shape { native, ..shape }, &faces), defect));
        }
        Ok((Shape { surface: FacedMesh { mesh, faces, face_of }, noise, native }, defect))
    }
}

/// The faceted form of a `create`, and nothing for any other operation.
pub(crate) fn created(operation: &HostOp, stop: &Stop) -> Result<Option<FacetOp>> {
    let HostOp::Create { id, solid, placement, properties } = operation else { return Ok(None) };
    let (shape, defect) = shapes::create(solid, placement, &shapes::token_for(stop))?;
    let (facets, properties) = (Box::new(Facets::new(shape, defect)), properties.clone());
    Ok(Some(FacetOp::Create { id: *id, facets, placement: *placement, properties }))
}

/// A solid as the host has it now.
pub(crate) struct Operand {
    pub id: EntityId,
    pub shape: Arc<Shape>,
    pub placement: DAffine3,
}

pub(crate) enum Tools<'a> {
    Solids(&'a [Solid]),
    Sibling(Operand),
}

/// The faceted form of a boolean; nothing if it leaves the target as it is.
pub(crate) fn combined(
    wants: WantsFacets,
    operand: &Operand,
    operation: BooleanOp,
    tools: &Tools,
    stop: &Stop,
) -> Result<Option<FacetOp>> {
    let (Operand { id, shape, placement }, token) = (operand, &shapes::token_for(stop));
    let target = Target { shape, placement: *placement, token };
    let tools = match tools {
        Tools::Solids(solids) => target.tools(solids)?,
        Tools::Sibling(tool) => vec![target.sibling(&tool.shape, &tool.placement)],
    };
    let operands: Vec<&Shape> = tools.iter().chain([shape.as_ref()]).collect();
    let is_ours = wants.booleans || wants.delicate_booleans.is_some_and(|finest| is_delicate(&operands, finest));
    if is_ours && shape.native.is_none() {
        let result = target.finish(operation, tools)?;
        return Ok(result.map(|shape| FacetOp::SetShape { target: *id, facets: Facets::new(shape, None) }));
    }
    let tools = tools.into_iter().map(|tool| Facets::new(tool, None)).collect();
    Ok(Some(FacetOp::Combine { target: *id, operation, tools }))
}

/// See [`WantsFacets::delicate_booleans`]. Operands too large to compare count as delicate.
fn is_delicate(operands: &[&Shape], finest: f64) -> bool {
    const MOST_COMPARISONS: usize = 10_000_000;
    /// Of a corner's distance from the origin: closer than this, it is in the plane.
    const ROUNDING: f64 = 1e-12;
    let touches_itself = |shape: &&Shape| {
        let mut seen = HashSet::new();
        !shape.mesh().points.iter().all(|point| seen.insert((*point + 0.0).to_array().map(f64::to_bits)))
    };
    let points: Vec<_> = operands.iter().flat_map(|shape| &shape.mesh().points).collect();
    let faces: Vec<_> = operands.iter().flat_map(|shape| &shape.surface.faces).collect();
    let is_fine = |face: &&Face| {
        let Surface::Plane { origin, normal } = face.surface else { return true };
        let is_near =
            |at: &&DVec3| (ROUNDING * at.length().max(1.0)..finest).contains(&normal.dot(**at - origin).abs());
        points.iter().any(is_near)
    };
    points.len() * faces.len() > MOST_COMPARISONS || operands.iter().any(touches_itself) || faces.iter().any(is_fine)
}

struct Known {
    shape: Arc<Shape>,
    key: ShapeKey,
    layout: Fingerprint,
    defect: Option<String>,
    /// The largest of its coordinates along each of its own axes.
    reach: DVec3,
    swept: f64,
    gauge: Gauge,
}

/// The shapes behind the tokens of readings that leave the measuring to the engine.
#[derive(Default)]
pub(crate) struct Gauges(HashMap<String, Known>);

impl Gauges {
    pub fn knows(&self, token: &str) -> bool {
        self.0.contains_key(token)
    }

    pub fn learn(&mut self, token: &str, facets: Facets) -> Result<()> {
        let (shape, defect) = facets.into_shape()?;
        let (key, layout) = (ShapeKey::of(&shape.to_bytes()), shape.mesh().layout());
        let reach = shape.mesh().points.iter().fold(DVec3::ZERO, |reach, point| reach.max(point.abs()));
        let shape = Arc::new(shape);
        let gauge = Gauge::new(shape.clone(), defect.is_none());
        self.0.insert(token.to_owned(), Known { swept: swept(shape.mesh()), shape, key, layout, defect, reach, gauge });
        Ok(())
    }

    /// The figures and the geometry of a token that has been learnt.
    pub fn place(&mut self, token: &str, placement: &DAffine3, rounding: f64) -> Result<(PlacedShape, Arc<Shape>)> {
        let known = self.0.get_mut(token).ok_or_else(|| ErrorKind::InternalError.because("a shape was forgotten"))?;
        let measures = known.measures(placement, rounding);
        let Known { key, layout, defect, shape, .. } = known;
        Ok((PlacedShape { key: *key, layout: *layout, measures, defect: defect.clone() }, shape.clone()))
    }

    /// Forgets the shapes that no entity has, once they are the greater part.
    pub fn prune(&mut self, in_use: &HashMap<EntityId, ShapeKey>) {
        if self.0.len() > 2 * in_use.len() + 16 {
            let keys: HashSet<_> = in_use.values().collect();
            self.0.retain(|_, known| keys.contains(&known.key));
        }
    }
}

impl Known {
    /// The figures, with an accuracy that admits what the host loses in storing the points and the placement.
    fn measures(&mut self, placement: &DAffine3, rounding: f64) -> Measures {
        let mut measures = self.gauge.measures(placement);
        let slip = rounding * (placement.matrix3.abs() * self.reach).length();
        let girth = measures.area / measures.bounds.size().length().max(f64::MIN_POSITIVE);
        measures.accuracy.length += ROUNDINGS_OF_A_TURN * slip + rounding * placement.translation.abs().max_element();
        measures.accuracy.area += 10.0 * slip * girth;
        if measures.volume.is_some() && rounding > 0.0 {
            // As faceting, the rounding of the faces that stay does not blur a change in volume.
            let area = self.swept * placement.matrix3.determinant().abs();
            measures.accuracy.volume += rounding * area;
            measures.faceting.push(Faceting { deviation: rounding, area });
        }
        measures
    }
}

/// The most volume that the triangles sweep when each coordinate moves by a small share of itself, over that share.
fn swept(mesh: &Mesh) -> f64 {
    let of = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).abs().dot(a.abs() + b.abs() + c.abs()) / 6.0;
    (0..mesh.triangles.len()).map(|triangle| of(mesh.corners(triangle))).sum()
}
