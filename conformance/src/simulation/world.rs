//! The simple model that the engine is held to: boxes with pockets, in whole millimetres.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DMat3, IVec3};
use semloop_contracts::{EntityFacts, ErrorKind};

pub type Ids = BTreeSet<u32>;
pub type Parts = BTreeMap<u32, Part>;

/// The pocket in slot `n` is 1 × 1 and 2ⁿ deep, so the volume that a box lacks says which pockets it has.
pub const SLOTS: i32 = 3;
pub const LEAST_SIZE: i32 = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub name: Option<String>,
    pub origin: IVec3,
    pub size: IVec3,
    /// A bit for each slot that is cut.
    pub pockets: i32,
    pub tag: Option<String>,
    pub locked: bool,
}

impl Part {
    pub fn new(name: &str, origin: IVec3, size: IVec3) -> Self {
        Self { name: Some(name.to_owned()), origin, size, pockets: 0, tag: None, locked: false }
    }

    pub fn volume(&self) -> f64 {
        (self.size.element_product() - self.pockets).into()
    }

    fn area(&self) -> f64 {
        let IVec3 { x, y, z } = self.size;
        (2 * (x * y + y * z + z * x) + 4 * self.pockets).into()
    }

    /// The origin and size of the box that cuts a slot, from above.
    pub fn cutter(&self, slot: i32) -> [IVec3; 2] {
        let depth = 1 << slot;
        [self.origin + IVec3::new(1 + 2 * slot, 1, self.size.z - depth), IVec3::new(1, 1, depth + 1)]
    }

    /// The part whose closed-form figures these are, if there is one.
    fn read(facts: &EntityFacts) -> Option<Self> {
        let (measures, properties) = (facts.measures()?, facts.properties.clone());
        let (bounds, volume) = (measures.bounds, measures.volume?);
        let (origin, size) = (bounds.min.round().as_ivec3(), bounds.size().round().as_ivec3());
        let pockets = size.element_product() - volume.round() as i32;
        let part =
            Self { name: properties.name, origin, size, pockets, tag: properties.tag, locked: properties.locked };
        let fits = (0..1 << SLOTS).contains(&pockets)
            && size.min_element() >= LEAST_SIZE
            && facts.placement.matrix3 == DMat3::IDENTITY
            && bounds.min.abs_diff_eq(origin.as_dvec3(), 1e-6)
            && bounds.size().abs_diff_eq(size.as_dvec3(), 1e-6)
            && (volume - part.volume()).abs() < 1e-6
            && (measures.area - part.area()).abs() < 1e-6;
        fits.then_some(part)
    }

    fn excess(&self, fence: i32) -> i32 {
        (self.origin.x + self.size.x - fence).max(0)
    }
}

/// Gives nothing if any entity is not a box with pockets.
pub fn read_parts<'a>(all: impl IntoIterator<Item = &'a EntityFacts>) -> Option<Parts> {
    all.into_iter().map(|facts| Some((facts.id.0, Part::read(facts)?))).collect()
}

pub fn differing<T: PartialEq>(one: &BTreeMap<u32, T>, two: &BTreeMap<u32, T>) -> Ids {
    one.keys().chain(two.keys()).copied().filter(|id| one.get(id) != two.get(id)).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    Protect(u32),
    /// No part reaches past this x.
    Fence(i32),
}

#[derive(Clone, Debug)]
pub enum Step {
    Create {
        name: String,
        origin: IVec3,
        size: IVec3,
    },
    Copy {
        id: u32,
        name: String,
    },
    Pocket {
        id: u32,
        slot: i32,
        cutter: [IVec3; 2],
    },
    /// `volume` is the step's `expect`.
    Move {
        id: u32,
        vector: IVec3,
        volume: Option<f64>,
    },
    Tag {
        id: u32,
        tag: String,
    },
    Lock {
        id: u32,
        locked: bool,
    },
    Delete {
        id: u32,
    },
    SetRule {
        name: &'static str,
        rule: Rule,
    },
    RemoveRule {
        name: &'static str,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct World {
    pub parts: Parts,
    pub rules: BTreeMap<&'static str, Rule>,
    /// The highest id that was ever committed.
    pub last_id: u32,
}

impl World {
    /// This world after somebody else left these parts in it.
    pub fn with_parts(&self, parts: Parts) -> Self {
        Self { last_id: parts.keys().copied().fold(self.last_id, u32::max), parts, rules: self.rules.clone() }
    }

