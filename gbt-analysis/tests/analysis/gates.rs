//! Which gates pass, which are missed, and which refuse to judge.

use crate::support::{function, lines, run};
use gbt_analysis::caveat::{Caveat, ResultKind};
use gbt_analysis::diff::ChangedLines;
use gbt_analysis::gate::{CoverageGate, MutationMiss, Percent, Refusal};
use gbt_analysis::{Coverage, CoverageScope, Run};
use gbt_model::mutation::{Judged, Mutant, MutationRun, Omission, Operator, Reason, Switch, Verdict};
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
    gate.can_judge(run, scope, &coverage, &[]).map(|()| gate.check(&coverage).map(|miss| miss.to_string()))
}

fn changed(file: &str) -> CoverageScope {
    let mut patch = ChangedLines::default();
    patch.add(file, 1..=20);
    CoverageScope { patch: Some(patch), ..CoverageScope::default() }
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
fn only_a_caveat_that_could_hide_a_miss_stops_a_gate() {
    let (run, scope, about) = (half_covered(), changed("src/lib.rs"), ResultKind::Coverage);
    let (gate, names) =
        (CoverageGate { threshold: "line=0".parse().unwrap(), per_file: false }, || vec!["some".to_owned()]);
    let coverage = Coverage::new(&run, &run.select_all(), &scope);
    for (caveat, stops) in [
        (Caveat::Stale(about, names()), true),
        (Caveat::Unreadable(about, "cut short".into()), true),
        (Caveat::Unmeasured(about, names()), true),
        (Caveat::Stale(ResultKind::Mutants, names()), false),
        (Caveat::Filtered(about, "--lib".into()), false),
        (Caveat::Unheard(names()), false),
    ] {
        let refusal = gate.can_judge(&run, &scope, &coverage, std::slice::from_ref(&caveat)).err();
        assert_eq!(refusal, stops.then_some(Refusal::Doubtful(caveat)));
    }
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
        noise: None,
    };
    let verdicts = verdicts.into_iter().flat_map(|(count, verdict)| std::iter::repeat_n(verdict, count));
    MutationRun {
        mutants: verdicts.map(|verdict| Judged { mutant: mutant.clone(), verdict }).collect(),
        ..MutationRun::default()
    }
}

fn miss(run: &MutationRun, least: Option<Percent>) -> Option<MutationMiss> {
    MutationMiss::of(run, least, &[]).unwrap()
}

fn percent(text: &str) -> Percent {
    text.parse().unwrap()
}

#[test]
fn any_survivor_misses_unless_a_score_is_asked_for() {
    assert_eq!(miss(&mutants(3, 0, 0), None), None);
    assert_eq!(miss(&mutants(2, 1, 1), None), Some(MutationMiss::Survivors));
    assert_eq!(miss(&mutants(2, 1, 1), Some(percent("75"))), None);
    assert_eq!(miss(&mutants(2, 1, 1), Some(percent("76"))), Some(MutationMiss::Under(percent("76"))));
}

#[test]
fn timeouts_alone_pass_no_gate() {
    for least in [None, Some(percent("0"))] {
        assert_eq!(miss(&mutants(0, 5, 0), least), Some(MutationMiss::MostlyTimeouts));
    }
}

#[test]
fn stored_mutants_are_judged_only_when_whole() {
    let judge = |run: &MutationRun| {
        MutationMiss::of(run, Some(percent("100")), &Caveat::of_mutants(run))
            .map_err(|refusal| refusal.to_string())
    };
    let shards = |names: &[&str]| MutationRun {
        shards: names.iter().map(|name| name.parse().unwrap()).collect(),
        ..mutants(1, 0, 0)
    };
    assert_eq!(judge(&shards(&["0/2", "1/2"])), Ok(None));
    assert!(judge(&shards(&["1/3"])).unwrap_err().contains("missing: 0/3, 2/3;"));
    assert!(judge(&lacking(Omission::Filtered)).unwrap_err().contains("filters left 1 mutant without"));
}

/// Three kills, a survivor, and a mutant without a verdict.
fn lacking(why: Omission) -> MutationRun {
    let run = mutants(3, 0, 1);
    MutationRun { unjudged: vec![run.mutants[0].mutant.unjudged(why)], ..run }
}

#[test]
fn a_mutant_that_runs_in_the_build_stops_a_gate_only_if_it_could_tip_it() {
    let judge = |least| MutationMiss::of(&lacking(Omission::RunsInBuild), Some(percent(least)), &[]).ok();
    assert_eq!(
        ["60", "61", "81"].map(judge),
        [Some(None), None, Some(Some(MutationMiss::Under(percent("81"))))]
    );
}
