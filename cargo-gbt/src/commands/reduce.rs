//! `cargo gbt reduce`.

use super::report::FilterArgs;
use crate::conclusion::Conclusion;
use crate::context::Context;
use gbt_analysis::Ratio;
use gbt_engine::Result;
use gbt_engine::results::{Reduction, reduce};
use gbt_model::Criterion;

/// List a small set of tests with the same coverage as all of them
#[derive(Debug, clap::Args)]
pub struct ReduceArgs {
    /// The criterion whose coverage is kept
    #[arg(long, default_value = "branch")]
    criterion: Criterion,
    #[command(flatten)]
    filter: FilterArgs,
}

pub fn run(
    Context { engine, ui }: &Context,
    ReduceArgs { criterion, filter }: &ReduceArgs,
) -> Result<Conclusion> {
    let Reduction { kept, all, ratio: Ratio { covered, total } } =
        reduce(engine, *criterion, &filter.filter()?)?;
    ui.print_names(&kept)?;
    let items = format!("{covered} of {total} {criterion} items");
    ui.status("Kept", &format!("{} of {all} tests, which cover the same {items}", kept.len()));
    Ok(Conclusion::Fine)
}
