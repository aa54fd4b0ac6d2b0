//! `gbt::property!` and `gbt::assert_property!`.

use super::input::{MacroInput, Printed, copy, model_span};
use super::output::Expansion;
use super::surroundings::CallingFile;
use super::{Misuse, RUNTIME};
use crate::descriptions::describe_property;
use gbt_model::{Formula, Hasher, PropertyKey, PropertyMap, Span, Vector};
use gbt_syntax::{DecisionLeaf, Leaves, expr_range, has_effects_on_control, stands_in_unsafe, with_stack};
use proc_macro::TokenStream;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, LitStr, Token};

/// Expands a property. If it `asserts`, a violation panics.
pub fn property(arguments: TokenStream, asserts: bool) -> TokenStream {
    let (input, printed) = MacroInput::print(arguments);
    let (caller, span) = (CallingFile::of_this_call(), model_span(proc_macro::Span::call_site()));
    match with_stack(|| expand(&printed, &caller, span, asserts)) {
        Ok(code) => Expansion::replacing(&printed, code).tokens(&input, &printed),
        Err(misuse) => misuse.tokens(&input),
    }
}

fn expand(printed: &Printed, caller: &CallingFile, span: Span, asserts: bool) -> Result<String, Misuse> {
    let (name, expr) = parse(printed)?;
    let Leaves { formula, leaves } = Leaves::of(&expr);
    validate(&leaves)?;
    let atoms: Vec<_> = leaves.iter().map(|leaf| printed.source.one_line(expr_range(leaf.expr))).collect();
    let text = printed.source.one_line(expr_range(&expr));
    let key = PropertyKey(
        Hasher::new().text(&caller.file).word(span.start.line.into()).text(&name).text(&text).finish(),
    );
    let in_unsafe = caller.source.as_ref().is_some_and(|source| {
        source
            .tokens()
            .ok()
            .zip(source.offset(span.start))
            .is_some_and(|(tokens, at)| stands_in_unsafe(tokens, at))
    });
    let value = PropertyCoder { leaves: &leaves, in_unsafe }.code(&formula, "true");
    let check =
        if asserts { format!("__gbt_p.assert({name:?}, __gbt_h, &{atoms:?});") } else { String::new() };
    let file_hash = caller.source.as_ref().filter(|_| !caller.is_injected).map(gbt_syntax::Source::hash);
    let map = PropertyMap { key, name, file: caller.file.clone(), file_hash, span, atoms, formula, asserts };
    Ok(format!(
        "{{ {} let mut __gbt_p = {RUNTIME}::Atoms::new(); let __gbt_h = {value}; __gbt_p.record(0x{key}, __gbt_h); {check} }}",
        describe_property(RUNTIME, &map),
    ))
}

fn parse(printed: &Printed) -> Result<(String, Expr), Misuse> {
    const USAGE: &str = "a property is a name and a Boolean expression: `gbt::property!(\"sorted\", a <= b)`";
    let arguments = |input: ParseStream<'_>| {
        let name = input.parse::<LitStr>()?.value();
        input.parse::<Token![,]>()?;
        let expr = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        Ok((name, ungrouped(expr)))
    };
    arguments
        .parse2(printed.tokens().unwrap_or_default())
        .map_err(|error| Misuse(error.span().byte_range(), USAGE.to_owned()))
}

/// An expression that a macro passed on whole is still taken apart.
fn ungrouped(expr: Expr) -> Expr {
    if let Expr::Group(group) = expr { ungrouped(*group.expr) } else { expr }
}

fn validate(leaves: &[DecisionLeaf<'_>]) -> Result<(), Misuse> {
    if let Some(binding) = leaves.iter().find(|leaf| matches!(leaf.expr, Expr::Let(_))) {
        let advice = "each atom of a property is evaluated alone, so it cannot bind a name; use `matches!`";
        return Err(Misuse(expr_range(binding.expr), advice.to_owned()));
    }
    match leaves.get(Vector::MAX_CONDITIONS) {
        Some(extra) => {
            let advice = format!("a property has at most {} atoms; split this one", Vector::MAX_CONDITIONS);
            Err(Misuse(expr_range(extra.expr), advice))
        }
        None => Ok(()),
    }
}

struct PropertyCoder<'a> {
    leaves: &'a [DecisionLeaf<'a>],
    in_unsafe: bool,
}

impl PropertyCoder<'_> {
    /// Code that evaluates every atom of `formula`, and gives its value whenever `needed` is true: that is, when a
    /// short circuit would not have passed over it.
    fn code(&self, formula: &Formula, needed: &str) -> String {
        let (left, right, right_needed, operator) = match formula {
            Formula::Leaf(index) => return self.atom(*index, needed),
            // The atom's own code covers a `!` right around it.
            Formula::Not(inner) if matches!(**inner, Formula::Leaf(_)) => return self.code(inner, needed),
            Formula::Not(inner) => return format!("!{}", self.code(inner, needed)),
            Formula::And(left, right) => (left, right, "__gbt_n && __gbt_l", '&'),
            Formula::Or(left, right) => (left, right, "__gbt_n && !__gbt_l", '|'),
            Formula::EagerAnd(left, right) => (left, right, "__gbt_n", '&'),
            Formula::EagerOr(left, right) => (left, right, "__gbt_n", '|'),
            Formula::Xor(left, right) => (left, right, "__gbt_n", '^'),
        };
        let (left, right) = (self.code(left, "__gbt_n"), self.code(right, right_needed));
        format!(
            "{{ let __gbt_n = {needed}; let __gbt_l = {left}; let __gbt_r = {right}; __gbt_l {operator} __gbt_r }}"
        )
    }

    fn atom(&self, index: u32, needed: &str) -> String {
        let leaf = self.leaves[index as usize];
        let (atom, negated) = (copy(expr_range(leaf.probed())), leaf.negation.is_some());
        if self.in_unsafe || has_effects_on_control(leaf.expr) {
            format!("{{ {needed} && {{ let __gbt_v = {atom}; __gbt_p.note({index}, {negated}, __gbt_v) }} }}")
        } else {
            format!("__gbt_p.evaluate({index}, {negated}, {needed}, || {atom})")
        }
    }
}
