//! Turns constraints into equations. Where one has two solutions, the drawing says which is meant.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::DVec2;
use semloop_contracts::{Result, limits::MIN_SIZE_MM};

use super::{
    Constraint, DATUMS, Form, Item, Pair, Relation, Sketch,
    equation::{Equation, Round, Term, point, vector},
    invalid,
};
use crate::profile::{
    curve::{TOUCH, turn},
    refusal,
};

const X_AXIS: Pair = [0, 1];
const Y_AXIS: Pair = [0, 2];

/// An item, by what equations need of it.
#[derive(Clone, Copy)]
enum Operand {
    Point(usize),
    Line(Pair),
    Round(Round),
    Spline,
}

/// A term, its value, and whether that is a dimension's.
type Part = (Term, f64, bool);

pub struct Lowering<'a> {
    sketch: &'a Sketch,
    /// The variables, as the sketch stands.
    pub values: Vec<f64>,
    /// For each figure that is an arc or a circle.
    pub rounds: Vec<Option<Round>>,
    joints: Vec<u32>,
}

impl<'a> Lowering<'a> {
    pub fn new(sketch: &'a Sketch) -> Self {
        let mut values: Vec<f64> = sketch.points.iter().flat_map(DVec2::to_array).collect();
        // Axes as long as the sketch is wide keep the equations in proportion.
        let reach = values.iter().fold(1.0, |reach, value| value.abs().max(reach));
        (values[2], values[5]) = (reach, reach);
        let round = |figure| {
            values.push(sketch.radius_and_sweep(figure)?.0);
            Some(Round { center: figure.form.center()?, radius: values.len() - 1 })
        };
        let rounds = sketch.figures.iter().map(round).collect();
        Self { sketch, values, rounds, joints: sketch.joints() }
    }

    /// What holds of any sketch, then the constraints in order.
    pub fn equations(&self) -> Result<Vec<Equation>> {
        let datums = (0..2 * DATUMS.len()).map(|variable| (Term::Variable(variable), self.values[variable]));
        let arcs = self.sketch.figures.iter().zip(&self.rounds).filter_map(|(it, round)| it.form.ends().zip(*round));
        let ends = arcs.flat_map(|(ends, round)| ends.map(|end| (Term::OnRound(end, round), 0.0)));
        let mut equations: Vec<Equation> = datums
            .chain(ends)
            .map(|(term, value)| Equation { term, value, is_dimension: false, owner: None })
            .collect();
        let mut owners = std::collections::BTreeMap::new();
        for (at, constraint) in self.sketch.constraints.iter().enumerate() {
            let owner = Some(*owners.entry(&constraint.name).or_insert(at));
            let parts = self.parts(constraint).map_err(|error| error.about(self.sketch.describe(&constraint.name)))?;
            equations.extend(parts.into_iter().map(|(term, value, is_dimension)| Equation {
                term,
                value,
                is_dimension,
                owner,
            }));
        }
        Ok(equations)
    }

    fn operand(&self, item: &Item) -> Operand {
        let at = match item {
            Item::Point(point) => return Operand::Point(*point),
            Item::Curve(name) => self.sketch.position(name).unwrap_or_default(),
        };
        match (&self.sketch.figures[at].form, self.rounds[at]) {
            (_, Some(round)) => Operand::Round(round),
            (Form::Line(ends), _) => Operand::Line(*ends),
            (Form::Point(point), _) => Operand::Point(*point),
            _ => Operand::Spline,
        }
    }

    fn form(&self, item: &Item) -> Option<&Form> {
        let Item::Curve(name) = item else { return None };
        self.sketch.figure(name).ok().map(|figure| &figure.form)
    }

    /// The points that lie on both curves, as ends or by constraints.
    pub fn shared_points(&self, one: &Item, two: &Item) -> Vec<usize> {
        let on = |curve: &Item| {
            let holds = |it: &&Constraint| {
                matches!(it.relation, Relation::Coincident | Relation::Midpoint) && it.of.contains(curve)
            };
            let held = self.sketch.constraints.iter().filter(holds).flat_map(|it| &it.of);
            let held = held.filter_map(|item| if let Item::Point(point) = item { Some(*point) } else { None });
            Vec::from_iter(self.form(curve).and_then(Form::ends).into_iter().flatten().chain(held))
        };
        let (mut shared, others) = (on(one), on(two));
        shared.retain(|point| others.iter().any(|other| self.joints[*other] == self.joints[*point]));
        shared
    }

