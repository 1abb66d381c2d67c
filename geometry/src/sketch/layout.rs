//! Refuses a solution whose outlines lie otherwise than they were drawn: crossed, mirrored or out of each other.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec2;
use semloop_contracts::{Result, limits::MIN_SIZE_MM};

use super::{Sketch, meet};
use crate::profile::{
    curve::{self, Curve},
    place, refusal,
};

/// How the outlines of one state of a sketch lie. An outline is one of [`Sketch::networks`].
struct Layout {
    /// Pairs of curves that pass through each other, with a place where they do.
    crossings: BTreeMap<[usize; 2], DVec2>,
    /// Pairs of outlines that meet, with whether they cross.
    meetings: BTreeMap<[usize; 2], bool>,
    /// For each outline, its pieces in order if it is one loop.
    loops: Vec<Option<Vec<Curve>>>,
    /// A point of each outline.
    samples: Vec<DVec2>,
}

impl Layout {
    fn of(sketch: &Sketch, networks: &[Vec<usize>]) -> Result<Self> {
        let (pieces, owners) = sketch.outlines()?;
        let network_of: BTreeMap<usize, usize> =
            networks.iter().enumerate().flat_map(|(at, network)| network.iter().map(move |it| (*it, at))).collect();
        let (mut crossings, mut meetings) = (BTreeMap::new(), BTreeMap::<_, bool>::new());
        for (pair, point) in meet::all_contacts(&pieces)? {
            let (figures, [one, two]) = (pair.map(|at| owners[at]), pair.map(|at| pieces[at].heading(point)));
            let mut ends = figures.iter().filter_map(|at| sketch.figures[*at].form.ends()).flatten();
            let crosses =
                one.perp_dot(two).abs() > 1e-2 && ends.all(|end| sketch.at(end).distance(point) > MIN_SIZE_MM);
            crossings.extend(crosses.then_some((figures, point)));
            let [first, second] = figures.map(|figure| network_of[&figure]);
            *meetings.entry([first.min(second), first.max(second)]).or_default() |= crosses;
        }
        let own = |figure: usize| {
            &pieces[owners.partition_point(|it| *it < figure)..owners.partition_point(|it| *it <= figure)]
        };
        let in_order = |network: &Vec<usize>| {
            let chain =
                sketch.chain(&Vec::from_iter(network.iter().map(|at| &sketch.figures[*at]))).filter(|it| it.closed)?;
            let along = chain.links.into_iter().map(|(figure, backwards)| {
                let mut curves = own(sketch.position(&figure.name)?).to_vec();
                if backwards {
                    curve::reverse(&mut curves);
                }
                Some(curves)
            });
            Some(along.collect::<Option<Vec<_>>>()?.concat())
        };
        let samples = networks.iter().map(|network| own(network[0])[0].point(0.5)).collect();
        Ok(Self { crossings, meetings, loops: networks.iter().map(in_order).collect(), samples })
    }

    /// How one outline lies to another, in words. Nothing if they touch, which is on the way between any two.
    fn relation(&self, one: usize, other: usize) -> Option<&'static str> {
        match self.meetings.get(&[one.min(other), one.max(other)]) {
            Some(crosses) => crosses.then_some("across"),
            None if self.loops[other].as_ref().is_some_and(|it| meet::surrounds(it, self.samples[one])) => {
                Some("inside")
            }
            None => Some("outside"),
        }
    }
}

impl Sketch {
    /// `settled` is the drawing with its gaps closed, before any dimension has acted.
    pub(super) fn require_layout_of(&self, drawn: &Self, settled: &Self) -> Result<()> {
        let networks = self.networks();
        let [drawn, settled, now] =
            [Layout::of(drawn, &networks)?, Layout::of(settled, &networks)?, Layout::of(self, &networks)?];
        let name = |figure: usize| &self.figures[figure].name;
        let refuse = |message: String| {
            Err(refusal(
                message,
                "Check the dimensions. If this is meant, draw it so: drawn positions can be expressions too.",
            ))
        };
        for (at, network) in networks.iter().enumerate() {
            let members = BTreeSet::from_iter(network);
            let mut own = now.crossings.iter().filter(|(pair, _)| pair.iter().all(|it| members.contains(it)));
            if let Some(([one, two], point)) = own.find(|(pair, _)| !drawn.crossings.contains_key(*pair)) {
                let (one, two, point) = (name(*one), name(*two), place(*point));
                return refuse(format!("`{one}` would cross `{two}` at {point}, and does not in the drawing"));
            }
            if let (Some(before), Some(after)) = (&drawn.loops[at], &now.loops[at])
                && curve::area(before) * curve::area(after) < 0.0
            {
                return refuse(format!(
                    "the outline with `{}` would become a mirror image of the drawing",
                    name(network[0])
                ));
            }
        }
        let pairs = || (0..networks.len()).flat_map(|one| (0..one).flat_map(move |other| [(one, other), (other, one)]));
        for (one, other) in pairs() {
            if let (Some(before), Some(after)) = (settled.relation(one, other), now.relation(one, other))
                && before != after
            {
                let [one, other] = [one, other].map(|at| name(networks[at][0]));
                return refuse(format!(
                    "`{one}` would lie {after} the outline with `{other}`, and is drawn {before} it"
                ));
            }
        }
        Ok(())
    }
}
