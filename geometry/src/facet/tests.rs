mod properties;

use std::{collections::HashSet, f64::consts::TAU};

use glam::{DVec2, DVec3, dvec2, dvec3};
use semloop_contracts::{Plane, Profile, Surface};

use super::*;
use crate::{
    ideal::{self, samples::*},
    profile::{circle, polygon, slot},
};

fn distance(surface: Surface, point: DVec3) -> f64 {
    let meridian =
        |origin: DVec3, axis: DVec3| dvec2((point - origin).cross(axis).length(), (point - origin).dot(axis));
    match surface {
        Surface::Plane { origin, normal } => (point - origin).dot(normal).abs(),
        Surface::Cylinder { origin, axis, radius } => (meridian(origin, axis).x - radius).abs(),
        Surface::Cone { apex, axis, half_angle } => meridian(apex, axis).dot(DVec2::from_angle(-half_angle)).abs(),
        Surface::Sphere { center, radius } => (point.distance(center) - radius).abs(),
        Surface::Torus { center, axis, radius, tube_radius } => {
            let from_tube = |side: f64| (meridian(center, axis).distance(DVec2::X * side) - tube_radius).abs();
            from_tube(radius).min(from_tube(-radius))
        }
        Surface::Other => f64::INFINITY,
    }
}

/// Facets a solid, and checks everything that is promised of any mesh.
#[track_caller]
fn checked(described: &Solid, frame: &DAffine3) -> FacedMesh {
    let faced = solid(described, frame).unwrap();
    let mesh = &faced.mesh;
    let edges: HashSet<[u32; 2]> = mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    assert_eq!(edges.len(), 3 * mesh.triangles.len(), "an edge is used twice in one direction");
    assert!(edges.iter().all(|&[from, to]| from != to && edges.contains(&[to, from])), "an edge is open");
    let place = |point: &u32| (mesh.points[*point as usize] + 0.0).to_array().map(f64::to_bits);
    let places: HashSet<_> = mesh.triangles.as_flattened().iter().map(place).collect();
    assert_eq!(places.len(), mesh.points.len(), "a point is unused or repeated");
    assert!(faced.faces.iter().zip(0..).all(|(face, id)| face.id == id && faced.face_of.contains(&id)));

    let (mut volume, mut allowance) = (0.0, 0.0);
    for index in 0..mesh.triangles.len() {
        let ([a, b, c], face) = (mesh.corners(index), faced.faces[faced.face_of[index] as usize]);
        let area = (b - a).cross(c - a) / 2.0;
        assert!(
            area.length() > 0.0 && [a, b, c].iter().all(|corner| distance(face.surface, *corner) < 1e-7),
            "{face:?}"
        );
        for inner in [a.midpoint(b), b.midpoint(c), c.midpoint(a), (a + b + c) / 3.0] {
            assert!(distance(face.surface, inner) <= face.deviation.abs() + 1e-7, "{face:?}");
        }
        if let Surface::Plane { normal, .. } = face.surface {
            assert!(area.normalize().abs_diff_eq(normal, 1e-5), "{face:?}");
        }
        volume += (a - mesh.points[0]).dot(area) / 3.0;
        allowance += area.length() * face.deviation.abs();
    }
    let ideal = ideal::figures(described).unwrap();
    let exact = ideal.volume * frame.matrix3.determinant().abs();
    assert!((volume - exact).abs() <= allowance.min(0.005 * exact) + 1e-9 * exact, "{volume} for {exact}");

    let back = frame.inverse();
    let bounds = semloop_contracts::Bounds::of(mesh.points.iter().map(|point| back.transform_point3(*point))).unwrap();
    assert_eq!(ideal.bounds.grown(1e-7).union(bounds), ideal.bounds.grown(1e-7));
    assert_eq!(bounds.grown(0.005 * bounds.size().length()).intersection(ideal.bounds), Some(ideal.bounds));
    faced
}

/// The faces' types, each by its first two letters, in alphabetical order.
#[track_caller]
fn face_types(described: &Solid) -> String {
    let faces = checked(described, &DAffine3::IDENTITY).faces;
    let mut types: Vec<&str> = faces.iter().map(|face| &face.surface.type_name()[..2]).collect();
    types.sort_unstable();
    types.join(" ")
}

