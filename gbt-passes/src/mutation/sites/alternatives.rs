//! The operator that deletes one alternative of an or-pattern.

use super::finder::{MutantFinder, UnnamedMutant};
use super::{PatternSwitch, SiteShape, facts};
use gbt_model::mutation::{Operator, Switch};
use gbt_syntax::{
    MatchForm, expr_range, is_plain_place, is_variable_name, may_bind, or_patterns, range_of,
    shared_attributes, split_guard,
};
use std::collections::BTreeSet;
use syn::{Expr, ExprMatch, Pat, PatOr};

impl MutantFinder<'_> {
    /// Only an arm before one that takes all the rest can lose an alternative.
    pub(super) fn arm_alternatives(&mut self, matched: &ExprMatch) {
        let arms = Vec::from_iter(matched.arms.iter().filter(|arm| self.is_live(&arm.attrs)));
        for arm in &arms[..arms.iter().position(|arm| is_irrefutable(&arm.pat)).unwrap_or(0)] {
            let (pattern, guard) = split_guard(&arm.pat);
            let start = arm.attrs.first().map_or_else(|| range_of(pattern), range_of).start;
            self.alternative_deletions(pattern, guard, || {
                Some(MatchForm::Arm { start, attrs: shared_attributes(&arm.attrs) })
            });
        }
    }

    /// Those of `let pattern = value`, which may fail to match.
    pub(super) fn let_alternatives(&mut self, pattern: &Pat, value: &Expr, is_statement: bool) {
        // Handed on by a `match`, parts of a place would count as moved also where it has not matched.
        if !(is_plain_place(value) && may_bind(pattern)) {
            self.alternative_deletions(pattern, None, || {
                MatchForm::of_let(pattern, value, is_statement, true)
            });
        }
    }

    pub(super) fn alternative_deletions(
        &mut self,
        pattern: &Pat,
        guard: Option<&Expr>,
        form: impl FnOnce() -> Option<MatchForm>,
    ) {
        let mut groups = or_patterns(pattern);
        groups.retain(|group| !group.is_nested);
        // Of alternatives that overlap, another could match in the dropped one's place, and bind other values.
        let is_simple =
            groups.len() == 1 && !may_bind(pattern) || groups.iter().all(|group| are_disjoint(group.written));
        let applies = !groups.is_empty() && is_simple && !guard.is_some_and(facts::binds_or_assigns);
        let Some(form) = applies.then(form).flatten() else { return };
        let (mut changes, mut narrowed) = (Vec::new(), Vec::new());
        for (number, group) in (0..).zip(groups) {
            let cases = Vec::from_iter(group.written.cases.iter().map(range_of));
            let range = cases[0].start..cases[cases.len() - 1].end;
            for (index, alone) in group.narrowed.into_iter().enumerate() {
                let cut = if index == 0 {
                    range.start..cases[1].start
                } else {
                    cases[index - 1].end..cases[index].end
                };
                changes.push(UnnamedMutant {
                    operator: Operator::AlternativeDeletion,
                    range: range.clone(),
                    replacement: [self.text(range.start..cut.start), self.text(cut.end..range.end)].concat(),
                    description: format!("delete the alternative {}", self.brief(cases[index].clone())),
                    code: narrowed.len().to_string(),
                });
                narrowed.push((number, alone));
            }
        }
        let (switch, before) =
            (PatternSwitch { form, guard: guard.map(expr_range), narrowed }, self.current.sites.len());
        self.add_arms(
            range_of(pattern),
            SiteShape::Pattern(switch),
            changes.into_iter().map(|change| (1, change)),
        );
        // Each alternative tells on its own whether it has matched.
        for choice in self.current.sites[before..].iter_mut().flat_map(|site| &mut site.choices) {
            choice.mutant.switch = Switch { site: choice.mutant.id.0 | 1 << 55, arm: 1 };
        }
    }
}

fn is_irrefutable(pattern: &Pat) -> bool {
    match pattern {
        Pat::Wild(_) | Pat::Rest(_) => true,
        Pat::Ident(name) => name.subpat.is_none() && is_variable_name(&name.ident),
        Pat::Tuple(tuple) => tuple.elems.iter().all(is_irrefutable),
        _ => false,
    }
}

/// Whether the alternatives are all different variants or literals.
fn are_disjoint(written: &PatOr) -> bool {
    let head = |case: &Pat| match case {
        Pat::TupleStruct(syn::PatTupleStruct { path, .. })
        | Pat::Struct(syn::PatStruct { path, .. })
        | Pat::Path(syn::ExprPath { path, .. }) => Some(path.segments.last()?.ident.to_string()),
        Pat::Ident(name) if !may_bind(case) => Some(name.ident.to_string()),
        Pat::Lit(literal) => literal.lit.span().source_text(),
        _ => None,
    };
    written
        .cases
        .iter()
        .map(head)
        .collect::<Option<BTreeSet<_>>>()
        .is_some_and(|heads| heads.len() == written.cases.len())
}
