//! Running a build's tests and collecting what each recorded.

use crate::rewriting::Build;
use crate::source_facts::SourceFacts;
use crate::{Event, Events, Phase};
use gbt_analysis::Run;
use gbt_model::{FunctionKey, Outcome, Recording, SkipReason, Skipped, Test, TestEnding, TestTry};
use gbt_runner::{
    Console, Error, Exit, Launch, Limits, Loss, Result, SharingGuess, TargetKind, Task, TestCase, TestRun,
    Testbed, Transcript, find_company, naming_test, warn_of, warn_of_losses,
};
use std::collections::{BTreeSet, HashSet};

/// Runs each of `tests` in a process of its own, within `limits`, and adds it to `run`. Gives also how each ended.
///
/// That is not how `cargo test` runs them. So one that fails is run once more alone, or as often as `retries` says, and then with the tests that
/// come before it in Cargo's process. A warning says so if that helps.
pub fn run_tests(
    build: &Build,
    mut run: Run,
    tests: &[TestCase],
    (limits, retries): (Limits, u8),
    events: &Events,
) -> Result<(Run, Vec<Outcome>)> {
    let (testbed, show_output) = (&build.testbed, build.test_arguments.show_output);
    let runner = SuiteRunner {
        testbed,
        tests,
        limits,
        retries,
        show_output,
        quick_env: without_panic_backtraces(),
        events,
    };
    let attempts = runner.run(|| SourceFacts::of(build).guess())?;
    let outcomes = attempts.iter().map(|attempt| attempt.run.outcome).collect();
    let is_unheard = |attempt: &TestAttempt| attempt.loss == Some(Loss::Unheard);
    if attempts.iter().any(is_unheard)
        && attempts.iter().all(|attempt| attempt.recording == Recording::default())
    {
        return Err(Error::Invalid(format!(
            "no test could be measured: {}; change the runner, or run without it",
            Loss::Unheard
        )));
    }
    let losses =
        tests.iter().zip(&attempts).filter_map(|(case, attempt)| Some((attempt.loss.as_ref()?, &case.name)));
    warn_of_losses(losses, "some code that ran is shown as not covered", events);
    for (case, attempt) in tests.iter().zip(attempts) {
        let last = attempt.as_try(case);
        attempt.announce(case, &last.output, events);
        build.accompanied.lock().extend(attempt.is_accompanied.then(|| case.key()));
        build.unheard.lock().extend(attempt.loss.is_some().then(|| case.key()));
        let duration = case.runs().then_some(attempt.run.duration);
        let (target, name) = case.key();
        let test = Test { name, target, outcome: attempt.run.outcome, duration, shared: false };
        let ending = TestEnding { test, last, failures: attempt.failures };
        events.emit(Event::TestEnded(&ending));
        run.add(ending.test, attempt.recording);
    }
    for ((function, slot), count) in &build.evaluated.lock().0 {
        run.sites.note_evaluated(FunctionKey(*function), *slot as usize, *count);
    }
    set_aside_compile_time_code(build, &mut run);
    run.normalize();
    Ok((run, outcomes))
}

struct SuiteRunner<'a> {
    testbed: &'a Testbed,
    tests: &'a [TestCase],
    limits: Limits,
    retries: u8,
    show_output: bool,
    /// The variables of a test's first run, which spare it a backtrace.
    quick_env: Vec<(&'static str, String)>,
    events: &'a Events,
}

