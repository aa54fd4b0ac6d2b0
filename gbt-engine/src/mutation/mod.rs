//! Mutation testing: one build that holds every mutant, and the runs that judge them.
//!
//! A [`Catalog`] lists the mutants of the build. A `Lab` runs each test once to see what it reaches and infects, and
//! then gives each mutant only the tests that could kill it.

mod audit;
mod baseline;
mod cache;
mod carry;
mod catalog;
mod choice;
mod circumstances;
mod company;
mod exclusion;
mod foreign;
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
pub(crate) use exclusion::names;
pub use foreign::CargoMutantsSettings;
pub use limits::Allowance;

use crate::affected::Affected;
use crate::rewriting::Build;
use crate::source_facts::SourceFacts;
use crate::{Advance, Engine, Event, Events, Phase};
use baseline::{BaselineRunner, BrokenTest, OriginalSuite};
use cache::{JournalEntry, Ledger, MutantRecord};
use carry::Carry;
use circumstances::Circumstances;
use gbt_analysis::mutation::{Planner, Profile, Trials};
use gbt_analysis::propagation::Findings;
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
use judge::MutantDecision;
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
    pub options: JudgeOptions,
    /// All of the build, chosen or not.
    mutants: Vec<&'a Mutant>,
    ledger: Ledger,
    carry: Carry,
    testbed: &'a Testbed,
    in_build: BuildRuns,
    rebuilds: Rebuilds<'a>,
    /// The tests that failed with a mutant on, and then passed with the same.
    wavering: Mutex<BTreeSet<usize>>,
    pub source: SourceFacts,
    turns: Turns,
    journal: Journal<JournalEntry>,
    decided: HashMap<MutantId, MutantDecision>,
    /// Those of them whose verdict is an earlier run's.
    reused: BTreeSet<MutantId>,
    events: &'a Events,
}

/// All that a [`Lab`] takes from a build.
struct LabSetup<'a, 'b> {
    testbed: &'a Testbed,
    /// The tests that run, and a hash of the surroundings of each.
    tests: (Vec<TestCase>, Vec<ContentHash>),
    source: SourceFacts,
    /// All mutants, chosen or not.
    mutants: Vec<&'a Mutant>,
    in_build: BuildRuns,
    circumstances: Circumstances,
    /// What has changed between a ledger and those circumstances, unless anything can have.
    compare: &'b dyn Fn(&Ledger, &Circumstances) -> Option<Affected>,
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
    /// Takes from the store what still holds, and runs the rest of the baseline.
    pub fn open(engine: &'a Engine, build: &'a Build, options: JudgeOptions) -> Result<Self> {
        let Engine { store, events, .. } = engine;
        let (tests, decided): (Vec<_>, Vec<_>) = build.tests(events)?.into_iter().partition(TestCase::runs);
        let broken: Vec<_> = decided.iter().filter_map(BrokenTest::of_decided).collect();
        if !broken.is_empty() {
            return Err(refuse(&broken, events));
        }
        warn_if_unconfined(events);
        let (source, rebuilds) = (SourceFacts::of(build), Rebuilds::of(engine, build));
        let surroundings =
            tests.iter().map(|test| ContentHash::of(build.portable(&test.surroundings()))).collect();
        let crates = build.units.iter().filter_map(|unit| unit.output.as_ref());
        let setup = LabSetup {
            testbed: &build.testbed,
            tests: (tests, surroundings),
            mutants: crates.flat_map(|found| &found.mutants.viable).collect(),
            in_build: BuildRuns::of(build)?,
            circumstances: Circumstances::of(
                engine,
                build,
                &source.quoted_names(),
                &rebuilds,
                options.allowance,
            ),
            source,
            compare: &|then, now| then.circumstances.compare(&then.suite, now, engine, build),
        };
        Ok(Self { rebuilds, ..Self::set_up(setup, store, options, events)? })
    }

