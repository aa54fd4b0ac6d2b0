//! Combining the results of shards or of feature sets.

use gbt_model::mutation::{Judged, MutationRun, Omission, Reason, Status, Verdict};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// Two runs were made from different versions of this file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourcesDiffer(pub String);

/// The results of `first` and `second` together. A mutant that either kills is killed.
pub fn merge(mut first: MutationRun, second: MutationRun) -> Result<MutationRun, SourcesDiffer> {
    let is_whole = |run: &MutationRun| {
        run.shards.is_empty() && run.unjudged.iter().all(|one| one.why != Omission::Filtered)
    };
    let either_whole = is_whole(&first) || is_whole(&second);
    for (file, text) in second.sources {
        if *first.sources.entry(file.clone()).or_insert_with(|| text.clone()) != text {
            return Err(SourcesDiffer(file));
        }
    }
    let mut mutants: BTreeMap<_, Judged> = BTreeMap::new();
    for judged in first.mutants.into_iter().chain(second.mutants) {
        match mutants.entry(judged.mutant.id) {
            Entry::Vacant(place) => _ = place.insert(judged),
            Entry::Occupied(mut place) => combine(&mut place.get_mut().verdict, judged.verdict),
        }
    }
    let mut unjudged = union(first.unjudged, second.unjudged);
    unjudged.dedup_by_key(|unjudged| unjudged.id);
    unjudged.retain(|unjudged| !mutants.contains_key(&unjudged.id));
    let mut mutants: Vec<_> = mutants.into_values().collect();
    mutants.sort_by_cached_key(|judged| judged.mutant.order());
    let flaky = union(first.flaky, second.flaky);
    let mut tests = union(first.tests, second.tests);
    tests.retain(|test| !flaky.contains(test));
    let mut shards = union(first.shards, second.shards);
    if either_whole || shards.iter().any(|shard| shard.siblings().all(|sibling| shards.contains(&sibling))) {
        shards.clear();
    }
    let (skipped, matrix) = (union(first.skipped, second.skipped), first.matrix && second.matrix);
    let reused = mutants.len().min(first.reused + second.reused);
    Ok(MutationRun {
        lapsed: 0,
        mutants,
        skipped,
        sources: first.sources,
        tests,
        flaky,
        matrix,
        shards,
        unjudged,
        reused,
    })
}

fn combine(kept: &mut Verdict, other: Verdict) {
    let killed_by = union(std::mem::take(&mut kept.killed_by), other.killed_by.clone());
    let progress =
        |verdict: &Verdict| (std::cmp::Reverse(verdict.status), verdict.reason.unwrap_or(Reason::NotReached));
    if progress(&other) > progress(kept) {
        *kept = other;
    }
    if kept.status == Status::Killed {
        kept.killed_by = killed_by;
    }
}

fn union<T: Ord>(mut first: Vec<T>, second: Vec<T>) -> Vec<T> {
    first.extend(second);
    first.sort();
    first.dedup();
    first
}

#[cfg(test)]
mod tests {
    use super::super::plan::tests::mutant;
    use super::*;
    use gbt_model::mutation::TestName;

    fn run(shard: &str, text: &str, verdicts: Vec<(u64, Verdict)>) -> MutationRun {
        MutationRun {
            mutants: verdicts
                .into_iter()
                .map(|(id, verdict)| Judged { mutant: mutant(id), verdict })
                .collect(),
            sources: [("src/lib.rs".to_owned(), text.to_owned())].into(),
            shards: shard.parse().into_iter().collect(),
            ..MutationRun::default()
        }
    }

    #[test]
    fn a_kill_under_any_features_counts_and_a_survivor_keeps_its_furthest_stage() {
        let killed = Verdict::killed(vec![TestName { target: "demo".into(), name: "works".into() }]);
        let [unreached, uninfected] = [Reason::NotReached, Reason::NotInfected].map(Verdict::survived);
        let first = run("", "", vec![(1, unreached.clone()), (2, uninfected.clone())]);
        let second = run("", "", vec![(1, killed.clone()), (2, unreached)]);
        assert_eq!(merge(first, second), Ok(run("", "", vec![(1, killed), (2, uninfected)])));
    }

    #[test]
    fn a_run_is_whole_only_with_all_of_its_shards() {
        let two = merge(run("0/3", "", vec![]), run("2/3", "", vec![])).unwrap();
        assert_eq!(two.shards.len(), 2);
        assert_eq!(merge(two, run("1/3", "", vec![])).unwrap().shards, []);
    }

    #[test]
    fn runs_of_different_code_are_refused() {
        assert_eq!(
            merge(run("", "old", vec![]), run("", "new", vec![])),
            Err(SourcesDiffer("src/lib.rs".into()))
        );
    }
}
