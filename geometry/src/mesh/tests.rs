use glam::DVec3;
use proptest::{prelude::*, test_runner::RngSeed};

use super::{samples::*, *};

fn tilt() -> DAffine3 {
    DAffine3::from_axis_angle(DVec3::new(1.0, 2.0, 3.0).normalize(), 0.7)
}

fn shell_meshes(mesh: &Mesh) -> Vec<Mesh> {
    let pick = |shell: Vec<u32>| shell.iter().map(|&triangle| mesh.triangles[triangle as usize]).collect();
    shells(mesh).into_iter().map(|shell| Mesh { points: mesh.points.clone(), triangles: pick(shell) }).collect()
}

fn hollow() -> Mesh {
    joined([cube([0.0; 3], 10.0), inverted(cube([2.0; 3], 6.0)), cube([4.0; 3], 2.0)])
}

#[test]
fn figures_follow_a_stretching_mirror() {
    let placement = DAffine3::from_scale(DVec3::new(-2.0, 3.0, 4.0));
    let found = figures(&cube([0.0; 3], 1.0), &placement).unwrap();
    let bounds = Bounds { min: DVec3::new(-2.0, 0.0, 0.0), max: DVec3::new(0.0, 3.0, 4.0) };
    assert_eq!(found, Figures { volume: Some(24.0), area: 52.0, bounds, shells: 1 });
    assert_eq!(figures(&placed(&cube([0.0; 3], 1.0), &placement), &DAffine3::IDENTITY), Some(found));
}

#[test]
fn far_apart_shells_keep_their_digits() {
    let mesh = joined([cube([-9e6; 3], 0.125), cube([9e6; 3], 0.125)]);
    let volume = figures(&mesh, &tilt()).unwrap().volume.unwrap();
    assert!((volume * 256.0 - 1.0).abs() < 1e-14);
}

#[test]
fn open_flat_and_inverted_meshes_have_no_volume() {
    let mut open = cube([0.0; 3], 1.0);
    open.triangles.pop();
    assert_eq!(open_edges(&open), 3);
    let flat = placed(&cuboid([0.0; 3], [3.0, 7.0, 0.0]), &tilt());
    for mesh in [open, flat, inverted(cube([0.0; 3], 1.0))] {
        assert_eq!(figures(&mesh, &DAffine3::IDENTITY).unwrap().volume, None);
    }
    assert_eq!(figures(&Mesh::default(), &DAffine3::IDENTITY), None);
    assert_eq!(tidy(Mesh::default()), Mesh::default());
}

#[test]
fn valid_meshes_are_left_exactly_as_they_are() {
    let touching = joined([cube([0.0; 3], 1.0), cube([1.0, 1.0, 0.0], 1.0)]);
    let overlapping = joined([cube([0.0; 3], 10.0), cube([2.0; 3], 1.0)]);
    let hair_apart = tidy(loose(&joined([cube([0.0; 3], 1.0), cube([1.0 + 1e-9, 0.0, 0.0], 1.0)])));
    assert_eq!(hair_apart.points.len(), 16);
    for mesh in [hollow(), touching, overlapping, hair_apart] {
        assert_eq!(tidy(mesh.clone()), mesh);
    }
}

#[test]
fn cracks_close_and_litter_goes() {
    let mut mesh = loose(&cube([0.0; 3], 100.0));
    for (index, point) in mesh.points.iter_mut().enumerate() {
        *point += 4e-6 * (index % 4) as f64;
    }
    mesh.points.push(DVec3::splat(50.0));
    mesh.triangles.push([0, 0, 1]);
    let mesh = tidy(mesh);
    assert_eq!((mesh.points.len(), mesh.triangles.len()), (8, 12));
    assert_volume(&mesh, 1e6);
}

#[test]
fn a_small_open_mesh_far_away_is_not_taken_for_a_crack() {
    let mut mesh = cube([9e6; 3], 0.5);
    mesh.triangles.truncate(10);
    assert_eq!(tidy(mesh.clone()), mesh);
}

#[test]
fn shells_turn_with_their_outermost() {
    assert_eq!(tidy(inverted(hollow())), hollow());
    let beside = || cube([20.0; 3], 30.0);
    for mesh in [joined([hollow(), inverted(beside())]), joined([inverted(hollow()), beside()])] {
        assert_eq!(tidy(mesh), joined([hollow(), beside()]));
    }
}

#[test]
fn a_void_stays_inward_inside_an_open_shell() {
    let mut mesh = hollow();
    mesh.triangles.remove(0);
    assert_eq!(tidy(mesh.clone()), mesh);
}

