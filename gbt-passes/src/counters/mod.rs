//! The pass of coverage: probes in every function, but for those in which they do not compile.

mod planned;

use crate::draft::{Complaint, FileDraft};
use crate::expansions::{Expansions, RuntimeImport, path_through_root, root_import};
use crate::findings::CrateFindings;
use crate::pass::{Claim, CompiledCrate, CompilerOutput, Pass};
use gbt_model::{FunctionKey, RuntimePart, SkipReason};
use gbt_program::Program;
use gbt_rewrite::{ProbeWriter, describe_expansion, spared_in_file};
use gbt_syntax::{CodeKind, CoveragePlan, Function, Recorded, Role, Source, SourceFile};
use planned::PlannedFunction;
use proc_macro2::{TokenStream, TokenTree};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const RUNTIME: &str = RuntimePart::Counters.crate_name();

/// What to record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CounterOptions {
    /// Only functions under `#[gbt::instrument]`.
    pub annotated: bool,
    /// The values at mutation points, and each call's input and output.
    pub states: bool,
    /// Which definition each use saw.
    pub data_flow: bool,
    /// The states of the conditions of assertions, which a pass of their own records.
    pub assertions: bool,
}

/// The default is for test code, which gets no probes, but whose properties count.
#[derive(Default)]
pub(crate) struct Counters<'a> {
    /// The crate's source, unless it is test code.
    product: Option<&'a Program>,
    annotated: bool,
    /// The wanted functions of each file, each with its plan or the reason to skip it.
    files: Vec<Vec<(&'a Function, Result<PlannedFunction, SkipReason>)>>,
    /// The functions to compile as they are, each with the reason.
    left_out: BTreeMap<FunctionKey, SkipReason>,
}

impl<'a> Counters<'a> {
    pub fn new(program: &'a Program, options: &CounterOptions, has_constants: bool) -> Self {
        let annotated = options.annotated;
        let of_file = |file: &'a SourceFile| {
            let plan = |function: &'a Function| match &function.skip {
                Some(reason) => Err(reason.clone()),
                None if function.kind == CodeKind::ConstFunction && !has_constants => {
                    Err(SkipReason::ConstFn)
                }
                None => Ok(PlannedFunction::new(
                    plan(file, function, options),
                    program,
                    (file, function),
                    has_constants,
                )),
            };
            let product = file.functions.iter().filter(|function| function.role == Role::Product);
            let wanted = product.filter(|function| function.annotated || !annotated);
            wanted.map(|function| (function, plan(function))).collect()
        };
        let files = program.files.iter().map(of_file).collect();
        Self { product: Some(program), annotated, files, left_out: BTreeMap::new() }
    }

    fn planned(&mut self) -> impl Iterator<Item = (usize, &'a Function, &mut PlannedFunction)> {
        let of_file = self
            .files
            .iter_mut()
            .enumerate()
            .flat_map(|(file, all)| all.iter_mut().map(move |one| (file, one)));
        of_file.filter_map(|(file, (function, planned))| Some((file, *function, planned.as_mut().ok()?)))
    }

    /// The parts that `error` points at, each by its function and its index: those of the first place that is in any.
    fn suspects(&self, error: &Complaint<'_>) -> Option<(FunctionKey, Vec<usize>)> {
        // An error in what a macro expands to can as well be due to its arguments, and those are the lesser loss.
        let (in_templates, others): (Vec<_>, Vec<_>) = error
            .spots
            .iter()
            .flat_map(|spot| {
                let around = self
                    .files
                    .get(spot.file)
                    .into_iter()
                    .flatten()
                    .filter(|(function, _)| function.range.contains(&spot.range.start));
                let found = around.filter_map(move |(function, planned)| {
                    Some((*function, planned.as_ref().ok()?.suspects(spot)))
                });
                found
                    .filter(|(_, parts)| !parts.is_empty())
                    .map(move |(function, parts)| (function, parts, spot.is_added()))
            })
            .partition(|(function, _, is_added)| function.kind == CodeKind::Template && !is_added);
        others.into_iter().chain(in_templates).next().map(|(function, parts, _)| (function.key, parts))
    }
}

fn plan(file: &SourceFile, function: &Function, options: &CounterOptions) -> CoveragePlan {
    let states = (options.states || function.annotated) && !function.coverage_only;
    let recorded = Recorded { states, data_flow: options.data_flow };
    match states {
        true => CoveragePlan::sparing(file, function, recorded, &spared_in_file(file, function)),
        false => CoveragePlan::of(file, function, recorded),
    }
}

