//! Random inputs, with which a real run can refute what the solver has claimed. They go past its bounds.

use gbt_model::Position;
use gbt_program::{FnId, Items};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::entries::entries;
use crate::input::{FreeInputs, InputScalar, ScalarRole};
use crate::machine::{Machine, Memo};
use crate::term::{Model, Terms, mask};
use crate::{Codebase, SolvedInput, SolverOptions};

/// The inputs for one function.
const COUNT: usize = 32;

/// Inputs are as long as the first, or as a number in the code up to the second asks for.
const LENGTHS: [u128; 2] = [12, 40];

/// A longer call is too slow to compile, and to read.
const LONGEST_CALL: usize = 2000;

/// Where a trial starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrialStart {
    /// In the function itself, as for a claim about a mutant.
    Function,
    /// In the callers of a private function, as for a claim about a state or a branch.
    Callers,
}

/// Calls with random arguments that may come to the function around `position` in `file`. They are the same each time.
pub fn trials(codebase: &Codebase, file: &str, position: Position, start: TrialStart) -> Vec<SolvedInput> {
    let Some((program, function)) = codebase.copies(file, |_| Some(position)).next() else {
        return Vec::new();
    };
    let callers = (start == TrialStart::Callers).then(|| entries(program, function)).flatten();
    let starts = callers.map_or(vec![function], |callers| callers.functions);
    let mut literals = Vec::new();
    starts
        .iter()
        .chain([&function])
        .for_each(|id| add_literals(program[*id].body.to_token_stream(), &mut literals));
    starts.iter().flat_map(|id| calls_of(program, *id, &literals, COUNT.div_ceil(starts.len()))).collect()
}

fn calls_of(program: &Items, function: FnId, literals: &[u128], count: usize) -> Vec<SolvedInput> {
    let longest = literals
        .iter()
        .filter(|literal| **literal <= LENGTHS[1])
        .fold(LENGTHS[0], |most, one| most.max(one + 1));
    let options = SolverOptions { bound: longest as usize, ..SolverOptions::default() };
    let (terms, mut memo) = (Terms::new(), Memo::default());
    let inputs = FreeInputs::new(&mut Machine::new(program, &terms, &options, &mut memo), function);
    let (mut random, mut calls) = (Pcg64Mcg::seed_from_u64(0), Vec::new());
    for attempt in 0..count {
        let value = |scalar: &InputScalar| {
            (scalar.var, draw(scalar.role, literals, longest, &mut random) & mask(terms.width(scalar.var)))
        };
        let model: Model = inputs.scalars.iter().map(value).collect();
        let call = inputs.render_text(program, &terms, &model, attempt, true).ok();
        calls.extend(call.filter(|call| call.call.len() <= LONGEST_CALL && !calls.contains(call)));
    }
    calls
}

fn draw(role: ScalarRole, literals: &[u128], longest: u128, random: &mut Pcg64Mcg) -> u128 {
    let any = u128::from(random.next_u64()) << 64 | u128::from(random.next_u64());
    let literal = literals.get(any as usize % literals.len().max(1)).copied().unwrap_or(0);
    match (role, random.next_u32() % 8) {
        (ScalarRole::Choice, _) => any,
        (ScalarRole::Length, 0..4) => any % 4,
        (ScalarRole::Length, 4) => longest,
        (ScalarRole::Length, _) => any % longest,
        (_, 0..3) => literal.wrapping_add((any >> 64) % 3).wrapping_sub(1),
        // The lowest codes stand for characters beyond ASCII.
        (ScalarRole::Character, 3..5) => any % 8,
        (ScalarRole::Character, 5) => 0x80 + any % 0x3000,
        (ScalarRole::Character, _) => 0x20 + any % 0x5f,
        (ScalarRole::Number(ty), 3) => [ty.min(), ty.max()][any as usize % 2],
        (ScalarRole::Number(_), 4) => any,
        (ScalarRole::Number(ty), _) => (any % 9).wrapping_sub(if ty.signed { 3 } else { 0 }),
    }
}

/// Adds the numbers among `tokens`, and the codes of their characters.
fn add_literals(tokens: TokenStream, literals: &mut Vec<u128>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => add_literals(group.stream(), literals),
            TokenTree::Literal(literal) => match syn::Lit::new(literal) {
                syn::Lit::Int(number) => literals.extend(number.base10_parse::<u128>()),
                syn::Lit::Byte(byte) => literals.push(byte.value().into()),
                syn::Lit::Char(letter) => literals.push(letter.value().into()),
                syn::Lit::Str(text) => literals.extend(text.value().chars().take(4).map(u128::from)),
                _ => {}
            },
            _ => {}
        }
    }
}
