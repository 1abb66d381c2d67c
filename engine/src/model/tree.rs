//! A persistent map from id to entity that is also a Merkle tree.
//!
//! It is a trie of fixed depth over the id's hexadecimal digits. Its shape depends on the ids alone, not on the
//! order of edits, and an edit copies and rehashes eight nodes however large the model is.

use std::sync::{Arc, OnceLock};

use semloop_contracts::{EntityId, Fingerprint};

use super::Entity;

const DEPTH: u32 = 8;

#[derive(Clone)]
enum Slot {
    Branch(Arc<Node>),
    Leaf(Arc<Entity>),
}

#[derive(Clone, Default)]
struct Node {
    slots: [Option<Slot>; 16],
    hash: OnceLock<Fingerprint>,
}

#[derive(Clone, Default)]
pub(super) struct Tree {
    root: Arc<Node>,
}

fn digit(id: EntityId, level: u32) -> usize {
    (id.0 >> (4 * (DEPTH - 1 - level))) as usize & 15
}

impl Node {
    fn set(&mut self, id: EntityId, level: u32, entity: Option<Arc<Entity>>) {
        self.hash = OnceLock::new();
        let slot = &mut self.slots[digit(id, level)];
        if level == DEPTH - 1 {
            *slot = entity.map(Slot::Leaf);
        } else if let Slot::Branch(child) = slot.get_or_insert_with(|| Slot::Branch(Arc::default())) {
            let child = Arc::make_mut(child);
            child.set(id, level + 1, entity);
            if child.slots.iter().all(Option::is_none) {
                *slot = None;
            }
        }
    }

    fn hash(&self) -> Fingerprint {
        *self.hash.get_or_init(|| {
            let mut bytes = Vec::with_capacity(16 * 33);
            for (digit, slot) in (0u8..).zip(&self.slots) {
                let hash = match slot {
                    None => continue,
                    Some(Slot::Branch(node)) => node.hash(),
                    Some(Slot::Leaf(entity)) => entity.fingerprint(),
                };
                bytes.push(digit);
                bytes.extend(hash.0);
            }
            Fingerprint::of_bytes("node", &bytes)
        })
    }
}

impl Tree {
    pub fn get(&self, id: EntityId) -> Option<&Arc<Entity>> {
        let mut node = &self.root;
        for level in 0..DEPTH {
            match node.slots[digit(id, level)].as_ref()? {
                Slot::Branch(child) => node = child,
                Slot::Leaf(entity) => return Some(entity),
            }
        }
        None
    }

    pub fn set(&mut self, id: EntityId, entity: Option<Arc<Entity>>) {
        Arc::make_mut(&mut self.root).set(id, 0, entity);
    }

    pub fn hash(&self) -> Fingerprint {
        self.root.hash()
    }

    /// The entities from `first` on, in order of id.
    pub fn iter_from(&self, first: EntityId) -> impl Iterator<Item = &Arc<Entity>> {
        let mut stack = Vec::new();
        let mut node = &self.root;
        for level in 0..DEPTH {
            let at = digit(first, level);
            let Some(Slot::Branch(child)) = &node.slots[at] else {
                stack.push(node.slots[at..].iter());
                break;
            };
            stack.push(node.slots[at + 1..].iter());
            node = child;
        }
        std::iter::from_fn(move || {
            loop {
                match stack.last_mut()?.next() {
                    None => drop(stack.pop()),
                    Some(None) => {}
                    Some(Some(Slot::Branch(node))) => stack.push(node.slots.iter()),
                    Some(Some(Slot::Leaf(entity))) => return Some(entity),
                }
            }
        })
    }

    /// The ids whose entities differ between two trees, in order. Shared branches are not visited.
    pub fn differences(&self, other: &Self) -> Vec<EntityId> {
        let mut ids = Vec::new();
        compare(Some(&Slot::Branch(self.root.clone())), Some(&Slot::Branch(other.root.clone())), &mut ids);
        ids
    }
}

fn compare(one: Option<&Slot>, two: Option<&Slot>, ids: &mut Vec<EntityId>) {
    fn child(slot: Option<&Slot>, digit: usize) -> Option<&Slot> {
        if let Some(Slot::Branch(node)) = slot { node.slots[digit].as_ref() } else { None }
    }
    match (one, two) {
        (None, None) => {}
        (Some(Slot::Branch(one)), Some(Slot::Branch(two))) if Arc::ptr_eq(one, two) => {}
        (Some(Slot::Leaf(one)), Some(Slot::Leaf(two))) if one.fingerprint() == two.fingerprint() => {}
        (Some(Slot::Leaf(entity)), _) | (_, Some(Slot::Leaf(entity))) => ids.push(entity.id),
        _ => (0..16).for_each(|digit| compare(child(one, digit), child(two, digit), ids)),
    }
}