/// Where the vertices of the cylindrical faces of one radius lie, seen along `axis`.
fn wall(faced: &FacedMesh, axis: DVec3, wanted: f64) -> Vec<DVec3> {
    let is_wanted = |index: &usize| {
        let surface = faced.faces[faced.face_of[*index] as usize].surface;
        matches!(surface, Surface::Cylinder { radius, .. } if (radius - wanted).abs() < 1e-9)
    };
    let corners = (0..faced.face_of.len()).filter(is_wanted).flat_map(|index| faced.mesh.corners(index));
    corners.map(|corner| corner.reject_from(axis)).collect()
}

fn strays(points: &[DVec3], from: &[DVec3], tolerance: f64) -> usize {
    points.iter().filter(|point| !from.iter().any(|other| other.distance(**point) <= tolerance)).count()
}

fn cylinder(axis: DVec3, radius: f64) -> Solid {
    Solid::Cylinder { origin: DVec3::ZERO, axis, radius, height: 5.0 }
}

#[test]
fn each_ideal_face_is_one_face() {
    let (origin, axis) = (DVec3::ZERO, DVec3::Z);
    let cases = [
        (Solid::Box { origin, size: DVec3::ONE }, "pl pl pl pl pl pl"),
        (cylinder(axis, 3.0), "cy pl pl"),
        (Solid::Cone { origin, axis, radius: 0.0, top_radius: 30.0, height: 5.0 }, "co pl"),
        (Solid::Sphere { center: origin, radius: 20.0 }, "sp"),
        (Solid::Torus { center: origin, axis, radius: 20.0, tube_radius: 2.0 }, "to"),
        (extruded(corners(&[[1., 0.], [2., 0.], [1., 1.], [0., 2.], [0., 0.]]), 1.0, 0.0), "pl pl pl pl pl"),
        (extruded(rectangle([0., 0.], [4., 4.], 2.0), 1.0, 0.0), "cy pl pl"),
        (extruded(rectangle([0., 0.], [9., 4.], 2.0), -1.0, 0.0), "cy cy pl pl pl pl"),
        (extruded(slot(DVec2::ZERO, dvec2(9., 4.), 40.0).unwrap(), 9.0, 30.0), "co co pl pl pl pl"),
        (extruded(bow(10.0, 10.0), 4.9, 45.0), "co pl pl pl"),
        (revolved(corners(&V_PULLEY), 1.0), "co co cy cy cy cy cy pl pl pl"),
        (revolved(rectangle([0., 0.], [2., 2.], 0.0), 0.3), "cy pl pl pl pl"),
        (revolved(rectangle([0., 0.], [2., 2.], 0.0), 0.5), "cy pl pl pl"),
        (revolved(corners(&[[0., 1.], [2., 0.], [2., 2.]]), 0.75), "co co cy pl pl"),
        (revolved(circle(dvec2(2., 0.), 2.0), 0.25), "pl pl to"),
    ];
    for (described, types) in cases {
        assert_eq!(face_types(&described), types);
    }
}

#[test]
fn shallow_and_thin_shapes_keep_their_volume() {
    let eccentric = flat(circle(DVec2::ZERO, 5.0), vec![circle(DVec2::from_angle(0.04) * 3.998, 1.0)]);
    let cases = [
        extruded(bow(10.0, 0.01), 1.0, 0.0),
        revolved(bow(10.0, 0.05), 1.0),
        revolved(dome(20.0, 0.1), 1.0),
        revolved(rectangle([10.5, 0.], [10.508, 5.], 0.0), 1.0),
        revolved(rectangle([10.48, 0.], [10.53, 5.], 0.0), 1.0),
        Solid::Extrusion { profile: eccentric, distance: 1.0, taper: 0.0 },
        Solid::Sphere { center: DVec3::ZERO, radius: 1e-3 },
    ];
    for described in cases {
        checked(&described, &DAffine3::IDENTITY);
    }
}

#[test]
fn deviation_is_positive_on_bosses_and_negative_in_bores() {
    let profile = flat(circle(DVec2::ZERO, 5.0), vec![circle(DVec2::ZERO, 2.0)]);
    let tubes =
        [Solid::Extrusion { profile, distance: 1.0, taper: 0.0 }, revolved(rectangle([2., 0.], [5., 1.], 0.0), 1.0)];
    for face in tubes.iter().flat_map(|tube| checked(tube, &DAffine3::from_scale(dvec3(-1., 1., 1.))).faces) {
        let signed_radius = match face.surface {
            Surface::Cylinder { radius, .. } if radius < 3.0 => -2.0,
            Surface::Cylinder { .. } => 5.0,
            _ => 0.0,
        };
        assert!((face.deviation - signed_radius * (1.0 - 2.5_f64.to_radians().cos())).abs() < 1e-12, "{face:?}");
    }
}

