mod faceted;

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use semloop_contracts::{
    Blob, Body, Briefing, Changes, Descriptor, EntityFacts, EntityId, ErrorKind, ExactFile, Export, HostDocument,
    HostOp, HostTables, Native, PlacedShape, Provider, Result, Shape, ShapeKey, ShapeSource, Stop,
};
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::{
    link::{Endpoint, Link, unavailable},
    live::Findings,
    shapes::Shapes,
    socket,
    wire::{Call, Declared, Geometry, Hello, PROTOCOL_VERSION, Probe, ReadBody, Reading, Touched},
};

/// How long a bridge gets before it counts as hung. A request's own deadline applies on top.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    pub start: Duration,
    /// For calls that do no geometry.
    pub quick: Duration,
    /// For loading and rescanning a whole model, which no request's deadline interrupts.
    pub long: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self { start: Duration::from_secs(120), quick: Duration::from_secs(30), long: Duration::from_secs(600) }
    }
}

type Locate = Box<dyn Fn() -> Result<Endpoint> + Send>;

pub struct Remote {
    locate: Locate,
    descriptor: Descriptor,
    patience: Patience,
    link: Option<Link>,
    shapes: Shapes,
    /// The shape of each entity, as last reported.
    keys: HashMap<EntityId, ShapeKey>,
    /// The signal of the work in hand, which stands in for patience until that work ends.
    stop: Option<Stop>,
    briefing: Briefing,
    /// The hint for a live host that does not answer.
    how_to_start: Option<String>,
    /// Whether every connection is to a scratch document in a live host.
    in_scratch: bool,
}

impl Remote {
    /// A bridge whose abilities are known. It is not looked for or started until it is needed.
    pub fn lazy(descriptor: Descriptor, locate: impl Fn() -> Result<Endpoint> + Send + 'static) -> Self {
        let (patience, link, shapes, keys, stop, briefing, how_to_start, in_scratch) = Default::default();
        let locate = Box::new(locate);
        Self { locate, descriptor, patience, link, shapes, keys, stop, briefing, how_to_start, in_scratch }
    }

    pub(crate) fn started_by(self, how_to_start: &str) -> Self {
        Self { how_to_start: Some(how_to_start.to_owned()), ..self }
    }

    /// Works in a scratch document, where a live host can be emptied and rebuilt like a headless one.
    /// The bridge closes that document when the connection ends.
    pub fn in_scratch(mut self) -> Result<Self> {
        if self.descriptor.live {
            (self.in_scratch, self.link) = (true, None);
            self.connect()?;
        }
        Ok(self)
    }

    /// The file that has a listening bridge's port and token.
    pub fn address_file(&self) -> Option<PathBuf> {
        if let Ok(Endpoint::Socket(file)) = (self.locate)() { Some(file) } else { None }
    }

    /// The bridge's own trials of its host, if it has any.
    pub fn probe(&mut self) -> Result<Vec<Probe>> {
        self.connect()?;
        Ok(self.ask_if_known(Call::Probe {}, self.patience.long)?.unwrap_or_default())
    }

    /// Someone else's bridge, which is started now and asked what it can do.
    pub fn discover(endpoint: Endpoint, patience: Patience) -> Result<Self> {
        let (link, Declared { descriptor, wants_facets }) = greet(&endpoint, patience)?;
        let mut remote = Self { link: Some(link), patience, ..Self::lazy(descriptor, move || Ok(endpoint.clone())) };
        remote.shapes.wants_facets = wants_facets;
        Ok(remote)
    }

