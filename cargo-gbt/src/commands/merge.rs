//! `cargo gbt merge`.

use super::mutate::stored;
use crate::context::Context;
use crate::error::{Error, Result, Status};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_runner::{Events, Store};

/// Add the results in other stores, from CI shards or feature sets, to this one
#[derive(Debug, clap::Args)]
pub struct MergeArgs {
    /// The stores: copies of `target/gbt`, or folders that GBT_DIR named
    #[arg(required = true, value_name = "DIR")]
    stores: Vec<Utf8PathBuf>,
}

pub fn run(context: &Context, args: &MergeArgs) -> Result<Status> {
    let Context { store, ui, .. } = context;
    let others = args.stores.iter().map(|folder| open(folder)).collect::<Result<Vec<_>>>()?;
    let mutants = stored::merged(context, &others)?;
    let added = store.merge_runs(&others, ui)?;
    mutants.iter().try_for_each(|run| stored::save_merged(context, run))?;
    super::explain::findings::merge(context, &others)?;
    let runs = gbt_report::text::counted(added, "new test run");
    ui.status("Merged", &format!("{runs} into {}; `cargo gbt report` shows the sum", store.folder()));
    Ok(Status::Fine)
}

/// The store in `folder`, or in the target directory that `folder` is.
fn open(folder: &Utf8Path) -> Result<Store> {
    let candidates = [folder.to_owned(), folder.join(gbt_model::store::FOLDER)].map(Store::at);
    candidates.into_iter().find(Store::has_results).ok_or_else(|| {
        let problem = if folder.is_dir() { "holds no results" } else { "is not a folder" };
        Error::invalid(format!(
            "{folder} {problem}; name a copy of `target/gbt`, or a folder that GBT_DIR named"
        ))
    })
}
