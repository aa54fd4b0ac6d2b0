//! Which tests may run at once.
//!
//! `cargo test` runs one target at a time, never a test beside a copy of itself, and all tests of a target in one
//! process, where they can take turns through a lock. gbt has none of that, so whatever tests share is a resource
//! here, of which each takes a part while it runs.

use super::{Address, Footprint};
use camino::Utf8Path;
use parking_lot::{Condvar, Mutex};
use std::collections::{BTreeMap, BTreeSet};

/// The size of a resource that any number of tests can share, or one can have.
const WHOLE: usize = 1 << 20;

/// What to assume about tests, besides their footprints.
#[derive(Clone, Copy, Debug)]
pub struct Sharing {
    /// Whether a test without a footprint has to run alone.
    pub unwatched: bool,
    /// Whether a test has to keep away from a copy of itself.
    pub with_itself: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Resource<'a> {
    Path(&'a Utf8Path),
    Address(&'a Address),
    /// All that a test without a footprint may touch.
    Anything,
}

/// The resources of some tests, which are named by their indices.
#[derive(Debug, Default)]
pub struct Turns {
    /// How much each test takes of which resources.
    claims: BTreeMap<usize, BTreeMap<usize, usize>>,
    /// The tests that share a file or an address with another.
    clashing: BTreeSet<usize>,
    /// How much is left of each resource.
    free: Mutex<Vec<usize>>,
    freed: Condvar,
}

/// The right to run some tests, until this is dropped.
pub struct HeldTurn<'a> {
    turns: &'a Turns,
    taken: BTreeMap<usize, usize>,
}

impl Turns {
    /// Adds a resource of `size` parts, and how many of them each of some tests takes.
    pub(crate) fn add(&mut self, size: usize, takers: impl IntoIterator<Item = (usize, usize)>) {
        let resource = self.free.get_mut().len();
        self.free.get_mut().push(size);
        for (test, parts) in takers {
            self.claims.entry(test).or_default().insert(resource, parts.min(size));
        }
    }

    /// Keeps a test that writes a file or uses an address apart from all that touch it or anything below it,
    /// or list its folder.
    pub(crate) fn with_footprints(mut self, footprints: &[Option<&Footprint>], sharing: Sharing) -> Self {
        let mut takers = BTreeMap::<Resource<'_>, BTreeMap<usize, usize>>::new();
        for (test, footprint) in footprints.iter().enumerate() {
            let written = footprint.iter().flat_map(|known| known.written()).map(|path| Resource::Path(path));
            let used = footprint.iter().flat_map(|known| &known.addresses).map(Resource::Address);
            let unknown = (footprint.is_none() && sharing.unwatched).then_some(Resource::Anything);
            let owned: Vec<_> = written.chain(used).chain(unknown).collect();
            if sharing.with_itself && !owned.is_empty() {
                self.add(1, [(test, 1)]);
            }
            owned
                .into_iter()
                .for_each(|resource| _ = takers.entry(resource).or_default().insert(test, WHOLE));
        }
        for (test, footprint) in footprints.iter().enumerate() {
            let touched = footprint.iter().flat_map(|known| known.written().chain(&known.read));
            for resource in
                touched.flat_map(|path| path.ancestors()).map(Resource::Path).chain([Resource::Anything])
            {
                takers.entry(resource).and_modify(|takers| _ = takers.entry(test).or_insert(1));
            }
        }
        for (test, footprint) in
            footprints.iter().enumerate().filter_map(|(test, known)| Some((test, (*known)?)))
        {
            let is_listed = |resource: &Resource<'_>| matches!(resource, Resource::Path(path) if path.parent().is_some_and(|folder| footprint.listed.contains(folder)));
            let listed = takers
                .iter_mut()
                .take_while(|_| !footprint.listed.is_empty())
                .filter(|(resource, _)| is_listed(resource));
            listed.for_each(|(_, takers)| _ = takers.entry(test).or_insert(1));
        }
        // The files of a nested build are thousands of resources, with the same takers.
        for takers in BTreeSet::from_iter(takers.into_values().filter(|takers| takers.len() > 1)) {
            self.clashing.extend(takers.keys());
            self.add(WHOLE, takers);
        }
        self
    }

    /// Whether `test` shares a file or an address with another test.
    pub fn clashes(&self, test: usize) -> bool {
        self.clashing.contains(&test)
    }

