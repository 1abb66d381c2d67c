//! Fillets, chamfers, shells, drafts, offsets and deleted faces.

use std::f64::consts::{FRAC_PI_2, PI, SQRT_2, TAU};

use glam::{DAffine3, DVec3};
use semloop_contracts::*;
use semloop_geometry::select;

use crate::support::*;

/// The section of a fillet of radius 1 in a right angle, and how far its centroid lies from either face.
const SPANDREL: f64 = 1.0 - PI / 4.0;
const CENTROID: f64 = (10.0 - 3.0 * PI) / (12.0 - 3.0 * PI);

/// A solid that is described, and picked from, in coordinates that `pose` takes to those of its shape.
struct Part {
    bench: Bench,
    id: EntityId,
    pose: DAffine3,
}

/// Runs `test` on the solid as it is, and in seeded poses.
fn in_poses(solid: Solid, test: impl Fn(&mut Part)) {
    let mut dice = Dice(6);
    for pose in [HOME].into_iter().chain((0..samples() / 4).map(|_| dice.pose(200.0))) {
        let mut bench = Bench::new();
        let id = bench.create(posed(&solid, &pose));
        test(&mut Part { bench, id, pose });
    }
}

impl Part {
    fn cut(&mut self, tool: Solid) {
        self.bench.cut(self.id, posed(&tool, &self.pose));
    }

    fn add(&mut self, tool: Solid) {
        self.bench.add(self.id, posed(&tool, &self.pose));
    }

    /// The edges whose bounds pass the test.
    fn edges(&mut self, is_picked: impl Fn(DVec3, DVec3) -> bool) -> Vec<PickedEdge> {
        let all = select::edges(&self.bench.host.shape(self.id).unwrap().surface);
        let is_picked = |edge: &PickedEdge| {
            let bounds = Bounds::of(edge.points.iter().map(|at| self.pose.inverse().transform_point3(*at))).unwrap();
            is_picked(rounded(bounds.center()), rounded(bounds.size()))
        };
        all.into_iter().map(|chain| chain.picked).filter(is_picked).collect()
    }

    fn faces(&mut self, is_picked: impl Fn(DVec3, DVec3) -> bool) -> Vec<u32> {
        let all = select::summaries(&self.bench.host.shape(self.id).unwrap().surface, &self.pose.inverse());
        let picked = all.iter().filter(|face| is_picked(rounded(face.bounds.center()), rounded(face.bounds.size())));
        picked.map(|face| face.index as u32).collect()
    }

    fn reshape(&mut self, feature: Feature) -> Result<()> {
        self.bench.apply(HostOp::Reshape { target: self.id, feature })
    }

    fn fillet(&mut self, radius: f64, is_picked: impl Fn(DVec3, DVec3) -> bool) -> Result<()> {
        let edges = self.edges(is_picked);
        self.reshape(Feature::Fillet { edges, radius, end_radius: None })
    }

    fn chamfer(&mut self, distance: f64, is_picked: impl Fn(DVec3, DVec3) -> bool) -> Result<()> {
        let edges = self.edges(is_picked);
        self.reshape(Feature::Chamfer { edges, distance })
    }

    fn shell(&mut self, thickness: f64, is_open: impl Fn(DVec3, DVec3) -> bool) -> Result<()> {
        let open_faces = self.faces(is_open);
        self.reshape(Feature::Shell { thickness, open_faces })
    }

    fn offset(&mut self, distance: f64, is_picked: impl Fn(DVec3, DVec3) -> bool) -> Result<()> {
        let faces = self.faces(is_picked);
        self.reshape(Feature::OffsetFaces { faces, distance })
    }

    fn delete(&mut self, is_picked: impl Fn(DVec3, DVec3) -> bool) -> Result<()> {
        let faces = self.faces(is_picked);
        self.reshape(Feature::DeleteFaces { faces })
    }

    #[track_caller]
    fn assert(&mut self, volume: f64, area: f64, faces: &str) {
        assert_eq!(self.bench.face_types(self.id), faces);
        self.bench.assert_figures(self.id, volume, area, 1);
        assert!(self.bench.measures(self.id).accuracy.length < 0.1);
    }
}

