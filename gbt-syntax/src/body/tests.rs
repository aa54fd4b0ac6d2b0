//! In these programs, each call is of a function with a name of its own, which stands for its node.

use super::*;
use crate::{Cfg, FileContext};
use proptest::prelude::*;
use std::collections::BTreeSet;

struct Lowered {
    text: String,
    body: Body,
}

fn lower(code: &str, view: BodyView) -> Lowered {
    let text = format!("fn f(p: u8) {{ {code} }}");
    let context = FileContext::new("src/lib.rs", "demo", Cfg::from_lines(["unix", "test"]));
    let file = SourceFile::parse(&text, &context).unwrap();
    Lowered { body: Body::of(&file, &file.functions[0], view), text }
}

impl Lowered {
    /// The callee of a call, `^` for the start of a frame and `$` for its end.
    fn label(&self, id: NodeId) -> Option<&str> {
        let (body, node) = (&self.body, &self.body[id]);
        let frame = &body[body[node.block].frame];
        match node.kind {
            NodeKind::Call => {
                self.text[..node.range.start].rsplit(|letter: char| !letter.is_alphanumeric()).next()
            }
            NodeKind::Enter if node.block == frame.entry => Some("^"),
            NodeKind::Enter if node.block == frame.exit => Some("$"),
            _ => None,
        }
    }

    /// Each node with a label, and those that can come next.
    fn edges(&self) -> Vec<(&str, BTreeSet<&str>)> {
        let next = |from: NodeId| {
            let (mut open, mut seen) = (Vec::from_iter(self.body.after(from)), BTreeSet::new());
            while let Some(node) = open.pop() {
                if seen.insert(node) && self.label(node).is_none() {
                    open.extend(self.body.after(node));
                }
            }
            seen.into_iter().filter_map(|node| self.label(node)).collect()
        };
        let labelled = self.body.nodes().filter_map(|(id, _)| Some((self.label(id)?, next(id))));
        labelled.filter(|(label, _)| *label != "$").collect()
    }

    /// The edges, as `a>bc` where `b` or `c` follows `a`.
    fn graph(&self) -> String {
        let edges =
            self.edges().into_iter().map(|(from, next)| format!("{from}>{}", String::from_iter(next)));
        edges.collect::<Vec<_>>().join(" ")
    }

