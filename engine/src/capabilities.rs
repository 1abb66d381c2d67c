//! What the engine can do on a provider, derived from the action table.

use semloop_contracts::{Descriptor, Fingerprint, limits};
use serde_json::{Value, json};

use crate::actions;

/// The stated limits, by name.
pub fn limits() -> Value {
    json!({
        "steps_per_transaction": limits::MAX_STEPS,
        "new_entities_per_transaction": limits::MAX_NEW_ENTITIES,
        "triangles_per_shape_or_file": limits::MAX_TRIANGLES,
        "holes_per_step": limits::MAX_HOLES,
        "edges_per_profile": limits::MAX_PROFILE_EDGES,
        "file_bytes": limits::MAX_FILE_BYTES,
        "request_bytes": limits::MAX_REQUEST_BYTES,
        "reply_bytes": limits::MAX_REPLY_BYTES,
        "name_characters": limits::MAX_NAME_CHARS,
        "smallest_size_mm": limits::MIN_SIZE_MM,
        "largest_coordinate_mm": limits::MAX_EXTENT_MM,
    })
}

/// What a provider promises, without anything that depends on the machine that it runs on.
pub fn describe(descriptor: &Descriptor) -> Value {
    let supported = actions::all().iter().filter(|action| action.missing_on(descriptor).is_none());
    json!({
        "provider": descriptor.name,
        "exact": descriptor.exact,
        "formats": descriptor.formats,
        "live": descriptor.live,
        "reports_changes": descriptor.reports_changes,
        "actions": supported.map(|action| action.name).collect::<Vec<_>>(),
        "limits": limits(),
    })
}

pub fn fingerprint(descriptor: &Descriptor) -> Fingerprint {
    Fingerprint::of("capabilities", &describe(descriptor))
}
