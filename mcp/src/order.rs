//! Calls that write take effect in the order sent, also from a client that does not wait for each answer.

use std::sync::{Arc, Mutex};

use semloop_engine::Turn;
use tokio::sync::{self, OwnedMutexGuard, OwnedRwLockReadGuard};

#[derive(Clone, Default)]
pub(crate) struct Order {
    /// Held by a call until it has its place in the engine's queue, or ends.
    door: Arc<sync::Mutex<()>>,
    /// Shared by the calls that have passed the door and are not answered yet.
    unanswered: Arc<sync::RwLock<()>>,
}

pub(crate) struct Place {
    order: Order,
    held: Mutex<Held>,
}

enum Held {
    Door(#[expect(dead_code, reason = "held for its lock")] OwnedMutexGuard<()>),
    Share(#[expect(dead_code, reason = "held for its lock")] OwnedRwLockReadGuard<()>),
    Nothing,
}

impl Order {
    pub async fn join(&self) -> Arc<Place> {
        let door = self.door.clone().lock_owned().await;
        Arc::new(Place { order: self.clone(), held: Mutex::new(Held::Door(door)) })
    }
}

impl Place {
    /// The writer may keep the place for longer than the caller waits, so dropping it is not enough.
    pub fn leave(&self) {
        drop(self.held.lock().map(|mut held| *held = Held::Nothing));
    }
}

impl Turn for Place {
    fn queued(&self) {
        if let Ok(mut held) = self.held.lock()
            && matches!(*held, Held::Door(_))
        {
            // Only the holder of the door ever asks for more than a share.
            *held = self.order.unanswered.clone().try_read_owned().map_or(Held::Nothing, Held::Share);
        }
    }

    fn await_earlier(&self) {
        if self.held.lock().is_ok_and(|held| matches!(*held, Held::Door(_))) {
            drop(self.order.unanswered.blocking_write());
        }
    }
}
