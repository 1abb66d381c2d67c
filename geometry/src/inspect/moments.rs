//! Volume, centre and inertia.

use glam::{DAffine3, DMat3, DVec3};
use semloop_contracts::FacedMesh;

use crate::proximity::triangle::area_normal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments {
    /// The volume; or the mass, once it is [`Self::weighted`].
    pub weight: f64,
    pub center: DVec3,
    /// The integral of `p pᵀ` about the centre.
    spread: DMat3,
    /// How much of the weight faceting and rounding leave in doubt.
    pub doubt: f64,
}

pub(super) fn outer(vector: DVec3) -> DMat3 {
    DMat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

impl Moments {
    /// Those of a closed shape, with what lies between its facets and their ideal surfaces. Nothing without a volume.
    pub fn of(shape: &FacedMesh, noise: f64) -> Option<Self> {
        let origin = shape.mesh.bounds()?.center();
        let (mut weight, mut first, mut second, mut doubt) = (0.0, DVec3::ZERO, DMat3::ZERO, 0.0);
        for (triangle, face) in shape.face_of.iter().enumerate() {
            let (face, corners) = (&shape.faces[*face as usize], shape.mesh.corners(triangle));
            let ([a, b, c], normal) = (corners.map(|corner| corner - origin), area_normal(corners));
            let (cone, area) = (a.dot(normal) / 6.0, normal.length() / 2.0);
            weight += cone;
            first += (a + b + c) * (cone / 4.0);
            second += (outer(a) + outer(b) + outer(c) + outer(a + b + c)) * (cone / 20.0);
            doubt += area * (face.deviation.abs() + 2.0 * noise);
            // The gap is close to a quadratic, which the middles of the sides integrate exactly.
            for middle in [a.midpoint(b), b.midpoint(c), c.midpoint(a)] {
                let Some(gap) = super::gap(face, middle + origin, normal) else { break };
                let lens = gap * area / 3.0;
                (weight, first, second) = (weight + lens, first + middle * lens, second + outer(middle) * lens);
            }
        }
        let center = first / weight;
        (weight > 0.0).then(|| Self { weight, center: center + origin, spread: second - outer(center) * weight, doubt })
    }

    #[must_use]
    pub fn placed(self, placement: &DAffine3) -> Self {
        let linear = placement.matrix3;
        let spread = linear * self.spread * linear.transpose();
        Self { center: placement.transform_point3(self.center), spread, ..self }.weighted(linear.determinant().abs())
    }

    #[must_use]
    pub fn weighted(self, density: f64) -> Self {
        Self { weight: self.weight * density, spread: self.spread * density, doubt: self.doubt * density, ..self }
    }

    #[must_use]
    pub fn together(self, other: Self) -> Self {
        let (weight, offset) = (self.weight + other.weight, other.center - self.center);
        Self {
            weight,
            center: self.center + offset * (other.weight / weight),
            spread: self.spread + other.spread + outer(offset) * (self.weight * other.weight / weight),
            doubt: self.doubt + other.doubt,
        }
    }

    /// The tensor about the centre.
    pub fn inertia(&self) -> DMat3 {
        let DMat3 { x_axis, y_axis, z_axis } = self.spread;
        DMat3::IDENTITY * (x_axis.x + y_axis.y + z_axis.z) - self.spread
    }
}
