//! A path condition as text.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::execution::SymbolicRun;
use crate::input::ScalarRole;
use crate::term::{Cone, Model, Op, Term, TermKind, Terms, signed};

/// A condition that takes more terms than this to write is not shown.
const MAX_TERMS: usize = 120;

struct ConditionPrinter<'a> {
    terms: &'a Terms,
    /// The name of each variable, and whether it is signed.
    names: HashMap<Term, (String, bool)>,
    used: BTreeMap<Term, String>,
    remaining: usize,
}

/// The condition, and the values that the model gives its variables.
pub(super) fn describe(
    execution: &SymbolicRun,
    goal: Term,
    model: &Model,
) -> (Option<String>, Vec<(String, String)>) {
    let mut names = HashMap::new();
    for scalar in &execution.inputs.scalars {
        let name = (scalar.name.clone(), matches!(scalar.role, ScalarRole::Number(ty) if ty.signed));
        names.extend([(scalar.var, name.clone()), (scalar.term, name)]);
    }
    let goal = without_anonymous_choices(&execution.terms, goal, &names);
    let mut printer =
        ConditionPrinter { terms: &execution.terms, names, used: BTreeMap::new(), remaining: MAX_TERMS };
    let Some(text) = printer.print(goal, false) else { return (None, Vec::new()) };
    let mut cone = Cone::new(&execution.terms, &[goal]);
    let values = cone.assign(model);
    let shown = printer.used.iter().map(|(&term, name)| {
        (name.clone(), printer.number(values.value(term), term, printer.is_signed(term)))
    });
    (Some(text), shown.collect())
}

/// Leaves out conjuncts that only say that unknown code went one way, as when a `recv` gave a message.
fn without_anonymous_choices(terms: &Terms, goal: Term, names: &HashMap<Term, (String, bool)>) -> Term {
    let (mut kept, mut pending) = (Term::TRUE, vec![goal]);
    let is_anonymous = |term| matches!(terms.kind(term), TermKind::Var(_)) && !names.contains_key(&term);
    let mut seen = HashSet::new();
    while let Some(term) = pending.pop() {
        match terms.kind(term) {
            _ if !seen.insert(term) || is_anonymous(term) || is_anonymous(terms.not(term)) => {}
            TermKind::Binary(Op::And, a, b) => pending.extend([b, a]),
            _ => kept = terms.and(kept, term),
        }
    }
    kept
}

impl ConditionPrinter<'_> {
    fn is_signed(&self, term: Term) -> bool {
        match (self.names.get(&term), self.terms.kind(term)) {
            (Some(name), _) => name.1,
            (_, TermKind::SignExtend(_)) => true,
            (_, TermKind::Not(inner) | TermKind::Binary(_, inner, _) | TermKind::Ite(_, inner, _)) => {
                self.is_signed(inner)
            }
            _ => false,
        }
    }

    fn number(&self, value: u128, like: Term, is_signed: bool) -> String {
        match self.terms.width(like) {
            1 => (value == 1).to_string(),
            width if is_signed => signed(value, width).to_string(),
            _ => value.to_string(),
        }
    }

    /// The text of a term, in parentheses if it has an operator and `is_operand`.
    fn print(&mut self, term: Term, is_operand: bool) -> Option<String> {
        self.remaining = self.remaining.checked_sub(1)?;
        if let Some((name, _)) = self.names.get(&term).filter(|_| self.terms.as_const(term).is_none()) {
            return Some(self.used.entry(term).or_insert_with(|| name.clone()).clone());
        }
        let text = match self.terms.kind(term) {
            TermKind::Const(value) => return Some(self.number(value, term, false)),
            TermKind::Var(_) => return Some("unknown".into()),
            TermKind::Resize(inner) if self.terms.width(inner) > self.terms.width(term) => {
                format!("{} as u{}", self.print(inner, true)?, self.terms.width(term))
            }
            TermKind::Resize(inner) | TermKind::SignExtend(inner) => return self.print(inner, is_operand),
            TermKind::Not(inner) => match self.terms.kind(inner) {
                TermKind::Binary(op @ (Op::Eq | Op::ULt | Op::SLt), a, b) => self.binary(op, a, b, true)?,
                _ => return Some(format!("!{}", self.print(inner, true)?)),
            },
            TermKind::Ite(c, a, b) => format!(
                "if {} {{ {} }} else {{ {} }}",
                self.print(c, false)?,
                self.print(a, false)?,
                self.print(b, false)?
            ),
            TermKind::Binary(op, a, b) => self.binary(op, a, b, false)?,
        };
        Some(if is_operand { format!("({text})") } else { text })
    }

    fn binary(&mut self, op: Op, a: Term, b: Term, negated: bool) -> Option<String> {
        let is_logic = self.terms.width(a) == 1 && matches!(op, Op::And | Op::Or);
        let mirrored = matches!(op, Op::ULt | Op::SLt) && self.terms.as_const(a).is_some();
        let symbol = match op {
            Op::And if is_logic => "&&",
            Op::Or if is_logic => "||",
            Op::And => "&",
            Op::Or => "|",
            Op::Xor => "^",
            Op::Add => "+",
            Op::Sub => "-",
            Op::Mul => "*",
            Op::UDiv => "/",
            Op::URem => "%",
            Op::Shl => "<<",
            Op::LShr | Op::AShr => ">>",
            Op::Eq => ["==", "!="][usize::from(negated)],
            Op::ULt | Op::SLt => [["<", ">="], [">", "<="]][usize::from(mirrored)][usize::from(negated)],
            Op::UMulOverflows | Op::SMulOverflows => "overflows when multiplied by",
        };
        let (a, b) = if mirrored { (b, a) } else { (a, b) };
        let is_signed = matches!(op, Op::SLt | Op::Add) || (op != Op::ULt && self.is_signed(a));
        let mut operand = |term: Term| match self.terms.kind(term) {
            TermKind::Const(value) => Some(self.number(value, term, is_signed)),
            TermKind::Binary(inner @ (Op::And | Op::Or | Op::Xor), ..) if is_logic => {
                self.print(term, inner != op)
            }
            _ => self.print(term, !is_logic),
        };
        Some(format!("{} {symbol} {}", operand(a)?, operand(b)?).replace("+ -", "- "))
    }
}
