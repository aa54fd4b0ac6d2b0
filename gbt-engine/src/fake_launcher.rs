//! Tests that no build holds, and a launcher that only acts out their processes.

use crate::{Event, Events};
use gbt_model::FunctionKey;
use gbt_model::mutation::observation::{OPENED_MARK, THREAD_MARK, mark_of};
use gbt_runner::{
    CancelToken, Confinement, Conversation, Error, Exit, Footprint, Launch, Launcher, Loss, Notice, Result,
    Target, TargetKind, Task, TestCase, TestKind, TestRun, Testbed,
};
use parking_lot::Mutex;
use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

pub const PASSES: Exit = Exit::Code(0);
/// A panic, after which libtest goes on. Any other way to fail ends the process.
pub const FAILS: Exit = Exit::Code(101);

/// One test, about to run.
pub struct Moment<'a> {
    pub test: &'a str,
    /// The tests that have run before it in its process.
    pub before: &'a [&'a str],
    /// How many earlier processes were to run it.
    pub earlier_runs: usize,
    pub launch: &'a Launch<'a>,
    marks: &'a RefCell<Vec<u16>>,
}

impl Moment<'_> {
    /// Notes on the board that the test enters `function`.
    pub fn enter(&self, function: FunctionKey) {
        self.marks.borrow_mut().push(mark_of(function.0));
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.launch.env.iter().rfind(|(set, _)| *set == name).map(|(_, value)| value.as_str())
    }
}

/// The `#[test]`s of one target.
pub struct FakeSuite {
    pub tests: Vec<TestCase>,
    pub events: Events,
    launcher: Arc<FakeLauncher>,
    warnings: Arc<Mutex<Vec<String>>>,
}

struct FakeLauncher {
    behaviour: Box<dyn Fn(&Moment<'_>) -> Exit + Send + Sync>,
    token: CancelToken,
    stage: Mutex<FakeStage>,
}

#[derive(Default)]
struct FakeStage {
    /// The tests of each process so far.
    launches: Vec<Vec<String>>,
    /// The process during which the work is cancelled, from 0.
    last: Option<usize>,
    /// What each test writes when mail is wanted, or that it cannot.
    mail: Vec<(String, Result<Vec<u8>, Loss>)>,
}

impl FakeSuite {
    /// The tests `names`, each run of which ends as `behaviour` says.
    pub fn new(names: &[&str], behaviour: impl Fn(&Moment<'_>) -> Exit + Send + Sync + 'static) -> Self {
        let (token, stage) = Default::default();
        let launcher = Arc::new(FakeLauncher { behaviour: Box::new(behaviour), token, stage });
        let target = Target {
            package: "demo".into(),
            name: "demo".into(),
            kind: TargetKind::Lib,
            root_file: "src/lib.rs".into(),
            edition: "2024".into(),
            is_dynamic: false,
            is_linked: false,
        };
        let case = |name: &&str| TestCase::stand_in(&target, name, TestKind::Libtest, launcher.clone());
        let warnings = Arc::new(Mutex::new(Vec::new()));
        let heard = warnings.clone();
        let events = Events::new(move |event| {
            if let Event::Notice(Notice::Warning(warning)) = event {
                heard.lock().push(warning.to_owned());
            }
        });
        Self { tests: names.iter().map(case).collect(), events, launcher, warnings }
    }

    /// Has the work cancelled while the process of that `number` runs, from 0.
    pub fn cancelled_during(self, number: usize) -> Self {
        self.launcher.stage.lock().last = Some(number);
        self
    }

    /// Has `test` write `mail` whenever some is wanted, or lose it.
    pub fn writes(&self, test: &str, mail: Result<Vec<u8>, Loss>) {
        self.launcher.stage.lock().mail.insert(0, (test.into(), mail));
    }

    pub fn testbed(&self, jobs: usize) -> Testbed {
        Testbed::with(self.launcher.clone(), self.launcher.token.clone(), jobs)
    }

    /// The tests of each process so far, with spaces between them.
    pub fn launches(&self) -> Vec<String> {
        self.launcher.stage.lock().launches.iter().map(|names| names.join(" ")).collect()
    }

    pub fn has_warned(&self, start: &str) -> bool {
        self.warnings.lock().iter().any(|warning| warning.starts_with(start))
    }
}

impl Launcher for FakeLauncher {
    fn run(&self, launch: &Launch<'_>) -> Result<TestRun> {
        self.token.check()?;
        let (after, cases) = match &launch.task {
            Task::Test { case, after } => (after, vec![*case]),
            Task::Batch { cases, after, .. } => (after, cases.clone()),
            task => return Err(Error::invalid(format!("{task:?} is no test"))),
        };
        let names =
            Vec::from_iter(after.iter().chain(cases.iter().map(|case| &case.name)).map(String::as_str));
        let (mut stage, mut exit, mut output) = (self.stage.lock(), PASSES, String::new());
        let marks = &RefCell::new(vec![OPENED_MARK]);
        for (index, &test) in names.iter().enumerate() {
            marks.borrow_mut().push(THREAD_MARK);
            let earlier_runs = stage.launches.iter().flatten().filter(|name| *name == test).count();
            match (self.behaviour)(&Moment { test, before: &names[..index], earlier_runs, launch, marks }) {
                PASSES => output += &format!("test {test} ... ok\n"),
                FAILS => (exit, output) = (FAILS, output + &format!("test {test} ... FAILED\n")),
                fatal => {
                    exit = fatal;
                    break;
                }
            }
        }
        if stage.last == Some(stage.launches.len()) {
            self.token.cancel();
        }
        stage.launches.push(names.iter().map(|name| name.to_string()).collect());
        self.token.check()?;
        let mut run = TestRun {
            output,
            marks: marks.take(),
            duration: Duration::from_millis(1),
            ..TestRun::ended(&launch.task, exit)
        };
        let is_watched = matches!(launch.confinement, Confinement::Watched | Confinement::Rehearsed(_));
        run.footprint = is_watched.then(Footprint::default);
        match stage.mail.iter().find(|(test, _)| *test == cases[0].name && launch.mail.is_some()) {
            Some((_, Ok(mail))) => run.mail = mail.clone(),
            Some((_, Err(loss))) => run.loss = Some(loss.clone()),
            None => {}
        }
        Ok(run)
    }

    fn connect(&self, launch: &Launch<'_>, _: bool) -> Result<Box<dyn Conversation>> {
        Err(Error::invalid(format!("{:?} does not talk", launch.task)))
    }
}

impl std::fmt::Debug for FakeLauncher {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("FakeLauncher")
    }
}
