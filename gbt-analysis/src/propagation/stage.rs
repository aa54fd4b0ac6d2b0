//! How far a mutant's effect got in one test, from surveys of the original and of the mutant.

use super::{Cause, Plans};
use gbt_model::propagation::{DirectCall, GapKind, Level, Print, Sample, Site, TracedEvent, Visits};
use std::collections::BTreeSet;

/// What one run of a test recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Survey {
    /// The calls from test code, in the order in which they ended.
    pub calls: Vec<DirectCall>,
    /// The values at watched points.
    pub samples: Vec<Sample>,
    /// Whether the run was ended at a bound.
    pub cut: bool,
}

impl Survey {
    /// Takes in one event.
    pub fn add(&mut self, event: TracedEvent) {
        match event {
            TracedEvent::Direct(call) => self.calls.push(call),
            TracedEvent::Sample(sample) => self.samples.push(sample),
            TracedEvent::Cut(_) => self.cut = true,
            _ => {}
        }
    }
}

/// A test on the original, with what differed between runs of it.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    /// Its first run.
    pub survey: Survey,
    /// How many calls every run made to the same functions, if a run then went otherwise.
    in_step: Option<usize>,
    /// The functions of which some call differed. A call that agreed may have done so by chance.
    varying: BTreeSet<Site>,
    varying_points: BTreeSet<Site>,
}

/// How far a mutant's effect got, from the least far to the furthest that it may have got.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants say what their fields are")]
pub enum Stage {
    /// It did not run.
    Unvisited,
    /// The test's values vary between runs, so nothing can be compared. A steady test outweighs it, unless that shows
    /// less than is known: it is `infected` if the mutant is known to make a difference in it.
    Varies { infected: bool },
    /// It made no difference.
    Clean,
    /// It may have made one, but none reached the test.
    Contained(Cause),
    /// It made a difference, which got furthest in the call `ordinal` from test code. There `function` lost it,
    /// with `depth` calls above its own.
    Masked { ordinal: u64, function: Site, depth: usize },
    /// A difference may have reached the test.
    Unknown(Cause),
    /// One did, in this call from test code.
    Surfaced { ordinal: u64 },
}

impl Stage {
    /// Whether this lies beyond `other`.
    pub fn is_beyond(&self, other: &Self) -> bool {
        let rank = |stage: &Self| match stage {
            Self::Unvisited => (0, 0),
            Self::Varies { infected: false } => (1, 0),
            Self::Clean => (2, 0),
            Self::Contained(_) => (3, 0),
            Self::Varies { infected: true } => (4, 0),
            Self::Masked { depth, .. } => (5, usize::MAX - depth),
            Self::Unknown(_) => (6, 0),
            Self::Surfaced { .. } => (7, 0),
        };
        rank(self) > rank(other)
    }
}

impl Baseline {
    /// A baseline of one run.
    pub fn new(survey: Survey) -> Self {
        Self { survey, ..Self::default() }
    }

    /// Takes in another run of the original.
    pub fn repeat(&mut self, again: &Survey) {
        let pairs = self.survey.calls.iter().zip(&again.calls);
        let in_step = pairs.clone().take_while(|(a, b)| a.function == b.function).count();
        if in_step < self.survey.calls.len().max(again.calls.len()) {
            self.in_step = Some(self.in_step.map_or(in_step, |known| known.min(in_step)));
        }
        for (first, second) in pairs.take(in_step) {
            if first.input != second.input || first.output.differs_from(&second.output) {
                self.varying.insert(first.function);
            }
            let points = first.points.iter().chain(&second.points).map(|visits| visits.point);
            self.varying_points
                .extend(points.filter(|point| visits(first, *point) != visits(second, *point)));
        }
    }

    /// Each call as its function, input and output, if all of them are seen whole and stay the same between runs.
    pub fn steady_calls(&self) -> Option<Vec<(Site, u64, u64)>> {
        let is_steady = self.in_step.is_none() && self.varying.is_empty() && self.varying_points.is_empty();
        let calls = || self.survey.calls.iter();
        let is_whole =
            !self.survey.cut && calls().all(|call| call.input.gap.is_none() && call.output.gap.is_none());
        let hashes = calls().map(|call| (call.function, call.input.hash, call.output.hash));
        (is_steady && is_whole).then(|| hashes.collect())
    }

