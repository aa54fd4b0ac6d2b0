//! Choosing the few things that the tests of a change miss.

use crate::caveat::Caveat;
use crate::diff::ChangedLines;
use crate::gaps::{DEFAULT_CRITERIA, Gap, Weight, gaps};
use crate::propagation::{Explained, Findings, KillingTest};
use crate::unmeasured::holds_code;
use crate::{Coverage, CoverageScope, FunctionCoverage, Run};
use gbt_model::mutation::{Judged, Mutant, MutantId, MutationRun, Operator, Reason, Status};
use gbt_model::noise::{FileNoise, NoiseRule};
use gbt_model::{Criterion, Position, SkipReason, Skipped, Span};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

/// What is known about a change.
#[derive(Debug, Default)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct ChangeEvidence {
    /// Its lines, without those that have only moved.
    pub change: ChangedLines,
    /// How many of those there are.
    pub moved: usize,
    /// The run of the tests, with only the functions that the change touches.
    pub run: Run,
    /// Its items that count. They are not cut to the change, since a changed line can lie within a gap.
    pub scope: CoverageScope,
    pub mutants: MutationRun,
    pub findings: Findings,
    /// The survivors that have just been proved equivalent.
    pub equivalent: BTreeSet<MutantId>,
    /// Those that changed a value on many inputs of a search, and never a result.
    pub harmless: BTreeSet<MutantId>,
    /// The text and the noise of each changed file.
    pub files: BTreeMap<String, (String, FileNoise)>,
    pub caveats: Vec<Caveat>,
}

/// What a [`ReviewFinding`] is about.
#[derive(Clone, Copy, Debug)]
pub enum Shortfall<'a> {
    /// No test does this.
    Gap(&'a FunctionCoverage<'a>, Gap<'a>),
    /// The tests run this, and do not notice.
    Survivor(&'a Judged),
    /// gbt cannot tell.
    Unmeasured(&'a Skipped),
}

impl<'a> Shortfall<'a> {
    /// The name of the function that it is in.
    pub fn function(self) -> &'a str {
        match self {
            Self::Gap(function, _) => &function.map.name,
            Self::Survivor(judged) => &judged.mutant.function,
            Self::Unmeasured(skipped) => &skipped.name,
        }
    }
}

/// One thing to do about a change.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct ReviewFinding<'a> {
    pub shortfall: Shortfall<'a>,
    pub file: &'a str,
    pub span: Span,
    /// From the first to the last line of changed code in that span.
    pub lines: RangeInclusive<u32>,
    /// The survivors whose test would mend it, the best first.
    pub quarries: Vec<&'a Mutant>,
    pub test: Option<&'a KillingTest>,
    /// For an arm or an alternative that was never taken, the lines of its like.
    pub other_arms: Vec<u32>,
    weight: Weight,
}

/// The outcome of a review.
#[derive(Clone, Debug, Default)]
pub struct Review<'a> {
    /// The most important first, and one for a line.
    pub findings: Vec<ReviewFinding<'a>>,
    /// Those that would be findings if they had a test.
    pub doubtful: Vec<ReviewFinding<'a>>,
    /// How many gaps and survivors each rule has left out.
    pub noise: BTreeMap<NoiseRule, usize>,
}

