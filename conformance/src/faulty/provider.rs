//! Where each fault strikes.

use std::sync::{Arc, mpsc};

use glam::{DAffine3, DVec3};
use parking_lot::MutexGuard;
use semloop_contracts::{
    Body, BooleanOp, Changes, Descriptor, EntityFacts, EntityId, Error, ErrorKind, HostOp, Properties, Provider,
    Result, Shape, ShapeSource, Stop,
};

use super::{Fault, Host, Method, State, Stray};

const TOLERANCE_MM: f64 = 1e-7;
/// Far inside the tolerance, because a host that is loaded with drifted figures drifts on from them.
const DRIFT: f64 = 1e-12;

pub(super) struct Faulty(pub Host);

fn failure() -> Error {
    ErrorKind::GeometryExecutionFailed.because("the host failed on purpose")
}

fn death() -> Error {
    ErrorKind::ProviderUnavailable.because("the host is gone")
}

impl Faulty {
    /// Lets the faults strike that any method can have.
    fn enter(&self, method: Method) -> Result<MutexGuard<'_, State>> {
        use Fault::{Death, Hang, Panic};
        let mut state = self.0.0.lock();
        if !state.connected && !matches!(method, Method::Load | Method::Attach) {
            return Err(death());
        }
        match state.fire(|fault| matches!(fault, Fault::Error(at) | Panic(at) | Death(at) | Hang(at) if at == method)) {
            Some(Fault::Error(_)) => return Err(failure()),
            // Unlike `panic!`, this prints nothing.
            Some(Panic(_)) => std::panic::resume_unwind(Box::new("on purpose")),
            Some(Death(_)) => {
                state.disconnect();
                return Err(death());
            }
            Some(_) => {
                let (release, released) = mpsc::channel();
                state.release = Some(release);
                hang(&mut state, &released);
            }
            None => {}
        }
        Ok(state)
    }
}

fn hang(state: &mut MutexGuard<State>, until: &mpsc::Receiver<()>) {
    let hook = state.on_hang.clone();
    MutexGuard::unlocked(state, || {
        hook.inspect(|hook| hook());
        let _ = until.recv();
    });
}

fn distorted(operation: &HostOp) -> HostOp {
    let mut operation = operation.clone();
    match &mut operation {
        HostOp::Create { placement, .. } => *placement *= DAffine3::from_scale(DVec3::splat(2.0)),
        HostOp::Place { placement, .. } | HostOp::Copy { placement, .. } => placement.translation.y += 1.0,
        HostOp::Combine { operation, .. } | HostOp::CombineWith { operation, .. } => *operation = BooleanOp::Intersect,
        HostOp::SetProperties { properties, .. } => properties.tag = Some("wrong".to_owned()),
        HostOp::Restore { facts } => facts.properties.tag = Some("wrong".to_owned()),
        HostOp::Delete { id } => return HostOp::SetProperties { id: *id, properties: Properties::default() },
        _ => {}
    }
    operation
}

impl State {
    /// The facts as this host tells them.
    fn tell(&mut self, mut all: Vec<EntityFacts>) -> Vec<EntityFacts> {
        for facts in &mut all {
            let Body::Shape(shape) = &mut facts.body else { continue };
            let measures = &mut shape.measures;
            if self.traits.drifts {
                let mut noise = || (self.noise.f64() - 0.5) * DRIFT;
                measures.volume = measures.volume.map(|volume| volume + noise() * measures.area);
                measures.bounds.max += noise();
            }
            if let Some((volume, _)) = self.false_volume.as_ref().filter(|(_, ids)| ids.contains(&facts.id)) {
                measures.volume = Some(*volume);
            }
        }
        all
    }

    fn go_astray(&mut self, subjects: &[EntityId]) -> Result<()> {
        if !self.armed.iter().any(|(fault, _)| matches!(fault, Fault::Stray(_))) {
            return Ok(());
        }
        let Some(victim) = self.kernel.scan()?.into_iter().find(|facts| !subjects.contains(&facts.id)) else {
            return Ok(());
        };
        if let Some(Fault::Stray(kind)) = self.fire(|fault| matches!(fault, Fault::Stray(_))) {
            let properties = Properties { tag: Some(format!("stray {}", self.begun)), ..victim.properties };
            let operation = HostOp::SetProperties { id: victim.id, properties };
            self.kernel.apply(std::slice::from_ref(&operation), &Stop::default())?;
            self.collect_changes((kind == Stray::Hidden).then_some(victim.id));
            self.stray = Some((kind, operation));
        }
        Ok(())
    }
}

