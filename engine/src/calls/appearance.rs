//! Queries of materials, tags, scenes and the camera.

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Result, Unit};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Paging, View, queries::Question};
use crate::{
    model::{Camera, Material},
    wording,
};

/// The materials, with colour, density and texture.
#[derive(Deserialize, JsonSchema)]
pub struct Materials {
    /// Only this one.
    name: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

impl Question for Materials {}

impl Call for Materials {
    const NAME: &'static str = "materials";

    fn run(self, view: &mut View) -> Result<Value> {
        let state = view.refresh()?;
        let is_wanted = |(name, _): &(&String, &Material)| self.name.as_ref().is_none_or(|wanted| wanted == *name);
        let chosen: Vec<_> = state.model.tables().materials.iter().filter(is_wanted).collect();
        if let Some(name) = self.name.as_ref().filter(|_| chosen.is_empty()) {
            let name = wording::excerpt(name, 130);
            return Err(ErrorKind::MaterialNotFound.because(format!("there is no material {name:?}")));
        }
        let (materials, next) = self.paging.by_offset(&chosen, |(name, Material { color, density, texture })| {
            let texture = texture.as_ref();
            json!({
                "material": name, "color": color, "density": density,
                "texture_filename": texture.map(|it| &it.file),
                "texture_width": texture.map(|it| view.unit.report(it.width, 1)),
                "texture_height": texture.map(|it| view.unit.report(it.height, 1)),
                "texture_image_width": texture.map(|it| it.pixels[0]),
                "texture_image_height": texture.map(|it| it.pixels[1]),
                "texture_mean_color": texture.map(|it| it.mean_color),
            })
        })?;
        Ok(json!({"materials": materials, "total": chosen.len(), "next_cursor": next}))
    }
}

/// The declared tags.
#[derive(Deserialize, JsonSchema)]
pub struct Tags {
    #[serde(flatten)]
    paging: Paging,
}

impl Question for Tags {}

impl Call for Tags {
    const NAME: &'static str = "tags";

    fn run(self, view: &mut View) -> Result<Value> {
        let state = view.refresh()?;
        let all = &state.model.tables().tags;
        let (tags, next) = self.paging.by_offset(all, |tag| tag)?;
        Ok(json!({"tags": tags, "total": all.len(), "next_cursor": next}))
    }
}

fn show(Camera { eye, target, up, fov }: &Camera, unit: Unit) -> Value {
    let (eye, target) = (unit.report_point(*eye), unit.report_point(*target));
    json!({"eye": eye, "target": target, "up": up, "fov": fov, "perspective": true})
}

/// The saved views.
#[derive(Deserialize, JsonSchema)]
pub struct Scenes {
    #[serde(flatten)]
    paging: Paging,
}

impl Question for Scenes {}

impl Call for Scenes {
    const NAME: &'static str = "scenes";

    fn run(self, view: &mut View) -> Result<Value> {
        let state = view.refresh()?;
        let all = &state.model.tables().scenes;
        let (page, next) = self.paging.by_offset(all, |(name, camera)| (name, show(camera, view.unit)))?;
        let (names, cameras): (Vec<_>, Vec<_>) = page.into_iter().unzip();
        Ok(json!({"scene_count": all.len(), "scene_names": names, "cameras": cameras, "next_cursor": next}))
    }
}

/// The view that `set_camera` last set.
#[derive(Deserialize, JsonSchema)]
pub struct CurrentCamera {}

impl Question for CurrentCamera {}

impl Call for CurrentCamera {
    const NAME: &'static str = "camera";

    fn run(self, view: &mut View) -> Result<Value> {
        Ok(show(&view.refresh()?.standing.camera.unwrap_or_default(), view.unit))
    }
}
