use super::*;
use crate::testing::*;
use crate::{DiagnosticSpan, PassOptions, StateDerive};
use gbt_model::SkipReason;
use gbt_model::messages::Reach;

/// One function on each line.
const THREE: &str = "fn a() { first(1 < 2) }\nfn b() { second(1 < 2) }\nfn c() { third(1 < 2) }";

const WITH_TYPE: &str = "struct S;\nfn a() { first() }";

fn counted(driven: &Driven) -> Vec<&str> {
    driven.findings.counted.sites.functions.iter().map(|function| &*function.name).collect()
}

/// Whether the line of `text` that has `needle` has `probe` too.
fn has(text: &str, needle: &str, probe: &str) -> bool {
    text.lines().any(|line| line.contains(needle) && line.contains(probe))
}

/// A compiler that rejects `probe` on the line of `needle`, and blames the places `named`.
fn rejecting<'a>(needle: &'a str, probe: &'a str, named: &'a [&str]) -> impl FnMut(&str) -> Judgement {
    move |text| {
        if has(text, needle, probe) { Err(vec![complaint("E0308", text, named)]) } else { Ok(Vec::new()) }
    }
}

#[test]
fn a_crate_with_nothing_to_rewrite_is_not_compiled() {
    let driven = drive("const N: u8 = 1;", vec![counters()], |_| Ok(Vec::new()));
    assert_eq!((driven.rewriting, driven.texts.len()), (Rewriting::Needless, 0));
}

#[test]
fn an_error_costs_the_function_that_it_names_and_one_round() {
    let driven = drive(THREE, vec![counters()], rejecting("second", "__gbt", &["second"]));
    assert_eq!((counted(&driven), driven.texts.len()), (vec!["demo::a", "demo::c"], 2));
    assert_eq!(driven.findings.counted.sites.skipped[0].reason, SkipReason::DoesNotCompile("no".into()));
}

#[test]
fn an_error_that_names_no_site_is_traced_by_halving() {
    let source: String = (0..16).map(|index| format!("fn f{index}() {{ call_{index}_() }}\n")).collect();
    for culprit in 0..16 {
        let driven = drive(&source, vec![counters()], rejecting(&format!("call_{culprit}_"), "__gbt", &[]));
        let skipped =
            Vec::from_iter(driven.findings.counted.sites.skipped.iter().map(|skipped| &*skipped.name));
        assert_eq!(skipped, [format!("demo::f{culprit}")]);
        // The first, one without probes, at most five to halve sixteen, and the last.
        assert!(driven.texts.len() <= 8 && driven.rewriting == Rewriting::Compiled);
    }
}

#[test]
fn searches_are_few() {
    let source: String = (0..8).map(|index| format!("fn f{index}() {{ call() }}\n")).collect();
    let driven = drive(&source, vec![counters()], rejecting("call", "__gbt", &[]));
    assert_eq!(driven.rewriting, Rewriting::Failed("no".into()));
}

#[test]
fn a_crate_that_is_broken_anyway_is_given_up_with_every_function_listed() {
    let driven = drive(THREE, vec![counters()], |text| Err(vec![complaint("E0432", text, &[])]));
    assert_eq!((driven.findings.failure.as_deref(), driven.texts.len()), (Some("no"), 2));
    assert_eq!((counted(&driven).len(), driven.findings.counted.sites.skipped.len()), (0, 3));
}

#[test]
fn a_crash_ends_the_rounds() {
    let driven = drive(THREE, vec![counters()], |_| Err(Vec::new()));
    assert_eq!((driven.rewriting, driven.texts.len()), (Rewriting::Failed("the compiler crashed".into()), 1));
}

#[test]
fn a_file_that_is_blamed_as_a_whole_loses_all_its_probes() {
    let whole = |text: &str| {
        let spans = vec![DiagnosticSpan { file: FILE.into(), bytes: 0..text.len() }];
        Err(vec![Diagnostic { message: "no".into(), code: None, spans }])
    };
    let driven = drive(THREE, vec![counters()], whole);
    assert_eq!((driven.findings.counted.left_out.len(), driven.rewriting), (3, Rewriting::Needless));
}

#[test]
fn a_function_loses_its_distances_before_its_counters() {
    let passes = || vec![counters(), PassOptions::Distances];
    for named in [&["second"][..], &[]] {
        let driven = drive(THREE, passes(), rejecting("second", "distance::test", named));
        assert_eq!(counted(&driven).len(), 3);
        assert!(
            has(driven.last_text(), "second", "step()") && has(driven.last_text(), "third", "distance::test")
        );

        let driven = drive(THREE, passes(), rejecting("second", "__gbt", named));
        assert_eq!(counted(&driven), ["demo::a", "demo::c"]);
    }
}

