//! Taking what is known about mutants across an edit.

use super::baseline::{KnownTest, OriginalSuite, name};
use super::cache::{Ledger, MutantRecord};
use super::circumstances::Circumstances;
use super::company::Ensemble;
use crate::affected::Affected;
use gbt_analysis::moved_span;
use gbt_analysis::mutation::{Profile, TestFate};
use gbt_analysis::propagation::{Explained, Explanation, Location};
use gbt_model::mutation::{Mutant, MutantId, TestName};
use gbt_model::{ContentHash, FunctionKey, Span};
use gbt_runner::TestCase;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// An earlier ledger, and what has changed since.
#[derive(Default)]
pub struct Carry {
    earlier: Ledger,
    functions: BTreeSet<FunctionKey>,
    /// Of each earlier test.
    fates: Vec<TestFate>,
    /// Whether the code and the tests are all as they were, but for layout.
    does_the_same: bool,
    /// Whether the files are, too.
    is_unchanged: bool,
    /// The sites that a test reaches or reached which is new, gone, changed or renamed.
    disturbed: BTreeSet<u64>,
    /// The mutants whose runs have all gone through unchanged code.
    undisturbed: BTreeSet<MutantId>,
    /// Whether no function has changed, and the tests together reach what they did.
    reaches_the_same: bool,
}

impl Carry {
    /// `earlier`, whose tests are `affected`, for today's `tests`, each of which has a hash of its `surroundings`.
    pub fn new(
        earlier: Ledger,
        affected: Affected,
        tests: &[TestCase],
        surroundings: &[ContentHash],
    ) -> Self {
        // Doctests that one macro writes can share a name.
        let mut today = BTreeMap::<_, VecDeque<_>>::new();
        tests
            .iter()
            .enumerate()
            .for_each(|(index, test)| today.entry(test.key()).or_default().push_back(index));
        let Affected { altered, functions, names, files, is_rewritten, .. } = affected;
        // A test that reads some of the source may be looking through all of it.
        let has_changed = |reads: &BTreeSet<String>| {
            files.iter().any(|(file, is_new)| reads.contains(file) || *is_new && !reads.is_empty())
        };
        let is_edited = !files.is_empty();
        let fates = Vec::from_iter(names.iter().zip(&earlier.suite.details).map(|(name, then)| {
            let Some((name, now)) =
                name.as_ref().and_then(|name| Some((name, today.get_mut(name)?.pop_front()?)))
            else {
                return TestFate::Lapsed;
            };
            if altered.contains(name)
                || then.is_opaque && is_edited
                || has_changed(&then.reads)
                || then.surroundings != surroundings[now]
            {
                TestFate::Lapsed
            } else if then.entered.meets(&functions) {
                TestFate::Diverted(now)
            } else {
                TestFate::Same(now)
            }
        }));
        let has_same_tests = (0..tests.len()).map(TestFate::Same).eq(fates.iter().copied());
        let does_the_same = !is_rewritten && functions.is_empty() && has_same_tests;
        Self {
            earlier,
            functions,
            fates,
            does_the_same,
            is_unchanged: does_the_same && !is_edited,
            ..Self::default()
        }
    }

    /// What still holds of each of `tests` on the original. What a test touches is known by whole paths, so that is seen
    /// again at another `root`.
    pub fn known(&self, tests: &[TestCase], root: &camino::Utf8Path) -> Vec<Option<KnownTest>> {
        let OriginalSuite { profiles, needs, details, .. } = &self.earlier.suite;
        let mut known = vec![None; tests.len()];
        for (then, now) in self.same_tests() {
            let has_paths = needs[then].footprint.as_ref().is_some_and(|seen| *seen != Default::default());
            let profile = Profile { test: name(&tests[now]), ..profiles[then].clone() };
            known[now] = (!has_paths || self.earlier.circumstances.root == root)
                .then(|| (profile, needs[then].clone(), details[then].clone()));
        }
        known
    }

    /// The earlier suite, if it is today's.
    pub fn whole_suite(&self, root: &camino::Utf8Path) -> Option<OriginalSuite> {
        (self.is_unchanged && self.earlier.circumstances.root == root).then(|| self.earlier.suite.clone())
    }

    /// The earlier ensembles all of whose tests do what they did.
    pub fn ensembles(&self) -> Vec<Ensemble> {
        let renumbered = |ensemble: &Ensemble| {
            let tests = ensemble
                .tests
                .iter()
                .map(|test| if let TestFate::Same(now) = self.fates[*test] { Some(now) } else { None });
            let tests = tests.collect::<Option<_>>().filter(|_| !ensemble.entered.meets(&self.functions))?;
            Some(Ensemble { tests, ..ensemble.clone() })
        };
        self.earlier.suite.ensembles.iter().filter_map(renumbered).collect()
    }

    /// Whether one of the tests of `suite` writes what none did before. Who reads that was not kept.
    pub fn misses_writes(&self, suite: &OriginalSuite) -> bool {
        let [then, now] = [&self.earlier.suite, suite].map(|suite| {
            BTreeSet::from_iter(
                suite.needs.iter().flat_map(|needs| &needs.footprint).flat_map(|seen| seen.written()),
            )
        });
        self.same_tests().next().is_some() && !now.is_subset(&then)
    }

