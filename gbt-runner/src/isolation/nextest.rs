//! What `.config/nextest.toml` says about running tests at once.

use super::Turns;
use super::filterset::Filterset;
use crate::{Listener, Target, TestCase, Workspace};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::num::NonZeroIsize;

const FILE: &str = ".config/nextest.toml";

/// The test groups and counts of threads that a workspace has declared.
#[derive(Debug, Default)]
pub struct NextestSettings {
    /// How many tests may run at once.
    pub threads: Option<usize>,
    groups: BTreeMap<String, TestGroup>,
    /// For each key, the first that holds a test and has the key decides.
    overrides: Vec<(Filterset, NextestOverride)>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct NextestFile {
    test_groups: BTreeMap<String, TestGroup>,
    profile: BTreeMap<String, NextestProfile>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct TestGroup {
    max_threads: ThreadCount,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct NextestProfile {
    inherits: Option<String>,
    test_threads: Option<ThreadCount>,
    threads_required: Option<ThreadCount>,
    overrides: Vec<NextestOverride>,
}

/// Its `platform` is not read: to keep tests apart where they need not be is only slower.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct NextestOverride {
    filter: Option<String>,
    test_group: Option<String>,
    threads_required: Option<ThreadCount>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum ThreadCount {
    NumCpus,
    NumTestThreads,
    /// Below 0, so many fewer than the cores.
    #[serde(untagged)]
    Number(NonZeroIsize),
}

impl ThreadCount {
    fn get(self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        match self {
            Self::NumCpus => cores(),
            Self::NumTestThreads => usize::MAX,
            Self::Number(number) if number.is_positive() => number.unsigned_abs().get(),
            Self::Number(fewer) => cores().saturating_add_signed(fewer.get()).max(1),
        }
    }
}

impl NextestSettings {
    /// Reads the file, if there is one. `cargo test` ignores it, so a fault in it is only a warning.
    pub fn load(workspace: &Workspace, listener: &dyn Listener) -> Self {
        let profile = std::env::var("NEXTEST_PROFILE").ok();
        let read = match std::fs::read_to_string(workspace.root.join(FILE)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Self::default(),
            text => text.map_err(|error| error.to_string()),
        };
        read.and_then(|text| Self::parse(&text, profile, workspace)).unwrap_or_else(|why| {
            listener.warn(&format!("{FILE} cannot be read, so tests run one at a time: {why}"));
            Self { threads: Some(1), ..Self::default() }
        })
    }

    fn parse(text: &str, mut name: Option<String>, workspace: &Workspace) -> Result<Self, String> {
        let mut file: NextestFile = toml::from_str(text).map_err(|error| error.to_string())?;
        let (mut declared, mut for_all) = (Self { groups: file.test_groups, ..Self::default() }, None);
        while let Some(profile) =
            name.and_then(|name| file.profile.remove(&name)).or_else(|| file.profile.remove("default"))
        {
            name = profile.inherits;
            declared.threads = declared.threads.or(profile.test_threads.map(ThreadCount::get));
            for_all = for_all.or(profile.threads_required);
            for rule in profile
                .overrides
                .into_iter()
                .filter(|rule| rule.test_group.is_some() || rule.threads_required.is_some())
            {
                let filter = rule.filter.as_deref().unwrap_or("all()");
                let set = Filterset::parse(filter, workspace)
                    .map_err(|why| format!("in the filter `{filter}`, {why}"))?;
                declared.overrides.push((set, rule));
            }
        }
        declared.overrides.push((
            Filterset::Constant(true),
            NextestOverride { threads_required: for_all, ..NextestOverride::default() },
        ));
        Ok(declared)
    }

    /// The turns that `tests` take, when `jobs` of them run at once.
    pub fn turns(&self, tests: &[TestCase], jobs: usize) -> Turns {
        let places: Vec<_> =
            tests.iter().map(|test| self.place(&test.harness.target, &test.name)).enumerate().collect();
        let mut turns = Turns::default();
        if places.iter().any(|(_, (_, threads))| *threads > 1) {
            // A test that asks for every core means to be alone, also when there are more jobs than cores.
            let parts =
                |threads| if threads > 1 && threads >= ThreadCount::NumCpus.get() { jobs } else { threads };
            turns.add(jobs, places.iter().map(|(test, (_, threads))| (*test, parts(*threads))));
        }
        for (name, group) in &self.groups {
            let members = places.iter().filter(|(_, (group, _))| *group == Some(name));
            turns.add(group.max_threads.get(), members.map(|(test, (_, threads))| (*test, *threads)));
        }
        turns
    }

    /// The group of a test, and how many threads it counts as.
    fn place(&self, target: &Target, name: &str) -> (Option<&String>, usize) {
        let rules = || self.overrides.iter().filter(|(set, _)| set.holds(target, name)).map(|(_, rule)| rule);
        let threads = rules().find_map(|rule| rule.threads_required).map_or(1, ThreadCount::get);
        (rules().find_map(|rule| rule.test_group.as_ref()), threads)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn workspace() -> Workspace {
        Workspace::locate(None, None).unwrap()
    }

    fn target(workspace: &Workspace, label: &str) -> Target {
        workspace.targets().find(|target| target.label() == label).unwrap().clone()
    }

    #[test]
    fn filters_mean_what_nextests_reference_says() {
        let workspace = workspace();
        let cli = target(&workspace, "cargo-gbt::test/cli");
        let holds = |filter: &str| Filterset::parse(filter, &workspace).unwrap().holds(&cli, "db::opens(a)");
        let held = [
            "test(db::)",
            r"test(=db::opens(a\))",
            r"test(/^\w+::op|x\/y/)",
            "test(#db::*)",
            "package(cargo-*) & kind(test) and binary(cli)",
            "binary_id(cargo-gbt::cli)",
            "rdeps(gbt-model) - deps(gbt-runner)",
            "all() | none() & none()",
            "not test(x) + none()",
            "\n  platform(target)\n",
        ];
        let not_held = [
            "test(=db)",
            "package(gbt)",
            "(all() or none()) & none()",
            "!all()",
            "kind(lib)",
            "all() - all() - all()",
        ];
        assert_eq!(held.map(|filter| (filter, holds(filter))), held.map(|filter| (filter, true)));
        assert_eq!(not_held.map(|filter| (filter, holds(filter))), not_held.map(|filter| (filter, false)));
        let deep = "(".repeat(10_000);
        assert!(
            ["", "test(a", "test(/(/)", "all() all()", "size(3)", &deep]
                .iter()
                .all(|bad| Filterset::parse(bad, &workspace).is_err())
        );
    }

    #[test]
    fn the_first_override_with_a_key_decides_and_a_profile_inherits() {
        let text = "[test-groups]\ndb = { max-threads = 1 }\n\
            [profile.default]\ntest-threads = 3\nthreads-required = 2\n\
            [[profile.default.overrides]]\nfilter = 'test(db)'\ntest-group = 'db'\nthreads-required = 5\n\
            [profile.ci]\ninherits = 'slow'\n[profile.slow]\ntest-threads = 1\n\
            [[profile.ci.overrides]]\nfilter = 'test(db_big)'\nthreads-required = 'num-test-threads'\n";
        let workspace = workspace();
        let (library, db) = (target(&workspace, "gbt-runner"), "db".to_owned());
        let usual = NextestSettings::parse(text, None, &workspace).unwrap();
        let ci = NextestSettings::parse(text, Some("ci".into()), &workspace).unwrap();
        assert_eq!((usual.threads, ci.threads), (Some(3), Some(1)));
        assert_eq!(["other", "db_big"].map(|name| usual.place(&library, name)), [(None, 2), (Some(&db), 5)]);
        assert_eq!(ci.place(&library, "db_big"), (Some(&db), usize::MAX));
    }
}
