//! Trims, extends and fillets.
//!
//! Each leaves the curve as it was behind, as a construction curve that takes over its constraints. So a dimension keeps
//! its meaning, and the sketch its freedom.

use glam::DVec2;
use semloop_contracts::{ErrorKind, Result, limits::MIN_SIZE_MM};

use super::{Constraint, DATUMS, Figure, Form, Item, Pair, Relation, Sketch, invalid, meet};
use crate::profile::{
    curve::{Curve, TOUCH},
    length, place, refusal,
};

/// A place where another curve meets the one that is being changed.
#[derive(Clone)]
struct Cut {
    travel: f64,
    at: DVec2,
    by: Figure,
}

impl Sketch {
    /// Removes the stretch of a curve that is nearest to a point, as far as the curves that cross it, or those `by`.
    pub fn trim(&mut self, name: &str, near: DVec2, by: Option<&[String]>) -> Result<()> {
        let (figure, curve) = self.editable(name)?;
        let (total, is_circle) = (curve.length(), figure.form.ends().is_none());
        let mut cuts = self.cuts(&figure, &curve, by, meet::contacts)?;
        cuts.retain(|cut| is_circle || (MIN_SIZE_MM..=total - MIN_SIZE_MM).contains(&cut.travel));
        if cuts.len() < 1 + usize::from(is_circle) {
            return Err(ErrorKind::NoEffect
                .because(format!("nothing cuts a stretch off `{name}`"))
                .with_hint("Construction curves cut only if `by` names them. `remove_curves` removes a whole curve."));
        }
        let foot = curve.foot(near);
        let travel = curve.travel(foot);
        if !(curve.distance(foot) <= TOUCH && cuts.iter().all(|cut| cut.at.distance(foot) > TOUCH)) {
            let message = format!("{} is not beside one stretch of `{name}`", place(near));
            return Err(ErrorKind::AmbiguousReference
                .because(message)
                .with_hint("Give a point on the stretch to remove."));
        }
        let (mut before, mut after) =
            (cuts.iter().rfind(|it| it.travel < travel), cuts.iter().find(|it| it.travel > travel));
        if is_circle {
            (before, after) = (before.or(cuts.last()), after.or(cuts.first()));
        }
        let whole = self.leave_behind(&figure)?;
        let holder = self.unused_name(&format!("{name}.trim"));
        let [before, after] =
            [before, after].map(|cut| cut.map(|cut| self.cut_point(cut, &whole, &holder)).transpose());
        let (before, after) = (before?, after?);
        let stretches = match figure.form.ends() {
            Some([start, end]) => [before.map(|it| [start, it]), after.map(|it| [it, end])],
            None => [after.zip(before).map(Pair::from), None],
        };
        let mut stretches = stretches.into_iter().flatten();
        stretches.next().into_iter().for_each(|ends| self.set_ends(&figure, ends));
        let name = self.unused_name(&format!("{name}.rest"));
        stretches
            .next()
            .map_or(self.require_room(), |ends| self.add(Figure { name, form: between(&figure.form, ends), ..figure }))
    }

    /// Lengthens a line or an arc at `end`, such as `"a.end"`, as far as the next curve, or the next of those `to`.
    pub fn extend(&mut self, end: &str, to: Option<&[String]>) -> Result<()> {
        let (name, tip) = match end.rsplit_once('.') {
            Some((name, "start")) => (name, 0),
            Some((name, "end")) => (name, 1),
            _ => return Err(invalid("`end` must be NAME.start or NAME.end")),
        };
        let (figure, curve) = self.editable(name)?;
        let mut ends = figure.form.ends().ok_or_else(|| invalid(format!("`{name}` is a circle, and has no ends")))?;
        let curve = if tip == 0 { curve.reversed() } else { curve };
        let ahead = |curve: &Curve, other: &Curve| {
            Vec::from_iter(meet::crossings(curve, other).into_iter().filter(|at| other.distance(*at) <= TOUCH))
        };
        let cuts = self.cuts(&figure, &curve, to, ahead)?;
        let cut = cuts.iter().find(|cut| cut.travel >= curve.length() + MIN_SIZE_MM).ok_or_else(|| {
            ErrorKind::NoEffect
                .because(format!("no curve lies ahead of `{end}`"))
                .with_hint("Construction curves count only if `to` names them.")
        })?;
        let whole = self.leave_behind(&figure)?;
        ends[tip] = self.cut_point(cut, &whole, &self.unused_name(&format!("{name}.extend")))?;
        self.set_ends(&figure, ends);
        self.require_room()
    }