impl SuiteRunner<'_> {
    /// The run of each test that counts.
    fn run(&self, guess: impl FnOnce() -> SharingGuess) -> Result<Vec<TestAttempt>> {
        let Self { testbed, tests, events, .. } = *self;
        let first = |test: usize| {
            let launch = Launch { env: self.quick_env.clone(), ..self.launch(&tests[test], &[]) };
            self.attempt(&tests[test], &launch).inspect(|_| events.advance(&tests[test].name))
        };
        let mut attempts =
            events.phase(Phase::Testing, tests.len(), || testbed.by_target(tests, guess, first))?;
        match self.retries {
            0 => self.retry_alone(&mut attempts)?,
            _ => self.retry_as_asked(&mut attempts)?,
        }
        self.retry_in_company(&mut attempts)?;
        Ok(attempts)
    }

    /// Runs again each test that failed beside others, or without the terminal, or without a backtrace.
    fn retry_alone(&self, attempts: &mut [TestAttempt]) -> Result<()> {
        let was_crowded = self.testbed.jobs > 1 && self.tests.iter().filter(|case| case.runs()).count() > 1;
        let mut helped = Vec::new();
        for (case, first) in
            self.tests.iter().zip(attempts).filter(|(case, first)| case.runs() && first.has_failed())
        {
            let has_ended = first.run.exit != Exit::TimedOut;
            let may_help = was_crowded || has_ended && self.testbed.has_terminal;
            if may_help || has_ended && !self.quick_env.is_empty() {
                let alone =
                    self.attempt(case, &Launch { console: Console::Terminal, ..self.launch(case, &[]) })?;
                // To pass with nothing changed but the backtrace is chance, and the failure stands.
                if may_help || alone.has_failed() {
                    helped.extend((!alone.has_failed()).then_some(&case.name));
                    first.give_way(case, alone);
                }
            }
        }
        let what = "failed and then passed alone, so either flaky, or sharing something, or reading the terminal; \
                    a test group in .config/nextest.toml or `-- --test-threads=1` keeps tests apart";
        warn_of(self.events, what, helped);
        Ok(())
    }

    /// Runs again, alone, each test that failed, until it passes or the retries are used up.
    fn retry_as_asked(&self, attempts: &mut [TestAttempt]) -> Result<()> {
        let mut flaky = Vec::new();
        for (case, attempt) in
            self.tests.iter().zip(attempts).filter(|(case, first)| case.runs() && first.has_failed())
        {
            while attempt.has_failed() && attempt.failures.len() < self.retries.into() {
                attempt.give_way(
                    case,
                    self.attempt(case, &Launch { console: Console::Terminal, ..self.launch(case, &[]) })?,
                );
            }
            flaky.extend((!attempt.has_failed()).then_some(&case.name));
        }
        warn_of(self.events, "failed and then passed on a retry, so flaky", flaky);
        Ok(())
    }

    /// Runs again each failed test that passes after others in its process.
    fn retry_in_company(&self, attempts: &mut [TestAttempt]) -> Result<()> {
        let Self { testbed, tests, limits, events, .. } = *self;
        let failed = (0..tests.len())
            .filter(|test| attempts[*test].has_failed() && attempts[*test].run.exit != Exit::TimedOut);
        let (failed, mut helped) = (BTreeSet::from_iter(failed), Vec::new());
        let durations = Vec::from_iter(attempts.iter().map(|attempt| attempt.run.duration));
        for (test, after) in find_company(tests, &durations, &failed, testbed.jobs, limits)? {
            let together = self.attempt(&tests[test], &self.launch(&tests[test], &after))?;
            if !together.has_failed() {
                helped.push(&tests[test].name);
                attempts[test] = TestAttempt { is_accompanied: true, ..together };
            }
        }
        warn_of(
            events,
            "passed only after earlier tests in one process, so what those ran is counted for them too",
            helped,
        );
        Ok(())
    }

    fn launch<'a>(&self, case: &'a TestCase, after: &'a [String]) -> Launch<'a> {
        let limits = self.limits.for_tests(after.len() + 1);
        Launch { limits, traces: true, ..Launch::of(Task::Test { case, after }) }
    }

    fn attempt(&self, case: &TestCase, launch: &Launch<'_>) -> Result<TestAttempt> {
        let mut run = naming_test(&case.name, self.events, || case.launch(launch))?;
        let lost = |why: String| Error::Invalid(format!("the counts of {} were lost: {why}", case.name));
        let (recording, loss) =
            run.recording().map_err(|error| lost(format!("its trace cannot be read, as {error}")))?;
        if loss.as_ref().is_some_and(Loss::is_full_disk) {
            return Err(lost("the disk is full".into()));
        }
        run.traces = Vec::new();
        if run.outcome != Outcome::Failed && !self.show_output {
            run.output = String::new();
        }
        Ok(TestAttempt { run, recording, loss, is_accompanied: false, failures: Vec::new() })
    }
}