    fn parts(&self, constraint: &Constraint) -> Result<Vec<Part>> {
        let operands: Vec<Operand> = constraint.of.iter().map(|item| self.operand(item)).collect();
        let needs_length = matches!(constraint.relation, Relation::Equal | Relation::Midpoint)
            || (constraint.relation.is_length() && operands.len() == 1);
        if needs_length && operands.iter().any(|it| matches!(it, Operand::Line(X_AXIS | Y_AXIS))) {
            return Err(invalid("an axis has no length"));
        }
        let parts = match (constraint.relation, constraint.value) {
            (Relation::Fix, _) => self.fix(constraint, &operands),
            (Relation::Tangent, _) => self.tangent(constraint, &operands)?,
            (Relation::Angle, Some(angle)) => self.angle(constraint, &operands, angle)?,
            (_, Some(length)) => self.length(constraint, &operands, length)?,
            (relation, None) => self.relation(relation, &operands),
        };
        let relation = constraint.relation;
        parts
            .filter(|_| !operands.is_empty())
            .ok_or_else(|| invalid(format!("`{relation}` is of {}", relation.takes())))
    }

    fn relation(&self, relation: Relation, operands: &[Operand]) -> Option<Vec<Part>> {
        use Operand::{Line, Point, Round};
        let zero = |term: Term| (term, 0.0, false);
        let same = |one: usize, two: usize| [0, 1].map(|axis| zero(Term::Difference(2 * one + axis, 2 * two + axis)));
        let axis = usize::from(relation == Relation::Horizontal);
        let level = |[one, two]: Pair| zero(Term::Difference(2 * one + axis, 2 * two + axis));
        Some(match (relation, operands) {
            // The sketch may have been drawn far from the origin, and then has to travel there whole.
            (Relation::Coincident, &[Point(0), Point(point)] | &[Point(point), Point(0)]) => {
                goes_to(point, DVec2::ZERO)
            }
            (Relation::Coincident, &[Point(one), Point(two)]) => same(one, two).into(),
            (Relation::Coincident, &[Point(point), Line(line)] | &[Line(line), Point(point)]) => {
                vec![zero(Term::Offset(point, line))]
            }
            (Relation::Coincident, &[Point(point), Round(round)] | &[Round(round), Point(point)]) => {
                vec![zero(Term::OnRound(point, round))]
            }
            (Relation::Horizontal | Relation::Vertical, [Line(_), ..]) => operands
                .iter()
                .map(|it| if let Line(line) = it { Some(level(*line)) } else { None })
                .collect::<Option<_>>()?,
            (Relation::Perpendicular, &[Line(one), Line(two)]) => vec![self.aligned(one, two, FRAC_PI_2)],
            (Relation::Perpendicular, &[Line(line), Point(from), Point(to)]) => {
                vec![self.aligned(line, [from, to], FRAC_PI_2)]
            }
            (Relation::Collinear, &[Line(one), Line(two)]) => two.map(|end| zero(Term::Offset(end, one))).into(),
            (Relation::Collinear, &[Point(from), Point(to), Point(point)]) => {
                vec![zero(Term::Offset(point, [from, to]))]
            }
            (Relation::Midpoint, &[Point(point), Line(line)] | &[Line(line), Point(point)]) => {
                vec![zero(Term::Midpoint(point, line))]
            }
            (Relation::Symmetric, &[Point(one), Point(two), Line(line)]) => {
                vec![zero(Term::Symmetric { points: [one, two], line })]
            }
            (_, [first, rest @ ..]) if !rest.is_empty() => {
                let with_first = |other: &Operand| match (relation, *first, *other) {
                    (Relation::Horizontal | Relation::Vertical, Point(one), Point(two)) => {
                        Some(vec![level([one, two])])
                    }
                    (Relation::Parallel, Line(one), Line(two)) => Some(vec![self.aligned(one, two, 0.0)]),
                    (Relation::Equal, Line(one), Line(two)) => Some(vec![zero(Term::EqualLength(one, two))]),
                    (Relation::Equal, Round(one), Round(two)) => {
                        Some(vec![zero(Term::Difference(one.radius, two.radius))])
                    }
                    (Relation::Concentric, Round(one), Round(two)) => Some(same(one.center, two.center).into()),
                    _ => None,
                };
                rest.iter().map(with_first).collect::<Option<Vec<_>>>()?.concat()
            }
            _ => return None,
        })
    }

