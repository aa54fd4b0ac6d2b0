//! What verdicts are reached in, and how that differs between two runs.
//!
//! Nothing here but [`Circumstances::root`] tells one copy of the workspace from another, so a store can be taken to a fresh checkout.

use super::Allowance;
use super::baseline::OriginalSuite;
use super::rebuild::Rebuilds;
use crate::Engine;
use crate::affected::{Affected, Witness, WitnessedFunction};
use crate::inventory::{Inventory, by_bytes};
use crate::rewriting::Build;
use crate::runs::{RunScope, Snapshot};
use camino::Utf8PathBuf;
use gbt_analysis::mutation::Entered;
use gbt_model::{ContentHash, FunctionKey, Hasher, Outcome, Test, TestId};
use gbt_passes::ProductFunction;
use gbt_program::QuotedNames;
use gbt_program::syntax::is_within;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Variables that std, Cargo, test frameworks or the C library read.
const PREFIXES: [&str; 7] = ["RUST", "CARGO", "PROPTEST_", "QUICKCHECK_", "LANG", "LC_", "TZ"];

/// The variables by which Cargo and rustup only say that they have started gbt or where they are, and the shell's for the last
/// command.
const OF_CALLERS: [&str; 6] =
    ["CARGO", "CARGO_HOME", "CARGO_MAKEFLAGS", "CARGO_TARGET_DIR", "RUST_RECURSION_COUNT", "_"];
const OF_TOOLS: [&str; 2] = ["RUSTUP_", "CARGO_TERM_"];

/// All that a build and its tests rest on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Circumstances {
    /// A hash of gbt, the compiler, the dependencies, and what mutants may use.
    pub conditions: ContentHash,
    /// A hash of the variables that the code may read.
    variables: ContentHash,
    /// How each of the members' targets was compiled, as tests and not.
    units: BTreeMap<(String, bool), BTreeSet<ContentHash>>,
    pub root: Utf8PathBuf,
    pub scope: RunScope,
    pub snapshot: Snapshot,
    pub functions: BTreeMap<FunctionKey, SwitchedFunction>,
}

/// A function of the product.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SwitchedFunction {
    pub code: ProductFunction,
    is_evaluated: bool,
    /// A hash of its mutants. A comment, or a type elsewhere, can change those.
    mutants: ContentHash,
}

impl Circumstances {
    /// Those of `build`, before any test has run. Its code names what is `quoted`.
    pub(super) fn of(
        engine: &Engine,
        build: &Build,
        quoted: &QuotedNames,
        rebuilds: &Rebuilds<'_>,
        allowance: Allowance,
    ) -> Self {
        let snapshot = Snapshot::of(build);
        let inventory = Inventory::take(engine, build, snapshot.basis(), quoted, by_bytes);
        let mut units = BTreeMap::<_, BTreeSet<_>>::new();
        for unit in &build.units {
            units.entry((unit.target.label(), unit.is_test)).or_default().insert(unit.conditions);
        }
        let conditions =
            (env!("CARGO_PKG_VERSION"), build.conditions, allowance, &engine.settings.allow_write);
        Self {
            conditions: ContentHash::of(build.portable(&format!("{conditions:?}"))),
            variables: variables(build, quoted),
            units,
            root: build.workspace.root.clone(),
            scope: RunScope { inventory, ..RunScope::default() },
            snapshot,
            functions: functions(build, rebuilds),
        }
    }

    /// Those of a test that has no build.
    #[cfg(test)]
    pub(super) fn stand_in(conditions: ContentHash, functions: impl Iterator<Item = FunctionKey>) -> Self {
        let function = |key| {
            let (name, file, span) = Default::default();
            let code = ProductFunction { key, name, file, span, is_watched: true };
            (key, SwitchedFunction { code, is_evaluated: false, mutants: ContentHash::default() })
        };
        Self { conditions, functions: functions.map(function).collect(), ..Self::default() }
    }

