//! The volume that two solids share.
//!
//! A solid is the sum of the columns under its triangles: those that face up add, and those that face down take away.
//! So the shared volume is a signed sum over pairs of columns. Each term varies smoothly with the corners, which
//! leaves flush and identical faces nothing to decide.

use glam::{DVec2, DVec3, Vec3Swizzles};
use semloop_contracts::Bounds;

use super::{
    placed::Placed,
    triangle::{self, Triangle},
};

/// Works in `b`'s own frame, where its index serves.
pub(super) fn shared(a: &Placed, b: &Placed) -> f64 {
    let to_b = b.inverse * a.placement;
    let Some(both) = a.root.bounds.placed(&to_b).intersection(b.root.bounds) else { return 0.0 };
    // Any floor will do, since the columns of a closed surface cancel below it. A near one keeps the digits.
    let origin = both.center();
    let (mut sum, mut room) = (0.0, Room::default());
    a.index.search(a.root, &|bounds| meet_from_above(bounds.placed(&to_b), both), &mut |one| {
        let corners = a.mesh.corners(one as usize).map(|corner| to_b.transform_point3(corner) - origin);
        let Some(one) = Column::under(corners) else { return };
        let may_meet = |bounds: Bounds| one.may_meet(Bounds { min: bounds.min - origin, max: bounds.max - origin });
        b.index.search(b.root, &may_meet, &mut |two| {
            if let Some(two) = Column::under(b.mesh.corners(two as usize).map(|corner| corner - origin)) {
                sum += one.sign * two.sign * one.shared_with(&two, &mut room);
            }
        });
    });
    (sum * to_b.matrix3.determinant().signum() * b.placement.matrix3.determinant().abs()).max(0.0)
}

fn meet_from_above(one: Bounds, two: Bounds) -> bool {
    one.min.xy().cmple(two.max.xy()).all() && two.min.xy().cmple(one.max.xy()).all()
}

/// Buffers that clipping reuses.
#[derive(Default)]
struct Room {
    polygon: Vec<DVec3>,
    spare: Vec<DVec3>,
}

struct Column {
    /// Anticlockwise from above.
    roof: Triangle,
    normal: DVec3,
    bounds: Bounds,
    sign: f64,
}

impl Column {
    /// Nothing under an upright triangle.
    fn under([a, b, c]: Triangle) -> Option<Self> {
        let normal = triangle::area_normal([a, b, c]);
        let bounds = Bounds { min: a.min(b).min(c), max: a.max(b).max(c) };
        let (sign, roof) = if normal.z > 0.0 { (1.0, [a, b, c]) } else { (-1.0, [a, c, b]) };
        let has_floor = normal.z.abs() > 1e-14 * bounds.size().length_squared();
        has_floor.then_some(Self { roof, normal: normal * sign, bounds, sign })
    }

    /// Each a point on a side, and a direction into the column.
    fn walls(&self) -> [(DVec2, DVec2); 3] {
        triangle::edges(self.roof).map(|[from, to]| (from.xy(), (to - from).xy().perp()))
    }

    fn may_meet(&self, bounds: Bounds) -> bool {
        let (center, half) = (bounds.center().xy(), bounds.size().xy() / 2.0);
        meet_from_above(self.bounds, bounds)
            && self.walls().iter().all(|(on, inward)| inward.dot(center - *on) + inward.abs().dot(half) >= 0.0)
    }

    fn roof_at(&self, point: DVec3) -> f64 {
        let height = self.roof[0].z - self.normal.xy().dot((point - self.roof[0]).xy()) / self.normal.z;
        height.clamp(self.bounds.min.z, self.bounds.max.z)
    }

    /// The volume under the lower of the two roofs, where both stand.
    fn shared_with(&self, other: &Self, room: &mut Room) -> f64 {
        room.polygon.clear();
        room.polygon.extend(self.roof);
        for (on, inward) in other.walls() {
            room.clip(|point| inward.dot(point.xy() - on));
        }
        let under_own = volume_under(&room.polygon);
        room.polygon.iter_mut().for_each(|point| point.z -= other.roof_at(*point));
        room.clip(|point| point.z);
        under_own - volume_under(&room.polygon)
    }
}

impl Room {
    /// Keeps the part of the polygon where `level` is positive.
    fn clip(&mut self, level: impl Fn(DVec3) -> f64) {
        self.spare.clear();
        for (from, to) in self.polygon.iter().zip(self.polygon.iter().cycle().skip(1)) {
            let (here, there) = (level(*from), level(*to));
            self.spare.extend((here > 0.0).then_some(*from));
            self.spare.extend(((here > 0.0) != (there > 0.0)).then(|| from.lerp(*to, here / (here - there))));
        }
        std::mem::swap(&mut self.polygon, &mut self.spare);
    }
}

fn volume_under(polygon: &[DVec3]) -> f64 {
    let [first, rest @ ..] = polygon else { return 0.0 };
    let prism = |[b, c]: [DVec3; 2]| (b - *first).xy().perp_dot((c - *first).xy()) * (first.z + b.z + c.z) / 6.0;
    rest.windows(2).map(|pair| prism([pair[0], pair[1]])).sum()
}
