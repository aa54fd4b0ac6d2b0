//! What results leave unsaid. Every format shows it, and a gate refuses to judge where it could hide a miss.

use gbt_model::mutation::{MutationRun, Omission, Shard};
use gbt_model::words::{counted, some_of};
use serde::Serialize;
use std::fmt;

/// The most files, tests or shards that a caveat names.
const NAMED: usize = 3;

/// One way in which some results are not the whole truth about the workspace as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caveat {
    /// These files changed after the results were made.
    Stale(ResultKind, Vec<String>),
    /// A part of the store cannot be read, for this reason.
    Unreadable(ResultKind, String),
    /// These flags left out some tests or code.
    Filtered(ResultKind, String),
    /// The counts of these tests were lost.
    Unheard(Vec<String>),
    /// The change touches these members, which were not measured and which no flag left out.
    Unmeasured(ResultKind, Vec<String>),
    /// The change touches code at these places, which this build does not compile.
    Uncompiled(Vec<String>),
    /// These shards of the mutants have not been merged.
    MissingShards(Vec<Shard>),
    /// So many mutants have no verdict, for this reason.
    Unjudged(Omission, usize),
}

/// The kinds of result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it")]
pub enum ResultKind {
    Coverage,
    Mutants,
    Properties,
    Messages,
}

/// What is amiss, in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it")]
pub enum CaveatKind {
    Stale,
    Filtered,
    Missing,
}

impl Caveat {
    /// What `run` says of itself: the shards and the verdicts that it lacks.
    pub fn of_mutants(run: &MutationRun) -> Vec<Self> {
        let siblings = run.shards.first().into_iter().flat_map(|shard| shard.siblings());
        let missing = Vec::from_iter(siblings.filter(|shard| !run.shards.contains(shard)));
        let unjudged = [Omission::Filtered, Omission::RunsInBuild, Omission::NeedsBuild].map(|why| {
            let in_shards =
                run.unjudged.iter().filter(|one| !missing.iter().any(|shard| shard.holds(one.id)));
            (why, in_shards.filter(|one| one.why == why).count())
        });
        let unjudged = unjudged.into_iter().filter(|(_, count)| *count > 0);
        let missing = (!missing.is_empty()).then_some(Self::MissingShards(missing));
        missing.into_iter().chain(unjudged.map(|(why, count)| Self::Unjudged(why, count))).collect()
    }

    /// The results that it is about.
    pub fn about(&self) -> ResultKind {
        match self {
            Self::Stale(about, _)
            | Self::Unreadable(about, _)
            | Self::Filtered(about, _)
            | Self::Unmeasured(about, _) => *about,
            Self::Unheard(_) | Self::Uncompiled(_) => ResultKind::Coverage,
            Self::MissingShards(_) | Self::Unjudged(..) => ResultKind::Mutants,
        }
    }

    /// Its kind.
    pub fn kind(&self) -> CaveatKind {
        match self {
            Self::Stale(..) => CaveatKind::Stale,
            Self::Filtered(..) | Self::Unjudged(Omission::Filtered, _) => CaveatKind::Filtered,
            _ => CaveatKind::Missing,
        }
    }

    /// Whether it is only what the user asked for.
    pub fn is_chosen(&self) -> bool {
        matches!(self, Self::Filtered(..))
    }

    /// Whether a gate on its results cannot be judged at all. Lost counts can only lower a total, and the gate on
    /// mutants counts those that gbt did not judge against the score.
    pub fn stops_gates(&self) -> bool {
        !matches!(
            self,
            Self::Filtered(..)
                | Self::Unheard(_)
                | Self::Uncompiled(_)
                | Self::Unjudged(Omission::RunsInBuild | Omission::NeedsBuild, _)
        )
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |names: &[String]| some_of(names.iter().map(String::as_str), NAMED);
        match self {
            Self::Stale(about, files) => {
                let since = match about {
                    ResultKind::Coverage => "the tests ran, so coverage is stale; run them again",
                    ResultKind::Mutants => "`cargo gbt mutate` ran, so its verdicts are stale; run it again",
                    ResultKind::Properties => {
                        "`cargo gbt properties` ran, so feasibility is assumed until it runs again"
                    }
                    ResultKind::Messages => {
                        "`cargo gbt messages` ran, so messages are left out; run it again"
                    }
                };
                write!(f, "{} changed since {since}", list(files))
            }
            Self::Unreadable(_, why) => f.write_str(why),
            Self::Filtered(ResultKind::Mutants, flags) => {
                write!(f, "the verdicts are only of what these flags chose: {flags}")
            }
            Self::Filtered(_, flags) => write!(f, "coverage is only of what these flags chose: {flags}"),
            Self::Unheard(tests) => {
                write!(f, "counts were lost in {}, so code that ran may be shown as not covered", list(tests))
            }
            Self::Unmeasured(_, members) => write!(
                f,
                "the change touches {}, which Cargo does not select by default; pass --workspace, or choose \
                 members with --package",
                list(members)
            ),
            Self::Uncompiled(places) => write!(
                f,
                "this build does not compile the change at {}; choose its features or its platform to have it reviewed",
                list(places)
            ),
            Self::MissingShards(shards) => {
                let names = Vec::from_iter(shards.iter().map(Shard::to_string));
                write!(f, "shards are missing: {}; add them with `cargo gbt merge`", list(&names))
            }
            Self::Unjudged(Omission::Filtered, count) => write!(
                f,
                "filters left {} without a verdict; run `cargo gbt mutate` without them, give `report` the same \
                 change, or make them settings",
                counted(*count, "mutant")
            ),
            Self::Unjudged(Omission::RunsInBuild, count) => write!(
                f,
                "there is no verdict on {} that a build script or a procedural macro runs and no test kills; test \
                 that code directly, or skip it",
                counted(*count, "mutant")
            ),
            Self::Unjudged(Omission::NeedsBuild, count) => write!(
                f,
                "there is no verdict on {} that would change a constant or an exported macro, since each takes a \
                 build of its own; `cargo gbt mutate --rebuild` judges them",
                counted(*count, "mutant")
            ),
        }
    }
}
