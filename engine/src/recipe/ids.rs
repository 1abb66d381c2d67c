//! The ids that a step took, kept so that it takes the same ones when it runs again.

use semloop_contracts::EntityId;
use serde::{Deserialize, Serialize};

/// For each step of a placed part, or for the one step, the batches of ids in the order that it asked for them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ids {
    batches: Vec<Vec<Vec<EntityId>>>,
    /// Whether it makes a row of like things, whose count may change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_series: bool,
}

impl Ids {
    pub fn peek(&self, [step, batch]: [usize; 2]) -> &[EntityId] {
        self.batches.get(step).and_then(|batches| batches.get(batch)).map_or(&[], Vec::as_slice)
    }

    pub fn batch(&mut self, [step, batch]: [usize; 2]) -> &mut Vec<EntityId> {
        self.batches.resize(self.batches.len().max(step + 1), Vec::new());
        let batches = &mut self.batches[step];
        batches.resize(batches.len().max(batch + 1), Vec::new());
        &mut batches[batch]
    }

    /// Each id with its address, such as `0.1.3`.
    pub fn addressed(&self) -> impl Iterator<Item = (EntityId, [usize; 3])> {
        self.batches.iter().enumerate().flat_map(|(step, batches)| {
            let ids = batches.iter().enumerate();
            ids.flat_map(move |(batch, ids)| ids.iter().enumerate().map(move |(at, id)| (*id, [step, batch, at])))
        })
    }

    pub fn at(&self, address: &str) -> Option<EntityId> {
        let indices = address.split('.').map(|index| index.parse().ok()).collect::<Option<Vec<usize>>>()?;
        let [step, batch, at] = indices[..].try_into().ok()?;
        self.peek([step, batch]).get(at).copied()
    }
}