    fn set_up(
        setup: LabSetup<'a, '_>,
        store: &Store,
        options: JudgeOptions,
        events: &'a Events,
    ) -> Result<Self> {
        let LabSetup {
            testbed,
            tests: (tests, surroundings),
            source,
            mutants,
            in_build,
            circumstances,
            compare,
        } = setup;
        let (root, allowance) = (&circumstances.root.clone(), options.allowance);
        let earlier = (!options.fresh).then(|| Ledger::load(store, events)).flatten();
        let changed = earlier.and_then(|earlier| Some((compare(&earlier, &circumstances)?, earlier)));
        let mut carry = changed
            .map(|(affected, earlier)| Carry::new(earlier, affected, &tests, &surroundings))
            .unwrap_or_default();
        let baseline = BaselineRunner {
            tests: &tests,
            surroundings: &surroundings,
            sources: &Vec::from_iter(circumstances.scope.inventory.basis.files.keys()),
            testbed,
            source: &source,
            mutants: &mutants,
            root,
            allowance,
            events,
        };
        let run = |known: Vec<_>| -> Result<OriginalSuite> {
            baseline.run(&known, &carry.ensembles())?.map_err(|failures| refuse(&failures, events))
        };
        let mut suite = carry.whole_suite(root).map_or_else(|| run(carry.known(&tests, root)), Ok)?;
        if carry.misses_writes(&suite) {
            suite = run(vec![None; tests.len()])?;
        }
        // A save calls the work off, and may have kept the comparison from finding anything.
        testbed.token.check()?;
        let ledger = carry.ledger(circumstances, suite);
        let (wavering, decided, reused, rebuilds) = Default::default();
        let (journal, needs) = (ledger.save(store)?, &ledger.suite.needs);
        let turns = testbed.turns(&tests, needs, source.sharing(allowance.overlap));
        grants::announce(testbed, root, &tests, needs, events);
        let rebuilders =
            tests.iter().zip(&ledger.suite.details).filter(|(_, details)| !details.compiles.is_empty());
        let what = "compiles the workspace for itself, where no mutant is on, so it may fail on a survivor that is really made";
        warn_of(events, what, rebuilders.map(|(test, _)| &test.name));
        if tests.is_empty() {
            events.warn("no test was selected, so every mutant survives");
        }
        Ok(Self {
            tests,
            options,
            mutants,
            ledger,
            carry,
            testbed,
            in_build,
            rebuilds,
            wavering,
            source,
            turns,
            journal,
            decided,
            reused,
            events,
        })
    }

    /// What each test does on the original.
    pub fn profiles(&self) -> &[Profile] {
        &self.ledger.suite.profiles
    }

    /// What each test needs, and its mutants get.
    pub fn needs(&self) -> &[Needs] {
        &self.ledger.suite.needs
    }

    /// Whether the function of `mutant` is new or has changed since an earlier run.
    pub fn is_edited(&self, mutant: &Mutant) -> bool {
        self.carry.has_changed(mutant.function_key)
    }

    /// Those of the `stored` findings that still hold.
    pub fn keep_findings(&self, mut stored: Findings) -> Findings {
        if stored.basis == self.ledger.id {
            return stored;
        }
        let mutants = self.mutants.iter().copied().filter(|_| stored.basis == self.carry.origin());
        let kept = |mutant: &Mutant| {
            let explained = stored.explained.remove(&mutant.id)?;
            Some((mutant.id, self.carry.explanation(mutant, explained, &self.ledger.circumstances)?))
        };
        Findings {
            basis: self.ledger.id,
            explained: mutants.filter_map(kept).collect(),
            ..Findings::default()
        }
    }

