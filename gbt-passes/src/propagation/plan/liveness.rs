//! Which variables are live before each statement: those that some path reads before it writes them.
//!
//! A variable counts as a whole, so a write to one of its fields is a read. A closure runs where it is written,
//! and a variable that is bound to one stands for what the closure captures.

use super::boundary::{Boundary, Passing};
use gbt_syntax::body::{BindingId, Body, Holding, NodeId, NodeKind};
use std::collections::{BTreeMap, BTreeSet};

/// A live variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LiveVariable {
    pub name: String,
    /// Whether it can be read here: its name does not mean a later variable, and it is not plainly lent out.
    pub readable: bool,
}

/// The live variables, in order of declaration, by the offset before each statement, bare arm and closing brace.
pub(super) fn live_variables(body: &Body, boundary: &Boundary) -> BTreeMap<usize, Vec<LiveVariable>> {
    // The caller can still read what a `&mut` argument points to.
    let is_output = |variable: BindingId| {
        let mut unique = boundary.parameters.iter().filter(|parameter| parameter.passing == Passing::Unique);
        body[variable].is_parameter && unique.any(|parameter| parameter.name == body[variable].name)
    };
    let passes = body.nodes().zip(live_at_nodes(body)).filter_map(|((_, node), live)| {
        let NodeKind::Pass { innermost, .. } = node.kind else { return None };
        let describe = |variable: BindingId| {
            let name = body[variable].name.clone();
            let is_lent = live.iter().any(|holder| body[*holder].holds == Some(Holding::Loan(variable)));
            LiveVariable { readable: body.resolve(innermost, &name) == Some(variable) && !is_lent, name }
        };
        let wanted =
            body.in_scope(innermost).filter(|variable| live.contains(variable) || is_output(*variable));
        Some((node.range.start, BTreeSet::from_iter(wanted).into_iter().map(describe).collect()))
    });
    passes.collect()
}

/// Follows each read backwards, until a write.
fn live_at_nodes(body: &Body) -> Vec<BTreeSet<BindingId>> {
    let mut before: Vec<Vec<NodeId>> = vec![Vec::new(); body.nodes().len()];
    for (id, node) in body.nodes() {
        body.after(id).for_each(|next| before[next.index()].push(id));
        if let NodeKind::Create(frame) = node.kind {
            before[body.first_node(body[frame].entry).index()].push(id);
        }
    }
    let mut live = vec![BTreeSet::new(); before.len()];
    for (reader, node) in body.nodes() {
        for variable in reads(body, &node.kind) {
            let mut pending = vec![reader];
            while let Some(id) = pending.pop() {
                let ends = matches!(body[id].kind, NodeKind::Write(other) | NodeKind::Declare(other) if other == variable);
                if !ends && live[id.index()].insert(variable) {
                    pending.extend(&before[id.index()]);
                }
            }
        }
    }
    live
}

