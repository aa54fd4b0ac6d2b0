//! Running the solver's cases for real. None is shown or written before its run has done what the model says.

use crate::{Engine, Phase};
use gbt_model::Recording;
use gbt_passes::{CALL_PREFIX, CounterOptions, PassOptions, PlantedCall, PlantedEdit, Recipe, StateDerive};
use gbt_runner::{
    Confinement, Exit, Launch, Limits, Needs, Result, Selection, TargetKind, Task, TestRun, in_parallel,
};
use gbt_search::Case;
use gbt_symbolic::SolvedInput;
use std::collections::BTreeSet;
use std::time::Duration;

/// A solver's input may make the code loop or allocate without end.
const LIMITS: Limits = Limits { time: Some(Duration::from_secs(10)), memory: Some(2 << 30) };

/// What stands before each value that a call shows, on a line of its own.
const MARK: &str = "gbt saw: ";

/// Inputs to run, each as a unit test of the module that can make its call, where it sees private items.
pub struct Confirmation<'a> {
    pub inputs: &'a [SolvedInput],
    pub evidence: Evidence,
}

/// What the runs are to show.
pub enum Evidence {
    /// Which states and branches they come to.
    Coverage(CounterOptions),
    /// What they give, on the original or with one edit.
    Values(Option<PlantedEdit>),
}

/// What one input did.
#[derive(Clone, Debug)]
pub struct InputRun {
    pub ending: InputEnding,
    pub recording: Recording,
}

/// How a call ended. Two endings are equal unless they differ for certain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InputEnding {
    /// It returned. If values were asked for: its result, and then its `&mut` arguments.
    Returned(Vec<Sighted>),
    /// It panicked or crashed.
    Failed,
    /// It ran out of time.
    Hung,
}

/// What is seen of a value.
#[derive(Clone, Debug, Eq)]
pub struct Sighted {
    fingerprint: String,
    /// The value as people read it.
    pub text: String,
}

impl PartialEq for Sighted {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Confirmation<'_> {
    /// Runs each input in a process of its own, confined. One that does not compile has no run.
    pub fn run(&self, engine: &Engine, selection: &Selection) -> Result<Vec<Option<InputRun>>> {
        let build = engine.build(&self.narrow(engine, selection), &self.recipe())?;
        let tests = build.tests_without_doctests(&engine.events)?;
        let run = |case| {
            let launch = Launch {
                env: vec![("RUST_BACKTRACE", "0".into())],
                limits: LIMITS,
                traces: matches!(self.evidence, Evidence::Coverage(_)),
                confinement: Confinement::Confined(Needs::NOTHING),
                ..Launch::of(Task::Test { case, after: &[] })
            };
            case.launch(&launch).inspect(|_| engine.events.advance(&case.name))
        };
        let runs = engine
            .events
            .phase(Phase::Confirming, tests.len(), || in_parallel(&tests, build.testbed.jobs, run))?;
        let mut results = vec![None; self.inputs.len()];
        for (case, run) in tests.iter().zip(runs) {
            let index = case
                .name
                .rsplit("::")
                .find_map(|module| module.strip_prefix(CALL_PREFIX)?.parse::<usize>().ok());
            if let (Some(result), Ok((recording, _))) =
                (index.and_then(|index| results.get_mut(index)), run.recording())
            {
                *result = Some(InputRun { ending: ending(&run), recording });
            }
        }
        Ok(results)
    }

    /// `selection`, narrowed to the planted tests and the targets that hold them.
    fn narrow(&self, Engine { workspace, .. }: &Engine, selection: &Selection) -> Selection {
        let roots: BTreeSet<_> =
            self.inputs.iter().map(|input| input.home.crate_root.to_string_lossy()).collect();
        let holding =
            workspace.targets().filter(|target| roots.contains(&*workspace.relative(&target.root_file)));
        let flags = holding.map(|target| match target.kind {
            TargetKind::Lib | TargetKind::ProcMacro | TargetKind::BuildScript => "--lib".to_owned(),
            kind => format!("--{}={}", kind.table(), target.name),
        });
        let target_flags = Vec::from_iter(BTreeSet::from_iter(flags));
        Selection { target_flags, test_arguments: vec![CALL_PREFIX.into()], ..selection.clone() }
    }

    fn recipe(&self) -> Recipe {
        let plant = |input: &SolvedInput| {
            let statement = match self.evidence {
                Evidence::Coverage(_) => format!("let _ = {};", input.call),
                Evidence::Values(_) => observing(&input.callee, &input.arguments),
            };
            // On one line, so that the code after it keeps its line numbers.
            let code = Vec::from_iter(case_of(input, false, statement).body()).join(" ");
            let crate_root = input.home.crate_root.to_string_lossy().into_owned();
            PlantedCall { crate_root, file: input.home.file.clone(), end: input.home.end, code }
        };
        let calls = self.inputs.iter().map(plant).collect();
        match &self.evidence {
            Evidence::Coverage(counters) => {
                crate::coverage::with_counters(counters, Some(PassOptions::Planted { calls, edit: None }))
            }
            Evidence::Values(edit) => Recipe(vec![
                PassOptions::Derives { derive: StateDerive::Sampled, annotated: false },
                PassOptions::Planted { calls, edit: edit.clone() },
            ]),
        }
    }
}

/// The case whose `statement` makes the call of `input`: in its own module or, if it `is_outside`, in another crate.
pub fn case_of(input: &SolvedInput, is_outside: bool, statement: String) -> Case {
    let paths = input
        .imports
        .iter()
        .map(|import| import.public.as_ref().filter(|_| is_outside).unwrap_or(&import.internal));
    Case { imports: paths.cloned().collect(), statements: vec![statement], ..Case::default() }
}

/// Statements that call `callee`, and print its result and what its `&mut` arguments hold afterwards.
fn observing(callee: &str, arguments: &[String]) -> String {
    let print = |value: &str| {
        let shown = "__gbt::sighted(__gbt::seen(\"\", value, __gbt::token(value).gbt_sight()))";
        format!("match &{value} {{ value => std::println!(\"\\n{MARK}{{}}\", {shown}) }};")
    };
    let (mut before, mut passed, mut after) = (String::new(), arguments.to_vec(), String::new());
    for (index, argument) in arguments.iter().enumerate() {
        if let Some(value) = argument.strip_prefix("&mut ") {
            before += &format!("let mut gbt_{index} = {value};");
            passed[index] = format!("&mut gbt_{index}");
            after += &print(&format!("gbt_{index}"));
        }
    }
    let call = print(&format!("{callee}({})", passed.join(", ")));
    format!("__gbt::use_pick!(); {before} {call} {after}")
}

fn ending(run: &TestRun) -> InputEnding {
    let shown = run.output.lines().filter_map(|line| line.strip_prefix(MARK)?.split_once(' '));
    let shown = shown.map(|(print, text)| Sighted { fingerprint: print.into(), text: text.into() });
    match run.exit {
        Exit::Code(0) => InputEnding::Returned(shown.collect()),
        Exit::TimedOut => InputEnding::Hung,
        _ => InputEnding::Failed,
    }
}
