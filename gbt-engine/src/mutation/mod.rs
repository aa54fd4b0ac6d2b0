//! Mutation testing: one build that holds every mutant, and the runs that judge them.
//!
//! A [`Catalog`] lists the mutants of the build. A `Lab` runs each test once to see what it reaches and infects, and
//! then gives each mutant only the tests that could kill it.

mod audit;
mod baseline;
mod cache;
mod catalog;
mod choice;
mod company;
mod grants;
pub(crate) mod job;
mod judge;
mod limits;
mod rebuild;
pub(crate) mod stored;
#[cfg(test)]
mod tests;

pub use catalog::Catalog;
pub use choice::MutantChoice;
pub use limits::Allowance;

use crate::disk::OnDisk;
use crate::rewriting::Build;
use crate::source_facts::SourceFacts;
use crate::{Advance, Engine, Event, Events, Phase};
use baseline::{BaselineFindings, BaselineRunner, BrokenTest};
use cache::{JournalEntry, MutantDecision};
use camino::Utf8Path;
use gbt_analysis::mutation::{Planner, Profile};
use gbt_model::mutation::observation::SwitchLog;
use gbt_model::mutation::{Judged, Mutant, MutantId, MutationRun, Omission, Status, Verdict};
use gbt_model::words::{counted, some_of};
use gbt_model::{ContentHash, Outcome};
use gbt_runner::{
    Error, Needs, Result, TargetKind, TestCase, TestKind, Testbed, Turns, in_parallel, warn_if_unconfined,
    warn_of,
};
use gbt_store::{Journal, Store};
use job::{JobRun, TestJob};
use parking_lot::Mutex;
use rebuild::Rebuilds;
use std::collections::{BTreeSet, HashMap};

/// How to judge mutants.
#[derive(Clone, Copy, Debug, Default)]
pub struct JudgeOptions {
    /// Whether to go on after a mutant's first kill.
    pub matrix: bool,
    /// Whether to forget the verdicts of earlier runs.
    pub fresh: bool,
    /// Whether to judge every mutant that takes a build of its own, however many there are.
    pub rebuild: bool,
    /// What a test may use.
    pub allowance: Allowance,
}

/// A build whose tests have passed on the original, ready to judge its mutants.
pub(crate) struct Lab<'a> {
    /// The tests that run.
    pub tests: Vec<TestCase>,
    /// What each of them does on the original.
    pub profiles: Vec<Profile>,
    /// The hash of all that the verdicts depend on.
    pub key: ContentHash,
    pub options: JudgeOptions,
    testbed: &'a Testbed,
    /// What each test needs, and its mutants get.
    pub needs: Vec<Needs>,
    findings: BaselineFindings,
    in_build: BuildRuns,
    rebuilds: Rebuilds<'a>,
    /// The tests that failed with a mutant on, and then passed with the same.
    wavering: Mutex<BTreeSet<usize>>,
    pub source: SourceFacts,
    turns: Turns,
    journal: Journal<JournalEntry>,
    decided: HashMap<MutantId, MutantDecision>,
    /// The tests that have been shown not to be flaky.
    audited: BTreeSet<usize>,
    events: &'a Events,
}

/// All that a [`Lab`] takes from a build.
struct LabSetup<'a> {
    testbed: &'a Testbed,
    /// The tests that run.
    tests: Vec<TestCase>,
    source: SourceFacts,
    /// All mutants, chosen or not.
    mutants: Vec<&'a Mutant>,
    in_build: BuildRuns,
    /// See [`Lab::key`].
    key: ContentHash,
    /// The workspace's folder.
    root: &'a Utf8Path,
}

/// What build scripts and procedural macros run of the code that has mutants.
#[derive(Debug, Default)]
struct BuildRuns {
    seen: SwitchLog,
    /// The files that they may run, where they are compiled for another platform than the tests and so cannot tell.
    unseen: BTreeSet<String>,
}

impl BuildRuns {
    fn of(build: &Build) -> Result<Self> {
        let unrewritten =
            build.units.iter().filter(|unit| unit.target.kind == TargetKind::Lib && unit.output.is_none());
        Ok(Self {
            seen: SwitchLog::from_log(&build.log()?),
            unseen: unrewritten.flat_map(|unit| unit.inputs.clone()).collect(),
        })
    }

    fn may_differ(&self, mutant: &Mutant) -> bool {
        self.seen.infection(mutant.switch).may_kill() || self.unseen.contains(&mutant.file)
    }
}

