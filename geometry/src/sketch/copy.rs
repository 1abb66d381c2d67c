//! Offsets and mirror images, which constraints tie to their sources.

use std::collections::BTreeMap;

use glam::DVec2;
use semloop_contracts::{Error, Result, limits::MIN_SIZE_MM};

use super::{Constraint, Figure, Form, Item, Relation, Sketch, chain::Chain, invalid, meet};
use crate::profile::{
    curve::{self, Curve, TOUCH},
    length, refusal,
};

impl Sketch {
    /// Adds `NAME.SOURCE` beside each of some joined curves, with sharp corners. The dimension `name` is the distance.
    ///
    /// A positive distance is outward from a closed outline, and otherwise to the left of the first curve.
    pub fn offset(&mut self, name: &str, of: &[String], distance: f64) -> Result<()> {
        self.require_new_curve(name).and(self.require_new_constraint(name))?;
        let sources = self.expanded(of)?;
        let chain = self.chain(&Vec::from_iter(&sources)).ok_or_else(|| {
            invalid("the curves must be joined end to end, without a branch").with_hint("Offset each run on its own.")
        })?;
        let along = |&(figure, backwards): &(&Figure, bool)| {
            self.editable(&figure.name).map(|(_, curve)| if backwards { curve.reversed() } else { curve })
        };
        let curves = chain.links.iter().map(along).collect::<Result<Vec<_>>>()?;
        let left = if chain.closed { -distance * curve::area(&curves).signum() } else { distance };
        let too_far = |at: usize| {
            let message = format!("an offset of {} does not fit at `{}`", length(distance), chain.links[at].0.name);
            refusal(message, "Give a smaller distance: no curve may vanish, or come closer to the source than that.")
        };
        let corners = corners(&curves, chain.closed, left).map_err(too_far)?;
        let first = self.figures.len();
        self.add_offsets(name, &chain, &corners, left)?;

        let copies = Vec::from_iter(self.figures[first..].iter().filter_map(|figure| self.curve(&figure.form)));
        let is_near = |at: DVec2, curves: &[Curve]| curves.iter().any(|it| it.distance(at) < left.abs() - TOUCH);
        for (at, ((copy, source), (_, backwards))) in copies.iter().zip(&curves).zip(&chain.links).enumerate() {
            let copy = if *backwards { copy.reversed() } else { *copy };
            let middle = source.point(0.5);
            // Measured from the middle, how far each end has moved along the curve is less than half a turn.
            let reach = |end: DVec2, was: DVec2| match source.arc {
                Some(arc) => curve::turn(was - arc.center, end - arc.center) * arc.sweep.signum() * arc.radius,
                None => (end - was).dot(source.heading(middle)),
            };
            let run = source.length() + reach(copy.to, source.to) - reach(copy.from, source.from);
            let is_wound = source.arc.is_some_and(|arc| run > std::f64::consts::TAU * arc.radius + TOUCH);
            let is_crowded = (0..=8).any(|step| is_near(copy.point(f64::from(step) / 8.0), &curves));
            if run < MIN_SIZE_MM
                || is_wound
                || is_crowded
                || [source.from, source.to].iter().any(|end| is_near(*end, &copies))
            {
                return Err(too_far(at));
            }
        }
        let is_corner = |point: DVec2| corners.iter().any(|corner| corner.0.distance(point) <= MIN_SIZE_MM);
        meet::all_contacts(&copies)?
            .into_iter()
            .find(|(_, at)| !is_corner(*at))
            .map_or(Ok(()), |(pair, _)| Err(too_far(pair[0])))
    }

    fn add_offsets(&mut self, name: &str, chain: &Chain, corners: &[(DVec2, bool)], left: f64) -> Result<()> {
        let has_ends = chain.links[0].0.form.ends().is_some();
        let points = Vec::from_iter(corners.iter().filter(|_| has_ends).map(|corner| self.new_point(corner.0)));
        for (at, &(source, backwards)) in chain.links.iter().enumerate() {
            let (copy, own) = (format!("{name}.{}", source.name), Item::Curve(source.name.clone()));
            let mut tips = [at, (at + 1) % corners.len()];
            tips.rotate_left(usize::from(backwards));
            let form = match source.form {
                Form::Circle { center, .. } => Form::Circle { center, radius: self.at(center).distance(corners[0].0) },
                Form::Arc { center, clockwise, .. } => Form::Arc { center, ends: tips.map(|it| points[it]), clockwise },
                _ => Form::Line(tips.map(|it| points[it])),
            };
            let mut hold = |relation, of: Vec<Item>| {
                let value = (relation == Relation::Distance).then_some(left.abs());
                self.constraints.push(Constraint { value, ..Constraint::new(name, relation, of) });
            };
            let pairs = source.form.ends().into_iter().flatten().zip(form.ends().into_iter().flatten());
            for ((from, to), tip) in pairs.map(|(from, to)| (Item::Point(from), Item::Point(to))).zip(tips) {
                match (form.center(), corners[tip].1) {
                    (Some(center), true) => hold(Relation::Collinear, vec![Item::Point(center), from, to.clone()]),
                    (None, true) => hold(Relation::Perpendicular, vec![own.clone(), from, to.clone()]),
                    (_, false) => {}
                }
                if form.center().is_none() {
                    hold(Relation::Distance, vec![to, own.clone()]);
                }
            }
            if form.center().is_some() {
                hold(Relation::Distance, vec![own, Item::Curve(copy.clone())]);
            }
            self.add(Figure { name: copy, form, construction: false, batch: source.batch })?;
        }
        Ok(())
    }

