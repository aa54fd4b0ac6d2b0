//! The results of `mutate` in the store.

use crate::Engine;
use crate::inventory::{Inventory, compiled_files};
use crate::rewriting::Build;
use crate::runs::Extent;
use gbt_analysis::CoverageScope;
use gbt_analysis::basis::{Basis, FileBasis};
use gbt_analysis::caveat::{Caveat, ResultKind};
use gbt_analysis::mutation::SourcesDiffer;
use gbt_model::mutation::{MutationRun, Unjudged};
use gbt_model::{ContentHash, Position, SkipReason, Skipped, Span};
use gbt_program::QuotedNames;
use gbt_runner::{Error, Result, Selection};
use gbt_store::{Store, Stored, migrate};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const MUTANTS: Stored<StoredMutants> =
    Stored::new("mutants", &[migrate::<MutationRun, _>, migrate::<MutantsV2, _>]);

/// Verdicts, with all that they were made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredMutants {
    run: MutationRun,
    /// [`MutationRun::unjudged`], on the way to and from the store.
    unjudged: Vec<Unjudged>,
    basis: Basis,
    /// That of each run that it holds.
    extents: Vec<Extent>,
    /// A hash of the features, targets and tests that judged the mutants, unless those were several.
    judges: Option<ContentHash>,
    /// [`MutationRun::reused`], in the same way.
    reused: usize,
}

#[derive(Deserialize)]
struct MutantsV2(MutationRun, Vec<Unjudged>, Basis, Vec<Extent>, Option<ContentHash>);

impl From<MutantsV2> for StoredMutants {
    fn from(MutantsV2(run, unjudged, basis, extents, judges): MutantsV2) -> Self {
        Self { run, unjudged, basis, extents, judges, reused: 0 }
    }
}

/// Version 1 knows only the files that have mutants.
impl From<MutationRun> for StoredMutants {
    fn from(run: MutationRun) -> Self {
        let basis = basis_of_sources(&run);
        MutantsV2(run, Vec::new(), basis, vec![Extent::default()], None).into()
    }
}

/// What the verdicts on a build's mutants will rest on. Take it before the tests run.
pub struct Provenance {
    compiled: Basis,
    extent: Extent,
    judges: ContentHash,
}

impl Provenance {
    pub fn of(build: &Build, annotated: bool) -> Self {
        let hashed = |(file, bytes): (String, Option<Vec<u8>>)| {
            let then = bytes.map_or(FileBasis::UNKNOWN, |bytes| as_checked_out(&file, &bytes));
            (file, then)
        };
        let mut extent = Extent::of(build, annotated);
        extent.measured = extent.selected.clone();
        let Selection { feature_flags, profile, platform, .. } = &build.selection;
        let judges = ContentHash::of(format!(
            "{:?}",
            (feature_flags, profile, platform, build.selection.test_filters())
        ));
        Self { compiled: Basis::of_files(compiled_files(build).map(hashed)), extent, judges }
    }

    pub fn extent(&self) -> &Extent {
        &self.extent
    }

    /// `run`, which is over, as it is stored.
    pub fn stamp(
        self,
        engine: &Engine,
        build: &Build,
        quoted: &QuotedNames,
        run: MutationRun,
    ) -> StoredMutants {
        let mut basis = Inventory::take(engine, build, self.compiled, quoted, as_checked_out).basis;
        basis.files.extend(basis_of_sources(&run).files);
        StoredMutants {
            run,
            unjudged: Vec::new(),
            basis,
            extents: vec![self.extent],
            judges: Some(self.judges),
            reused: 0,
        }
    }
}

/// Shards come from checkouts that may end the lines of their sources differently.
fn as_checked_out(file: &str, bytes: &[u8]) -> FileBasis {
    match std::str::from_utf8(bytes) {
        Ok(text) if [".rs", ".toml", ".lock"].iter().any(|end| file.ends_with(end)) => FileBasis::lines(text),
        _ => FileBasis::Bytes(ContentHash::of(bytes)),
    }
}

fn basis_of_sources(run: &MutationRun) -> Basis {
    Basis::of_files(run.sources.iter().map(|(file, text)| (file, FileBasis::lines(text))))
}

/// The files of `run`'s mutants that are no longer as they were compiled.
pub fn edited_sources(engine: &Engine, run: &MutationRun) -> Vec<String> {
    engine.changed_files(&basis_of_sources(run))
}

/// The stored results within `scope` and the files that `keeps` accepts. Those of edited files are left out.
pub fn load(
    engine: &Engine,
    scope: &CoverageScope,
    keeps: &dyn Fn(&str) -> bool,
    caveats: &mut Vec<Caveat>,
) -> Option<MutationRun> {
    let unreadable = |error: Error| caveats.push(Caveat::Unreadable(ResultKind::Mutants, error.to_string()));
    let StoredMutants { mut run, basis, extents, .. } =
        StoredMutants::read(&engine.store).map_err(unreadable).ok()??;
    let mut changed = engine.changed_files(&basis);
    caveats.extend((!changed.is_empty()).then(|| Caveat::Stale(ResultKind::Mutants, changed.clone())));
    changed.retain(|file| run.sources.contains_key(file));
    let counts = |file: &String, span| keeps(file) && scope.touches(file, span) && !changed.contains(file);
    run.lapsed = run
        .mutants
        .iter()
        .filter(|judged| keeps(&judged.mutant.file) && changed.contains(&judged.mutant.file))
        .count();
    run.mutants.retain(|judged| counts(&judged.mutant.file, judged.mutant.span));
    run.unjudged.retain(|unjudged| counts(&unjudged.file, unjudged.span));
    run.skipped.retain(|skipped| counts(&skipped.file, skipped.span));
    let start = Position { line: 1, column: 1 };
    let stale = |file: String| Skipped {
        name: file.clone(),
        file,
        span: Span { start, end: start },
        reason: SkipReason::Stale,
    };
    run.skipped.extend(changed.into_iter().filter(|file| keeps(file)).map(stale));
    let change = scope.patch.as_ref().map(|patch| patch.within(keeps));
    caveats.extend(Caveat::of_mutants(&run));
    caveats.extend(Extent::caveats(
        &Vec::from_iter(&extents),
        ResultKind::Mutants,
        &engine.workspace,
        change.as_ref(),
    ));
    Some(run)
}

