//! The inputs that end badly: one for each cause, and a test where the documentation promises the panic.

use crate::api::{Api, CalledFunction};
use crate::budget::WorkMeter;
use crate::candidate::PlannedCall;
use crate::minimise::Minimiser;
use crate::{Candidate, Goals, Scrutiny};
use gbt_model::FunctionKey;
use gbt_model::generation::{CallPanic, CandidateEnding};
use std::collections::BTreeMap;
use std::io;

/// How many inputs of one cause are minimised. The smallest of them is kept.
const TRIES: usize = 2;

/// The work for shrinking one input, once the stage has had its share.
const LEAST_SHRINKING: std::time::Duration = std::time::Duration::from_millis(100);

/// The kinds of panic that Rust itself raises: the words in their messages, and those by which documentation would promise them.
const BUILT_IN: [(&[&str], &[&str]); 5] = [
    (&["attempt to divide", "attempt to calculate"], &["zero", " 0", "`0`"]),
    (&["overflow"], &["overflow", "too large", "exceed"]),
    (
        &["out of bounds", "out of range", "slice index starts", "when slicing"],
        &["bound", "index", "range", "len"],
    ),
    (&["char boundary"], &["boundar"]),
    (&["internal error"], &[]),
];

/// The kind of a panic, if it is one of those.
fn built_in(message: &str) -> Option<(&'static [&'static str], &'static [&'static str])> {
    BUILT_IN.into_iter().find(|(signs, _)| signs.iter().any(|sign| message.contains(sign)))
}

/// A possible bug.
#[derive(Clone, Debug)]
pub struct Suspect {
    /// What happened.
    pub ending: CandidateEnding,
    pub(crate) candidate: Candidate,
}

/// What tells one bad ending from another, as far as a quick run shows it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Symptom {
    how: Failure,
    /// The function that the test called.
    called: Option<FunctionKey>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Failure {
    /// Where it is, and the [`stem`] of its message.
    Panic(String, String),
    Crash,
    Endless,
    Stuck,
}

impl Failure {
    fn of(ending: &CandidateEnding) -> Option<Self> {
        Some(match ending {
            CandidateEnding::Panicked(panic) => {
                // A function that tracks its caller blames whichever line of the harness has called it.
                let place = if panic.place.starts_with('/') { "" } else { &panic.place };
                // One line can hold several of Rust's checks, but seldom two messages of its own.
                let is_told_apart = built_in(&panic.message).is_some() || place.is_empty();
                Self::Panic(
                    place.to_owned(),
                    if is_told_apart { stem(&panic.message) } else { String::new() },
                )
            }
            CandidateEnding::Crashed(_) => Self::Crash,
            CandidateEnding::OutOfSteps => Self::Endless,
            CandidateEnding::TimedOut => Self::Stuck,
            _ => return None,
        })
    }
}

impl Symptom {
    pub fn of(api: &Api, candidate: &Candidate, ending: &CandidateEnding) -> Option<Self> {
        let how = Failure::of(ending)?;
        let call = match ending {
            CandidateEnding::Panicked(panic) => candidate.all_calls().get(panic.call as usize).copied(),
            _ => None,
        };
        Some(Self { how, called: api[call.unwrap_or(candidate.last()).callable].key() })
    }

    /// Whether the call of `input` that failed is sure to be of the product, and not of a test's helper.
    pub fn is_in_product(&self, api: &Api, input: &Candidate) -> bool {
        let is_helper = |call: &&PlannedCall| {
            api[call.callable].function.is_none() && !api[call.callable].reaches.is_empty()
        };
        self.called.is_some() && (self.is_panic() || !input.all_calls().iter().any(is_helper))
    }

    pub fn is_panic(&self) -> bool {
        matches!(self.how, Failure::Panic(..))
    }

    /// What is at fault, given the `ending` of a thorough run: the innermost function of the crate, and its line if the
    /// panic is that function's own. `None` for a panic in no function of the crate.
    fn cause(&self, api: &Api, goals: &Goals, ending: &CandidateEnding) -> Option<(Failure, String)> {
        let (CandidateEnding::Panicked(panic), Failure::Panic(place, _)) = (ending, &self.how) else {
            return Some((self.how.clone(), format!("{:?}", self.called)));
        };
        let path = format!("{}::", api.crate_name);
        let is_own = |frame: &&String| {
            frame.trim_start_matches(['<', '&']).starts_with(&path) || frame.contains(&format!(" as {path}"))
        };
        // Optimised code may have no frame of its own.
        let Some(frame) = panic.frames.iter().find(is_own) else {
            return self.called.map(|_| (self.how.clone(), String::new()));
        };
        let name =
            frame.split("::").filter(|name| !name.starts_with('{') && !name.starts_with('<')).last()?;
        let (file, line) = place
            .rsplit_once(':')
            .and_then(|(file, line)| Some((file, line.parse().ok()?)))
            .unwrap_or_default();
        let holds_place = goals.functions.iter().any(|function| {
            function.file == file
                && (function.span.start.line..=function.span.end.line).contains(&line)
                && function.name.ends_with(name)
        });
        Some(match holds_place {
            true => (self.how.clone(), String::new()),
            false => (Failure::Panic(String::new(), stem(&panic.message)), frame.clone()),
        })
    }
}

/// A panic's message without the values in it.
fn stem(message: &str) -> String {
    if let Some((signs, _)) = built_in(message) {
        return signs[0].to_owned();
    }
    let end =
        [": ", "; ", " of `", "\n", " '", " \""].into_iter().filter_map(|mark| message.find(mark)).min();
    let end = end.filter(|_| !message.starts_with("assertion failed")).unwrap_or(message.len());
    let words = message[..end]
        .split(' ')
        .take(8)
        .map(|word| word.replace(|letter: char| letter.is_ascii_digit() || letter == '-', ""));
    Vec::from_iter(words).join(" ")
}

