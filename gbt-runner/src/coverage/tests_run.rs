//! Running a build's tests and collecting what each recorded.

use super::slow::Running;
use crate::{
    Build, Error, Event, Events, Exit, Result, RunOptions, TargetKind, TestCase, TestRun, in_parallel,
};
use gbt_analysis::Run;
use gbt_model::{FunctionKey, Outcome, Recording, SiteMap, SkipReason, Skipped, Test};
use std::collections::HashSet;

/// How the runtime's warning starts when it cannot make a trace. The test then goes on, and counts nothing.
const NO_TRACE: &str = "warning: gbt cannot write to ";

/// Runs each of `tests` in a process of its own, and returns what they did in `sites`.
///
/// Tests that guard a file or a port with a lock of their process lose that guard here. So a test that fails
/// beside others is run once more alone, and a warning says so if that helps.
pub fn run_tests<O>(
    build: &Build<O>,
    sites: SiteMap,
    tests: &[TestCase],
    options: &RunOptions,
    events: &dyn Events,
) -> Result<Run> {
    let options = RunOptions { trace: true, ..options.clone() };
    let quick = without_panic_backtraces(&options);
    let (show_output, jobs, mut run) = (build.test_arguments.show_output, build.jobs(), Run::new(sites));
    events.emit(Event::Started { verb: "Testing", steps: tests.len() });
    let attempts = Running::watch(events, |running| {
        in_parallel(tests, jobs, |case| {
            let attempt = running
                .during(&case.name, || Attempt::of(case, quick.as_ref().unwrap_or(&options), show_output));
            attempt.inspect(|_| events.emit(Event::Advanced(&case.name)))
        })
    });
    events.emit(Event::Finished);
    let had_company = jobs > 1 && tests.iter().filter(|case| case.runs()).count() > 1;
    for (case, mut attempt) in tests.iter().zip(attempts?) {
        let failed = attempt.run.outcome == Outcome::Failed && attempt.run.exit != Exit::TimedOut;
        if failed && case.runs() && (had_company || quick.is_some()) {
            let again = Attempt::of(case, &options, show_output)?;
            if again.run.outcome == Outcome::Failed {
                attempt = again;
            } else if had_company {
                attempt = again;
                events.warn(&format!(
                    "{} failed beside other tests, then passed alone: it is flaky, or shares something with \
                     them; `-- --test-threads=1` runs one test at a time",
                    case.name
                ));
            }
        }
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
}

impl Attempt {
    fn of(case: &TestCase, options: &RunOptions, keep_output: bool) -> Result<Self> {
        let mut run = case.run(options)?;
        let lost = |why: String| {
            Error::Invalid(format!("the counts of {} were lost: {why}; is the disk full?", case.name))
        };
        let recording = match run.recording() {
            _ if run.output.contains(NO_TRACE) => return Err(lost("its trace could not be made".into())),
            Ok((recording, false)) => recording,
            Ok((_, true)) => return Err(lost("its trace could not grow".into())),
            Err(error) => return Err(lost(format!("its trace cannot be read, as {error}"))),
        };
        run.traces = Vec::new();
        if run.outcome != Outcome::Failed && !keep_output {
            run.output = String::new();
        }
        Ok(Self { run, recording })
    }

    fn announce(&self, case: &TestCase, events: &dyn Events) {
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
            events.status("Output", &format!("of {}\n{output}", case.name));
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
