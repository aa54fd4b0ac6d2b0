//! `cargo gbt clean`.

use crate::context::Context;
use crate::error::{Result, Status};
use gbt_runner::Events;

/// Empty the store
#[derive(Debug, clap::Args)]
pub struct CleanArgs {
    /// Also remove gbt's instrumented builds
    #[arg(long)]
    builds: bool,
}

pub fn run(context: &Context, args: &CleanArgs) -> Result<Status> {
    let Context { workspace, store, ui, .. } = context;
    store.clean(ui)?;
    ui.status("Emptied", store.folder().as_str());
    if args.builds {
        gbt_runner::remove_builds(workspace, ui)?;
        ui.status("Emptied", workspace.builds_dir().as_str());
    }
    Ok(Status::Fine)
}
