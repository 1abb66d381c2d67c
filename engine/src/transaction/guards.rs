//! `if_context` and `if_match`, which are settled before the host is touched.

use std::collections::BTreeSet;

use semloop_contracts::{Context, EntityId, ErrorKind, Result, Unit};

use crate::{
    model::{Change, Model, summarize},
    request::{IfMatch, Request, Target},
    store::{Document, State},
};

/// The entities of which the caller has shown a current view.
pub(crate) enum Covered {
    All,
    These(BTreeSet<EntityId>),
}

impl Covered {
    /// A guard on a container covers all that it holds.
    pub fn contains(&self, id: EntityId, model: &Model) -> bool {
        match self {
            Self::All => true,
            Self::These(ids) => !ids.is_disjoint(&model.containers([id])),
        }
    }
}

pub(crate) fn check(request: &Request, document: &Document, state: &State, unit: Unit) -> Result<Covered> {
    if let Some(context) = &request.options.if_context {
        check_context(context, document, state, unit)?;
    }
    let pairs: Vec<(Target, &str)> = match &request.options.if_match {
        None => Vec::new(),
        Some(IfMatch::Each(map)) => map.iter().map(|(target, seen)| (target.as_str().into(), seen.as_str())).collect(),
        Some(IfMatch::FirstTarget(seen)) => {
            let target = request.first_target.clone().ok_or_else(|| {
                ErrorKind::InvalidArgument
                    .because("`if_match` is a single fingerprint, but the first step has no `target`")
                    .with_hint("Give a map from entity to fingerprint, such as {\"plate\": \"…\"}.")
            })?;
            vec![(target, seen)]
        }
    };
    let matched = pairs.iter().map(|(target, seen)| check_match(target, seen, document, state, unit));
    let matched = matched.collect::<Result<_>>()?;
    Ok(if request.options.if_context.is_some() { Covered::All } else { Covered::These(matched) })
}

pub(crate) fn require_context(request: &Request) -> Result<()> {
    match request.options.if_context {
        Some(_) => Ok(()),
        None => Err(ErrorKind::ContextMismatch
            .because("`model_open` has moved this shared server to another document, so mutations need `if_context`")
            .with_hint(
                "Call `document_info`, see that it is the document you mean, and pass its `context` as `if_context`.",
            )),
    }
}

fn check_context(seen: &Context, document: &Document, state: &State, unit: Unit) -> Result<()> {
    let current = document.context(state);
    if seen.id != current.id {
        let message = format!("`if_context` is from another document; {} is open", document.path().display());
        return Err(ErrorKind::ContextMismatch.because(message));
    }
    if seen.revision == current.revision {
        return Ok(());
    }
    let since = match document.model_at(&seen.revision) {
        Err(error) => error.message,
        Ok((standing, _)) if standing.revision == state.standing.revision => "give the revision in full".to_owned(),
        Ok((_, then)) => match then.changes_to(&state.model) {
            changes if !changes.is_empty() => format!("since then {}", summarize(&changes, unit)),
            _ if then.same_tables(&state.model) => "the commits since then have left the model as it was".to_owned(),
            _ => format!("since then {}", crate::wording::list(then.tables().changes_to(state.model.tables()), 4)),
        },
    };
    let message = format!("the document is at revision {}, not the one in `if_context`; {since}", current.revision);
    Err(ErrorKind::ContextMismatch.because(message))
}

fn check_match(target: &Target, seen: &str, document: &Document, state: &State, unit: Unit) -> Result<EntityId> {
    let stale = |what: String| ErrorKind::StaleEntityState.because(format!("`if_match` is stale: {what}"));
    let entity = state.model.find(target).map_err(|error| match target {
        Target::Id(id) if (1..state.standing.next_id.into()).contains(id) => stale(format!("entity {id} was deleted")),
        _ => error.about("`if_match`"),
    })?;
    if state.model.fingerprint_of(entity).to_string() == seen {
        return Ok(entity.id);
    }
    Err(stale(match document.version_of(entity.id, seen)? {
        None if state.model.holder(entity).is_some() => format!("{entity} or something that it holds has changed"),
        None => format!("it is no recent fingerprint of {entity}"),
        before => Change { id: entity.id, before, after: Some(entity.clone()) }.describe(unit),
    }))
}
