//! `--branches`: an input for each missing branch and MC/DC vector, or proof that there is none.

use super::finding::{FoundInput, TriedInput};
use crate::confirm::{InputEnding, InputRun};
use gbt_analysis::{FunctionCoverage, Goal as Wanted, Item, mcdc};
use gbt_model::{Count, Criterion, Decision, ForkKind, FunctionMap, Position, Vector, Vectors};
use gbt_symbolic::{Codebase, ReachGoal, SolvedInput, SolverError, SolverOptions, SolverVerdict};

/// A decision with more evaluations than this is not searched.
const MAX_VECTORS: usize = 4096;

/// A missing branch or vector, and what is known about it.
#[derive(Clone, Debug)]
pub struct SolvedGap {
    /// Where it is: `FILE:LINE:COLUMN`.
    pub place: String,
    /// What has never happened there.
    pub what: String,
    /// Whether it can happen.
    pub answer: GapAnswer,
}

/// Whether a missing branch or vector can be reached.
#[derive(Clone, Debug)]
pub enum GapAnswer {
    /// This call reaches it.
    Reached(String),
    /// No input does.
    Infeasible,
    /// No input does within these limits.
    NoneWithin(String),
    /// That is not known, for this reason.
    Undecided(String),
}

/// A branch that no test took, or a condition that never decided the outcome with some value.
pub struct OpenGap<'a> {
    function: &'a FunctionCoverage<'a>,
    /// The item, and its place among the function's.
    item: (usize, Item<'a>),
    answer: GapAnswer,
    /// The solver's input, before any run.
    pub proposed: Option<SolvedInput>,
    /// The input whose run covered the item, and whether it panicked.
    confirmed: Option<(TriedInput, bool)>,
}

impl<'a> OpenGap<'a> {
    pub fn all_in(function: &'a FunctionCoverage<'a>) -> Vec<Self> {
        let is_gap = |item: &Item| match (item.criterion, item.goal) {
            _ if item.is_covered() => false,
            // A lone condition says no more than its branches.
            (Criterion::Mcdc, Wanted::Effective(decision, ..)) => decision.conditions.len() > 1,
            (criterion, _) => criterion == Criterion::Branch,
        };
        let items = function.items().into_iter().enumerate().filter(|(_, item)| is_gap(item));
        let open = |item| {
            let answer = GapAnswer::Undecided(String::new());
            OpenGap { function, item, answer, proposed: None, confirmed: None }
        };
        let mut gaps: Vec<_> = items.map(open).collect();
        gaps.sort_by_key(|gap| gap.item.1.span.start);
        gaps
    }