impl ChangeEvidence {
    /// The coverage of the changed functions.
    pub fn coverage(&self) -> Coverage<'_> {
        Coverage::new(&self.run, &self.run.select_all(), &self.scope)
    }

    /// The first and the last line of `span` that has changed and holds code.
    pub fn changed_code(&self, file: &str, span: Span) -> Option<RangeInclusive<u32>> {
        let lines =
            (1..).zip(self.files.get(file)?.0.lines()).skip(span.start.line.saturating_sub(1) as usize);
        let mut changed = (lines.take_while(|(line, _)| *line <= span.end.line))
            .filter(|(line, text)| self.change.contains(file, *line) && holds_code(text))
            .map(|(line, _)| line);
        changed.next().map(|first| first..=changed.last().unwrap_or(first))
    }

    /// All that is worth a word, given its [`coverage`](Self::coverage).
    pub fn review<'a>(&'a self, coverage: &'a Coverage<'a>) -> Review<'a> {
        let mut review = Review::default();
        let mut candidates = Vec::new();
        let mut add = |shortfall, file: &'a str, span, weight, noise: Option<NoiseRule>| {
            let lines = self.changed_code(file, span).filter(|lines| !is_only_signature(shortfall, lines));
            let Some(lines) = lines else { return };
            match noise.or_else(|| self.noise_on(file, &lines)) {
                Some(rule) => *review.noise.entry(rule).or_default() += 1,
                None => candidates.push(ReviewFinding {
                    shortfall,
                    file,
                    span,
                    lines,
                    weight,
                    quarries: Vec::new(),
                    other_arms: Vec::new(),
                    test: None,
                }),
            }
        };
        // A survivor where no test comes is told as that gap, or is not worth telling.
        let mut untested = Vec::new();
        for function in coverage.functions() {
            let file = function.map.file.as_str();
            for gap in gaps(function, &DEFAULT_CRITERIA) {
                untested.push((file, gap.span));
                let noise = self.files.get(file).and_then(|(_, noise)| noise.of_gap(gap.span));
                if gap.weight >= Weight::WORTH_A_TEST && !self.asks_cfg(file, gap.cause().unwrap_or(gap.span))
                {
                    add(Shortfall::Gap(function, gap), file, gap.span, gap.weight, noise);
                }
            }
        }
        for judged @ Judged { mutant, verdict } in self.survivors() {
            let is_told_by = |(file, span): &(&str, Span)| match mutant.operator {
                _ if *file != mutant.file => false,
                Operator::AlternativeDeletion if mutant.span.holds(*span) => true,
                _ => verdict.reason == Some(Reason::NotReached) && span.contains(mutant.span.start),
            };
            let is_gap = untested.iter().any(is_told_by) || self.asks_cfg(&mutant.file, mutant.span);
            if !is_gap && (mutant.noise.is_some() || !self.blanks_prose(mutant)) {
                add(
                    Shortfall::Survivor(judged),
                    &mutant.file,
                    mutant.span,
                    self.weight_of(judged),
                    mutant.noise,
                );
            }
        }
        // One place that takes no mutant is not worth a word, since its coverage is known.
        let unmutated =
            self.mutants.skipped.iter().filter(|skipped| !matches!(skipped.reason, SkipReason::Part(_)));
        for skipped in
            self.run.sites.skipped.iter().chain(unmutated).filter(|skipped| skipped.reason.is_blind_spot())
        {
            add(Shortfall::Unmeasured(skipped), &skipped.file, skipped.span, UNMEASURED, None);
        }
        review.findings = spread_over_functions(without_repeats(one_for_a_match(one_for_a_line(candidates))));
        review.findings.iter_mut().for_each(|finding| self.add_test(finding));
        // A number or a flag that can be a little off is most often a matter of taste.
        let is_doubtful = |finding: &mut ReviewFinding| {
            let Shortfall::Survivor(Judged { mutant, .. }) = finding.shortfall else { return false };
            finding.test.is_none()
                && mutant.operator == Operator::Literal
                && !mutant.replacement.contains('"')
        };
        review.doubtful = review.findings.extract_if(.., is_doubtful).collect();
        review
    }

    /// Those that nobody has accepted, and that are not proved equivalent.
    fn survivors(&self) -> impl Iterator<Item = &Judged> {
        self.mutants.mutants.iter().filter(|Judged { mutant, verdict }| {
            verdict.status == Status::Survived
                && mutant.accepted.is_none()
                && !self.equivalent.contains(&mutant.id)
                && !self.only_skips_a_shortcut(mutant)
                && !self.findings.explained.get(&mutant.id).is_some_and(Explained::is_equivalent)
        })
    }

    /// Whether `mutant` seems only to send a function that gives a value down another way to the same, as past a fast path or a cache.
    fn only_skips_a_shortcut(&self, mutant: &Mutant) -> bool {
        use Operator::{Boundary, Comparison, ForcedCondition, FunctionBody, Logical, MatchGuard};
        let gives_value = |Judged { mutant: body, .. }: &Judged| {
            body.function_key == mutant.function_key
                && body.operator == FunctionBody
                && !["{}", "{ Ok(()) }", "{ Ok(Default::default()) }"].contains(&&*body.replacement)
        };
        self.harmless.contains(&mutant.id)
            && !self.findings.tests.contains_key(&mutant.id)
            && matches!(mutant.operator, Boundary | Comparison | ForcedCondition | Logical | MatchGuard)
            && self.mutants.mutants.iter().any(gives_value)
    }

    /// Whether the code at `span` starts with `cfg!`, which no test can change.
    fn asks_cfg(&self, file: &str, Span { start, .. }: Span) -> bool {
        let line =
            self.files.get(file).and_then(|(text, _)| text.lines().nth(start.line.checked_sub(1)? as usize));
        let code =
            line.map(|line| String::from_iter(line.chars().skip(start.column.saturating_sub(1) as usize)));
        code.is_some_and(|code| code.trim_start_matches('!').starts_with("cfg!("))
    }

    /// Whether `mutant` empties a text of several words. A test that noticed would only repeat that text.
    fn blanks_prose(&self, mutant: &Mutant) -> bool {
        let original = self.files.get(&mutant.file).and_then(|(text, _)| text.get(mutant.range(text)?));
        mutant.operator == Operator::Literal
            && original.is_some_and(|text| text.ends_with(['"', '#']) && text.split_whitespace().count() > 2)
    }

    /// Of two survivors that weigh the same, one with a test is sure to be a fault.
    fn weight_of(&self, Judged { mutant, .. }: &Judged) -> Weight {
        Weight(
            Weight::of_survivor(mutant.operator).0 + u32::from(self.findings.tests.contains_key(&mutant.id)),
        )
    }

    /// The rule by which all changed code on `lines` is noise, if there is one.
    fn noise_on(&self, file: &str, lines: &RangeInclusive<u32>) -> Option<NoiseRule> {
        let (text, noise) = self.files.get(file)?;
        let changed = (1..).zip(text.lines()).filter(|(line, text)| {
            lines.contains(line) && self.change.contains(file, *line) && holds_code(text)
        });
        let rule_of = |(line, text): (u32, &str)| {
            let after = |before: &str| Position { line, column: before.chars().count() as u32 + 1 };
            let start = after(&text[..text.len() - text.trim_start().len()]);
            noise.of_gap(Span { start, end: after(text.trim_end().trim_end_matches([',', ';'])) })
        };
        changed.map(rule_of).collect::<Option<Vec<_>>>()?.first().copied()
    }

    fn add_test<'a>(&'a self, finding: &mut ReviewFinding<'a>) {
        let mends_it = |Judged { mutant, verdict }: &&Judged| match finding.shortfall {
            _ if mutant.file != finding.file || mutant.noise.is_some() => false,
            Shortfall::Gap(_, gap) => {
                let differs_only_there =
                    matches!(verdict.reason, Some(Reason::NotReached | Reason::NotInfected));
                let forces = |branch: Span| {
                    use Operator::{ArmDeletion, ForcedCondition};
                    matches!(mutant.operator, ArmDeletion | ForcedCondition)
                        && mutant.span.start == branch.start
                };
                differs_only_there
                    && (gap.span.contains(mutant.span.start) || gap.cause().is_some_and(forces))
            }
            Shortfall::Survivor(own) => mutant.span.start.line == own.mutant.span.start.line,
            Shortfall::Unmeasured(_) => false,
        };
        let mut quarries = Vec::from_iter(self.survivors().filter(mends_it));
        quarries.sort_by_key(|judged| Reverse(self.weight_of(judged)));
        finding.quarries = quarries.iter().map(|judged| &judged.mutant).collect();
        let tested =
            quarries.iter().find_map(|judged| Some((*judged, self.findings.tests.get(&judged.mutant.id)?)));
        finding.test = tested.map(|(_, test)| test);
        // Of the survivors on a line, the one to show is the one that the test kills.
        if let (Shortfall::Survivor(shown), Some((killed, _))) = (&mut finding.shortfall, tested) {
            (*shown, finding.span) = (killed, killed.mutant.span);
        }
    }
}

