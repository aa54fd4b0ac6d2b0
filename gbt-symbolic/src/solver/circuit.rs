//! Gates and arithmetic circuits as clauses, with constants folded and equal gates shared.

use std::collections::HashMap;

use batsat::{BasicSolver, Lit, SolverInterface};

/// Bits, least significant first.
pub(super) type Word = Vec<Lit>;

#[derive(PartialEq, Eq, Hash)]
enum LogicGate {
    And(Lit, Lit),
    Xor(Lit, Lit),
    Mux(Lit, Lit, Lit),
}

pub(super) struct Circuit {
    pub sat: BasicSolver,
    pub one: Lit,
    gates: HashMap<LogicGate, Lit>,
    scratch: Vec<Lit>,
}

impl Circuit {
    pub fn new() -> Circuit {
        let mut sat = BasicSolver::default();
        let one = Lit::new(sat.new_var_default(), true);
        sat.add_clause_reuse(&mut vec![one]);
        Circuit { sat, one, gates: HashMap::new(), scratch: Vec::new() }
    }

    pub fn input(&mut self) -> Lit {
        Lit::new(self.sat.new_var_default(), true)
    }

    pub fn constant(&self, value: bool) -> Lit {
        if value { self.one } else { !self.one }
    }

    fn gate<const N: usize>(&mut self, gate: LogicGate, clauses: impl Fn(Lit) -> [[Lit; 3]; N]) -> Lit {
        if let Some(&output) = self.gates.get(&gate) {
            return output;
        }
        let output = self.input();
        for clause in clauses(output) {
            self.scratch.clear();
            self.scratch.extend(clause);
            self.sat.add_clause_reuse(&mut self.scratch);
        }
        self.gates.insert(gate, output);
        output
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        let (a, b, zero) = (a.min(b), a.max(b), !self.one);
        if a == zero || a == !b {
            zero
        } else if a == self.one || a == b {
            b
        } else {
            self.gate(LogicGate::And(a, b), |out| [[!out, a, zero], [!out, b, zero], [out, !a, !b]])
        }
    }

    pub fn or(&mut self, a: Lit, b: Lit) -> Lit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        let inverted = a.sign() != b.sign();
        let (a, b) = (Lit::new(a.var().min(b.var()), true), Lit::new(a.var().max(b.var()), true));
        let plain = if a == b {
            !self.one
        } else if a == self.one {
            !b
        } else {
            self.gate(LogicGate::Xor(a, b), |out| [[!out, a, b], [!out, !a, !b], [out, !a, b], [out, a, !b]])
        };
        if inverted { !plain } else { plain }
    }

    pub fn mux(&mut self, c: Lit, a: Lit, b: Lit) -> Lit {
        let one = self.one;
        match () {
            () if c == one || a == b => a,
            () if c == !one => b,
            () if a == one || a == c => self.or(c, b),
            () if a == !one || a == !c => self.and(!c, b),
            () if b == one || b == !c => self.or(!c, a),
            () if b == !one || b == c => self.and(c, a),
            // The last two clauses are redundant, and let equal arms propagate before the choice is made.
            () => self.gate(LogicGate::Mux(c, a, b), |out| {
                [[!c, !a, out], [!c, a, !out], [c, !b, out], [c, b, !out], [!a, !b, out], [a, b, !out]]
            }),
        }
    }

    pub fn bitwise(&mut self, a: &[Lit], b: &[Lit], gate: fn(&mut Self, Lit, Lit) -> Lit) -> Word {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    pub fn select(&mut self, c: Lit, a: &[Lit], b: &[Lit]) -> Word {
        a.iter().zip(b).map(|(&a, &b)| self.mux(c, a, b)).collect()
    }

    pub fn any(&mut self, bits: &[Lit]) -> Lit {
        bits.iter().fold(!self.one, |any, &bit| self.or(any, bit))
    }

    pub fn differ(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let differences = self.bitwise(a, b, Self::xor);
        self.any(&differences)
    }

    pub fn less(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        a.iter().zip(b).fold(!self.one, |less, (&a, &b)| {
            let differ = self.xor(a, b);
            self.mux(differ, b, less)
        })
    }

    /// The sum and the carry out.
    pub fn add(&mut self, a: &[Lit], b: &[Lit], mut carry: Lit) -> (Word, Lit) {
        let mut sum = Word::with_capacity(a.len());
        for (&a, &b) in a.iter().zip(b) {
            let differ = self.xor(a, b);
            sum.push(self.xor(differ, carry));
            carry = self.mux(differ, carry, a.min(b));
        }
        (sum, carry)
    }

    /// The difference, and whether `a >= b`.
    pub fn subtract(&mut self, a: &[Lit], b: &[Lit]) -> (Word, Lit) {
        let inverted: Word = b.iter().map(|&bit| !bit).collect();
        self.add(a, &inverted, self.one)
    }

    pub fn multiply(&mut self, a: &[Lit], b: &[Lit]) -> Word {
        let zero = !self.one;
        let mut product = vec![zero; a.len()];
        for (shift, &bit) in b.iter().enumerate().filter(|&(_, &bit)| bit != zero) {
            let row: Word = a[..a.len() - shift].iter().map(|&a| self.and(a, bit)).collect();
            let (sum, _) = self.add(&product[shift..], &row, zero);
            product[shift..].copy_from_slice(&sum);
        }
        product
    }

    /// The quotient and the remainder, by long division.
    pub fn divide(&mut self, a: &[Lit], b: &[Lit]) -> (Word, Word) {
        let zero = !self.one;
        let mut quotient = vec![zero; a.len()];
        let mut remainder = Word::new();
        // A remainder is shorter than a constant divisor, which keeps `x % 10` small.
        let constant = b.contains(&self.one) && b.iter().all(|bit| bit.var() == zero.var());
        let longest =
            b.iter().rposition(|&bit| bit != zero).filter(|_| constant).map_or(a.len(), |top| top + 1);
        for position in (0..a.len()).rev() {
            remainder.insert(0, a[position]);
            let (low, high) = b.split_at(remainder.len().min(b.len()));
            let (difference, no_borrow) = self.subtract(&remainder, low);
            let too_big = self.any(high);
            quotient[position] = self.and(no_borrow, !too_big);
            remainder = self.select(quotient[position], &difference, &remainder);
            remainder.truncate(longest);
        }
        remainder.resize(a.len(), zero);
        (quotient, remainder)
    }

    /// Shifts towards the least significant bit, bringing in `fill`.
    pub fn shift_down(&mut self, a: &[Lit], amount: &[Lit], fill: Lit) -> Word {
        let mut word = a.to_vec();
        for (stage, &bit) in amount.iter().enumerate() {
            let distance = 1usize << stage.min(16);
            let shifted: Word =
                (0..a.len()).map(|i| word.get(i + distance).copied().unwrap_or(fill)).collect();
            word = self.select(bit, &shifted, &word);
        }
        word
    }
}