/// The panic that `candidate` ends in, if the function that it calls last promises it.
pub(crate) fn promised<'a>(
    api: &Api,
    candidate: &Candidate,
    ending: &'a CandidateEnding,
) -> Option<&'a CallPanic> {
    let CandidateEnding::Panicked(panic) = ending else { return None };
    let CalledFunction { documentation, .. } = api[candidate.last().callable].function.as_ref()?;
    let promise = &documentation[documentation.find("panic")?..];
    let is_denied = ["never panic", "not panic", "n't panic", "without panic", "of panic"]
        .iter()
        .any(|words| documentation.contains(words));
    let is_meant =
        built_in(&panic.message).is_none_or(|(_, words)| words.iter().any(|word| promise.contains(word)));
    let is_last = panic.call as usize + 1 == candidate.all_calls().len();
    (is_last && (!is_denied || documentation.contains("# panic")) && is_meant).then_some(panic)
}

/// Sorts what the search `found` into possible bugs, and the candidates whose panic is [`promised`].
/// A call counts if it may run a function that `is_wanted`.
pub(crate) fn examine(
    api: &Api,
    goals: &Goals,
    meter: &mut WorkMeter<'_>,
    found: &BTreeMap<Symptom, Candidate>,
    is_wanted: &dyn Fn(&FunctionKey) -> bool,
) -> io::Result<(Vec<Suspect>, Vec<Candidate>)> {
    let (mut causes, mut documented) = (BTreeMap::<_, Vec<Suspect>>::new(), Vec::new());
    let mut pending = Vec::from_iter(found);
    let is_asked_for = |symptom: &Symptom| {
        let mut called = api.targets().filter(|id| api[*id].key() == symptom.called).peekable();
        called.peek().is_none() || called.flat_map(|id| &api[id].reaches).any(is_wanted)
    };
    pending.retain(|(symptom, _)| is_asked_for(symptom));
    // A crash or a hang is slow to shrink, and must leave the panics their turn.
    pending.sort_by_cached_key(|(symptom, candidate)| {
        (!matches!(symptom.how, Failure::Panic(..)), candidate.size())
    });
    let (mut examined, end) = (Vec::<Symptom>::new(), meter.limit);
    for (symptom, candidate) in pending {
        // A constructor that hangs or crashes shows in every method's candidates, and each try is slow.
        let is_known = |call: &&PlannedCall| {
            examined.contains(&Symptom { called: api[call.callable].key(), ..symptom.clone() })
        };
        let mut candidate = candidate.clone();
        if let Failure::Panic(place, _) = &symptom.how {
            // Frames are slow to get, and only tell apart the panics that are not at a line of the crate.
            let called = &api[candidate.last().callable].function;
            let may_be_promised =
                called.as_ref().is_some_and(|function| function.documentation.contains("panic"));
            let alike = examined.iter().filter(|known| known.how == symptom.how).count();
            if alike > 0 && meter.spent > end || alike >= TRIES && !place.is_empty() && !may_be_promised {
                continue;
            }
            let ending = meter.run_one(&candidate, Scrutiny::Confirm)?.ending;
            let CandidateEnding::Panicked(panic) = &ending else { continue };
            candidate = candidate
                .ending_at(api, panic.call)
                .filter(|_| candidate.calls.len() == 1)
                .unwrap_or(candidate);
            let is_promised =
                promised(api, &candidate, &meter.run_one(&candidate, Scrutiny::Cover)?.ending).is_some();
            let tried = |cause| causes.get(&cause).map_or(0, Vec::len);
            if !is_promised && symptom.cause(api, goals, &ending).is_none_or(|cause| tried(cause) >= TRIES) {
                continue;
            }
        } else if candidate.all_calls().iter().any(is_known) {
            continue;
        }
        if meter.is_spent() {
            meter.stage(0, LEAST_SHRINKING);
        }
        let smallest = Minimiser::new(api, meter).minimise(candidate.clone(), &mut |meter, trial| {
            let shown = Symptom::of(api, trial, &meter.run_one(trial, Scrutiny::Cover)?.ending);
            Ok(shown.is_some_and(|shown| {
                shown == *symptom || shown.how == symptom.how && !matches!(shown.how, Failure::Panic(..))
            }))
        })?;
        examined.push(Symptom { called: api[smallest.last().callable].key(), ..symptom.clone() });
        // With more steps, an input that was merely slow finishes.
        for candidate in [smallest, candidate] {
            let ending = meter.run_one(&candidate, Scrutiny::Confirm)?.ending;
            if promised(api, &candidate, &ending).is_some() {
                documented.push(candidate);
                break;
            } else if let Some(cause) =
                Symptom::of(api, &candidate, &ending).and_then(|shown| shown.cause(api, goals, &ending))
            {
                causes.entry(cause).or_default().push(Suspect { ending, candidate });
                break;
            }
        }
    }
    let smallest =
        causes.into_values().filter_map(|all| all.into_iter().min_by_key(|suspect| suspect.candidate.size()));
    Ok((smallest.collect(), documented))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_that_differ_only_in_values_have_one_stem() {
        assert_eq!(
            stem("index out of bounds: the len is 3 but the index is 7"),
            stem("range end index 1 out of range for slice of length 0")
        );
        assert_eq!(stem("no key 'a' in row 3"), stem("no key 'bc' in row 41"));
        assert_eq!(
            stem("byte index 1 is not a char boundary; it is inside 'é'"),
            stem("byte index 12 is not a char boundary; it is inside 'ß'")
        );
        assert_ne!(stem("assertion failed: a < b"), stem("assertion failed: c"));
    }
}