    /// Today's ledger, with every trial that still holds.
    pub fn ledger(&mut self, circumstances: Circumstances, suite: OriginalSuite) -> Ledger {
        let mut records = std::mem::take(&mut self.earlier.records);
        if self.is_unchanged {
            return Ledger {
                id: self.earlier.id,
                circumstances,
                suite,
                records,
                audited: self.earlier.audited.clone(),
            };
        }
        records.retain(|_, record| {
            !self.functions.contains(&record.function)
                && circumstances.functions.contains_key(&record.function)
        });
        let has_same_ensembles = self.ensembles() == suite.ensembles;
        let sharers =
            self.earlier.suite.ensembles.iter().flat_map(|ensemble| ensemble.tests.clone()).collect();
        for (id, MutantRecord { trials, current, verdict, .. }) in &mut records {
            self.undisturbed.extend((!trials.strayed.meets(&self.functions)).then_some(id));
            trials.outlive(&self.functions, &self.fates, &sharers);
            trials.together.take_if(|_| !has_same_ensembles);
            let is_named = |killer: &TestName| suite.profiles.iter().any(|profile| profile.test == *killer);
            current.take_if(|_| !(self.does_the_same && verdict.killed_by.iter().all(is_named)));
        }
        self.compare_reach(&suite);
        let audited =
            self.same_tests().filter(|(then, _)| self.earlier.audited.contains(then)).map(|(_, now)| now);
        let id = ContentHash::of(format!(
            "{:?} {} {}",
            std::time::SystemTime::now(),
            std::process::id(),
            self.earlier.id
        ));
        Ledger { id, circumstances, suite, records, audited: audited.collect() }
    }

    /// Whether there is an earlier ledger, and `function` is not in it as it is now.
    pub fn has_changed(&self, function: FunctionKey) -> bool {
        let known = &self.earlier.circumstances.functions;
        !known.is_empty() && (self.functions.contains(&function) || !known.contains_key(&function))
    }

    /// The id of the earlier ledger.
    pub fn origin(&self) -> ContentHash {
        self.earlier.id
    }

    /// The earlier explanation of `mutant` with its place in the files of `now`, if the edit cannot have changed it.
    pub fn explanation(
        &self,
        mutant: &Mutant,
        mut explained: Explained,
        now: &Circumstances,
    ) -> Option<Explained> {
        let is_unreached = matches!(explained.explanation, Explanation::NotReached(_));
        let holds = self.undisturbed.contains(&mutant.id)
            && !self.disturbed.contains(&mutant.switch.site)
            && (!is_unreached || self.reaches_the_same);
        if let Some(location) = explained.explanation.location_mut() {
            location.span = self.relocated(location, now)?;
        }
        // A proof rests on all that its function calls, entered or not.
        holds.then_some(Explained { solved: None, ..explained })
    }

    /// Where `location` is `now`, if its function has at most moved.
    fn relocated(&self, Location { file, span, .. }: &Location, now: &Circumstances) -> Option<Span> {
        let then = &self.earlier.circumstances;
        let mut functions = then.functions.values().map(|function| &function.code);
        let before = functions.find(|code| code.file == *file && code.span.contains(span.start))?;
        let after = &now.functions.get(&before.key)?.code;
        let lines = |Circumstances { snapshot, .. }: &Circumstances, span: Span| {
            let up_to_end = snapshot.text_of(file)?.lines().take(span.end.line as usize);
            Some(up_to_end.skip(span.start.line as usize - 1).map(ContentHash::of).collect::<Vec<_>>())
        };
        let distance = after.span.start.line as i32 - before.span.start.line as i32;
        (lines(then, before.span)? == lines(now, after.span)?).then(|| moved_span(*span, distance))
    }

    fn compare_reach(&mut self, suite: &OriginalSuite) {
        let (then, now) = (&self.earlier.suite.profiles, &suite.profiles);
        let kept = self.same_tests().filter(|(before, after)| then[*before].test == now[*after].test);
        let (before, after): (BTreeSet<_>, BTreeSet<_>) = kept.unzip();
        let mut reached = [BTreeMap::<u64, u64>::new(), BTreeMap::new()];
        for ((profiles, kept), reached) in [(then, before), (now, after)].into_iter().zip(&mut reached) {
            for (test, profile) in profiles.iter().enumerate() {
                profile
                    .seen
                    .sites
                    .iter()
                    .for_each(|(site, flags)| *reached.entry(*site).or_default() |= flags);
                self.disturbed.extend(profile.seen.sites.keys().filter(|_| !kept.contains(&test)));
            }
        }
        self.reaches_the_same = self.functions.is_empty() && reached[0] == reached[1];
    }

    /// The earlier and today's index of each test that does what it did.
    fn same_tests(&self) -> impl Iterator<Item = (usize, usize)> {
        let fates = self.fates.iter().enumerate();
        fates
            .filter_map(|(then, fate)| if let TestFate::Same(now) = fate { Some((then, *now)) } else { None })
    }
}
