//! One mutation, in the contract's order of work, as a translation into the engine's loop.

use std::{cell::RefCell, time::Duration};

use semloop_contracts::{Body, Context, EntityId, Error, ErrorKind, Receipt, Unit};
use semloop_engine::{
    model::Entity,
    store::{Document, State},
    translation::{Translated, Translator, Trial},
};
use serde_json::{Value, json};

use super::{
    Request,
    actions::{self, Action, Plan, Planner},
    convenience::Convenience,
    expect::Expect,
    failure::{Failure, Result, ensure, failure},
    guards,
    params::Params,
    receipts::{Evidence, Scene, replayed},
    verdict::Verdict,
    view::{View, require_type, unit_of},
};

pub const TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone, Copy)]
pub enum Style {
    /// The caller gives the action, `params` and `expect`.
    Direct,
    Convenience(Convenience),
    /// The reply is the plan's description alone, and every failure is an envelope.
    Legacy(Planner),
}

struct Operation {
    style: Style,
    arguments: Value,
    action: Option<&'static Action>,
    /// Set once the contract's transaction has begun, after which a failure is a rollback receipt.
    has_begun: bool,
    path: Vec<EntityId>,
    planned: Option<(Plan, Option<Expect>)>,
    evidence: Evidence,
    /// A failure of the adapter's own, which the engine sees only as a refusal.
    failure: Option<Failure>,
}

pub fn execute(request: &Request, style: Style) -> Result<Value> {
    let mut arguments = request.arguments.clone();
    let id = arguments.as_object_mut().and_then(|all| all.shift_remove("operation_id"));
    let operation_id = id.and_then(|id| id.as_str().map(str::to_owned));
    let translator = Box::new(Operation {
        style,
        arguments: arguments.clone(),
        action: None,
        has_begun: false,
        path: Vec::new(),
        planned: None,
        evidence: Evidence::default(),
        failure: None,
    });
    // The contract's ids have 32 digits, so the receipt's own id cannot stand in.
    let id = operation_id.clone().unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string());
    let translated = Translated {
        command: request.name,
        request: arguments,
        operation_id: Some(id.clone()),
        timeout: TIMEOUT,
        translator,
    };
    // The engine replays commits. The contract replays rollbacks too.
    let earlier = operation_id.map(|id| request.engine.translated_receipt(&id)).transpose()?.flatten();
    if let Some(Receipt { translation: Some(first), mutation, .. }) = earlier
        && first["committed"] == false
    {
        ensure(mutation.request_hash == translated.hash(), "mutation_id_reuse", || {
            format!("the operation id {id} was used for a different request")
        })?;
        return Ok(replayed(first));
    }
    let receipt = request.engine.execute_translated(translated, request.caller);
    match (receipt.translation, receipt.error) {
        (Some(reply), _) => Ok(if receipt.mutation.replayed { replayed(reply) } else { reply }),
        (None, Some(error)) => Err(error.about(format!("operation {id}")).into()),
        (None, None) => Err(failure("internal_error", "the commit has no receipt in this contract")),
    }
}

impl Operation {
    fn plan(&mut self, state: &State, document: &Document) -> Result<Value> {
        let (shapes, context) = (|entity: &Entity| document.shape_of(entity), document.context(state));
        let mut view = View::new(state, unit_of(&self.arguments, &state.model), &shapes);
        let all = self.arguments.clone();
        let (arguments, if_match) = (Params { values: &all, unit: view.unit }, &all["if_match"]);
        let (name, params) = match self.style {
            Style::Legacy(plan) => return Ok(self.adopt(plan(arguments, &view)?, None)),
            Style::Direct => {
                let says_something = all["expect"].as_object().is_some_and(|expect| !expect.is_empty());
                ensure(says_something, "invalid_argument", || "`expect` must not be empty".to_owned())?;
                (arguments.text("action")?, all["params"].clone())
            }
            Style::Convenience(tool) => {
                if let Some(types) = tool.reads {
                    require_type(view.find(arguments.pid("persistent_id")?)?, types)?;
                }
                (tool.action, (tool.params)(arguments, &view)?)
            }
        };
        guards::check_context(&all["if_context"], state, document, &view)?;
        guards::enter(&all["target_context"], &mut view)?;
        self.path = view.path.clone();
        self.evidence = Evidence::new(name, &all, Scene::of(&mut view, &context), view.unit);

        let params = Params { values: &params, unit: view.unit };
        let action = actions::find(name).inspect_err(|_| self.has_begun = true)?;
        self.action = Some(action);
        if let Style::Convenience(Convenience { reads: Some(_), .. }) = self.style {
            guards::check_match(if_match, action, params, &view)?;
        }
        let plan = match action.prepare(params, &view) {
            Err(failure) if action.preflight => return Err(failure),
            plan => plan,
        };
        let matched = guards::check_match(if_match, action, params, &view)?;

        self.has_begun = true;
        let given = match (&self.style, &plan) {
            (Style::Direct, _) => &all["expect"],
            (_, plan) => &plan.as_ref().map_err(Failure::clone)?.implied,
        };
        let (expect, plan) = (Expect::read(given, action.expect, view.unit)?, plan?);
        expect.fits(action.expect, &plan.implied)?;
        plan.late_fault.clone().map_or(Ok(()), Err)?;
        let mut lowered = self.adopt(plan, Some(expect));
        // The engine lets only a guarded request touch what a person changed.
        lowered["if_context"] = json!(arguments.has("if_context").then_some(context));
        lowered["if_match"] = matched.into();
        Ok(lowered)
    }

