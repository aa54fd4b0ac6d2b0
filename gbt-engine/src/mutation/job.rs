//! One process of a build that has switches: what it is given, and what its end means.

use gbt_analysis::mutation::{JobEnd, Planner};
use gbt_model::Outcome;
use gbt_model::mutation::observation::{OUT_OF_STEPS, SPENT_MARK, STEPS_VAR};
use gbt_runner::{Confinement, Exit, Launch, Limits, Mail, Needs, Result, Task, TestCase, TestKind, TestRun};

/// With backtraces, a panic would cost more than a hundred runs.
const QUIET_PANICS: [&str; 2] = ["RUST_BACKTRACE", "RUST_LIB_BACKTRACE"];

/// Switches make frames larger. A test that overflows its stack for that reason gets this many bytes.
const LARGE_STACK: &str = "268435456";

const _: () = assert!(Planner::MAX_BATCH <= gbt_runner::MOST_FORKED, "large batches would not be forked");

/// One process to run.
pub struct TestJob<'a> {
    /// Its tests, all of one target. Only tests of libtest can be more than one.
    pub cases: Vec<&'a TestCase>,
    pub env: Vec<(&'static str, String)>,
    pub mail: Option<Mail>,
    /// With no limit on memory, it gets a large stack too.
    pub limits: Limits,
    /// Those of its first test. Tests that share a process need nothing unusual.
    pub needs: &'a Needs,
}

/// A finished [`TestJob`].
pub struct JobRun {
    pub end: JobEnd,
    pub run: TestRun,
}

impl<'a> TestJob<'a> {
    /// Runs it, confined.
    pub fn run(self) -> Result<JobRun> {
        self.launch(Confinement::Confined)
    }

    /// Runs it without confining it, and notes what it touches if that can be seen. No mutant may be on.
    pub fn rehearse(self) -> Result<JobRun> {
        self.launch(Confinement::Rehearsed)
    }

    fn launch(self, confinement: fn(&'a Needs) -> Confinement<'a>) -> Result<JobRun> {
        let Self { cases, mut env, mail, limits, needs } = self;
        let has_budget = env.iter().any(|(name, _)| *name == STEPS_VAR);
        env.extend(QUIET_PANICS.map(|name| (name, "0".into())));
        env.extend(limits.memory.is_none().then(|| ("RUST_MIN_STACK", LARGE_STACK.into())));
        let (case, confinement) = (cases[0], confinement(needs));
        let task = match case.kind {
            TestKind::Libtest => Task::Batch { cases, after: &needs.after, threads: 1 },
            _ => Task::Test { case, after: &[] },
        };
        let run = case.launch(&Launch {
            env,
            mail,
            board: true,
            limits,
            confinement,
            may_fork: true,
            ..Launch::of(task)
        })?;
        let end = match run.exit {
            _ if has_spent_steps(&run) => JobEnd::OutOfSteps,
            Exit::TimedOut => JobEnd::OutOfTime,
            Exit::Code(OUT_OF_STEPS) if has_budget => JobEnd::OutOfSteps,
            _ if run.outcome == Outcome::Passed => JobEnd::Passed,
            _ => JobEnd::Failed,
        };
        Ok(JobRun { end, run })
    }
}

/// Whether any process of `run` was stopped for its steps.
pub fn has_spent_steps(run: &TestRun) -> bool {
    run.marks.contains(&SPENT_MARK)
}
