//! What an action gives the engine to do.

use semloop_contracts::{EntityId, HostOp, Result};

use crate::{
    model::{Camera, Tables},
    store::Snapshot,
    transaction::{Part, Scope},
};

/// An action, lowered. Its reach is the subjects of its operations: nothing else may change.
#[derive(Default)]
pub(crate) struct Plan {
    pub operations: Vec<HostOp>,
    /// What `expect` and `as` are about.
    pub result: Vec<EntityId>,
    pub tables: Option<Tables>,
    pub camera: Option<Camera>,
    /// The files of the textures that are new in `tables`.
    pub images: Vec<Vec<u8>>,
    pub check: Option<OwnCheck>,
    /// Done after `operations`, and before `then`.
    pub inner: Option<Inner>,
    /// More of the same step, planned once this much has been applied and checked. The last part's `result` counts.
    pub then: Option<Sequel>,
    /// Whether it returns to an earlier state, of which locks and counts of solids are a part.
    pub rewinds: bool,
    /// Whether all that it does is to give the host's own parameters the values in `tables`.
    pub recomputes: bool,
}

impl Plan {
    pub fn followed_by(self, sequel: impl FnOnce(&mut Scope) -> Result<Plan> + 'static) -> Self {
        debug_assert!(self.then.is_none());
        Self { then: Some(Box::new(sequel)), ..self }
    }
}

impl From<HostOp> for Plan {
    fn from(operation: HostOp) -> Self {
        Self { result: vec![operation.subject()], operations: vec![operation], ..Self::default() }
    }
}

/// An action's own check of its effect, on top of those that every host operation gets.
pub(crate) type OwnCheck = Box<dyn FnOnce(&mut Scope) -> Result<()>>;

pub(crate) type Sequel = Box<dyn FnOnce(&mut Scope) -> Result<Plan>>;

/// Work that consists of other steps.
pub(crate) enum Inner {
    Part(Box<Part>),
    Replay(Box<Snapshot>),
}
