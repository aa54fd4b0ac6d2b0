//! `--branches`: an input for each missing branch and MC/DC vector, or proof that there is none.

use super::confirm::Confirmed;
use super::emit::Test;
use gbt_analysis::{FunctionCoverage, Goal as Wanted, Item, mcdc};
use gbt_model::{Criterion, Decision, ForkKind, Vector};
use gbt_report::terminal::{Align, BAD, Cell, DIM, HEADING, MIDDLING, Table, write_left_out};
use gbt_symbolic::{Error, Goal, Input, Options, Program, Verdict};
use std::io::{self, Write};

/// A decision with more evaluations than this is not searched.
const MAX_VECTORS: usize = 4096;

/// A branch that no test took, or a condition that never decided the outcome with some value.
pub struct Gap<'a> {
    function: &'a FunctionCoverage<'a>,
    /// The item, and its place among the function's.
    item: (usize, Item<'a>),
    answer: Answer,
}

enum Answer {
    Proposed(Input),
    Confirmed { input: Input, panics: bool },
    Infeasible(String),
    Undecided(String),
}

impl<'a> Gap<'a> {
    pub fn all_in(function: &'a FunctionCoverage<'a>) -> Vec<Self> {
        let is_gap = |item: &Item| match (item.criterion, item.goal) {
            _ if item.is_covered() => false,
            // A lone condition says no more than its branches.
            (Criterion::Mcdc, Wanted::Effective(decision, ..)) => decision.conditions.len() > 1,
            (criterion, _) => criterion == Criterion::Branch,
        };
        let items = function.items().into_iter().enumerate().filter(|(_, item)| is_gap(item));
        let mut gaps: Vec<_> =
            items.map(|item| Gap { function, item, answer: Answer::Undecided(String::new()) }).collect();
        gaps.sort_by_key(|gap| gap.item.1.span.start);
        gaps
    }

    pub fn solve(&mut self, program: &Program, options: &Options) -> Result<(), Error> {
        let reach = |goal| gbt_symbolic::reach(program, &self.function.map.file, goal, options);
        let verdict = match self.item.1.goal {
            Wanted::Branch(fork, index) => reach(Goal::Branch(fork, index))?,
            Wanted::Effective(decision, index, value)
                if let Some(vectors) = effective(decision, index, value) =>
            {
                gbt_symbolic::reach(
                    program,
                    &self.function.map.file,
                    Goal::Vectors(decision, &vectors),
                    options,
                )?
            }
            _ => Verdict::Unknown(format!("its decision has more than {MAX_VECTORS} evaluations")),
        };
        self.answer = match verdict {
            Verdict::Found(witness) => match (witness.input, witness.unknowns.first()) {
                (Ok(input), _) => Answer::Proposed(input),
                (Err(_), Some(note)) => Answer::Undecided(format!("it depends on {note}")),
                (Err(why), None) => Answer::Undecided(format!("no call can be written, since {why}")),
            },
            Verdict::Impossible(limits) if limits.is_empty() => Answer::Infeasible("for every input".into()),
            Verdict::Impossible(limits) => Answer::Infeasible(format!(
                "within {}",
                limits.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
            )),
            Verdict::Unknown(why) => Answer::Undecided(why),
        };
        Ok(())
    }

    pub fn input(&self) -> Option<&Input> {
        match &self.answer {
            Answer::Proposed(input) => Some(input),
            _ => None,
        }
    }

    /// Takes an input whose run covered the item, its own before any other.
    pub fn confirm(&mut self, confirmed: &Confirmed) {
        let covers = |(_, run): &&(Input, gbt_engine::TrialRun)| {
            let recording = run.recording.functions.get(&self.function.map.key);
            recording.is_some_and(|it| self.function.items_of_sum_in(it)[self.item.0].is_covered())
        };
        let own = confirmed.iter().filter(|(input, _)| self.input() == Some(input));
        self.answer = match own.chain(confirmed).find(covers) {
            Some((input, run)) => Answer::Confirmed { input: input.clone(), panics: run.failed },
            None if self.input().is_some() => {
                Answer::Undecided("the solver's input did not get there when it was run".into())
            }
            None => return,
        };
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
            }
            .to_owned(),
            _ => String::new(),
        }
    }

    pub fn test(&self) -> Option<Test> {
        let Answer::Confirmed { input, panics } = &self.answer else { return None };
        let (function, summary) =
            (self.function.map.name.rsplit("::").next()?, format!("At {}, {}.", self.place(), self.what()));
        let name = format!("{function}_line_{}_{}", self.item.1.span.start.line, self.what());
        Some(Test {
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
    Some(
        all.filter(|it| {
            it.get(index) == Some(value) && mcdc::effective(&decision.formula, *it) >> index & 1 == 1
        })
        .collect(),
    )
}

pub fn write(gaps: &[Gap], rows: usize, out: &mut dyn Write) -> io::Result<()> {
    let count = |is: fn(&Answer) -> bool| gaps.iter().filter(|gap| is(&gap.answer)).count();
    let (found, infeasible) =
        (count(|it| matches!(it, Answer::Confirmed { .. })), count(|it| matches!(it, Answer::Infeasible(_))));
    let undecided = gaps.len() - found - infeasible;
    writeln!(
        out,
        "\n{HEADING}Missing branches and MC/DC vectors:{HEADING:#} {found} with an input, {infeasible} infeasible, {undecided} undecided"
    )?;
    let mut table = Table::new(["Place", "What", "", ""].map(|it| (it, Align::Left)));
    for gap in gaps.iter().take(rows) {
        let (status, detail) = match &gap.answer {
            Answer::Confirmed { input, .. } => (Cell::styled("missing", BAD), &input.call),
            Answer::Infeasible(within) => (Cell::styled("infeasible", DIM), within),
            Answer::Undecided(why) => (Cell::styled("undecided", MIDDLING), why),
            Answer::Proposed(_) => continue,
        };
        table.row([gap.place().into(), gap.what().into(), status, detail.into()]);
    }
    if !gaps.is_empty() {
        table.write(out)?;
    }
    write_left_out(gaps.len().saturating_sub(rows), out)
}
