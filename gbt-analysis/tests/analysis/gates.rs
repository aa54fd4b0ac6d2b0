//! Which gates pass, which are missed, and which refuse to judge.

use crate::support::{function, lines, run};
use gbt_analysis::diff::ChangedLines;
use gbt_analysis::gate::{CoverageGate, MutationMiss, Percent, Refusal};
use gbt_analysis::{Coverage, CoverageScope, Run};
use gbt_model::mutation::{Judged, Mutant, MutationRun, Operator, Reason, Switch, Verdict};
use gbt_model::*;

/// One function in each of two files. A test enters that of `src/lib.rs`.
fn half_covered() -> Run {
    let mut run = run(function(), [FunctionRecording { counters: vec![1], ..FunctionRecording::default() }]);
    let other = FunctionMap {
        key: FunctionKey(2),
        name: "demo::g".into(),
        file: "src/other.rs".into(),
        ..function()
    };
    run.sites.functions.push(other);
    run
}

fn judge(
    run: &Run,
    scope: &CoverageScope,
    threshold: &str,
    per_file: bool,
) -> Result<Option<String>, Refusal> {
    let (gate, coverage) = (
        CoverageGate { threshold: threshold.parse().unwrap(), per_file },
        Coverage::new(run, &run.select_all(), scope),
    );
    gate.can_judge(run, scope, &coverage).map(|()| gate.check(&coverage).map(|miss| miss.to_string()))
}

fn changed(file: &str) -> CoverageScope {
    let mut patch = ChangedLines::default();
    patch.add(file, 1..=20);
    CoverageScope { patch: Some(patch), ..CoverageScope::default() }
}

fn stale(file: &str) -> Skipped {
    Skipped { file: file.into(), span: lines(1, 9), name: "demo::edited".into(), reason: SkipReason::Stale }
}

#[test]
fn a_total_can_pass_where_one_file_does_not() {
    let (run, all) = (half_covered(), CoverageScope::default());
    assert_eq!(judge(&run, &all, "function=50", false), Ok(None));
    let missed = |text: &str| Ok(Some(text.to_owned()));
    assert_eq!(
        judge(&run, &all, "function=51", false),
        missed("function coverage is under 51% at 50% (1/2, 1 short)")
    );
    assert_eq!(
        judge(&run, &all, "function=50", true),
        missed("function coverage is under 50% in src/other.rs at 0% (0/1, 1 short)")
    );
}

#[test]
fn stale_code_stops_a_gate_only_within_its_scope() {
    let mut run = half_covered();
    run.sites.skipped.push(stale("src/edited.rs"));
    let refusal = Err(Refusal::StaleFunction("demo::edited".into()));
    assert_eq!(judge(&run, &CoverageScope::default(), "function=0", false), refusal);
    assert_eq!(judge(&run, &changed("src/edited.rs"), "function=0", false), refusal);
    assert_eq!(judge(&run, &changed("src/lib.rs"), "function=100", false), Ok(None));
}

#[test]
fn what_was_not_measured_passes_no_gate() {
    let all = CoverageScope::default();
    assert_eq!(judge(&Run::default(), &all, "line=0", false), Err(Refusal::NothingMeasured));
    assert_eq!(judge(&half_covered(), &all, "c_use=0", false), Err(Refusal::NotRecorded(Criterion::CUse)));
}

fn mutants(killed: usize, timed_out: usize, survived: usize) -> MutationRun {
    let verdicts = [
        (killed, Verdict::killed(Vec::new())),
        (timed_out, Verdict::timeout(String::new())),
        (survived, Verdict::survived(Reason::Unknown)),
    ];
    let mutant = Mutant {
        id: "0123456789ab".parse().unwrap(),
        function: "demo::f".into(),
        function_key: FunctionKey(1),
        file: "src/lib.rs".into(),
        span: lines(1, 1),
        operator: Operator::Arithmetic,
        replacement: String::new(),
        description: String::new(),
        switch: Switch { site: 1, arm: 1 },
        accepted: None,
    };
    let verdicts = verdicts.into_iter().flat_map(|(count, verdict)| std::iter::repeat_n(verdict, count));
    MutationRun {
        mutants: verdicts.map(|verdict| Judged { mutant: mutant.clone(), verdict }).collect(),
        ..MutationRun::default()
    }
}

fn percent(text: &str) -> Percent {
    text.parse().unwrap()
}

#[test]
fn any_survivor_misses_unless_a_score_is_asked_for() {
    assert_eq!(MutationMiss::of(&mutants(3, 0, 0), None), None);
    assert_eq!(MutationMiss::of(&mutants(2, 1, 1), None), Some(MutationMiss::Survivors));
    assert_eq!(MutationMiss::of(&mutants(2, 1, 1), Some(percent("75"))), None);
    assert_eq!(
        MutationMiss::of(&mutants(2, 1, 1), Some(percent("76"))),
        Some(MutationMiss::Under(percent("76")))
    );
}

#[test]
fn timeouts_alone_pass_no_gate() {
    for least in [None, Some(percent("0"))] {
        assert_eq!(MutationMiss::of(&mutants(0, 5, 0), least), Some(MutationMiss::MostlyTimeouts));
    }
}

#[test]
fn stored_mutants_are_judged_only_when_whole() {
    let judge = |run: &MutationRun| {
        MutationMiss::of_stored(run, percent("100")).map_err(|refusal| refusal.to_string())
    };
    let shards = |names: &[&str]| MutationRun {
        shards: names.iter().map(|name| name.parse().unwrap()).collect(),
        ..mutants(1, 0, 0)
    };
    assert_eq!(judge(&shards(&["0/2", "1/2"])), Ok(None));
    assert!(judge(&shards(&["1/3"])).unwrap_err().contains("missing: 0/3, 2/3;"));
    let edited = MutationRun { skipped: vec![stale("src/lib.rs")], ..mutants(1, 0, 0) };
    assert!(judge(&edited).unwrap_err().contains("src/lib.rs has changed"));
}
