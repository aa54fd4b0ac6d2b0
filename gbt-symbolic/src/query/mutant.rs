//! An input that tells a mutant from the original, or proof that there is none.

use std::collections::BTreeMap;
use std::rc::Rc;

use gbt_model::Span;
use gbt_program::{FnId, Items};

use super::SolverVerdict;
use super::execution::SymbolicRun;
use super::infection::never_infects;
use super::reach::timed_out;
use super::text::mutated;
use crate::input::FreeInputs;
use crate::machine::{ASIDE_BITS, Machine, PanicKind};
use crate::solver::SatAnswer;
use crate::term::Term;
use crate::value::SymValue;
use crate::{Codebase, SolverError, SolverOptions};

const UNREADABLE: &str = "the mutated function cannot be read without expanding macros";

/// Looks for arguments of the function around `span` on which it differs once `replacement` stands there: in
/// its result, in what its `&mut` arguments hold, or in whether it panics.
///
/// [`SolverVerdict::Impossible`] says that the mutant is equivalent. It needs a function that is understood throughout,
/// or a comparison whose value never changes.
pub fn kill(
    codebase: &Codebase,
    file: &str,
    span: Span,
    replacement: &str,
    options: &SolverOptions,
) -> Result<SolverVerdict, SolverError> {
    let copies = codebase.copies(file, |_| Some(span.start));
    let verdicts = copies.map(|(program, function)| {
        SolverVerdict::widened(options, |options| kill_in(program, function, span, replacement, options))
    });
    SolverVerdict::of_all(verdicts, UNREADABLE)
}

fn kill_in(
    program: &Items,
    function: FnId,
    span: Span,
    replacement: &str,
    options: &SolverOptions,
) -> Result<SolverVerdict, SolverError> {
    let Some(body) = mutated(program, function, span, replacement).map(Rc::new) else {
        return Ok(SolverVerdict::Unknown(UNREADABLE.into()));
    };
    let returns = std::cell::Cell::new([Term::TRUE; 3]);
    let lends = std::cell::Cell::new(false);
    let mut execution = SymbolicRun::of(program, options, function, |machine, inputs| {
        let original = ObservedCall::of(machine, inputs);
        machine.mutant = Some((function, body.clone()));
        let mutant = ObservedCall::of(machine, inputs);
        lends.set(inputs.outputs.iter().any(|ty| machine.hides_a_pointer(ty, &mut Vec::new())));
        let (terms, same) = (machine.terms, machine.identical(&original.output, &mutant.output));
        let agree = terms.ite(original.returns, terms.and(mutant.returns, same), terms.not(mutant.returns));
        let ends = terms.all([machine.guard(), terms.not(original.dropped), terms.not(mutant.dropped)]);
        let total = |call: &ObservedCall, label| {
            call.aside.get(label).copied().unwrap_or(terms.constant(0, ASIDE_BITS))
        };
        let labels = original.aside.keys().chain(mutant.aside.keys());
        let differs_aside = terms
            .any(labels.map(|label| terms.not(terms.eq(total(&original, label), total(&mutant, label)))));
        let panics_otherwise = terms.any(original.panics.iter().map(|(kind, when)| {
            terms.and(*when, terms.not(mutant.panics.get(kind).copied().unwrap_or(Term::FALSE)))
        }));
        returns.set([
            original.returns,
            mutant.dropped,
            terms.and(ends, terms.or(differs_aside, panics_otherwise)),
        ]);
        terms.and(ends, terms.not(agree))
    })?;
    let [original_returns, mutant_dropped, differs_aside] = returns.get();
    let differs = std::mem::replace(&mut execution.outcome, original_returns);
    let open = match (execution.gap(), execution.check(&[differs])?) {
        (Some(gap), _) => gap,
        (_, SatAnswer::Sat(model)) => {
            let witness = execution.witness(differs, model)?;
            match witness.unknowns.first() {
                Some(note) => format!("it depends on {note}"),
                None => return Ok(SolverVerdict::Found(Box::new(witness))),
            }
        }
        (_, SatAnswer::Undecided) => timed_out(options),
        // Text that changes no result is in a panic's message, or in nothing.
        (_, SatAnswer::Unsat)
            if syn::parse_str::<syn::LitStr>(replacement).is_ok()
                || !matches!(execution.check(&[differs_aside])?, SatAnswer::Unsat) =>
        {
            "its results are the same, but a panic's message or a capacity may differ".into()
        }
        (_, SatAnswer::Unsat) if lends.get() => {
            "its results are equal, but a pointer among them may lead to something else".into()
        }
        (_, SatAnswer::Unsat) => {
            match (execution.record.skipped, execution.check(&[original_returns, mutant_dropped])?) {
                (Some(cause), _) => format!("it may differ in the effects of {}", execution.note(cause)),
                (_, SatAnswer::Unsat) => {
                    return Ok(SolverVerdict::Impossible(execution.limits()?.into_iter().collect()));
                }
                _ => "the mutant may run on past the bound where the original returns".into(),
            }
        }
    };
    Ok(never_infects(program, function, span, replacement, options)?
        .map_or(SolverVerdict::Unknown(open), SolverVerdict::Impossible))
}

/// One call, seen from outside.
struct ObservedCall {
    returns: Term,
    /// When it was cut off, or broke an assumption.
    dropped: Term,
    /// The result, and the arguments afterwards.
    output: SymValue,
    /// When it panics in the language or in std, for each kind of message.
    panics: BTreeMap<PanicKind, Term>,
    /// For each label, the sum of what was [noted aside](crate::machine::RunRecord::aside) under it.
    aside: BTreeMap<String, Term>,
}

impl ObservedCall {
    fn of(machine: &mut Machine, inputs: &FreeInputs) -> ObservedCall {
        let earlier = machine.record.dropped.len();
        let (returns, output) = machine.aside(|machine| {
            let Ok(result) =
                machine.call(inputs.function, inputs.arguments.clone(), inputs.types.clone(), None)
            else {
                return (Term::FALSE, SymValue::Absent);
            };
            let borrowed = inputs.arguments.iter().filter(|argument| argument.holds_pointer()).cloned();
            (machine.guard(), machine.snapshot(&SymValue::Tuple(borrowed.chain([result]).collect())))
        });
        let (terms, mut aside) = (machine.terms, BTreeMap::new());
        for (label, value) in std::mem::take(&mut machine.record.aside) {
            aside.entry(label).and_modify(|sum| *sum = terms.add(*sum, value)).or_insert(value);
        }
        let mut panics = BTreeMap::new();
        for (kind, when) in std::mem::take(&mut machine.record.panics) {
            panics.entry(kind).and_modify(|any| *any = terms.or(*any, when)).or_insert(when);
        }
        ObservedCall {
            returns,
            output,
            panics,
            aside,
            dropped: machine.terms.any(machine.record.dropped[earlier..].iter().copied()),
        }
    }
}
