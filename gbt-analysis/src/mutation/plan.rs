//! The tests that could kill a mutant, likeliest and cheapest first.
//!
//! The order depends only on the baseline, and never on other mutants' results, so that shards and resumed runs
//! name the same killers as one whole run.

use gbt_model::mutation::observation::{Infection, SwitchLog};
use gbt_model::mutation::{Mutant, Reason, TestName};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

/// Starting a process costs about as much as this many steps.
const PROCESS_STEPS: u64 = 1 << 16;
/// A test that takes this long in few steps is waiting for something.
const WAITING: Duration = Duration::from_millis(500);
/// The most tests in the first processes of a mutant, and in all later ones.
const BATCH_SIZES: [usize; 3] = [1, 16, Planner::MAX_BATCH];

/// What one test does on the original.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    /// The test.
    pub test: TestName,
    /// What it reaches and infects.
    pub seen: SwitchLog,
    /// How long it takes, on the clock.
    pub duration: Duration,
    /// Whether it can share a process with other tests of its target.
    pub shares_process: bool,
    /// Whether it needs more memory or stack than the usual limits give.
    pub unlimited: bool,
    /// Whether it passes only sometimes.
    pub flaky: bool,
}

impl Profile {
    /// Whether it costs less than starting a process does, as far as its steps and its waiting tell.
    pub fn is_brief(&self) -> bool {
        self.tier() == 0
    }

    /// Its cost, as an order of magnitude. All tests that cost less than starting a process are alike.
    fn tier(&self) -> u32 {
        let waits = self.duration > WAITING && self.seen.steps < PROCESS_STEPS << 8;
        (self.seen.steps / PROCESS_STEPS).checked_ilog(4).map_or(0, |tier| tier + 1)
            + if waits { 5 } else { 0 }
    }
}

/// Chooses tests for mutants.
#[derive(Debug)]
pub struct Planner<'a> {
    tests: &'a [Profile],
    /// The tests that reach each site.
    reaching: HashMap<u64, Vec<usize>>,
}

impl<'a> Planner<'a> {
    /// The most tests in one process.
    pub const MAX_BATCH: usize = 128;

    /// A planner that chooses among `tests`, and names them by their indices.
    pub fn new(tests: &'a [Profile]) -> Self {
        let mut reaching: HashMap<u64, Vec<usize>> = HashMap::new();
        for (index, test) in tests.iter().enumerate() {
            test.seen.sites.keys().for_each(|site| reaching.entry(*site).or_default().push(index));
        }
        Self { tests, reaching }
    }

    /// The tests that reach `mutant`, and what it would do to each.
    pub fn infections(&self, mutant: &Mutant) -> impl Iterator<Item = (usize, Infection)> {
        let tests = self.reaching.get(&mutant.switch.site).into_iter().flatten();
        tests.map(|&test| (test, self.tests[test].seen.infection(mutant.switch)))
    }

    /// Why `mutant` survived, as far as the baseline can tell.
    pub fn reason(&self, mutant: &Mutant) -> Reason {
        self.infections(mutant).map(|(_, infection)| infection).max().map_or(Reason::NotReached, Reason::from)
    }

    /// The tests that could kill `mutant`, in groups that can each run in one process.
    ///
    /// Most mutants die of their first test, and survivors have to meet all, so the groups grow.
    pub fn batches(&self, mutant: &Mutant) -> Vec<Vec<usize>> {
        self.batched(self.candidates(mutant))
    }

    /// The same of all steady tests that are `wanted`, for a mutant that any may notice. The likeliest come first.
    pub fn batches_of_all(&self, mutant: &Mutant, wanted: &dyn Fn(usize) -> bool) -> Vec<Vec<usize>> {
        let likely = self.candidates(mutant);
        let mut others = Vec::from_iter(
            (0..self.tests.len()).filter(|test| !likely.contains(test) && !self.tests[*test].flaky),
        );
        others.sort_by_key(|test| self.tests[*test].tier());
        self.batched(likely.into_iter().chain(others).filter(|test| wanted(*test)).collect())
    }

