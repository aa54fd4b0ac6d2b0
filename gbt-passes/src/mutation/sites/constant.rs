//! Literals, and the expressions made only of constants.
//!
//! Such an expression gets one switch, whose arms spell out each of its mutants. The compiler then sees in an arm
//! what it would see in the edited source: the type that a cast gives a literal, and any overflow.

use super::binary::precedence;
use super::finder::{CheckedUse, MutantFinder, OperandContext, UnnamedMutant, single_line};
use super::{SiteShape, facts};
use gbt_model::mutation::{Operator, Switch};
use gbt_syntax::{expr_range, unparenthesized};
use syn::{Expr, Lit};

impl MutantFinder<'_> {
    pub(super) fn constant(&mut self, expr: &Expr, context: OperandContext<'_>) {
        let range = expr_range(expr);
        let distinct = matches!(unparenthesized(expr), Expr::Lit(_));
        let mut changes = Vec::new();
        self.constant_changes(expr, context.precedence, &mut changes);
        if distinct && matches!(context.checked, Some(CheckedUse::Right(_, "/" | "%"))) {
            changes.retain(|change| !matches!(&*change.code, "0"));
        }
        let spelt_out = changes.into_iter().filter_map(|change| {
            let (before, after) =
                (self.text(range.start..change.range.start), self.text(change.range.end..range.end));
            Some(UnnamedMutant {
                code: single_line(&[before, &change.replacement, after].concat())?,
                ..change
            })
        });
        let mut changes = spelt_out.collect::<Vec<_>>().into_iter().peekable();
        let checked_in = self.lint_probe(expr, context.checked);
        while changes.peek().is_some() {
            let shape = SiteShape::Alternatives { distinct, checked_in: checked_in.clone() };
            self.add(range.clone(), shape, changes.by_ref().take(Switch::MAX_ARM.into()));
        }
    }

    /// Statements, around a mutant of `expr`, in which the compiler's lints see what they would in the edited source.
    /// A switch hides the value of a variable from them, so the constant ones are declared again.
    fn lint_probe(&self, expr: &Expr, checked: Option<CheckedUse<'_>>) -> Option<[String; 2]> {
        let declarations = self.locals.declarations(expr).into_iter().map(|range| self.text(range));
        let declarations = single_line(&declarations.collect::<Vec<_>>().join(" "))?;
        match checked.and_then(|checked| self.around(checked)) {
            Some([before, after]) => Some([format!("{declarations} let _ = {before}"), after]),
            None if declarations.is_empty() => None,
            // The array gives the copy the original's type.
            None => {
                let original = single_line(self.text(expr_range(expr)))?;
                Some([format!("let __o = {original}; {declarations} let _ = [__o, "), "]".to_owned()])
            }
        }
    }

    fn around(&self, checked: CheckedUse<'_>) -> Option<[String; 2]> {
        let (CheckedUse::Index(other) | CheckedUse::Right(other, _)) = checked;
        let text = facts::can_be_repeated(other).then(|| single_line(self.text(expr_range(other))))??;
        Some(match checked {
            CheckedUse::Index(_) => [format!("&({text})["), "]".to_owned()],
            CheckedUse::Right(_, symbol) => [format!("({text}) {symbol} ("), ")".to_owned()],
        })
    }

    fn constant_changes(&self, expr: &Expr, least: u8, changes: &mut Vec<UnnamedMutant>) {
        match expr {
            Expr::Lit(literal) => {
                let range = expr_range(expr);
                changes.extend(other_literals(&literal.lit).into_iter().map(|(value, suffix)| {
                    UnnamedMutant {
                        operator: Operator::Literal,
                        range: range.clone(),
                        replacement: format!("{value}{suffix}"),
                        description: format!("replace {} with {value}{suffix}", self.brief(range.clone())),
                        code: value,
                    }
                }));
            }
            Expr::Binary(binary) => {
                changes.extend(self.swaps(binary, least));
                self.constant_changes(&binary.left, precedence(self.symbol(binary)), changes);
                self.constant_changes(&binary.right, precedence(self.symbol(binary)) + 1, changes);
            }
            Expr::Unary(unary) => {
                changes.extend(self.unary_deletion(unary));
                self.constant_changes(&unary.expr, 0, changes);
            }
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Cast(syn::ExprCast { expr, .. }) => {
                self.constant_changes(expr, 0, changes);
            }
            _ => {}
        }
    }
}

/// The literals that may stand in for `literal`, each as its value and its suffix.
fn other_literals(literal: &Lit) -> Vec<(String, &str)> {
    let values = match literal {
        Lit::Int(integer) if integer.suffix().starts_with('f') => other_floats(integer.base10_parse().ok()),
        Lit::Float(float) => other_floats(float.base10_parse().ok()),
        Lit::Int(integer) => {
            let hexadecimal = integer.token().to_string().starts_with("0x");
            let value = integer.base10_parse::<u128>().ok();
            let neighbours =
                value.into_iter().flat_map(|value| [value.checked_add(1), value.checked_sub(1)]).flatten();
            neighbours
                .map(|value| if hexadecimal { format!("{value:#x}") } else { value.to_string() })
                .collect()
        }
        Lit::Bool(flag) => vec![(!flag.value).to_string()],
        Lit::Str(text) => vec![if text.value().is_empty() { "\"xyzzy\"" } else { "\"\"" }.to_owned()],
        _ => Vec::new(),
    };
    values.into_iter().map(|value| (value, literal.suffix())).collect()
}

fn other_floats(value: Option<f64>) -> Vec<String> {
    let others: &[&str] = match value {
        None => &[],
        Some(0.0) => &["1.0"],
        Some(1.0) => &["0.0", "2.0"],
        Some(_) => &["0.0", "1.0"],
    };
    others.iter().map(|other| (*other).to_owned()).collect()
}