    /// Two directions at `angle`, or at half a turn more if the drawing is nearer to that.
    fn aligned(&self, from: Pair, to: Pair, angle: f64) -> Part {
        let drawn = turn(vector(&self.values, from), vector(&self.values, to));
        let middle = angle + ((drawn - angle) / PI).round() * PI;
        (Term::Angle { from, to, middle }, middle, false)
    }

    fn fix(&self, constraint: &Constraint, operands: &[Operand]) -> Option<Vec<Part>> {
        if let Some(at) = constraint.at {
            return if let [Operand::Point(point)] = *operands { Some(goes_to(point, at)) } else { None };
        }
        let variables = constraint.of.iter().zip(operands).flat_map(|(item, operand)| {
            let points = if let Item::Point(point) = item {
                vec![*point]
            } else {
                self.form(item).map(Form::points).unwrap_or_default()
            };
            let radius = if let Operand::Round(round) = operand {
                Some(round.radius).filter(|_| points.len() == 1)
            } else {
                None
            };
            points.into_iter().flat_map(|point| [2 * point, 2 * point + 1]).chain(radius)
        });
        Some(variables.map(|variable| (Term::Variable(variable), self.values[variable], false)).collect())
    }

    fn tangent(&self, constraint: &Constraint, operands: &[Operand]) -> Result<Option<Vec<Part>>> {
        use Operand::{Line, Round, Spline};
        let [first, second] = &constraint.of[..] else { return Ok(None) };
        // At a known point of contact the distance to the centre is at its extreme, and would say nothing.
        let at_joint = |part: &dyn Fn(usize) -> Part| {
            let miss = |(term, value, _): &Part| (term.measure(&self.values) - value).abs();
            self.shared_points(first, second).into_iter().map(part).min_by(|one, two| miss(one).total_cmp(&miss(two)))
        };
        Ok(Some(match *operands {
            [Line(line), Round(round)] | [Round(round), Line(line)] => {
                match at_joint(&|joint| self.aligned(line, [round.center, joint], FRAC_PI_2)) {
                    Some(part) => vec![part],
                    None => vec![(
                        Term::Tangent { line, round, side: self.side(constraint, round.center, line)? },
                        0.0,
                        false,
                    )],
                }
            }
            [Round(one), Round(two)] => {
                let (large, small) =
                    if self.values[one.radius] < self.values[two.radius] { (two, one) } else { (one, two) };
                let inside = vector(&self.values, [one.center, two.center]).length() < self.values[large.radius];
                let apart = (Term::Touch { large, small, inside }, 0.0, false);
                vec![at_joint(&|joint| self.aligned([one.center, joint], [two.center, joint], 0.0)).unwrap_or(apart)]
            }
            // The spline takes its direction from the other curve, and no point has to move.
            [Spline, Line(_) | Round(_)] | [Line(_) | Round(_), Spline] => {
                let [ends, others] = [first, second]
                    .map(|item| Vec::from_iter(self.form(item).and_then(Form::ends).into_iter().flatten()));
                if !ends.iter().any(|end| others.iter().any(|other| self.joints[*end] == self.joints[*other])) {
                    return Ok(None);
                }
                Vec::new()
            }
            _ => return Ok(None),
        }))
    }

    fn side(&self, constraint: &Constraint, point: usize, line: Pair) -> Result<f64> {
        match (constraint.side, Term::Offset(point, line).measure(&self.values)) {
            (Some(side), _) => Ok(side.sign()),
            (None, offset) if offset.abs() > TOUCH => Ok(offset.signum()),
            _ => Err(refusal(
                "the drawing does not show which side of the line is meant",
                "Draw them apart, or give `side`.",
            )),
        }
    }