impl Pass for Counters<'_> {
    fn edit(&self, draft: &mut FileDraft<'_>) {
        let source = &draft.file.source;
        let copy = &|range| on_one_line(source.slice(range));
        let has_probes = |function: &Function, planned: &PlannedFunction| {
            !self.left_out.contains_key(&function.key) && (function.is_function() || planned.has_open_parts())
        };
        let needs_root = |(function, planned): &(&Function, Result<_, _>)| {
            !function.is_function() && planned.as_ref().is_ok_and(|planned| has_probes(function, planned))
        };
        if let Some(program) = self.product
            && draft.index == 0
            && self.files.iter().flatten().any(needs_root)
        {
            draft
                .add(RuntimeImport, |edits| edits.insert(source.text().len(), root_import(RUNTIME, program)));
        }
        for (function, planned) in self.files.get(draft.index).into_iter().flatten() {
            if let Ok(planned @ PlannedFunction { plan, .. }) = planned
                && has_probes(function, planned)
            {
                let runtime = &if function.is_function() {
                    RUNTIME.to_owned()
                } else {
                    path_through_root(RUNTIME, function.in_template)
                };
                let expansion =
                    if function.in_macro { describe_expansion(RUNTIME, function.key) } else { String::new() };
                let prelude = &format!("extern crate {RUNTIME}; {expansion}");
                let mark = &|part| {
                    if function.is_exported {
                        String::new()
                    } else {
                        describe_expansion(runtime, plan.key_of(part))
                    }
                };
                draft.probe(function.key, |edits| {
                    ProbeWriter { plan, source, prelude, runtime, mark, copy }.add(edits)
                });
            }
        }
    }

    fn claim(&self, error: &Complaint<'_>) -> Option<Claim> {
        (!error.functions.is_empty()).then_some(Claim::Likely)
    }

    /// A function first loses the probes in its macros, and the others only if that does not help.
    fn retreat(&mut self, errors: &[&Complaint<'_>]) -> bool {
        let suspects =
            Vec::from_iter(errors.iter().filter_map(|error| Some((self.suspects(error)?, error.message))));
        for ((key, parts), message) in &suspects {
            let of_key = self.planned().filter(|(_, function, _)| function.key == *key);
            of_key.for_each(|(.., planned)| _ = planned.close_after(Some(parts.clone()), message));
        }
        let mut eased = Vec::new();
        for error in errors.iter().filter(|_| suspects.is_empty()) {
            for (_, function, planned) in
                self.planned().filter(|(_, function, _)| error.functions.contains(&function.key))
            {
                eased.extend(planned.close_after(None, error.message).then_some(function.key));
            }
            for key in error.functions.iter().filter(|key| !eased.contains(key)) {
                self.left_out
                    .entry(*key)
                    .or_insert_with(|| SkipReason::DoesNotCompile(error.message.to_owned()));
            }
        }
        true
    }

    fn review(&mut self, output: &CompilerOutput<'_>) -> bool {
        let is_in_doubt =
            |function: &Function, planned: &PlannedFunction| function.in_macro || planned.has_open_parts();
        let Some(program) = self
            .product
            .filter(|_| self.planned().any(|(_, function, planned)| is_in_doubt(function, planned)))
        else {
            return false;
        };
        let (expansions, mut has_changed) = (Expansions::of(output, program), false);
        let mut quoted = Vec::new();
        for (_, function, planned) in self.planned() {
            has_changed |= planned.review(function, &expansions);
            quoted.extend(
                expansions
                    .is_quoted(function.key)
                    .then_some((function.key, expansions.is_compiled(function.key))),
            );
        }
        for (key, is_compiled) in quoted {
            has_changed = true;
            match is_compiled {
                true => _ = self.left_out.insert(key, SkipReason::Other("a macro shows its text".into())),
                false => self
                    .files
                    .iter_mut()
                    .for_each(|functions| functions.retain(|(function, _)| function.key != key)),
            }
        }
        has_changed
    }

    fn finish(self: Box<Self>, compiled: &CompiledCrate<'_>, findings: &mut CrateFindings) {
        let (found, mut described) = (&mut findings.counted, (compiled.descriptions)());
        // The compiler found the properties among probes, and so in other columns.
        for mut property in std::mem::take(&mut described.sites.properties) {
            property.span =
                compiled.edited.original_span(&property.file, property.span).unwrap_or(property.span);
            found.sites.properties.push(property);
        }
        let Some(program) = self.product else { return };
        if !self.annotated {
            found.sites.skipped.clone_from(&program.unparsed);
        }
        for (file, functions) in program.files.iter().zip(self.files) {
            let file_hash = Some(file.source.hash());
            for (function, planned) in functions {
                let failure = compiled.failure.map(|why| SkipReason::DoesNotCompile(why.into()));
                match (planned, self.left_out.get(&function.key).cloned().or(failure)) {
                    (Err(_), _) if !function.is_function() && function.pieces.is_empty() => {}
                    (Err(reason), _) => found.sites.skipped.push(file.skipped(function, reason)),
                    (Ok(_), Some(reason)) => {
                        found.left_out.push(function.key);
                        found.sites.skipped.push(file.skipped(function, reason));
                    }
                    (Ok(PlannedFunction { mut plan, unopened, .. }), None) => {
                        plan.map.file_hash = file_hash;
                        found.sites.functions.push(plan.map);
                        found.unopened.extend(unopened.into_iter().map(|skipped| (function.key, skipped)));
                        found
                            .in_macros
                            .extend((function.in_macro && function.is_function()).then_some(function.key));
                    }
                }
            }
        }
        found.expanded = Expansions::of(&described, program).into_product();
    }
}

/// `code` on one line. Printing the tokens drops any comment, which there would swallow what follows.
pub(crate) fn on_one_line(code: &str) -> String {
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
