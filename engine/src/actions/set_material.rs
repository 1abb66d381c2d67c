use std::path::Path;

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result, limits::MAX_TEXTURE_BYTES};
use semloop_geometry::files::image;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan};
use crate::{
    files::Registry,
    model::Texture,
    recipe::Role,
    request::{Length, check_label},
    rules::check_density,
    transaction::Scope,
};

/// Creates or updates a material. What is left out stays as it is. `set_properties` puts it on an entity.
#[derive(Deserialize, JsonSchema)]
pub struct SetMaterial {
    name: String,
    /// Red, green and blue, from 0 to 255.
    color: Option<[u8; 3]>,
    /// In kg/m³, whatever the request's unit.
    #[schemars(extend("x-holds" = "number"))]
    density: Option<f64>,
    /// A PNG, JPEG or BMP, which the document keeps, and the real size of one tile. `file` is relative to the root
    /// folder; in its place, `key` is from the `textures` query.
    texture: Option<TextureParams>,
    /// What to take off the material first.
    clear: Option<Vec<Field>>,
}

#[derive(Deserialize, JsonSchema)]
struct TextureParams {
    file: Option<String>,
    key: Option<String>,
    width: Length,
    height: Length,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Field {
    Color,
    Density,
    Texture,
}

impl Action for SetMaterial {
    const EFFECT: Effect = Effect::SETS_NAMED;
    const NEEDS: &'static [OpKind] = &[];
    const ROLE: Role = Role::AmendsRow("material");

    fn example() -> Value {
        json!([{"action": "set_material", "params": {"name": "oak", "color": [181, 136, 84], "density": 750}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        check_label("name", &self.name)?;
        self.density.map(check_density).transpose()?;
        let (stays, loaded) = if scope.runs_again() { (self.texture, None) } else { (None, self.texture) };
        let (texture, image) = loaded.map(|texture| texture.load(scope)).transpose()?.unzip();
        let mut tables = scope.model().tables().clone();
        let material = tables.materials.entry(self.name).or_default();
        for field in self.clear.unwrap_or_default() {
            match field {
                Field::Color => material.color = None,
                Field::Density => material.density = None,
                Field::Texture if scope.runs_again() => {}
                Field::Texture => material.texture = None,
            }
        }
        material.color = self.color.or(material.color);
        material.density = self.density.or(material.density);
        material.texture = texture.or(material.texture.take());
        // The stored image stays in a rebuild, and only its size follows the parameters.
        if let Some((given, stored)) = stays.zip(material.texture.as_mut()) {
            (stored.width, stored.height) = (scope.size("width", given.width)?, scope.size("height", given.height)?);
        }
        Ok(Plan { tables: Some(tables), images: Vec::from_iter(image), ..Plan::default() })
    }
}

impl TextureParams {
    fn load(self, scope: &Scope) -> Result<(Texture, Vec<u8>)> {
        let (width, height) = (scope.size("width", self.width)?, scope.size("height", self.height)?);
        let path = match (self.file, self.key) {
            (Some(file), None) => file,
            (None, Some(key)) => Registry::textures(scope.root())?.texture(&key)?.path,
            _ => return Err(ErrorKind::InvalidArgument.because("give `texture` either `file` or `key`")),
        };
        image::check_extension(&crate::files::extension(&path)).map_err(|error| error.about(&path))?;
        let bytes = scope.root().read_at_most(&path, MAX_TEXTURE_BYTES)?;
        let image::Summary { pixels, mean_color } = image::summarize(&bytes).map_err(|error| error.about(&path))?;
        let file = Path::new(&path).file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok((Texture { file, width, height, pixels, mean_color, image: Texture::key_of(&bytes) }, bytes))
    }
}
