//! How a provider's promises differ from a baseline, in words.

use serde_json::{Value, json};

use super::Capabilities;
use crate::wording;

#[derive(Debug, PartialEq, Eq)]
pub struct Finding {
    /// Whether a client that relied on the baseline could now be let down.
    pub weaker: bool,
    pub text: String,
}

/// Every difference, the weaker ones first.
pub fn compare(baseline: &Capabilities, current: &Capabilities) -> Vec<Finding> {
    let mut findings = Vec::new();
    let overall = |all: &Capabilities| json!(Capabilities { capabilities: Vec::new(), ..all.clone() });
    fields("the provider", &overall(baseline), &overall(current), &mut findings);
    let offered =
        |all: &'_ Capabilities, key: &str| all.capabilities.iter().find(|it| it.key == key && it.supported).cloned();
    for old in baseline.capabilities.iter().filter(|old| old.supported) {
        match offered(current, &old.key) {
            Some(new) => fields(&old.key, &json!(old), &json!(new), &mut findings),
            None => findings.push(Finding { weaker: true, text: format!("{} is no longer offered", old.key) }),
        }
    }
    let added = current.capabilities.iter().filter(|new| new.supported && offered(baseline, &new.key).is_none());
    findings.extend(added.map(|new| Finding { weaker: false, text: format!("{} is new", new.key) }));
    findings.sort_by_key(|finding| !finding.weaker);
    findings
}

fn fields(subject: &str, old: &Value, new: &Value, findings: &mut Vec<Finding>) {
    let keys = |object: &Value| object.as_object().into_iter().flat_map(|it| it.keys().cloned()).collect::<Vec<_>>();
    let added = keys(new).into_iter().filter(|key| old.get(key).is_none());
    for key in keys(old).into_iter().chain(added) {
        match (&old[&key], &new[&key]) {
            (old, new) if old == new || old.as_f64().is_some_and(|old| Some(old) == new.as_f64()) => {}
            (old @ Value::Object(_), new) => fields(subject, old, new, findings),
            (Value::Array(old), Value::Array(new)) => list(subject, &key, old, new, findings),
            (old, new) => findings.push(Finding {
                weaker: !is_no_worse(&key, old, new),
                text: format!("{subject}: {key} was {}, and is now {}", wording::value(old), wording::value(new)),
            }),
        }
    }
}

/// A change whose direction is not known here counts as weaker.
fn is_no_worse(key: &str, old: &Value, new: &Value) -> bool {
    let is_less_better = key.starts_with("min_") || key == "tolerance_mm" || key == "max_reply_bytes";
    match (key, old.as_f64(), new.as_f64()) {
        (_, Some(old), Some(new)) if is_less_better => new < old,
        (_, Some(old), Some(new)) if key.starts_with("max_") => new > old,
        (_, Some(_), None) => key.starts_with("max_") || key.starts_with("min_"),
        ("exact" | "reports_changes" | "read_only" | "transactional" | "rollback_verified" | "preferred", ..) => {
            new == true
        }
        ("destructive" | "deprecated", ..) => new == false,
        ("safety_class", ..) => new == "read_only" || (new == "strict_mutation" && old != "read_only"),
        _ => false,
    }
}

fn list(subject: &str, key: &str, old: &[Value], new: &[Value], findings: &mut Vec<Finding>) {
    let word = |item: &Value| item.as_str().unwrap_or_default().to_owned();
    let has = |items: &[Value], wanted: &str| {
        items.iter().any(|item| word(item).trim_end_matches('?') == wanted.trim_end_matches('?'))
    };
    let mut find = |weaker, what: String| findings.push(Finding { weaker, text: format!("{subject}: {what}") });
    for lost in old.iter().map(word).filter(|item| !has(new, item)) {
        find(true, format!("`{}` is no longer among its {key}", lost.trim_end_matches('?')));
    }
    for gained in new.iter().filter(|item| !old.contains(item)).map(word) {
        match (key, gained.strip_suffix('?')) {
            ("parameters", None) => find(true, format!("the parameter `{gained}` is now required")),
            ("parameters", Some(name)) => find(false, format!("`{name}` is now an optional parameter")),
            _ => find(false, format!("`{gained}` is now among its {key}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use semloop_contracts::{Descriptor, OpKind};

    use super::*;

    fn descriptor() -> Descriptor {
        Descriptor {
            name: "host".to_owned(),
            host_version: "1".to_owned(),
            operations: OpKind::ALL.into(),
            formats: ["step".to_owned()].into(),
            exact: true,
            reports_changes: true,
            live: false,
            tolerance: 1e-6,
            program: Default::default(),
        }
    }

    fn verdicts(old: &Capabilities, new: &Capabilities) -> Vec<(bool, String)> {
        compare(old, new).into_iter().map(|finding| (finding.weaker, finding.text)).collect()
    }

    #[test]
    fn the_host_s_version_is_no_part_of_a_promise() {
        let upgraded = Capabilities::of(&Descriptor { host_version: "2".to_owned(), ..descriptor() });
        assert_eq!(upgraded.fingerprint(), Capabilities::of(&descriptor()).fingerprint());
    }

    #[test]
    fn each_loss_is_weaker_and_the_same_change_backwards_is_not() {
        type Edit = fn(&mut Capabilities);
        let losses: [(Edit, &str); 10] = [
            (|all| all.exact = false, "the provider: exact was true, and is now false"),
            (|all| all.tolerance_mm = 0.01, "the provider: tolerance_mm was 0.000001, and is now 0.01"),
            (|all| all.formats.clear(), "the provider: `step` is no longer among its formats"),
            (
                |all| drop(all.limits.insert("max_holes".into(), json!(9))),
                "the provider: max_holes was 10000, and is now 9",
            ),
            (
                |all| drop(all.limits.insert("max_cones".into(), json!(9))),
                "the provider: max_cones was none, and is now 9",
            ),
            (|all| all.capabilities[0].supported = false, "action.create_box is no longer offered"),
            (
                |all| all.capabilities[0].rollback_verified = false,
                "action.create_box: rollback_verified was true, and is now false",
            ),
            (
                |all| all.capabilities[0].guarantees.retain(|it| it != "once"),
                "action.create_box: `once` is no longer among its guarantees",
            ),
            (
                |all| all.capabilities[0].parameters[1] = "origin".into(),
                "action.create_box: the parameter `origin` is now required",
            ),
            (
                |all| drop(all.capabilities[0].parameters.remove(1)),
                "action.create_box: `origin` is no longer among its parameters",
            ),
        ];
        let whole = Capabilities::of(&descriptor());
        assert_eq!(verdicts(&whole, &whole), []);
        for (edit, text) in losses {
            let mut lesser = whole.clone();
            edit(&mut lesser);
            assert_eq!(verdicts(&whole, &lesser), [(true, text.to_owned())]);
            assert!(matches!(verdicts(&lesser, &whole)[..], [(false, _)]), "{text}");
            assert_ne!(whole.fingerprint(), lesser.fingerprint());
        }
    }
}