fn rounded(point: DVec3) -> DVec3 {
    (point * 10.0).round() / 10.0
}

fn at(x: f64, y: f64, z: f64) -> impl Fn(DVec3, DVec3) -> bool {
    move |middle, _| middle == DVec3::new(x, y, z)
}

fn level(z: f64) -> impl Fn(DVec3, DVec3) -> bool {
    move |middle, size| middle.z == z && size.z == 0.0
}

fn rising(_: DVec3, size: DVec3) -> bool {
    size.z > 0.0
}

fn cube() -> Solid {
    cuboid([0.0; 3], [10.0; 3])
}

fn prism(corners: &[[f64; 2]], distance: f64) -> Solid {
    Solid::Extrusion { profile: polygon(Plane::XY, corners), distance, taper: 0.0 }
}

/// Its section has an area of 300 and a length of 80.
fn ell() -> Solid {
    prism(&[[0.0, 0.0], [20.0, 0.0], [20.0, 10.0], [10.0, 10.0], [10.0, 20.0], [0.0, 20.0]], 10.0)
}

#[track_caller]
fn assert_misfit(result: Result<()>) {
    let error = result.unwrap_err();
    assert_eq!(error.kind, ErrorKind::InvalidGeometry, "{error:?}");
}

#[track_caller]
fn assert_unsupported(result: Result<()>) {
    let error = result.unwrap_err();
    assert_eq!(error.kind, ErrorKind::UnsupportedGeometryAction, "{error:?}");
    assert!(error.message.contains(") mm") && error.hint.contains("build123d"));
}

#[test]
fn one_edge_of_a_cube() {
    for r in [2.0, 9.9] {
        in_poses(cube(), |part| {
            part.fillet(r, at(5.0, 0.0, 10.0)).unwrap();
            let area = 600.0 - 2.0 * SPANDREL * r * r + 10.0 * r * (FRAC_PI_2 - 2.0);
            part.assert(1000.0 - 10.0 * SPANDREL * r * r, area, "1 cylinder, 6 plane");
        });
    }
    in_poses(cube(), |part| {
        assert_misfit(part.fillet(10.0, at(5.0, 0.0, 10.0)));
        assert_misfit(part.chamfer(12.0, at(5.0, 0.0, 10.0)));
        assert_misfit(part.fillet(5.1, rising));
        let edges = part.edges(at(5.0, 0.0, 10.0));
        assert_unsupported(part.reshape(Feature::Fillet { edges, radius: 1.0, end_radius: Some(2.0) }));
    });
}

#[test]
fn the_sharp_edge_of_a_wedge() {
    in_poses(prism(&[[0.0, 0.0], [40.0, 0.0], [40.0, 30.0]], 10.0), |part| {
        assert_unsupported(part.chamfer(2.0, |_, _| true));
        part.fillet(2.0, at(0.0, 0.0, 5.0)).unwrap();
        // The tangent of half the angle is a third.
        let sweep = PI - 0.75_f64.atan();
        let lost = 12.0 - 2.0 * sweep;
        part.assert(6000.0 - 10.0 * lost, 2400.0 - 2.0 * lost + 10.0 * (2.0 * sweep - 12.0), "1 cylinder, 5 plane");
    });
}

#[test]
fn a_blend_stops_at_a_slanted_wall() {
    in_poses(prism(&[[0.0, 0.0], [20.0, 0.0], [30.0, 10.0], [0.0, 10.0]], 10.0), |part| {
        part.chamfer(3.0, at(10.0, 0.0, 10.0)).unwrap();
        let area = 1100.0 + 100.0 * SQRT_2 - 64.5 - 60.0 + 21.5 * 3.0 * SQRT_2 - 4.5 * (1.0 + SQRT_2);
        part.assert(2500.0 - 4.5 * 21.0, area, "7 plane");
    });
}