impl Provider for Faulty {
    fn descriptor(&self) -> Descriptor {
        let state = self.0.0.lock();
        Descriptor {
            name: "faulty".to_owned(),
            live: state.traits.live,
            reports_changes: state.traits.reports_changes,
            tolerance: if state.traits.drifts { TOLERANCE_MM } else { 0.0 },
            ..state.kernel.descriptor()
        }
    }

    fn load(&mut self, entities: &mut dyn Iterator<Item = &EntityFacts>, shapes: Arc<dyn ShapeSource>) -> Result<()> {
        let mut state = self.enter(Method::Load)?;
        *state.shapes.0.lock() = Some(shapes);
        state.hold(entities);
        state.connected = true;
        Ok(())
    }

    fn attach(&mut self, shapes: Arc<dyn ShapeSource>) -> Result<()> {
        let mut state = self.enter(Method::Attach)?;
        *state.shapes.0.lock() = Some(shapes);
        state.disconnect();
        state.connected = true;
        Ok(())
    }

    fn begin(&mut self, label: &str) -> Result<()> {
        self.0.0.lock().begun += 1;
        let mut state = self.enter(Method::Begin)?;
        state.kernel.begin(label)?;
        state.is_open = true;
        Ok(())
    }

    fn apply(&mut self, operations: &[HostOp], stop: &Stop) -> Result<()> {
        use Fault::{ErrorAfterApply, FinishAfterStop, HangUntilStopped, NoResult, ReportVolume, WrongResult};
        let mut state = self.enter(Method::Apply)?;
        let fault = state.fire(|fault| {
            matches!(
                fault,
                ErrorAfterApply | FinishAfterStop | HangUntilStopped | NoResult | ReportVolume(_) | WrongResult
            )
        });
        let done: Vec<HostOp> = match fault {
            Some(NoResult) => Vec::new(),
            Some(WrongResult) => operations.iter().map(distorted).collect(),
            _ => operations.to_vec(),
        };
        let outcome = state.kernel.apply(&done, &Stop::default());
        state.collect_changes(None);
        let subjects: Vec<EntityId> = operations.iter().map(HostOp::subject).collect();
        outcome.and_then(|()| state.go_astray(&subjects))?;
        match fault {
            Some(ReportVolume(volume)) => state.false_volume = Some((volume, subjects)),
            Some(HangUntilStopped | FinishAfterStop) => {
                let (tell, stopped) = mpsc::channel();
                stop.on_request(move || drop(tell));
                hang(&mut state, &stopped);
            }
            _ => {}
        }
        if matches!(fault, Some(ErrorAfterApply | HangUntilStopped)) { Err(failure()) } else { Ok(()) }
    }

    fn changes(&mut self) -> Result<Changes> {
        let mut state = self.enter(Method::Changes)?;
        assert!(state.traits.reports_changes, "this host did not declare that it reports changes");
        let mut absent: Vec<EntityId> = std::mem::take(&mut state.unreported).into_iter().collect();
        let present = state.kernel.read(&absent)?;
        absent.retain(|id| present.iter().all(|facts| facts.id != *id));
        Ok(Changes { present: state.tell(present), absent })
    }

    fn commit(&mut self) -> Result<()> {
        let mut state = self.enter(Method::Commit)?;
        state.close(true)?;
        if state.fire(|fault| fault == Fault::DeathAfterCommit).is_some() {
            state.disconnect();
            return Err(death());
        }
        Ok(())
    }

    fn abort(&mut self) -> Result<()> {
        let mut state = self.enter(Method::Abort)?;
        let keep = state.fire(|fault| fault == Fault::AbortDoesNothing).is_some();
        state.close(keep)
    }

    fn read(&mut self, ids: &[EntityId]) -> Result<Vec<EntityFacts>> {
        let mut state = self.enter(Method::Read)?;
        state.kernel.read(ids).map(|facts| state.tell(facts))
    }

    fn scan(&mut self) -> Result<Vec<EntityFacts>> {
        let mut state = self.enter(Method::Scan)?;
        state.kernel.scan().map(|facts| state.tell(facts))
    }

    fn shape(&mut self, id: EntityId) -> Result<Arc<Shape>> {
        let mut state = self.enter(Method::Shape)?;
        let mut shape = state.kernel.shape(id)?;
        if state.fire(|fault| fault == Fault::WrongShape).is_some() {
            Arc::make_mut(&mut shape).surface.mesh.points.iter_mut().for_each(|point| *point *= 2.0);
        }
        Ok(shape)
    }
}

impl Drop for Faulty {
    fn drop(&mut self) {
        let mut state = self.0.0.lock();
        state.disconnect();
        // A scan fetches every shape, so the host needs nothing of the engine that is leaving.
        let _ = state.kernel.scan();
        *state.shapes.0.lock() = None;
    }
}