    /// What can have changed for `suite` between these and those of `build`, which are `now`. With `None`, anything can.
    pub(super) fn compare(
        &self,
        suite: &OriginalSuite,
        now: &Self,
        engine: &Engine,
        build: &Build,
    ) -> Option<Affected> {
        let is_as_compiled = |(unit, then)| now.units.get(unit).is_none_or(|now| now == then);
        // A variable that only new code names does not matter to the old.
        let has_variables = self.variables == now.variables
            || self.variables == variables(build, &self.snapshot.quoted_names());
        if self.conditions != now.conditions || !self.units.iter().all(is_as_compiled) || !has_variables {
            return None;
        }
        let tests = suite.profiles.iter().map(|profile| {
            let (name, target) = (profile.test.name.clone(), profile.test.target.clone());
            Test { name, target, outcome: Outcome::Passed, duration: None, shared: false }
        });
        let entered = suite.details.iter().map(|details| &details.entered).collect();
        let witness = BaselineWitness { circumstances: self, tests: tests.collect(), entered };
        let mut affected = Affected::since(engine, &witness, &self.scope, &self.snapshot);
        for (key, then) in &self.functions {
            let is_same = now
                .functions
                .get(key)
                .map(|now| (now.mutants, now.code.is_watched) == (then.mutants, then.code.is_watched));
            match is_same {
                Some(true) => {}
                Some(false) if !then.code.is_watched => return None,
                _ => affected.functions.extend(then.code.is_watched.then_some(key)),
            }
        }
        // The comparison was with the files as they are, and one may have been saved since it was compiled.
        engine.holds(&now.snapshot.basis()).is_ok().then_some(affected)
    }
}

fn variables(build: &Build, quoted: &QuotedNames) -> ContentHash {
    let is_read = |name: &str| {
        !OF_CALLERS.contains(&name)
            && !OF_TOOLS.iter().any(|prefix| name.starts_with(prefix))
            && (PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || quoted.has_variable(name))
    };
    let variables = std::env::vars_os().filter(|(name, _)| is_read(&name.to_string_lossy()));
    ContentHash::of(build.portable(&format!("{:?}", variables.collect::<BTreeMap<_, _>>())))
}

/// The functions of `build`. One is watched only if it is in every compilation.
fn functions(build: &Build, rebuilds: &Rebuilds<'_>) -> BTreeMap<FunctionKey, SwitchedFunction> {
    let crates = || build.units.iter().filter_map(|unit| Some(&unit.output.as_ref()?.mutants));
    let (evaluated, mut functions) = (build.evaluated.lock(), BTreeMap::new());
    for code in crates().flat_map(|found| &found.functions) {
        let is_evaluated = evaluated.0.contains_key(&(code.key.0, 1));
        let new = || SwitchedFunction { code: code.clone(), is_evaluated, mutants: ContentHash::default() };
        functions.entry(code.key).or_insert_with(new).code.is_watched &= code.is_watched;
    }
    let mutants = crates().flat_map(|found| &found.viable);
    let mutants =
        mutants.map(|mutant| (mutant.function_key, mutant.id, mutant.switch, rebuilds.holds(mutant)));
    for (key, id, switch, is_rebuilt) in BTreeSet::from_iter(mutants) {
        functions.entry(key).and_modify(|SwitchedFunction { mutants, .. }| {
            mutants.0 = Hasher::new()
                .word(mutants.0)
                .word(id.0)
                .word(switch.number())
                .word(is_rebuilt.into())
                .finish();
        });
    }
    functions
}

/// The baseline of a mutation run, as a run of the tests.
struct BaselineWitness<'a> {
    circumstances: &'a Circumstances,
    tests: Vec<Test>,
    entered: Vec<&'a Entered>,
}

impl Witness for BaselineWitness<'_> {
    fn tests(&self) -> &[Test] {
        &self.tests
    }

    fn functions(&self) -> Vec<WitnessedFunction<'_>> {
        let watched = self.circumstances.functions.values().filter(|function| function.code.is_watched);
        let functions = watched.map(|SwitchedFunction { code, is_evaluated, .. }| WitnessedFunction {
            key: code.key,
            name: &code.name,
            file: &code.file,
            is_evaluated: *is_evaluated,
        });
        functions.collect()
    }

    fn blind_spot(&self, name: &str, file: &str) -> Option<String> {
        let mut functions = self.circumstances.functions.values().map(|function| &function.code);
        let is_blind =
            functions.any(|code| !code.is_watched && code.file == file && is_within(&code.name, name));
        is_blind.then(|| "it has no switches".into())
    }

    fn has_entered(&self, test: TestId, function: FunctionKey) -> bool {
        self.entered[test.index()].holds(function)
    }

    fn is_idle(&self, _: TestId) -> bool {
        false
    }
}
