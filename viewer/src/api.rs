//! What the page may ask about the document.

use std::{collections::VecDeque, str::FromStr, sync::Arc};

use parking_lot::Mutex;
use semloop_contracts::{ErrorKind, Result};
use semloop_engine::{request::Target, store::Document};
use serde_json::{Value, json};

use crate::scene::Scene;

const MOST_ENTRIES: u32 = 200;
/// The page asks for a scene and then for its meshes, and a person goes back and forth between a few.
const KEPT_SCENES: usize = 3;

pub enum Content {
    Json(Value),
    Packet(Vec<u8>),
}

/// A revision, and the one that it is compared with.
type Revisions = (u32, Option<u32>);

pub struct Api {
    document: Document,
    scenes: Mutex<VecDeque<(Revisions, Arc<Scene>)>>,
    /// The newest entry that was seen, and how many there were then.
    count: Mutex<(i64, i64)>,
}

/// A query string, whose values are all numbers or lists of them.
struct Query<'a>(&'a str);

impl Query<'_> {
    fn list<T: FromStr>(&self, key: &str) -> Result<Vec<T>> {
        let given = self.0.split('&').filter_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
        let bad = |_| ErrorKind::InvalidArgument.because(format!("`{key}` takes whole numbers"));
        given.flat_map(|text| text.split(',')).map(|text| text.parse().map_err(bad)).collect()
    }

    fn number<T: FromStr>(&self, key: &str) -> Result<T> {
        self.list(key)?.pop().ok_or_else(|| ErrorKind::InvalidArgument.because(format!("`{key}` is missing")))
    }
}

impl Api {
    pub fn new(document: Document) -> Self {
        Self { document, scenes: Mutex::default(), count: Mutex::default() }
    }

    pub fn call(&self, name: &str, query: &str) -> Result<Content> {
        let (document, query) = (&self.document, Query(query));
        let scene = || self.scene((query.number("revision")?, query.list("from")?.pop()));
        Ok(match name {
            "head" => Content::Json(self.head()?),
            "entries" => {
                let (first, count) = (query.number("first")?, query.number::<u32>("count")?);
                Content::Json(json!(document.entries_from(first, count.min(MOST_ENTRIES))?))
            }
            "review" => Content::Json(json!(document.review(query.number("seq")?)?)),
            "entity" => {
                let scene = scene()?;
                let (model, target) = (scene.model(), Target::Id(query.number("id")?));
                let unit = model.tables().unit;
                let state = model.state(model.find(&target)?, unit, &mut |entity| document.shape_of(entity))?;
                Content::Json(json!({"state": state, "unit": unit}))
            }
            "scene" => Content::Packet(scene()?.pack()),
            "meshes" => Content::Packet(scene()?.pack_meshes(&query.list("shapes")?, document)?),
            _ => return Err(ErrorKind::ObjectNotFound.because("there is no such call")),
        })
    }

    /// The page asks for this several times a second.
    fn head(&self) -> Result<Value> {
        let state = self.document.state()?;
        let mut count = self.count.lock();
        if count.0 != state.seq() {
            *count = (state.seq(), self.document.entry_count()?);
        }
        Ok(json!({
            "name": self.document.path().file_name().unwrap_or_default().to_string_lossy(),
            "provider": self.document.provider()?,
            "seq": state.seq(),
            "entries": count.1,
            "revision": state.standing.revision,
            "horizon": state.standing.horizon,
            "quarantine": state.standing.quarantine,
        }))
    }

    fn scene(&self, revisions @ (revision, from): Revisions) -> Result<Arc<Scene>> {
        let mut scenes = self.scenes.lock();
        if let Some((_, scene)) = scenes.iter().find(|(held, _)| *held == revisions) {
            return Ok(scene.clone());
        }
        let model_at = |revision: u32| self.document.model_at(&revision.to_string()).map(|(_, model)| model);
        let scene = Arc::new(Scene::new(&model_at(revision)?, from.map(model_at).transpose()?.as_ref())?);
        scenes.truncate(KEPT_SCENES - 1);
        scenes.push_front((revisions, scene.clone()));
        Ok(scene)
    }
}