    /// Rounds the corner between two curves with the arc `name`, whose radius is the dimension `name`.
    pub fn fillet(&mut self, name: &str, of: [&str; 2], radius: f64) -> Result<()> {
        self.require_new_curve(name).and(self.require_new_constraint(name))?;
        let [(one, one_curve), (two, two_curve)] = [self.editable(of[0])?, self.editable(of[1])?];
        let is_corner = |&[first, second]: &Pair| {
            one.form
                .ends()
                .zip(two.form.ends())
                .is_some_and(|(a, b)| self.at(a[first]).distance(self.at(b[second])) <= TOUCH)
        };
        let corners: Vec<Pair> = [[1, 0], [0, 1], [0, 0], [1, 1]].into_iter().filter(is_corner).collect();
        let [tips] = corners[..] else {
            let message = format!("`{}` and `{}` share {} corners, and need one", of[0], of[1], corners.len());
            return Err(refusal(message, "Trim or extend them until they meet at one end."));
        };
        let legs = [(one_curve, tips[0]), (two_curve, tips[1])]
            .map(|(curve, tip)| if tip == 0 { curve } else { curve.reversed() });
        let corner = legs[0].from;
        let opening = legs[0].heading(corner).perp_dot(legs[1].heading(corner));
        if opening.abs() < 1e-6 {
            return Err(refusal(
                format!("`{}` and `{}` are tangent, and have no corner", of[0], of[1]),
                "Leave out the fillet.",
            ));
        }
        let inward = radius.copysign(opening);
        let centers =
            legs[0].shifted(inward).zip(legs[1].shifted(-inward)).map(|(one, two)| meet::crossings(&one, &two));
        let fits = |center: &DVec2| {
            legs.iter().all(|leg| (TOUCH..=leg.length() - MIN_SIZE_MM).contains(&leg.travel(leg.foot(*center))))
        };
        let nearest = |one: &DVec2, two: &DVec2| one.distance(corner).total_cmp(&two.distance(corner));
        let center = centers.into_iter().flatten().min_by(nearest).filter(fits).ok_or_else(|| {
            let message = format!("a radius of {} does not fit between `{}` and `{}`", length(radius), of[0], of[1]);
            refusal(message, "Give a smaller radius. Some of each curve must be left.")
        })?;

        let ends = legs.map(|leg| self.new_point(leg.foot(center)));
        let arc = Item::Curve(name.to_owned());
        for ((figure, tip), end) in [&one, &two].into_iter().zip(tips).zip(ends) {
            let (whole, mut own) = (self.leave_behind(figure)?, figure.form.ends().unwrap_or_default());
            own[tip] = end;
            self.set_ends(figure, own);
            self.constraints.extend([
                Constraint::new(name, Relation::Coincident, [Item::Point(end), whole.clone()]),
                Constraint::new(name, Relation::Tangent, [arc.clone(), whole]),
            ]);
        }
        self.constraints.push(Constraint::new(name, Relation::Radius, [arc]).valued(radius));
        let form = Form::Arc { center: self.new_point(center), ends, clockwise: opening > 0.0 };
        self.add(Figure {
            name: name.to_owned(),
            form,
            construction: one.construction && two.construction,
            batch: one.batch,
        })
    }

