//! The nearest points of two surfaces, by descending both trees, nearer boxes first.

use super::{
    Closest,
    index::Node,
    placed::Placed,
    triangle::{self, Plane},
};

pub(super) fn closest<'a>(a: &Placed<'a>, b: &Placed<'a>, limit: f64) -> Option<Closest> {
    let rounding = a.rounding_with(b);
    let (b_to_a, a_to_b) = (a.inverse * b.placement, b.inverse * a.placement);
    let with_gap = |one: &'a Node, two: &'a Node| {
        let gap = a.gap(one.bounds, two.bounds.placed(&b_to_a)).max(b.gap(two.bounds, one.bounds.placed(&a_to_b)));
        (gap, one, two)
    };
    let mut best = None;
    // What a pair must beat. It is short of the best by rounding, or parallel faces would be searched whole.
    let mut bar = limit + rounding;
    let mut pending = vec![with_gap(a.root, b.root)];
    while let Some((gap, one, two)) = pending.pop() {
        if gap >= bar {
            continue;
        }
        let [first, second] = match (a.index.children(one), b.index.children(two)) {
            (Some(ones), Some(_)) if a.diagonal(one) >= b.diagonal(two) => ones.map(|one| with_gap(one, two)),
            (Some(ones), None) => ones.map(|one| with_gap(one, two)),
            (_, Some(twos)) => twos.map(|two| with_gap(one, two)),
            (None, None) => {
                if let Some(found) = between_leaves((a, one), (b, two), bar) {
                    bar = found.distance - rounding;
                    best = Some(found);
                }
                continue;
            }
        };
        pending.extend(if first.0 < second.0 { [second, first] } else { [first, second] });
    }
    best.map(|found| Closest { distance: if bar <= 0.0 { 0.0 } else { found.distance.min(limit) }, ..found })
}

fn between_leaves((a, one): (&Placed, &Node), (b, two): (&Placed, &Node), mut bar: f64) -> Option<Closest> {
    let mut best = None;
    for one in a.index.triangles(one).iter().map(|triangle| a.triangle(*triangle)) {
        let plane = Plane::of(one);
        for two in b.index.triangles(two).iter().map(|triangle| b.triangle(*triangle)) {
            if plane.is_some_and(|plane| plane.gap(two) >= bar) || Plane::of(two).is_some_and(|it| it.gap(one) >= bar) {
                continue;
            }
            let points = triangle::nearest_pair(one, two);
            let distance = points[0].distance(points[1]);
            if distance < bar {
                bar = distance;
                best = Some(Closest { distance, points });
            }
        }
    }
    best
}
