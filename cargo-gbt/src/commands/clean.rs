//! `cargo gbt clean`.

use crate::context::Context;
use crate::error::{Result, Status};

/// Empty the store
#[derive(Debug, clap::Args)]
pub struct CleanArgs {
    /// Also remove gbt's instrumented builds
    #[arg(long)]
    builds: bool,
}

pub fn run(Context { engine, ui }: &Context, args: &CleanArgs) -> Result<Status> {
    engine.clean()?;
    ui.status("Emptied", engine.store.folder().as_str());
    if args.builds {
        engine.remove_builds()?;
        ui.status("Emptied", engine.workspace.builds_dir().as_str());
    }
    Ok(Status::Fine)
}
