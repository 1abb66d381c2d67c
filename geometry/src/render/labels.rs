//! Names on plates, each tied by a line to a place where its part shows.

use std::collections::{BTreeSet, HashMap};

use glam::{DVec2, UVec2, dvec2};

use super::{
    Label,
    canvas::{Canvas, Pen, Stencil},
    font, light, lines, overlay,
    raster::Raster,
};

/// More would hide what they name. The parts that show most come first.
const MOST_LABELS: usize = 30;

/// In text heights: how far a plate may stand from its place, and how far it goes rather than cover the model.
const REACHES: [f64; 7] = [1.5, 3.5, 6.0, 9.0, 12.0, 16.0, 20.0];
const COVERING: f64 = 20.0;

/// Where a label's part shows.
struct Anchor {
    label: usize,
    point: DVec2,
    /// In pixels: how far the point is from the part's border, and how many the part covers.
    room: u16,
    pixels: usize,
}

#[derive(Clone, Copy)]
struct Plate {
    center: DVec2,
    half: DVec2,
}

impl Plate {
    fn meets(&self, other: &Self) -> bool {
        (self.center - other.center).abs().cmplt(self.half + other.half + 2.0).all()
    }

    /// Judged by its middle and its corners, which must be inside the picture.
    fn share_on_parts(&self, raster: &Raster) -> f64 {
        let points = [[0.0, 0.0], [-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]].map(DVec2::from);
        let pixels = points.map(|point| (self.center + point * self.half).as_uvec2());
        pixels.iter().filter(|at| raster.owner(raster.grid.of_pixel(at.x, at.y)[0]).is_some()).count() as f64 / 5.0
    }
}

/// Gives the positions of the labels that it drew.
pub(super) fn draw(labels: &[Label], raster: &Raster, canvas: &mut Canvas) -> BTreeSet<usize> {
    if labels.is_empty() {
        return BTreeSet::new();
    }
    let (size, height, width) = (canvas.size().as_dvec2(), 0.9 * overlay::text_height(canvas), lines::width(canvas));
    let anchors = anchors(labels, raster, canvas.size());
    let mut taken: Vec<_> = anchors.iter().map(|it| Plate { center: it.point, half: DVec2::splat(width) }).collect();
    let triad = DVec2::splat(overlay::TRIAD_CORNER * size.min_element() / 2.0);
    taken.push(Plate { center: dvec2(triad.x, size.y - triad.y), half: triad });
    // The title and the caption stand above and below.
    let inset = dvec2(height / 2.0, 0.8 * overlay::MARGIN * size.min_element()).max(DVec2::ONE);
    let [mut leaders, mut rims, mut plates, mut letters] = [(); 4].map(|()| Stencil::new(canvas.size()));
    let (mut drawn, pen) = (BTreeSet::new(), |width| Pen { width, opacity: 1.0 });
    for Anchor { label, point, .. } in anchors {
        let text = &labels[label].text;
        let half = dvec2(font::width(text) / 2.0 + 0.8, 1.05) * height;
        let outward = (point - size / 2.0).normalize_or(DVec2::NEG_Y);
        let turns = [0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 4.0, -4.0, 5.0, -5.0, 6.0];
        let ways = turns.map(|turn: f64| DVec2::from_angle(turn * 30_f64.to_radians()).rotate(outward));
        let place = |reach: f64, way: DVec2| Plate { center: point + way * (half + reach * height), half };
        let places = REACHES.into_iter().flat_map(|reach| ways.map(|way| (reach, place(reach, way))));
        let is_inside =
            |plate: &Plate| plate.center.cmpge(half + inset).all() && plate.center.cmple(size - half - inset).all();
        let free = places.filter(|(_, plate)| is_inside(plate) && !taken.iter().any(|other| plate.meets(other)));
        let cost = |(reach, plate): &(f64, Plate)| reach + COVERING * plate.share_on_parts(raster);
        let Some((_, plate)) = free.min_by(|one, two| cost(one).total_cmp(&cost(two))) else { continue };
        let arm = dvec2(half.x - half.y, 0.0);
        leaders.stroke(point, point, pen(4.0 * width));
        leaders.stroke(point, point.clamp(plate.center - arm, plate.center + arm), pen(width));
        rims.stroke(plate.center - arm, plate.center + arm, pen(2.0 * half.y));
        plates.stroke(plate.center - arm, plate.center + arm, pen(2.0 * (half.y - width)));
        font::write(&mut letters, text, plate.center, height);
        taken.push(plate);
        drawn.insert(label);
    }
    for (stencil, colour) in [(leaders, light::INK), (rims, light::INK), (plates, [255; 3]), (letters, light::INK)] {
        canvas.paint(&stencil, colour);
    }
    drawn
}

/// For each label in sight, the pixel that lies deepest inside its part.
fn anchors(labels: &[Label], raster: &Raster, size: UVec2) -> Vec<Anchor> {
    let label_of: HashMap<usize, u32> =
        labels.iter().zip(0..).flat_map(|(label, at)| label.items.iter().map(move |item| (*item, at))).collect();
    let owner = |x, y| label_of.get(&raster.owner(raster.grid.of_pixel(x, y)[0])?).copied();
    let owners: Vec<_> = (0..size.y).flat_map(|y| (0..size.x).map(move |x| owner(x, y))).collect();
    let (width, mut rooms) = (size.x as isize, vec![u16::MAX; owners.len()]);
    let mut relax = |at: usize, steps: [isize; 2]| {
        let beside = |step: isize| at.checked_add_signed(step).filter(|it| owners.get(*it) == Some(&owners[at]));
        let nearest = steps.map(|step| beside(step).map_or(0, |other| rooms[other]));
        rooms[at] = rooms[at].min(nearest[0].min(nearest[1]).saturating_add(1));
    };
    (0..owners.len()).for_each(|at| relax(at, [-1, -width]));
    (0..owners.len()).rev().for_each(|at| relax(at, [1, width]));
    let mut best = HashMap::new();
    for (at, label) in owners.iter().enumerate().filter_map(|(at, label)| Some((at, (*label)? as usize))) {
        let point = UVec2::new(at as u32 % size.x, at as u32 / size.x).as_dvec2() + 0.5;
        let anchor = best.entry(label).or_insert(Anchor { label, point, room: 0, pixels: 0 });
        anchor.pixels += 1;
        if rooms[at] > anchor.room {
            (anchor.point, anchor.room) = (point, rooms[at]);
        }
    }
    let mut anchors: Vec<_> = best.into_values().collect();
    anchors.sort_by_key(|anchor| (std::cmp::Reverse(anchor.pixels), anchor.label));
    anchors.truncate(MOST_LABELS);
    anchors
}
