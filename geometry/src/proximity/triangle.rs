//! Nearest points and plane sections of single triangles.

use glam::DVec3;

pub(crate) type Triangle = [DVec3; 3];
pub(crate) type Segment = [DVec3; 2];

/// Below this ratio of width to length, a triangle's normal is too rough to project along.
const SLIVER: f64 = 1e-4;

pub(super) fn edges([a, b, c]: Triangle) -> [Segment; 3] {
    [[b, c], [c, a], [a, b]]
}

/// The normal, as long as twice the area.
pub(crate) fn area_normal([a, b, c]: Triangle) -> DVec3 {
    (b - a).cross(c - a)
}

#[derive(Clone, Copy)]
pub(super) struct Plane {
    pub origin: DVec3,
    /// Of length 1.
    pub normal: DVec3,
}

impl Plane {
    pub fn of(triangle: Triangle) -> Option<Self> {
        Some(Self { origin: triangle[0], normal: area_normal(triangle).try_normalize()? })
    }

    /// The plane through a segment that stands square on this one. Its normal points to the segment's left.
    pub fn wall(self, [from, to]: Segment) -> Option<Self> {
        Some(Self { origin: from, normal: self.normal.cross(to - from).try_normalize()? })
    }

    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, ..self }
    }

    pub fn height(self, point: DVec3) -> f64 {
        self.normal.dot(point - self.origin)
    }

    /// The height, or zero within `rounding` of the plane.
    pub fn level(self, point: DVec3, rounding: f64) -> f64 {
        let height = self.height(point);
        if height.abs() <= rounding { 0.0 } else { height }
    }

    /// How far a triangle stays to one side.
    pub fn gap(self, triangle: Triangle) -> f64 {
        let heights = DVec3::from(triangle.map(|corner| self.height(corner)));
        heights.min_element().max(-heights.max_element()).max(0.0)
    }

    /// The segment in which a triangle meets the plane, unless it lies in it.
    pub fn section(self, triangle: Triangle, rounding: f64) -> Option<Segment> {
        let levels = triangle.map(|corner| self.level(corner, rounding));
        let mut points = [(0, 1), (1, 2), (2, 0)].into_iter().filter_map(|(from, to)| match levels[from] {
            0.0 => Some(triangle[from]),
            level => crossing([triangle[from], triangle[to]], [level, levels[to]]),
        });
        let section = [points.next()?, points.next()?];
        points.next().is_none().then_some(section)
    }

    /// The part of a segment above the plane.
    pub fn clip(self, segment: Segment, rounding: f64) -> Option<Segment> {
        let levels = segment.map(|end| self.level(end, rounding));
        match crossing(segment, levels) {
            Some(middle) if levels[0] > 0.0 => Some([segment[0], middle]),
            Some(middle) => Some([middle, segment[1]]),
            None => (levels[0] + levels[1] > 0.0).then_some(segment),
        }
    }
}

/// Where a segment whose ends have these heights passes from one side to the other.
pub(super) fn crossing([from, to]: Segment, [start, end]: [f64; 2]) -> Option<DVec3> {
    (start * end < 0.0).then(|| from + (to - from) * (start / (start - end)))
}

/// The point of the triangle nearest to `point`.
pub(crate) fn nearest(triangle: Triangle, point: DVec3) -> DVec3 {
    let ([a, b, c], normal) = (triangle, area_normal(triangle));
    let longest_squared = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
    match foot(triangle, point) {
        Some(foot) if normal.length_squared() > (SLIVER * longest_squared).powi(2) => foot,
        foot => {
            let [one, two, three] = edges(triangle).map(|edge| nearest_on_segment(edge, point));
            let nearer = |p: DVec3, q: DVec3| if q.distance_squared(point) < p.distance_squared(point) { q } else { p };
            nearer(nearer(one, two), nearer(three, foot.unwrap_or(three)))
        }
    }
}

/// The point of the triangle straight under `point`. Built from the corners, so that rounding cannot take it outside.
fn foot(triangle: Triangle, point: DVec3) -> Option<DVec3> {
    let ([a, b, c], normal) = (triangle, area_normal(triangle));
    let [u, v, w] = edges(triangle).map(|[from, to]| (to - from).cross(point - from).dot(normal));
    let total = u + v + w;
    (u.min(v).min(w) >= 0.0 && total > 0.0).then(|| a + (b - a) * (v / total) + (c - a) * (w / total))
}

pub(crate) fn nearest_on_segment([from, to]: Segment, point: DVec3) -> DVec3 {
    let step = to - from;
    from + step * ((point - from).dot(step) / step.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
}

/// The nearest points of two triangles, one on each.
pub(super) fn nearest_pair(one: Triangle, two: Triangle) -> Segment {
    let mut best = [one[0], two[0]];
    let mut offer = |p: DVec3, q: DVec3| {
        if p.distance_squared(q) < best[0].distance_squared(best[1]) {
            best = [p, q];
        }
    };
    corners_and_crossings(one, two).for_each(|point| offer(point, nearest(two, point)));
    corners_and_crossings(two, one).for_each(|point| offer(nearest(one, point), point));
    for [from, to] in edges(one) {
        for other in edges(two) {
            let across = (to - from).cross(other[1] - other[0]);
            let along = (other[0] - from).cross(other[1] - other[0]).dot(across) / across.length_squared();
            if (0.0..=1.0).contains(&along) {
                let point = from + (to - from) * along;
                offer(point, nearest_on_segment(other, point));
            }
        }
    }
    best
}

/// A triangle's corners, and where its edges pass through the other's plane.
fn corners_and_crossings(triangle: Triangle, other: Triangle) -> impl Iterator<Item = DVec3> {
    let normal = area_normal(other);
    let through = move |edge: Segment| crossing(edge, edge.map(|end| normal.dot(end - other[0])));
    triangle.into_iter().chain(edges(triangle).into_iter().filter_map(through))
}