    /// Waits until `tests` can run, one after the other.
    pub fn take(&self, tests: &[usize]) -> HeldTurn<'_> {
        let mut taken = BTreeMap::new();
        for (&resource, &parts) in tests.iter().filter_map(|test| self.claims.get(test)).flatten() {
            taken.entry(resource).and_modify(|most| *most = parts.max(*most)).or_insert(parts);
        }
        if !taken.is_empty() {
            // Taking all at once leaves no two waiting for each other.
            let mut free = self.free.lock();
            self.freed
                .wait_while(&mut free, |free| taken.iter().any(|(resource, parts)| free[*resource] < *parts));
            taken.iter().for_each(|(resource, parts)| free[*resource] -= parts);
        }
        HeldTurn { turns: self, taken }
    }

    /// `mutants` in an order that keeps `jobs` workers apart. Neighbours meet the same tests, and would wait.
    pub fn spread<T: Copy>(&self, mutants: Vec<T>, jobs: usize) -> Vec<T> {
        if self.claims.is_empty() {
            return mutants;
        }
        let stride = mutants.len().div_ceil(jobs);
        (0..stride).flat_map(|start| mutants[start..].iter().step_by(stride)).copied().collect()
    }
}

impl Drop for HeldTurn<'_> {
    fn drop(&mut self) {
        if !self.taken.is_empty() {
            let mut free = self.turns.free.lock();
            self.taken.iter().for_each(|(resource, parts)| free[*resource] += parts);
            self.turns.freed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isolation::Access;
    use proptest::prelude::*;

    const CAREFUL: Sharing = Sharing { unwatched: true, with_itself: true };

    fn footprint(accesses: impl IntoIterator<Item = Access>) -> Footprint {
        let mut footprint = Footprint::default();
        accesses.into_iter().for_each(|access| footprint.add(access, |_| false));
        footprint
    }

    /// Whether `second` could start while `first` runs.
    fn overlap(turns: &Turns, first: usize, second: usize) -> bool {
        let _turn = turns.take(&[first]);
        let free = turns.free.lock();
        turns.claims.get(&second).into_iter().flatten().all(|(resource, parts)| free[*resource] >= *parts)
    }

    fn access() -> impl Strategy<Value = Access> {
        let path = || {
            prop::sample::select(vec!["/a", "/a/b", "/a/c", "/ab", "/d"]).prop_map(camino::Utf8PathBuf::from)
        };
        let port = (1..3_u16).prop_map(|port| Access::Use(Address::Port(port)));
        prop_oneof![
            path().prop_map(Access::Read),
            path().prop_map(Access::List),
            path().prop_map(Access::Change),
            path().prop_map(Access::Make),
            port
        ]
    }

    /// Whether `one` can change what `other` meets.
    fn disturbs(one: &Access, other: &Access) -> bool {
        match (one, other) {
            (
                Access::Change(written) | Access::Make(written),
                Access::Read(path) | Access::Change(path) | Access::Make(path),
            ) => path.starts_with(written),
            (Access::Change(written) | Access::Make(written), Access::List(folder)) => {
                folder.starts_with(written) || written.parent() == Some(folder)
            }
            (Access::Use(one), Access::Use(other)) => one == other,
            _ => false,
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(14), ..ProptestConfig::default() })]

        #[test]
        fn tests_overlap_unless_one_can_disturb_the_other(tests in prop::collection::vec(prop::collection::vec(access(), 0..3), 1..5)) {
            let footprints: Vec<_> = tests.iter().cloned().map(footprint).collect();
            let turns = Turns::default().with_footprints(&Vec::from_iter(footprints.iter().map(Some)), CAREFUL);
            for (first, second) in (0..tests.len()).flat_map(|first| (0..tests.len()).map(move |second| (first, second))) {
                let clash = |one| tests[second].iter().any(|other| disturbs(one, other) || disturbs(other, one));
                prop_assert_eq!(overlap(&turns, first, second), !tests[first].iter().any(clash));
            }
        }
    }

    #[test]
    fn a_test_that_was_not_watched_runs_alone_if_the_code_shares_anything() {
        let idle = Footprint::default();
        let turns = |unwatched| {
            Turns::default()
                .with_footprints(&[None, Some(&idle), Some(&idle)], Sharing { unwatched, ..CAREFUL })
        };
        let careful = turns(true);
        assert_eq!(
            [(0, 0), (0, 1), (1, 0), (1, 2)].map(|(first, second)| overlap(&careful, first, second)),
            [false, false, false, true]
        );
        assert!(overlap(&turns(false), 0, 0));
    }

    #[test]
    fn spreading_gives_each_worker_a_stretch() {
        assert_eq!(
            Turns::default().with_footprints(&[None], CAREFUL).spread(vec![1, 2, 3, 4, 5], 2),
            [1, 4, 2, 5, 3]
        );
    }
}
