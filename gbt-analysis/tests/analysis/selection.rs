use crate::support::*;
use gbt_analysis::diff::ChangedLines;
use gbt_analysis::{Coverage, CoverageScope, Run, Squeeziness, who};
use gbt_model::*;

/// An `if` on lines 2 to 7, whose sides are on lines 3 and 4, and 6. The second is `unreachable!()`.
fn forking() -> FunctionMap {
    let exempt = Some(Exemption::Unreachable);
    let statement = |id, span, exemption| Statement {
        id: StatementId(id),
        span,
        entered: slot(id),
        completed: None,
        exemption,
    };
    let branch = |id, exemption| Branch { span: lines(2, 2), taken: slot(id), exemption };
    let branches = vec![branch(1, None), branch(2, exempt)];
    FunctionMap {
        statements: vec![
            statement(0, lines(2, 7), None),
            statement(1, lines(3, 4), None),
            statement(2, lines(6, 6), exempt),
        ],
        forks: vec![Fork { kind: ForkKind::If, span: lines(2, 2), decision: None, branches }],
        ..function()
    }
}

/// `t0` takes the first side through another function, and `t1` takes the second directly.
fn both_sides() -> Run {
    let indirect = FunctionRecording { counters: vec![3, 3, 0], ..FunctionRecording::default() };
    let direct = FunctionRecording { counters: vec![1, 0, 1], direct: vec![1, 0, 1], ..indirect.clone() };
    run(forking(), [indirect, direct])
}

fn ratios(run: &Run, only: &str, scope: &CoverageScope) -> [(u64, u64); 3] {
    let totals = Coverage::new(run, &run.select(|test| test.name.starts_with(only)), scope).totals;
    [Criterion::Line, Criterion::Branch, Criterion::DirectBranch]
        .map(|criterion| (totals[criterion].covered, totals[criterion].total))
}

#[test]
fn an_exempt_item_counts_only_for_the_tests_that_run_it() {
    let run = both_sides();
    assert_eq!(ratios(&run, "t", &CoverageScope::default()), [(4, 4), (2, 2), (1, 2)]);
    assert_eq!(ratios(&run, "t0", &CoverageScope::default()), [(3, 3), (1, 1), (0, 1)]);
    assert_eq!(
        ratios(&run, "t0", &CoverageScope { exemptions: vec![], patch: None }),
        [(3, 4), (1, 2), (0, 2)]
    );
}

#[test]
fn a_function_has_its_own_share_of_lines() {
    let (run, scope) = (both_sides(), CoverageScope { exemptions: vec![], patch: None });
    let coverage = Coverage::new(&run, &run.select(|test| test.name == "t0"), &scope);
    let totals = coverage.files[0].functions[0].totals;
    assert_eq!((totals[Criterion::Line].missed(), totals[Criterion::Line].fraction()), (1, Some(0.75)));
    assert_eq!(totals[Criterion::Loop].fraction(), None);
}

#[test]
fn every_branch_of_a_private_function_is_direct() {
    let mut run = both_sides();
    run.sites.functions[0].public = false;
    assert_eq!(ratios(&run, "t", &CoverageScope::default())[2], (2, 2));
}

#[test]
fn a_patch_counts_the_items_that_start_on_its_lines() {
    let mut patch = ChangedLines::default();
    patch.add("src/lib.rs", [3, 5]);
    assert_eq!(
        ratios(&both_sides(), "t1", &CoverageScope { patch: Some(patch), ..CoverageScope::default() }),
        [(0, 1), (0, 0), (0, 0)]
    );
}

#[test]
fn a_line_that_two_functions_share_counts_once() {
    let mut run = both_sides();
    run.sites.functions.push(FunctionMap { key: FunctionKey(2), span: lines(3, 3), ..function() });
    assert_eq!(ratios(&run, "t", &CoverageScope::default())[0], (4, 4));
}

#[test]
fn a_continuation_line_was_run_by_the_tests_of_its_statement() {
    let run = both_sides();
    let tests = |line| Some(who(&run, "src/lib.rs", line)?.iter().map(|id| id.0).collect::<Vec<_>>());
    assert_eq!(
        [2, 3, 4, 6, 21].map(tests),
        [Some(vec![0, 1]), Some(vec![0]), Some(vec![0]), Some(vec![1]), None]
    );
}

#[test]
fn a_run_survives_being_split_by_file() {
    let (head, parts) = both_sides().into_parts();
    assert_eq!(Run::from_parts(head, parts.into_iter().map(|(_, part)| part)), both_sides());
}

#[test]
fn merged_runs_add_the_counts_of_a_test_and_keep_its_failure() {
    let (mut run, mut other) = (both_sides(), both_sides());
    other.tests[0].outcome = Outcome::Failed;
    run.absorb(other);
    run.normalize();
    assert_eq!(
        run.tests.iter().map(|test| test.outcome).collect::<Vec<_>>(),
        [Outcome::Failed, Outcome::Passed]
    );
    assert_eq!(run.recordings[0].functions[&FunctionKey(1)].counters, [6, 6, 0]);
}

#[test]
fn squeeziness_weighs_each_distinct_observation_equally() {
    // y = x / 2 and the output is y % 2, for x below 16: 8 inputs and 4 values of y share each output.
    let observe = |x: u64| Observation {
        input: Some(Fingerprint(x)),
        output: Fingerprint(x / 2 % 2),
        points: vec![(PointId(0), Fingerprint(x / 2))],
    };
    let visit = |inputs: std::ops::Range<u64>| FunctionRecording {
        observations: inputs.map(observe).collect(),
        gaps: [StateGap::SampleBound, StateGap::OpaquePoint(PointId(1), "Wide".into())].into(),
        ..FunctionRecording::default()
    };
    let points = Some([0, 1].map(|id| Point { id: PointId(id), span: lines(2, 2) }).to_vec());
    let run = run(FunctionMap { points, ..function() }, [visit(0..11), visit(3..16)]);
    let scope = CoverageScope::default();
    let coverage = Coverage::new(&run, &run.select_all(), &scope);
    let found = Squeeziness::of(&coverage.files[0].functions[0]).unwrap();
    let losses = [found.function, found.points[0].1, found.points[1].1];
    assert_eq!(
        losses.map(|loss| loss.map(|loss| (loss.observations, loss.bits))),
        [Some((16, 3.0)), Some((8, 2.0)), None]
    );
    // 3 of the 4 bits of 16 inputs.
    assert_eq!(found.function.map(|loss| (loss.values, loss.outputs, loss.share())), Some((16, 2, 0.75)));
    assert!(found.is_bounded());
    assert_eq!(found.opaque_types(Some(PointId(1))), ["Wide"].into());
    assert!(found.opaque_types(None).is_empty());
}
