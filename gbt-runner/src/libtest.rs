//! Reading what libtest prints. Its forms for machines are not stable, so this is the text that people see.

use gbt_model::Outcome;

/// The variable that makes an executable of merged doctests run one of them.
pub const NUMBER_VAR: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";

/// The line before what the failed tests printed, and again before their names.
const FAILURES: &str = "failures:";
const FAILURES_LINE: &str = "\nfailures:\n";
const SUMMARY: &str = "test result: ";
const SUMMARY_LINE: &str = "\ntest result: ";

/// What one process of libtest printed, without colours.
#[derive(Clone, Copy, Debug)]
pub struct Transcript<'a>(pub &'a str);

/// The line that says how one test ended.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct ResultLine<'a> {
    pub name: &'a str,
    /// Whether it is a doctest that is `no_run` or `compile_fail`.
    pub compile_only: bool,
    pub outcome: Outcome,
}

impl<'a> ResultLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (title, word) = line.strip_prefix("test ")?.split_once(" ... ")?;
        let outcome = match word {
            "ok" => Outcome::Passed,
            "FAILED" => Outcome::Failed,
            _ if word.starts_with("ignored") => Outcome::Ignored,
            _ => return None,
        };
        let compiled = title.strip_suffix(" - compile").or(title.strip_suffix(" - compile fail"));
        let name = compiled.or(title.strip_suffix(" - should panic")).unwrap_or(title);
        Some(Self { name, compile_only: compiled.is_some(), outcome })
    }

    /// Whether rustdoc ran it, or would have if it had compiled.
    pub fn is_runnable(&self) -> bool {
        !self.compile_only && self.outcome != Outcome::Ignored
    }
}

impl<'a> Transcript<'a> {
    /// The tests that `--list --format=terse` names.
    pub(crate) fn listed(self) -> impl Iterator<Item = &'a str> {
        self.0.lines().filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")))
    }

    /// The results of the pretty format, in the order in which they were printed.
    pub(crate) fn results(self) -> impl Iterator<Item = ResultLine<'a>> {
        // What a failed test printed comes after them, and may well be the results of some other run.
        self.0.lines().take_while(|line| *line != FAILURES).filter_map(ResultLine::parse)
    }

    /// The tests that the pretty format says have passed, even if the process died afterwards.
    pub fn passed(self) -> impl Iterator<Item = &'a str> {
        self.results().filter(|line| line.outcome == Outcome::Passed).map(|line| line.name)
    }

    /// Each failed test, with what it printed.
    pub(crate) fn failures(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.split("\n---- ").skip(1).filter_map(|section| {
            let (name, output) = section.split_once(" stdout ----\n")?;
            Some((name, output.split(FAILURES_LINE).next().unwrap_or(output).trim_end()))
        })
    }

    /// The tests that failed, in any format. `None` says that the process did not get to its summary.
    pub fn failed(self) -> Option<Vec<&'a str>> {
        let (report, summary) = self.0.rsplit_once(SUMMARY_LINE)?;
        let names = report.rsplit_once(FAILURES_LINE).filter(|_| !summary.starts_with("ok"));
        Some(names.map_or("", |(_, names)| names).lines().map(str::trim).collect())
    }

    /// What a test printed itself, when it ran with `--nocapture`.
    pub fn own_output(self) -> String {
        let own = self.0.rsplit_once(FAILURES_LINE).map_or(self.0, |(own, _)| own);
        let is_libtests = |line: &str| {
            ["running 1 test", FAILURES].contains(&line)
                || line.starts_with(SUMMARY)
                || ResultLine::parse(line).is_some_and(|result| result.outcome != Outcome::Ignored)
        };
        own.lines().filter(|line| !is_libtests(line)).collect::<Vec<_>>().join("\n").trim().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    const TESTS: &str = r#"
        #[test] fn a_passes() { println!("hello\n\nfailures:\n    of its own"); }
        #[test] #[should_panic] fn b_panics() { panic!("meant"); }
        #[test] #[ignore = "slow"] fn c_ignored() {}
        #[test] fn d_fails() { println!("test e_exits ... ok"); panic!("wrong"); }
        #[test] fn e_exits() { std::process::exit(3); }
        #[test] fn f_prints() { println!("hello"); }
    "#;

    #[test]
    fn the_compilers_own_libtest_is_understood() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("sample.rs"), TESTS).unwrap();
        let mut rustc = Command::new("rustc");
        assert!(rustc.args(["--test", "sample.rs"]).current_dir(&folder).status().unwrap().success());
        let run = |arguments: &str| {
            let mut sample = Command::new(folder.path().join("sample"));
            sample.args(arguments.split(' ')).env("RUST_BACKTRACE", "0").env_remove("RUST_TEST_NOCAPTURE");
            String::from_utf8(sample.output().unwrap().stdout).unwrap()
        };

        let all = ["a_passes", "b_panics", "c_ignored", "d_fails", "e_exits", "f_prints"];
        assert_eq!(Vec::from_iter(Transcript(&run("--list --format=terse")).listed()), all);

        let whole = run("--test-threads=1 --skip=exits");
        let outcomes = Transcript(&whole).results().map(|line| line.outcome);
        let (passed, ignored, failed) = (Outcome::Passed, Outcome::Ignored, Outcome::Failed);
        assert_eq!(Vec::from_iter(outcomes), [passed, passed, ignored, failed, passed]);
        assert_eq!(Vec::from_iter(Transcript(&whole).passed()), ["a_passes", "b_panics", "f_prints"]);
        assert_eq!(Transcript(&whole).failed(), Some(vec!["d_fails"]));
        let [(name, output)] = Vec::from_iter(Transcript(&whole).failures())[..] else { panic!("{whole}") };
        assert!(name == "d_fails" && output.starts_with("test e_exits ... ok\n"), "{whole}");

        let cut_short = run("--test-threads=1");
        assert_eq!(Vec::from_iter(Transcript(&cut_short).passed()), ["a_passes", "b_panics"]);
        assert_eq!(Transcript(&cut_short).failed(), None);

        assert_eq!(Transcript(&run("--format=terse --skip=exits")).failed(), Some(vec!["d_fails"]));
        assert_eq!(Transcript(&run("--format=terse --nocapture passes")).failed(), Some(vec![]));
        assert_eq!(Transcript(&run("--nocapture --test-threads=2 prints")).own_output(), "hello");
    }

    #[test]
    fn a_doctest_that_only_compiles_is_not_runnable() {
        let text = "\nrunning 4 tests\ntest a.rs - f (line 1) - compile ... ok\n\
            test a.rs - f (line 3) - compile fail ... ok\ntest a.rs - g (line 5) ... ignored\n\
            test a.rs - h (line 9) ... FAILED\n";
        let results = Transcript(text).results().map(|line| (line.name, line.is_runnable()));
        let expected = [
            ("a.rs - f (line 1)", false),
            ("a.rs - f (line 3)", false),
            ("a.rs - g (line 5)", false),
            ("a.rs - h (line 9)", true),
        ];
        assert_eq!(Vec::from_iter(results), expected);
    }
}
