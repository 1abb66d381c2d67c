//! Pictures and flat drawings, which are made from the document alone.

mod flat;
mod marks;
mod viewpoint;

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Result};
use semloop_geometry::render::{Change, Picture, Subject};
use serde::Deserialize;
use serde_json::{Value, json};

use self::{
    marks::Mark,
    viewpoint::{Slice, Viewpoint},
};
use super::{Call, View};
use crate::{
    request::{NumberOrText, Scale, Target, UnitChoice},
    scenery::{Contrast, Scenery},
};

/// How a picture or a drawing looks at the model.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Look {
    /// A name, or the direction from the model to the eye. Default iso; front looks along +Y. sheet is four views. camera is the perspective from `set_camera`, for a close-up.
    view: Option<Viewpoint>,
    /// A saved view, in place of `view`.
    scene: Option<String>,
    /// Cuts square to `axis`, `at` a position or a point (default: the middle). The default view then faces the cut.
    section: Option<Slice>,
    /// Names the parts.
    labels: Option<bool>,
    /// Shown in blue: an entity, or its faces or edges by a selector as in the query `select`.
    #[schemars(length(min = 1))]
    highlight: Option<Vec<Mark>>,
    /// Shows added material in green and removed in red. The ends are as in the tool `diff`.
    diff: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
struct Span {
    from: NumberOrText,
    to: Option<NumberOrText>,
}

impl Look {
    /// Refuses the options that a kind of file would ignore.
    pub(super) fn allow_only(&self, allowed: &[&str], what: &str) -> Result<()> {
        let given = [
            ("view", self.view.is_some()),
            ("scene", self.scene.is_some()),
            ("section", self.section.is_some()),
            ("labels", self.labels.is_some()),
            ("highlight", self.highlight.is_some()),
            ("diff", self.diff.is_some()),
        ];
        let Some((key, _)) = given.iter().find(|(key, is_given)| *is_given && !allowed.contains(key)) else {
            return Ok(());
        };
        Err(ErrorKind::InvalidArgument
            .because(format!("{what} takes no `{key}`"))
            .with_hint("Leave it out, or export a .png, which takes all the options of `render_view`."))
    }

    /// The picture, and what a reply says of it.
    pub(super) fn picture(&self, targets: Option<&[Target]>, size: [u32; 2], view: &View) -> Result<(Picture, Value)> {
        let (document, scale) = (view.engine.document(), Scale { unit: view.unit });
        let mut result = json!({"width": size[0], "height": size[1]});
        let (scenery, contrast, mut titles) = self.scenery(targets, view, &mut result)?;
        let gone = contrast.iter().flat_map(|contrast| &contrast.gone.parts);
        let slice = self.section.map(|slice| slice.resolve(scenery.parts.iter().chain(gone), scale)).transpose()?;
        if let Some(slice) = &slice {
            result["section"] = slice.report(scale);
            titles.push(slice.title(scale));
        }
        let options = self.options(slice.as_ref().map(|slice| slice.cut.normal), size, view)?;
        let labels = if self.labels == Some(true) { marks::labels(&scenery) } else { Vec::new() };
        let (ids, labels): (Vec<_>, _) = labels.into_iter().unzip();
        let change = |Contrast { gone, come, touched }| gone.items(document).map(|gone| Change { gone, come, touched });
        let subject = Subject {
            items: scenery.items(document)?,
            cut: slice.map(|slice| slice.cut),
            labels,
            highlights: marks::highlights(self.highlight.as_deref().unwrap_or_default(), &scenery, document, scale)?,
            change: contrast.map(change).transpose()?,
            title: titles.join("  |  "),
        };
        let picture =
            if self.is_sheet() { Picture::sheet(&subject, &options) } else { Picture::of(&subject, &options) };
        result["entities"] = json!(subject.items.len());
        if self.labels == Some(true) {
            let row = |at: &usize| json!({"text": subject.labels[*at].text, "persistent_id": ids[*at]});
            result["labels"] = picture.labelled.iter().map(row).collect();
            result["unlabelled"] = json!(ids.len() - picture.labelled.len());
        }
        Ok((picture, result))
    }

    /// What is shown, how it differs from the start of the diff, and the title for that.
    fn scenery(
        &self,
        targets: Option<&[Target]>,
        view: &View,
        result: &mut Value,
    ) -> Result<(Scenery, Option<Contrast>, Vec<String>)> {
        let Some(Span { from, to }) = &self.diff else {
            return Ok((Scenery::of(&view.state.model, targets)?, None, Vec::new()));
        };
        let (document, now) = (view.engine.document(), view.state.standing.revision_name());
        let (from, earlier) = document.model_at(&from.0)?;
        let (to, later) = document.model_at(to.as_ref().map_or(&now, |to| &to.0))?;
        let (scenery, contrast) = Scenery::between(&earlier, &later, targets)?;
        result["diff"] = json!({
            "from": from.revision_name(),
            "to": to.revision_name(),
            "shapes_before": contrast.gone.parts.len(),
            "shapes_after": contrast.come.len(),
            "properties_only": contrast.touched.len(),
        });
        Ok((scenery, Some(contrast), vec![format!("Revision {} to {}", from.revision, to.revision)]))
    }
}

/// A shaded picture of the model, with edges, axes and its overall size. Z is up.
#[derive(Deserialize, JsonSchema)]
pub struct RenderView {
    /// Ids or names. Default: all that is not hidden.
    #[schemars(length(min = 1))]
    targets: Option<Vec<Target>>,
    #[serde(flatten)]
    look: Look,
    /// The width in pixels. Default 800, or 1024 for a sheet.
    #[schemars(range(min = 64, max = 1024))]
    size: Option<u32>,
    unit: Option<UnitChoice>,
}

impl Call for RenderView {
    const NAME: &'static str = "render_view";

    fn run(self, view: &mut View) -> Result<Value> {
        view.refresh()?;
        view.choose_unit(self.unit);
        let width = self.size.unwrap_or(if self.look.is_sheet() { 1024 } else { 800 });
        let (picture, result) = self.look.picture(self.targets.as_deref(), [width, width * 3 / 4], view)?;
        view.picture = Some(picture.to_png());
        Ok(result)
    }
}
