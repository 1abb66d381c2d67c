//! Plays steps in a fresh document, and checks the promises that hold for every call.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use semloop_contracts::{ErrorKind, ScriptRunner, limits::MAX_REPLY_BYTES};
use semloop_engine::{Caller, Engine, Root, Settings};
use semloop_mcp::{Session, tools};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    Finding,
    lease::Lease,
    matching::{Matcher, Place},
    step::{Call, Step},
    values::Kept,
};

pub type Scripts = Option<Arc<dyn ScriptRunner>>;

/// A server on a root folder of its own.
pub struct Stage {
    session: Session,
    provider: Lease,
    scripts: Scripts,
    /// The root is a folder in this one, so that a path which escapes it still lands here.
    folder: TempDir,
}

/// Where a document stands.
#[derive(PartialEq)]
struct Standing {
    context: Value,
    fingerprint: Value,
}

fn require(holds: bool, otherwise: &str) -> Finding {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

fn root_in(folder: &TempDir) -> PathBuf {
    folder.path().join("root")
}

impl Stage {
    pub fn new(provider: Lease, scripts: Scripts) -> Finding<Self> {
        let folder = tempfile::tempdir().map_err(|error| format!("no temporary folder: {error}"))?;
        Self::open(Path::new("scenario.semloop"), provider, scripts, folder)
    }

    fn open(document: &Path, provider: Lease, scripts: Scripts, folder: TempDir) -> Finding<Self> {
        let root = Root::confined(&root_in(&folder)).map_err(|error| error.to_string())?;
        let (path, lease) = (root.path().join(document), provider.clone());
        let settings = Settings { scripts: scripts.clone(), ..Settings::new(root) };
        let opener = move |path: &Path| Engine::open(path, Box::new(lease.clone()), settings.clone());
        let session = Session::new(&path, Box::new(opener)).map_err(|error| error.to_string())?;
        Ok(Self { session, provider, scripts, folder })
    }

    pub fn play(mut self, steps: &[Step], mut kept: Kept) -> Finding {
        for (number, step) in (1..).zip(steps) {
            self = self.step(step, &mut kept).map_err(|why| format!("step {number} ({}): {why}", step.title()))?;
        }
        self.ask_to_verify()?;
        let reloads = |call: &Call| call.wanted.refused == Some(ErrorKind::Timeout) || call.arguments["reload"] == true;
        require(
            !self.provider.take_reloaded() || steps.iter().filter_map(Step::call).any(reloads),
            "the host strayed from the document, and had to be loaded again",
        )
    }

    pub fn ask_to_verify(&self) -> Finding {
        let rescan = self.ask("query", json!({"name": "verify"}))?;
        let differences = &rescan["result"]["differences"];
        require(rescan["result"]["matches"] == true, &format!("`verify` does not match at the end: {differences}"))
    }

    /// The receipt of a call that must succeed.
    pub fn ask(&self, name: &str, arguments: Value) -> Finding<Value> {
        let tool = tools().iter().find(|tool| tool.name == name).ok_or_else(|| format!("there is no tool `{name}`"))?;
        let outcome = tool.run(&self.session, arguments, &Caller::named("conformance"));
        require(!outcome.is_error(), &format!("`{name}` failed: {}", outcome.receipt["error"]["message"]))?;
        Ok(outcome.receipt)
    }

    fn standing(&self) -> Finding<Standing> {
        let mut info = self.ask("document_info", json!({}))?;
        Ok(Standing { context: info["context"].take(), fingerprint: info["result"]["model_fingerprint"].take() })
    }

    fn step(self, step: &Step, kept: &mut Kept) -> Finding<Self> {
        match step {
            Step::Call(call) => self.call(call, kept)?,
            Step::Write { file, text } => {
                let path = root_in(&self.folder).join(file);
                let made = path.parent().map_or(Ok(()), std::fs::create_dir_all);
                made.and_then(|()| std::fs::write(&path, text)).map_err(|error| format!("{file}: {error}"))?;
            }
            Step::Restart => return self.restart(),
        }
        Ok(self)
    }

    fn restart(self) -> Finding<Self> {
        let (before, document) = (self.standing()?, self.session.engine().document().path().to_owned());
        let Self { session, provider, scripts, folder } = self;
        drop(session);
        let stage = Self::open(&document, provider, scripts, folder)?;
        require(stage.standing()? == before, "the revision or the fingerprint changed")?;
        Ok(stage)
    }

    fn call(&self, Call { tool, arguments, wanted }: &Call, kept: &mut Kept) -> Finding {
        let before = self.standing()?;
        let arguments = kept.fill(arguments)?;
        let steps = arguments["steps"].as_array().map_or(std::slice::from_ref(&arguments), Vec::as_slice);
        let sets_camera = steps.iter().any(|step| step["action"] == "set_camera");
        let receipt = tool.run(&self.session, arguments, &Caller::named("conformance")).receipt;
        let error = &receipt["error"];
        if error["kind"] != json!(wanted.refused) {
            let found =
                if error.is_null() { "success".into() } else { format!("{} {}", error["kind"], error["message"]) };
            let wanted = wanted.refused.map_or("success".to_owned(), |kind| kind.to_string());
            return Err(format!("expected {wanted}, got {found}"));
        }
        check_form(&receipt)?;
        if tool.name != "model_open" || !error.is_null() {
            check_effect(&receipt, &before, &self.standing()?, sets_camera)?;
        }
        let matcher = Matcher { kept, faceted: wanted.faceted, max_stated_error: wanted.max_stated_error };
        let whole = Place::root(&receipt);
        let subject = whole.at(if receipt["receipt_kind"] == "operation" { "entity_states.0" } else { "result" });
        for (values, place) in [(&wanted.receipt, &whole), (&wanted.gives, &subject)] {
            values.iter().try_for_each(|values| matcher.check(values, place))?;
        }
        if let Some(name) = &wanted.keep {
            kept.keep(name, receipt);
        }
        Ok(())
    }
}

fn check_form(receipt: &Value) -> Finding {
    let (error, rollback) = (&receipt["error"], &receipt["rollback"]);
    require(receipt.to_string().len() <= MAX_REPLY_BYTES, "the reply is too long")?;
    let says = |key: &str| error[key].as_str().is_some_and(|text| !text.is_empty());
    require(error.is_null() || (says("message") && says("hint")), "the error lacks a message or a hint")?;
    // A host that overruns may be replaced, and its caller answered before that is done.
    if rollback.is_null() || error["kind"] == json!(ErrorKind::Timeout) {
        return Ok(());
    }
    require(rollback["verified"] == true, "the rollback is not verified")?;
    require(rollback["rebuilt"] == false, "the host's abort failed, and the engine had to rebuild it")
}

fn check_effect(receipt: &Value, before: &Standing, after: &Standing, sets_camera: bool) -> Finding {
    let should_commit =
        receipt["receipt_kind"] == "operation" && receipt["error"].is_null() && receipt["dry_run"] == false;
    require((receipt["committed"] == true) == should_commit, "`committed` contradicts the rest of the receipt")?;
    if !should_commit || receipt["mutation"]["replayed"] == true {
        return require(before == after, "the revision or the fingerprint changed without a commit");
    }
    let fingerprint = |side: &str| &receipt["model"][side]["model_fingerprint"];
    if sets_camera && before.fingerprint == after.fingerprint {
        require(before.context == after.context, "a commit that only set the camera made a new revision")?;
    } else {
        require(before.context != after.context, "the commit made no new revision")?;
    }
    require(
        (&receipt["context_before"], fingerprint("before")) == (&before.context, &before.fingerprint)
            && (&receipt["context"], fingerprint("after")) == (&after.context, &after.fingerprint),
        "the receipt's revisions or fingerprints are not the document's",
    )
}
