//! Faces that coincide only up to rounding.

use std::f64::consts::PI;

use glam::{DAffine3, DVec3};
use semloop_contracts::{BooleanOp::*, *};

use crate::support::*;

/// Steps on an upright solid, and what must come out.
struct Case {
    start: Solid,
    /// Done before the part is posed or saved.
    prepare: Vec<(BooleanOp, Solid)>,
    steps: Vec<(BooleanOp, Solid)>,
    volume: f64,
    area: f64,
    solids: u32,
    faces: usize,
}

/// Where the rounding comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Route {
    Upright,
    /// The target is placed, and the tools are described in the world.
    Placed,
    /// The target too is described in the world.
    Described,
    /// The tools are entities with placements of their own.
    Entities,
    SavedUpright,
    SavedPosed,
    /// Saved far from the origin and moved back.
    SavedFar,
}

const DOUBLE: &[Route] = &[Route::Upright, Route::Placed, Route::Described, Route::Entities];
const SINGLE: &[Route] = &[Route::SavedUpright, Route::SavedPosed, Route::SavedFar];

fn run(case: &Case, route: Route, dice: &mut Dice) -> std::result::Result<(), String> {
    let mut bench = Bench::new();
    let mut pose = match route {
        Route::Upright | Route::SavedUpright => HOME,
        Route::SavedPosed => dice.pose(100.0),
        Route::SavedFar => DAffine3::from_translation(DVec3::splat(2000.0) + dice.offset(1.0)),
        _ => dice.pose(1000.0),
    };
    let own = if route == Route::Described { pose } else { HOME };
    let mut id = bench.create(posed(&case.start, &own));
    for (operation, tool) in &case.prepare {
        bench.combine(id, *operation, vec![posed(tool, &own)]).map_err(|error| error.message)?;
    }
    if route != Route::Described {
        bench.place(id, pose);
    }
    if SINGLE.contains(&route) {
        let back = if route == Route::SavedFar { pose.inverse() } else { HOME };
        let saved = through_stl(bench.mesh(id));
        (id, pose) = (bench.create_at(saved, back), back * pose);
    }
    for (operation, tool) in &case.steps {
        if route == Route::Entities {
            let shift = DAffine3::from_translation(dice.offset(100.0));
            let tool = bench.create_at(posed(tool, &shift), pose * shift.inverse());
            bench.combine_with(id, *operation, tool)
        } else {
            bench.combine(id, *operation, vec![posed(tool, &pose)])
        }
        .map_err(|error| error.message)?;
    }

    let found = bench.measures(id);
    let share = match route {
        Route::SavedFar => 1e-4,
        Route::SavedUpright | Route::SavedPosed => 5e-6,
        // The nudge follows the coordinates, which are here up to a thousand times a small part's size.
        Route::Described if case.area < 100.0 => 1e-9,
        _ => 1e-10,
    };
    let faces = bench.faces(id).len();
    let is_right = (found.volume.unwrap() - case.volume).abs() <= share * case.volume + found.accuracy.volume
        && (found.area - case.area).abs() <= share * case.area + found.accuracy.area
        && (found.solids, faces) == (case.solids, case.faces);
    let (volume, area) = (found.volume.unwrap() / case.volume - 1.0, found.area / case.area - 1.0);
    if is_right {
        Ok(())
    } else {
        Err(format!("volume {volume:e}, area {area:e}, {} solids, {faces} faces", found.solids))
    }
}

#[track_caller]
fn check(routes: &[&[Route]], family: fn([f64; 3], &mut Dice) -> Case) {
    let mut failures = Vec::new();
    for route in routes.concat() {
        for seed in 0..samples() {
            let mut dice = Dice(seed * 8 + route as u64);
            let size = [dice.between(40.0, 90.0), dice.between(30.0, 60.0), dice.between(10.0, 30.0)];
            if let Err(failure) = run(&family(size, &mut dice), route, &mut dice) {
                failures.push(format!("{route:?} {seed}: {failure}"));
            }
        }
    }
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures[..failures.len().min(12)].join("\n"));
}

