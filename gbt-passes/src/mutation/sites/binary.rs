//! The operators that swap one binary operator for another.

use super::finder::{CheckedUse, MutantFinder, OperandContext, UnnamedMutant, single_line};
use super::{SiteShape, facts};
use gbt_model::mutation::Operator;
use gbt_syntax::{expr_range, range_of};
use syn::{Expr, ExprBinary};

const FAMILIES: [(Operator, &[&str]); 7] = [
    (Operator::Arithmetic, &["+", "-", "*", "/", "%"]),
    (Operator::Bit, &["&", "|", "^"]),
    (Operator::Shift, &["<<", ">>"]),
    (Operator::Logical, &["&&", "||"]),
    (Operator::CompoundAssignment, &["+=", "-=", "*=", "/=", "%="]),
    (Operator::CompoundAssignment, &["&=", "|=", "^="]),
    (Operator::CompoundAssignment, &["<<=", ">>="]),
];

/// What `symbol` may be replaced with.
fn alternatives(symbol: &str) -> Vec<(Operator, &'static str)> {
    let (boundary, others): (_, &[_]) = match symbol {
        "==" => (None, &["!="]),
        "!=" => (None, &["=="]),
        "<" => (Some("<="), &[">", ">=", "=="]),
        "<=" => (Some("<"), &[">", ">=", "=="]),
        ">" => (Some(">="), &["<", "<=", "=="]),
        ">=" => (Some(">"), &["<", "<=", "=="]),
        _ => {
            let family = FAMILIES.iter().filter(|(_, symbols)| symbols.contains(&symbol));
            let all = family.flat_map(|(operator, symbols)| symbols.iter().map(|other| (*operator, *other)));
            return all.filter(|(_, other)| *other != symbol).collect();
        }
    };
    let others = others.iter().map(|other| (Operator::Comparison, *other));
    boundary.map(|other| (Operator::Boundary, other)).into_iter().chain(others).collect()
}

const ASSIGNMENT: u8 = 0;
pub(super) const AND: u8 = 2;
const COMPARISON: u8 = 3;
const TIGHTEST: u8 = 10;

pub(super) fn precedence(symbol: &str) -> u8 {
    match symbol {
        "||" => 1,
        "&&" => AND,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => COMPARISON,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "<<" | ">>" => 7,
        "+" | "-" => 8,
        "*" | "/" | "%" => 9,
        _ => ASSIGNMENT,
    }
}

impl<'a> MutantFinder<'a> {
    pub(super) fn symbol(&self, binary: &ExprBinary) -> &'a str {
        self.text(range_of(&binary.op))
    }

    pub(super) fn binary(&mut self, expr: &Expr, binary: &ExprBinary, context: OperandContext<'_>) {
        let symbol = self.symbol(binary);
        if let Some(shape) = self.shape(expr, binary) {
            self.add(expr_range(expr), shape, self.swaps(binary, context.precedence));
        }
        let checked =
            ["/", "%", "<<", ">>"].into_iter().find(|checked| symbol.trim_end_matches('=') == *checked);
        let checked = checked.map(|symbol| CheckedUse::Right(&binary.left, symbol));
        self.expr(
            &binary.left,
            OperandContext { precedence: precedence(symbol), ..OperandContext::default() },
        );
        self.expr(&binary.right, OperandContext { precedence: precedence(symbol) + 1, checked, cast: false });
    }

    fn shape(&self, expr: &Expr, binary: &ExprBinary) -> Option<SiteShape> {
        let (left, right, operator) = (&*binary.left, &*binary.right, range_of(&binary.op));
        Some(match precedence(self.symbol(binary)) {
            ASSIGNMENT => {
                let side = |side| single_line(self.text(expr_range(side)));
                let plain = facts::is_plain(left) && facts::is_plain(right);
                SiteShape::Assignment { operator, sides: [side(left)?, side(right)?], plain }
            }
            1..=AND if facts::binds_or_assigns(expr) => return None,
            1..=AND => SiteShape::Lazy { operator },
            COMPARISON => {
                let aliased = self.has_unsafe && facts::is_shared_place(left) && !facts::is_pure(right);
                SiteShape::Comparison { operator, aliased }
            }
            _ => {
                let named = matches!(right, Expr::Path(_)) && self.locals.is_constant(right);
                let constant = named.then(|| single_line(self.text(expr_range(right)))).flatten();
                SiteShape::Arithmetic { operator, constant }
            }
        })
    }

    /// The mutants of `binary`, for a place where an operator below the precedence `least` needs parentheses.
    pub(super) fn swaps(&self, binary: &ExprBinary, least: u8) -> Vec<UnnamedMutant> {
        let symbol = self.symbol(binary);
        let by_zero = |other: &str| other.starts_with(['/', '%']) && self.locals.is_zero(&binary.right);
        let swaps = alternatives(symbol).into_iter().filter(|(_, other)| !by_zero(other));
        let change = |(operator, other): (Operator, &str)| {
            let text = self.with_operator(binary, other);
            UnnamedMutant {
                operator,
                range: expr_range(&binary.left).start..expr_range(&binary.right).end,
                replacement: if precedence(other) < least { format!("({text})") } else { text },
                description: format!("replace {symbol} with {other}"),
                code: other.to_owned(),
            }
        };
        swaps.map(change).collect()
    }

    /// The text of `binary` with another operator, and the same operands.
    fn with_operator(&self, binary: &ExprBinary, symbol: &str) -> String {
        let (left, operator, right) =
            (expr_range(&binary.left), range_of(&binary.op), expr_range(&binary.right));
        // After a type, `<` would start its generic arguments.
        let left_text = match ["<", "<<"].contains(&symbol) && ends_in_cast(&binary.left) {
            true => format!("({})", self.text(left.clone())),
            false => self.operand(&binary.left, precedence(symbol)),
        };
        let right_text = self.operand(&binary.right, precedence(symbol) + 1);
        let (before, after) = (self.text(left.end..operator.start), self.text(operator.end..right.start));
        // `a+*b` must not become the comment `a/*b`.
        let gap =
            if after.is_empty() && right_text.starts_with(['*', '&', '-', '|', '<']) { " " } else { after };
        format!("{left_text}{before}{symbol}{gap}{right_text}")
    }

    /// The text of `expr`, in parentheses if its precedence is below `least`.
    pub(super) fn operand(&self, expr: &Expr, least: u8) -> String {
        let own = if let Expr::Binary(binary) = expr { precedence(self.symbol(binary)) } else { TIGHTEST };
        let text = self.text(expr_range(expr));
        if own < least { format!("({text})") } else { text.to_owned() }
    }
}

fn ends_in_cast(expr: &Expr) -> bool {
    match expr {
        Expr::Binary(binary) => ends_in_cast(&binary.right),
        _ => matches!(expr, Expr::Cast(_)),
    }
}
