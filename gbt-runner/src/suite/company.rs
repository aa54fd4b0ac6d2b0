//! Tests that pass only after others have run in their process, as they do under `cargo test`.

use crate::launcher::{Launch, Task, TestCase, TestKind};
use crate::{Limits, Result, Transcript};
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
        let is_quick = together.iter().map(|test| durations[*test]).sum::<Duration>() < SOON_OVER;
        let cases = together.iter().map(|test| &tests[*test]).collect();
        let run = tests[last].launch(&Launch {
            // Output that is not captured would break up the lines of results.
            env: vec![("RUST_BACKTRACE", "0".into()), ("RUST_TEST_NOCAPTURE", "0".into())],
            limits: limits.for_tests(together.len()),
            ..Launch::of(Task::Batch { cases, after: &[], threads: if is_quick { 1 } else { jobs } })
        })?;
        let passed = BTreeSet::from_iter(Transcript(&run.output).passed());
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
