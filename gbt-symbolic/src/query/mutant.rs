//! An input that tells a mutant from the original, or proof that there is none.

use std::rc::Rc;

use gbt_model::Span;
use gbt_program::{FnId, Items};

use super::Verdict;
use super::execution::Execution;
use super::infection::never_infects;
use super::reach::timed_out;
use super::text::mutated;
use crate::input::Inputs;
use crate::machine::Machine;
use crate::solver::Answer;
use crate::term::Term;
use crate::value::Value;
use crate::{Codebase, Error, Options};

const UNREADABLE: &str = "the mutated function cannot be read without expanding macros";

/// Looks for arguments of the function around `span` on which it differs once `replacement` stands there: in
/// its result, in what its `&mut` arguments hold, or in whether it panics.
///
/// [`Verdict::Impossible`] says that the mutant is equivalent. It needs a function that is understood throughout,
/// or a comparison whose value never changes.
pub fn kill(
    codebase: &Codebase,
    file: &str,
    span: Span,
    replacement: &str,
    options: &Options,
) -> Result<Verdict, Error> {
    let copies = codebase.copies(file, |_| Some(span.start));
    let verdicts = copies.map(|(program, function)| kill_in(program, function, span, replacement, options));
    Verdict::of_all(verdicts, UNREADABLE)
}

fn kill_in(
    program: &Items,
    function: FnId,
    span: Span,
    replacement: &str,
    options: &Options,
) -> Result<Verdict, Error> {
    let Some(body) = mutated(program, function, span, replacement).map(Rc::new) else {
        return Ok(Verdict::Unknown(UNREADABLE.into()));
    };
    let returns = std::cell::Cell::new([Term::TRUE; 2]);
    let mut execution = Execution::of(program, options, function, |machine, inputs| {
        let original = Run::of(machine, inputs);
        machine.mutant = Some((function, body.clone()));
        let mutant = Run::of(machine, inputs);
        let (terms, same) = (machine.terms, machine.identical(&original.output, &mutant.output));
        let agree = terms.ite(original.returns, terms.and(mutant.returns, same), terms.not(mutant.returns));
        returns.set([original.returns, mutant.dropped]);
        terms.all([machine.guard(), terms.not(original.dropped), terms.not(mutant.dropped), terms.not(agree)])
    })?;
    let [original_returns, mutant_dropped] = returns.get();
    let differs = std::mem::replace(&mut execution.outcome, original_returns);
    let open = match (execution.gap(), execution.check(&[differs])?) {
        (Some(gap), _) => gap,
        (_, Answer::Sat(model)) => {
            let witness = execution.witness(differs, model)?;
            match witness.unknowns.first() {
                Some(note) => format!("it depends on {note}"),
                None => return Ok(Verdict::Found(Box::new(witness))),
            }
        }
        (_, Answer::Undecided) => timed_out(options),
        (_, Answer::Unsat) => {
            match (execution.record.skipped, execution.check(&[original_returns, mutant_dropped])?) {
                (Some(cause), _) => format!("it may differ in the effects of {}", execution.note(cause)),
                (_, Answer::Unsat) => {
                    return Ok(Verdict::Impossible(execution.limits()?.into_iter().collect()));
                }
                _ => "the mutant may run on past the bound where the original returns".into(),
            }
        }
    };
    Ok(never_infects(program, function, span, replacement, options)?
        .map_or(Verdict::Unknown(open), Verdict::Impossible))
}

/// One call, seen from outside.
struct Run {
    returns: Term,
    /// When it was cut off, or broke an assumption.
    dropped: Term,
    /// The result, and the arguments afterwards.
    output: Value,
}

impl Run {
    fn of(machine: &mut Machine, inputs: &Inputs) -> Run {
        let earlier = machine.record.dropped.len();
        let (returns, output) = machine.aside(|machine| {
            let Ok(result) =
                machine.call(inputs.function, inputs.arguments.clone(), inputs.types.clone(), None)
            else {
                return (Term::FALSE, Value::Absent);
            };
            let borrowed = inputs.arguments.iter().filter(|argument| argument.holds_pointer()).cloned();
            (machine.guard(), machine.snapshot(&Value::Tuple(borrowed.chain([result]).collect())))
        });
        Run { returns, output, dropped: machine.terms.any(machine.record.dropped[earlier..].iter().copied()) }
    }
}
