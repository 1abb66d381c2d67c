//! Where a drill meets a closed mesh: how long its cutter must be, and whether the hole is there afterwards.

mod column;
mod projection;
pub(crate) mod triangle;

use glam::DVec3;
use semloop_contracts::Mesh;

use self::{
    column::{Column, Piece},
    projection::Projection,
    triangle::Side,
};

/// How far a cutter overshoots a face, as a share of its radius, so that the kernel meets no coincident faces.
const OVERSHOOT: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Depth {
    Through,
    Blind(f64),
    /// Until all of the drill has come out: one wall of a tube.
    Next,
}

/// Distances are along `direction`, from each entry point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drill {
    /// Of length 1.
    pub direction: DVec3,
    pub radius: f64,
    /// That of a counterbore or countersink, and at least `radius`.
    pub mouth_radius: f64,
    pub depth: Depth,
    /// How far the triangles can be from the ideal surface.
    pub tolerance: f64,
}

impl Drill {
    /// The part of a cylinder that the facets of an equal bore stay out of.
    fn core(&self, radius: f64) -> f64 {
        (radius - self.tolerance).max(radius / 2.0)
    }

    /// The tolerance at each end of a bore. It never swallows a shallow one whole.
    fn end_slack(&self, length: f64) -> f64 {
        self.tolerance.min(length / 4.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Site {
    /// The entry is in material, and farther than the tolerance from the surface.
    Buried,
    /// There is nothing to cut within the drill's radius and depth.
    Misses,
    /// With [`Depth::Next`]: a part of the drill comes out of the wall, and the rest does not.
    Snagged,
    Cuts(Span),
}

/// Where a cutter begins and ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// Zero or less: far enough back to open a sloped face, and short of anything else behind the entry.
    pub start: f64,
    pub end: f64,
    /// The least distance, zero or more, at which material lies within the mouth's radius less the tolerance.
    pub mouth_contact: f64,
}

/// What the drill would do at each entry point.
pub fn survey(mesh: &Mesh, drill: &Drill, entries: &[DVec3]) -> Vec<Site> {
    let projection = Projection::new(mesh, drill.direction);
    projection.columns(entries, drill.mouth_radius + drill.tolerance).map(|column| site(&column, drill)).collect()
}

/// The indices of the holes that have material more than the tolerance inside their bore, from distance 0 to `end`.
pub fn obstructed(mesh: &Mesh, drill: &Drill, holes: &[(DVec3, Span)]) -> Vec<usize> {
    let entries: Vec<DVec3> = holes.iter().map(|(entry, _)| *entry).collect();
    let projection = Projection::new(mesh, drill.direction);
    (projection.columns(&entries, drill.radius).zip(holes).enumerate())
        .filter(|(_, (column, (_, span)))| contact(column, drill, drill.radius, span.end).is_some())
        .map(|(index, _)| index)
        .collect()
}

fn site(column: &Column, drill: &Drill) -> Site {
    if column.is_material_at(0.0) && !column.has_surface_within(drill.tolerance + column.rounding) {
        return Site::Buried;
    }
    let reach = match drill.depth {
        Depth::Blind(depth) => depth,
        Depth::Through | Depth::Next => column.farthest + OVERSHOOT * drill.radius + 4.0 * drill.tolerance,
    };
    let Some(bore_contact) = contact(column, drill, drill.radius, reach) else { return Site::Misses };
    let end = match drill.depth {
        Depth::Next => past_first_wall(column, drill, bore_contact, reach),
        Depth::Through | Depth::Blind(_) => Some(reach),
    };
    let Some(end) = end else { return Site::Snagged };
    let mouth_contact = contact(column, drill, drill.mouth_radius, reach).unwrap_or(bore_contact);
    Site::Cuts(Span { start: before_entry(column, drill), end, mouth_contact })
}

/// The least distance from 0 to `end` at which material lies within `radius`.
fn contact(column: &Column, drill: &Drill, radius: f64, end: f64) -> Option<f64> {
    let slack = drill.end_slack(end).max(column.rounding);
    let first = if column.is_material_at(slack) {
        0.0
    } else {
        // A face that looks at the drill has material ahead of it, however thin.
        let lies_ahead = |piece: &Piece| piece.far > if piece.side == Side::Entry { -column.rounding } else { slack };
        column.pieces(drill.core(radius)).filter(lies_ahead).map(|piece| piece.near.max(0.0)).reduce(f64::min)?
    };
    (first < end - slack).then_some(first)
}

fn before_entry(column: &Column, drill: &Drill) -> f64 {
    let slack = drill.tolerance + column.rounding;
    let pieces: Vec<Piece> = column.pieces(drill.mouth_radius).collect();
    let patch = column::patch(&pieces, Side::Entry, |piece| piece.near <= slack && piece.far >= -slack);
    let Some(rim) = patch.iter().map(|piece| piece.near.min(0.0)).reduce(f64::min) else { return 0.0 };
    // A lid that touches the rim has its material behind; a wall that only ends there does not.
    let lies_behind =
        |piece: &&Piece| piece.near < rim + if piece.side == Side::Exit { column.rounding } else { -column.rounding };
    let gaps = pieces.iter().filter(lies_behind).map(|piece| rim - piece.far);
    rim - overshoot(column, drill, gaps)
}

/// Where the cutter ends, if the drill comes clear of the wall. `reach` is for one that finds no way out.
fn past_first_wall(column: &Column, drill: &Drill, contact: f64, reach: f64) -> Option<f64> {
    let (pieces, core): (Vec<Piece>, Vec<Piece>) =
        (column.pieces(drill.radius).collect(), column.pieces(drill.core(drill.radius)).collect());
    let slack = drill.tolerance + column.rounding;
    let next_rim = |after: f64| {
        let is_exit = |piece: &Piece| piece.side == Side::Exit && piece.far > after + column.rounding;
        let first = core.iter().filter(|piece| is_exit(piece)).map(|piece| piece.near).reduce(f64::min)?;
        let patch = column::patch(&pieces, Side::Exit, |piece| {
            is_exit(piece) && piece.near <= first + slack && piece.far >= first - slack
        });
        patch.iter().map(|piece| piece.far).reduce(f64::max)
    };
    let Some(first) = next_rim(contact) else { return Some(reach) };
    // A part of the drill may come out before the rest, as into a keyway. The rest must follow within a diameter.
    let is_clear = |rim: &f64| !core.iter().any(|it| it.near <= rim + column.rounding && it.far > rim + slack);
    let rims = std::iter::successors(Some(first), |rim| next_rim(*rim));
    let rim = rims.take_while(|rim| *rim <= first + 2.0 * drill.radius).find(is_clear)?;
    let lies_ahead =
        |piece: &&Piece| piece.far > rim + if piece.side == Side::Entry { -column.rounding } else { column.rounding };
    let gaps = pieces.iter().filter(lies_ahead).map(|piece| piece.near - rim);
    Some(rim + overshoot(column, drill, gaps))
}

/// How far a cutter may pass a rim, given the free gaps to what lies beyond it.
fn overshoot(column: &Column, drill: &Drill, gaps: impl Iterator<Item = f64>) -> f64 {
    gaps.map(|gap| if gap > column.rounding { gap / 2.0 } else { 0.0 }).fold(OVERSHOOT * drill.radius, f64::min)
}
