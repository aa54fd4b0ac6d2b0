//! Mutation testing: one build that holds every mutant, and the runs that judge them.
//!
//! [`Mutants`] is the mode of the build, and [`Catalog`] what came of it. A [`Lab`] runs each test once to see
//! what it reaches and infects, and then gives each mutant only the tests that could kill it.

mod audit;
mod baseline;
mod cache;
mod catalog;
pub(crate) mod executor;
mod grants;
mod judge;
mod limits;
mod mode;
#[cfg(unix)]
mod server;

pub use baseline::Failure;
pub use catalog::Catalog;
pub use limits::Allowance;
pub use mode::{CrateMutants, Mutants, RUNTIME, complaints};

use crate::isolation::{Needs, Sandbox, Sharing, Turns};
use crate::store::{Format, Journal, Stored};
use crate::{Build, Event, Events, Result, Store, TestCase, TestKind, files, in_parallel};
use baseline::Baseline;
use cache::{Decision, Entry};
use executor::Executor;
use gbt_analysis::mutation::{Planner, Profile};
use gbt_model::Outcome;
use gbt_model::mutation::{Judged, Mutant, MutantId, MutationRun, Verdict};
use parking_lot::Mutex;
use std::collections::{BTreeSet, HashMap};

impl Stored for MutationRun {
    const FORMAT: Format = Format { kind: "mutants", version: 1 };
}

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
    events: &'a dyn Events,
}

impl<'a> Lab<'a> {
    /// Runs the baseline, or takes it and the verdicts so far from `store` if nothing has changed. The inner
    /// error has the tests that fail on the original.
    pub fn open(
        build: &'a Build<CrateMutants>,
        store: &Store,
        options: Options,
        events: &'a dyn Events,
    ) -> Result<Result<Self, Vec<Failure>>> {
        let (tests, decided): (Vec<_>, Vec<_>) = build.tests(events)?.into_iter().partition(TestCase::runs);
        let broken: Vec<_> = decided.iter().filter_map(Failure::of_decided).collect();
        if !broken.is_empty() {
            return Ok(Err(broken));
        }
        Sandbox::announce(events);
        let (executor, jobs, code) = (Executor::default(), build.jobs(), build.texts().concat());
        let sharing = Sharing::of(&code, options.allowance.overlap);
        let key = cache::key(build, &code, store, &tests, options.allowance);
        let mut entries = if options.fresh { Vec::new() } else { cache::load(store, key, events) };
        if entries.is_empty() {
            let baseline =
                Baseline { tests: &tests, executor: &executor, allowance: options.allowance, events };
            match baseline.run(build, sharing)? {
                Ok((profiles, needs)) => {
                    entries.extend([Entry::Baseline { key, profiles }, Entry::Needs(needs)])
                }
                Err(failures) => return Ok(Err(failures)),
            }
        }
        let journal = store.start_journal(&entries)?;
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
        Ok(Ok(lab))
    }

    /// Judges the mutants of `catalog`. `settled` hears of each verdict as it comes, and again if it changes.
    pub fn judge(
        &mut self,
        catalog: &Catalog,
        settled: &(dyn Fn(&Mutant, &Verdict) + Sync),
    ) -> Result<MutationRun> {
        let viable = &catalog.viable;
        self.decided.retain(|_, it| it.matrix == self.options.matrix || it.blamed.is_empty());
        let known: Vec<_> = viable.iter().filter_map(|it| Some((it, self.decided.get(&it.id)?))).collect();
        if !known.is_empty() {
            self.events.status("Reusing", &format!("{} of {} verdicts", known.len(), viable.len()));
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
        self.events.emit(Event::Started { verb: "Mutating", steps: open.len() });
        let entries = in_parallel(&open, self.jobs, |mutant| {
            let decision = self.decide_one(mutant, &planner)?;
            let mut missed = missed.lock();
            *missed += usize::from(decision.blamed.is_empty());
            settled(mutant, &decision.verdict);
            self.events.emit(Event::Advanced(&format!("{missed} survived")));
            let entry = Entry::Decided(mutant.id, decision);
            self.journal.append(&entry).map(|()| entry)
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

impl Failure {
    /// The failure of a doctest that does not compile as it should.
    fn of_decided(test: &TestCase) -> Option<Self> {
        let TestKind::Decided { outcome: Outcome::Failed, output } = &test.kind else { return None };
        Some(Self { test: baseline::name(test), output: output.clone() })
    }
}
