//! The order in which a view is drawn, and how four views share a sheet.

use std::collections::BTreeSet;

use glam::{DMat3, DVec3, UVec2};
use semloop_contracts::{Bounds, Unit};

use super::{
    Camera, Cut, Options, Picture, Subject,
    camera::Viewport,
    canvas::Canvas,
    change::Gauge,
    highlight, labels, light, lines, overlay,
    raster::Raster,
    scene::{Figure, Scene},
};

pub(super) struct Stage<'a> {
    subject: &'a Subject,
    /// The items, and after them those that are gone.
    scene: Scene<'a>,
    unit: Unit,
}

impl<'a> Stage<'a> {
    pub fn new(subject: &'a Subject, unit: Unit) -> Self {
        let gone = subject.change.iter().flat_map(|change| &change.gone);
        Self { subject, scene: Scene::new(subject.items.iter().chain(gone)), unit }
    }

    pub fn single(&self, options: &Options) -> Picture {
        let (size, rotation) = (options.size(), options.camera.rotation());
        let toward_eye = |cut: &Cut| options.perspective.map_or(rotation.row(2), |it| it.eye - cut.origin);
        let cut = self.subject.cut.map(|cut| cut.facing(toward_eye(&cut)).unwrap_or(cut));
        let viewport = match options.perspective {
            Some(perspective) => Some(Viewport::through(perspective, rotation, size.as_dvec2())),
            None => self.fitted(rotation, size, f64::INFINITY, cut),
        };
        let mut picture = self.pane(size, rotation, viewport, cut);
        self.annotate(&mut picture.canvas);
        picture
    }

    pub fn sheet(&self, options: &Options) -> Picture {
        let mut canvas = Canvas::new(options.size().max(UVec2::splat(2)), light::BACKGROUND);
        let (size, mut labelled) = (canvas.size() / 2, BTreeSet::new());
        let along = |toward_eye| Camera { toward_eye, up: DVec3::Z }.rotation();
        let square = [("Top", DVec3::Z, [0, 0]), ("Front", DVec3::NEG_Y, [0, 1]), ("Right", DVec3::X, [1, 1])];
        let scales = square.iter().filter_map(|(_, eye, _)| self.fitted(along(*eye), size, f64::INFINITY, None));
        let scale = scales.map(|viewport| viewport.scale).fold(f64::INFINITY, f64::min);
        let square = square.map(|(title, eye, corner)| (Some(title), along(eye), scale, corner));
        let free = (None, options.camera.rotation(), f64::INFINITY, [1, 0]);
        for (title, rotation, scale, corner) in square.into_iter().chain([free]) {
            // A view along the plane of the cut shows the whole.
            let cut = self.subject.cut.and_then(|cut| cut.facing(rotation.row(2)));
            // The square views stay in line with each other, so they are fitted to the whole.
            let viewport = self.fitted(rotation, size, scale, cut.filter(|_| title.is_none()));
            let mut pane = self.pane(size, rotation, viewport, cut);
            match title {
                Some(title) => overlay::heading(&mut pane.canvas, title, &[]),
                None => self.annotate(&mut pane.canvas),
            }
            canvas.insert(&pane.canvas, UVec2::from(corner) * size);
            labelled.append(&mut pane.labelled);
        }
        canvas.cross(size, light::RULE);
        Picture { canvas, labelled }
    }

    fn fitted(&self, rotation: DMat3, size: UVec2, largest_scale: f64, cut: Option<Cut>) -> Option<Viewport> {
        let kept = cut.and_then(|cut| Some(cut.corners(self.scene.bounds(DMat3::IDENTITY)?))).unwrap_or_default();
        Viewport::fitted(rotation, size.as_dvec2(), largest_scale, |frame| {
            let (whole, kept) = (self.scene.bounds(frame)?, Bounds::of(kept.iter().map(|corner| frame * *corner)));
            Some(kept.and_then(|kept| kept.intersection(whole)).unwrap_or(whole))
        })
    }

    fn pane(&self, size: UVec2, rotation: DMat3, viewport: Option<Viewport>, cut: Option<Cut>) -> Picture {
        let mut canvas = Canvas::new(size, light::BACKGROUND);
        let labelled = viewport.map(|viewport| self.draw(&viewport, cut, &mut canvas)).unwrap_or_default();
        overlay::triad(&mut canvas, rotation);
        Picture { canvas, labelled }
    }

    fn draw(&self, viewport: &Viewport, cut: Option<Cut>, canvas: &mut Canvas) -> BTreeSet<usize> {
        let Subject { items, labels, highlights, change, .. } = self.subject;
        let (figures, gone): (Vec<_>, Vec<_>) =
            self.scene.figures(viewport, cut).into_iter().partition(|figure| figure.item < items.len());
        let mut raster = Raster::new(canvas.size(), viewport);
        let is_grey = change.is_some() || !highlights.is_empty();
        for figure in &figures {
            let marks = highlights.get(&figure.item);
            let is_touched = change.as_ref().is_some_and(|change| change.touched.contains(&figure.item));
            raster.fill(figure, |patch| match marks {
                Some(marks) if marks.covers(patch.face) => light::ACCENT,
                _ if is_touched => light::TOUCHED,
                _ if is_grey => light::GREY,
                _ => figure.colour(patch.face, patch.is_back),
            });
        }
        raster.paint(canvas);
        let (shows, is_wire) = (|point| raster.shows(point), |figure: &&Figure| figure.model.triangles.is_empty());
        let has_come = |figure: &&Figure| change.as_ref().is_some_and(|change| change.come.contains(&figure.item));
        if change.is_some() {
            let gauge = Gauge::new(&raster.grid, &gone, figures.iter().filter(has_come));
            gauge.paint(&raster, canvas);
            lines::draw(&gone, canvas, light::REMOVED_INK, |point| gauge.borders_removal(point) && shows(point));
            lines::draw(gone.iter().filter(is_wire), canvas, light::REMOVED_INK, shows);
            lines::draw(figures.iter().filter(is_wire).filter(has_come), canvas, light::ADDED_INK, shows);
        }
        lines::draw(figures.iter().filter(|it| is_wire(it) && !has_come(it)), canvas, light::WIRE_INK, shows);
        lines::draw(figures.iter().filter(|it| !is_wire(it)), canvas, light::INK, shows);
        highlight::draw(highlights, &figures, viewport, cut, &raster, canvas);
        labels::draw(labels, &raster, canvas)
    }

    fn annotate(&self, canvas: &mut Canvas) {
        let Subject { items, change, title, .. } = self.subject;
        // Sketches and stray lines are not part of the size, unless they are all there is.
        let surfaces = Scene::new(items.iter().filter(|item| !item.shape.mesh().triangles.is_empty()));
        let bounds = surfaces.bounds(DMat3::IDENTITY).or_else(|| Scene::new(items).bounds(DMat3::IDENTITY));
        if let Some(bounds) = bounds {
            overlay::caption(canvas, &overlay::size_text(bounds.size(), self.unit));
        }
        let mut keys = Vec::new();
        if let Some(change) = change {
            keys.extend([("added", light::ADDED), ("removed", light::REMOVED)]);
            keys.extend((!change.touched.is_empty()).then_some(("properties", light::TOUCHED)));
        }
        overlay::heading(canvas, title, &keys);
    }
}
