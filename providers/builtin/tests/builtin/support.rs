use std::{collections::BTreeMap, f64::consts::TAU, sync::Arc};

use glam::{DAffine3, DQuat, DVec2, DVec3, DVec4};
use semloop_builtin::Builtin;
use semloop_contracts::*;
use semloop_geometry::files::{self, Format, Part};

pub const HOME: DAffine3 = DAffine3::IDENTITY;

/// A provider with an open transaction.
pub struct Bench {
    pub host: Builtin,
    last_id: u32,
}

impl Bench {
    pub fn new() -> Self {
        let mut host = Builtin::default();
        host.begin("test").unwrap();
        Self { host, last_id: 0 }
    }

    pub fn apply(&mut self, operation: HostOp) -> Result<()> {
        self.host.apply(&[operation], &Stop::default())
    }

    pub fn create(&mut self, solid: Solid) -> EntityId {
        self.create_at(solid, HOME)
    }

    pub fn create_at(&mut self, solid: Solid, placement: DAffine3) -> EntityId {
        let id = self.new_id();
        self.apply(HostOp::Create { id, solid, placement, properties: Properties::default() }).unwrap();
        id
    }

    pub fn new_id(&mut self) -> EntityId {
        self.last_id += 1;
        EntityId(self.last_id)
    }

    pub fn copy(&mut self, source: EntityId, placement: DAffine3) -> EntityId {
        let id = self.new_id();
        self.apply(HostOp::Copy { source, id, placement }).unwrap();
        id
    }

    pub fn place(&mut self, id: EntityId, placement: DAffine3) {
        self.apply(HostOp::Place { id, placement }).unwrap();
    }

    pub fn combine(&mut self, target: EntityId, operation: BooleanOp, tools: Vec<Solid>) -> Result<()> {
        self.apply(HostOp::Combine { target, operation, tools })
    }

    pub fn combine_with(&mut self, target: EntityId, operation: BooleanOp, tool: EntityId) -> Result<()> {
        self.apply(HostOp::CombineWith { target, operation, tool })
    }

    #[track_caller]
    pub fn cut(&mut self, target: EntityId, tool: Solid) {
        self.combine(target, BooleanOp::Difference, vec![tool]).unwrap();
    }

    #[track_caller]
    pub fn add(&mut self, target: EntityId, tool: Solid) {
        self.combine(target, BooleanOp::Union, vec![tool]).unwrap();
    }

    pub fn facts(&mut self, id: EntityId) -> EntityFacts {
        self.host.read(&[id]).unwrap().remove(0)
    }

    pub fn placed(&mut self, id: EntityId) -> PlacedShape {
        self.facts(id).shape().unwrap().clone()
    }

    pub fn measures(&mut self, id: EntityId) -> Measures {
        self.placed(id).measures
    }

    pub fn faces(&mut self, id: EntityId) -> Vec<Face> {
        self.host.shape(id).unwrap().surface.faces.clone()
    }

    /// Such as "2 cylinder, 6 plane".
    pub fn face_types(&mut self, id: EntityId) -> String {
        let mut counts = BTreeMap::<_, usize>::new();
        self.faces(id).iter().for_each(|face| *counts.entry(face.surface.type_name()).or_default() += 1);
        counts.iter().map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
    }

    /// The entity's triangles where it stands.
    pub fn mesh(&mut self, id: EntityId) -> Mesh {
        let placement = self.facts(id).placement;
        semloop_geometry::mesh::placed(self.host.shape(id).unwrap().mesh(), &placement)
    }

    /// Asserts the ideal figures, within the accuracy that the provider states.
    #[track_caller]
    pub fn assert_figures(&mut self, id: EntityId, volume: f64, area: f64, solids: u32) {
        let found = self.measures(id);
        assert!(
            (found.volume.unwrap() - volume).abs() <= found.accuracy.volume + 1e-10 * volume,
            "{volume}: {found:?}"
        );
        assert!((found.area - area).abs() <= found.accuracy.area + 1e-10 * area, "{area}: {found:?}");
        assert_eq!(found.solids, solids);
    }
}

