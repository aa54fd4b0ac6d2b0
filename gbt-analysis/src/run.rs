//! A test run: what could be counted, the tests, and what each of them did.

use fixedbitset::FixedBitSet;
use gbt_model::{
    FunctionKey, FunctionMap, FunctionRecording, PropertyMap, Recording, Side, SiteMap, Skipped, Test,
    TestId, Texts,
};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

/// Everything that one run of a test suite recorded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// What could be counted. It is not pruned, so that runs with other features can still be added.
    pub sites: SiteMap,
    /// The tests; a [`TestId`] is an index.
    pub tests: Vec<Test>,
    /// What each test did, in the order of `tests`.
    pub recordings: Vec<Recording>,
}

/// What each test did in one function, in the order of the ids. Tests that did not run it are absent.
pub type TestVisits<'a> = Vec<(TestId, &'a FunctionRecording)>;

impl Run {
    /// A run of no tests.
    pub fn new(sites: SiteMap) -> Self {
        Self { sites, ..Self::default() }
    }

    /// Adds a test. Call [`Run::normalize`] after the last addition.
    pub fn add(&mut self, test: Test, recording: Recording) {
        self.tests.push(test);
        self.recordings.push(recording);
    }

    /// Adds another run of the same source, such as a shard. Call [`Run::normalize`] after the last one.
    pub fn absorb(&mut self, other: Run) {
        self.sites.append(other.sites);
        self.tests.extend(other.tests);
        self.recordings.extend(other.recordings);
    }

    /// Sorts the sites and the tests, and joins the tests that have the same name and target.
    pub fn normalize(&mut self) {
        self.sites.normalize();
        let mut all: Vec<_> = self.tests.drain(..).zip(self.recordings.drain(..)).collect();
        all.sort_by(|(a, _), (b, _)| identity(a).cmp(&identity(b)));
        for (test, recording) in all {
            match self.tests.last_mut().zip(self.recordings.last_mut()) {
                Some((kept, sum)) if identity(kept) == identity(&test) => {
                    join(kept, &test);
                    sum.absorb(recording);
                }
                _ => self.add(test, recording),
            }
        }
    }

    /// Each test with its id and what it did.
    pub fn iter(&self) -> impl Iterator<Item = (TestId, &Test, &Recording)> {
        let pairs = self.tests.iter().zip(&self.recordings);
        pairs.enumerate().map(|(index, (test, recording))| (TestId::at(index), test, recording))
    }

    /// The tests for which `keep` holds.
    pub fn select(&self, mut keep: impl FnMut(&Test) -> bool) -> SelectedTests {
        SelectedTests::of(self.iter().filter(|(_, test, _)| keep(test)).map(|(id, ..)| id))
    }

    /// Every test.
    pub fn select_all(&self) -> SelectedTests {
        self.select(|_| true)
    }

    /// What the selected tests did, by function.
    pub fn visits(&self, selection: &SelectedTests) -> HashMap<FunctionKey, TestVisits<'_>> {
        let mut visits: HashMap<_, TestVisits> = HashMap::new();
        for (id, _, recording) in self.iter().filter(|(id, ..)| selection.contains(*id)) {
            for (key, function) in &recording.functions {
                visits.entry(*key).or_default().push((id, function));
            }
        }
        visits
    }

    /// Forgets the files for which `keep` does not hold.
    pub fn retain_files(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.sites.functions.retain(|function| keep(&function.file));
        self.sites.skipped.retain(|skipped| keep(&skipped.file));
        self.sites.properties.retain(|property| keep(&property.file));
    }

    /// Splits the run by source file, so that a question about one file need not load the others.
    pub fn into_parts(mut self) -> (RunHead, Vec<(String, FilePart)>) {
        let mut visits: HashMap<FunctionKey, Vec<_>> = HashMap::new();
        for (index, recording) in self.recordings.iter_mut().enumerate() {
            for (key, function) in std::mem::take(&mut recording.functions) {
                visits.entry(key).or_default().push((TestId::at(index), function));
            }
        }
        let mut parts: BTreeMap<String, FilePart> = BTreeMap::new();
        for map in self.sites.functions {
            let visits = visits.remove(&map.key).unwrap_or_default();
            parts.entry(map.file.clone()).or_default().functions.push((map, visits));
        }
        for skipped in self.sites.skipped {
            parts.entry(skipped.file.clone()).or_default().skipped.push(skipped);
        }
        let head = RunHead {
            files: parts.keys().cloned().collect(),
            tests: self.tests,
            properties: self.sites.properties,
            recordings: self.recordings,
        };
        (head, parts.into_iter().collect())
    }

    /// The run restricted to the files whose parts are given.
    pub fn from_parts(head: RunHead, parts: impl IntoIterator<Item = FilePart>) -> Self {
        let sites = SiteMap { properties: head.properties, ..SiteMap::default() };
        let mut run = Self { sites, tests: head.tests, recordings: head.recordings };
        for part in parts {
            run.sites.skipped.extend(part.skipped);
            for (map, visits) in part.functions {
                for (test, function) in visits {
                    if let Some(recording) = run.recordings.get_mut(test.index()) {
                        recording.functions.insert(map.key, function);
                    }
                }
                run.sites.functions.push(map);
            }
        }
        run
    }
}

