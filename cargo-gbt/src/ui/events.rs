//! The engine's events, in words.

use super::{ERROR, Ui, printable, progress_bar};
use gbt_engine::{Advance, Event, Notice, Phase, SearchProgress};
use gbt_model::words::counted;

impl Ui {
    /// Shows one event on standard error.
    pub fn show(&self, event: Event<'_>) {
        match event {
            Event::Notice(notice) => self.show_notice(notice),
            Event::Hint(text) => self.note(text),
            Event::Started { phase, steps } => self.start(phase, steps),
            Event::Advanced(Advance::Named(name)) => self.advance(name),
            Event::Advanced(Advance::Mutant { survivors }) => self.advance(&format!("{survivors} survived")),
            Event::Advanced(Advance::Search(progress)) => self.advance(&coverage(progress)),
            Event::Finished => self.replace_bar(None),
            Event::TestFailed { name, target, output } => {
                let indented: String = output.trim().lines().map(|line| format!("    {line}\n")).collect();
                self.note(format_args!(
                    "{ERROR}{:>12}{ERROR:#} {} ({target})\n{indented}",
                    "Failed",
                    printable(name)
                ));
            }
            Event::TestPrinted { name, output } => self.status("Output", &format!("of {name}\n{output}")),
            Event::Tested { passed, failed, ignored, duration } => {
                let seconds = duration.as_secs_f64();
                self.status(
                    "Tested",
                    &format!("{passed} passed; {failed} failed; {ignored} ignored; in {seconds:.2}s"),
                );
            }
            Event::Reusing { known, all } => self.status("Reusing", &format!("{known} of {all} verdicts")),
            // Verdicts are results, so the command that wants them prints them.
            Event::Judged { .. } | Event::TestEnded(_) => {}
            Event::ConfirmingKill => {
                self.status("Confirming", "the solver's answer, by calls of the original and of the mutant")
            }
            Event::Solved { questions, duration } => {
                self.status(
                    "Solved",
                    &format!("{} in {:.2}s", counted(questions, "question"), duration.as_secs_f64()),
                );
            }
            Event::WroteTests { file, tests: None } => {
                self.status("Wrote", &format!("no test, and left {file} as it was"))
            }
            Event::WroteTests { file, tests: Some(tests) } => {
                self.status("Wrote", &format!("{} to {file}", counted(tests, "test")))
            }
            Event::CompilingHarness => self.status("Compiling", "a harness for the search"),
            Event::Searching { functions, fitness, seed } => {
                let (functions, fitness) = (counted(functions, "function"), fitness.name());
                self.status(
                    "Searching",
                    &format!("through {functions}, with {fitness} fitness and seed {seed}"),
                );
            }
            Event::Covered(progress) => self.status("Covered", &coverage(progress)),
            Event::Searched(SearchProgress { evaluations, elapsed, covered, branches }) => {
                let seconds = elapsed.as_secs_f64();
                self.status(
                    "Searched",
                    &format!("{evaluations} candidates in {seconds:.2}s; {covered}/{branches} branches"),
                );
            }
            Event::Checking { tests } => self.status("Checking", &counted(tests, "test")),
            Event::Replaying { test, steps } => {
                let test = gbt_report::text::printable(test);
                self.status("Replaying", &format!("{test}, in {}", counted(steps, "step")));
            }
        }
    }

    fn show_notice(&self, notice: Notice<'_>) {
        match notice {
            Notice::Cargo(line) if self.quiet && is_cargo_status(line) => {}
            Notice::Cargo(line) => self.note(line),
            // Only the command that asks for these gets any, and it prints them.
            Notice::CompilerMessage(_) => {}
            Notice::Blocked(what) => {
                self.status("Blocking", &format!("waiting for another command to finish with {what}"))
            }
            Notice::CompilingRuntime => self.status("Compiling", "gbt's runtime (once for each toolchain)"),
            Notice::CompilingDoctests(package) => {
                self.status("Compiling", &format!("the doctests of {package}"))
            }
            Notice::Warning(message) => self.warn(message),
        }
    }

    fn start(&self, phase: Phase, steps: usize) {
        // Each phase is named after its verb.
        let verb = format!("{phase:?}");
        match phase {
            Phase::Recording => self.status(&verb, "the inputs that the tests give each function"),
            Phase::Measuring => self.status(&verb, "each mutant on those inputs"),
            _ => {}
        }
        self.replace_bar((!self.quiet).then(|| progress_bar(&verb, steps)));
    }
}

fn coverage(SearchProgress { evaluations, covered, branches, .. }: SearchProgress) -> String {
    format!("{covered}/{branches} branches after {evaluations} candidates")
}

/// Whether `line` is one of Cargo's, with a verb that ends in column 12.
pub fn is_cargo_status(line: &str) -> bool {
    let plain = anstream::adapter::strip_str(line).to_string();
    plain.split_at_checked(12).is_some_and(|(verb, rest)| {
        let verb = verb.trim_start();
        rest.starts_with(' ') && verb.starts_with(char::is_uppercase) && verb.chars().all(char::is_alphabetic)
    })
}