pub fn cuboid(origin: [f64; 3], size: [f64; 3]) -> Solid {
    Solid::Box { origin: origin.into(), size: size.into() }
}

pub fn cylinder(origin: [f64; 3], axis: DVec3, radius: f64, height: f64) -> Solid {
    Solid::Cylinder { origin: origin.into(), axis, radius, height }
}

pub fn polygon(plane: Plane, corners: &[[f64; 2]]) -> Profile {
    let edges = corners.iter().map(|&from| Edge::Line { from: DVec2::from(from) });
    Profile { plane, outline: Loop(edges.collect()), holes: Vec::new() }
}

/// The plane whose coordinates are x and z. Its normal is -Y.
pub fn upright(y: f64) -> Plane {
    Plane { origin: DVec3::Y * y, normal: DVec3::NEG_Y, x_axis: DVec3::X }
}

pub fn imported(mesh: Mesh) -> Solid {
    Solid::Mesh { mesh: Arc::new(mesh), noise: 0.0 }
}

/// The same solid, described in the coordinates `pose * solid` of a rigid pose.
pub fn posed(solid: &Solid, pose: &DAffine3) -> Solid {
    let (point, vector) = (|point| pose.transform_point3(point), |vector| pose.transform_vector3(vector));
    match solid.clone() {
        Solid::Box { origin, size } => {
            let profile =
                polygon(Plane { origin, ..Plane::XY }, &[[0.0; 2], [size.x, 0.0], [size.x, size.y], [0.0, size.y]]);
            posed(&Solid::Extrusion { profile, distance: size.z, taper: 0.0 }, pose)
        }
        Solid::Extrusion { mut profile, distance, taper } => {
            let Plane { origin, normal, x_axis } = profile.plane;
            profile.plane = Plane { origin: point(origin), normal: vector(normal), x_axis: vector(x_axis) };
            Solid::Extrusion { profile, distance, taper }
        }
        Solid::Cylinder { origin, axis, radius, height } => {
            Solid::Cylinder { origin: point(origin), axis: vector(axis), radius, height }
        }
        Solid::Sphere { center, radius } => Solid::Sphere { center: point(center), radius },
        other => panic!("no test poses {other:?}"),
    }
}

/// How many seeded variants a test runs. `SEMLOOP_SAMPLES=500` gives a larger sample.
pub fn samples() -> u64 {
    std::env::var("SEMLOOP_SAMPLES").map_or(12, |count| count.parse().expect("SEMLOOP_SAMPLES is a number"))
}

/// A linear congruential generator: the same numbers on every machine.
pub struct Dice(pub u64);

impl Dice {
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0 =
            (self.0 ^ self.0 >> 29).wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        low + (high - low) * (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }

    pub fn offset(&mut self, reach: f64) -> DVec3 {
        DVec3::from_array([(); 3].map(|()| self.between(-reach, reach)))
    }

    pub fn pose(&mut self, reach: f64) -> DAffine3 {
        let turn = DVec4::from_array([(); 4].map(|()| self.between(-1.0, 1.0)));
        DAffine3::from_rotation_translation(DQuat::from_vec4(turn).normalize(), self.offset(reach))
    }

    pub fn quarter_turns(&mut self, reach: f64) -> DAffine3 {
        let mut turn = |axis| DAffine3::from_axis_angle(axis, self.between(0.0, 4.0).floor() * TAU / 4.0);
        turn(DVec3::X) * turn(DVec3::Y) * turn(DVec3::Z) * DAffine3::from_translation(self.offset(reach))
    }
}

pub fn through_stl(mesh: Mesh) -> Solid {
    let part = Part { name: None, mesh: Arc::new(mesh), placement: HOME, noise: 0.0 };
    let bytes = files::write(Format::Stl, &[part], Unit::Mm).unwrap();
    let Part { mesh, noise, .. } = files::read(Format::Stl, &bytes, Unit::Mm).unwrap().remove(0);
    Solid::Mesh { mesh, noise }
}
