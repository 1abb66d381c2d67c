//! Geometry on its way to and from a bridge.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use semloop_contracts::{
    Blob, FacedMesh, Fingerprint, HostOp, Mesh, Result, Shape, ShapeKey, ShapeSource, Solid, Surface,
    limits::MAX_TRIANGLES,
};
use semloop_geometry::select::distance_to_surface;

use crate::{
    facets::{Gauges, WantsFacets},
    link::unavailable,
    wire::{Batch, Geometry, Operation, Stored},
};

/// What a bridge's tokens stand for. Hashing is done here, so that no bridge has to.
#[derive(Default)]
pub(crate) struct Shapes {
    pub source: Option<Arc<dyn ShapeSource>>,
    pub wants_facets: Option<WantsFacets>,
    pub gauges: Gauges,
    tokens: HashMap<String, (ShapeKey, Fingerprint)>,
    /// The shapes that were fetched lately, which the document may not have yet.
    recent: HashMap<ShapeKey, Arc<Shape>>,
}

impl Shapes {
    /// For the same bridge, with no token known.
    pub fn afresh(&self, source: Arc<dyn ShapeSource>) -> Self {
        Self { source: Some(source), wants_facets: self.wants_facets, ..Self::default() }
    }

    pub fn reconnected(&self) -> Self {
        Self { source: self.source.clone(), wants_facets: self.wants_facets, ..Self::default() }
    }

    pub fn identify(&self, token: &str) -> Option<(ShapeKey, Fingerprint)> {
        self.tokens.get(token).copied()
    }

    pub fn learn(&mut self, token: String, geometry: Geometry) -> Result<(ShapeKey, Fingerprint)> {
        let shape = checked(geometry)?;
        let identity = (ShapeKey::of(&shape.to_bytes()), shape.mesh().layout());
        self.tokens.insert(token, identity);
        self.keep(identity.0, Arc::new(shape));
        Ok(identity)
    }

    pub fn keep(&mut self, key: ShapeKey, shape: Arc<Shape>) {
        self.recent.insert(key, shape);
    }

    /// The shape, if it is at hand or in the document.
    pub fn find(&self, key: ShapeKey) -> Option<Arc<Shape>> {
        self.recent.get(&key).cloned().or_else(|| self.source.as_ref()?.shape(key).ok())
    }

    pub fn forget_recent(&mut self) {
        self.recent.clear();
    }

    /// Operations as the bridge needs them, with the geometry of those that restore.
    pub fn batch(&mut self, operations: &[HostOp]) -> Result<Batch> {
        let mut shapes = BTreeMap::new();
        for operation in operations {
            let (HostOp::Restore { facts }, Some(source)) = (operation, &self.source) else { continue };
            let Some(placed) = facts.shape().filter(|placed| !shapes.contains_key(&placed.key.0.to_string())) else {
                continue;
            };
            let shape = source.shape(placed.key)?;
            let mesh = shape.native.is_none().then(|| shape.mesh().clone());
            let faced = mesh.as_ref().and(self.wants_facets).map(|_| &shape.surface);
            let (faces, face_of) = faced.map(|it| (it.faces.clone(), it.face_of.clone())).unzip();
            shapes.insert(
                placed.key.0.to_string(),
                Stored { mesh, faces, face_of, native: shape.native.clone().map(Blob), noise: shape.noise },
            );
            self.tokens.insert(placed.key.0.to_string(), (placed.key, placed.layout));
        }
        let mut operations = operations.to_vec();
        for operation in &mut operations {
            match operation {
                HostOp::Create { solid, .. } => separate_shells(solid),
                HostOp::Combine { tools, .. } => tools.iter_mut().for_each(separate_shells),
                _ => {}
            }
        }
        Ok(Batch { operations: operations.into_iter().map(Operation::Plain).collect(), shapes })
    }
}

/// Gives shells that touch their own points, so that a bridge can tell them apart by index alone.
fn separate_shells(solid: &mut Solid) {
    if let Solid::Mesh { mesh, .. } = solid
        && let Some(apart) = semloop_geometry::mesh::separated(mesh)
    {
        *mesh = Arc::new(apart);
    }
}

/// Refuses indices that lead nowhere, and joins the faces along their borders.
fn checked(Geometry { mesh, faces, face_of, native, noise }: Geometry) -> Result<Shape> {
    let is_sound = mesh.triangles.len() == face_of.len()
        && mesh.triangles.len() <= MAX_TRIANGLES
        && mesh.triangles.as_flattened().iter().all(|point| (*point as usize) < mesh.points.len())
        && face_of.iter().all(|face| (*face as usize) < faces.len())
        && noise >= 0.0;
    if !is_sound {
        return Err(unavailable("the bridge sent a shape whose triangles, points and faces do not fit together"));
    }
    let mut surface = FacedMesh { mesh: Mesh::default(), faces, face_of: Vec::new() };
    let mut numbers = HashMap::new();
    for (triangle, face) in mesh.triangles.into_iter().zip(face_of) {
        let [a, b, c] = triangle.map(|point| mesh.points[point as usize] + 0.0);
        if a == b || b == c || c == a {
            continue;
        }
        // Hosts measure inside their triangles, but the chords of a slanted border lie farther off.
        let own = &mut surface.faces[face as usize];
        if !matches!(own.surface, Surface::Plane { .. }) {
            let gaps = [a.midpoint(b), b.midpoint(c), c.midpoint(a)].map(|at| distance_to_surface(own.surface, at));
            own.deviation = gaps.into_iter().flatten().fold(own.deviation.abs(), f64::max).copysign(own.deviation);
        }
        let points = &mut surface.mesh.points;
        surface.mesh.triangles.push([a, b, c].map(|point| {
            *numbers.entry(point.to_array().map(f64::to_bits)).or_insert_with(|| {
                points.push(point);
                points.len() as u32 - 1
            })
        }));
        surface.face_of.push(face);
    }
    Ok(Shape { surface, noise, native: native.map(|blob| blob.0) })
}
