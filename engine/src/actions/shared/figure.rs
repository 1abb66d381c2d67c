//! What the actions that draw a line of edges share.

use std::collections::HashSet;

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{Body, Bounds, ErrorKind, Result, limits::MAX_PROFILE_EDGES};
use semloop_geometry::{
    loose::{self, SNAP},
    transform,
};
use serde::Deserialize;

use super::loose_edit::{self, Draft};
use crate::{
    actions::Plan,
    model::Tally,
    request::{Direction, Length, Point},
    transaction::Scope,
};

#[derive(Deserialize, JsonSchema)]
pub struct Grouping {
    /// Default true: the result is a new group. With false it joins the loose faces and edges round it.
    group: Option<bool>,
    /// The group's name.
    name: Option<String>,
}

impl Grouping {
    pub const LOOSE: Self = Self { group: Some(false), name: None };
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Open,
    Closed,
    /// Closed, with a face of this area.
    Filled(f64),
}

/// Edges through points, and the figures that they must come to.
pub struct Figure {
    pub points: Vec<DVec3>,
    pub form: Form,
    pub length: f64,
}

impl Figure {
    /// A figure whose length is that of its points.
    pub fn through(points: Vec<DVec3>, form: Form) -> Self {
        let length = segments(&points, form).iter().map(|[from, to]| from.distance(*to)).sum();
        Self { points, form, length }
    }

    /// Ungrouped, its result is the face, or else the edges.
    pub fn plan(self, grouping: Grouping, scope: &mut Scope) -> Result<Plan> {
        let is_grouped = grouping.group != Some(false);
        let mut draft = match grouping.name {
            name if is_grouped => Draft::group(scope.context(), name, scope)?,
            None => Draft::near(scope.context(), Bounds::of(self.points.iter().copied()), scope),
            Some(_) => return Err(ErrorKind::InvalidArgument.because("`name` names the group, so it needs `group`")),
        };
        let points: Vec<DVec3> = self.points.iter().map(|point| draft.network.snap(*point)).collect();
        let (segments, mut seen) = (segments(&points, self.form), HashSet::new());
        if let Some(&[at, to]) =
            segments.iter().find(|side| side[0] == side[1] || !seen.insert(loose::side_key(**side)))
        {
            let fault = if at == to { "has no length" } else { "is drawn twice" };
            return Err(ErrorKind::InvalidGeometry
                .because(format!("the edge from {} {fault}", scope.show_point(at)))
                .with_hint("Give each point once. A closed outline does not repeat its first."));
        }
        let result = if let Form::Filled(_) = self.form {
            loose_edit::check_outline(&points, scope)?;
            vec![draft.network.draw_face(points)]
        } else {
            segments.iter().map(|ends| draft.network.add_edge(*ends)).collect()
        };
        if !is_grouped {
            draft.network.check_contacts().map_err(|obstacle| loose_edit::refusal(obstacle, scope))?;
        }
        let (count, form, length) = (segments.len(), self.form, self.length);
        draft.lower(result, scope, move |drawn, scope| {
            // A face that is drawn round others has their edges too.
            let face = drawn.iter().find_map(|it| if let Body::Face(face) = &it.body { Some(face) } else { None });
            let holes: HashSet<_> = face.iter().flat_map(|face| face.edges.iter().skip(face.loops[0].len())).collect();
            let tally = Tally::of(drawn.iter().filter(|entity| !holes.contains(&entity.id)));
            scope.checks().equal("edge_count", count, tally.edges);
            scope.checks().equal("face_count", usize::from(matches!(form, Form::Filled(_))), tally.faces);
            loose_edit::check_size("length", [length, tally.length], 2.0 * SNAP * count as f64, 1, scope);
            if let (Form::Filled(area), Some(face)) = (form, face) {
                loose_edit::check_size(
                    "area",
                    [area, loose::outline(face.loops[..1].to_vec()).area()],
                    SNAP * length,
                    2,
                    scope,
                );
            }
        })
    }
}

fn segments(points: &[DVec3], form: Form) -> Vec<[DVec3; 2]> {
    loose::sides(points).take(points.len() - usize::from(form == Form::Open)).collect()
}

pub fn points(given: Vec<Point>, scope: &Scope) -> Result<Vec<DVec3>> {
    check_count("points", given.len())?;
    given.into_iter().map(|point| scope.point("points", point)).collect()
}

pub fn check_count(key: &str, count: usize) -> Result<()> {
    if count > MAX_PROFILE_EDGES {
        let message = format!("`{key}` comes to {count}; the limit is {MAX_PROFILE_EDGES}");
        return Err(ErrorKind::ComplexityBudgetExceeded.because(message));
    }
    Ok(())
}

/// The directions of width and height in a plane.
pub fn axes(normal: Option<Direction>, scope: &Scope) -> Result<[DVec3; 2]> {
    scope.direction("normal", normal.unwrap_or(Direction::Z)).map(loose::plane_axes)
}

#[derive(Deserialize, JsonSchema)]
pub struct Circle {
    center: Point,
    radius: Length,
    /// Default +Z. Angles run anticlockwise about it, from +X on a floor and from the level direction on a wall.
    normal: Option<Direction>,
}

impl Circle {
    /// `edges` equal chords that turn through `sweep` degrees from `start`. A whole turn is closed.
    pub fn chords(&self, [start, sweep]: [f64; 2], edges: usize, form: Form, scope: &Scope) -> Result<Figure> {
        let (center, radius) = (scope.point("center", self.center)?, self.radius(scope)?);
        let ([across, up], step) = (axes(self.normal, scope)?, sweep / edges as f64);
        let point = |index: usize| {
            let degrees = start + sweep * index as f64 / edges as f64;
            let turned = transform::rotation(DVec3::Z, degrees).x_axis;
            center + radius * (turned.x * across + turned.y * up)
        };
        let length = edges as f64 * 2.0 * radius * (step / 2.0).to_radians().sin().abs();
        Ok(Figure { points: (0..edges + usize::from(form == Form::Open)).map(point).collect(), form, length })
    }

    pub fn radius(&self, scope: &Scope) -> Result<f64> {
        scope.size("radius", self.radius)
    }
}
