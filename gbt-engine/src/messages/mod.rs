//! The work of `--messages`: coverage's probes, with channels, locks and threads redirected to the runtime's.

mod controlled;
mod explore;
mod failures;
mod record;
mod replay;
mod routes;
mod scripts;
mod stored;

use controlled::{Controlled, OrderOutcome, run_controlled};
pub use explore::Budget;
pub use record::{RecordedMessages, messages};
pub(crate) use record::{build, record};
pub use replay::{ReplayFailure, ReplayReport, ReplayRequest, replay};
pub(crate) use stored::{forget, load};

use crate::rewriting::{Build, BuiltUnit, load_program};
use gbt_model::Outcome;
use gbt_model::messages::{Graph, Reach};
use gbt_model::words::some_of;
use gbt_passes::Redirected;
use gbt_runner::{TestCase, TestKind, Workspace};
use std::collections::{BTreeMap, BTreeSet};

/// The threads, channels and sites in the source of `build`, each crate as it was compiled. Sites that are not
/// redirected are left out, since they could never be seen to be covered.
fn graph(workspace: &Workspace, build: &Build) -> Graph {
    let units: Vec<_> = redirected(build).collect();
    gbt_syntax::with_stack(|| {
        let crates: Vec<_> = units
            .iter()
            .map(|(unit, _)| {
                load_program(&workspace.root, &unit.target, gbt_syntax::Cfg::from_lines(&unit.cfg))
            })
            .collect();
        let mut graph = gbt_passes::messages::message_graph(&crates);
        for (program, (_, redirected)) in crates.iter().zip(&units) {
            let is_own = |name: &str| program.files.iter().any(|file| file.context.file == name);
            graph.sites.retain(|site| redirected.reach.watches(site.op) || !is_own(&site.at.file));
        }
        graph
    })
}

fn redirected(build: &Build) -> impl Iterator<Item = (&BuiltUnit, &Redirected)> {
    build.units.iter().filter_map(|unit| Some((unit, unit.output.as_ref()?.redirected.as_ref()?)))
}

/// What `build` cannot watch, each as a sentence. Some of it matters only to one who `explores`.
fn blind_spots(build: &Build, explores: bool) -> Vec<String> {
    let spot = |(unit, redirected): (&BuiltUnit, &Redirected)| {
        let what = match redirected.reach {
            Reach::Everything => return None,
            Reach::NoLocks => "locks",
            Reach::Threads => "locks and channels",
            Reach::Nothing => "locks, channels and threads",
        };
        Some(format!("std's {what} in {} are not watched: {}", unit.target.label(), redirected.reason))
    };
    let mut spots: Vec<_> = redirected(build).filter_map(spot).collect();
    spots.dedup();
    let calls = || build.units.iter().filter_map(|unit| Some(&unit.output.as_ref()?.calls));
    let lost: BTreeSet<_> = calls().flat_map(|calls| &calls.lost).collect();
    if let Some((_, error)) = lost.first() {
        let places = some_of(lost.iter().map(|(what, _)| what.as_str()), 3);
        spots.push(format!("what does not compile when it is watched is left alone: {places} ({error})"));
    }
    let unwatched: BTreeMap<_, _> = calls().flat_map(|calls| &calls.unwatched).rev().collect();
    if !unwatched.is_empty() {
        let names: Vec<_> = unwatched.iter().map(|(name, at)| format!("`{name}` ({at})")).collect();
        spots.push(format!("gbt does not watch or reorder what happens inside {}", names.join(", ")));
    }
    if explores && calls().any(|calls| calls.has_atomics) {
        spots.push("atomics are taken as sequentially consistent, so a fault that needs a weaker `Ordering` is not found".to_owned());
    }
    spots
}

/// Marks the doctests that did not compile as ignored, and says so. rustdoc reads the original text, so a
/// doctest cannot hand std's channel to a function that now takes the stand-in.
fn set_aside_doctests(tests: &mut [TestCase]) -> Vec<String> {
    let set_aside = |case: &mut TestCase| match &mut case.kind {
        TestKind::Decided { outcome: outcome @ Outcome::Failed, output } if output.contains("__gbt") => {
            *outcome = Outcome::Ignored;
            Some(format!("{} is ignored: it passes std's types to code that is redirected", case.name))
        }
        _ => None,
    };
    tests.iter_mut().filter_map(set_aside).collect()
}