    /// Whether a bound hid some of what `point` did.
    pub fn is_sampled(&self, point: Site) -> bool {
        let bounded = |print: &Print| {
            print.gap.as_ref().is_some_and(|gap| matches!(gap.kind, GapKind::TooLarge | GapKind::Budget))
        };
        let hidden = |call: &DirectCall| {
            visits(call, point).is_some_and(|visits| bounded(&visits.states) || bounded(&call.output))
        };
        self.survey.cut || self.survey.calls.iter().any(hidden)
    }

    /// How far the mutant at `point` got in `mutant`, its run of `test`. It is `infected` if that is known already.
    pub fn stage(&self, plans: &Plans, test: &str, point: Site, mutant: &Survey, infected: bool) -> Stage {
        let (mut furthest, mut varies) = (Stage::Unvisited, false);
        for (index, (original, changed)) in self.survey.calls.iter().zip(&mutant.calls).enumerate() {
            if self.in_step.is_some_and(|in_step| index >= in_step) || original.function != changed.function {
                varies = true;
                break;
            }
            let runs_here = visits(original, point).or(visits(changed, point)).is_some();
            let has_run = runs_here || furthest != Stage::Unvisited;
            if self.varying.contains(&original.function) || original.input != changed.input {
                varies |= runs_here;
            } else if original.output.differs_from(&changed.output) && has_run && !changed.detached {
                return Stage::Surfaced { ordinal: changed.ordinal };
            } else if self.varying_points.contains(&point) {
                varies |= runs_here;
            } else {
                let stage = compare(plans, test, point, [original, changed], infected);
                furthest = if stage.is_beyond(&furthest) { stage } else { furthest };
            }
        }
        varies |= self.survey.calls.len() != mutant.calls.len() && !self.survey.cut && !mutant.cut;
        // An opaque output that differed would also explain why the test went another way.
        if varies && !matches!(furthest, Stage::Unknown(_)) { Stage::Varies { infected } } else { furthest }
    }
}

fn visits(call: &DirectCall, point: Site) -> Option<&Visits> {
    call.points.iter().find(|visits| visits.point == point)
}

