//! Why one mutant survived.

use gbt_model::Span;
use gbt_model::mutation::{MutantId, Reason};
use gbt_model::propagation::Gap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A survivor's explanation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Explained {
    /// How far its effect got.
    pub explanation: Explanation,
    /// Whether a bound kept some calls or values from being seen.
    pub sampled: bool,
    /// A test that was not compared, because its values vary between runs.
    pub set_aside: Option<String>,
    /// What the solver found, if it was asked.
    pub solved: Option<Solved>,
}

/// How far a survivor's effect got, with the evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Explanation {
    /// No test runs it.
    NotReached(Obstacle),
    /// It always computes the original's value.
    NotInfected(NotInfected),
    /// The state differs, but every call from test code gives the same output.
    Masked(Masked),
    /// A different output reaches a test, which passes anyway.
    NotAsserted(NotAsserted),
    /// It cannot be told.
    Unknown(Cause),
}

/// A place in a function, which is named by its path.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Location {
    pub function: String,
    /// The file, relative to the workspace root.
    pub file: String,
    pub span: Span,
}

/// What keeps tests from a place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    /// Tests reach the part `at` that chooses, and never take the way whose `outcome` this clause describes.
    #[expect(missing_docs, reason = "the variant says what its fields are")]
    Branch { at: Location, outcome: String },
    /// Tests start this statement, and never get past it.
    Statement(Location),
    /// No test calls this function, or any function that names it.
    Uncalled(Location),
    /// The way to this place cannot be followed.
    Untraced(Location),
    /// No value matches an alternative of this pattern.
    Unmatched(Location),
}

/// The values that tests gave a mutant that never made a difference.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NotInfected {
    /// Each operand that a test can change, or else the expression, with the distinct values seen.
    pub seen: Vec<SeenValues>,
    /// Some of the calls that got there.
    pub calls: Vec<String>,
    /// What would make a difference.
    pub wanted: Wanted,
}

/// The values that an expression had.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeenValues {
    /// Its text. It is `None` for the mutated expression itself.
    pub expression: Option<String>,
    /// Its distinct values, in ascending order.
    pub values: Vec<String>,
}

/// What would make a mutant differ from the original.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wanted {
    /// These expressions with these values, all at once.
    Values(Vec<(String, String)>),
    /// The mutated condition with this value.
    Condition(bool),
    /// Nothing: the two agree on every value of the operand's type.
    Nothing,
    /// It is not known.
    #[default]
    Unknown,
}

/// A difference that was lost on its way to the test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Masked {
    /// The test.
    pub test: String,
    /// The call that the test made, unless it could not be described.
    pub call: Option<String>,
    /// The first values that differed.
    pub infection: Option<Difference>,
    /// The statement that lost the difference; its function's name if no statement can be told.
    pub lost: Location,
    /// What still differed when that statement started.
    pub entering: Option<Difference>,
    /// The outermost call whose output still differed.
    pub visible: Option<CallDifference>,
    /// What would carry it past that statement.
    pub wanted: Wanted,
}

/// A different output that a test let pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NotAsserted {
    /// The test.
    pub test: String,
    /// The call that it made.
    pub call: CallDifference,
    /// The first values that differed.
    pub infection: Option<Difference>,
}

/// One value in the original and in the mutant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Difference {
    /// The variable. It is `None` for a return value, or the value of the mutated expression.
    pub variable: Option<String>,
    pub original: String,
    pub mutant: String,
}

/// A call whose output differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallDifference {
    /// The call, with its arguments.
    pub call: String,
    /// The first output that differs.
    pub output: Difference,
}

/// Why something cannot be told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// `gap` keeps a value of the function with this path from being fingerprinted.
    #[expect(missing_docs, reason = "the variant says what its fields are")]
    Gap { function: String, gap: Gap },
    /// This test gives other values each time that it runs.
    Varies(String),
    /// This test does not pass when it is traced.
    Fails(String),
    /// In this test the mutant runs on a thread of the product's, or in a closure that outlives its function.
    Detached(String),
    /// The mutant did not run within the calls that were sampled.
    BeyondSample,
    /// The mutant changes a call that is given no variable, so its effect lies in a static or outside the process.
    ActsElsewhere,
    /// Its place could not be probed, for this reason.
    NotProbed(String),
    /// No input reaches it and ends normally in both versions; this many were left out.
    NoInputs(u64),
}

/// What the solver says about a survivor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Solved {
    /// A call tells it from the original, and was seen to. What each did reads like "gives `4`" or "panics".
    #[expect(missing_docs, reason = "the variant says what its fields are")]
    Kills { call: String, original: String, mutant: String },
    /// No input does. Only an earlier release's findings have limits here, and then mean [`Solved::NoneWithin`].
    Equivalent(Vec<String>),
    /// It could not tell, for this reason.
    Undecided(String),
    /// No input does within these limits.
    NoneWithin(Vec<String>),
}