    /// A line, an arc or a circle of the sketch's own.
    pub(super) fn editable(&self, name: &str) -> Result<(Figure, Curve)> {
        let figure = self.figure(name)?;
        let curve = self.curve(&figure.form).filter(|_| !DATUMS.contains(&name));
        curve.map(|curve| (figure.clone(), curve)).ok_or_else(|| {
            let kind = if DATUMS.contains(&name) { "datum" } else { figure.form.type_name() };
            invalid(format!("`{name}` is a {kind}, and this takes lines, arcs and circles"))
                .with_hint("Curves that cross bound regions without being trimmed.")
        })
    }

    /// The places where other curves meet this one, in order along it.
    fn cuts(
        &self,
        figure: &Figure,
        curve: &Curve,
        by: Option<&[String]>,
        meets: impl Fn(&Curve, &Curve) -> Vec<DVec2>,
    ) -> Result<Vec<Cut>> {
        let visible = || Ok(self.figures.iter().filter(|other| !other.construction).cloned().collect());
        let reach = 2.0 * self.points.iter().map(|point| point.length()).fold(curve.length(), f64::max);
        let mut cuts = Vec::new();
        for by in by.map_or_else(visible, |names| self.expanded(names))?.into_iter().filter(|it| it.name != figure.name)
        {
            let endless = |axis: Curve| Curve { from: -axis.to * reach, to: axis.to * reach, arc: None };
            for piece in self.pieces(&by)?.into_iter().map(|it| if by.batch == 0 { endless(it) } else { it }) {
                cuts.extend(meets(curve, &piece).into_iter().map(|at| Cut {
                    travel: curve.travel(at),
                    at,
                    by: by.clone(),
                }));
            }
        }
        cuts.sort_by(|one, two| one.travel.total_cmp(&two.travel));
        cuts.dedup_by(|next, last| next.at.distance(last.at) < MIN_SIZE_MM);
        Ok(cuts)
    }

    /// The point of a cut, held on both curves: the other's end if that is there.
    fn cut_point(&mut self, cut: &Cut, whole: &Item, holder: &str) -> Result<usize> {
        let mut ends = cut.by.form.ends().into_iter().flatten().filter(|_| cut.by.batch != 0);
        let point = match ends.find(|end| self.at(*end).distance(cut.at) <= TOUCH) {
            Some(end) => end,
            None => {
                if matches!(cut.by.form, Form::Spline { .. }) {
                    self.editable(&cut.by.name)?;
                }
                let point = self.new_point(cut.at);
                let on = [Item::Point(point), Item::Curve(cut.by.name.clone())];
                self.constraints.push(Constraint::new(holder, Relation::Coincident, on));
                point
            }
        };
        self.constraints.push(Constraint::new(holder, Relation::Coincident, [Item::Point(point), whole.clone()]));
        Ok(point)
    }

    fn leave_behind(&mut self, figure: &Figure) -> Result<Item> {
        let name = self.unused_name(&format!("{}.whole", figure.name));
        let (own, whole) = (Item::Curve(figure.name.clone()), Item::Curve(name.clone()));
        let mentions = self.constraints.iter_mut().flat_map(|constraint| &mut constraint.of);
        mentions.filter(|item| **item == own).for_each(|item| *item = whole.clone());
        self.add(Figure { name, construction: true, ..figure.clone() }).map(|()| whole)
    }

    fn set_ends(&mut self, figure: &Figure, ends: Pair) {
        let own = self.figures.iter_mut().filter(|it| it.name == figure.name);
        own.for_each(|it| it.form = between(&figure.form, ends));
    }
}

/// The part of a line or a circle between two points.
fn between(form: &Form, ends: Pair) -> Form {
    let clockwise = matches!(form, Form::Arc { clockwise: true, .. });
    form.center().map_or(Form::Line(ends), |center| Form::Arc { center, ends, clockwise })
}
