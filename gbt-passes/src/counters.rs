//! The pass of coverage: probes in every function, but for those in which they do not compile.

use crate::draft::{Complaint, FileDraft};
use crate::findings::CrateFindings;
use crate::pass::{Claim, CompiledCrate, Pass};
use gbt_model::{FunctionKey, SkipReason};
use gbt_program::Program;
use gbt_rewrite::{add_probes, describe_expansion, spared_in_file};
use gbt_syntax::{CoveragePlan, Function, Recorded, Role, Source, SourceFile};
use proc_macro2::{TokenStream, TokenTree};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What to record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CounterOptions {
    /// Only functions under `#[gbt::instrument]`.
    pub annotated: bool,
    /// The values at mutation points, and each call's input and output.
    pub states: bool,
    /// Which definition each use saw.
    pub data_flow: bool,
}

/// The default is for test code, which gets no probes, but whose properties count.
#[derive(Default)]
pub(crate) struct Counters<'a> {
    /// The crate's source and name, unless it is test code.
    product: Option<(&'a Program, &'a str)>,
    annotated: bool,
    /// The wanted functions of each file, each with its plan or the reason to skip it.
    files: Vec<Vec<(&'a Function, Result<CoveragePlan, SkipReason>)>>,
    /// The functions to compile as they are, each with the compiler's complaint.
    left_out: BTreeMap<FunctionKey, String>,
}

impl<'a> Counters<'a> {
    pub fn new(program: &'a Program, crate_name: &'a str, options: &CounterOptions) -> Self {
        let annotated = options.annotated;
        let of_file = |file: &'a SourceFile| {
            let product = file.functions.iter().filter(|function| function.role == Role::Product);
            let wanted = product.filter(|function| function.annotated || !annotated);
            wanted.map(|function| (function, plan(file, function, options))).collect()
        };
        let files = program.files.iter().map(of_file).collect();
        Self { product: Some((program, crate_name)), annotated, files, left_out: BTreeMap::new() }
    }
}

fn plan(
    file: &SourceFile,
    function: &Function,
    options: &CounterOptions,
) -> Result<CoveragePlan, SkipReason> {
    let states = (options.states || function.annotated) && !function.coverage_only;
    let recorded = Recorded { states, data_flow: options.data_flow };
    match &function.skip {
        Some(reason) => Err(reason.clone()),
        None if states => {
            Ok(CoveragePlan::sparing(file, function, recorded, &spared_in_file(file, function)))
        }
        None => Ok(CoveragePlan::of(file, function, recorded)),
    }
}

impl Pass for Counters<'_> {
    fn edit(&self, draft: &mut FileDraft<'_>) {
        let source = &draft.file.source;
        let copy = |range| on_one_line(source.slice(range));
        for (function, plan) in self.files.get(draft.index).into_iter().flatten() {
            if let (Ok(plan), None) = (plan, self.left_out.get(&function.key)) {
                let expansion =
                    if function.in_macro { describe_expansion(function.key) } else { String::new() };
                let prelude = format!("extern crate __gbt; {expansion}");
                draft.probe(function.key, |edits| add_probes(plan, &prelude, source, &copy, edits));
            }
        }
    }

    fn claim(&self, error: &Complaint<'_>) -> Option<Claim> {
        (!error.functions.is_empty()).then_some(Claim::Likely)
    }

    fn retreat(&mut self, errors: &[&Complaint<'_>]) -> bool {
        for error in errors {
            for key in &error.functions {
                self.left_out.entry(*key).or_insert_with(|| error.message.to_owned());
            }
        }
        true
    }

    fn finish(self: Box<Self>, compiled: &CompiledCrate<'_>, findings: &mut CrateFindings) {
        let (found, described) = (&mut findings.counted, (compiled.descriptions)());
        // The compiler found the properties among probes, and so in other columns.
        for mut property in described.sites.properties {
            property.span =
                compiled.edited.original_span(&property.file, property.span).unwrap_or(property.span);
            found.sites.properties.push(property);
        }
        let Some((program, crate_name)) = self.product else { return };
        if !self.annotated {
            found.sites.skipped.clone_from(&program.unparsed);
        }
        for (file, functions) in program.files.iter().zip(self.files) {
            let file_hash = Some(file.source.hash());
            for (function, plan) in functions {
                let complaint = self.left_out.get(&function.key).map(String::as_str).or(compiled.failure);
                match (plan, complaint) {
                    (Err(reason), _) => found.sites.skipped.push(file.skipped(function, reason)),
                    (Ok(_), Some(why)) => {
                        found.left_out.push(function.key);
                        let reason = SkipReason::DoesNotCompile(why.into());
                        found.sites.skipped.push(file.skipped(function, reason));
                    }
                    (Ok(mut plan), None) => {
                        plan.map.file_hash = file_hash;
                        found.sites.functions.push(plan.map);
                        found.in_macros.extend(function.in_macro.then_some(function.key));
                    }
                }
            }
            if !self.annotated {
                found.sites.skipped.extend(file.unparsed.iter().cloned());
            }
        }
        let is_product =
            |module: &str| module.split("::").next() == Some(crate_name) && !program.is_test_module(module);
        let expansions = described.expansions.into_iter().filter(|(_, module)| is_product(module));
        found.expanded = expansions.map(|(key, _)| key).collect();
    }
}

/// `code` on one line. Printing the tokens drops any comment, which there would swallow what follows.
fn on_one_line(code: &str) -> String {
    let printed = code.parse::<TokenStream>().map_or_else(|_| code.to_owned(), |tokens| tokens.to_string());
    printed.replace('\n', "\\n")
}

/// Whether `text`, which need not be a whole file of items, may define a function.
pub fn holds_function(text: String) -> bool {
    fn defines(tokens: TokenStream) -> bool {
        let tokens = Vec::from_iter(tokens);
        tokens.iter().enumerate().any(|(index, token)| match token {
            TokenTree::Group(group) => defines(group.stream()),
            // Brackets right after the word make it the type of a pointer.
            TokenTree::Ident(word) => {
                word == "fn" && !matches!(tokens.get(index + 1), Some(TokenTree::Group(_)))
            }
            _ => false,
        })
    }
    // What cannot be read is listed, so that nothing is left out in silence.
    Source::new(text).tokens().map_or(true, defines)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_definition_makes_text_hold_a_function() {
        let holds = |text: &str| super::holds_function(text.into());
        assert!(holds("impl T { fn\nf() {} }") && holds("macro_rules! m { ($f:ident) => { fn $f() {} } }"));
        assert!(!holds("// fn f() {}\nconst F: fn () = g; const S: &str = \"fn f\";"));
    }
}
