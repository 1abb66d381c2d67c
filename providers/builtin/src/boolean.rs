//! Guarded booleans: line up, nudge, combine, check, regroup.

use semloop_contracts::{BooleanOp, Error, ErrorKind, FacedMesh, Result};

use crate::{
    curved, faces,
    job::{self, Job},
    kernel::{self, Operand, Outcome},
    nudge::{self, Manner},
    refine, soundness, surface,
    topology::{self, Shell},
    triangle::Triangle,
};

/// The relative rounding error of a sum over triangles.
const SUM_ROUNDING: f64 = 1e-14;

/// The steps that a nudge leaves are up to this many times its farthest move.
const WELD_PER_MOVE: f64 = 4.0;

/// The result, or nothing if that would be the target as it is. The face ids of the operands must differ.
pub fn combine(target: &FacedMesh, operation: BooleanOp, tool: &FacedMesh, job: &Job) -> Result<Option<FacedMesh>> {
    let (bounds, tool_bounds) = (topology::bounds(&target.mesh), topology::bounds(&tool.mesh));
    if bounds.grown(2.0 * job.eps).intersection(tool_bounds).is_none() {
        return match operation {
            BooleanOp::Union => {
                job::within_budget(target.face_of.len() + tool.face_of.len())?;
                Ok(Some(topology::compose([target.clone(), tool.clone()])))
            }
            BooleanOp::Difference => Ok(None),
            BooleanOp::Intersect => Err(nothing_left(operation)),
        };
    }
    let tool = curved::lined_up(target, tool, job)?;
    let task = Task {
        target: Operand::new(&refine::for_holes(target, &tool.mesh), 0)?,
        operation,
        tool: Operand::new(&tool, target.faces.len())?,
        before: topology::shells(&target.mesh),
        reach: bounds.union(tool_bounds).reach(),
        job,
    };
    let mut verdict = task.attempt(Manner::GENTLE)?;
    for manner in Manner::FALLBACKS {
        if matches!(verdict, Verdict::Unsound(_)) {
            verdict = task.attempt(manner)?;
        }
    }
    match verdict {
        Verdict::Changed(result) => Ok(Some(faces::regrouped(result, job.eps))),
        Verdict::Unchanged => Ok(None),
        Verdict::Unsound(error) => Err(error),
    }
}

fn nothing_left(operation: BooleanOp) -> Error {
    ErrorKind::InvalidGeometry.because(format!("nothing would be left after the {operation}"))
}

struct Task<'a> {
    target: Operand,
    operation: BooleanOp,
    tool: Operand,
    /// The shells of the target as it is stored.
    before: Vec<Shell>,
    reach: f64,
    job: &'a Job<'a>,
}

enum Verdict {
    Changed(FacedMesh),
    Unchanged,
    Unsound(Error),
}

impl Task<'_> {
    fn attempt(&self, manner: Manner) -> Result<Verdict> {
        let Self { target, operation, tool, job, .. } = self;
        let moves = nudge::moves(&target.faced.mesh, *operation, &tool.faced, manner, job)?;
        let farthest_move = moves.iter().map(|(_, by)| by.length()).fold(0.0, f64::max);
        let weld = (WELD_PER_MOVE * farthest_move).min(job.eps);
        let Outcome { mesh, face_of, stray } = target.boolean(*operation, tool, &moves, weld, job)?;
        job::within_budget(mesh.triangles.len())?;
        if let Some(at) = stray {
            return Ok(Verdict::Unsound(soundness::unsound("a torn face", at, job)));
        }

        let is_cut = *operation == BooleanOp::Difference;
        let new_faces = tool.faced.faces.iter().map(|&face| if is_cut { surface::flipped(face) } else { face });
        let faces = target.faced.faces.iter().copied().chain(new_faces).collect();
        let (result, shells) = soundness::without_dust(FacedMesh { mesh, faces, face_of }, job.eps);
        if shells.iter().all(|shell| shell.thickness() < job.eps) {
            return Err(nothing_left(*operation));
        }
        let is_new = |triangle: usize| result.face_of[triangle] as usize >= target.faced.faces.len();
        let new =
            (0..result.face_of.len()).filter(|&index| is_new(index)).map(|index| Triangle::of(&result.mesh, index));
        if self.is_grazed(&shells, new, farthest_move) {
            return Ok(Verdict::Unchanged);
        }
        Ok(soundness::fault(&result.mesh, &shells, is_new, job)?.map_or(Verdict::Changed(result), Verdict::Unsound))
    }

    /// Whether the change in volume is no more than the nudge and rounding explain. `new` are the tool's triangles.
    fn is_grazed(&self, after: &[Shell], new: impl Iterator<Item = Triangle>, farthest_move: f64) -> bool {
        let eps = self.job.eps;
        let total = |shells: &[Shell], figure: fn(&Shell) -> f64| shells.iter().map(figure).sum::<f64>();
        let [old_volume, new_volume] = [&self.before, after].map(|shells| total(shells, |shell| shell.volume));
        let (mut new_area, mut widest, mut edges) = (0.0, 0.0_f64, 0.0);
        for triangle in new {
            new_area += triangle.area;
            widest = widest.max(triangle.width);
            edges += 3.0 * triangle.bounds().size().length();
        }
        // A foil or a slit has no volume to speak of, but it has area.
        let [old_area, area] = [&self.before, after].map(|shells| total(shells, |shell| shell.area));
        let is_area_kept = (area - old_area).abs() <= 4.0 * eps * (edges + 100.0 * self.reach);
        let shaved = new_area * farthest_move.clamp(eps / 4.0, eps);
        // Welding moves the surface a little anywhere. That must not pass for a change, nor hide a real face.
        let drift = (WELD_PER_MOVE * farthest_move).max(kernel::PRECISION * self.reach);
        let is_dent = widest <= drift.max(10.0 * eps) && new_area <= 10.0 * drift * self.reach;
        let welded = if is_dent { drift * old_area } else { 0.0 };
        self.before.len() == after.len()
            && is_area_kept
            && (new_volume - old_volume).abs() <= shaved + welded + SUM_ROUNDING * old_volume
    }
}
