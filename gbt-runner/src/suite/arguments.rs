//! The arguments after `--`, which were written for one process that runs all the tests.

use crate::{Error, Result};

/// libtest's arguments, sorted by what they mean when each test has a process of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TestArguments {
    /// All of them, for a target without libtest.
    pub(crate) all: Vec<String>,
    /// Those that choose tests.
    pub filters: Vec<String>,
    /// Those that each test's process gets.
    pub(crate) passed_on: Vec<String>,
    /// Whether ignored tests run.
    pub(crate) run_ignored: bool,
    /// `--test-threads`.
    pub(crate) threads: Option<usize>,
    /// Whether the output of passing tests is wanted too.
    pub show_output: bool,
}

impl TestArguments {
    pub(crate) fn parse(arguments: &[String]) -> Result<Self> {
        let mut parsed = Self { all: arguments.to_vec(), ..Self::default() };
        let mut rest = arguments.iter();
        while let Some(argument) = rest.next() {
            let (flag, joined) = argument
                .split_once('=')
                .map_or((argument.as_str(), None), |(flag, value)| (flag, Some(value)));
            let mut value = || {
                let value = joined.or_else(|| rest.next().map(String::as_str));
                value.ok_or_else(|| Error::Invalid(format!("`{flag}` after `--` needs a value")))
            };
            match flag {
                "--skip" => parsed.filters.extend([flag.into(), value()?.into()]),
                "--exact" => parsed.filters.push(flag.into()),
                "--ignored" | "--include-ignored" => {
                    parsed.run_ignored = true;
                    parsed.filters.push(flag.into());
                }
                "--test-threads" => parsed.threads = Some(thread_count(value()?)?),
                "--nocapture" | "--no-capture" | "--show-output" => parsed.show_output = true,
                "--color" | "--format" | "--logfile" => _ = value()?,
                "-q" | "--quiet" => {}
                "--list" | "-h" | "--help" => {
                    return Err(Error::Invalid(format!(
                        "`-- {flag}` runs no test; use `cargo test -- {flag}`"
                    )));
                }
                "-Z" | "--shuffle-seed" => parsed.passed_on.extend([flag.into(), value()?.into()]),
                _ if flag.starts_with('-') => parsed.passed_on.push(argument.clone()),
                _ => parsed.filters.push(argument.clone()),
            }
        }
        Ok(parsed)
    }

    /// The filters for rustdoc, which splits each at its spaces. They choose at least what [`Self::chooses`] does.
    pub(crate) fn rustdoc_filters(&self) -> Vec<String> {
        let Filters { wanted, skipped, is_exact } = self.sorted_filters();
        // The last word of a doctest's name holds its line.
        let words: Option<Vec<_>> =
            wanted.iter().map(|filter| filter.split_whitespace().next_back()).collect();
        let skipped = skipped.into_iter().filter(|filter| !is_exact && !filter.contains(char::is_whitespace));
        let ignored = self
            .filters
            .iter()
            .filter(|filter| ["--ignored", "--include-ignored"].contains(&filter.as_str()));
        let words = words.into_iter().flatten().map(str::to_owned);
        words.chain(skipped.map(|filter| format!("--skip={filter}"))).chain(ignored.cloned()).collect()
    }

    /// Whether the filters choose the test `name`, by libtest's rules.
    pub(crate) fn chooses(&self, name: &str) -> bool {
        let Filters { wanted, skipped, is_exact } = self.sorted_filters();
        let matches = |filter: &&str| if is_exact { name == *filter } else { name.contains(filter) };
        (wanted.is_empty() || wanted.iter().any(matches)) && !skipped.iter().any(matches)
    }

    fn sorted_filters(&self) -> Filters<'_> {
        let (mut sorted, mut rest) = (Filters::default(), self.filters.iter().map(String::as_str));
        while let Some(filter) = rest.next() {
            match filter {
                "--skip" => sorted.skipped.extend(rest.next()),
                "--exact" => sorted.is_exact = true,
                "--ignored" | "--include-ignored" => {}
                _ => sorted.wanted.push(filter),
            }
        }
        sorted
    }
}

#[derive(Default)]
struct Filters<'a> {
    wanted: Vec<&'a str>,
    skipped: Vec<&'a str>,
    is_exact: bool,
}

fn thread_count(text: &str) -> Result<usize> {
    let count = text.parse().ok().filter(|count| *count > 0);
    count.ok_or_else(|| Error::Invalid(format!("`--test-threads` needs a number above 0, not `{text}`")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<TestArguments> {
        TestArguments::parse(&line.split(' ').map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn filters_are_told_from_options() {
        let parsed =
            parse("sort --skip=slow --test-threads 3 --color never --ignored --nocapture --test").unwrap();
        assert_eq!(parsed.filters, ["sort", "--skip", "slow", "--ignored"]);
        assert_eq!(parsed.passed_on, ["--test"]);
        assert_eq!((parsed.threads, parsed.run_ignored, parsed.show_output), (Some(3), true, true));
    }

    #[test]
    fn missing_and_senseless_values_are_refused() {
        assert!(["--skip", "--test-threads=0", "--list"].iter().all(|line| parse(line).is_err()));
    }
}
