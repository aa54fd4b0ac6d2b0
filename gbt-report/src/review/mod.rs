//! The findings of `review`, in each format.

mod markdown;
mod terminal;

use crate::gaps::wording;
use crate::text::line_ranges;
use crate::{Annotation, SourceText, Sources, Topic};
use gbt_analysis::caveat::Caveat;
use gbt_analysis::gaps::Lack;
use gbt_analysis::propagation::KillingTest;
use gbt_analysis::review::{ChangeEvidence, Review, ReviewFinding, Shortfall};
use gbt_model::mutation::{Mutant, Operator, Score};
use gbt_model::words::{code, counted};
use gbt_model::{Position, Span};
use serde_json::{Value, json};
use std::io::{self, Write};

/// The version of the JSON.
const FORMAT: u32 = 1;

/// A review, cut to its limit.
pub struct ReviewReport<'a> {
    evidence: &'a ChangeEvidence,
    review: Review<'a>,
    /// How many findings are past the limit.
    left_out: usize,
    sources: Sources,
}

impl<'a> ReviewReport<'a> {
    /// The first `limit` findings of `review`, which was made from `evidence`.
    pub fn new(evidence: &'a ChangeEvidence, mut review: Review<'a>, limit: usize) -> Self {
        let left_out = review.findings.len().saturating_sub(limit);
        review.findings.truncate(limit);
        let sources = evidence.files.iter().map(|(file, (text, _))| (file.clone(), text.clone())).collect();
        Self { evidence, review, left_out, sources }
    }

    /// Whether there is nothing to do.
    pub fn is_clean(&self) -> bool {
        self.review.findings.is_empty()
    }

    /// What it leaves unsaid.
    pub fn caveats(&self) -> &[Caveat] {
        &self.evidence.caveats
    }

    /// One for each finding.
    pub fn annotations(&self) -> Vec<Annotation> {
        self.review.findings.iter().map(|finding| self.annotation(finding)).collect()
    }

    fn annotation(&self, finding: &ReviewFinding) -> Annotation {
        let source = self.sources.get(finding.file);
        let (topic, title, message) = match finding.shortfall {
            Shortfall::Gap(function, gap) => {
                let cause = match gap.lack {
                    Lack::Statements(_, Some(branch)) => {
                        format!(": {}", wording::missing(&branch, function, source))
                    }
                    _ => String::new(),
                };
                let others = match &finding.other_arms[..] {
                    [] => String::new(),
                    [line] => format!(", like that on line {line}"),
                    lines => format!(", like those on lines {}", line_ranges(lines)),
                };
                (Topic::Gap, "Not tested", wording::lack(&gap, function, source) + &cause + &others)
            }
            Shortfall::Survivor(judged) => {
                (Topic::Survivor, "A fault here would pass", unnoticed(&judged.mutant, source))
            }
            Shortfall::Unmeasured(skipped) => (
                Topic::Unmeasured,
                "Not measured",
                format!("this code of {} is not measured: {}", code(&skipped.name), skipped.reason),
            ),
        };
        let (first, last) = (*finding.lines.start(), *finding.lines.end());
        let indent = source.line(first).chars().take_while(|letter| letter.is_whitespace()).count() as u32;
        let start = Position { line: first, column: indent + 1 };
        // A body starts at a brace, which says nothing.
        let is_body = matches!(finding.shortfall, Shortfall::Survivor(it) if it.mutant.operator == Operator::FunctionBody);
        let start = if is_body { start } else { start.max(finding.span.start) };
        let span = Span { start, end: source.end_of_line(last).min(finding.span.end).max(start) };
        let test = finding.test.map(|test| (lead(test), test.text.clone()));
        Annotation { topic, file: finding.file.to_owned(), span, title: title.to_owned(), message, test }
    }

    /// Each finding with its annotation. Where an earlier one has the same test, it comes with that one's number.
    fn entries(&self) -> impl Iterator<Item = (&ReviewFinding<'a>, Annotation, Option<usize>)> {
        let all = &self.review.findings;
        all.iter().enumerate().map(|(index, finding)| {
            let earlier =
                all[..index].iter().position(|other| other.test.is_some() && other.test == finding.test);
            (finding, self.annotation(finding), earlier.map(|at| at + 1))
        })
    }

