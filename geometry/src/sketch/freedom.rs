//! What the constraints leave free, from the rank of their derivatives.

use std::collections::BTreeMap;

use semloop_contracts::Result;

use super::{DATUMS, Sketch, equation::Equation, lower::Lowering};

/// The share of a row that must be left after elimination for it to say something new.
const NEW: f64 = 1e-7;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Freedom {
    /// How many more dimensions it would take to hold everything.
    pub degrees: usize,
    /// For each of [`Sketch::figures`], whether it can still move or change size.
    pub moving: Vec<bool>,
    /// The constraints that the others imply.
    pub redundant: Vec<String>,
}

/// Independent rows, each with 1 at its pivot and 0 at the pivots before it.
pub struct Span {
    width: usize,
    rows: Vec<(usize, Vec<(usize, f64)>)>,
}

impl Span {
    pub fn new(width: usize) -> Self {
        Self { width, rows: Vec::new() }
    }

    /// Whether it says anything that those before it did not.
    pub fn add_equation(&mut self, equation: &Equation, values: &[f64]) -> bool {
        let before = self.rows.len();
        for row in equation.term.rows(values) {
            self.rows.extend(self.remainder(&row.slopes));
        }
        self.rows.len() > before
    }

    fn remainder(&self, slopes: &[(usize, f64)]) -> Option<(usize, Vec<(usize, f64)>)> {
        let largest = slopes.iter().map(|(_, slope)| slope.abs()).fold(f64::MIN_POSITIVE, f64::max);
        let mut rest = vec![0.0; self.width];
        slopes.iter().for_each(|(variable, slope)| rest[*variable] += slope / largest);
        for (pivot, row) in &self.rows {
            let factor = rest[*pivot];
            if factor != 0.0 {
                row.iter().for_each(|(variable, slope)| rest[*variable] -= factor * slope);
            }
        }
        let rest = rest.into_iter().enumerate().filter(|(_, slope)| slope.abs() > 1e-14).collect::<Vec<_>>();
        let &(pivot, lead) = rest.iter().max_by(|one, two| one.1.abs().total_cmp(&two.1.abs()))?;
        (lead.abs() > NEW).then(|| (pivot, rest.iter().map(|(variable, slope)| (*variable, slope / lead)).collect()))
    }
}

impl Sketch {
    pub fn freedom(&self) -> Result<Freedom> {
        let lowering = Lowering::new(self);
        let (mut span, mut is_needed) = (Span::new(lowering.values.len()), BTreeMap::<usize, bool>::new());
        for equation in lowering.equations()? {
            let is_new = span.add_equation(&equation, &lowering.values);
            equation.owner.into_iter().for_each(|owner| *is_needed.entry(owner).or_default() |= is_new);
        }
        let degrees = span.width - span.rows.len();
        let is_free: Vec<bool> =
            (0..span.width).map(|it| degrees > 0 && span.remainder(&[(it, 1.0)]).is_some()).collect();
        let moving = self.figures.iter().zip(&lowering.rounds).skip(DATUMS.len()).map(|(figure, round)| {
            let coordinates = figure.form.points().into_iter().flat_map(|point| [2 * point, 2 * point + 1]);
            coordinates.chain(round.map(|round| round.radius)).any(|variable| is_free[variable])
        });
        let redundant = is_needed.into_iter().filter(|(_, needed)| !needed);
        let redundant = redundant.map(|(owner, _)| self.constraints[owner].name.clone()).collect();
        Ok(Freedom { degrees, moving: moving.collect(), redundant })
    }
}
