//! From text to a tree. An error is the end of a sentence about the expression.

use semloop_contracts::limits::MAX_EXPRESSION_CHARS;

use super::quantity::{FUNCTIONS, UNITS};
use crate::wording;

#[derive(Clone, Copy, Debug)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Raise,
}

#[derive(Clone, Debug)]
pub(super) enum Node {
    Number(f64),
    Pi,
    Parameter(String),
    Negated(Box<Node>),
    InUnit(Box<Node>, &'static str),
    Binary(Operator, Box<[Node; 2]>),
    Call(&'static str, Vec<Node>),
}

type Parsed = Result<Node, String>;

const MAX_DEPTH: usize = 50;

pub(super) fn parse(text: &str) -> Parsed {
    if text.chars().nth(MAX_EXPRESSION_CHARS).is_some() {
        return Err(format!("has over {MAX_EXPRESSION_CHARS} characters"));
    }
    let mut reader = Reader { rest: text, depth: 0, is_divisor: false };
    let root = reader.sum()?;
    match reader.rest.trim() {
        "" => Ok(root),
        rest => Err(format!("needs an operator or its end before {:?}", wording::excerpt(rest, 20))),
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    rest: &'a str,
    depth: usize,
    /// Whether the next number divides what stands before it.
    is_divisor: bool,
}

impl<'a> Reader<'a> {
    fn take(&mut self, sign: &str) -> bool {
        self.rest.trim_start().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn chain(&mut self, operators: [(&str, Operator); 2], operand: fn(&mut Self) -> Parsed) -> Parsed {
        let mut left = operand(self)?;
        while let Some((_, operator)) = operators.into_iter().find(|(sign, _)| self.take(sign)) {
            self.is_divisor = matches!(operator, Operator::Divide);
            left = Node::Binary(operator, Box::new([left, operand(self)?]));
        }
        Ok(left)
    }

    fn sum(&mut self) -> Parsed {
        self.chain([("+", Operator::Add), ("-", Operator::Subtract)], Self::product)
    }

    fn product(&mut self) -> Parsed {
        self.chain([("*", Operator::Multiply), ("/", Operator::Divide)], Self::power)
    }

    fn power(&mut self) -> Parsed {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("is nested over {MAX_DEPTH} deep"));
        }
        let node = if self.take("-") {
            Node::Negated(Box::new(self.power()?))
        } else if self.take("+") {
            self.power()?
        } else {
            let atom = self.atom()?;
            let base = match self.unit() {
                Some(unit) => Node::InUnit(Box::new(atom), unit),
                None => atom,
            };
            match self.take("^") || self.take("**") {
                true if matches!(base, Node::InUnit(..)) => {
                    return Err("has a power after a unit; put the base in brackets, as in `(5 mm)^2`".to_owned());
                }
                true => Node::Binary(Operator::Raise, Box::new([base, self.power()?])),
                false => base,
            }
        };
        self.depth -= 1;
        Ok(node)
    }

    fn atom(&mut self) -> Parsed {
        let is_divisor = std::mem::take(&mut self.is_divisor);
        if self.take("(") {
            let inner = self.sum()?;
            // The wrapper tells `(5 mm)^2` from `5 mm^2`.
            return self.closed(Node::Binary(Operator::Raise, Box::new([inner, Node::Number(1.0)])));
        }
        if let Some(number) = self.number() {
            return match self.denominator() {
                Some(_) if is_divisor => {
                    Err("can be read two ways; write `a / 2 / (5 mm)` or `a / (2/5 mm)`".to_owned())
                }
                denominator => Ok(Node::Number(number / denominator.unwrap_or(1.0))),
            };
        }
        let word = self.word();
        match FUNCTIONS.into_iter().find(|name| *name == word) {
            Some(function) if self.take("(") => {
                let mut arguments = vec![self.sum()?];
                while self.take(",") {
                    arguments.push(self.sum()?);
                }
                self.closed(Node::Call(function, arguments))
            }
            Some(function) => Err(format!("needs `(` after `{function}`")),
            None if word.is_empty() && self.rest.trim().is_empty() => Err("ends where a number must come".to_owned()),
            None if word.is_empty() => Err(format!("needs a number before {:?}", wording::excerpt(self.rest, 20))),
            None if self.take("(") => {
                Err(format!("has no function `{word}`{}", wording::did_you_mean(word, FUNCTIONS)))
            }
            None if UNITS.iter().any(|(name, ..)| *name == word) => Err(format!("needs a number before `{word}`")),
            None if word == "pi" => Ok(Node::Pi),
            None => Ok(Node::Parameter(word.to_owned())),
        }
    }

    fn closed(&mut self, node: Node) -> Parsed {
        if self.take(")") { Ok(node) } else { Err("lacks a `)`".to_owned()) }
    }

    /// People write a quarter inch as `1/4 in`, which would otherwise be one over four inches.
    fn denominator(&mut self) -> Option<f64> {
        let mut ahead = *self;
        let denominator = ahead.take("/").then(|| ahead.number())??;
        { ahead }.unit()?;
        *self = ahead;
        Some(denominator)
    }

    fn unit(&mut self) -> Option<&'static str> {
        let mut ahead = *self;
        let word = if ahead.take("°") { "deg" } else { ahead.word() };
        let (name, ..) = UNITS.into_iter().find(|(name, ..)| *name == word)?;
        *self = ahead;
        Some(name)
    }

    fn number(&mut self) -> Option<f64> {
        let text = self.rest.trim_start();
        let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
        let mut end = digits(0);
        if text[end..].starts_with('.') {
            end = digits(end + 1);
        }
        if text[end..].starts_with(['e', 'E']) {
            let exponent = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
            end = if digits(exponent) > exponent { digits(exponent) } else { end };
        }
        let number = text[..end].parse().ok()?;
        self.rest = &text[end..];
        Some(number)
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let end = text.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let (word, rest) = text.split_at(end.unwrap_or(text.len()));
        self.rest = rest;
        word
    }
}
