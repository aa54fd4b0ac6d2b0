//! Writing the tests, and saying what was found.

use super::GenerateArgs;
use super::evaluator::CONFIRMING;
use super::job::Outcome;
use crate::context::Context;
use crate::error::Result;
use gbt_model::generation::Ending;
use gbt_report::terminal::{BAD, HEADING};
use gbt_report::text::{counted, percent, printable};
use gbt_runner::IoContext;
use gbt_search::{BranchId, LeftOut};
use serde_json::json;
use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

/// The version of the JSON summary.
const FORMAT: u32 = 1;

/// Writes the tests, then the summary: on standard output, unless the tests went there.
pub fn deliver(context: &Context, args: &GenerateArgs, outcome: &Outcome) -> Result<()> {
    let summary = Summary::new(args, outcome);
    let any = !outcome.suite.tests.is_empty();
    // The search took a while, so the file may have appeared since it was first looked for.
    match args.check_output()? {
        Some(path) => {
            if any {
                let folder = path.parent().filter(|it| !it.as_str().is_empty());
                folder.map(|folder| std::fs::create_dir_all(folder).context("create", folder)).transpose()?;
                gbt_engine::write_atomically(path, |out| out.write_all(outcome.file.text.as_bytes()))?;
                context.engine.check_test_target(path);
            }
            if args.json {
                context.ui.print(format_args!("{:#}\n", summary.json()))
            } else {
                context.ui.print(summary)
            }
        }
        None => {
            context.ui.print(if any { &outcome.file.text[..] } else { "" })?;
            context.ui.note(format_args!("\n{}", summary.to_string().trim_end()));
            Ok(())
        }
    }
}

struct Summary<'a> {
    args: &'a GenerateArgs,
    outcome: &'a Outcome,
    before: usize,
    /// The branches that the existing and the new tests take.
    after: BTreeSet<BranchId>,
    left_out: Vec<LeftOut>,
}

impl<'a> Summary<'a> {
    fn new(args: &'a GenerateArgs, outcome: &'a Outcome) -> Self {
        let mut after = outcome.goals.already_taken();
        let before = after.len();
        after.extend(outcome.suite.tests.iter().flat_map(|test| &test.branches));
        let left_out = outcome.api.left_out().into_iter().filter(|it| args.selects(&it.name)).collect();
        Self { args, outcome, before, after, left_out }
    }

    fn json(&self) -> serde_json::Value {
        let Outcome { api, goals, suite, file, uncompilable, unmeasured } = self.outcome;
        let unmeasured = unmeasured.iter().map(|it| {
 json!({ "name": it.name, "file": it.file, "line": it.span.start.line, "reason": it.reason.to_string() })
});
        let tests = suite
            .tests
            .iter()
            .zip(&file.tests)
            .map(|(test, (name, _))| json!({ "name": name, "calls": test.calls() }));
        let suspects = suite.suspects.iter().map(|suspect| {
            json!({ "kind": kind(&suspect.ending), "what": what(&suspect.ending), "input": suspect.statements(api).join("\n") })
        });
        let left_out = self.left_out.iter().map(|it| {
            json!({ "name": it.name, "file": it.file, "line": it.line, "reason": it.reason.to_string() })
        });
        json!({
            "format": FORMAT,
            "fitness": self.args.options().fitness.name(),
            "seed": self.args.seed,
            "evaluations": suite.progress.evaluations,
            "seconds": suite.progress.elapsed.as_secs_f64(),
            "branches": { "total": goals.branch_total(), "before": self.before, "after": self.after.len() },
            "covered": self.after.iter().map(|id| goals.branch_name(*id)).collect::<Vec<_>>(),
            "tests": tests.collect::<Vec<_>>(),
            "dropped": { "flaky": suite.unsteady, "uncompilable": uncompilable },
            "possible_bugs": suspects.collect::<Vec<_>>(),
            "not_called": left_out.collect::<Vec<_>>(),
            "not_measured": unmeasured.collect::<Vec<_>>(),
        })
    }

