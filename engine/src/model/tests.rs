use std::collections::BTreeMap;

use glam::DAffine3;
use proptest::{prelude::*, test_runner::RngSeed};
use semloop_contracts::{Accuracy, Bounds, Measures, PlacedShape, Properties, ShapeKey};

use super::*;

fn entity(id: u32, parent: Option<u32>, x: f64, body: Body) -> Arc<Entity> {
    Entity::new(EntityFacts {
        id: EntityId(id),
        parent: parent.map(EntityId),
        placement: DAffine3::from_translation(DVec3::X * x),
        properties: Properties { name: Some(format!("n{}", x as u32 % 3)), ..Properties::default() },
        body,
        native: None,
    })
}

fn model_of(entities: impl IntoIterator<Item = Arc<Entity>>) -> Model {
    let mut model = Model::default();
    entities.into_iter().for_each(|entity| model.set(entity.id, Some(entity)));
    model
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_model_depends_on_its_entities_and_not_on_its_history(
        edits in prop::collection::vec((prop_oneof![0u32..40, any::<u32>()], prop::option::of(0u8..6)), 0..80),
        from in 0u32..40,
    ) {
        let (mut model, mut plain) = (Model::default(), BTreeMap::new());
        for (id, x) in edits {
            let (earlier, new) = (model.clone(), x.map(|x| entity(id, None, x.into(), Body::Group)));
            let old = match &new { Some(new) => plain.insert(id, new.clone()), None => plain.remove(&id) };
            let same = old.map(|old| old.fingerprint()) == new.as_ref().map(|new| new.fingerprint());
            model.set(EntityId(id), new);
            prop_assert_eq!(earlier.fingerprint() == model.fingerprint(), same);
            let changed: Vec<u32> = earlier.changes_to(&model).iter().map(|change| change.id.0).collect();
            prop_assert_eq!(changed, if same { vec![] } else { vec![id] });
        }
        prop_assert_eq!(model.summary(), model_of(plain.values().rev().cloned()).summary());
        prop_assert!(model.iter_from(EntityId(from)).map(|entity| entity.id.0).eq(plain.range(from..).map(|(id, _)| *id)));
        let named = plain.values().filter(|entity| entity.properties.name.as_deref() == Some("n1"));
        prop_assert!(model.named("n1").eq(named.map(|entity| entity.id)));
    }
}

#[test]
fn a_definition_appears_once_for_each_instance_and_nowhere_else() {
    let shape = Body::Shape(PlacedShape {
        key: ShapeKey::of(b""),
        layout: Fingerprint::of_bytes("", b""),
        defect: None,
        measures: Measures {
            volume: Some(1.0),
            area: 6.0,
            bounds: Bounds { min: DVec3::ZERO, max: DVec3::ONE },
            solids: 1,
            accuracy: Accuracy::default(),
            faceting: Vec::new(),
        },
    });
    let model = model_of([
        entity(1, None, 0.0, Body::Definition),
        entity(2, Some(1), 1.0, shape),
        entity(3, None, 10.0, Body::Instance(EntityId(1))),
        entity(4, None, 100.0, Body::Group),
        entity(5, Some(4), 20.0, Body::Instance(EntityId(1))),
    ]);
    let places = |found: Vec<Occurrence>| found.iter().map(|at| at.placement.translation.x).collect::<Vec<_>>();
    assert_eq!(model.active_count(), 2);
    assert_eq!(places(model.scene().unwrap()), [11.0, 121.0]);
    assert_eq!(places(model.occurrences(model.get(EntityId(5))).unwrap()), [121.0]);
}
