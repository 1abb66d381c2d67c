//! The difference in one entity between two states, as data and in words.

use std::sync::Arc;

use semloop_contracts::{Affected, EntityId, Unit};
use serde_json::{Map, Value, json};

use super::Entity;
use crate::wording;

/// At least one side is present.
#[derive(Clone)]
pub(crate) struct Change {
    pub id: EntityId,
    pub before: Option<Arc<Entity>>,
    pub after: Option<Arc<Entity>>,
}

impl Change {
    pub fn affected(changes: &[Self]) -> Affected {
        let mut affected = Affected::default();
        for change in changes {
            match (&change.before, &change.after) {
                (None, _) => affected.created.push(change.id),
                (_, None) => affected.deleted.push(change.id),
                _ => affected.modified.push(change.id),
            }
        }
        affected
    }

    pub fn verb(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "created",
            (_, None) => "deleted",
            _ => "modified",
        }
    }

    /// The entity as last seen.
    pub fn entity(&self) -> &Arc<Entity> {
        self.after.as_ref().or(self.before.as_ref()).expect("a change has a side")
    }

    /// What differs in a modified entity: each key with its figures, and the same as a phrase.
    fn aspects(&self, unit: Unit) -> Vec<(&'static str, Value, String)> {
        let (Some(before), Some(after)) = (&self.before, &self.after) else { return Vec::new() };
        let mut aspects = Vec::new();
        let reshaped = match (before.shape(), after.shape()) {
            (Some(old), Some(new)) => old.layout != new.layout,
            _ => before.body != after.body && before.is_loose(),
        };
        if reshaped {
            aspects.push(("reshaped", json!(true), "reshaped".to_owned()));
        }
        if before.native != after.native {
            let broken = after.native.as_ref().and_then(|native| native.broken.as_ref());
            let phrase = broken.map_or("edited in the host's own terms".to_owned(), |why| format!("broken ({why})"));
            aspects.push(("native", json!(after.native), phrase));
        }
        let delta = after.placement * before.placement.inverse();
        // In another parent's frame, a new placement need not be a move.
        let same_frame = before.parent == after.parent;
        if !same_frame && before.placement != after.placement {
            aspects.push(("reframed", json!(true), "placed in another frame".to_owned()));
        }
        if same_frame && before.placement.matrix3 != after.placement.matrix3 {
            let linear = delta.matrix3;
            if (linear * linear.transpose()).abs_diff_eq(glam::DMat3::IDENTITY, 1e-9) && linear.determinant() > 0.0 {
                let (axis, angle) = glam::DQuat::from_mat3(&linear).to_axis_angle();
                let (axis, degrees) = (Unit::Mm.report_point(axis), Unit::Mm.report(angle.to_degrees(), 1));
                let phrase = format!("rotated {}° about {}", wording::number(degrees), wording::point(axis));
                aspects.push(("rotated", json!({"axis": axis, "degrees": degrees}), phrase));
            } else {
                let how = if linear.determinant() < 0.0 { "mirrored" } else { "scaled" };
                aspects.push((how, json!(true), how.to_owned()));
            }
        }
        if same_frame && before.placement != after.placement {
            let center = before.measures().map_or(before.placement.translation, |measures| measures.bounds.center());
            let vector = unit.report_point(delta.transform_point3(center) - center);
            if vector != [0.0; 3] {
                aspects.push(("moved_by", json!(vector), format!("moved by {} {unit}", wording::point(vector))));
            }
        }
        for ((key, from), (_, to)) in comparable(before, unit).into_iter().zip(comparable(after, unit)) {
            if from != to {
                let phrase = format!("{key} {} → {}", wording::value(&from), wording::value(&to));
                aspects.push((key, json!({"from": from, "to": to}), phrase));
            }
        }
        aspects
    }

    /// A row of a diff.
    pub fn to_json(&self, unit: Unit) -> Value {
        let entity = self.entity();
        let mut row = json!({"persistent_id": self.id, "name": entity.properties.name, "kind": entity.kind()});
        if self.before.is_some() && self.after.is_some() {
            let aspects = self.aspects(unit).into_iter().map(|(key, figures, _)| (key.to_owned(), figures));
            row["changes"] = Value::Object(aspects.collect::<Map<_, _>>());
        } else {
            row["volume"] = json!(entity.state(unit).volume);
        }
        row["summary"] = json!(self.describe(unit));
        row
    }

    /// Such as `"lid" (id 2) moved by [0, 0, 5] mm`.
    pub fn describe(&self, unit: Unit) -> String {
        let what = match (&self.before, &self.after) {
            (None, _) | (_, None) => format!("was {}", self.verb()),
            _ => self.aspects(unit).into_iter().map(|(.., phrase)| phrase).collect::<Vec<_>>().join(", "),
        };
        format!("{} {}", self.entity(), if what.is_empty() { "changed in the last digits" } else { &what })
    }
}

fn comparable(entity: &Entity, unit: Unit) -> [(&'static str, Value); 14] {
    let state = entity.state(unit);
    [
        ("volume", json!(state.volume)),
        ("area", json!(state.area)),
        ("solids", json!(state.solids)),
        ("kind", json!(state.kind)),
        ("parent", json!(state.parent)),
        ("definition", json!(state.definition)),
        ("name", json!(state.name)),
        ("tag", json!(state.tag)),
        ("material", json!(state.material)),
        ("back_material", json!(entity.properties.back_material)),
        ("casts_shadows", json!(!entity.properties.casts_no_shadows)),
        ("receives_shadows", json!(!entity.properties.receives_no_shadows)),
        ("hidden", json!(state.hidden)),
        ("locked", json!(state.locked)),
    ]
}

/// The first few changes in one sentence.
pub(crate) fn summarize(changes: &[Change], unit: Unit) -> String {
    const SHOWN: usize = 4;
    let mut phrases: Vec<String> = changes.iter().take(SHOWN).map(|change| change.describe(unit)).collect();
    if changes.len() > SHOWN {
        phrases.push(format!("and {} more", changes.len() - SHOWN));
    }
    phrases.join("; ")
}
