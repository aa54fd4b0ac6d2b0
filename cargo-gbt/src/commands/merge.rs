//! `cargo gbt merge`.

use crate::conclusion::Conclusion;
use crate::context::Context;
use camino::Utf8PathBuf;
use gbt_engine::Result;
use gbt_engine::results::{Merged, merge};
use gbt_model::words::counted;

/// Add the results in other stores, from CI shards or feature sets, to this one
#[derive(Debug, clap::Args)]
pub struct MergeArgs {
    /// The stores: copies of `target/gbt`, or folders that GBT_DIR named
    #[arg(required = true, value_name = "DIR")]
    stores: Vec<Utf8PathBuf>,
}

pub fn run(Context { engine, ui }: &Context, args: &MergeArgs) -> Result<Conclusion> {
    let Merged { runs, mutants, missing } = merge(engine, &args.stores)?;
    mutants.inspect(|mutants| ui.status("Merged", &counted(mutants, "mutant")));
    missing.iter().for_each(|missing| ui.warn(&missing.to_string()));
    let (runs, store) = (counted(runs, "new test run"), engine.store.folder());
    ui.status("Merged", &format!("{runs} into {store}; `cargo gbt report` shows the sum"));
    Ok(Conclusion::Fine)
}
