//! Expressions whose value is known, and their mutants.

use fastrand::Rng;
use semloop_engine::expression::Expression;
use serde_json::json;

use crate::support::{fuzz::Subject, mutate::pick, *};

/// Text with no more brackets than it needs, its value, and how tightly it binds.
struct Known(String, f64, u8);

impl Known {
    fn binding(self, at_least: u8) -> (String, f64) {
        (if self.2 < at_least { format!("({})", self.0) } else { self.0 }, self.1)
    }

    fn random(random: &mut Rng, depth: u8) -> Self {
        let (choice, gap) = (if depth == 0 { 0 } else { random.u8(..10) }, *pick(random, &["", " "]));
        let mut inner = |binding| Self::random(random, depth - 1).binding(binding);
        let mut binary = |sign: &str, binding, apply: fn(f64, f64) -> f64| {
            let ((left, one), (right, two)) = (inner(binding), inner(binding + 1));
            Self(format!("{left}{gap}{sign}{gap}{right}"), apply(one, two), binding)
        };
        let known = match choice {
            1 => binary("+", 0, |a, b| a + b),
            2 => binary("-", 0, |a, b| a - b),
            3 => binary("*", 1, |a, b| a * b),
            4 => binary("/", 1, |a, b| a / b),
            5..=8 => {
                let ((text, value), (other, second)) = (inner([2, 4, 0, 0][usize::from(choice) - 5]), inner(0));
                match choice {
                    5 => Self(format!("-{text}"), -value, 2),
                    6 => Self(format!("{text}^2"), value * value, 3),
                    7 => Self(format!("abs({text})"), value.abs(), 4),
                    _ => Self(format!("max({text},{gap}{other})"), value.max(second), 4),
                }
            }
            _ => {
                let (text, value) = *pick(random, &[("3", 3.0), (".5", 0.5), ("7.", 7.0), ("25e-1", 2.5), ("n", 4.0)]);
                Self(text.to_owned(), value, 4)
            }
        };
        if known.1.abs() < 1e6 { known } else { Self::random(random, depth) }
    }
}

#[test]
fn values_and_mutants() {
    let seeds =
        ["1/4 in + 2 * wall", "sqrt((3 mm)^2 + wall**2) / cos(30°)", "min(wall, 1 ft) * round(n / 3) - pi * 1e-1 cm"];
    fuzz::rounds(1, |random| {
        let site = Site::new();
        let mut subject = Subject::start(&site, DOC, &[]);
        let set = |name, value: &str, kind| step("set_parameter", json!({"name": name, "value": value, "kind": kind}));
        subject.server.commit(&[set("n", "4", "number"), set("wall", "2", "length")]);
        for _ in 0..30 {
            let Known(text, value, _) = Known::random(random, 5);
            let origin = json!({"name": "a", "dimensions": [1, 1, 1], "origin": [format!("({text}) * 1 mm"), 0, 0]});
            let trial = json!({"action": "create_box", "params": origin, "dry_run": true});
            close(&subject.attempt("execute_geometry", &trial)["entity_states"][0]["bounds"]["min"][0], value, 0.0);
            let mut evaluated = 0;
            for _ in 0..100 {
                let seed = *pick(random, &[&text, seeds[0], seeds[1], seeds[2]]);
                let mutant = String::from_utf8_lossy(&mutate::bytes(random, seed.as_bytes())).into_owned();
                if Expression::parse(&mutant).is_ok() && evaluated < 4 {
                    evaluated += 1;
                    subject.attempt(
                        "execute_transaction",
                        &json!({"steps": [set("x", &mutant, "length")], "dry_run": true}),
                    );
                }
            }
        }
        30 * 101
    });
}