    fn length(&self, constraint: &Constraint, operands: &[Operand], value: f64) -> Result<Option<Vec<Part>>> {
        use Operand::{Line, Point, Round};
        let (relation, values) = (constraint.relation, &self.values[..]);
        let is_level = matches!(relation, Relation::HorizontalDistance | Relation::VerticalDistance);
        if value < MIN_SIZE_MM * (1.0 - 1e-9) && !(is_level && operands.len() == 2) {
            return Err(invalid(format!("the value must be positive, at least {MIN_SIZE_MM} mm")));
        }
        let axis = usize::from(relation == Relation::VerticalDistance);
        let along = |[from, to]: Pair| Term::Difference(2 * from + axis, 2 * to + axis);
        let as_drawn = |term: Term| match term.measure(values) {
            drawn if drawn.abs() > TOUCH => Ok((term, value * drawn.signum(), true)),
            _ => Err(refusal(
                "it is zero in the drawing, which does not show which way is meant",
                "Draw it roughly as it should be.",
            )),
        };
        let from_line =
            |point, line| Ok((Term::Offset(point, line), value * self.side(constraint, point, line)?, true));
        Ok(Some(match (relation, operands) {
            (Relation::Distance, &[Line([from, to])] | &[Point(from), Point(to)]) => {
                vec![as_drawn(Term::Distance([from, to]))?]
            }
            (Relation::Distance, &[Point(point), Line(line)] | &[Line(line), Point(point)]) => {
                vec![from_line(point, line)?]
            }
            (Relation::Distance, &[Line(one), Line(two)]) => vec![self.aligned(one, two, 0.0), from_line(two[0], one)?],
            (Relation::Distance, &[Round(one), Round(two)]) => {
                let mut parts = self.relation(Relation::Concentric, operands).unwrap_or_default();
                parts.push(as_drawn(Term::Difference(one.radius, two.radius))?);
                parts
            }
            (_, &[Line(line)]) if is_level => vec![as_drawn(along(line))?],
            (_, &[Point(from), Point(to)]) if is_level => {
                let drawn = point(values, to)[axis] - point(values, from)[axis];
                if drawn * value < 0.0 && drawn.abs() > TOUCH {
                    return Err(refusal(
                        "the points lie the other way round in the drawing",
                        "The value is the second point's coordinate less the first's. Swap them, or draw them as they should be.",
                    ));
                }
                vec![(along([from, to]), value, true)]
            }
            (Relation::Radius | Relation::Diameter, _) => {
                let radius = if relation == Relation::Radius { value } else { value / 2.0 };
                let part = |it: &Operand| {
                    if let Round(it) = it { Some((Term::Variable(it.radius), radius, true)) } else { None }
                };
                return Ok(operands.iter().map(part).collect());
            }
            _ => return Ok(None),
        }))
    }

    fn angle(&self, constraint: &Constraint, operands: &[Operand], angle: f64) -> Result<Option<Vec<Part>>> {
        let below = |most: f64| match angle > 1e-6 && angle < most - 1e-6 {
            true => Ok(angle),
            false => Err(invalid(format!("the angle must be between 0 and {} degrees", most.to_degrees()))),
        };
        let (from, to, middle, value) = match (operands, constraint.of.first().and_then(|item| self.form(item))) {
            (&[Operand::Line(line)], _) => (X_AXIS, line, angle, angle),
            ([_], Some(&Form::Arc { center, ends, clockwise })) => {
                let hand = if clockwise { -1.0 } else { 1.0 };
                ([center, ends[0]], [center, ends[1]], hand * PI, hand * below(TAU)?)
            }
            (&[Operand::Line(one), Operand::Line(two)], _) => {
                let ways = |[from, to]: Pair| [[from, to], [to, from]];
                let mut pairs = ways(one).into_iter().flat_map(|one| ways(two).map(|two| (one, two)));
                let (from, to) =
                    pairs.find(|(one, two)| self.joints[one[0]] == self.joints[two[0]]).unwrap_or((one, two));
                let drawn = turn(vector(&self.values, from), vector(&self.values, to));
                if drawn.sin().abs() < 1e-6 {
                    return Err(refusal(
                        "the lines are drawn parallel, which does not show which way to turn",
                        "Draw them at an angle.",
                    ));
                }
                (from, to, FRAC_PI_2.copysign(drawn), below(PI)?.copysign(drawn))
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![(Term::Angle { from, to, middle }, value, true)]))
    }
}

fn goes_to(point: usize, at: DVec2) -> Vec<Part> {
    vec![(Term::Variable(2 * point), at.x, true), (Term::Variable(2 * point + 1), at.y, true)]
}
