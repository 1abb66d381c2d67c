//! Moves a face along its normal. Each of its sides either stretches the face beside it, or gets a wall.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;
use hashbrown::{HashMap, HashSet};
use semloop_contracts::{EntityId, LooseFace};

use super::{
    FLAT, Key, Network, Obstacle, SNAP, check_face, key,
    outline::{Region, off_line, outline, reversed, sides, wound},
    side_key,
};

type Loops = Vec<Vec<DVec3>>;

/// What a side of the pushed face has beside it.
#[derive(Clone, Copy, PartialEq)]
enum Beside {
    Nothing,
    /// One face, which runs along the push.
    Parallel(EntityId),
    Other(EntityId),
}

/// The faces as a push leaves them, before their edges follow.
struct Push {
    /// Where each corner of the pushed face goes.
    moved: HashMap<Key, DVec3>,
    corners: Vec<DVec3>,
    altered: BTreeMap<EntityId, Loops>,
    added: Vec<Loops>,
}

impl Network {
    /// Pushes a face by a signed distance. A face that lands inside one of `may_pierce` opens it, and is removed.
    pub fn push(&mut self, id: EntityId, distance: f64, may_pierce: impl Fn(EntityId) -> bool) -> Result<(), Obstacle> {
        let face = self.faces[&id].clone();
        let (vector, corners) = (face.normal() * distance, face.loops.concat());
        let beside = self.beside(id, vector);
        let stretches = beside.iter().any(|it| matches!(it, Beside::Parallel(_)));
        let only_stretches = stretches && !beside.iter().any(|it| matches!(it, Beside::Other(_)));
        let is_prism = !stretches && beside.contains(&Beside::Nothing);
        let moved = corners.iter().map(|corner| (key(*corner), self.snap(*corner + vector))).collect();
        let mut push = Push { moved, corners, altered: BTreeMap::new(), added: Vec::new() };

        // A new prism faces outward, whichever way it grows.
        let turn = |points: &Vec<DVec3>| if is_prism && distance < 0.0 { reversed(points) } else { points.clone() };
        let lid: Loops =
            face.loops.iter().map(|points| turn(&points.iter().map(|at| push.to(*at)).collect())).collect();
        let mut stretched: BTreeMap<EntityId, HashSet<[Key; 2]>> = BTreeMap::new();
        for (side @ [a, b], beside) in face.loops.iter().flat_map(|points| sides(points)).zip(&beside) {
            let wall = vec![a, b, push.to(b), push.to(a)];
            match *beside {
                Beside::Parallel(other) => _ = stretched.entry(other).or_default().insert(side_key(side)),
                Beside::Nothing if only_stretches => {}
                Beside::Other(other) if !is_prism && runs_along(&self.faces[&other], side) => {
                    push.added.push(vec![reversed(&wall)]);
                }
                _ => push.added.push(vec![turn(&wall)]),
            }
        }
        for (other, along) in &stretched {
            let loops = self.faces[other].loops.iter().map(|points| push.stretch(points, along)).collect();
            push.altered.insert(*other, loops);
        }
        if is_prism {
            push.added.push(face.loops.iter().map(|points| reversed(&turn(points))).collect());
        }
        let opposite = self.face_along(&lid[0]).or_else(|| self.face_round(&lid[0]));
        let opposite = opposite.filter(|other| !is_prism && may_pierce(*other));
        push.altered.insert(id, lid);
        self.shorten_rails(&mut push, vector)?;
        self.check_path(id, distance)?;
        self.drop_passed_corners(&mut push);
        for (other, loops) in push.altered.iter().filter(|(other, _)| **other != id) {
            let new = outline(loops.clone());
            if check_face(&new).is_err() || new.normal().dot(self.faces[other].normal()) <= 0.0 {
                return Err(Obstacle::Collapsed(*other));
            }
        }
        self.carry_out(push, id);
        opposite.map_or(Ok(()), |opposite| self.pierce(opposite, id))?;
        self.check_contacts()
    }

