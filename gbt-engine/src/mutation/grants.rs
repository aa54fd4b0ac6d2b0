//! Telling the user which tests' mutants may do more than the others'.

use crate::Events;
use camino::{Utf8Path, Utf8PathBuf};
use gbt_runner::{Leave, Needs, TestCase, Testbed, warn_of};
use std::collections::BTreeMap;

/// Names each thing that one of `tests` `needs`, with the tests that do. Folders are named from `root`.
pub fn announce(testbed: &Testbed, root: &Utf8Path, tests: &[TestCase], needs: &[Needs], events: &Events) {
    let mut needing = BTreeMap::<String, Vec<&String>>::new();
    for (test, needs) in tests.iter().zip(needs) {
        let mut folders = Vec::from_iter(testbed.sandbox.granted(needs));
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        let name = |folder: &Utf8PathBuf| match folder.strip_prefix(gbt_store::files::real(root)) {
            Ok(within) => format!("./{within}"),
            Err(_) => folder.to_string(),
        };
        let folders = folders.iter().map(name).collect::<Vec<_>>().join(", ");
        let written = match &needs.footprint {
            _ if folders.is_empty() || needs.leave == Leave::All => None,
            Some(_) => Some(format!(
                "writes in {folders}, so mutants may change the same files there, and make new ones"
            )),
            None => Some(format!("fails unless it can write in {folders}, so mutants may too")),
        };
        let eased = match needs.leave {
            Leave::None | Leave::OwnProcess | Leave::Workspace => None,
            Leave::Signals => Some("signals processes that it did not start, so mutants may too"),
            Leave::All => Some(
                "fails when it is confined, so mutants are not confined in it; `-- --skip NAME` leaves a test out",
            ),
        };
        let after = (!needs.after.is_empty())
            .then_some("passes only after earlier tests in one process, so it is run with them");
        for what in written.into_iter().chain(eased.into_iter().chain(after).map(str::to_owned)) {
            needing.entry(what).or_default().push(&test.name);
        }
    }
    needing.into_iter().for_each(|(what, tests)| warn_of(events, &what, tests));
}
