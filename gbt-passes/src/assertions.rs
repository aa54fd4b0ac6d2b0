//! The pass that takes the assertions of product code as properties, and leaves them doing what they did.
//!
//! A condition without effects is evaluated once more, before its macro. Any other is watched where it stands.

use crate::counters::on_one_line;
use crate::draft::{Complaint, FileDraft};
use crate::findings::CrateFindings;
use crate::pass::{Claim, CompiledCrate, Pass};
use gbt_model::{Hasher, PropertyKey, PropertyMap, SkipReason, Skipped, Vector};
use gbt_program::{AssertionCall, Program};
use gbt_rewrite::{Edits, describe_property};
use gbt_syntax::{
    CodeKind, Function, Leaves, Role, Source, SourceFile, expr_range, range_of, stands_in_unsafe,
};
use std::ops::Range;
use syn::visit::Visit;

pub(crate) struct Assertions(Vec<WatchedAssertion>);

struct WatchedAssertion {
    file: usize,
    map: PropertyMap,
    call: AssertionCall,
    range: Range<usize>,
    /// For each atom, whether it is evaluated even if a short circuit passes over it.
    is_inert: Vec<bool>,
    /// Why it is not watched after all.
    refusal: Option<SkipReason>,
}

/// The site of the assertion at this index.
struct AssertionSite(usize);

impl Assertions {
    pub fn new(program: &Program) -> Self {
        let mut found = Vec::new();
        for (index, file) in program.files.iter().enumerate() {
            let is_plain = |function: &&Function| {
                function.role == Role::Product && function.is_function() && !function.in_macro
            };
            for function in file.functions.iter().filter(is_plain).filter(|function| function.skip.is_none())
            {
                let mut calls = AssertingCalls(Vec::new());
                calls.visit_block(&function.body);
                let watch =
                    |(number, call)| WatchedAssertion::new(program, (index, file), function, number, call);
                found.extend((1..).zip(calls.0).map(watch));
            }
        }
        Self(found)
    }
}

struct AssertingCalls(Vec<(Range<usize>, AssertionCall)>);

impl Visit<'_> for AssertingCalls {
    fn visit_macro(&mut self, call: &syn::Macro) {
        self.0.extend(AssertionCall::of(call).map(|assertion| (range_of(call), assertion)));
    }

    gbt_syntax::only_run_time_code!();
}

impl WatchedAssertion {
    fn new(
        program: &Program,
        (index, file): (usize, &SourceFile),
        function: &Function,
        number: usize,
        (range, call): (Range<usize>, AssertionCall),
    ) -> Self {
        let (source, path, items) = (&file.source, &file.context.file, program.items());
        let Leaves { formula, leaves } = Leaves::of(&call.condition);
        let is_safe = source.tokens().is_ok_and(|tokens| !stands_in_unsafe(tokens, range.start));
        let module = items.module_at(path, range.start).filter(|_| is_safe);
        let is_inert = leaves
            .iter()
            .map(|leaf| module.is_some_and(|module| items.is_inert(module, leaf.expr)))
            .collect();
        let atoms = Vec::from_iter(leaves.iter().map(|leaf| source.one_line(expr_range(leaf.expr))));
        let owner = function.name.split_once("::").map_or(&*function.name, |(_, inner)| inner);
        let name = format!(
            "{}! {}in {owner}",
            call.name,
            if number > 1 { format!("{number} ") } else { String::new() }
        );
        let key = PropertyKey(Hasher::new().word(function.key.0).text(&name).finish());
        let refusal = match () {
            () if function.kind == CodeKind::ConstFunction => Some(SkipReason::ConstFn),
            () if atoms.len() > Vector::MAX_CONDITIONS => {
                Some(SkipReason::Other(format!("it has over {} atoms", Vector::MAX_CONDITIONS)))
            }
            () => None,
        };
        let (file_hash, span, asserts) =
            (Some(source.hash()), source.span(range.clone()), call.name != "ensure");
        let map = PropertyMap { key, name, file: path.clone(), file_hash, span, atoms, formula, asserts };
        Self { file: index, map, call, range, is_inert, refusal }
    }