    /// `unguarded` are the parts that a person changed, and that the request has no guard on.
    pub fn apply(&mut self, step: &Step, unguarded: &Ids) -> Result<(), ErrorKind> {
        match step {
            Step::Create { name, origin, size } => self.add(Part::new(name, *origin, *size))?,
            Step::Copy { id, name } => {
                self.add(Part { name: Some(name.clone()), locked: false, ..self.part(*id)?.clone() })?;
            }
            Step::Pocket { id, slot, .. } => {
                let part = self.changeable(*id, unguarded, false)?;
                if part.pockets & (1 << slot) != 0 {
                    return Err(ErrorKind::NoEffect);
                }
                part.pockets |= 1 << slot;
            }
            Step::Move { id, vector, volume } => {
                let part = self.changeable(*id, unguarded, false)?;
                if volume.is_some_and(|volume| volume != part.volume()) {
                    return Err(ErrorKind::ValidationFailed);
                }
                part.origin += *vector;
            }
            Step::Tag { id, tag } => {
                let is_idle = self.part(*id)?.tag.as_ref() == Some(tag);
                self.changeable(*id, unguarded, is_idle)?.tag = Some(tag.clone());
            }
            Step::Lock { id, locked } => self.changeable(*id, unguarded, true)?.locked = *locked,
            Step::Delete { id } => {
                self.changeable(*id, unguarded, false)?;
                self.parts.remove(id);
            }
            Step::SetRule { name, rule } => {
                if let Rule::Protect(id) = rule {
                    self.part(*id)?;
                }
                self.rules.insert(name, *rule);
            }
            Step::RemoveRule { name } => drop(self.rules.remove(name).ok_or(ErrorKind::ObjectNotFound)?),
        }
        Ok(())
    }

    /// A new rule must hold. A standing one refuses only what makes it worse.
    pub fn keeps_rules(&self, before: &Self, changed: &Ids) -> bool {
        self.rules.iter().all(|(name, rule)| match (*rule, before.rules.get(name) == Some(rule)) {
            (Rule::Protect(id), false) => self.parts.contains_key(&id),
            (Rule::Protect(id), true) => !(changed.contains(&id) && before.parts.contains_key(&id)),
            (Rule::Fence(x), is_standing) => self.parts.iter().all(|(id, part)| {
                let earlier = before.parts.get(id).filter(|old| is_standing && old.name == part.name);
                part.excess(x) <= earlier.map_or(0, |old| old.excess(x))
            }),
        })
    }

    fn part(&self, id: u32) -> Result<&Part, ErrorKind> {
        self.parts.get(&id).ok_or(ErrorKind::ObjectNotFound)
    }

    fn changeable(&mut self, id: u32, unguarded: &Ids, despite_lock: bool) -> Result<&mut Part, ErrorKind> {
        match self.parts.get_mut(&id) {
            None => Err(ErrorKind::ObjectNotFound),
            Some(_) if unguarded.contains(&id) => Err(ErrorKind::StaleEntityState),
            Some(part) if part.locked && !despite_lock => Err(ErrorKind::LockedObject),
            Some(part) => Ok(part),
        }
    }

    fn add(&mut self, part: Part) -> Result<(), ErrorKind> {
        if self.parts.values().any(|other| other.name == part.name) {
            return Err(ErrorKind::AlreadyExists);
        }
        self.last_id += 1;
        self.parts.insert(self.last_id, part);
        Ok(())
    }
}
