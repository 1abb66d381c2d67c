//! A static tree of boxes, in any number of dimensions.

use semloop_contracts::Bounds;

const LEAF_SIZE: usize = 8;

#[derive(Clone, Copy)]
pub struct Extent<const N: usize> {
    pub min: [f64; N],
    pub max: [f64; N],
}

impl<const N: usize> Extent<N> {
    const EMPTY: Self = Self { min: [f64::INFINITY; N], max: [f64::NEG_INFINITY; N] };

    #[inline(always)]
    fn meets(&self, other: &Self) -> bool {
        for axis in 0..N {
            if self.min[axis] > other.max[axis] || other.min[axis] > self.max[axis] {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn include(&mut self, other: &Self) {
        for axis in 0..N {
            self.min[axis] = self.min[axis].min(other.min[axis]);
            self.max[axis] = self.max[axis].max(other.max[axis]);
        }
    }
}

impl From<Bounds> for Extent<3> {
    fn from(bounds: Bounds) -> Self {
        Self { min: bounds.min.to_array(), max: bounds.max.to_array() }
    }
}

/// Node `n` has the children `2n + 1` and `2n + 2`, which hold the two halves of its items.
pub struct Tree<const N: usize> {
    nodes: Vec<Extent<N>>,
    items: Vec<(Extent<N>, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Branch {
    node: usize,
    start: usize,
    end: usize,
}

impl Branch {
    fn len(self) -> usize {
        self.end - self.start
    }

    fn halves(self) -> Option<[Self; 2]> {
        let middle = self.start + self.len() / 2;
        (self.len() > LEAF_SIZE).then_some([
            Self { node: 2 * self.node + 1, start: self.start, end: middle },
            Self { node: 2 * self.node + 2, start: middle, end: self.end },
        ])
    }
}

impl<const N: usize> Tree<N> {
    pub fn new(items: impl IntoIterator<Item = (Extent<N>, usize)>) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        let nodes = vec![Extent::EMPTY; 2 * items.len().div_ceil(LEAF_SIZE).next_power_of_two()];
        let mut tree = Self { nodes, items };
        tree.build(tree.root());
        tree
    }

    fn root(&self) -> Branch {
        Branch { node: 0, start: 0, end: self.items.len() }
    }

    fn build(&mut self, branch: Branch) {
        let items = &mut self.items[branch.start..branch.end];
        let mut extent = Extent::EMPTY;
        if let Some(halves) = branch.halves() {
            let axis = widest_spread(items);
            let key = |(item, _): &(Extent<N>, usize)| item.min[axis] + item.max[axis];
            items.select_nth_unstable_by(halves[0].len(), |one, two| key(one).total_cmp(&key(two)));
            for half in halves {
                self.build(half);
                extent.include(&self.nodes[half.node]);
            }
        } else {
            items.iter().for_each(|(item, _)| extent.include(item));
        }
        self.nodes[branch.node] = extent;
    }

    /// Visits every item whose box meets `query`.
    pub fn meeting(&self, query: &Extent<N>, mut visit: impl FnMut(usize)) {
        self.descend(self.root(), query, &mut visit);
    }

    fn descend(&self, branch: Branch, query: &Extent<N>, visit: &mut impl FnMut(usize)) {
        if !self.nodes[branch.node].meets(query) {
            return;
        }
        if let Some([one, two]) = branch.halves() {
            self.descend(one, query, visit);
            self.descend(two, query, visit);
        } else {
            for (item, id) in &self.items[branch.start..branch.end] {
                if item.meets(query) {
                    visit(*id);
                }
            }
        }
    }

    /// Visits each pair of items whose boxes meet, for as long as `visit` returns true.
    pub fn pairs(&self, mut visit: impl FnMut(usize, usize) -> bool) {
        let mut open = vec![(self.root(), self.root())];
        while let Some((one, two)) = open.pop() {
            if !self.nodes[one.node].meets(&self.nodes[two.node]) {
                continue;
            }
            match (one.halves(), two.halves()) {
                (Some([low, high]), _) if one == two => open.extend([(low, high), (high, high), (low, low)]),
                (Some([low, high]), _) if one.len() >= two.len() => open.extend([(high, two), (low, two)]),
                (_, Some([low, high])) => open.extend([(one, high), (one, low)]),
                _ => {
                    for at in one.start..one.end {
                        let (item, id) = &self.items[at];
                        for (other, other_id) in &self.items[if one == two { at + 1 } else { two.start }..two.end] {
                            if item.meets(other) && !visit(*id, *other_id) {
                                return;
                            }
                        }
                    }
                }
            }
        }
    }
}

/// The axis along which the centres of a sample of the items lie farthest apart.
fn widest_spread<const N: usize>(items: &[(Extent<N>, usize)]) -> usize {
    let mut spread = Extent::<N>::EMPTY;
    for (item, _) in items.iter().step_by(items.len().div_ceil(32)) {
        let center = std::array::from_fn(|axis| item.min[axis] + item.max[axis]);
        spread.include(&Extent { min: center, max: center });
    }
    let width = |axis: &usize| spread.max[*axis] - spread.min[*axis];
    (0..N).max_by(|one, two| width(one).total_cmp(&width(two))).unwrap_or(0)
}