impl<'a> Lab<'a> {
    /// Runs the baseline, or takes it and the verdicts so far from the store if nothing has changed.
    pub fn open(engine: &'a Engine, build: &'a Build, options: JudgeOptions) -> Result<Self> {
        let Engine { store, events, .. } = engine;
        let (tests, decided): (Vec<_>, Vec<_>) = build.tests(events)?.into_iter().partition(TestCase::runs);
        let broken: Vec<_> = decided.iter().filter_map(BrokenTest::of_decided).collect();
        if !broken.is_empty() {
            return Err(refuse(&broken, events));
        }
        warn_if_unconfined(events);
        let source = SourceFacts::of(build);
        let key = cache::key(engine, build, &source.quoted_names(), &tests, options.allowance);
        let mutants = build
            .units
            .iter()
            .filter_map(|unit| unit.output.as_ref())
            .flat_map(|found| &found.mutants.viable);
        let (mutants, in_build, root) = (mutants.collect(), BuildRuns::of(build)?, &build.workspace.root);
        let setup = LabSetup { testbed: &build.testbed, tests, source, mutants, in_build, key, root };
        Ok(Self { rebuilds: Rebuilds::of(engine, build), ..Self::set_up(setup, store, options, events)? })
    }

    fn set_up(setup: LabSetup<'a>, store: &Store, options: JudgeOptions, events: &'a Events) -> Result<Self> {
        let (LabSetup { testbed, tests, source, mutants, in_build, key, root }, allowance) =
            (setup, options.allowance);
        let now = OnDisk { root, environment: Some(key), tracked: None };
        let mut entries = if options.fresh { Vec::new() } else { cache::load(store, &now, events) };
        if entries.is_empty() {
            let baseline = BaselineRunner {
                tests: &tests,
                testbed,
                source: &source,
                mutants: &mutants,
                root,
                allowance,
                events,
            };
            let (profiles, needs, findings) =
                baseline.run()?.map_err(|failures| refuse(&failures, events))?;
            entries.extend([
                JournalEntry::Baseline { key, profiles },
                JournalEntry::Needs(needs),
                JournalEntry::Findings(findings),
            ]);
        }
        let journal = store.start_journal(&cache::VERDICTS, &entries)?;
        let (profiles, needs, findings, wavering, turns, decided, audited) = Default::default();
        let mut lab = Self {
            tests,
            profiles,
            key,
            options,
            testbed,
            needs,
            findings,
            in_build,
            rebuilds: Rebuilds::default(),
            wavering,
            source,
            turns,
            journal,
            decided,
            audited,
            events,
        };
        entries.into_iter().for_each(|entry| lab.learn(entry));
        lab.turns = testbed.turns(&lab.tests, &lab.needs, lab.source.sharing(allowance.overlap));
        grants::announce(testbed, root, &lab.tests, &lab.needs, events);
        let rebuilders = BTreeSet::from_iter(
            lab.findings.rebuilders.values().flatten().map(|test| &lab.tests[*test].name),
        );
        let what = "compiles the workspace for itself, where no mutant is on, so it may fail on a survivor that is really made";
        warn_of(events, what, Vec::from_iter(rebuilders));
        if lab.tests.is_empty() {
            events.warn("no test was selected, so every mutant survives");
        }
        Ok(lab)
    }

    /// Judges the mutants of `catalog`.
    pub fn judge(&mut self, catalog: &Catalog) -> Result<MutationRun> {
        self.decided
            .retain(|_, decision| decision.matrix == self.options.matrix || decision.blamed.is_empty());
        let (events, (viable, unjudged)) = (self.events, self.affordable(catalog));
        let in_build = BTreeSet::from_iter(
            viable.iter().filter(|mutant| self.in_build.may_differ(mutant)).map(|mutant| mutant.id),
        );
        let is_open = &|mutant: &Mutant, verdict: &Verdict| {
            verdict.status == Status::Survived && mutant.accepted.is_none() && in_build.contains(&mutant.id)
        };
        let settled = &|mutant: &Mutant, verdict: &Verdict| {
            if !is_open(mutant, verdict) {
                events.emit(Event::Judged { mutant, verdict, source: &catalog.sources[&mutant.file] })
            }
        };
        let known: Vec<_> =
            viable.iter().filter_map(|mutant| Some((mutant, self.decided.get(&mutant.id)?))).collect();
        if !known.is_empty() {
            events.emit(Event::Reusing { known: known.len(), all: viable.len() });
        }
        known.into_iter().for_each(|(mutant, decision)| settled(mutant, &decision.verdict));
        // Each test that proves flaky reopens the mutants that it seemed to kill.
        loop {
            let open = viable.iter().copied().filter(|mutant| !self.decided.contains_key(&mutant.id));
            let (rebuilt, switched): (Vec<_>, Vec<_>) = open.partition(|mutant| self.rebuilds.holds(mutant));
            self.decide(switched, settled)?;
            self.rebuild(&rebuilt, settled)?;
            let findings = self.audit(&viable)?;
            if findings.is_empty() {
                let mut run = MutationRun { unjudged, ..self.results(catalog) };
                let open = run.mutants.extract_if(.., |judged| is_open(&judged.mutant, &judged.verdict));
                run.unjudged.extend(open.map(|judged| judged.mutant.unjudged(Omission::RunsInBuild)));
                return Ok(run);
            }
            for finding in findings {
                self.journal.append(&finding)?;
                self.learn(finding);
            }
        }
    }

