//! Running a build's tests and collecting what each recorded.

use crate::{Event, Events};
use gbt_analysis::Run;
use gbt_model::{FunctionKey, Outcome, Recording, SiteMap, SkipReason, Skipped, Test};
use gbt_runner::isolation::by_target;
use gbt_runner::suite::{find_company, warn_of_losses};
use gbt_runner::{
    Build, Error, Exit, Loss, Result, RunOptions, Setting, TargetKind, TestCase, TestRun, slow, warn_of,
};
use std::collections::{BTreeSet, HashSet};

/// Runs each of `tests` in a process of its own, and returns what they did in `sites`.
///
/// That is not how `cargo test` runs them. So one that fails is run once more alone, and then with the tests that
/// come before it in Cargo's process. A warning says so if that helps.
pub fn run_tests<O>(
    build: &Build<O>,
    sites: SiteMap,
    tests: &[TestCase],
    options: &RunOptions,
    events: &Events,
) -> Result<Run> {
    let suite = Suite { build, tests, options: RunOptions { trace: true, ..options.clone() }, events };
    let quick = without_panic_backtraces(&suite.options);
    let (first, show_output) = (quick.as_ref().unwrap_or(&suite.options), build.test_arguments.show_output);
    let attempts = events.phase(crate::Phase::Testing, tests.len(), || {
        by_target(build, tests, |test| {
            Attempt::of(&tests[test], first, show_output, events)
                .inspect(|_| events.advance(&tests[test].name))
        })
    });
    let (mut attempts, mut run) = (attempts?, Run::new(sites));
    suite.retry_alone(&mut attempts, quick.is_some())?;
    suite.retry_in_company(&mut attempts)?;
    let losses =
        tests.iter().zip(&attempts).filter_map(|(case, attempt)| Some((attempt.loss.as_ref()?, &case.name)));
    warn_of_losses(losses, "some code that ran is shown as not covered", events);
    for (case, attempt) in tests.iter().zip(attempts) {
        attempt.announce(case, events);
        let duration = case.runs().then_some(attempt.run.duration);
        let (name, target) = (case.name.clone(), case.target.clone());
        run.add(
            Test { name, target, outcome: attempt.run.outcome, duration, shared: false },
            attempt.recording,
        );
    }
    set_aside_compile_time_code(build, &mut run);
    run.normalize();
    Ok(run)
}

struct Suite<'a, O> {
    build: &'a Build<O>,
    tests: &'a [TestCase],
    options: RunOptions,
    events: &'a Events,
}

impl<O> Suite<'_, O> {
    /// Runs again each test that failed beside others, or without the terminal, or that `lacks_backtrace`.
    fn retry_alone(&self, attempts: &mut [Attempt], lacks_backtrace: bool) -> Result<()> {
        let was_crowded = self.build.jobs() > 1 && self.tests.iter().filter(|case| case.runs()).count() > 1;
        let (options, mut helped) =
            (RunOptions { setting: Setting::Attended, ..self.options.clone() }, Vec::new());
        for (case, first) in
            self.tests.iter().zip(attempts).filter(|(case, first)| case.runs() && first.has_failed())
        {
            let has_ended = first.run.exit != Exit::TimedOut;
            let may_help = was_crowded || has_ended && self.build.terminal.is_some();
            if may_help || has_ended && lacks_backtrace {
                let alone = self.attempt(case, &options)?;
                // To pass with nothing changed but the backtrace is chance, and the failure stands.
                if may_help || alone.has_failed() {
                    helped.extend((!alone.has_failed()).then_some(&case.name));
                    *first = alone;
                }
            }
        }
        let what = "failed and then passed alone, so either flaky, or sharing something, or reading the terminal; \
                    a test group in .config/nextest.toml or `-- --test-threads=1` keeps tests apart";
        warn_of(self.events, what, helped);
        Ok(())
    }

    /// Runs again each failed test that passes after others in its process.
    fn retry_in_company(&self, attempts: &mut [Attempt]) -> Result<()> {
        let Self { build, tests, options, events } = self;
        let failed = (0..tests.len())
            .filter(|test| attempts[*test].has_failed() && attempts[*test].run.exit != Exit::TimedOut);
        let (failed, mut helped) = (BTreeSet::from_iter(failed), Vec::new());
        let durations = Vec::from_iter(attempts.iter().map(|attempt| attempt.run.duration));
        for (test, after) in find_company(tests, &durations, &failed, build.jobs(), options.limits)? {
            let (case, limits) = (&tests[test], options.limits.for_tests(after.len() + 1));
            let together = self.attempt(case, &RunOptions { after, limits, ..options.clone() })?;
            if !together.has_failed() {
                helped.push(&case.name);
                build.accompanied.lock().insert((case.target.clone(), case.name.clone()));
                attempts[test] = together;
            }
        }
        warn_of(
            *events,
            "passed only after earlier tests in one process, so what those ran is counted for them too",
            helped,
        );
        Ok(())
    }

    fn attempt(&self, case: &TestCase, options: &RunOptions) -> Result<Attempt> {
        Attempt::of(case, options, self.build.test_arguments.show_output, self.events)
    }
}

