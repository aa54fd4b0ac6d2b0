//! Joining the site maps of a build's crates.

use crate::Events;
use crate::rewriting::{Build, UNSEEN};
use gbt_model::{FunctionMap, SiteMap, SkipReason, Skipped};
use std::collections::BTreeSet;

/// How many functions are named when probes did not compile in them.
const MOST_NAMED: usize = 5;

/// The site map of a `build` with counters. Functions whose probes did not compile are named in a warning.
pub fn site_map(build: &Build, events: &Events) -> SiteMap {
    let (mut sites, mut in_macros) = (SiteMap::default(), BTreeSet::new());
    let (mut expanded, mut left_out) = (BTreeSet::new(), BTreeSet::new());
    for one in build.units.iter().filter_map(|unit| Some(&unit.output.as_ref()?.counted)) {
        sites.append(one.sites.clone());
        in_macros.extend(one.in_macros.iter().copied());
        expanded.extend(one.expanded.iter().copied());
        left_out.extend(one.left_out.iter().copied());
    }
    // A function that only some of its copies count would show too little.
    sites.functions.retain(|FunctionMap { key, .. }| {
        !left_out.contains(key) && (!in_macros.contains(key) || expanded.contains(key))
    });
    let counted = BTreeSet::from_iter(sites.functions.iter().map(|function| function.key));
    let unopened =
        build.units.iter().filter_map(|unit| unit.output.as_ref()).flat_map(|found| &found.counted.unopened);
    sites.skipped.extend(
        unopened.filter(|(function, _)| counted.contains(function)).map(|(_, skipped)| skipped.clone()),
    );
    // A file that one crate reads as text, with `include_str!`, may be another's code.
    let measured: BTreeSet<_> = sites.functions.iter().map(|function| &function.file).collect();
    let unseen = SkipReason::Other(UNSEEN.into());
    sites.skipped.retain(|skipped| skipped.reason != unseen || !measured.contains(&skipped.file));
    sites.normalize();
    sites.skipped.dedup_by(|a, b| (&a.file, a.span, &a.name) == (&b.file, b.span, &b.name));
    warn_of_failures(&sites, events);
    sites
}

fn warn_of_failures(sites: &SiteMap, events: &Events) {
    let is_failure = |reason: &SkipReason| {
        matches!(reason, SkipReason::DoesNotCompile(_) | SkipReason::Unparsable(_) | SkipReason::TooDeep(_))
    };
    let failed: Vec<_> = sites.skipped.iter().filter(|skipped| is_failure(&skipped.reason)).collect();
    for Skipped { name, file, span, reason } in failed.iter().take(MOST_NAMED) {
        events.warn(&format!("{name} ({file}:{}) is left out: {reason}", span.start.line));
    }
    if failed.len() > MOST_NAMED {
        events.warn(&format!(
            "{} more are left out; the report lists them as skipped",
            failed.len() - MOST_NAMED
        ));
    }
}
