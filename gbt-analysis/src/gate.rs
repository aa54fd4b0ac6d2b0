//! Gates: the least coverage or mutation score that a run must reach, and when no gate may judge.

use crate::caveat::{Caveat, ResultKind};
use crate::diff::ChangedLines;
use crate::{Coverage, CoverageScope, Ratio, Run, UnmeasuredCode};
use gbt_model::Criterion;
use gbt_model::mutation::{MutationRun, Score};
use gbt_model::words::{counted, some_of};
use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

/// The most files that the closing line names for one gate.
const FILES_NAMED: usize = 5;

/// A percentage from 0 to 100.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(try_from = "f64")]
pub struct Percent(f64);

impl TryFrom<f64> for Percent {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        if (0.0..=100.0).contains(&value) {
            Ok(Self(value))
        } else {
            Err(format!("{value} is not a percentage from 0 to 100"))
        }
    }
}

impl Percent {
    /// Whether a share from 0 to 1 is at least this.
    fn is_met_by(self, fraction: f64) -> bool {
        fraction * 100.0 >= self.0 - 1e-9
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.0)
    }
}

impl FromStr for Percent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.trim().trim_end_matches('%').parse::<f64>();
        number.map_err(|_| format!("{text:?} is not a percentage; write one such as 80 or 92.5"))?.try_into()
    }
}

/// The least share of a criterion's items that must be covered.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Threshold {
    pub criterion: Criterion,
    pub least: Percent,
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (criterion, least) = text.split_once('=').ok_or_else(|| {
            let valid = Criterion::ALL.map(Criterion::key).join(", ");
            format!("write CRITERION=PERCENT, such as branch=80; the criteria are: {valid}")
        })?;
        Ok(Self { criterion: criterion.parse().map_err(|error| format!("{error}"))?, least: least.parse()? })
    }
}

impl Threshold {
    /// How many more items must be covered. With no items, none.
    fn shortfall(self, ratio: Ratio) -> u64 {
        // The margin keeps 57 of 100 from missing 57% through rounding.
        let needed = (self.least.0 * ratio.total as f64 / 100.0 - 1e-9).ceil() as u64;
        needed.saturating_sub(ratio.covered)
    }
}

/// A threshold, and what it applies to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CoverageGate {
    /// The threshold.
    pub threshold: Threshold,
    /// Whether each file must reach it, and not the total.
    pub per_file: bool,
}

/// A gate that was missed.
#[derive(Clone, Debug, PartialEq)]
pub struct Miss(MissCause);

#[derive(Clone, Debug, PartialEq)]
enum MissCause {
    /// The places that are under the threshold, with no file for the total.
    Under(Threshold, Vec<(Option<String>, Ratio)>),
    /// The changed lines of which nothing is known, each with its file.
    Unmeasured(BTreeSet<(String, u32)>),
}

impl Miss {
    /// What any gate on a change misses, if that has `unmeasured` lines which the user has not left out.
    pub fn of_blind_spots(unmeasured: &[UnmeasuredCode]) -> Option<Self> {
        let blind = unmeasured.iter().filter(|code| code.is_blind_spot());
        let lines = BTreeSet::from_iter(
            blind.flat_map(|code| code.lines.iter().map(|line| (code.skipped.file.clone(), *line))),
        );
        (!lines.is_empty()).then_some(Self(MissCause::Unmeasured(lines)))
    }

    /// The same for a gate on the mutants of a `change`. A line is measured if it has any mutant.
    pub fn of_unmutated(run: &MutationRun, change: &ChangedLines) -> Option<Self> {
        let scope = CoverageScope { patch: Some(change.clone()), ..CoverageScope::default() };
        let mut places = UnmeasuredCode::all(&run.skipped, &scope, |file| {
            run.sources.get(file).map_or("", String::as_str)
        });
        let mutated = BTreeSet::from_iter(
            run.mutants.iter().map(|judged| (&judged.mutant.file, judged.mutant.span.start.line)),
        );
        for UnmeasuredCode { skipped, lines } in &mut places {
            lines.retain(|line| !mutated.contains(&(&skipped.file, *line)));
        }
        Self::of_blind_spots(&places)
    }
}

impl CoverageGate {
    /// How `coverage` misses this gate, if it does.
    pub fn check(self, coverage: &Coverage) -> Option<Miss> {
        let criterion = self.threshold.criterion;
        let mut places: Vec<_> = if self.per_file {
            coverage.files.iter().map(|file| (Some(file.path.to_owned()), file.totals[criterion])).collect()
        } else {
            vec![(None, coverage.totals[criterion])]
        };
        places.retain(|(_, ratio)| self.threshold.shortfall(*ratio) > 0);
        (!places.is_empty()).then_some(Miss(MissCause::Under(self.threshold, places)))
    }

