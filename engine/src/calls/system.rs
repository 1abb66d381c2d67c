//! The server's health and abilities.

use schemars::JsonSchema;
use semloop_contracts::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Paging, View};
use crate::capabilities::Capabilities;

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
            (None, None) if activity.host_trouble.is_some() => "waiting_for_host",
            (None, None) => "ready",
        };
        let running = activity.running.as_ref();
        let mut health = json!({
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
        });
        if descriptor.live {
            health["host_trouble"] = json!(activity.host_trouble);
        }
        Ok(health)
    }
}

/// What this provider promises: limits, and a descriptor of each action, query and tool, a page at a time.
#[derive(Deserialize, JsonSchema)]
pub struct SystemCapabilities {
    /// Only descriptors whose key contains this, such as "hole" or "tool.".
    key: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

impl Call for SystemCapabilities {
    const NAME: &'static str = "system_capabilities";

    fn run(self, view: &mut View) -> Result<Value> {
        // The rest of the reply takes more room than an ordinary page's.
        const MOST_PER_PAGE: usize = 7;
        let descriptor = view.engine.descriptor();
        let all = Capabilities::with_scripts(&descriptor, view.engine.settings().scripts.as_deref());
        let chosen: Vec<_> =
            all.capabilities.iter().filter(|it| it.key.contains(self.key.as_deref().unwrap_or(""))).collect();
        let paging = Paging { limit: Some(self.paging.limit().min(MOST_PER_PAGE)), ..self.paging };
        let (page, next) = paging.by_offset(&chosen, |capability| capability)?;
        let mut result = json!(Capabilities { capabilities: Vec::new(), ..all.clone() });
        result["capability_fingerprint"] = json!(all.fingerprint());
        result["observed_runtime"] = json!({"host_version": descriptor.host_version});
        result["actions"] = json!(all.supported("action."));
        result["preferred_tools"] = json!(all.supported("tool."));
        result["compatibility_tools"] = json!([]);
        (result["capabilities"], result["total"], result["next_cursor"]) = (json!(page), json!(chosen.len()), next);
        Ok(result)
    }
}