#[test]
fn blends_on_an_ell_stay_within_their_edges() {
    let (end, side) = (4.0 * SPANDREL, 10.0 * (PI - 4.0));
    in_poses(ell(), |part| {
        part.fillet(2.0, at(10.0, 10.0, 5.0)).unwrap();
        part.assert(3000.0 + 10.0 * end, 1400.0 + 2.0 * end + side, "1 cylinder, 8 plane");
    });
    in_poses(ell(), |part| {
        part.fillet(2.0, at(15.0, 10.0, 10.0)).unwrap();
        part.assert(3000.0 - 10.0 * end, 1400.0 + side, "1 cylinder, 8 plane");
    });
    in_poses(ell(), |part| assert_unsupported(part.fillet(2.0, |_, _| true)));
}

#[test]
fn mitres() {
    in_poses(cuboid([0.0; 3], [40.0, 30.0, 20.0]), |part| {
        part.chamfer(3.0, level(20.0)).unwrap();
        part.assert(23406.0, 1200.0 + 140.0 * 17.0 + 34.0 * 24.0 + 128.0 * 3.0 * SQRT_2, "10 plane");
    });
    // Five convex corners and a concave one take as much off the length as four convex ones.
    in_poses(ell(), |part| {
        part.fillet(2.0, level(10.0)).unwrap();
        let area = 300.0 + 640.0 + 156.0 + PI * (80.0 - 16.0 * (1.0 - 2.0 / PI));
        part.assert(3000.0 - 4.0 * SPANDREL * (80.0 - 16.0 * CENTROID), area, "6 cylinder, 8 plane");
    });
}

/// The volume and area of a box with all edges rounded, whose core has these sizes.
fn rounded_box([a, b, c]: [f64; 3], r: f64) -> (f64, f64) {
    let (sides, edges) = (a * b + b * c + c * a, a + b + c);
    let volume = a * b * c + 2.0 * r * sides + PI * r * r * edges + 4.0 / 3.0 * PI * r.powi(3);
    (volume, 2.0 * sides + TAU * r * edges + 4.0 * PI * r * r)
}

#[test]
fn rounded_block_at_once_or_in_two_steps() {
    let (volume, area) = rounded_box([42.0, 22.0, 12.0], 4.0);
    in_poses(cuboid([0.0; 3], [50.0, 30.0, 20.0]), |part| {
        part.fillet(4.0, |_, _| true).unwrap();
        part.assert(volume, area, "12 cylinder, 6 plane, 8 sphere");
    });
    in_poses(cuboid([0.0; 3], [50.0, 30.0, 20.0]), |part| {
        part.fillet(4.0, rising).unwrap();
        part.fillet(4.0, |_, size| size.z == 0.0).unwrap();
        part.assert(volume, area, "12 cylinder, 6 plane, 8 sphere");
    });
}

#[test]
fn three_chamfers_meet_in_a_triangle() {
    in_poses(cube(), |part| {
        part.chamfer(2.0, |_, _| true).unwrap();
        let volume = 216.0 + 6.0 * 72.0 + 12.0 * 12.0 + 8.0 * 8.0 / 6.0;
        part.assert(volume, 216.0 + 144.0 * SQRT_2 + 16.0 * 3.0_f64.sqrt(), "26 plane");
    });
}

#[test]
fn the_corners_of_a_pocket() {
    in_poses(cuboid([0.0; 3], [30.0, 30.0, 10.0]), |part| {
        part.cut(cuboid([5.0, 5.0, 4.0], [20.0, 20.0, 6.0]));
        part.fillet(2.0, |middle, _| middle.z == 4.0 || middle.z == 7.0).unwrap();
        let (volume, area) = rounded_box([16.0, 16.0, 8.0], 2.0);
        part.assert(9000.0 - volume / 2.0, 2600.0 + 16.0 * SPANDREL + area / 2.0, "8 cylinder, 11 plane, 4 sphere");
    });
}

#[test]
fn the_rim_of_a_rounded_box() {
    in_poses(cuboid([0.0; 3], [40.0, 30.0, 10.0]), |part| {
        part.fillet(5.0, rising).unwrap();
        assert_unsupported(part.fillet(6.0, level(10.0)));
        part.fillet(2.0, level(10.0)).unwrap();
        let section = |r: f64| 600.0 + 100.0 * r + PI * r * r;
        let rim = |inset: f64| 100.0 + TAU * (5.0 - inset);
        let area = section(5.0) + section(3.0) + 8.0 * rim(0.0) + PI * rim(2.0 - 4.0 / PI);
        part.assert(10.0 * section(5.0) - 4.0 * SPANDREL * rim(2.0 * CENTROID), area, "8 cylinder, 6 plane, 4 torus");
    });
}