    /// Adds `NAME.SOURCE` for each curve, mirrored in a line. Points on the line are shared, and held there.
    pub fn mirror(&mut self, name: &str, of: &[String], about: &str) -> Result<()> {
        self.require_new_curve(name).and(self.require_new_constraint(name))?;
        let axis = self.curve(&self.figure(about)?.form).filter(|curve| curve.arc.is_none());
        let axis = axis.ok_or_else(|| invalid(format!("`about` must be a line, and `{about}` is not")))?;
        let is_off_axis = |point: usize| axis.offset(self.at(point)).abs() > TOUCH;
        let mut sources = self.expanded(of)?;
        sources.retain(|source| {
            source.form.points().into_iter().any(is_off_axis) || source.form.center().zip(source.form.ends()).is_some()
        });
        if sources.is_empty() || sources.iter().any(|source| source.batch == 0) {
            return Err(invalid(format!("`of` must have curves of the sketch's own that are not all on `{about}`")));
        }
        let image_of = |source: &str| Item::Curve(format!("{name}.{source}"));
        let (about, mut images) = (Item::Curve(about.to_owned()), BTreeMap::new());
        for source in &sources {
            let mut form = source
                .form
                .over(|point| *images.entry(point).or_insert_with(|| self.image(name, point, &axis, &about)));
            let mut holds = Vec::new();
            match &mut form {
                Form::Arc { clockwise, .. } => *clockwise = !*clockwise,
                Form::Circle { .. } => {
                    holds.push(Constraint::new(
                        name,
                        Relation::Equal,
                        [Item::Curve(source.name.clone()), image_of(&source.name)],
                    ));
                }
                Form::Spline { .. } => {
                    for other in self.tangents_of(source) {
                        sources.iter().find(|it| it.name == *other).ok_or_else(|| without_tangent(source, other))?;
                        holds.push(Constraint::new(name, Relation::Tangent, [image_of(&source.name), image_of(other)]));
                    }
                }
                Form::Point(_) | Form::Line(_) => {}
            }
            self.constraints.extend(holds);
            self.add(Figure { name: format!("{name}.{}", source.name), form, ..source.clone() })?;
        }
        Ok(())
    }

    fn image(&mut self, name: &str, point: usize, axis: &Curve, about: &Item) -> usize {
        let at = self.at(point);
        if axis.offset(at).abs() <= TOUCH {
            self.constraints.push(Constraint::new(name, Relation::Coincident, [Item::Point(point), about.clone()]));
            return point;
        }
        let image = self.new_point(at - axis.inward(at) * 2.0 * axis.offset(at));
        self.constraints.push(Constraint::new(
            name,
            Relation::Symmetric,
            [Item::Point(point), Item::Point(image), about.clone()],
        ));
        image
    }
}

fn without_tangent(spline: &Figure, other: &str) -> Error {
    invalid(format!("`{}` takes its direction from `{other}`, which is not mirrored", spline.name))
        .with_hint("Add it to `of`.")
}

/// Where the offset curves start and end, each with whether that is square from the source's own end.
///
/// The error is the position of a curve that has no offset.
fn corners(curves: &[Curve], closed: bool, left: f64) -> Result<Vec<(DVec2, bool)>, usize> {
    let shifted =
        curves.iter().enumerate().map(|(at, curve)| curve.shifted(left).ok_or(at)).collect::<Result<Vec<_>, _>>()?;
    let count = curves.len();
    let corner = |at: usize| match (&shifted[(at + count - 1) % count], shifted.get(at)) {
        (before, None) => Ok((before.to, true)),
        (before, Some(after)) if (at == 0 && !closed) || before.to.distance(after.from) <= TOUCH => {
            Ok((after.from, true))
        }
        (before, Some(after)) => {
            let gap = |point: &DVec2| point.distance(before.to.midpoint(after.from));
            let nearest = meet::crossings(before, after).into_iter().min_by(|one, two| gap(one).total_cmp(&gap(two)));
            nearest.map(|point| (point, false)).ok_or(at)
        }
    };
    (0..count + usize::from(!closed)).map(corner).collect()
}
