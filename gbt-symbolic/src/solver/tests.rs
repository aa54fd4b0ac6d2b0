//! Random formulas over bytes: the simplifier, the evaluator and each solver against Rust's own `u8`.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{SatAnswer, start};
use crate::SolverBackend;
use crate::term::{Cone, Model, Op, Term, Terms};

/// Appends one step to a straight-line program, both as a term and as the value that it must have.
fn step(terms: &Terms, choice: u8, [(a, x), (b, y), (c, z)]: [(Term, u8); 3]) -> (Term, u8) {
    let word = |op, value| (terms.binary(op, a, b), value);
    let flag = |op, value| (terms.resize(terms.binary(op, a, b), 8), u8::from(value));
    match choice {
        0 => word(Op::And, x & y),
        1 => word(Op::Or, x | y),
        2 => word(Op::Xor, x ^ y),
        3 => word(Op::Add, x.wrapping_add(y)),
        4 => word(Op::Sub, x.wrapping_sub(y)),
        5 => word(Op::Mul, x.wrapping_mul(y)),
        6 => word(Op::UDiv, x.checked_div(y).unwrap_or(255)),
        7 => word(Op::URem, x.checked_rem(y).unwrap_or(x)),
        8 => word(Op::Shl, x.unbounded_shl(y.into())),
        9 => word(Op::LShr, x.unbounded_shr(y.into())),
        10 => word(Op::AShr, (x as i8).unbounded_shr(y.into()) as u8),
        11 => flag(Op::Eq, x == y),
        12 => flag(Op::ULt, x < y),
        13 => flag(Op::SLt, (x as i8) < y as i8),
        14 => flag(Op::UMulOverflows, x.checked_mul(y).is_none()),
        15 => flag(Op::SMulOverflows, (x as i8).checked_mul(y as i8).is_none()),
        16 => (terms.not(a), !x),
        17 => (terms.resize_signed(terms.resize(a, 4), 8), ((x << 4) as i8 >> 4) as u8),
        18 => (terms.resize(terms.resize(a, 3), 8), x & 7),
        _ => (terms.ite(terms.resize(c, 1), a, b), if z & 1 == 1 { x } else { y }),
    }
}

fn agrees_with_rust(backend: SolverBackend, cases: u32) {
    let config =
        Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let byte = || prop_oneof![0..9u8, any::<u8>(), Just(255)];
    let steps = prop::collection::vec((0..22u8, any::<[usize; 3]>()), 1..12);
    let outcome =
        TestRunner::new(config).run(&([byte(), byte(), byte(), byte()], steps), |(bytes, steps)| {
            let terms = Terms::new();
            let leaves = [
                terms.var(8),
                terms.var(8),
                terms.constant(bytes[2].into(), 8),
                terms.constant(bytes[3].into(), 8),
            ];
            let mut pool: Vec<(Term, u8)> = leaves.into_iter().zip(bytes).collect();
            for (choice, operands) in steps {
                pool.push(step(&terms, choice, operands.map(|index| pool[index % pool.len()])));
            }
            let model: Model = pool[..2].iter().map(|&(var, value)| (var, value.into())).collect();
            let expected: Vec<Term> =
                pool.iter().map(|&(term, value)| terms.is(term, value.into())).collect();
            let all = terms.all(expected.iter().copied());
            prop_assert!(Cone::new(&terms, &[all]).assign(&model).holds(all));

            let (mut solver, limit) = (start(backend).unwrap(), Duration::from_secs(60));
            let wrong = [expected[0], expected[1], terms.not(all)];
            prop_assert!(matches!(solver.check(&terms, &wrong, limit), Ok(SatAnswer::Unsat)));
            prop_assert!(
                matches!(solver.check(&terms, &[all], limit), Ok(SatAnswer::Sat(found)) if found == model)
            );
            Ok(())
        });
    outcome.unwrap();
}

#[test]
fn the_built_in_solver_agrees_with_rust() {
    agrees_with_rust(SolverBackend::BuiltIn, 1500);
}

#[test]
#[ignore = "needs z3"]
fn z3_agrees_with_rust() {
    agrees_with_rust(SolverBackend::Z3, 60);
}

#[test]
fn multiplication_commutes_without_a_solver() {
    let terms = Terms::new();
    let (x, y) = (terms.var(64), terms.var(64));
    assert_eq!(terms.eq(terms.binary(Op::Mul, x, y), terms.binary(Op::Mul, y, x)), Term::TRUE);
}
