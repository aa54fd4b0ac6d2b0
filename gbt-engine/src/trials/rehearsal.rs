//! One call, made on the original or on one edit of it, to see what it gives.

use super::{Trial, run_options};
use crate::Events;
use crate::rewriting::Build;
use crate::rewriting::Passes;
use gbt_model::Span;
use gbt_passes::{PassOptions, PlantedEdit, Recipe, StateDerive};
use gbt_runner::{Exit, Result};

/// What stands before the call's output, on a line of its own.
const MARK: &str = "gbt saw: ";

/// A build without probes that holds one trial.
#[derive(Clone, Debug)]
pub struct Rehearsal {
    /// What to run. Its code ends with [`Rehearsal::observing`].
    pub trial: Trial,
    /// A span of the trial's file, and the text to put there.
    pub edit: Option<(Span, String)>,
}

/// How the call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rehearsed {
    /// It returned: its result, and then its `&mut` arguments.
    Returned(Vec<Sighted>),
    /// It panicked or crashed.
    Failed,
    /// It ran out of time.
    Hung,
}

/// What is seen of a value. Two are equal unless they differ for certain.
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

impl Rehearsal {
    /// Statements that call `callee`, and print its result and what its `&mut` arguments hold afterwards.
    pub fn observing(callee: &str, arguments: &[String]) -> String {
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

    /// Makes the call. `None` says that it did not compile.
    pub fn run(build: &Build, events: &Events) -> Result<Option<Rehearsed>> {
        let Some(case) = build.tests_without_doctests(events)?.pop() else { return Ok(None) };
        let run = case.run(&run_options(false))?;
        let shown = run.output.lines().filter_map(|line| line.strip_prefix(MARK)?.split_once(' '));
        let shown = shown.map(|(print, text)| Sighted { fingerprint: print.into(), text: text.into() });
        Ok(Some(match run.exit {
            Exit::Code(0) => Rehearsed::Returned(shown.collect()),
            Exit::TimedOut => Rehearsed::Hung,
            _ => Rehearsed::Failed,
        }))
    }
}

impl Passes for Rehearsal {
    fn recipe(&self) -> Recipe {
        let edit =
            self.edit.clone().map(|(span, text)| PlantedEdit { file: self.trial.file.clone(), span, text });
        Recipe(vec![
            PassOptions::Derives { derive: StateDerive::Sampled, annotated: false },
            PassOptions::Planted { calls: vec![self.trial.planted()], edit },
        ])
    }
}