    pub fn solve(&mut self, program: &Codebase, options: &SolverOptions) -> Result<(), SolverError> {
        let reach =
            |goal: ReachGoal<'_>| gbt_symbolic::reach(program, &self.function.map.file, goal, options);
        let verdict = match self.item.1.goal {
            Wanted::Branch(fork, _) if fork.kind == ForkKind::Unwind => {
                SolverVerdict::Unknown("the solver does not follow a panic".into())
            }
            Wanted::Branch(fork, index) => reach(ReachGoal::Branch(fork, index))?,
            Wanted::Effective(decision, index, value)
                if let Some(vectors) = effective(decision, index, value) =>
            {
                reach(ReachGoal::Vectors(decision, &vectors))?
            }
            _ => SolverVerdict::Unknown(format!("its decision has more than {MAX_VECTORS} evaluations")),
        };
        self.answer = match verdict {
            SolverVerdict::Found(witness) => match (witness.input, witness.unknowns.first()) {
                (Ok(input), _) => {
                    self.proposed = Some(input);
                    GapAnswer::Undecided("the solver's input did not get there when it was run".into())
                }
                (Err(_), Some(note)) => GapAnswer::Undecided(format!("it depends on {note}")),
                (Err(why), None) => GapAnswer::Undecided(format!("no call can be written, since {why}")),
            },
            SolverVerdict::Impossible(limits) if limits.is_empty() => GapAnswer::Infeasible,
            SolverVerdict::Impossible(limits) => {
                GapAnswer::NoneWithin(limits.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
            }
            SolverVerdict::Unknown(why) => GapAnswer::Undecided(why),
        };
        Ok(())
    }

    /// The file and the last character of its function, if the solver has ruled it out.
    pub fn ruled_out_in(&self) -> Option<(&String, Position)> {
        let (map, end) = (&self.function.map, self.function.map.span.end);
        let last = Position { column: end.column.saturating_sub(1), ..end };
        matches!(self.answer, GapAnswer::Infeasible | GapAnswer::NoneWithin(_)).then_some((&map.file, last))
    }

    /// Its function, and the count there that an input must raise, if it has none yet and may have one.
    pub fn aim(&self) -> Option<(&FunctionMap, Count)> {
        let count = match self.item.1.goal {
            Wanted::Branch(fork, index) => fork.branches[index].taken.clone(),
            Wanted::Effective(
                decision @ Decision { vectors: Vectors::Counted(counted), .. },
                index,
                value,
            ) => {
                let wanted = effective(decision, index, value)?;
                counted
                    .iter()
                    .filter(|(vector, _)| wanted.contains(vector))
                    .fold(Count::default(), |sum, (_, count)| sum + count.clone())
            }
            _ => return None,
        };
        matches!(self.answer, GapAnswer::Undecided(_) | GapAnswer::NoneWithin(_))
            .then_some((&self.function.map, count))
    }

    /// Takes an input whose run covered the item, its own before any other, unless it has one.
    pub fn confirm(&mut self, confirmed: &[(TriedInput, InputRun)]) {
        let covers = |(_, run): &&(TriedInput, InputRun)| {
            let recording = run.recording.functions.get(&self.function.map.key);
            recording
                .is_some_and(|recording| self.function.items_of_sum_in(recording)[self.item.0].is_covered())
        };
        let own = confirmed.iter().filter(|(input, _)| input.is(self.proposed.as_ref()));
        if let Some((input, run)) = own.chain(confirmed).find(covers).filter(|_| self.confirmed.is_none()) {
            self.answer = GapAnswer::Reached(input.call.clone());
            self.confirmed = Some((input.clone(), run.ending == InputEnding::Failed));
        }
    }

    fn place(&self) -> String {
        format!("{}:{}", self.function.map.file, self.item.1.span.start)
    }

    fn what(&self) -> String {
        match self.item.1.goal {
            Wanted::Effective(_, index, value) => format!("condition {} decides as {value}", index + 1),
            Wanted::Branch(fork, index) => match fork.kind {
                ForkKind::Match => return format!("arm {} is taken", index + 1),
                ForkKind::If | ForkKind::Conditional => ["`if` is true", "`if` is false"][index],
                ForkKind::While | ForkKind::For => ["the loop runs", "the loop ends"][index],
                ForkKind::LetElse => ["`let` matches", "`let` does not match"][index],
                ForkKind::Try => ["`?` goes on", "`?` returns"][index],
                ForkKind::Unwind => ["`catch_unwind` gives a value", "`catch_unwind` catches a panic"][index],
                ForkKind::Alternatives => return format!("alternative {} matches", index + 1),
            }
            .to_owned(),
            _ => String::new(),
        }
    }

    /// All that is known, once the solver's input has been [confirmed](Self::confirm).
    pub fn solved(&self) -> SolvedGap {
        SolvedGap { place: self.place(), what: self.what(), answer: self.answer.clone() }
    }

    pub fn found(&self) -> Option<FoundInput> {
        let (input, panics) = self.confirmed.as_ref()?;
        let (function, summary) =
            (self.function.map.name.rsplit("::").next()?, format!("At {}, {}.", self.place(), self.what()));
        let name = format!("{function}_line_{}_{}", self.item.1.span.start.line, self.what());
        Some(FoundInput {
            name,
            comment: vec![summary.clone()],
            summary,
            input: input.clone(),
            is_violation: false,
            panics: *panics,
        })
    }
}

/// Every evaluation in which a condition has a value and is effective.
fn effective(decision: &Decision, index: usize, value: bool) -> Option<Vec<Vector>> {
    let all = decision.formula.vectors(MAX_VECTORS)?.into_iter().map(|(vector, _)| vector);
    let decides = |vector: &Vector| mcdc::effective(&decision.formula, *vector) >> index & 1 == 1;
    Some(all.filter(|vector| vector.get(index) == Some(value) && decides(vector)).collect())
}
