//! Guarded booleans: line up, nudge, combine, check, regroup.

use semloop_contracts::{BooleanOp, ErrorKind, FacedMesh, Result};

use crate::{
    curved, faces,
    job::{self, Job},
    kernel::Operand,
    nudge, soundness, surface,
    topology::{self, Shell},
    tree::Tree,
    triangle::Triangle,
};

/// The relative rounding error of a sum over triangles.
const SUM_ROUNDING: f64 = 1e-14;

/// The result, or nothing if that would be the target as it is. The face ids of the operands must differ.
pub fn combine(target: &FacedMesh, operation: BooleanOp, tool: &FacedMesh, job: &Job) -> Result<Option<FacedMesh>> {
    let nothing_left = || ErrorKind::InvalidGeometry.because(format!("nothing would be left after the {operation}"));
    if topology::bounds(&target.mesh).grown(2.0 * job.eps).intersection(topology::bounds(&tool.mesh)).is_none() {
        return match operation {
            BooleanOp::Union => {
                job::within_budget(target.face_of.len() + tool.face_of.len())?;
                Ok(Some(topology::compose([target.clone(), tool.clone()])))
            }
            BooleanOp::Difference => Ok(None),
            BooleanOp::Intersect => Err(nothing_left()),
        };
    }

    let tool = curved::lined_up(target, tool, job)?;
    let first_new = target.faces.len();
    let (left, right) = (Operand::new(target, 0)?, Operand::new(&tool, first_new)?);
    let moves = nudge::moves(&left.faced.mesh, operation, &right.faced, job)?;
    let (mesh, face_of) = left.boolean(operation, right, &moves, job)?;
    job::within_budget(mesh.triangles.len())?;

    let cut = operation == BooleanOp::Difference;
    let new_faces = tool.faces.iter().map(|&face| if cut { surface::flipped(face) } else { face });
    let faces = target.faces.iter().copied().chain(new_faces).collect();
    let (result, shells) = soundness::without_dust(FacedMesh { mesh, faces, face_of }, job.eps);
    if shells.iter().all(|shell| shell.thickness() < job.eps) {
        return Err(nothing_left());
    }
    let is_new = |triangle: usize| result.face_of[triangle] as usize >= first_new;
    let new_triangles = (0..result.face_of.len()).filter(|&index| is_new(index));
    let new_area: f64 = new_triangles.map(|index| Triangle::of(&result.mesh, index).area).sum();
    let farthest_move = moves.iter().map(|(_, by)| by.length()).fold(0.0, f64::max);
    let depth = farthest_move.clamp(job.eps / 4.0, job.eps);
    if same_material(&topology::shells(&target.mesh), &shells, new_area, depth) {
        return Ok(None);
    }
    soundness::check(&result.mesh, &shells, is_new, job)?;
    Ok(Some(faces::regrouped(result, job.eps)))
}

/// Whether the tool did no more than graze the target, to `depth` over `new_area`.
fn same_material(before: &[Shell], after: &[Shell], new_area: f64, depth: f64) -> bool {
    let volume = |shells: &[Shell]| shells.iter().map(|shell| shell.volume).sum::<f64>();
    let allowed = depth * new_area + SUM_ROUNDING * volume(before);
    before.len() == after.len() && (volume(after) - volume(before)).abs() <= allowed
}

/// The union of any number of parts, with as few booleans as their bounds allow.
pub fn unite(parts: Vec<FacedMesh>, job: &Job) -> Result<FacedMesh> {
    let mut layers: Vec<FacedMesh> = disjoint_layers(parts, job)?.into_iter().map(topology::compose).collect();
    // In pairs, so that no triangle goes through more than a logarithm of booleans.
    while layers.len() > 1 {
        let mut rest = std::mem::take(&mut layers).into_iter();
        while let Some(first) = rest.next() {
            let united = rest.next().map(|second| combine(&first, BooleanOp::Union, &second, job)).transpose()?;
            layers.push(united.flatten().unwrap_or(first));
        }
    }
    Ok(layers.pop().unwrap_or_default())
}

/// Sorts the parts into layers within which no two bounds touch.
fn disjoint_layers(parts: Vec<FacedMesh>, job: &Job) -> Result<Vec<Vec<FacedMesh>>> {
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
    Ok(layers)
}
