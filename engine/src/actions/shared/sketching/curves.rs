//! A sketch's curves as requests give them.

use glam::DVec2;
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Result};
use semloop_geometry::sketch::{Drawn, Pen, Place};
use serde::Deserialize;

use super::own_name;
use crate::request::{Length, Point2, Scale};

#[derive(Deserialize, JsonSchema)]
pub struct CurveParams {
    name: String,
    point: Option<PlaceParams>,
    line: Option<Line>,
    arc: Option<Arc>,
    circle: Option<Circle>,
    spline: Option<Points>,
    polyline: Option<Points>,
    rectangle: Option<Rectangle>,
    slot: Option<Slot>,
    construction: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum PlaceParams {
    At(Point2),
    Known(String),
}

#[derive(Deserialize, JsonSchema)]
struct Line {
    start: PlaceParams,
    end: PlaceParams,
}

#[derive(Deserialize, JsonSchema)]
struct Arc {
    start: PlaceParams,
    end: PlaceParams,
    via: Option<Point2>,
    center: Option<PlaceParams>,
    clockwise: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Circle {
    center: PlaceParams,
    radius: Length,
}

#[derive(Deserialize, JsonSchema)]
struct Points {
    points: Vec<PlaceParams>,
    closed: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Rectangle {
    min: Point2,
    max: Point2,
}

#[derive(Deserialize, JsonSchema)]
struct Slot {
    from: Point2,
    to: Point2,
    width: Length,
}

impl PlaceParams {
    pub fn resolve(self, key: &str, scale: Scale) -> Result<Place> {
        match self {
            Self::At(point) => scale.point2(key, point).map(Place::At),
            Self::Known(reference) => Ok(Place::Known(reference)),
        }
    }
}

impl CurveParams {
    pub fn draw(self, pen: &mut Pen, scale: Scale) -> Result<()> {
        let ends = |start: PlaceParams, end: PlaceParams| -> Result<[Place; 2]> {
            Ok([start.resolve("start", scale)?, end.resolve("end", scale)?])
        };
        let corners = |one: (&str, Point2), two: (&str, Point2)| -> Result<[DVec2; 2]> {
            Ok([scale.point2(one.0, one.1)?, scale.point2(two.0, two.1)?])
        };
        let run = |Points { points, closed }| -> Result<(Vec<Place>, bool)> {
            Ok((points.into_iter().map(|it| it.resolve("points", scale)).collect::<Result<_>>()?, closed == Some(true)))
        };
        let arc =
            |Arc { start, end, via, center, clockwise }| match (ends(start, end)?, via, center, clockwise) {
                (ends, Some(via), None, None) => Ok(Drawn::ArcThrough { ends, via: scale.point2("via", via)? }),
                (ends, None, Some(center), _) => Ok(Drawn::ArcAbout {
                    ends,
                    center: center.resolve("center", scale)?,
                    clockwise: clockwise == Some(true),
                }),
                _ => Err(ErrorKind::InvalidArgument
                    .because("an arc takes either `via`, or `center` and perhaps `clockwise`")),
            };
        let shapes = [
            self.point.map(|at| at.resolve("point", scale).map(Drawn::Point)),
            self.line.map(|Line { start, end }| ends(start, end).map(Drawn::Line)),
            self.arc.map(arc),
            self.circle.map(|Circle { center, radius }| {
                Ok(Drawn::Circle { center: center.resolve("center", scale)?, radius: scale.size("radius", radius)? })
            }),
            self.spline.map(|it| run(it).map(|(points, closed)| Drawn::Spline { points, closed })),
            self.polyline.map(|it| run(it).map(|(points, closed)| Drawn::Polyline { points, closed })),
            self.rectangle
                .map(|it| corners(("min", it.min), ("max", it.max)).map(|[min, max]| Drawn::Rectangle { min, max })),
            self.slot.map(|it| {
                let [from, to] = corners(("from", it.from), ("to", it.to))?;
                Ok(Drawn::Slot { from, to, width: scale.size("width", it.width)? })
            }),
        ];
        let Ok([shape]) = <[_; 1]>::try_from(Vec::from_iter(shapes.into_iter().flatten())) else {
            return Err(ErrorKind::InvalidArgument.because(
                "give one of `point`, `line`, `arc`, `circle`, `spline`, `polyline`, `rectangle` and `slot`",
            ));
        };
        pen.draw(&own_name(self.name)?, shape?, self.construction == Some(true))
    }
}
