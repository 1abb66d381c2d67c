use std::collections::{BTreeMap, HashMap};

use glam::{DVec3, I64Vec3};
use semloop_contracts::{Error, ErrorKind, Mesh, Result};
use semloop_geometry::{
    bore::{self, Depth, Drill, Site, Span},
    transform,
};

use super::Mouth;
use crate::{actions::profile::default_x_axis, model::Entity, request::Scale};

/// The stretches cut so far on each axis, which is a point and a direction.
pub(super) type Seen = HashMap<[I64Vec3; 2], Vec<[f64; 2]>>;

/// Finds where each hole starts and ends, and refuses one that would not be the hole that was asked for.
pub(super) struct Survey<'a> {
    pub drill: Drill,
    pub mouth: Option<Mouth>,
    pub entries: &'a [DVec3],
    /// What messages call each entry, out of `total`.
    pub numbers: &'a [usize],
    pub total: usize,
    pub target: &'a Entity,
    pub scale: Scale,
}

impl Survey<'_> {
    pub fn run(&self, mesh: &Mesh, seen: &mut Seen) -> Result<Vec<(DVec3, Span)>> {
        let mut holes = Vec::new();
        let mut sites = bore::survey(mesh, &self.drill, self.entries);
        let rebored = self.mouth.map(|mouth| self.mouths_on_open_bores(mesh, mouth, &sites)).unwrap_or_default();
        rebored.iter().for_each(|(at, site)| sites[*at] = *site);
        for (at, site) in sites.into_iter().enumerate() {
            let span = match site {
                Site::Cuts(span) if self.is_new(self.entries[at], span, seen) => span,
                Site::Cuts(_) => return Err(self.refusal(ErrorKind::NoEffect, at, "repeats an earlier one")),
                Site::Misses => return Err(self.refusal(ErrorKind::NoEffect, at, "cuts nothing")),
                Site::Snagged => {
                    let error = self.refusal(ErrorKind::InvalidGeometry, at, "comes only partly out of its wall");
                    return Err(error.with_hint(
                        "So \"next\" could mean several depths. Give `depth` as a length, or move the hole.",
                    ));
                }
                Site::Buried => return Err(self.refusal(ErrorKind::InvalidGeometry, at, "starts inside the material")),
            };
            if let Some(Mouth { name, .. }) = self.mouth.filter(|mouth| span.mouth_contact >= mouth.depth) {
                return Err(self.refusal(
                    ErrorKind::NoEffect,
                    at,
                    &format!("starts so high that its {name} cuts nothing"),
                ));
            }
            holes.push((self.entries[at], span));
        }
        if let Some(mouth) = self.mouth {
            let floors: Vec<DVec3> =
                self.entries.iter().map(|entry| entry + self.drill.direction * mouth.depth).collect();
            let below = Drill { radius: mouth.radius, depth: Depth::Through, ..self.drill };
            let sites = bore::survey(mesh, &below, &floors);
            let is_lost = |at: &usize| {
                sites[*at] == Site::Misses || (holes[*at].1.end <= mouth.depth && !rebored.contains_key(at))
            };
            if let Some(at) = (0..holes.len()).find(is_lost) {
                let what = format!("has a {} that goes right through the wall", mouth.name);
                return Err(self.refusal(ErrorKind::InvalidGeometry, at, &what));
            }
        }
        Ok(holes)
    }

    /// Whether this hole neither lies in an earlier one nor holds one.
    fn is_new(&self, entry: DVec3, span: Span, seen: &mut Seen) -> bool {
        const SAME_MM: f64 = 1e-6;
        let along = entry.dot(self.drill.direction);
        // A mouth cuts where no other hole does, unless that has the same entry.
        let stretch = if self.mouth.is_some() { [along; 2] } else { [along + span.mouth_contact, along + span.end] };
        let holds =
            |outer: &[f64; 2], inner: &[f64; 2]| outer[0] <= inner[0] + SAME_MM && inner[1] <= outer[1] + SAME_MM;
        let axis = ((entry - self.drill.direction * along) / SAME_MM).round().as_i64vec3();
        let way = (self.drill.direction / SAME_MM).round().as_i64vec3();
        // Holes from opposite sides are one if each comes out where the other goes in.
        let reaches = |other: &[f64; 2]| {
            let has = |outer: &[f64; 2], at: f64| holds(outer, &[at; 2]);
            has(&stretch, -other[0]) && has(other, -stretch[0])
        };
        if self.mouth.is_none() && seen.get(&[axis, -way]).is_some_and(|opposite| opposite.iter().any(reaches)) {
            return false;
        }
        let earlier = seen.entry([axis, way]).or_default();
        let is_new = !earlier.iter().any(|other| holds(other, &stretch) || holds(&stretch, other));
        earlier.push(stretch);
        is_new
    }

    /// The sites where the bore is there already and only the mouth is new.
    ///
    /// The mouth must cut all round, or a hole that misses the part would pass by clipping its edge.
    fn mouths_on_open_bores(&self, mesh: &Mesh, mouth: Mouth, sites: &[Site]) -> BTreeMap<usize, Site> {
        const PROBES: usize = 8;
        let open: Vec<usize> = (0..sites.len()).filter(|at| sites[*at] == Site::Misses).collect();
        if open.is_empty() {
            return BTreeMap::new();
        }
        let Drill { direction, radius, tolerance, .. } = self.drill;
        let (width, spoke) = (mouth.radius - radius, default_x_axis(direction) * radius.midpoint(mouth.radius));
        let spokes = (0..PROBES).map(|at| transform::rotation(direction, 360.0 * at as f64 / PROBES as f64) * spoke);
        let entries: Vec<DVec3> = open.iter().map(|at| self.entries[*at]).collect();
        let ring: Vec<DVec3> =
            entries.iter().flat_map(|entry| spokes.clone().map(move |spoke| entry + spoke)).collect();
        // Thin and short enough to stay inside the mouth, so that it finds nothing in one that is cut already.
        let depth = Depth::Blind(mouth.wide_to + (mouth.depth - mouth.wide_to) / 4.0);
        let probe = Drill { direction, radius: width / 8.0, mouth_radius: width / 8.0, depth, tolerance };
        let probed = bore::survey(mesh, &probe, &ring);
        let whole = bore::survey(
            mesh,
            &Drill { radius: mouth.radius, depth: Depth::Blind(mouth.depth), ..self.drill },
            &entries,
        );
        let found = open.into_iter().zip(whole).zip(probed.chunks(PROBES));
        found.filter(|(_, ring)| !ring.contains(&Site::Misses)).map(|(site, _)| site).collect()
    }

    fn refusal(&self, kind: ErrorKind, at: usize, what: &str) -> Error {
        let (entry, count) = (self.scale.show_point(self.entries[at]), self.total);
        let bounds = self.target.measures().map(|measures| measures.bounds);
        let [min, max] = bounds.map_or_else(Default::default, |bounds| [bounds.min, bounds.max]);
        kind.because(format!("hole {} of {count}, at {entry}, {what}", self.numbers[at])).with_hint(format!(
            "`at` is where the drill enters the surface, travelling along {}. {} spans {} to {}.",
            crate::wording::point(self.drill.direction.to_array()),
            self.target,
            self.scale.show_point(min),
            self.scale.show_point(max),
        ))
    }
}
