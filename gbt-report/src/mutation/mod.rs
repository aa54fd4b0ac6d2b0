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

use crate::text::{percent, verbatim};
use crate::{Finding, SectionSummary, Tone};
use gbt_model::mutation::{Judged, MutationRun, Reason, Score, Status};
use gbt_model::words::{code, counted};

const TERMS: &[(&str, &str)] = &[
    (
        "Mutant",
        "The code with one small fault put in. A test that fails on it kills it; if none does, it survives.",
    ),
    ("Score", "The share that was killed or timed out, of those that compile and that no comment accepts."),
    ("Not reached", "No test runs the changed code."),
    ("Not infected", "Tests run it, but on their inputs it computes what the original does."),
    ("Masked", "It computes something else, and later code loses the difference."),
    ("Not asserted", "A test gets another result, and does not check it."),
    ("Noise", "It is in code that is seldom worth a test, such as logging. It still counts in the score."),
];

/// Whether `judged` survived, and nobody accepted that.
pub fn is_missed(judged: &Judged) -> bool {
    judged.verdict.status == Status::Survived && judged.mutant.accepted.is_none()
}

/// Whether `judged` was missed, and is worth a test.
pub fn needs_attention(judged: &Judged) -> bool {
    is_missed(judged) && judged.mutant.noise.is_none()
}

/// The most useful thing to do about `run`, if anything needs doing.
pub fn next_step(run: &MutationRun) -> Option<String> {
    if run.score().mostly_timeouts() {
        return Some(
            "raise `--timeout` or `--max-steps`, or leave them out, and run `cargo gbt mutate` again.".into(),
        );
    }
    let reached = |judged: &&Judged| judged.verdict.reason != Some(Reason::NotReached);
    let missed = || run.mutants.iter().filter(|judged| needs_attention(judged));
    let id = missed().find(reached).or(missed().next())?.mutant.id;
    Some(format!("`cargo gbt explain {id}` says why that mutant survived, and what would kill it."))
}

pub(crate) fn summary(run: &MutationRun) -> SectionSummary {
    let score = run.score();
    let detected = (score.killed + score.timeout) as u64;
    let share =
        score.fraction().filter(|_| run.lapsed == 0).map(|_| (detected, detected + score.survived as u64));
    SectionSummary { title: "Mutants".into(), headline: headline(run), score: share, terms: TERMS }
}

/// `45 mutants: 40 killed, 1 timed out, 4 survived; score 91.1%`.
pub fn headline(run: &MutationRun) -> String {
    let score = run.score();
    let Score { killed, timeout, survived, accepted, unviable, .. } = score;
    let rare = [(timeout, "timed out"), (accepted, "accepted"), (unviable, "unviable")];
    let counts = [(killed, "killed"), (survived, "survived")]
        .into_iter()
        .chain(rare.into_iter().filter(|rare| rare.0 > 0));
    let counts: Vec<_> = counts.map(|(count, fate)| format!("{count} {fate}")).collect();
    let result = match score.fraction() {
        _ if run.lapsed > 0 => {
            format!("no score, because {} more lie in files that have changed", run.lapsed)
        }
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
            let why = verdict.detail.clone().or(known.map(|reason| reason.name().replace('_', " ")));
            let parts =
                Vec::from_iter(why.into_iter().chain(mutant.noise.map(|rule| format!("noise: {rule}"))));
            mutant.accepted.clone().or(Some(parts.join("; ")).filter(|_| !parts.is_empty()))
        }
        Status::Timeout | Status::Unviable => verdict.detail.clone(),
    }
}

pub(crate) fn finding(judged: &Judged, run: &MutationRun) -> Finding {
    let Judged { mutant, verdict } = judged;
    let tone = match verdict.status {
        Status::Killed => Tone::Good,
        _ if needs_attention(judged) => Tone::Bad,
        _ => Tone::Neutral,
    };
    let changed = diff::lines(mutant, run.sources.get(&mutant.file).map_or("", String::as_str));
    let changed = changed.iter().map(|(sign, line)| code(format!("{sign} {line}")));
    let is_labelled = is_missed(judged) && verdict.detail.is_none();
    let remark = remark(judged).filter(|_| !is_labelled);
    let identity = format!("{}, id `{}`", mutant.operator, mutant.id);
    let reason = verdict
        .reason
        .filter(|reason| *reason != Reason::Unknown)
        .map(|reason| reason.name().replace('_', " "));
    Finding {
        id: Some(mutant.id.to_string()),
        function: Some(mutant.function.clone()),
        labels: reason.into_iter().chain(mutant.noise.map(|rule| format!("noise: {rule}"))).collect(),
        file: mutant.file.clone(),
        span: mutant.span,
        tone,
        status: fate(judged).to_owned(),
        message: verbatim(&mutant.description),
        details: changed.chain(remark).chain([identity]).collect(),
        ..Finding::default()
    }
}