#[test]
fn filleted_boss() {
    in_poses(cuboid([-25.0, -25.0, 0.0], [50.0, 50.0, 6.0]), |part| {
        part.add(cylinder([0.0; 3], DVec3::Z, 10.0, 26.0));
        assert_misfit(part.fillet(15.5, at(0.0, 0.0, 6.0)));
        assert_misfit(part.fillet(11.0, at(0.0, 0.0, 26.0)));
        part.fillet(3.0, at(0.0, 0.0, 6.0)).unwrap();
        part.chamfer(1.5, at(0.0, 0.0, 26.0)).unwrap();
        part.cut(cylinder([0.0; 3], DVec3::Z, 4.0, 26.0));
        let volume = 15000.0 + PI * (2000.0 - 416.0) + TAU * (9.0 * SPANDREL * (10.0 + 3.0 * CENTROID) - 1.125 * 9.5);
        let curved = TAU * (104.0 + 155.0 + 1.5 * SQRT_2 * 9.25 + 1.5 * PI * (13.0 - 6.0 / PI));
        let area = 6200.0 + PI * (72.25 - 169.0 - 32.0) + curved;
        part.assert(volume, area, "1 cone, 2 cylinder, 7 plane, 1 torus");
    });
}

#[test]
fn blends_keep_clear_of_other_features() {
    let obstacles = [
        cylinder([5.0, 3.0, 0.0], DVec3::Z, 1.5, 10.0),
        cylinder([5.0, 4.0, 0.0], DVec3::Z, 1.0, 10.0),
        cylinder([0.0, 0.4, 9.6], DVec3::X, 0.1, 10.0),
        cuboid([4.0, 0.5, 5.0], [2.0, 4.0, 4.5]),
        cuboid([4.0, 0.2, 9.6], [2.0, 0.2, 0.2]),
    ];
    for (index, obstacle) in obstacles.into_iter().enumerate() {
        in_poses(cube(), |part| {
            part.cut(obstacle.clone());
            // The facets of the hole that only touches stay clear of the fillet in most poses.
            if index != 1 || part.pose == HOME {
                assert_misfit(part.fillet(3.0, at(5.0, 0.0, 10.0)));
            }
        });
    }
}

#[test]
fn shelled_housing() {
    for (wall, faces) in [(3.0, "8 cylinder, 11 plane"), (5.0, "4 cylinder, 11 plane"), (6.0, "4 cylinder, 11 plane")] {
        in_poses(cuboid([-40.0, -25.0, 0.0], [80.0, 50.0, 20.0]), |part| {
            part.fillet(5.0, rising).unwrap();
            part.shell(wall, level(20.0)).unwrap();
            let r = |inset: f64| (5.0 - inset).max(0.0);
            let section = |inset: f64| (80.0 - 2.0 * inset) * (50.0 - 2.0 * inset) - (4.0 - PI) * r(inset).powi(2);
            let rim = |inset: f64| 260.0 - 8.0 * inset - (8.0 - TAU) * r(inset);
            let area = 2.0 * section(0.0) + 20.0 * rim(0.0) + (20.0 - wall) * rim(wall);
            part.assert(20.0 * section(0.0) - (20.0 - wall) * section(wall), area, faces);
        });
    }
}

#[test]
fn closed_shells_have_a_void() {
    let (volume, area) = rounded_box([22.0; 3], 4.0);
    let cases = [
        (1.0, rounded_box([22.0; 3], 3.0), "24 cylinder, 12 plane, 16 sphere"),
        (5.0, rounded_box([20.0; 3], 0.0), "12 cylinder, 12 plane, 8 sphere"),
    ];
    for (wall, (void, inner_area), faces) in cases {
        in_poses(cuboid([0.0; 3], [30.0; 3]), |part| {
            part.fillet(4.0, |_, _| true).unwrap();
            part.shell(wall, |_, _| false).unwrap();
            part.assert(volume - void, area + inner_area, faces);
        });
    }
    in_poses(Solid::Sphere { center: DVec3::ZERO, radius: 10.0 }, |part| {
        assert_misfit(part.shell(10.0, |_, _| false));
        part.shell(2.0, |_, _| false).unwrap();
        part.assert(4.0 / 3.0 * PI * 488.0, 4.0 * PI * 164.0, "2 sphere");
    });
}

