//! Wavefront OBJ: vertices, faces and objects.

use std::fmt::Write;

use glam::DVec3;
use semloop_contracts::{Mesh, Result, Unit};

use super::{
    Part,
    refusal::{check_parts, check_points, check_triangles, cut_off, damaged, on_line, quoted},
    text::{self, Coordinates},
};
use crate::mesh::{add_polygon, adjoining, append, open_edges, placed, tidy};

/// A face is kept as written until the end, because it may use vertices that come after it.
struct Face {
    corners: u32,
    line: u32,
}

struct Object {
    name: Option<String>,
    faces: Vec<Face>,
}

struct Reader {
    coordinates: Coordinates,
    points: Vec<DVec3>,
    /// The point at each corner of each face.
    corners: Vec<u32>,
    triangles: usize,
    objects: Vec<Object>,
    /// The object that the next face starts, if it starts one.
    next_object: Option<Object>,
}

struct Piece {
    name: Option<String>,
    mesh: Mesh,
    open: bool,
}

pub fn read(bytes: &[u8], unit: Unit) -> Result<Vec<Part>> {
    let text = text::decode(bytes);
    let text = text::unpadded(&text);
    let mut reader = Reader {
        coordinates: Coordinates::new(unit.mm()),
        points: Vec::new(),
        corners: Vec::new(),
        triangles: 0,
        objects: Vec::new(),
        next_object: Some(Object { name: None, faces: Vec::new() }),
    };
    let (mut continued, mut last_line) = (String::new(), (0, ""));
    for (number, line) in text::lines(text) {
        // Files that were joined keep their byte-order marks.
        let line = line.trim_start_matches('\u{feff}');
        last_line = (number, line);
        let outcome = match (object_name(line), without_comment(line)) {
            (Some(name), _) => {
                reader.next_object = Some(Object { name: text::name(name), faces: Vec::new() });
                Ok(())
            }
            (None, line) if line.ends_with('\\') => {
                continued.extend([&line[..line.len() - 1], " "]);
                Ok(())
            }
            (None, line) if continued.is_empty() => reader.statement(line, number),
            (None, line) => reader.statement(&(std::mem::take(&mut continued) + line), number),
        };
        outcome.map_err(on_line(number))?;
    }
    let (pieces, has_spare_points) = reader.pieces()?;
    let pieces = merge_closing(pieces);
    // Hand-written files lack the last line break too, so it takes a second sign to call one cut off.
    let unfinished = !text.ends_with(['\n', '\r']) && {
        let line = without_comment(last_line.1);
        let loses_faces = line.starts_with(['v', 'V']) || (!line.is_empty() && pieces.iter().any(|piece| piece.open));
        ends_mid_corner(line) || (has_spare_points && loses_faces)
    };
    if unfinished || !continued.is_empty() {
        return Err(on_line(last_line.0)(cut_off("the file is cut off in the middle of its data")));
    }
    let noise = reader.coordinates.noise();
    Ok(pieces.into_iter().map(|piece| Part::unplaced(piece.name, piece.mesh, noise)).collect())
}

/// The rest of an `o` line, in which `#` and `\` are plain text.
fn object_name(line: &str) -> Option<&str> {
    let rest = line.trim_ascii_start().strip_prefix(['o', 'O'])?;
    (rest.is_empty() || rest.starts_with([' ', '\t'])).then_some(rest)
}

fn without_comment(line: &str) -> &str {
    line[..line.bytes().position(|byte| byte == b'#').unwrap_or(line.len())].trim_ascii()
}

/// Whether an unknown word is `v` or `f` with a lost or unusual space. Skipping a vertex would renumber the rest.
fn is_garbled_data(word: &str) -> bool {
    let rest = word.trim_start_matches(|letter: char| !letter.is_ascii_graphic()).strip_prefix(['v', 'V', 'f', 'F']);
    rest.is_some_and(|rest| !rest.starts_with(|letter: char| letter.is_ascii_alphabetic()))
}

/// Whether this is a face whose last corner has fewer fields than its first.
fn ends_mid_corner(line: &str) -> bool {
    let fields = |corner: Option<&str>| corner.map(|corner| corner.trim_end_matches('/').split('/').count());
    let mut words = line.split_ascii_whitespace();
    matches!(words.next(), Some("f" | "F")) && fields(words.next()) > fields(words.next_back())
}

impl Reader {
    fn statement(&mut self, statement: &str, line: usize) -> Result<()> {
        let mut words = statement.split_ascii_whitespace();
        match words.next() {
            Some("v" | "V") => {
                self.points.push(self.coordinates.point(&mut words)?);
                check_points(self.points.len())
            }
            Some("f" | "F") => self.face(words, line),
            Some("surf") => Err(damaged("free-form surfaces are not read")
                .with_hint("Export it again as a polygon mesh instead of NURBS.")),
            Some(word) if is_garbled_data(word) => {
                Err(damaged(format!("{} is not a statement; `v` and `f` take a plain space after them", quoted(word))))
            }
            _ => Ok(()),
        }
    }

