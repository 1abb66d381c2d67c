//! The outline of a wall that fills from a line to a body.
//!
//! Apart from the line, the outline runs inside the body's material across the wall's whole thickness. One union
//! then leaves no gap and nothing on the far side, and the faceting of a curved face has no say in the result.

mod strips;

use glam::{DMat3, DVec2, DVec3};
use semloop_contracts::{Mesh, Plane};

use self::strips::{Gate, SAME, Strip};

pub struct Wall {
    /// In the plane's coordinates.
    pub outline: Vec<DVec2>,
    /// The least and the most that it adds to the mesh. They are equal where the faces are square to the plane.
    pub volume: [f64; 2],
}

/// The wall to the left of the line, or a point of the line past which the body does not close it.
///
/// `error` is how far the mesh can be from its ideal surface.
pub fn left_of(mesh: &Mesh, error: f64, plane: &Plane, line: [DVec2; 2], thickness: f64) -> Result<Wall, DVec2> {
    let (length, along) = (line[0].distance(line[1]), (line[1] - line[0]).normalize());
    let in_plane = |at: DVec2| line[0] + along.rotate(at);
    let axis = |flat: DVec2| plane.x_axis * flat.x + plane.y_axis() * flat.y;
    let (frame, origin) = (DMat3::from_cols(axis(along), axis(along.perp()), plane.normal), plane.point(line[0]));
    let points: Vec<DVec3> = mesh.points.iter().map(|point| frame.transpose() * (point - origin)).collect();
    let strips = strips::across(&points, &mesh.triangles, thickness, length);
    let wall = Fit { error, thickness }.wall(&strips, length).map_err(|at| in_plane(DVec2::X * at))?;
    Ok(Wall { outline: wall.outline.into_iter().map(in_plane).collect(), ..wall })
}

/// Works in coordinates along the line and away from it.
struct Fit {
    error: f64,
    thickness: f64,
}

impl Fit {
    fn wall(&self, strips: &[Strip], length: f64) -> Result<Wall, f64> {
        let [first, last] = [0.0, length].map(|at| strips.partition_point(|[start, end]| start.at + end.at < 2.0 * at));
        let spanned = &strips[first..last];
        let backward = strips[..first].iter().rev().map(|&[start, end]| [end, start]);
        let before = self.run_on(spanned[0][0], backward)?;
        let after = self.run_on(spanned[spanned.len() - 1][1], strips[last..].iter().copied())?;
        let before = before.into_iter().rev().map(|[inner, outer]| [outer, inner]);
        let used: Vec<Strip> = before.chain(spanned.iter().copied()).chain(after).collect();

        let ends = [used[0][0], used[used.len() - 1][1]];
        let [start, end] = ends.map(|gate| DVec2::new(gate.at, if gate.is_buried() { 0.0 } else { gate.near }));
        let mut outline = self.floor(&used)?;
        outline.push(end);
        outline.extend((end.y > 0.0).then_some(DVec2::X * length));
        outline.extend((start.y > 0.0).then_some(DVec2::ZERO));
        outline.push(start);

        let above_top = (end.y * (end.x - length) - start.y * start.x) / 2.0;
        let volume = |depth: fn(&Gate) -> f64| {
            let area = used.iter().map(|[from, to]| (to.at - from.at) * depth(from).midpoint(depth(to)));
            (area.sum::<f64>() - above_top) * self.thickness
        };
        Ok(Wall { outline, volume: [volume(|gate| gate.near), volume(|gate| gate.full)] })
    }

    /// The strips past an end of the line that the wall needs to meet the body across its whole thickness.
    ///
    /// It runs straight on. From an end on a rim, such as a boss's, it follows the face beyond the rim.
    fn run_on(&self, end: Gate, outward: impl Iterator<Item = Strip>) -> Result<Vec<Strip>, f64> {
        let mut outward = outward.take_while(|strip| strip.iter().all(Gate::meets_body)).peekable();
        let touches = |gate: &Gate| gate.near <= 4.0 * self.error;
        let is_on_rim = !end.is_buried() && (touches(&end) || outward.peek().is_some_and(|[inner, _]| touches(inner)));
        let closes = |gate: &Gate| gate.is_buried() || (is_on_rim && gate.full - gate.near <= SAME);
        let mut strips = Vec::new();
        let mut reached = end;
        while !reached.is_buried() && !outward.peek().is_some_and(|strip| strip.iter().all(closes)) {
            let strip = outward.next().ok_or(end.at)?;
            strips.push(strip);
            reached = strip[1];
        }
        // Going a little farther keeps the wall's end off the surface.
        let spare: Vec<Strip> = outward.take_while(|strip| strip.iter().all(closes)).collect();
        let room = spare.last().map_or(0.0, |[_, outer]| (outer.at - reached.at).abs());
        let extra = (room / 2.0).min(self.thickness / 16.0 + 8.0 * self.error);
        for [inner, outer] in spare {
            let (left, width) = (extra - (inner.at - reached.at).abs(), (outer.at - inner.at).abs());
            if left > SAME {
                strips.push([inner, inner.towards(outer, (left / width).min(1.0))]);
            }
        }
        Ok(strips)
    }

    /// A chain of few points that stays well inside the material from the first strip to the last.
    fn floor(&self, strips: &[Strip]) -> Result<Vec<DVec2>, f64> {
        let mut windows = Vec::new();
        for index in 0..=strips.len() {
            let before = index.checked_sub(1).map(|index| strips[index][1]);
            let gates = || before.into_iter().chain(strips.get(index).map(|[start, _]| *start));
            let at = gates().map(|gate| gate.at).fold(f64::INFINITY, f64::min);
            let top = gates().map(|gate| gate.full).fold(0.0, f64::max);
            let bottom = gates().map(|gate| gate.exit).fold(f64::INFINITY, f64::min);
            if !gates().all(|gate| gate.meets_body()) || bottom - top <= 4.0 * self.error {
                return Err(at);
            }
            let margin = (bottom - top) / 3.0;
            windows.push((at, [top + margin, bottom - margin]));
        }
        let middle = |(at, [top, bottom]): (f64, [f64; 2])| DVec2::new(at, top.midpoint(bottom));
        let mut chain = vec![middle(windows[0])];
        // The slopes from the chain's last point that pass through every window since.
        let mut slopes = [f64::NEG_INFINITY, f64::INFINITY];
        for pair in windows.windows(2) {
            let slopes_from = |from: DVec2| pair[1].1.map(|depth| (depth - from.y) / (pair[1].0 - from.x));
            let [least, most] = slopes_from(chain[chain.len() - 1]);
            if (slopes[0]..=slopes[1]).contains(&least.midpoint(most)) {
                slopes = [slopes[0].max(least), slopes[1].min(most)];
            } else {
                chain.push(middle(pair[0]));
                slopes = slopes_from(middle(pair[0]));
            }
        }
        chain.push(middle(windows[windows.len() - 1]));
        Ok(chain)
    }
}
