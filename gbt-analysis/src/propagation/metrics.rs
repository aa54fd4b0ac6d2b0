//! The four classes of test case, p(FEP), and squeeziness over a set of cases.

use crate::entropy;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// One input that reaches a point, as the original and a mutant ran it: the fingerprints of their
/// states after the point, and of their outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct PairedInput {
    pub state: u64,
    pub mutant_state: u64,
    pub output: u64,
    pub mutant_output: u64,
}

/// What a [`PairedInput`] does to a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputClass {
    /// Error propagation: the states differ, and so do the outputs.
    Ep,
    /// Failed error propagation: the states differ, and the outputs do not.
    Fep,
    /// Coincidental correctness: neither differ.
    Cc1,
    /// Only the outputs differ, as when a later turn of a loop infects the state.
    Cc2,
}

impl PairedInput {
    /// Its class.
    pub fn class(&self) -> InputClass {
        match (self.state != self.mutant_state, self.output != self.mutant_output) {
            (true, true) => InputClass::Ep,
            (true, false) => InputClass::Fep,
            (false, false) => InputClass::Cc1,
            (false, true) => InputClass::Cc2,
        }
    }
}

/// The figures for all the inputs that reach a point, or for those on one path through it.
///
/// `ep`, `fep`, `cc1` and `cc2` count the inputs of each [`InputClass`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each count is named after its class")]
pub struct Measures {
    /// How many distinct inputs there are.
    pub inputs: u64,
    pub ep: u64,
    pub fep: u64,
    pub cc1: u64,
    pub cc2: u64,
    /// `fep` over `inputs`.
    pub p_fep: f64,
    /// The bits that the code after the point loses of the states of both versions: EXP1, or EXP3 for a path.
    pub squeeziness: f64,
    /// That and the bits that the code before the point loses of the inputs: EXP2, or EXP4 for a path.
    pub with_upper: f64,
    /// The entropy of the mutant's states less that of its outputs: EXP5 for a path.
    pub lower_path: f64,
}

impl Measures {
    /// The figures for all inputs that reach a point. EXP2 has its upper term only if EXP1 is not 0.
    pub fn of_point(cases: &[PairedInput]) -> Self {
        let measures = Self::of_path(cases);
        if measures.squeeziness == 0.0 { Self { with_upper: 0.0, ..measures } } else { measures }
    }

    /// The figures for the inputs on which the mutant takes one path.
    pub fn of_path(cases: &[PairedInput]) -> Self {
        let count = |class| cases.iter().filter(|case| case.class() == class).count() as u64;
        let squeeziness = entropy::conditional(outputs_by_state(cases));
        let upper = entropy::conditional(cases.iter().map(|case| case.mutant_state).enumerate());
        let mutant = || cases.iter().map(|case| (case.mutant_state, case.mutant_output));
        Self {
            inputs: cases.len() as u64,
            ep: count(InputClass::Ep),
            fep: count(InputClass::Fep),
            cc1: count(InputClass::Cc1),
            cc2: count(InputClass::Cc2),
            p_fep: count(InputClass::Fep) as f64 / cases.len().max(1) as f64,
            squeeziness,
            with_upper: squeeziness + upper,
            // H(S) − H(O), written so that a one-to-one map gives exactly 0.
            lower_path: entropy::conditional(mutant()) - entropy::conditional(mutant().map(|(s, o)| (o, s))),
        }
    }
}

/// The states of both versions, each with one output: the mutant's first, or else the original's first.
fn outputs_by_state(cases: &[PairedInput]) -> BTreeMap<u64, u64> {
    let mutant = cases.iter().map(|case| (case.mutant_state, case.mutant_output));
    let mut outputs = BTreeMap::new();
    for (state, output) in mutant.chain(cases.iter().map(|case| (case.state, case.output))) {
        outputs.entry(state).or_insert(output);
    }
    outputs
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// The cases of a program whose output is a function of the state.
    fn cases(states: &[(u64, u64)], output: impl Fn(u64) -> u64) -> Vec<PairedInput> {
        let case = |&(state, mutant_state)| PairedInput {
            state,
            mutant_state,
            output: output(state),
            mutant_output: output(mutant_state),
        };
        states.iter().map(case).collect()
    }

    #[test]
    fn the_upper_term_needs_a_squeezy_point_but_not_a_squeezy_path() {
        let cases = cases(&[(0, 1), (2, 1)], |state| state);
        assert_eq!(Measures::of_point(&cases).with_upper, 0.0);
        assert_eq!(Measures::of_path(&cases).with_upper, 1.0);
    }

    #[test]
    fn a_state_with_two_outputs_keeps_the_mutants() {
        let looped = PairedInput { state: 5, mutant_state: 5, output: 0, mutant_output: 1 };
        let other = PairedInput { state: 6, mutant_state: 6, output: 1, mutant_output: 1 };
        let measures = Measures::of_point(&[looped, other]);
        assert_eq!((measures.cc1, measures.cc2, measures.squeeziness), (1, 1, 1.0));
    }

    proptest! {
        #[test]
        fn an_error_can_fail_to_propagate_only_where_there_is_squeeziness(
            states in prop::collection::vec((0..12u64, 0..12u64), 1..30),
            modulus in 1..14u64,
        ) {
            let measures = Measures::of_point(&cases(&states, |state| state % modulus));
            prop_assert_eq!(measures.ep + measures.fep + measures.cc1, measures.inputs);
            prop_assert!(measures.fep == 0 || measures.squeeziness > 0.0);
            prop_assert!(measures.lower_path >= 0.0 && measures.with_upper >= measures.squeeziness);
            prop_assert!(measures.squeeziness <= (2.0 * measures.inputs as f64).log2() + 1e-9);
        }
    }
}
