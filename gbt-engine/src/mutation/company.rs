//! The tests that can affect each other through their process, as they do under `cargo test`.
//!
//! A mutant can leave a static in a state that fails the next test, and some code runs only in a second call. Neither
//! shows while each test has a process to itself.

use super::limits::QUICK;
use gbt_analysis::mutation::{Entered, Profile};
use gbt_model::mutation::Mutant;
use gbt_model::mutation::observation::SwitchLog;
use gbt_program::StateUsers;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Some tests of one target, and what they reach and infect when they run in one process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ensemble {
    pub tests: Vec<usize>,
    pub seen: SwitchLog,
    pub entered: Entered,
}

/// For each target, those of its quick tests that may use state and are `fit` to share a process, if there are several.
pub fn sharers(
    profiles: &[Profile],
    fit: impl Fn(usize) -> bool,
    users: &StateUsers,
    mutants: &[&Mutant],
) -> Vec<Vec<usize>> {
    let using = mutants.iter().filter(|mutant| users.functions.contains(&mutant.function_key));
    let (sites, seen): (BTreeSet<_>, BTreeSet<_>) =
        using.map(|mutant| (mutant.switch.site, mutant.function_key)).unzip();
    // A function without a switch is not seen to run.
    let is_blind = seen.len() < users.functions.len();
    let uses_state = |profile: &Profile| {
        is_blind
            || profile.seen.sites.keys().any(|site| sites.contains(site))
            || profile.test.name.split("::").any(|name| users.test_code.contains(name))
    };
    let mut by_target = BTreeMap::<_, Vec<_>>::new();
    for (test, profile) in profiles.iter().enumerate() {
        if fit(test)
            && !profile.flaky
            && !profile.unlimited
            && profile.duration < QUICK
            && uses_state(profile)
        {
            by_target.entry(&profile.test.target).or_default().push(test);
        }
    }
    by_target.into_values().filter(|tests| tests.len() > 1).collect()
}
