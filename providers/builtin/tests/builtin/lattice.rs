//! Random booleans of boxes on a coarse lattice, where nearly every face is flush. Counting cells gives the truth.

use std::collections::BTreeSet;

use glam::{DVec3, IVec3};
use semloop_contracts::{BooleanOp::*, *};

use crate::support::*;

const CELL: DVec3 = DVec3::new(7.1, 5.3, 3.7);
type Cells = BTreeSet<[i32; 3]>;

fn block(low: IVec3, high: IVec3) -> (Solid, Cells) {
    let cells =
        (low.x..high.x).flat_map(|x| (low.y..high.y).flat_map(move |y| (low.z..high.z).map(move |z| [x, y, z])));
    (Solid::Box { origin: low.as_dvec3() * CELL, size: (high - low).as_dvec3() * CELL }, cells.collect())
}

fn random_block(dice: &mut Dice) -> (Solid, Cells) {
    let [one, two] = [(); 2].map(|()| (dice.offset(2.0) + 2.0).as_ivec3());
    block(one.min(two), one.max(two) + 1)
}

/// Volume, area, and pieces that are joined by faces.
fn figures(cells: &Cells) -> (f64, f64, u32) {
    let (mut unseen, mut area, mut pieces) = (cells.clone(), 0.0, 0);
    while let Some(first) = unseen.pop_first() {
        pieces += 1;
        let mut open = vec![first];
        while let Some(cell) = open.pop() {
            for (axis, step) in [(0, -1), (0, 1), (1, -1), (1, 1), (2, -1), (2, 1)] {
                let mut next = cell;
                next[axis] += step;
                if !cells.contains(&next) {
                    area += CELL.element_product() / CELL[axis];
                } else if unseen.remove(&next) {
                    open.push(next);
                }
            }
        }
    }
    (cells.len() as f64 * CELL.element_product(), area, pieces)
}

fn run(seed: u64, is_posed: bool, is_saved: bool) -> std::result::Result<(), String> {
    let (mut dice, mut bench) = (Dice(seed), Bench::new());
    let pose = if is_posed { dice.pose(100.0) } else { HOME };
    let (start, mut cells) = block(IVec3::ZERO, IVec3::new(3, 3, 2));
    let mut id = bench.create(posed(&start, &pose));
    for step in 0..10 {
        if is_saved && step == 3 {
            let saved = through_stl(bench.mesh(id));
            id = bench.create(saved);
        }
        let operation =
            [Union, Difference, Union, Difference, Difference, Union, Intersect][dice.between(0.0, 6.3) as usize];
        let (tools, covered): (Vec<Solid>, Vec<Cells>) = (0..1 + step % 3 / 2).map(|_| random_block(&mut dice)).unzip();
        let covered: Cells = covered.into_iter().flatten().collect();
        let next = match operation {
            Union => &cells | &covered,
            Difference => &cells - &covered,
            Intersect => &cells & &covered,
        };
        let before = bench.placed(id).key;
        match bench.combine(id, operation, tools.iter().map(|tool| posed(tool, &pose)).collect()) {
            Err(error) if next.is_empty() && error.message.contains("nothing would be left") => continue,
            Err(error) => return Err(format!("refused at {step} {operation}: {error}")),
            Ok(()) => {}
        }
        let ((volume, area, solids), found) = (figures(&next), bench.placed(id));
        let errors = [found.measures.volume.unwrap() / volume - 1.0, found.measures.area / area - 1.0];
        if errors.iter().any(|error| error.abs() > if is_saved { 3e-5 } else { 1e-10 }) {
            return Err(format!("figures at {step} {operation}: off by {errors:?}"));
        } else if found.measures.solids != solids {
            return Err(format!("solids at {step} {operation}: {} for {solids}", found.measures.solids));
        } else if (found.key == before) != (next == cells) {
            return Err(format!("effect at {step} {operation}"));
        }
        cells = next;
    }
    Ok(())
}

fn check(is_posed: bool, is_saved: bool) {
    let failed = |seed| run(seed, is_posed, is_saved).err().map(|failure| format!("{seed}: {failure}"));
    let failures: Vec<String> = (0..4 * samples()).filter_map(failed).collect();
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn upright() {
    check(false, false);
}

#[test]
fn in_any_pose() {
    check(true, false);
}

#[test]
fn upright_through_stl() {
    check(false, true);
}

#[test]
fn in_any_pose_through_stl() {
    check(true, true);
}

fn random_round(dice: &mut Dice) -> Solid {
    let (at, size) = ((dice.offset(2.0) + 2.0).floor() * 2.1, (dice.offset(1.5) + 2.5).floor() * 2.1);
    match dice.between(0.0, 6.3) as usize {
        axis @ 0..3 => cylinder(at.into(), DVec3::AXES[axis], size.x, size.y),
        3..6 => cuboid(at.into(), size.into()),
        _ => Solid::Sphere { center: at, radius: size.x },
    }
}

/// Round tools on the lattice are tangent to most things. A cut and an intersection must share out the target.
#[test]
fn round_tools_lose_no_material() {
    let mut failures = Vec::new();
    for seed in 0..samples() {
        let (mut dice, mut bench) = (Dice(seed), Bench::new());
        let pose = dice.pose(100.0);
        let mut id = bench.create_at(cuboid([0.0; 3], [8.4; 3]), pose);
        for step in 0..5 {
            let tool = posed(&random_round(&mut dice), &pose);
            let alone = bench.create_at(posed(&tool, &pose.inverse()), pose);
            let [target, tool_volume] = [id, alone].map(|id| bench.measures(id).volume.unwrap());
            let results = [Union, Difference, Intersect].map(|operation| {
                let copy = bench.copy(id, pose);
                match bench.combine(copy, operation, vec![tool.clone()]) {
                    Ok(()) => (copy, bench.measures(copy).volume.unwrap()),
                    Err(error) if error.message.contains("nothing would be left") => (id, 0.0),
                    Err(error) => {
                        failures.push(format!("{seed}: refused at {step} {operation}: {error}"));
                        (id, f64::NAN)
                    }
                }
            });
            let [united, cut, shared] = results.map(|result| result.1);
            let errors = [cut + shared - target, united - cut - tool_volume];
            if errors.iter().any(|error| error.abs() > 1e-9 * united) {
                failures.push(format!("{seed}: figures at {step}: off by {errors:?}"));
            }
            id = results[step % 2].0;
        }
        let (saved, volume) = (through_stl(bench.mesh(id)), bench.measures(id).volume.unwrap());
        let id = bench.create(saved);
        let PlacedShape { measures, defect, .. } = bench.placed(id);
        if measures.volume.is_none_or(|found| (found - volume).abs() > 2e-5 * measures.area) {
            failures.push(format!("{seed}: after STL {defect:?}, {:?} for {volume}", measures.volume));
        }
    }
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}
