//! From the names that requests use to curves and points, and back.

use semloop_contracts::{Error, ErrorKind, Result};

use super::{Figure, Form, Item, Sketch, invalid, is_part, listed};

impl Sketch {
    /// A curve by its name, or a point as `"a.start"`, `"a.end"`, `"a.center"` or, on a spline, `"a.2"`.
    pub fn item(&self, reference: &str) -> Result<Item> {
        let member = || {
            let (name, member) = reference.rsplit_once('.')?;
            self.figures().iter().find(|figure| figure.name == name)?.form.member(member)
        };
        match self.position(reference).map(|at| &self.figures[at].form) {
            Some(Form::Point(point)) => Ok(Item::Point(*point)),
            Some(_) => Ok(Item::Curve(reference.to_owned())),
            None => member().map(Item::Point).ok_or_else(|| self.unknown(reference)),
        }
    }

    pub fn point(&self, reference: &str) -> Result<usize> {
        match self.item(reference)? {
            Item::Point(point) => Ok(point),
            Item::Curve(name) => Err(invalid(format!("`{name}` is a curve, and a point is needed")).with_hint(
                format!("Give one of its points, such as `{name}.start`, `{name}.end` or `{name}.center`."),
            )),
        }
    }

    /// The reference that [`Self::item`] reads as this item.
    pub fn reference(&self, item: &Item) -> String {
        let point = match item {
            Item::Curve(name) => return name.clone(),
            Item::Point(point) => *point,
        };
        let through = |figure: &Figure| match &figure.form {
            Form::Point(own) => (*own == point).then(|| figure.name.clone()),
            Form::Spline { points, .. } => {
                Some(format!("{}.{}", figure.name, points.iter().position(|it| *it == point)? + 1))
            }
            form => (["start", "end", "center"].into_iter().find(|member| form.member(member) == Some(point)))
                .map(|member| format!("{}.{member}", figure.name)),
        };
        self.figures.iter().find_map(through).unwrap_or_default()
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.figures.iter().position(|figure| figure.name == name)
    }

    pub(super) fn figure(&self, name: &str) -> Result<&Figure> {
        self.position(name).map(|at| &self.figures[at]).ok_or_else(|| self.unknown(name))
    }

    /// The figures of these names, each once. The name of a polyline or the like stands for its visible parts.
    pub(super) fn expanded(&self, names: &[String]) -> Result<Vec<Figure>> {
        let mut found: Vec<Figure> = Vec::new();
        for name in names {
            let parts = self.figures().iter().filter(|figure| !figure.construction && is_part(&figure.name, name));
            let meant = match (self.figure(name), Vec::from_iter(parts)) {
                (Err(_), parts) if !parts.is_empty() => parts,
                (only, _) => vec![only?],
            };
            let new: Vec<_> = meant.into_iter().filter(|figure| !found.contains(figure)).cloned().collect();
            found.extend(new);
        }
        Ok(found)
    }

    pub(super) fn unknown(&self, reference: &str) -> Error {
        let reference: String = reference.chars().take(200).collect();
        let names = listed(self.figures.iter().map(|figure| &figure.name));
        ErrorKind::ObjectNotFound
            .because(format!("the sketch has no curve or point `{reference}`"))
            .with_hint(format!("Its curves are {names}. Their points are NAME.start, NAME.end and NAME.center."))
    }
}