#[test]
fn large_radii_get_finer_facets_with_exact_quarter_points() {
    for (radius, axis) in [(0.5, DVec3::X), (30.0, DVec3::NEG_Y), (250.0, DVec3::Z)] {
        let faced = checked(&cylinder(axis, radius), &DAffine3::IDENTITY);
        assert!(faced.mesh.points.len() >= 2 * 72 && faced.faces.iter().all(|face| face.deviation <= 0.01));
        let across = (DVec3::ONE - axis.abs()) * radius;
        let (bounds, end) = (faced.mesh.bounds().unwrap(), axis * 5.0);
        assert_eq!((bounds.min, bounds.max), (end.min(DVec3::ZERO) - across, end.max(DVec3::ZERO) + across));
    }
}

#[test]
fn equal_circles_get_equal_facets_however_they_are_described() {
    let identity = DAffine3::IDENTITY;
    for axis in [DVec3::Z, DVec3::X, dvec3(1., 1., 0.), DVec3::ONE, dvec3(3., 0., -2.)].map(DVec3::normalize) {
        let reference = wall(&checked(&cylinder(axis, 22.0), &identity), axis, 22.0);
        let onto_axis =
            DAffine3::from_quat(glam::DQuat::from_rotation_arc(DVec3::Z, axis)) * DAffine3::from_rotation_z(0.3);
        let plane = Plane { origin: axis, normal: -axis, x_axis: axis.any_orthonormal_vector() };
        let disc = Profile { plane, ..flat(circle(DVec2::ZERO, 22.0), vec![]) };
        let whole = [
            (cylinder(-axis, 22.0), identity, 1e-12),
            (cylinder((axis + dvec3(1e-6, -1e-6, 1e-6)).normalize(), 22.0), identity, 1e-4),
            (cylinder(DVec3::Z, 11.0), onto_axis * DAffine3::from_scale(dvec3(-2., 2., 2.)), 1e-12),
            (Solid::Extrusion { profile: disc, distance: 3.0, taper: 0.0 }, identity, 1e-12),
            (revolved(corners(&V_PULLEY), 1.0), onto_axis, 1e-12),
        ];
        for (described, frame, tolerance) in whole {
            let points = wall(&checked(&described, &frame), axis, 22.0);
            assert_eq!(strays(&points, &reference, tolerance) + strays(&reference, &points, tolerance), 0);
        }
        for part in [extruded(bow(22.0, 22.0), 3.0, 0.0), revolved(corners(&V_PULLEY), 0.4)] {
            // The two ends of the wall are off the grid, and each is three corners of triangles.
            assert!(strays(&wall(&checked(&part, &onto_axis), axis, 22.0), &reference, 1e-9) <= 6);
        }
    }
}

#[test]
fn a_hairline_step_does_not_change_the_facets_of_the_bore() {
    // The count of segments changes between the two outer radii.
    let stepped = corners(&[[3., 0.], [10.508, 0.], [10.508, 2.], [10.502, 2.], [10.502, 4.], [3., 4.]]);
    let [bore, pin] = [revolved(stepped, 1.0), cylinder(DVec3::Z, 3.0)]
        .map(|described| wall(&checked(&described, &DAffine3::IDENTITY), DVec3::Z, 3.0));
    assert_eq!(strays(&bore, &pin, 0.0), 0);
}

#[test]
fn an_arc_that_ends_just_past_a_grid_angle_has_no_sliver() {
    let stations = grid::arc(72, -1e-4, TAU / 4.0 + 2e-4);
    assert_eq!(stations.len(), 19);
}

#[test]
fn refuses_stretched_frames_and_too_many_triangles() {
    let stretched = DAffine3::from_scale(dvec3(1., 2., 1.));
    assert_eq!(solid(&cylinder(DVec3::Z, 1.0), &stretched).unwrap_err().kind, ErrorKind::InvalidArgument);
    let rim: Vec<DVec2> =
        (0..20_000).map(|step| DVec2::from_angle(TAU * f64::from(step) / 2e4) * 99.0 + 500.0).collect();
    let error = solid(&revolved(polygon(&rim).unwrap(), 1.0), &DAffine3::IDENTITY).unwrap_err();
    assert_eq!(error.kind, ErrorKind::ComplexityBudgetExceeded);
}
