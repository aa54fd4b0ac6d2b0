//! Explanations in words that need no knowledge of the theory.

use crate::text::verbatim;
use gbt_analysis::propagation::{
    CallDifference, Cause, Difference, Explained, Explanation, Findings, KillingTest, Location, Masked,
    NotAsserted, NotInfected, Obstacle, PathMeasures, Propagation, SeenValues, Solved, Wanted,
};
use gbt_model::mutation::Mutant;
use gbt_model::propagation::{Gap, GapKind};
use gbt_model::words::{Phrase, code, phrases};
use serde_json::Value;

/// The most characters of a value, a call or a clause that a sentence quotes.
const QUOTE_LIMIT: usize = 100;
/// The most values that a sentence lists.
const VALUES_SHOWN: usize = 6;

/// An explanation as sentences. Code stands between backticks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wording {
    /// What happened at the mutant.
    pub at_mutant: String,
    /// What happened at another place.
    pub elsewhere: Option<(Location, String)>,
    /// What else is worth knowing.
    pub notes: Vec<String>,
    /// What to do.
    pub advice: String,
}

impl Wording {
    /// Words what `findings` has about the survivor `mutant`, if anything. A test that kills it is the advice.
    pub fn of(mutant: &Mutant, findings: &Findings) -> Option<Self> {
        let propagation = findings.measured.get(&mutant.id).and_then(|measured| measured.as_ref().ok());
        let explained = findings
            .explained
            .get(&mutant.id)
            .map(|explained| Self::explaining(mutant, explained, propagation));
        let Some(KillingTest { file, name, is_new, is_made_up, .. }) = findings.tests.get(&mutant.id) else {
            return explained;
        };
        let mut wording =
            explained.unwrap_or_else(|| Self { at_mutant: "no test notices it".into(), ..Self::default() });
        wording.notes.retain(|note| !note.starts_with("`cargo gbt explain"));
        wording.notes.extend(
            is_made_up.then(|| "the test gives private code an input that its callers may never pass".into()),
        );
        let what = if *is_new {
            format!("add the test `{name}` to {file}")
        } else {
            format!("give `{name}` in {file} the marked assertions")
        };
        Some(Self { advice: format!("{what}; `cargo gbt harden {} --apply` does so", mutant.id), ..wording })
    }

    /// With its `propagation`, the advice can name a better path.
    fn explaining(mutant: &Mutant, explained: &Explained, propagation: Option<&Propagation>) -> Self {
        let mut wording = match &explained.explanation {
            Explanation::NotReached(obstacle) => not_reached(obstacle),
            Explanation::NotInfected(found) => not_infected(found),
            Explanation::Masked(found) => masked(found, propagation),
            Explanation::NotAsserted(found) => not_asserted(found),
            Explanation::Unknown(why) => {
                Self { at_mutant: cause(why), advice: remedy(why, mutant), ..Self::default() }
            }
        };
        let Self { notes, advice, .. } = &mut wording;
        if explained.sampled {
            notes.push("sampled: the tests made more calls, or larger values, than are recorded".into());
        }
        if let Some(test) = &explained.set_aside {
            notes.push(format!("`{test}` was not compared, since its values vary; it may get further there"));
        }
        match &explained.solved {
            Some(Solved::Kills { call, original, mutant }) => {
                let call = code(call);
                notes.push(format!("an input that kills it: {call} {original}, and the mutant {mutant}"));
                if !matches!(explained.explanation, Explanation::NotAsserted(_)) {
                    *advice = format!("add a test that {call} {original}");
                }
            }
            Some(Solved::Equivalent(limits)) if limits.is_empty() => {
                notes.push("proved equivalent: no input makes its function behave otherwise".into());
                *advice = ACCEPT.into();
            }
            Some(Solved::Equivalent(limits) | Solved::NoneWithin(limits)) => {
                notes.push(format!(
                    "the solver looked for an input that kills it: none found within {}",
                    limits.join(", ")
                ));
                // A difference that a test has shown lies beyond the bound, and its advice is better.
                if !matches!(explained.explanation, Explanation::NotAsserted(_) | Explanation::NotReached(_))
                {
                    *advice += "; a larger `--bound` may find such an input";
                }
            }
            Some(Solved::Undecided(why)) => notes.push(format!("the solver could not decide it: {why}")),
            None if lacks_an_input(&explained.explanation) => {
                let id = mutant.id;
                notes.push(format!("`cargo gbt explain {id}` looks for a test that kills it"));
            }
            None => {}
        }
        wording
    }

