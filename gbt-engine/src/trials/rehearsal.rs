//! One call, made on the original or on one edit of it, to see what it gives.

use super::{Trial, run_options};
use crate::Events;
use gbt_model::Span;
use gbt_program::CrateSource;
use gbt_rewrite::Edits;
use gbt_rewrite::types::{Derive, Derives};
use gbt_runner::{Build, CompileError, Exit, Mode, Result, Rewriter, RewrittenFile, TargetKind, Unit};
use gbt_syntax::{Source, SourceFile};
use serde::{Deserialize, Serialize};

/// What stands before the call's output, on a line of its own.
const MARK: &str = "gbt saw: ";

/// A build without probes that holds one trial.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    pub fn run(build: &Build<()>, events: &Events) -> Result<Option<Rehearsed>> {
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

    /// Adds the trial and the edit to the `edits` of their file.
    fn plant(&self, source: &Source, edits: &mut Edits) -> Option<()> {
        if let Some((span, text)) = &self.edit {
            edits.replace(source.offset(span.start)?..source.offset(span.end)?, text);
        }
        self.trial.plant(0, source, edits)
    }
}

impl Mode for Rehearsal {
    const NAME: &'static str = "rehearsal";
    const BACKTRACES: bool = false;
    type Output = ();

    fn rewrites(&self, kind: TargetKind) -> bool {
        kind != TargetKind::BuildScript
    }

    fn rewriter<'a>(&'a self, unit: &'a Unit) -> Result<impl Rewriter<Output = ()> + 'a> {
        let source = unit.load()?;
        let derives = Derives::new(Derive::Sampled, &source.files, |_| true);
        Ok(Stage { rehearsal: self.trial.belongs_in(unit).then_some(self), source, derives })
    }
}

/// One crate, with its types made visible, and with the rehearsal if that belongs in it.
struct Stage<'a> {
    rehearsal: Option<&'a Rehearsal>,
    source: CrateSource,
    derives: Derives,
}

impl Rewriter for Stage<'_> {
    type Output = ();

    fn rewrite(&mut self) -> Vec<RewrittenFile> {
        let rewritten = |file: &SourceFile| {
            let (name, mut edits) = (&file.context.file, Edits::new());
            self.derives.add_to(name, &mut edits);
            if let Some(rehearsal) = self.rehearsal.filter(|rehearsal| rehearsal.trial.file == *name) {
                rehearsal.plant(&file.source, &mut edits)?;
            }
            (!edits.is_empty())
                .then(|| RewrittenFile { file: name.clone(), text: edits.apply(&file.source).text })
        };
        self.source.files.iter().filter_map(rewritten).collect()
    }

    fn retreat(&mut self, _: &[CompileError]) -> bool {
        self.derives.give_up_many()
    }

    fn finish(self, _: Result<(), String>) {}
}
