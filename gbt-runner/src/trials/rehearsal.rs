//! One call, made on the original or on one edit of it, to see what it gives.

use super::{Trial, read_source, run_options};
use crate::{Build, CompileError, Exit, Mode, Result, Rewriter, RewrittenFile, TargetKind, Unit};
use gbt_model::Span;
use gbt_rewrite::Edits;
use serde::{Deserialize, Serialize};

/// What stands before the call's output, on a line of its own.
const MARK: &str = "gbt saw: ";

/// Method resolution picks `Debug` for a type that has it, and the placeholder for any other.
const SHOW: &str = "struct GbtSeen<'a, T: 'a + ?Sized>(&'a T); \
    trait GbtShow { fn gbt_show(&self) -> std::string::String { \"_\".into() } } \
    impl<'a, 'b, T: ?Sized> GbtShow for &'b GbtSeen<'a, T> {} \
    impl<'a, T: ?Sized + std::fmt::Debug> GbtShow for GbtSeen<'a, T> { \
        fn gbt_show(&self) -> std::string::String { std::format!(\"{:?}\", self.0) } }";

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
    /// It returned: the `Debug` texts of its result, and then of its `&mut` arguments.
    Returned(Vec<String>),
    /// It panicked or crashed.
    Failed,
    /// It ran out of time.
    Hung,
}

impl Rehearsal {
    /// Statements that call `callee`, and print its result and what its `&mut` arguments hold afterwards.
    pub fn observing(callee: &str, arguments: &[String]) -> String {
        let print =
            |value: &str| format!("std::println!(\"\\n{MARK}{{}}\", (&GbtSeen(&{value})).gbt_show());");
        let (mut before, mut passed, mut after) = (String::new(), arguments.to_vec(), String::new());
        for (index, argument) in arguments.iter().enumerate() {
            if let Some(value) = argument.strip_prefix("&mut ") {
                before += &format!("let mut gbt_{index} = {value};");
                passed[index] = format!("&mut gbt_{index}");
                after += &print(&format!("gbt_{index}"));
            }
        }
        format!("{SHOW} {before} {} {after}", print(&format!("{callee}({})", passed.join(", "))))
    }

    /// Makes the call. `None` says that it did not compile.
    pub fn run(build: &Build<()>) -> Result<Option<Rehearsed>> {
        let Some(case) = build.tests_without_doctests()?.pop() else { return Ok(None) };
        let run = case.run(&run_options(false))?;
        let shown = run.output.lines().filter_map(|line| line.strip_prefix(MARK)).map(str::to_owned);
        Ok(Some(match run.exit {
            Exit::Code(0) => Rehearsed::Returned(shown.collect()),
            Exit::TimedOut => Rehearsed::Hung,
            _ => Rehearsed::Failed,
        }))
    }

    fn rewritten(&self, unit: &Unit) -> Option<RewrittenFile> {
        let (source, mut edits) = (read_source(unit, &self.trial.file)?, Edits::new());
        if let Some((span, text)) = &self.edit {
            edits.replace(source.offset(span.start)?..source.offset(span.end)?, text);
        }
        self.trial.plant(0, &source, &mut edits)?;
        Some(RewrittenFile { file: self.trial.file.clone(), text: edits.apply(&source).text })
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
        Ok(Once(self.trial.belongs_in(unit).then(|| self.rewritten(unit)).flatten()))
    }
}

/// A rewrite that is given up at its first error.
struct Once(Option<RewrittenFile>);

impl Rewriter for Once {
    type Output = ();

    fn rewrite(&mut self) -> Vec<RewrittenFile> {
        Vec::from_iter(self.0.clone())
    }

    fn retreat(&mut self, _: &[CompileError]) -> bool {
        false
    }

    fn finish(self, _: Result<(), String>) {}
}
