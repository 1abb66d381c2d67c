//! Adds curves to a sketch.

use glam::DVec2;
use semloop_contracts::{
    Edge, ErrorKind, Result,
    limits::{MAX_SKETCH_POINTS, MAX_SPLINE_POINTS, MIN_SIZE_MM},
};

use super::{Constraint, Figure, Form, Item, Relation, Sketch, invalid, is_part, within};
use crate::profile::{self, curve::TOUCH, place, refusal};

/// A point of a new curve.
#[derive(Clone, Debug)]
pub enum Place {
    At(DVec2),
    /// A point that the sketch has, which the curve then shares.
    Known(String),
}

#[derive(Clone, Debug)]
pub enum Drawn {
    Point(Place),
    Line([Place; 2]),
    ArcThrough {
        ends: [Place; 2],
        via: DVec2,
    },
    ArcAbout {
        ends: [Place; 2],
        center: Place,
        clockwise: bool,
    },
    Circle {
        center: Place,
        radius: f64,
    },
    Spline {
        points: Vec<Place>,
        closed: bool,
    },
    /// The lines `NAME.1`, `NAME.2` and so on.
    Polyline {
        points: Vec<Place>,
        closed: bool,
    },
    /// The lines `NAME.bottom`, `.right`, `.top` and `.left`, anticlockwise and held upright.
    Rectangle {
        min: DVec2,
        max: DVec2,
    },
    /// The lines `NAME.right` and `.left`, and the arcs `NAME.to` and `.from`, held tangent and equal.
    Slot {
        from: DVec2,
        to: DVec2,
        width: f64,
    },
}

/// Draws the figures of one batch. Their ends are joined where they lie together.
pub struct Pen<'a> {
    sketch: &'a mut Sketch,
    batch: u32,
    ends: Vec<usize>,
}

impl Sketch {
    pub fn pen(&mut self) -> Pen<'_> {
        let batch = self.figures.iter().map(|figure| figure.batch).max().unwrap_or_default().saturating_add(1);
        Pen { sketch: self, batch, ends: Vec::new() }
    }

    pub(super) fn new_point(&mut self, at: DVec2) -> usize {
        self.points.push(at);
        self.points.len() - 1
    }

    pub(super) fn require_new_curve(&self, name: &str) -> Result<()> {
        match self.figures.iter().any(|figure| figure.name == name || is_part(&figure.name, name)) {
            true => Err(ErrorKind::AlreadyExists.because(format!("the sketch has a curve named `{name}`"))),
            false => Ok(()),
        }
    }

    /// Adds a figure, unless a part of it has no length.
    pub(super) fn add(&mut self, figure: Figure) -> Result<()> {
        let mut points = figure.form.points();
        points.extend(
            points
                .first()
                .copied()
                .filter(|_| points.len() > 2 && !matches!(figure.form, Form::Spline { closed: false, .. })),
        );
        let is_short = |pair: &&[usize]| self.at(pair[0]).distance(self.at(pair[1])) < MIN_SIZE_MM * (1.0 - 1e-6);
        if let Some(pair) = points.windows(2).find(is_short) {
            let message = format!("two points of `{}` are both at {}", figure.name, place(self.at(pair[0])));
            return Err(refusal(message, "Draw them apart. For a curve that closes, use `closed` or a `circle`."));
        }
        self.figures.push(figure);
        self.require_room()
    }
}

