//! Closed forms written as text, such as `8000 - 90*pi`.
//!
//! It shares no code with the engine, so that a fault there cannot bend an expected figure too.

use std::f64::consts::PI;

use super::Finding;

/// `variable` gives the value of any name other than `pi` and `deg`.
pub fn evaluate(text: &str, variable: &dyn Fn(&str) -> Option<f64>) -> Finding<f64> {
    let mut reader = Reader { rest: text, variable, depth: 0 };
    let value = reader.sum().and_then(|value| match reader.rest.trim() {
        "" if value.is_finite() => Ok(value),
        "" => Err("it has no finite value".to_owned()),
        rest => Err(format!("{rest:?} is left over")),
    });
    value.map_err(|why| format!("the formula {text:?}: {why}"))
}

/// A complete elliptic integral, as crossing cylinders need. The midpoint rule converges fast on a periodic curve.
fn elliptic(modulus: f64, power: f64) -> f64 {
    let step = PI / 2.0 / 1000.0;
    (0..1000).map(|at| (1.0 - (modulus * ((f64::from(at) + 0.5) * step).sin()).powi(2)).powf(power) * step).sum()
}

struct Reader<'a> {
    rest: &'a str,
    variable: &'a dyn Fn(&str) -> Option<f64>,
    depth: usize,
}

impl<'a> Reader<'a> {
    const MAX_DEPTH: usize = 100;

    fn take(&mut self, sign: char) -> bool {
        self.rest.trim_start().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn sum(&mut self) -> Finding<f64> {
        let mut value = self.product()?;
        loop {
            if self.take('+') {
                value += self.product()?;
            } else if self.take('-') {
                value -= self.product()?;
            } else {
                return Ok(value);
            }
        }
    }

    fn product(&mut self) -> Finding<f64> {
        let mut value = self.power()?;
        loop {
            if self.take('*') {
                value *= self.power()?;
            } else if self.take('/') {
                value /= self.power()?;
            } else {
                return Ok(value);
            }
        }
    }

    fn power(&mut self) -> Finding<f64> {
        self.depth += 1;
        if self.depth > Self::MAX_DEPTH {
            return Err("it is nested too deeply".to_owned());
        }
        let value = if self.take('-') {
            -self.power()?
        } else {
            let base = self.atom()?;
            if self.take('^') { base.powf(self.power()?) } else { base }
        };
        self.depth -= 1;
        Ok(value)
    }

    fn atom(&mut self) -> Finding<f64> {
        if self.take('(') {
            return self.bracketed();
        }
        let word = self.word();
        if self.take('(') {
            let function = match word {
                "sqrt" => f64::sqrt,
                "abs" => f64::abs,
                "sin" => f64::sin,
                "cos" => f64::cos,
                "tan" => f64::tan,
                "asin" => f64::asin,
                "acos" => f64::acos,
                "atan" => f64::atan,
                "elliptic_k" => |modulus| elliptic(modulus, -0.5),
                "elliptic_e" => |modulus| elliptic(modulus, 0.5),
                _ => return Err(format!("there is no function `{word}`")),
            };
            return self.bracketed().map(function);
        }
        match word {
            "" => Err("a number is missing".to_owned()),
            "pi" => Ok(PI),
            "deg" => Ok(PI / 180.0),
            _ => (self.variable)(word).or_else(|| word.parse().ok()).ok_or_else(|| format!("`{word}` is no number")),
        }
    }

    fn bracketed(&mut self) -> Finding<f64> {
        let value = self.sum()?;
        if self.take(')') { Ok(value) } else { Err("a `)` is missing".to_owned()) }
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let end = text.find(|letter: char| !letter.is_ascii_alphanumeric() && !"._".contains(letter));
        let (word, rest) = text.split_at(end.unwrap_or(text.len()));
        self.rest = rest;
        word
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Finding<f64> {
        evaluate(text, &|name| (name == "r").then_some(3.0))
    }

    #[test]
    fn operators_bind_as_in_arithmetic() {
        let cases = [("1 + 2*r", 7.0), ("-r^2", -9.0), ("2^3^2", 512.0), ("8/4/2", 1.0), ("5 - 2 - 1", 2.0)];
        for (text, wanted) in cases.into_iter().chain([("2^-1 * (1 + 1)", 1.0), ("sin(30*deg)*sqrt(4e2)", 10.0)]) {
            assert!((value(text).unwrap() - wanted).abs() < 1e-12, "{text}");
        }
    }

    #[test]
    fn the_elliptic_integrals_obey_legendres_relation() {
        let sum = "elliptic_e(0.6)*elliptic_k(0.8) + elliptic_e(0.8)*elliptic_k(0.6) - elliptic_k(0.6)*elliptic_k(0.8)";
        assert!((value(sum).unwrap() - PI / 2.0).abs() < 1e-12);
    }

    #[test]
    fn what_is_not_a_finite_formula_is_refused() {
        for text in ["", "1 +", "(1", "1)", "2 pi", "s", "log(2)", "1/0", "sqrt(-1)", &"(".repeat(100_000)] {
            assert!(value(text).is_err(), "{text}");
        }
    }
}