/// The stage of one call from test code, whose outputs are not known to have reached the test and differed.
fn compare(
    plans: &Plans,
    test: &str,
    point: Site,
    [original, mutant]: [&DirectCall; 2],
    infected: bool,
) -> Stage {
    let root = |call: &DirectCall| vec![Level { function: call.function, outputs: call.output.clone() }];
    let (levels, changed_levels, differs, doubt) = match (visits(original, point), visits(mutant, point)) {
        (None, None) => return Stage::Unvisited,
        (Some(a), Some(b)) => {
            let values = a.values.zip(b.values);
            let differs = values.map_or(infected, |(a, b)| a != b) || a.states.differs_from(&b.states);
            // A variable that is never read again is no part of the state, but its caller may see what it was given.
            let outputs = [a, b].into_iter().filter_map(|visits| Some(&visits.levels.last()?.outputs));
            let mut prints = [&a.states, &b.states].into_iter().chain(outputs);
            let doubt = prints.find_map(|print| print.gap.as_ref()).filter(|_| values.is_none());
            (a.levels.clone(), b.levels.clone(), differs, doubt)
        }
        _ => (root(original), root(mutant), true, None),
    };
    let pairs = || levels.iter().zip(&changed_levels);
    let same = pairs().take_while(|(a, b)| !a.outputs.differs_from(&b.outputs)).count();
    let differs = differs || same < pairs().count();
    if !differs && doubt.is_none() {
        return Stage::Clean;
    }
    let gap = |(a, b): (&Level, &Level)| {
        a.outputs.gap.as_ref().or(b.outputs.gap.as_ref()).map(|gap| plans.cause(a.function, gap))
    };
    let sealed = pairs().take(same).enumerate().rfind(|(_, pair)| gap(*pair).is_none());
    match (sealed, doubt) {
        (Some((depth, (level, _))), _) if differs => {
            Stage::Masked { ordinal: mutant.ordinal, function: level.function, depth }
        }
        (Some(_), Some(doubt)) => Stage::Contained(plans.cause(point, doubt)),
        _ => {
            let cause = pairs().next().and_then(gap).filter(|_| !mutant.detached);
            Stage::Unknown(cause.unwrap_or_else(|| Cause::Detached(test.to_owned())))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gbt_model::propagation::Gap;

    const POINT: Site = Site(7);
    /// Stands for an output that cannot be seen.
    const OPAQUE: u64 = 99;

    fn print(hash: u64) -> Print {
        Print { hash, gap: (hash == OPAQUE).then(|| Gap { kind: GapKind::Opaque, subject: "Secret".into() }) }
    }

    /// One call in which the point gave `value`, with the output of each call around it, outermost first.
    fn survey(value: u64, outputs: &[u64]) -> Survey {
        let levels = outputs
            .iter()
            .zip(1..)
            .map(|(output, depth)| Level { function: Site(depth << 20), outputs: print(*output) });
        let visits =
            Visits { point: POINT, values: Some(value), states: print(value), levels: levels.collect() };
        let call = DirectCall { output: print(outputs[0]), points: vec![visits], ..DirectCall::default() };
        Survey { calls: vec![call], ..Survey::default() }
    }

    fn stage(original: Survey, mutant: Survey) -> Stage {
        Baseline::new(original).stage(&Plans::default(), "t", POINT, &mutant, false)
    }

    #[test]
    fn the_outermost_difference_decides() {
        assert_eq!(stage(survey(1, &[5, 6]), survey(1, &[5, 6])), Stage::Clean);
        assert!(matches!(stage(survey(1, &[5, 6]), survey(2, &[5, 6])), Stage::Masked { depth: 1, .. }));
        assert!(matches!(stage(survey(1, &[5, 6]), survey(2, &[5, 7])), Stage::Masked { depth: 0, .. }));
        assert_eq!(stage(survey(1, &[5, 6]), survey(2, &[4, 7])), Stage::Surfaced { ordinal: 0 });
    }

    #[test]
    fn an_opaque_output_matters_only_if_a_difference_can_get_there() {
        assert_eq!(stage(survey(1, &[OPAQUE]), survey(1, &[OPAQUE])), Stage::Clean);
        assert!(matches!(
            stage(survey(1, &[OPAQUE, 6]), survey(2, &[OPAQUE, 6])),
            Stage::Masked { depth: 1, .. }
        ));
        let unknown = stage(survey(1, &[OPAQUE, 6]), survey(2, &[OPAQUE, 7]));
        assert!(matches!(unknown, Stage::Unknown(Cause::Gap { gap, .. }) if gap.subject == "Secret"));
    }

    #[test]
    fn what_differs_between_runs_of_the_original_proves_nothing() {
        for again in [survey(1, &[8]), survey(3, &[5]), Survey::default()] {
            let mut baseline = Baseline::new(survey(1, &[5]));
            baseline.repeat(&again);
            let stage = baseline.stage(&Plans::default(), "t", POINT, &survey(2, &[5]), false);
            assert_eq!(stage, Stage::Varies { infected: false });
        }
    }

    /// Catches `replace the body with true` in `Stage::is_beyond`, and 5 more.
    #[test]
    fn a_clean_run_is_beyond_one_that_varies_and_that_beyond_none() {
        let stage = Stage::Varies { infected: false };
        assert!(stage.is_beyond(&Stage::Unvisited));
        assert!(Stage::Clean.is_beyond(&Stage::Varies { infected: false }));
        assert!(!Stage::Unvisited.is_beyond(&Stage::Unvisited));
    }

    /// Catches `replace 2 with 3` in `Stage::is_beyond`, and 3 more.
    #[test]
    fn a_contained_difference_is_between_none_and_one_that_varies() {
        let stage = Stage::Contained(Cause::ActsElsewhere);
        assert!(stage.is_beyond(&Stage::Clean));
        let stage = Stage::Varies { infected: true };
        assert!(stage.is_beyond(&Stage::Contained(Cause::ActsElsewhere)));
    }

    /// Catches `replace 4 with 5` in `Stage::is_beyond`, and 2 more.
    #[test]
    fn a_masked_difference_is_beyond_one_that_varies() {
        let stage = Stage::Masked { ordinal: 2, function: POINT, depth: usize::MAX };
        assert!(stage.is_beyond(&Stage::Varies { infected: true }));
    }

    /// Catches `replace 5 with 6` in `Stage::is_beyond`, and 3 more.
    #[test]
    fn what_is_unknown_is_between_masked_and_surfaced() {
        let stage = Stage::Masked { ordinal: 2, function: POINT, depth: 4 };
        assert!(!stage.is_beyond(&Stage::Unknown(Cause::BeyondSample)));
        let stage = Stage::Surfaced { ordinal: 2 };
        assert!(stage.is_beyond(&Stage::Unknown(Cause::BeyondSample)));
    }
}