    fn batched(&self, tests: Vec<usize>) -> Vec<Vec<usize>> {
        let mut batches: Vec<Vec<usize>> = Vec::new();
        for test in tests {
            let has_room = |(index, batch): &(usize, &mut Vec<usize>)| {
                let (first, next) = (&self.tests[batch[0]], &self.tests[test]);
                let alike = first.test.target == next.test.target && first.tier() + next.tier() == 0;
                alike
                    && first.shares_process
                    && next.shares_process
                    && batch.len() < BATCH_SIZES[(*index).min(2)]
            };
            match batches.iter_mut().enumerate().find(has_room) {
                Some((_, batch)) => batch.push(test),
                None => batches.push(vec![test]),
            }
        }
        batches
    }

    fn candidates(&self, mutant: &Mutant) -> Vec<usize> {
        let function = mutant.function.rsplit("::").next().unwrap_or_default();
        let able = self
            .infections(mutant)
            .filter(|(test, infection)| infection.may_kill() && !self.tests[*test].flaky);
        let mut candidates: Vec<_> = able.collect();
        candidates.sort_by_cached_key(|&(index, infection)| {
            let test = &self.tests[index];
            let named_after_it = test.test.name.contains(function);
            // Of two cheap tests, the one that does more has more to get wrong.
            (test.tier(), Reverse((infection, test.shares_process, named_after_it, test.seen.steps)), index)
        });
        candidates.into_iter().map(|(test, _)| test).collect()
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use gbt_model::mutation::observation::{COMPARED, OPAQUE, REACHED};
    use gbt_model::mutation::{MutantId, Operator, Switch};
    use gbt_model::{FunctionKey, Span};
    use proptest::prelude::*;

    const SAME: u64 = REACHED | COMPARED;
    const DIFFERS: u64 = SAME | 1 << 1;

    pub fn mutant(id: u64) -> Mutant {
        Mutant {
            id: MutantId(id),
            function: "demo::sort".into(),
            function_key: FunctionKey(0),
            file: "src/lib.rs".into(),
            span: Span::default(),
            operator: Operator::Boundary,
            replacement: String::new(),
            description: String::new(),
            switch: Switch { site: id, arm: 1 },
            accepted: None,
            noise: None,
        }
    }

    fn test(flags: u64, steps: u64) -> Profile {
        let sites = (flags != 0).then_some((7, flags)).into_iter().collect();
        Profile {
            test: TestName { target: "demo".into(), name: "works".into() },
            seen: SwitchLog { sites, steps, threads: false },
            duration: Duration::ZERO,
            shares_process: true,
            unlimited: false,
            flaky: false,
        }
    }

    #[test]
    fn infected_and_cheap_tests_come_first_and_harmless_ones_never() {
        let flaky = Profile { flaky: true, ..test(DIFFERS, 1) };
        let tests =
            [test(DIFFERS, 1 << 30), test(SAME, 1), test(OPAQUE, 1), test(0, 1), test(DIFFERS, 1), flaky];
        assert_eq!(Planner::new(&tests).batches(&mutant(7)), [[4], [2], [0]]);
    }

    #[test]
    fn the_furthest_stage_of_any_test_is_the_reason() {
        let reason = |flags: [u64; 2]| Planner::new(&flags.map(|flags| test(flags, 1))).reason(&mutant(7));
        assert_eq!(
            [[0, 0], [0, SAME], [SAME, DIFFERS]].map(reason),
            [Reason::NotReached, Reason::NotInfected, Reason::Unknown]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(5), ..ProptestConfig::with_cases(32) })]

        #[test]
        fn each_test_that_could_kill_is_in_one_batch_of_its_own_target(
            kinds in prop::collection::vec((0..3usize, 0..18u32, 0..2u8, any::<bool>()), 0..400)
        ) {
            let tests: Vec<_> = kinds.iter().map(|&(flags, bits, target, shares_process)| {
                let name = TestName { target: target.to_string(), name: String::new() };
                Profile { test: name, shares_process, ..test([SAME, DIFFERS, OPAQUE][flags], 1 << bits) }
            }).collect();
            let batches = Planner::new(&tests).batches(&mutant(7));
            for batch in batches.iter().filter(|batch| batch.len() > 1) {
                prop_assert!(batch.len() <= Planner::MAX_BATCH);
                prop_assert!(batch.iter().all(|index| tests[*index].shares_process && tests[*index].test == tests[batch[0]].test));
            }
            let mut planned = batches.concat();
            planned.sort_unstable();
            prop_assert_eq!(planned, (0..kinds.len()).filter(|index| kinds[*index].0 > 0).collect::<Vec<_>>());
        }
    }
}
