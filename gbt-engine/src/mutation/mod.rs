//! Mutation testing: one build that holds every mutant, and the runs that judge them.
//!
//! [`Mutants`] is the mode of the build, and [`Catalog`] what came of it. A [`Lab`] runs each test once to see
//! what it reaches and infects, and then gives each mutant only the tests that could kill it.

mod audit;
mod baseline;
mod cache;
mod catalog;
mod choice;
pub(crate) mod executor;
mod grants;
mod judge;
mod limits;
mod mode;
#[cfg(unix)]
mod server;
pub(crate) mod stored;

use baseline::Failure;
pub use catalog::Catalog;
pub use choice::MutantChoice;
pub use limits::Allowance;
pub use mode::{CrateMutants, Mutants, RUNTIME, complaints};

use crate::engine::OnDisk;
use crate::{Advance, Event, Events, Phase};
use baseline::Baseline;
use cache::{Decision, Entry};
use executor::Executor;
use gbt_analysis::mutation::{Planner, Profile};
use gbt_model::Outcome;
use gbt_model::mutation::{Judged, Mutant, MutantId, MutationRun, Verdict};
use gbt_model::words::{counted, some_of};
use gbt_runner::isolation::{Needs, Sandbox, Sharing, Turns};
use gbt_runner::{Build, Result, TestCase, TestKind, in_parallel};
use gbt_store::{Journal, Store, files};
use parking_lot::Mutex;
use std::collections::{BTreeSet, HashMap};

/// How to judge mutants.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether to go on after a mutant's first kill.
    pub matrix: bool,
    /// Whether to forget the verdicts of earlier runs.
    pub fresh: bool,
    /// What a test may use.
    pub allowance: Allowance,
}

/// A build whose tests have passed on the original, ready to judge its mutants.
pub struct Lab<'a> {
    /// The tests that run.
    pub tests: Vec<TestCase>,
    /// What each of them does on the original.
    pub profiles: Vec<Profile>,
    /// The hash of all that the verdicts depend on.
    pub key: gbt_model::ContentHash,
    /// How it judges.
    pub options: Options,
    executor: Executor,
    /// What each test needs, and its mutants get.
    pub(crate) needs: Vec<Needs>,
    turns: Turns,
    jobs: usize,
    journal: Journal<Entry>,
    decided: HashMap<MutantId, Decision>,
    /// The tests that have been shown not to be flaky.
    audited: BTreeSet<usize>,
    events: &'a Events,
}

impl<'a> Lab<'a> {
    /// Runs the baseline, or takes it and the verdicts so far from `store` if nothing has changed.
    pub fn open(
        build: &'a Build<CrateMutants>,
        store: &Store,
        options: Options,
        events: &'a Events,
    ) -> Result<Self> {
        let (tests, decided): (Vec<_>, Vec<_>) = build.tests(events)?.into_iter().partition(TestCase::runs);
        let broken: Vec<_> = decided.iter().filter_map(Failure::of_decided).collect();
        if !broken.is_empty() {
            return Err(refuse(&broken, events));
        }
        Sandbox::announce(events);
        let (executor, jobs, code) = (Executor::default(), build.jobs(), build.texts().concat());
        let sharing = Sharing::of(&code, options.allowance.overlap);
        let key = cache::key(build, &code, store, &tests, options.allowance);
        let mut entries = if options.fresh {
            Vec::new()
        } else {
            cache::load(store, &OnDisk { root: &build.workspace.root, environment: Some(key) }, events)
        };
        if entries.is_empty() {
            let baseline =
                Baseline { tests: &tests, executor: &executor, allowance: options.allowance, events };
            match baseline.run(build, sharing)? {
                Ok((profiles, needs)) => {
                    entries.extend([Entry::Baseline { key, profiles }, Entry::Needs(needs)])
                }
                Err(failures) => return Err(refuse(&failures, events)),
            }
        }
        let journal = store.start_journal(&cache::VERDICTS, &entries)?;
        let (profiles, needs, turns, decided, audited) = Default::default();
        let mut lab = Self {
            tests,
            profiles,
            key,
            options,
            executor,
            needs,
            turns,
            jobs,
            journal,
            decided,
            audited,
            events,
        };
        entries.into_iter().for_each(|entry| lab.learn(entry));
        lab.turns = build.turns(&lab.tests, &lab.needs, sharing);
        grants::announce(build, &lab.tests, &lab.needs, events);
        if lab.tests.is_empty() {
            events.warn("no test was selected, so every mutant survives");
        }
        Ok(lab)
    }

