use std::sync::Arc;

use parking_lot::Mutex;

/// Tells running work that nobody wants its result any more. Clones share one signal.
#[derive(Clone, Default)]
pub struct Stop(Arc<Mutex<Signal>>);

#[derive(Default)]
struct Signal {
    requested: bool,
    hook: Option<Box<dyn FnOnce() + Send>>,
}

impl Stop {
    pub fn request(&self) {
        let hook = {
            let mut signal = self.0.lock();
            signal.requested = true;
            signal.hook.take()
        };
        if let Some(hook) = hook {
            hook();
        }
    }

    pub fn is_requested(&self) -> bool {
        self.0.lock().requested
    }

    /// Runs `hook` when a stop is requested, or now if it has been. It replaces the previous hook.
    pub fn on_request(&self, hook: impl FnOnce() + Send + 'static) {
        let mut signal = self.0.lock();
        if signal.requested {
            drop(signal);
            hook();
        } else {
            signal.hook = Some(Box::new(hook));
        }
    }
}
