//! The keys of `expect` that look at a result's triangles or materials.

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Result};
use semloop_geometry::inspect::walls;
use serde::Deserialize;

use super::{RELATIVE, Scope};
use crate::{
    model::Model,
    rules::density_at,
    specimens::{self, HoleCount, Member},
};

const WRONG_STEP: &str = "Either the step or your `expect` is wrong.";

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Holes {
    Count(u32),
    Kinds(#[schemars(length(min = 1))] Vec<HoleCount>),
}

impl Holes {
    pub(super) fn check(&self, members: &[Member], widening: f64, scope: &mut Scope) -> Result<()> {
        let holes = specimens::holes(members)?;
        let kinds = match self {
            Self::Count(count) => &[HoleCount::all(*count)][..],
            Self::Kinds(kinds) => kinds,
        };
        for kind in kinds {
            let ((found, words), wanted) = (kind.among(&holes, widening, **scope)?, kind.count as usize);
            if !scope.checks().equal("holes", wanted, found) {
                let sizes = specimens::describe_sizes(&holes, **scope);
                let message =
                    format!("the number of {words} is {found}, and should be {wanted}; the result has {sizes}");
                let hint = format!("{WRONG_STEP} The query `find_holes` lists what counts as a hole.");
                scope.checks().explain(ErrorKind::ValidationFailed.because(message).with_hint(hint));
            }
        }
        Ok(())
    }
}

pub(super) fn check_walls(members: &[Member], min: f64, model: &Model, scope: &mut Scope) -> Result<()> {
    let mut spans = Vec::new();
    for (member, specimen) in specimens::specimens(members)? {
        member.require_closed(model, "walls for `expect.min_wall`")?;
        spans.extend(walls::thinnest(&specimen).map(|span| (member, span)));
    }
    let least =
        spans.into_iter().min_by(|one, two| (one.1.width + one.1.error).total_cmp(&(two.1.width + two.1.error)));
    let Some((member, span)) = least else {
        scope.checks().holds("min_wall", true);
        return Ok(());
    };
    if !scope.checks().within("min_wall", [min, f64::INFINITY], span.width, span.error + RELATIVE * min, 1) {
        let (name, at) = (model.name_of(&member.at), scope.show_point(span.middle()));
        let message =
            format!("{name} is {} thick at {at}, and `min_wall` is {}", scope.show(span.width), scope.show(min));
        scope.checks().explain(ErrorKind::ValidationFailed.because(message).with_hint(WRONG_STEP));
    }
    Ok(())
}

/// The mass in kilograms, and how far it can be off.
pub(super) fn mass(members: &[Member], density: Option<f64>, model: &Model) -> Result<(f64, f64)> {
    members.iter().try_fold((0.0, 0.0), |(mass, error), member| {
        member.require_closed(model, "mass")?;
        let density = density_at(&member.at, density, model).map_err(|why| ErrorKind::InvalidArgument.because(why))?;
        let figures = member.at.measures(&mut |_| Ok(member.shape.clone()))?;
        let (volume, doubt) = figures.map_or((0.0, 0.0), |it| (it.volume.unwrap_or(0.0), it.accuracy.volume));
        Ok((mass + volume * density * 1e-9, error + doubt * density * 1e-9))
    })
}
