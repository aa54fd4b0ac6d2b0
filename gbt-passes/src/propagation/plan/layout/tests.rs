use super::*;

fn layout(text: &str, mutated: &str) -> Layout {
    let file = super::super::parse(text);
    let start = text.find(mutated).unwrap();
    Layout::of(&file, &file.functions[0], std::slice::from_ref(&(start..start + mutated.len())))
}

/// How the one point is watched, and the variables at the first step after its statement.
fn watched(text: &str, mutated: &str) -> (PointWatch, Option<Vec<String>>) {
    let probes = layout(text, mutated).probes;
    let points = probes.iter().find_map(|(_, _, probe)| match probe {
        TraceProbe::Point { watch, statement, .. } => Some((watch.clone(), statement.end)),
        _ => None,
    });
    let (watch, end) = points.unwrap();
    let after = probes.iter().find_map(|(site, _, probe)| match probe {
        TraceProbe::Step(live) if *site >= end => {
            Some(live.iter().map(|variable| variable.name.clone()).collect())
        }
        _ => None,
    });
    (watch, after)
}

#[test]
fn the_state_of_a_point_is_taken_after_its_whole_statement() {
    let text = "fn f(x: u8) -> u8 { let mut y = 0; if x > 1 { y = x; } y }";
    assert_eq!(watched(text, "x > 1"), (PointWatch::Value, Some(vec!["y".to_owned()])));
}

#[test]
fn the_last_statement_of_a_loop_has_a_step_after_it() {
    let text = "fn f(v: &mut [u8]) { for i in 0..3 { v[i] += 1 } }";
    let watch = PointWatch::Assignment { place: "v[i]".into(), compound: true };
    assert_eq!(watched(text, "v[i] += 1"), (watch, Some(vec!["v".to_owned()])));
}

#[test]
fn what_has_no_value_is_watched_by_its_statement_or_function() {
    assert_eq!(watched("fn f(v: &mut V) { v.sort(); }", "v.sort();").0, PointWatch::Statement);
    assert_eq!(
        watched("fn f(x: u8) -> u8 { match x { 0 => 1, _ => 2 } }", "0 => 1,").0,
        PointWatch::Statement
    );
    assert_eq!(watched("fn f() -> u8 { g() }", "{ g() }"), (PointWatch::Body, None));
}

#[test]
fn a_stray_semicolon_is_no_step() {
    assert_eq!(layout("fn f(x: u8) -> u8 { g();; x + 1 }", "x + 1").plan.steps.len(), 2);
}

#[test]
fn each_way_says_what_must_happen() {
    let text = "fn f(o: O) -> O { let Some(x) = o else { return None }; if x < 0 || g(x)? > 1 { h() } None }";
    let plan = layout(text, "g(x)? > 1").plan;
    let outcomes: Vec<_> =
        plan.gates.iter().flat_map(|gate| &gate.ways).map(|way| way.outcome.as_str()).collect();
    let expected = [
        "`o` does not match `Some(x)`",
        "`o` matches `Some(x)`",
        "`x < 0 || g(x)? > 1` is true",
        "`x < 0 || g(x)? > 1` is false",
        "`x < 0` is false",
        "`g(x)?` goes on",
    ];
    assert_eq!(outcomes, expected);
}