    /// Judges the mutants of `catalog`.
    pub fn judge(&mut self, catalog: &Catalog) -> Result<MutationRun> {
        let earlier = BTreeSet::from_iter(self.decided.keys().copied());
        self.recall_all(&catalog.viable)?;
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
        let reused = viable.iter().filter(|mutant| self.reused.contains(&mutant.id)).count();
        if reused > 0 {
            events.emit(Event::Reusing { known: reused, all: viable.len() });
        }
        for mutant in viable.iter().filter(|mutant| !earlier.contains(&mutant.id)) {
            self.verdict_on(mutant).inspect(|verdict| settled(mutant, verdict));
        }
        // Each test that proves flaky reopens the mutants that it seemed to kill.
        loop {
            let open = viable.iter().copied().filter(|mutant| !self.decided.contains_key(&mutant.id));
            let (rebuilt, switched): (Vec<_>, Vec<_>) = open.partition(|mutant| self.rebuilds.holds(mutant));
            self.decide(Phase::Mutating, self.turns.spread(switched, self.testbed.jobs), settled)?;
            self.decide(Phase::Rebuilding, rebuilt, settled)?;
            let findings = self.audit(&viable)?;
            if findings.is_empty() {
                let mut run = MutationRun { unjudged, ..self.results(catalog) };
                let open = run.mutants.extract_if(.., |judged| is_open(&judged.mutant, &judged.verdict));
                run.unjudged.extend(open.map(|judged| judged.mutant.unjudged(Omission::RunsInBuild)));
                return Ok(run);
            }
            for finding in findings {
                self.journal.append(&finding)?;
                if let JournalEntry::Flaky(test) = finding {
                    self.decided.retain(|_, decision| !decision.blamed.contains(&test));
                    self.reused.retain(|id| self.decided.contains_key(id));
                }
                self.ledger.learn(finding);
            }
        }
    }

    /// Decides those of `mutants` that need no run, and that an earlier run has seen.
    fn recall_all(&mut self, mutants: &[Mutant]) -> Result<()> {
        let planner = Planner::new(self.profiles());
        let recall = |mutant: &Mutant| {
            let record =
                self.ledger.records.get(&mutant.id).filter(|_| !self.decided.contains_key(&mutant.id))?;
            let decision = match self.rebuilds.holds(mutant) {
                true => self.recall_edit(mutant, &planner)?,
                false => self.recall(mutant, &record.trials, &planner)?,
            };
            let (then, now) = (&record.verdict, &decision.verdict);
            ((then.status, then.reason) == (now.status, now.reason)).then_some((mutant.id, decision))
        };
        let recalled = Vec::from_iter(mutants.iter().filter_map(recall));
        self.reused.extend(recalled.iter().map(|(id, _)| id));
        self.decided.extend(recalled);
        self.testbed.token.check()
    }

    /// Makes the runs that the `open` mutants are due. Those that are rebuilt take turns, since they share a folder.
    fn decide(
        &mut self,
        phase: Phase,
        open: Vec<&Mutant>,
        settled: &(dyn Fn(&Mutant, &Verdict) + Sync),
    ) -> Result<()> {
        if open.is_empty() {
            return Ok(());
        }
        let (planner, survivors) = (Planner::new(self.profiles()), Mutex::new(0));
        let (is_edit, jobs) = if phase == Phase::Rebuilding { (true, 1) } else { (false, self.testbed.jobs) };
        let decide = |mutant: &&Mutant| {
            // A mutant that no test reaches launches nothing, and so would not notice.
            self.testbed.token.check()?;
            let mut trials: Trials = self
                .ledger
                .records
                .get(&mutant.id)
                .filter(|_| !is_edit)
                .map(|known| known.trials.clone())
                .unwrap_or_default();
            let decision = match is_edit {
                true => self.decide_by_edit(mutant, &mut trials, &planner)?,
                false => self.decide_one(mutant, &mut trials, &planner)?,
            };
            let mut survivors = survivors.lock();
            *survivors += usize::from(decision.verdict.status == Status::Survived);
            settled(mutant, &decision.verdict);
            self.events.emit(Event::Advanced(Advance::Mutant { survivors: *survivors }));
            let (verdict, current) = (decision.verdict.clone(), Some(self.options.matrix));
            let entry = JournalEntry::Tried(
                mutant.id,
                MutantRecord { function: mutant.function_key, trials, verdict, current },
            );
            self.journal.append(&entry)?;
            Ok((mutant.id, decision, entry))
        };
        for (id, decision, entry) in
            self.events.phase(phase, open.len(), || in_parallel(&open, jobs, decide))?
        {
            self.decided.insert(id, decision);
            self.ledger.learn(entry);
        }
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
        self.testbed.tidying(tests.iter().map(|test| &self.needs()[*test]), || job.run())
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
                .profiles()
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
            reused: catalog.viable.iter().filter(|mutant| self.reused.contains(&mutant.id)).count(),
            ..MutationRun::default()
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
