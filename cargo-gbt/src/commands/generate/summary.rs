//! Saying what `generate` found.

use gbt_engine::generation::{GenerateRequest, Generated, PassedOver};
use gbt_engine::{BugKind, PossibleBug};
use gbt_model::words::counted;
use gbt_report::terminal::{BAD, HEADING};
use gbt_report::text::{percent, printable};
use serde_json::json;
use std::fmt::{self, Display, Formatter};

/// The version of the JSON summary.
const FORMAT: u32 = 1;

pub struct Summary<'a> {
    pub request: &'a GenerateRequest,
    pub generated: &'a Generated,
}

impl Summary<'_> {
    pub fn json(&self) -> serde_json::Value {
        let Self { request, generated } = self;
        let tests = generated.tests.iter().map(|(name, calls)| json!({ "name": name, "calls": calls }));
        json!({
            "format": FORMAT,
            "fitness": request.search.fitness.name(),
            "seed": request.search.seed,
            "evaluations": generated.evaluations,
            "seconds": generated.elapsed.as_secs_f64(),
            "branches": { "total": generated.branches, "before": generated.before, "after": generated.covered.len() },
            "covered": generated.covered,
            "functions": { "safe": generated.safe_functions, "called": generated.called_functions },
            "mutants": { "total": generated.mutants, "killed": generated.killed },
            "tests": tests.collect::<Vec<_>>(),
            "dropped": { "flaky": generated.flaky, "uncompilable": generated.uncompilable },
            "possible_bugs": bugs_json(&generated.possible_bugs),
            "not_called": generated.not_called,
            "not_measured": generated.not_measured,
        })
    }

    fn coverage(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Generated { tests, branches, before, covered, flaky, uncompilable, .. } = self.generated;
        let share = |count: usize| match branches {
            0 => "0/0".to_owned(),
            _ => format!("{count}/{branches} ({})", percent(count as f64 / *branches as f64)),
        };
        let file = self.request.output.as_ref().filter(|_| !tests.is_empty());
        let file = file.map(|file| format!(" in {file}")).unwrap_or_default();
        writeln!(f, "{HEADING}Generated {}{file}{HEADING:#}", counted(tests.len(), "test"))?;
        writeln!(f, "  Branches: {} before, {} with them", share(*before), share(covered.len()))?;
        let Generated { mutants, killed, safe_functions, called_functions, .. } = self.generated;
        writeln!(
            f,
            "  Public functions: {called_functions}/{safe_functions} of those that are safe to call"
        )?;
        if *mutants > 0 {
            writeln!(f, "  Mutants: {killed}/{mutants} killed, in the code that no test ran before")?;
        }
        for (count, why) in [(flaky, "flaky"), (uncompilable, "did not compile")] {
            if *count > 0 {
                writeln!(f, "  Dropped: {} ({why})", counted(count, "test"))?;
            }
        }
        Ok(())
    }

    fn next_step(&self) -> &'static str {
        let Generated { had_goals, can_call, possible_bugs, tests, .. } = self.generated;
        match &self.request.output {
            _ if !had_goals => {
                "the existing tests take every branch; `cargo gbt mutate` shows what they fail to check"
            }
            _ if !can_call => "nothing public can be called; make a function `pub`, or see the reasons above",
            _ if !possible_bugs.is_empty() => {
                "look at the possible bugs; `gbt::assume!` rules out inputs that are not allowed"
            }
            _ if tests.is_empty() => {
                "try a larger --budget, or see what is missed with `cargo gbt test --gaps`"
            }
            Some(_) => "read the tests, then `cargo gbt test --gaps` shows what is still missed",
            None => "pass `--output-path tests/generated.rs` to keep the tests",
        }
    }
}

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Generated { not_measured, not_called, has_precautions, possible_bugs, .. } = self.generated;
        write_passed_over(f, "Not measured, so not aimed at", not_measured, "")?;
        let remedy = "  `--allow FUNCTION` calls one that is unsafe or reaches outside its process.\n";
        write_passed_over(f, "Not called", not_called, if *has_precautions { remedy } else { "" })?;
        write_bugs(f, possible_bugs)?;
        self.coverage(f)?;
        writeln!(f, "\nNext: {}.", self.next_step())
    }
}

fn write_passed_over(
    f: &mut Formatter<'_>,
    heading: &str,
    functions: &[PassedOver],
    last: &str,
) -> fmt::Result {
    if functions.is_empty() {
        return Ok(());
    }
    writeln!(f, "{HEADING}{heading}{HEADING:#}")?;
    for PassedOver { name, file, line, reason } in functions {
        writeln!(f, "  {}", printable(&format!("{name} ({file}:{line}): {reason}")))?;
    }
    writeln!(f, "{last}")
}

pub fn bugs_json(bugs: &[PossibleBug]) -> serde_json::Value {
    bugs.iter()
        .map(|bug| json!({ "kind": word(bug.kind), "what": bug.what, "input": bug.statements.join("\n") }))
        .collect()
}

pub fn write_bugs(f: &mut Formatter<'_>, bugs: &[PossibleBug]) -> fmt::Result {
    if bugs.is_empty() {
        return Ok(());
    }
    writeln!(f, "{HEADING}Possible bugs{HEADING:#}")?;
    for bug in bugs {
        writeln!(f, "  {BAD}{}{BAD:#}: {}", word(bug.kind), printable(&bug.what))?;
        bug.statements.iter().try_for_each(|line| writeln!(f, "      {line}"))?;
    }
    writeln!(f)
}

fn word(kind: BugKind) -> &'static str {
    match kind {
        BugKind::Panic => "panic",
        BugKind::Crash => "crash",
        BugKind::Hang => "hang",
    }
}
