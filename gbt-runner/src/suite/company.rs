//! Tests that pass only after others have run in their process, as they do under `cargo test`.

use crate::doctest::transcript::{self, Verdict};
use crate::{Limits, Result, TestCase, TestKind, run_process};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// Tests that take longer together are run on several threads, as Cargo runs them, so that a failure costs no more
/// than a `cargo test`. Quicker ones are run in order, which gives the same result each time.
const SOON_OVER: Duration = Duration::from_secs(5);

/// Of the `failed` among `tests`, those that pass when their target's tests run in one process, each with the tests
/// that passed before it there. `durations` are those of all the tests, and `limits` those of one.
pub fn find_company(
    tests: &[TestCase],
    durations: &[Duration],
    failed: &BTreeSet<usize>,
    jobs: usize,
    limits: Limits,
) -> Result<BTreeMap<usize, Vec<String>>> {
    let mut found = BTreeMap::new();
    let failed_cases =
        failed.iter().map(|test| (&tests[*test], *test)).filter(|(case, _)| case.kind == TestKind::Libtest);
    let last_failed: BTreeMap<_, _> = failed_cases.map(|(case, test)| (&case.executable, test)).collect();
    for (executable, last) in last_failed {
        let together: Vec<_> =
            (0..=last).filter(|test| tests[*test].executable == *executable && tests[*test].runs()).collect();
        if together.len() == 1 {
            continue;
        }
        let mut command = tests[last].bare_command();
        let is_quick = together.iter().map(|test| durations[*test]).sum::<Duration>() < SOON_OVER;
        let threads = format!("--test-threads={}", if is_quick { 1 } else { jobs });
        let names = together.iter().map(|test| tests[*test].name.as_str());
        command
            .args(tests[last].launch.together(names, &threads))
            .env("RUST_BACKTRACE", "0")
            .env_remove("RUST_TEST_NOCAPTURE");
        let output = run_process(command, limits.for_tests(together.len()))?.output;
        let passed: BTreeSet<_> = transcript::results(&output)
            .filter(|line| line.verdict == Verdict::Ok)
            .map(|line| line.name)
            .collect();
        let mut before = Vec::new();
        for test in together.into_iter().filter(|test| passed.contains(tests[*test].name.as_str())) {
            if failed.contains(&test) && !before.is_empty() {
                found.insert(test, before.clone());
            }
            before.push(tests[test].name.clone());
        }
    }
    Ok(found)
}