#[test]
fn open_shells() {
    in_poses(cylinder([0.0; 3], DVec3::Z, 10.0, 20.0), |part| {
        assert_misfit(part.shell(10.5, level(20.0)));
        assert_unsupported(part.shell(1.0, rising));
        part.shell(2.0, level(20.0)).unwrap();
        part.assert(PI * (2000.0 - 64.0 * 18.0), PI * (200.0 + 400.0 + 16.0 * 18.0), "2 cylinder, 3 plane");
    });
    in_poses(cube(), |part| {
        assert_misfit(part.shell(5.0, level(10.0)));
        assert_misfit(part.shell(7.0, |_, _| false));
        part.shell(1.0, |middle, _| middle.z == 10.0 || middle.x == 10.0).unwrap();
        part.assert(1000.0 - 648.0, 600.0 + 162.0, "10 plane");
    });
    in_poses(ell(), |part| {
        part.shell(1.0, level(10.0)).unwrap();
        part.assert(3000.0 - 9.0 * 224.0, 1400.0 + 9.0 * 72.0, "15 plane");
    });
    // The chamfer is too small to show inside.
    in_poses(cube(), |part| {
        part.chamfer(1.0, at(0.0, 0.0, 5.0)).unwrap();
        part.shell(3.0, level(10.0)).unwrap();
        part.assert(995.0 - 112.0, 579.0 + 10.0 * SQRT_2 + 112.0, "12 plane");
    });
}

#[test]
fn drafted_block() {
    in_poses(cuboid([-30.0, -20.0, 0.0], [60.0, 40.0, 25.0]), |part| {
        let DAffine3 { matrix3, translation: origin } = part.pose;
        let neutral = Plane { origin, normal: matrix3.z_axis, x_axis: matrix3.x_axis };
        let (faces, angle) = (part.faces(rising), 5.0_f64.to_radians());
        assert_misfit(part.reshape(Feature::Draft { faces: faces.clone(), neutral, angle: 1.0 }));
        part.reshape(Feature::Draft { faces, neutral, angle }).unwrap();
        let d = 25.0 * angle.tan();
        let top = (60.0 - 2.0 * d) * (40.0 - 2.0 * d);
        let volume = 25.0 / 6.0 * (2400.0 + 4.0 * (60.0 - d) * (40.0 - d) + top);
        part.assert(volume, 2400.0 + top + (200.0 - 4.0 * d) * 25.0 / angle.cos(), "6 plane");
    });
}

#[test]
fn a_drafted_tube_has_cones() {
    in_poses(cylinder([0.0; 3], DVec3::Z, 10.0, 10.0), |part| {
        part.cut(cylinder([0.0; 3], DVec3::Z, 4.0, 10.0));
        let DAffine3 { matrix3, translation: origin } = part.pose;
        let neutral = Plane { origin, normal: matrix3.z_axis, x_axis: matrix3.x_axis };
        let faces = part.faces(rising);
        assert_misfit(part.reshape(Feature::Draft { faces: faces.clone(), neutral, angle: 0.4_f64.atan() }));
        part.reshape(Feature::Draft { faces, neutral, angle: 0.1_f64.atan() }).unwrap();
        part.assert(PI * 10.0 / 3.0 * (271.0 - 61.0), PI * (140.0 + 28.0 * 101.0_f64.sqrt()), "2 cone, 2 plane");
    });
}

