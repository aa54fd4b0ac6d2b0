//! Hash-consed bit-vector terms. A boolean is a term of width 1.

mod eval;
mod simplify;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

pub(crate) use eval::{Cone, Model};

/// A handle into [`Terms`]. Operands always have smaller handles than the terms that use them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Term(u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<bool> for Term {
    fn from(value: bool) -> Term {
        Term(u32::from(value))
    }
}

/// Operators of two operands, with the semantics of SMT-LIB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    Shl,
    LShr,
    AShr,
    Eq,
    ULt,
    SLt,
    UMulOverflows,
    SMulOverflows,
}

impl Op {
    fn is_predicate(self) -> bool {
        matches!(self, Op::Eq | Op::ULt | Op::SLt | Op::UMulOverflows | Op::SMulOverflows)
    }

    fn commutes(self) -> bool {
        use Op::*;
        matches!(self, And | Or | Xor | Add | Mul | Eq | UMulOverflows | SMulOverflows)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TermKind {
    Const(u128),
    Var(u32),
    Not(Term),
    Binary(Op, Term, Term),
    Ite(Term, Term, Term),
    /// Truncation or zero extension to the node's width.
    Resize(Term),
    SignExtend(Term),
}

impl TermKind {
    fn operands(self) -> impl Iterator<Item = Term> {
        let operands = match self {
            TermKind::Const(_) | TermKind::Var(_) => [None; 3],
            TermKind::Not(a) | TermKind::Resize(a) | TermKind::SignExtend(a) => [Some(a), None, None],
            TermKind::Binary(_, a, b) => [Some(a), Some(b), None],
            TermKind::Ite(c, a, b) => [Some(c), Some(a), Some(b)],
        };
        operands.into_iter().flatten()
    }
}

#[derive(Clone, Copy)]
struct Node {
    kind: TermKind,
    width: u32,
    /// Unsigned bounds on the value. They end most loops and remove most overflow checks without a solver.
    range: (u128, u128),
}

/// The arena of terms. Its constructors simplify, so equal handles mean equal values.
pub(crate) struct Terms {
    nodes: RefCell<Vec<Node>>,
    interned: RefCell<HashMap<(TermKind, u32), Term>>,
}

/// The largest unsigned value of a width.
pub(crate) fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

/// Reads the low `width` bits as a two's complement number.
pub(crate) fn signed(value: u128, width: u32) -> i128 {
    ((value << (128 - width)) as i128) >> (128 - width)
}

impl Terms {
    pub fn new() -> Terms {
        let terms = Terms { nodes: RefCell::default(), interned: RefCell::default() };
        terms.constant(0, 1);
        terms.constant(1, 1);
        terms
    }

    pub fn count(&self) -> usize {
        self.nodes.borrow().len()
    }

    pub fn kind(&self, term: Term) -> TermKind {
        self.nodes.borrow()[term.index()].kind
    }

    pub fn width(&self, term: Term) -> u32 {
        self.nodes.borrow()[term.index()].width
    }

    pub fn range(&self, term: Term) -> (u128, u128) {
        self.nodes.borrow()[term.index()].range
    }

    pub fn as_const(&self, term: Term) -> Option<u128> {
        let (low, high) = self.range(term);
        (low == high).then_some(low)
    }

    pub fn constant(&self, value: u128, width: u32) -> Term {
        let value = value & mask(width);
        self.intern(TermKind::Const(value), width, (value, value))
    }

    /// A new variable, distinct from every other.
    pub fn var(&self, width: u32) -> Term {
        self.intern(TermKind::Var(self.count() as u32), width, (0, mask(width)))
    }

    /// A term that can take exactly the values `0..=max`, and the variable behind it.
    pub fn var_up_to(&self, max: u128, width: u32) -> (Term, Term) {
        let bits = (128 - max.leading_zeros()).max(1);
        let var = self.var(bits);
        (self.resize(self.clamp(var, max), width), var)
    }

    /// The smaller of a term and `max`, with a range that shows it.
    pub fn clamp(&self, term: Term, max: u128) -> Term {
        let (low, high) = self.range(term);
        if high <= max {
            return term;
        }
        let limit = self.constant(max, self.width(term));
        self.node(TermKind::Ite(self.ult(limit, term), limit, term), self.width(term), (low.min(max), max))
    }

    /// The terms below `roots` that are not `done`, operands first.
    pub fn below(&self, roots: &[Term], done: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut seen = HashSet::new();
        let mut pending = roots.to_vec();
        while let Some(term) = pending.pop() {
            if !done(term) && seen.insert(term) {
                pending.extend(self.kind(term).operands());
            }
        }
        let mut order: Vec<Term> = seen.into_iter().collect();
        order.sort_unstable();
        order
    }

    fn node(&self, kind: TermKind, width: u32, range: (u128, u128)) -> Term {
        if range.0 == range.1 { self.constant(range.0, width) } else { self.intern(kind, width, range) }
    }

    fn intern(&self, kind: TermKind, width: u32, range: (u128, u128)) -> Term {
        *self.interned.borrow_mut().entry((kind, width)).or_insert_with(|| {
            let mut nodes = self.nodes.borrow_mut();
            nodes.push(Node { kind, width, range });
            Term(nodes.len() as u32 - 1)
        })
    }
}