    /// All of it, a sentence a line.
    pub fn lines(&self) -> Vec<String> {
        let elsewhere =
            self.elsewhere.iter().map(|(at, text)| format!("{}:{}: {text}", at.file, at.span.start.line));
        let lines = [self.at_mutant.clone()].into_iter().chain(elsewhere).chain(self.notes.iter().cloned());
        lines.chain([format!("next: {}", self.advice)]).collect()
    }
}

const ACCEPT: &str = "accept it with a `// gbt: accept` comment that says why, or simplify the code";

fn lacks_an_input(explanation: &Explanation) -> bool {
    matches!(
        explanation,
        Explanation::NotInfected(NotInfected { wanted: Wanted::Unknown | Wanted::Nothing, .. })
            | Explanation::Masked(Masked { wanted: Wanted::Unknown, visible: None, .. })
    )
}

fn not_reached(obstacle: &Obstacle) -> Wording {
    let (at, label, advice) = match obstacle {
        Obstacle::Branch { at, outcome } => {
            let advice = format!("add a test in which {outcome}");
            (at, format!("tests get here, but it never happens that {}", clause(outcome)), advice)
        }
        Obstacle::Statement(at) => {
            let advice = format!("add a test that gets past line {}", at.span.start.line);
            (at, "tests start this statement, and never get past it".to_owned(), advice)
        }
        Obstacle::Uncalled(at) => {
            (at, "no test calls this function".to_owned(), format!("add a test that calls `{}`", at.function))
        }
        Obstacle::Unmatched(at) => {
            (at, String::new(), "add a test with a value that only this alternative matches".to_owned())
        }
        Obstacle::Untraced(at) => {
            (at, String::new(), format!("add a test that runs line {}", at.span.start.line))
        }
    };
    let elsewhere = (!label.is_empty()).then(|| (at.clone(), label));
    let at_mutant = if matches!(obstacle, Obstacle::Unmatched(_)) {
        "the alternative never matches"
    } else {
        "no test runs this"
    };
    Wording { at_mutant: at_mutant.into(), elsewhere, notes: Vec::new(), advice }
}

fn not_infected(found: &NotInfected) -> Wording {
    let observed = |SeenValues { expression, values }: &SeenValues| match expression {
        Some(expression) => format!("saw {} for {}", listed(values), quoted(expression)),
        None => format!("it only ever gave {}", listed(values)),
    };
    let seen: Vec<String> = found.seen.iter().map(observed).collect();
    let at_mutant = match seen.is_empty() {
        true => "every time that it ran, the mutant left the same state".to_owned(),
        false => format!("{}, where the mutant does the same", seen.join("; ")),
    };
    let advice = match &found.wanted {
        Wanted::Values(values) => add_values(values),
        Wanted::Condition(value) => {
            format!("add a test in which this condition is {value}, and assert on the result")
        }
        Wanted::Nothing => {
            "no value of the type that the tests used tells the two apart; if this code serves other types, test one".into()
        }
        Wanted::Unknown => {
            "add an input on which this code makes a difference"
                .into()
        }
    };
    let calls: Vec<_> = found.calls.iter().map(|call| quoted(call)).collect();
    let notes = (!calls.is_empty()).then(|| format!("it ran in calls such as {}", calls.join(", ")));
    Wording { at_mutant, elsewhere: None, notes: notes.into_iter().collect(), advice }
}

fn add_values(values: &[(String, String)]) -> String {
    let values: Vec<_> =
        values.iter().map(|(name, value)| format!("{} = {}", code(name), verbatim(value))).collect();
    format!("add {} to the tests, and assert on the result", values.join(" with "))
}