impl Pen<'_> {
    pub fn draw(&mut self, name: &str, drawn: Drawn, construction: bool) -> Result<()> {
        self.sketch.require_new_curve(name)?;
        let (batch, shape) = (self.batch, format!("{name}.shape"));
        let part = |part: &str| format!("{name}.{part}");
        let holding =
            |relation, parts: &[&str]| Constraint::new(&shape, relation, parts.iter().map(|it| Item::Curve(part(it))));
        let (forms, constraints) = match drawn {
            Drawn::Polyline { points, closed } => {
                let mut points = self.run(&points, 2 + usize::from(closed), |_| true)?;
                points.extend(points.first().copied().filter(|first| closed && Some(first) != points.last()));
                let lines = points
                    .windows(2)
                    .zip(1..)
                    .map(|(ends, at): (_, u32)| (part(&at.to_string()), Form::Line([ends[0], ends[1]])));
                (lines.collect(), Vec::new())
            }
            Drawn::Rectangle { min, max } => {
                let sides = self.outline(&profile::rectangle(min, max, 0.0)?.0);
                let holds = [
                    holding(Relation::Horizontal, &["bottom", "top"]),
                    holding(Relation::Vertical, &["right", "left"]),
                ];
                (["bottom", "right", "top", "left"].map(part).into_iter().zip(sides).collect(), holds.into())
            }
            Drawn::Slot { from, to, width } => {
                let (sides, names) =
                    (self.outline(&profile::slot(from, to, width)?.0), ["right", "to", "left", "from"]);
                let joints = (0..4).map(|at| holding(Relation::Tangent, &[names[at], names[(at + 1) % 4]]));
                let holds = joints.chain([holding(Relation::Equal, &["from", "to"])]);
                (names.map(part).into_iter().zip(sides).collect(), holds.collect())
            }
            single => (vec![(name.to_owned(), self.form(single)?)], Vec::new()),
        };
        self.sketch.constraints.extend(constraints);
        forms.into_iter().try_for_each(|(name, form)| self.sketch.add(Figure { name, form, construction, batch }))
    }

    fn form(&mut self, drawn: Drawn) -> Result<Form> {
        Ok(match drawn {
            Drawn::Point(at) => Form::Point(self.point(&at, false)?),
            Drawn::Line([start, end]) => Form::Line([self.point(&start, true)?, self.point(&end, true)?]),
            Drawn::ArcThrough { ends: [start, end], via } => {
                let ends = [self.point(&start, true)?, self.point(&end, true)?];
                self.edge(profile::arc_through(self.sketch.at(ends[0]), via, self.sketch.at(ends[1]))?, ends)
            }
            Drawn::ArcAbout { ends: [start, end], center, clockwise } => {
                let ends = [self.point(&start, true)?, self.point(&end, true)?];
                Form::Arc { center: self.point(&center, false)?, ends, clockwise }
            }
            Drawn::Circle { center, radius } => Form::Circle { center: self.point(&center, false)?, radius },
            Drawn::Spline { points, closed } => {
                within("points in a spline", points.len(), MAX_SPLINE_POINTS)?;
                let is_end = |at: usize| !closed && (at == 0 || at + 1 == points.len());
                Form::Spline { points: self.run(&points, 2 + usize::from(closed), is_end)?, closed }
            }
            Drawn::Polyline { .. } | Drawn::Rectangle { .. } | Drawn::Slot { .. } => {
                unreachable!("these have several forms")
            }
        })
    }

    fn run(&mut self, places: &[Place], least: usize, is_end: impl Fn(usize) -> bool) -> Result<Vec<usize>> {
        within("points", places.len(), MAX_SKETCH_POINTS)?;
        if places.len() < least {
            return Err(invalid(format!("it needs at least {least} points, and has {}", places.len())));
        }
        places.iter().enumerate().map(|(at, place)| self.point(place, is_end(at))).collect()
    }

    fn outline(&mut self, edges: &[Edge]) -> Vec<Form> {
        let corners =
            Vec::from_iter(edges.iter().map(|&(Edge::Line { from } | Edge::Arc { from, .. })| self.end(from)));
        (0..edges.len()).map(|at| self.edge(edges[at], [corners[at], corners[(at + 1) % edges.len()]])).collect()
    }

    fn edge(&mut self, edge: Edge, ends: [usize; 2]) -> Form {
        match edge {
            Edge::Line { .. } => Form::Line(ends),
            Edge::Arc { center, sweep, .. } => {
                Form::Arc { center: self.sketch.new_point(center), ends, clockwise: sweep < 0.0 }
            }
        }
    }

    fn point(&mut self, place: &Place, is_end: bool) -> Result<usize> {
        match place {
            Place::Known(reference) => self.sketch.point(reference),
            Place::At(at) if is_end => Ok(self.end(*at)),
            Place::At(at) => Ok(self.sketch.new_point(*at)),
        }
    }

    fn end(&mut self, at: DVec2) -> usize {
        self.ends.iter().copied().find(|end| self.sketch.at(*end).distance(at) <= TOUCH).unwrap_or_else(|| {
            self.ends.push(self.sketch.new_point(at));
            self.ends[self.ends.len() - 1]
        })
    }

    /// Adds a line, an arc or a circle that is held where it is.
    pub(super) fn fixed(
        &mut self,
        name: String,
        curve: &profile::curve::Curve,
        holder: &str,
        construction: bool,
    ) -> Result<()> {
        let form = match curve.arc {
            Some(arc) if curve.from == curve.to => {
                Form::Circle { center: self.sketch.new_point(arc.center), radius: arc.radius }
            }
            _ => {
                let ends = [self.end(curve.from), self.end(curve.to)];
                self.edge(curve.edge(), ends)
            }
        };
        self.sketch.constraints.push(Constraint::new(holder, Relation::Fix, [Item::Curve(name.clone())]));
        self.sketch.add(Figure { name, form, construction, batch: self.batch })
    }
}