#[test]
fn offsets_of_a_drilled_cube() {
    in_poses(cube(), |part| {
        part.cut(cylinder([5.0, 5.0, 0.0], DVec3::Z, 2.0, 10.0));
        assert_misfit(part.offset(-10.0, level(10.0)));
        assert_misfit(part.offset(-4.0, at(10.0, 5.0, 5.0)));
        assert_misfit(part.offset(-3.5, at(5.0, 5.0, 5.0)));
        assert_misfit(part.offset(2.0, at(5.0, 5.0, 5.0)));
        part.offset(-1.0, at(5.0, 5.0, 5.0)).unwrap();
        part.offset(5.0, level(10.0)).unwrap();
        part.assert(15.0 * (100.0 - 9.0 * PI), 800.0 + PI * (90.0 - 18.0), "1 cylinder, 6 plane");
    });
}

#[test]
fn an_offset_does_not_run_into_another_solid() {
    in_poses(cube(), |part| {
        part.add(cuboid([12.0, 0.0, 0.0], [10.0; 3]));
        assert_misfit(part.offset(2.0, at(10.0, 5.0, 5.0)));
        assert_misfit(part.offset(4.0, at(10.0, 5.0, 5.0)));
    });
}

#[test]
fn deleting_features_gives_the_cube_back() {
    in_poses(cube(), |part| {
        part.cut(cylinder([5.0, 5.0, 0.0], DVec3::Z, 2.0, 10.0));
        part.delete(at(5.0, 5.0, 5.0)).unwrap();
        part.add(cuboid([2.0, 2.0, 10.0], [3.0; 3]));
        part.delete(|middle, _| middle.z > 10.0).unwrap();
        part.fillet(2.0, at(0.0, 0.0, 5.0)).unwrap();
        assert_unsupported(part.offset(1.0, at(6.0, 0.0, 5.0)));
        part.delete(at(1.0, 1.0, 5.0)).unwrap();
        part.chamfer(2.0, level(10.0)).unwrap();
        part.delete(|middle, _| middle.z == 9.0).unwrap();
        part.assert(1000.0, 600.0, "6 plane");
        assert_unsupported(part.delete(level(10.0)));
    });
}

#[test]
fn an_imported_cube_is_rounded_and_hollowed_where_it_stands() {
    let ((volume, area), (void, inner_area)) = (rounded_box([6.0; 3], 2.0), rounded_box([6.0; 3], 1.0));
    in_poses(cube(), |part| {
        let mirrored = DAffine3::from_scale(DVec3::new(-2.0, 2.0, 2.0));
        let mesh = through_stl(part.bench.mesh(part.id));
        part.id = part.bench.create_at(mesh, mirrored);
        part.fillet(2.0, |_, _| true).unwrap();
        part.shell(1.0, |_, _| false).unwrap();
        part.assert(8.0 * (volume - void), 4.0 * (area + inner_area), "24 cylinder, 12 plane, 16 sphere");
    });
}

#[test]
fn the_mouth_of_a_hole_and_the_rim_of_a_cone() {
    in_poses(cube(), |part| {
        part.cut(cylinder([5.0, 5.0, 0.0], DVec3::Z, 2.0, 10.0));
        part.chamfer(1.0, at(5.0, 5.0, 10.0)).unwrap();
        assert_misfit(part.fillet(3.5, at(5.0, 5.0, 0.0)));
        part.fillet(1.0, at(5.0, 5.0, 0.0)).unwrap();
        let volume = 1000.0 - 40.0 * PI - TAU * (7.0 / 6.0 + SPANDREL * (2.0 + CENTROID));
        let area = 600.0 - 18.0 * PI + TAU * (16.0 + 2.5 * SQRT_2 + 1.5 * PI - 1.0);
        part.assert(volume, area, "1 cone, 1 cylinder, 6 plane, 1 torus");
    });
    // The chamfer of this cone runs from radius 10 on its base to radius 12, at a height of 4, on its side.
    let mut bench = Bench::new();
    let id =
        bench.create(Solid::Cone { origin: DVec3::ZERO, axis: DVec3::Z, radius: 15.0, top_radius: 0.0, height: 20.0 });
    let mut part = Part { bench, id, pose: HOME };
    part.chamfer(5.0, level(0.0)).unwrap();
    part.assert(PI * (4.0 * 364.0 / 3.0 + 768.0), PI * (340.0 + 22.0 * 20.0_f64.sqrt()), "2 cone, 1 plane");
}
