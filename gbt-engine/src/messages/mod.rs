//! The mode of `--messages`: coverage's probes, with channels, locks and threads redirected to the runtime's.

mod controlled;
mod explore;
mod record;
mod replay;
mod rewriter;
mod routes;
mod scripts;
mod stored;

use controlled::{Controlled, OrderOutcome, run_controlled};
pub use explore::Budget;
pub use record::{RecordedMessages, messages};
pub(crate) use record::{build, record};
pub use replay::{ReplayFailure, ReplayReport, ReplayRequest, replay};
pub(crate) use rewriter::Redirected;
pub(crate) use stored::{forget, load};

use crate::{Coverage, CrateSites};
use gbt_model::Outcome;
use gbt_model::messages::{Graph, Reach};
use gbt_program::CrateSource;
use gbt_runner::{Build, Mode, Result, Rewriter, TargetKind, TestCase, TestKind, Unit, Workspace};
use gbt_syntax::Cfg;
use serde::{Deserialize, Serialize};

/// What to record besides messages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Messages {
    /// The probes.
    pub coverage: Coverage,
    /// The most that is redirected in any crate.
    pub reach: Reach,
    /// Whether messages are given to their `Debug`, for a user who steps through a script.
    pub shows: bool,
}

impl Mode for Messages {
    const NAME: &'static str = "messages";
    type Output = CrateSites;

    fn runtime_cfgs(&self) -> Vec<String> {
        vec!["gbt_messages".to_owned()]
    }

    fn build_env(&self) -> Vec<(&'static str, String)> {
        vec![(gbt_model::messages::MODE_VAR, "1".to_owned())]
    }

    /// Test code is redirected too, or its channels would not fit the library's.
    fn rewrites(&self, kind: TargetKind) -> bool {
        kind != TargetKind::BuildScript
    }

    fn rewriter<'a>(&'a self, unit: &'a Unit) -> Result<impl Rewriter<Output = CrateSites> + 'a> {
        rewriter::Redirector::new(self, unit)
    }
}

/// The threads, channels and sites in the source of `build`, each crate as it was compiled. Sites that are not
/// redirected are left out, since they could never be seen to be covered.
fn graph(workspace: &Workspace, build: &Build<CrateSites>) -> Graph {
    let units: Vec<_> = redirected(build).collect();
    gbt_syntax::with_stack(|| {
        let load = |(target, unit): &(&gbt_runner::Target, &Redirected)| {
            let (root, name, cfg) =
                (target.root_file.as_std_path(), target.crate_name(), Cfg::from_lines(&unit.cfg));
            CrateSource::load(root, workspace.root.as_std_path(), &name, &cfg, |path| {
                std::fs::read_to_string(path)
            })
        };
        let crates: Vec<_> = units.iter().map(load).collect();
        let mut graph = gbt_passes::messages::message_graph(&crates);
        for (source, (_, unit)) in crates.iter().zip(&units) {
            let is_own = |file: &str| source.files.iter().any(|it| it.context.file == file);
            graph.sites.retain(|site| unit.reach.watches(site.op) || !is_own(&site.at.file));
        }
        graph
    })
}

fn redirected(build: &Build<CrateSites>) -> impl Iterator<Item = (&gbt_runner::Target, &Redirected)> {
    build.units.iter().filter_map(|unit| Some((&unit.target, unit.output.as_ref()?.redirected.as_ref()?)))
}

/// What `build` cannot watch, each as a sentence.
fn blind_spots(build: &Build<CrateSites>) -> Vec<String> {
    let spot = |(target, unit): (&gbt_runner::Target, &Redirected)| {
        let what = match unit.reach {
            Reach::Everything => return None,
            Reach::NoLocks => "locks",
            Reach::Threads => "locks and channels",
            Reach::Nothing => "locks, channels and threads",
        };
        Some(format!("std's {what} in {} are not watched: {}", target.label(), unit.reason))
    };
    let mut spots: Vec<_> = redirected(build).filter_map(spot).collect();
    spots.dedup();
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
