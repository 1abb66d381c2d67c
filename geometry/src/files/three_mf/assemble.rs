//! From build items and their components to parts.

use std::{
    collections::{HashMap, hash_map},
    rc::Rc,
    sync::Arc,
};

use glam::DAffine3;
use semloop_contracts::{Bounds, Error, Mesh, Result, limits::MAX_TRIANGLES};

use super::{
    model::{self, Model, Reference, Totals},
    package::{Entry, Package},
};
use crate::{
    files::{
        Part, check_placed,
        refusal::{check_count, check_points, check_triangles, damaged, too_much},
    },
    mesh::{append, placed, tidy},
};

const MAX_NESTING: usize = 100;

type Key = (Entry, u32);

/// An object whose components have been found.
struct Node {
    key: Key,
    name: Option<String>,
    mesh: Mesh,
    noise: f64,
    children: Vec<(Rc<Node>, DAffine3)>,
    size: Size,
    /// Levels of components below it.
    nesting: usize,
}

/// What flattening takes. It is added up first, because a few nested components can stand for billions.
#[derive(Clone, Copy, Default)]
struct Size {
    points: usize,
    triangles: usize,
    objects: u64,
}

impl Size {
    fn add(&mut self, other: Self) -> Result<()> {
        self.points += other.points;
        self.triangles += other.triangles;
        self.objects += other.objects;
        check_triangles(self.triangles)
            .and(check_points(self.points))
            .and(check_count(self.objects, MAX_TRIANGLES as u64, "objects"))
            .map_err(|error| error.about("with its components expanded"))
    }
}

struct Linker<'a> {
    package: Package<'a>,
    totals: Totals,
    models: HashMap<Entry, Model>,
    /// `None` while the object's own components are being linked.
    nodes: HashMap<Key, Option<Rc<Node>>>,
}

impl Linker<'_> {
    fn model(&mut self, entry: Entry) -> Result<&mut Model> {
        Ok(match self.models.entry(entry) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(slot) => slot.insert(model::read(&mut self.package, entry, &mut self.totals)?),
        })
    }

    fn link(&mut self, from: Entry, reference: &Reference, depth: usize) -> Result<Rc<Node>> {
        let entry = reference.path.as_ref().map_or(Ok(from), |path| self.package.find(path))?;
        let (id, key) = (reference.id, (entry, reference.id));
        if let Some(known) = self.nodes.get(&key) {
            return known.clone().ok_or_else(|| damaged(format!("object {id} is a component of itself, in a cycle")));
        }
        let model = self.model(entry)?;
        let noise = model.noise;
        let Some(mut object) = model.objects.remove(&id) else {
            return Err(damaged(format!("there is no object {id} in {}", self.package.path(entry))));
        };
        if object.auxiliary {
            object = model::Object::default();
        }
        self.nodes.insert(key, None);
        let size = Size { points: object.mesh.points.len(), triangles: object.mesh.triangles.len(), objects: 1 };
        let mut node = Node { key, name: object.name, mesh: object.mesh, noise, children: vec![], size, nesting: 0 };
        for component in &object.components {
            check_nesting(depth + 1)?;
            let child = self.link(entry, component, depth + 1)?;
            if child.size.triangles > 0 {
                node.size.add(child.size)?;
                node.nesting = node.nesting.max(child.nesting + 1);
                node.children.push((child, component.transform));
            }
        }
        check_nesting(node.nesting)?;
        let node = Rc::new(node);
        self.nodes.insert(key, Some(node.clone()));
        Ok(node)
    }
}

fn check_nesting(levels: usize) -> Result<()> {
    if levels > MAX_NESTING {
        let error = too_much(format!("components are nested more than {MAX_NESTING} deep"));
        return Err(error.with_hint("Export it again with its assemblies flattened."));
    }
    Ok(())
}

struct Item {
    name: Option<String>,
    node: Rc<Node>,
    placement: DAffine3,
}

/// The build items, with wrappers round a single component taken off so that copies share their mesh.
fn items(bytes: &[u8]) -> Result<Vec<Item>> {
    let mut package = Package::open(bytes)?;
    let root = package.root_model()?;
    let mut linker = Linker { package, totals: Totals::default(), models: HashMap::new(), nodes: HashMap::new() };
    let references = std::mem::take(&mut linker.model(root)?.items);
    let slicer_names = linker.package.slicer_names();
    let item = |reference: &Reference| {
        let (mut node, mut placement) = (linker.link(root, reference, 0)?, reference.transform);
        let slicer_name = slicer_names.get(&reference.id).filter(|_| node.key.0 == root);
        let mut name = node.name.as_ref().or(slicer_name).cloned();
        while let ([(child, transform)], []) = (&node.children[..], &node.mesh.triangles[..]) {
            name = name.or_else(|| child.name.clone());
            placement *= *transform;
            node = child.clone();
        }
        Ok(Item { name, node, placement })
    };
    references.iter().map(item).collect()
}

pub fn read(bytes: &[u8]) -> Result<Vec<Part>> {
    let items = items(bytes)?;
    let mut total = Size::default();
    let mut shapes: HashMap<Key, Option<Flattened>> = HashMap::new();
    for item in &items {
        if shapes.insert(item.node.key, None).is_none() {
            total.add(item.node.size)?;
        }
    }
    let mut part = |Item { name, node, placement }| {
        let shape = match shapes.entry(node.key).or_default() {
            Some(shape) => shape,
            empty => empty.insert(Flattened::of(&node)?),
        };
        check_placed(&shape.mesh, shape.bounds, &placement)?;
        Ok(Part { name, mesh: shape.mesh.clone(), placement, noise: shape.noise })
    };
    let numbered = |(index, item)| part(item).map_err(|error: Error| error.about(format_args!("build item {index}")));
    (1..).zip(items).map(numbered).collect()
}

struct Flattened {
    mesh: Arc<Mesh>,
    bounds: Option<Bounds>,
    noise: f64,
}

impl Flattened {
    fn of(node: &Node) -> Result<Self> {
        let (mut mesh, mut noise) = (Mesh::default(), 0.0_f64);
        let mut pending = vec![(node, DAffine3::IDENTITY)];
        while let Some((node, placement)) = pending.pop() {
            if !node.mesh.triangles.is_empty() {
                check_placed(&node.mesh, node.mesh.bounds(), &placement)?;
                append(&mut mesh, &placed(&node.mesh, &placement));
                let stretch = (0..3).map(|axis| placement.matrix3.col(axis).length()).fold(0.0, f64::max);
                noise = noise.max(stretch * node.noise);
            }
            pending.extend(node.children.iter().rev().map(|(child, transform)| (&**child, placement * *transform)));
        }
        let mesh = tidy(mesh);
        Ok(Self { bounds: mesh.bounds(), mesh: Arc::new(mesh), noise })
    }
}