/// The variables that turn backtraces off for panics, if the user has them on. Each process would spend a tenth of a
/// second on its first one, which is shown only if the test fails; such a test is run again.
fn without_panic_backtraces() -> Vec<(&'static str, String)> {
    let Some(chosen) = std::env::var("RUST_BACKTRACE").ok().filter(|value| value != "0") else {
        return Vec::new();
    };
    let for_libraries = std::env::var("RUST_LIB_BACKTRACE").unwrap_or(chosen);
    vec![("RUST_BACKTRACE", "0".into()), ("RUST_LIB_BACKTRACE", for_libraries)]
}

/// One run of a test, without what is no longer needed of it.
struct TestAttempt {
    run: TestRun,
    recording: Recording,
    loss: Option<Loss>,
    /// Whether other tests ran before it in its process.
    is_accompanied: bool,
    /// The tries before it.
    failures: Vec<TestTry>,
}

impl TestAttempt {
    fn has_failed(&self) -> bool {
        self.run.outcome == Outcome::Failed
    }

    fn give_way(&mut self, case: &TestCase, next: Self) {
        let failed = self.as_try(case);
        self.failures.push(failed);
        *self = Self { failures: std::mem::take(&mut self.failures), ..next };
    }

    fn as_try(&self, case: &TestCase) -> TestTry {
        let TestRun { exit, output, duration, .. } = &self.run;
        let output = Transcript(output).own_output();
        let output = match exit {
            _ if !self.has_failed() || !case.runs() => output,
            Exit::Code(101) => output,
            Exit::Code(0) => output + "\nThe test should have panicked.",
            _ => format!("{output}\nThe test {exit}."),
        };
        TestTry { duration: *duration, output }
    }

    fn announce(&self, case: &TestCase, output: &str, events: &Events) {
        if self.has_failed() {
            events.emit(Event::TestFailed { name: &case.name, target: &case.target, output });
        } else if !output.is_empty() {
            events.emit(Event::TestPrinted { name: &case.name, output });
        }
    }
}