fn masked(found: &Masked, propagation: Option<&Propagation>) -> Wording {
    let Location { function, span, .. } = &found.lost;
    let entering = found.entering.as_ref().filter(|entering| Some(*entering) != found.infection.as_ref());
    let entering = entering.map_or(String::new(), |entering| format!(", although {}", difference(entering)));
    let call = found.call.as_ref().map_or("each call".to_owned(), |call| quoted(call));
    let mut notes = vec![format!("so {call} gives the test `{}` the same output", found.test)];
    let advice = if let Some(visible) = &found.visible {
        notes.push(differing(visible));
        format!("test that call directly: {}", assertion(visible))
    } else if let Wanted::Values(values) = &found.wanted {
        add_values(values)
    } else {
        let mut paths = propagation.into_iter().flat_map(|propagation| &propagation.paths);
        let hint =
            paths.find(|path| path.measures.ep > 0).map(|path| format!(", such as {}", code(&path.call)));
        format!(
            "add an input on which the difference outlasts line {}{}",
            span.start.line,
            hint.unwrap_or_default(),
        )
    };
    let label = format!("the difference is lost here, in `{function}` at line {}{entering}", span.start.line);
    let elsewhere = Some((found.lost.clone(), label));
    Wording { at_mutant: infection(found.infection.as_ref()), elsewhere, notes, advice }
}

fn not_asserted(found: &NotAsserted) -> Wording {
    Wording {
        at_mutant: infection(found.infection.as_ref()),
        elsewhere: None,
        notes: vec![format!("{}, and the test `{}` passes with both", differing(&found.call), found.test)],
        advice: format!("in `{}`, {}", found.test, assertion(&found.call)),
    }
}

fn infection(first: Option<&Difference>) -> String {
    first.map_or("the mutant makes a difference here".into(), difference)
}

fn difference(found: &Difference) -> String {
    let (original, mutant) = contrasted(&found.original, &found.mutant);
    let subject = found.variable.as_ref().map_or("the value".to_owned(), |name| format!("`{name}`"));
    format!("{subject} is {original}, and {mutant} in the mutant")
}

fn differing(found: &CallDifference) -> String {
    let (original, mutant) = contrasted(&found.output.original, &found.output.mutant);
    match &found.output.variable {
        None => format!("{} gives {original}, and {mutant} in the mutant", quoted(&found.call)),
        Some(name) => {
            format!("{} leaves `{name}` as {original}, and as {mutant} in the mutant", quoted(&found.call))
        }
    }
}

fn assertion(found: &CallDifference) -> String {
    let CallDifference { call, output: Difference { variable, original, mutant } } = found;
    // The start of a long value would not tell the two apart.
    let expected =
        if original == mutant { "the same as today, to its very end".into() } else { code(original) };
    match variable {
        None => format!("assert that {} gives {expected}", code(call)),
        Some(name) => format!("assert that `{name}` is {expected} after {}", code(call)),
    }
}

/// Why something cannot be told.
pub(super) fn cause(cause: &Cause) -> String {
    match cause {
        Cause::Gap { function, gap: Gap { kind, subject } } => match kind {
            GapKind::Opaque => {
                format!("`{function}` has a value of the type `{subject}`, which cannot be fingerprinted")
            }
            GapKind::Address => {
                format!("`{function}` has a value of the type `{subject}`, which holds an address")
            }
            GapKind::TooLarge => {
                format!("`{function}` has a value that is too large or too deep to fingerprint whole")
            }
            GapKind::Unreadable => {
                format!("`{subject}` cannot be read in `{function}`: it is moved, borrowed or hidden")
            }
            GapKind::Uncaptured => format!("the output of `{function}` cannot be captured"),
            GapKind::Suspended => {
                format!("`{function}` is suspended, and what it keeps meanwhile cannot be seen")
            }
            GapKind::Budget => format!("`{function}` ran more often than is recorded"),
        },
        Cause::Varies(test) => format!(
            "values vary between runs of the test `{test}`, as random numbers, time and hash order do"
        ),
        Cause::Fails(test) => format!("the test `{test}` does not pass while it is traced"),
        Cause::Detached(test) => {
            format!("in `{test}` it runs on another thread, or in a closure that outlives its function")
        }
        Cause::BeyondSample => "it makes no difference within the calls that were sampled".into(),
        Cause::ActsElsewhere => "this call is given no variable, so what it changes cannot be seen".into(),
        Cause::NotProbed(why) => format!("it cannot be traced: {why}"),
        Cause::NoInputs(0) => "no test reaches it".into(),
        Cause::NoInputs(_) => {
            "on every input that reaches it, a version panics, does not end, or returns NaN or an infinity"
                .into()
        }
    }
}