    fn beside(&self, id: EntityId, vector: DVec3) -> Vec<Beside> {
        let mut users: HashMap<EntityId, Vec<EntityId>> = HashMap::new();
        for (other, face) in self.faces.iter().filter(|(other, _)| **other != id) {
            face.edges.iter().for_each(|edge| users.entry(*edge).or_default().push(*other));
        }
        let is_parallel =
            |other| self.faces[other].normal().dot(vector).abs() <= (0.5 * FLAT).min(1e-3 * vector.length());
        let judge = |edge: &EntityId| match users.get(edge).map_or(&[][..], Vec::as_slice) {
            [] => Beside::Nothing,
            [other] if is_parallel(other) => Beside::Parallel(*other),
            [other, ..] => Beside::Other(*other),
        };
        self.faces[&id].edges.iter().map(judge).collect()
    }

    /// Refuses to pass over a vertex, which may belong to something that the new faces never touch.
    fn check_path(&self, id: EntityId, distance: f64) -> Result<(), Obstacle> {
        let region = Region::of(&self.faces[&id]);
        let is_passed = |point: &DVec3| {
            (FLAT..distance.abs() - FLAT).contains(&(region.height(*point) * distance.signum()))
                && region.covers(*point)
        };
        let passed = self.edges.iter().find(|(_, ends)| ends.iter().any(is_passed));
        passed.map_or(Ok(()), |(edge, _)| Err(Obstacle::Crossed(*edge)))
    }

    /// Where a corner slides along an edge, the faces on that edge get the corner's new place as a vertex.
    fn shorten_rails(&self, push: &mut Push, vector: DVec3) -> Result<(), Obstacle> {
        let mut stops: HashMap<[Key; 2], DVec3> = HashMap::new();
        for (id, face) in self.faces.iter().filter(|(id, _)| push.altered.contains_key(*id)) {
            for [from, to] in face.loops.iter().flat_map(|points| sides(points)).flat_map(|[a, b]| [[a, b], [b, a]]) {
                let Some(&stop) = push.moved.get(&key(from)).filter(|_| !push.moved.contains_key(&key(to))) else {
                    continue;
                };
                if (to - from).dot(vector) > 0.0 && off_line([from, to], stop) <= 0.5 * FLAT {
                    if from.distance(to) <= vector.length() + SNAP {
                        return Err(Obstacle::Collapsed(*id));
                    }
                    stops.insert(side_key([from, to]), stop);
                }
            }
        }
        let with_stops = |points: &Vec<DVec3>| {
            let stop = |side: [DVec3; 2]| [side[0]].into_iter().chain(stops.get(&side_key(side)).copied());
            without_spikes(sides(points).flat_map(stop).collect())
        };
        for (id, face) in &self.faces {
            let loops = push.altered.get(id).unwrap_or(&face.loops);
            if loops.iter().flat_map(|points| sides(points)).any(|side| stops.contains_key(&side_key(side))) {
                push.altered.insert(*id, loops.iter().map(with_stops).collect());
            }
        }
        Ok(())
    }

    /// Drops each old corner that is left in the middle of a straight edge.
    fn drop_passed_corners(&self, push: &mut Push) {
        let bounding: HashSet<EntityId> = self.faces.values().flat_map(|face| face.edges.iter().copied()).collect();
        let mut neighbours = self.neighbours(|edge| !bounding.contains(&edge));
        let kept = self.faces.iter().map(|(id, face)| push.altered.get(id).unwrap_or(&face.loops));
        for [a, b] in kept.chain(&push.added).flatten().flat_map(|points| sides(points)) {
            for (from, to) in [(a, b), (b, a)].into_iter().filter(|(from, _)| push.moved.contains_key(&key(*from))) {
                let known = neighbours.entry(key(from)).or_default();
                if !known.contains(&to) {
                    known.push(to);
                }
            }
        }
        let is_passed = |corner: &&DVec3| match neighbours.get(&key(**corner)).map(Vec::as_slice) {
            Some(&[a, b]) => [a, b].contains(&push.to(**corner)) && off_line([a, b], **corner) <= 0.5 * FLAT,
            _ => false,
        };
        let passed: HashSet<Key> = push.corners.iter().filter(is_passed).map(|corner| key(*corner)).collect();
        push.altered.values_mut().flatten().for_each(|points| points.retain(|point| !passed.contains(&key(*point))));
    }

