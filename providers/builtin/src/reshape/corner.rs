//! How blends run on, end and meet at a corner.

use glam::DVec3;
use semloop_contracts::{Result, Surface};

use super::{
    ALIGNED,
    blend::{Blend, Row, Run, Side, reversed},
    ideal,
    polyhedron::Polygon,
    section::{Section, Style},
    unsupported,
};

/// A side that leaves a corner, and the polygon to its left. The next spoke anticlockwise bounds that polygon too.
#[derive(Clone, Copy)]
struct Spoke {
    side: Side,
    polygon: usize,
    run: Option<Run>,
}

impl Blend<'_> {
    /// Makes the rows of all runs that start where `first` does.
    pub fn corner(&mut self, first: Side) -> Result<()> {
        let mut spokes = self.spokes(first);
        let runs: Vec<(usize, Run)> =
            spokes.iter().enumerate().filter_map(|(at, spoke)| Some((at, spoke.run?))).collect();
        let is_flat = |spoke: &Spoke| ideal::is_flat(&self.before.faces[self.before.polygons[spoke.polygon].face]);
        let is_plain = spokes.len() == 3 && spokes.iter().all(is_flat);
        let is_alike = runs.iter().all(|(_, run)| run.section.sense == runs[0].1.section.sense);
        let is_square = |(_, run): &(usize, Run)| run.section.left.dot(run.section.right).abs() < ALIGNED;
        let task = match runs[..] {
            [(_, one), (at, two)] if self.is_smooth(&spokes, at, &one.section, &two.section) => {
                self.run_on(&spokes, at, &one.section);
                return Ok(());
            }
            [(_, run)] if spokes.len() == 3 && is_flat(&spokes[1]) && self.can_end(&run, &spokes[1]) => {
                self.end(&spokes, &run.section);
                return Ok(());
            }
            [(_, one), (at, two)] if is_plain && is_alike => {
                let sections = if at == 1 { [one, two] } else { [two, one] }.map(|run| run.section);
                spokes.rotate_left(if at == 1 { 0 } else { 2 });
                self.mitre(&spokes, sections);
                return Ok(());
            }
            // Exact kernels close such a corner with a twisted face, not a triangle.
            [_, _, _] if matches!(self.style, Style::Chamfer(_)) && !runs.iter().all(is_square) => {
                "join three {}s where the faces are not square to each other"
            }
            [(_, one), (_, two), (_, three)] if is_plain && is_alike => {
                self.cap(&spokes, [one, two, three].map(|run| run.section));
                return Ok(());
            }
            [_] => "end a {} other than against one flat face",
            _ if !is_alike => "join a convex {} to a concave one",
            _ => "join {}s other than where three flat faces meet",
        };
        Err(unsupported(&task.replace("{}", self.style.name()), self.before.points[first.0], self.job))
    }

    fn spokes(&self, first: Side) -> Vec<Spoke> {
        let (mut spokes, mut side) = (Vec::<Spoke>::new(), first);
        while let Some(&(polygon, before)) = self.sides.get(&side)
            && spokes.iter().all(|spoke| spoke.side != side)
        {
            spokes.push(Spoke { side, polygon, run: self.runs.get(&side).copied() });
            side.1 = before;
        }
        spokes
    }

    fn replace(&mut self, spoke: &Spoke, row: &[(usize, f64)]) {
        self.replacements.insert((spoke.polygon, spoke.side.0), row.iter().map(|(point, _)| *point).collect());
    }

    fn row(&mut self, shares: Vec<f64>, point: impl Fn(f64) -> DVec3) -> Row {
        shares.into_iter().map(|share| (self.after.add_point(point(share)), share)).collect()
    }

    fn normal(&self, spoke: &Spoke) -> DVec3 {
        ideal::normal(&self.before.faces[self.before.polygons[spoke.polygon].face], self.before.points[spoke.side.0])
    }

    fn is_smooth(&self, spokes: &[Spoke], second: usize, one: &Section, two: &Section) -> bool {
        let are_along =
            |spokes: &[Spoke], normal: DVec3| spokes.iter().all(|spoke| self.normal(spoke).distance(normal) < ALIGNED);
        one.sense == two.sense && are_along(&spokes[..second], one.left) && are_along(&spokes[second..], one.right)
    }

    fn run_on(&mut self, spokes: &[Spoke], second: usize, section: &Section) {
        let mut row = self.row(section.shares(), |share| section.point(share));
        let last = row.len() - 1;
        for (origin, axis) in spokes.iter().filter_map(|spoke| spoke.run?.axis) {
            for end in [0, last] {
                let (points, at) = (&self.after.points, self.after.points[row[end].0]);
                if (at - origin).cross(axis).length() <= self.job.eps {
                    match self.poles.iter().find(|pole| points[**pole].distance(at) <= 2.0 * self.job.eps) {
                        Some(&pole) => row[end].0 = pole,
                        None => self.poles.push(row[end].0),
                    }
                }
            }
        }
        for (at, spoke) in spokes.iter().enumerate() {
            self.replace(spoke, if at < second { &row[..1] } else { &row[last..] });
        }
        self.rows.insert(spokes[second].side, reversed(&row));
        self.rows.insert(spokes[0].side, row);
    }

    /// An arc can only end on a plane through its axis.
    fn can_end(&self, run: &Run, wall: &Spoke) -> bool {
        let (normal, tangent) = (self.normal(wall), run.section.tangent());
        if run.axis.is_none() { normal.dot(tangent).abs() > ALIGNED } else { normal.cross(tangent).length() < ALIGNED }
    }

    fn end(&mut self, spokes: &[Spoke], section: &Section) {
        let wall = self.normal(&spokes[1]);
        let row = self.row(section.shares(), |share| section.point_on(share, section.at, wall));
        self.replace(&spokes[0], &row[..1]);
        self.replace(&spokes[1], &reversed(&row));
        self.replace(&spokes[2], &row[row.len() - 1..]);
        self.rows.insert(spokes[0].side, row);
    }

    /// The first two spokes are blended. Where one blend reaches farther down the third, it ends on the other's wall.
    fn mitre(&mut self, spokes: &[Spoke], [one, two]: [Section; 2]) {
        // Seen from its other end, the second has the shared face on its left too.
        let sections = [one, Section { left: two.right, right: two.left, ..two }];
        let depths = [0, 1].map(|at| sections[at].point_on(1.0, one.at, sections[1 - at].right).distance(one.at));
        let is_even = (depths[0] - depths[1]).abs() <= self.job.eps;
        let deeper = usize::from(depths[1] > depths[0]);
        let (deep, shallow) = (sections[deeper], sections[1 - deeper]);
        let (origin, normal) = match self.style {
            Style::Fillet(radius) => (ball_center(&one, two.left, radius), one.tangent() - two.tangent()),
            Style::Chamfer(_) => (deep.point(0.0), deep.normal(0.5)),
        };
        let seam = self.row(shallow.shares(), |share| shallow.point_on(share, origin, normal));
        let (last, mut long) = (seam.len() - 1, seam.clone());
        if !is_even {
            let reached = deep.share_at(self.after.points[seam[last].0]);
            long.iter_mut().for_each(|(_, share)| *share *= reached);
            let rest = self.style.shares(deep.angle() * (1.0 - reached)).into_iter().skip(1);
            let rest = rest.map(|share| reached + share * (1.0 - reached)).collect();
            long.extend(self.row(rest, |share| deep.point_on(share, one.at, shallow.right)));
        }
        let (tail, tip) = (&long[last..], &long[long.len() - 1..]);
        self.replace(&spokes[0], &seam[..1]);
        if deeper == 0 {
            self.replace(&spokes[1], &reversed(tail));
            self.replace(&spokes[2], tip);
        } else {
            self.replace(&spokes[1], tip);
            self.replace(&spokes[2], tail);
        }
        let [first, second] = if deeper == 0 { [long, seam] } else { [seam, long] };
        self.rows.insert(spokes[0].side, first);
        self.rows.insert(spokes[1].side, reversed(&second));
    }

    /// Three fillets meet in a piece of a ball, and three chamfers in a triangle.
    fn cap(&mut self, spokes: &[Spoke], sections: [Section; 3]) {
        let (normals, sense) = (sections.map(|section| section.left), sections[0].sense);
        let Style::Fillet(radius) = self.style else {
            let tip = |at: usize| {
                let next = &sections[(at + 1) % 3];
                sections[at].point_on(0.0, next.point(1.0), next.normal(0.5))
            };
            let tips @ [a, b, c] = [0, 1, 2].map(tip);
            let corners = tips.map(|tip| self.after.add_point(tip));
            for (at, spoke) in spokes.iter().enumerate() {
                self.replace(spoke, &[(corners[at], 0.0)]);
                self.rows.insert(spoke.side, vec![(corners[at], 0.0), (corners[(at + 2) % 3], 1.0)]);
            }
            let normal = (b - a).cross(c - a).normalize();
            let face = self.after.add_face(Surface::Plane { origin: a, normal }, sense);
            let outward = normal * normal.dot(normals.iter().sum()).signum();
            return self.after.polygons.push(Polygon::new(face, outward, corners.to_vec()));
        };
        let center = ball_center(&sections[0], normals[1], radius);
        let on_ball = |normal: DVec3| center + normal * (sense * radius);
        let corners = normals.map(|normal| self.after.add_point(on_ball(normal)));
        let arc = |blend: &mut Self, (start, from): (usize, DVec3), (end, to): (usize, DVec3), angle: f64| -> Row {
            let shares = blend.style.shares(angle);
            let inner =
                blend.row(shares[1..shares.len() - 1].to_vec(), |share| on_ball(ideal::between(from, to, share)));
            [(start, 0.0)].into_iter().chain(inner).chain([(end, 1.0)]).collect()
        };
        let tip = |at: usize| (corners[at % 3], normals[at % 3]);
        let rows = [0, 1, 2].map(|at| arc(self, tip(at), tip(at + 2), sections[at].angle()));
        // Meridians fan out from the corner that is nearest to a pole of a whole ball.
        let pole = (0..3).max_by(|one, two| normals[*one].z.abs().total_cmp(&normals[*two].z.abs())).unwrap_or(0);
        let (base, face) = (&rows[(pole + 2) % 3], self.after.add_face(Surface::Sphere { center, radius }, sense));
        let mut meridian = rows[pole].clone();
        for (at, &(foot, share)) in base.iter().enumerate().skip(1) {
            let normal = sections[(pole + 2) % 3].normal(share);
            let next = if at + 1 == base.len() {
                reversed(&rows[(pole + 1) % 3])
            } else {
                arc(self, tip(pole), (foot, normal), ideal::angle(normals[pole], normal))
            };
            self.stitch(face, &next, &meridian, |share| ideal::between(normals[pole], normal, share));
            meridian = next;
        }
        for (spoke, row) in spokes.iter().zip(rows) {
            self.replace(spoke, &row[..1]);
            self.rows.insert(spoke.side, row);
        }
    }
}

/// Where the axis of a fillet meets that of another along the same left face, whose other face has `normal`.
fn ball_center(section: &Section, normal: DVec3, radius: f64) -> DVec3 {
    let (start, tangent) = (section.center(radius), section.tangent());
    start + tangent * ((normal.dot(section.at - start) - section.sense * radius) / normal.dot(tangent))
}
