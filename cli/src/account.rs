//! Receipts as a person reads them.

use semloop_contracts::{Check, CheckSource, EntityState, Error, Receipt, Reply, Unit};
use semloop_engine::wording::{number, value};
use serde_json::Value;

/// The action of each step of a plan.
pub fn actions_of(plan: &Value) -> Vec<String> {
    let steps = plan["steps"].as_array().into_iter().flatten();
    steps.map(|step| step["action"].as_str().unwrap_or_default().to_owned()).collect()
}

/// Text from a file or a client, made safe to print on a terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() { letter.escape_default().to_string() } else { letter.into() })
        .collect()
}

pub fn failure(error: &Error) -> String {
    let step = error.step.map(|step| format!(" at step {step}")).unwrap_or_default();
    format!("Refused{step} ({}): {}\n  {}", error.kind, printable(&error.message), printable(&error.hint))
}

pub fn receipt(receipt: &Receipt, actions: &[String]) -> String {
    let checks = &receipt.validation.checks;
    let mut lines = Vec::new();
    for group in checks.chunk_by(|one, two| one.step == two.step) {
        lines.push(match group[0].step {
            Some(step) => format!("Step {step}: {}", actions.get(step - 1).map_or("", String::as_str)),
            None => "Rules".to_owned(),
        });
        lines.extend(group.iter().map(check));
    }
    let total = receipt.totals.map_or(checks.len(), |totals| totals.checks);
    if total > checks.len() {
        lines.push(format!("… and {} more checks", total - checks.len()));
    }
    lines.extend((!lines.is_empty()).then(String::new));
    lines.push(match &receipt.error {
        Some(error) => failure(error),
        None if receipt.dry_run => format!("Dry run: all {total} checks passed. Nothing was kept."),
        None if receipt.mutation.replayed => format!("Committed earlier, as revision {}.", receipt.context.revision),
        None => format!("Committed as revision {}: all {total} checks passed.", receipt.context.revision),
    });
    match receipt.rollback.filter(|_| receipt.error.is_some()) {
        Some(rollback) if rollback.verified => lines.push(format!(
            "Rolled back, and verified: the model has its earlier fingerprint, {:.12}.",
            receipt.model.before.model_fingerprint
        )),
        Some(_) => lines.push("Nothing was committed, but the host's rollback could not be verified.".to_owned()),
        None => lines.extend(receipt.error.as_ref().map(|_| "Nothing was changed.".to_owned())),
    }
    lines.extend(receipt.entity_states.iter().map(|state| entity(state, receipt.unit)));
    if let Some(totals) = receipt.totals.filter(|totals| totals.entity_states > receipt.entity_states.len()) {
        lines.push(format!("  … and {} more", totals.entity_states - receipt.entity_states.len()));
    }
    lines.extend(receipt.notes.iter().map(|note| format!("Note: {}", printable(note))));
    lines.join("\n")
}

fn check(check: &Check) -> String {
    let verdict = if check.passed { "ok    " } else { "FAILED" };
    let field =
        if check.source == CheckSource::Expect { format!("expect.{}", check.field) } else { printable(&check.field) };
    let (actual, expected) = (value(&check.actual), value(&check.expected));
    let margin = check.tolerance.filter(|margin| *margin > 0.0).map(|margin| format!(" ± {}", number(margin)));
    let figures = match &check.actual {
        Value::Bool(_) if check.expected == true => String::new(),
        _ if actual == expected => actual,
        _ => format!("{actual}  (wanted {expected}{})", margin.unwrap_or_default()),
    };
    format!("  {verdict} {field:<20} {figures}").trim_end().to_owned()
}

fn entity(state: &EntityState, unit: Unit) -> String {
    let name = state.name.as_deref().unwrap_or("entity");
    let mut parts = vec![format!("  {} (id {}): {}", printable(name), state.persistent_id, state.kind)];
    parts.extend(state.bounds.map(|bounds| format!("{} {unit}", bounds.size.map(number).join(" × "))));
    let margin =
        Some(state.accuracy.volume).filter(|margin| *margin > 0.0).map(|margin| format!(" ± {}", number(margin)));
    parts.extend(state.volume.map(|volume| format!("volume {}{} {unit}³", number(volume), margin.unwrap_or_default())));
    parts.extend((state.solids > 1).then(|| format!("in {} pieces", state.solids)));
    parts.join(", ")
}

pub fn export(reply: &Reply) -> String {
    let result = &reply.result;
    let file = printable(result["file"].as_str().unwrap_or_default());
    if result["width"].is_u64() {
        return format!("Wrote {file}: {} × {} pixels.", result["width"], result["height"]);
    }
    if let Some(steps) = result["steps"].as_u64() {
        return format!("Wrote {file}: a plan of {steps} steps.");
    }
    if let Some(drawing) = result["drawing"].as_str() {
        let [width, height] = [0, 1].map(|axis| value(&result["bounds"]["size"][axis]));
        let (unit, area) = (reply.unit, value(&result["area"]));
        return format!("Wrote {file}, and read it back: {drawing}, {width} × {height} {unit}, area {area} {unit}².");
    }
    if result["area"].is_null() && result["parts"].is_null() {
        return format!("Wrote {file}: {} bytes.", result["size_bytes"]);
    }
    let pieces = match result["triangles"].as_u64() {
        Some(triangles) => format!("{triangles} triangles"),
        None => format!("exact geometry in {} part(s)", result["parts"]),
    };
    let volume = result["volume"].as_f64().map(|volume| format!("closed, volume {} {}³", number(volume), reply.unit));
    format!("Wrote {file}, and read it back: {}, {}.", pieces, volume.as_deref().unwrap_or("not closed"))
}