    /// Starts the bridge unless it is running. It must promise what it did before.
    pub fn connect(&mut self) -> Result<()> {
        if self.link.is_some() {
            return Ok(());
        }
        let greeting = greet(&(self.locate)()?, self.patience);
        let (link, Declared { descriptor, wants_facets }) = greeting.map_err(|error| match &self.how_to_start {
            Some(hint) => error.with_hint(hint),
            None => error,
        })?;
        let known = Descriptor { host_version: descriptor.host_version.clone(), ..self.descriptor.clone() };
        // What a running program can do depends on its edition, and on the add-on that is installed in it.
        let is_same_program = known.live && descriptor.live && known.name == descriptor.name;
        if known != descriptor && !is_same_program {
            return Err(unavailable(format!("the bridge no longer declares what `{}` did", known.name)));
        }
        (self.link, self.descriptor, self.shapes.wants_facets) = (Some(link), descriptor, wants_facets);
        // Tokens last for one connection.
        (self.shapes, self.keys) = (self.shapes.reconnected(), HashMap::new());
        if self.in_scratch {
            self.tell(Call::Scratch { open: true }, self.patience.start).map_err(|error| {
                self.link = None;
                error.about("no scratch document could be opened, and a person's own is never used for trials")
            })?;
        }
        Ok(())
    }

    fn exchange<T: DeserializeOwned>(&mut self, call: Call, patience: Duration) -> Result<Option<T>> {
        let link = self.link.as_mut().ok_or_else(|| unavailable("the bridge is not running"))?;
        let (stop, patience) = match &self.stop {
            Some(stop) => (stop.clone(), Duration::from_secs(86_400)),
            None => (Stop::default(), patience),
        };
        let outcome = link.call(call, patience, &stop);
        self.watch(outcome)
    }

