//! Actions that draw an outline in a new group. Their checks work the figures out afresh.

use std::{collections::HashSet, f64::consts::TAU};

use glam::DVec3;
use semloop_contracts::Body;
use semloop_geometry::loose::{self, plane_axes};
use serde_json::{Value, json};

use super::{Plan, creating, solids::edge_length};
use crate::cdt::{
    failure::{Result, ensure},
    params::Params,
    verdict::Verdict,
    view::View,
};

/// What the new group holds, in its parent's frame.
struct Drawn {
    points: Vec<DVec3>,
    length: f64,
    face_areas: Vec<f64>,
}

impl Drawn {
    fn of(verdict: &Verdict) -> Result<Self> {
        let group = verdict.result()?;
        let members = verdict.after.members(group);
        let points = members.iter().flat_map(|member| member.loose_points());
        let areas =
            members.iter().filter_map(|it| if let Body::Face(face) = &it.body { Some(face.area()) } else { None });
        Ok(Self {
            points: points.map(|point| group.placement.transform_point3(point)).collect(),
            length: members.iter().map(|member| edge_length(member)).sum(),
            face_areas: areas.collect(),
        })
    }

    fn reaches(&self, wanted: DVec3) -> bool {
        self.points.iter().any(|point| point.distance(wanted) <= 1e-6)
    }

    fn check_radius(&self, center: DVec3, radius: f64, verdict: &mut Verdict) {
        let radii = self.points.iter().map(|point| point.distance(center));
        let worst = radii.max_by(|one, other| (one - radius).abs().total_cmp(&(other - radius).abs()));
        verdict.measure("radius_exact", radius, worst.unwrap_or_default(), 1);
    }
}

fn outline(
    step: Value,
    [edges, vertices]: [usize; 2],
    check: impl FnOnce(Drawn, &mut Verdict) + Send + 'static,
) -> Plan {
    let implied = json!({"active_entity_delta": 1, "type": "Group", "edge_count": edges, "vertex_count": vertices});
    Plan::new([step], implied).checked(|verdict| {
        check(Drawn::of(verdict)?, verdict);
        verdict.only_adds();
        Ok(())
    })
}

/// Whether the points span a plane, and all lie in it.
fn is_flat(points: &[DVec3]) -> bool {
    let normal: DVec3 = points.windows(2).map(|pair| (pair[0] - points[0]).cross(pair[1] - points[0])).sum();
    normal.try_normalize().is_some_and(|normal| points.iter().all(|at| normal.dot(*at - points[0]).abs() <= 1e-5))
}

pub fn polyline(params: Params, view: &View) -> Result<Plan> {
    let (mut points, closed) = (params.points("points", 2)?, params.read("closed", "true or false", Value::as_bool)?);
    ensure(points.windows(2).all(|pair| pair[0] != pair[1]), "invalid_geometry", || {
        "two points in a row are the same".to_owned()
    })?;
    if closed && points.last() == points.first() {
        points.pop();
    }
    let step = creating(view, "create_polyline", json!({"points": points, "closed": closed}));
    points.extend(closed.then_some(points[0]));
    let counts = [points.len() - 1, points.iter().copied().map(loose::key).collect::<HashSet<_>>().len()];
    Ok(outline(step, counts, move |drawn, verdict| {
        let length = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
        verdict.measure("total_length_exact", length, drawn.length, 1);
        verdict.same("face_exact", usize::from(closed && is_flat(&points)), drawn.face_areas.len());
        verdict.result_is_new("result_is_new");
    }))
}

pub fn rectangle(params: Params, view: &View) -> Result<Plan> {
    let (origin, normal) = (params.point("origin")?, params.direction("normal")?);
    let (width, height, [u, v]) = (params.size("width")?, params.size("height")?, plane_axes(normal));
    let given = json!({"origin": origin, "width": width, "height": height, "normal": normal});
    Ok(outline(creating(view, "create_rectangle", given), [4, 4], move |drawn, verdict| {
        let corners = [DVec3::ZERO, u * width, u * width + v * height, v * height];
        verdict.same("face_single", 1, drawn.face_areas.len());
        verdict.holds("corners_exact", corners.iter().all(|corner| drawn.reaches(origin + *corner)));
        verdict.measure("rectangle_area_exact", width * height, drawn.face_areas.iter().sum(), 2);
    }))
}

/// What circles, arcs and polygons share.
struct Ring {
    center: DVec3,
    normal: DVec3,
    radius: f64,
    count: usize,
    given: Value,
}

impl Ring {
    fn read(params: Params, count_key: &str) -> Result<Self> {
        let (center, normal) = (params.point("center")?, params.direction("normal")?);
        let (radius, count) = (params.size("radius")?, params.count(count_key, 3)?);
        let given = json!({"center": center, "normal": normal, "radius": radius, count_key: count});
        Ok(Self { center, normal, radius, count, given })
    }
}

pub fn circle(params: Params, view: &View) -> Result<Plan> {
    let Ring { center, radius, count, given, .. } = Ring::read(params, "segments")?;
    let step = creating(view, "create_circle", given);
    Ok(outline(step, [count; 2], move |drawn, verdict| drawn.check_radius(center, radius, verdict)))
}

pub fn arc(params: Params, view: &View) -> Result<Plan> {
    let Ring { center, normal, radius, count, mut given } = Ring::read(params, "segments")?;
    let ends = [params.number("start_degrees")?, params.number("end_degrees")?];
    ensure((ends[1] - ends[0]) % 360.0 != 0.0, "invalid_argument", || {
        "the arc's ends are whole turns apart; use `create_circle`".to_owned()
    })?;
    [given["start_degrees"], given["end_degrees"]] = ends.map(Value::from);
    Ok(outline(creating(view, "create_arc", given), [count, count + 1], move |drawn, verdict| {
        let [u, v] = plane_axes(normal);
        let at = |degrees: f64| center + (u * degrees.to_radians().cos() + v * degrees.to_radians().sin()) * radius;
        drawn.check_radius(center, radius, verdict);
        verdict.holds("arc_endpoints_exact", ends.iter().all(|end| drawn.reaches(at(*end))));
    }))
}

pub fn polygon(params: Params, view: &View) -> Result<Plan> {
    let Ring { center, radius, count, given, .. } = Ring::read(params, "sides")?;
    Ok(outline(creating(view, "create_polygon", given), [count; 2], move |drawn, verdict| {
        let area = count as f64 * radius * radius * (TAU / count as f64).sin() / 2.0;
        verdict.same("face_single", 1, drawn.face_areas.len());
        drawn.check_radius(center, radius, verdict);
        verdict.measure("polygon_area_exact", area, drawn.face_areas.iter().sum(), 2);
    }))
}
