//! Which packages, targets and features a command is about.

use crate::TestArguments;
use serde::{Deserialize, Serialize};

/// Cargo's selection flags, and what follows `--`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct Selection {
    pub packages: Vec<String>,
    pub workspace: bool,
    pub exclude: Vec<String>,
    /// `--features`, `--all-features` and `--no-default-features`, as Cargo takes them.
    pub feature_flags: Vec<String>,
    /// `--lib`, `--test NAME`, `--doc` and the like, as Cargo takes them.
    pub target_flags: Vec<String>,
    /// `--profile`, or `release` for `--release`.
    pub profile: Option<String>,
    pub platform: Option<String>,
    /// `--locked`, `--offline` and `--frozen`.
    pub other_flags: Vec<String>,
    pub jobs: Option<usize>,
    pub test_arguments: Vec<String>,
}

impl Selection {
    /// The flags by which it chooses among the members.
    pub fn member_filters(&self) -> Vec<String> {
        Self { packages: self.packages.clone(), exclude: self.exclude.clone(), ..Self::default() }
            .cargo_flags()
    }

    /// The flags by which it may leave out targets or tests that `cargo test` would run.
    pub fn test_filters(&self) -> Vec<String> {
        let mut flags = self.target_flags.clone();
        let of_tests =
            TestArguments::parse(&self.test_arguments).map(|parsed| parsed.filters).unwrap_or_default();
        if of_tests.iter().any(|filter| filter != "--include-ignored") {
            flags.extend(["--".to_owned()].into_iter().chain(of_tests));
        }
        flags
    }

    /// The flags that make `cargo test` select the same, without the tests' arguments.
    pub fn cargo_flags(&self) -> Vec<String> {
        let mut flags = Vec::from_iter(self.workspace.then(|| "--workspace".to_owned()));
        flags.extend(self.packages.iter().map(|package| format!("--package={package}")));
        flags.extend(self.exclude.iter().map(|package| format!("--exclude={package}")));
        flags.extend(self.profile.iter().map(|profile| format!("--profile={profile}")));
        flags.extend(self.platform.iter().map(|platform| format!("--target={platform}")));
        flags.extend(self.jobs.iter().map(|jobs| format!("--jobs={jobs}")));
        flags.extend(
            [&self.feature_flags, &self.target_flags, &self.other_flags].into_iter().flatten().cloned(),
        );
        flags
    }
}