    /// Sets the faces. An edge that no face needs where it is moves with the push, so that it keeps its id.
    fn carry_out(&mut self, push: Push, source: EntityId) {
        let kept = self.faces.iter().map(|(id, face)| push.altered.get(id).unwrap_or(&face.loops));
        let needed: HashSet<[Key; 2]> =
            kept.chain(&push.added).flatten().flat_map(|points| sides(points)).map(side_key).collect();
        let old: BTreeSet<EntityId> = push.altered.keys().flat_map(|id| self.faces[id].edges.clone()).collect();
        for (edge, ends) in old.into_iter().filter_map(|id| Some((id, self.edge(id)?))).collect::<Vec<_>>() {
            let new = ends.map(|end| push.to(end));
            if needed.contains(&side_key(ends)) {
                continue;
            } else if needed.contains(&side_key(new)) && self.edge_along(new).is_none() {
                self.set_edge(edge, new);
            } else {
                self.remove(edge);
            }
        }
        push.altered.into_iter().for_each(|(id, loops)| self.set_face(id, loops));
        for loops in push.added {
            let id = self.add_face(loops);
            self.sources.insert(id, source);
        }
    }

    /// Takes away the pushed face, and as much of the face that it landed on.
    fn pierce(&mut self, opposite: EntityId, pushed: EntityId) -> Result<(), Obstacle> {
        let (lid, mut far) = (self.faces[&pushed].loops.clone(), self.faces[&opposite].clone());
        let normal = far.normal();
        self.remove(pushed);
        if far.loops[0].contains(&lid[0][0]) {
            if far.loops.len() > 1 {
                return Err(Obstacle::Crossed(opposite));
            }
            self.remove(opposite);
        } else {
            far.loops.push(wound(&lid[0], -normal));
            check_face(&far).map_err(|_| Obstacle::Crossed(opposite))?;
            self.set_face(opposite, far.loops);
        }
        for island in &lid[1..] {
            let id = self.add_face(vec![wound(island, normal)]);
            self.sources.insert(id, opposite);
        }
        Ok(())
    }
}

impl Push {
    fn to(&self, point: DVec3) -> DVec3 {
        self.moved.get(&key(point)).copied().unwrap_or(point)
    }

    /// A loop whose sides in `along` have moved, with a step out to each run of them and a step back.
    fn stretch(&self, points: &[DVec3], along: &HashSet<[Key; 2]>) -> Vec<DVec3> {
        let place = |side: [DVec3; 2]| if along.contains(&side_key(side)) { side.map(|at| self.to(at)) } else { side };
        let mut points: Vec<DVec3> = sides(points).flat_map(place).collect();
        points.dedup();
        if points.first() == points.last() {
            points.pop();
        }
        points
    }
}

fn runs_along(face: &LooseFace, side: [DVec3; 2]) -> bool {
    face.loops.iter().flat_map(|points| sides(points)).any(|own| own == side)
}

/// The loop without the places where it steps to a point and straight back.
fn without_spikes(points: Vec<DVec3>) -> Vec<DVec3> {
    let count = points.len();
    let is_tip = |index: usize| points[(index + count - 1) % count] == points[(index + 1) % count];
    (0..count).filter(|index| !is_tip(*index) && !is_tip((index + count - 1) % count)).map(|at| points[at]).collect()
}