    fn edit(&self, source: &Source, edits: &mut Edits) {
        let (condition, name) = (expr_range(&self.call.condition), &*self.call.name);
        if self.is_inert.iter().all(|is_inert| *is_inert) {
            let (mut copied, text) = (Edits::default(), Source::new(source.slice(condition.clone())));
            self.watch(source, condition.start, &mut copied);
            let guard = if name == "debug_assert" { "if cfg!(debug_assertions) " } else { "" };
            edits.wrap(
                self.range.clone(),
                0,
                format!("{{ {guard}{{ let _ = {}; }} ", on_one_line(&copied.apply(&text).text)),
                " }",
            );
            return;
        }
        self.watch(source, 0, edits);
        // The macro would quote the probes.
        if !self.call.has_message {
            let message = if name == "ensure" { "Condition failed: `{}`" } else { "assertion failed: {}" };
            edits.insert(
                condition.end,
                format!(", {message:?}, stringify!({})", on_one_line(source.slice(condition))),
            );
        }
    }

    /// Makes the condition record its state, in a text that starts at `offset` of `source`.
    fn watch(&self, source: &Source, offset: usize, edits: &mut Edits) {
        let moved = |expr| expr_range(expr).start - offset..expr_range(expr).end - offset;
        let mut passed_over = String::new();
        for (index, leaf) in Leaves::of(&self.call.condition).leaves.iter().enumerate() {
            let negated = leaf.negation.is_some();
            edits.wrap(moved(leaf.probed()), 1, format!("__gbt_a.note({index}, {negated}, !!("), "))");
            if index > 0 && self.is_inert[index] {
                let atom = on_one_line(source.slice(expr_range(leaf.probed())));
                passed_over += &format!("__gbt_a.fill({index}, {negated}, || !!({atom})); ");
            }
        }
        let before = format!(
            "({{ extern crate __gbt; {} let mut __gbt_a = __gbt::Atoms::new(); let __gbt_h = ",
            describe_property("__gbt", &self.map)
        );
        let after = format!("; {passed_over}__gbt_a.record(0x{}, __gbt_h); __gbt_h }})", self.map.key);
        edits.wrap(moved(&self.call.condition), 0, before, after);
    }
}

impl Assertions {
    /// The assertion that `error` is about, if any that is still watched.
    fn blamed(&self, error: &Complaint<'_>) -> Option<usize> {
        let is_in = |one: &WatchedAssertion| {
            error.spots.iter().any(|spot| spot.file == one.file && one.range.contains(&spot.range.start))
        };
        let own = error.spots.iter().find_map(|spot| Some(spot.site::<AssertionSite>()?.0));
        own.or_else(|| self.0.iter().position(|one| one.refusal.is_none() && is_in(one)))
    }
}

impl Pass for Assertions {
    fn edit(&self, draft: &mut FileDraft<'_>) {
        let (file, source) = (draft.index, &draft.file.source);
        for (index, one) in
            self.0.iter().enumerate().filter(|(_, one)| one.file == file && one.refusal.is_none())
        {
            draft.add(AssertionSite(index), |edits| one.edit(source, edits));
        }
    }

    fn claim(&self, error: &Complaint<'_>) -> Option<Claim> {
        self.blamed(error).map(|_| Claim::Own)
    }

    fn retreat(&mut self, errors: &[&Complaint<'_>]) -> bool {
        for error in errors {
            if let Some(index) = self.blamed(error) {
                self.0[index].refusal = Some(SkipReason::DoesNotCompile(error.message.to_owned()));
            }
        }
        true
    }

    /// The compiler has described those that no `cfg` removes. Their places are those of the source already.
    fn finish(self: Box<Self>, _: &CompiledCrate<'_>, findings: &mut CrateFindings) {
        let sites = &mut findings.counted.sites;
        for WatchedAssertion { map, refusal, .. } in self.0 {
            sites
                .properties
                .iter_mut()
                .filter(|described| described.key == map.key)
                .for_each(|described| described.clone_from(&map));
            sites.skipped.extend(refusal.map(|reason| Skipped {
                name: map.name,
                file: map.file,
                span: map.span,
                reason,
            }));
        }
    }
}
