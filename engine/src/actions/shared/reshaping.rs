//! What the features on a solid's own edges and faces share. They work in the frame of its shape.

use std::sync::Arc;

use glam::{DAffine3, DMat3};
use semloop_contracts::{ErrorKind, Feature, HostOp, Measures, Result, Shape, Surface};
use semloop_geometry::select::{self, FaceSummary};

use crate::{
    actions::Plan,
    model::Entity,
    request::Target,
    selector::{FaceSelector, Topology, describe_face},
    transaction::{RELATIVE, Scope},
};

/// A solid that is about to get a feature, or has just got one.
pub struct Workpiece {
    pub topology: Topology,
    pub shape: Arc<Shape>,
    pub measures: Measures,
    /// Millimetres in its parent for one of its shape's.
    pub scale: f64,
}

impl Workpiece {
    pub fn of(target: &Target, scope: &mut Scope) -> Result<Self> {
        let entity = scope.solid(target)?;
        let gram = entity.placement.matrix3.transpose() * entity.placement.matrix3;
        let measures =
            entity.measures().filter(|_| gram.abs_diff_eq(DMat3::IDENTITY * gram.x_axis.x, 1e-9 * gram.x_axis.x));
        let measures = measures.cloned().ok_or_else(|| {
            ErrorKind::UnsupportedObjectType
                .because(format!("{entity} is scaled unevenly, so a feature on it would be stretched too"))
                .with_hint("Make it at its final size, or add the feature before scaling.")
        })?;
        let shape = scope.shape(&entity)?;
        Ok(Self { topology: Topology::new(entity, &shape), shape, measures, scale: gram.x_axis.x.sqrt() })
    }

    pub fn entity(&self) -> &Arc<Entity> {
        &self.topology.entity
    }

    pub fn volume(&self) -> f64 {
        self.measures.volume.unwrap_or(0.0)
    }

    /// How far its triangles can be from its ideal surface, in its shape's lengths.
    pub fn error(&self) -> f64 {
        self.entity().surface_error(&self.shape) / self.scale
    }

    /// Its faces, in its shape's frame.
    pub fn faces(&self) -> Vec<FaceSummary> {
        select::summaries(&self.topology.surface, &DAffine3::IDENTITY)
    }

    /// The step, with a check that is given the workpiece before and after.
    pub fn plan(self, feature: Feature, check: impl FnOnce(&Self, &Self, &mut Scope) + 'static) -> Plan {
        let target = self.entity().id;
        let check = move |scope: &mut Scope| {
            let after = Self::of(&target.into(), scope)?;
            check(&self, &after, scope);
            Ok(())
        };
        Plan { check: Some(Box::new(check)), ..HostOp::Reshape { target, feature }.into() }
    }

    /// The selected faces, and those that run into them without an edge to stop at.
    pub fn tangent_faces(&self, selector: &FaceSelector, scope: &mut Scope) -> Result<Vec<usize>> {
        let mut faces = selector.choose(&self.topology, **scope, **scope)?;
        let (asked, mut next) = (faces.len(), 0);
        while let Some(&face) = faces.get(next) {
            let smooth = self
                .topology
                .edges()
                .iter()
                .filter(|edge| edge.convex.is_none())
                .map(|edge| edge.picked.faces.map(|it| it as usize));
            for other in smooth.filter(|pair| pair.contains(&face)).flatten() {
                faces.extend((!faces.contains(&other)).then_some(other));
            }
            next += 1;
        }
        if faces.len() > asked {
            scope.note(format!(
                "{} more faces of {} are tangent to the selected ones, and went with them.",
                faces.len() - asked,
                self.entity()
            ));
        }
        Ok(faces)
    }

    pub fn refuse_face(&self, face: usize, why: &str, scope: &Scope) -> semloop_contracts::Error {
        let described = self.topology.faces().iter().find(|it| it.index == face).map(|it| describe_face(it, **scope));
        ErrorKind::InvalidGeometry.because(format!("{} of {} {why}", described.unwrap_or_default(), self.entity()))
    }
}

pub fn check_inside_old_bounds(before: &Workpiece, after: &Workpiece, scope: &mut Scope) {
    let (old, new) = (&before.measures, &after.measures);
    let limit =
        old.bounds.grown(old.accuracy.length + new.accuracy.length + RELATIVE * old.bounds.size().max_element() + 1e-5);
    scope.checks().holds("stays_in_bounds", limit.union(new.bounds) == limit);
}

/// Checks that the `changed` faces now lie on their new surfaces or, given none, are gone, and that no other is new.
pub fn check_surfaces(before: &Workpiece, after: &Workpiece, changed: &[(usize, Option<Surface>)], scope: &mut Scope) {
    let tolerance = 1e-5 + 4.0 * before.shape.noise;
    let is_same =
        |one: Surface, two: Surface| (one == Surface::Other && two == one) || select::same_surface(one, two, tolerance);
    let (old, new) = (before.faces(), after.faces());
    let kept = old.iter().filter(|face| changed.iter().all(|(index, _)| *index != face.index)).map(|face| face.surface);
    let (kept, moved): (Vec<Surface>, Vec<Surface>) =
        (kept.collect(), changed.iter().filter_map(|(_, to)| *to).collect());
    let arrived = moved.iter().filter(|wanted| new.iter().any(|face| is_same(face.surface, **wanted))).count();
    scope.checks().equal("faces_in_place", moved.len(), arrived);
    let strays =
        new.iter().filter(|face| !kept.iter().chain(&moved).any(|known| is_same(face.surface, *known))).count();
    scope.checks().equal("unexpected_faces", 0, strays);
    if moved.is_empty() {
        scope.checks().within("faces", [1.0, (old.len() - changed.len()) as f64], new.len() as f64, 0.0, 0);
    }
}
