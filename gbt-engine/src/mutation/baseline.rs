//! The runs of the original, which tell what each test reaches, infects and needs.
//!
//! Each test is first watched, with nothing confined, and then confirmed in the way that its mutants will run. One that
//! fails at either step is tried alone, with a little more each time, until it passes.

use super::Allowance;
use super::company::{Ensemble, sharers};
use super::job::{JobRun, TestJob};
use super::limits::QUICK;
use crate::source_facts::SourceFacts;
use crate::{Events, Phase};
use camino::Utf8Path;
use gbt_analysis::mutation::{Entered, JobEnd, Profile};
use gbt_model::ContentHash;
use gbt_model::mutation::observation::{EARLY_LOG_MARK, LOG_VAR, OPAQUE, REACHED, SwitchLog};
use gbt_model::mutation::{Mutant, TestName};
use gbt_runner::{
    Error, Footprint, Launch, Leave, Limits, Loss, Mail, Needs, Result, TestCase, TestKind, Testbed,
    Transcript, find_company, in_parallel, naming_test, warn_of_losses,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The file in which a run of the original notes what it reaches.
const LOG: Mail = Mail {
    variable: LOG_VAR,
    named: Some("log"),
    given: None,
    wanted: Some("log"),
    mark: Some(EARLY_LOG_MARK),
};

/// A test that fails on the original.
#[derive(Clone, Debug)]
pub struct BrokenTest {
    pub test: TestName,
    /// What it printed, and how it ended.
    pub output: String,
}

pub fn name(test: &TestCase) -> TestName {
    TestName { target: test.target.clone(), name: test.name.clone() }
}

/// What each test does on the original.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OriginalSuite {
    pub profiles: Vec<Profile>,
    /// What each needs, and its mutants get.
    pub needs: Vec<Needs>,
    pub details: Vec<TestDetails>,
    pub ensembles: Vec<Ensemble>,
}

/// What one test's runs depend on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestDetails {
    pub entered: Entered,
    /// The files with mutants that it compiles for itself, and so without switches.
    pub compiles: BTreeSet<String>,
    /// The Rust files that it reads.
    pub reads: BTreeSet<String>,
    /// Whether any edit may change it: it needs other tests, or has lost what it recorded.
    pub is_opaque: bool,
    /// A hash of its folder, variables, arguments and runner.
    pub surroundings: ContentHash,
}

/// A test that need not be run again.
pub type KnownTest = (Profile, Needs, TestDetails);

/// Runs `tests` on the original.
pub struct BaselineRunner<'a> {
    pub tests: &'a [TestCase],
    /// See [`TestDetails::surroundings`].
    pub surroundings: &'a [ContentHash],
    /// The files that the results rest on.
    pub sources: &'a [&'a String],
    pub testbed: &'a Testbed,
    pub source: &'a SourceFacts,
    /// All mutants, chosen or not.
    pub mutants: &'a [&'a Mutant],
    /// The workspace's folder.
    pub root: &'a Utf8Path,
    pub allowance: Allowance,
    pub events: &'a Events,
}

/// One run of a test, and what it was given.
#[derive(Clone)]
struct BaselineRun {
    end: JobEnd,
    profile: Profile,
    needs: Needs,
    details: TestDetails,
    loss: Option<Loss>,
    /// Whether it is from an earlier baseline, and needs no more looking at.
    is_known: bool,
}

impl BaselineRun {
    fn passed(&self) -> bool {
        self.end == JobEnd::Passed
    }
}

