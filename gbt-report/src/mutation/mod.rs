//! Mutants in reports.

mod diff;
mod json;
mod schema;
mod terminal;
#[cfg(test)]
mod tests;

pub use json::listing;
pub(crate) use json::{judged_json, overview_json};
pub use schema::write_schema;
pub(crate) use terminal::write_section;
pub use terminal::{write_mutant, write_summary};

use crate::text::percent;
use crate::{Finding, SectionSummary, Tone};
use gbt_model::mutation::{Judged, MutationRun, Reason, Score, Status};
use gbt_model::words::counted;

/// Whether `judged` survived, and nobody accepted that.
pub fn is_missed(judged: &Judged) -> bool {
    judged.verdict.status == Status::Survived && judged.mutant.accepted.is_none()
}

/// The most useful thing to do about `run`, if anything needs doing.
pub fn next_step(run: &MutationRun) -> Option<String> {
    if run.score().mostly_timeouts() {
        return Some(
            "raise `--timeout` or `--max-steps`, or leave them out, and run `cargo gbt mutate` again.".into(),
        );
    }
    let reached = |judged: &&Judged| judged.verdict.reason != Some(Reason::NotReached);
    let missed = || run.mutants.iter().filter(|judged| is_missed(judged));
    let id = missed().find(reached).or(missed().next())?.mutant.id;
    Some(format!("`cargo gbt explain {id}` says why that mutant survived, and what would kill it."))
}

pub(crate) fn summary(score: Score) -> SectionSummary {
    let detected = (score.killed + score.timeout) as u64;
    let share = score.fraction().map(|_| (detected, detected + score.survived as u64));
    SectionSummary { title: "Mutants".into(), headline: headline(score), score: share }
}

/// `45 mutants: 40 killed, 1 timed out, 4 survived; score 91.1%`.
pub fn headline(score: Score) -> String {
    let Score { killed, timeout, survived, accepted, unviable, .. } = score;
    let rare = [(timeout, "timed out"), (accepted, "accepted"), (unviable, "unviable")];
    let counts = [(killed, "killed"), (survived, "survived")]
        .into_iter()
        .chain(rare.into_iter().filter(|rare| rare.0 > 0));
    let counts: Vec<_> = counts.map(|(count, fate)| format!("{count} {fate}")).collect();
    let result = match score.fraction() {
        Some(fraction) => format!("score {}", percent(fraction)),
        None if score.mostly_timeouts() => "no score, because nearly all timed out".into(),
        None => "no score".into(),
    };
    format!("{}: {}; {result}", counted(score.total(), "mutant"), counts.join(", "))
}

/// The word for a mutant's fate.
fn fate(judged: &Judged) -> &'static str {
    let accepted = judged.verdict.status == Status::Survived && !is_missed(judged);
    if accepted { "accepted" } else { judged.verdict.status.name() }
}

/// What there is to say about a mutant's fate.
pub(crate) fn remark(Judged { mutant, verdict }: &Judged) -> Option<String> {
    match verdict.status {
        Status::Killed => {
            let names: Vec<_> = verdict.killed_by.iter().map(|test| &*test.name).collect();
            Some(format!("killed by {}", names.join(", ")))
        }
        Status::Survived => {
            let known = verdict.reason.filter(|reason| *reason != Reason::Unknown);
            mutant
                .accepted
                .clone()
                .or(verdict.detail.clone())
                .or(known.map(|reason| reason.name().replace('_', " ")))
        }
        Status::Timeout | Status::Unviable => verdict.detail.clone(),
    }
}

pub(crate) fn finding(judged: &Judged, run: &MutationRun) -> Finding {
    let Judged { mutant, verdict } = judged;
    let tone = match verdict.status {
        Status::Killed => Tone::Good,
        _ if is_missed(judged) => Tone::Bad,
        _ => Tone::Neutral,
    };
    let changed = diff::lines(mutant, run.sources.get(&mutant.file).map_or("", String::as_str));
    let changed = changed.iter().map(|(sign, line)| format!("`{sign} {line}`"));
    let identity = format!("{}, id `{}`", mutant.operator, mutant.id);
    Finding {
        file: mutant.file.clone(),
        span: mutant.span,
        tone,
        status: fate(judged).to_owned(),
        message: mutant.description.clone(),
        details: changed.chain(remark(judged)).chain([identity]).collect(),
        code: None,
    }
}
