//! Booleans with many tools, in as few steps as their bounds allow.

use semloop_contracts::{BooleanOp, ErrorKind, FacedMesh, Result};

use crate::{boolean, job::Job, topology, tree::Tree};

/// Combines the target with the union of the tools. Nothing, if that leaves it as it is.
pub fn combine(
    target: &FacedMesh,
    operation: BooleanOp,
    tools: Vec<FacedMesh>,
    job: &Job,
) -> Result<Option<FacedMesh>> {
    let layers = disjoint_layers(tools, job)?;
    if let [tool] = &layers[..] {
        return boolean::combine(target, operation, tool, job);
    }
    match merged(layers.clone(), job).and_then(|tool| boolean::combine(target, operation, &tool, job)) {
        // Tools that touch along an edge run into each other when they are nudged. One after the other, they cannot.
        Err(error) if error.kind == ErrorKind::InvalidGeometry && operation != BooleanOp::Intersect => {
            layers.iter().try_fold(None, |so_far: Option<FacedMesh>, tool| {
                Ok(boolean::combine(so_far.as_ref().unwrap_or(target), operation, tool, job)?.or(so_far))
            })
        }
        result => result,
    }
}

pub fn unite(parts: Vec<FacedMesh>, job: &Job) -> Result<FacedMesh> {
    merged(disjoint_layers(parts, job)?, job)
}

/// Unites in pairs, so that no triangle goes through more than a logarithm of booleans.
fn merged(mut layers: Vec<FacedMesh>, job: &Job) -> Result<FacedMesh> {
    while layers.len() > 1 {
        let mut rest = std::mem::take(&mut layers).into_iter();
        while let Some(first) = rest.next() {
            let united = rest.next().map(|second| boolean::combine(&first, BooleanOp::Union, &second, job));
            layers.push(united.transpose()?.flatten().unwrap_or(first));
        }
    }
    Ok(layers.pop().unwrap_or_default())
}

/// Composes the parts into layers within which no two bounds touch.
fn disjoint_layers(parts: Vec<FacedMesh>, job: &Job) -> Result<Vec<FacedMesh>> {
    let bounds: Vec<_> = parts.iter().map(|part| topology::bounds(&part.mesh).grown(job.eps)).collect();
    let tree = Tree::new(bounds.iter().enumerate().map(|(index, bounds)| ((*bounds).into(), index)));
    let (mut layers, mut layer_of): (Vec<Vec<FacedMesh>>, Vec<usize>) = (Vec::new(), Vec::new());
    for (part, bounds) in parts.into_iter().zip(bounds) {
        job.go_on()?;
        let mut taken = vec![false; layers.len()];
        tree.meeting(&bounds.into(), |other| {
            if let Some(&layer) = layer_of.get(other) {
                taken[layer] = true;
            }
        });
        let layer = taken.iter().position(|taken| !taken).unwrap_or(layers.len());
        layers.resize_with(layers.len().max(layer + 1), Vec::new);
        layers[layer].push(part);
        layer_of.push(layer);
    }
    Ok(layers.into_iter().map(topology::compose).collect())
}
