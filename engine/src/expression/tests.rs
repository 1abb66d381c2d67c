use std::f64::consts::PI;

use super::{Measure::*, *};

/// With a wall of 3 mm, a tilt of 30 degrees and a count of 4.
fn value(text: &str, unit: Unit, measure: Measure) -> Result<f64> {
    let expression = Expression::parse(text)?;
    let lookup = |name: &str| match name {
        "wall" | "höhe" => Ok((3.0, Length)),
        "tilt" => Ok((30.0, Angle)),
        "count" => Ok((4.0, Number)),
        _ => Err(ErrorKind::InvalidArgument.because("unknown")),
    };
    expression.require(expression.evaluate(unit, &lookup)?, measure)
}

#[test]
fn values_follow_arithmetic_and_units() {
    let cases = [
        ("1 + 2 * wall", Length, 7.0),
        ("-wall^2", Area, -9.0),
        ("2^3^2", Number, 512.0),
        ("2**-1 * 8/4/2", Number, 0.5),
        ("5 - 2 - 1", Number, 2.0),
        ("1.5e1mm + .5", Length, 15.5),
        ("0.25 in", Length, 6.35),
        ("1/4 in", Length, 6.35),
        ("wall / (1/8 in)", Number, 3.0 / 3.175),
        ("wall / 2 / (5 mm)", Number, 0.3),
        ("(count + 1) cm", Length, 50.0),
        ("(5 mm)^2", Area, 25.0),
        ("8000 - pi * (wall / 2)^2 * 10", Volume, 8000.0 - 22.5 * PI),
        ("360 / count", Angle, 90.0),
        ("tilt + 15°", Angle, 45.0),
        ("(pi / 2) rad", Angle, 90.0),
        ("höhe * sin(tilt)", Length, 1.5),
        ("cos(90) + tan(45 deg)", Number, 1.0),
        ("atan2(wall, 3)", Angle, 45.0),
        ("hypot(wall, 4) + sqrt(wall * wall)", Length, 8.0),
        ("max(1, wall, 2) - min(wall, 1 cm) + abs(-2)", Length, 2.0),
        ("floor(0.3 / 0.1) + ceil(wall / 2) + round(2.5)", Number, 8.0),
        ("ln(exp(2)) * pow(2, count)", Number, 32.0),
    ];
    for (text, measure, wanted) in cases {
        let found = value(text, Unit::Mm, measure).unwrap_or_else(|error| panic!("{error}"));
        assert!((found - wanted).abs() < 1e-9, "{text} gives {found}");
    }
}

#[test]
fn a_bare_number_is_in_the_requests_unit() {
    assert!((value("wall + 1", Unit::Cm, Length).unwrap() - 1.3).abs() < 1e-12);
    assert!((value("wall * 2 + 1 mm", Unit::Cm, Length).unwrap() - 0.7).abs() < 1e-12);
    assert_eq!(value("0.25 in", Unit::In, Length).unwrap(), 0.25);
}

#[test]
fn mixed_units_are_refused() {
    let cases = [
        ("wall + tilt", Any),
        ("wall + count", Any),
        ("wall * wall", Length),
        ("wall * 2", Angle),
        ("tilt / 2", Length),
        ("count", Length),
        ("wall", Number),
        ("wall mm", Length),
        ("sin(wall)", Any),
        ("2^wall", Any),
    ];
    for (text, measure) in cases {
        assert!(value(text, Unit::Mm, measure).unwrap_err().message.contains("mixes units"), "{text}");
    }
}

#[test]
fn radians_do_not_pass_for_degrees() {
    for (text, measure) in [("sin(tilt * pi / 180)", Number), ("2 * pi", Angle), ("cos(pi)", Number)] {
        assert!(value(text, Unit::Mm, measure).unwrap_err().message.contains("radians"), "{text}");
    }
}

#[test]
fn what_is_not_a_finite_expression_is_refused() {
    let (deep, long) = ("(".repeat(900), "1+".repeat(100_000));
    let cases =
        ["", "1 +", "(1", "1)", "2 pi", "1 1/2 in", "1,5", "5 mm^2", "mm", "log(2)", "sin", "min()", "abs(1, 2)"];
    for text in cases.into_iter().chain(["wall / 2 / 5 mm", "1/0", "sqrt(-1)", "tan(90)", "1e999", &deep, &long]) {
        assert!(value(text, Unit::Mm, Any).is_err(), "{text}");
    }
}

#[test]
fn no_text_makes_it_panic() {
    let pieces = "1 .5 e E 9e9 - + * / ^ ( ) , ° é ² wall tilt pi in rad min( sin( _".split(' ').chain([" ", "\0"]);
    let (pieces, mut dice) = (Vec::from_iter(pieces), fastrand::Rng::with_seed(7));
    let text = |_| (0..dice.usize(1..8)).map(|_| pieces[dice.usize(..pieces.len())]).collect::<String>();
    let values: Vec<f64> = (0..20_000).map(text).filter_map(|text| value(&text, Unit::Mm, Any).ok()).collect();
    assert!(values.len() > 500 && values.iter().all(|value| value.is_finite()));
}

#[test]
fn a_parameters_name_is_one_that_an_expression_can_hold() {
    assert!(["wall", "höhe_2", "_x"].into_iter().all(|name| check_parameter_name(name).is_ok()));
    for name in ["", "2x", "a b", " a", "a-b", "pi", "mm", "sin", "inf", "NaN"] {
        assert!(check_parameter_name(name).is_err(), "{name}");
    }
}