/// Lists as skipped the functions of proc macros that neither a unit test nor the build entered. They may well have run in a
/// compiler that a test started, so they are not known to be uncovered.
fn set_aside_compile_time_code(build: &Build, run: &mut Run) {
    let macros = build.workspace.targets().filter(|target| target.kind == TargetKind::ProcMacro);
    let macros: Vec<String> = macros.map(|target| target.crate_name()).collect();
    if macros.is_empty() {
        return;
    }
    let entered: HashSet<FunctionKey> = run
        .recordings
        .iter()
        .flat_map(|recording| recording.functions.keys())
        .chain(run.sites.evaluated.keys())
        .copied()
        .collect();
    let unseen = run.sites.functions.extract_if(.., |function| {
        macros.iter().any(|name| name == function.crate_name()) && !entered.contains(&function.key)
    });
    let reason = SkipReason::Other("runs inside the compiler, where no test is running".into());
    run.sites.skipped.extend(unseen.map(|function| Skipped {
        file: function.file,
        span: function.span,
        name: function.name,
        reason: reason.clone(),
    }));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake_launcher::{FAILS, FakeSuite, Moment, PASSES};

    /// The outcome of each test and whether it needed company, with `jobs` at once.
    fn run(fake: &FakeSuite, jobs: usize, wants_backtraces: bool) -> Result<Vec<(Outcome, bool)>> {
        let quick_env = Vec::from_iter(wants_backtraces.then(|| ("RUST_BACKTRACE", "0".into())));
        let (testbed, tests, events) = (&fake.testbed(jobs), &fake.tests, &fake.events);
        let runner = SuiteRunner {
            testbed,
            tests,
            limits: Limits::default(),
            retries: 0,
            show_output: false,
            quick_env,
            events,
        };
        let attempts = runner.run(|| SharingGuess::Independent)?;
        Ok(attempts.iter().map(|attempt| (attempt.run.outcome, attempt.is_accompanied)).collect())
    }

    const PASSED: (Outcome, bool) = (Outcome::Passed, false);
    const FAILED: (Outcome, bool) = (Outcome::Failed, false);

    fn fails_once(moment: &Moment<'_>) -> Exit {
        if moment.test == "a" && moment.earlier_runs == 0 { FAILS } else { PASSES }
    }

    #[test]
    fn a_test_that_fails_only_in_a_crowd_passes_and_is_named() {
        let fake = FakeSuite::new(&["a", "b"], fails_once);
        assert_eq!(run(&fake, 2, false).unwrap(), [PASSED, PASSED]);
        assert_eq!(fake.launches().len(), 3);
        assert!(fake.has_warned("a: failed and then passed alone"));
    }

    #[test]
    fn a_test_gets_as_many_retries_as_are_asked_for() {
        for (retries, outcome) in [(1, Outcome::Failed), (2, Outcome::Passed), (9, Outcome::Passed)] {
            let fake = FakeSuite::new(&["a"], |moment| if moment.earlier_runs < 2 { FAILS } else { PASSES });
            let (testbed, tests, events) = (&fake.testbed(1), &fake.tests, &fake.events);
            let (limits, quick_env) = Default::default();
            let runner =
                SuiteRunner { testbed, tests, limits, retries, show_output: false, quick_env, events };
            let attempt = runner.run(|| SharingGuess::Independent).unwrap().remove(0);
            assert_eq!((attempt.run.outcome, attempt.failures.len()), (outcome, retries.min(2).into()));
            assert_eq!(fake.has_warned("a: failed and then passed on a retry"), outcome == Outcome::Passed);
        }
    }

    #[test]
    fn a_failure_stands_if_nothing_was_different_the_second_time() {
        for (wants_backtraces, launches) in [(false, 2), (true, 3)] {
            let fake = FakeSuite::new(&["a", "b"], fails_once);
            assert_eq!(run(&fake, 1, wants_backtraces).unwrap(), [FAILED, PASSED]);
            assert_eq!(fake.launches().len(), launches);
        }
    }

    #[test]
    fn a_test_that_needs_an_earlier_one_is_run_after_those_that_pass() {
        let fake = FakeSuite::new(&["broken", "sets_up", "needy", "later"], |moment| match moment.test {
            "broken" => FAILS,
            "needy" if !moment.before.contains(&"sets_up") => FAILS,
            _ => PASSES,
        });
        assert_eq!(run(&fake, 1, false).unwrap(), [FAILED, PASSED, (Outcome::Passed, true), PASSED]);
        assert_eq!(fake.launches()[4..], ["broken sets_up needy", "sets_up needy"]);
        assert!(fake.has_warned("needy: passed only after earlier tests"));
    }

    #[test]
    fn a_test_that_ran_out_of_time_alone_is_not_waited_for_again() {
        let fake = FakeSuite::new(
            &["a", "hangs"],
            |moment| if moment.test == "a" { PASSES } else { Exit::TimedOut },
        );
        assert_eq!(run(&fake, 1, true).unwrap(), [PASSED, FAILED]);
        assert_eq!(fake.launches(), ["a", "hangs"]);
    }

    #[test]
    fn a_cancelled_test_is_neither_failed_nor_retried() {
        let fake = FakeSuite::new(&["a", "b", "c"], |_| PASSES).cancelled_during(1);
        assert!(matches!(run(&fake, 1, true), Err(Error::Cancelled)));
        assert_eq!(fake.launches(), ["a", "b"]);
    }
}
