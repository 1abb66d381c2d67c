//! The ids that a step took, kept so that it takes the same ones when it runs again.

use semloop_contracts::EntityId;
use serde::{Deserialize, Serialize};

/// For each step of a placed part, or for the one step, the batches of ids in the order that it asked for them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ids {
    batches: Vec<Vec<Batch>>,
    /// Whether it makes a row of like things, whose count may change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_series: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Batch {
    pub ids: Vec<EntityId>,
    /// If these are copies of a container's members: each one's original, with the parent of that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub originals: Vec<(EntityId, Option<EntityId>)>,
}

impl Ids {
    pub fn peek(&self, [step, batch]: [usize; 2]) -> &[EntityId] {
        self.batches.get(step).and_then(|batches| batches.get(batch)).map_or(&[], |batch| &batch.ids)
    }

    pub fn batch(&mut self, [step, batch]: [usize; 2]) -> &mut Batch {
        self.batches.resize(self.batches.len().max(step + 1), Vec::new());
        let batches = &mut self.batches[step];
        batches.resize(batches.len().max(batch + 1), Batch::default());
        &mut batches[batch]
    }

    /// Gives up the ids of a placed part's members, since another plan may make other things in their places.
    pub fn forget_members(&mut self) {
        self.batches.truncate(1);
    }

    /// Those of one step of a placed part and the steps after it, as if that were the first.
    pub fn since_step(&self, first: usize) -> Self {
        Self { batches: self.batches.get(first..).unwrap_or_default().to_vec(), ..*self }
    }

    pub fn batches(&self) -> impl Iterator<Item = ([usize; 2], &Batch)> {
        let steps = self.batches.iter().enumerate();
        steps.flat_map(|(step, batches)| batches.iter().enumerate().map(move |(at, batch)| ([step, at], batch)))
    }

    /// The id at an address such as `0.1.3`.
    pub fn at(&self, address: &str) -> Option<EntityId> {
        let indices = address.split('.').map(|index| index.parse().ok()).collect::<Option<Vec<usize>>>()?;
        let [step, batch, at] = indices[..].try_into().ok()?;
        self.peek([step, batch]).get(at).copied()
    }
}