    /// Refuses if `coverage`, which is that of `run` within `scope`, is not the whole truth.
    pub fn can_judge(
        self,
        run: &Run,
        scope: &CoverageScope,
        coverage: &Coverage,
        caveats: &[Caveat],
    ) -> Result<(), Refusal> {
        require_recorded(run, self.threshold.criterion)?;
        require_whole(ResultKind::Coverage, caveats)?;
        // A change may well touch no function, but a whole workspace has some.
        if coverage.files.is_empty() && scope.patch.is_none() {
            return Err(Refusal::NothingMeasured);
        }
        Ok(())
    }
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (threshold, places) = match &self.0 {
            MissCause::Under(threshold, places) => (threshold, places),
            MissCause::Unmeasured(lines) => {
                let places = Vec::from_iter(lines.iter().map(|(file, line)| format!("{file}:{line}")));
                let (count, places) =
                    (counted(lines.len(), "line"), some_of(places.iter().map(String::as_str), FILES_NAMED));
                return write!(
                    f,
                    "gbt cannot measure {count} ({places}); a `// gbt: skip` comment lets such code pass"
                );
            }
        };
        write!(f, "{} coverage is under {}", threshold.criterion, threshold.least)?;
        for (index, (file, ratio)) in places.iter().take(FILES_NAMED).enumerate() {
            if let Some(file) = file {
                write!(f, "{} {}", if index == 0 { " in" } else { ", in" }, file)?;
            }
            // Rounded down, so that a miss never reads as the threshold itself.
            let percent = (ratio.covered * 10_000 / ratio.total) as f64 / 100.0;
            let (Ratio { covered, total }, short) = (ratio, threshold.shortfall(*ratio));
            write!(f, " at {percent}% ({covered}/{total}, {short} short)")?;
        }
        match places.len().saturating_sub(FILES_NAMED) {
            0 => Ok(()),
            more => write!(f, ", and in {more} more"),
        }
    }
}

/// Why results cannot be judged. A gate must not pass because what would fail it was left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The run did not record what this criterion needs.
    NotRecorded(Criterion),
    /// No function was measured.
    NothingMeasured,
    /// The code has no mutant.
    NothingMutated,
    /// The results are stale, or a part of them is missing.
    Doubtful(Caveat),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotRecorded(criterion) => {
                write!(f, "{criterion} was not recorded; run `cargo gbt test --data-flow`")
            }
            Self::NothingMeasured => f.write_str("cannot check the gates: no function was measured"),
            Self::NothingMutated => f.write_str("cannot check the mutation score: there is no mutant"),
            Self::Doubtful(caveat) if caveat.about() == ResultKind::Mutants => {
                write!(f, "cannot check the mutation score: {caveat}")
            }
            Self::Doubtful(caveat) => write!(f, "cannot check the gates: {caveat}"),
        }
    }
}

fn require_whole(about: ResultKind, caveats: &[Caveat]) -> Result<(), Refusal> {
    let stopping = caveats.iter().find(|caveat| caveat.about() == about && caveat.stops_gates());
    stopping.map_or(Ok(()), |caveat| Err(Refusal::Doubtful(caveat.clone())))
}

/// Refuses a criterion that `run` did not record.
pub fn require_recorded(run: &Run, criterion: Criterion) -> Result<(), Refusal> {
    let is_recorded = !matches!(criterion, Criterion::CUse | Criterion::PUse)
        || run.sites.functions.iter().any(|function| function.def_uses.is_some());
    if is_recorded { Ok(()) } else { Err(Refusal::NotRecorded(criterion)) }
}

/// How a mutation run misses its gate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MutationMiss {
    /// So many mutants timed out that the limits, and not the tests, caught them.
    MostlyTimeouts,
    /// A mutant survived, and no score was asked for.
    Survivors,
    /// The score is under this.
    Under(Percent),
}

impl MutationMiss {
    /// How `run` misses the `least` score, if it does. Without one, any survivor is a miss. It passes only if it would
    /// with every mutant that gbt did not judge as a survivor.
    pub fn of(
        run: &MutationRun,
        least: Option<Percent>,
        caveats: &[Caveat],
    ) -> Result<Option<Self>, Refusal> {
        require_whole(ResultKind::Mutants, caveats)?;
        let mut open = Caveat::of_mutants(run);
        open.retain(|caveat| !caveat.stops_gates());
        let count = |caveat: &Caveat| if let Caveat::Unjudged(_, count) = caveat { *count } else { 0 };
        let (score, unjudged) = (run.score(), open.iter().map(count).sum::<usize>());
        match Self::of_score(score, least) {
            None if Self::of_score(Score { survived: score.survived + unjudged, ..score }, least)
                .is_some() =>
            {
                Err(Refusal::Doubtful(open.remove(0)))
            }
            miss => Ok(miss),
        }
    }

    fn of_score(score: Score, least: Option<Percent>) -> Option<Self> {
        match least {
            _ if score.mostly_timeouts() => Some(Self::MostlyTimeouts),
            None => (score.survived > 0).then_some(Self::Survivors),
            Some(least) => {
                score.fraction().filter(|share| !least.is_met_by(*share)).map(|_| Self::Under(least))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_is_met_exactly_at_its_value() {
        for percent in 1..=100 {
            let threshold: Threshold = format!("line={percent}").parse().unwrap();
            let shortfall = |covered| threshold.shortfall(Ratio { covered, total: 100 });
            assert_eq!((shortfall(percent), shortfall(percent - 1)), (0, 1));
            assert_eq!(threshold.shortfall(Ratio::default()), 0);
        }
    }

    #[test]
    fn a_wrong_threshold_says_what_is_valid() {
        let error = |text: &str| text.parse::<Threshold>().unwrap_err();
        assert!(error("80").contains("CRITERION=PERCENT"));
        assert!(error("lanes=80").contains("function, line, statement"));
        assert!(error("line=101").contains("from 0 to 100"));
        assert!(error("line=NaN").contains("from 0 to 100"));
        assert!(error("line=80,5").contains("92.5"));
    }
}
