//! Where the eye is, and where a section cuts.

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{Bounds, ErrorKind, Result};
use semloop_geometry::render::{self, Cut, Options, Perspective};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Look;
use crate::{
    calls::View,
    model::{Camera, Occurrence},
    request::{Direction, Length, Point, Scale},
    scenery::rough_bounds,
};

/// Off the true diagonal, so that a cube's near and far corners do not coincide.
const ISO: DVec3 = DVec3::new(0.8, -1.0, 0.75);

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Viewpoint {
    Named(NamedView),
    Toward(Direction),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum NamedView {
    Iso,
    Front,
    Back,
    Left,
    Right,
    Top,
    Bottom,
    Sheet,
    Camera,
}

impl Look {
    pub(super) fn is_sheet(&self) -> bool {
        matches!(self.view, Some(Viewpoint::Named(NamedView::Sheet)))
    }

    /// `unless_given` is the direction to the eye if there is no `view`.
    pub(super) fn options(
        &self,
        unless_given: Option<DVec3>,
        [width, height]: [u32; 2],
        view: &View,
    ) -> Result<Options> {
        let unit = view.unit;
        let through = |Camera { eye, target, up, fov }| {
            let camera = render::Camera { toward_eye: eye - target, up };
            Options { camera, perspective: Some(Perspective { eye, fov }), width, height, unit }
        };
        let toward_eye = match (self.view, &self.scene) {
            (Some(_), Some(_)) => return Err(ErrorKind::InvalidArgument.because("give `view` or `scene`, not both")),
            (None, Some(scene)) => return view.state.model.tables().scene(scene).map(through),
            (None, None) => unless_given.unwrap_or(ISO.normalize()),
            (Some(Viewpoint::Toward(direction)), _) => Scale { unit }.direction("view", direction)?,
            (Some(Viewpoint::Named(name)), _) => match name {
                NamedView::Camera => return Ok(through(view.state.standing.camera.unwrap_or_default())),
                NamedView::Iso | NamedView::Sheet => ISO.normalize(),
                NamedView::Front => DVec3::NEG_Y,
                NamedView::Back => DVec3::Y,
                NamedView::Left => DVec3::NEG_X,
                NamedView::Right => DVec3::X,
                NamedView::Top => DVec3::Z,
                NamedView::Bottom => DVec3::NEG_Z,
            },
        };
        let up = if toward_eye.z.abs() > 1.0 - 1e-9 { DVec3::Y * toward_eye.z } else { DVec3::Z };
        Ok(Options { camera: render::Camera { toward_eye, up }, perspective: None, width, height, unit })
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub(super) struct Slice {
    axis: Normal,
    at: Option<Position>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Normal {
    Named(Axis),
    Along(Direction),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Axis {
    X,
    Y,
    Z,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Position {
    Along(Length),
    Through(Point),
}

pub(super) struct Sliced {
    /// Its normal points to the eye of the default view.
    pub cut: Cut,
    axis: DVec3,
    name: Option<&'static str>,
}

impl Slice {
    /// Refuses a plane that misses the parts.
    pub fn resolve<'a>(self, parts: impl Iterator<Item = &'a Occurrence>, scale: Scale) -> Result<Sliced> {
        let (axis, name) = match self.axis {
            Normal::Named(axis) => (DVec3::AXES[axis as usize], Some(["x", "y", "z"][axis as usize])),
            Normal::Along(direction) => (scale.direction("section.axis", direction)?, None),
        };
        let bounds = parts.filter_map(rough_bounds).reduce(Bounds::union).ok_or_else(|| {
            ErrorKind::InvalidArgument.because("there is nothing to cut").with_hint("The model is empty, or hidden.")
        })?;
        let (middle, half) = (axis.dot(bounds.center()), axis.abs().dot(bounds.size()) / 2.0);
        let at = match self.at {
            None => middle,
            Some(Position::Along(length)) => scale.length("section.at", length)?,
            Some(Position::Through(point)) => axis.dot(scale.point("section.at", point)?),
        };
        if (at - middle).abs() > half + 1e-6 {
            let [at, low, high] = [at, middle - half, middle + half].map(|length| scale.show(length));
            return Err(ErrorKind::InvalidArgument
                .because(format!("a section at {at} misses what is shown, which reaches from {low} to {high}"))
                .with_hint("Leave out `at` to cut through the middle."));
        }
        // From the right, the front or above.
        let normal = if name == Some("y") { -axis } else { axis };
        Ok(Sliced { cut: Cut { origin: axis * at, normal }, axis, name })
    }
}

impl Sliced {
    fn at(&self) -> f64 {
        self.axis.dot(self.cut.origin)
    }

    pub fn title(&self, scale: Scale) -> String {
        match self.name {
            Some(name) => format!("Section {name} = {}", scale.show(self.at())),
            None => format!("Section at {}", scale.show(self.at())),
        }
    }

    pub fn report(&self, scale: Scale) -> Value {
        json!({"axis": Scale::MM.unit.report_point(self.axis), "at": scale.unit.report(self.at(), 1)})
    }
}
