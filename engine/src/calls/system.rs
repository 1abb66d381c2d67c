//! The server's health and abilities.

use schemars::JsonSchema;
use semloop_contracts::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, View};
use crate::capabilities;

/// Health, the root folder for files, and what is running. It answers at once, even during a long step.
#[derive(Deserialize, JsonSchema)]
pub struct SystemStatus {}

impl Call for SystemStatus {
    const NAME: &'static str = "system_status";

    fn run(self, view: &mut View) -> Result<Value> {
        let (shared, descriptor) = (&view.engine.shared, view.engine.descriptor());
        view.state = shared.document.state_if_free();
        let quarantine = shared.quarantine(&view.state);
        let activity = shared.activity.lock();
        let status = match (&quarantine, &activity.running) {
            (Some(_), _) => "quarantined",
            (None, Some(_)) => "busy",
            (None, None) => "ready",
        };
        let running = activity.running.as_ref();
        Ok(json!({
            "status": status,
            "version": env!("CARGO_PKG_VERSION"),
            "provider": descriptor.name,
            "host_version": descriptor.host_version,
            "document": shared.document.path().to_string_lossy(),
            "root": shared.settings.root.path().to_string_lossy(),
            "holds_write_lock": activity.holds_lock,
            "running": running.map(|(work, since)| json!({"work": work, "seconds": since.elapsed().as_secs_f64()})),
            "queued": activity.queued,
            "quarantine": quarantine,
        }))
    }
}

/// What this provider can do, the limits, and a fingerprint of both.
#[derive(Deserialize, JsonSchema)]
pub struct SystemCapabilities {}

impl Call for SystemCapabilities {
    const NAME: &'static str = "system_capabilities";

    fn run(self, view: &mut View) -> Result<Value> {
        let descriptor = view.engine.descriptor();
        let mut result = capabilities::describe(&descriptor);
        result["capability_fingerprint"] = json!(capabilities::fingerprint(&descriptor));
        Ok(result)
    }
}