impl Explained {
    /// Whether the mutant is proved equivalent, for all inputs.
    pub fn is_equivalent(&self) -> bool {
        self.solved == Some(Solved::Equivalent(Vec::new()))
    }
}

impl From<Explanation> for Explained {
    fn from(explanation: Explanation) -> Self {
        Self { explanation, sampled: false, set_aside: None, solved: None }
    }
}

impl Masked {
    /// A difference in `test` of which nothing is known but the function that lost it.
    pub fn within(lost: Location, test: &str) -> Self {
        Self {
            test: test.to_owned(),
            call: None,
            infection: None,
            lost,
            entering: None,
            visible: None,
            wanted: Wanted::Unknown,
        }
    }
}

impl Explanation {
    /// Its reason.
    pub fn reason(&self) -> Reason {
        match self {
            Self::NotReached(_) => Reason::NotReached,
            Self::NotInfected(_) => Reason::NotInfected,
            Self::Masked(_) => Reason::Masked,
            Self::NotAsserted(_) => Reason::NotAsserted,
            Self::Unknown(_) => Reason::Unknown,
        }
    }

    /// The place other than the mutant's that it points to.
    pub fn location(&self) -> Option<&Location> {
        match self {
            Self::NotReached(
                Obstacle::Branch { at, .. }
                | Obstacle::Statement(at)
                | Obstacle::Uncalled(at)
                | Obstacle::Untraced(at)
                | Obstacle::Unmatched(at),
            ) => Some(at),
            Self::Masked(masked) => Some(&masked.lost),
            _ => None,
        }
    }

    /// As [`Explanation::location`], to move it.
    pub fn location_mut(&mut self) -> Option<&mut Location> {
        match self {
            Self::NotReached(
                Obstacle::Branch { at, .. }
                | Obstacle::Statement(at)
                | Obstacle::Uncalled(at)
                | Obstacle::Untraced(at)
                | Obstacle::Unmatched(at),
            ) => Some(at),
            Self::Masked(masked) => Some(&mut masked.lost),
            _ => None,
        }
    }

    /// The one test or assertion that its advice asks for, if that is definite. `function` holds the mutant.
    fn remedy<'a>(&'a self, function: &'a str) -> Option<Remedy<'a>> {
        let assertion = |found: &'a CallDifference| {
            Remedy::Assert(&found.call, &found.output.variable, &found.output.original)
        };
        match self {
            Self::NotReached(obstacle) => Some(Remedy::Reach(obstacle)),
            Self::NotInfected(NotInfected { wanted: wanted @ Wanted::Values(_), .. })
            | Self::Masked(Masked { wanted: wanted @ Wanted::Values(_), .. }) => {
                Some(Remedy::Give(function, wanted))
            }
            Self::Masked(masked) => masked.visible.as_ref().map(assertion),
            Self::NotAsserted(unasserted) => Some(assertion(&unasserted.call)),
            Self::NotInfected(_) | Self::Unknown(_) => None,
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Remedy<'a> {
    Reach(&'a Obstacle),
    Give(&'a str, &'a Wanted),
    /// A call, the output, and the value to expect.
    Assert(&'a str, &'a Option<String>, &'a str),
}

/// Groups the survivors that ask for the same new test or assertion. Each is given with its function's path.
/// Groups and their members keep the order given.
pub fn groups<'a>(
    survivors: impl IntoIterator<Item = (MutantId, &'a str, &'a Explanation)>,
) -> Vec<Vec<MutantId>> {
    let (mut groups, mut by_remedy) = (Vec::<Vec<MutantId>>::new(), BTreeMap::new());
    for (id, function, explanation) in survivors {
        let new = groups.len();
        let index =
            explanation.remedy(function).map_or(new, |remedy| *by_remedy.entry(remedy).or_insert(new));
        if index == new {
            groups.push(Vec::new());
        }
        groups[index].push(id);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unasserted(call: &str, mutant: &str) -> Explanation {
        let output = Difference { variable: None, original: "1".into(), mutant: mutant.into() };
        let call = CallDifference { call: call.into(), output };
        Explanation::NotAsserted(NotAsserted { test: "t".into(), call, infection: None })
    }

    #[test]
    fn survivors_that_one_assertion_kills_are_one_group_and_unknown_ones_stand_alone() {
        let unknown = || Explanation::Unknown(Cause::BeyondSample);
        let all =
            [unasserted("f(1)", "2"), unknown(), unasserted("f(2)", "2"), unasserted("f(1)", "3"), unknown()];
        let groups = groups(all.iter().zip(0..).map(|(explanation, id)| (MutantId(id), "f", explanation)));
        let ids: Vec<Vec<u64>> = groups.iter().map(|group| group.iter().map(|id| id.0).collect()).collect();
        assert_eq!(ids, [vec![0, 3], vec![1], vec![2], vec![4]]);
    }
}