    fn decide(&mut self, open: Vec<&Mutant>, settled: &(dyn Fn(&Mutant, &Verdict) + Sync)) -> Result<()> {
        if open.is_empty() {
            return Ok(());
        }
        let (jobs, planner, missed) = (self.testbed.jobs, Planner::new(&self.profiles), Mutex::new(0));
        let open = self.turns.spread(open, jobs);
        let decide = |mutant: &&Mutant| {
            // A mutant that no test reaches launches nothing, and so would not notice.
            self.testbed.token.check()?;
            let decision = self.decide_one(mutant, &planner)?;
            let mut missed = missed.lock();
            *missed += usize::from(decision.blamed.is_empty());
            settled(mutant, &decision.verdict);
            self.events.emit(Event::Advanced(Advance::Mutant { survivors: *missed }));
            let entry = JournalEntry::Decided(mutant.id, decision);
            self.journal.append(&entry)?;
            Ok(entry)
        };
        let entries = self.events.phase(Phase::Mutating, open.len(), || in_parallel(&open, jobs, decide))?;
        entries.into_iter().for_each(|entry| self.learn(entry));
        Ok(())
    }

    /// Whether `mutant` has a switch that stands for it, and so can be followed.
    pub fn can_switch(&self, mutant: &Mutant) -> bool {
        !self.rebuilds.holds(mutant)
    }

    /// The verdict on `mutant`, if it has been judged.
    pub fn verdict_on(&self, mutant: &Mutant) -> Option<&Verdict> {
        Some(&self.decided.get(&mutant.id)?.verdict)
    }

    /// Runs `job`, which holds `tests` as this build or another has them, once those have their turn.
    pub fn in_turn(&self, tests: &[usize], job: TestJob<'_>) -> Result<JobRun> {
        let _turn = self.turns.take(tests);
        self.testbed.tidying(tests.iter().map(|test| &self.needs[*test]), || job.run())
    }

    fn learn(&mut self, entry: JournalEntry) {
        match entry {
            JournalEntry::Baseline { profiles, .. } => self.profiles = profiles,
            JournalEntry::Needs(needs) => self.needs = needs,
            JournalEntry::Findings(findings) => self.findings = findings,
            JournalEntry::Decided(id, decision) => _ = self.decided.insert(id, decision),
            JournalEntry::Steady(test) => _ = self.audited.insert(test),
            JournalEntry::Flaky(test) => {
                self.profiles[test].flaky = true;
                self.decided.retain(|_, decision| !decision.blamed.contains(&test));
            }
        }
    }

    fn results(&self, catalog: &Catalog) -> MutationRun {
        let viable =
            catalog.viable.iter().filter_map(|mutant| Some((mutant, self.verdict_on(mutant)?.clone())));
        let unviable =
            catalog.unviable.iter().map(|(mutant, message)| (mutant, Verdict::unviable(message.clone())));
        let mut mutants: Vec<_> = viable
            .chain(unviable)
            .map(|(mutant, verdict)| Judged { mutant: mutant.clone(), verdict })
            .collect();
        mutants.sort_by_cached_key(|judged| judged.mutant.order());
        let names = |flaky: bool| {
            let names = self
                .profiles
                .iter()
                .filter(|profile| profile.flaky == flaky)
                .map(|profile| profile.test.clone());
            Vec::from_iter(BTreeSet::from_iter(names))
        };
        MutationRun {
            mutants,
            skipped: catalog.skipped.clone(),
            sources: catalog.sources.clone(),
            tests: names(false),
            flaky: names(true),
            matrix: self.options.matrix,
            shards: Vec::new(),
            unjudged: Vec::new(),
        }
    }
}

/// Tells of the tests that fail on the original, and gives the error that ends the operation.
fn refuse(failures: &[BrokenTest], events: &Events) -> Error {
    for BrokenTest { test, output } in failures {
        events.emit(Event::TestFailed { name: &test.name, target: &test.target, output });
    }
    Error::TestsFailed(format!(
        "{} failed with no mutant on: {}\nFix that first, or leave a test out with `-- --skip NAME`.",
        counted(failures.len(), "test"),
        some_of(failures.iter().map(|failure| &*failure.test.name), 10),
    ))
}

impl BrokenTest {
    /// The failure of a doctest that does not compile as it should.
    fn of_decided(test: &TestCase) -> Option<Self> {
        let TestKind::Decided { outcome: Outcome::Failed, output } = &test.kind else { return None };
        Some(Self { test: baseline::name(test), output: output.clone() })
    }
}