fn remedy(cause: &Cause, mutant: &Mutant) -> String {
    let directly = format!("test `{}` directly, on a small input", mutant.function);
    match cause {
        Cause::Gap { gap: Gap { kind: GapKind::Opaque | GapKind::Address, subject }, .. } => {
            format!("assert on what this code does to the `{subject}`, which gbt cannot see into")
        }
        Cause::Varies(test) => format!("give `{test}` fixed inputs and a fixed order, or {directly}"),
        Cause::ActsElsewhere => "assert on the call's effect".into(),
        _ => directly,
    }
}

/// `17 and 20`, or the ends of a long list.
fn listed(values: &[String]) -> String {
    match &Vec::from_iter(values.iter().map(|value| verbatim(value)))[..] {
        [first @ .., last] if values.len() > VALUES_SHOWN => {
            format!("{}, … and {last}", first[..VALUES_SHOWN - 1].join(", "))
        }
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        values => values.concat(),
    }
}

/// The texts anywhere in `evidence` that a sentence may have shortened.
pub(super) fn long_texts(evidence: &impl serde::Serialize) -> Vec<String> {
    let (mut pending, mut texts) = (vec![serde_json::json!(evidence)], Vec::new());
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) if text.len() > QUOTE_LIMIT / 2 => texts.push(text),
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.into_values()),
            _ => {}
        }
    }
    texts
}

pub(super) fn quoted(text: &str) -> String {
    code(shortened(text, 0))
}

/// `text`, with each piece of code in it shortened.
pub(super) fn clause(text: &str) -> String {
    let part = |phrase| match phrase {
        Phrase::Prose(text) => shortened(text, 0),
        Phrase::Code(text) => quoted(text),
    };
    phrases(text).into_iter().map(part).collect()
}

/// A path's first branches as one sentence.
pub(super) fn branches(path: &PathMeasures) -> String {
    let named = path.branches.iter().map(|branch| clause(branch)).collect::<Vec<_>>().join(", then ");
    match path.length.saturating_sub(path.branches.len() as u64) {
        0 if named.is_empty() => "no branch".to_owned(),
        0 => named,
        more => format!("{named}, and {more} more"),
    }
}

/// Two values that differ, quoted and shortened so that the first place where they do shows.
fn contrasted(a: &str, b: &str) -> (String, String) {
    // Only the start of a long value is kept as text.
    if a == b {
        return (quoted(a), "a value that differs further on".to_owned());
    }
    let common = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    let skip = if common > QUOTE_LIMIT * 3 / 4 { common - QUOTE_LIMIT / 2 } else { 0 };
    (code(shortened(a, skip)), code(shortened(b, skip)))
}

fn shortened(text: &str, skip: usize) -> String {
    let mut rest = text.chars().skip(skip);
    let kept: String = rest.by_ref().take(QUOTE_LIMIT).collect();
    format!("{}{kept}{}", if skip > 0 { "…" } else { "" }, if rest.next().is_some() { "…" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_boundary_reads_as_what_was_seen_and_what_to_add() {
        let seen =
            vec![SeenValues { expression: Some("age".into()), values: vec!["17".into(), "20".into()] }];
        let wanted = Wanted::Values(vec![("age".into(), "18".into())]);
        let wording = not_infected(&NotInfected { seen, calls: Vec::new(), wanted });
        assert!(wording.at_mutant.starts_with("saw 17 and 20 for `age`"));
        assert!(wording.advice.starts_with("add `age` = 18"));
    }

    #[test]
    fn long_values_are_cut_so_that_their_difference_shows() {
        let value = |middle| format!("{}{middle}{}", "é".repeat(300), "z".repeat(300));
        let (a, b) = contrasted(&value('A'), &value('B'));
        assert!(a.contains("éAz") && b.contains("éBz") && a.chars().count() == QUOTE_LIMIT + 4);
    }
}
