//! The built-in solver: terms become circuits, which `batsat` solves.

use std::cell::Cell;
use std::collections::HashMap;
use std::time::Duration;

use batsat::{Lit, SolverInterface, lbool};

use super::circuit::{Circuit, Word};
use super::{SatAnswer, Solver};
use crate::SolverError;
use crate::term::{Op, Term, TermKind, Terms};

/// A formula of more gates than this is left undecided, which holds memory to about a gigabyte.
const MAX_GATES: u32 = 2_000_000;

/// The prices of the solver's work, as the time that an ordinary machine takes for it.
const PER_GATE: Duration = Duration::from_nanos(500);
const PER_PROPAGATION: Duration = Duration::from_nanos(80);

pub(crate) struct BitBlaster {
    circuit: Circuit,
    words: HashMap<Term, Word>,
    vars: Vec<Term>,
}

impl BitBlaster {
    pub fn new() -> BitBlaster {
        BitBlaster { circuit: Circuit::new(), words: HashMap::new(), vars: Vec::new() }
    }

    pub fn solve(&mut self, terms: &Terms, conjuncts: &[Term], limit: Duration) -> SatAnswer {
        if conjuncts.contains(&Term::FALSE) {
            return SatAnswer::Unsat;
        }
        let end = self.work().saturating_add(limit);
        for term in terms.below(conjuncts, |term| self.words.contains_key(&term)) {
            if self.work() > end || self.circuit.sat.num_vars() > MAX_GATES {
                return SatAnswer::Undecided;
            }
            let word = self.blast(terms, term);
            self.words.insert(term, word);
        }
        let assumptions: Vec<Lit> = conjuncts.iter().map(|term| self.words[term][0]).collect();
        // The solver shows its work only between calls, so each call gets as many decisions as seem to fit.
        let (start, mut decided, mut decisions) = (self.work(), 0, 2000);
        loop {
            let left = Cell::new(decisions);
            self.circuit.sat.cb_mut().set_stop(move || left.replace(u64::saturating_sub(left.get(), 1)) == 0);
            match self.circuit.sat.solve_limited(&assumptions) {
                result if result == lbool::TRUE => {
                    return SatAnswer::Sat(self.vars.iter().map(|&var| (var, self.value(var))).collect());
                }
                result if result == lbool::FALSE => return SatAnswer::Unsat,
                _ if self.work() >= end => return SatAnswer::Undecided,
                _ => decided += decisions,
            }
            let share = (end - self.work()).div_duration_f64((self.work() - start).max(PER_GATE));
            decisions = (decided as f64 * share.clamp(0.1, 8.0)) as u64;
        }
    }

    /// All the work that it has done. Unlike time, that is the same on a busy machine.
    pub fn work(&self) -> Duration {
        PER_GATE * self.circuit.sat.num_vars()
            + PER_PROPAGATION.mul_f64(self.circuit.sat.num_propagations() as f64)
    }

    fn value(&self, var: Term) -> u128 {
        let bits = self.words[&var].iter().rev();
        bits.fold(0, |value, &bit| value << 1 | u128::from(self.circuit.sat.value_lit(bit) == lbool::TRUE))
    }

    fn blast(&mut self, terms: &Terms, term: Term) -> Word {
        let (circuit, words) = (&mut self.circuit, &self.words);
        let (width, zero) = (terms.width(term) as usize, !circuit.one);
        let mut word = match terms.kind(term) {
            TermKind::Const(value) => (0..width).map(|i| circuit.constant(value >> i & 1 == 1)).collect(),
            TermKind::Var(_) => {
                self.vars.push(term);
                (0..width).map(|_| circuit.input()).collect()
            }
            TermKind::Not(a) => words[&a].iter().map(|&bit| !bit).collect(),
            TermKind::Binary(op, a, b) => binary(circuit, op, &words[&a], &words[&b]),
            TermKind::Ite(c, a, b) => circuit.select(words[&c][0], &words[&a], &words[&b]),
            TermKind::Resize(a) => resized(&words[&a], width, zero),
            TermKind::SignExtend(a) => resized(&words[&a], width, sign(&words[&a])),
        };
        // Bits above the term's known range are zero, so lengths and indices cost only a few gates.
        let significant = 128 - terms.range(term).1.leading_zeros() as usize;
        word[significant..].fill(zero);
        word
    }
}

impl Solver for BitBlaster {
    fn check(
        &mut self,
        terms: &Terms,
        conjuncts: &[Term],
        limit: Duration,
    ) -> Result<SatAnswer, SolverError> {
        Ok(self.solve(terms, conjuncts, limit))
    }

    fn spent(&self) -> Duration {
        self.work()
    }
}

fn sign(word: &[Lit]) -> Lit {
    word[word.len() - 1]
}

fn resized(word: &[Lit], width: usize, fill: Lit) -> Word {
    let mut word = word.to_vec();
    word.resize(width, fill);
    word
}

fn binary(circuit: &mut Circuit, op: Op, a: &[Lit], b: &[Lit]) -> Word {
    let (width, zero) = (a.len(), !circuit.one);
    let reversed = |word: &[Lit]| word.iter().rev().copied().collect::<Word>();
    let biased = |word: &[Lit]| resized(&word[..width - 1], width, !sign(word));
    match op {
        Op::And => circuit.bitwise(a, b, Circuit::and),
        Op::Or => circuit.bitwise(a, b, Circuit::or),
        Op::Xor => circuit.bitwise(a, b, Circuit::xor),
        Op::Add => circuit.add(a, b, zero).0,
        Op::Sub => circuit.subtract(a, b).0,
        Op::Mul => circuit.multiply(a, b),
        Op::UDiv => circuit.divide(a, b).0,
        Op::URem => circuit.divide(a, b).1,
        Op::Shl => reversed(&circuit.shift_down(&reversed(a), b, zero)),
        Op::LShr => circuit.shift_down(a, b, zero),
        Op::AShr => circuit.shift_down(a, b, sign(a)),
        Op::Eq => vec![!circuit.differ(a, b)],
        Op::ULt => vec![circuit.less(a, b)],
        Op::SLt => vec![circuit.less(&biased(a), &biased(b))],
        Op::UMulOverflows => {
            let product = circuit.multiply(&resized(a, 2 * width, zero), &resized(b, 2 * width, zero));
            vec![circuit.any(&product[width..])]
        }
        Op::SMulOverflows => {
            let product = circuit.multiply(&resized(a, 2 * width, sign(a)), &resized(b, 2 * width, sign(b)));
            vec![circuit.differ(&product[width..], &vec![product[width - 1]; width])]
        }
    }
}