/// The variables that a node reads.
fn reads(body: &Body, node: &NodeKind) -> BTreeSet<BindingId> {
    let (NodeKind::Read(variable) | NodeKind::Format(variable)) = *node else { return BTreeSet::new() };
    let Some(Holding::Closure(frame)) = body[variable].holds else { return BTreeSet::from([variable]) };
    let inside = body.nodes_within(frame).iter().flat_map(|node| reads(body, &node.kind));
    // Frames are numbered as they start, so those around this one come before it.
    inside.filter(|read| body[*read].frame < frame).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use gbt_syntax::body::BodyView;

    /// The variables that are live before the statement `here();`. One that cannot be read has a `!`.
    fn live(function: &str) -> String {
        let file = super::super::parse(function);
        let boundary = Boundary::of(&file, &file.functions[0]);
        let body = Body::of(&file, &file.functions[0], BodyView::PRODUCT);
        let variables = &live_variables(&body, &boundary)[&function.find("here").unwrap()];
        let names = variables
            .iter()
            .map(|variable| format!("{}{}", variable.name, if variable.readable { "" } else { "!" }));
        names.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_variable_dies_after_its_last_read() {
        assert_eq!(
            live("fn f(x: u8) -> u8 { let y = x / 2 + 2; here(); if y < 6 { y % 2 } else { y / 3 } }"),
            "y"
        );
    }

    #[test]
    fn a_write_on_every_path_kills_and_one_on_some_paths_does_not() {
        assert_eq!(live("fn f(mut a: u8, c: bool) -> u8 { here(); if c { a = 1 } else { a = 2 } a }"), "c");
        assert_eq!(live("fn f(mut a: u8, c: bool) -> u8 { here(); if c { a = 1 } a }"), "a c");
        assert_eq!(live("fn f(mut a: u8, mut b: u8) -> u8 { here(); (a, b) = (b, 0); a + b }"), "b");
        assert_eq!(live("fn f(c: bool) -> u8 { let y; here(); if c { y = 1 } else { panic!() } y }"), "c");
    }

    #[test]
    fn loops_carry_reads_round_and_out() {
        assert_eq!(
            live("fn f(n: u8, k: u8) -> u8 { let mut s = 0; for i in 0..n { s += i * k; here(); } s }"),
            "k s"
        );
        assert_eq!(live("fn f(mut n: u8, z: u8) { while n > 0 { n -= 1; here(); } g(z) }"), "n z");
        assert_eq!(live("fn f(a: u8, b: u8) { 'o: loop { g(a); loop { here(); break 'o; } } g(b) }"), "b");
        assert_eq!(
            live("fn f(a: u8, b: u8) { loop { g(a); if h() { here(); continue; } return g(b); } }"),
            "a b"
        );
    }

    #[test]
    fn what_a_caller_can_still_see_stays_live() {
        assert_eq!(
            live("impl S { fn f(&mut self, v: &mut Vec<u8>, w: &[u8]) { here(); return; } }"),
            "self v"
        );
    }

    #[test]
    fn macros_read_their_arguments_and_format_strings() {
        assert_eq!(
            live(r#"fn f(a: u8, b: S, c: u8, d: u8) { here(); m!("{a:?} {{c}}", b.c, 0..d); }"#),
            "a b d"
        );
    }

    #[test]
    fn a_closure_stands_for_what_it_captures() {
        assert_eq!(live("fn f(k: u8, u: u8) -> u8 { let add = |u| u + k; here(); add(1) }"), "k");
    }

    #[test]
    fn patterns_bind_and_shadow() {
        assert_eq!(
            live("fn f(o: O, x: u8) { match o { Some(x) => { here(); g(x) } None => {} } g(x) }"),
            "x! x"
        );
        assert_eq!(live("fn f(o: O) { let Some((a, b)) = o else { return }; here(); g(b) }"), "b");
    }

    #[test]
    fn what_is_lent_out_cannot_be_read_until_the_loan_ends() {
        assert_eq!(live("fn f(s: &mut S) { let e = &mut s.v[0]; here(); *e = 1; }"), "s! e");
        assert_eq!(live("fn f(s: &mut S) { let e = s.v.last_mut().unwrap(); *e = 1; here(); }"), "s");
    }

    #[test]
    fn removed_code_reads_nothing() {
        assert_eq!(live("fn f(a: u8, b: u8) { here(); #[cfg(windows)] g(a); #[cfg(unix)] g(b); }"), "b");
        assert_eq!(live("fn f(a: u8, b: u8) -> S { here(); S { #[cfg(windows)] a, b } }"), "b");
    }

    #[test]
    fn a_write_after_a_short_circuit_may_not_happen() {
        assert_eq!(live("fn f(mut a: u8) -> u8 { here(); g() && { a = 1; true }; a }"), "a");
    }

    #[test]
    fn a_statement_inside_a_macro_has_live_variables_too() {
        assert_eq!(live("fn f(a: u8, b: u8) -> V { vec![b, { here(); a }] }"), "a");
    }
}
