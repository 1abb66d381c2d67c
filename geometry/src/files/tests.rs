mod obj;
mod stl;
mod three_mf;

use glam::DVec3;
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use semloop_contracts::ErrorKind::{ComplexityBudgetExceeded, InvalidArgument};

use super::*;
use crate::mesh::{figures, placed, samples::*};

const FORMATS: [Format; 3] = [Format::Stl, Format::Obj, Format::ThreeMf];

fn read_mm(format: Format, bytes: impl AsRef<[u8]>) -> Vec<Part> {
    read(format, bytes.as_ref(), Unit::Mm).unwrap()
}

#[track_caller]
fn assert_refused(format: Format, bytes: impl AsRef<[u8]>, kind: ErrorKind, cause: &str) {
    let error = read(format, bytes.as_ref(), Unit::Mm).unwrap_err();
    assert!(error.kind == kind && error.message.contains(cause), "{error}");
}

fn names(parts: &[Part]) -> Vec<Option<&str>> {
    parts.iter().map(|part| part.name.as_deref()).collect()
}

fn whole(parts: &[Part]) -> Mesh {
    joined(parts.iter().map(|part| placed(&part.mesh, &part.placement)))
}

/// The same text as different editors save it.
fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    vec![
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
    ]
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}

/// One brick of 6 mm³: as it is, turned, mirrored twice over, and sheared.
fn copies() -> Vec<Part> {
    let mesh = Arc::new(cuboid([0.1, 0.2, 0.3], [1.0, 2.0, 3.0]));
    let linear = [
        DAffine3::IDENTITY,
        DAffine3::from_rotation_z(0.4),
        DAffine3::from_scale(DVec3::new(1.0, -1.0, 1.0)),
        DAffine3::from_scale(DVec3::new(1.0, 1.0, -1.0)),
        DAffine3::from_cols(DVec3::X, DVec3::new(0.5, 1.0, 0.0), DVec3::Z, DVec3::ZERO),
    ];
    let part = |(index, linear): (usize, &DAffine3)| Part {
        name: (index > 0).then(|| format!("Würfel {index}")),
        mesh: mesh.clone(),
        placement: DAffine3::from_translation(DVec3::X * 10.0 * index as f64) * *linear,
        noise: 0.0,
    };
    linear.iter().enumerate().map(part).collect()
}

#[test]
fn extensions_match_in_any_case() {
    assert_eq!(["STL", "obj", "3Mf"].map(Format::from_extension), FORMATS.map(Some));
    assert_eq!(Format::from_extension("step"), None);
    assert_eq!(FORMATS.map(Format::carries_unit), [false, false, true]);
}

#[test]
fn every_format_reads_back_in_every_unit() {
    let expected = figures(&whole(&copies()), &DAffine3::IDENTITY).unwrap();
    for (format, unit) in
        FORMATS.into_iter().flat_map(|format| [Unit::Mm, Unit::M, Unit::In].map(|unit| (format, unit)))
    {
        let bytes = write(format, &copies(), unit).unwrap();
        assert_eq!(bytes, write(format, &copies(), unit).unwrap());
        let parts = read(format, &bytes, unit).unwrap();
        let found = figures(&whole(&parts), &DAffine3::IDENTITY).unwrap();
        let slack = parts[0].noise + 1e-13;
        assert!(slack < if format == Format::Stl { 1e-5 } else { 2e-6 }, "{format:?} {unit} {slack}");
        assert!((found.volume.unwrap() - 30.0).abs() <= slack * expected.area);
        assert!((found.area - expected.area).abs() <= slack * expected.area);
        assert!(found.bounds.min.abs_diff_eq(expected.bounds.min, slack));
        assert!(found.bounds.max.abs_diff_eq(expected.bounds.max, slack));
    }
}

#[test]
fn voids_and_touching_solids_survive_every_format() {
    let mesh = joined([cube([0.0; 3], 4.0), inverted(cube([1.0; 3], 2.0)), cube([4.0, 0.0, 0.0], 4.0)]);
    let part = Part::unplaced(None, crate::mesh::tidy(loose(&mesh)), 0.0);
    for format in FORMATS {
        let parts = read_mm(format, write(format, std::slice::from_ref(&part), Unit::Mm).unwrap());
        let found = figures(&parts[0].mesh, &DAffine3::IDENTITY).unwrap();
        assert_eq!((found.volume, found.shells), (Some(120.0), 3));
        assert_eq!(parts[0].mesh.points.len(), if format == Format::ThreeMf { 24 } else { 20 });
    }
}