    fn face<'a>(&mut self, words: impl Iterator<Item = &'a str>, line: usize) -> Result<()> {
        let mut corners = 0;
        for word in words {
            self.corners.push(self.index(word)?);
            corners += 1;
            self.triangles += usize::from(corners >= 3);
            check_triangles(self.triangles)?;
        }
        if corners < 3 {
            return Err(damaged(format!("a face has {corners} vertices, and needs at least 3")));
        }
        self.objects.extend(self.next_object.take());
        if let Some(object) = self.objects.last_mut() {
            object.faces.push(Face { corners, line: line as u32 });
        }
        check_parts(self.objects.len())
    }

    fn index(&self, corner: &str) -> Result<u32> {
        let vertex = &corner[..corner.bytes().position(|byte| byte == b'/').unwrap_or(corner.len())];
        let index = match vertex.parse::<i64>() {
            Ok(written @ 1..) => Some(written - 1),
            Ok(written @ ..=-1) => Some(self.points.len() as i64 + written),
            _ => None,
        };
        index.and_then(|index| u32::try_from(index).ok()).ok_or_else(|| {
            damaged(format!("{} is not the index of a vertex; they count from 1, or back from -1", quoted(corner)))
        })
    }

    /// A tidied mesh for each object, and whether any point is in no face.
    fn pieces(&mut self) -> Result<(Vec<Piece>, bool)> {
        // For each point, the last object to use it and its index there.
        let mut homes: Vec<Option<(u32, u32)>> = vec![None; self.points.len()];
        let (mut pieces, mut first_corner) = (Vec::new(), 0);
        for (owner, Object { name, faces }) in (0..).zip(self.objects.drain(..)) {
            let mut mesh = Mesh::default();
            for face in faces {
                let corners = &mut self.corners[first_corner..][..face.corners as usize];
                first_corner += corners.len();
                for corner in &mut *corners {
                    let point = *corner as usize;
                    let Some(home) = homes.get_mut(point) else {
                        let message = format!("a face uses vertex {}, but there are {}", point + 1, self.points.len());
                        return Err(on_line(face.line as usize)(damaged(message)));
                    };
                    *corner = home.filter(|home| home.0 == owner).map_or(mesh.points.len() as u32, |home| home.1);
                    if *corner as usize == mesh.points.len() {
                        mesh.points.push(self.points[point]);
                        *home = Some((owner, *corner));
                    }
                }
                add_polygon(&mesh.points, corners, &mut mesh.triangles);
            }
            pieces.push(Piece::new(name, mesh));
        }
        Ok((pieces, homes.contains(&None)))
    }
}

impl Piece {
    fn new(name: Option<String>, mesh: Mesh) -> Self {
        let mesh = tidy(mesh);
        Self { name, open: open_edges(&mesh) > 0, mesh }
    }
}

/// Some exporters write each face of a solid as an object. Open pieces that close each other take the first's name.
fn merge_closing(mut pieces: Vec<Piece>) -> Vec<Piece> {
    let open: Vec<usize> = (0..pieces.len()).filter(|&index| pieces[index].open).collect();
    if open.len() < 2 {
        return pieces;
    }
    let groups = adjoining(&open.iter().map(|&index| &pieces[index].mesh).collect::<Vec<_>>());
    for group in groups.into_iter().filter(|group| group.len() > 1) {
        let members: Vec<usize> = group.into_iter().map(|member| open[member as usize]).collect();
        let mut mesh = Mesh::default();
        members.iter().for_each(|&member| append(&mut mesh, &pieces[member].mesh));
        let whole = Piece::new(pieces[members[0]].name.clone(), mesh);
        if !whole.open {
            members.iter().for_each(|&member| pieces[member].mesh = Mesh::default());
            pieces[members[0]] = whole;
        }
    }
    pieces.retain(|piece| !piece.mesh.triangles.is_empty());
    pieces
}

pub fn write(parts: &[&Part], unit: Unit) -> Vec<u8> {
    let mut text = format!("# semloop OBJ, unit: {unit}\n");
    let mut first = 1;
    for (index, part) in parts.iter().enumerate() {
        let name = part.name.as_deref().map(one_line).and_then(|name| text::name(&name));
        // Writing to a String cannot fail.
        _ = writeln!(text, "o {}", name.unwrap_or_else(|| format!("part_{}", index + 1)));
        let mesh = placed(&part.mesh, &part.placement);
        for point in &mesh.points {
            let DVec3 { x, y, z } = *point / unit.mm();
            _ = writeln!(text, "v {x} {y} {z}");
        }
        for triangle in &mesh.triangles {
            let [a, b, c] = triangle.map(|point| first + point as usize);
            _ = writeln!(text, "f {a} {b} {c}");
        }
        first += mesh.points.len();
    }
    text.into_bytes()
}

/// A name that no reader takes for more than one line, or for a line that continues.
fn one_line(name: &str) -> String {
    let breaks_line = |character: char| character.is_control() || matches!(character, '\u{2028}' | '\u{2029}');
    let name = text::spelled_out(name, breaks_line);
    name.trim_end().strip_suffix('\\').map(|start| format!("{start}\\u{{5c}}")).unwrap_or(name)
}