    fn adopt(&mut self, mut plan: Plan, expect: Option<Expect>) -> Value {
        let steps = std::mem::take(&mut plan.steps);
        self.planned = Some((plan, expect));
        Value::from_iter([("steps", steps.into()), ("unit", json!(Unit::Mm))])
    }

    fn check(&mut self, trial: Trial) -> Result<()> {
        let (plan, expect) = self.planned.take().ok_or_else(|| failure("internal_error", "nothing was planned"))?;
        let (changed, lookup) = (trial.changed(), RefCell::new(trial.shapes));
        let shapes = |entity: &Entity| lookup.borrow_mut()(entity);
        let unit = unit_of(&self.arguments, &trial.before.model);
        let before = || View { path: self.path.clone(), ..View::new(trial.before, unit, &shapes) };
        let after = View { model: trial.after, camera: trial.camera, ..before() };
        let results = trial.labels.get("result").cloned().unwrap_or_default();
        let mut verdict = Verdict::new(before(), after, &changed, results);

        let state = (plan.describe)(&verdict)?;
        if let Some(expect) = expect {
            let mut seen = state.clone();
            if plan.about_back {
                seen["material"] = state["back_material"].clone();
            }
            expect.check(&seen, &mut verdict);
        }
        (plan.check)(&mut verdict)?;
        self.evidence.state = state;
        self.record(verdict, &trial.context);
        Ok(())
    }

    fn record(&mut self, Verdict { mut after, affected, rows, .. }: Verdict, context: &Context) {
        let shows_it = |id: &EntityId| after.model.get(*id).is_some_and(|entity| entity.body != Body::Definition);
        self.evidence.reached = after.model.containers(after.holder()).into_iter().filter(shows_it).collect();
        self.evidence.after = Scene::of(&mut after, context);
        (self.evidence.affected, self.evidence.rows) = (affected, rows);
    }

    fn refuse(&mut self, failure: Failure) -> Error {
        let kind = serde_json::from_value(json!(failure.kind)).unwrap_or(ErrorKind::InvalidArgument);
        let error = kind.because(&failure.message).with_hint(&failure.hint);
        self.failure = Some(failure);
        error
    }

    /// The contract's name for a failure of the engine's, and whether it would have been found before the transaction.
    fn translate(&self, error: &Error) -> (Failure, bool) {
        use ErrorKind::*;
        let failure = Failure::from(error.clone());
        match (error.kind, self.action) {
            (InvalidGeometry, Some(Action { fails_as: kind @ "boolean_failed", .. })) => {
                (Failure { kind: (*kind).to_owned(), ..failure }, false)
            }
            (NoEffect | ValidationFailed | GeometryExecutionFailed, action) => {
                let kind = action.map_or("geometry_execution_failed", |action| action.fails_as).to_owned();
                (Failure { kind, ..failure }, false)
            }
            // A request that can be sent again, or whose outcome is open, must not be stored as rolled back.
            (kind, _) if error.retryable || kind == UnknownCommit => (failure, true),
            (RuleViolated | SemanticStateInvalid | InternalError | Quarantined, _) => (failure, false),
            (_, action) => (failure, action.is_none_or(|action| action.preflight)),
        }
    }
}

impl Translator for Operation {
    fn lower(&mut self, state: &State, document: &Document) -> semloop_contracts::Result<Value> {
        self.plan(state, document).map_err(|failure| self.refuse(failure))
    }

    fn judge(&mut self, trial: Trial) -> semloop_contracts::Result<()> {
        self.check(trial).map_err(|failure| self.refuse(failure))?;
        self.evidence.first_failed_row().map_or(Ok(()), |row| {
            let message = format!(
                "`{}` is {}, not {}",
                row["field"].as_str().unwrap_or_default(),
                row["actual"],
                row["expected"]
            );
            Err(ErrorKind::ValidationFailed.because(message))
        })
    }

    fn reply(&mut self, receipt: &Receipt) -> Value {
        let Some(error) = &receipt.error else {
            return match self.style {
                Style::Legacy(_) => self.evidence.state.clone(),
                _ => self.evidence.committed(receipt),
            };
        };
        let (failure, is_early) = self.failure.clone().map_or_else(|| self.translate(error), |own| (own, false));
        if is_early || !self.has_begun {
            let mut envelope = failure.envelope();
            if error.kind == ErrorKind::UnknownCommit {
                envelope["error"]["operation_id"] = json!(receipt.mutation.id);
            }
            return envelope;
        }
        self.evidence.rolled_back(receipt, &failure)
    }
}