impl BaselineRunner<'_> {
    /// Runs the tests that are not `known`, and the ensembles that are not among those that are `seen`. The inner error has
    /// the tests that fail however they are run.
    pub fn run(
        &self,
        known: &[Option<KnownTest>],
        seen: &[Ensemble],
    ) -> Result<Result<OriginalSuite, Vec<BrokenTest>>> {
        let mut runs =
            self.events.phase(Phase::Baseline, known.iter().filter(|test| test.is_none()).count(), || {
                let watch = |test: usize| match known[test].clone() {
                    Some((profile, needs, details)) => Ok(BaselineRun {
                        end: JobEnd::Passed,
                        profile,
                        needs,
                        details,
                        loss: None,
                        is_known: true,
                    }),
                    None => self
                        .watch(test, Needs::NOTHING, false)
                        .inspect(|_| self.events.advance(&self.tests[test].name)),
                };
                self.testbed.by_target(self.tests, || self.source.guess(), watch)
            })?;
        let doubted = Vec::from_iter((0..runs.len()).filter(|test| !runs[*test].passed()));
        for &test in &doubted {
            runs[test] = self.watch(test, Needs::NOTHING, false)?;
        }
        let recovered = Vec::from_iter(doubted.into_iter().filter(|test| runs[*test].passed()));
        let failures = self.mend_failures(&mut runs)?;
        if !failures.is_empty() {
            return Ok(Err(failures));
        }
        if let Some(test) = runs.iter().position(|run| run.loss == Some(Loss::Unheard)) {
            let (name, why) = (&self.tests[test].name, Loss::Unheard);
            return Err(Error::Invalid(format!(
                "no mutant can be turned on in {name}: {why}; change the runner, or run without it"
            )));
        }
        self.note_reads(&mut runs);
        Footprint::forget_idle_reads(runs.iter_mut().filter_map(|run| run.needs.footprint.as_mut()));
        let turns = self.testbed.turns(
            self.tests,
            &Vec::from_iter(runs.iter().map(|run| run.needs.clone())),
            self.source.sharing(self.allowance.overlap),
        );
        // A test that shares nothing cannot have been disturbed.
        recovered.into_iter().for_each(|test| runs[test].profile.flaky = !turns.clashes(test));
        let confirmed = in_parallel(&Vec::from_iter(0..runs.len()), self.testbed.jobs, |&test| {
            let _turn = turns.take(&[test]);
            self.confirm(test, &runs[test])
        })?;
        for (test, confirmed) in confirmed.into_iter().enumerate() {
            runs[test] = confirmed.map_or_else(|| self.ease_confinement(test, &runs[test]), Ok)?;
        }
        let losses =
            self.tests.iter().zip(&runs).filter_map(|(case, run)| Some((run.loss.as_ref()?, &case.name)));
        warn_of_losses(losses, "what it reaches is not known, and it is run for every mutant", self.events);
        let (profiles, needs, details): (Vec<_>, Vec<_>, _) =
            runs.into_iter().enumerate().map(|(test, run)| self.conclude(test, run)).collect();
        let ensembles = self.ensembles(&profiles, &needs, seen)?;
        Ok(Ok(OriginalSuite { profiles, needs, details, ensembles }))
    }

    /// Notes which of `runs` read the source, and which compile it.
    fn note_reads(&self, runs: &mut [BaselineRun]) {
        let mutated = BTreeSet::from_iter(self.mutants.iter().map(|mutant| &mutant.file));
        for file in self.sources.iter().filter(|file| file.ends_with(".rs")) {
            let path = gbt_store::files::real(&self.root.join(file));
            for BaselineRun { needs, details, .. } in &mut *runs {
                let Some(seen) = needs.footprint.as_ref().filter(|seen| seen.read.contains(&path)) else {
                    continue;
                };
                details.reads.insert((*file).clone());
                details
                    .compiles
                    .extend((mutated.contains(file) && seen.has_compiled(&path)).then(|| (*file).clone()));
            }
        }
    }

    /// Runs together the tests that may share state. Those that fail so on the original can kill nothing so.
    fn ensembles(&self, profiles: &[Profile], needs: &[Needs], seen: &[Ensemble]) -> Result<Vec<Ensemble>> {
        let is_fit = |test: usize| {
            self.tests[test].kind == TestKind::Libtest && self.testbed.sandbox.is_plain(&needs[test])
        };
        let mut ensembles = Vec::new();
        for tests in sharers(profiles, is_fit, &self.source.state_users(), self.mutants) {
            if let Some(known) = seen.iter().find(|ensemble| ensemble.tests == tests) {
                ensembles.push(known.clone());
                continue;
            }
            let time =
                self.allowance.control_time(&Vec::from_iter(tests.iter().map(|test| &profiles[*test])));
            let limits = Limits { time: Some(time), memory: Some(self.allowance.memory()) };
            let cases = tests.iter().map(|test| &self.tests[*test]).collect();
            let job = TestJob { cases, env: Vec::new(), mail: Some(LOG), limits, needs: &needs[tests[0]] };
            let JobRun { end, run } =
                self.testbed.tidying(tests.iter().map(|test| &needs[*test]), || job.run())?;
            ensembles.extend((end == JobEnd::Passed).then(|| Ensemble {
                tests,
                seen: SwitchLog::from_log(&run.mail),
                entered: Entered::of(&run.marks),
            }));
        }
        Ok(ensembles)
    }

    /// Replaces each of `runs` that has failed with one that passes, and returns the tests for which there is none.
    fn mend_failures(&self, runs: &mut [BaselineRun]) -> Result<Vec<BrokenTest>> {
        let mut failed = BTreeSet::new();
        for (test, run) in runs.iter_mut().enumerate().filter(|(_, run)| !run.passed()) {
            match self.mend(test, run)? {
                Some(mended) => *run = mended,
                None => _ = failed.insert(test),
            }
        }
        let limits = Limits { time: self.allowance.baseline_time, memory: None };
        let ended = failed.iter().copied().filter(|test| runs[*test].end == JobEnd::Failed).collect();
        let durations = Vec::from_iter(runs.iter().map(|run| run.profile.duration));
        for (test, after) in find_company(self.tests, &durations, &ended, self.testbed.jobs, limits)? {
            let together = self.watch(test, &Needs { after, ..Needs::default() }, false)?;
            let mended = if together.passed() { Some(together) } else { self.mend(test, &together)? };
            if let Some(mended) = mended {
                runs[test] = mended;
                failed.remove(&test);
            }
        }
        let failure = |test: usize| {
            let last = self.tests[test].launch(&Launch { limits, ..Launch::test(&self.tests[test]) })?;
            Ok(BrokenTest {
                test: name(&self.tests[test]),
                output: format!("{}\nThe test {}.\n", Transcript(&last.output).own_output(), last.exit),
            })
        };
        failed.into_iter().map(failure).collect()
    }

    /// A run that passes, of a test that has `failed` alone: with the least that it needs, or as a flaky one.
    fn mend(&self, test: usize, failed: &BaselineRun) -> Result<Option<BaselineRun>> {
        let with = |unlimited, shares_temp, leave| {
            self.watch(test, &Needs { shares_temp, leave, ..failed.needs.clone() }, unlimited)
        };
        let as_flaky = |mut run: BaselineRun| {
            run.profile.flaky = true;
            Some(run)
        };
        if failed.end == JobEnd::OutOfTime {
            return Ok(None);
        }
        let mut least = with(true, true, Leave::All)?;
        if !least.passed() {
            for _ in 0..if failed.profile.duration < QUICK { 10 } else { 0 } {
                if let usual @ BaselineRun { end: JobEnd::Passed, .. } = with(false, false, Leave::None)? {
                    return Ok(as_flaky(usual));
                }
            }
            return Ok(None);
        }
        for (unlimited, shares_temp) in [(true, false), (false, true), (true, true)] {
            if let eased @ BaselineRun { end: JobEnd::Passed, .. } =
                with(unlimited, shares_temp, Leave::None)?
            {
                least = eased;
                break;
            }
        }
        // It was for want of that, unless it passes without it too.
        let usual = with(false, false, Leave::None)?;
        Ok(if usual.passed() { as_flaky(usual) } else { Some(least) })
    }

    /// Runs a test again as its mutants will be, unless that is slow and cannot matter. `None` if it fails.
    fn confirm(&self, test: usize, first: &BaselineRun) -> Result<Option<BaselineRun>> {
        let is_usual = first.needs.footprint.as_ref().is_some_and(|footprint| !footprint.is_unusual)
            && self.testbed.sandbox.is_plain(&first.needs);
        if first.is_known || first.profile.flaky || is_usual && first.profile.duration >= QUICK {
            return Ok(Some(first.clone()));
        }
        let again = self.observe(test, &first.needs, first.profile.unlimited, Some(&first.profile))?;
        let mut both = BaselineRun { loss: first.loss.clone().or(again.loss.clone()), ..first.clone() };
        both.details.entered.add(&again.details.entered);
        let Profile { seen, duration, .. } = &mut both.profile;
        *duration = again.profile.duration.min(*duration);
        // If it goes another way, neither run shows that a mutant is harmless.
        if again.profile.seen != *seen {
            again
                .profile
                .seen
                .sites
                .iter()
                .for_each(|(site, flags)| *seen.sites.entry(*site).or_default() |= flags);
            seen.sites.values_mut().for_each(|flags| *flags |= OPAQUE);
            seen.steps = seen.steps.max(again.profile.seen.steps);
            seen.threads |= again.profile.seen.threads;
        }
        Ok(again.passed().then_some(both))
    }

    /// Finds the least leave with which a test passes, when it has passed `first` and then failed confined.
    fn ease_confinement(&self, test: usize, first: &BaselineRun) -> Result<BaselineRun> {
        if self.confirm(test, first)?.is_none() {
            let unwatched = first.needs.footprint.is_none().then_some(Leave::Workspace);
            for leave in [Leave::OwnProcess, Leave::Signals].into_iter().chain(unwatched).chain([Leave::All])
            {
                let eased = BaselineRun { needs: Needs { leave, ..first.needs.clone() }, ..first.clone() };
                // Chance must not let a mutant out, so it has to pass twice, and then fail once more as it was.
                if let Some(once) = self.confirm(test, &eased)?
                    && let Some(twice) = self.confirm(test, &once)?
                {
                    match self.confirm(test, first)? {
                        None => return Ok(twice),
                        Some(_) => break,
                    }
                }
            }
        }
        Ok(BaselineRun { profile: Profile { flaky: true, ..first.profile.clone() }, ..first.clone() })
    }

    fn conclude(&self, test: usize, run: BaselineRun) -> KnownTest {
        let BaselineRun { mut profile, needs, mut details, loss, .. } = run;
        details.is_opaque |= loss.is_some() || !needs.after.is_empty();
        if loss.is_some() {
            for mutant in self.mutants {
                *profile.seen.sites.entry(mutant.switch.site).or_default() |= REACHED | OPAQUE;
            }
            // Its steps are not known either, and this gives it the larger budget.
            profile.seen.threads = true;
        }
        let is_alone = profile.unlimited || profile.seen.threads || !self.testbed.sandbox.is_plain(&needs);
        profile.shares_process = self.tests[test].kind == TestKind::Libtest && !is_alone;
        (profile, needs, details)
    }

    fn watch(&self, test: usize, needs: &Needs, unlimited: bool) -> Result<BaselineRun> {
        self.observe(test, needs, unlimited, None)
    }

    /// Runs a test on the original: watched, or confined if it has been `seen` to pass.
    fn observe(
        &self,
        test: usize,
        needs: &Needs,
        unlimited: bool,
        seen: Option<&Profile>,
    ) -> Result<BaselineRun> {
        let (case, memory) = (&self.tests[test], (!unlimited).then(|| self.allowance.memory()));
        let limits = match seen {
            Some(profile) => Limits { time: Some(self.allowance.control_time(&[profile])), memory },
            None => Limits { time: self.allowance.baseline_time, memory }.for_tests(needs.after.len() + 1),
        };
        let job = TestJob { cases: vec![case], env: Vec::new(), mail: Some(LOG), limits, needs };
        let JobRun { end, run } = match seen {
            Some(_) => job.run()?,
            None => naming_test(&case.name, self.events, || job.rehearse())?,
        };
        let (seen, duration) = (SwitchLog::from_log(&run.mail), run.duration);
        let profile =
            Profile { test: name(case), seen, duration, shares_process: false, unlimited, flaky: false };
        // A child finds the orders of a process that was started, and not those of one that was forked.
        let leave =
            if SwitchLog::has_adopted(&run.mail) { needs.leave.max(Leave::OwnProcess) } else { needs.leave };
        Ok(BaselineRun {
            end,
            profile,
            needs: Needs { footprint: run.footprint, leave, ..needs.clone() },
            details: TestDetails {
                entered: Entered::of(&run.marks),
                surroundings: self.surroundings[test],
                ..TestDetails::default()
            },
            loss: run.loss,
            is_known: false,
        })
    }
}