    /// Judges the mutants of `catalog`.
    pub fn judge(&mut self, catalog: &Catalog) -> Result<MutationRun> {
        let events = self.events;
        let settled = &|mutant: &Mutant, verdict: &Verdict| {
            events.emit(Event::Judged { mutant, verdict, source: &catalog.sources[&mutant.file] })
        };
        let viable = &catalog.viable;
        self.decided.retain(|_, it| it.matrix == self.options.matrix || it.blamed.is_empty());
        let known: Vec<_> = viable.iter().filter_map(|it| Some((it, self.decided.get(&it.id)?))).collect();
        if !known.is_empty() {
            events.emit(Event::Reusing { known: known.len(), all: viable.len() });
        }
        known.into_iter().for_each(|(mutant, decision)| settled(mutant, &decision.verdict));
        // Each test that proves flaky reopens the mutants that it seemed to kill.
        loop {
            self.decide(viable.iter().filter(|it| !self.decided.contains_key(&it.id)).collect(), settled)?;
            let findings = self.audit(viable)?;
            if findings.is_empty() {
                return Ok(self.results(catalog));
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
        let (open, planner) = (self.turns.spread(open, self.jobs), Planner::new(&self.profiles));
        let missed = Mutex::new(0);
        self.events.emit(Event::Started { phase: Phase::Mutating, steps: open.len() });
        let entries = in_parallel(&open, self.jobs, |mutant| {
            let decision = self.decide_one(mutant, &planner)?;
            let mut missed = missed.lock();
            *missed += usize::from(decision.blamed.is_empty());
            settled(mutant, &decision.verdict);
            self.events.emit(Event::Advanced(Advance::Mutant { survivors: *missed }));
            let entry = Entry::Decided(mutant.id, decision);
            self.journal.append(&entry)?;
            Ok(entry)
        });
        self.events.emit(Event::Finished);
        entries?.into_iter().for_each(|entry| self.learn(entry));
        Ok(())
    }

    /// Does `run` once `tests` have their turn, and clears away what they leave in the target directory only under a
    /// mutant. A lock file that stayed would fail them for every later one.
    pub(crate) fn in_turn<T>(&self, tests: &[usize], run: impl FnOnce() -> T) -> T {
        let _turn = self.turns.take(tests);
        let transient = |test: &usize| self.tests[*test].launch.sandbox.transient(&self.needs[*test]);
        let transient = Vec::from_iter(tests.iter().flat_map(transient));
        let ran = run();
        transient.into_iter().for_each(|path| _ = files::remove(path));
        ran
    }

    fn learn(&mut self, entry: Entry) {
        match entry {
            Entry::Baseline { profiles, .. } => self.profiles = profiles,
            Entry::Needs(needs) => self.needs = needs,
            Entry::Decided(id, decision) => _ = self.decided.insert(id, decision),
            Entry::Steady(test) => _ = self.audited.insert(test),
            Entry::Flaky(test) => {
                self.profiles[test].flaky = true;
                self.decided.retain(|_, it| !it.blamed.contains(&test));
            }
        }
    }

    fn results(&self, catalog: &Catalog) -> MutationRun {
        let viable = catalog.viable.iter().map(|it| (it, self.decided[&it.id].verdict.clone()));
        let unviable = catalog.unviable.iter().map(|(it, message)| (it, Verdict::unviable(message.clone())));
        let mut mutants: Vec<_> = viable
            .chain(unviable)
            .map(|(mutant, verdict)| Judged { mutant: mutant.clone(), verdict })
            .collect();
        mutants.sort_by_cached_key(|it| it.mutant.order());
        let names = |flaky: bool| {
            let names = self.profiles.iter().filter(|it| it.flaky == flaky).map(|it| it.test.clone());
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
        }
    }
}

/// Tells of the tests that fail on the original, and gives the error that ends the operation.
fn refuse(failures: &[Failure], events: &Events) -> gbt_runner::Error {
    for Failure { test, output } in failures {
        events.emit(Event::TestFailed { name: &test.name, target: &test.target, output });
    }
    gbt_runner::Error::TestsFailed(format!(
        "{} failed with no mutant on: {}\nFix that first, or leave a test out with `-- --skip NAME`.",
        counted(failures.len(), "test"),
        some_of(failures.iter().map(|failure| &*failure.test.name), 10),
    ))
}

impl Failure {
    /// The failure of a doctest that does not compile as it should.
    fn of_decided(test: &TestCase) -> Option<Self> {
        let TestKind::Decided { outcome: Outcome::Failed, output } = &test.kind else { return None };
        Some(Self { test: baseline::name(test), output: output.clone() })
    }
}
