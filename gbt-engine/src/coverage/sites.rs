//! Joining the site maps of a build's crates.

use crate::Events;
use gbt_model::{FunctionKey, SiteMap, SkipReason};
use gbt_runner::BuiltUnit;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// How many functions are named when probes did not compile in them.
const MOST_NAMED: usize = 5;

/// Why a file is skipped that the compiler read, and that no `mod` or `include!` leads to.
pub(super) const UNSEEN: &str = "a macro brings this file in, as text or in a way that cannot be followed";

/// What can be counted in one compilation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CrateSites {
    pub(super) sites: SiteMap,
    /// The functions that are written inside macros.
    pub(super) in_macros: Vec<FunctionKey>,
    /// The functions inside macros, of any crate, that this crate's own code expands.
    pub(super) expanded: Vec<FunctionKey>,
    /// The functions that were compiled without probes, because they did not compile with them.
    pub(super) left_out: Vec<FunctionKey>,
    /// How its channels were redirected, if they were.
    pub(crate) redirected: Option<crate::messages::Redirected>,
}

impl CrateSites {
    /// The site map of all `crates`. Functions whose probes did not compile are named in a warning.
    pub fn join<'a>(crates: impl IntoIterator<Item = &'a Self>, events: &Events) -> SiteMap {
        let (mut sites, mut in_macros) = (SiteMap::default(), BTreeSet::new());
        let (mut expanded, mut left_out) = (BTreeSet::new(), BTreeSet::new());
        for one in crates {
            sites.append(one.sites.clone());
            in_macros.extend(one.in_macros.iter().copied());
            expanded.extend(one.expanded.iter().copied());
            left_out.extend(one.left_out.iter().copied());
        }
        // A function that only some of its copies count would show too little.
        sites.functions.retain(|it| {
            !left_out.contains(&it.key) && (!in_macros.contains(&it.key) || expanded.contains(&it.key))
        });
        // A file that one crate reads as text, with `include_str!`, may be another's code.
        let measured: BTreeSet<_> = sites.functions.iter().map(|it| &it.file).collect();
        let unseen = SkipReason::Other(UNSEEN.into());
        sites.skipped.retain(|it| it.reason != unseen || !measured.contains(&it.file));
        sites.normalize();
        sites.skipped.dedup_by(|a, b| (&a.file, a.span, &a.name) == (&b.file, b.span, &b.name));
        warn_of_failures(&sites, events);
        sites
    }

    /// The site map of a build in the [coverage](super::Coverage) mode.
    pub fn of_units(units: &[BuiltUnit<Self>], events: &Events) -> SiteMap {
        Self::join(units.iter().filter_map(|unit| unit.output.as_ref()), events)
    }
}

fn warn_of_failures(sites: &SiteMap, events: &Events) {
    let is_failure = |reason: &SkipReason| {
        matches!(reason, SkipReason::DoesNotCompile(_) | SkipReason::Unparsable(_) | SkipReason::TooDeep(_))
    };
    let failed: Vec<_> = sites.skipped.iter().filter(|it| is_failure(&it.reason)).collect();
    for it in failed.iter().take(MOST_NAMED) {
        events.warn(&format!("{} ({}:{}) is left out: {}", it.name, it.file, it.span.start.line, it.reason));
    }
    if failed.len() > MOST_NAMED {
        events.warn(&format!(
            "{} more are left out; the report lists them as skipped",
            failed.len() - MOST_NAMED
        ));
    }
}