/// `options` with backtraces off for panics, if the user has them on. Each process would spend a tenth of a
/// second on its first one, which is shown only if the test fails; such a test is run again.
fn without_panic_backtraces(options: &RunOptions) -> Option<RunOptions> {
    let chosen = std::env::var("RUST_BACKTRACE").ok().filter(|value| value != "0")?;
    let for_libraries = std::env::var("RUST_LIB_BACKTRACE").unwrap_or(chosen);
    let mut quick = options.clone();
    quick.env.extend([("RUST_BACKTRACE".into(), "0".into()), ("RUST_LIB_BACKTRACE".into(), for_libraries)]);
    Some(quick)
}

/// One run of a test, without what is no longer needed of it.
struct Attempt {
    run: TestRun,
    recording: Recording,
    loss: Option<Loss>,
}

impl Attempt {
    fn of(case: &TestCase, options: &RunOptions, keep_output: bool, events: &Events) -> Result<Self> {
        let mut run = slow::naming_test(&case.name, events, || case.run(options))?;
        let lost = |why: String| Error::Invalid(format!("the counts of {} were lost: {why}", case.name));
        let (recording, loss) =
            run.recording().map_err(|error| lost(format!("its trace cannot be read, as {error}")))?;
        if loss.as_ref().is_some_and(Loss::is_full_disk) {
            return Err(lost("the disk is full".into()));
        }
        run.traces = Vec::new();
        if run.outcome != Outcome::Failed && !keep_output {
            run.output = String::new();
        }
        Ok(Self { run, recording, loss })
    }

    fn has_failed(&self) -> bool {
        self.run.outcome == Outcome::Failed
    }

    fn announce(&self, case: &TestCase, events: &Events) {
        let TestRun { outcome, exit, output, .. } = &self.run;
        let output = without_libtest_lines(output);
        if *outcome == Outcome::Failed {
            let output = match exit {
                _ if !case.runs() => output,
                Exit::Code(101) => output,
                Exit::Code(0) => output + "\nThe test should have panicked.",
                _ => format!("{output}\nThe test {exit}."),
            };
            events.emit(Event::TestFailed { name: &case.name, target: &case.target, output: &output });
        } else if !output.is_empty() {
            events.emit(Event::TestPrinted { name: &case.name, output: &output });
        }
    }
}

/// `output` without what libtest says about its run of one test.
fn without_libtest_lines(output: &str) -> String {
    let own = output.rsplit_once("\nfailures:\n").map_or(output, |(own, _)| own);
    let is_libtests = |line: &str| {
        ["running 1 test", "failures:"].contains(&line)
            || line.starts_with("test result: ")
            || (line.starts_with("test ") && (line.ends_with(" ... ok") || line.ends_with(" ... FAILED")))
    };
    own.lines().filter(|line| !is_libtests(line)).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// Lists the functions of proc macros that no unit test entered as skipped. They may well have run inside
/// the compiler, so they are not known to be uncovered.
fn set_aside_compile_time_code<O>(build: &Build<O>, run: &mut Run) {
    let macros = build.workspace.targets().filter(|target| target.kind == TargetKind::ProcMacro);
    let macros: Vec<String> = macros.map(|target| target.crate_name()).collect();
    if macros.is_empty() {
        return;
    }
    let entered: HashSet<FunctionKey> =
        run.recordings.iter().flat_map(|it| it.functions.keys().copied()).collect();
    let unseen = run
        .sites
        .functions
        .extract_if(.., |it| macros.iter().any(|name| name == it.crate_name()) && !entered.contains(&it.key));
    let reason = SkipReason::Other("runs inside the compiler, where no test is running".into());
    run.sites.skipped.extend(unseen.map(|it| Skipped {
        file: it.file,
        span: it.span,
        name: it.name,
        reason: reason.clone(),
    }));
}
