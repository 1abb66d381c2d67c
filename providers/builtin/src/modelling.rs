//! The operations that make geometry, on shapes and placements.

use glam::{DAffine3, DMat3, DVec3};
use manifold_rust::cancel::CancelToken;
use semloop_contracts::{BooleanOp, ErrorKind, FacedMesh, Result, Shape, Solid, Surface};
use semloop_geometry::facet;

use crate::{
    ball::Ball,
    batch, import,
    job::{self, Job},
    surface, topology,
};

/// A new shape, and its defect if it is no solid.
pub fn create(solid: &Solid, placement: &DAffine3, token: &CancelToken) -> Result<(Shape, Option<String>)> {
    let (surface, noise, defect) = if let Solid::Mesh { mesh, noise } = solid {
        let (surface, defect) = import::faced(mesh, *noise, placement, token)?;
        (surface, *noise, defect)
    } else {
        (facet::solid(solid, &DAffine3::IDENTITY)?, 0.0, None)
    };
    job::within_budget(surface.face_of.len())?;
    Ok((Shape { surface, noise, native: None }, defect))
}

/// A shape that is about to be combined. Tools are brought into its own frame, so that its points never move.
pub struct Target<'a> {
    pub shape: &'a Shape,
    pub placement: DAffine3,
    pub token: &'a CancelToken,
}

impl Target<'_> {
    /// The new shape, or nothing if the tools leave it as it is.
    pub fn combine(&self, operation: BooleanOp, solids: &[Solid]) -> Result<Option<Shape>> {
        self.finish(operation, self.tools(solids)?)
    }

    /// The solids, which are in the parent's frame, in the target's own.
    pub fn tools(&self, solids: &[Solid]) -> Result<Vec<Shape>> {
        let frame = self.placement.inverse();
        let (mut tools, mut triangles) = (Vec::new(), 0);
        for solid in solids {
            job::go_on(self.token)?;
            let tool = self.tool(solid, &frame)?;
            triangles += tool.surface.face_of.len();
            job::within_budget(triangles)?;
            tools.push(tool);
        }
        Ok(tools)
    }

    pub fn combine_with(&self, operation: BooleanOp, tool: &Shape, placement: &DAffine3) -> Result<Option<Shape>> {
        self.finish(operation, vec![self.sibling(tool, placement)])
    }

    /// A sibling's shape in the target's own frame.
    pub fn sibling(&self, tool: &Shape, placement: &DAffine3) -> Shape {
        let inverse = self.placement.matrix3.inverse();
        let is_turned_alike = placement.matrix3 == self.placement.matrix3;
        let frame = DAffine3 {
            matrix3: if is_turned_alike { DMat3::IDENTITY } else { inverse * placement.matrix3 },
            translation: inverse * (placement.translation - self.placement.translation),
        };
        placed(tool, &frame)
    }

    /// Facets a solid in the target's frame wherever that keeps it round, so that facets on one axis line up.
    fn tool(&self, solid: &Solid, frame: &DAffine3) -> Result<Shape> {
        let modelled = |surface| Shape { surface, noise: 0.0, native: None };
        if !matches!(solid, Solid::Mesh { .. }) && surface::uniform_scale(&frame.matrix3).is_some() {
            return facet::solid(solid, frame).map(modelled);
        }
        if let Solid::Cylinder { origin, axis, radius, height } = *solid
            && let Some(scale) = surface::radial_scale(&frame.matrix3, axis)
        {
            let (axis, height) = frame.transform_vector3(axis * height).normalize_and_length();
            let cylinder =
                Solid::Cylinder { origin: frame.transform_point3(origin), axis, radius: radius * scale, height };
            return facet::solid(&cylinder, &DAffine3::IDENTITY).map(modelled);
        }
        match create(solid, &DAffine3::IDENTITY, self.token)? {
            (shape, None) => Ok(placed(&shape, frame)),
            (_, Some(defect)) => Err(ErrorKind::NonManifoldOperand.because(format!("the tool is no solid ({defect})"))),
        }
    }

    /// As [`Self::combine`], for tools in the target's own frame.
    pub fn finish(&self, operation: BooleanOp, tools: Vec<Shape>) -> Result<Option<Shape>> {
        let target = &self.shape.surface;
        let noise = tools.iter().map(|tool| tool.noise).fold(self.shape.noise, f64::max);
        let job = Job::new(self.token, &self.placement, topology::bounds(&target.mesh).reach(), noise);
        let mut tools: Vec<FacedMesh> = tools.into_iter().map(|tool| tool.surface).collect();
        if tools.is_empty() {
            return Err(ErrorKind::InvalidArgument.because(format!("the {operation} has no tool")));
        }
        let first_id = target.faces.iter().map(|face| face.id + 1).max().unwrap_or(0);
        tools.iter_mut().flat_map(|tool| &mut tool.faces).zip(first_id..).for_each(|(face, id)| face.id = id);
        let new_target = refacet_balls(target, &mut tools, job.eps)?;
        let target = new_target.as_ref().unwrap_or(target);
        let result = batch::combine(target, operation, tools, &job)?;
        Ok(result.map(|surface| Shape { surface, noise, native: None }))
    }
}

/// Turns the poles of balls to the cylinders that they cap, or else to the target's Z, however they were placed.
/// A target that is such a ball is returned with its new facets.
fn refacet_balls(target: &FacedMesh, tools: &mut [FacedMesh], eps: f64) -> Result<Option<FacedMesh>> {
    let faces = target.faces.iter().chain(tools.iter().flat_map(|tool| &tool.faces));
    let cylinders: Vec<_> =
        faces.map(|face| face.surface).filter(|surface| matches!(surface, Surface::Cylinder { .. })).collect();
    for tool in tools {
        if let Some(ball) = Ball::of(tool) {
            *tool = ball.faceted_about(ball.sleeve(&cylinders, eps).unwrap_or(DVec3::Z))?;
        }
    }
    Ball::of(target).and_then(|ball| Some(ball.faceted_about(ball.sleeve(&cylinders, eps)?))).transpose()
}

fn placed(shape: &Shape, frame: &DAffine3) -> Shape {
    let linear = frame.matrix3;
    let stretch = surface::uniform_scale(&linear)
        .unwrap_or_else(|| linear.x_axis.length().max(linear.y_axis.length()).max(linear.z_axis.length()));
    Shape { surface: surface::placed(&shape.surface, frame), noise: shape.noise * stretch, native: None }
}