#[test]
fn names_stay_text() {
    let round_trip = |format, name: &str| {
        let part = Part::unplaced(Some(name.to_owned()), cube([0.0; 3], 1.0), 0.0);
        let mut parts = read_mm(format, write(format, &[part], Unit::Mm).unwrap());
        assert_volume(&whole(&parts), 1.0);
        parts.remove(0).name.unwrap()
    };
    let markup = "\"/><item a='&amp;'> #2 é 部品";
    assert_eq!(round_trip(Format::Obj, markup), markup);
    assert_eq!(round_trip(Format::ThreeMf, markup), markup);
    assert_eq!(round_trip(Format::Obj, "a\nv 1 2 3\r\x07\\"), r"a\nv 1 2 3\r\u{7}\u{5c}");
    assert_eq!(round_trip(Format::ThreeMf, "a\n\tb\r\x07"), r"a\n\tb\r\u{7}");
}

#[test]
fn what_could_not_be_read_back_is_not_written() {
    let moved = |placement| vec![Part { placement, ..copies().remove(0) }];
    for format in FORMATS {
        let kind = |parts: &[Part]| write(format, parts, Unit::Mm).unwrap_err().kind;
        assert_eq!(kind(&[]), InvalidArgument);
        assert_eq!(kind(&moved(DAffine3::from_scale(DVec3::X))), InvalidArgument);
        assert_eq!(kind(&moved(DAffine3::from_translation(DVec3::splat(2e7)))), ComplexityBudgetExceeded);
        assert_refused(format, "", InvalidArgument, "empty");
    }
    let many = vec![copies().remove(0); 900_000];
    assert_eq!(write(Format::Stl, &many, Unit::Mm).unwrap_err().kind, ComplexityBudgetExceeded);
}

#[test]
fn noise_follows_the_digits_written() {
    let noise = |x: &str| read_mm(Format::Obj, format!("v {x} 0 0\nv 0 1 0\nv 0 0 0.5\nf 1 2 3\n"))[0].noise;
    let float32 = float32_noise(100.0);
    for (x, low, high) in [
        ("100", 0.0, float32),
        ("1.234567", 5e-7, 1e-6),
        ("9.876543e+01", float32 / 2.0, float32),
        ("98.765432198", 5e-10, 1e-9),
        ("98.765434265136719", float32 / 2.0, float32),
        ("98.76543219876543", 0.0, 1e-13),
    ] {
        assert!((low..=high).contains(&noise(x)), "{x}: {}", noise(x));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 512, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn damage_gives_sound_parts_or_a_refusal(
        end in prop::option::weighted(0.3, any::<Index>()),
        changes in prop::collection::vec(any::<(Index, u8)>(), 0..3),
    ) {
        let damage = |mut bytes: Vec<u8>| {
            for (at, byte) in &changes {
                *at.get_mut(&mut bytes) ^= byte;
            }
            bytes.truncate(end.map_or(bytes.len(), |end| end.index(bytes.len())));
            bytes
        };
        let written = FORMATS.map(|format| (format, damage(write(format, &copies(), Unit::Mm).unwrap())));
        let by_hand = [
            (Format::Stl, damage(stl::text(&cube([0.5; 3], 2.0)).into())),
            (Format::Obj, damage(obj::PRISM.into())),
            (Format::ThreeMf, three_mf::package(&damage(three_mf::assembly().into()), &[])),
        ];
        for (format, bytes) in written.into_iter().chain(by_hand) {
            match read(format, &bytes, Unit::Mm) {
                Ok(parts) => prop_assert!(figures(&whole(&parts), &DAffine3::IDENTITY).unwrap().area.is_finite()),
                Err(error) => prop_assert!(matches!(error.kind, InvalidArgument | ComplexityBudgetExceeded)),
            }
        }
    }
}
