//! Every random choice of the simulation.

use glam::{DAffine3, IVec3};
use semloop_contracts::{BooleanOp, EntityId, HostOp, Properties, Solid};
use semloop_engine::store::StoreMoment;

use super::{
    disk::DiskFault,
    ledger::Ledger,
    request::{Request, Work},
    world::{Ids, LEAST_SIZE, Rule, SLOTS, Step, World},
};
use crate::faulty::{Fault, Method, Stray};

const MOST_PARTS: usize = 6;

/// The faults that are armed for one call.
#[derive(Debug, Default)]
pub struct Mischief {
    pub host: Vec<(usize, Fault)>,
    pub disk: Option<(DiskFault, usize)>,
}

pub struct Dice {
    rng: fastrand::Rng,
    names: usize,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { rng: fastrand::Rng::with_seed(seed), names: 0 }
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.below(100) < chance as usize
    }

    /// The same on every word size.
    pub fn below(&mut self, end: usize) -> usize {
        self.rng.u32(..end as u32) as usize
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn vector(&mut self, range: std::ops::Range<i32>) -> IVec3 {
        IVec3::from_array([(); 3].map(|()| self.rng.i32(range.clone())))
    }

    /// `world` is what the steps will meet: the ledger's, with what a person has done since.
    pub fn request(&mut self, ledger: &Ledger, world: &World) -> Request {
        let work = if self.percent(7) { self.restore(ledger) } else { Work::Steps(self.steps(world)) };
        let back = if self.percent(70) { 0 } else { 1 + self.below(3) };
        let seen = ledger.number().saturating_sub(back);
        let mut if_match = ledger.revisions[seen].entities.clone();
        let has_matches = self.percent(25);
        if_match.retain(|_, _| has_matches && self.percent(70));
        Request {
            work,
            if_context: self.percent(25).then_some(seen),
            if_match,
            operation_id: self.percent(70).then(|| self.fresh_name()),
            dry_run: self.percent(10),
        }
    }

    fn restore(&mut self, ledger: &Ledger) -> Work {
        let revision = self.below(ledger.revisions.len());
        let (to, revision) = match self.below(3) {
            0 if !ledger.checkpoints.is_empty() => self.pick(&ledger.checkpoints),
            1 => (revision.to_string(), revision),
            _ => (ledger.revisions[revision].context.revision.clone(), revision),
        };
        Work::Restore { revision, to }
    }

    fn steps(&mut self, world: &World) -> Vec<Step> {
        let (mut world, mut steps) = (world.clone(), Vec::new());
        let count = self.pick(&[1, 1, 1, 1, 2, 2, 3, 6]);
        while steps.len() < count {
            let step = self.step(&world);
            // Most steps that must fail are thrown back, so that long transactions land too.
            if world.apply(&step, &Ids::new()).is_ok() || self.percent(40) {
                if let Step::Move { id, vector, .. } = step
                    && self.percent(10)
                {
                    let back = Step::Move { id, vector: -vector, volume: None };
                    let _ = world.apply(&back, &Ids::new());
                    return [steps, vec![step, back]].concat();
                }
                steps.push(step);
            }
        }
        steps
    }

    fn step(&mut self, world: &World) -> Step {
        let is_full = world.parts.len() >= MOST_PARTS;
        if world.parts.is_empty() || (!is_full && self.percent(15)) {
            let (origin, size) = (self.vector(-20..20), self.vector(LEAST_SIZE..LEAST_SIZE + 5));
            return Step::Create { name: self.fresh_name(), origin, size };
        }
        let (&id, part) = self.pick(&world.parts.iter().collect::<Vec<_>>());
        match self.below(100) {
            0..20 => {
                let slot = self.rng.i32(0..SLOTS);
                Step::Pocket { id, slot, cutter: part.cutter(slot) }
            }
            20..50 => {
                let volume = self.pick(&[None, None, Some(part.volume()), Some(part.volume() + 1.0)]);
                Step::Move { id, vector: self.vector(-9..10).with_z(self.pick(&[-1, 1])), volume }
            }
            50..60 => Step::Tag { id, tag: self.pick(&["red", "green", "blue"]).to_owned() },
            60..68 => Step::Lock { id, locked: self.percent(35) },
            68..74 if !is_full => Step::Copy { id, name: self.fresh_name() },
            74..76 if !is_full => Step::Copy { id, name: part.name.clone().unwrap_or_else(|| self.fresh_name()) },
            68..86 => Step::Delete { id },
            86..88 => Step::Delete { id: world.last_id + 1 },
            88..90 => Step::SetRule { name: "keep", rule: Rule::Protect(id) },
            90..94 => Step::SetRule { name: "fence", rule: Rule::Fence(self.rng.i32(20..40)) },
            _ => Step::RemoveRule { name: self.pick(&["keep", "fence"]) },
        }
    }

    /// What a person does in a live host. They heed no lock and no rule.
    pub fn edit(&mut self, world: &World) -> HostOp {
        let cuboid = |origin: IVec3, size: IVec3| Solid::Box { origin: origin.as_dvec3(), size: size.as_dvec3() };
        let placement = DAffine3::from_translation(self.vector(-20..30).as_dvec3());
        let properties = Properties { name: Some(self.fresh_name()), ..Properties::default() };
        if world.parts.is_empty() || (world.parts.len() < MOST_PARTS && self.percent(15)) {
            let solid = cuboid(IVec3::ZERO, IVec3::splat(10));
            return HostOp::Create { id: EntityId(world.last_id + 1), solid, placement, properties };
        }
        let (&id, part) = self.pick(&world.parts.iter().collect::<Vec<_>>());
        let (id, [origin, size]) = (EntityId(id), part.cutter(0));
        match self.below(6) {
            0 => HostOp::Delete { id },
            1 => HostOp::SetProperties { id, properties },
            2 if part.pockets & 1 == 0 => {
                HostOp::Combine { target: id, operation: BooleanOp::Difference, tools: vec![cuboid(origin, size)] }
            }
            _ => HostOp::Place { id, placement },
        }
    }

    /// Faults for a transaction, alone or in the company that makes them hard.
    pub fn mischief(&mut self, dry_run: bool) -> Mischief {
        let soon = self.pick(&[0, 0, 0, 1, 2]);
        let host = match self.below(1000) {
            0..2 if !dry_run => vec![(0, Fault::Hang(Method::Apply))],
            2..30 if !dry_run => vec![(soon, self.pick(&[Fault::HangUntilStopped, Fault::FinishAfterStop]))],
            30..50 => vec![(soon, Fault::Stray(Stray::Hidden))],
            50..60 => vec![(0, Fault::Stray(Stray::Lasting)), (0, Fault::ReportVolume(-1.0))],
            60..400 => return self.breakdowns(),
            _ => Vec::new(),
        };
        Mischief { host, disk: None }
    }

    /// Faults that any call may meet.
    pub fn breakdowns(&mut self) -> Mischief {
        let mut host: Vec<_> = (0..self.pick(&[0, 1, 1, 1, 2, 3])).map(|_| self.host_fault()).collect();
        if self.percent(25) {
            host.push((0, Fault::AbortDoesNothing));
        }
        let moment = self.pick(&[StoreMoment::BeforeWrite, StoreMoment::BeforeCommit, StoreMoment::AfterCommit]);
        let fault = if self.percent(25) { DiskFault::Full } else { DiskFault::Error(moment) };
        let disk = (host.is_empty() || self.percent(20)).then(|| (fault, self.pick(&[1, 2, usize::MAX])));
        Mischief { host, disk }
    }

    fn host_fault(&mut self) -> (usize, Fault) {
        use Method::{Abort, Apply, Attach, Begin, Changes, Commit, Load, Read, Scan, Shape};
        let method = self.pick(&[Load, Attach, Begin, Apply, Changes, Commit, Abort, Read, Scan, Shape]);
        let others = [
            Fault::DeathAfterCommit,
            Fault::ErrorAfterApply,
            Fault::ReportVolume(2250.0),
            Fault::ReportVolume(-1.0),
            Fault::WrongResult,
            Fault::NoResult,
            Fault::WrongShape,
            Fault::Stray(Stray::Reported),
            Fault::Stray(Stray::Lasting),
        ];
        let failures = [Fault::Error(method), Fault::Panic(method), Fault::Death(method)];
        let fault = if self.percent(50) { self.pick(&failures) } else { self.pick(&others) };
        (self.pick(&[0, 0, 0, 0, 1, 2]), fault)
    }
}
