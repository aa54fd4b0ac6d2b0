//! Running the solver's cases for real. None is shown or written before its run has done what the model says.

use crate::Engine;
use crate::rewriting::{Build, has_switch};
use gbt_model::Recording;
use gbt_model::mutation::{Mutant, MutantId, Switch};
use gbt_passes::{CALL_PREFIX, CounterOptions, PassOptions, PlantedCode, Recipe, StateDerive};
use gbt_runner::{Confinement, Exit, Launch, Limits, Needs, Result, Selection, Task, TestCase, TestRun};
use gbt_search::Case;
use gbt_symbolic::SolvedInput;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// An input may make the code allocate without end.
const MEMORY: u64 = 2 << 30;

/// What stands before each value that a call shows, on a line of its own.
const MARK: &str = "gbt saw: ";

/// A build that has inputs as unit tests, each in the module that can make its call, where it sees private items.
pub struct PlantedCalls<'a> {
    build: Build,
    inputs: &'a [SolvedInput],
    /// By the index of its input. One that does not compile has none.
    tests: BTreeMap<usize, TestCase>,
}

/// How long to wait for a call, which may loop without end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    ForSolvedInput,
    /// Many of those are huge, and none is needed.
    ForRandomInput,
}

/// What the runs are to show.
pub enum Evidence {
    /// Which states and branches they come to.
    Coverage(CounterOptions),
    /// What they give, on the original or on one of these mutants.
    Values(BTreeSet<MutantId>),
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

impl<'a> PlantedCalls<'a> {
    pub fn build(
        engine: &Engine,
        selection: &Selection,
        inputs: &'a [SolvedInput],
        evidence: Evidence,
    ) -> Result<Self> {
        gbt_runner::warn_if_unconfined(&engine.events);
        let build = engine.build(&narrow(engine, selection, inputs), &recipe(inputs, evidence))?;
        let numbered = |case: TestCase| {
            let index =
                case.name.rsplit("::").find_map(|module| module.strip_prefix(CALL_PREFIX)?.parse().ok())?;
            Some((index, case))
        };
        let tests = build.tests_without_doctests(&engine.events)?.into_iter().filter_map(numbered).collect();
        Ok(Self { build, inputs, tests })
    }

    /// How many may run at once.
    pub fn jobs(&self) -> usize {
        self.build.testbed.jobs
    }

    /// Whether `mutant` can be turned on in every copy of its code.
    pub fn has_switch(&self, mutant: &Mutant) -> bool {
        has_switch(&self.build, mutant)
    }

    /// Runs `input` in a process of its own, confined, unless it does not compile.
    pub fn run(
        &self,
        input: &SolvedInput,
        switch: Option<Switch>,
        patience: Patience,
    ) -> Result<Option<InputRun>> {
        let index = self.inputs.iter().position(|planted| planted == input);
        let Some(case) = index.and_then(|index| self.tests.get(&index)) else { return Ok(None) };
        let time = Duration::from_millis(if patience == Patience::ForSolvedInput { 10_000 } else { 300 });
        let on = switch.map(|switch| (Switch::VAR, switch.to_string()));
        let run = case.launch(&Launch {
            env: on.into_iter().chain([("RUST_BACKTRACE", "0".into())]).collect(),
            limits: Limits { time: Some(time), memory: Some(MEMORY) },
            traces: true,
            confinement: Confinement::Confined(Needs::NOTHING),
            ..Launch::of(Task::Test { case, after: &[] })
        })?;
        Ok(run.recording().ok().map(|(recording, _)| InputRun { ending: ending(&run), recording }))
    }
}

/// `selection`, narrowed to the planted tests and the targets that hold them.
fn narrow(Engine { workspace, .. }: &Engine, selection: &Selection, inputs: &[SolvedInput]) -> Selection {
    let roots: BTreeSet<_> = inputs.iter().map(|input| input.home.crate_root.to_string_lossy()).collect();
    let holding =
        workspace.targets().filter(|target| roots.contains(&*workspace.relative(&target.root_file)));
    Selection { test_arguments: vec![CALL_PREFIX.into()], ..selection.only(holding) }
}

fn recipe(inputs: &[SolvedInput], evidence: Evidence) -> Recipe {
    let plant = |(index, input): (usize, &SolvedInput)| {
        let statement = match evidence {
            Evidence::Coverage(_) => format!("let _ = {};", input.call),
            Evidence::Values(_) => observing(&input.callee, &input.arguments),
        };
        // On one line, so that the code after it keeps its line numbers.
        let code = Vec::from_iter(case_of(input, false, statement).body()).join(" ");
        PlantedCode::call(
            index,
            &input.home.crate_root.to_string_lossy(),
            &input.home.file,
            input.home.end,
            &code,
        )
    };
    let planted = PassOptions::Planted(inputs.iter().enumerate().map(plant).collect());
    match evidence {
        Evidence::Coverage(counters) => crate::coverage::with_counters(&counters, Some(planted)),
        Evidence::Values(ids) => Recipe(vec![
            PassOptions::Derives { derive: StateDerive::Sampled, annotated: false },
            PassOptions::Switches { annotated: false, only: Some(ids) },
            planted,
        ]),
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