    /// What happens to variables, each with the number of its binding: `+` declares, `=` writes, and `"` formats.
    fn names(&self) -> String {
        let names = self.body.nodes().filter_map(|(_, node)| {
            let (binding, sign) = match node.kind {
                NodeKind::Declare(binding) => (binding, "+"),
                NodeKind::Write(binding) => (binding, "="),
                NodeKind::Read(binding) => (binding, ""),
                NodeKind::Format(binding) => (binding, "\""),
                _ => return None,
            };
            Some(format!("{}{}{sign}", self.body[binding].name, binding.index()))
        });
        names.skip(1).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn each_construct_has_the_edges_of_the_language() {
    for (code, expected) in [
        ("a(b()).c(d())", "^>b b>a a>d d>c c>$"),
        ("if a() { b() } c()", "^>a a>bc b>c c>$"),
        ("if a() && !b() || c() { d() } else { e() }", "^>a a>bc b>cd c>de d>$ e>$"),
        ("if (a() < 1) & (b() < 1) { c() }", "^>a a>b b>$c c>$"),
        ("let x = a() || b(); c()", "^>a a>bc b>c c>$"),
        ("match a() { 0 if b() => c(), 1 => d(), _ => {} }", "^>a a>$bd b>$cd c>$ d>$"),
        ("while a() { b() } c()", "^>a a>bc b>a c>$"),
        ("for x in a() { if b() { continue } c() }", "^>a a>$b b>$bc c>$b"),
        (
            "'o: loop { a(); loop { if b() { break 'o } if c() { continue 'o } } } d()",
            "^>a a>b b>cd c>ab d>$",
        ),
        ("loop { 'b: { if a() { break 'b } break } b() } c()", "^>a a>bc b>a c>$"),
        ("let Some(x) = a() else { return b() }; c()", "^>a a>bc b>$ c>$"),
        ("a()?; b()", "^>a a>$b b>$"),
        ("if a() { panic!(\"{}\", b()) } c()", "^>a a>bc b> c>$"),
        ("a(|| { b()?; return; }); async { c() }; d()", "^>a ^>b b>$ a>d ^>c c>$ d>$"),
        ("matches!(a(), 0 if b() && c()); d()", "^>a a>d ^>b b>$c c>$ d>$"),
        ("[a(); b()]; const { c() }; fn g() { d() }", "^>a a>$"),
    ] {
        assert_eq!(lower(code, BodyView::PRODUCT).graph(), expected, "{code}");
    }
}

#[test]
fn each_name_means_the_binding_that_is_in_scope() {
    for (code, expected) in [
        ("let p = p; { let p = p; } p", "p0 p1= p1 p2= p1"),
        ("let x; x = p; x += 1; x.y = 2; (x, _) = g(p);", "x1+ p0 x1= x1 x1= x1 p0 x1="),
        ("if let Some(p) = p && let q = p { q } else { p }", "p0 p1= p1 q2= q2 p0"),
        ("let Some(p) = p else { p }; p", "p0 p0 p1= p1"),
        ("match p { A(p) | B(p) if p => p, None => p }", "p0 p1= p1 p1 p0"),
        ("for p in p { p } |p| p; p", "p0 p1= p1 p2= p2 p0"),
        ("matches!(p, Some(p) if p); p", "p0 p1= p1 p0"),
        ("m!(x.p, 0..p, \"{p:?} {{p}}\"); format!(\"{p}\", p = 1)", "p0 p0\" p0\""),
    ] {
        assert_eq!(lower(code, BodyView::PRODUCT).names(), expected, "{code}");
    }
}

#[test]
fn a_view_settles_cfg() {
    let code = "#[cfg(windows)] a(); #[cfg(test)] b(); S { #[cfg(windows)] x: c(), #[cfg(unix)] x: d() };";
    let graph = |keeps| lower(code, BodyView { keeps, guesses_macros: false }).graph();
    assert_eq!(graph(Presence::Live), "^>d d>$");
    assert_eq!(graph(Presence::TestOnly), "^>b b>d d>$");
    assert_eq!(graph(Presence::Removed), "^>a a>b b>c c>d d>$");
}

#[test]
fn an_unknown_macro_is_opened_only_by_a_guess() {
    let code = "m!(a()); select! { recv(b()) -> x => c(x), default => {} }";
    assert_eq!(lower(code, BodyView::PRODUCT).graph(), "^>$");
    let guessed = lower(code, BodyView { guesses_macros: true, ..BodyView::PRODUCT });
    assert_eq!((&*guessed.graph(), &*guessed.names()), ("^>a a>b b>$c c>$", "x1= x1"));
}

/// A statement of a small language that can be both printed as Rust and run.
#[derive(Clone, Debug)]
enum Toy {
    Call,
    Return,
    Break,
    Continue,
    If(Vec<Toy>, Vec<Toy>),
    While(Vec<Toy>),
}

fn toys() -> impl Strategy<Value = Vec<Toy>> {
    let simple =
        prop::sample::select(vec![Toy::Call, Toy::Call, Toy::Call, Toy::Return, Toy::Break, Toy::Continue]);
    let nested = simple.prop_recursive(4, 32, 3, |inner| {
        let block = || prop::collection::vec(inner.clone(), 0..4);
        prop_oneof![
            (block(), block()).prop_map(|(then, otherwise)| Toy::If(then, otherwise)),
            block().prop_map(Toy::While),
        ]
    });
    // The loop gives each `break` somewhere to go.
    prop::collection::vec(nested, 1..5).prop_map(|block| vec![Toy::While(block), Toy::Call])
}

/// Each statement calls a function that is named for its place in the tree.
fn print(block: &[Toy], path: &str) -> String {
    let statement = |(index, toy): (usize, &Toy)| {
        let name = format!("{path}{index}");
        let inner = |block: &[Toy], side: char| print(block, &format!("{name}{side}"));
        match toy {
            Toy::Call => format!("{name}();"),
            Toy::Return => format!("{name}(); return;"),
            Toy::Break => format!("{name}(); break;"),
            Toy::Continue => format!("{name}(); continue;"),
            Toy::If(then, otherwise) => {
                format!("if {name}() {{ {} }} else {{ {} }}", inner(then, 't'), inner(otherwise, 'e'))
            }
            Toy::While(body) => format!("while {name}() {{ {} }}", inner(body, 't')),
        }
    };
    block.iter().enumerate().map(statement).collect()
}

/// Runs `block`, notes its calls, and returns the jump that ends it early. Conditions take their values from `coins`.
fn run<'a>(block: &'a [Toy], path: &str, coins: &mut Vec<bool>, calls: &mut Vec<String>) -> Option<&'a Toy> {
    block.iter().enumerate().find_map(|(index, toy)| {
        let name = format!("{path}{index}");
        loop {
            calls.push(name.clone());
            match (toy, coins.pop() == Some(true)) {
                (Toy::Call, _) | (Toy::While(_), false) => return None,
                (Toy::If(then, _), true) => return run(then, &format!("{name}t"), coins, calls),
                (Toy::If(_, otherwise), false) => return run(otherwise, &format!("{name}e"), coins, calls),
                (Toy::While(body), true) => match run(body, &format!("{name}t"), coins, calls) {
                    Some(Toy::Break) => return None,
                    jump @ Some(Toy::Return) => return jump,
                    _ => {}
                },
                (jump, _) => return Some(jump),
            }
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(3), ..ProptestConfig::with_cases(128) })]

    #[test]
    fn every_run_is_a_path_of_the_graph(program in toys(), mut coins in prop::collection::vec(prop::bool::weighted(0.7), 40)) {
        let lowered = lower(&print(&program, "s"), BodyView::PRODUCT);
        let (edges, mut calls) = (BTreeMap::from_iter(lowered.edges()), vec!["^".to_owned()]);
        run(&program, "s", &mut coins, &mut calls);
        calls.push("$".to_owned());
        for step in calls.windows(2) {
            prop_assert!(edges[&*step[0]].contains(&*step[1]), "{:?} in {}", step, lowered.text);
        }
        // A condition has two ways on, and any other call has one.
        for (call, next) in edges {
            let is_condition = ["if", "while"].iter().any(|word| lowered.text.contains(&format!("{word} {call}(")));
            prop_assert!((1..=1 + usize::from(is_condition)).contains(&next.len()), "{} in {}", call, lowered.text);
        }
    }
}
