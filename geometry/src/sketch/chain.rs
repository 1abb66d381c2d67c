//! Which curves are joined end to end.

use super::{Figure, Form, Item, Relation, Sketch};
use crate::mesh::sets::Sets;

/// Curves that follow each other, without a branch.
pub struct Chain<'a> {
    /// Each with whether it is passed from its end to its start.
    pub links: Vec<(&'a Figure, bool)>,
    pub closed: bool,
}

impl Sketch {
    /// For each point, a number that it shares with the points that are held on it.
    pub(super) fn joints(&self) -> Vec<u32> {
        let mut sets = Sets::new(self.points.len());
        for constraint in &self.constraints {
            if let (Relation::Coincident, [Item::Point(one), Item::Point(two)]) =
                (constraint.relation, &constraint.of[..])
            {
                sets.join(*one as u32, *two as u32);
            }
        }
        sets.numbered()
    }

    /// The indices of the curves that bound regions, in sets that are joined by their ends.
    pub(super) fn networks(&self) -> Vec<Vec<usize>> {
        let (joints, count) = (self.joints(), self.figures.len());
        let is_outline = |figure: &Figure| !figure.construction && !matches!(figure.form, Form::Point(_));
        let mut sets = Sets::new(count + joints.len());
        for (figure, at) in self.figures.iter().zip(0..).filter(|(figure, _)| is_outline(figure)) {
            figure.form.ends().into_iter().flatten().for_each(|end| sets.join(at, count as u32 + joints[end]));
        }
        let curves = |set: Vec<u32>| {
            Vec::from_iter(
                set.into_iter().map(|at| at as usize).filter(|at| self.figures.get(*at).is_some_and(is_outline)),
            )
        };
        sets.members().into_iter().map(curves).filter(|set| !set.is_empty()).collect()
    }

    /// These curves in order, the way the first one runs. Nothing if they branch or are not all joined.
    pub(super) fn chain<'a>(&self, figures: &[&'a Figure]) -> Option<Chain<'a>> {
        let joints = self.joints();
        let ends = |figure: &Figure| figure.form.ends().map(|ends| ends.map(|end| joints[end]));
        let (first, mut rest) = (*figures.first()?, figures[1..].to_vec());
        let mut links = std::collections::VecDeque::from([(first, false)]);
        let Some(mut tips) = ends(first) else {
            return rest.is_empty().then(|| Chain { links: links.into(), closed: true });
        };
        for tip in [1, 0] {
            while tips[0] != tips[1] {
                let is_onward = |figure: &mut &Figure| ends(figure).is_some_and(|ends| ends.contains(&tips[tip]));
                let next = match Vec::from_iter(rest.extract_if(.., is_onward))[..] {
                    [] => break,
                    [only] => only,
                    _ => return None,
                };
                let own = ends(next)?;
                let backwards = own[tip] == tips[tip];
                tips[tip] = own[if backwards { 1 - tip } else { tip }];
                links.insert(tip * links.len(), (next, backwards));
            }
        }
        rest.is_empty().then(|| Chain { links: links.into(), closed: tips[0] == tips[1] })
    }
}