fn identity(test: &Test) -> (&str, &str, bool) {
    (&test.name, &test.target, test.shared)
}

/// Keeps the outcome that says most: a failure anywhere is a failure.
fn join(kept: &mut Test, other: &Test) {
    use gbt_model::Outcome::{Failed, Ignored, Passed, Unknown};
    let found =
        [Failed, Unknown, Passed].into_iter().find(|outcome| [kept.outcome, other.outcome].contains(outcome));
    kept.outcome = found.unwrap_or(Ignored);
    kept.duration = kept.duration.max(other.duration);
}

/// The part of a [`Run`] that belongs to no one file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunHead {
    /// The files that have a part, in order.
    pub files: Vec<String>,
    tests: Vec<Test>,
    properties: Vec<PropertyMap>,
    recordings: Vec<Recording>,
}

/// The part of a [`Run`] that belongs to one source file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FilePart {
    functions: Vec<(FunctionMap, Vec<(TestId, FunctionRecording)>)>,
    skipped: Vec<Skipped>,
}

impl FilePart {
    /// Takes out the texts of each function's values, once for all of its tests.
    pub fn take_texts(&mut self) -> Vec<Texts> {
        let visits = self.functions.iter_mut().map(|(_, visits)| visits.iter_mut());
        visits
            .map(|visits| visits.flat_map(|(_, visit)| std::mem::take(&mut visit.texts)).collect())
            .collect()
    }

    /// Gives each test the texts of the values that it saw, out of what [`FilePart::take_texts`] took.
    pub fn restore_texts(&mut self, texts: &[Texts]) {
        for ((_, visits), texts) in self.functions.iter_mut().zip(texts) {
            for (_, visit) in visits {
                // Few calls are written down, and only those can be shown.
                let has_text = |input| texts.contains_key(&(Side::Input, input));
                let described = visit.observations.iter().filter(|call| call.input.is_some_and(has_text));
                let values = described.flat_map(|call| call.values());
                visit.texts = values.filter_map(|value| Some((value, texts.get(&value)?.clone()))).collect();
            }
        }
    }
}

/// Some of the tests of a run.
#[derive(Clone, Debug, Default)]
pub struct SelectedTests(FixedBitSet);

impl SelectedTests {
    /// These tests.
    pub fn of(tests: impl IntoIterator<Item = TestId>) -> Self {
        Self(tests.into_iter().map(TestId::index).collect())
    }

    /// Whether `test` is selected.
    pub fn contains(&self, test: TestId) -> bool {
        self.0.contains(test.index())
    }

    /// The selected tests, in order.
    pub fn iter(&self) -> impl Iterator<Item = TestId> {
        self.0.ones().map(TestId::at)
    }

    /// How many tests are selected.
    pub fn len(&self) -> usize {
        self.0.count_ones(..)
    }

    /// Whether no test is selected.
    pub fn is_empty(&self) -> bool {
        self.0.is_clear()
    }
}
