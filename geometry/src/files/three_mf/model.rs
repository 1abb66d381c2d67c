//! One model file of a 3MF, as written but in millimetres.

use std::{borrow::Cow, collections::HashMap};

use glam::DAffine3;
use semloop_contracts::{
    Mesh, Result,
    limits::{MAX_NEW_ENTITIES, MAX_TRIANGLES},
};

use super::{
    package::{Entry, Package},
    xml::Element,
};
use crate::files::{
    refusal::{check_count, check_parts, check_points, check_triangles, damaged, quoted},
    text::{self, Coordinates},
};

/// Materials are not read, but ignoring them leaves the shape right.
const KNOWN_EXTENSIONS: [&str; 3] = [
    super::CORE_NAMESPACE,
    "http://schemas.microsoft.com/3dmanufacturing/production/2015/06",
    "http://schemas.microsoft.com/3dmanufacturing/material/2015/02",
];

/// A build item or a component.
pub struct Reference {
    /// The model file with the object, if it is another one.
    pub path: Option<String>,
    pub id: u32,
    pub transform: DAffine3,
}

#[derive(Default)]
pub struct Object {
    pub name: Option<String>,
    pub mesh: Mesh,
    pub components: Vec<Reference>,
    /// Of the type `other`, which slicers give to modifiers. It is not built.
    pub auxiliary: bool,
}

pub struct Model {
    pub objects: HashMap<u32, Object>,
    pub items: Vec<Reference>,
    pub noise: f64,
}

/// What all the model files of a package hold together.
#[derive(Default)]
pub struct Totals {
    points: usize,
    triangles: usize,
    objects: u64,
    components: u64,
}

struct Reader<'a> {
    /// Millimetres in the model's unit.
    scale: f64,
    coordinates: Coordinates,
    objects: Vec<(u32, Object)>,
    items: Vec<Reference>,
    totals: &'a mut Totals,
}

pub fn read(package: &mut Package, entry: Entry, totals: &mut Totals) -> Result<Model> {
    let coordinates = Coordinates::new(1.0);
    let mut reader = Reader { scale: 1.0, coordinates, objects: Vec::new(), items: Vec::new(), totals };
    package.walk(entry, |element| reader.element(element))?;
    let mut objects = HashMap::new();
    for (id, object) in reader.objects {
        if objects.insert(id, object).is_some() {
            return Err(damaged(format!("two objects have the id {id}")).about(package.path(entry)));
        }
    }
    Ok(Model { objects, items: reader.items, noise: reader.coordinates.noise() })
}

impl Reader<'_> {
    fn element(&mut self, element: &Element) -> Result<()> {
        let object = self.objects.last_mut().map(|(_, object)| object);
        match (element.name(), object) {
            (b"model", _) if element.depth == 0 => {
                self.scale = header(element)?;
                self.coordinates = Coordinates::new(self.scale);
                Ok(())
            }
            _ if element.depth == 0 => Err(damaged("this is not a 3MF model")),
            (b"vertex", Some(object)) => {
                let values = element.attributes(["x", "y", "z"])?;
                object
                    .mesh
                    .points
                    .push(self.coordinates.point(&mut values.iter().flatten().map(|value| value.trim()))?);
                self.totals.points += 1;
                check_points(self.totals.points)
            }
            (b"triangle", Some(object)) => {
                object.mesh.triangles.push(triangle(element, object.mesh.points.len())?);
                self.totals.triangles += 1;
                check_triangles(self.totals.triangles)
            }
            (b"component", Some(object)) => {
                object.components.push(reference(element, self.scale)?);
                self.totals.components += 1;
                check_count(self.totals.components, MAX_TRIANGLES as u64, "components")
            }
            (b"object", _) => {
                let [id, name, kind] = element.attributes(["id", "name", "type"])?;
                let name = name.filter(|name| !name.trim().is_empty()).map(Cow::into_owned);
                let object = Object { name, auxiliary: kind.is_some_and(|kind| kind == "other"), ..Object::default() };
                self.objects.push((index("id", id)?, object));
                self.totals.objects += 1;
                // Each part may have an object for its mesh and one for its name.
                check_count(self.totals.objects, 2 * MAX_NEW_ENTITIES as u64, "objects")
            }
            (b"item", _) => {
                self.items.push(reference(element, self.scale)?);
                check_parts(self.items.len())
            }
            _ => Ok(()),
        }
    }
}

/// Checks that the model can be read, and gives the millimetres in its unit.
fn header(model: &Element) -> Result<f64> {
    let [unit, required] = model.attributes(["unit", "requiredextensions"])?;
    for prefix in required.unwrap_or_default().split_ascii_whitespace() {
        let extension = model.namespace_of(prefix).unwrap_or_else(|| prefix.to_owned());
        if !KNOWN_EXTENSIONS.contains(&extension.as_str()) {
            return Err(damaged(format!("it requires the unsupported 3MF extension {}", quoted(&extension)))
                .with_hint("Export it again as a plain mesh, without that extension."));
        }
    }
    match unit.as_deref().unwrap_or("millimeter") {
        "micron" => Ok(1e-3),
        "millimeter" => Ok(1.0),
        "centimeter" => Ok(10.0),
        "inch" => Ok(25.4),
        "foot" => Ok(304.8),
        "meter" => Ok(1000.0),
        other => Err(damaged(format!("{} is not a 3MF unit", quoted(other)))),
    }
}

fn index(attribute: &str, value: Option<Cow<str>>) -> Result<u32> {
    let value = value.ok_or_else(|| damaged(format!("the attribute {attribute} is missing")))?;
    value.trim().parse().map_err(|_| damaged(format!("{attribute} is {}, which is not an index", quoted(&value))))
}

fn triangle(element: &Element, points: usize) -> Result<[u32; 3]> {
    let [a, b, c] = element.attributes(["v1", "v2", "v3"])?;
    let corners = [index("v1", a)?, index("v2", b)?, index("v3", c)?];
    match corners.iter().find(|corner| **corner as usize >= points) {
        Some(corner) => Err(damaged(format!("a triangle uses vertex {corner}, but there are {points}, from 0"))),
        None => Ok(corners),
    }
}

fn reference(element: &Element, scale: f64) -> Result<Reference> {
    let [id, path, written] = element.attributes(["objectid", ":path", "transform"])?;
    let mut transform = DAffine3::IDENTITY;
    if let Some(written) = written.filter(|written| !written.trim().is_empty()) {
        let numbers: Vec<f64> = written.split_ascii_whitespace().take(13).map(text::number).collect::<Result<_>>()?;
        let numbers = numbers.try_into().map_err(|_| damaged("a transform does not have 12 numbers"))?;
        transform = DAffine3::from_cols_array(&numbers);
        transform.translation *= scale;
    }
    Ok(Reference {
        path: path.filter(|path| !path.is_empty()).map(Cow::into_owned),
        id: index("objectid", id)?,
        transform,
    })
}