const UNMEASURED: Weight = Weight(45);

/// Whether `shortfall` is about a whole function, and the changed `lines` end where its body starts.
fn is_only_signature(shortfall: Shortfall<'_>, lines: &RangeInclusive<u32>) -> bool {
    let body = match shortfall {
        Shortfall::Survivor(Judged { mutant, .. }) if mutant.operator == Operator::FunctionBody => {
            Some(mutant.span)
        }
        Shortfall::Gap(function, gap) if gap.criterion() == Criterion::Function => {
            function.map.blocks.first().map(|block| block.span)
        }
        _ => None,
    };
    body.is_some_and(|body| *lines.end() <= body.start.line && body.start.line < body.end.line)
}

/// The weightiest on each line. Code that never ran also speaks for the lines of the branch that leads to it.
fn one_for_a_line(mut all: Vec<ReviewFinding<'_>>) -> Vec<ReviewFinding<'_>> {
    // A gap is the cause of the survivors on its line.
    all.sort_by_key(|finding| (matches!(finding.shortfall, Shortfall::Survivor(_)), Reverse(finding.weight)));
    let mut taken = BTreeSet::new();
    all.retain(|finding| {
        let is_new = taken.insert((finding.file, *finding.lines.start()));
        if let (true, Shortfall::Gap(_, gap)) = (is_new, finding.shortfall) {
            let lines =
                gap.cause().into_iter().chain([gap.span]).flat_map(|span| span.start.line..=span.end.line);
            taken.extend(lines.map(|line| (finding.file, line)));
        }
        is_new
    });
    all
}

/// The first of the arms of a `match` that were never taken stands for them all.
fn one_for_a_match(all: Vec<ReviewFinding<'_>>) -> Vec<ReviewFinding<'_>> {
    let (mut kept, mut firsts) = (Vec::<ReviewFinding>::new(), BTreeMap::new());
    for finding in all {
        let choice = if let Shortfall::Gap(_, gap) = finding.shortfall { gap.choice() } else { None };
        let first = choice.map(|choice| *firsts.entry((finding.file, choice)).or_insert(kept.len()));
        match first.and_then(|first| kept.get_mut(first)) {
            Some(first) => first.other_arms.push(*finding.lines.start()),
            None => kept.push(finding),
        }
    }
    kept.iter_mut().for_each(|finding| finding.other_arms.sort());
    kept
}

/// Leaves out the survivors that say little more than one before them: all in a function whose whole body may go, and the second
/// literal of a function.
fn without_repeats(mut all: Vec<ReviewFinding<'_>>) -> Vec<ReviewFinding<'_>> {
    let mut told = BTreeSet::new();
    all.retain(|finding| {
        let Shortfall::Survivor(Judged { mutant, .. }) = finding.shortfall else { return true };
        let is_first = told.insert((mutant.function_key, mutant.operator));
        match mutant.operator {
            Operator::FunctionBody => is_first,
            _ if told.contains(&(mutant.function_key, Operator::FunctionBody)) => false,
            operator => is_first || operator != Operator::Literal,
        }
    });
    all
}

/// In the order of their weights, where each weighs a quarter less than it would for each before it in its function. One test often
/// mends several.
fn spread_over_functions(mut all: Vec<ReviewFinding<'_>>) -> Vec<ReviewFinding<'_>> {
    let order =
        |finding: &ReviewFinding| (Reverse(finding.weight), finding.file.to_owned(), *finding.lines.start());
    all.sort_by_cached_key(order);
    let mut earlier = BTreeMap::<_, usize>::new();
    for finding in &mut all {
        let count = earlier.entry((finding.file, finding.shortfall.function())).or_default();
        finding.weight = Weight((0..*count).fold(finding.weight.0, |weight, _| weight * 3 / 4));
        *count += 1;
    }
    all.sort_by_cached_key(order);
    all
}
