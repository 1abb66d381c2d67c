//! What `create_sketch` and `edit_sketch` share.

mod constraints;
mod curves;
mod edits;

use schemars::JsonSchema;
use semloop_contracts::{EntityFacts, EntityId, ErrorKind, HostOp, Result, limits::MAX_SKETCH_CURVES};
use semloop_geometry::sketch::{Sketch, TOLERANCE};
use serde::Deserialize;

pub use self::{constraints::Amount, curves::PlaceParams};
use self::{constraints::ConstraintParams, curves::CurveParams, edits::Edit};
use super::datum;
use crate::{
    actions::Plan,
    model::sketch,
    request::{Target, check_label},
    selector::EdgeSelector,
    transaction::Scope,
    wording,
};

#[derive(Deserialize, JsonSchema)]
pub struct Work {
    /// A solid's edges as fixed curves: NAME, or NAME.1 and so on. Lines run towards +x (upright ones, +y).
    project: Option<Vec<Projection>>,
    /// Each has one shape. A place is [x, y] or a point of the sketch: "origin", "a.start", "a.end", "a.center", a
    /// spline's "a.2". Ends drawn at one place in one step are joined. A polyline's lines are NAME.1 and so on; a
    /// rectangle's NAME.bottom, .right, .top and .left; a slot has NAME.left, .right and the arcs .from and .to. An arc
    /// takes `via`, or `center` and runs anticlockwise. Parts have points too, such as "a.from.center". A rectangle stays
    /// upright and a slot tangent; size and place them yourself.
    curves: Option<Vec<CurveParams>>,
    /// `of` names curves and points, also "origin", "x_axis" and "y_axis". coincident: a point and a point or curve.
    /// symmetric: two points and a line. distance: a line, or two of points and lines, or two circles. Between two
    /// points, horizontal_distance and vertical_distance are the second less the first. angle takes `degrees`: of two
    /// lines, of one from +x, or of an arc. fix holds things as drawn, or a point `at`. `side` is for a line that was
    /// not drawn with the other item, looking from its start.
    constraints: Option<Vec<ConstraintParams>>,
    /// Done in order, after solving. An offset is outward from a closed outline, else to the first curve's left. Offsets
    /// and mirrors make NAME.SOURCE. A trim removes the stretch `near` a point. A curve that is cut or extended leaves
    /// its constraints on the construction curve NAME.whole.
    edits: Option<Vec<Edit>>,
    /// Refuses the step if anything can still move.
    fully_constrained: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Projection {
    name: String,
    target: Target,
    edges: EdgeSelector,
    construction: Option<bool>,
}

impl Work {
    /// Stores the sketch, after this work, as the body of `facts`.
    pub fn plan(self, mut sketch: Sketch, mut facts: EntityFacts, scope: &mut Scope) -> Result<Plan> {
        // What is drawn next is drawn among the curves as their new dimensions place them.
        sketch.solve(scope.stop())?;
        each("project", self.project, |Projection { name, target, edges, construction }| {
            let edges = datum::edges_seen_from(&facts, &target, &edges, scope)?;
            sketch.project(&own_name(name)?, &edges, construction == Some(true))
        })?;
        let mut pen = sketch.pen();
        each("curves", self.curves, |curve| curve.draw(&mut pen, **scope))?;
        each("constraints", self.constraints, |it| it.resolve(&sketch, **scope).and_then(|it| sketch.constrain(it)))?;
        sketch.solve(scope.stop())?;
        if self.edits.as_ref().is_some_and(|edits| edits.len() > MAX_SKETCH_CURVES) {
            return Err(ErrorKind::ComplexityBudgetExceeded.because(format!("the limit is {MAX_SKETCH_CURVES} edits")));
        }
        each("edits", self.edits, |edit| edit.apply(&mut sketch, **scope).and_then(|()| sketch.solve(scope.stop())))?;

        // A sketch whose regions are past the limits could be neither used nor read.
        sketch.regions()?;
        facts.body = sketch::body(&sketch);
        let (id, wants_none) = (facts.id, self.fully_constrained == Some(true));
        let check = Box::new(move |scope: &mut Scope| check(id, wants_none, scope));
        Ok(Plan { check: Some(check), ..HostOp::Put { facts: Box::new(facts) }.into() })
    }
}

fn each<T>(key: &str, items: Option<Vec<T>>, mut work: impl FnMut(T) -> Result<()>) -> Result<()> {
    let mut items = items.into_iter().flatten().enumerate();
    items.try_for_each(|(at, item)| work(item).map_err(|error| error.about(format!("{key}[{at}]"))))
}

/// A name that the caller gives. Dots are kept for the parts of what is named.
fn own_name(name: String) -> Result<String> {
    check_label("name", &name)?;
    if name.contains('.') {
        return Err(ErrorKind::InvalidArgument.because(format!("a name in a sketch has no dots, and `{name}` does")));
    }
    Ok(name)
}

/// Measures the sketch that the host gave back, and reports its freedom.
fn check(id: EntityId, wants_none: bool, scope: &mut Scope) -> Result<()> {
    let entity = scope.model().find(&id.into())?.clone();
    let sketch = sketch::read(&entity)?;
    scope.checks().near("constraint_residual", 0.0, sketch.residual()?, TOLERANCE, 1);
    let freedom = sketch.freedom()?;
    let moving = sketch.figures().iter().zip(&freedom.moving).filter(|(_, moves)| **moves);
    let moving = wording::list(moving.map(|(figure, _)| format!("`{}`", figure.name)), 8);
    let left = format!("{entity} has {} degree(s) of freedom left, in {moving}", freedom.degrees);
    if wants_none && !scope.checks().equal("freedom", 0, freedom.degrees) {
        let hint = "Add constraints or dimensions to these, and hold the sketch to `origin` and an axis.";
        scope.checks().explain(ErrorKind::ValidationFailed.because(left).with_hint(hint));
    } else if freedom.degrees > 0 {
        scope.note(format!("The sketch {left}."));
    }
    Ok(())
}
