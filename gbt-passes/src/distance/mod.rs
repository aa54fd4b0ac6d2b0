//! The pass of branch distances and steps. Its probes go inside those of coverage, which say what was taken.

pub mod sites;

use crate::distance::sites::{Alternative, DistanceSites, Scrutinee, TestSite, TestedRelation};
use crate::draft::{Complaint, FileDraft};
use crate::pass::{Claim, Pass};
use gbt_model::FunctionKey;
use gbt_rewrite::Edits;
use gbt_syntax::{Function, SourceFile, block_range};
use std::collections::BTreeSet;

/// Inside every other wrap of the same range.
const INNERMOST: u32 = u32::MAX;

/// Adds steps to each function that has counters, and distance probes where those compile.
#[derive(Default)]
pub(crate) struct Distances {
    unmeasured: BTreeSet<FunctionKey>,
}

/// The site of a function's steps and distance probes.
struct MeasuredFunction;

impl Pass for Distances {
    fn edit(&self, draft: &mut FileDraft<'_>) {
        let file = draft.file;
        for function in draft.probed().into_iter().filter(|function| function.is_function()) {
            let measured = !self.unmeasured.contains(&function.key);
            draft.add(MeasuredFunction, |edits| probe(file, function, measured, edits));
        }
    }

    /// A function first loses its distances, and its counters only if that does not help.
    fn claim(&self, error: &Complaint<'_>) -> Option<Claim> {
        error.functions.iter().any(|key| !self.unmeasured.contains(key)).then_some(Claim::Likely)
    }

    fn retreat(&mut self, errors: &[&Complaint<'_>]) -> bool {
        self.unmeasured.extend(errors.iter().flat_map(|error| &error.functions));
        true
    }
}

fn probe(file: &SourceFile, function: &Function, measured: bool, edits: &mut Edits) {
    let sites = DistanceSites::of(file, function);
    let runtime = if function.may_be_constant() { "__gbt::constant::distance" } else { "__gbt::distance" };
    let step = format!("{runtime}::step();");
    edits.wrap(block_range(&function.body), 0, format!("{{ extern crate __gbt; {step} "), "}");
    for body in sites.loops {
        edits.wrap(body, 0, format!("{{ {step} "), "}");
    }
    if measured {
        sites.scrutinees.iter().for_each(|scrutinee| probe_scrutinee(scrutinee, runtime, edits));
        sites.tests.iter().for_each(|test| probe_test(test, runtime, edits));
    }
}

/// Each operand is evaluated once and in order, and a comparison borrows both, as the operator itself does.
fn probe_test(test: &TestSite, runtime: &str, edits: &mut Edits) {
    let kind = match test.relation {
        TestedRelation::Prefix => "Prefix",
        TestedRelation::Suffix => "Suffix",
        TestedRelation::Contains => "Contains",
        _ => "Compare",
    };
    let (between, right, original) = match (&test.method, test.relation.operator()) {
        (Some(method), _) => ("), (", "&__gbt_r", format!("__gbt_l.{method}(__gbt_r)")),
        (None, operator) => ("), &(", "__gbt_r", format!("*__gbt_l {} *__gbt_r", operator.unwrap_or("=="))),
    };
    let probe = format!("{runtime}::test({:#x}, {runtime}::Test::{kind}, __gbt_l, {right});", test.probe.0);
    let after = format!(")) {{ (__gbt_l, __gbt_r) => {{ {probe} {original} }} }})");
    edits.wrap(test.range.clone(), INNERMOST, "(match (&(", after);
    edits.replace(test.left.end..test.right.start, between);
    if test.right.end < test.range.end {
        edits.replace(test.right.end..test.range.end, "");
    }
}

fn probe_scrutinee(scrutinee: &Scrutinee, runtime: &str, edits: &mut Edits) {
    let mut patterns = String::new();
    for pattern in &scrutinee.patterns {
        for alternative in &pattern.alternatives {
            let alternative = match alternative {
                Alternative::Between(low, high) => format!("Between({low}, {high})"),
                Alternative::Bytes(bytes) => format!("Bytes(b\"{}\")", bytes.escape_ascii()),
            };
            patterns += &format!("({:#x}, {runtime}::Pattern::{alternative}), ", pattern.probe.0);
        }
    }
    // In a constant, the list is not built anew at each call of unoptimised code.
    let patterns = format!("const {{ &[{patterns}] }}");
    let before = match scrutinee.place {
        true => format!("(*{runtime}::place({patterns}, &("),
        false => format!("({runtime}::value({patterns}, ("),
    };
    edits.wrap(scrutinee.range.clone(), INNERMOST, before, ")))");
}

#[cfg(test)]
mod tests {
    use super::*;
    use gbt_syntax::{Cfg, FileContext};

    #[test]
    fn probed_code_parses_and_keeps_its_lines() {
        let text = "fn f(s: &str) -> bool {\n  while s.starts_with(\n'a',\n) {}\n  match s.find('x') { Some(0) => {} _ => {} }\n  (1 // why\n < 2) == g()\n}\n";
        let file = SourceFile::parse(text, &FileContext::new("src/lib.rs", "demo", Cfg::unknown())).unwrap();
        let mut edits = Edits::default();
        probe(&file, &file.functions[0], true, &mut edits);
        let probed = edits.apply(&file.source).text;
        syn::parse_file(&probed).unwrap();
        assert_eq!(probed.lines().count(), text.lines().count());
        assert_eq!((probed.matches("::test(").count(), probed.matches("::step()").count()), (4, 2));
    }
}
