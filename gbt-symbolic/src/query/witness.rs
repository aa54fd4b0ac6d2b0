//! Turns any model into one that reads well: short, with small numbers, and without a later panic.

use super::execution::SymbolicRun;
use super::{Witness, condition};
use crate::SolverError;
use crate::input::{InputScalar, ScalarRole};
use crate::solver::SatAnswer;
use crate::term::{Cone, Model, Op, Term, mask, signed};

/// The terms that may be evaluated to shrink one model.
const SHRINKING_WORK: usize = 3_000_000;

impl SymbolicRun<'_> {
    /// That numbers are within `magnitude` of zero, and characters printable.
    pub fn modest(&self, magnitude: u128) -> Term {
        let terms = &self.terms;
        terms.all(self.inputs.scalars.iter().map(|&InputScalar { term, role, .. }| {
            let constant = |value| terms.constant(value, terms.width(term));
            match role {
                ScalarRole::Number(ty) if magnitude >= ty.max() => Term::TRUE,
                ScalarRole::Number(ty) if ty.signed => terms.not(terms.or(
                    terms.binary(Op::SLt, constant(magnitude), term),
                    terms.binary(Op::SLt, term, constant(magnitude.wrapping_neg())),
                )),
                ScalarRole::Number(_) => terms.ule(term, constant(magnitude)),
                ScalarRole::Character => {
                    terms.and(terms.ule(constant(0x20), term), terms.ule(term, constant(0x7e)))
                }
                ScalarRole::Length | ScalarRole::Choice => Term::TRUE,
            }
        }))
    }

    fn natural(&self) -> Term {
        let is_signed = |scalar: &&InputScalar| matches!(scalar.role, ScalarRole::Number(ty) if ty.signed);
        let numbers = self.inputs.scalars.iter().filter(is_signed);
        self.terms.not(self.terms.any(numbers.map(|scalar| self.terms.is_negative(scalar.term))))
    }

    fn short(&self, length: u128) -> Term {
        let lengths = self.inputs.scalars.iter().filter(|scalar| scalar.role == ScalarRole::Length);
        self.terms.all(lengths.map(|scalar| {
            self.terms.ule(scalar.term, self.terms.constant(length, self.terms.width(scalar.term)))
        }))
    }

    /// A plain model of `goal`, given any model of it.
    pub fn simplest(&mut self, mut goal: Term, mut model: Model) -> Result<Model, SolverError> {
        let lengths: Vec<Term> =
            (1..self.options.bound.min(8)).map(|length| self.short(length as u128)).collect();
        for wishes in
            [vec![self.outcome], lengths, vec![self.modest(9), self.modest(2000)], vec![self.natural()]]
        {
            for wish in wishes {
                let is_met = Cone::new(&self.terms, &[wish]).assign(&model).holds(wish);
                if !is_met {
                    let SatAnswer::Sat(better) = self.check_briefly(&[goal, wish])? else { continue };
                    model = better;
                }
                goal = self.terms.and(goal, wish);
                break;
            }
        }
        Ok(self.shrink(goal, model))
    }

    /// Moves each variable towards zero, or a character to a letter, for as long as the goal holds.
    fn shrink(&self, goal: Term, mut model: Model) -> Model {
        let mut cone = Cone::new(&self.terms, &[goal]);
        let mut tries = SHRINKING_WORK / cone.size();
        let mut scalars: Vec<&InputScalar> = self.inputs.scalars.iter().collect();
        // Later choices are further out in a tree, and removing a subtree frees its numbers.
        scalars.sort_by_key(|scalar| {
            (
                matches!(scalar.role, ScalarRole::Number(_) | ScalarRole::Character),
                std::cmp::Reverse(scalar.var),
            )
        });
        // In the middle round, variables that are equal move together, in case the goal needs them equal.
        for (together, scalar) in [false, true, false]
            .into_iter()
            .flat_map(|together| scalars.iter().map(move |scalar| (together, scalar)))
        {
            let value_of = |scalar: &InputScalar| model.get(&scalar.var).copied().unwrap_or(0);
            let current = value_of(scalar);
            let is_alike = |other: &InputScalar| {
                other.role == scalar.role
                    && value_of(other) == current
                    && self.terms.width(other.var) == self.terms.width(scalar.var)
            };
            let moving: Vec<Term> = scalars
                .iter()
                .filter(|other| other.var == scalar.var || (together && is_alike(other)))
                .map(|scalar| scalar.var)
                .collect();
            let matters = moving.iter().any(|&var| cone.contains(var));
            for candidate in
                candidates(scalar.role, current).into_iter().take_while(|&candidate| candidate != current)
            {
                model.extend(moving.iter().map(|&var| (var, candidate)));
                tries = tries.saturating_sub(usize::from(matters));
                if !matters || (tries > 0 && cone.assign(&model).holds(goal)) {
                    break;
                }
                model.extend(moving.iter().map(|&var| (var, current)));
            }
        }
        model
    }

    pub fn witness(&mut self, goal: Term, model: Model) -> Result<Witness, SolverError> {
        let model = self.simplest(goal, model)?;
        let (condition, values) = condition::describe(self, goal, &model);
        Ok(Witness {
            input: self.inputs.render(self.program, &self.terms, &model, 0),
            condition,
            values,
            unknowns: self.unknowns(&[goal]),
        })
    }
}

/// Values to try in place of `current`, plainest first.
fn candidates(role: ScalarRole, current: u128) -> Vec<u128> {
    let ScalarRole::Number(ty) = role else {
        return if role == ScalarRole::Character {
            b"abc0 ".map(u128::from).to_vec()
        } else {
            (0..current.min(8)).collect()
        };
    };
    let is_negative = ty.signed && signed(current, ty.bits) < 0;
    let magnitude = if is_negative { signed(current, ty.bits).unsigned_abs() } else { current };
    let powers = std::iter::successors(Some(10u128), |power| power.checked_mul(10))
        .take_while(|&power| power <= magnitude);
    let rounded = powers.clone().map(|power| magnitude / power * power).collect::<Vec<_>>();
    let magnitudes = (0..magnitude.min(10)).chain(powers).chain(rounded.into_iter().rev());
    let mut values: Vec<u128> =
        magnitudes.map(|size| if is_negative { size.wrapping_neg() & mask(ty.bits) } else { size }).collect();
    if magnitude > ty.max() / 2 {
        values.insert(values.len().min(10), if is_negative { ty.min() } else { ty.max() });
    }
    values
}
