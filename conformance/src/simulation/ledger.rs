//! What the document must hold at each revision, and what must become of a request.

use std::collections::BTreeMap;

use semloop_contracts::{Context, ErrorKind, Fingerprint};

use super::{
    request::{Request, Work},
    world::{Ids, World, differing},
};

/// The world at one revision, and the names that the engine gave it.
pub struct Revision {
    pub world: World,
    pub context: Context,
    pub fingerprint: Fingerprint,
    pub entities: BTreeMap<u32, Fingerprint>,
}

#[derive(Default)]
pub struct Ledger {
    pub revisions: Vec<Revision>,
    /// The parts that a person changed, and no transaction since.
    pub unseen: Ids,
    /// The revisions that a person made in a live host.
    pub by_hand: Vec<usize>,
    pub checkpoints: Vec<(String, usize)>,
    pub quarantined: bool,
}

#[derive(Debug)]
pub enum Forecast {
    /// Refused before the host is touched.
    TurnedAway(ErrorKind),
    Fails(ErrorKind, Option<usize>),
    Lands(World, Ids),
}

impl Ledger {
    pub fn head(&self) -> &Revision {
        &self.revisions[self.number()]
    }

    pub fn number(&self) -> usize {
        self.revisions.len() - 1
    }

    /// Whether a person has changed a part since a revision, and not changed it back before our next edit of it.
    fn has_handiwork(&self, id: u32, since: usize) -> bool {
        let at = |revision: usize| self.revisions[revision].entities.get(&id);
        let edits: Vec<usize> = (since + 1..=self.number()).filter(|edit| at(*edit) != at(edit - 1)).collect();
        let is_by_hand = |edit: &usize| self.by_hand.contains(edit);
        let mut runs = edits.chunk_by(|one, next| is_by_hand(one) == is_by_hand(next));
        runs.any(|run| is_by_hand(&run[0]) && at(run[0] - 1) != at(run[run.len() - 1]))
    }

    /// What a sound host and disk must make of a request.
    pub fn forecast(&self, request: &Request) -> Forecast {
        let head = self.head();
        if self.quarantined {
            return Forecast::TurnedAway(ErrorKind::Quarantined);
        }
        if request.if_context.is_some_and(|seen| seen != self.number()) {
            return Forecast::TurnedAway(ErrorKind::ContextMismatch);
        }
        if request.if_match.iter().any(|(id, seen)| head.entities.get(id) != Some(seen)) {
            return Forecast::TurnedAway(ErrorKind::StaleEntityState);
        }
        let is_guarded = |id: &u32| request.if_context.is_some() || request.if_match.contains_key(id);
        let unguarded: Ids = self.unseen.iter().copied().filter(|id| !is_guarded(id)).collect();
        let mut world = head.world.clone();
        let changed = match &request.work {
            Work::Steps(steps) => {
                for (number, step) in (1..).zip(steps) {
                    if let Err(kind) = world.apply(step, &unguarded) {
                        return Forecast::Fails(kind, Some(number));
                    }
                }
                differing(&head.world.parts, &world.parts)
            }
            Work::Restore { revision, .. } => {
                let earlier = &self.revisions[*revision];
                world = World { last_id: world.last_id, ..earlier.world.clone() };
                // Equal parts can differ in their triangles, and a restore brings those back too.
                let changed = differing(&head.entities, &earlier.entities);
                if !changed.is_disjoint(&unguarded) || changed.iter().any(|id| self.has_handiwork(*id, *revision)) {
                    return Forecast::Fails(ErrorKind::StaleEntityState, Some(1));
                }
                changed
            }
        };
        if world.keeps_rules(&head.world, &changed) {
            Forecast::Lands(world, changed)
        } else {
            Forecast::Fails(ErrorKind::RuleViolated, None)
        }
    }
}
