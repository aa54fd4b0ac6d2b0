//! The properties of the repository's examples, solved from their source alone.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use gbt_model::{Position, PropertyKey, PropertyMap, PropertyState, Span};
use gbt_program::Compilation;
use gbt_symbolic::{Codebase, SolverBackend, SolverOptions, property_states};
use gbt_syntax::{Cfg, Leaves, with_stack};
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Expr, Lit, Token};

/// Each example, with the feature that seeds a bug and the property that the bug breaks.
const SEEDED: [(&str, &str, &str); 6] = [
    ("sorted-list", "inserts-too-early", "insert"),
    ("sorted-list", "removes-a-neighbour", "remove"),
    ("memory-manager", "misses-exact-fit", "allocate"),
    ("memory-manager", "rounds-down", "allocate"),
    ("red-black-tree", "loses-a-subtree", "insert"),
    ("red-black-tree", "flips-too-early", "node"),
];

struct Properties(Vec<PropertyMap>);

impl Visit<'_> for Properties {
    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments =
            call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).unwrap_or_default();
        if let [Expr::Lit(syn::ExprLit { lit: Lit::Str(name), .. }), property] =
            arguments.iter().collect::<Vec<_>>()[..]
        {
            let (Leaves { formula, leaves }, bang) = (Leaves::of(property), call.bang_token.span.start());
            let at = Position { line: bang.line as u32, column: bang.column as u32 };
            self.0.push(PropertyMap {
                key: PropertyKey(0),
                name: name.value(),
                file: "src/lib.rs".into(),
                file_hash: None,
                span: Span { start: at, end: at },
                atoms: vec![String::new(); leaves.len()],
                formula,
                asserts: false,
            });
        }
    }
}

/// The feasible states of each property of an example.
fn solve(example: &str, feature: &str, backend: SolverBackend) -> Vec<(String, BTreeSet<PropertyState>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(example);
    let bound = if example == "selection-sort" { 4 } else { 3 };
    let options =
        SolverOptions { bound, backend, timeout: Duration::from_secs(300), ..SolverOptions::default() };
    with_stack(|| {
        let cfg = Cfg::from_lines(["test", "debug_assertions", &format!("feature=\"{feature}\"")]);
        let program =
            Codebase::load(&folder, &[Compilation::library(&example.replace('-', "_"), "src/lib.rs", cfg)]);
        let mut properties = Properties(Vec::new());
        properties.visit_file(
            &syn::parse_file(&std::fs::read_to_string(folder.join("src/lib.rs")).unwrap()).unwrap(),
        );
        let solved = properties.0.iter().map(|map| {
            let found = property_states(&program, map, &BTreeSet::new(), &options).unwrap();
            assert!(
                found.incomplete.is_none() && found.timed_out.is_empty() && found.unknowns.is_empty(),
                "{example}: {found:?}"
            );
            (map.name.clone(), found.states.into_keys().collect())
        });
        solved.collect()
    })
}

fn violated(example: &str, feature: &str) -> Vec<String> {
    let solved = solve(example, feature, SolverBackend::BuiltIn);
    solved
        .into_iter()
        .filter(|(_, states)| states.iter().any(|state| !state.holds))
        .map(|(name, _)| name)
        .collect()
}

#[test]
fn tcas_has_the_published_numbers_of_true_and_false_states() {
    let count =
        |states: &BTreeSet<PropertyState>, holds| states.iter().filter(|state| state.holds == holds).count();
    let counts: Vec<_> = solve("tcas", "", SolverBackend::BuiltIn)
        .iter()
        .map(|(_, states)| (count(states, true), count(states, false)))
        .collect();
    assert_eq!(counts, [(7, 1), (15, 1), (15, 1), (3, 2), (7, 2)]);
}

#[test]
fn a_property_can_be_violated_only_with_a_seeded_bug() {
    for example in ["sorted-list", "memory-manager", "red-black-tree"] {
        assert_eq!(violated(example, ""), [""; 0], "{example}");
    }
    for (example, feature, property) in SEEDED {
        assert!(violated(example, feature).contains(&property.to_owned()), "{feature}");
    }
}

#[test]
#[ignore = "it needs z3"]
fn both_solvers_find_the_same_states() {
    let plain = ["selection-sort", "tcas", "sorted-list", "memory-manager", "red-black-tree"]
        .map(|example| (example, ""));
    for (example, feature) in plain.into_iter().chain(SEEDED.map(|(example, feature, _)| (example, feature)))
    {
        assert_eq!(
            solve(example, feature, SolverBackend::BuiltIn),
            solve(example, feature, SolverBackend::Z3),
            "{example} {feature}"
        );
    }
}
