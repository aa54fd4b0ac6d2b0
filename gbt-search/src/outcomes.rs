//! How a mutant shows, in words.

use crate::api::template;
use crate::hunt::Noticed;
use crate::{Api, Candidate};
use gbt_model::generation::{Access, CandidateEnding, Check, CheckRoot, Stated};
use gbt_model::words::code;

/// What the original and a mutant do, in words, given the `checks` of the first.
pub(crate) fn describe(api: &Api, candidate: &Candidate, checks: &[Check], noticed: &Noticed) -> [String; 2] {
    let (failed, mutated) = match noticed {
        Noticed::Checks(failed, mutated) => (failed, mutated),
        Noticed::Ending(
            CandidateEnding::OutOfSteps | CandidateEnding::TimedOut | CandidateEnding::Waiting,
        ) => {
            return ["returns", "does not end"].map(String::from);
        }
        Noticed::Ending(_) => return ["returns", "panics"].map(String::from),
    };
    let last = candidate.all_calls().len() as u32 - 1;
    let counterpart = |own: &Check| {
        let is_alike =
            |other: &&Check| std::mem::discriminant(&other.seen) == std::mem::discriminant(&own.seen);
        mutated
            .iter()
            .filter(is_alike)
            .find(|other| (other.call, other.root, &other.path) == (own.call, own.root, &own.path))
    };
    let rank = |check: &&Check| (check.call != last, counterpart(check).is_none(), check.path.len());
    let Some(own) = failed.iter().map(|at| &checks[*at]).min_by_key(rank) else { return Default::default() };
    let other = counterpart(own).or_else(|| {
        let beside =
            |other: &&Check| (other.call, other.root) == (own.call, own.root) && !checks.contains(other);
        mutated.iter().find(beside)
    });
    let called = &api[candidate.all_calls()[own.call as usize].callable];
    let words = |check: &Check| {
        let mut subject = match check.root {
            CheckRoot::Result if check.call == last => "result".to_owned(),
            CheckRoot::Result => format!("{}(…)", called.name),
            CheckRoot::Before(index) | CheckRoot::After(index) => {
                called.parameters[index as usize].name.clone()
            }
        };
        let (way, end) = check.path.split_at(check.path.len() - usize::from(check.seen == Stated::Present));
        for access in way {
            subject += &match access {
                Access::Item(index) => format!("[{index}]"),
                Access::Part(index) => format!(".{index}"),
                Access::View(view) => {
                    let view = &api.callables[*view as usize];
                    format!(".{}{}", view.name, if view.is_call() { "()" } else { "" })
                }
                _ => String::new(),
            };
        }
        let value = match (&check.seen, end) {
            (Stated::Literal(text, _) | Stated::Debug(text), _) => text.clone(),
            (Stated::Display(text), _) => format!("{text:?}"),
            (Stated::Length(length), _) => format!("[_; {length}]"),
            (_, [Access::View(view)]) => template::shorten(&api.callables[*view as usize].template),
            (_, [Access::None]) => "None".into(),
            (_, access) => format!("{:?}(_)", access.first().unwrap_or(&Access::Some)),
        };
        let wrap = |value: String, access: &Access| format!("{access:?}({value})");
        match (&check.seen, &*subject) {
            (Stated::Display(_), "result") if way.contains(&Access::Err) => {
                format!("gives an error that reads {}", code(value))
            }
            (Stated::Display(_), "result") => format!("gives a value that reads {}", code(value)),
            (_, "result") => format!("gives {}", code(way.iter().rev().fold(value, wrap))),
            _ => format!("has {} = {}", code(subject), code(value)),
        }
    };
    [words(own), other.map_or("does not".into(), words)]
}
