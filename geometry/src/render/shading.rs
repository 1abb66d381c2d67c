//! A shape as a GPU takes it, with the normals and lines that pictures have.

use glam::{DVec3, I8Vec3, Vec3};
use hashbrown::HashMap;
use semloop_contracts::{Bounds, Shape};

use super::{Colour, Loose, edges::Kind, model::Model};

#[derive(Clone, Copy)]
pub struct Vertex {
    /// From [`Shading::center`].
    pub position: Vec3,
    /// Of length 127.
    pub normal: I8Vec3,
    /// How far the triangles of its face can be from the ideal surface.
    pub deviation: f32,
    /// As [`Loose::sides`].
    pub sides: [Option<Colour>; 2],
    /// The id of its face if that is loose, and else zero.
    pub face_id: u32,
}

pub struct Shading {
    /// Positions are relative to this, so that 32 bits serve far from the origin.
    pub center: DVec3,
    pub closed: bool,
    pub vertices: Vec<Vertex>,
    /// Indices into `vertices`, as are `lines`: the creases and the open borders.
    pub triangles: Vec<[u32; 3]>,
    pub lines: Vec<[u32; 2]>,
}

impl Shading {
    pub fn new(shape: &Shape, loose: Option<&Loose>) -> Self {
        let model = Model::of(shape, loose);
        let center = Bounds::of(model.points.iter().copied()).map_or(DVec3::ZERO, Bounds::center);
        let (mut vertices, mut numbers) = (Vec::new(), HashMap::new());
        let mut number = |point: u32, normal: Vec3, face: usize| {
            let normal = (normal * 127.0).round().as_i8vec3();
            let deviation = shape.surface.faces.get(face).map_or(0.0, |face| face.deviation.abs() as f32);
            let sides = loose.and_then(|loose| loose.sides.get(face).copied()).unwrap_or_default();
            let face_id = loose.and(shape.surface.faces.get(face)).map_or(0, |face| face.id);
            *numbers.entry((point, normal, face_id, deviation.to_bits())).or_insert_with(|| {
                let position = (model.points[point as usize] - center).as_vec3();
                vertices.push(Vertex { position, normal, deviation, sides, face_id });
                vertices.len() as u32 - 1
            })
        };
        let triangles = (model.triangles.iter())
            .map(|it| [0, 1, 2].map(|corner| number(it.points[corner], it.normals[corner], it.face as usize)))
            .collect();
        let lines = (model.lines.iter().filter(|line| line.kind != Kind::Smooth))
            .map(|line| line.points.map(|point| number(point, Vec3::ZERO, usize::MAX)))
            .collect();
        Self { center, closed: model.closed, vertices, triangles, lines }
    }
}
