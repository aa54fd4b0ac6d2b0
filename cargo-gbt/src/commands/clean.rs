//! `cargo gbt clean`.

use crate::conclusion::Conclusion;
use crate::context::Context;
use gbt_engine::Result;

/// Empty the store
#[derive(Debug, clap::Args)]
pub struct CleanArgs {
    /// Also remove gbt's instrumented builds
    #[arg(long)]
    builds: bool,
}

pub fn run(Context { engine, ui }: &Context, args: &CleanArgs) -> Result<Conclusion> {
    engine.clean()?;
    ui.status("Emptied", engine.store.folder().as_str());
    if args.builds {
        engine.remove_builds()?;
        ui.status("Emptied", engine.workspace.builds_dir().as_str());
    }
    Ok(Conclusion::Fine)
}
