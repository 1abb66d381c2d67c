//! A tree of boxes round a mesh's triangles.

use std::ops::Range;

use semloop_contracts::{Bounds, Mesh};

const LEAF_TRIANGLES: usize = 4;

/// A bounding-volume tree in the mesh's own frame, so that one serves every placement of a shape.
#[derive(Clone, Debug)]
pub struct Index {
    /// The root comes first.
    nodes: Vec<Node>,
    /// Ordered so that each leaf has a run of them.
    triangles: Vec<u32>,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub bounds: Bounds,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Triangles(Range<u32>),
    Children([u32; 2]),
}

impl Index {
    pub fn new(mesh: &Mesh) -> Self {
        let mut boxes: Vec<(u32, Bounds)> = (0..mesh.triangles.len())
            .map(|triangle| (triangle as u32, mesh.corners(triangle)))
            .filter(|(_, corners)| corners.iter().all(|corner| corner.is_finite()))
            .filter_map(|(triangle, corners)| Some((triangle, Bounds::of(corners)?)))
            .collect();
        let mut nodes = Vec::new();
        add_node(&mut nodes, &mut boxes, 0);
        Self { nodes, triangles: boxes.iter().map(|(triangle, _)| *triangle).collect() }
    }

    pub(super) fn root(&self) -> Option<&Node> {
        self.nodes.first()
    }

    pub(super) fn children(&self, node: &Node) -> Option<[&Node; 2]> {
        match node.content {
            Content::Children(children) => Some(children.map(|child| &self.nodes[child as usize])),
            Content::Triangles(_) => None,
        }
    }

    /// The triangles of a leaf; other nodes have none of their own.
    pub(super) fn triangles(&self, node: &Node) -> &[u32] {
        match &node.content {
            Content::Triangles(run) => &self.triangles[run.start as usize..run.end as usize],
            Content::Children(_) => &[],
        }
    }

    /// As [`Self::search`], from the root.
    pub(crate) fn visit(&self, is_wanted: impl Fn(Bounds) -> bool, mut visit: impl FnMut(u32)) {
        self.root().into_iter().for_each(|root| self.search(root, &is_wanted, &mut visit));
    }

    /// Visits the triangles of every leaf whose box, like those above it, is wanted.
    pub(super) fn search(&self, node: &Node, is_wanted: &impl Fn(Bounds) -> bool, visit: &mut impl FnMut(u32)) {
        if !is_wanted(node.bounds) {
            return;
        }
        match self.children(node) {
            Some(children) => children.into_iter().for_each(|child| self.search(child, is_wanted, visit)),
            None => self.triangles(node).iter().for_each(|triangle| visit(*triangle)),
        }
    }
}

/// Adds the tree over `boxes`, which begin at `start` in the final order, and gives its root.
fn add_node(nodes: &mut Vec<Node>, boxes: &mut [(u32, Bounds)], start: u32) -> Option<u32> {
    let bounds = boxes.iter().map(|(_, bounds)| *bounds).reduce(Bounds::union)?;
    let node = nodes.len();
    nodes.push(Node { bounds, content: Content::Triangles(start..start + boxes.len() as u32) });
    if boxes.len() > LEAF_TRIANGLES {
        let middle = partition(boxes)?;
        let (low, high) = boxes.split_at_mut(middle);
        let children = [add_node(nodes, low, start)?, add_node(nodes, high, start + middle as u32)?];
        nodes[node].content = Content::Children(children);
    }
    Some(node as u32)
}

/// Halves the boxes by the side that varies most. Going by sides, not centres, keeps long slivers together.
fn partition(boxes: &mut [(u32, Bounds)]) -> Option<usize> {
    let lows = Bounds::of(boxes.iter().map(|(_, bounds)| bounds.min))?.size();
    let highs = Bounds::of(boxes.iter().map(|(_, bounds)| bounds.max))?.size();
    let (axis, middle) = (lows.max(highs).max_position(), boxes.len() / 2);
    let side = |bounds: &Bounds| if lows[axis] > highs[axis] { bounds.min[axis] } else { bounds.max[axis] };
    boxes.select_nth_unstable_by(middle, |one, two| side(&one.1).total_cmp(&side(&two.1)));
    Some(middle)
}