fn block([x, y, z]: [f64; 3]) -> Case {
    let (volume, area) = (x * y * z, 2.0 * (x * y + y * z + z * x));
    Case { start: cuboid([0.0; 3], [x, y, z]), prepare: vec![], steps: vec![], volume, area, solids: 1, faces: 6 }
}

impl Case {
    fn then(mut self, operation: BooleanOp, tool: Solid, volume: f64, area: f64, faces: usize) -> Self {
        self.steps.push((operation, tool));
        Self { volume: self.volume + volume, area: self.area + area, faces: self.faces + faces, ..self }
    }

    fn prepared(self) -> Self {
        Self { prepare: self.steps, steps: Vec::new(), ..self }
    }

    /// A pocket of 10 by 8 from the height `top`.
    fn pocket(self, x: f64, top: f64, depth: f64) -> Self {
        self.then(Difference, cuboid([x, 7.3, top - depth], [10.0, 8.0, depth]), -80.0 * depth, 36.0 * depth, 5)
    }
}

#[test]
fn a_flush_pocket_opens() {
    check(&[DOUBLE, SINGLE], |size, dice| block(size).pocket(dice.between(1.0, 20.0), size[2], dice.between(1.0, 9.0)));
}

#[test]
fn a_flush_corner_comes_off() {
    check(&[DOUBLE, SINGLE], |size @ [x, y, z], _| {
        block(size).then(Difference, cuboid([x - 7.1, y - 5.3, z - 3.7], [7.1, 5.3, 3.7]), -7.1 * 5.3 * 3.7, 0.0, 3)
    });
}

#[test]
fn a_flush_intersection_keeps_a_corner() {
    check(&[DOUBLE, SINGLE], |size @ [x, y, z], _| Case {
        start: block(size).start,
        steps: vec![(Intersect, cuboid([x - 27.1, y - 25.3, 0.0], [27.1, 25.3, z]))],
        ..block([27.1, 25.3, z])
    });
}

#[test]
fn touching_blocks_become_one() {
    check(&[DOUBLE, SINGLE], |size @ [x, y, z], _| {
        block(size).then(Union, cuboid([x, 0.0, 0.0], [9.1, y, z]), 9.1 * y * z, 18.2 * (y + z), 0)
    });
    check(&[DOUBLE, SINGLE], |size, dice| {
        block(size).then(Union, cuboid([dice.between(1.0, 20.0), 3.0, size[2]], [10.0, 8.0, 5.0]), 400.0, 180.0, 5)
    });
}

#[test]
fn blocks_that_share_only_an_edge_or_a_corner_stay_two() {
    check(&[DOUBLE, SINGLE], |size @ [x, y, _], _| Case {
        solids: 2,
        ..block(size).then(Union, cuboid([x, y, 0.0], [5.0; 3]), 125.0, 150.0, 6)
    });
    check(&[DOUBLE, SINGLE], |size, _| Case {
        solids: 2,
        ..block(size).then(Union, cuboid(size, [5.0; 3]), 125.0, 150.0, 6)
    });
    check(&[DOUBLE, SINGLE], |size @ [x, y, z], _| {
        let quarter = |case: Case, at, area, faces| {
            case.then(Difference, cuboid(at, [x / 2.0, y / 2.0, z]), -x * y * z / 4.0, area, faces)
        };
        let first = quarter(block(size), [0.0; 3], -x * y / 2.0, 2).prepared();
        Case { solids: 2, ..quarter(first, [x / 2.0, y / 2.0, 0.0], -x * y / 2.0, 4) }
    });
}

#[test]
fn a_tenth_and_two_tenths_make_three() {
    check(&[DOUBLE], |_, _| {
        block([1.0, 1.0, 0.1 + 0.2]).then(Difference, cuboid([0.2, 0.2, 0.0], [0.5, 0.5, 0.3]), -0.075, 0.1, 4)
    });
    check(&[DOUBLE], |_, _| block([1.0, 1.0, 0.3]).then(Union, cuboid([0.0, 0.0, 0.1 + 0.2], [1.0; 3]), 1.0, 4.0, 0));
}