    /// Ends the connection after an error that leaves the bridge's state in doubt.
    fn watch<T>(&mut self, outcome: Result<T>) -> Result<T> {
        if outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::ProviderUnavailable) {
            self.link = None;
        }
        outcome
    }

    fn tell(&mut self, call: Call, patience: Duration) -> Result<()> {
        self.exchange::<IgnoredAny>(call, patience).map(drop)
    }

    fn ask<T: DeserializeOwned>(&mut self, call: Call, patience: Duration) -> Result<T> {
        let result = self.exchange(call, patience)?;
        self.watch(result.ok_or_else(|| unavailable("the bridge sent a reply without a result")))
    }

    /// Gives nothing if the bridge has no such call.
    fn ask_if_known<T: DeserializeOwned>(&mut self, call: Call, patience: Duration) -> Result<Option<T>> {
        match self.ask(call, patience) {
            Err(error) if error.kind == ErrorKind::UnsupportedGeometryAction => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// Runs a call on a file, which needs no transaction and so may have to start the bridge.
    fn convert<T: DeserializeOwned>(&mut self, call: Call, stop: &Stop) -> Result<T> {
        self.connect()?;
        let outer = self.stop.replace(stop.clone());
        let outcome = self.ask(call, self.patience.long);
        self.stop = outer;
        outcome
    }

    fn start_afresh(&mut self, shapes: Arc<dyn ShapeSource>) {
        (self.shapes, self.keys, self.stop) = (self.shapes.afresh(shapes), HashMap::new(), None);
    }

    fn facts(&mut self, readings: Vec<Reading>) -> Result<Vec<EntityFacts>> {
        readings.into_iter().map(|reading| self.fact(reading)).collect()
    }

    fn fact(&mut self, Reading { id, parent, placement, properties, body, native }: Reading) -> Result<EntityFacts> {
        let body = match body {
            ReadBody::Face(face) => Body::Face(face),
            ReadBody::Edge(ends) => Body::Edge(ends),
            ReadBody::Sketch(text) => Body::Sketch(text.into()),
            ReadBody::Foreign => Body::Foreign,
            ReadBody::Facets(token) => Body::Shape(self.gauged(id, &token, &placement)?),
            ReadBody::Group => Body::Group,
            ReadBody::Definition => Body::Definition,
            ReadBody::Instance(definition) => Body::Instance(definition),
            ReadBody::Shape { token, measures, defect } => {
                let (key, layout) = self.shapes.identify(&token).map_or_else(|| self.fetch(id, token), Ok)?;
                self.keys.insert(id, key);
                Body::Shape(PlacedShape { key, layout, measures, defect })
            }
        };
        Ok(tamed(EntityFacts { id, parent, placement, properties, body, native }))
    }

    fn fetch(&mut self, id: EntityId, token: String) -> Result<(ShapeKey, semloop_contracts::Fingerprint)> {
        let geometry: Geometry = self.ask(Call::Shape { id }, self.patience.long)?;
        let learnt = self.shapes.learn(token, geometry);
        self.watch(learnt)
    }
}

/// A person's object may be in any state, and must neither block the rest nor flood a reply.
fn tamed(mut facts: EntityFacts) -> EntityFacts {
    let is_possible = facts.is_possible();
    let Some(Native { type_name, state, broken, .. }) = facts.native.as_deref_mut() else { return facts };
    if !is_possible {
        facts.body = Body::Foreign;
        broken.get_or_insert_with(|| "its figures are impossible".to_owned());
    }
    for text in [Some(type_name), state.as_mut(), broken.as_mut()].into_iter().flatten() {
        text.truncate(text.floor_char_boundary(200));
    }
    facts
}

fn greet(endpoint: &Endpoint, patience: Patience) -> Result<(Link, Declared)> {
    let (mut link, proof) = match endpoint {
        Endpoint::Command(program, arguments) => (Link::spawn(program, arguments)?, None),
        Endpoint::Socket(file) => socket::connect(file, patience.quick).map(|(link, proof)| (link, Some(proof)))?,
    };
    let hello = link.call(Call::Hello { protocol: PROTOCOL_VERSION, proof }, patience.start, &Stop::default());
    match hello.map_err(|error| semloop_contracts::Error { kind: ErrorKind::ProviderUnavailable, ..error })? {
        Some(Hello { protocol: PROTOCOL_VERSION, descriptor }) if is_plausible(&descriptor) => Ok((link, descriptor)),
        Some(Hello { protocol: PROTOCOL_VERSION, .. }) | None => {
            Err(unavailable("the bridge needs a short name and version, and a tolerance from 0 to 0.1 mm"))
        }
        Some(Hello { protocol, .. }) => Err(unavailable(format!(
            "the bridge speaks protocol {protocol}, and this semloop speaks {PROTOCOL_VERSION}"
        ))),
    }
}

/// A large tolerance would make every check pass.
fn is_plausible(Declared { descriptor, wants_facets }: &Declared) -> bool {
    let program = &descriptor.program;
    let mut texts =
        [&descriptor.name, &descriptor.host_version].into_iter().chain(&descriptor.formats).chain(&program.lacks);
    let is_extension = |text: &String| {
        (1..=16).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    (0.0..=0.1).contains(&descriptor.tolerance)
        && wants_facets.is_none_or(|wants| (0.0..=1e-6).contains(&wants.rounding))
        && !descriptor.name.is_empty()
        && descriptor.formats.len() <= 20
        && program.exports.len() <= 20
        && program.lacks.len() <= 20
        && program.exports.iter().chain(&program.document_format).all(is_extension)
        && texts.all(|text| text.len() <= 100)
}

impl Provider for Remote {
    fn descriptor(&self) -> Descriptor {
        let mut descriptor = self.descriptor.clone();
        if self.in_scratch {
            // Opening a file would take the program out of the scratch document.
            (descriptor.live, descriptor.program.document_format) = (false, None);
        }
        descriptor
    }

    fn load(&mut self, entities: &mut dyn Iterator<Item = &EntityFacts>, shapes: Arc<dyn ShapeSource>) -> Result<()> {
        self.start_afresh(shapes);
        if self.link.is_none() || self.tell(Call::Reset {}, self.patience.quick).is_err() {
            self.link = None;
            self.connect()?;
            self.tell(Call::Reset {}, self.patience.quick)?;
        }
        let restores: Vec<HostOp> = entities.map(|facts| HostOp::Restore { facts: Box::new(facts.clone()) }).collect();
        for some in restores.chunks(2000) {
            let batch = self.shapes.batch(some)?;
            self.tell(Call::Load(batch), self.patience.long)?;
        }
        Ok(())
    }

    fn attach(&mut self, shapes: Arc<dyn ShapeSource>) -> Result<()> {
        self.stop = None;
        if self.link.is_none() {
            self.start_afresh(shapes);
        } else {
            self.shapes.source = Some(shapes);
        }
        self.connect()
    }

    fn begin(&mut self, label: &str) -> Result<()> {
        self.shapes.forget_recent();
        self.shapes.gauges.prune(&self.keys);
        if !self.in_scratch
            && self.descriptor.live
            && let Some(findings) = self.address_file().and_then(|file| Findings::read(&file))
        {
            findings.permit_mutations()?;
        }
        self.tell(Call::Begin { label: label.to_owned(), expires_at: self.briefing.expires_at }, self.patience.quick)
    }

    fn apply(&mut self, operations: &[HostOp], stop: &Stop) -> Result<()> {
        self.stop = Some(stop.clone());
        if let Some(wants) = self.shapes.wants_facets {
            return self.apply_faceted(wants, operations, stop);
        }
        let batch = self.shapes.batch(operations)?;
        self.tell(Call::Apply(batch), self.patience.long)
    }

    fn changes(&mut self) -> Result<Changes> {
        let Touched { present, absent } =
            self.ask(Call::Changes { next_id: self.briefing.next_id }, self.patience.quick)?;
        for id in &absent {
            self.keys.remove(id);
        }
        Ok(Changes { present: self.facts(present)?, absent })
    }

    fn commit(&mut self) -> Result<()> {
        self.stop = None;
        self.tell(Call::Commit {}, self.patience.quick)
    }

    fn abort(&mut self) -> Result<()> {
        self.stop = None;
        self.tell(Call::Abort {}, self.patience.quick)
    }

    fn read(&mut self, ids: &[EntityId]) -> Result<Vec<EntityFacts>> {
        let readings = self.ask(Call::Read { ids: ids.to_vec() }, self.patience.quick)?;
        self.facts(readings)
    }

    fn scan(&mut self) -> Result<Vec<EntityFacts>> {
        let readings = self.ask(Call::Scan { next_id: self.briefing.next_id }, self.patience.long)?;
        self.facts(readings)
    }

    fn shape(&mut self, id: EntityId) -> Result<Arc<Shape>> {
        let missing = || ErrorKind::SemanticStateInvalid.because(format!("the bridge has no shape for entity {id}"));
        if let Some(shape) = self.keys.get(&id).and_then(|key| self.shapes.find(*key)) {
            return Ok(shape);
        }
        self.read(&[id])?;
        if let Some(shape) = self.shapes.find(*self.keys.get(&id).ok_or_else(missing)?) {
            return Ok(shape);
        }
        let (key, _) = self.fetch(id, String::new())?;
        self.shapes.find(key).ok_or_else(missing)
    }

    fn read_file(&mut self, format: &str, bytes: Blob, stop: &Stop) -> Result<ExactFile> {
        let file: ExactFile = self.convert(Call::ReadFile { format: format.to_owned(), bytes }, stop)?;
        let is_sound = file.parts.iter().all(|part| part.shape < file.shapes.len())
            && file.shapes.iter().all(|shape| shape.measures.is_possible());
        self.watch(if is_sound { Ok(file) } else { Err(unavailable("the bridge sent parts that cannot be")) })
    }

    fn write_file(&mut self, format: &str, file: ExactFile, stop: &Stop) -> Result<Blob> {
        self.convert(Call::WriteFile { format: format.to_owned(), file }, stop)
    }

    fn brief(&mut self, briefing: Briefing) {
        self.briefing = briefing;
    }

    fn bind(&mut self, document: Option<&str>) -> Result<Option<HostDocument>> {
        self.ask_if_known(Call::Bind { document: document.map(str::to_owned) }, self.patience.quick)
    }

    fn open_document(&mut self, bytes: Blob, path: Option<&str>) -> Result<()> {
        self.keys.clear();
        self.tell(Call::OpenDocument { bytes, path: path.map(str::to_owned) }, self.patience.long)
    }

    fn save_document(&mut self) -> Result<Blob> {
        self.ask(Call::SaveDocument {}, self.patience.long)
    }

    fn export(&mut self, export: Export, stop: &Stop) -> Result<Blob> {
        self.convert(Call::Export(export), stop)
    }

    fn set_tables(&mut self, rows: HostTables, stop: &Stop) -> Result<()> {
        self.stop = Some(stop.clone());
        self.tell(Call::SetTables(rows), self.patience.long)
    }

    fn tables(&mut self) -> Result<HostTables> {
        self.ask(Call::Tables {}, self.patience.quick)
    }
}
