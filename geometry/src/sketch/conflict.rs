//! Finds constraints that cannot hold together, and none of which can be spared from the list.

use std::{collections::BTreeSet, f64::consts::PI};

use semloop_contracts::{Error, Result};

use super::{
    equation::{Equation, Term},
    solve::{FIRST_TURN, Solver},
};
use crate::profile::refusal;

const STAGES: u32 = 6;

impl Solver<'_> {
    /// Why a solve got no further than `reached`.
    pub fn conflict(&self, reached: &[f64]) -> Result<Error> {
        let owners: BTreeSet<usize> = self.equations.iter().filter_map(|equation| equation.owner).collect();
        let mut most_turn = None;
        for turn in [FIRST_TURN, PI] {
            most_turn = self.attempt(&self.equations, reached, turn)?.is_none().then_some(turn).or(most_turn);
        }
        let Some(most_turn) = most_turn.filter(|_| !owners.is_empty()) else {
            return Ok(refusal(
                "the drawing does not lead to one solution: it is too far from the dimensions, or lies between two",
                "Draw the sketch closer to its final shape.",
            ));
        };
        let holds = |owners: &[usize]| self.can_hold(&self.owned_by(owners), reached, most_turn);
        let guilty = culprits(&[], &Vec::from_iter(owners), &holds)?;

        let name = |owner: &usize| self.sketch.describe(&self.sketch.constraints[*owner].name);
        let mut names = Vec::from_iter(guilty.iter().take(12).map(name)).join(", ");
        if guilty.len() > 12 {
            names += &format!(" and {} more", guilty.len() - 12);
        }
        let equations = self.owned_by(&guilty);
        let upset = self.converge(&equations, reached)?.and_then(|to| self.upset(&equations, reached, &to, most_turn));
        Ok(match upset {
            Some(what) => refusal(
                format!("{what} would vanish or turn inside out, because of {names}"),
                "Change or remove one of them. If the shape is meant, draw it closer to that.",
            ),
            None => refusal(format!("these constraints conflict: {names}"), "Change or remove one of them."),
        })
    }

    /// ezpz would rather shrink two lines to nothing than turn them far, so a second try turns them by stages.
    fn can_hold(&self, equations: &[Equation], from: &[f64], most_turn: f64) -> Result<bool> {
        if self.attempt(equations, from, most_turn)?.is_some() {
            return Ok(true);
        }
        let mut values = from.to_vec();
        for stage in 1..=STAGES {
            let partly = |it: &Equation| match it.term {
                Term::Angle { .. } => {
                    let left = f64::from(STAGES - stage) / f64::from(STAGES);
                    Equation { value: it.value + (it.term.measure(from) - it.value) * left, ..*it }
                }
                _ => *it,
            };
            match self.converge(&Vec::from_iter(equations.iter().map(partly)), &values)? {
                Some(moved) => values = moved,
                None => return Ok(false),
            }
        }
        Ok(self.upset(equations, from, &values, most_turn).is_none())
    }

    fn owned_by(&self, owners: &[usize]) -> Vec<Equation> {
        let owners = BTreeSet::from_iter(owners);
        self.equations.iter().filter(|it| it.owner.is_none_or(|owner| owners.contains(&owner))).copied().collect()
    }
}

/// The suspects that are needed to fail beside `kept`, found by halving. `kept` holds alone, and fails with them all.
fn culprits(kept: &[usize], suspects: &[usize], holds: &dyn Fn(&[usize]) -> Result<bool>) -> Result<Vec<usize>> {
    if suspects.len() == 1 {
        return Ok(suspects.to_vec());
    }
    let beside = |extra: &[usize], suspects: &[usize]| {
        let kept = [kept, extra].concat();
        if extra.is_empty() || holds(&kept)? { culprits(&kept, suspects, holds) } else { Ok(Vec::new()) }
    };
    let (early, late) = suspects.split_at(suspects.len() / 2);
    let of_late = beside(early, late)?;
    Ok([beside(&of_late, early)?, of_late].concat())
}