    /// What was found, in a sentence.
    fn headline(&self) -> String {
        let (shown, tested) = (
            self.review.findings.len(),
            self.review.findings.iter().filter(|finding| finding.test.is_some()).count(),
        );
        let mut touched = self.evidence.run.sites.functions.iter();
        match (shown, self.left_out) {
            (0, _)
                if !touched
                    .any(|function| self.evidence.changed_code(&function.file, function.span).is_some()) =>
            {
                "No finding: no function that is measured has new code".to_owned()
            }
            (0, _) => "No finding".to_owned(),
            (_, 0) => format!("{}, {tested} with a test", counted(shown, "finding")),
            (_, more) => {
                format!("The {shown} most important of {} findings, {tested} with a test", shown + more)
            }
        }
    }

    /// What it rests on, and what it leaves out.
    fn footnotes(&self) -> Vec<String> {
        let Score { killed, timeout, survived, .. } = self.evidence.mutants.score();
        let (caught, all) = (killed + timeout, killed + timeout + survived);
        let mutants = (all > 0)
            .then(|| format!("The tests catch {caught} of {} on the changed lines.", counted(all, "mutant")));
        let rules = Vec::from_iter(self.review.noise.iter().map(|(rule, count)| format!("{count} {rule}")));
        let noise = (!rules.is_empty()).then(|| format!("Left out as noise: {}.", rules.join(", ")));
        let moved = (self.evidence.moved > 0).then(|| {
            format!("Left out as only moved or indented: {}.", counted(self.evidence.moved, "line"))
        });
        mutants.into_iter().chain(noise).chain(moved).collect()
    }

    /// Writes it as JSON.
    pub fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        let entry = |(finding, Annotation { topic, file, span, message, .. }, _): (&ReviewFinding, _, _)| {
            let mutant =
                if let Shortfall::Survivor(judged) = finding.shortfall { Some(&judged.mutant) } else { None };
            let fields = json!({
                "kind": topic.name(), "file": file, "message": message, "function": finding.shortfall.function(),
                "test": finding.test.map(|test| &test.text), "test_file": finding.test.map(|test| &test.file),
                "mutant": mutant.map(crate::mutation::listing),
            });
            crate::export::with_span(span, fields)
        };
        let review = json!({
            "format": FORMAT,
            "findings": self.entries().map(entry).collect::<Value>(),
            "left_out": self.left_out,
            "moved_lines": self.evidence.moved,
            "noise": self.review.noise,
            "caveats": crate::caveats::json(self.caveats()),
        });
        writeln!(out, "{review:#}")
    }
}

fn unnoticed(mutant: &Mutant, source: &SourceText) -> String {
    let (original, replacement) = (code(source.excerpt(mutant.span)), &mutant.replacement);
    let after = |words: &str| code(mutant.description.strip_prefix(words).unwrap_or(&mutant.description));
    let change = match mutant.operator {
        Operator::FunctionBody if replacement == "{}" => format!("{} does nothing", code(&mutant.function)),
        Operator::FunctionBody => {
            format!("{} only returns {}", code(&mutant.function), after("replace the body with "))
        }
        Operator::StatementDeletion => format!("{} is deleted", after("delete ")),
        Operator::ArmDeletion => format!("the arm {} is deleted", after("delete the arm ")),
        Operator::FieldDeletion => format!("the field {} is left out", after("delete the field ")),
        Operator::AlternativeDeletion => {
            format!("the alternative {} is deleted", after("delete the alternative "))
        }
        Operator::ForcedCondition | Operator::MatchGuard => {
            format!("{original} is always {}", mutant.description.rsplit(' ').next().unwrap_or_default())
        }
        _ if replacement.len() <= 60 && !replacement.contains('\n') => {
            format!("{original} becomes {}", code(replacement.trim()))
        }
        _ => format!("{original} is changed ({})", code(&mutant.description)),
    };
    format!("no test fails if {change}")
}

/// The sentence before `test`.
fn lead(KillingTest { file, name, is_new, is_made_up, .. }: &KillingTest) -> String {
    let what = match is_new {
        true => format!("A test for {}", code(file)),
        false => format!("{} in {}, with more assertions", code(name), code(file)),
    };
    format!("{what}{}:", if *is_made_up { ", with an input that callers may never pass" } else { "" })
}

const RECORDS_TODAY: &str = "A test records what the code does today, so check its expected values.";