/// A wedge, and a box of 10 by 8 by 2 that stands on its slope or is sunk into it.
fn wedge([x, y, z]: [f64; 3], base: f64) -> (Case, Solid) {
    let slope = x.hypot(z);
    let start =
        Solid::Extrusion { profile: polygon(upright(y), &[[0.0; 2], [x, 0.0], [x, z]]), distance: y, taper: 0.0 };
    let case = Case { start, volume: x * y * z / 2.0, area: x * z + y * (x + z + slope), faces: 5, ..block([x, y, z]) };
    (case, posed(&cuboid([slope / 2.0, 5.0, base], [10.0, 8.0, 2.0]), &DAffine3::from_rotation_y(-z.atan2(x))))
}

#[test]
fn a_pocket_in_a_slanted_face_opens() {
    check(&[DOUBLE, SINGLE], |size, _| {
        let (case, tool) = wedge(size, -2.0);
        case.then(Difference, tool, -160.0, 72.0, 5)
    });
}

#[test]
fn a_boss_on_a_slanted_face_joins() {
    check(&[DOUBLE, SINGLE], |size, _| {
        let (case, tool) = wedge(size, 0.0);
        case.then(Union, tool, 160.0, 72.0, 5)
    });
}

#[test]
fn a_bore_cut_again_stays_as_it_is() {
    check(&[DOUBLE], |size @ [_, _, z], dice| {
        let radius = dice.between(1.0, 9.0);
        let bore = cylinder([15.0, 12.0, 0.0], DVec3::Z, radius, z);
        let drilled =
            block(size).then(Difference, bore.clone(), -PI * radius * radius * z, 2.0 * PI * radius * (z - radius), 1);
        drilled.prepared().then(Difference, bore, 0.0, 0.0, 0)
    });
}

#[test]
fn stacked_cylinders_become_one() {
    check(&[DOUBLE], |size @ [radius, first, second], _| {
        let height = first + second;
        Case {
            start: cylinder([0.0; 3], DVec3::Z, radius, first),
            steps: vec![(Union, cylinder([0.0, 0.0, first], DVec3::Z, radius, second))],
            volume: PI * radius * radius * height,
            area: 2.0 * PI * radius * (radius + height),
            faces: 3,
            ..block(size)
        }
    });
}

#[test]
fn a_widened_pocket_keeps_one_floor() {
    check(&[DOUBLE, SINGLE], |size @ [_, _, z], dice| {
        let depth = dice.between(1.0, 9.0);
        let wider = cuboid([5.1, 7.3, z - depth], [16.0, 8.0, depth]);
        block(size).pocket(5.1, z, depth).prepared().then(Difference, wider, -48.0 * depth, 12.0 * depth, 0)
    });
}

#[test]
fn a_micrometre_of_floor_or_gap_is_kept() {
    let routes: &[&[Route]] = &[DOUBLE, &[Route::SavedUpright, Route::SavedPosed]];
    check(routes, |size @ [_, _, z], _| block(size).pocket(5.0, z, z - 0.001));
    check(routes, |size @ [_, _, z], _| Case {
        solids: 2,
        ..block(size).then(Union, cuboid([0.0, 0.0, z + 0.001], [5.0; 3]), 125.0, 150.0, 6)
    });
}

#[test]
fn ten_flush_booleans_in_a_row() {
    check(&[DOUBLE, SINGLE], |size @ [_, y, z], _| {
        let layer = |case: Case, round: u32| {
            let (x, top) = (size[0], z + 1.1 * f64::from(round));
            let hollow = cuboid([5.0, 7.3, top - 0.7], [10.0, 8.0, 0.7]);
            let lid = cuboid([0.0, 0.0, top - 0.7], [x, y, 1.8]);
            case.then(Difference, hollow, 0.0, 0.0, 0).then(Union, lid, 1.1 * x * y, 2.2 * (x + y), 0)
        };
        (0..5).fold(block(size), layer)
    });
    check(&[DOUBLE, SINGLE], |size @ [_, _, z], _| {
        let longer = |case: Case, round: u32| {
            let tool = cuboid([15.0 + 2.1 * f64::from(round), 7.3, z - 3.3], [2.1, 8.0, 3.3]);
            case.then(Difference, tool, -2.1 * 8.0 * 3.3, 4.2 * 3.3, 0)
        };
        (0..9).fold(block(size).pocket(5.0, z, 3.3), longer)
    });
}

