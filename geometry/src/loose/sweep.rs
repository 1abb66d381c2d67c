//! Carries a face along a path of straight edges, with a mitre at each corner.

use glam::DVec3;
use hashbrown::HashMap;
use semloop_contracts::{LooseFace, Result};

use super::{FLAT, Key, Network, SNAP, key, outline::reversed, sides};
use crate::{profile::refusal, proximity::triangle::nearest_on_segment, triangulate};

/// The points of edges that form one line, in order. A closed line ends with its first point.
pub fn chain(edges: &[[DVec3; 2]]) -> Result<Vec<DVec3>> {
    let mut at: HashMap<Key, Vec<usize>> = HashMap::new();
    for (index, ends) in edges.iter().enumerate() {
        ends.iter().for_each(|end| at.entry(key(*end)).or_default().push(index));
    }
    let ends = edges.as_flattened();
    let mut points = Vec::from_iter(ends.iter().find(|end| at[&key(**end)].len() == 1).or(ends.first()).copied());
    let mut used = vec![false; edges.len()];
    while let Some(&last) = points.last()
        && let Some(&next) = at[&key(last)].iter().find(|edge| !used[**edge])
    {
        used[next] = true;
        points.push(edges[next][usize::from(edges[next][0] == last)]);
    }
    if points.len() != edges.len() + 1 || at.values().any(|edges| edges.len() > 2) {
        return Err(refusal("the path has a gap or a branch", "Give edges that join end to end in one line."));
    }
    Ok(points)
}

/// A face's outline at each point of a path.
pub struct Sweep {
    sections: Vec<Vec<Vec<DVec3>>>,
    is_closed: bool,
    /// The area across the path, times the distance that the face's centroid travels.
    pub volume: f64,
}

impl Sweep {
    /// `path` is a [`chain`]. It is followed from the end, or if closed from the edge, that is nearest the face.
    pub fn new(face: &LooseFace, mut path: Vec<DVec3>) -> Result<Self> {
        let (mut center, is_closed) = (centroid(face), path.first() == path.last());
        start_at_face(&mut path, center, face.normal());
        let ways: Vec<DVec3> = path.windows(2).map(|pair| (pair[1] - pair[0]).normalize_or_zero()).collect();
        let (facing, last) = (face.normal().dot(ways[0]), ways.len() - 1);
        if facing.abs() < 1e-6 {
            return Err(refusal("the path starts in the plane of the face", "Stand the face across the path."));
        }
        let mut section = face.loops.clone();
        if facing < 0.0 {
            section = section.iter().map(|points| reversed(points)).collect();
        }
        let (mut sections, mut travelled) = (Vec::new(), 0.0);
        for (index, &corner) in path.iter().enumerate() {
            let arriving = ways[index.checked_sub(1).unwrap_or(if is_closed { last } else { 0 })];
            let mitre = arriving + ways.get(index).copied().unwrap_or(ways[if is_closed { 0 } else { last }]);
            let way = ways[index.saturating_sub(1)];
            let advance = |point: DVec3| (corner - point).dot(mitre) / way.dot(mitre);
            if mitre.length() < 1e-6 || (index > 0 && section.iter().flatten().any(|at| advance(*at) < -SNAP)) {
                let hint = "Use a smaller face, or longer edges at the turn.";
                return Err(refusal("the path turns too tightly, so the face would cross itself", hint));
            }
            travelled += if index > 0 { advance(center) } else { 0.0 };
            center += way * advance(center);
            section.iter_mut().flatten().for_each(|point| *point += way * advance(*point));
            sections.push(section.clone());
        }
        if is_closed {
            if section.iter().flatten().zip(sections[0].iter().flatten()).any(|(a, b)| a.distance(*b) > FLAT) {
                let hint = "Keep a closed path in one plane, or leave it open.";
                return Err(refusal("the face comes back twisted, so the ends do not meet", hint));
            }
            sections[last + 1] = sections[0].clone();
        }
        Ok(Self { sections, is_closed, volume: face.area() * facing.abs() * travelled })
    }

    /// Adds the faces, all pointing outward.
    pub fn draw(mut self, network: &mut Network) {
        self.sections.iter_mut().flatten().flatten().for_each(|point| *point = network.snap(*point));
        for pair in self.sections.windows(2) {
            for (near, far) in pair[0].iter().zip(&pair[1]) {
                for ([a, b], [d, c]) in sides(near).zip(sides(far)) {
                    // A corner on the axis of a turn stays where it is.
                    let wall: Vec<DVec3> = sides(&[a, b, c, d]).filter(|[p, q]| p != q).map(|[p, _]| p).collect();
                    if wall.len() >= 3 {
                        network.add_face(vec![wall]);
                    }
                }
            }
        }
        if let ([first, .., last], false) = (&self.sections[..], self.is_closed) {
            network.add_face(first.iter().map(|points| reversed(points)).collect());
            network.add_face(last.clone());
        }
    }
}

fn start_at_face(path: &mut Vec<DVec3>, center: DVec3, normal: DVec3) {
    let (first, last) = (path[0], path[path.len() - 1]);
    // Rounded, so that the second figure settles what the first leaves equal.
    let rounded = |length: f64| (length / FLAT).round() as i64;
    if first != last {
        let remoteness = |end: DVec3| (rounded((end - center).dot(normal).abs()), rounded(end.distance(center)));
        if remoteness(last) < remoteness(first) {
            path.reverse();
        }
        return;
    }
    path.pop();
    let remoteness = |[from, to]: [DVec3; 2]| {
        let facing = (to - from).normalize_or_zero().dot(normal).abs();
        let misses = [from, to].map(|end| rounded((end - center).dot(normal)).signum()).iter().product::<i64>() > 0;
        (facing < 1e-6, misses, rounded(nearest_on_segment([from, to], center).distance(center)), -rounded(facing))
    };
    let start = sides(path).enumerate().min_by_key(|(_, side)| remoteness(*side)).map_or(0, |(index, _)| index);
    path.rotate_left(start);
    path.push(path[0]);
}

fn centroid(face: &LooseFace) -> DVec3 {
    let origin = face.loops[0][0];
    let moment = |[a, b, c]: [DVec3; 3]| (a + b + c - 3.0 * origin) * (b - a).cross(c - a).length() / 6.0;
    origin + triangulate::face(face).into_iter().map(moment).sum::<DVec3>() / face.area()
}