fn prism(outline: &[[f64; 2]], height: f64) -> Mesh {
    let count = outline.len() as u32;
    let points = [0.0, height].iter().flat_map(|&z| outline.iter().map(move |&[x, y]| DVec3::new(x, y, z))).collect();
    let mut faces = vec![(0..count).rev().collect(), (count..2 * count).collect()];
    faces.extend((0..count).map(|at| vec![at, (at + 1) % count, (at + 1) % count + count, at + count]));
    from_polygons(points, &faces).unwrap()
}

const CHANNEL: [[f64; 2]; 8] =
    [[0.0, 0.0], [9.0, 0.0], [9.0, 9.0], [6.0, 9.0], [6.0, 3.0], [3.0, 3.0], [3.0, 9.0], [0.0, 9.0]];

#[test]
fn an_inverted_shell_in_a_recess_is_not_a_void() {
    let mesh = tidy(joined([prism(&CHANNEL, 5.0), inverted(cube([3.0, 3.0, 1.0], 3.0))]));
    assert_volume(&mesh, 63.0 * 5.0 + 27.0);
}

#[test]
fn concave_and_slit_faces_are_covered_once() {
    let area = |mesh: &Mesh| figures(mesh, &DAffine3::IDENTITY).unwrap().area;
    let channel = prism(&CHANNEL, 2.0);
    assert_volume(&channel, 126.0);
    assert_eq!(area(&channel), 2.0 * 63.0 + 2.0 * 48.0);
    let points = |corners: &[[f64; 2]]| corners.iter().map(|&[x, y]| DVec3::new(x, 5.0, y)).collect();
    let dart = points(&[[0.0, 0.0], [2.0, 1.0], [4.0, 0.0], [2.0, 4.0]]);
    assert_eq!(area(&from_polygons(dart, &[vec![0, 1, 2, 3]]).unwrap()), 6.0);
    let frame = [[0.0, 0.0], [4.0, 0.0], [4.0, 4.0], [0.0, 4.0], [1.0, 1.0], [1.0, 3.0], [3.0, 3.0], [3.0, 1.0]];
    assert_eq!(area(&from_polygons(points(&frame), &[vec![0, 1, 2, 3, 0, 4, 5, 6, 7, 4]]).unwrap()), 12.0);
}

#[test]
fn bad_faces_are_named() {
    let message = |face| from_polygons(vec![DVec3::ZERO; 3], &[vec![0, 1, 2], face]).unwrap_err().message;
    assert_eq!(message(vec![0, 1]), "face 1 has 2 points, and needs at least 3");
    assert_eq!(message(vec![0, 1, 3]), "face 1 uses point 3, but there are only 3 points");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn touching_cubes_come_apart(cells in 1_u32..1 << 27, tilted: bool, inside_out: bool) {
        let cubes = (0..27).filter(|cell| cells >> cell & 1 == 1).map(|cell| {
            // Mirroring some gives shared faces different diagonals.
            let mirror = DAffine3::from_scale(DVec3::new(1.0, if cell % 4 == 0 { -1.0 } else { 1.0 }, 1.0));
            let centre = DVec3::from([cell % 3, cell / 3 % 3, cell / 9].map(f64::from));
            placed(&cube([-0.5; 3], 1.0), &(DAffine3::from_translation(centre) * mirror))
        });
        let mut mesh = placed(&loose(&joined(cubes)), &if tilted { tilt() } else { DAffine3::IDENTITY });
        mesh.points.iter_mut().for_each(|point| *point = point.as_vec3().as_dvec3());
        let mesh = tidy(if inside_out { inverted(mesh) } else { mesh });
        let pieces = shell_meshes(&mesh);
        prop_assert_eq!(pieces.len(), cells.count_ones() as usize);
        pieces.iter().for_each(|piece| assert_volume(piece, 1.0));
        prop_assert!(Edges::of(&separated(&mesh).unwrap_or(mesh)).are_all_pairs());
    }

    #[test]
    fn any_winding_is_mended(flips in prop::collection::vec(any::<bool>(), 36)) {
        let mut mesh = loose(&hollow());
        mesh.triangles.iter_mut().zip(flips).filter(|(_, flipped)| *flipped).for_each(|(triangle, _)| flip(triangle));
        assert_volume(&tidy(mesh), 792.0);
    }

    #[test]
    fn any_faces_can_be_tidied_and_measured(
        points in prop::collection::vec(prop::array::uniform3(0..3), 7),
        faces in prop::collection::vec(prop::collection::vec(0..7_u32, 3..8), 0..12),
    ) {
        let mesh = from_polygons(points.iter().map(|point| point.map(f64::from).into()).collect(), &faces).unwrap();
        figures(&mesh, &tilt());
        let tidied = tidy(mesh.clone());
        prop_assert_eq!(shells(&tidied).concat().len(), tidied.triangles.len());
        prop_assert_eq!(tidied, tidy(mesh));
    }
}