#[test]
fn the_tools_of_one_step_may_be_flush_with_each_other() {
    for seed in 0..samples() {
        let (pose, mut bench) = (Dice(seed).pose(1000.0), Bench::new());
        let id = bench.create(posed(&cuboid([0.0; 3], [60.0, 40.0, 10.0]), &pose));
        let cell =
            |at: u32| cuboid([1.0 + 3.3 * f64::from(at % 4), 1.0 + 2.2 * f64::from(at / 4), 7.0], [3.3, 2.2, 3.0]);
        bench.combine(id, Difference, (0..12).map(|at| posed(&cell(at), &pose)).collect()).unwrap();
        bench.assert_figures(id, 24_000.0 - 13.2 * 6.6 * 3.0, 6800.0 + 6.0 * (13.2 + 6.6), 1);
        assert_eq!(bench.face_types(id), "11 plane", "seed {seed}");
    }
}

#[test]
fn a_tool_that_misses_or_only_touches_changes_nothing() {
    for seed in 0..samples() {
        let (pose, mut bench) = (Dice(seed).pose(100.0), Bench::new());
        let modelled = bench.create(posed(&cuboid([0.0; 3], [30.0, 20.0, 10.0]), &pose));
        let saved = through_stl(bench.mesh(modelled));
        for id in [modelled, bench.create(saved)] {
            let before = bench.facts(id);
            for (operation, tool) in [
                (Difference, cuboid([500.0; 3], [1.0; 3])),
                (Difference, cuboid([5.0, 5.0, 10.0], [5.0; 3])),
                (Difference, cuboid([30.0, 0.0, 0.0], [5.0, 20.0, 10.0])),
                (Difference, cuboid([30.0, 20.0, 0.0], [5.0; 3])),
                (Difference, cylinder([35.0, 10.0, 0.0], DVec3::Z, 5.0, 10.0)),
                (Union, cuboid([1.0; 3], [5.0; 3])),
                (Union, cuboid([0.0; 3], [30.0, 20.0, 10.0])),
                (Intersect, cuboid([0.0; 3], [30.0, 20.0, 15.0])),
            ] {
                bench.combine(id, operation, vec![posed(&tool, &pose)]).unwrap();
                assert_eq!(bench.facts(id), before, "seed {seed}: {operation} {tool:?}");
            }
            for (operation, tool) in [(Difference, [0.0; 3]), (Intersect, [30.0, 0.0, 0.0]), (Intersect, [900.0; 3])] {
                let error =
                    bench.combine(id, operation, vec![posed(&cuboid(tool, [30.0, 20.0, 10.0]), &pose)]).unwrap_err();
                assert!(
                    error.kind == ErrorKind::InvalidGeometry && error.message.contains("nothing would be left"),
                    "{error}"
                );
            }
        }
    }
}

#[test]
fn a_skin_that_the_nudge_cannot_prevent_is_refused_with_its_place() {
    let mut bench = Bench::new();
    let id = bench.create_at(cuboid([0.0; 3], [100.0, 100.0, 10.0]), DAffine3::from_translation(DVec3::X * 20.0));
    let before = bench.facts(id);
    let blade =
        bench.create_at(cuboid([70e6, 10.0, 5.0], [1.0, 20.0, 10.0]), DAffine3::from_scale(DVec3::new(1e-6, 1.0, 1.0)));
    let error = bench.combine_with(id, Union, blade).unwrap_err();
    assert!(error.kind == ErrorKind::InvalidGeometry && error.message.contains("no thickness at (70, "), "{error}");
    assert_eq!(bench.facts(id), before);
}