#[test]
fn a_derive_is_given_up_before_the_functions_that_fail_with_it() {
    let errors =
        |text: &str| vec![complaint("E0412", text, &["first"]), complaint("E0119", text, &["Sampled"])];
    let driven = drive(WITH_TYPE, vec![counters(), derives(StateDerive::Sampled)], failing_once(errors));
    assert_eq!(counted(&driven), ["demo::a"]);
    assert!(!driven.last_text().contains("derive"));
}

#[test]
fn derives_go_when_no_function_is_to_blame() {
    let driven =
        drive(WITH_TYPE, vec![counters(), derives(StateDerive::Sampled)], rejecting("struct", "derive", &[]));
    assert_eq!((counted(&driven), &driven.rewriting), (vec!["demo::a"], &Rewriting::Compiled));
}

#[test]
fn a_lint_that_only_probes_set_off_turns_lints_off() {
    let driven =
        drive(THREE, vec![counters()], failing_once(|text| vec![complaint("unused", text, &["first"])]));
    assert_eq!(driven.arguments, [[DENIED_LINTS_ONLY], [NO_LINTS]]);
    assert_eq!(counted(&driven).len(), 3);
}

#[test]
fn a_lint_that_the_original_sets_off_is_left_for_the_user_to_see() {
    let driven = drive(THREE, vec![counters()], |text| Err(vec![complaint("unused", text, &["first"])]));
    assert_eq!((driven.rewriting, driven.texts.len()), (Rewriting::Failed("no".into()), 1));
}

#[test]
fn redirection_gives_up_what_does_not_compile_alone() {
    let source = "use std::sync::Mutex;\nfn a() { first(); tx.send(1) }";
    let passes = |shows| vec![counters(), PassOptions::Redirection { reach: Reach::Everything, shows }];
    let reach = |driven: &Driven| driven.findings.redirected.as_ref().unwrap().reach;

    let driven = drive(source, passes(false), rejecting("Mutex", "::all::", &["first"]));
    assert_eq!((reach(&driven), counted(&driven).len()), (Reach::NoLocks, 1));

    let driven = drive(source, passes(false), rejecting("first", "__gbt::enter", &["first"]));
    assert_eq!((reach(&driven), counted(&driven).len()), (Reach::Everything, 0));

    let driven = drive(source, passes(true), rejecting("send", "Shown", &["first"]));
    assert_eq!((reach(&driven), counted(&driven).len(), driven.texts.len()), (Reach::Everything, 1, 2));

    let driven = drive(source, passes(false), |text| Err(vec![complaint("E0308", text, &["first"])]));
    assert_eq!((reach(&driven), driven.findings.failure.is_some()), (Reach::Nothing, true));
}

#[test]
fn a_planted_call_that_does_not_compile_goes_alone() {
    let planted = PassOptions::Planted(vec![call(0, None, "a(wrong);"), call(1, None, "a();")]);
    let driven = drive(THREE, vec![counters(), planted], rejecting("wrong", "", &["first", "wrong"]));
    assert_eq!(counted(&driven).len(), 3);
    assert!(!driven.last_text().contains("gbt_trial_0") && driven.last_text().contains("gbt_trial_1"));
}

/// A crate with switches whose compiler rejects the second comparison, compiled after `lessons` were learnt.
fn relearnt(source: &str, lessons: Option<&[crate::Lesson]>) -> Driven {
    let hindsight = crate::Hindsight { lessons, surroundings: Default::default() };
    drive_with(Some(hindsight), source, vec![switches()], |text| match text.lines().nth(1) {
        Some(line) if line.contains("comparison(") => {
            let start = text.find(line).unwrap() + line.find("comparison(").unwrap();
            let spans = vec![DiagnosticSpan { file: FILE.into(), bytes: start..start + 1 }];
            Err(vec![Diagnostic { spans, ..complaint("E0308", text, &[]) }])
        }
        _ => Ok(Vec::new()),
    })
}

#[test]
fn what_did_not_compile_is_tried_again_only_after_an_edit_that_can_change_that() {
    let first = relearnt(THREE, None);
    let all = first.texts.len();
    assert!(all > 1);
    let edits =
        [("third(1", "third(3", 1), ("second(1", "second(3", all), ("fn c()", "struct S; fn c()", all)];
    for (from, to, rounds) in edits {
        let source = THREE.replace(from, to);
        let again = relearnt(&source, Some(&first.findings.mutants.lessons));
        assert_eq!(again.texts.len(), rounds, "{to}");
        assert_eq!(again.last_text(), relearnt(&source, None).last_text(), "{to}");
    }
}

#[test]
fn an_edit_changes_the_rewritten_text_of_its_own_function_alone() {
    let [then, now] = [THREE, &THREE.replace("first(1 < 2)", "first(1 < 2 && 3 > 4)")]
        .map(|source| first_text(source, vec![switches()]));
    assert_eq!(Vec::from_iter(then.lines().skip(1)), Vec::from_iter(now.lines().skip(1)));
}