impl StoredMutants {
    fn read(store: &Store) -> Result<Option<Self>> {
        let mut stored = store.read(&MUTANTS)?;
        if let Some(Self { run, unjudged, reused, .. }) = &mut stored {
            (run.unjudged, run.reused) = (std::mem::take(unjudged), *reused);
        }
        Ok(stored)
    }

    pub fn run(&self) -> &MutationRun {
        &self.run
    }

    /// Replaces the stored results.
    pub fn write(mut self, engine: &Engine) -> Result<()> {
        (self.unjudged, self.reused) = (std::mem::take(&mut self.run.unjudged), self.run.reused);
        Ok(engine.store.write(&MUTANTS, &self)?)
    }

    /// Stores these verdicts. The earlier ones on other mutants stay, if they still hold and had the same judges.
    pub fn add(mut self, engine: &Engine) -> Result<()> {
        let _lock = engine.lock_store()?;
        let is_partial = Caveat::of_mutants(&self.run).iter().any(Caveat::stops_gates)
            || self.extents[0].is_annotated()
            || engine
                .workspace
                .packages
                .iter()
                .any(|member| !self.extents[0].selected.contains(&member.name));
        let fits =
            |earlier: &Self| earlier.judges == self.judges && engine.changed_files(&earlier.basis).is_empty();
        let earlier = is_partial.then(|| Self::read(&engine.store).ok().flatten().filter(fits)).flatten();
        let Some(mut earlier) = earlier else { return self.write(engine) };
        if earlier.run.matrix && !self.run.matrix {
            // Those verdicts name all of their killers.
            let known = BTreeMap::from_iter(
                earlier.run.mutants.iter().map(|old| (old.mutant.id, old.verdict.status)),
            );
            self.run.mutants.retain(|new| known.get(&new.mutant.id) != Some(&new.verdict.status));
            self.run.matrix = self.run.mutants.is_empty();
        }
        // The tests of a member that this run left out may have killed what it did not.
        if earlier.extents.iter().all(|extent| extent.selected.is_subset(&self.extents[0].selected)) {
            earlier.yield_to(&self);
        }
        earlier.run.reused = 0;
        earlier.run.matrix |= earlier.run.mutants.is_empty();
        earlier.join(self.clone()).unwrap_or(self).write(engine)
    }

    /// Drops the verdicts on the mutants that `newer` has.
    fn yield_to(&mut self, newer: &Self) {
        let ids =
            std::collections::BTreeSet::from_iter(newer.run.mutants.iter().map(|judged| judged.mutant.id));
        self.run.mutants.retain(|judged| !ids.contains(&judged.mutant.id));
    }

    /// Both results together, or a file that shows them to be of different code or tests.
    fn join(mut self, mut other: Self) -> Result<Self, SourcesDiffer> {
        // Each machine may resolve the dependencies for itself. The gate compares one of them with its own.
        let without_lock = |basis: &Basis| {
            Basis::of_files(basis.files.clone().into_iter().filter(|(file, _)| file != "Cargo.lock"))
        };
        if let Some(file) = without_lock(&self.basis).disagreement(&without_lock(&other.basis)) {
            return Err(SourcesDiffer(file.to_owned()));
        }
        // Which tests gave the verdicts of an earlier release is not known.
        match (self.basis.is_closed(), other.basis.is_closed()) {
            (false, true) => self.yield_to(&other),
            (true, false) => other.yield_to(&self),
            _ => {}
        }
        let judges = self.judges.filter(|_| self.judges == other.judges);
        let (mut basis, mut extents) = (self.basis, self.extents);
        basis.absorb(other.basis);
        extents.retain(|extent| !other.extents.contains(extent));
        extents.extend(other.extents);
        Ok(Self {
            run: gbt_analysis::mutation::merge(self.run, other.run)?,
            unjudged: Vec::new(),
            basis,
            extents,
            judges,
            reused: 0,
        })
    }

    /// The results in this store and in `others` together, if the others have any. Those of this store are dropped if
    /// they are stale and the others are not.
    pub fn merged(engine: &Engine, others: &[Store]) -> Result<Option<Self>> {
        let mut theirs = Vec::new();
        for store in others {
            theirs.extend(Self::read(store)?.map(|found| (store, found)));
        }
        if theirs.is_empty() {
            return Ok(None);
        }
        let mut sum = Self::read(&engine.store)?;
        if let Some(file) = sum.as_ref().and_then(|own| engine.changed_files(&own.basis).into_iter().next())
            && theirs.iter().all(|(_, found)| engine.changed_files(&found.basis).is_empty())
        {
            engine.events.warn(&format!(
                "the verdicts that were in this store are dropped, as {file} has changed since"
            ));
            sum = None;
        }
        for (store, found) in theirs {
            let refuse = |SourcesDiffer(file)| {
                Error::invalid(format!(
                    "cannot merge the mutants in {}, because {file} differs from that of the other results; run every \
                     shard on the same commit, and `cargo gbt clean` to drop older results from this store",
                    store.folder()
                ))
            };
            sum = Some(match sum {
                Some(sum) => sum.join(found).map_err(refuse)?,
                None => found,
            });
        }
        Ok(sum)
    }
}