    fn coverage(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Outcome { goals, suite, uncompilable, .. } = self.outcome;
        let total = goals.branch_total();
        let share = |count: usize| match total {
            0 => "0/0".to_owned(),
            _ => format!("{count}/{total} ({})", percent(count as f64 / total as f64)),
        };
        let place =
            self.args.output_path.as_ref().filter(|_| !suite.tests.is_empty()).map(|it| format!(" in {it}"));
        writeln!(
            f,
            "{HEADING}Generated {}{}{HEADING:#}",
            counted(suite.tests.len(), "test"),
            place.unwrap_or_default()
        )?;
        writeln!(f, "  Branches: {} before, {} with them", share(self.before), share(self.after.len()))?;
        for (count, why) in [(suite.unsteady, "flaky"), (*uncompilable, "did not compile")] {
            if count > 0 {
                writeln!(f, "  Dropped: {} ({why})", counted(count, "test"))?;
            }
        }
        Ok(())
    }

    fn next_step(&self) -> String {
        let Outcome { api, goals, suite, .. } = self.outcome;
        match &self.args.output_path {
            _ if !goals.any_missed() => {
                "the existing tests take every branch; `cargo gbt mutate` shows what they fail to check"
                    .into()
            }
            _ if api.callable_functions() == 0 => {
                "nothing public can be called; make a function `pub`, or see the reasons above".into()
            }
            _ if !suite.suspects.is_empty() => {
                "look at the possible bugs; `gbt::assume!` rules out inputs that are not allowed".into()
            }
            _ if suite.tests.is_empty() => {
                "try a larger --budget, or see what is missed with `cargo gbt test --gaps`".into()
            }
            Some(_) => "read the tests, then `cargo gbt test --gaps` shows what is still missed".into(),
            None => "pass `--output-path tests/generated.rs` to keep the tests".into(),
        }
    }
}

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Outcome { api, suite, unmeasured, .. } = self.outcome;
        if !unmeasured.is_empty() {
            writeln!(f, "{HEADING}Not measured, so not aimed at{HEADING:#}")?;
            unmeasured
                .iter()
                .try_for_each(|it| entry(f, &it.name, &it.file, it.span.start.line, &it.reason))?;
            writeln!(f)?;
        }
        if !self.left_out.is_empty() {
            writeln!(f, "{HEADING}Not called{HEADING:#}")?;
            self.left_out.iter().try_for_each(|it| entry(f, &it.name, &it.file, it.line, &it.reason))?;
            if self.left_out.iter().any(|it| it.reason.is_precaution()) {
                writeln!(f, "  `--allow FUNCTION` calls one that is unsafe or reaches outside its process.")?;
            }
            writeln!(f)?;
        }
        if !suite.suspects.is_empty() {
            writeln!(f, "{HEADING}Possible bugs{HEADING:#}")?;
            for suspect in &suite.suspects {
                writeln!(
                    f,
                    "  {BAD}{}{BAD:#}: {}",
                    kind(&suspect.ending),
                    printable(&what(&suspect.ending))
                )?;
                suspect.statements(api).iter().try_for_each(|line| writeln!(f, "      {line}"))?;
            }
            writeln!(f)?;
        }
        self.coverage(f)?;
        writeln!(f, "\nNext: {}.", self.next_step())
    }
}

fn entry(f: &mut Formatter<'_>, name: &str, file: &str, line: u32, reason: &dyn Display) -> fmt::Result {
    writeln!(f, "  {}", printable(&format!("{name} ({file}:{line}): {reason}")))
}

fn kind(ending: &Ending) -> &'static str {
    match ending {
        Ending::Panicked { .. } => "panic",
        Ending::Crashed(_) => "crash",
        _ => "hang",
    }
}

fn what(ending: &Ending) -> String {
    match ending {
        // A place in std or in a dependency says less than the input does.
        Ending::Panicked { place, message } if place.starts_with('/') || place.is_empty() => {
            message.replace('\n', " ")
        }
        Ending::Panicked { place, message } => format!("{} ({place})", message.replace('\n', " ")),
        Ending::Crashed(reason) => format!("the process {reason}"),
        Ending::TimedOut => format!("no answer within {} seconds", CONFIRMING.time.as_secs()),
        _ => format!("not finished after {} million steps", CONFIRMING.steps / 1_000_000),
    }
}
