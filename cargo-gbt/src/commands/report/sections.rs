//! The results of other commands that a report shows.

use crate::context::Context;
use gbt_analysis::properties::Feasible;
use gbt_model::PropertyKey;
use gbt_model::mutation::MutationRun;
use gbt_report::{Report, Section};
use std::collections::BTreeMap;

/// The sections that the store has results for. `keeps` says whether a file counts.
pub(super) fn sections<'a>(
    context: &Context,
    report: &Report<'a>,
    keeps: &dyn Fn(&str) -> bool,
    mutants: Option<MutationRun>,
) -> Vec<Box<dyn Section + 'a>> {
    let mutants =
        mutants.into_iter().flat_map(|run| crate::commands::explain::findings::sections(context, run));
    mutants.chain(crate::commands::messages::section(context, report, keeps)).collect()
}

/// What the solver knows about the properties.
pub(super) fn solved(context: &Context) -> BTreeMap<PropertyKey, Feasible> {
    crate::commands::properties::stored::load(context)
}
